/* SPDX-License-Identifier: BSD-3-Clause */

/* The sizes of the frames that a wire carries. */

#ifndef SIM_WIRE_SIZE_H
#define SIM_WIRE_SIZE_H

#include "device/device.h"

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
