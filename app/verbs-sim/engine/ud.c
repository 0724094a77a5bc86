/* SPDX-License-Identifier: BSD-3-Clause */

/* From a UD WQE to a frame: the port adds what the address vector leaves out. */

#include "common/address.h"
#include "device/queue.h"
#include "engine/wqe.h"
#include "wire/wire.h"

/* A WQE with this bit in its Q_Key asks for the QP's own. */
#define USE_OWN_QKEY (1U << 31)

/* The functions below return what is wrong with the address vector, or NULL. */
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
	return card->spec.settings.infiniband ? address_infiniband(card, wqe, datagram)
					      : address_roce(&own, wqe, datagram);
}

bool
ud_send(struct sq *sq, const struct send_wqe *wqe, const uint8_t *payload)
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
	wire_send_datagram(nic, &datagram);
	return true;
}
