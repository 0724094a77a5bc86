/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a UD port knows of the other ports of its group, its *peers*, and of their MAC addresses.
 * It lies in DPDK's memory. Bursts read the tables without a lock, and leave what is news in
 * mailboxes; only the port's thread (thread.c) learns from those and writes macs[] and peers[].
 */

#ifndef VERBS_UD_TABLES_H
#define VERBS_UD_TABLES_H

#include <infiniband/mlx5dv.h>

#include "queue/link.h"
#include "ud/wire.h"

#define VERBS_UD_PEERS 1024
/* The two entries below this one stand for the group itself. A new membership takes the other. */
#define VERBS_UD_FIRST_PEER 2

/* The MAC table has buckets of four entries. */
#define VERBS_UD_BUCKET_BITS 12
#define VERBS_UD_WAYS 4
#define VERBS_UD_MACS (VERBS_UD_WAYS << VERBS_UD_BUCKET_BITS)
/* The sweeps that an address survives unheard, of which age_ms has two. */
#define VERBS_UD_LIVES 3

#define VERBS_UD_MAILBOXES 128
#define VERBS_UD_TX_SEGMENTS 12

/* The tail of a datagram that is too long for its mbuf lands in this, or the QP would fail. */
#define VERBS_UD_OVERFLOW_SIZE 65536
/* So a receive WQE has two buffers. */
#define VERBS_UD_RX_SGES 2

struct verbs_ud_peer {
	uint64_t origin; /* see verbs_ud_origin() */
	struct ibv_ah *ah;
	struct mlx5_wqe_av vector; /* for rings=direct */
	RTE_ATOMIC(uint32_t) queue_count;
	uint32_t qps[VERBS_UD_MAX_QUEUES];
} __rte_cache_aligned;

enum verbs_ud_mailbox_state {
	VERBS_UD_EMPTY,
	VERBS_UD_FILLING,
	VERBS_UD_FULL
};

/* News of a sender, or a control message. */
struct verbs_ud_mailbox {
	RTE_ATOMIC(uint32_t) state;
	bool global;
	uint64_t origin;
	uint64_t mac;
	union ibv_gid gid;
	struct verbs_ud_message message;
};

struct verbs_ud_tx_clock {
	RTE_ATOMIC(uint64_t) burst_began; /* 0 between bursts */
} __rte_cache_aligned;

/* The part of the tables that is registered with the device. */
struct verbs_ud_buffers {
	struct verbs_ud_message outbox[VERBS_UD_MAILBOXES];
	uint8_t overflow[VERBS_UD_OVERFLOW_SIZE];
};

struct verbs_ud_tables {
	RTE_ATOMIC(uint64_t) self;	  /* our own origin */
	RTE_ATOMIC(uint64_t) former_self; /* which frames still under way may have */
	RTE_ATOMIC(uint16_t) group;	  /* its entry in peers[] */
	RTE_ATOMIC(uint16_t) max_frame;	  /* the fabric's MTU */
	RTE_ATOMIC(bool) open;		  /* the link is up, and the group has been joined */
	uint8_t ipv4_at;	/* where the GRH has the sender's address; 0 on InfiniBand */
	uint16_t unicast_count; /* the filters' unicast addresses end here */
	bool learning;
	struct verbs_filters filters;

	/* A peer stays while a burst that began before it was retired is still under way. */
	RTE_ATOMIC(uint64_t) now_ms __rte_cache_aligned;
	struct verbs_ud_tx_clock tx_clocks[VERBS_UD_MAX_QUEUES];

	RTE_ATOMIC(uint64_t) macs[VERBS_UD_MACS]; /* a verbs_ud_mac() plus its peer's index, or 0 */
	RTE_ATOMIC(uint8_t) lives[VERBS_UD_MACS];
	struct verbs_ud_peer peers[VERBS_UD_PEERS];
	struct verbs_ud_mailbox senders[VERBS_UD_MAILBOXES];
	struct verbs_ud_mailbox messages[VERBS_UD_MAILBOXES];

