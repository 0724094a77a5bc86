/* SPDX-License-Identifier: BSD-3-Clause */

#include "verbs_ports.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct verbs_port *ports[RTE_MAX_ETHPORTS];

void
verbs_ports_publish(struct verbs_port *port)
{
	VERBS_LOCK(&lock);
	ports[port->id] = port;
}

void
verbs_ports_withdraw(struct verbs_port *port)
{
	VERBS_LOCK(&lock);
	ports[port->id] = NULL;
}

int
verbs_ports_visit(unsigned long id, int (*visit)(struct verbs_port *port, void *argument),
		  void *argument)
{
	VERBS_LOCK(&lock);
	return id < RTE_MAX_ETHPORTS && ports[id] != NULL ? visit(ports[id], argument) : -ENODEV;
}
