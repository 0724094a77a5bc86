/* SPDX-License-Identifier: BSD-3-Clause */

/* Faults that a test asks for. They are the device's doing, so none is a violation. */

#ifndef SIM_COMMON_FAULT_H
#define SIM_COMMON_FAULT_H

#include "common/names.h"
#include "common/util.h"

enum fault_kind {
	FAULT_RX_ERROR,
	FAULT_TX_ERROR,
	FAULT_RX_OPCODE,
	FAULT_TX_OPCODE,
	FAULT_CQ_ERROR,
	FAULT_QUEUE_FATAL,
	FAULT_CALL_ERROR,
	FAULT_RX_LOSS,
	FAULT_TX_LOSS,
	FAULT_RX_OVERRUN,
	FAULT_RX_DELAY,
	FAULT_TX_DELAY,
	FAULT_KIND_COUNT,
};

struct fault {
	bool armed;
	uint32_t after;
	uint32_t count; /* firings left; 0 is for ever */
	uint32_t value; /* a syndrome, an opcode, an errno or milliseconds */
	enum call call; /* CALL_COUNT is any call that destroys nothing */
	uint32_t one_in;
	uint64_t random;
	uint64_t delay_end_ns; /* 0 unless the fault keeps something waiting */
};

struct faults {
	struct fault pending[FAULT_KIND_COUNT];
	bool link_cut;
	bool firmware_failed;
	bool unplugged;
	uint32_t removals; /* how often it has been unplugged */
};

static inline bool
faults_darken_port(const struct faults *faults)
{
	return faults->link_cut || faults->firmware_failed || faults->unplugged;
}

/* Changes nothing when it fails. */
int faults_arm(struct faults *faults, const char *text, struct message *why);

/* Draws from the fault's own sequence, so that other faults and timing do not change it. */
bool fault_is_drawn(struct fault *fault);

/* Counts one occasion for the fault, and says whether it strikes on this one. */
static inline bool
fault_strikes(struct fault *fault)
{
	if (!fault->armed)
		return false;
	if (fault->after > 0) {
		fault->after--;
		return false;
	}
	if (fault->one_in > 1 && !fault_is_drawn(fault))
		return false;
	if (fault->count > 0 && --fault->count == 0)
		fault->armed = false;
	return true;
}

#endif
