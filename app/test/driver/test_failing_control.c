/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A control call that fails changes nothing, and one that returns 0 has done all of its work.
 * Each device call of each operation fails in turn. What the getters then say, and what happens to
 * frames, must be as before the operation, or as after it.
 */

#include "device/port.h"
#include "rig_flow.h"

#define QUEUES 4
/* The last one is not set up. */
#define QUEUES_IN_USE 3
#define RETA_SIZE 512
#define STRIP RTE_ETH_VLAN_STRIP_OFFLOAD
#define FILTER RTE_ETH_VLAN_FILTER_OFFLOAD
/* The driver asks this often to destroy something. */
#define TRIES 3

/* All that an application can see, as lines of text. */
struct view {
	char text[8192];
};

struct operation {
	const char *name;
	int (*first)(void); /* optional: a call that comes before it */
	int (*call)(void);
	bool on_any_link;
	bool strips;
	bool changes_nothing;
	/* A stop that fails has stopped the port all the same, though not all may be gone. */
	bool stops;
	/* ethdev returns 0 for it in any case, so only the log can tell of a failure. */
	bool has_no_result;
};

/* Which calls fail: `count` of them in a row, or with 0 all from then on. */
struct refusal {
	const char *command;
	unsigned int count;
};

static struct rte_ether_addr added = {{2, 0, 0, 0, 0, 1}};
static struct rte_ether_addr another = {{2, 0, 0, 0, 0, 2}};
static struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 1}};
static const uint16_t rss_queues[] = {1, 2};

static struct rte_mempool *other_pool;
static struct rte_flow *counted;
static struct rte_flow *dropping;

static bool
steers(void)
{
	return combination->link->steers;
}

static bool
can_strip(void)
{
	return steers() && is_direct();
}

static struct setup
setup_of_scene(void)
{
	return (struct setup){.queues = QUEUES,
			      .rss = RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_UDP,
			      .rx_offloads = steers() ? RTE_ETH_RX_OFFLOAD_VLAN_FILTER : 0,
			      .interrupts = !combination->queues.shared};
}

static void
set_scene(void)
{
	const struct setup setup = setup_of_scene();

	ok(probe(NULL));
	ok(configure(&setup));
	ok(set_up_queues(&(struct setup){.queues = QUEUES_IN_USE}));
	ok(rte_eth_dev_mac_addr_add(port, &added, 0));
	counted = NULL;
	if (steers()) {
		ok(rte_eth_dev_vlan_filter(port, 5, 1));
		counted = rule(0, PATTERN(ITEM(IPV6)),
			       ACTIONS(ACTION(COUNT), WITH(MARK, mark, 1),
				       WITH(RSS, rss, .types = RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP,
					    .queue_num = 2, .queue = rss_queues)));
		dropping = rule(1, PATTERN(ITEM(IPV4), ITEM(TCP)), ACTIONS(ACTION(DROP)));
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 1, 2));
	}
	if (combination->queues.hairpin)
		assert_non_null(steer_to_hairpin());
	ok(rte_eth_dev_start(port));
}

static __rte_format_printf(2, 3) void note(struct view *view, const char *format, ...)
{
	const size_t used = strlen(view->text);
	va_list arguments;

	va_start(arguments, format);
	assert_true(
		used + vsnprintf(view->text + used, sizeof(view->text) - used, format, arguments) <
		sizeof(view->text));
	va_end(arguments);
}

static bool
is_started(void)
{
	return rte_eth_devices[port].data->dev_started != 0;
}

static void
note_rss(struct view *view)
{
	struct rte_eth_rss_reta_entry64 table = {.mask = UINT64_MAX};
	uint8_t key[40];
	struct rte_eth_rss_conf rss = {.rss_key = key, .rss_key_len = sizeof(key)};

	ok(rte_eth_dev_rss_hash_conf_get(port, &rss));
	ok(rte_eth_dev_rss_reta_query(port, &table, RTE_DIM(table.reta)));
	note(view, "types %" PRIx64 " key %u table %u %u\n", rss.rss_hf, key[0], table.reta[0],
	     table.reta[3]);
}

