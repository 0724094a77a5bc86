/* SPDX-License-Identifier: BSD-3-Clause */

/* The RDMA side of a port: which UD QPs hear a datagram, and how a WQE becomes one. */

#ifndef SIM_WIRE_DATAGRAM_H
#define SIM_WIRE_DATAGRAM_H

#include "engine/sq.h"
#include "steering/route.h"

/*
 * Sends the payload of a UD WQE to the port's own QPs, to the wire, or both. Returns false after a
 * violation, when its address vector is no good.
 */
bool wire_send_datagram(struct sq *sq, const struct send_wqe *wqe, const uint8_t *payload);

/* Fills in the route, or returns false when the port leaves the datagram to flow steering. */
bool wire_steer_datagram(struct route *route, const struct nic *nic,
			 const struct datagram *datagram);

#endif
