/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens and closes the rig's ports. */

#include <inttypes.h>

#include <rte_string_fns.h>

#include "checks.h"
#include "device/netdev.h"

#define DEVICE_PORT "net_verbs0"
#define PEER_PORT "net_verbs1"
#define SIBLING_PORT "net_verbs2"
#define MBUFS 2047
#define POOL_CACHE 256
#define MAX_RX_QUEUES 4
#define LINK_PATIENCE_MS 15000 /* autonegotiation, after an interface was raised */
#define MAX_ITEMS 8

struct rig rig;

const uint8_t rig_rss_key[VERBS_RSS_KEY_SIZE] = "any forty bytes make a key for Toeplitz";

void
rig_skip_as_logged(void)
{
	char why[256] = "the driver refused it";
	json_t *error;

	json_decref(host_take_log(&error));
	if (json_is_string(error))
		rte_strlcpy(why, json_string_value(error), sizeof(why));
	json_decref(error);
	check_skip("%s", why);
}

static struct verbs_port *
probe(const char *name, const char *arguments, const char *extra, bool optional)
{
	char all[sizeof(rig.device) + 128];
	struct verbs_port *port;

	snprintf(all, sizeof(all), extra != NULL ? "%s,%s" : "%s", arguments, extra);
	port = host_probe(name, all);
	if (port == NULL && optional && rte_errno == ENOTSUP)
		rig_skip_as_logged();
	REQUIRE(port != NULL, "the probe failed");
	return port;
}

static void
require_offloads(uint64_t wanted, uint64_t offered, const char *(*name)(uint64_t))
{
	uint64_t missing = wanted & ~offered;

	APPLIES_IF(missing == 0, "the port has no %s offload", name(missing & -missing));
}

static void
require_argument_free(const char *argument)
{
	APPLIES_IF(rig.direct && rig.ethernet, "%s is for rings=direct,link=eth", argument);
	for (const char *pair = argument; *pair != '\0'; pair += strspn(pair, ",")) {
		char key[32];

		snprintf(key, sizeof(key), ",%.*s=", (int)strcspn(pair, "="), pair);
		APPLIES_IF(strstr(rig.device, key) == NULL, "the command line sets %s", key + 1);
		pair += strcspn(pair, ",");
	}
}

static struct rte_mempool *
make_pool(const char *name, unsigned int room, unsigned int cache)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		name, MBUFS, cache, 0, RTE_PKTMBUF_HEADROOM + room, SOCKET_ID_ANY);

	REQUIRE(pool != NULL, "cannot make a mempool: %s", rte_strerror(rte_errno));
	return pool;
}

/* Each port keeps the MTU that it has. A UD port starts with one that its fabric may not carry. */
static uint16_t
mtu_of(const struct verbs_port *port)
{
	struct ibv_port_attr attributes;

	if (rig.ethernet)
		return port->dev->data->mtu;
	MUST(ibv_query_port(port->device->context, port->shared->location.port, &attributes));
	return (128U << attributes.active_mtu) - VERBS_FRAME_OVERHEAD;
}

static void
set_up_rx_queue(const struct verbs_port *port, uint16_t index, const struct setup *setup)
{
	const struct rte_eth_rxconf sharing = {.share_group = 1};
	const bool receives = port != rig.sender;
	uint16_t descriptors = setup->rx_ring != 0 ? setup->rx_ring : RIG_RING;

	if (setup->small_buffers)
		descriptors *= MAX_RX_QUEUES;
	MUST(rte_eth_rx_queue_setup(port->id, index, descriptors, SOCKET_ID_ANY,
				    receives && setup->shared ? &sharing : NULL,
				    receives ? rig.rx_pool : rig.pool));
}

/* The port of the hairpin Tx queue, or NULL. */
static const struct verbs_port *
hairpin_sender(const struct setup *setup)
{
	if (setup->hairpin == NO_HAIRPIN)
		return NULL;
	return setup->hairpin == HAIRPIN_TO_PEER ? rig.sender : rig.receiver;
}

static void
set_up_hairpin(const struct verbs_port *port, const struct verbs_port *tx_port)
{
	struct rte_eth_hairpin_conf conf = {
		.peer_count = 1,
		.manual_bind = tx_port != rig.receiver,
		.tx_explicit = 1,
		.peers = {{.port = tx_port->id, .queue = RIG_HAIRPIN_QUEUE}},
	};

	if (port == rig.receiver)
		MUST(rte_eth_rx_hairpin_queue_setup(port->id, RIG_HAIRPIN_QUEUE, RIG_RING, &conf));
	conf.peers[0].port = rig.receiver->id;
	if (port == tx_port)
		MUST(rte_eth_tx_hairpin_queue_setup(port->id, RIG_HAIRPIN_QUEUE, RIG_RING, &conf));
}