static void
note_getters(struct view *view)
{
	struct rte_ether_addr macs[3];
	struct rte_eth_link link;
	uint16_t mtu;

	assert_int_equal(rte_eth_macaddrs_get(port, macs, RTE_DIM(macs)), RTE_DIM(macs));
	ok(rte_eth_dev_get_mtu(port, &mtu));
	ok(rte_eth_link_get_nowait(port, &link));
	note(view, "started %d link %d mtu %u promiscuous %d all-multicast %d vlan %x\n",
	     is_started(), link.link_status, mtu, rte_eth_promiscuous_get(port),
	     rte_eth_allmulticast_get(port), rte_eth_dev_get_vlan_offload(port));
	EACH(struct rte_ether_addr, mac, macs)
		note(view, "mac %d %d\n", rte_is_same_ether_addr(mac, &added),
		     rte_is_same_ether_addr(mac, &another));
	for (uint16_t queue = 0; queue < QUEUES; queue++) {
		struct rte_eth_rxq_info rx;
		struct rte_eth_txq_info tx;

		if (rte_eth_rx_queue_info_get(port, queue, &rx) == 0)
			note(view, "rx %u state %u size %u offloads %" PRIx64 "\n", queue,
			     rx.queue_state, rx.nb_desc, rx.conf.offloads);
		if (rte_eth_tx_queue_info_get(port, queue, &tx) == 0)
			note(view, "tx %u state %u size %u\n", queue, tx.queue_state, tx.nb_desc);
	}
	if (steers())
		note_rss(view);
}

