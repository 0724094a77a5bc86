/* SPDX-License-Identifier: BSD-3-Clause */

/* The enhanced layout, and mini CQEs that keep a mark or the header types in place of a hash. */

#include "rig_flow.h"

static const char *const widths[] = {"", ",vector=0", ",mprq=1"};

static void
open_with(const char *format, const char *width, uint16_t descriptors)
{
	char args[128];

	snprintf(args, sizeof(args), "%s%s", format, width);
	set("model=cx7");
	open_port(&(struct setup){
		.args = args,
		.descriptors = descriptors,
		.rss = ALL_RSS,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
	});
}

/* Mostly like the one before, so that there are sessions. */
static void
vary(struct shape *shape)
{
	shape->id++;
	shape->length = 100 + random_below(random_below(4) == 0 ? 1400 : 28);
	shape->flow = random_below(8);
	if (random_below(6) != 0)
		return;
	shape->network = random_below(8) == 0 ? ARP : random_below(2);
	shape->transport = random_below(3);
	shape->vlan = random_below(4) == 0 ? 1 + random_below(2) : 0;
	shape->tunnel = shape->network == IPV4 && random_below(8) == 0 ? VXLAN : NO_TUNNEL;
	shape->bad_l4 = random_below(8) == 0;
}

static void
inject_varied(struct shape *shape, unsigned int count)
{
	static uint8_t bytes[64][2048];
	struct verbs_sim_frame frames[RTE_DIM(bytes)];

	for (unsigned int i = 0; i < count; i++) {
		vary(shape);
		frames[i].data = bytes[i];
		frames[i].length = frame_build(shape, bytes[i]).length;
	}
	assert_int_equal(verbs_sim_inject(nic, frames, count), count);
}

#define PACKETS 3000

/* The same traffic in every call, taken in bursts of any size. */
static void
record(struct metadata *seen)
{
	struct shape shape = {0};
	unsigned int offered = 0;
	unsigned int taken = 0;

	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 0, 0));
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(2), 0, 0xabcdef));
	rule(0, PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)), ACTIONS(ACTION(FLAG), QUEUE(0)));
	random_seed(7);
	while (taken != PACKETS) {
		const unsigned int count = RTE_MIN(1 + random_below(40), PACKETS - offered);
		const uint16_t burst = 1 + random_below(33);
		struct rte_mbuf *packets[33];
		uint16_t got;

		inject_varied(&shape, count);
		offered += count;
		while ((got = rte_eth_rx_burst(port, 0, packets, burst)) != 0) {
			for (uint16_t i = 0; i < got; i++)
				seen[taken++] = metadata_of(packets[i]);
			rte_pktmbuf_free_bulk(packets, got);
		}
		assert_int_equal(taken, offered);
	}
}

static void
every_layout_and_format_says_what_full_cqes_say(void **state __rte_unused)
{
	static const char *const formats[] = {
		"compress=basic",
		"compress=enhanced",
		"compress=basic,mini_cqe=mark",
		"compress=enhanced,mini_cqe=mark",
		"compress=basic,mini_cqe=headers",
		"compress=enhanced,mini_cqe=headers",
	};
	static struct metadata expected[PACKETS];
	static struct metadata actual[PACKETS];

	open_with("compress=0", "", 128);
	record(expected);
	close_port();
	EACH(const char *, format, formats) {
		EACH(const char *, width, widths) {
			const bool has_hash = strstr(*format, "mini_cqe") == NULL;
			const uint64_t before = counter("rx-compressed");

			if (strstr(*format, "mark") != NULL && strstr(*width, "mprq") != NULL)
				continue;
			set(random_below(2) == 0 ? "session-wrap=0" : "session-wrap=1");
			open_with(*format, *width, 128);
			record(actual);
			close_port();
			assert_true(counter("rx-compressed") - before > PACKETS / 4);
			for (size_t i = 0; i < PACKETS; i++) {
				assert_int_equal(actual[i].ol_flags,
						 expected[i].ol_flags &
							 ~(has_hash ? 0 : RTE_MBUF_F_RX_RSS_HASH));
				assert_int_equal(actual[i].packet_type, expected[i].packet_type);
				assert_int_equal(actual[i].length, expected[i].length);
				assert_int_equal(actual[i].hash, has_hash ? expected[i].hash : 0);
				assert_int_equal(actual[i].mark, expected[i].mark);
				assert_int_equal(actual[i].vlan, expected[i].vlan);
				assert_int_equal(actual[i].digest, expected[i].digest);
			}
		}
	}
}

