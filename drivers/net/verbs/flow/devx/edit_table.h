/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The root can neither pop nor push a tag, nor copy a field. A flow there whose rule does so leads
 * to an *edit table*, whose only entry makes all the rule's edits and sends the frame to its fate.
 */

#ifndef VERBS_FLOW_DEVX_EDIT_TABLE_H
#define VERBS_FLOW_DEVX_EDIT_TABLE_H

#include "flow/devx/destination.h"

void verbs_edit_tables_open(struct verbs_devx *devx);

/* The route's counter and tag are left to the flow. */
struct verbs_destination *verbs_edit_table_get(struct verbs_devx *devx,
					       const struct verbs_route *route);

#endif
