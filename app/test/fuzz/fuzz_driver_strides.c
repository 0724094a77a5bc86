/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's multi-packet queues. Input: a queue's shape, then what a device and an application
 * do. Each frame of an honest device comes out whole, and stays so for as long as it is held. No
 * device makes the driver leave its buffers, or lose count of their holders.
 */

#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/rx_strided.h"
#include "datapath/mlx5/x86/bursts.h"
#include "driver_rig.h"

#define STEPS_MAX 200
#define WQES 4
#define BUFFERS (WQES + 3)
#define STRIDES_MAX 16
#define FRAMES_MAX (STEPS_MAX * STRIDES_MAX)

enum step {
	STEP_FRAMES,
	STEP_BURST,
	STEP_BURST_AND_KEEP,
	STEP_FREE,
	STEP_ANY_CQE,
	STEP_COUNT,
};

/* Its bytes are its id, and then the lower half of that again and again. */
struct frame {
	uint16_t id;
	uint16_t length;
};

struct run {
	struct input input;
	eth_rx_burst_t burst;
	struct verbs_strided_rxq *rxq;
	rte_be32_t rq_dbrec;
	uint32_t produced; /* CQ slots */
	uint32_t used;	   /* strides */
	uint16_t last_id;
	bool honest;
	uint32_t promised, delivered;
	uint32_t kept_count;
	struct rte_mbuf *kept[POOL_SIZE];
	const struct frame *kept_frames[POOL_SIZE]; /* NULL for those of a lying device */
	struct frame promises[FRAMES_MAX];
};

/* From libc's heap, for ASan's sake. The queue's own hold is never let go. */
static struct verbs_stride_buffer *
make_buffer(const struct verbs_stride_geometry *geometry)
{
	struct verbs_stride_buffer *buffer;
	const size_t strides_at = RTE_CACHE_LINE_ROUNDUP(sizeof(*buffer) + RTE_PKTMBUF_HEADROOM);
	const size_t size = strides_at + RTE_BIT32(geometry->log_strides + geometry->log_size);

	buffer = aligned_alloc(RTE_CACHE_LINE_SIZE, size);
	REQUIRE(buffer != NULL);
	memset(buffer, 0, size);
	buffer->strides = RTE_PTR_ADD(buffer, strides_at);
	rte_mbuf_ext_refcnt_set(&buffer->holders, 1);
	return buffer;
}

static void
open_queue(struct run *run)
{
	static const uint16_t copy_limits[] = {0, 100, 128, ROOM};
	const uint8_t shape = INPUT(&run->input, uint8_t), style = INPUT(&run->input, uint8_t);
	struct rte_mbuf **mbufs;
	struct verbs_queue *queue = rig_queue(sizeof(*run->rxq), VERBS_RX, &mbufs);
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(queue);

	rig_rx_defaults(&rxq->mlx5.base, mbufs, (shape & 8) != 0 ? 4 : 1);
	rxq->geometry = (struct verbs_stride_geometry){WQES, 3 + (shape >> 2 & 1), 6 + (shape & 3)};
	rxq->copy_limit = copy_limits[shape >> 4 & 3];
	rxq->may_lend = shape < 0xc0;
	rxq->buffers = calloc(BUFFERS, sizeof(void *));
	for (; rxq->buffer_count != BUFFERS; rxq->buffer_count++)
		rxq->buffers[rxq->buffer_count] = make_buffer(&rxq->geometry);
	rxq->mlx5.cq = rig_cq(&run->input, WQES << rxq->geometry.log_strides);
	rxq->mlx5.rq = calloc(WQES, 2 * sizeof(rxq->mlx5.rq[0]));
	rxq->mlx5.rq_dbrec = &run->rq_dbrec;
	rig_rx_style(&rxq->mlx5, style);
	if (rxq->mlx5.mini_format == VERBS_MINI_MARK)
		rxq->mlx5.mini_format = VERBS_MINI_HASH;
	verbs_queue_set_flags(queue, VERBS_QUEUE_RX_STRIDED);
	verbs_strided_reclaim(queue);
	verbs_strided_post(queue);
	run->rxq = rxq;
	run->produced = rxq->mlx5.cq.index;
}

static bool
merges(const struct run *run)
{
	return (verbs_queue_flags(&run->rxq->mlx5.base.queue) & VERBS_QUEUE_RX_LRO) != 0;
}

static uint32_t
next_stride(const struct run *run)
{
	return run->used & (RTE_BIT32(run->rxq->geometry.log_strides) - 1);
}