	struct verbs_ud_buffers buffers;
};

/* An *origin* names a sender: its tag, and its IPv4 address as on the wire or else its LID. */
static inline uint64_t
verbs_ud_origin(rte_be32_t tag, uint32_t address)
{
	return (uint64_t)address << 32 | tag;
}

/* In host order. */
static inline uint32_t
verbs_ud_tag_of(uint64_t origin)
{
	return rte_be_to_cpu_32((rte_be32_t)origin);
}

static inline uint32_t
verbs_ud_address_of(uint64_t origin)
{
	return origin >> 32;
}

static inline rte_be32_t
verbs_ud_own_tag(const struct verbs_ud_tables *tables)
{
	return (rte_be32_t)rte_atomic_load_explicit(&tables->self, rte_memory_order_acquire);
}

static inline size_t
verbs_ud_group_index(const struct verbs_ud_tables *tables)
{
	return rte_atomic_load_explicit(&tables->group, rte_memory_order_acquire);
}

static inline uint16_t
verbs_ud_max_frame(const struct verbs_ud_tables *tables)
{
	return rte_atomic_load_explicit(&tables->max_frame, rte_memory_order_relaxed);
}

static inline bool
verbs_ud_is_open(const struct verbs_ud_tables *tables)
{
	return rte_atomic_load_explicit(&tables->open, rte_memory_order_acquire);
}

/* A burst marks a mailbox full last, so the thread reads a whole message; and the reverse. */
static inline enum verbs_ud_mailbox_state
verbs_ud_mailbox_state(const struct verbs_ud_mailbox *mailbox)
{
	return rte_atomic_load_explicit(&mailbox->state, rte_memory_order_acquire);
}

static inline void
verbs_ud_mailbox_mark(struct verbs_ud_mailbox *mailbox, enum verbs_ud_mailbox_state state)
{
	rte_atomic_store_explicit(&mailbox->state, state, rte_memory_order_release);
}

/* A MAC address in the upper 48 bits. Reads two more bytes. */
static inline uint64_t
verbs_ud_mac(const void *address)
{
	uint64_t bytes;

	memcpy(&bytes, address, sizeof(bytes));
	return rte_le_to_cpu_64(bytes) << 16;
}

static inline size_t
verbs_ud_bucket(uint64_t mac)
{
	/* The factor is 2^64 over the golden ratio. */
	return (mac >> 16) * 0x9e3779b97f4a7c15 >> (64 - VERBS_UD_BUCKET_BITS);
}

/* An entry is written after its peer, so a burst finds a whole address handle. */
static inline uint64_t
verbs_ud_mac_entry(const struct verbs_ud_tables *tables, size_t place)
{
	return rte_atomic_load_explicit(&tables->macs[place], rte_memory_order_acquire);
}

/* The index of the peer that has this address, and the address's place in macs[]; or 0. */
static __rte_always_inline size_t
verbs_ud_find(const struct verbs_ud_tables *tables, uint64_t mac, size_t *place)
{
	const size_t first = verbs_ud_bucket(mac) * VERBS_UD_WAYS;

#pragma GCC unroll 4
	for (size_t way = 0; way < VERBS_UD_WAYS; way++) {
		const uint64_t index = verbs_ud_mac_entry(tables, first + way) ^ mac;

		if (index - 1 < VERBS_UD_PEERS) {
			*place = first + way;
			return index;
		}
	}
	return 0;
}

/* The address has been heard. Writes only if need be, since all Rx queues read the line. */
static inline void
verbs_ud_refresh_mac(struct verbs_ud_tables *tables, size_t place)
{
	RTE_ATOMIC(uint8_t) *lives = &tables->lives[place];

	if (unlikely(rte_atomic_load_explicit(lives, rte_memory_order_relaxed) != VERBS_UD_LIVES))
		rte_atomic_store_explicit(lives, VERBS_UD_LIVES, rte_memory_order_relaxed);
}

#endif
