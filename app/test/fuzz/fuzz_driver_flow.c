/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's reading of rte_flow's rules. It runs under verbs-sim, with a port for each engine.
 * Input: a byte that picks the port, and then steps, each a byte and the arguments of its call.
 */

#include <dlfcn.h>
#include <sched.h>

#include <rte_bus_vdev.h>
#include <rte_eal.h>
#include <rte_ethdev.h>
#include <rte_malloc.h>

#include "flow_request.h"

#define ENGINES 2
#define QUEUES 2
#define MAX_STEPS 12

enum step {
	CREATE_RULE,
	CREATE_INDIRECT,
	QUERY_RULE,
	DESTROY_RULE,
	DESTROY_INDIRECT,
	RESTART,
	STEPS = 16, /* the others create rules too */
};

/* libibverbs exports this for its providers, and the sanitizers' runtime the other. */
int ibv_dontfork_range(void *base, size_t size);
size_t __sanitizer_get_current_allocated_bytes(void);

static uint16_t port;
static struct rte_flow *flows[MAX_STEPS];
static unsigned int flow_count;
static struct rte_flow_action_handle *handles[HANDLES];
static struct request request = {.handles = handles};
/* The simulator is built without the sanitizers, so it is not linked in. */
static unsigned int (*live_objects)(void);
static unsigned int (*take_violations)(void);

static void
open_port(const char *name, const char *args, struct rte_mempool *pool)
{
	const struct rte_eth_conf conf = {0};

	REQUIRE(rte_vdev_init(name, args) == 0 && rte_eth_dev_get_port_by_name(name, &port) == 0);
	REQUIRE(rte_eth_dev_configure(port, QUEUES, QUEUES, &conf) == 0);
	for (uint16_t queue = 0; queue < QUEUES; queue++) {
		REQUIRE(rte_eth_rx_queue_setup(port, queue, 64, SOCKET_ID_ANY, NULL, pool) == 0);
		REQUIRE(rte_eth_tx_queue_setup(port, queue, 64, SOCKET_ID_ANY, NULL) == 0);
	}
	REQUIRE(rte_eth_dev_start(port) == 0);
}

static void
close_ports(void)
{
	for (port = 0; port < ENGINES; port++)
		REQUIRE(rte_eth_dev_stop(port) == 0 && rte_eth_dev_close(port) == 0);
}

int
LLVMFuzzerInitialize(int *argc __rte_unused, char ***argv)
{
	const char *words[] = {**argv,		"--no-huge",	      "--no-shconf",
			       "-m64",		"--no-pci",	      "--no-telemetry",
			       "--log-level=1", "--log-level=pmd.*:1"};
	struct rte_mempool *pool;
	cpu_set_t cpus;

	live_objects = dlsym(RTLD_DEFAULT, "verbs_sim_live_objects");
	take_violations = dlsym(RTLD_DEFAULT, "verbs_sim_take_violations");
	REQUIRE(live_objects != NULL && take_violations != NULL);
	/* As in the driver's tests, these keep libibverbs quick and the thread unpinned. */
	ibv_dontfork_range(NULL, 0);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	REQUIRE(rte_eal_init(RTE_DIM(words), (char **)words) >= 0);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	pool = rte_pktmbuf_pool_create("fuzz", 1023, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
				       SOCKET_ID_ANY);
	REQUIRE(pool != NULL);
	open_port("net_verbs0", "dev=mlx5_0,steering=devx,drain_us=50", pool);
	open_port("net_verbs1", "dev=mlx5_1,steering=verbs,drain_us=50", pool);
	return atexit(close_ports);
}

static bool
is_handle(const void *pointer)
{
	for (unsigned int i = 0; i < HANDLES; i++) {
		if (pointer != NULL && pointer == handles[i])
			return true;
	}
	return false;
}

static void
check_refusal(const struct rte_flow_error *error)
{
	const bool points_in = request_holds(&request, error->cause) || is_handle(error->cause);

	REQUIRE(rte_errno > 0 && error->type != RTE_FLOW_ERROR_TYPE_NONE);
	REQUIRE(error->message != NULL && error->message[0] != '\0');
	if (!points_in)
		printf("errno %d, type %d: %s\n", rte_errno, error->type, error->message);
	REQUIRE(points_in);
}

static bool
edits_a_field(const struct rte_flow_action *action)
{
	for (; action->type != RTE_FLOW_ACTION_TYPE_END; action++) {
		if (action->type == RTE_FLOW_ACTION_TYPE_MODIFY_FIELD)
			return true;
	}
	return false;
}

