/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/tir.h"
#include "device/log.h"
#include "flow/rss_expand.h"
#include "flow/verbs/hash_queue.h"
#include "queue/queue_set.h"

/* A redirection pauses after so many commands, since a burst may be waiting. */
#define RQTS_PER_REDIRECT 64

#define HASH_SRC_IP (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_SRC_IPV6)
#define HASH_DST_IP (IBV_RX_HASH_DST_IPV4 | IBV_RX_HASH_DST_IPV6)
#define HASH_SRC_PORT (IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_SRC_PORT_UDP)
#define HASH_DST_PORT (IBV_RX_HASH_DST_PORT_TCP | IBV_RX_HASH_DST_PORT_UDP)

/* Only the first `count` queues belong to a key. They repeat until the table has `size`. */
struct rqt_key {
	uint16_t size;
	uint16_t count;
	uint16_t queues[VERBS_MAX_RETA];
};

struct verbs_rqt {
	LIST_ENTRY(verbs_rqt) entry;
	struct verbs_devx_object object;
	uint32_t wq_numbers[VERBS_MAX_QUEUES]; /* by queue, as the device has them; else 0 */
};

struct tir_key {
	uint64_t hash_fields;
	uint8_t key[VERBS_RSS_KEY_SIZE];
	uint16_t tunnel;
	struct rqt_key rqt;
};

struct tir {
	struct verbs_destination destination;
	struct verbs_rqt *rqt;
};

static size_t
rqt_key_size(const struct rqt_key *key)
{
	return offsetof(struct rqt_key, queues) + key->count * sizeof(key->queues[0]);
}

/* Creates the RQT or else changes it, with the objects that the queues have now. */
static int
write_rqt(struct verbs_devx *devx, struct verbs_rqt *rqt)
{
	struct verbs_queue_obj *const *objs = devx->port->queues->objs[VERBS_RX];
	const struct rqt_key *key = verbs_cache_key(rqt);
	const size_t size = PRM_RQT_SIZE + key->size * sizeof(rte_be32_t);
	uint8_t command[PRM_RQT_SIZE + VERBS_MAX_RETA * sizeof(rte_be32_t)] = {0};
	int ret;

	verbs_prm_set(command, PRM_RQT_QUEUES, key->size);
	for (uint32_t i = 0; i < key->size; i++)
		verbs_prm_set(command, PRM_RQT_FIRST_QUEUE + i * PRM_WORD,
			      objs[key->queues[i % key->count]]->number);
	if (rqt->object.obj == NULL) {
		verbs_prm_set(command, PRM_RQT_MAX_QUEUES, key->size);
		ret = verbs_devx_create(devx->port, PRM_CREATE_RQT, command, size, &rqt->object);
	} else {
		verbs_prm_set(command, PRM_OBJECT, rqt->object.number);
		verbs_prm_set(command, PRM_RQT_CHANGE_QUEUES, 1);
		ret = verbs_devx_modify(devx->port, rqt->object.obj, PRM_MODIFY_RQT, command, size);
	}
	if (ret != 0)
		return ret;
	for (uint32_t i = 0; i < key->count; i++)
		rqt->wq_numbers[key->queues[i]] = objs[key->queues[i]]->number;
	return 0;
}

static bool
is_hairpin(const struct verbs_port *port, uint16_t index)
{
	return verbs_queue_is_hairpin(port, verbs_queue_at(port, VERBS_RX, index));
}

/* The parser has seen to this, but a queue may since have been set up as the other kind. */
static int
refuse_mixed_kinds(const struct verbs_port *port, const struct rqt_key *key)
{
	for (uint32_t i = 1; i < key->count; i++) {
		if (is_hairpin(port, key->queues[i]) == is_hairpin(port, key->queues[0]))
			continue;
		verbs_error(VERBS_LOG_FLOW, port->name,
			    "a rule spreads over Rx queues %u and %u, of which only one is now a "
			    "hairpin queue; destroy it, or make them of one kind",
			    key->queues[0], key->queues[i]);
		return -EINVAL;
	}
	return 0;
}

static int
create_rqt(void *owner, void *object)
{
	struct verbs_devx *devx = owner;
	struct verbs_rqt *rqt = object;
	int ret = refuse_mixed_kinds(devx->port, verbs_cache_key(rqt));

	if (ret != 0)
		return ret;
	ret = write_rqt(devx, rqt);
	if (ret == 0)
		LIST_INSERT_HEAD(&devx->all_rqts, rqt, entry);
	return ret;
}

