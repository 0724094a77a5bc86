/* SPDX-License-Identifier: BSD-3-Clause */

/* Plays the other ports of a UD segment, in datagrams that the simulator's own code frames. */

#ifndef TEST_RIG_UD_H
#define TEST_RIG_UD_H

/* DPDK and the simulator each define it. */
#undef NS_PER_S

#include "packet/datagram.h"
#include "rig.h"

/* The tag of a port that has one Rx queue. */
#define TAG(qp) (0x10000000 | (qp))
#define NOTICE 0x08000000
#define SEVERAL 0x04000000

/* It has the address 192.0.2.station, or that LID. */
struct peer {
	uint8_t station;
	uint32_t tag;
	bool no_immediate;
	bool no_grh;
};

extern const struct link ud_link;

/*
 * Off, the port sends no notices and knows where test frames go. So nothing comes back to it from
 * the group, and the tests that all links share can count every buffer.
 */
extern bool ud_protocol;

uint32_t ud_qp(uint16_t port_id, uint16_t queue);

/* Sends to a QP of the rig's port, or to its group. Returns how many buffers that filled. */
int ud_deliver(const struct peer *from, uint32_t qp, const void *payload, uint32_t length);

/* The next datagram that the NIC sent, valid until the next call. */
bool ud_take(struct datagram *datagram);

/* Waits until the port's thread has dealt with what bursts have left for it. */
void ud_settle(void);

#endif
