/* SPDX-License-Identifier: BSD-3-Clause */

/* Executes the WQEs of a send ring, and flushes a failed one. */

#include <infiniband/mlx5dv.h>

#include "device/clock.h"
#include "device/uar.h"
#include "engine/blueflame.h"
#include "engine/cq.h"
#include "engine/cqe.h"
#include "engine/doorbell.h"
#include "engine/sq.h"
#include "packet/checksum.h"
#include "packet/datagram.h"
#include "packet/parse.h"
#include "packet/tso.h"

#define NO_ERROR (-1)
/* A limited queue may make up for this much lost time, since the thread naps. */
#define RATE_CREDIT_NS (2 * NS_PER_MS)

int
sq_check_layout(const struct ring_layout *layout)
{
	return ring_check_layout(layout, WQE_BLOCK_SIZE);
}

void
sq_attach(struct sq *sq, const struct ring_layout *layout, uint8_t *uar, struct object *pd,
	  struct object *cq, const struct sq_ops *ops)
{
	sq->ring = ring_from_layout("SQ", layout, WQE_BLOCK_SIZE, pd, cq);
	sq->ring.record += MLX5_SND_DBR;
	sq->ops = ops;
	sq->domain = pd->context;
	sq->uar = uar;
	sq->doorbell_register = -1;
	sq->uncached = uar_is_uncached(pd->context, uar);
	sq->last_slot = -1;
	sq->clean_slot = -1;
	TAILQ_INSERT_TAIL(&sq->ring.nic->send_queues, sq, link);
}

void
sq_detach(struct sq *sq)
{
	blueflame_forget(sq);
	TAILQ_REMOVE(&sq->ring.nic->send_queues, sq, link);
}

uint16_t
sq_wqe_blocks(const struct sq *sq, uint16_t index, uint16_t end)
{
	struct wqe_control control;
	uint16_t blocks;

	wqe_decode_control(ring_wqe(&sq->ring, index), &control);
	blocks =
		howmany(MIN(control.segments, WQE_SEGMENTS_MAX) * WQE_SEGMENT_SIZE, WQE_BLOCK_SIZE);
	return MIN(MAX(blocks, 1), (uint16_t)(end - index));
}

/* A copy, since a WQE may wrap the ring, and must not change between its check and its use. */
static size_t
fetch(const struct sq *sq, uint16_t index, uint16_t blocks, uint8_t bytes[WQE_BYTES_MAX])
{
	for (uint16_t i = 0; i < blocks; i++)
		memcpy(bytes + (size_t)i * WQE_BLOCK_SIZE, ring_wqe(&sq->ring, index + i),
		       WQE_BLOCK_SIZE);
	return (size_t)blocks * WQE_BLOCK_SIZE;
}

static struct wqe_limits
limits_of(const struct sq *sq)
{
	const struct nic *nic = sq->ring.nic;

	return (struct wqe_limits){
		.datagrams = sq->datagrams,
		.empw = nic_has(nic, CAP_EMPW),
		.tso = nic_has(nic, CAP_TSO),
		.checksum = nic_has(nic, CAP_CSUM),
		.insert_vlan = settings_model(nic->settings)->inserts_vlan,
		.geneve = nic_has(nic, CAP_GENEVE),
		.wait_on_time = nic_has(nic, CAP_WAIT_ON_TIME),
		.software_parser = sq->software_parser && nic_has(nic, CAP_SOFTWARE_PARSER),
		.inline_header = settings_inline_header(nic->settings),
	};
}

/* Turns every pointer piece into bytes, so that nothing of a WQE with a bad key is sent. */
static bool
resolve(const struct sq *sq, struct send_wqe *wqe)
{
	for (uint32_t i = 0; i < wqe->piece_count; i++) {
		struct wqe_piece *piece = &wqe->pieces[i];

		if (piece->bytes == NULL)
			piece->bytes = ring_translate(&sq->ring, piece->key, piece->address,
						      piece->length, false);
		if (piece->bytes == NULL)
			return false;
	}
	return true;
}

