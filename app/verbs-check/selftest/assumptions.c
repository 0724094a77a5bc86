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
	[ROOT_LEADS_TO_KERNEL] = {"A matcher's rule can hand its frames to the kernel",
				  "root-to-kernel", "only that no later rule gets them"},
	[OFFLOADS_COME_BEFORE_RULES] = {"Egress rules see a frame after its checksums and TSO",
					"encap-checksums", "not TSO"},
	[ROOT_LEADS_TO_TABLE] =
		{"A rule in the root can forward to a table that a program has made", "jump", NULL},
	[TABLE_LEADS_TO_TABLE] = {"An entry can forward to a table of a higher level", "jump",
				  "only in the way that this function allows"},
	[LAST_ENTRY_TAKES_MISSES] = {"An entry with an empty mask at a table's last index takes "
				     "what no other entry does",
				     "jump", NULL},
	[ENTRY_CHANGES_IN_PLACE] = {"An entry's action and destination can be changed in place",
				    "table-order", NULL},
	[CHANGE_LOSES_NO_FRAME] =
		{"During such a change every frame meets the old entry or the new one",
		 "table-change", "a short gap can fall between two frames"},
	[TABLES_HAVE_THEIR_SIZE] = {"A table takes an entry at every index below its size",
				    "table-growth", "not the largest sizes"},
	[BULK_COUNTERS_COUNT] = {"An entry can count in any counter of a bulk", "table-count",
				 NULL},
	[EGRESS_TABLES_WORK] = {"Egress tables chain in the same way", "egress-groups", NULL},
	[FLOW_TAG_PERSISTS] = {"A flow tag stays with a frame through later tables",
			       "mark-across-groups", NULL},
	[REGISTERS_PERSIST] = {"A register keeps its value from one table to the next",
			       "tag-registers", "ingress only"},
	[REGISTERS_START_AT_ZERO] = {"Every register is 0 when a frame enters the root",
				     "tag-registers", "ingress only"},
	[ANCHOR_LEADS_TO_ROOT] =
		{"A steering anchor leads from a table back to one priority of the root",
		 "send-to-kernel", "as far as the root's last priority"},
	[LIFT_KEEPS_FILTERS] = {"What a lifted group 0 does not take goes on to the port's filters",
				"lift-by-depth", "needs an interface without an IP address"},
	[RQT_TAKES_VERBS_WQS] = {"An RQT can list WQs that verbs has made", "queue-renewal", NULL},
	[RQT_CHANGES_IN_PLACE] = {"MODIFY_RQT replaces the queues of an RQT that is in use",
				  "queue-renewal", NULL},
	[TIR_IS_DEAF_TO_ITS_DOMAIN] = {"A TIR in the transport domain of the context's send queues "
				       "does not receive their multicast",
				       "own-broadcast", "not on a virtual function"},
	[TABLE_LEADS_TO_TIR] = {"An entry can forward to a TIR", "table-rss", NULL},
	[ENTRY_CHANGES_ITS_TIR] = {"An entry can be changed from one TIR to another", "shared-rss",
				   NULL},
	[TABLES_REWRITE] = {"An entry rewrites headers as a rule in the root does", "table-rewrite",
			    "addresses, ports and the TTL"},
	[NEXT_TABLE_SEES_EDITS] = {"The next table matches the rewritten headers", "table-rewrite",
				   NULL},
	[FIELDS_ARE_COPIED] = {"A rewrite in a table can copy one field to another", "field-copy",
			       "between IPv4 addresses"},
	[SECOND_TAG_MATCHES] = {"A rule can match the second VLAN tag", "second-tag",
				"not inside a tunnel"},
	[TAGS_ARE_POPPED] = {"An ingress entry pops the outer tag, or the outer two", "vlan-pop",
			     NULL},
	[TAGS_ARE_PUSHED] = {"An egress entry pushes a tag of the type and TCI that it gives",
			     "vlan-push", NULL},
	[SECOND_PUSH_IS_OUTER] = {"Of two tags that one entry pushes, the second is the outer",
				  "vlan-push-two", NULL},
	[TABLES_DECAPSULATE] = {"An entry removes a tunnel", "table-decap", "VXLAN and GRE"},
	[DECAP_PARSES_AGAIN] = {"After a decapsulation the card parses the frame again",
				"after-decap", NULL},
	[DECAP_COMES_FIRST] = {"Within one entry the card decapsulates before it rewrites",
			       "decap-and-rewrite", "only for these two edits"},
	[TABLES_ENCAPSULATE] = {"An egress entry adds a tunnel's headers", "table-encap",
				"VXLAN and GRE over IPv4"},
	[VXLAN_PORTS_ARE_ADDED] = {"A program can add a UDP port for VXLAN", "vxlan-port", NULL},
	[IP_IN_IP_MATCHES] = {"A rule can match the inner headers of IP in IP", "ip-in-ip-match",
			      NULL},
	[FIRST_LABEL_MATCHES] = {"A rule can match the MPLS label that follows the Ethernet header",
				 "mpls-match", NULL},
	[VERBS_RULES_EDIT] = {"A verbs rule can rewrite and decapsulate", "verbs-rewrite", NULL},
	[VERBS_RULES_SEE_EGRESS] =
		{"A verbs rule with the egress flag acts on what the function sends",
		 "verbs-egress", NULL},
	[DEVX_RQ_FLUSHES] = {"A DevX RQ that is moved to ERR flushes each of its WQEs", "devx-stop",
			     NULL},
	[DEVX_RQ_RECOVERS] = {"A DevX RQ that has failed works again after RESET", "devx-bad-key",
			      NULL},
	[DEVX_CQ_TELLS_ITS_ERROR] = {"A program may subscribe to the error of a DevX CQ",
				     "devx-events", NULL},
	[DEVX_QUEUE_TELLS_ITS_ERROR] = {"A DevX RQ or SQ that fails without a CQE raises an event",
					NULL, "no program can make just the queue fail so"},
	[VERBS_WQ_TAKES_A_COUNTER] = {"MODIFY_RQ gives a verbs WQ a queue counter of the program's",
				      "queue-drops", NULL},
	[UNUSED_SLOTS_STAY] = {"The card neither reads nor writes the slots that an enhanced "
			       "session leaves unused",
			       "enhanced-laps", NULL},
	[ERRORS_COUNT_LAPS] = {"An error CQE has the count of laps too", "enhanced-errors", NULL},
	[TITLE_HAS_THE_REST] = {"With the headers format, a change in the checksum bits or in the "
				"VLAN tag's value ends a session",
				"mini-headers", NULL},
	[MINIS_COUNT_STRIDES] =
		{"A mini CQE with a hash has the count of strides and the filler's flag",
		 "mprq-compression", NULL},
	[STRIDES_COMPLETE_IN_ORDER] = {"Frames complete in the order of their strides",
				       "mprq-compression", NULL},
	[USED_STRIDES_ARE_LEFT] =
		{"The card does not write to a stride again once its frame has completed",
		 "mprq-stop", NULL},
	[ERROR_COUNTS_STRIDES] = {"An error that costs one frame says how many strides that took",
				  NULL, "a WQE has room for any frame, so none is too long"},
	[STRIDING_FLUSH_GIVES_EACH_CQE] = {"A flush gives one CQE for each multi-packet WQE",
					   "mprq-stop", NULL},
	[RESET_RETURNS_TO_FIRST_STRIDE] =
		{"After RESET the card begins with the first stride of the first WQE", "mprq-stop",
		 NULL},
	[LRO_KEEPS_TO_ITS_SIZE] = {"No merged packet exceeds the TIR's size", "lro", NULL},
	[TUNNELS_ARE_NOT_MERGED] = {"A TIR without tunnel offloads merges nothing inside a tunnel",
				    "lro", "VXLAN"},
	[LRO_CQE_NAMES_ITS_STRIDE] =
		{"With LRO, a frame may complete before one in earlier strides", "lro-mprq",
		 "only that each packet of two streams is right"},
	[PADDING_SPOILS_LRO] = {"End padding can overwrite the next segment of a merged packet",
				NULL, "the driver never has both"},
	[CQE_NAMES_MEMBER_AND_WQE] = {"The RQs of an RMP can complete its WQEs in any order",
				      "shared-rx", "only that each frame is right"},
	[RESET_LEAVES_RMP_ALONE] = {"An RQ that is reset or destroyed leaves the RMP as it was",
				    "shared-rx-stop", "the stop may fall between two frames"},
	[ERROR_COSTS_RMP_ONE_WQE] = {"An error on one RQ takes one WQE of the RMP",
				     "shared-bad-key", NULL},
	[HAIRPIN_TAKES_VERBS_DOMAIN] = {"A hairpin SQ and the TIR of its RQ can be in the "
					"transport domain of the verbs queues",
					"hairpin", NULL},
	[HAIRPIN_KEEPS_TAGS] = {"A hairpin RQ that is made with stripping off keeps VLAN tags",
				"hairpin", NULL},
	[HAIRPIN_HOLDS_LONG_FRAMES] =
		{"A hairpin buffer takes frames of up to a quarter of its size", "hairpin",
		 "up to the MTU"},
	[HAIRPIN_BINDS_AGAIN] = {"A pair that was reset drops its frames, and can be bound again",
				 "hairpin-two-ports", NULL},
	[WALL_CLOCK_CQ_GIVES_REAL_TIME] =
		{"A verbs CQ that asks only for wall-clock stamps gives its queues real time",
		 "real-time-stamps", NULL},
	[STAMPS_ARE_IN_PTP_TIME] = {"A stamp is in the time of the card's PTP device",
				    "timesync-rx", "with the port's own clock"},
	[SEND_CQE_HAS_ITS_TIME] = {"A send CQE is stamped as its packet leaves", "timesync-tx",
				   "only between the post and the reading"},
	[FUNCTION_CANNOT_SET_CLOCK] = {"A virtual function cannot change the real-time clock", NULL,
				       "the self-test changes no clock"},
	[WAIT_FOLLOWS_ITS_QUEUE] = {"A WAIT compares its time with the clock that stamps its queue",
				    "timed-send", NULL},
	[HALF_THE_MASK_IS_FUTURE] = {"Half of the mask's cycle counts as the future",
				     "untimely-send", NULL},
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
