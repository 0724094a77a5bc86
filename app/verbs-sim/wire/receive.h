/* SPDX-License-Identifier: BSD-3-Clause */

/* What happens to a frame between the wire and the receive queues. */

#ifndef SIM_WIRE_RECEIVE_H
#define SIM_WIRE_RECEIVE_H

#include "engine/sq.h"

/* A frame arrives and cannot wait. Returns whether it was written to a receive buffer. */
bool wire_receive(struct nic *nic, const uint8_t *frame, uint32_t length);

/* Receives frames that were held, or that wait in the inbox. Returns how many. */
unsigned int wire_take_waiting(struct nic *nic);

/* Offers a raw frame to the port's own queues. Returns true when it stays off the wire. */
bool wire_loop_back(const struct sq *sender, const uint8_t *frame, uint32_t length);

#endif
