/* SPDX-License-Identifier: BSD-3-Clause */

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include <linux/capability.h>
#include <rte_bus_vdev.h>
#include <rte_eal.h>

#include <rte_string_fns.h>

#include "rig.h"

/* libibverbs exports this for its providers. */
int ibv_dontfork_range(void *base, size_t size);

#define POOL_SIZE 2047
#define SCATTERED_ROOM 256

const char *const flush_ways[] = {"flush=each", "flush=one", "flush=none"};

struct verbs_sim_nic *nic;
struct rte_mempool *pool;
uint16_t port;
bool exhaustive;

static const char *nic_name;
static char combination_args[96];
static bool verbs_steering;
static struct rte_mempool *small_pool;
static unsigned int event_counts[RTE_ETH_EVENT_MAX];
static unsigned int objects_of_libraries;
static uint64_t random_state;

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char log_text[1 << 18];
static size_t log_length;

static ssize_t
keep_log(void *unused __rte_unused, const char *text, size_t size)
{
	pthread_mutex_lock(&log_lock);
	if (log_length + size < sizeof(log_text)) {
		memcpy(log_text + log_length, text, size);
		log_length += size;
		log_text[log_length] = '\0';
	}
	pthread_mutex_unlock(&log_lock);
	if (getenv("TEST_SHOW_LOG") != NULL)
		fwrite(text, 1, size, stderr);
	return size;
}

static bool
line_has(const char *within, const char *text)
{
	const char *line = within;

	while (line != log_text && line[-1] != '\n')
		line--;
	return memmem(line, strchrnul(within, '\n') - line, text, strlen(text)) != NULL;
}

unsigned int
logged_together(const char *text, const char *other)
{
	unsigned int count = 0;

	pthread_mutex_lock(&log_lock);
	for (const char *at = log_text; at != NULL && (at = strstr(at, text)) != NULL;
	     at = strchr(at, '\n'))
		count += line_has(at, other);
	pthread_mutex_unlock(&log_lock);
	return count;
}

unsigned int
logged(const char *text)
{
	return logged_together(text, "");
}

void
log_clear(void)
{
	pthread_mutex_lock(&log_lock);
	log_length = 0;
	log_text[0] = '\0';
	pthread_mutex_unlock(&log_lock);
}

static int
on_event(uint16_t id __rte_unused, enum rte_eth_event_type type, void *argument __rte_unused,
	 void *result __rte_unused)
{
	__atomic_fetch_add(&event_counts[type], 1, __ATOMIC_RELEASE);
	return 0;
}

unsigned int
events(enum rte_eth_event_type type)
{
	return __atomic_load_n(&event_counts[type], __ATOMIC_ACQUIRE);
}

void
await_event(enum rte_eth_event_type type, unsigned int count)
{
	AWAIT(events(type) >= count);
	assert_int_equal(events(type), count);
}

void
random_seed(uint64_t seed)
{
	random_state = seed;
}

uint32_t
random_below(uint32_t limit)
{
	random_state = random_state * 6364136223846793005U + 1442695040888963407U;
	return (random_state >> 32) * limit >> 32;
}

void
random_fill(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = random_below(256);
}

void
set_net_admin(bool held)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[2];

	ok(syscall(SYS_capget, &header, sets));
	sets[0].effective = sets[0].permitted & ~(held ? 0 : RTE_BIT32(CAP_NET_ADMIN));
	ok(syscall(SYS_capset, &header, sets));
}

void
set(const char *setting)
{
	ok(verbs_sim_set(nic, setting));
}

void
fault(const char *format, ...)
{
	va_list arguments;
	char text[128];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	ok(verbs_sim_fault(nic, text));
}

uint64_t
counter(const char *name)
{
	int64_t value = verbs_sim_counter(nic, name);

	assert_true(value >= 0);
	return value;
}

uint64_t
xstat(const char *name)
{
	uint64_t value;
	uint64_t id;

	ok(rte_eth_xstats_get_id_by_name(port, name, &id));
	assert_int_equal(rte_eth_xstats_get_by_id(port, &id, &value, 1), 1);
	return value;
}

uint64_t
received_on_queue(uint16_t queue)
{
	char name[RTE_ETH_XSTATS_NAME_SIZE];

	snprintf(name, sizeof(name), "rx_q%u_packets", queue);
	return xstat(name);
}

int
update_rss(uint8_t *key, uint8_t key_length, uint64_t types)
{
	struct rte_eth_rss_conf conf = {.rss_key = key, .rss_key_len = key_length, .rss_hf = types};

	return rte_eth_dev_rss_hash_update(port, &conf);
}

struct rte_eth_stats
stats(void)
{
	struct rte_eth_stats result;

	ok(rte_eth_stats_get(port, &result));
	return result;
}

