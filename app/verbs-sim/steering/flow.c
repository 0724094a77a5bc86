/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/ethernet.h>
#include <stdlib.h>

#include "steering/features.h"
#include "steering/flow.h"

/* libmlx5 keeps a table with several destinations below it (MLX5_MULTI_PATH_FT_MAX_LEVEL). */
#define MULTI_PATH_LEVEL_COUNT 64

/* DPDK's guide to net_mlx5 gives the directions for tags, and hw/mlx5/fs.c those for tunnels. */
static const struct {
	const char *name;
	enum rule_direction direction;
} one_way_actions[RULE_DROP + 1] = {
	[RULE_TAG] = {"a flow tag", DIRECTION_RX},
	[RULE_DECAP] = {"decapsulation", DIRECTION_RX},
	[RULE_DECAP_IP] = {"decapsulation", DIRECTION_RX},
	[RULE_POP_VLAN] = {"popping a VLAN tag", DIRECTION_RX},
	[RULE_PUSH_VLAN] = {"pushing a VLAN tag", DIRECTION_TX},
	[RULE_ENCAP] = {"encapsulation", DIRECTION_TX},
	[RULE_FORWARD] = {"a TIR", DIRECTION_RX},
};

static const char *const direction_names[] = {
	[DIRECTION_RX] = "receiving",
	[DIRECTION_TX] = "sending",
};

static int
check_jump(const struct table_traits *from, const struct table_traits *to, bool ignores_level,
	   struct message *why)
{
	if (to->direction != from->direction)
		return explain(why, "its destination is a table for %s",
			       direction_names[to->direction]);
	if (to->level <= from->level && !ignores_level)
		return explain(why, "it leads from level %u to level %u, which is not higher",
			       from->level, to->level);
	return 0;
}

static int
check_edit(const struct nic *nic, const struct table_traits *table,
	   const struct rule_action *action, struct message *why)
{
	const enum rule_action_type type = action->type;

	if (type == RULE_DECAP && !table->decaps)
		return explain(why, "its table was made without decap_en");
	if ((type == RULE_DECAP_IP || type == RULE_ENCAP) && !table->reformats)
		return explain(why, "its table was made without reformat_en");
	if (type == RULE_REWRITE && action->value != table->direction)
		return explain(why, "its modify-header context is for %s",
			       direction_names[action->value]);
	if ((type == RULE_POP_VLAN || type == RULE_PUSH_VLAN) && !nic_has(nic, CAP_VLAN_ACTIONS))
		return explain(why, "this device neither pushes nor pops VLAN tags");
	if (type == RULE_PUSH_VLAN && action->value >> 16 != ETH_P_8021Q &&
	    action->value >> 16 != ETH_P_8021AD)
		return explain(why, "0x%04x is not the type of a VLAN tag", action->value >> 16);
	return 0;
}

static int
check_action(const struct nic *nic, const struct table_traits *table,
	     const struct rule_action *action, bool ignores_level, struct message *why)
{
	const char *name = one_way_actions[action->type].name;

	if (name != NULL && one_way_actions[action->type].direction != table->direction)
		return explain(why, "%s is not for %s", name, direction_names[table->direction]);
	if (action->type == RULE_JUMP)
		return check_jump(table, &action->table->traits, ignores_level, why);
	if (rule_action_edits(action))
		return check_edit(nic, table, action, why);
	return 0;
}

static unsigned int
count_between(const struct rule_action *list, enum rule_action_type first,
	      enum rule_action_type last)
{
	unsigned int count = 0;

	FOR_EACH_ACTION(action, list)
		count += action->type >= first && action->type <= last;
	return count;
}

/* core/en_tc.c refuses the same mixtures before they reach firmware. */
static int
check_fate(const struct table_traits *table, const struct rule_action *list, struct message *why)
{
	unsigned int destinations = count_between(list, RULE_FORWARD, RULE_TO_KERNEL);

	if ((destinations != 0) + count_between(list, RULE_ALLOW, RULE_DROP) != 1)
		return explain(why, "it must do just one of forward, allow and drop");
	if (rule_actions_find(list, RULE_DROP) != NULL &&
	    count_between(list, RULE_DECAP, RULE_ENCAP) != 0)
		return explain(why, "it edits a packet that it drops");
	if (count_between(list, RULE_DECAP, RULE_DECAP_IP) > 1)
		return explain(why, "it decapsulates twice");
	if (destinations > 1 &&
	    (table->direction != DIRECTION_RX || table->level >= MULTI_PATH_LEVEL_COUNT))
		return explain(why,
			       "several destinations need a table for receiving below level %d",
			       MULTI_PATH_LEVEL_COUNT);
	return 0;
}

int
flow_check_actions(const struct nic *nic, const struct table_traits *table,
		   const struct rule_action *list, bool ignores_level, struct message *why)
{
	if (ignores_level && !nic_ignores_flow_level(nic))
		return explain(why, "this function has no ignore_flow_level");
	FOR_EACH_ACTION(action, list) {
		int ret = check_action(nic, table, action, ignores_level, why);

		if (ret != 0)
			return ret;
		if (action->object != NULL && rule_actions_include(action + 1, action))
			return explain(why, "it names one %s twice",
				       object_names[action->object->type]);
	}
	return check_fate(table, list, why);
}

bool
flow_set_actions(struct flow *flow, const struct rule_actions *actions)
{
	size_t size = (actions->count + 1) * sizeof(actions->list[0]);
	struct rule_action *copy = malloc(size);

	if (copy == NULL)
		return false;
	memcpy(copy, actions->list, size);
	flow_clear_actions(flow);
	flow->actions = copy;
	FOR_EACH_ACTION(action, actions->list)
		if (action->object != NULL)
			action->object->users++;
	return true;
}

void
flow_clear_actions(struct flow *flow)
{
	if (flow->actions == NULL)
		return;
	FOR_EACH_ACTION(action, flow->actions)
		if (action->object != NULL)
			action->object->users--;
	free(flow->actions);
	flow->actions = NULL;
}
