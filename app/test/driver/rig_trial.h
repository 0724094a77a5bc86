/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends a doubtful packet among good ones, and holds tx_prepare's verdict against what leaves. */

#ifndef TEST_RIG_TRIAL_H
#define TEST_RIG_TRIAL_H

#include "rig.h"

#define TAG 4
#define TUNNEL_KINDS (IP_IN_IP + 1)

extern uint8_t trial_frame[FRAME_MAX_LENGTH];

/* A packet to try, before it is put into mbufs. Its bytes are in trial_frame[]. */
struct trial {
	struct shape shape;
	struct frame_layout at;
	uint32_t length;
	struct rte_mbuf fields; /* only its flags, header lengths and tag */
	bool spoilt;		/* its flags or lengths may not describe its bytes */
};

struct tally {
	unsigned int taken;
	unsigned int segmented;
	unsigned int invalid;
	unsigned int unsupported;
};

bool one_in(uint32_t count);
uint64_t offered_tx_offloads(void);
void trial_open_port(const char *args, uint64_t wanted);

/* The flags and lengths that an application would give the frame, with wrong checksums in it. */
void trial_build(struct trial *trial, struct shape shape);
void trial_ask_for_offloads(struct trial *trial);
void trial_send(const struct trial *trial, struct tally *tally);

/* Sends the packet between two others, and returns tx_prepare's errno for it, or 0. */
int trial_verdict(struct trial *trial);

#endif
