/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's receive paths. Input: a queue's shape, then what a device and an application do.
 * The plain and the AVX2 path each get all of it, and must give the same. For as long as the
 * device is honest, that is also what the device wrote.
 */

#include "datapath/mlx5/ptype_table.h"
#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/x86/bursts.h"
#include "driver_rig.h"

#define STEPS_MAX 200
#define PACKETS_MAX (STEPS_MAX * RING)
#define FRAME_BYTES_MAX 128

enum step {
	STEP_PACKET,
	STEP_SESSION,
	STEP_BURST,
	STEP_BURST_AND_KEEP,
	STEP_FREE,
	STEP_ERROR,
	STEP_ANY_CQE,
	STEP_COUNT,
};

struct packet_seen {
	struct verbs_rx_fields fields;
	uint64_t timestamp;
	uint64_t lro_lengths;
	uint32_t mark;
	uint32_t step;
};

struct outcome {
	uint32_t count;
	uint32_t waiting[STEPS_MAX];
	uint64_t counters[VERBS_COUNTERS];
	struct packet_seen packets[PACKETS_MAX];
};

struct run {
	struct input input;
	eth_rx_burst_t burst;
	struct outcome *outcome;
	struct verbs_mlx5_rxq *rxq;
	rte_be32_t rq_dbrec;
	uint32_t step;
	uint32_t produced;	  /* CQ slots */
	uint32_t filled, cleared; /* WQEs */
	bool honest;
	uint32_t promised;
	uint64_t bytes;
	uint32_t kept_count;
	struct rte_mbuf *kept[POOL_SIZE];
	struct verbs_mini_cqe promises[PACKETS_MAX];
};

static uint8_t *
buffer_of(const struct verbs_mlx5_rxq *rxq, uint32_t wqe, uint32_t segment)
{
	uint32_t slot = (wqe & (rxq->base.wqes - 1)) * rxq->base.segments + segment;
	const struct mlx5_wqe_data_seg *posted = &rxq->rq[slot];
	uint8_t *buffer = (uint8_t *)(uintptr_t)rte_be_to_cpu_64(posted->addr);

	REQUIRE(posted->byte_count == RTE_BE32(ROOM) && posted->lkey == RTE_BE32(LKEY));
	REQUIRE(buffer == (uint8_t *)rxq->base.mbufs[slot]->buf_addr + RTE_PKTMBUF_HEADROOM);
	return buffer;
}

/* The two paths draw mbufs in different orders, so what those held before must not count. */
static void
clear_new_buffers(struct run *run)
{
	const struct verbs_mlx5_rxq *rxq = run->rxq;

	REQUIRE(rxq->base.posted - rxq->base.consumed <= rxq->base.wqes);
	REQUIRE(rte_be_to_cpu_32(run->rq_dbrec) == (uint16_t)rxq->base.posted);
	for (; run->cleared != rxq->base.posted; run->cleared++)
		for (uint32_t segment = 0; segment < rxq->base.segments; segment++)
			memset(buffer_of(rxq, run->cleared, segment), 0, ROOM);
}

