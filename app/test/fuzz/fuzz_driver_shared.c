/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's shared Rx queues. Input: a ring's shape, then what a device and an application do.
 * An honest device completes its WQEs in any order, and each frame comes out once, with its own
 * port and bytes. Whatever the device says, each mbuf is freed once.
 */

#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/rx_shared.h"
#include "driver_rig.h"
#include "queue/path.h"

#define STEPS_MAX 200
#define RUN_MAX 8
#define FRAMES_MAX (STEPS_MAX * RUN_MAX)

enum step {
	STEP_BEGIN,
	STEP_COMPLETE,
	STEP_BURST,
	STEP_BURST_AND_KEEP,
	STEP_FREE,
	STEP_LEAVE_OR_JOIN,
	STEP_ANY_CQE,
	STEP_COUNT,
};

struct frame {
	uint16_t wqe; /* which is also what its bytes begin with */
	uint16_t length;
	uint8_t port;
};

struct run {
	struct input input;
	struct verbs_shared_group group;
	struct verbs_shared_ring *shared;
	struct verbs_queue *members[RIG_PORTS];
	rte_be32_t rq_dbrec;
	uint32_t produced;
	uint16_t next_wqe;
	bool honest;
	bool anyone_left;
	uint32_t begun_count, promised, delivered, kept_count;
	struct frame begun[RING]; /* in a buffer, but without a completion so far */
	struct frame promises[FRAMES_MAX];
	struct rte_mbuf *kept[POOL_SIZE];
};

static void
add_member(struct run *run, uint16_t port, bool merges)
{
	struct verbs_member_rxq *member;
	struct rte_mbuf **mbufs;
	struct verbs_queue *queue = rig_queue(sizeof(*member), VERBS_RX, &mbufs);

	member = (struct verbs_member_rxq *)queue;
	rig_rx_defaults(&member->mlx5.base, mbufs, run->shared->ring.base.segments);
	member->mlx5.base.mbuf_init.port = port;
	member->group = &run->group;
	member->shared = run->shared;
	queue->port_id = port;
	verbs_queue_set_flags(queue, VERBS_QUEUE_RX_SHARED | (merges ? VERBS_QUEUE_RX_LRO : 0));
	run->members[port] = queue;
	verbs_shared_rx_ops.start(queue);
}

static void
open_ring(struct run *run)
{
	const size_t size = sizeof(*run->shared) + RING * sizeof(void *);
	const uint8_t shape = INPUT(&run->input, uint8_t);
	struct verbs_shared_ring *shared =
		aligned_alloc(RTE_CACHE_LINE_SIZE, RTE_CACHE_LINE_ROUNDUP(size));
	struct verbs_rxq *ring = &shared->ring.base;

	memset(shared, 0, size);
	ring->queue.size = RING;
	ring->queue.ctrl = &shared->ctrl;
	rig_rx_defaults(ring, shared->mbufs, (shape & 1) != 0 ? 4 : 1);
	ring->refill_batch = RTE_MAX(ring->wqes / 4 >> (shape >> 1 & 3), 1);
	ring->posted = (shape & 8) != 0 ? -ring->wqes : 0;
	ring->consumed = ring->posted;
	shared->posted_at_leave = ring->posted;
	shared->references = 1;
	shared->ring.cq = rig_cq(&run->input, ring->wqes);
	shared->ring.rq = calloc(RING, sizeof(shared->ring.rq[0]));
	shared->ring.rq_dbrec = &run->rq_dbrec;
	pthread_mutex_init(&run->group.lock, NULL);
	run->shared = shared;
	run->produced = shared->ring.cq.index;
	run->next_wqe = ring->posted;
	for (uint16_t port = 0; port < RIG_PORTS; port++)
		add_member(run, port, (shape >> 4 & RTE_BIT32(port)) != 0);
}

static bool
has_joined(const struct run *run, uint8_t port)
{
	return run->shared->members[port] != NULL;
}

static void
begin_frames(struct run *run)
{
	const struct verbs_mlx5_rxq *ring = &run->shared->ring;
	const uint8_t choice = INPUT(&run->input, uint8_t), port = choice / RUN_MAX % RIG_PORTS;

	for (int i = 0; i <= choice % RUN_MAX && has_joined(run, port); i++) {
		const uint32_t slot = (run->next_wqe & (ring->base.wqes - 1)) * ring->base.segments;
		struct frame frame = {.wqe = run->next_wqe, .port = port};

		if (run->next_wqe == be32toh(run->rq_dbrec) || run->begun_count == RING)
			return;
		frame.length = 2 + INPUT(&run->input, uint8_t) * 5 % (ring->base.wqe_room - 1);
		if (run->honest)
			memcpy((void *)(uintptr_t)be64toh(ring->rq[slot].addr), &frame.wqe,
			       sizeof(frame.wqe));
		run->begun[run->begun_count++] = frame;
		run->next_wqe++;
	}
}

static struct verbs_cqe
cqe_of(const struct frame *frame)
{
	return (struct verbs_cqe){
		.op_own = MLX5_CQE_RESP_SEND << 4,
		.length = htobe32(frame->length),
		.user_index = htobe32(frame->port),
		.wqe_counter = htobe16(frame->wqe),
	};
}

static void
write_cqe(struct run *run, const struct verbs_cqe *cqe)
{
	const struct verbs_cq *cq = &run->shared->ring.cq;

	if (rig_cq_room(cq, run->produced) != 0)
		rig_complete(cq, run->produced++, cqe);
	else
		REQUIRE(!run->honest);
}