static void
note_arrival(struct view *view, struct shape shape)
{
	const uint64_t unclaimed = counter("rx-dropped-filter");

	arrive(shape, 1);
	note(view, "frame:");
	if (steers())
		note(view, " unclaimed %d", counter("rx-dropped-filter") != unclaimed);
	for (uint16_t queue = 0; is_started() && queue < QUEUES_IN_USE; queue++) {
		struct rte_mbuf *packet;

		while (rte_eth_rx_burst(port, queue, &packet, 1) == 1) {
			note(view, " queue %u length %u flags %" PRIx64, queue, packet->pkt_len,
			     packet->ol_flags);
			if ((packet->ol_flags & RTE_MBUF_F_RX_RSS_HASH) != 0)
				note(view, " hash %x", packet->hash.rss);
			if ((packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0)
				note(view, " mark %u", packet->hash.fdir.hi);
			rte_pktmbuf_free(packet);
		}
	}
	note(view, "\n");
}

static uint64_t
hits(void)
{
	struct rte_flow_query_count count = {0};

	if (counted != NULL)
		ok(rte_flow_query(port, counted, ACTIONS(ACTION(COUNT)), &count, &flow_error));
	return count.hits;
}

static void
note_frames(struct view *view)
{
	static const struct shape shapes[] = {
		{.to = &another},
		{.to = &group},
		{.to = &added, .transport = ICMP},
		{.to = &added, .transport = TCP},
		{.to = &added, .network = ARP},
		{.to = &added, .vlan = 6},
		{.network = IPV6},
		{.network = IPV6, .flow = 1},
		{.network = IPV6, .transport = TCP},
		{.network = IPV6, .transport = ICMP, .to = &group},
	};
	const uint64_t earlier_hits = hits();

	EACH(struct shape, shape, shapes)
		note_arrival(view, *shape);
	for (uint16_t flow = 0; flow < 12; flow++)
		note_arrival(view, (struct shape){.to = &added, .vlan = 5, .flow = flow});
	if (combination->queues.hairpin) {
		const uint64_t sent_before = counter("tx-sent");

		arrive((struct shape){.flow = HAIRPIN_FLOW}, 1);
		expect_sent((struct shape){.flow = HAIRPIN_FLOW}, counter("tx-sent") - sent_before);
		note(view, "hairpinned %" PRIu64 "\n", counter("tx-sent") - sent_before);
	}
	note(view, "hits %" PRIu64 "\n", hits() - earlier_hits);
	for (uint16_t queue = 0; is_started() && queue < QUEUES_IN_USE; queue++) {
		const unsigned int taken = send_frames(queue, (struct shape){0}, 1);

		expect_sent((struct shape){0}, taken);
		note(view, "sent %u\n", taken);
	}
}

static struct view
look(void)
{
	struct view view = {""};

	/* An application polls on, which is what lets a queue recover. */
	for (uint16_t queue = 0; is_started() && queue < QUEUES_IN_USE; queue++)
		discard_frames(queue);
	note_getters(&view);
	note_frames(&view);
	return view;
}

static int
start(void)
{
	return rte_eth_dev_start(port);
}

static int
stop(void)
{
	return rte_eth_dev_stop(port);
}

static int
reset(void)
{
	return rte_eth_dev_reset(port);
}

static int
stop_rx_queue(void)
{
	return rte_eth_dev_rx_queue_stop(port, 1);
}

static int
start_rx_queue(void)
{
	return rte_eth_dev_rx_queue_start(port, 1);
}

static int
stop_tx_queue(void)
{
	return rte_eth_dev_tx_queue_stop(port, 1);
}

static int
start_tx_queue(void)
{
	return rte_eth_dev_tx_queue_start(port, 1);
}

static int
set_up_rx_queue(void)
{
	return set_up_rx_queue_again(QUEUES_IN_USE, 64, other_pool);
}

static int
set_up_tx_queue(void)
{
	return rte_eth_tx_queue_setup(port, QUEUES_IN_USE, 64, 0, NULL);
}

static int
strip(void)
{
	return rte_eth_dev_set_vlan_offload(port, STRIP | FILTER);
}

static int
strip_and_stop_filtering(void)
{
	return rte_eth_dev_set_vlan_offload(port, STRIP);
}

static int
strip_on_queue(void)
{
	return rte_eth_dev_set_vlan_strip_on_queue(port, 1, 1);
}

static int
add_vlan(void)
{
	return rte_eth_dev_vlan_filter(port, 6, 1);
}

static int
remove_vlan(void)
{
	return rte_eth_dev_vlan_filter(port, 5, 0);
}

static int
change_key(void)
{
	static uint8_t key[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9};

	return update_rss(key, sizeof(key), RTE_ETH_RSS_IPV4);
}

static int
change_table(void)
{
	struct rte_eth_rss_reta_entry64 table[RETA_SIZE / RTE_ETH_RETA_GROUP_SIZE] = {0};

	for (size_t i = 0; i < RTE_DIM(table); i++)
		table[i].mask = UINT64_MAX;
	return rte_eth_dev_rss_reta_update(port, table, RETA_SIZE);
}

/* The counted rule has to make room for it. */
static int
create_rule(void)
{
	const struct rte_flow *flow =
		rte_flow_create(port, &(struct rte_flow_attr){.ingress = 1},
				PATTERN(ITEM(ETH), IPV6_SOURCE_ENDING(0)),
				ACTIONS(ACTION(COUNT), WITH(RSS, rss, .types = RTE_ETH_RSS_TCP,
							    .queue_num = 2, .queue = rss_queues)),
				&flow_error);

	return flow != NULL ? 0 : -rte_errno;
}

static int
destroy_counted_rule(void)
{
	const int ret = rte_flow_destroy(port, counted, &flow_error);

	if (ret == 0)
		counted = NULL;
	return ret;
}

static int
destroy_dropping_rule(void)
{
	return rte_flow_destroy(port, dropping, &flow_error);
}

static int
flush_rules(void)
{
	const int ret = rte_flow_flush(port, &flow_error);

	if (ret == 0)
		counted = NULL;
	return ret;
}

static int
query_rule(void)
{
	struct rte_flow_query_count count = {.reset = 1};
	const int ret = rte_flow_query(port, counted, ACTIONS(ACTION(COUNT)), &count, &flow_error);

	/* Those of the look before, which a failed query must not have reset. */
	if (ret == 0)
		assert_true(count.hits >= 4);
	return ret;
}

static int
isolate(void)
{
	return rte_flow_isolate(port, 1, &flow_error);
}

static int
end_isolation(void)
{
	return rte_flow_isolate(port, 0, &flow_error);
}

static int
enable_promiscuous(void)
{
	return rte_eth_promiscuous_enable(port);
}

static int
disable_promiscuous(void)
{
	return rte_eth_promiscuous_disable(port);
}

static int
enable_all_multicast(void)
{
	return rte_eth_allmulticast_enable(port);
}

static int
list_group(void)
{
	return rte_eth_dev_set_mc_addr_list(port, &group, 1);
}

static int
add_address(void)
{
	return rte_eth_dev_mac_addr_add(port, &another, 0);
}

static int
remove_address(void)
{
	return rte_eth_dev_mac_addr_remove(port, &added);
}

static int
set_address(void)
{
	return rte_eth_dev_default_mac_addr_set(port, &another);
}

static int
set_mtu(void)
{
	return rte_eth_dev_set_mtu(port, 1000);
}

static int
arm_and_read(void)
{
	struct rte_eth_stats unused;
	struct rte_eth_link link;

	if (setup_of_scene().interrupts) {
		ok(rte_eth_dev_rx_intr_enable(port, 1));
		ok(rte_eth_dev_rx_intr_disable(port, 1));
	}
	ok(rte_eth_stats_get(port, &unused));
	ok(rte_eth_xstats_reset(port));
	return rte_eth_link_get_nowait(port, &link);
}

static int
replace_rx_queue(void)
{
	ok(stop_rx_queue());
	return set_up_rx_queue_again(1, 128, pool);
}

static const struct operation operations[] = {
	{.name = "start", .first = stop, .call = start, .on_any_link = true},
	{.name = "stop", .call = stop, .on_any_link = true, .stops = true},
	{.name = "reset", .call = reset, .on_any_link = true, .stops = true},
	{.name = "stop Rx queue", .call = stop_rx_queue, .on_any_link = true},
	{.name = "stop Tx queue", .call = stop_tx_queue, .on_any_link = true},
	{.name = "start Rx queue",
	 .first = stop_rx_queue,
	 .call = start_rx_queue,
	 .on_any_link = true},
	{.name = "start Tx queue",
	 .first = stop_tx_queue,
	 .call = start_tx_queue,
	 .on_any_link = true},
	{.name = "start new Rx queue",
	 .first = replace_rx_queue,
	 .call = start_rx_queue,
	 .on_any_link = true},
	{.name = "set up Rx queue", .call = set_up_rx_queue, .on_any_link = true},
	{.name = "set up Tx queue", .call = set_up_tx_queue, .on_any_link = true},
	{.name = "strip", .call = strip, .strips = true},
	{.name = "strip and stop filtering", .call = strip_and_stop_filtering, .strips = true},
	{.name = "strip on queue", .call = strip_on_queue, .strips = true},
	{.name = "add VLAN", .call = add_vlan},
	{.name = "remove VLAN", .call = remove_vlan},
	{.name = "change key", .call = change_key},
	{.name = "change table", .call = change_table},
	{.name = "change key after table", .first = change_table, .call = change_key},
	{.name = "create rule", .call = create_rule},
	{.name = "destroy counted rule", .call = destroy_counted_rule},
	{.name = "destroy dropping rule", .call = destroy_dropping_rule},
	{.name = "flush rules", .call = flush_rules},
	{.name = "query rule", .call = query_rule, .changes_nothing = true},
	{.name = "isolate", .call = isolate},
	{.name = "end isolation", .first = isolate, .call = end_isolation},
	{.name = "enable promiscuous", .call = enable_promiscuous, .on_any_link = true},
	{.name = "disable promiscuous", .first = enable_promiscuous, .call = disable_promiscuous},
	{.name = "enable all-multicast", .call = enable_all_multicast},
	{.name = "list group", .call = list_group},
	{.name = "add address", .call = add_address, .on_any_link = true},
	{.name = "remove address", .call = remove_address, .has_no_result = true},
	{.name = "set address", .call = set_address, .on_any_link = true},
	{.name = "set MTU", .call = set_mtu, .on_any_link = true},
	{.name = "arm and read",
	 .call = arm_and_read,
	 .on_any_link = true,
	 .changes_nothing = true},
};

static struct view before;
static struct view after;

/* Returns what the port then looks like. */
static struct view
get_ready(const struct operation *operation)
{
	set_scene();
	if (operation->first != NULL)
		ok(operation->first());
	log_clear();
	flow_error.message = NULL;
	return look();
}

static bool
looks_like(const struct view *expected)
{
	return strcmp(look().text, expected->text) == 0;
}

static void
require_view(const struct view *expected, const char *trial)
{
	const struct view view = look();

	if (strcmp(view.text, expected->text) == 0)
		return;
	fprintf(stderr, "expected:\n%s\nseen:\n%s\n", expected->text, view.text);
	fail_msg("%s: the port is not as %s the call", trial,
		 expected == &before ? "before" : "after");
}

static void
check_failure(const struct operation *operation, const struct refusal *refusal, const char *trial)
{
	/* Only if the kernel also refused the undoing may the port differ. */
	const bool not_undone =
		logged("no longer wanted") != 0 || logged("cannot be put back") != 0;

	if (logged("cannot") + logged("could not") == 0 && flow_error.message == NULL)
		fail_msg("%s: it gives no reason", trial);
	if (operation->stops) {
		assert_false(is_started());
		ok(reset());
	} else {
		if (refusal->count != 0 || !not_undone)
			require_view(&before, trial);
		/* No queue that counts as stopped is ready in the device. */
		if (refusal->count != 0)
			assert_int_equal(stats().imissed, 0);
		ok(operation->call());
	}
	require_view(&after, trial);
}

/* Returns whether the operation made that many calls. */
static bool
try_with_refusal(const struct operation *operation, const struct refusal *refusal,
		 unsigned int passing)
{
	const uint64_t fired = counter("faults-fired");
	char trial[128];
	int ret;

	snprintf(trial, sizeof(trial), "%s, with after=%u,count=%u%s", operation->name, passing,
		 refusal->count, refusal->command);
	get_ready(operation);
	fault("call-error,errno=EAGAIN,after=%u,count=%u%s", passing, refusal->count,
	      refusal->command);
	ret = operation->call();
	fault("none");
	if (ret != 0)
		check_failure(operation, refusal, trial);
	else if (!operation->has_no_result || looks_like(&after))
		require_view(&after, trial);
	else
		assert_true(logged("cannot") != 0);
	close_port();
	return counter("faults-fired") != fired;
}

/* A sample has the first calls of each operation, and then fewer and fewer. */
static unsigned int
next_call(unsigned int call)
{
	return call + 1 + (is_sampled() ? random_below(call + 1) : 0);
}

static void
sweep(const struct refusal *refusals, size_t count)
{
	unsigned int trials = 0;

	other_pool = tracked_pool(127, RTE_MBUF_DEFAULT_DATAROOM, 0);
	EACH(struct operation, operation, operations) {
		if ((!operation->on_any_link && !steers()) || (operation->strips && !can_strip()) ||
		    (steers() && left_out(3)))
			continue;
		before = get_ready(operation);
		ok(operation->call());
		after = look();
		close_port();
		if ((strcmp(before.text, after.text) == 0) != operation->changes_nothing)
			fail_msg("%s: the test cannot see what it does", operation->name);
		for (size_t i = 0; i < count; i++) {
			for (unsigned int call = 0; try_with_refusal(operation, &refusals[i], call);
			     call = next_call(call))
				trials++;
		}
	}
	print_message("%u trials\n", trials);
	assert_true(trials > 0);
}

static void
calls_that_make_or_change_something_fail(void **state __rte_unused)
{
	static const struct refusal refusals[] = {
		{.command = "", .count = 1},
		{.command = "", .count = 0},
	};

	sweep(refusals, RTE_DIM(refusals));
}

static void
calls_that_destroy_fail(void **state __rte_unused)
{
	static const struct refusal refusals[] = {
		{.command = ",command=destroy-qp", .count = TRIES},
		{.command = ",command=destroy-qp", .count = 0},
		{.command = ",command=destroy-flow", .count = TRIES},
		{.command = ",command=destroy-flow", .count = 0},
		{.command = ",command=destroy-rwq-ind-tbl", .count = TRIES},
		{.command = ",command=destroy-wq", .count = TRIES},
		{.command = ",command=destroy-cq", .count = TRIES},
		{.command = ",command=destroy-counters", .count = TRIES},
	};
	static const struct refusal of_devx[] = {
		{.command = ",command=devx-destroy", .count = TRIES},
		{.command = ",command=dereg-umem", .count = TRIES},
	};

	if (combination->queues.devx || combination->queues.hairpin)
		sweep(of_devx, RTE_DIM(of_devx));
	else
		sweep(refusals, RTE_DIM(refusals));
}

static bool
queue_strips(uint16_t queue)
{
	struct rte_mbuf *packet;
	bool stripped;

	assert_int_equal(arrive((struct shape){.flow = queue, .vlan = 5}, 1), 1);
	assert_int_equal(rte_eth_rx_burst(port, queue, &packet, 1), 1);
	stripped = packet->pkt_len == 60;
	rte_pktmbuf_free(packet);
	return stripped;
}

static void
an_unread_error_on_one_queue_keeps_all_from_stripping(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = 2});
	if (!can_strip()) {
		assert_int_equal(rte_eth_dev_set_vlan_offload(port, STRIP), -EINVAL);
		return;
	}
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 1, -1));
	fault("rx-error");
	arrive((struct shape){.flow = 1}, 1);
	assert_int_equal(rte_eth_dev_set_vlan_offload(port, STRIP), -EINVAL);
	assert_int_equal(logged("Rx queue 1 has failed; poll it"), 1);
	assert_int_equal(rte_eth_dev_get_vlan_offload(port), 0);
	assert_false(queue_strips(0));
	assert_int_equal(discard_frames(1) + discard_frames(1), 0);
	assert_false(queue_strips(1));
	ok(rte_eth_dev_set_vlan_offload(port, STRIP));
	assert_true(queue_strips(0) && queue_strips(1));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest failing_control[] = {
		TEST(an_unread_error_on_one_queue_keeps_all_from_stripping),
		TEST(calls_that_make_or_change_something_fail),
		TEST(calls_that_destroy_fail),
	};

	return RUN_TESTS(failing_control);
}
