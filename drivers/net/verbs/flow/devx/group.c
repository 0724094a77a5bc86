/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/group.h"
#include "device/log.h"
#include "flow/devx/anchor.h"
#include "flow/devx/levels.h"
#include "flow/root/root.h"

/*
 * Firmware takes tables from pools of these sizes, and has only 256 of the middle size and 16 of
 * the large one (mlx5/core/fs_ft_pool.c). So a matcher fills a few small ones first.
 */
#define LOG_SMALL_TABLE 7U
#define LOG_MIDDLE_TABLE 16U
#define LOG_LARGE_TABLE 20U
#define ENTRIES_IN_SMALL_TABLES 500
#define ENTRIES_BEFORE_LARGE_TABLES 65000

struct group_key {
	uint32_t direction;
	uint32_t number;
};

/* What group 0 does not take goes on to the port's filters, and from there to the kernel. */
static int
find_end(struct verbs_group *group)
{
	const struct group_key *key = verbs_cache_key(group);

	if (key->number != 0)
		return 0;
	group->chain.end = verbs_anchor_get(group->chain.devx, VERBS_PRIORITY_OF_FILTERS);
	return group->chain.end != NULL ? 0 : verbs_errno();
}

int
verbs_group_install(struct verbs_group *group)
{
	const struct group_key *key = verbs_cache_key(group);
	const struct verbs_table_shape shape = {
		.owner = group,
		.level = verbs_head_level(&group->chain.devx->caps, key->direction, key->number),
	};
	struct verbs_table *head;
	int ret;

	if (verbs_group_is_installed(group))
		return 0;
	ret = find_end(group);
	if (ret == 0)
		ret = verbs_chain_insert(&group->chain, NULL, &shape, &head);
	if (ret != 0) {
		verbs_group_uninstall(group);
		return ret;
	}
	group->head = head->destination;
	return 0;
}

void
verbs_group_uninstall(struct verbs_group *group)
{
	struct verbs_matcher *matcher;

	verbs_chain_remove_all(&group->chain);
	verbs_cache_put(group->chain.end);
	group->chain.end = NULL;
	TAILQ_FOREACH(matcher, &group->matchers, entry) {
		matcher->last_table = NULL;
		matcher->spare = NULL;
	}
}

static int
create_group(void *owner, void *object)
{
	const struct group_key *key = verbs_cache_key(object);
	struct verbs_devx *devx = owner;
	struct verbs_group *group = object;

	group->chain.devx = devx;
	group->chain.direction = key->direction;
	group->active = key->number != 0 || devx->gate != NULL;
	TAILQ_INIT(&group->chain.tables);
	TAILQ_INIT(&group->matchers);
	if (devx->started && group->active) {
		const int ret = verbs_group_install(group);

		if (ret != 0)
			return ret;
	}
	LIST_INSERT_HEAD(&devx->all_groups, group, entry);
	devx->group_count++;
	return 0;
}

static void
destroy_group(void *owner, void *object)
{
	struct verbs_devx *devx = owner;
	struct verbs_group *group = object;

	verbs_group_uninstall(group);
	LIST_REMOVE(group, entry);
	devx->group_count--;
}

struct verbs_group *
verbs_group_get(struct verbs_devx *devx, enum verbs_flow_direction direction, uint32_t number)
{
	const struct group_key key = {.direction = direction, .number = number};

	return verbs_cache_get(&devx->groups, &key, sizeof(key));
}

struct verbs_group *
verbs_group_find(const struct verbs_devx *devx, enum verbs_flow_direction direction,
		 uint32_t number)
{
	const struct group_key key = {.direction = direction, .number = number};

	return verbs_cache_find(&devx->groups, &key, sizeof(key));
}

/* The matcher behind which a new one must stand, or NULL if it comes first. */
static struct verbs_matcher *
find_predecessor(const struct verbs_group *group, const struct verbs_matcher_key *key)
{
	struct verbs_matcher *matcher;

	TAILQ_FOREACH_REVERSE(matcher, &group->matchers, verbs_matcher_list, entry) {
		const struct verbs_matcher_key *other = verbs_cache_key(matcher);

		if (other->priority < key->priority ||
		    (other->priority == key->priority && other->weight >= key->weight))
			return matcher;
	}
	return NULL;
}