static void
create_rule(void)
{
	const struct rte_flow_attr *attributes = request_attributes(&request);
	const struct rte_flow_item *pattern = request_pattern(&request);
	const struct rte_flow_action *actions = request_actions(&request);
	struct rte_flow_error foretold = {0}, error = {0};
	const int verdict = rte_flow_validate(port, attributes, pattern, actions, &foretold);
	struct rte_flow *flow;

	if (verdict != 0)
		check_refusal(&foretold);
	flow = rte_flow_create(port, attributes, pattern, actions, &error);
	if (flow == NULL) {
		if (verdict != -rte_errno)
			printf("validate gave %d, and create %d: %s\n", verdict, -rte_errno,
			       error.message);
		REQUIRE(verdict == -rte_errno);
		check_refusal(&error);
		REQUIRE(error.type == foretold.type && error.cause == foretold.cause);
		return;
	}
	REQUIRE(verdict == 0);
	flows[flow_count++] = flow;
	if (attributes->group != 0 && edits_a_field(actions))
		reached_goal();
}

static void
create_indirect(struct rte_flow_action_handle **handle)
{
	const struct rte_flow_attr *attributes = request_attributes(&request);
	const struct rte_flow_action *action = request_actions(&request);
	const struct rte_flow_indir_action_conf conf = {.ingress = attributes->ingress,
							.egress = attributes->egress,
							.transfer = attributes->transfer};
	struct rte_flow_error error = {0};

	if (*handle != NULL)
		return;
	*handle = rte_flow_action_handle_create(port, &conf, action, &error);
	if (*handle == NULL && error.cause != &conf)
		check_refusal(&error);
}

static void
query_rule(unsigned int which)
{
	const struct rte_flow_action *actions = request_actions(&request);
	struct rte_flow_error error = {0};
	union {
		struct rte_flow_query_count count;
		struct rte_flow_query_age age;
	} answer = {0};

	if (flow_count != 0 &&
	    rte_flow_query(port, flows[which % flow_count], actions, &answer, &error) != 0)
		REQUIRE(error.message != NULL);
}

static void
destroy_rule(unsigned int which)
{
	struct rte_flow_error error;

	if (flow_count == 0)
		return;
	which %= flow_count;
	REQUIRE(rte_flow_destroy(port, flows[which], &error) == 0);
	flows[which] = flows[--flow_count];
}

/* Only a rule can keep it from going. */
static void
destroy_indirect(struct rte_flow_action_handle **handle)
{
	struct rte_flow_error error = {0};

	if (*handle == NULL)
		return;
	if (rte_flow_action_handle_destroy(port, *handle, &error) == 0)
		*handle = NULL;
	else
		REQUIRE(flow_count != 0 && error.message != NULL);
}

static void
take_step(uint8_t byte)
{
	const unsigned int which = byte / STEPS;

	switch (byte % STEPS) {
	case CREATE_INDIRECT:
		create_indirect(&handles[which % HANDLES]);
		break;
	case QUERY_RULE:
		query_rule(which);
		break;
	case DESTROY_RULE:
		destroy_rule(which);
		break;
	case DESTROY_INDIRECT:
		destroy_indirect(&handles[which % HANDLES]);
		break;
	case RESTART:
		REQUIRE(rte_eth_dev_stop(port) == 0 && rte_eth_dev_start(port) == 0);
		break;
	default:
		create_rule();
		break;
	}
	/* The driver must keep no pointer into a request. */
	request_free(&request);
}

static void
run(struct input input)
{
	struct rte_flow_error error;

	request.input = &input;
	port = INPUT(&input, uint8_t) % ENGINES;
	for (int step = 0; step < MAX_STEPS && input.left != 0; step++)
		take_step(INPUT(&input, uint8_t));
	request.input = NULL;
	REQUIRE(rte_flow_flush(port, &error) == 0);
	flow_count = 0;
	for (unsigned int i = 0; i < HANDLES; i++)
		destroy_indirect(&handles[i]);
	REQUIRE(take_violations() == 0);
}

static size_t
memory_in_use(void)
{
	struct rte_malloc_socket_stats heap;

	REQUIRE(rte_malloc_get_socket_stats(0, &heap) == 0);
	return heap.heap_allocsz_bytes + __sanitizer_get_current_allocated_bytes();
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const unsigned int objects = live_objects();
	size_t before = memory_in_use();

	run((struct input){data, size});
	REQUIRE(live_objects() == objects);
	/* A table may have grown for good. Only a leak grows again with every repetition. */
	for (int repeats = 0; memory_in_use() > before; repeats++) {
		REQUIRE(repeats < 4);
		before = memory_in_use();
		run((struct input){data, size});
	}
	return 0;
}