static void
configure(const struct verbs_port *port, const struct setup *setup)
{
	const struct verbs_port *hairpin_tx = hairpin_sender(setup);
	bool receives = port != rig.sender;
	bool duplex = setup->duplex || !rig.ethernet;
	bool sends = !receives || duplex;
	uint16_t queues = receives ? RTE_MAX(setup->rx_queues, 1) : duplex;
	struct rte_eth_conf conf = {.rxmode.mtu = mtu_of(port)};
	struct rte_flow_error error;

	if (receives) {
		conf.rxmode.offloads = setup->rx_offloads;
		conf.rxmode.mq_mode = queues > 1 ? RTE_ETH_MQ_RX_RSS : RTE_ETH_MQ_RX_NONE;
		conf.rxmode.max_lro_pkt_size = setup->max_lro;
		conf.intr_conf.rxq = setup->interrupts;
		conf.lpbk_mode = setup->loopback;
	}
	if (!receives || setup->duplex)
		conf.txmode.offloads = setup->tx_offloads;
	if (rig.ethernet && !(receives && setup->filters))
		MUST(rte_flow_isolate(port->id, 1, &error));
	MUST(rte_eth_dev_configure(port->id, queues + (receives && hairpin_tx != NULL),
				   sends + (port == hairpin_tx), &conf));
	/* Past the driver's guard, which is there to keep frames from being too long. */
	if (receives && setup->small_buffers &&
	    (setup->rx_offloads & RTE_ETH_RX_OFFLOAD_SCATTER) == 0)
		port->dev->data->mtu = RIG_SMALL_ROOM / 2;
	for (uint16_t i = 0; i < queues; i++)
		set_up_rx_queue(port, i, setup);
	if (sends)
		MUST(rte_eth_tx_queue_setup(port->id, 0, RIG_RING, SOCKET_ID_ANY, NULL));
	if (hairpin_tx != NULL)
		set_up_hairpin(port, hairpin_tx);
	MUST(rte_eth_dev_start(port->id));
}

static void
wait_for_link(const struct verbs_port *port)
{
	uint64_t deadline = rig_deadline(LINK_PATIENCE_MS);
	struct rte_eth_link link = {0};

	while (rte_eth_link_get_nowait(port->id, &link) == 0 && !link.link_status &&
	       !rig_is_past(deadline))
		rte_delay_us_sleep(10000);
	REQUIRE(link.link_status, "the link of %s stays down; plug a cable in",
		port->shared->location.device);
}

static void
let_frames_in(const struct setup *setup)
{
	static const uint16_t queues[MAX_RX_QUEUES] = {0, 1, 2, 3};
	const struct rte_flow_action_queue first = {0};
	const struct rte_flow_action_rss rss = {
		.types = RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | setup->more_rss_types,
		.key_len = sizeof(rig_rss_key),
		.key = rig_rss_key,
		.queue_num = setup->rx_queues,
		.queue = queues,
	};
	struct rte_flow_action actions[2] = {{RTE_FLOW_ACTION_TYPE_QUEUE, &first}};

	if (setup->rx_queues > 1)
		actions[0] = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_RSS, &rss};
	rig_rule(NULL, actions);
}

static void
require_features(const struct setup *setup, const struct verbs_caps *rx,
		 const struct verbs_caps *tx)
{
	require_offloads(setup->rx_offloads, rx->rx_offloads, rte_eth_dev_rx_offload_name);
	require_offloads(setup->tx_offloads, tx->tx_offloads, rte_eth_dev_tx_offload_name);
	if (setup->duplex)
		require_offloads(setup->tx_offloads, rx->tx_offloads, rte_eth_dev_tx_offload_name);
	APPLIES_IF(setup->hairpin == NO_HAIRPIN || rx->max_hairpin_queues != 0,
		   "the port has no hairpin queues");
	APPLIES_IF(setup->hairpin != HAIRPIN_TO_PEER || tx->max_hairpin_queues != 0,
		   "the peer has no hairpin queues");
	APPLIES_IF(setup->rx_queues <= 1 || rx->rss_types != 0, "the port has no RSS");
	APPLIES_IF(!setup->own_rules || rig.ethernet, "link=ud has no flow rules");
}