static uint32_t
gather(const struct wqe_piece *pieces, uint32_t count, uint8_t *frame)
{
	uint32_t length = 0;

	for (uint32_t i = 0; i < count; i++) {
		memcpy(frame + length, pieces[i].bytes, pieces[i].length);
		length += pieces[i].length;
	}
	return length;
}

static int
send_datagram(struct sq *sq, const struct send_wqe *wqe)
{
	static uint8_t payload[DATAGRAM_PAYLOAD_MAX];

	gather(wqe->pieces, wqe->piece_count, payload);
	if (!sq->ops->send_datagram(sq, wqe, payload))
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	return NO_ERROR;
}

static int
send_frame(const struct sq *sq, const struct send_wqe *wqe, const struct wqe_piece *pieces,
	   uint32_t count)
{
	static uint8_t buffer[VLAN_TAG_SIZE + FRAME_MAX];
	uint8_t *frame = buffer + VLAN_TAG_SIZE;
	uint32_t length = gather(pieces, count, frame);

	if (wqe->insert_vlan) {
		frame = memmove(buffer, frame, MAC_PAIR_SIZE);
		store_be16(frame + MAC_PAIR_SIZE, ETH_P_8021Q);
		store_be16(frame + MAC_PAIR_SIZE + 2, wqe->vlan_tci);
		length += VLAN_TAG_SIZE;
	}
	/* After the tag, which net_mlx5 counts in the software parser's offsets. */
	if (wqe->checksum_flags != 0 &&
	    !checksum_fill(frame, length, wqe->checksum_flags, &wqe->hints)) {
		ring_violation(&sq->ring, sq->ring.head, "malformed-wqe",
			       "its software parser offsets and flags do not fit the frame");
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	}
	sq->ops->send_frame(sq, frame, length);
	return NO_ERROR;
}

static int
send_segments(struct sq *sq, const struct send_wqe *wqe)
{
	static uint8_t whole[WQE_BYTES_MAX + TSO_BYTES_MAX], frame[FRAME_MAX];
	struct tso tso = {
		.data = whole,
		.length = gather(wqe->pieces, wqe->piece_count, whole),
		.header_length = wqe->header_length,
		.mss = wqe->mss,
		.hints = wqe->hints,
		.inner = (wqe->checksum_flags & (CHECKSUM_INNER_L3 | CHECKSUM_INNER_L4)) != 0,
	};
	uint32_t count = tso_prepare(&tso);

	if (count == 0) {
		ring_violation(&sq->ring, sq->ring.head, "malformed-wqe",
			       "the %u inline bytes of a TSO do not end with its TCP header",
			       wqe->header_length);
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	}
	for (uint32_t i = 0; i < count; i++) {
		uint32_t length = tso_segment(&tso, i, frame);

		checksum_fill(frame, length, wqe->checksum_flags, &wqe->hints);
		sq->ops->send_frame(sq, frame, length);
	}
	return NO_ERROR;
}

/* Returns a syndrome, or NO_ERROR. */
static int
execute(struct sq *sq, const uint8_t *bytes, size_t size, struct send_wqe *wqe)
{
	struct ring *ring = &sq->ring;
	struct wqe_limits limits = limits_of(sq);
	const struct fault *fault;
	struct wqe_error error;

	if (!wqe_decode(bytes, size, &limits, wqe, &error)) {
		ring_violation(ring, ring->head, error.rule, "%s", error.why.text);
		return error.syndrome;
	}
	if (wqe->control.index != ring->head || wqe->control.queue_number != ring->number) {
		ring_violation(ring, ring->head, "malformed-wqe",
			       "it says that it is WQE %u of SQ 0x%x", wqe->control.index,
			       wqe->control.queue_number);
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	}
	if (wqe->control.opcode == OPCODE_WAIT && ring->real_time &&
	    (uint32_t)wqe->wait_time >= NS_PER_S) {
		ring_violation(ring, ring->head, "malformed-wqe",
			       "it waits for %u nanoseconds past a second, on the real-time clock",
			       (uint32_t)wqe->wait_time);
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	}
	if (!resolve(sq, wqe))
		return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
	fault = nic_fault(ring->nic, FAULT_TX_ERROR);
	if (fault != NULL)
		return (int)fault->value;
	if (sq->datagrams && wqe->control.opcode != MLX5_OPCODE_NOP)
		return send_datagram(sq, wqe);
	if (wqe->control.opcode == MLX5_OPCODE_TSO)
		return send_segments(sq, wqe);
	if (wqe->control.opcode == MLX5_OPCODE_SEND)
		return send_frame(sq, wqe, wqe->pieces, wqe->piece_count);
	for (uint32_t i = 0; i < wqe->piece_count; i++) {
		int syndrome = send_frame(sq, wqe, &wqe->pieces[i], 1);

		if (syndrome != NO_ERROR)
			return syndrome;
	}
	return NO_ERROR;
}

