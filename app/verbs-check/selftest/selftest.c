/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs the checks, and makes the report. */

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <infiniband/mlx5dv.h>
#include <rte_string_fns.h>

#include "bare.h"
#include "checks.h"
#include "queue/link.h"
#include "selftest.h"
#include "survey.h"

/* Not the driver's default, so that no application hears the self-test. */
#define GROUP "239.255.86.99"

enum result {
	PASSED,
	FAILED,
	NOT_APPLICABLE,
	NOT_RUN,
	RESULTS
};

static const char *const result_names[RESULTS] = {"passed", "failed", "not applicable", "not run"};
static const struct check cost_checks[] = {{"cost", measure_cost}, {0}};
static const struct check *const all_checks[] = {
	traffic_checks,	 offload_checks,  compression_checks, stride_checks,   lro_checks,
	hairpin_checks,	 shared_checks,	  time_checks,	      steering_checks, group_checks,
	metadata_checks, receiver_checks, edit_checks,	      tunnel_checks,   anchor_checks,
	port_checks,	 error_checks,	  state_checks,	      datagram_checks, cost_checks};

static jmp_buf end_of_check;
static enum result result;
static char detail[1024];
static unsigned int rules_to_break;
static json_t *cost;

#define SET_DETAIL(format)                                                                         \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		vsnprintf(detail, sizeof(detail), format, arguments);                              \
		va_end(arguments);                                                                 \
	} while (0)

void
check_note(const char *format, ...)
{
	SET_DETAIL(format);
}

void
check_breaks_rule(void)
{
	rules_to_break++;
}

void
check_fail(const char *format, ...)
{
	SET_DETAIL(format);
	result = FAILED;
	longjmp(end_of_check, 1);
}

void
check_skip(const char *format, ...)
{
	SET_DETAIL(format);
	result = NOT_APPLICABLE;
	longjmp(end_of_check, 1);
}

void
check_result(int error, const char *call)
{
	REQUIRE(error == 0, "%.*s() failed: %s", (int)strcspn(call, "("), call,
		strerror(abs(error)));
}

void
check_measured(const char *name, double value)
{
	json_object_set_new(cost, name,
			    value == (json_int_t)value ? json_integer(value) : json_real(value));
}

static json_t *
dump_queues(void)
{
	json_t *lines = json_array();
	char *text = NULL;
	size_t size = 0;
	FILE *stream = rig.receiver != NULL ? open_memstream(&text, &size) : NULL;

	if (stream == NULL)
		return lines;
	rte_eth_dev_priv_dump(rig.sender->id, stream);
	rte_eth_dev_priv_dump(rig.receiver->id, stream);
	fclose(stream);
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) != NULL && line[0] != '\0';)
		json_array_append_new(lines, text_new("%s", line));
	free(text);
	return lines;
}

static void
attempt(const struct check *check)
{
	result = PASSED;
	if (setjmp(end_of_check) != 0)
		return;
	check->run();
	if (rig.sender != NULL)
		rig_audit();
}

/* verbs-sim counts broken rules. Those that were meant must not fail its run, and others must. */
static void
audit_rules(const struct check *check)
{
	unsigned int broken;

	if (!host_take_broken_rules(&broken) || result == FAILED)
		return;
	if (broken != rules_to_break) {
		check_note("verbs-sim counts %u broken device rules, where %u were meant", broken,
			   rules_to_break);
		result = FAILED;
	} else if (broken != 0) {
		fprintf(stderr, "verbs-check: %s broke that rule on purpose\n", check->name);
	}
}

static json_t *
run_check(const struct check *check, bool given_up)
{
	json_t *queues = NULL;
	json_t *log;

	detail[0] = '\0';
	rules_to_break = 0;
	result = NOT_RUN;
	if (!given_up)
		attempt(check);
	if (result == FAILED)
		queues = dump_queues();
	bare_close();
	rig_close();
	if (!given_up)
		audit_rules(check);
	log = host_take_log(NULL);
	if (result != FAILED)
		json_array_clear(log);
	return json_pack("{ss ss so so so?}", "name", check->name, "result", result_names[result],
			 "detail", text_new("%s", detail), "log", log, "queues", queues);
}

static bool
run_checks(json_t *report)
{
	const char *line_start = isatty(STDERR_FILENO) ? "\r\033[K" : "";
	const char *line_end = isatty(STDERR_FILENO) ? "" : "\n";
	json_t *list = json_object_get(report, "checks");
	unsigned int counts[RESULTS] = {0};
	json_t *summary = json_object();
	unsigned int total = 0;

	for (size_t i = 0; i < RTE_DIM(all_checks); i++) {
		for (const struct check *check = all_checks[i]; check->name != NULL; check++)
			total++;
	}
	for (size_t i = 0; i < RTE_DIM(all_checks); i++) {
		for (const struct check *check = all_checks[i]; check->name != NULL; check++) {
			/* If plain forwarding fails, the rest would only time out. */
			bool given_up = counts[PASSED] == 0 && json_array_size(list) != 0;

			if (!given_up)
				fprintf(stderr, "%s[%zu/%u] %s%s", line_start,
					json_array_size(list) + 1, total, check->name, line_end);
			json_array_append_new(list, run_check(check, given_up));
			counts[result]++;
		}
	}
	fputs(line_start, stderr);
	for (size_t i = 0; i < RESULTS; i++)
		json_object_set_new(summary, result_names[i], json_integer(counts[i]));
	json_object_set_new(report, "summary", summary);
	return counts[FAILED] == 0 && counts[NOT_RUN] == 0;
}

