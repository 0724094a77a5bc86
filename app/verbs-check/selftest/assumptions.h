/* SPDX-License-Identifier: BSD-3-Clause */

/* What doc/hardware.md marks as inferred, and what the self-test saw of it. */

#ifndef CHECK_ASSUMPTIONS_H
#define CHECK_ASSUMPTIONS_H

#include <stdbool.h>

#include "text.h"

enum assumption {
	OLD_STATE_IS_CHECKED,
	ERR_IS_LEFT_THROUGH_RESET,
	FLUSH_GIVES_EACH_CQE,
	RESET_FREES_BUFFERS,
	RESET_QUEUE_DROPS,
	TUNNEL_BIT_NEEDS_RULE,
	CLEAR_BIT_IS_UNCHECKED,
	NO_HASH_IS_ZERO,
	CHANGE_ENDS_SESSION,
	SHORT_CONSUMER_INDEX,
	LATE_ARMING_FIRES,
	REPEATED_ARMING_IS_IGNORED,
	DEAD_CQ_TAKES_QUEUES,
	LARGEST_WQE_IS_ALLOWED,
	ZERO_COUNT_IS_HUGE,
	CHECKSUMS_ARE_WHOLE,
	TSO_EDITS_HEADERS,
	SHORT_FRAMES_ARE_PADDED,
	ONE_OVERLAPPING_RULE_WINS,
	LOW_BITS_CHOOSE_QUEUE,
	FRAGMENTS_HAVE_NO_PORTS,
	COUNTS_LEAVE_FCS_OUT,
	OWN_ADDRESS_LOOPS_BACK,
	GRH_SPACE_IS_UNDEFINED,
	SRQ_IS_NOT_FLUSHED,
	ANY_ERROR_FAILS_UD,
	LONG_DATAGRAM_IS_LOST,
	OWN_DATAGRAMS_ARE_HEARD,
	ROCE_SKIPS_RAW_QUEUES,
	UPLINK_DOES_NOT_LOOP,
	ETHER_TYPE_TAKES_A_MASK,
	GUID_HOLDS_MAC,
	ASSUMPTIONS
};

/* Notes an observation, and returns `held`. One that differs outweighs any number that held. */
bool observed(enum assumption assumption, bool held);

/* Only a ConnectX says anything about them. */
json_t *assumptions_report(bool connectx);

#endif