static void
open_queue(struct run *run)
{
	uint8_t shape = INPUT(&run->input, uint8_t), offloads = INPUT(&run->input, uint8_t);
	struct rte_mbuf **mbufs;
	struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(rig_queue(sizeof(*rxq), VERBS_RX, &mbufs));

	rig_rx_defaults(&rxq->base, mbufs, (shape & 7) == 7 ? 4 : 1);
	rxq->base.refill_batch = RTE_MAX(rxq->base.wqes / 4 >> (shape >> 3 & 3), 1);
	rxq->base.data_offset =
		(shape & 32) != 0 ? 0 : sizeof(struct rte_mbuf) + RTE_PKTMBUF_HEADROOM;
	rxq->base.checksums = offloads & VERBS_CHECK_ALL;
	rxq->base.exact_types = (offloads & 8) != 0;
	rxq->base.timestamp_offset =
		(offloads & 48) == 48 ? (int)offsetof(struct rte_mbuf, dynfield1) + 4 : -1;
	rxq->base.mbuf_init.ol_flags = (offloads & 64) != 0 ? RTE_MBUF_F_RX_RSS_HASH : 0;
	if ((offloads & 16) != 0)
		verbs_queue_set_flags(&rxq->base.queue, VERBS_QUEUE_RX_METADATA);
	rxq->cq = rig_cq(&run->input, rxq->base.wqes << (shape >> 7));
	rig_rx_style(rxq, INPUT(&run->input, uint8_t));
	if (rxq->mini_format != VERBS_MINI_HASH)
		rxq->base.mbuf_init.ol_flags = 0;
	rxq->rq = calloc(RING, sizeof(rxq->rq[0]));
	rxq->rq_dbrec = &run->rq_dbrec;
	rxq->base.consumed = (shape & 64) != 0 ? -rxq->base.wqes : 0;
	rxq->base.posted = rxq->base.consumed;
	run->rxq = rxq;
	run->produced = rxq->cq.index;
	run->filled = rxq->base.posted;
	run->cleared = rxq->base.posted;
	verbs_mlx5_rx_refill(&rxq->base.queue);
	clear_new_buffers(run);
}

static uint32_t
free_slots(const struct run *run)
{
	return rig_cq_room(&run->rxq->cq, run->produced);
}

/* A card whose CQ is full while it has a buffer overruns the CQ. */
static uint32_t
free_buffers(const struct run *run)
{
	uint32_t count = run->rxq->base.posted - run->filled;

	REQUIRE(!run->honest || count <= free_slots(run));
	return RTE_MIN(count, free_slots(run));
}

static struct verbs_mini_cqe
fill_buffer(struct run *run, size_t bytes)
{
	struct verbs_mini_cqe mini = {.hash = INPUT(&run->input, uint8_t) * 0x01020304U};

	mini.length = rte_cpu_to_be_32(INPUT(&run->input, uint16_t) %
				       (ROOM * run->rxq->base.segments + 1));
	input_read(&run->input, buffer_of(run->rxq, run->filled++, 0), bytes);
	if (run->honest)
		run->promises[run->promised++] = mini;
	return mini;
}

static struct verbs_cqe
read_good_cqe(struct input *input)
{
	struct verbs_cqe cqe = {.op_own = MLX5_CQE_RESP_SEND << 4};

	cqe.tunnel = INPUT(input, uint8_t);
	cqe.headers = INPUT(input, uint16_t);
	cqe.vlan_tci = INPUT(input, uint16_t);
	cqe.flow_tag = INPUT(input, uint32_t);
	cqe.timestamp = cqe.flow_tag * UINT64_C(0x100000001);
	cqe.lro_segments = cqe.tunnel >> 6;
	return cqe;
}

static void
write_packet(struct run *run)
{
	struct verbs_cqe cqe = read_good_cqe(&run->input);
	struct verbs_mini_cqe mini;

	if (free_buffers(run) == 0)
		return;
	mini = fill_buffer(run, INPUT(&run->input, uint8_t) % FRAME_BYTES_MAX);
	cqe.hash = mini.hash;
	cqe.length = mini.length;
	rig_complete(&run->rxq->cq, run->produced++, &cqe);
}

static bool
compresses(const struct verbs_rxq *rxq)
{
	return rxq->timestamp_offset < 0 &&
	       (verbs_queue_flags(&rxq->queue) & VERBS_QUEUE_RX_LRO) == 0;
}

