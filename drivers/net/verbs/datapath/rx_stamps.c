/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_net.h>
#include <rte_udp.h>

#include "datapath/rx_stamps.h"
#include "device/clock.h"

/* From IEEE 1588. A message's type is in its first byte. Only the times of *events* matter. */
#define PTP_EVENT_PORT 319
#define PTP_GENERAL_PORT 320
#define PTP_TYPE_MASK 0x0f
#define PTP_FIRST_GENERAL_TYPE 8

/* Where the PTP message of a UDP packet starts, or 0. */
static uint32_t
find_in_udp(const struct rte_mbuf *packet, uint32_t udp_at)
{
	struct rte_udp_hdr copy;
	const struct rte_udp_hdr *udp = rte_pktmbuf_read(packet, udp_at, sizeof(copy), &copy);

	if (udp == NULL || (udp->dst_port != RTE_BE16(PTP_EVENT_PORT) &&
			    udp->dst_port != RTE_BE16(PTP_GENERAL_PORT)))
		return 0;
	return udp_at + sizeof(*udp);
}

/* The same for any frame. One that has the message right behind its tags also gets that type. */
static uint32_t
find_message(struct rte_mbuf *packet)
{
	const uint32_t layers = RTE_PTYPE_L2_MASK | RTE_PTYPE_L3_MASK | RTE_PTYPE_L4_MASK;
	struct rte_net_hdr_lens lengths = {0};
	const uint32_t types = rte_net_get_ptype(packet, &lengths, layers);
	const rte_be16_t *ether_type;
	rte_be16_t copy;

	if ((types & RTE_PTYPE_L4_MASK) == RTE_PTYPE_L4_UDP)
		return find_in_udp(packet, lengths.l2_len + lengths.l3_len);
	if (lengths.l2_len == 0)
		return 0;
	ether_type = rte_pktmbuf_read(packet, lengths.l2_len - sizeof(copy), sizeof(copy), &copy);
	if (ether_type == NULL || *ether_type != RTE_BE16(RTE_ETHER_TYPE_1588))
		return 0;
	packet->packet_type = RTE_PTYPE_L2_ETHER_TIMESYNC;
	return lengths.l2_len;
}

static void
flag_if_ptp(struct rte_mbuf *packet, uint64_t stamp, struct verbs_ptp_stamp *latest)
{
	const uint32_t message_at = find_message(packet);
	const uint8_t *type;
	uint8_t copy;

	if (message_at == 0)
		return;
	type = rte_pktmbuf_read(packet, message_at, sizeof(copy), &copy);
	if (type == NULL)
		return;
	packet->ol_flags |= RTE_MBUF_F_RX_IEEE1588_PTP;
	if ((*type & PTP_TYPE_MASK) >= PTP_FIRST_GENERAL_TYPE)
		return;
	packet->ol_flags |= RTE_MBUF_F_RX_IEEE1588_TMST;
	packet->timesync = 0;
	rte_atomic_store_explicit(&latest->stamp, stamp, rte_memory_order_relaxed);
}

void
verbs_rx_rework_stamps(const struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count)
{
	struct verbs_ptp_stamp *latest =
		rte_atomic_load_explicit(&rxq->ptp_stamp, rte_memory_order_relaxed);

	for (unsigned int i = 0; i < count; i++) {
		rte_mbuf_timestamp_t *stamp = RTE_MBUF_DYNFIELD(packets[i], rxq->timestamp_offset,
								rte_mbuf_timestamp_t *);

		if (rxq->real_time)
			*stamp = verbs_real_time_to_ns(*stamp);
		if (latest != NULL && packets[i]->pkt_len <= rxq->wqe_room)
			flag_if_ptp(packets[i], *stamp, latest);
	}
}
