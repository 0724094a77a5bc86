/* SPDX-License-Identifier: BSD-3-Clause */

#include "assumptions.h"

/* The texts are the first words of the rows in doc/hardware.md; a test keeps them in step. */
static const struct {
	const char *text;
	const char *check;  /* the one that observes it */
	const char *remark; /* what that leaves out, or else why none can */
} assumptions[ASSUMPTIONS] = {
	[OLD_STATE_IS_CHECKED] = {"Firmware refuses a move whose old state is wrong", "state-moves",
				  NULL},
	[ERR_IS_LEFT_THROUGH_RESET] = {"A ring leaves ERR only through RESET", "state-moves", NULL},
	[FLUSH_GIVES_EACH_CQE] = {"A flush gives a CQE for each WQE", "flush-completions",
				  "only for receive WQEs"},
	[RESET_FREES_BUFFERS] = {"After a move to RESET the card touches no buffer", "rx-stop",
				 NULL},
	[RESET_QUEUE_DROPS] = {"A rule may point at a WQ that is in RESET", "rx-stop", NULL},
	[TUNNEL_BIT_NEEDS_RULE] = {"The tunnel bit is set only for a rule whose target has tunnel "
				   "offloads",
				   "tunnel-types", NULL},
	[CLEAR_BIT_IS_UNCHECKED] = {"A clear bit may only mean \"not checked\"", NULL,
				    "the driver computes the sum itself, so no mbuf shows the bit"},
	[NO_HASH_IS_ZERO] = {"The hash is 0 where none was made", "rss", NULL},
	[CHANGE_ENDS_SESSION] = {"A change in type, checksum bits, VLAN or tag ends a session",
				 "compression", "all but the flow tag"},
	[SHORT_CONSUMER_INDEX] = {"A card compares only 16 of them", NULL,
				  "libmlx5 and the driver write all 24 bits of the consumer index"},
	[LATE_ARMING_FIRES] = {"Arming behind a CQE that is already there gives an event at once",
			       "rx-interrupt", NULL},
	[REPEATED_ARMING_IS_IGNORED] = {"An arming that repeats the last event's count is ignored",
					"repeated-arming", NULL},
	[DEAD_CQ_TAKES_QUEUES] = {"A CQ that fails takes its queues along", "cq-overrun",
				  "only for UD QPs"},
	[LARGEST_WQE_IS_ALLOWED] = {"No firmware allows less", "largest-wqe", NULL},
	[ZERO_COUNT_IS_HUGE] = {"A byte count of 0 would mean 2 GiB", NULL,
				"neither libmlx5 nor the driver can be made to post one"},
	[SHORT_INLINE_HEADER_FAILS] = {"A WQE with too short an inline header fails its queue",
				       NULL, "the self-test posts none"},
	[CHECKSUMS_ARE_WHOLE] = {"The card computes whole checksums, whatever the field held",
				 "tx-checksum", NULL},
	[TSO_NEEDS_ITS_HEADERS] = {"A TSO whose inline bytes do not end with its TCP header", NULL,
				   "the driver never posts one"},
	[TSO_EDITS_HEADERS] =
		{"TSO counts IPv4 identifiers up, keeps CWR for the first segment and "
		 "FIN and PSH for the last",
		 "tso", NULL},
	[SHORT_FRAMES_ARE_PADDED] = {"The card pads a frame to 60 bytes", "padding",
				     "needs a cable"},
	[ONE_OVERLAPPING_RULE_WINS] =
		{"Overlapping masks at one priority have no defined order, and "
		 "exactly one of them takes a frame",
		 "overlapping-rules", NULL},
	[LOW_BITS_CHOOSE_QUEUE] = {"The low bits of the hash choose the table's entry", "rss",
				   NULL},
	[FRAGMENTS_HAVE_NO_PORTS] = {"A fragment matches its protocol, but has no ports to match",
				     "fragments", "matching only, not hashing"},
	[COUNTS_LEAVE_FCS_OUT] = {"They count a frame's bytes without the FCS", "flow-count", NULL},
	[OWN_ADDRESS_LOOPS_BACK] =
		{"Loopback then applies to multicast, and to frames for the port's own address",
		 "forwarding", "in loopback; only that the latter come back"},
	[GRH_SPACE_IS_UNDEFINED] = {"Without a GRH, the first 40 bytes of the buffer are undefined",
				    NULL, "no content would contradict it"},
	[SRQ_IS_NOT_FLUSHED] = {"A QP on an SRQ flushes none of its buffers", "srq-flush", NULL},
	[ANY_ERROR_FAILS_UD] = {"Any receive error fails a UD QP", "short-buffer",
				"only for that error"},
	[LONG_DATAGRAM_IS_LOST] = {"A datagram of up to 4,096 bytes that exceeds the port's MTU",
				   "long-datagram",
				   "needs a fabric MTU under 4,096; sent to the port itself"},
	[OWN_DATAGRAMS_ARE_HEARD] = {"A port hears its own datagrams", "forwarding",
				     "needs link=ud in loopback"},
	[ROCE_SKIPS_RAW_QUEUES] =
		{"RoCE for a port's own addresses and groups never reaches a raw queue",
		 "roce-beside-raw", "needs a cable; only RoCE v1 for its own address"},
	[UPLINK_DOES_NOT_LOOP] = {"The uplink's frames do not loop back", NULL,
				  "the self-test cannot run on such a port without a peer"},
	[ETHER_TYPE_TAKES_A_MASK] = {"A rule can match part of the EtherType", NULL,
				     "the driver makes such rules only on a bond"},
	[GUID_HOLDS_MAC] = {"The GUID is the MAC address with two bytes put in its middle", "guid",
			    "needs a kernel interface"},
};

static enum verdict {
	UNSEEN,
	HELD,
	DIFFERS
} verdicts[ASSUMPTIONS];

bool
observed(enum assumption assumption, bool held)
{
	if (verdicts[assumption] != DIFFERS)
		verdicts[assumption] = held ? HELD : DIFFERS;
	return held;
}

json_t *
assumptions_report(bool connectx)
{
	static const char *const words[] = {"not observed", "held", "differs", NULL};
	json_t *list = json_array();

	for (size_t i = 0; i < ASSUMPTIONS; i++) {
		const char *check = assumptions[i].check;
		const char *verdict = words[connectx ? verdicts[i] : UNSEEN];

		json_array_append_new(
			list, json_pack("{ss ss ss? ss?}", "assumption", assumptions[i].text,
					"verdict", check == NULL ? "cannot observe" : verdict,
					"check", check, "remark", assumptions[i].remark));
	}
	return list;
}