void
use_nic(const char *name)
{
	static const char *const defaults[] = {
		"keep-sent=0",	  "keep-sent=1",    "flush=each",   "hold=none",   "model=cx5",
		"session-max=64", "session-wrap=0", "without=none", "memlock=off", "real-time=0",
	};

	nic_name = name;
	nic = verbs_sim_nic(name);
	assert_non_null(nic);
	fault("none");
	EACH(const char *, setting, defaults)
		set(*setting);
	if (!has_ordinary_queues())
		set("model=cx7");
}

int
probe(const char *args)
{
	char all[256];
	int ret;

	/* A stepped device never answers while the driver waits, so the wait is kept short. */
	snprintf(all, sizeof(all), "dev=%s%s%s%s%s", nic_name, combination_args,
		 args != NULL && strstr(args, "drain_us") != NULL ? "" : ",drain_us=50",
		 args != NULL ? "," : "", args != NULL ? args : "");
	ret = rte_vdev_init(PORT_NAME, all);
	if (ret == 0)
		ok(rte_eth_dev_get_port_by_name(PORT_NAME, &port));
	if (ret == 0 && combination->link->probed != NULL)
		combination->link->probed();
	return ret;
}

int
configure(const struct setup *setup)
{
	const uint64_t rss = combination->link->steers ? setup->rss : 0;
	const struct queue_kind *kind = &combination->queues;
	struct rte_eth_conf conf = {
		.rxmode = {.mq_mode = rss != 0 ? RTE_ETH_MQ_RX_RSS : RTE_ETH_MQ_RX_NONE,
			   .mtu = setup->mtu,
			   .max_lro_pkt_size = setup->max_lro,
			   .offloads = setup->rx_offloads | kind->rx_offloads},
		.txmode.offloads = setup->tx_offloads,
		.rx_adv_conf.rss_conf.rss_hf = rss,
		.intr_conf = {.lsc = 1, .rmv = 1, .rxq = setup->interrupts},
	};
	uint16_t queues = RTE_MAX(setup->queues, 1) + kind->hairpin;

	if (kind->timed)
		conf.txmode.offloads |= RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
	return rte_eth_dev_configure(port, queues, queues, &conf);
}

static int
set_up_hairpin_pair(void)
{
	struct rte_eth_hairpin_conf conf = {.peer_count = 1, .peers[0].port = port};
	struct rte_eth_dev_info info;
	int ret;

	ok(rte_eth_dev_info_get(port, &info));
	conf.peers[0].queue = info.nb_rx_queues - 1;
	ret = rte_eth_rx_hairpin_queue_setup(port, conf.peers[0].queue, 0, &conf);
	if (ret != 0)
		return ret;
	return rte_eth_tx_hairpin_queue_setup(port, conf.peers[0].queue, 0, &conf);
}

int
set_up_rx_queue_again(uint16_t queue, uint16_t descriptors, struct rte_mempool *from)
{
	static uint16_t last_group = 1;
	struct rte_eth_rxconf conf = {.share_qid = queue};

	/* Its old group lasts until the port stops, and takes no member of another size. */
	if (combination->queues.shared)
		conf.share_group = ++last_group;
	return rte_eth_rx_queue_setup(port, queue, descriptors, SOCKET_ID_ANY, &conf, from);
}

int
set_up_queues(const struct setup *setup)
{
	uint16_t descriptors = setup->descriptors != 0 ? setup->descriptors : 64;
	int ret = 0;

	for (uint16_t i = 0; ret == 0 && i < RTE_MAX(setup->queues, 1); i++) {
		const struct rte_eth_rxconf conf = {
			.share_group = combination->queues.shared ? 1 : setup->share_group,
			.share_qid = i,
		};

		ret = rte_eth_rx_queue_setup(port, i, descriptors, SOCKET_ID_ANY, &conf,
					     setup->pool != NULL ? setup->pool : pool);
		if (ret == 0)
			ret = rte_eth_tx_queue_setup(port, i, descriptors, SOCKET_ID_ANY, NULL);
	}
	if (ret == 0 && combination->queues.hairpin)
		ret = set_up_hairpin_pair();
	return ret;
}

void
start_port(const struct setup *setup)
{
	ok(configure(setup));
	ok(set_up_queues(setup));
	if (!setup->filtered)
		ok(rte_eth_promiscuous_enable(port));
	if (!setup->left_stopped)
		ok(rte_eth_dev_start(port));
}

void
open_port(const struct setup *setup)
{
	ok(probe(setup->args));
	start_port(setup);
}

/* A scattered queue has as many WQEs as the setup has descriptors, each of eight small mbufs. */
void
open_path(const struct path *path, struct setup setup)
{
	setup.args = path->args;
	setup.rx_offloads |= path->rx_offloads;
	if (path->scattered) {
		if (small_pool == NULL)
			small_pool = tracked_pool(2 * POOL_SIZE + 1, SCATTERED_ROOM, 0);
		setup.pool = small_pool;
		setup.rx_offloads |= RTE_ETH_RX_OFFLOAD_SCATTER;
		setup.descriptors = 8 * (setup.descriptors != 0 ? setup.descriptors : 64);
	}
	open_port(&setup);
}