static void
write_bytes(const struct run *run, const struct frame *frame)
{
	const struct verbs_strided_rxq *rxq = run->rxq;
	const uint32_t wqe = (run->used >> rxq->geometry.log_strides) % WQES;
	uint8_t *bytes = (uint8_t *)(uintptr_t)be64toh(rxq->mlx5.rq[2 * wqe + 1].addr);

	bytes += next_stride(run) << rxq->geometry.log_size;
	memset(bytes, frame->id, frame->length);
	memcpy(bytes, &frame->id, sizeof(frame->id));
}

/* Puts a frame into the next strides, or else uses them up. Returns the byte count. */
static uint32_t
use_strides(struct run *run, struct frame *frame)
{
	const struct verbs_stride_geometry *geometry = &run->rxq->geometry;
	const uint32_t left = RTE_BIT32(geometry->log_strides) - next_stride(run);
	const uint8_t size = INPUT(&run->input, uint8_t);
	uint32_t strides;

	*frame = (struct frame){++run->last_id, size < 0xe0 ? 14 + size : (size - 0xdf) * 40};
	strides = RTE_ALIGN_CEIL(frame->length, 1 << geometry->log_size) >> geometry->log_size;
	if (strides > left) {
		frame->length = 0;
		run->used += left;
		return VERBS_CQE_FILLER | left << VERBS_CQE_STRIDES_SHIFT;
	}
	if (run->honest)
		write_bytes(run, frame);
	run->used += strides;
	return strides << VERBS_CQE_STRIDES_SHIFT | frame->length;
}

static bool
has_room(const struct run *run, uint32_t completions)
{
	const struct verbs_mlx5_rxq *mlx5 = &run->rxq->mlx5;
	const uint32_t posted = be32toh(run->rq_dbrec) << run->rxq->geometry.log_strides;
	const bool cq_has_room = completions <= rig_cq_room(&mlx5->cq, run->produced);

	if (posted <= run->used)
		return false;
	REQUIRE(cq_has_room || !run->honest);
	return cq_has_room;
}

/* Up to the end of a WQE, as full CQEs or as a session. With LRO, two may change places. */
static void
write_frames(struct run *run)
{
	const uint8_t choice = INPUT(&run->input, uint8_t);
	const struct verbs_cq *cq = &run->rxq->mlx5.cq;
	struct verbs_mini_cqe minis[STRIDES_MAX];
	struct verbs_cqe cqes[STRIDES_MAX];
	struct frame frames[STRIDES_MAX];
	uint32_t count = 0;

	while (count <= choice % STRIDES_MAX && has_room(run, count + 1) &&
	       (count == 0 || next_stride(run) != 0)) {
		cqes[count] = (struct verbs_cqe){.op_own = MLX5_CQE_RESP_SEND << 4,
						 .wqe_counter = htobe16(next_stride(run))};
		cqes[count].length = htobe32(use_strides(run, &frames[count]));
		minis[count] = (struct verbs_mini_cqe){.length = cqes[count].length};
		count++;
	}
	if (merges(run) && count > 1 && frames[1].length != 0 && (choice & 0x10) != 0) {
		RTE_SWAP(cqes[0], cqes[1]);
		RTE_SWAP(frames[0], frames[1]);
	}
	for (uint32_t i = 0; i < count && run->honest; i++) {
		if (frames[i].length != 0 && frames[i].length <= run->rxq->mlx5.base.wqe_room)
			run->promises[run->promised++] = frames[i];
	}
	if (count > 1 && !merges(run) && (choice & 0x60) != 0) {
		rig_complete_session(cq, run->produced, &cqes[0], minis, count);
	} else {
		for (uint32_t i = 0; i < count; i++)
			rig_complete(cq, run->produced + i, &cqes[i]);
	}
	run->produced += count;
}

static void
write_any_cqe(struct run *run)
{
	const struct verbs_cq *cq = &run->rxq->mlx5.cq;
	struct verbs_cqe cqe = INPUT(&run->input, struct verbs_cqe);

	/* Or hardly any would be near enough to the truth to be of interest. */
	if (cqe.lap < 0xc0) {
		cqe.wqe_counter = htobe16(next_stride(run) + cqe.lap / 0x40);
		cqe.length &= RTE_BE32(VERBS_CQE_FILLER | 0x1f07ff);
	}
	run->honest = false;
	if (rig_cq_room(cq, run->produced) != 0)
		rig_complete(cq, run->produced++, &cqe);
}

static void
require_frame(const struct rte_mbuf *packet, const struct frame *frame)
{
	uint8_t expected[2048], copy[sizeof(expected)];

	memset(expected, frame->id, frame->length);
	memcpy(expected, &frame->id, sizeof(frame->id));
	REQUIRE(packet->pkt_len == frame->length);
	REQUIRE(memcmp(rte_pktmbuf_read(packet, 0, frame->length, copy), expected, frame->length) ==
		0);
}

