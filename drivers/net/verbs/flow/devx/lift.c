/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/lift.h"
#include "flow/counter.h"
#include "flow/devx/entry.h"
#include "flow/root/root.h"

static void
undo_lift(struct verbs_devx *devx, struct verbs_group *group, uint64_t sources_made)
{
	struct verbs_matcher *matcher;
	struct verbs_entry *entry;

	verbs_entries_uninstall(devx, group);
	verbs_group_uninstall(group);
	group->active = false;
	TAILQ_FOREACH(matcher, &group->matchers, entry) {
		LIST_FOREACH(entry, &matcher->entries, entry) {
			if (entry->base.actions.counter != NULL)
				verbs_flow_counter_roll_back(entry->base.actions.counter,
							     sources_made);
		}
	}
}

static void
remove_from_root(struct verbs_flow_context *root, struct verbs_group *group)
{
	struct verbs_matcher *matcher;
	struct verbs_entry *entry;

	verbs_root_uninstall_ranks(root, VERBS_FLOW_INGRESS);
	TAILQ_FOREACH(matcher, &group->matchers, entry) {
		LIST_FOREACH(entry, &matcher->entries, entry) {
			if (entry->in_root != NULL)
				verbs_root_engine.destroy(root, entry->in_root);
			entry->in_root = NULL;
		}
	}
}

/*
 * The gate stands behind the root's rules, which then go from the last to the first. So at every
 * moment a frame meets the first rule that it matches, in the root or else in the tables.
 */
int
verbs_lift(struct verbs_devx *devx, struct verbs_flow_context *root, struct verbs_group *group)
{
	const struct verbs_flow_rule gate = {
		.direction = VERBS_FLOW_INGRESS,
		.origin = VERBS_FROM_ENGINE,
		.actions = {.fate = VERBS_FATE_JUMP, .next_group = 0},
	};
	const uint64_t sources_made = verbs_count_sources_made();
	int ret = 0;

	group->active = true;
	if (devx->started)
		ret = verbs_entries_install(devx, group);
	if (ret == 0)
		ret = verbs_root_engine.create(root, &gate, &devx->gate);
	if (ret != 0) {
		undo_lift(devx, group, sources_made);
		return ret;
	}
	remove_from_root(root, group);
	return 0;
}

void
verbs_lower(struct verbs_devx *devx, struct verbs_flow_context *root)
{
	if (devx->gate == NULL || verbs_root_engine.withdraw(root, devx->gate) != 0)
		return;
	verbs_root_engine.destroy(root, devx->gate);
	devx->gate = NULL;
}
