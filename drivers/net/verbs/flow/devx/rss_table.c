/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "device/log.h"
#include "flow/devx/levels.h"
#include "flow/devx/rss_table.h"
#include "flow/devx/table.h"
#include "flow/devx/tir.h"
#include "flow/prm/encode.h"
#include "flow/rss_expand.h"

#define FLOW_GROUPS 3
#define LOG_SIZE 4

/* A kind of packet. A protocol of 0 stands for any other. */
struct kind {
	enum verbs_flow_l3 l3;
	uint8_t protocol;
	uint8_t flow_group;
};

static const struct kind kinds[VERBS_MAX_VARIANTS] = {
	{.l3 = VERBS_IPV4, .protocol = IPPROTO_TCP, .flow_group = 0},
	{.l3 = VERBS_IPV4, .protocol = IPPROTO_UDP, .flow_group = 0},
	{.l3 = VERBS_IPV4, .protocol = IPPROTO_ESP, .flow_group = 0},
	{.l3 = VERBS_IPV6, .protocol = IPPROTO_TCP, .flow_group = 0},
	{.l3 = VERBS_IPV6, .protocol = IPPROTO_UDP, .flow_group = 0},
	{.l3 = VERBS_IPV6, .protocol = IPPROTO_ESP, .flow_group = 0},
	{.l3 = VERBS_IPV4, .flow_group = 1},
	{.l3 = VERBS_IPV6, .flow_group = 1},
	{.l3 = VERBS_ANY_L3, .flow_group = 2},
};

struct key {
	const struct verbs_rss_desc *rss;
	uintptr_t tunnel;
};

struct rss_table {
	struct verbs_destination destination;
	struct verbs_devx_object flow_groups[FLOW_GROUPS];
	struct mlx5dv_devx_obj *entries[RTE_DIM(kinds)];
	struct verbs_destination *tirs[RTE_DIM(kinds)];
	struct verbs_destination *other_tirs[RTE_DIM(kinds)]; /* during a change */
};

static void
encode_kind(const struct verbs_devx *devx, const struct key *key, const struct kind *kind,
	    struct verbs_prm_match *encoded)
{
	struct verbs_flow_match match = {0};
	struct verbs_flow_layer *layer = key->rss->inner ? &match.inner : &match.outer;

	layer->l3 = kind->l3;
	if (kind->protocol != 0)
		verbs_layer_narrow_protocol(layer, kind->protocol);
	verbs_prm_encode_match(&devx->caps, VERBS_FLOW_INGRESS, &match, encoded);
}

static struct verbs_entry_place
place_of(const struct rss_table *table, size_t index)
{
	return (struct verbs_entry_place){
		.direction = VERBS_FLOW_INGRESS,
		.table = table->destination.object.number,
		.flow_group = table->flow_groups[kinds[index].flow_group].number,
		.index = index,
	};
}

/* For the kind with this index, and for those after it that have its mask. */
static int
create_flow_group(struct verbs_devx *devx, struct rss_table *table, size_t index)
{
	const struct verbs_entry_place place = place_of(table, index);
	const uint8_t number = kinds[index].flow_group;
	struct verbs_prm_match match;
	uint32_t count = 0;

	for (size_t i = 0; i < RTE_DIM(kinds); i++)
		count += kinds[i].flow_group == number;
	encode_kind(devx, verbs_cache_key(table), &kinds[index], &match);
	return verbs_flow_group_create(devx, &place, count, match.mask,
				       &table->flow_groups[number]);
}

/* Leads one kind to its other TIR, which so becomes its own. */
static int
swap_tirs(struct verbs_devx *devx, struct rss_table *table, size_t index)
{
	static const struct verbs_flow_actions receive = {.fate = VERBS_FATE_RECEIVE};
	const struct verbs_entry_work work = {.actions = &receive,
					      .destination = table->other_tirs[index]};
	const struct verbs_entry_place place = place_of(table, index);
	struct verbs_prm_match match;
	int ret;

	if (table->other_tirs[index] == table->tirs[index])
		return 0;
	encode_kind(devx, verbs_cache_key(table), &kinds[index], &match);
	ret = verbs_entry_write(devx, &place, match.value, &work, &table->entries[index]);
	if (ret == 0)
		RTE_SWAP(table->tirs[index], table->other_tirs[index]);
	return ret;
}

