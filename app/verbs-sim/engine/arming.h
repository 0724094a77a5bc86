/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion events. A program arms a CQ to be told of its next completion. */

#ifndef SIM_ENGINE_ARMING_H
#define SIM_ENGINE_ARMING_H

#include "device/channel.h"
#include "device/memory.h"

/* A CQ's requests for a completion event. Both words are as in the arm record. */
struct arming {
	TAILQ_ENTRY(cq) link;
	struct channel *channel;
	uint8_t *uar;
	uint32_t seen;	  /* the arm record when it was last acted on */
	uint32_t request; /* in force while `armed` */
	bool armed;
	bool unmapped;
	uint32_t events;    /* whose two low bits the next request must carry */
	uint32_t solicited; /* how many CQEs there were after the last solicited or failed one */
};

/* Has the CQ send its events to the channel behind this descriptor, whenever it is armed. */
int arming_join_channel(struct cq *cq, int fd);

/* Lets a DevX CQ be armed. Its events go to whoever has subscribed. */
void arming_watch(struct cq *cq);

/* Takes note of new requests, and sends the events that are due. */
void arming_run(struct nic *nic);

void arming_forget_memory(struct nic *nic, struct span memory);

#endif
