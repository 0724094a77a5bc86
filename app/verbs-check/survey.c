/* SPDX-License-Identifier: BSD-3-Clause */

#include "survey.h"
#include "device/netdev.h"
#include "eal_options.h"
#include "flow/steering.h"
#include "host_kind.h"
#include "queue/link.h"

/* What a small application has, and so must be allowed to lock. */
#define TRIAL_MBUFS 8191

/* The best first. */
static const struct combination {
	const char *rings;
	const char *link;
} combinations[] = {{"direct", "eth"}, {"verbs", "eth"}, {"direct", "ud"}, {"verbs", "ud"}};

struct survey {
	const char *name;
	struct rte_mempool *pool;
	json_t *ports;
	unsigned int usable;
	unsigned int faulty;
};

static json_t *
sysfs_text(const struct verbs_location *location, const char *file)
{
	char path[PATH_MAX];
	char text[64] = "";
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", location->sysfs, file);
	stream = fopen(path, "re");
	if (stream != NULL) {
		if (fscanf(stream, "%63[^\n]", text) != 1)
			text[0] = '\0';
		fclose(stream);
	}
	return text_new("%s", text);
}

json_t *
survey_describe(const struct verbs_location *location)
{
	int mtu = verbs_netdev_mtu(location->interface);
	char layer[32];
	json_t *entry;

	snprintf(layer, sizeof(layer), "ports/%u/link_layer", location->port);
	entry = json_pack(
		"{so so? so so so? so? so so so so?}", "device", text_new("%s", location->device),
		"port", location->port != 0 ? json_integer(location->port) : NULL, "interface",
		text_new("%s", location->interface), "pci", text_new("%s", location->pci),
		"numa_node", location->numa_node >= 0 ? json_integer(location->numa_node) : NULL,
		"function", location->virtual_function ? json_string("virtual") : NULL, "board",
		sysfs_text(location, "board_id"), "firmware", sysfs_text(location, "fw_ver"),
		"link_layer", sysfs_text(location, layer), "mtu",
		mtu > 0 ? json_integer(mtu) : NULL);
	json_object_update_new(entry, host_kind_describe(location));
	return entry;
}

json_t *
survey_describe_steering(const struct verbs_port *port)
{
	if (port == NULL || port->shared->args.link != VERBS_LINK_ETH)
		return json_pack("{sn sn}", "steering", "why_not_devx");
	if (port->shared->args.steering == VERBS_STEERING_DEVX)
		return json_pack("{ss sn}", "steering", "devx", "why_not_devx");
	return json_pack("{ss ss?}", "steering", "verbs", "why_not_devx",
			 verbs_steering_of(port)->devx_obstacle);
}

static json_t *
describe_link(const struct verbs_port *port)
{
	struct rte_eth_link link = {0};

	if (rte_eth_link_get_nowait(port->id, &link) != 0 || !link.link_status)
		return json_string("down");
	return text_new("up, %s", rte_eth_link_speed_to_str(link.link_speed));
}

/*
 * Probes the port, and registers a pool as the set-up of a queue would. `is_best` says that no
 * better link works.
 */
static json_t *
try_combination(const struct survey *survey, const char *device,
		const struct combination *combination, bool is_best, json_t *entry)
{
	struct verbs_port *port;
	char arguments[256];
	struct verbs_mr_range whole_pool;
	json_t *reason;
	json_t *notes;
	bool possible;
	bool usable;

	snprintf(arguments, sizeof(arguments), "%s,rings=%s,link=%s", device, combination->rings,
		 combination->link);
	port = host_probe_trial(arguments);
	possible = port != NULL || rte_errno != ENOTSUP;
	usable = port != NULL && verbs_port_register_pool(port, survey->pool, &whole_pool) == 0;
	/* On this link it changes nothing, and only says how to carry the usual MTU. */
	if (usable && is_best && port->shared->args.link == VERBS_LINK_UD)
		port->link->set_mtu(port, RTE_ETHER_MTU);
	if (port != NULL && json_is_null(json_object_get(entry, "link")))
		json_object_set_new(entry, "link", describe_link(port));
	if (port != NULL && json_is_null(json_object_get(entry, "steering")))
		json_object_update_new(entry, survey_describe_steering(port));
	host_remove_trial();
	notes = host_take_log(&reason);
	if (usable) {
		json_decref(reason);
		reason = NULL;
	} else {
		json_array_clear(notes);
	}
	return json_pack("{ss ss sb sb so? so}", "rings", combination->rings, "link",
			 combination->link, "supported", possible, "usable", usable, "reason",
			 reason, "notes", notes);
}

