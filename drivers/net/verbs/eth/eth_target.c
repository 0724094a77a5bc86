/* SPDX-License-Identifier: BSD-3-Clause */

/* Where a rule sends frames: a hash QP over a table of receive queues, shared among rules. */

#include "eth_link.h"

struct verbs_target {
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *qp;
	struct verbs_slot sink; /* even a rule that drops needs a queue; this one is never ready */
	unsigned int users;

	/* From here on: what makes two targets the same. */
	struct ibv_qp *plain_qp; /* a device without RSS receives on QPs, which serve as they are */
	uint64_t hash_fields;
	uint32_t size, tunnel;
	uint8_t key[VERBS_RSS_KEY_SIZE];
	struct ibv_wq *wqs[];
};

static int
compare(const void *one, const void *other)
{
	const struct verbs_target *a = one, *b = other;
	const size_t start = offsetof(struct verbs_target, plain_qp);

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp(RTE_PTR_ADD(a, start), RTE_PTR_ADD(b, start),
		      offsetof(struct verbs_target, wqs[a->size]) - start);
}

static struct verbs_target *
describe(const struct verbs_port *port, const struct verbs_spread *spread, uint64_t hash_fields,
	 bool tunnel)
{
	/* A table's size is a power of two, and the kernel allows only one entry without a hash. */
	uint32_t size = hash_fields == 0		   ? 1
			: rte_is_power_of_2(spread->count) ? spread->count
							   : port->shared->caps.reta_size;
	struct verbs_target *target = calloc(1, sizeof(*target) + size * sizeof(target->wqs[0]));

	if (target != NULL)
		target->size = size;
	if (target == NULL || spread == NULL)
		return target;
	target->plain_qp = port->slots[VERBS_RX][spread->queues[0]].qp;
	target->hash_fields = hash_fields;
	target->tunnel = tunnel;
	memcpy(target->key, spread->key, hash_fields != 0 ? sizeof(target->key) : 0);
	for (uint32_t i = 0; i < size; i++)
		target->wqs[i] = port->slots[VERBS_RX][spread->queues[i % spread->count]].wq;
	return target;
}

static bool
create_hash_qp(const struct verbs_port *port, struct verbs_target *target, struct ibv_wq **wqs)
{
	struct ibv_rwq_ind_table_init_attr table = {rte_log2_u32(target->size), wqs, 0};
	struct ibv_qp_init_attr_ex attributes = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.pd = port->pd,
		.rwq_ind_tbl = ibv_create_rwq_ind_table(port->context, &table),
		.rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(target->key), target->key,
				 target->hash_fields},
	};
	struct mlx5dv_qp_init_attr inside = {MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
					     .create_flags = MLX5DV_QP_CREATE_TUNNEL_OFFLOADS};

	target->table = attributes.rwq_ind_tbl;
	if (target->table != NULL)
		target->qp = target->tunnel ? mlx5dv_create_qp(port->context, &attributes, &inside)
					    : ibv_create_qp_ex(port->context, &attributes);
	return target->qp != NULL;
}

static bool
create_objects(struct verbs_port *port, struct verbs_target *target)
{
	const struct verbs_shape smallest = {.direction = VERBS_RX, .wqes = 1, .segments = 1};
	struct verbs_slot *sink = &target->sink;

	if (target->plain_qp != NULL || target->wqs[0] != NULL)
		return target->plain_qp != NULL || create_hash_qp(port, target, target->wqs);
	return verbs_slot_add_cq(port, sink, 1) && port->link->create(port, sink, &smallest) &&
	       (sink->qp != NULL || create_hash_qp(port, target, &sink->wq));
}

struct verbs_target *
verbs_target_get(struct verbs_port *port, const struct verbs_spread *spread, uint64_t hash_fields,
		 bool tunnel, struct ibv_qp **qp)
{
	struct verbs_target *target = describe(port, spread, hash_fields, tunnel);
	struct verbs_target **found =
		target != NULL ? tsearch(target, &VERBS_ETH(port)->targets, compare) : NULL;

	if (found == NULL || *found != target)
		free(target);
	errno = ENOMEM;
	if (found == NULL)
		return NULL;
	target = *found;
	if (target->users++ == 0 && !create_objects(port, target)) {
		int error = verbs_errno();

		verbs_target_put(port, target);
		errno = error;
		return NULL;
	}
	*qp = target->qp ?: target->plain_qp ?: target->sink.qp;
	return target;
}

void
verbs_target_put(struct verbs_port *port, struct verbs_target *target)
{
	if (target == NULL || --target->users != 0)
		return;
	tdelete(target, &VERBS_ETH(port)->targets, compare);
	VERBS_DESTROY(ibv_destroy_qp, target->qp);
	VERBS_DESTROY(ibv_destroy_rwq_ind_table, target->table);
	verbs_slot_destroy(&target->sink);
	free(target);
}

bool
verbs_target_uses(const struct verbs_target *target, const struct verbs_slot *slot)
{
	for (uint32_t i = 0; slot->wq != NULL && i < target->size; i++) {
		if (target->wqs[i] == slot->wq)
			return true;
	}
	return slot->wq == NULL && target->plain_qp == slot->qp;
}