static bool
has_lacked_mbufs(const struct run *run)
{
	return run->rxq->mlx5.base.queue.ctrl->counters[VERBS_NO_MBUF] != 0;
}

/* Which frame it must be, or NULL. A frame is dropped if there are too few mbufs for its chain. */
static const struct frame *
identify(struct run *run, const struct rte_mbuf *packet)
{
	while (run->delivered != run->promised) {
		const struct frame *frame = &run->promises[run->delivered++];

		if (frame->length <= ROOM || !has_lacked_mbufs(run))
			return frame;
		if (packet->pkt_len == frame->length &&
		    memcmp(rte_pktmbuf_mtod(packet, void *), &frame->id, sizeof(frame->id)) == 0)
			return run->honest ? frame : NULL;
	}
	REQUIRE(!run->honest);
	return NULL;
}

static void
write_around(struct rte_mbuf *packet)
{
	REQUIRE(packet->data_off + packet->data_len <= packet->buf_len);
	memset(packet->buf_addr, 0xee, packet->data_off);
	memset(rte_pktmbuf_mtod_offset(packet, void *, packet->data_len), 0xee,
	       rte_pktmbuf_tailroom(packet));
}

/* Frees the kept packets from this one on. */
static void
free_kept(struct run *run, uint32_t first)
{
	for (uint32_t i = first; i < run->kept_count; i++) {
		if (run->kept_frames[i] != NULL)
			require_frame(run->kept[i], run->kept_frames[i]);
		rte_pktmbuf_free(run->kept[i]);
	}
	run->kept_count = first;
}

static void
receive(struct run *run, bool keep)
{
	const uint16_t limit = INPUT(&run->input, uint8_t) % (RING + 1);
	const uint32_t due = run->promised - run->delivered, first = run->kept_count;
	struct rte_mbuf **packets = malloc(sizeof(void *) * limit + (limit == 0));
	const struct verbs_cq *cq = &run->rxq->mlx5.cq;
	uint16_t count;

	REQUIRE(verbs_strided_rx_waiting(run->rxq, RING) <= verbs_strided_room(run->rxq));
	count = run->burst(run->rxq, packets, limit);
	REQUIRE(count <= limit);
	REQUIRE(!run->honest || has_lacked_mbufs(run) || count == RTE_MIN(limit, due));
	for (uint16_t i = 0; i < count; i++) {
		write_around(packets[i]);
		run->kept_frames[run->kept_count] = identify(run, packets[i]);
		run->kept[run->kept_count++] = packets[i];
	}
	free(packets);
	if (!keep)
		free_kept(run, first);
	/* A false title takes the driver past what the device has written. */
	if ((int32_t)(cq->index - run->produced) > 0)
		run->produced = cq->index;
}

static void
close_queue(struct run *run)
{
	struct verbs_strided_rxq *rxq = run->rxq;
	struct verbs_queue *queue = &rxq->mlx5.base.queue;

	REQUIRE(!run->honest || verbs_queue_state(queue) == VERBS_RUNNING);
	verbs_strided_rx_drain(queue);
	REQUIRE(verbs_rxq_outstanding(&rxq->mlx5.base) <= WQES);
	verbs_strided_reclaim(queue);
	free_kept(run, 0);
	rig_check_pool();
	if (queue->ctrl->counters[VERBS_STRIDES_HELD] != 0)
		reached_goal();
	for (size_t i = 0; i < BUFFERS; i++) {
		REQUIRE(verbs_stride_buffer_is_free(rxq->buffers[i]));
		free(rxq->buffers[i]);
	}
	free(rxq->buffers);
	free(rxq->mlx5.rq);
	rig_free_cq(&rxq->mlx5.cq);
	rig_free_queue(queue, rxq->mlx5.base.mbufs);
}

static void
play(struct input input, eth_rx_burst_t burst)
{
	static struct run run;

	memset(&run, 0, offsetof(struct run, kept));
	run.input = input;
	run.burst = burst;
	run.honest = true;
	open_queue(&run);
	for (int i = 0; i < STEPS_MAX && run.input.left != 0; i++) {
		const enum step step = INPUT(&run.input, uint8_t) % STEP_COUNT;

		if (step == STEP_FRAMES)
			write_frames(&run);
		else if (step == STEP_FREE)
			free_kept(&run, 0);
		else if (step == STEP_ANY_CQE)
			write_any_cqe(&run);
		else
			receive(&run, step == STEP_BURST_AND_KEEP);
	}
	close_queue(&run);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	verbs_ptype_table_init();
	play((struct input){data, size}, verbs_mlx5_rx_burst);
#ifdef VERBS_HAVE_AVX2
	if (__builtin_cpu_supports("avx2"))
		play((struct input){data, size}, verbs_mlx5_rx_burst_avx2);
#endif
	return 0;
}