/* Adds an argument, unless there is one with its key. */
static void
add_argument(char *arguments, size_t size, const char *key, const char *value)
{
	char start[32];

	snprintf(start, sizeof(start), ",%s=", key);
	if (strstr(arguments, start) != NULL)
		return;
	rte_strlcat(arguments, start, size);
	rte_strlcat(arguments, value, size);
}

/* Whether it was one of the other arguments that the device could not honour. */
static bool
works_bare(const char *arguments)
{
	char name[sizeof(rig.device)];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(arguments, ","), arguments);
	return host_probe_trial(name) != NULL;
}

/* Only a device that has no raw-packet queues at all is tested over UD without being asked. */
static struct verbs_port *
probe_best(char *arguments, size_t size)
{
	struct verbs_port *port;

	if (strstr(arguments, ",link=ud") == NULL) {
		port = host_probe_trial(arguments);
		if (port != NULL && port->shared->args.link == VERBS_LINK_ETH)
			return port;
		if (port == NULL && (strstr(arguments, ",link=") != NULL || rte_errno != ENOTSUP ||
				     works_bare(arguments)))
			return NULL;
		host_remove_trial();
		json_decref(host_take_log(NULL));
	}
	add_argument(arguments, size, "link", "ud");
	add_argument(arguments, size, "group", GROUP);
	return host_probe_trial(arguments);
}

static json_t *
describe(const struct verbs_port *port, const char *arguments)
{
	json_t *entry = survey_describe(&port->shared->location);

	json_object_set_new(entry, "model",
			    text_new("%04x:%04x", port->device->attr.orig_attr.vendor_id,
				     port->device->attr.orig_attr.vendor_part_id));
	json_object_set_new(entry, "arguments", text_new("%s", arguments));
	json_object_set_new(entry, "rings", json_string(port->device->ops->name));
	json_object_set_new(entry, "link", json_string(port->link->name));
	json_object_update_new(entry, survey_describe_steering(port));
	json_object_set_new(entry, "notes", host_take_log(NULL));
	return entry;
}

static void
note_place(struct place *place, const json_t *description)
{
	rte_strlcpy(place->device, text_of(description, "device"), sizeof(place->device));
	place->port = json_integer_value(json_object_get(description, "port"));
}

/* Finds out how both ends are driven. False if one of them cannot be. */
static bool
prepare(json_t *report, const char *device, const char *peer)
{
	const struct verbs_port *port;

	snprintf(rig.device, sizeof(rig.device), "dev=%s", device);
	port = probe_best(rig.device, sizeof(rig.device));
	if (port == NULL)
		return false;
	rig.ethernet = port->shared->args.link == VERBS_LINK_ETH;
	rig.direct = port->shared->args.rings == VERBS_RINGS_DIRECT;
	rig.devx = rig.ethernet && port->shared->args.steering == VERBS_STEERING_DEVX;
	rig.connectx = mlx5dv_is_supported(port->device->context->device);
	rig.device_caps = rig.peer_caps = port->shared->caps;
	json_object_set_new(report, "device", describe(port, rig.device));
	note_place(&rig.device_place, json_object_get(report, "device"));
	if (peer == NULL) {
		rte_strlcpy(rig.peer, rig.device, sizeof(rig.peer));
		return true;
	}
	snprintf(rig.peer, sizeof(rig.peer), "dev=%s", peer);
	add_argument(rig.peer, sizeof(rig.peer), "link", port->link->name);
	add_argument(rig.peer, sizeof(rig.peer), "rings", port->device->ops->name);
	host_remove_trial();
	port = probe_best(rig.peer, sizeof(rig.peer));
	if (port == NULL)
		return false;
	rig.peer_caps = port->shared->caps;
	json_object_set_new(report, "peer", describe(port, rig.peer));
	note_place(&rig.peer_place, json_object_get(report, "peer"));
	rig.cable = strcmp(rig.device_place.device, rig.peer_place.device) != 0 ||
		    rig.device_place.port != rig.peer_place.port;
	return true;
}

bool
selftest_prepare(json_t *report, const char *device, const char *peer)
{
	json_t *problem;
	bool ready;

	json_object_update_new(report, json_pack("{sn so sn sn}", "problem", "host",
						 host_describe(), "device", "peer"));
	ready = prepare(report, device, peer);
	host_remove_trial();
	json_decref(host_take_log(&problem));
	if (ready)
		json_decref(problem);
	else
		json_object_set_new(report, "problem", problem ?: json_string("the probe failed"));
	return ready;
}

json_t *
selftest_run_check(const struct check *check)
{
	return run_check(check, false);
}

json_t *
selftest_run(const char *device, const char *peer)
{
	json_t *report =
		json_pack("{sb sn sn sn sn s[] sn s[] s{}}", "ok", false, "problem", "host",
			  "device", "peer", "checks", "summary", "assumptions", "cost");

	if (!selftest_prepare(report, device, peer))
		return report;
	cost = json_object_get(report, "cost");
	json_object_set_new(report, "ok", json_boolean(run_checks(report)));
	json_object_set_new(report, "assumptions", assumptions_report(rig.connectx));
	return report;
}
