/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/registry.h"

static pthread_mutex_t ports_lock = PTHREAD_MUTEX_INITIALIZER;
static struct verbs_port *ports[RTE_MAX_ETHPORTS];

void
verbs_registry_add(struct verbs_port *port)
{
	pthread_mutex_lock(&ports_lock);
	ports[port->id] = port;
	pthread_mutex_unlock(&ports_lock);
}

void
verbs_registry_remove(const struct verbs_port *port)
{
	pthread_mutex_lock(&ports_lock);
	ports[port->id] = NULL;
	pthread_mutex_unlock(&ports_lock);
}

int
verbs_registry_visit(unsigned long port_id, verbs_port_visitor *visit, void *argument)
{
	int ret = -ENODEV;

	pthread_mutex_lock(&ports_lock);
	if (port_id < RTE_MAX_ETHPORTS && ports[port_id] != NULL)
		ret = visit(ports[port_id], argument);
	pthread_mutex_unlock(&ports_lock);
	return ret;
}
