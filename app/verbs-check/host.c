/* SPDX-License-Identifier: BSD-3-Clause */

#include <dlfcn.h>
#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <rte_bus.h>
#include <rte_bus_vdev.h>
#include <rte_string_fns.h>
#include <rte_version.h>

#include "ethdev/probe.h"
#include "host.h"

#define DRIVER_PREFIX "net_verbs: "

/* A trial port is on no bus: this program is what found its device. */
static const struct rte_driver trial_driver = {.name = "net_verbs"};
static struct rte_device trial_device = {
	.name = "net_verbs0",
	.driver = &trial_driver,
	.numa_node = SOCKET_ID_ANY,
};

/* The driver's event thread logs too. */
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *log_lines;
static json_t *log_error;

/* rte_log() flushes after each message. The port's name is left out: the user never gave one. */
static ssize_t
keep_message(void *cookie __rte_unused, const char *bytes, size_t size)
{
	const char *end = bytes + size - (size != 0 && bytes[size - 1] == '\n');
	size_t prefix = strlen(DRIVER_PREFIX);
	json_t *line;

	/* The self-test puts its two ports on one device on purpose. */
	if (memmem(bytes, size, VERBS_SAME_PORT_WARNING, strlen(VERBS_SAME_PORT_WARNING)) != NULL)
		return size;
	if (size > prefix && memcmp(bytes, DRIVER_PREFIX, prefix) == 0) {
		const char *colon = memmem(bytes + prefix, end - bytes - prefix, ": ", 2);

		bytes = colon != NULL ? colon + 2 : bytes + prefix;
	}
	line = text_new("%.*s", (int)(end - bytes), bytes);
	pthread_mutex_lock(&log_lock);
	if (log_lines == NULL)
		log_lines = json_array();
	if (log_error == NULL && rte_log_cur_msg_loglevel() <= (int)RTE_LOG_ERR)
		log_error = json_incref(line);
	json_array_append_new(log_lines, line);
	pthread_mutex_unlock(&log_lock);
	return size;
}

json_t *
host_take_log(json_t **first_error)
{
	json_t *lines;

	pthread_mutex_lock(&log_lock);
	lines = log_lines != NULL ? log_lines : json_array();
	if (first_error != NULL)
		*first_error = log_error;
	else
		json_decref(log_error);
	log_lines = NULL;
	log_error = NULL;
	pthread_mutex_unlock(&log_lock);
	return lines;
}

static bool
is_subfunction(const struct verbs_location *location, void *argument __rte_unused)
{
	return location->subfunction[0] != '\0';
}

/* Whether it is linked in, or is among the plug-ins that the EAL will load. */
static bool
has_auxiliary_bus(void)
{
	glob_t plugins;
	bool found = glob(RTE_EAL_PMD_PATH "/librte_bus_auxiliary.*", 0, NULL, &plugins) == 0;

	globfree(&plugins);
	return found || rte_bus_find_by_name("auxiliary") != NULL;
}

/*
 * net_mlx5 takes every subfunction, and changes its interface, whatever --no-pci says. An empty
 * name allows it none, but the EAL refuses that for a bus that it does not have.
 */
static const char *
option_against_subfunctions(void)
{
	if (verbs_visit_ports(is_subfunction, NULL) && has_auxiliary_bus())
		return " -a auxiliary:";
	return "";
}

bool
host_start_eal(void)
{
	char words[256];
	char *argv[16];
	cpu_set_t allowed;
	json_t *log;
	bool started;

	/* The first driver to register wins. One that the EAL loads comes after ours. */
	if (strstr(getenv("LD_PRELOAD") ?: "", "librte_net_verbs") != NULL) {
		fputs("verbs-check: it has its own copy of the driver; take librte_net_verbs out "
		      "of LD_PRELOAD\n",
		      stderr);
		return false;
	}
	snprintf(words, sizeof(words),
		 "verbs-check --no-huge -m 128 --no-pci --no-shconf --no-telemetry --lcores=0@%d "
		 "--log-level=notice%s",
		 sched_getcpu(), option_against_subfunctions());
	/* The EAL makes a folder there even when it has nothing to put in it, if it can. */
	setenv("RUNTIME_DIRECTORY", "/dev/null", 1);
	rte_openlog_stream(fopencookie(NULL, "w", (cookie_io_functions_t){.write = keep_message}));
	sched_getaffinity(0, sizeof(allowed), &allowed);
	optind = 1;
	started = rte_eal_init(rte_strsplit(words, sizeof(words), argv, RTE_DIM(argv), ' '),
			       argv) >= 0;
	sched_setaffinity(0, sizeof(allowed), &allowed);
	log = host_take_log(NULL);
	for (size_t i = 0; !started && i < json_array_size(log); i++)
		fprintf(stderr, "%s\n", json_string_value(json_array_get(log, i)) ?: "");
	if (!started)
		fputs("verbs-check: DPDK does not start here; mend what it says above\n", stderr);
	json_decref(log);
	return started;
}

void
host_stop_eal(void)
{
	rte_eal_cleanup();
	json_decref(host_take_log(NULL));
}

/* Looked up and not linked, so that verbs-check runs where there is no simulator. */
static void *
find_simulator(void)
{
	return dlsym(RTLD_DEFAULT, "verbs_sim_take_violations");
}

bool
host_take_broken_rules(unsigned int *count)
{
	unsigned int (*take)(void) = find_simulator();

	if (take != NULL)
		*count = take();
	return take != NULL;
}

static json_t *
cpu_model(void)
{
	FILE *cpus = fopen("/proc/cpuinfo", "re");
	char model[128] = "";
	char line[256];

	while (cpus != NULL && model[0] == '\0' && fgets(line, sizeof(line), cpus) != NULL)
		sscanf(line, "model name : %127[^\n]", model);
	if (cpus != NULL)
		fclose(cpus);
	return text_new("%s", model);
}

json_t *
host_describe(void)
{
	struct rlimit memlock = {0};
	struct utsname system = {0};

	uname(&system);
	getrlimit(RLIMIT_MEMLOCK, &memlock);
	return json_pack(
		"{ss? ss ss ss so so si so}", "simulator",
		find_simulator() != NULL ? "verbs-sim" : NULL, "net_verbs", NET_VERBS_VERSION,
		"dpdk", rte_version(), "built_with_libibverbs", IBVERBS_VERSION, "kernel",
		text_new("%s %s", system.release, system.machine), "cpu", cpu_model(), "uid",
		(int)geteuid(), "memlock",
		memlock.rlim_cur == RLIM_INFINITY
			? text_new("unlimited")
			: text_new("%llu KiB", (unsigned long long)memlock.rlim_cur / 1024));
}

static struct verbs_port *
probed_port(const char *name, int ret)
{
	uint16_t id;

	rte_errno = -ret;
	if (ret != 0 || rte_eth_dev_get_port_by_name(name, &id) != 0)
		return NULL;
	return verbs_port_by_id(id);
}

struct verbs_port *
host_probe(const char *name, const char *arguments)
{
	return probed_port(name, rte_vdev_init(name, arguments));
}

struct verbs_port *
host_probe_trial(const char *arguments)
{
	const int ret = verbs_probe(&trial_device, arguments, VERBS_PROBE_FOR_TRIAL);

	return probed_port(trial_device.name, ret);
}

void
host_remove_trial(void)
{
	verbs_remove(&trial_device);
}

void
host_remove(const char *name)
{
	uint16_t id;

	if (rte_eth_dev_get_port_by_name(name, &id) == 0)
		rte_vdev_uninit(name);
}