static void
require_fit(const struct setup *setup)
{
	const char *interface = rig.receiver->shared->location.interface;

	APPLIES_IF(!setup->small_buffers || rig.longest > RIG_SMALL_ROOM, "the MTU is too small");
	APPLIES_IF(!setup->filters || !rig.ethernet || !verbs_netdev_has_address(interface),
		   "%s has an IP address, and the kernel would lose its traffic", interface);
}

void
rig_open(const struct setup *setup)
{
	struct verbs_port *device;
	struct verbs_port *peer;
	unsigned int room;
	uint16_t mtus[2];

	if (setup->argument != NULL)
		require_argument_free(setup->argument);
	if (setup->outbound)
		require_features(setup, &rig.peer_caps, &rig.device_caps);
	else
		require_features(setup, &rig.device_caps, &rig.peer_caps);
	device = probe(DEVICE_PORT, rig.device, setup->argument, setup->optional);
	peer = probe(PEER_PORT, rig.peer, NULL, false);
	rig.sender = setup->outbound ? device : peer;
	rig.receiver = setup->outbound ? peer : device;
	MUST(rte_eth_macaddr_get(rig.sender->id, &rig.from));
	MUST(rte_eth_macaddr_get(rig.receiver->id, &rig.to));
	mtus[0] = mtu_of(device);
	mtus[1] = mtu_of(peer);
	rig.longest = RTE_MIN(mtus[0], mtus[1]) + RTE_ETHER_HDR_LEN;
	/* An argument may have taken something away. */
	require_features(setup, &rig.receiver->shared->caps, &rig.sender->shared->caps);
	require_fit(setup);
	room = RTE_MAX(mtus[0], mtus[1]) + RTE_CACHE_LINE_SIZE;
	room = RTE_MAX(room, (unsigned int)RTE_MBUF_DEFAULT_DATAROOM);
	rig.pool = make_pool("the self-test's pool", room, setup->duplex ? POOL_CACHE : 0);
	rig.rx_pool = rig.pool;
	if (setup->small_buffers || setup->own_pool)
		rig.rx_pool =
			make_pool("its Rx pool", setup->small_buffers ? RIG_SMALL_ROOM : room, 0);
	configure(rig.receiver, setup);
	configure(rig.sender, setup);
	if (setup->shared) {
		rig.sibling = probe(SIBLING_PORT, rig.device, setup->argument, false);
		configure(rig.sibling, setup);
	}
	wait_for_link(device);
	wait_for_link(peer);
	if (rig.ethernet && !setup->own_rules && !setup->filters)
		let_frames_in(setup);
}

bool
rig_command_line_has(const char *pair)
{
	char given[sizeof(rig.device) + 1];
	char wanted[64];

	snprintf(given, sizeof(given), "%s,", rig.device);
	snprintf(wanted, sizeof(wanted), ",%s,", pair);
	return strstr(given, wanted) != NULL;
}

void
rig_open_with(const char *arguments, struct setup setup)
{
	char missing[128] = "";
	char pairs[sizeof(missing)];

	rte_strlcpy(pairs, arguments, sizeof(pairs));
	for (char *rest = pairs, *pair; (pair = strsep(&rest, ",")) != NULL;) {
		if (rig_command_line_has(pair))
			continue;
		rte_strlcat(missing, ",", sizeof(missing));
		rte_strlcat(missing, pair, sizeof(missing));
	}
	setup.argument = missing[0] != '\0' ? &missing[1] : NULL;
	setup.optional = true;
	rig_open(&setup);
}

void
rig_turn_round(void)
{
	RTE_SWAP(rig.sender, rig.receiver);
	RTE_SWAP(rig.from, rig.to);
}

struct rte_flow *
rig_create_rule(const struct rte_flow_attr *place, const struct rte_flow_item *pattern,
		const struct rte_flow_action *actions)
{
	const struct verbs_port *port = place->egress ? rig.sender : rig.receiver;
	struct rte_flow_error error = {0};
	struct rte_flow *flow = rte_flow_create(port->id, place, pattern, actions, &error);

	APPLIES_IF(flow != NULL || rte_errno != ENOTSUP, "%s", error.message);
	REQUIRE(flow != NULL, "a flow rule was refused: %s", error.message);
	return flow;
}

struct rte_flow *
rig_rule_at(const struct rte_flow_attr *place, const struct rte_flow_item *items,
	    const struct rte_flow_action *actions)
{
	const struct rte_flow_item_eth addresses = {
		.hdr = {.dst_addr = rig.to, .src_addr = rig.from}};
	struct rte_flow_item_eth mask = {0};
	struct rte_flow_item pattern[MAX_ITEMS] = {
		{RTE_FLOW_ITEM_TYPE_ETH, &addresses, NULL, &mask}};

	memset(&mask.hdr.dst_addr, 0xff, sizeof(mask.hdr.dst_addr));
	memset(&mask.hdr.src_addr, 0xff, sizeof(mask.hdr.src_addr));
	for (size_t i = 0; items != NULL && items[i].type != RTE_FLOW_ITEM_TYPE_END; i++)
		pattern[i + 1] = items[i];
	return rig_create_rule(place, pattern, actions);
}

