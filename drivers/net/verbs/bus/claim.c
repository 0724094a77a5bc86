/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_devargs.h>
#include <rte_errno.h>
#include <rte_kvargs.h>
#include <rte_memzone.h>

#include "bus/claim.h"
#include "bus/variable.h"
#include "device/args.h"
#include "device/log.h"
#include "device/topology.h"
#include "ethdev/probe.h"

/* A memzone marks each device that is ours, so that a secondary process needs no claim. */
static void
name_mark(const struct rte_device *device, char name[RTE_MEMZONE_NAMESIZE])
{
	snprintf(name, RTE_MEMZONE_NAMESIZE, "verbs/%s", device->name);
}

static const struct rte_memzone *
find_mark(const struct rte_device *device)
{
	char name[RTE_MEMZONE_NAMESIZE];

	name_mark(device, name);
	return rte_memzone_lookup(name);
}

static const struct rte_memzone *
make_mark(const struct rte_device *device)
{
	char name[RTE_MEMZONE_NAMESIZE];

	name_mark(device, name);
	return rte_memzone_reserve(name, 1, SOCKET_ID_ANY, 0);
}

/* In the syntax bus=pci,addr=X/class=eth/driver=verbs, the class has arguments of its own. */
static const char *
class_arguments(const struct rte_device *device)
{
	if (device->devargs == NULL || device->devargs->cls_str == NULL)
		return "";
	return device->devargs->cls_str;
}

static const char *
driver_arguments(const struct rte_device *device)
{
	if (device->devargs == NULL || device->devargs->args == NULL)
		return "";
	return device->devargs->args;
}

enum answer {
	NOT_GIVEN,
	AS_EXPECTED,
	OTHERWISE,
};

static enum answer
look_up(const char *arguments, const char *key, const char *expected)
{
	struct rte_kvargs *list = rte_kvargs_parse(arguments, NULL);
	enum answer answer = NOT_GIVEN;

	if (list == NULL)
		return NOT_GIVEN;
	if (verbs_args_have(list, key, expected))
		answer = AS_EXPECTED;
	else if (rte_kvargs_count(list, key) != 0)
		answer = OTHERWISE;
	rte_kvargs_free(list);
	return answer;
}

static bool
is_infiniband_port_of(const struct verbs_location *location, void *device)
{
	struct verbs_location candidate = *location;

	return verbs_location_is_called(&candidate, rte_dev_name(device)) &&
	       verbs_location_is_infiniband(location);
}

/* "all" is for the functions that net_mlx5 would make ports of, so that no number moves. */
static bool
is_among_all(struct rte_device *device)
{
	return look_up(driver_arguments(device), "class", "eth") != OTHERWISE &&
	       look_up(class_arguments(device), "class", "eth") != OTHERWISE &&
	       !verbs_visit_ports(is_infiniband_port_of, device);
}

/* The program's own driver= outweighs the variable. */
static bool
is_claimed(struct rte_device *device, const struct verbs_variable_entry *entry, bool is_connectx)
{
	const enum answer driver = look_up(driver_arguments(device), "driver", "verbs");

	if (driver != NOT_GIVEN)
		return driver == AS_EXPECTED;
	if (entry->by_all)
		return is_connectx && is_among_all(device);
	return entry->by_name;
}

static bool
is_merged_into(const struct verbs_location *location, void *argument)
{
	const struct rte_device *device = argument;
	struct verbs_location candidate = *location;

	if (location->member_count == 0 || verbs_same_pci_address(location->pci, device->name) ||
	    !verbs_location_is_called(&candidate, device->name))
		return false;
	verbs_error(VERBS_LOG_DEVICE, device->name,
		    "the bond %s has made one device of the card's ports; use %s for both",
		    location->master, location->pci);
	return true;
}

static void
add_arguments(FILE *stream, const char *arguments)
{
	if (arguments[0] != '\0')
		fprintf(stream, ",%s", arguments);
}