/* Has each kind hashed as the description now says. After a failure, only some have changed. */
static int
follow_description(struct verbs_devx *devx, struct rss_table *table)
{
	const struct key *key = verbs_cache_key(table);

	for (size_t i = 0; i < RTE_DIM(kinds); i++) {
		const uint64_t fields =
			verbs_rss_hash_fields(key->rss, kinds[i].l3, kinds[i].protocol);
		int ret;

		table->other_tirs[i] = verbs_tir_get(devx, key->rss, fields, key->tunnel);
		if (table->other_tirs[i] == NULL)
			return verbs_errno();
		ret = swap_tirs(devx, table, i);
		if (ret != 0) {
			verbs_cache_put(table->other_tirs[i]);
			table->other_tirs[i] = NULL;
			return ret;
		}
	}
	return 0;
}

static void
undo_change(struct verbs_devx *devx, struct rss_table *table)
{
	for (size_t i = 0; i < RTE_DIM(kinds) && table->other_tirs[i] != NULL; i++) {
		const int ret = swap_tirs(devx, table, i);

		if (ret != 0)
			verbs_error(VERBS_LOG_FLOW, devx->port->name,
				    "a change of RSS failed, and cannot be undone (%s); repeat the "
				    "change, or stop and start the port",
				    strerror(-ret));
	}
}

static void
end_change(struct rss_table *table)
{
	for (size_t i = 0; i < RTE_DIM(kinds); i++) {
		verbs_cache_put(table->other_tirs[i]);
		table->other_tirs[i] = NULL;
	}
}

static void
destroy(void *owner, void *object)
{
	struct rss_table *table = object;

	for (size_t i = 0; i < RTE_DIM(kinds); i++) {
		verbs_devx_discard(owner, &table->entries[i]);
		verbs_cache_put(table->tirs[i]);
	}
	for (size_t i = 0; i < FLOW_GROUPS; i++)
		verbs_devx_discard(owner, &table->flow_groups[i].obj);
	verbs_devx_discard(owner, &table->destination.object.obj);
}

static int
create(void *owner, void *object)
{
	struct verbs_devx *devx = owner;
	struct rss_table *table = object;
	int ret;

	table->destination.type = PRM_DESTINATION_TABLE;
	ret = verbs_table_create(devx, VERBS_FLOW_INGRESS,
				 verbs_last_level(&devx->caps, VERBS_FLOW_INGRESS), LOG_SIZE,
				 &table->destination.object);
	for (size_t i = 0; i < RTE_DIM(kinds) && ret == 0; i++) {
		if (table->flow_groups[kinds[i].flow_group].obj == NULL)
			ret = create_flow_group(devx, table, i);
	}
	if (ret == 0)
		ret = follow_description(devx, table);
	if (ret != 0)
		destroy(devx, table);
	return ret;
}

static const struct verbs_cache_kind rss_table_kind = {
	.size = sizeof(struct rss_table),
	.create = create,
	.destroy = destroy,
};

void
verbs_rss_tables_open(struct verbs_devx *devx)
{
	devx->rss_tables = (struct verbs_cache){.kind = &rss_table_kind, .owner = devx};
}

struct verbs_destination *
verbs_rss_table_get(struct verbs_devx *devx, const struct verbs_rss_desc *rss, bool tunnel)
{
	const struct key key = {.rss = rss, .tunnel = tunnel};

	return verbs_cache_get(&devx->rss_tables, &key, sizeof(key));
}

/* A description has one for tunnels, and one for other packets. */
static struct rss_table *
find(const struct verbs_devx *devx, const struct verbs_rss_desc *rss, bool tunnel)
{
	const struct key key = {.rss = rss, .tunnel = tunnel};

	return verbs_cache_find(&devx->rss_tables, &key, sizeof(key));
}

int
verbs_rss_tables_begin_update(struct verbs_devx *devx, const struct verbs_rss_desc *rss)
{
	struct rss_table *tables[] = {find(devx, rss, false), find(devx, rss, true)};
	int ret = 0;

	for (size_t i = 0; i < RTE_DIM(tables) && ret == 0; i++) {
		if (tables[i] != NULL)
			ret = follow_description(devx, tables[i]);
	}
	return ret;
}

void
verbs_rss_tables_end_update(struct verbs_devx *devx, const struct verbs_rss_desc *rss, bool stays)
{
	struct rss_table *tables[] = {find(devx, rss, false), find(devx, rss, true)};

	for (size_t i = 0; i < RTE_DIM(tables); i++) {
		if (tables[i] == NULL)
			continue;
		if (!stays)
			undo_change(devx, tables[i]);
		end_change(tables[i]);
	}
}