static void
write_error(struct sq *sq, uint16_t index, const struct wqe_control *control, uint8_t syndrome)
{
	struct cqe cqe = ring_cqe(&sq->ring, index, MLX5_CQE_REQ_ERR, control->opcode, syndrome);

	sq->error_reported = true;
	cq_write(sq->ring.cq, &cqe);
}

static void
write_completion(struct ring *ring, const struct wqe_control *control)
{
	struct cqe cqe = ring_cqe(ring, ring->head, MLX5_CQE_REQ, control->opcode, 0);
	const struct fault *fault = nic_fault(ring->nic, FAULT_TX_OPCODE);

	if (fault != NULL)
		cqe.op_own = fault->value << 4;
	ring->nic->counters[TX_COMPLETIONS]++;
	cq_write(ring->cq, &cqe);
}

static void
charge_rate(struct sq *sq, uint32_t bytes)
{
	if (sq->rate_limit != 0)
		sq->next_send_ns = MAX(sq->next_send_ns, device.now_ns - RATE_CREDIT_NS) +
				   (uint64_t)bytes * CHAR_BIT * NS_PER_MS / sq->rate_limit;
}

/*
 * Whether the first WQE is a WAIT that holds the queue. Only the bits of the mask are compared, so
 * half of their cycle counts as the future, and the other half as the past.
 */
static bool
waits_for_time(struct sq *sq)
{
	const struct ring *ring = &sq->ring;
	struct wqe_control control;
	struct wqe_limits limits;
	struct wqe_error error;
	struct send_wqe wqe;

	wqe_decode_control(ring_wqe(ring, ring->head), &control);
	if (control.opcode != OPCODE_WAIT)
		return false;
	limits = limits_of(sq);
	if (!wqe_decode(ring_wqe(ring, ring->head), WQE_BLOCK_SIZE, &limits, &wqe, &error) ||
	    (ring->real_time && (uint32_t)wqe.wait_time >= NS_PER_S))
		return false;
	if (((clock_read(ring->nic, ring->real_time) - wqe.wait_time) & wqe.wait_mask) >
	    wqe.wait_mask / 2) {
		sq->waiting = true;
		return true;
	}
	ring->nic->counters[TX_WAITS]++;
	ring->nic->counters[TX_WAITS_LATE] += !sq->waiting;
	sq->waiting = false;
	return false;
}

static void
run_one(struct sq *sq)
{
	struct ring *ring = &sq->ring;
	uint16_t blocks = sq_wqe_blocks(sq, ring->head, sq->announced);
	uint8_t bytes[WQE_BYTES_MAX];
	struct send_wqe wqe;
	int syndrome = execute(sq, bytes, fetch(sq, ring->head, blocks, bytes), &wqe);

	charge_rate(sq, wqe.length);
	ring->nic->counters[TX_WQES]++;
	ring->nic->counters[TX_DESCRIPTOR_BYTES] += (uint64_t)blocks * WQE_BLOCK_SIZE;
	if (syndrome != NO_ERROR) {
		ring->nic->counters[TX_ERRORS]++;
		/* Not ring_set_state(): a UD QP goes on receiving after a send error. */
		ring->state = RING_ERROR;
		write_error(sq, ring->head, &wqe.control, syndrome);
	} else if (wqe.control.mode >= COMPLETE_ALWAYS) {
		write_completion(ring, &wqe.control);
	}
	ring->head += blocks;
}

