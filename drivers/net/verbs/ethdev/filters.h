/* SPDX-License-Identifier: BSD-3-Clause */

/* Changes a port's filters. The caller edits a copy, which the link then applies. */

#ifndef VERBS_ETHDEV_FILTERS_H
#define VERBS_ETHDEV_FILTERS_H

#include "queue/link.h"

/* Takes the port's lock, and copies its filters. */
void verbs_filters_begin(struct verbs_port *port, struct verbs_filters *copy);
/* Applies the copy if it differs, and gives the lock up. After a failure nothing has changed. */
int verbs_filters_commit(struct verbs_port *port, const struct verbs_filters *copy);

#endif
