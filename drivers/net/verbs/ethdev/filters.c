/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/filters.h"

void
verbs_filters_begin(struct verbs_port *port, struct verbs_filters *copy)
{
	pthread_mutex_lock(&port->lock);
	memcpy(copy, port->link->get_filters(port), sizeof(*copy));
}

int
verbs_filters_commit(struct verbs_port *port, const struct verbs_filters *copy)
{
	int ret = 0;

	/* ethdev repeats most of these changes at every start. */
	if (memcmp(copy, port->link->get_filters(port), sizeof(*copy)) != 0)
		ret = port->link->set_filters(port, copy);
	pthread_mutex_unlock(&port->lock);
	return ret;
}