/* NULL if there is no memory. */
static char *
join_arguments(const struct rte_device *device, const struct verbs_variable_entry *entry)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (stream == NULL)
		return NULL;
	fprintf(stream, "dev=%s", device->name);
	add_arguments(stream, driver_arguments(device));
	add_arguments(stream, class_arguments(device));
	add_arguments(stream, entry->arguments);
	if (fclose(stream) != 0) {
		free(text);
		return NULL;
	}
	return text;
}

static int
make_port(struct rte_device *device, const struct verbs_variable_entry *entry)
{
	char *arguments;
	int ret;

	if (verbs_visit_ports(is_merged_into, device))
		return -ENODEV;
	arguments = join_arguments(device, entry);
	if (arguments == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, device->name, "read the arguments", -ENOMEM);
	ret = verbs_probe(device, arguments, VERBS_PROBE_FOR_CLAIM);
	free(arguments);
	if (ret == 0)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, device->name,
			  "port %u is driven by net_verbs", rte_eth_find_next_of(0, device));
	return ret;
}

static int
take(struct rte_device *device, const struct verbs_variable_entry *entry)
{
	const struct rte_memzone *mark = make_mark(device);
	int ret;

	if (mark == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, device->name, "allocate the port", -ENOMEM);
	ret = make_port(device, entry);
	if (ret != 0)
		rte_memzone_free(mark);
	return ret;
}

/* Programs probe again to add representors. The EAL takes -EEXIST for success. */
static int
refuse_second_port(const struct rte_device *device, const struct verbs_variable_entry *entry)
{
	char *arguments = join_arguments(device, entry);
	struct verbs_args args;
	int ret;

	if (arguments == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, device->name, "read the arguments", -ENOMEM);
	ret = verbs_args_parse(device->name, arguments, &args);
	free(arguments);
	return ret != 0 ? ret : -EEXIST;
}

static int
follow_primary(struct rte_device *device)
{
	int ret;

	if (verbs_has_port(device))
		return -EEXIST;
	/* This process may still have a port that the primary has closed. */
	ret = verbs_remove(device);
	if (ret != 0)
		return ret;
	return verbs_probe(device, NULL, VERBS_PROBE_FOR_CLAIM);
}

static int
probe(struct rte_device *device, const struct rte_driver *driver, bool is_connectx)
{
	const bool primary = rte_eal_process_type() == RTE_PROC_PRIMARY;
	struct verbs_variable_entry entry;

	verbs_variable_find(device->name, &entry);
	/* A device stays ours until it is removed, even if its port has been closed. */
	if (find_mark(device) != NULL) {
		if (!primary)
			return follow_primary(device);
		if (verbs_has_port(device))
			return refuse_second_port(device, &entry);
		return make_port(device, &entry);
	}
	if (!primary || !is_claimed(device, &entry, is_connectx))
		return VERBS_PASS_ON;
	if (device->driver != NULL && device->driver != driver) {
		/* A probe's arguments replace the last one's, and with them its driver=mlx5. */
		if (look_up(driver_arguments(device), "driver", "verbs") == NOT_GIVEN)
			return VERBS_PASS_ON;
		verbs_error(VERBS_LOG_DEVICE, device->name,
			    "%s has this device already; detach it first, or claim it at the start",
			    device->driver->name);
		return -EBUSY;
	}
	return take(device, &entry);
}

int
verbs_claim_probe(struct rte_device *device, const struct rte_driver *driver, bool is_connectx)
{
	const int ret = probe(device, driver, is_connectx);

	/* The buses report errno, and not what a probe returns. */
	if (ret < 0)
		errno = -ret;
	return ret;
}

int
verbs_claim_remove(struct rte_device *device)
{
	const int ret = verbs_remove(device);

	if (ret == 0 && rte_eal_process_type() == RTE_PROC_PRIMARY)
		rte_memzone_free(find_mark(device));
	return ret;
}
