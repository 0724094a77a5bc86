/* SPDX-License-Identifier: BSD-3-Clause */

/* Which queue a frame reaches, and with which mark. */

#include <inttypes.h>

#include "rules.h"

#define QUEUES 4
#define HASHED_FRAMES 64
#define MARK 0xabcdef

static void
rss(void)
{
	struct rte_mbuf *packet;
	uint16_t queue;

	rig_open(&(struct setup){.rx_queues = QUEUES,
				 .rx_offloads = rig.direct ? RTE_ETH_RX_OFFLOAD_RSS_HASH : 0});
	for (unsigned int i = 0; i < HASHED_FRAMES; i++) {
		const struct shape shape = {
			.id = i * 97,
			.network = (i & 2) != 0 ? IPV6 : IPV4,
			.transport = (i & 1) != 0 ? TCP : UDP,
		};
		uint32_t hash = rules_toeplitz(&shape);

		rig_send(shape, 1);
		packet = rig_expect(&shape, &queue);
		REQUIRE(!rig.direct || ((packet->ol_flags & RTE_MBUF_F_RX_RSS_HASH) != 0 &&
					packet->hash.rss == hash),
			"the hash is 0x%x, and Toeplitz gives 0x%x", packet->hash.rss, hash);
		REQUIRE(observed(LOW_BITS_CHOOSE_QUEUE, queue == hash % QUEUES),
			"a frame with the hash 0x%x came on queue %u of %d", hash, queue, QUEUES);
		rte_pktmbuf_free(packet);
	}
	rig_send((struct shape){.network = EXPERIMENTAL}, 1);
	packet = rig_expect(&(struct shape){.network = EXPERIMENTAL}, NULL);
	REQUIRE(!rig.direct ||
			observed(NO_HASH_IS_ZERO, (packet->ol_flags & RTE_MBUF_F_RX_RSS_HASH) == 0),
		"a frame that is not IP has the hash 0x%x", packet->hash.rss);
	rte_pktmbuf_free(packet);
}

static void
rss_esp(void)
{
	APPLIES_IF(rig.direct && (rig.device_caps.rss_types & RTE_ETH_RSS_ESP) != 0,
		   "the port gives no hash of ESP");
	rig_open(&(struct setup){.rx_queues = QUEUES,
				 .rx_offloads = RTE_ETH_RX_OFFLOAD_RSS_HASH,
				 .more_rss_types = RTE_ETH_RSS_ESP});
	for (unsigned int i = 0; i < HASHED_FRAMES; i++) {
		const struct shape shape = {
			.id = i * 97,
			.network = (i & 1) != 0 ? IPV6 : IPV4,
			.transport = ESP,
		};
		struct rte_mbuf *packet;

		rig_send(shape, 1);
		packet = rig_expect(&shape, NULL);
		REQUIRE(packet->hash.rss == rules_toeplitz(&shape),
			"the hash is 0x%x, and Toeplitz of the addresses and the SPI gives 0x%x",
			packet->hash.rss, rules_toeplitz(&shape));
		rte_pktmbuf_free(packet);
	}
}

