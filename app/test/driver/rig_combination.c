/* SPDX-License-Identifier: BSD-3-Clause */

/* The combinations of rings and link that --rings and --link choose between. */

#include "rig_ud.h"

/* Without vector=, the port uses AVX2 or NEON if the CPU has it; test_probe.c checks that. */
const struct path rx_paths[] = {
	{.args = "compress=1"},
	{.args = "compress=0"},
	{.args = "vector=0,compress=1"},
	{.args = "vector=0,compress=0"},
	{.args = "compress=1", .scattered = true},
};

const struct path tx_paths[] = {
	{.args = "empw=1"},
	{.args = "vector=0"},
	{.args = "empw=0"},
	{.args = "tx_inline=128"},
	{.args = "empw=0,tx_inline=512"},
	{.args = "inline_header=18"},
};

/* Timestamps make it poll the extended CQ. */
static const struct path verbs_rx_paths[] = {
	{.args = "ptype=cqe"},
	{.args = "ptype=cqe", .scattered = true},
	{.args = "ptype=cqe", .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP},
};

static const struct path ud_rx_paths[] = {{.args = "age_ms=86400000"}};
static const struct path only_path[] = {{.args = "drain_us=50"}};

static int
inject(const struct verbs_sim_frame *frames, unsigned int count)
{
	return verbs_sim_inject(nic, frames, count);
}

static ssize_t
take_sent(void *frame, size_t size)
{
	return verbs_sim_take_sent(nic, frame, size);
}

static const struct link eth = {
	.name = "eth",
	.steers = true,
	.rx_object = "wq",
	.inject = inject,
	.take_sent = take_sent,
};

#define PATHS(array) array, RTE_DIM(array)

static const struct combination combinations[] = {
	{"direct", &eth, PATHS(rx_paths), PATHS(tx_paths)},
	{"verbs", &eth, PATHS(verbs_rx_paths), PATHS(only_path)},
	{"direct", &ud_link, PATHS(ud_rx_paths), PATHS(only_path)},
	{"verbs", &ud_link, PATHS(ud_rx_paths), PATHS(only_path)},
};

const struct combination *combination = &combinations[0];

bool
choose_combination(const char *rings, const char *link)
{
	EACH(struct combination, one, combinations) {
		if (strcmp(one->rings, rings) == 0 && strcmp(one->link->name, link) == 0) {
			combination = one;
			return true;
		}
	}
	fprintf(stderr, "there is no combination of --rings %s and --link %s\n", rings, link);
	return false;
}

bool
is_direct(void)
{
	return strcmp(combination->rings, "direct") == 0;
}

bool
is_ethernet(void)
{
	return combination->link == &eth;
}

bool
is_direct_ethernet(void)
{
	return is_direct() && is_ethernet();
}

bool
is_through_verbs(void)
{
	return !is_direct();
}

bool
is_sampled(void)
{
	return combination != &combinations[0] && !exhaustive;
}

bool
left_out(unsigned int one_in)
{
	return is_sampled() && random_below(one_in) != 0;
}
