/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_alarm.h>
#include <rte_string_fns.h>

#include "device/log.h"
#include "device/port.h"

int
verbs_port_refuse_if_removed(const struct verbs_port *port)
{
	if (!verbs_port_removed(port))
		return 0;
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "%s was removed; close the port, and probe it again",
		    port->shared->location.device);
	return -EIO;
}

/* udev may rename an interface just after a hot-plug, and give its old name to another. */
const char *
verbs_port_interface(const struct verbs_port *port, char name[IF_NAMESIZE])
{
	if (port->shared->if_index == 0)
		rte_strlcpy(name, port->shared->location.interface, IF_NAMESIZE);
	else if (if_indextoname(port->shared->if_index, name) == NULL)
		name[0] = '\0';
	return name;
}

void
verbs_port_list_physical(const struct verbs_port *port, struct verbs_physical_ports *physical)
{
	const struct verbs_location *location = &port->shared->location;

	physical->count = RTE_MAX(location->member_count, 1U);
	verbs_port_interface(port, physical->names[0]);
	for (unsigned int i = 0; i < location->member_count; i++)
		rte_strlcpy(physical->names[i], location->members[i].interface, IF_NAMESIZE);
}

bool
verbs_port_has(const struct verbs_port *port, const char *feature, bool present)
{
	if (!present)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
			  "%s has no %s; the port does without", port->shared->location.device,
			  feature);
	return present;
}

void
verbs_port_place_rings(const struct verbs_port *port, int socket)
{
	if (port->device->ops->place_rings != NULL)
		port->device->ops->place_rings(socket);
}

int
verbs_port_lookup_mr(struct verbs_port *port, const struct rte_mempool *pool,
		     struct verbs_mr_range *range)
{
	struct verbs_mr_cache *cache = &port->device->mr_cache;

	if (!port->primary)
		return verbs_mr_lookup_in_primary(cache, port->id, pool, range);
	return verbs_mr_lookup(cache, port, pool, range);
}

int
verbs_port_register_pool(struct verbs_port *port, const struct rte_mempool *pool,
			 struct verbs_mr_range *whole)
{
	return verbs_mr_add_pool(&port->device->mr_cache, port, port->name, pool, whole);
}

void
verbs_port_init_alarms(struct verbs_port *port)
{
	for (size_t event = 0; event < RTE_DIM(port->alarms); event++) {
		port->alarms[event].port = port;
		port->alarms[event].event = event;
	}
}

/* An application may close the port from its callback, so this touches nothing afterwards. */
static void
run_callbacks(void *argument)
{
	const struct verbs_port_alarm *alarm = argument;

	rte_eth_dev_callback_process(alarm->port->dev, alarm->event, NULL);
}

void
verbs_port_raise(struct verbs_port *port, enum rte_eth_event_type event)
{
	if (rte_eal_alarm_set(1, run_callbacks, &port->alarms[event]) != 0)
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "no memory to tell the application of event %d", event);
}

void
verbs_port_cancel_alarms(struct verbs_port *port)
{
	for (size_t event = 0; event < RTE_DIM(port->alarms); event++)
		rte_eal_alarm_cancel(run_callbacks, &port->alarms[event]);
}