/* The mark of the next frame, which has this shape; -1 for none. */
static int64_t
mark_of(struct shape shape)
{
	struct rte_mbuf *packet = rig_expect(&shape, NULL);
	int64_t mark = (packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0
			       ? (int64_t)packet->hash.fdir.hi
			       : -1;

	rte_pktmbuf_free(packet);
	return mark;
}

static void
flow_mark(void)
{
	rig_open(&(struct setup){.own_rules = true});
	rig_rule(ITEMS(ANY(IPV4), ANY(UDP)), ACTIONS(MARKED(MARK), TO_QUEUE(0)));
	rig_rule(ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(TO_QUEUE(0)));
	for (unsigned int i = 0; i < 4; i++) {
		const struct shape shape = {.id = i, .transport = (i & 1) != 0 ? TCP : UDP};

		rig_send(shape, 1);
		REQUIRE(mark_of(shape) == (shape.transport == TCP ? -1 : MARK),
			"a frame has the wrong mark");
	}
}

static void
flow_drop(void)
{
	rig_open(&(struct setup){.own_rules = true});
	rig_rule(ITEMS(ANY(IPV4), ANY(UDP)), ACTIONS(ACTION(DROP, NULL)));
	rig_rule(ITEMS(ANY(IPV4), ANY(TCP)), ACTIONS(TO_QUEUE(0)));
	rig_send((struct shape){0}, RIG_BURST);
	rig_exchange((struct shape){.transport = TCP}, 1);
}

static void
flow_count(void)
{
	const struct rte_flow_action *actions = ACTIONS(ACTION(COUNT, NULL), TO_QUEUE(0));
	struct rte_flow_query_count count = {0};
	const struct shape shape = {.length = 100};
	struct rte_flow_error error;
	struct rte_flow *flow;
	uint64_t deadline;

	rig_open(&(struct setup){.own_rules = true});
	flow = rig_rule(ITEMS(ANY(IPV4), OUR_PORT), actions);
	rig_exchange(shape, RIG_BURST);
	deadline = rig_deadline(RIG_PATIENCE_MS);
	while (count.hits < RIG_BURST && !rig_is_past(deadline))
		MUST(rte_flow_query(rig.receiver->id, flow, actions, &count, &error));
	REQUIRE(count.hits == RIG_BURST, "%d frames were counted as %" PRIu64, RIG_BURST,
		count.hits);
	if (!observed(COUNTS_LEAVE_FCS_OUT, count.bytes == (uint64_t)RIG_BURST * shape.length))
		check_note("%u bytes count as %" PRIu64, shape.length, count.bytes / RIG_BURST);
}

static void
overlapping_rules(void)
{
	struct rte_mbuf *packet;

	rig_open(&(struct setup){.own_rules = true});
	rig_rule(ITEMS(ANY(IPV4)), ACTIONS(TO_QUEUE(0)));
	rig_rule(ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(TO_QUEUE(0)));
	rig_exchange((struct shape){.id = 1}, 1);
	rig_send((struct shape){.transport = TCP}, 1);
	packet = rig_receive(NULL);
	REQUIRE(observed(ONE_OVERLAPPING_RULE_WINS, !rig_matches(packet, &(struct shape){.id = 1})),
		"a frame that matches two rules came twice");
	rte_pktmbuf_free(packet);
}

/* A fragment is followed by a frame that is sure to arrive, so nothing waits for an absence. */
static bool
fragment_arrives(void)
{
	const struct shape fragment = {.first_fragment = true};
	struct rte_mbuf *packet;
	bool arrived;

	rig_send(fragment, 1);
	rig_send((struct shape){0}, 1);
	packet = rig_receive(NULL);
	arrived = rig_matches(packet, &fragment);
	rte_pktmbuf_free(packet);
	if (arrived)
		rig_expect_all((struct shape){0}, 1);
	return arrived;
}

static void
fragments(void)
{
	rig_open(&(struct setup){.own_rules = true});
	rig_rule(ITEMS(ANY(IPV4), OUR_PORT), ACTIONS(TO_QUEUE(0)));
	if (!observed(FRAGMENTS_HAVE_NO_PORTS, !fragment_arrives()))
		check_note("a first fragment matches a port");
	rig_rule(ITEMS(ANY(IPV4), ANY(UDP)), ACTIONS(TO_QUEUE(0)));
	if (!observed(FRAGMENTS_HAVE_NO_PORTS, fragment_arrives()))
		check_note("a fragment does not match its protocol");
}

static uint32_t
type_of(struct shape shape)
{
	struct rte_mbuf *packet;
	uint32_t type;

	rig_send(shape, 1);
	packet = rig_expect(&shape, NULL);
	type = packet->packet_type;
	rte_pktmbuf_free(packet);
	return type;
}

static void
tunnel_types(void)
{
	const struct shape shape = {
		.tunnel = VXLAN, .network = IPV6, .transport = TCP, .length = 200};
	struct rte_flow_error error;
	uint32_t type;

	APPLIES_IF(rig.direct, "only rings=direct gives packet types from the card");
	rig_open(&(struct setup){.own_rules = true});
	rig_rule(NULL, ACTIONS(TO_QUEUE(0)));
	type = type_of(shape);
	if (!observed(TUNNEL_BIT_NEEDS_RULE, (type & RTE_PTYPE_INNER_L4_MASK) == 0))
		check_note("VXLAN has inner types without a rule for it");
	MUST(rte_flow_flush(rig.receiver->id, &error));
	rig_rule(ITEMS(ANY(IPV4), ANY(UDP), ANY(VXLAN)), ACTIONS(TO_QUEUE(0)));
	type = type_of(shape);
	REQUIRE(RTE_ETH_IS_IPV4_HDR(type) &&
			(type & RTE_PTYPE_TUNNEL_MASK) == RTE_PTYPE_TUNNEL_VXLAN &&
			(type & RTE_PTYPE_INNER_L4_MASK) == RTE_PTYPE_INNER_L4_TCP,
		"TCP in VXLAN has the packet type 0x%x", type);
}

static void
own_address(void)
{
	rig_open(&(struct setup){.filters = true});
	rig_exchange((struct shape){0}, RIG_BURST);
}

static void
added_address(void)
{
	struct rte_mbuf *packet;

	APPLIES_IF(rig.cable || !rig.ethernet, "a card loops back only its own address");
	rig_open(&(struct setup){.filters = true});
	rig_exchange((struct shape){0}, 1);
	rte_eth_random_addr(rig.to.addr_bytes);
	MUST(rte_eth_dev_mac_addr_add(rig.receiver->id, &rig.to, 0));
	rig_send((struct shape){0}, 1);
	packet = rig_poll(RIG_PATIENCE_MS, NULL);
	REQUIRE(packet != NULL, "a frame for an added MAC address did not arrive");
	rte_pktmbuf_free(packet);
}

static void
vlan_filter(void)
{
	rig_open(&(struct setup){.filters = true, .rx_offloads = RTE_ETH_RX_OFFLOAD_VLAN_FILTER});
	MUST(rte_eth_dev_vlan_filter(rig.receiver->id, 5, 1));
	rig_send((struct shape){.vlan = 6}, 1);
	rig_exchange((struct shape){.vlan = 5}, 1);
	rig_exchange((struct shape){0}, 1);
}

const struct check steering_checks[] = {
	{"rss", rss},
	{"rss-esp", rss_esp},
	{"flow-mark", flow_mark},
	{"flow-drop", flow_drop},
	{"flow-count", flow_count},
	{"overlapping-rules", overlapping_rules},
	{"fragments", fragments},
	{"tunnel-types", tunnel_types},
	{"own-address", own_address},
	{"added-address", added_address},
	{"vlan-filter", vlan_filter},
	{0},
};
