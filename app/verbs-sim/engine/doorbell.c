/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A card starts on a write to a UAR register, which must be the first 8 bytes of the last WQE.
 * Here a register is memory, where writes overwrite each other: the thread goes by the doorbell
 * record alone, and only a stepped device can tell whether each write was there.
 */

#include <inttypes.h>

#include "device/uar.h"
#include "engine/blueflame.h"
#include "engine/doorbell.h"
#include "engine/ring.h"

static void
hand_out(const struct sq *collector, int slot, uint64_t value)
{
	uint32_t number = load_be32((const uint8_t *)&value + 4) >> 8;
	int used_register = slot / SLOTS_PER_REGISTER;
	struct sq *sq;

	TAILQ_FOREACH(sq, &collector->ring.nic->send_queues, link) {
		if (sq->uar != collector->uar)
			continue;
		if (sq->ring.number == number) {
			sq->doorbells[slot] = value;
			sq->doorbell_register = used_register;
		} else if (!ring_number_was_given(number)) {
			sq->stray_doorbell = value;
		} else if (ring_is_live(&sq->ring) && ring_record(&sq->ring) != sq->seen &&
			   (sq->doorbell_register < 0 || sq->doorbell_register == used_register)) {
			sq->overwritten = true;
			sq->overwritten_at = ring_record(&sq->ring);
		}
	}
}

static void
collect(const struct sq *sq)
{
	for (int slot = 0; slot < DOORBELL_SLOTS; slot++) {
		uint64_t *word = uar_slot(sq->uar, slot);

		if (__atomic_load_n(word, __ATOMIC_RELAXED) != 0)
			hand_out(sq, slot, __atomic_exchange_n(word, 0, __ATOMIC_ACQUIRE));
	}
}

static void
clear(struct sq *sq)
{
	memset(sq->doorbells, 0, sizeof(sq->doorbells));
	sq->stray_doorbell = 0;
	sq->overwritten = false;
}

void
doorbell_forget(struct sq *sq)
{
	collect(sq);
	clear(sq);
	blueflame_forget(sq);
}

static uint16_t
last_wqe(const struct sq *sq, uint16_t record)
{
	uint16_t index = sq->seen, next;

	while ((next = index + sq_wqe_blocks(sq, index, record)) != record)
		index = next;
	return index;
}

/* The slot that was given the last WQE's first bytes, or -1. */
static int
rung_slot(const struct sq *sq, uint16_t record)
{
	const uint8_t *wqe = ring_wqe(&sq->ring, last_wqe(sq, record));

	for (int slot = 0; slot < DOORBELL_SLOTS; slot++)
		if (sq->doorbells[slot] != 0 &&
		    memcmp(&sq->doorbells[slot], wqe, sizeof(sq->doorbells[slot])) == 0)
			return slot;
	return -1;
}

static bool
was_rung(const struct sq *sq, uint16_t record)
{
	return rung_slot(sq, record) >= 0 || (sq->overwritten && sq->overwritten_at == record);
}

static void
complain(struct sq *sq, uint16_t record)
{
	uint16_t index = last_wqe(sq, record);
	uint64_t written = sq->stray_doorbell;

	for (int slot = 0; slot < DOORBELL_SLOTS; slot++)
		if (sq->doorbells[slot] != 0)
			written = sq->doorbells[slot];
	sq->missed_doorbell = true;
	if (written == 0)
		ring_violation(&sq->ring, index, "doorbell",
			       "the doorbell record covers it, but the UAR was not written");
	else
		ring_violation(&sq->ring, index, "doorbell",
			       "the UAR was given %016" PRIx64 ", not its first bytes %016" PRIx64,
			       be64toh(written), load_be64(ring_wqe(&sq->ring, index)));
}

static bool
check_record(struct sq *sq, uint16_t record)
{
	struct ring *ring = &sq->ring;

	if (!ring_check_record(ring, record))
		return false;
	if ((uint16_t)(record - ring->head) > (uint16_t)(sq->seen - ring->head))
		return true;
	ring_violation(ring, record, "doorbell", "the doorbell record went back from %u", sq->seen);
	ring_halt(ring);
	return false;
}

/* Returns whether the UAR write came, and leaves the record that it was checked against. */
static bool
await_write(struct sq *sq, uint16_t *record)
{
	uint64_t deadline = device.now_ns + (sq->missed_doorbell ? 0 : UAR_PATIENCE_NS);

	for (;;) {
		collect(sq);
		*record = ring_record(&sq->ring);
		if (!check_record(sq, *record))
			return false;
		if (was_rung(sq, *record))
			return true;
		if (time_ns(CLOCK_MONOTONIC) >= deadline) {
			complain(sq, *record);
			return false;
		}
		sleep_ns(UAR_RETRY_NS);
	}
}

void
doorbell_watch(struct sq *sq)
{
	uint16_t record;
	bool rung;

	if (!ring_is_live(&sq->ring))
		return;
	record = ring_record(&sq->ring);
	if (record == sq->seen)
		return;
	if (device.stepped)
		rung = await_write(sq, &record);
	else
		rung = check_record(sq, record);
	if (rung) {
		sq->announced = record;
		sq->ring.nic->counters[TX_DOORBELLS]++;
		sq->ring.nic->counters[TX_UNCACHED_DOORBELLS] += sq->uncached;
	}
	blueflame_watch(sq, rung && device.stepped ? rung_slot(sq, record) : -1, record);
	sq->seen = record;
	clear(sq);
}
