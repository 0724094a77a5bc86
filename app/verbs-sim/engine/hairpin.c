/* SPDX-License-Identifier: BSD-3-Clause */

#include "engine/hairpin.h"
#include "device/limits.h"
#include "engine/rq.h"
#include "engine/sq.h"

/* net_mlx5's guide pairs buffers of 2 KiB to 512 KiB with frames of 512 bytes to 128 KiB. */
#define LOG_LARGEST_FRAMES 2

static uint32_t
strides_of(uint32_t length)
{
	return howmany(length, 1U << HAIRPIN_LOG_STRIDE);
}

static void
drop_first(struct hairpin *hairpin)
{
	hairpin->packets--;
	hairpin->strides -= strides_of(hairpin->frames.first->length);
	device.hairpin_frames--;
	fifo_drop_first(&hairpin->frames);
}

static void
forget_peer(struct hairpin *hairpin)
{
	hairpin->peer = NULL;
	while (hairpin->packets != 0)
		drop_first(hairpin);
}

void
hairpin_unbind(struct hairpin *hairpin)
{
	if (hairpin->peer != NULL)
		forget_peer(hairpin->peer);
	forget_peer(hairpin);
}

enum counter
hairpin_receive(struct hairpin *hairpin, const uint8_t *frame, uint32_t length)
{
	if (hairpin->ring->state != RING_READY || hairpin->peer == NULL ||
	    hairpin->peer->ring->state != RING_READY)
		return RX_DROPPED_NOT_READY;
	if (nic_fault(hairpin->ring->nic, FAULT_QUEUE_FATAL) != NULL) {
		ring_fail(hairpin->ring);
		return RX_DROPPED_ERROR;
	}
	if (length > 1U << (hairpin->log_data_size - LOG_LARGEST_FRAMES))
		return RX_DROPPED_OVERSIZE;
	if (hairpin->packets == 1U << hairpin->log_packets ||
	    hairpin->strides + strides_of(length) >
		    1U << (hairpin->log_data_size - HAIRPIN_LOG_STRIDE) ||
	    !fifo_put(&hairpin->frames, frame, length))
		return RX_DROPPED_NO_BUFFER;
	hairpin->packets++;
	hairpin->strides += strides_of(length);
	device.hairpin_frames++;
	hairpin->ring->nic->counters[RX_HAIRPIN]++;
	return RX_DELIVERED;
}

/*
 * Frames that come round again wait for the next call, so that a loop of cables holds nothing up.
 */
static unsigned int
send_buffered(struct hairpin *hairpin)
{
	const struct sq *sq = CONTAINER_OF(hairpin->peer->ring, struct sq, ring);
	const unsigned int count = hairpin->packets;
	unsigned int sent = 0;

	if (sq->ring.state != RING_READY || (sq->ring.nic->settings->hold & HOLD_TX) != 0)
		return 0;
	for (; sent < count && !sq->ops->must_wait(sq); sent++) {
		sq->ops->send_frame(sq, hairpin->frames.first->data, hairpin->frames.first->length);
		drop_first(hairpin);
	}
	return sent;
}

unsigned int
hairpin_run(void)
{
	static bool running;
	unsigned int sent = 0;
	struct rq *rq;

	if (device.hairpin_frames == 0 || running)
		return 0;
	running = true;
	FOR_EACH_NIC(nic)
		TAILQ_FOREACH(rq, &nic->receive_queues, link)
			if (rq->hairpin.packets != 0)
				sent += send_buffered(&rq->hairpin);
	running = false;
	return sent;
}
