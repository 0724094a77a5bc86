/* SPDX-License-Identifier: BSD-3-Clause */

#include <search.h>
#include <stdlib.h>

#include <infiniband/mlx5dv.h>

#include "device/destroy.h"
#include "device/log.h"
#include "flow/verbs/hash_queue.h"
#include "obj/qp.h"
#include "obj/wq.h"
#include "queue/queue_set.h"

/* With the table, this is what makes two hash queues the same. It has no padding. */
struct hashing {
	uint64_t fields;
	uint32_t table_size;
	uint32_t tunnel;
	uint8_t key[VERBS_RSS_KEY_SIZE];
};

struct verbs_hash_queue {
	LIST_ENTRY(verbs_hash_queue) entry;
	LIST_HEAD(, verbs_hash_queue_user) users;
	struct ibv_qp *qp;
	struct ibv_rwq_ind_table *ind_table; /* NULL on a device without RSS */
	struct verbs_queue_obj
		*drop_queue; /* even a rule that drops needs one; it is never ready */

	struct hashing hashing;
	const struct verbs_queue_obj *table[]; /* one NULL for the rules that drop */
};

static int
compare(const void *one, const void *other)
{
	const struct verbs_hash_queue *a = one;
	const struct verbs_hash_queue *b = other;
	const int order = memcmp(&a->hashing, &b->hashing, sizeof(a->hashing));

	if (order != 0)
		return order;
	return memcmp(a->table, b->table, a->hashing.table_size * sizeof(a->table[0]));
}

/* A table's size is a power of two, and the kernel allows only one entry without a hash. */
uint32_t
verbs_hash_table_size(const struct verbs_port *port, const struct verbs_rss_desc *rss,
		      uint64_t hash_fields)
{
	if (rss == NULL || hash_fields == 0)
		return 1;
	if (rte_is_power_of_2(rss->queue_count))
		return rss->queue_count;
	return port->shared->caps.reta_size;
}

/* One that has no objects yet. */
static struct verbs_hash_queue *
describe(const struct verbs_port *port, const struct verbs_rss_desc *rss, uint64_t hash_fields,
	 bool tunnel)
{
	const uint32_t size = verbs_hash_table_size(port, rss, hash_fields);
	struct verbs_hash_queue *queue = calloc(1, sizeof(*queue) + size * sizeof(queue->table[0]));

	if (queue == NULL)
		return NULL;
	queue->hashing.table_size = size;
	if (rss == NULL)
		return queue;
	queue->hashing.fields = hash_fields;
	queue->hashing.tunnel = tunnel;
	if (hash_fields != 0)
		memcpy(queue->hashing.key, rss->key, sizeof(queue->hashing.key));
	for (uint32_t i = 0; i < size; i++)
		queue->table[i] = port->queues->objs[VERBS_RX][rss->queues[i % rss->queue_count]];
	return queue;
}

static bool
receives_on_wqs(const struct verbs_port *port)
{
	return port->shared->caps.rss_types != 0;
}

/* ibv_create_flow() takes only verbs objects, so no rule for a DevX queue comes here. */
static struct verbs_ibv_obj *
receiver_at(const struct verbs_hash_queue *queue, uint32_t index)
{
	if (queue->drop_queue != NULL)
		return verbs_ibv_obj_of(queue->drop_queue);
	return verbs_ibv_obj_of(queue->table[index]);
}

static int
create_ind_table(const struct verbs_port *port, struct verbs_hash_queue *queue)
{
	struct ibv_wq *wqs[VERBS_MAX_RETA];
	struct ibv_rwq_ind_table_init_attr attr = {
		.log_ind_tbl_size = rte_log2_u32(queue->hashing.table_size),
		.ind_tbl = wqs,
	};

	for (uint32_t i = 0; i < queue->hashing.table_size; i++) {
		/* It has become a hairpin queue since the rule was made. */
		if (receiver_at(queue, i)->obj.ops->is_devx) {
			verbs_error(VERBS_LOG_FLOW, port->name,
				    "a rule for a multicast address is older than its hairpin "
				    "queue; destroy it, and make it again");
			return -EINVAL;
		}
		wqs[i] = receiver_at(queue, i)->wq;
	}
	queue->ind_table = ibv_create_rwq_ind_table(port->device->context, &attr);
	if (queue->ind_table == NULL)
		return verbs_errno();
	return 0;
}

static int
create_hash_qp(const struct verbs_port *port, struct verbs_hash_queue *queue)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.pd = port->device->pd,
		.rwq_ind_tbl = queue->ind_table,
		.rx_hash_conf.rx_hash_function = IBV_RX_HASH_FUNC_TOEPLITZ,
		.rx_hash_conf.rx_hash_key_len = sizeof(queue->hashing.key),
		.rx_hash_conf.rx_hash_key = queue->hashing.key,
		.rx_hash_conf.rx_hash_fields_mask = queue->hashing.fields,
	};
	struct mlx5dv_qp_init_attr mlx5_attr = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
	};

	if (queue->hashing.tunnel)
		mlx5_attr.create_flags |= MLX5DV_QP_CREATE_TUNNEL_OFFLOADS;
	if (port->dev->data->dev_conf.lpbk_mode != 0)
		mlx5_attr.create_flags |= MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC;
	if (mlx5_attr.create_flags != 0)
		queue->qp = mlx5dv_create_qp(port->device->context, &attr, &mlx5_attr);
	else
		queue->qp = ibv_create_qp_ex(port->device->context, &attr);
	if (queue->qp == NULL)
		return verbs_errno();
	return 0;
}

