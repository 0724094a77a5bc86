/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a port knows of its Ethernet segment, and the protocol's share of a burst, for either kind
 * of rings. It lies in shared memory. Bursts read the tables without a lock, and leave what is
 * news in mailboxes; only the port's thread (ud_peers.c) learns from those and writes the tables.
 */

#ifndef VERBS_UD_SEGMENT_H
#define VERBS_UD_SEGMENT_H

#include "ud_wire.h"
#include "verbs_control.h"

#define VERBS_UD_STATIONS 1024
#define VERBS_UD_FIRST_PEER 2 /* the group is one of the stations below, in turn */
#define VERBS_UD_BUCKET_BITS 12
#define VERBS_UD_WAYS 4
#define VERBS_UD_MACS (VERBS_UD_WAYS << VERBS_UD_BUCKET_BITS)
#define VERBS_UD_LIVES 3 /* sweeps, of which age_ms has two */
#define VERBS_UD_MAILBOXES 128
#define VERBS_UD_TX_SEGMENTS 12
/* The tail of a datagram that is too long for its mbuf lands here, or the QP would fail. */
#define VERBS_UD_SPILL 65536

/* A port of the segment, or the group. */
struct verbs_ud_station {
	uint64_t origin; /* see VERBS_UD_ORIGIN() */
	struct ibv_ah *ah;
	struct mlx5_wqe_av vector; /* for rings=direct */
	uint32_t queue_count, qps[VERBS_UD_MAX_QUEUES];
} __rte_cache_aligned;

enum verbs_ud_mailbox_state {
	VERBS_UD_EMPTY,
	VERBS_UD_FILLING,
	VERBS_UD_FULL
};

struct verbs_ud_mailbox {
	uint32_t state;
	bool global;
	uint64_t origin, mac;
	union ibv_gid gid;
	struct verbs_ud_notice notice;
};

struct verbs_ud_segment {
	uint64_t self;	      /* our own origin */
	uint64_t former_self; /* which frames still under way may have */
	uint16_t group;	      /* its station */
	uint16_t max_frame;   /* the fabric's MTU */
	uint16_t mac_count;   /* the filters' unicast addresses end here */
	uint8_t ipv4_at;      /* where the GRH has the sender's address; 0 on InfiniBand */
	bool open;	      /* the link is up, and the group has been joined */
	bool learning;
	struct verbs_filters filters;

	/* A station stays while a burst that began before it was retired is still under way. */
	uint64_t now __rte_cache_aligned; /* in ms */
	struct {
		uint64_t since __rte_cache_aligned; /* 0 between bursts */
	} sending[VERBS_UD_MAX_QUEUES];

	uint64_t macs[VERBS_UD_MACS]; /* a verbs_ud_mac() plus its station, or 0 */
	uint8_t lives[VERBS_UD_MACS];
	struct verbs_ud_station stations[VERBS_UD_STATIONS];
	struct verbs_ud_mailbox senders[VERBS_UD_MAILBOXES], notices[VERBS_UD_MAILBOXES];

	/* Only these two are registered with the device. */
	struct verbs_ud_notice outbox[VERBS_UD_MAILBOXES];
	uint8_t spill[VERBS_UD_SPILL];
};

/* What a completion says of a datagram. */
struct verbs_ud_arrival {
	uint32_t length; /* with the GRH's space */
	rte_be32_t tag;	 /* 0 without immediate data */
	uint16_t lid;
	bool global;
};

static inline struct verbs_ud_arrival
verbs_ud_arrival_of(const struct ibv_wc *completion)
{
	bool tagged = (completion->wc_flags & IBV_WC_WITH_IMM) != 0;

	return (struct verbs_ud_arrival){completion->byte_len, tagged ? completion->imm_data : 0,
					 completion->slid,
					 (completion->wc_flags & IBV_WC_GRH) != 0};
}

/* Names a sender: its tag, and its IPv4 address as on the wire or else its LID. */
#define VERBS_UD_ORIGIN(tag, address) ((uint64_t)(address) << 32 | (rte_be32_t)(tag))
#define VERBS_UD_OWN_TAG(segment) ((rte_be32_t)VERBS_READ((segment)->self))