struct rte_flow *
rig_rule(const struct rte_flow_item *items, const struct rte_flow_action *actions)
{
	return rig_rule_at(&(struct rte_flow_attr){.ingress = 1}, items, actions);
}

void
rig_sibling_rule(const struct rte_flow_item *items)
{
	const struct rte_flow_action_queue first = {0};
	const struct rte_flow_action actions[2] = {{RTE_FLOW_ACTION_TYPE_QUEUE, &first}};

	RTE_SWAP(rig.receiver, rig.sibling);
	rig_rule(items, actions);
	RTE_SWAP(rig.receiver, rig.sibling);
}

uint64_t
rig_xstat(const struct verbs_port *port, const char *name)
{
	uint64_t value = 0;
	uint64_t id;

	MUST(rte_eth_xstats_get_id_by_name(port->id, name, &id));
	REQUIRE(rte_eth_xstats_get_by_id(port->id, &id, &value, 1) == 1, "cannot read %s", name);
	return value;
}

static bool
is_error(enum verbs_counter kind)
{
	return kind != VERBS_LKEY_MISSES && kind != VERBS_DRAIN_TIMEOUTS &&
	       kind != VERBS_FILTERED && kind != VERBS_FLOODED && kind != VERBS_LATE;
}

static void
list_errors(const struct verbs_port *port, unsigned int direction, char *text, size_t size)
{
	for (uint16_t i = 0; i < verbs_queue_count(port, direction); i++) {
		const struct verbs_queue *queue = verbs_queue_at(port, direction, i);

		for (unsigned int kind = VERBS_LOST; queue != NULL && kind < VERBS_COUNTERS;
		     kind++) {
			uint64_t count = verbs_counter_read(&queue->ctrl->counters[kind]);
			size_t used = strlen(text);

			if (count != 0 && is_error(kind))
				snprintf(text + used, size - used, "%s%s_%s=%" PRIu64,
					 used != 0 ? " " : "", direction == VERBS_RX ? "rx" : "tx",
					 verbs_counter_info[kind].name, count);
		}
	}
}

const char *
rig_errors(void)
{
	static char text[512];

	text[0] = '\0';
	list_errors(rig.receiver, VERBS_RX, text, sizeof(text));
	list_errors(rig.sender, VERBS_TX, text, sizeof(text));
	if (rig.sibling != NULL)
		list_errors(rig.sibling, VERBS_RX, text, sizeof(text));
	return text;
}

void
rig_audit(void)
{
	struct rte_eth_stats out;
	struct rte_eth_stats in;
	struct rte_eth_stats beside = {0};

	rig_discard_backlog();
	MUST(rte_eth_dev_stop(rig.sender->id));
	MUST(rte_eth_dev_stop(rig.receiver->id));
	if (rig.sibling != NULL) {
		MUST(rte_eth_dev_stop(rig.sibling->id));
		MUST(rte_eth_stats_get(rig.sibling->id, &beside));
	}
	MUST(rte_eth_stats_get(rig.sender->id, &out));
	MUST(rte_eth_stats_get(rig.receiver->id, &in));
	REQUIRE(rig.errors_expected || rig_errors()[0] == '\0', "errors were counted: %s",
		rig_errors());
	out.opackets += in.opackets;
	in.ipackets += out.ipackets + beside.ipackets;
	REQUIRE(out.opackets == rig.sent && in.ipackets == rig.received,
		"%" PRIu64 " packets were sent and %" PRIu64
		" received, but the statistics say %" PRIu64 " and %" PRIu64,
		rig.sent, rig.received, out.opackets, in.ipackets);
	REQUIRE(rte_mempool_full(rig.pool) && rte_mempool_full(rig.rx_pool),
		"mbufs are missing from their pool after the stop");
}

void
rig_close(void)
{
	rig_discard_backlog();
	host_remove(SIBLING_PORT);
	host_remove(PEER_PORT);
	host_remove(DEVICE_PORT);
	if (rig.rx_pool != rig.pool)
		rte_mempool_free(rig.rx_pool);
	rte_mempool_free(rig.pool);
	memset(&rig.sender, 0, sizeof(rig) - offsetof(struct rig, sender));
}
