/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5-abi.h>

#include "device/limits.h"
#include "devx/bits.h"
#include "devx/mailbox.h"
#include "devx/transport.h"
#include "packet/rss.h"
#include "queues/qp.h"
#include "queues/wq.h"

/* The transport domain that the kernel gives to the verbs queues of a context. */
#define CONTEXT_DOMAIN 1

enum status
firmware_create_domain(struct mailbox *mailbox)
{
	return firmware_create(mailbox, OBJECT_DOMAIN, sizeof(struct object));
}

enum status
firmware_create_tis(struct mailbox *mailbox)
{
	const uint32_t domain_number = bits_take(mailbox->in, TIS_DOMAIN);
	struct object *domain = NULL;
	enum status status;

	if (domain_number != CONTEXT_DOMAIN) {
		domain = firmware_find(mailbox, OBJECT_DOMAIN, domain_number);
		if (domain == NULL)
			return STATUS_BAD_RESOURCE;
	}
	/* The members of a bond share one wire, so it does not matter which of them sends. */
	if (card_is_bond(mailbox->nic->card) &&
	    bits_take(mailbox->in, TIS_LAG_TX_PORT_AFFINITY) > BOND_MEMBERS)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "the bond has no such port");
	status = firmware_create(mailbox, OBJECT_TIS, sizeof(struct object));
	if (status != STATUS_OK)
		return status;
	object_use(mailbox->object, domain);
	return STATUS_OK;
}

enum status
firmware_query_tis(struct mailbox *mailbox)
{
	const struct object *object = mailbox->object;
	uint32_t domain = CONTEXT_DOMAIN;

	if (object->type == OBJECT_TIS && object->uses[0] != NULL)
		domain = firmware_number(object->uses[0]);
	bits_set(mailbox->out, TIS_REPLY_DOMAIN, domain);
	return firmware_check_rest(mailbox);
}

const void *
tis_domain(const struct object *tis)
{
	if (tis->uses[0] == NULL)
		return tis->context;
	return tis->uses[0];
}

/* Takes the size of a table and its queues, and the rest of the command with them. */
static enum status
take_queues(const struct mailbox *mailbox, uint32_t room, struct wq **wqs, uint32_t *size)
{
	uint32_t limit = nic_has(mailbox->nic, CAP_RSS) ? 1U << TABLE_LOG_SIZE_MAX : 1;

	*size = bits_take(mailbox->in, RQT_SIZE);
	if (*size == 0 || !powerof2(*size) || *size > room || room > limit)
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"it has %u entries of at most %u; the device takes a power of "
			"two up to %u",
			*size, room, limit);
	for (uint32_t i = 0; i < *size; i++) {
		uint32_t number = bits_take(mailbox->in, RQT_FIRST_RQ + i * RQT_ENTRY);

		wqs[i] = firmware_find(mailbox, OBJECT_RQ, number);
		if (wqs[i] == NULL)
			return STATUS_BAD_RESOURCE;
	}
	return firmware_check_rest(mailbox);
}

/* Gives the command's queues to its table, which it first makes if there is none. */
static enum status
fill_table(struct mailbox *mailbox, uint32_t room)
{
	static struct wq *wqs[1U << TABLE_LOG_SIZE_MAX];
	struct table *table = (struct table *)mailbox->object;
	uint32_t size;
	enum status status = take_queues(mailbox, room, wqs, &size);

	if (status != STATUS_OK)
		return status;
	if (table == NULL)
		table = table_create(mailbox->context, OBJECT_RQT, room);
	if (table == NULL)
		return STATUS_NO_RESOURCES;
	table_clear(table);
	for (uint32_t i = 0; i < size; i++)
		table_append(table, wqs[i]);
	mailbox->object = &table->object;
	return STATUS_OK;
}

enum status
firmware_create_table(struct mailbox *mailbox)
{
	return fill_table(mailbox, bits_take(mailbox->in, RQT_SIZE_MAX));
}

enum status
firmware_modify_table(struct mailbox *mailbox)
{
	/* The mask has no bit for it, so it is ignored. */
	bits_take(mailbox->in, RQT_SIZE_MAX);
	if (bits_take(mailbox->in, MODIFY_RQT_LIST) == 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "its mask selects nothing");
	return fill_table(mailbox, ((struct table *)mailbox->object)->room);
}

/* Returns IBV_RX_HASH_* flags. */
static uint64_t
take_hash_fields(struct bits in, uint32_t selector)
{
	bool ipv6 = bits_take(in, selector + SELECT_IPV6);
	bool udp = bits_take(in, selector + SELECT_UDP);
	uint64_t fields = 0;

	if (bits_take(in, selector + SELECT_SOURCE))
		fields |= ipv6 ? IBV_RX_HASH_SRC_IPV6 : IBV_RX_HASH_SRC_IPV4;
	if (bits_take(in, selector + SELECT_DESTINATION))
		fields |= ipv6 ? IBV_RX_HASH_DST_IPV6 : IBV_RX_HASH_DST_IPV4;
	if (bits_take(in, selector + SELECT_SOURCE_PORT))
		fields |= udp ? IBV_RX_HASH_SRC_PORT_UDP : IBV_RX_HASH_SRC_PORT_TCP;
	if (bits_take(in, selector + SELECT_DESTINATION_PORT))
		fields |= udp ? IBV_RX_HASH_DST_PORT_UDP : IBV_RX_HASH_DST_PORT_TCP;
	if (bits_take(in, selector + SELECT_SPI))
		fields |= IBV_RX_HASH_IPSEC_SPI;
	return fields;
}