/* A MAC address in the upper 48 bits. Reads two more bytes. */
static inline uint64_t
verbs_ud_mac(const void *address)
{
	uint64_t bytes;

	memcpy(&bytes, address, sizeof(bytes));
	return rte_le_to_cpu_64(bytes) << 16;
}

/* The first of the places where an address may be. The factor is 2^64 over the golden ratio. */
#define VERBS_UD_BUCKET(mac)                                                                       \
	((((mac) >> 16) * 0x9e3779b97f4a7c15 >> (64 - VERBS_UD_BUCKET_BITS)) * VERBS_UD_WAYS)

/* The peer that has this address, and its place in the table; or 0. */
static __rte_always_inline size_t
verbs_ud_find(const struct verbs_ud_segment *segment, uint64_t mac, size_t *place)
{
	size_t first = VERBS_UD_BUCKET(mac);

#pragma GCC unroll 4
	for (size_t way = 0; way < VERBS_UD_WAYS; way++) {
		uint64_t station = VERBS_READ(segment->macs[first + way]) ^ mac;

		if (station - 1 < VERBS_UD_STATIONS) {
			*place = first + way;
			return station;
		}
	}
	return 0;
}

/* ud_frames.c. These take the frame's first byte, which follows the GRH's space. */
void verbs_ud_take_other(struct verbs_rxq *rxq, const uint8_t *payload, uint64_t origin,
			 uint32_t length) __rte_cold;
/* Notes a frame from an address that is not known at this origin. False if it is our own. */
bool verbs_ud_meet(struct verbs_ud_segment *segment, const uint8_t *frame, uint64_t origin,
		   bool global);
bool verbs_ud_filter(struct verbs_rxq *rxq, const uint8_t *frame);
uint32_t verbs_ud_flow_hash(const struct rte_mbuf *packet);

/* Whether the datagram is a frame for the application. If so, the mbuf is filled in. */
static __rte_always_inline bool
verbs_ud_admit(struct verbs_rxq *rxq, struct verbs_ud_segment *segment, struct rte_mbuf *packet,
	       struct verbs_ud_arrival arrival)
{
	const uint8_t *frame = (const uint8_t *)packet->buf_addr + RTE_PKTMBUF_HEADROOM;
	uint32_t length = arrival.length - VERBS_UD_GRH, address = arrival.lid;
	size_t place = 0, station;
	uint64_t origin;

	if (segment->ipv4_at != 0)
		memcpy(&address, frame - VERBS_UD_GRH + segment->ipv4_at, sizeof(address));
	origin = VERBS_UD_ORIGIN(arrival.tag, address);
	if (unlikely(length < RTE_ETHER_HDR_LEN || length > rxq->room ||
		     (arrival.tag & RTE_BE32(VERBS_UD_VERSION_MASK | VERBS_UD_NOTICE)) !=
			     RTE_BE32(VERBS_UD_VERSION))) {
		verbs_ud_take_other(rxq, frame, origin, length);
		return false;
	}
	station = verbs_ud_find(segment, verbs_ud_mac(frame + RTE_ETHER_ADDR_LEN), &place);
	if (unlikely(station == 0 || segment->stations[station].origin != origin)) {
		if (!verbs_ud_meet(segment, frame, origin, arrival.global))
			return false;
	} else if (unlikely(VERBS_READ(segment->lives[place]) != VERBS_UD_LIVES)) {
		VERBS_WRITE(segment->lives[place], VERBS_UD_LIVES);
	}
	if (!segment->filters.promiscuous &&
	    verbs_ud_mac(frame) != verbs_ud_mac(segment->filters.unicast) &&
	    !verbs_ud_filter(rxq, frame))
		return false;
	verbs_rx_store(packet, &rxq->blank);
	packet->data_len = packet->pkt_len = length;
	return true;
}

static_assert(RTE_PKTMBUF_HEADROOM >= VERBS_UD_GRH, "link=ud puts the GRH into the headroom");

/* ud_share.c: gives the packets of every member of the queue's share. */
uint16_t verbs_share_burst(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit);

