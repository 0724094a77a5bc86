/* SPDX-License-Identifier: BSD-3-Clause */

/* A NIC's port: what happens to a frame between the wire and the rings. */

#ifndef SIM_WIRE_H
#define SIM_WIRE_H

#include "engine/engine.h"

/* Hands a frame to the capture file, keep-sent and the cable. */
void wire_send(struct nic *nic, const uint8_t *frame, uint32_t length);
void wire_flush_capture(struct nic *nic);

/* Sends a datagram to the port's own QPs, to the wire, or both. */
void wire_send_datagram(struct nic *nic, const struct datagram *datagram);

/*
 * Returns false when the port's RDMA side leaves the datagram to flow steering. Otherwise gives up
 * to *count deliveries, or the reason for none.
 */
bool wire_steer_datagram(const struct nic *nic, const struct datagram *datagram,
			 struct delivery *deliveries, unsigned int *count, enum counter *otherwise);

/* Offers a raw frame to the port's own queues. Returns true when it stays off the wire. */
bool wire_loop_back(const struct context *sender, const uint8_t *frame, uint32_t length);

/* A frame arrives and cannot wait. Returns whether it was written to a receive buffer. */
bool wire_receive(struct nic *nic, const uint8_t *frame, uint32_t length);

/* Receives frames that were held, or that wait in the inbox. Returns how many. */
unsigned int wire_take_waiting(struct nic *nic);

/* Whether the next send WQE has to wait: for a slow uplink, or because a fault delays it. */
static inline bool
wire_makes_sender_wait(struct nic *nic)
{
	return (nic->card->uplink.kind != UPLINK_NONE &&
		inbox_used(&nic->card->outbox) > INBOX_BYTES / 4) ||
	       nic_delays(nic, FAULT_TX_DELAY);
}

/* Whether the port's MTU lets the frame through. */
static inline bool
wire_carries(struct nic *nic, uint32_t length)
{
	/* The MTU may have grown since this round of the thread began. */
	if (length > nic->interface.mtu + FRAME_OVERHEAD)
		device_read_interfaces();
	return length <= MIN(nic->interface.mtu + FRAME_OVERHEAD, FRAME_MAX);
}

/* Returns the frame as a sender's MAC pads it, in `padded` if it was short. */
static inline const uint8_t *
wire_pad(const uint8_t *frame, uint32_t *length, uint8_t padded[FRAME_MIN])
{
	if (*length >= FRAME_MIN)
		return frame;
	memset(padded, 0, FRAME_MIN);
	if (*length > 0)
		memcpy(padded, frame, *length);
	*length = FRAME_MIN;
	return padded;
}

#endif