/* Whether the WQE that the flush has just passed gets a CQE. */
static bool
flush_is_reported(const struct sq *sq, const struct wqe_control *control)
{
	if (sq->ring.nic->settings->flush == FLUSH_ONE)
		return sq->ring.head == sq->announced;
	return control->mode != COMPLETE_ON_FIRST_ERROR || !sq->error_reported;
}

static void
flush(struct sq *sq)
{
	struct ring *ring = &sq->ring;

	if (ring->nic->settings->flush == FLUSH_NONE)
		return;
	while (ring->head != sq->announced) {
		uint16_t index = ring->head;
		struct wqe_control control;

		wqe_decode_control(ring_wqe(ring, index), &control);
		ring->head += sq_wqe_blocks(sq, index, sq->announced);
		ring->nic->counters[TX_FLUSHED]++;
		if (flush_is_reported(sq, &control))
			write_error(sq, index, &control, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	}
}

unsigned int
sq_run(struct sq *sq)
{
	struct ring *ring = &sq->ring;
	unsigned int executed = 0;

	doorbell_watch(sq);
	if (!ring_is_live(ring) || (ring->nic->settings->hold & HOLD_TX) != 0)
		return 0;
	while (ring->state == RING_READY && ring->head != sq->announced &&
	       (sq->rate_limit == 0 || device.now_ns >= sq->next_send_ns) &&
	       !sq->ops->must_wait(sq) && !waits_for_time(sq)) {
		if (ring->cq->failed || nic_fault(ring->nic, FAULT_QUEUE_FATAL) != NULL) {
			ring_fail(ring);
			break;
		}
		run_one(sq);
		executed++;
	}
	if (ring->cq->failed)
		ring_fail(ring);
	if (ring->state == RING_ERROR)
		flush(sq);
	return executed;
}

/* When stepped, work that no step has seen is still in flight: that is how a test leaves some. */
void
sq_catch_up(struct sq *sq)
{
	/* A hairpin SQ has no ring of the program's. */
	if (sq->ring.cq == NULL)
		return;
	if (device.stepped)
		doorbell_watch(sq);
	else
		sq_run(sq);
}

void
sq_move(struct sq *sq, enum ring_state state)
{
	ring_set_state(&sq->ring, state);
	/* The kernel gives the rate's entry back (hw/mlx5/qp.c). */
	if (state != RING_READY)
		sq->rate_limit = 0;
	if (state == RING_ERROR) {
		sq_run(sq);
	} else if (state == RING_RESET) {
		sq->seen = 0;
		sq->announced = 0;
		sq->error_reported = false;
		sq->waiting = false;
		doorbell_forget(sq);
	}
}

bool
sq_addresses(const struct sq *sq, struct span memory)
{
	const struct wqe_limits limits = limits_of(sq);
	uint16_t end = sq->ring.head + ring_outstanding(&sq->ring);
	uint8_t bytes[WQE_BYTES_MAX];
	struct wqe_error error;
	struct send_wqe wqe;
	uint16_t blocks;

	for (uint16_t index = sq->ring.head; index != end; index += blocks) {
		blocks = sq_wqe_blocks(sq, index, end);
		/* Of a malformed WQE, the pieces before the flaw still count. */
		wqe_decode(bytes, fetch(sq, index, blocks, bytes), &limits, &wqe, &error);
		for (const struct wqe_piece *piece = wqe.pieces;
		     piece < wqe.pieces + wqe.piece_count; piece++)
			if (piece->bytes == NULL &&
			    key_reaches(piece->key, piece->address, piece->length, memory))
				return true;
	}
	return false;
}
