/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * libmlx5 copies a WQE in whole blocks, only to a write-combining register, and to its halves in
 * turn (providers/mlx5/qp.c). A card may execute the copy or the ring's WQE, so they must agree.
 *
 * Here a register is memory, in which a short write leaves the rest of a longer one. So a copy is
 * judged only where it is the one write since the last step, in a register of the queue's own.
 */

#include "engine/blueflame.h"
#include "device/uar.h"

#define SLOT_WORDS (SLOT_SIZE / sizeof(uint64_t))
#define BLOCK_WORDS (WQE_BLOCK_SIZE / sizeof(uint64_t))

/* These three pass over a slot's first word, which doorbell.c takes. */
static bool
holds_copy(const uint64_t *words)
{
	for (size_t i = 1; i < SLOT_WORDS; i++)
		if (__atomic_load_n(&words[i], __ATOMIC_RELAXED) != 0)
			return true;
	return false;
}

static void
wipe(uint64_t *words)
{
	if (!holds_copy(words))
		return;
	for (size_t i = 1; i < SLOT_WORDS; i++)
		__atomic_store_n(&words[i], 0, __ATOMIC_SEQ_CST);
}

static bool
copy_is_true(const struct sq *sq, const uint64_t *words, uint16_t blocks)
{
	uint64_t wqe[SLOT_WORDS] = {0};

	if (blocks > SLOT_SIZE / WQE_BLOCK_SIZE)
		return false;
	for (uint16_t i = 0; i < blocks; i++)
		memcpy(&wqe[i * BLOCK_WORDS], ring_wqe(&sq->ring, sq->seen + i), WQE_BLOCK_SIZE);
	for (size_t i = 1; i < SLOT_WORDS; i++)
		if (__atomic_load_n(&words[i], __ATOMIC_RELAXED) != wqe[i])
			return false;
	return true;
}

static bool
may_share_register(const struct sq *sq, int slot)
{
	const struct sq *other;

	TAILQ_FOREACH(other, &sq->ring.nic->send_queues, link) {
		if (other == sq || other->uar != sq->uar || !ring_is_live(&other->ring))
			continue;
		if (other->doorbell_register == slot / SLOTS_PER_REGISTER ||
		    (other->doorbell_register < 0 && ring_record(&other->ring) != 0))
			return true;
	}
	return false;
}

static void
judge_copy(struct sq *sq, int slot, uint16_t record)
{
	const uint64_t deadline = time_ns(CLOCK_MONOTONIC) + UAR_PATIENCE_NS;

	/* Another thread may be in the middle of the copy, or have gone on to its next. */
	while (!copy_is_true(sq, uar_slot(sq->uar, slot), record - sq->seen)) {
		if (slot != sq->clean_slot || ring_record(&sq->ring) != record ||
		    may_share_register(sq, slot))
			return;
		if (time_ns(CLOCK_MONOTONIC) >= deadline) {
			ring_violation(&sq->ring, sq->seen, "blueflame",
				       "its copy in the UAR differs from the ring's");
			return;
		}
		sleep_ns(UAR_RETRY_NS);
	}
	sq->ring.nic->counters[TX_BLUEFLAME]++;
	if (slot == sq->last_slot)
		ring_violation(
			&sq->ring, sq->seen, "blueflame",
			"it was copied to the same half of the register as the last doorbell");
}

void
blueflame_watch(struct sq *sq, int slot, uint16_t record)
{
	const bool lone = sq_wqe_blocks(sq, sq->seen, record) == (uint16_t)(record - sq->seen);
	const bool copied = slot >= 0 && holds_copy(uar_slot(sq->uar, slot));

	if (copied && sq->uncached) {
		ring_violation(&sq->ring, sq->seen, "blueflame",
			       "it was copied to a UAR that is mapped uncached");
		wipe(uar_slot(sq->uar, slot));
	}
	if (sq->uncached)
		return;
	if (slot < 0 || may_share_register(sq, slot)) {
		blueflame_forget(sq);
		return;
	}
	if (copied && lone)
		judge_copy(sq, slot, record);
	wipe(uar_slot(sq->uar, slot));
	wipe(uar_slot(sq->uar, slot ^ 1));
	/* The write before this one is complete, and the next begins with the record. */
	sq->clean_slot = ring_record(&sq->ring) == record ? slot ^ 1 : -1;
	sq->last_slot = slot;
}

void
blueflame_forget(const struct sq *sq)
{
	struct sq *other;

	TAILQ_FOREACH(other, &sq->ring.nic->send_queues, link) {
		if (other->uar == sq->uar) {
			other->last_slot = -1;
			other->clean_slot = -1;
		}
	}
}
