/* SPDX-License-Identifier: BSD-3-Clause */

#include "packet/datagram.h"
#include "common/address.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/wqe.h"
#include "queues/qp.h"
#include "wire/datagram.h"
#include "wire/receive.h"
#include "wire/send.h"

/* A WQE with this bit in its Q_Key asks for the QP's own. */
#define USE_OWN_QKEY (1U << 31)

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

static bool
is_taken(const struct nic *nic, const struct datagram *datagram)
{
	if (nic->settings->infiniband != (datagram->form <= FORM_IB_GLOBAL))
		return false;
	if (is_multicast(datagram))
		return has_listener(nic, datagram);
	return is_for_port(nic->card, datagram);
}

bool
wire_steer_datagram(struct route *route, const struct nic *nic, const struct datagram *datagram)
{
	struct qp *qp;

	if (!is_taken(nic, datagram))
		return false;
	route_init(route);
	if (datagram->length > mtu_bytes(nic_active_mtu(nic))) {
		route->drop_cause = RX_DROPPED_OVERSIZE;
		return true;
	}
	TAILQ_FOREACH(qp, &nic->ud_qps, ud.link) {
		if (!hears(nic, qp, datagram) || qp->ud.qkey != datagram->qkey)
			continue;
		if (qp->state < IBV_QPS_RTR)
			route->drop_cause = RX_DROPPED_NOT_READY;
		else if (route->delivery_count < COPIES_MAX)
			route->deliveries[route->delivery_count++] =
				(struct delivery){.rq = &qp->rq, .datagram = datagram};
	}
	return true;
}

/* A datagram over the port's MTU completes without an error, and is lost. */
static void
send_addressed(struct nic *nic, const struct datagram *datagram)
{
	static uint8_t frame[DATAGRAM_FRAME_MAX];
	bool stays = memcmp(datagram->destination_mac, nic->card->mac, ETH_ALEN) == 0;
	uint32_t length;

	if (datagram->length > mtu_bytes(nic_active_mtu(nic))) {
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

/*
 * The port adds what a WQE's address vector leaves out. These three functions return what is
 * wrong with the vector, or NULL.
 */
static const char *
address_infiniband(const struct card *card, const struct send_wqe *wqe, struct datagram *datagram)
{
	datagram->form = wqe->wants_grh ? FORM_IB_GLOBAL : FORM_IB_LOCAL;
	datagram->source_lid = card_lid(card);
	lid_to_mac(card, datagram->destination_lid, datagram->destination_mac);
	if (datagram->destination_lid == 0)
		return "has LID 0";
	if (datagram->destination_lid >= FIRST_MULTICAST_LID && !wqe->wants_grh)
		return "has a multicast LID and no GRH";
	return NULL;
}

static const char *
address_roce(const struct gid_entry *own, const struct send_wqe *wqe, struct datagram *datagram)
{
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(&own->gid);

	datagram->form = FORM_ROCE_V1;
	if (!wqe->long_vector)
		return "lacks MLX5_EXTENDED_UD_AV, which RoCE needs";
	if (own->type == IB_UVERBS_GID_TYPE_ROCE_V1)
		return NULL;
	datagram->form = ipv4 ? FORM_ROCE_IPV4 : FORM_ROCE_IPV6;
	if (ipv4 != IN6_IS_ADDR_V4MAPPED(&datagram->destination))
		return "mixes IPv4 and IPv6";
	if (datagram->source_lid < ROCE_FIRST_SOURCE_PORT)
		return "has a UDP source port below 0xc000";
	return NULL;
}

static const char *
address(const struct card *card, const struct send_wqe *wqe, struct datagram *datagram)
{
	struct gid_entry own;

	if (!card_gid(card, wqe->gid_index, &own))
		return "names an empty entry of the GID table";
	datagram->source = own.gid;
	memcpy(datagram->source_mac, card->mac, ETH_ALEN);
	if (card->spec.settings.infiniband)
		return address_infiniband(card, wqe, datagram);
	return address_roce(&own, wqe, datagram);
}

bool
wire_send_datagram(struct sq *sq, const struct send_wqe *wqe, const uint8_t *payload)
{
	struct qp *qp = CONTAINER_OF(sq, struct qp, sq);
	struct datagram datagram = wqe->address;
	struct nic *nic = sq->ring.nic;
	const char *problem = address(nic->card, wqe, &datagram);

	if (problem != NULL) {
		ring_violation(&sq->ring, sq->ring.head, "malformed-wqe", "its address vector %s",
			       problem);
		return false;
	}
	if ((datagram.qkey & USE_OWN_QKEY) != 0)
		datagram.qkey = qp->ud.qkey;
	datagram.source_qp = qp->number;
	datagram.sequence = qp->ud.sequence++;
	datagram.payload = payload;
	datagram.length = wqe->length;
	send_addressed(nic, &datagram);
	return true;
}
