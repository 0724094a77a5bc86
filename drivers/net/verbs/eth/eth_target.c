/* SPDX-License-Identifier: BSD-3-Clause */

#include <search.h>
#include <stdlib.h>

#include <infiniband/mlx5dv.h>

#include "eth_target.h"
#include "verbs_log.h"
#include "verbs_slot.h"

struct verbs_target {
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *qp;
	struct verbs_slot sink; /* even a rule that drops needs a queue; this one is never ready */
	unsigned int users;

	/* From here on: what makes two targets the same. */
	struct ibv_qp
		*plain_qp; /* a device without RSS receives on QPs, which are targets as they are */
	uint64_t hash_fields;
	uint32_t size;
	uint32_t tunnel;
	uint8_t key[VERBS_RSS_KEY_SIZE];
	struct ibv_wq *wqs[];
};

static int
compare(const void *one, const void *other)
{
	const struct verbs_target *a = one;
	const struct verbs_target *b = other;
	size_t start = offsetof(struct verbs_target, plain_qp);

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp((const char *)a + start, (const char *)b + start,
		      offsetof(struct verbs_target, wqs) - start + a->size * sizeof(a->wqs[0]));
}

static struct verbs_target *
describe(const struct verbs_port *port, const struct verbs_spread *spread, uint64_t hash_fields,
	 bool tunnel)
{
	/* A table's size is a power of two, and the kernel allows only one entry without a hash. */
	uint32_t size = hash_fields == 0 ? 1 : spread->count;
	struct verbs_target *target;

	if (!rte_is_power_of_2(size))
		size = port->shared->caps.reta_size;
	target = calloc(1, sizeof(*target) + size * sizeof(target->wqs[0]));
	if (target == NULL)
		return NULL;
	target->hash_fields = hash_fields;
	target->size = size;
	if (spread == NULL)
		return target;
	target->plain_qp = port->slots[VERBS_RX][spread->queues[0]].qp;
	target->tunnel = tunnel;
	if (hash_fields != 0)
		memcpy(target->key, spread->key, sizeof(target->key));
	for (uint32_t i = 0; i < size; i++)
		target->wqs[i] = port->slots[VERBS_RX][spread->queues[i % spread->count]].wq;
	return target;
}

static bool
create_sink(struct verbs_port *port, struct verbs_slot *sink)
{
	const struct verbs_shape smallest = {.wqes = 1, .segments = 1};

	sink->cq = ibv_create_cq(port->context, 1, NULL, NULL, 0);
	return sink->cq != NULL && verbs_eth_create_rx(port, sink, &smallest);
}

static bool
create_hash_qp(const struct verbs_port *port, struct verbs_target *target, struct ibv_wq **wqs)
{
	struct ibv_rwq_ind_table_init_attr table = {
		.log_ind_tbl_size = rte_log2_u32(target->size),
		.ind_tbl = wqs,
	};
	struct ibv_qp_init_attr_ex attributes = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.pd = port->pd,
		.rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(target->key), target->key,
				 target->hash_fields},
	};
	struct mlx5dv_qp_init_attr look_inside = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = MLX5DV_QP_CREATE_TUNNEL_OFFLOADS,
	};

	target->table = ibv_create_rwq_ind_table(port->context, &table);
	if (target->table == NULL)
		return false;
	attributes.rwq_ind_tbl = target->table;
	target->qp = target->tunnel ? mlx5dv_create_qp(port->context, &attributes, &look_inside)
				    : ibv_create_qp_ex(port->context, &attributes);
	return target->qp != NULL;
}

static bool
create_objects(struct verbs_port *port, struct verbs_target *target)
{
	if (target->plain_qp != NULL)
		return true;
	if (target->wqs[0] != NULL)
		return create_hash_qp(port, target, target->wqs);
	return create_sink(port, &target->sink) &&
	       (target->sink.qp != NULL || create_hash_qp(port, target, &target->sink.wq));
}

static void
destroy(struct verbs_port *port, struct verbs_target *target)
{
	tdelete(target, &verbs_eth_of(port)->targets, compare);
	VERBS_DESTROY(ibv_destroy_qp, target->qp);
	VERBS_DESTROY(ibv_destroy_rwq_ind_table, target->table);
	verbs_slot_destroy(&target->sink);
	free(target);
}

struct verbs_target *
verbs_target_get(struct verbs_port *port, const struct verbs_spread *spread, uint64_t hash_fields,
		 bool tunnel)
{
	struct verbs_target *target = describe(port, spread, hash_fields, tunnel);
	struct verbs_target **found =
		target != NULL ? tsearch(target, &verbs_eth_of(port)->targets, compare) : NULL;

	if (found == NULL) {
		free(target);
		errno = ENOMEM;
		return NULL;
	}
	if (*found != target) {
		free(target);
		target = *found;
	} else if (!create_objects(port, target)) {
		int error = verbs_errno();

		destroy(port, target);
		errno = error;
		return NULL;
	}
	target->users++;
	return target;
}

void
verbs_target_put(struct verbs_port *port, struct verbs_target *target)
{
	if (target != NULL && --target->users == 0)
		destroy(port, target);
}

struct ibv_qp *
verbs_target_qp(const struct verbs_target *target)
{
	if (target->qp != NULL)
		return target->qp;
	return target->plain_qp != NULL ? target->plain_qp : target->sink.qp;
}

bool
verbs_target_uses(const struct verbs_target *target, const struct verbs_slot *slot)
{
	if (slot->wq == NULL)
		return target->plain_qp == slot->qp;
	for (uint32_t i = 0; i < target->size; i++) {
		if (target->wqs[i] == slot->wq)
			return true;
	}
	return false;
}