static void
destroy_rqt(void *owner, void *object)
{
	struct verbs_rqt *rqt = object;

	LIST_REMOVE(rqt, entry);
	verbs_devx_discard(owner, &rqt->object.obj);
}

static bool
feeds(const struct verbs_rqt *rqt, uint32_t wq_number)
{
	const struct rqt_key *key = verbs_cache_key(rqt);

	for (uint32_t i = 0; i < key->count; i++) {
		if (rqt->wq_numbers[key->queues[i]] == wq_number)
			return true;
	}
	return false;
}

int
verbs_tirs_redirect(struct verbs_devx *devx, const struct verbs_queue_obj *old)
{
	unsigned int changed = 0;
	struct verbs_rqt *rqt;

	LIST_FOREACH(rqt, &devx->all_rqts, entry) {
		int ret;

		if (!feeds(rqt, old->number))
			continue;
		if (changed++ == RQTS_PER_REDIRECT)
			return -EINPROGRESS;
		ret = write_rqt(devx, rqt);
		if (ret != 0)
			return ret;
	}
	return 0;
}

static void
select_hash_fields(uint8_t *selector, uint64_t fields)
{
	verbs_prm_set(selector, PRM_HASH_IPV6, (fields & VERBS_HASH_IPV6) != 0);
	verbs_prm_set(selector, PRM_HASH_UDP, (fields & VERBS_HASH_UDP) != 0);
	verbs_prm_set(selector, PRM_HASH_SRC_IP, (fields & HASH_SRC_IP) != 0);
	verbs_prm_set(selector, PRM_HASH_DST_IP, (fields & HASH_DST_IP) != 0);
	verbs_prm_set(selector, PRM_HASH_SRC_PORT, (fields & HASH_SRC_PORT) != 0);
	verbs_prm_set(selector, PRM_HASH_DST_PORT, (fields & HASH_DST_PORT) != 0);
	verbs_prm_set(selector, PRM_HASH_SPI, (fields & IBV_RX_HASH_IPSEC_SPI) != 0);
}

