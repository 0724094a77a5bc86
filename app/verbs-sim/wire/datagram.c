/* SPDX-License-Identifier: BSD-3-Clause */

/* Which UD QPs hear a datagram. */

#include "common/address.h"
#include "device/queue.h"
#include "wire/wire.h"

static bool
is_multicast(const struct datagram *datagram)
{
	return (datagram->destination_mac[0] & 1) != 0;
}

static bool
is_for_port(const struct card *card, const struct datagram *datagram)
{
	if (memcmp(datagram->destination_mac, card->mac, ETH_ALEN) != 0)
		return false;
	return datagram->form == FORM_IB_LOCAL || card_has_gid(card, &datagram->destination);
}

static bool
is_member(const struct qp *qp, const struct datagram *datagram)
{
	const struct membership *membership;

	LIST_FOREACH(membership, &qp->ud.memberships, link)
		if (IN6_ARE_ADDR_EQUAL(&membership->group, &datagram->destination) &&
		    (datagram->form != FORM_IB_GLOBAL ||
		     membership->lid == datagram->destination_lid))
			return true;
	return false;
}

static bool
hears(const struct nic *nic, const struct qp *qp, const struct datagram *datagram)
{
	if (!is_multicast(datagram))
		return qp->number == datagram->destination_qp;
	if (qp->ud.deaf_to_itself && qp->number == datagram->source_qp &&
	    memcmp(datagram->source_mac, nic->card->mac, ETH_ALEN) == 0)
		return false;
	return datagram->destination_qp == MULTICAST_QP && is_member(qp, datagram);
}

static bool
has_listener(const struct nic *nic, const struct datagram *datagram)
{
	const struct qp *qp;

	TAILQ_FOREACH(qp, &nic->ud_qps, ud.link)
		if (hears(nic, qp, datagram))
			return true;
	return false;
}

bool
wire_steer_datagram(const struct nic *nic, const struct datagram *datagram,
		    struct delivery *deliveries, unsigned int *count, enum counter *otherwise)
{
	unsigned int room = *count;
	struct qp *qp;

	if (nic->settings->infiniband != (datagram->form <= FORM_IB_GLOBAL) ||
	    !(is_multicast(datagram) ? has_listener(nic, datagram)
				     : is_for_port(nic->card, datagram)))
		return false;
	*count = 0;
	*otherwise = RX_DROPPED_FILTER;
	if (datagram->length > MTU_BYTES(nic_active_mtu(nic))) {
		*otherwise = RX_DROPPED_OVERSIZE;
		return true;
	}
	TAILQ_FOREACH(qp, &nic->ud_qps, ud.link) {
		if (!hears(nic, qp, datagram) || qp->ud.qkey != datagram->qkey)
			continue;
		if (qp->state < IBV_QPS_RTR)
			*otherwise = RX_DROPPED_NOT_READY;
		else if (*count < room)
			deliveries[(*count)++] =
				(struct delivery){.rq = &qp->rq, .datagram = datagram};
	}
	return true;
}

/* A datagram over the port's MTU completes without an error, and is lost. */
void
wire_send_datagram(struct nic *nic, const struct datagram *datagram)
{
	static uint8_t frame[DATAGRAM_FRAME_MAX];
	bool stays = memcmp(datagram->destination_mac, nic->card->mac, ETH_ALEN) == 0;
	uint32_t length;

	if (datagram->length > MTU_BYTES(nic_active_mtu(nic))) {
		nic->counters[TX_DROPPED]++;
		return;
	}
	length = datagram_build(datagram, frame);
	if (!stays)
		wire_send(nic, frame, length);
	if (stays || (is_multicast(datagram) && has_listener(nic, datagram))) {
		nic->counters[TX_LOOPED]++;
		wire_receive(nic, frame, length);
	}
}
