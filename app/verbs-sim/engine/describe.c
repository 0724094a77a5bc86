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