/* Halfway between its neighbours' levels. 0 if there is none between them. */
static unsigned int
choose_level(const struct verbs_group *group, const struct verbs_matcher_key *key)
{
	const struct verbs_prm_caps *caps = &group->chain.devx->caps;
	const unsigned int head = verbs_head_level(caps, key->direction, key->group);
	const struct verbs_matcher *before;
	const struct verbs_matcher *after;
	unsigned int high;
	unsigned int low;

	if (verbs_ignores_levels(caps, key->direction))
		return head;
	before = find_predecessor(group, key);
	after = before != NULL ? TAILQ_NEXT(before, entry) : TAILQ_FIRST(&group->matchers);
	low = before != NULL ? before->level : head;
	high = after != NULL ? after->level : head + VERBS_LEVELS_IN_BAND;
	return high - low > 1 ? (low + high) / 2 : 0;
}

bool
verbs_matcher_fits(const struct verbs_devx *devx, const struct verbs_matcher_key *key)
{
	const struct verbs_group *group = verbs_group_find(devx, key->direction, key->group);

	return group == NULL || choose_level(group, key) != 0;
}

static int
create_matcher(void *owner, void *object)
{
	const struct verbs_matcher_key *key = verbs_cache_key(object);
	struct verbs_devx *devx = owner;
	struct verbs_matcher *matcher = object;
	struct verbs_matcher *before;

	matcher->group = verbs_group_get(devx, key->direction, key->group);
	if (matcher->group == NULL)
		return verbs_errno();
	matcher->level = choose_level(matcher->group, key);
	before = find_predecessor(matcher->group, key);
	if (before != NULL)
		TAILQ_INSERT_AFTER(&matcher->group->matchers, before, matcher, entry);
	else
		TAILQ_INSERT_HEAD(&matcher->group->matchers, matcher, entry);
	devx->matcher_count++;
	return 0;
}

static void
destroy_matcher(void *owner, void *object)
{
	struct verbs_devx *devx = owner;
	struct verbs_matcher *matcher = object;

	TAILQ_REMOVE(&matcher->group->matchers, matcher, entry);
	verbs_cache_put(matcher->group);
	devx->matcher_count--;
}

static unsigned int
largest_log_size(const struct verbs_chain *chain)
{
	return verbs_prm_table_cap(&chain->devx->caps, chain->direction, PRM_CAP_LOG_TABLE_SIZE);
}

/* With fixed levels it has one level, and so one table. */
bool
verbs_matcher_is_full(const struct verbs_matcher *matcher)
{
	const struct verbs_chain *chain = &matcher->group->chain;

	return !verbs_ignores_levels(&chain->devx->caps, chain->direction) &&
	       matcher->entry_count + 1 >=
		       RTE_BIT32(RTE_MIN(LOG_MIDDLE_TABLE, largest_log_size(chain)));
}

/* The table behind which the matcher's next one must stand. */
static struct verbs_table *
find_previous_table(const struct verbs_matcher *matcher)
{
	const struct verbs_group *group = matcher->group;

	for (; matcher != NULL; matcher = TAILQ_PREV(matcher, verbs_matcher_list, entry)) {
		if (matcher->last_table != NULL)
			return matcher->last_table;
	}
	return TAILQ_FIRST(&group->chain.tables);
}

static int
add_table(struct verbs_matcher *matcher, unsigned int log_size)
{
	const struct verbs_matcher_key *key = verbs_cache_key(matcher);
	struct verbs_chain *chain = &matcher->group->chain;
	const struct verbs_table_shape shape = {
		.owner = matcher,
		.mask = key->mask,
		.level = matcher->level,
		.log_size = RTE_MIN(log_size, largest_log_size(chain)),
	};

	return verbs_chain_insert(chain, find_previous_table(matcher), &shape,
				  &matcher->last_table);
}

