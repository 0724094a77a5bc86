/* SPDX-License-Identifier: BSD-3-Clause */

/* A rule in a table of firmware's. There may be millions, so each keeps as little as it can. */

#ifndef VERBS_FLOW_DEVX_ENTRY_H
#define VERBS_FLOW_DEVX_ENTRY_H

#include "flow/devx/edits.h"
#include "flow/devx/group.h"

struct verbs_entry {
	struct verbs_flow_handle base;

	/* These are the engine's. */
	struct verbs_flow_handle *in_root;
	struct verbs_devx_object *vxlan_port;
	uint8_t direction;
	bool in_group_0; /* and of rte_flow */

	LIST_ENTRY(verbs_entry) entry;
	struct verbs_hash_link link;
	struct verbs_matcher *matcher; /* NULL for a rule that can only ever be in the root */

	/* While it is installed. */
	struct verbs_table *table;
	struct verbs_destination *destination;
	struct verbs_devx_edits edits;
	struct mlx5dv_devx_obj *obj; /* NULL while it is withdrawn */
	uint32_t index;

	uint32_t hash_fields; /* if it receives, and needs no RSS table */
	bool needs_rss_table;
	uint8_t word_count;
	uint32_t words[]; /* of its value, where the mask has bits */
};

/* Refuses a rule that has another's match, or for which there is no room. */
int verbs_entry_validate(const struct verbs_devx *devx, const struct verbs_flow_rule *rule,
			 const struct verbs_flow_causes *causes, struct rte_flow_error *error);

/* Refuses a rule that would bring the port too many groups. */
int verbs_groups_validate(const struct verbs_devx *devx, const struct verbs_flow_rule *rule,
			  const struct verbs_flow_causes *causes, struct rte_flow_error *error);

/* It is installed at once if its group is. */
int verbs_entry_create(struct verbs_devx *devx, const struct verbs_flow_rule *rule,
		       struct verbs_entry **created);
void verbs_entry_destroy(struct verbs_devx *devx, struct verbs_entry *entry);

/* As the engine's operations. */
int verbs_entry_withdraw(struct verbs_entry *entry);
void verbs_entry_restore(struct verbs_devx *devx, struct verbs_entry *entry);

/* These do so for all the entries of a group. The second also undoes a failure of the first. */
int verbs_entries_install(struct verbs_devx *devx, struct verbs_group *group);
void verbs_entries_uninstall(struct verbs_devx *devx, struct verbs_group *group);

#endif
