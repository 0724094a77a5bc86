/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>

#include "steering/features.h"
#include "steering/pool.h"
#include "steering/root.h"

/* Of the kernel's table for one priority (MLX5_FS_MAX_ENTRIES). */
#define PRIORITY_LOG_SIZE 16

/* The kernel makes or destroys a table, and points the one before at its successor. */
#define COMMANDS_FOR_TABLE 2

int
root_refuse(const struct nic *nic, const char *what, const struct message *why)
{
	report("%s: firmware refuses %s: %s", nic->card->spec.name, what, why->text);
	return -EINVAL;
}

/* A priority's level is its number. In switchdev mode tunnels are the switch's (hw/mlx5/fs.c). */
static struct table_traits
traits_of(const struct nic *nic, const struct rule *rule)
{
	bool tunnels = nic_has(nic, CAP_REFORMAT) && !card_is_switchdev(nic->card);

	return (struct table_traits){
		.direction = rule->direction,
		.level = rule->priority,
		.decaps = tunnels,
		.reformats = tunnels,
	};
}

static struct root_table *
get_root(struct nic *nic, enum rule_direction direction)
{
	struct root_table *root = nic->steering.roots[direction];

	if (root != NULL)
		return root;
	root = calloc(1, sizeof(*root));
	if (root == NULL)
		return NULL;
	root->table.traits.direction = direction;
	TAILQ_INIT(&root->table.groups);
	nic->steering.roots[direction] = root;
	return root;
}

static void
put_root(struct nic *nic, struct root_table *root)
{
	if (!TAILQ_EMPTY(&root->table.groups))
		return;
	nic->steering.roots[root->table.traits.direction] = NULL;
	free(root);
}

/* A card promises no order within a priority. Here the newest mask wins, which few expect. */
static struct flow_group *
get_group(struct nic *nic, struct root_table *root, const struct rule *rule)
{
	struct flow_group *group;

	TAILQ_FOREACH(group, &root->table.groups, link)
		if (group->rank == rule->priority &&
		    memcmp(group->mask.words, rule->mask.words, sizeof(rule->mask.words)) == 0)
			return group;
	group = calloc(1, sizeof(*group));
	if (group == NULL)
		return NULL;
	flow_group_attach(group, &root->table, rule->priority, &rule->mask);
	nic->counters[FIRMWARE_COMMANDS]++;
	return group;
}

static void
put_group(struct nic *nic, struct flow_group *group)
{
	struct root_table *root = (struct root_table *)group->table;

	if (group->entries.count != 0)
		return;
	flow_group_detach(group);
	free(group);
	nic->counters[FIRMWARE_COMMANDS]++;
	put_root(nic, root);
}

/* When a pool is empty, the kernel takes a larger table. */
static bool
take_room(struct nic *nic, struct root_table *root, unsigned int priority)
{
	uint32_t *count = &root->priorities[priority].entry_count;
	unsigned int pool = pool_for(PRIORITY_LOG_SIZE);

	if (*count == 1U << PRIORITY_LOG_SIZE)
		return false;
	if (*count == 0) {
		while (!pool_take(nic, pool))
			if (++pool == TABLE_POOL_COUNT)
				return false;
		root->priorities[priority].pool = pool;
		nic->counters[FIRMWARE_COMMANDS] += COMMANDS_FOR_TABLE;
	}
	++*count;
	return true;
}

static void
give_room_back(struct nic *nic, struct root_table *root, unsigned int priority)
{
	if (--root->priorities[priority].entry_count != 0)
		return;
	pool_give_back(nic, root->priorities[priority].pool);
	nic->counters[FIRMWARE_COMMANDS] += COMMANDS_FOR_TABLE;
}

static int
get_entry(struct nic *nic, const struct rule *rule, struct flow_entry **entry)
{
	struct root_table *root = get_root(nic, rule->direction);
	struct flow_group *group;

	if (root == NULL)
		return -ENOMEM;
	group = get_group(nic, root, rule);
	if (group == NULL) {
		put_root(nic, root);
		return -ENOMEM;
	}
	*entry = flow_group_find(group, &rule->value);
	if (*entry != NULL)
		return 0;
	if (!take_room(nic, root, rule->priority)) {
		put_group(nic, group);
		return -ENOSPC;
	}
	*entry = flow_entry_create(group, &rule->value);
	if (*entry == NULL) {
		give_room_back(nic, root, rule->priority);
		put_group(nic, group);
		return -ENOMEM;
	}
	return 0;
}

static void
put_entry(struct nic *nic, struct flow_entry *entry)
{
	struct flow_group *group = entry->group;

	if (!LIST_EMPTY(&entry->flows))
		return;
	flow_entry_destroy(entry);
	give_room_back(nic, (struct root_table *)group->table, group->rank);
	put_group(nic, group);
}

/* An entry can have several counters, and for receiving several destinations. */
static bool
must_be_shared(const struct rule_action *action, enum rule_direction direction)
{
	if (action->type >= RULE_FORWARD && action->type <= RULE_TO_KERNEL)
		return direction == DIRECTION_TX;
	return action->type != RULE_COUNT;
}

static bool
covers(const struct rule_action *list, const struct rule_action *other,
       enum rule_direction direction)
{
	FOR_EACH_ACTION(action, other)
		if (must_be_shared(action, direction) && !rule_actions_include(list, action))
			return false;
	return true;
}

static bool
can_join(const struct flow_entry *entry, const struct rule *rule)
{
	const struct flow *first = LIST_FIRST(&entry->flows);

	return first == NULL || (covers(first->actions, rule->actions.list, rule->direction) &&
				 covers(rule->actions.list, first->actions, rule->direction));
}

static void
release_flow(struct object *object)
{
	struct flow *flow = (struct flow *)object;
	struct nic *nic = object->context->nic;

	flow_clear_actions(flow);
	LIST_REMOVE(flow, link);
	nic->counters[FIRMWARE_COMMANDS]++;
	put_entry(nic, flow->entry);
}

static struct flow *
join(struct context *context, struct flow_entry *entry, const struct rule_actions *actions)
{
	struct flow *flow = object_create(context, OBJECT_FLOW, sizeof(*flow));

	if (flow == NULL)
		return NULL;
	if (!flow_set_actions(flow, actions)) {
		object_destroy(&flow->object);
		return NULL;
	}
	flow->object.release = release_flow;
	flow->entry = entry;
	LIST_INSERT_HEAD(&entry->flows, flow, link);
	context->nic->counters[FIRMWARE_COMMANDS]++;
	return flow;
}

int
root_add_rule(struct context *context, const struct rule *rule, struct flow **created)
{
	struct nic *nic = context->nic;
	const struct table_traits traits = traits_of(nic, rule);
	struct flow_entry *entry;
	struct message why;
	int ret;

	if (flow_check_actions(nic, &traits, rule->actions.list, false, &why) != 0)
		return root_refuse(nic, "a rule", &why);
	ret = get_entry(nic, rule, &entry);
	if (ret != 0)
		return ret;
	if (!can_join(entry, rule))
		return -EEXIST;
	*created = join(context, entry, &rule->actions);
	if (*created == NULL) {
		put_entry(nic, entry);
		return -ENOMEM;
	}
	nic_note_parsers(nic, &rule->mask, &rule->value);
	if (rule->direction == DIRECTION_TX)
		return 0;
	nic_claim(nic);
	if (rule_actions_find(rule->actions.list, RULE_DROP) == NULL)
		nic->card->steered = true;
	return 0;
}