/* If a pool has run out, a smaller table serves too. */
static int
grow(struct verbs_matcher *matcher, uint32_t capacity)
{
	const struct verbs_chain *chain = &matcher->group->chain;
	int ret = -ENOSPC;

	if (!verbs_ignores_levels(&chain->devx->caps, chain->direction))
		return add_table(matcher, LOG_MIDDLE_TABLE);
	if (capacity >= ENTRIES_BEFORE_LARGE_TABLES)
		ret = add_table(matcher, LOG_LARGE_TABLE);
	if (ret == -ENOSPC && capacity >= ENTRIES_IN_SMALL_TABLES)
		ret = add_table(matcher, LOG_MIDDLE_TABLE);
	if (ret == -ENOSPC)
		ret = add_table(matcher, LOG_SMALL_TABLE);
	return ret;
}

/* The one of its own that stands before this one, or NULL. */
static struct verbs_table *
earlier_table(const struct verbs_matcher *matcher, struct verbs_table *table)
{
	do
		table = TAILQ_PREV(table, verbs_table_list, in_chain);
	while (table->owner == NULL);
	return table->owner == matcher ? table : NULL;
}

int
verbs_matcher_take_place(struct verbs_matcher *matcher, struct verbs_table **found, uint32_t *index)
{
	struct verbs_table *table = matcher->last_table;
	uint32_t capacity = 0;

	for (; table != NULL && table->used == table->capacity;
	     table = earlier_table(matcher, table))
		capacity += table->capacity;
	if (table == NULL) {
		const int ret = grow(matcher, capacity);

		if (ret != 0)
			return ret;
		table = matcher->last_table;
	}
	*found = table;
	*index = verbs_table_take_index(table);
	return 0;
}

static void
remove_table(struct verbs_matcher *matcher, struct verbs_table *table)
{
	struct verbs_chain *chain = &matcher->group->chain;

	if (matcher->last_table == table)
		matcher->last_table = earlier_table(matcher, table);
	table->owner = NULL;
	if (verbs_chain_remove(chain, table) != 0)
		chain->devx->has_orphans = true;
}

void
verbs_matcher_return_place(struct verbs_matcher *matcher, struct verbs_table *table, uint32_t index,
			   bool keeps_spare)
{
	struct verbs_table *spare = matcher->spare;
	bool has_others;

	verbs_table_return_index(table, index);
	if (table->used != 0)
		return;
	if (spare != NULL && spare != table && spare->used == 0)
		remove_table(matcher, spare);
	matcher->spare = NULL;
	has_others = matcher->last_table != table || earlier_table(matcher, table) != NULL;
	if (keeps_spare && has_others)
		matcher->spare = table;
	else
		remove_table(matcher, table);
}

static int
remove_orphans(struct verbs_chain *chain)
{
	struct verbs_table *table = TAILQ_FIRST(&chain->tables);

	while (table != NULL) {
		struct verbs_table *next = TAILQ_NEXT(table, in_chain);
		const int ret = table->owner == NULL ? verbs_chain_remove(chain, table) : 0;

		if (ret != 0)
			return ret;
		table = next;
	}
	return 0;
}

int
verbs_groups_clear(struct verbs_devx *devx)
{
	struct verbs_group *group;

	if (!devx->has_orphans)
		return 0;
	LIST_FOREACH(group, &devx->all_groups, entry) {
		const int ret = remove_orphans(&group->chain);

		if (ret != 0)
			return ret;
	}
	devx->has_orphans = false;
	return 0;
}

static const struct verbs_cache_kind group_kind = {
	.size = sizeof(struct verbs_group),
	.create = create_group,
	.destroy = destroy_group,
};

static const struct verbs_cache_kind matcher_kind = {
	.size = sizeof(struct verbs_matcher),
	.create = create_matcher,
	.destroy = destroy_matcher,
};

void
verbs_groups_open(struct verbs_devx *devx)
{
	devx->groups = (struct verbs_cache){.kind = &group_kind, .owner = devx};
	devx->matchers = (struct verbs_cache){.kind = &matcher_kind, .owner = devx};
}