/* The field is called self_lb_block, but the kernel and net_mlx5 both set its bits to allow. */
static uint32_t
take_self_loopback(struct bits in)
{
	uint32_t flags = 0;

	if (bits_take(in, TIR_SELF_LOOPBACK_UNICAST))
		flags |= MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC;
	if (bits_take(in, TIR_SELF_LOOPBACK_MULTICAST))
		flags |= MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC;
	return flags;
}

static enum status
check_hash(const struct mailbox *mailbox, bool indirect, uint64_t outer, uint64_t inner,
	   bool tunnel)
{
	uint32_t function = bits_take(mailbox->in, TIR_HASH_FUNCTION);
	bool hashes = (outer | inner) != 0;

	if ((outer != 0 && inner != 0) ||
	    (function == HASH_NONE ? hashes : function != HASH_TOEPLITZ || !indirect))
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"only no hash, or a table with a Toeplitz hash of one layer, is simulated");
	if ((tunnel && !nic_has(mailbox->nic, CAP_TUNNEL)) || (inner != 0 && !tunnel) ||
	    (hashes && !nic_has(mailbox->nic, CAP_RSS)))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "its hash needs RSS or tunnel offloads that are not there");
	return STATUS_OK;
}

static enum status
take_lro(const struct mailbox *mailbox, struct lro_limits *lro)
{
	*lro = (struct lro_limits){
		.ipv4 = bits_take(mailbox->in, TIR_LRO_IPV4),
		.ipv6 = bits_take(mailbox->in, TIR_LRO_IPV6),
		.ip_payload_max = bits_take(mailbox->in, TIR_LRO_SIZE) * LRO_SIZE_UNIT,
		.min_mss = LRO_MIN_MSS,
		.timeout_us = bits_take(mailbox->in, TIR_LRO_TIMEOUT),
	};
	if (!lro->ipv4 && !lro->ipv6)
		*lro = (struct lro_limits){0};
	else if (!nic_has(mailbox->nic, CAP_LRO))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "this device has no LRO");
	else if (lro->ip_payload_max == 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "its LRO has a size of 0");
	return STATUS_OK;
}

enum status
firmware_create_tir(struct mailbox *mailbox)
{
	struct bits in = mailbox->in;
	uint64_t outer = take_hash_fields(in, TIR_OUTER);
	uint64_t inner = take_hash_fields(in, TIR_INNER);
	bool indirect = bits_take(in, TIR_INDIRECT);
	bool tunnel = bits_take(in, TIR_TUNNEL_OFFLOADS);
	uint32_t self_loopback = take_self_loopback(in);
	uint32_t domain_number = bits_take(in, TIR_DOMAIN);
	enum status status = check_hash(mailbox, indirect, outer, inner, tunnel);
	struct object *queues, *domain = NULL;
	uint8_t key[RSS_KEY_SIZE];
	struct lro_limits lro;
	struct tir *tir;

	if (status != STATUS_OK)
		return status;
	status = take_lro(mailbox, &lro);
	if (status != STATUS_OK)
		return status;
	bits_take_bytes(in, TIR_KEY, key, sizeof(key));
	if (indirect)
		queues = firmware_find(mailbox, OBJECT_RQT, bits_take(in, TIR_TABLE));
	else
		queues = firmware_find(mailbox, OBJECT_RQ, bits_take(in, TIR_RQ));
	if (queues == NULL)
		return STATUS_BAD_RESOURCE;
	/* Before it has a send queue, net_mlx5 names domain 0, so a card must accept that. */
	if (domain_number > CONTEXT_DOMAIN) {
		domain = firmware_find(mailbox, OBJECT_DOMAIN, domain_number);
		if (domain == NULL)
			return STATUS_BAD_RESOURCE;
	}
	status = firmware_create(mailbox, OBJECT_TIR, sizeof(struct devx_tir));
	if (status != STATUS_OK)
		return status;
	object_use(mailbox->object, queues);
	object_use(mailbox->object, domain);
	tir = &((struct devx_tir *)mailbox->object)->tir;
	if (indirect)
		tir->table = (struct table *)queues;
	else
		tir->rq = &((struct wq *)queues)->rq;
	tir->hash_fields = inner != 0 ? inner | IBV_RX_HASH_INNER : outer;
	tir->tunnel_offloads = tunnel;
	tir->lro = lro;
	tir->domain = domain;
	if (domain_number == CONTEXT_DOMAIN)
		tir->domain = mailbox->context;
	tir->self_loopback = self_loopback;
	toeplitz_init(&tir->toeplitz, key);
	return STATUS_OK;
}

struct rule_action
tir_action(struct object *object)
{
	struct rule_action action = {.type = RULE_FORWARD, .object = object};

	if (object->type == OBJECT_QP)
		action.tir = &((struct qp *)object)->tir;
	else
		action.tir = &((struct devx_tir *)object)->tir;
	return action;
}