/* `device` is dev=NAME, and perhaps the port. `best` is NULL if no combination works. */
static void
add_ways_to_use(const struct survey *survey, const struct verbs_location *location,
		const char *device, const struct combination *best, json_t *entry)
{
	char arguments[256];
	const char *more;

	if (best == NULL) {
		json_object_update_new(entry, json_pack("{sn sn sn}", "claim_options",
							"claim_variable", "eal_options"));
		return;
	}
	/* The driver chooses the rings by itself, but UD changes who hears the frames. */
	snprintf(arguments, sizeof(arguments), "%s%s", device,
		 strcmp(best->link, "ud") == 0 ? ",link=ud" : "");
	more = strchrnul(arguments, ',');
	json_object_set_new(entry, "claim_options", eal_claim_options(location, more));
	json_object_set_new(entry, "claim_variable", eal_claim_variable(location, more));
	json_object_set_new(entry, "eal_options",
			    eal_options_for(location, survey->usable, arguments));
}

static void
add_port(struct survey *survey, const struct verbs_location *location, const char *device)
{
	json_t *entry = survey_describe(location);
	const struct combination *best = NULL;
	json_t *trials = json_array();
	bool faulty = false;

	json_object_set_new(entry, "link", json_null());
	json_object_update_new(entry, survey_describe_steering(NULL));
	for (size_t i = 0; i < RTE_DIM(combinations); i++) {
		const bool is_best = best == NULL || strcmp(best->link, combinations[i].link) == 0;
		json_t *trial = try_combination(survey, device, &combinations[i], is_best, entry);

		/* UD may work where Ethernet should, but that does not mend the fault. */
		faulty |= best == NULL && json_is_true(json_object_get(trial, "supported")) &&
			  !json_is_true(json_object_get(trial, "usable"));
		if (best == NULL && json_is_true(json_object_get(trial, "usable")))
			best = &combinations[i];
		json_array_append_new(trials, trial);
	}
	json_object_set_new(entry, "combinations", trials);
	add_ways_to_use(survey, location, device, best, entry);
	survey->usable += best != NULL;
	survey->faulty += faulty || best == NULL;
	json_array_append_new(survey->ports, entry);
}

static bool
is_at_address(const struct verbs_location *location, void *argument)
{
	const struct verbs_location *sought = argument;

	return strcmp(location->pci, sought->pci) == 0 &&
	       strcmp(location->device, sought->device) != 0;
}

static bool
visit(const struct verbs_location *location, void *argument)
{
	struct survey *survey = argument;
	struct verbs_location named = *location;
	char device[VERBS_NAME_SIZE + 32];
	/* An address outlives a reboot, unless several devices share it. */
	bool by_address = location->pci[0] != '\0' && !verbs_visit_ports(is_at_address, &named);

	if (survey->name != NULL &&
	    (!verbs_location_is_called(&named, survey->name) || named.port != location->port))
		return false;
	snprintf(device, sizeof(device),
		 location->port > 1 && !location->switchdev ? "dev=%s,port=%u" : "dev=%s",
		 by_address ? location->pci : location->device, location->port);
	add_port(survey, location, device);
	return false;
}

/* With nothing to list, a probe says why. */
static json_t *
explain_absence(const char *name)
{
	char arguments[256];
	json_t *reason;

	snprintf(arguments, sizeof(arguments), "dev=%s", name != NULL ? name : "mlx5_0");
	host_probe_trial(arguments);
	host_remove_trial();
	json_decref(host_take_log(&reason));
	return reason != NULL ? reason
			      : text_new("give the device's name alone, without arguments");
}

json_t *
survey_run(const char *name)
{
	struct survey survey = {.name = name, .ports = json_array()};
	json_t *problem = NULL;
	size_t count;

	survey.pool = rte_pktmbuf_pool_create("a pool of 8191 mbufs", TRIAL_MBUFS, 0, 0,
					      RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	if (survey.pool == NULL) {
		problem = text_new("cannot make a mempool (%s); install DPDK's ring mempool driver",
				   rte_strerror(rte_errno));
	} else {
		verbs_visit_ports(visit, &survey);
		verbs_visit_hidden_cards(visit, &survey);
	}
	count = json_array_size(survey.ports);
	if (count == 0 && problem == NULL)
		problem = explain_absence(name);
	rte_mempool_free(survey.pool);
	return json_pack("{sb so? so so}", "ok", count != 0 && survey.faulty == 0, "problem",
			 problem, "host", host_describe(), "ports", survey.ports);
}
