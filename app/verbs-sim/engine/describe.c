/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "engine/describe.h"
#include "packet/checksum.h"

/* Bits of a CQE, from include/linux/mlx5/device.h and DPDK's mlx5_prm.h. */
enum {
	TUNNELLED = 1 << 0,
	OUTER_IPV6 = 1 << 1,

	L3_TYPE_SHIFT = 2,
	L4_TYPE_SHIFT = 4,
	IP_FRAGMENT = 1 << 7,

	L4_TCP_NO_ACK = 1,
	L4_UDP = 2,
	L4_TCP_ACK_NO_DATA = 3,
	L4_TCP_ACK_AND_DATA = 4,
};

/* In the word with the source QP (hw/mlx5/cq.c). */
#define HAS_GRH (1U << 28)
#define KIND_SHIFT 24
/* Beside the kind of RoCE, by the PRM as UCX quotes it (ud/base/ud_iface.h). */
#define HAS_UDP (1U << 27)

static uint8_t
l4_type(const uint8_t *frame, const struct layer *layer)
{
	if (layer->l4 == 0 || layer->protocol == IPPROTO_GRE)
		return 0;
	if (layer->protocol == IPPROTO_UDP)
		return L4_UDP;
	if ((frame[layer->l4 + TCP_FLAGS_AT] & TCP_ACK) == 0)
		return L4_TCP_NO_ACK;
	return layer->payload == layer->end ? L4_TCP_ACK_NO_DATA : L4_TCP_ACK_AND_DATA;
}

/* With tunnel offloads, the types and verdicts are those of the inner headers. */
static void
describe_headers(struct cqe *cqe, const struct delivery *delivery, const struct packet *packet)
{
	bool tunnelled = delivery->tunnel_offloads && packet_has_inner(packet);
	const struct layer *layer = tunnelled ? &packet->inner : &packet->outer;

	cqe->hash = htobe32(delivery->rss.hash);
	cqe->hash_type = delivery->rss.type;
	cqe->tag_or_queue = htobe32(delivery->tag);
	cqe->verdicts = MLX5_CQE_L2_OK;
	if (tunnelled)
		cqe->tunnel_flags = TUNNELLED | (packet->outer.ip_version == 6 ? OUTER_IPV6 : 0);
	if (layer->ip_version == 0)
		return;
	if (layer->ip_version == 4)
		cqe->header_types = MLX5_CQE_L3_HDR_TYPE_IPV4 << L3_TYPE_SHIFT;
	else
		cqe->header_types = MLX5_CQE_L3_HDR_TYPE_IPV6 << L3_TYPE_SHIFT;
	cqe->header_types |= l4_type(packet->data, layer) << L4_TYPE_SHIFT;
	if (layer->fragment)
		cqe->header_types |= IP_FRAGMENT;
	if (!nic_has(delivery->rq->ring.nic, CAP_CSUM))
		return;
	if (checksum_l3_ok(packet->data, layer) &&
	    (!tunnelled || checksum_l3_ok(packet->data, &packet->outer)))
		cqe->verdicts |= MLX5_CQE_L3_OK;
	if (checksum_l4_ok(packet->data, layer))
		cqe->verdicts |= MLX5_CQE_L4_OK;
}

void
describe_frame(struct cqe *cqe, const struct delivery *delivery, const struct packet *packet)
{
	describe_headers(cqe, delivery, packet);
	if (rq_strips_tag(delivery->rq, packet)) {
		cqe->header_types |= CQE_VLAN_STRIPPED;
		cqe->vlan_tci = htobe16(packet->outer.tci);
	}
}

/* Linux takes the checksum of a merged frame for that of its TCP payload (en_rx.c). */
void
describe_merging(struct cqe *cqe, const struct lro *lro)
{
	const uint32_t payload = lro->packet.outer.payload;

	cqe->user_index |= htobe32(lro->segments << CQE_LRO_SEGMENTS_SHIFT);
	if (lro->segments == 1)
		return;
	cqe->lro_flags = lro->push ? CQE_LRO_PUSH : 0;
	cqe->lro_min_ttl = lro->min_ttl;
	cqe->lro_window = htobe16(lro->window);
	cqe->lro_ack = htobe32(lro->ack);
	cqe->checksum = checksum_sum(lro->frame + payload, lro->packet.length - payload);
}

uint32_t
describe_sender(const struct datagram *datagram)
{
	uint32_t word = datagram->source_qp;

	if (datagram->form >= FORM_ROCE_V1)
		word |= (uint32_t)(datagram->form - FORM_ROCE_V1) << KIND_SHIFT;
	else
		word |= (uint32_t)datagram->service_level << KIND_SHIFT;
	if (datagram->form > FORM_ROCE_V1)
		word |= HAS_UDP;
	if (datagram->form != FORM_IB_LOCAL)
		word |= HAS_GRH;
	return word;
}