/* Opens a Tx burst. While the link is down nothing is taken: Soft-RoCE would fail the queue. */
static inline bool
verbs_ud_begin(struct verbs_txq *txq)
{
	struct verbs_ud_segment *segment = txq->segment;

	if (unlikely(!VERBS_READ(segment->open)))
		return false;
	/* No fence: a station waits for a second before this is looked at. */
	VERBS_WRITE(segment->sending[txq->queue.index].since, VERBS_READ(segment->now));
	txq->max_frame = VERBS_READ(segment->max_frame);
	return true;
}

#define VERBS_UD_END(txq) VERBS_WRITE((txq)->segment->sending[(txq)->queue.index].since, 0)

/* The station and the QP that a frame goes to, by its first eight bytes. */
static __rte_always_inline const struct verbs_ud_station *
verbs_ud_route(const struct verbs_ud_segment *segment, const struct rte_mbuf *packet,
	       const void *frame, uint32_t *qp)
{
	size_t place;
	size_t index = verbs_ud_find(segment, verbs_ud_mac(frame), &place);
	const struct verbs_ud_station *station =
		&segment->stations[likely(index != 0) ? index : VERBS_READ(segment->group)];
	uint64_t queues = VERBS_READ(station->queue_count);

	*qp = station->qps[likely(queues == 1) ? 0 : verbs_ud_flow_hash(packet) * queues >> 32];
	return station;
}

/* Packets of one mbuf each, which are posted together. */
struct verbs_ud_run {
	uint32_t count, bytes, flooded;
	bool unplain;
};

/* Lists the packet as the run's next, and says where it goes; NULL if it must go by itself. */
static __rte_always_inline const struct verbs_ud_station *
verbs_ud_add_to_run(struct verbs_txq *txq, const struct verbs_ud_segment *segment,
		    struct verbs_ud_run *run, struct rte_mbuf *packet, struct ibv_sge *buffer,
		    uint32_t *qp)
{
	const void *frame = rte_pktmbuf_mtod(packet, const void *);
	uint16_t length = packet->data_len;
	const struct verbs_key *key = verbs_keys_find(&txq->keys, (uintptr_t)frame, length);
	const struct verbs_ud_station *station;

	if (unlikely(key == NULL || length < RTE_ETHER_HDR_LEN || length > txq->max_frame))
		return NULL;
	if (unlikely(!verbs_tx_is_plain(txq, packet))) {
		if (packet->nb_segs != 1)
			return NULL;
		run->unplain = true;
	}
	*buffer = (struct ibv_sge){(uintptr_t)frame, length, key->lkey};
	station = verbs_ud_route(segment, packet, frame, qp);
	txq->mbufs[(txq->posted + run->count) & (txq->queue.size - 1)] = packet;
	run->bytes += length;
	run->flooded += *qp == VERBS_UD_GROUP_QP;
	return station;
}

/* The run has been posted. Returns its count of packets. */
static __rte_always_inline uint16_t
verbs_ud_end_run(struct verbs_txq *txq, struct rte_mbuf **packets, const struct verbs_ud_run *run)
{
	if (unlikely(run->unplain) && run->count != 0)
		verbs_txq_note_unplain(txq, packets[run->count - 1]);
	verbs_count(&txq->queue, VERBS_FLOODED, run->flooded);
	verbs_count_traffic(&txq->queue, run->count, run->bytes);
	return run->count;
}

static __rte_always_inline void
verbs_ud_request(struct ibv_send_wr *request, const struct verbs_ud_station *station, uint32_t qp,
		 rte_be32_t tag, struct ibv_sge *buffers, int count, uint16_t id)
{
	request->wr_id = id;
	request->next = request + 1;
	request->sg_list = buffers;
	request->num_sge = count;
	request->opcode = IBV_WR_SEND_WITH_IMM;
	request->send_flags = 0;
	request->imm_data = tag;
	request->wr.ud = (__typeof__(request->wr.ud)){station->ah, qp, VERBS_UD_QKEY};
}

/* As verbs_ud_route(), for any packet. */
const struct verbs_ud_station *verbs_ud_route_any(const struct verbs_ud_segment *segment,
						  const struct rte_mbuf *packet, uint32_t *qp);

#endif
