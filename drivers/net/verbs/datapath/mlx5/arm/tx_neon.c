/* SPDX-License-Identifier: BSD-3-Clause */

/* The NEON Tx burst: checks four mbufs and writes their data segments in one step. */

#include "datapath/mlx5/arm/bursts.h"
#include "datapath/mlx5/arm/neon.h"
#include "datapath/mlx5/tx_burst.h"

/* Each of these begins a 64-bit word, and refcnt and nb_segs follow data_off in its word. */
static_assert(offsetof(struct rte_mbuf, data_off) % sizeof(uint64_t) == 0, "");
static_assert(offsetof(struct rte_mbuf, data_len) % sizeof(uint64_t) == 0, "");
static_assert(offsetof(struct rte_mbuf, refcnt) == offsetof(struct rte_mbuf, data_off) + 2, "");
static_assert(offsetof(struct rte_mbuf, nb_segs) == offsetof(struct rte_mbuf, data_off) + 4, "");

/* What a simple packet has, in both lanes. */
struct wanted {
	uint64x2_t start;
	uint64x2_t end;
	uint64x2_t pool;
	uint64x2_t flags;
	uint64x2_t flags_mask;
};

/* Two packets, one in each lane. */
struct pair {
	uint64x2_t address;
	uint64x2_t length;
	uint64x2_t odd; /* nonzero unless the packet is simple */
};

/* Two words, each made of these 16-bit parts. */
static __rte_always_inline uint16x8_t
words_of(uint16_t a, uint16_t b, uint16_t c, uint16_t d)
{
	return (uint16x8_t){a, b, c, d, a, b, c, d};
}

/* The word at this offset in two mbufs. Calls share their loads. */
static __rte_always_inline uint64x2_t
gather(struct rte_mbuf *const *packets, size_t offset)
{
	const size_t vector = offset / sizeof(uint64x2_t);
	const uint64x2_t one = ((const uint64x2_t *)packets[0])[vector];
	const uint64x2_t other = ((const uint64x2_t *)packets[1])[vector];

	if (offset % sizeof(uint64x2_t) == 0)
		return vzip1q_u64(one, other);
	return vzip2q_u64(one, other);
}

/* Nonzero unless each has one reference, one segment, and the length of a frame. */
static __rte_always_inline uint64x2_t
odd_counts(uint64x2_t counts, uint64x2_t length)
{
	const uint64x2_t joined = vbslq_u64(vdupq_n_u64(UINT16_MAX), length, counts);
	const uint16x8_t above_least =
		vreinterpretq_u16_u64(joined) - words_of(RTE_ETHER_HDR_LEN, 1, 1, 0);
	const uint16x8_t leeway = words_of(VERBS_MAX_FRAME - RTE_ETHER_HDR_LEN, 0, 0, UINT16_MAX);

	return vreinterpretq_u64_u16(vqsubq_u16(above_least, leeway));
}

static __rte_always_inline struct pair
read_pair(struct rte_mbuf *const *packets, const struct wanted *wanted)
{
	const uint64x2_t counts = gather(packets, offsetof(struct rte_mbuf, data_off));
	const uint64x2_t flags = gather(packets, offsetof(struct rte_mbuf, ol_flags));
	struct pair pair;

	pair.address = gather(packets, offsetof(struct rte_mbuf, buf_addr)) + (counts & UINT16_MAX);
	pair.length = gather(packets, offsetof(struct rte_mbuf, data_len)) & UINT16_MAX;
	pair.odd = odd_counts(counts, pair.length);
	pair.odd |= (flags & wanted->flags_mask) ^ wanted->flags;
	pair.odd |= gather(packets, offsetof(struct rte_mbuf, pool)) ^ wanted->pool;
	pair.odd |= vqsubq_u64(wanted->start, pair.address);
	pair.odd |= vqsubq_u64(pair.address + pair.length, wanted->end);
	return pair;
}

/* `lkey` is in the upper half of each word. */
static __rte_always_inline void
write_pair(void *segments, const struct pair *pair, uint64x2_t lkey)
{
	const uint8x16_t swapped = vrev32q_u8(vreinterpretq_u8_u64(pair->length));

	neon_store_data_segments(segments, vreinterpretq_u64_u8(swapped) | lkey, pair->address);
}

static __rte_always_inline void
fill_by_fours(const struct verbs_txq *txq, struct verbs_tx_run *run)
{
	const size_t limit = run->limit & ~(size_t)3;

	if (limit == 0)
		return;

	const struct verbs_mr_range *range = &txq->lkeys.ranges[0];
	const uint64x2_t lkey = vdupq_n_u64((uint64_t)rte_cpu_to_be_32(range->lkey) << 32);
	const struct wanted wanted = {
		.start = vdupq_n_u64(range->start),
		.end = vdupq_n_u64(range->end),
		.pool = vdupq_n_u64((uintptr_t)txq->pool),
		.flags = vdupq_n_u64(run->flags),
		.flags_mask = vdupq_n_u64(txq->honoured_flags | VERBS_TX_NOT_OWN_BUFFER),
	};
	uint64x2_t bytes = vdupq_n_u64(0);
	size_t done;

	for (done = 0; done != limit; done += 4) {
		struct rte_mbuf *const *four = &run->packets[done];
		const struct pair first = read_pair(&four[0], &wanted);
		const struct pair second = read_pair(&four[2], &wanted);
		const uint32x4_t odd = vreinterpretq_u32_u64(first.odd | second.odd);

		/* A pairwise maximum folds the vector into 64 bits sooner than one across it. */
		if (unlikely(vreinterpretq_u64_u32(vpmaxq_u32(odd, odd))[0] != 0))
			break;
		memcpy(&run->ring[done], four, 4 * sizeof(struct rte_mbuf *));
		write_pair(run->next + done * VERBS_DS_SIZE, &first, lkey);
		write_pair(run->next + (done + 2) * VERBS_DS_SIZE, &second, lkey);
		bytes += first.length + second.length;
	}
	run->bytes = vaddvq_u64(bytes);
	run->count = done;
	run->next += done * VERBS_DS_SIZE;
}

static __rte_noinline uint16_t
send_general(struct verbs_mlx5_txq *txq, struct rte_mbuf **packets, size_t count, size_t taken)
{
	return verbs_tx_burst_general(txq, packets, count, taken, VERBS_TX_EMPW, fill_by_fours);
}

uint16_t
verbs_mlx5_tx_burst_empw_neon(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst_simple(queue, packets, count, fill_by_fours, send_general);
}