void
close_port(void)
{
	if (rte_eth_dev_get_port_by_name(PORT_NAME, &port) == 0) {
		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_close(port));
	}
	rte_vdev_uninit(PORT_NAME);
	refill_pool();
	assert_int_equal(verbs_sim_take_violations(), 0);
	assert_int_equal(verbs_sim_live_objects(), objects_of_libraries);
	assert_pools_full();
}

int
rig_before(void **state __rte_unused)
{
	free_pools();
	small_pool = NULL;
	pool = tracked_pool(POOL_SIZE, RTE_MBUF_DEFAULT_DATAROOM, 0);
	memset(event_counts, 0, sizeof(event_counts));
	verbs_sim_set_stepped(true);
	use_nic("mlx5_0");
	random_seed(1);
	log_clear();
	return 0;
}

int
rig_after(void **state __rte_unused)
{
	set_clock(TRUE_CLOCK);
	fault("none");
	close_port();
	return 0;
}

bool
steers_through_verbs(void)
{
	return verbs_steering;
}

bool
steers_through_devx(void)
{
	return !verbs_steering;
}

/* [--exhaustive] [--rings KIND --link KIND] [--queues KIND] [--verbs-steering] [TEST NAMES] */
static bool
read_options(int argc, char **argv)
{
	const char *rings = NULL;
	const char *link = "eth";
	const char *queues = "ordinary";

	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--exhaustive") == 0)
			exhaustive = true;
		else if (strcmp(argv[i], "--rings") == 0 && i + 1 < argc)
			rings = argv[++i];
		else if (strcmp(argv[i], "--link") == 0 && i + 1 < argc)
			link = argv[++i];
		else if (strcmp(argv[i], "--queues") == 0 && i + 1 < argc)
			queues = argv[++i];
		else if (strcmp(argv[i], "--verbs-steering") == 0)
			verbs_steering = true;
		else
			cmocka_set_test_filter(argv[i]);
	}
	if (!choose_combination(rings != NULL ? rings : "direct", link, queues))
		return false;
	if (rings != NULL)
		snprintf(combination_args, sizeof(combination_args), ",rings=%s,link=%s", rings,
			 link);
	if (combination->queues.args != NULL)
		snprintf(combination_args, sizeof(combination_args), ",%s",
			 combination->queues.args);
	if (verbs_steering)
		strlcat(combination_args, ",steering=verbs", sizeof(combination_args));
	return true;
}

/* Leaves out the tests whose TEST_IF() condition does not hold. */
static int
run_chosen(const char *name, const struct CMUnitTest *tests, size_t count)
{
	struct CMUnitTest *chosen = calloc(count, sizeof(*chosen));
	size_t chosen_count = 0;
	int failed;

	for (size_t i = 0; i < count; i++) {
		bool (*condition)(void) = tests[i].initial_state;

		if (condition == NULL || condition())
			chosen[chosen_count++] = tests[i];
	}
	failed = _cmocka_run_group_tests(name, chosen, chosen_count, NULL, NULL);
	free(chosen);
	return failed;
}

int
rig_main(int argc, char **argv, const char *name, const struct CMUnitTest *tests, size_t count)
{
	static const enum rte_eth_event_type watched[] = {
		RTE_ETH_EVENT_INTR_LSC, RTE_ETH_EVENT_INTR_RMV, RTE_ETH_EVENT_INTR_RESET,
		RTE_ETH_EVENT_FLOW_AGED};
	const char *options[] = {argv[0],
				 "--no-huge",
				 "-m",
				 "256",
				 "--no-pci",
				 "--no-shconf",
				 "--no-telemetry",
				 "--log-level=pmd.net.verbs.*:info"};
	FILE *log = fopencookie(NULL, "w", (cookie_io_functions_t){.write = keep_log});
	cpu_set_t cpus;
	int failed;

	/*
	 * As the EAL loads net_mlx5, it has libibverbs guard against fork() by reading
	 * /proc/self/smaps for every ring. After this call that is declined, and the tests run
	 * several times quicker.
	 */
	ibv_dontfork_range(NULL, 0);
	/* The EAL pins this thread, and those that it starts, to the same CPU in every test. */
	sched_getaffinity(0, sizeof(cpus), &cpus);
	if (!read_options(argc, argv) || rte_eal_init(RTE_DIM(options), (char **)options) < 0)
		return EXIT_FAILURE;
	sched_setaffinity(0, sizeof(cpus), &cpus);
	rte_openlog_stream(log);
	EACH(enum rte_eth_event_type, type, watched)
		rte_eth_dev_callback_register(RTE_ETH_ALL, *type, on_event, NULL);
	if (combination->link->prepare != NULL)
		combination->link->prepare();
	objects_of_libraries = verbs_sim_live_objects();
	failed = run_chosen(name, tests, count);
	free_pools();
	return failed != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