/* A queue's burst rebuilds what the card has merged, from the outer headers. */
static bool
merges(const struct verbs_port *port, const struct tir_key *key)
{
	const uint64_t offloads = port->dev->data->dev_conf.rxmode.offloads;

	return (offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0 && !key->tunnel &&
	       !is_hairpin(port, key->rqt.queues[0]);
}

/* The card has a few, in rising order. As in Linux, it is the first that is long enough. */
static uint32_t
choose_lro_timeout(const struct verbs_port *port)
{
	const uint32_t wanted = verbs_given_or(port->shared->args.lro_timeout_us, 0);
	uint32_t timeout = 0;

	for (uint32_t i = 0; i < PRM_LRO_TIMEOUTS && (i == 0 || timeout < wanted); i++)
		timeout = verbs_prm_get(port->firmware.ethernet,
					PRM_CAP_FIRST_LRO_TIMEOUT + i * PRM_WORD);
	return timeout;
}

static void
ask_for_lro(const struct verbs_port *port, uint8_t *command)
{
	const uint32_t before_tcp =
		RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN + sizeof(struct rte_ipv6_hdr);
	uint32_t size = port->dev->data->dev_conf.rxmode.max_lro_pkt_size;

	if (verbs_prm_get(port->firmware.ethernet, PRM_CAP_LRO_SIZE_FROM_L2) == 0)
		size -= RTE_MIN(size, before_tcp);
	if (size < VERBS_LRO_UNIT)
		return;
	verbs_prm_set(command, PRM_TIR_LRO_IPV4, 1);
	verbs_prm_set(command, PRM_TIR_LRO_IPV6, 1);
	verbs_prm_set(command, PRM_TIR_LRO_SIZE, size / VERBS_LRO_UNIT);
	verbs_prm_set(command, PRM_TIR_LRO_TIMEOUT, choose_lro_timeout(port));
}

static int
create_tir(void *owner, void *object)
{
	const struct tir_key *key = verbs_cache_key(object);
	const bool inner = (key->hash_fields & (uint32_t)IBV_RX_HASH_INNER) != 0;
	uint8_t command[PRM_TIR_SIZE] = {0};
	struct verbs_devx *devx = owner;
	struct tir *tir = object;
	int ret;

	tir->rqt = verbs_cache_get(&devx->rqts, &key->rqt, rqt_key_size(&key->rqt));
	if (tir->rqt == NULL)
		return verbs_errno();
	verbs_prm_set(command, PRM_TIR_INDIRECT, 1);
	verbs_prm_set(command, PRM_TIR_RQT, tir->rqt->object.number);
	verbs_prm_set(command, PRM_TIR_DOMAIN, devx->port->firmware.domain);
	verbs_prm_set(command, PRM_TIR_TUNNEL_OFFLOADS, key->tunnel);
	verbs_prm_set(command, PRM_TIR_UNICAST_LOOPBACK,
		      devx->port->dev->data->dev_conf.lpbk_mode != 0);
	verbs_prm_set(command, PRM_TIR_HASH_FUNCTION, PRM_TIR_TOEPLITZ);
	memcpy(&command[PRM_TIR_KEY_AT], key->key, sizeof(key->key));
	select_hash_fields(&command[inner ? PRM_TIR_INNER_HASH_AT : PRM_TIR_OUTER_HASH_AT],
			   key->hash_fields);
	if (merges(devx->port, key))
		ask_for_lro(devx->port, command);

	tir->destination.type = PRM_DESTINATION_TIR;
	ret = verbs_devx_create(devx->port, PRM_CREATE_TIR, command, sizeof(command),
				&tir->destination.object);
	if (ret != 0)
		verbs_cache_put(tir->rqt);
	return ret;
}

static void
destroy_tir(void *owner, void *object)
{
	struct tir *tir = object;

	verbs_devx_discard(owner, &tir->destination.object.obj);
	verbs_cache_put(tir->rqt);
}

struct verbs_destination *
verbs_tir_get(struct verbs_devx *devx, const struct verbs_rss_desc *rss, uint64_t hash_fields,
	      bool tunnel)
{
	struct tir_key key = {.hash_fields = hash_fields, .tunnel = tunnel};

	if (hash_fields != 0)
		memcpy(key.key, rss->key, sizeof(key.key));
	key.rqt.size = verbs_hash_table_size(devx->port, rss, hash_fields);
	key.rqt.count = RTE_MIN(key.rqt.size, rss->queue_count);
	memcpy(key.rqt.queues, rss->queues, key.rqt.count * sizeof(rss->queues[0]));
	return verbs_cache_get(&devx->tirs, &key,
			       offsetof(struct tir_key, rqt) + rqt_key_size(&key.rqt));
}

/*
 * A TIR in any other domain would receive the multicast that the port itself sends. The kernel
 * gives every raw QP of a context the same one, and only a QP can be asked for it.
 */
static int
query_domain(struct ibv_qp *qp, uint32_t *domain)
{
	struct mlx5dv_qp numbers = {.comp_mask = MLX5DV_QP_MASK_RAW_QP_HANDLES};
	struct mlx5dv_obj request = {.qp = {.in = qp, .out = &numbers}};
	uint8_t command[PRM_HEADER_SIZE] = {0};
	uint8_t reply[PRM_TIS_REPLY_SIZE] = {0};
	int ret = mlx5dv_init_obj(&request, MLX5DV_OBJ_QP);

	if (ret != 0)
		return verbs_negative(ret);
	verbs_prm_set(command, PRM_OPCODE, PRM_QUERY_TIS);
	verbs_prm_set(command, PRM_OBJECT, numbers.tisn);
	ret = mlx5dv_devx_qp_query(qp, command, sizeof(command), reply, sizeof(reply));
	*domain = verbs_prm_get(reply, PRM_TIS_DOMAIN);
	return verbs_negative(ret);
}

static const struct verbs_cache_kind rqt_kind = {
	.size = sizeof(struct verbs_rqt),
	.create = create_rqt,
	.destroy = destroy_rqt,
};

static const struct verbs_cache_kind tir_kind = {
	.size = sizeof(struct tir),
	.create = create_tir,
	.destroy = destroy_tir,
};

int
verbs_tirs_open(struct verbs_devx *devx, struct ibv_qp *raw_qp)
{
	devx->rqts = (struct verbs_cache){.kind = &rqt_kind, .owner = devx};
	devx->tirs = (struct verbs_cache){.kind = &tir_kind, .owner = devx};
	return query_domain(raw_qp, &devx->port->firmware.domain);
}
