/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/transport.h"
#include "device/limits.h"
#include "devx/bits.h"
#include "packet/rss.h"
#include "queues/wq.h"

/* The transport domain that the kernel gives to the verbs queues of a context. */
#define CONTEXT_DOMAIN 1

#define HASH_TOEPLITZ 2

enum {
	INTERFACE_DOMAIN = BITS(0x128, 24),
	QUERY_REPLY = WITHIN(0x80),

	TIR_INDIRECT = COMMAND_CONTEXT + BITS(0x23, 1),
	TIR_TUNNEL_OFFLOADS = COMMAND_CONTEXT + BITS(0x102, 1),
	TIR_TABLE = COMMAND_CONTEXT + BITS(0x108, 24),
	TIR_HASH_FUNCTION = COMMAND_CONTEXT + BITS(0x120, 4),
	TIR_KEY = COMMAND_CONTEXT + WITHIN(0x140),
	TIR_OUTER = COMMAND_CONTEXT + WITHIN(0x280),
	TIR_INNER = COMMAND_CONTEXT + WITHIN(0x2a0),

	SELECT_IPV6 = BITS(0x00, 1),
	SELECT_UDP = BITS(0x01, 1),
	SELECT_PORTS = BITS(0x1c, 2), /* the low bit of each pair is the source */
	SELECT_ADDRESSES = BITS(0x1e, 2),

	TABLE_SIZE_MAX = COMMAND_CONTEXT + BITS(0xb0, 16),
	TABLE_SIZE = COMMAND_CONTEXT + BITS(0xd0, 16),
	TABLE_FIRST_RQ = COMMAND_CONTEXT + BITS(0x788, 24),
	TABLE_ENTRY = WITHIN(0x20),
};

enum status
firmware_create_domain(struct mailbox *mailbox)
{
	return firmware_create(mailbox, OBJECT_DOMAIN, sizeof(struct numbered));
}

static struct object *
take_domain(const struct mailbox *mailbox)
{
	return firmware_find(mailbox, OBJECT_DOMAIN,
			     bits_take(mailbox->in, COMMAND_CONTEXT + INTERFACE_DOMAIN));
}

enum status
firmware_create_tis(struct mailbox *mailbox)
{
	struct object *domain = take_domain(mailbox);
	enum status status = STATUS_BAD_RESOURCE;

	if (domain != NULL)
		status = firmware_create(mailbox, OBJECT_TIS, sizeof(struct numbered));
	if (status == STATUS_OK)
		object_use(mailbox->object, domain);
	return status;
}

enum status
firmware_query_tis(struct mailbox *mailbox)
{
	const struct object *object = mailbox->object;

	bits_set(mailbox->out, QUERY_REPLY + INTERFACE_DOMAIN,
		 object->type == OBJECT_TIS ? firmware_number(object->uses[0]) : CONTEXT_DOMAIN);
	return firmware_check_rest(mailbox);
}

enum status
firmware_create_table(struct mailbox *mailbox)
{
	uint32_t limit = nic_has(mailbox->nic, CAP_RSS) ? 1U << TABLE_LOG_SIZE_MAX : 1;
	uint32_t size_max = bits_take(mailbox->in, TABLE_SIZE_MAX);
	uint32_t size = bits_take(mailbox->in, TABLE_SIZE);
	enum status status = STATUS_BAD_RESOURCE;
	struct table *table;

	if (size == 0 || !powerof2(size) || size > size_max || size_max > limit)
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"it has %u entries of at most %u; the device takes a power of "
			"two up to %u",
			size, size_max, limit);
	table = table_create(mailbox->context, OBJECT_RQT, size);
	if (table == NULL)
		return STATUS_NO_RESOURCES;
	while (table->size < size) {
		uint32_t number =
			bits_take(mailbox->in, TABLE_FIRST_RQ + table->size * TABLE_ENTRY);
		struct wq *wq = firmware_find(mailbox, OBJECT_RQ, number);

		if (wq == NULL)
			break;
		table_append(table, wq);
	}
	if (table->size == size)
		status = firmware_check_rest(mailbox);
	if (status == STATUS_OK)
		mailbox->object = &table->object;
	else
		object_destroy(&table->object);
	return status;
}

/* Returns IBV_RX_HASH_* flags, among which a destination follows its source too. */
static uint64_t
take_hash_fields(struct bits in, uint32_t selector)
{
	bool ipv6 = bits_take(in, selector + SELECT_IPV6);
	bool udp = bits_take(in, selector + SELECT_UDP);

	return bits_take(in, selector + SELECT_ADDRESSES) *
		       (ipv6 ? IBV_RX_HASH_SRC_IPV6 : IBV_RX_HASH_SRC_IPV4) |
	       bits_take(in, selector + SELECT_PORTS) *
		       (udp ? IBV_RX_HASH_SRC_PORT_UDP : IBV_RX_HASH_SRC_PORT_TCP);
}

enum status
firmware_create_tir(struct mailbox *mailbox)
{
	struct bits in = mailbox->in;
	uint64_t outer = take_hash_fields(in, TIR_OUTER), inner = take_hash_fields(in, TIR_INNER);
	bool tunnel = bits_take(in, TIR_TUNNEL_OFFLOADS);
	struct object *domain = NULL;
	uint8_t key[RSS_KEY_SIZE];
	struct devx_tir *created;
	struct table *table;
	enum status status;

	bits_take_bytes(in, TIR_KEY, key, sizeof(key));
	if (bits_take(in, TIR_INDIRECT) == 0 || bits_take(in, TIR_HASH_FUNCTION) != HASH_TOEPLITZ ||
	    (outer != 0 && inner != 0))
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"only a table with a Toeplitz hash of one layer is simulated");
	if ((tunnel ? !nic_has(mailbox->nic, CAP_TUNNEL) : inner != 0) ||
	    ((outer | inner) != 0 && !nic_has(mailbox->nic, CAP_RSS)))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "its hash needs RSS or tunnel offloads that are not there");
	table = firmware_find(mailbox, OBJECT_RQT, bits_take(in, TIR_TABLE));
	if (table == NULL)
		return STATUS_BAD_RESOURCE;
	/* Before it has a send queue, net_mlx5 names domain 0, so a card must accept that. */
	if (bits_get(in, COMMAND_CONTEXT + INTERFACE_DOMAIN) > CONTEXT_DOMAIN) {
		domain = take_domain(mailbox);
		if (domain == NULL)
			return STATUS_BAD_RESOURCE;
	}
	bits_take(in, COMMAND_CONTEXT + INTERFACE_DOMAIN);
	status = firmware_create(mailbox, OBJECT_TIR, sizeof(*created));
	if (status != STATUS_OK)
		return status;
	created = (struct devx_tir *)mailbox->object;
	object_use(mailbox->object, &table->object);
	object_use(mailbox->object, domain);
	created->tir.table = table;
	created->tir.hash_fields = inner != 0 ? inner | IBV_RX_HASH_INNER : outer;
	created->tir.tunnel_offloads = tunnel;
	toeplitz_init(&created->tir.toeplitz, key);
	return STATUS_OK;
}
