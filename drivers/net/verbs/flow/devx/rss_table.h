/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A TIR hashes one kind of packet. An *RSS table* has an entry for each kind, which leads to the
 * TIR for it. So a rule with RSS is one entry, however many kinds it hashes.
 */

#ifndef VERBS_FLOW_DEVX_RSS_TABLE_H
#define VERBS_FLOW_DEVX_RSS_TABLE_H

#include "flow/devx/devx.h"

void verbs_rss_tables_open(struct verbs_devx *devx);

/* The description's address stands for it. */
struct verbs_destination *verbs_rss_table_get(struct verbs_devx *devx,
					      const struct verbs_rss_desc *rss, bool tunnel);

/*
 * The description has changed, but not in its level, and its tables follow. The second call always
 * comes after the first, and undoes the change unless it `stays`.
 */
int verbs_rss_tables_begin_update(struct verbs_devx *devx, const struct verbs_rss_desc *rss);
void verbs_rss_tables_end_update(struct verbs_devx *devx, const struct verbs_rss_desc *rss,
				 bool stays);

#endif
