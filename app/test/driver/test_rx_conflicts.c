/* SPDX-License-Identifier: BSD-3-Clause */

/* Features of Rx queues that do not go together are refused, in one line that names both. */

#include "rig_flow.h"

#define LRO RTE_ETH_RX_OFFLOAD_TCP_LRO
#define SPLIT RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT
#define CRC RTE_ETH_RX_OFFLOAD_KEEP_CRC

/* One feature: what asks for it, and what a refusal calls it. */
struct half {
	const char *name;
	const char *args;
	uint64_t offloads;
	bool shared;
	bool interrupts;
};

static const struct half lro = {"TCP_LRO", .offloads = LRO};
static const struct half crc = {"KEEP_CRC", .offloads = CRC};
static const struct half split = {"BUFFER_SPLIT", .offloads = SPLIT};
static const struct half mprq = {"mprq=1", .args = "mprq=1"};
static const struct half marks = {"mini_cqe=mark", .args = "mini_cqe=mark"};
static const struct half headers = {"mini_cqe=headers", .args = "mini_cqe=headers"};
static const struct half uncompressed = {"compress=0", .args = "compress=0"};
static const struct half padding = {"end_padding=1", .args = "end_padding=1"};
static const struct half shared = {"shared Rx queue", .args = "share_rx=1", .shared = true};
static const struct half interrupts = {"Rx interrupts", .interrupts = true};
static const struct half nothing;

static const struct half *const pairs[][2] = {
	{&lro, &crc},
	{&lro, &split},
	{&lro, &padding},
	{&mprq, &split},
	{&shared, &split},
	{&mprq, &marks},
	{&shared, &mprq},
	{&shared, &interrupts},
	{&marks, &uncompressed},
	{&headers, &uncompressed},
};

static int
set_up_rx_queue(uint64_t offloads, uint64_t own_offloads, bool shares)
{
	union rte_eth_rxseg parts[] = {{.split = {.mp = pool, .length = 64}}, {.split.mp = pool}};
	struct rte_eth_rxconf conf = {.offloads = own_offloads, .share_group = shares};

	if ((offloads & SPLIT) == 0)
		return rte_eth_rx_queue_setup(port, 0, 64, SOCKET_ID_ANY, &conf, pool);
	conf.rx_seg = parts;
	conf.rx_nseg = RTE_DIM(parts);
	return rte_eth_rx_queue_setup(port, 0, 64, SOCKET_ID_ANY, &conf, NULL);
}

/* Goes as far as setting a queue up. With `per_queue`, that gets the offloads that it can. */
static int
ask_for(const struct half *one, const struct half *other, bool per_queue)
{
	const uint64_t offloads = one->offloads | other->offloads;
	const uint64_t own = per_queue ? offloads & ~LRO : 0;
	char args[64];
	int ret;

	snprintf(args, sizeof(args), "%s,%s", one->args != NULL ? one->args : "ptype=cqe",
		 other->args != NULL ? other->args : "prefetch=1");
	log_clear();
	ret = probe(args);
	if (ret != 0)
		return ret;
	ret = configure(&(struct setup){.rx_offloads = offloads & ~own,
					.interrupts = one->interrupts || other->interrupts});
	if (ret != 0)
		return ret;
	return set_up_rx_queue(offloads, own, one->shared || other->shared);
}

static void
each_pair_is_refused_with_both_names(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(pairs); i++) {
		for (int per_queue = 0; per_queue <= 1; per_queue++) {
			assert_true(ask_for(pairs[i][0], pairs[i][1], per_queue) < 0);
			if (logged_together(pairs[i][0]->name, pairs[i][1]->name) != 1)
				fail_msg("no line names %s and %s", pairs[i][0]->name,
					 pairs[i][1]->name);
			close_port();
		}
	}
}

static void
each_half_works_alone(void **state __rte_unused)
{
	for (size_t i = 0; i < 2 * RTE_DIM(pairs); i++) {
		ok(ask_for(pairs[i / 2][i % 2], &nothing, false));
		ok(rte_eth_promiscuous_enable(port));
		ok(rte_eth_dev_start(port));
		assert_true(arrives((struct shape){0}));
		close_port();
	}
}

/* ethdev keeps the queues when a port is configured again. */
static void
a_conflict_with_an_older_queue_is_refused_at_the_start(void **state __rte_unused)
{
	ok(ask_for(&crc, &nothing, true));
	ok(configure(&(struct setup){.rx_offloads = LRO}));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged_together(lro.name, crc.name), 1);
	close_port();

	ok(ask_for(&shared, &nothing, false));
	ok(configure(&(struct setup){.interrupts = true}));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged_together(shared.name, interrupts.name), 1);
}

/* ddb0384346be in DPDK. */
static void
net_mlx5s_switch_for_strides_yields_to_a_split_or_a_share(void **state __rte_unused)
{
	static const struct half wish = {.args = "mprq_en=1,rxqs_min_mprq=1"};
	static const struct half *const others[] = {&nothing, &split, &shared};

	EACH(const struct half *, other, others) {
		struct rte_eth_burst_mode mode;

		ok(ask_for(&wish, *other, false));
		ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
		assert_int_equal(strstr(mode.info, "MPRQ") != NULL, *other == &nothing);
		close_port();
	}
}

static void
lro_that_could_merge_nothing_gets_a_warning(void **state __rte_unused)
{
	struct setup setup = {.rx_offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO, .max_lro = 4096};

	ok(probe(NULL));
	ok(configure(&setup));
	assert_int_equal(logged("raise max_lro_pkt_size"), 0);
	setup.max_lro = 0;
	ok(configure(&setup));
	assert_int_equal(logged("raise max_lro_pkt_size"), 1);
}

static void
a_format_that_only_net_mlx5_s_argument_asks_for_is_done_without(void **state __rte_unused)
{
	static const char *const wishes[] = {"rxq_cqe_comp_en=0x81",
					     "rxq_cqe_comp_en=2,dv_flow_en=0"};
	struct rte_eth_burst_mode mode;

	EACH(const char *, wish, wishes) {
		log_clear();
		open_port(&(struct setup){.args = *wish});
		assert_int_equal(logged("rxq_cqe_comp_en asks for"), 1);
		ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
		assert_string_equal(strchr(mode.info, ','), ", compressed CQEs");
		close_port();
	}
}

static void
send_to_kernel_beside_devx_queues_gets_one_warning(void **state __rte_unused)
{
	for (int devx = 0; devx < 2; devx++) {
		open_port(&(struct setup){.args = devx ? "mini_cqe=mark" : NULL});
		for (uint32_t group = 0; group < 2; group++)
			rule_at(ingress(group, 0), PATTERN(ITEM(ETH)),
				ACTIONS(ACTION(SEND_TO_KERNEL)));
		assert_int_equal(logged("multicast frames of a send_to_kernel"), devx);
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest conflicts[] = {
		TEST(each_pair_is_refused_with_both_names),
		TEST(each_half_works_alone),
		TEST(a_conflict_with_an_older_queue_is_refused_at_the_start),
		TEST(net_mlx5s_switch_for_strides_yields_to_a_split_or_a_share),
		TEST(lro_that_could_merge_nothing_gets_a_warning),
		TEST(a_format_that_only_net_mlx5_s_argument_asks_for_is_done_without),
		TEST(send_to_kernel_beside_devx_queues_gets_one_warning),
	};

	return RUN_TESTS(conflicts);
}