static int
create_drop_queue(struct verbs_port *port, struct verbs_hash_queue *queue)
{
	const struct verbs_obj_attr smallest = {
		.direction = VERBS_RX,
		.wqes = 1,
		.sges = 1,
		.cq.size = 1,
	};

	if (!receives_on_wqs(port))
		return verbs_raw_qp_try_create(port, &smallest, &queue->drop_queue);
	return verbs_wq_try_create(port, &smallest, &queue->drop_queue);
}

static int
create_objects(struct verbs_port *port, struct verbs_hash_queue *queue, bool drops)
{
	int ret;

	if (drops) {
		ret = create_drop_queue(port, queue);
		if (ret != 0)
			return ret;
	}
	if (!receives_on_wqs(port)) {
		queue->qp = receiver_at(queue, 0)->qp;
		return 0;
	}
	ret = create_ind_table(port, queue);
	if (ret != 0)
		return ret;
	return create_hash_qp(port, queue);
}

int
verbs_hash_queue_get(struct verbs_hash_queues *all, const struct verbs_rss_desc *rss,
		     uint64_t hash_fields, bool tunnel, struct verbs_hash_queue_user *user)
{
	struct verbs_hash_queue *wanted = describe(all->port, rss, hash_fields, tunnel);
	struct verbs_hash_queue **found;
	int ret;

	if (wanted == NULL)
		return -ENOMEM;
	found = tsearch(wanted, &all->tree, compare);
	if (found == NULL) {
		free(wanted);
		return -ENOMEM;
	}
	user->hash_queue = *found;
	LIST_INSERT_HEAD(&user->hash_queue->users, user, entry);
	if (user->hash_queue != wanted) {
		free(wanted);
		return 0;
	}

	LIST_INSERT_HEAD(&all->in_use, wanted, entry);
	ret = create_objects(all->port, wanted, rss == NULL);
	if (ret != 0)
		verbs_hash_queue_put(all, user);
	return ret;
}

/* False if the kernel refuses. */
static bool
destroy_objects(struct verbs_hash_queue *queue)
{
	if (queue->ind_table == NULL)
		return true;
	verbs_destroy_qp(&queue->qp);
	if (queue->qp == NULL)
		verbs_destroy_ind_table(&queue->ind_table);
	return queue->ind_table == NULL;
}

static void
release(struct verbs_hash_queue *queue)
{
	LIST_REMOVE(queue, entry);
	verbs_queue_obj_discard(queue->drop_queue);
	free(queue);
}

void
verbs_hash_queue_put(struct verbs_hash_queues *all, struct verbs_hash_queue_user *user)
{
	struct verbs_hash_queue *queue = user->hash_queue;

	LIST_REMOVE(user, entry);
	if (!LIST_EMPTY(&queue->users))
		return;
	tdelete(queue, &all->tree, compare);
	if (destroy_objects(queue)) {
		release(queue);
		return;
	}
	LIST_REMOVE(queue, entry);
	LIST_INSERT_HEAD(&all->refused, queue, entry);
}

static void
release_refused(struct verbs_hash_queues *all, bool even_if_refused_again)
{
	struct verbs_hash_queue *queue = LIST_FIRST(&all->refused);

	while (queue != NULL) {
		struct verbs_hash_queue *next = LIST_NEXT(queue, entry);

		if (destroy_objects(queue) || even_if_refused_again)
			release(queue);
		queue = next;
	}
}

void
verbs_hash_queues_clear(struct verbs_hash_queues *all)
{
	release_refused(all, false);
}

void
verbs_hash_queues_forget(struct verbs_hash_queues *all)
{
	release_refused(all, true);
}

struct ibv_qp *
verbs_hash_queue_qp(const struct verbs_hash_queue *hash_queue)
{
	return hash_queue->qp;
}

bool
verbs_hash_queue_spreads(const struct verbs_hash_queue *hash_queue)
{
	return hash_queue->hashing.table_size > 1;
}

static bool
feeds(const struct verbs_hash_queue *queue, const struct verbs_queue_obj *obj)
{
	for (uint32_t i = 0; i < queue->hashing.table_size; i++) {
		if (queue->table[i] == obj)
			return true;
	}
	return false;
}

struct verbs_hash_queue_user *
verbs_hash_queues_find_user(struct verbs_hash_queues *all, const struct verbs_queue_obj *obj)
{
	struct verbs_hash_queue *queue;

	LIST_FOREACH(queue, &all->in_use, entry) {
		if (!feeds(queue, obj))
			continue;
		/* To the front: the caller will ask again for each of its users. */
		LIST_REMOVE(queue, entry);
		LIST_INSERT_HEAD(&all->in_use, queue, entry);
		return LIST_FIRST(&queue->users);
	}
	return NULL;
}