/* Returns how many of 32 frames, of these two kinds in turn, had a mini CQE. */
static uint64_t
compressed_of_alternating(const char *format, struct shape one, struct shape other)
{
	static uint8_t bytes[2][128];
	struct verbs_sim_frame frames[32];
	const uint64_t before = counter("rx-compressed");

	open_with(format, "", 64);
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 0, 1));
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(2), 0, 2));
	for (size_t i = 0; i < RTE_DIM(frames); i++) {
		frames[i].data = bytes[i % 2];
		frames[i].length = frame_build(i % 2 == 0 ? &one : &other, bytes[i % 2]).length;
	}
	assert_int_equal(verbs_sim_inject(nic, frames, RTE_DIM(frames)), RTE_DIM(frames));
	assert_int_equal(discard_frames(0), RTE_DIM(frames));
	close_port();
	return counter("rx-compressed") - before;
}

static void
marks_and_protocols_end_no_session_in_their_format(void **state __rte_unused)
{
	const struct shape first = {.flow = 1};
	const struct shape second = {.flow = 2};
	const struct shape udp = {0};
	const struct shape tcp = {.transport = TCP};

	assert_int_equal(compressed_of_alternating("compress=basic", first, second), 0);
	assert_int_equal(compressed_of_alternating("compress=basic,mini_cqe=mark", first, second),
			 32);
	assert_int_equal(compressed_of_alternating("compress=enhanced", udp, tcp), 0);
	assert_int_equal(compressed_of_alternating("compress=enhanced,mini_cqe=headers", udp, tcp),
			 31);
}

/*
 * On the first lap every entry is written. On the next 255, arrays of four leave the same ones out,
 * and then the reader looks at those before the card has written them.
 */
static void
an_entry_left_out_for_256_laps_does_not_look_new(void **state __rte_unused)
{
	EACH(const char *, width, widths) {
		const unsigned int entries = strstr(*width, "mprq") != NULL ? 256 : 64;

		open_with("compress=enhanced", *width, 64);
		for (unsigned int i = 0; i < entries; i++)
			assert_true(arrives((struct shape){0}));
		for (unsigned int i = 0; i < 255 * entries / 4; i++) {
			assert_int_equal(arrive((struct shape){0}, 4), 4);
			assert_int_equal(discard_frames(0), 4);
		}
		for (uint32_t id = 0; id < entries; id++) {
			arrive((struct shape){.id = id}, 1);
			expect_frames(0, (struct shape){.id = id}, 1);
		}
		assert_int_equal(xstat("rx_recoveries"), 0);
		close_port();
	}
}

static void
the_burst_mode_names_the_layout_and_the_format(void **state __rte_unused)
{
	struct rte_eth_burst_mode mode;

	open_with("compress=enhanced,mini_cqe=mark", ",vector=0", 64);
	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_string_equal(mode.info, "Scalar, enhanced compressed CQEs with marks");
}

static void
what_cannot_be_had_is_refused_with_both_halves(void **state __rte_unused)
{
	static const char *const cases[][3] = {
		{"model=cx5", "compress=enhanced", "the card has only the basic layout"},
		{"model=cx4", "mini_cqe=mark", "no such mini CQEs"},
		{"without=mini-l3-l4", "mini_cqe=headers", "no such mini CQEs"},
		{"without=devx", "compress=enhanced", "offers no DevX"},
		{"without=flow-tables", "compress=enhanced", "needs a flow table"},
		{"model=cx7", "compress=enhanced,steering=verbs", "steering=verbs cannot send"},
		{"model=cx7", "compress=enhanced,rings=verbs", "compress is for rings=direct"},
		{"model=cx7", "mini_cqe=mark,compress=0", "since compress=0"},
		{"model=cx7", "mini_cqe=mark,mprq=1",
		 "mprq=1 is not possible, since mini_cqe=mark"},
		{"model=cx7", "compress=best", "use 0, 1, basic or enhanced"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		use_nic("mlx5_0");
		set("model=cx7");
		set(cases[i][0]);
		log_clear();
		assert_true(probe(cases[i][1]) < 0);
		assert_int_not_equal(logged(cases[i][2]), 0);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest compression[] = {
		TEST(every_layout_and_format_says_what_full_cqes_say),
		TEST(marks_and_protocols_end_no_session_in_their_format),
		TEST(an_entry_left_out_for_256_laps_does_not_look_new),
		TEST(the_burst_mode_names_the_layout_and_the_format),
		TEST(what_cannot_be_had_is_refused_with_both_halves),
	};

	return RUN_TESTS(compression);
}