static void
write_session(struct run *run)
{
	const struct verbs_mlx5_rxq *rxq = run->rxq;
	struct verbs_cqe title = read_good_cqe(&run->input);
	uint32_t count = INPUT(&run->input, uint8_t), buffers = free_buffers(run);
	const uint32_t promised = run->promised;
	struct verbs_mini_cqe minis[RING];

	count = RTE_MIN(count, buffers);
	if (count < 2 || !compresses(&rxq->base))
		return;
	for (uint32_t i = 0; i < count; i++) {
		minis[i] = fill_buffer(run, 0);
		if (rxq->mini_format == VERBS_MINI_HASH || (rxq->cq.enhanced && i == 0))
			continue;
		/* What stands for the hash is then a mark or the headers. */
		if (run->honest)
			run->promises[run->promised - 1].hash = 0;
		if (rxq->mini_format == VERBS_MINI_MARK)
			minis[i].length |= minis[i].hash & RTE_BE32(0xff000000);
	}
	/* These bits mean nothing to the driver. With them, all the frames were too long. */
	if (title.tunnel >= 0xe0) {
		rig_make_error(&title, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
		run->promised = promised;
	}
	rig_complete_session(&rxq->cq, run->produced, &title, minis, count);
	run->produced += count;
}

static void
write_unusual(struct run *run, enum step step)
{
	struct verbs_cqe cqe = {.op_own = MLX5_CQE_RESP_ERR << 4};
	uint8_t *syndrome = (uint8_t *)&cqe + offsetof(struct mlx5_err_cqe, syndrome);

	if (step == STEP_ERROR)
		*syndrome = INPUT(&run->input, uint8_t);
	else
		cqe = INPUT(&run->input, struct verbs_cqe);
	if (step == STEP_ERROR ? free_buffers(run) == 0 : free_slots(run) == 0)
		return;
	/* A frame that is too long costs its buffer and no more. */
	if (step != STEP_ERROR || *syndrome != MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR)
		run->honest = false;
	run->filled += run->filled != run->rxq->base.posted;
	rig_complete(&run->rxq->cq, run->produced++, &cqe);
}

static void
note_packet(struct run *run, const struct rte_mbuf *packet)
{
	uint32_t index = run->outcome->count++, length = 0, segments = 0;
	struct packet_seen *seen = &run->outcome->packets[index];
	int stamp_at = run->rxq->base.timestamp_offset;

	*seen = (struct packet_seen){.step = run->step};
	memcpy(&seen->fields, (const char *)packet + VERBS_RX_FIELDS_OFFSET, sizeof(seen->fields));
	if ((packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0)
		seen->mark = packet->hash.fdir.hi;
	if ((packet->ol_flags & RTE_MBUF_F_RX_LRO) != 0) {
		REQUIRE(packet->l2_len + packet->l3_len + packet->l4_len <= packet->data_len);
		seen->lro_lengths = rte_mbuf_tx_offload(packet->l2_len, packet->l3_len,
							packet->l4_len, packet->tso_segsz, 0, 0, 0);
	}
	/* With timestamps on, no CQ compresses, so only a lying device's sessions lack them. */
	if (stamp_at >= 0 && index < run->promised)
		seen->timestamp = *RTE_MBUF_DYNFIELD(packet, stamp_at, const uint64_t *);
	for (const struct rte_mbuf *part = packet; part != NULL; part = part->next) {
		length += part->data_len;
		REQUIRE(++segments <= run->rxq->base.segments);
	}
	REQUIRE(length == packet->pkt_len && segments == packet->nb_segs);
	run->bytes += length;
	REQUIRE(index < run->promised || !run->honest);
	if (index < run->promised) {
		REQUIRE(length == rte_be_to_cpu_32(run->promises[index].length));
		REQUIRE(packet->hash.rss == rte_be_to_cpu_32(run->promises[index].hash));
	}
}

static void
receive(struct run *run, bool keep)
{
	uint16_t limit = INPUT(&run->input, uint8_t) % (RING + 1), count;
	struct rte_mbuf **packets = malloc(sizeof(struct rte_mbuf *) * limit + (limit == 0));
	struct verbs_mlx5_rxq *rxq = run->rxq;
	uint32_t due = run->promised - run->outcome->count;

	run->outcome->waiting[run->step] = verbs_mlx5_rx_waiting(rxq, RING);
	count = run->burst(rxq, packets, limit);
	REQUIRE(count <= limit && (!run->honest || count == RTE_MIN(limit, due)));
	for (uint16_t i = 0; i < count; i++) {
		note_packet(run, packets[i]);
		if (keep)
			run->kept[run->kept_count++] = packets[i];
	}
	if (!keep)
		rte_pktmbuf_free_bulk(packets, count);
	free(packets);
	/* A false title takes the driver past what the device has written. */
	if ((int32_t)(rxq->cq.index - run->produced) > 0)
		run->produced = rxq->cq.index;
	if ((int32_t)(rxq->base.consumed - run->filled) > 0)
		run->filled = rxq->base.consumed;
	clear_new_buffers(run);
}

static void
free_kept(struct run *run)
{
	rte_pktmbuf_free_bulk(run->kept, run->kept_count);
	run->kept_count = 0;
}

static void
close_queue(struct run *run)
{
	struct verbs_mlx5_rxq *rxq = run->rxq;
	const uint64_t *counters = rxq->base.queue.ctrl->counters;

	verbs_mlx5_rx_drain(&rxq->base.queue);
	REQUIRE(rxq->base.posted - rxq->base.consumed <= rxq->base.wqes);
	REQUIRE(!run->honest || counters[VERBS_UNREAD] == run->promised - run->outcome->count);
	verbs_mlx5_rx_reclaim(&rxq->base.queue);
	free_kept(run);
	rig_check_pool();
	REQUIRE(rxq->base.queue.packets == run->outcome->count &&
		rxq->base.queue.bytes == run->bytes);
	memcpy(run->outcome->counters, counters, sizeof(run->outcome->counters));
	if (counters[VERBS_ERROR_UNKNOWN_SYNDROME] != 0)
		reached_goal();
	rig_free_cq(&rxq->cq);
	free(rxq->rq);
	rig_free_queue(&rxq->base.queue, rxq->base.mbufs);
}

static void
play(struct input input, eth_rx_burst_t burst, struct outcome *outcome)
{
	static struct run run;

	memset(&run, 0, offsetof(struct run, promises));
	memset(outcome, 0, offsetof(struct outcome, packets));
	run.input = input;
	run.burst = burst;
	run.outcome = outcome;
	run.honest = true;
	open_queue(&run);
	for (; run.input.left != 0 && run.step < STEPS_MAX; run.step++) {
		enum step step = INPUT(&run.input, uint8_t) % STEP_COUNT;

		if (step == STEP_PACKET)
			write_packet(&run);
		else if (step == STEP_SESSION)
			write_session(&run);
		else if (step == STEP_BURST || step == STEP_BURST_AND_KEEP)
			receive(&run, step == STEP_BURST_AND_KEEP);
		else if (step == STEP_FREE)
			free_kept(&run);
		else
			write_unusual(&run, step);
	}
	close_queue(&run);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct outcome plain;

	verbs_ptype_table_init();
	play((struct input){data, size}, verbs_mlx5_rx_burst, &plain);
#ifdef VERBS_HAVE_AVX2
	static struct outcome vector;

	if (!__builtin_cpu_supports("avx2"))
		return 0;
	play((struct input){data, size}, verbs_mlx5_rx_burst_avx2, &vector);
	REQUIRE(plain.count == vector.count);
	REQUIRE(memcmp(plain.packets, vector.packets, plain.count * sizeof(plain.packets[0])) == 0);
	REQUIRE(memcmp(plain.waiting, vector.waiting, sizeof(plain.waiting)) == 0);
	REQUIRE(memcmp(plain.counters, vector.counters, sizeof(plain.counters)) == 0);
#endif
	return 0;
}