static void
complete(struct run *run, uint32_t place, bool too_long)
{
	const struct frame frame = run->begun[place];
	struct verbs_cqe cqe = cqe_of(&frame);

	run->begun[place] = run->begun[--run->begun_count];
	if (too_long)
		rig_make_error(&cqe, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	else if (run->honest)
		run->promises[run->promised++] = frame;
	write_cqe(run, &cqe);
}

static void
complete_some(struct run *run)
{
	for (int left = INPUT(&run->input, uint8_t) % RUN_MAX; left >= 0 && run->begun_count != 0;
	     left--) {
		const uint8_t choice = INPUT(&run->input, uint8_t);

		complete(run, choice % run->begun_count, choice >= 0xf0);
	}
}

static void
write_any_cqe(struct run *run)
{
	struct verbs_cqe cqe = INPUT(&run->input, struct verbs_cqe);

	/* Or hardly any would name a member. */
	if (cqe.lap < 0xc0)
		cqe.user_index &= RTE_BE32(0xff000003);
	run->honest = false;
	write_cqe(run, &cqe);
}

/* The frames of a member that leaves are counted as unread, and come out no more. */
static void
leave(struct run *run, uint8_t port)
{
	struct verbs_queue *member = run->members[port];
	const uint64_t unread = member->ctrl->counters[VERBS_UNREAD];
	const uint32_t promised_before = run->promised;
	uint32_t left = run->delivered;

	for (uint32_t i = run->delivered; i < promised_before; i++) {
		if (run->promises[i].port != port)
			run->promises[left++] = run->promises[i];
	}
	run->promised = left;
	run->anyone_left = true;
	verbs_queue_set_flags(member, VERBS_QUEUE_HALTED);
	verbs_shared_rx_ops.drain(member);
	verbs_shared_rx_ops.reclaim(member);
	REQUIRE(!run->honest ||
		member->ctrl->counters[VERBS_UNREAD] - unread == promised_before - left);
}

static void
leave_or_join(struct run *run)
{
	const uint8_t port = INPUT(&run->input, uint8_t) % RIG_PORTS;

	if (has_joined(run, port)) {
		while (run->begun_count != 0)
			complete(run, 0, false);
		leave(run, port);
		return;
	}
	verbs_shared_rx_ops.start(run->members[port]);
	verbs_queue_clear_flags(run->members[port], VERBS_QUEUE_HALTED);
}

static void
require_promised(struct run *run, const struct rte_mbuf *packet)
{
	const struct frame *frame = &run->promises[run->delivered];

	REQUIRE(packet->port < RIG_PORTS && has_joined(run, packet->port));
	if (run->delivered == run->promised) {
		REQUIRE(!run->honest);
		return;
	}
	run->delivered++;
	REQUIRE(packet->port == frame->port && packet->pkt_len == frame->length);
	REQUIRE(memcmp(rte_pktmbuf_mtod(packet, void *), &frame->wqe, sizeof(frame->wqe)) == 0);
}

static void
receive(struct run *run, bool keep)
{
	const uint8_t choice = INPUT(&run->input, uint8_t), port = choice % RIG_PORTS;
	const uint16_t limit = choice / RIG_PORTS % (RING + 1);
	const uint32_t due = has_joined(run, port) ? run->promised - run->delivered : 0;
	struct rte_mbuf **packets = malloc(sizeof(void *) * limit + (limit == 0));
	const uint16_t count = verbs_shared_rx_burst(run->members[port], packets, limit);

	REQUIRE(count <= limit && (!run->honest || count == RTE_MIN(limit, due)));
	/* The driver gives up on a WQE that holds up the whole ring after a member has left. */
	if (run->honest && verbs_shared_ring_is_broken(run->shared)) {
		REQUIRE(run->anyone_left && run->begun_count != 0);
		run->honest = false;
	}
	for (uint16_t i = 0; i < count; i++) {
		require_promised(run, packets[i]);
		if (keep)
			run->kept[run->kept_count++] = packets[i];
		else
			rte_pktmbuf_free(packets[i]);
	}
	free(packets);
}

static void
free_kept(struct run *run)
{
	rte_pktmbuf_free_bulk(run->kept, run->kept_count);
	run->kept_count = 0;
}

static void
close_ring(struct run *run)
{
	struct verbs_mlx5_rxq *ring = &run->shared->ring;

	for (uint8_t port = 0; port < RIG_PORTS; port++) {
		struct verbs_queue *member = run->members[port];

		if (has_joined(run, port))
			leave(run, port);
		if (member->ctrl->counters[VERBS_ERROR_INCONSISTENT] != 0)
			reached_goal();
		rig_free_queue(member, verbs_rxq_of(member)->mbufs);
	}
	REQUIRE(run->shared->references == 1 &&
		verbs_rxq_outstanding(&ring->base) <= ring->base.wqes);
	verbs_rxq_reclaim(&ring->base.queue);
	free_kept(run);
	rig_check_pool();
	rig_free_cq(&ring->cq);
	free(ring->rq);
	free(run->shared);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct run run;

	memset(&run, 0, offsetof(struct run, begun));
	run.input = (struct input){data, size};
	run.honest = true;
	verbs_ptype_table_init();
	open_ring(&run);
	for (int i = 0; i < STEPS_MAX && run.input.left != 0; i++) {
		const enum step step = INPUT(&run.input, uint8_t) % STEP_COUNT;

		if (step == STEP_BEGIN)
			begin_frames(&run);
		else if (step == STEP_COMPLETE)
			complete_some(&run);
		else if (step == STEP_FREE)
			free_kept(&run);
		else if (step == STEP_LEAVE_OR_JOIN)
			leave_or_join(&run);
		else if (step == STEP_ANY_CQE)
			write_any_cqe(&run);
		else
			receive(&run, step == STEP_BURST_AND_KEEP);
	}
	close_ring(&run);
	return 0;
}
