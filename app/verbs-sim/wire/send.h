/* SPDX-License-Identifier: BSD-3-Clause */

/* What happens to a frame between a send queue and the wire. */

#ifndef SIM_WIRE_SEND_H
#define SIM_WIRE_SEND_H

#include "engine/sq.h"

/* Gives a send queue to its port. */
extern const struct sq_ops wire_sq_ops;

/* Hands a frame to the capture file, keep-sent and the cable. */
void wire_send(struct nic *nic, const uint8_t *frame, uint32_t length);

#endif
