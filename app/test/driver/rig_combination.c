/* SPDX-License-Identifier: BSD-3-Clause */

/* The combinations of rings, link and kind of queue that the rig's options choose between. */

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
static const struct path only_rx_path[] = {{.args = "ptype=cqe"}};
static const struct path only_path[] = {{.args = "drain_us=50"}};

/* Each of these kinds of queue has its own arguments besides. "ptype=cqe" is the default. */
static const struct path any_width[] = {
	{.args = "ptype=cqe"},
	{.args = "vector=0"},
	{.args = "ptype=cqe", .scattered = true},
};

static const struct path any_layout[] = {
	{.args = "compress=enhanced"},
	{.args = "compress=basic"},
	{.args = "compress=enhanced,vector=0"},
};

static const struct path plain_or_scattered[] = {
	{.args = "ptype=cqe"},
	{.args = "ptype=cqe", .scattered = true},
};

static const struct path strided_on_verbs[] = {
	{.args = "compress=basic"},
	{.args = "compress=0"},
	{.args = "compress=basic,vector=0"},
	{.args = "compress=basic", .scattered = true},
};

static const struct path strided_on_devx[] = {
	{.args = "mini_cqe=hash"},
	{.args = "mini_cqe=headers"},
	{.args = "vector=0"},
};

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

#define ORDINARY                                                                                   \
	{                                                                                          \
		.name = "ordinary"                                                                 \
	}
#define KIND(paths, ...)                                                                           \
	{                                                                                          \
		"direct", &eth, PATHS(paths), PATHS(only_path),                                    \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}

static const struct combination combinations[] = {
	{"direct", &eth, PATHS(rx_paths), PATHS(tx_paths), ORDINARY},
	{"verbs", &eth, PATHS(verbs_rx_paths), PATHS(only_path), ORDINARY},
	{"direct", &ud_link, PATHS(ud_rx_paths), PATHS(only_path), ORDINARY},
	{"verbs", &ud_link, PATHS(ud_rx_paths), PATHS(only_path), ORDINARY},
	KIND(any_width, .name = "enhanced", .args = "compress=enhanced", .devx = true),
	KIND(any_layout, .name = "mark", .args = "mini_cqe=mark", .devx = true),
	KIND(any_layout, .name = "headers", .args = "mini_cqe=headers", .devx = true),
	KIND(strided_on_verbs, .name = "mprq", .args = "mprq=1", .strided = true),
	KIND(strided_on_devx, .name = "mprq-devx", .args = "mprq=1,compress=enhanced",
	     .strided = true, .devx = true),
	KIND(plain_or_scattered, .name = "lro", .rx_offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO),
	KIND(plain_or_scattered, .name = "shared", .args = "share_rx=1", .shared = true,
	     .devx = true),
	KIND(only_rx_path, .name = "hairpin", .hairpin = true),
	KIND(only_rx_path, .name = "drops", .args = "queue_drops=1"),
	{"direct", &eth, PATHS(only_rx_path), PATHS(tx_paths), {.name = "timed", .timed = true}},
};

const struct combination *combination = &combinations[0];

bool
choose_combination(const char *rings, const char *link, const char *queues)
{
	EACH(struct combination, one, combinations) {
		if (strcmp(one->rings, rings) == 0 && strcmp(one->link->name, link) == 0 &&
		    strcmp(one->queues.name, queues) == 0) {
			combination = one;
			return true;
		}
	}
	fprintf(stderr, "there is no combination of --rings %s, --link %s and --queues %s\n", rings,
		link, queues);
	return false;
}

bool
has_ordinary_queues(void)
{
	return strcmp(combination->queues.name, "ordinary") == 0;
}

bool
posts_own_mbufs(void)
{
	return !combination->queues.strided && !combination->queues.shared;
}

bool
tries_rx(void)
{
	return !combination->queues.timed;
}

bool
tries_tx(void)
{
	return has_ordinary_queues() || combination->queues.timed;
}

const char *
rx_command(const char *verb)
{
	static char command[32];
	const bool devx = combination->queues.devx;

	if (strcmp(verb, "create") == 0)
		return devx ? "create-devx-cq" : "create-cq";
	if (strcmp(verb, "destroy") == 0 && devx)
		return "devx-destroy";
	snprintf(command, sizeof(command), "%s-%s", verb,
		 devx ? "rq" : combination->link->rx_object);
	return command;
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
