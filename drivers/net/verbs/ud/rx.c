/* SPDX-License-Identifier: BSD-3-Clause */

#include "ud/rx.h"

static bool
is_ours(const struct verbs_ud_tables *tables, uint64_t origin)
{
	/* The address and the first queue name a port, whatever its epoch. */
	const uint64_t name = verbs_ud_origin(RTE_BE32(VERBS_UD_QP_MASK), UINT32_MAX);
	const uint64_t self = rte_atomic_load_explicit(&tables->self, rte_memory_order_acquire);

	return (origin & name) == (self & name) ||
	       origin == rte_atomic_load_explicit(&tables->former_self, rte_memory_order_acquire);
}

static bool
claim(struct verbs_ud_mailbox *mailbox)
{
	uint32_t empty = VERBS_UD_EMPTY;

	if (verbs_ud_mailbox_state(mailbox) != VERBS_UD_EMPTY)
		return false;
	return rte_atomic_compare_exchange_strong_explicit(
		&mailbox->state, &empty, VERBS_UD_FILLING, rte_memory_order_acquire,
		rte_memory_order_relaxed);
}

bool
verbs_ud_note_sender(struct verbs_ud_tables *tables, const uint8_t *frame, uint64_t origin,
		     bool global)
{
	const uint8_t *source = frame + RTE_ETHER_ADDR_LEN;
	const uint64_t mac = verbs_ud_mac(source);
	struct verbs_ud_mailbox *mailbox =
		&tables->senders[verbs_ud_bucket(mac) % VERBS_UD_MAILBOXES];

	if (is_ours(tables, origin))
		return false;
	if (!tables->learning || mac == 0 || (source[0] & RTE_ETHER_GROUP_ADDR) != 0)
		return true;
	/* If the mailbox is taken, a later frame will bring the same news. */
	if (!claim(mailbox))
		return true;
	mailbox->origin = origin;
	mailbox->mac = mac;
	mailbox->global = global;
	memcpy(&mailbox->gid, frame - VERBS_UD_GRH + offsetof(struct ibv_grh, sgid),
	       sizeof(mailbox->gid));
	verbs_ud_mailbox_mark(mailbox, VERBS_UD_FULL);
	return true;
}

/* The size of the control message in this payload; 0 if it is cut short or lists too much. */
static size_t
message_size(const uint8_t *payload, uint32_t length)
{
	const uint8_t count = payload[offsetof(struct verbs_ud_message, count)];

	if (count > VERBS_UD_MAX_QUEUES || length < verbs_ud_message_size(count))
		return 0;
	return verbs_ud_message_size(count);
}

/* With no mailbox free it is lost, which the protocol bears. */
static void
pass_message(struct verbs_ud_tables *tables, const uint8_t *payload, size_t size, uint64_t origin)
{
	for (size_t i = 0; i < VERBS_UD_MAILBOXES; i++) {
		struct verbs_ud_mailbox *mailbox = &tables->messages[i];

		if (!claim(mailbox))
			continue;
		mailbox->origin = origin & ~(uint64_t)RTE_BE32(VERBS_UD_CONTROL);
		memcpy(&mailbox->message, payload, size);
		verbs_ud_mailbox_mark(mailbox, VERBS_UD_FULL);
		return;
	}
}

static void
drop_malformed(struct verbs_rxq *rxq)
{
	verbs_report_packet(&rxq->queue, VERBS_MALFORMED,
			    "dropped a datagram that is cut short or not of wire format 1; choose "
			    "a group= that only this version of net_verbs uses");
	verbs_count(&rxq->queue, VERBS_ERRORS, 1);
}

static void
drop_oversize(struct verbs_rxq *rxq)
{
	verbs_report_packet(&rxq->queue, VERBS_OVERSIZE,
			    "dropped a frame that is longer than an mbuf; use larger mbufs, or the "
			    "same MTU on every port of the group");
	verbs_count(&rxq->queue, VERBS_ERRORS, 1);
}

void
verbs_ud_take_other(struct verbs_rxq *rxq, struct verbs_ud_tables *tables, const uint8_t *payload,
		    uint64_t origin, uint32_t length)
{
	const uint32_t tag = verbs_ud_tag_of(origin);

	if ((tag & VERBS_UD_VERSION_MASK) != VERBS_UD_VERSION) {
		drop_malformed(rxq);
		return;
	}
	if (is_ours(tables, origin))
		return;
	if (length > rxq->room)
		drop_oversize(rxq);
	else if ((tag & VERBS_UD_CONTROL) != 0 && message_size(payload, length) != 0)
		pass_message(tables, payload, message_size(payload, length), origin);
	else
		drop_malformed(rxq);
}

static bool
is_listed(const struct rte_ether_addr *mac, const struct rte_ether_addr *list, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		if (rte_is_same_ether_addr(&list[i], mac))
			return true;
	}
	return false;
}

/* As on link=eth, these need no listing: neighbour discovery depends on them. */
static bool
is_ipv6_multicast(const struct rte_ether_addr *mac)
{
	return mac->addr_bytes[0] == 0x33 && mac->addr_bytes[1] == 0x33;
}

static bool
is_wanted(const struct verbs_ud_tables *tables, const struct rte_ether_addr *to)
{
	const struct verbs_filters *filters = &tables->filters;

	if (rte_is_multicast_ether_addr(to))
		return filters->all_multicast || rte_is_broadcast_ether_addr(to) ||
		       is_ipv6_multicast(to) ||
		       is_listed(to, filters->multicast, filters->multicast_count);
	/* Unused entries of the list are all zero. */
	return !rte_is_zero_ether_addr(to) &&
	       is_listed(to, filters->unicast, tables->unicast_count);
}

bool
verbs_ud_filter(struct verbs_rxq *rxq, const struct verbs_ud_tables *tables, const uint8_t *frame)
{
	if (is_wanted(tables, (const struct rte_ether_addr *)frame))
		return true;
	verbs_count(&rxq->queue, VERBS_FILTERED, 1);
	return false;
}
