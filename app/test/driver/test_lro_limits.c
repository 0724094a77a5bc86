/* SPDX-License-Identifier: BSD-3-Clause */

/* When LRO merges, up to which size, and what is refused. test_lro.c has the packets themselves. */

#include <infiniband/mlx5dv.h>

#include "rig_flow.h"

#define LRO RTE_ETH_RX_OFFLOAD_TCP_LRO
#define SCATTER RTE_ETH_RX_OFFLOAD_SCATTER
#define MAX_LRO 65280
#define MAX_SEGMENTS 64
/* Ethernet, a tag, IPv6 and TCP. */
#define HEADERS 78

struct queue {
	const char *args;
	uint64_t offloads;
	uint16_t room;
	uint32_t max_lro;
};

static void
open_merging(const struct queue *queue)
{
	open_port(&(struct setup){
		.args = queue->args,
		.descriptors = 256,
		.pool = tracked_pool(511, queue->room, 0),
		.max_lro = queue->max_lro,
		.rx_offloads = LRO | queue->offloads,
	});
}

/* Of a stream with the longest headers. */
static uint32_t
longest_merged(uint16_t size)
{
	struct rte_mbuf *packet;
	uint32_t longest = 0;

	arrive_in_sequence((struct shape){.network = IPV6, .vlan = 5, .length = HEADERS + size},
			   MAX_SEGMENTS);
	while (rte_eth_rx_burst(port, 0, &packet, 1) == 1) {
		if ((packet->ol_flags & RTE_MBUF_F_RX_LRO) != 0)
			longest = RTE_MAX(longest, packet->pkt_len);
		rte_pktmbuf_free(packet);
	}
	return longest;
}

static void
no_packet_is_longer_than_the_limit_and_some_come_near(void **state __rte_unused)
{
	static const uint32_t limits[] = {600, 2048, 2048 + 61, 2048 + 62, 9000, MAX_LRO};
	static const char *const kinds[] = {"mprq=0", "mprq=1"};

	EACH(const char *, args, kinds) {
		EACH(uint32_t, limit, limits) {
			const uint16_t least = RTE_MAX(64U, *limit / (MAX_SEGMENTS - 2));
			uint32_t longest = 0;

			open_merging(&(struct queue){*args, SCATTER, 2048, *limit});
			for (uint16_t size = least; size < least + 8; size++) {
				const uint32_t length = longest_merged(size);

				longest = RTE_MAX(longest, length);
			}
			/* The card counts in 256 bytes, and not from the start of the frame. */
			assert_in_range(longest, *limit - 256 - 64 - least, *limit);
			assert_int_equal(stats().ierrors, 0);
			close_port();
			free_pools();
		}
	}
}

static void
a_limit_that_the_card_cannot_keep_merges_nothing(void **state __rte_unused)
{
	open_merging(&(struct queue){"mprq=0", 0, 2048, 300});
	assert_int_equal(longest_merged(64), 0);
	assert_int_equal(stats().ipackets, MAX_SEGMENTS);
}

static void
a_limit_that_the_mbufs_cannot_hold_is_refused(void **state __rte_unused)
{
	static const struct refusal {
		struct queue queue;
		const char *reason;
	} refusals[] = {
		{{"mprq=0", 0, 2048, 2049},
		 "can have 2048 bytes; lower it, or use larger mbufs or the SCATTER"},
		{{"mprq=1", 0, 2048, 2049}, "can have 2048 bytes"},
		{{"mprq=0", SCATTER, 1024, 32769}, "can have 32768 bytes"},
		{{"mprq=0", SCATTER, 255, 2048}, "LRO needs a packet's headers in its first mbuf"},
	};

	EACH(struct refusal, refusal, refusals) {
		const struct setup setup = {.pool = tracked_pool(63, refusal->queue.room, 0),
					    .max_lro = refusal->queue.max_lro,
					    .rx_offloads = LRO | refusal->queue.offloads};

		log_clear();
		ok(probe(refusal->queue.args));
		ok(configure(&setup));
		assert_int_equal(set_up_queues(&setup), -EINVAL);
		assert_int_equal(logged(refusal->reason), 1);
		assert_int_equal(
			configure(&(struct setup){.max_lro = MAX_LRO + 1, .rx_offloads = LRO}),
			-EINVAL);
		close_port();
	}
}

static void
it_is_offered_only_where_it_works(void **state __rte_unused)
{
	static const char *const lacking[][2] = {{"without=none", "steering=verbs"},
						 {"without=none", "rings=verbs"},
						 {"without=lro", NULL}};

	for (size_t i = 0; i < RTE_DIM(lacking); i++) {
		set(lacking[i][0]);
		ok(probe(lacking[i][1]));
		assert_int_equal(configure(&(struct setup){.rx_offloads = LRO}), -EINVAL);
		close_port();
	}
}

/* The queues and the rule are kept from one configuration to the next. */
static void
a_new_configuration_turns_it_on_and_off(void **state __rte_unused)
{
	static const uint32_t limits[] = {0, 2048, 0, 8192, 1024};
	static const char *const kinds[] = {"mprq=0", "mprq=1"};

	EACH(const char *, args, kinds) {
		open_port(
			&(struct setup){.args = *args, .descriptors = 512, .rx_offloads = SCATTER});
		rule(0, PATTERN(ITEM(IPV6)), ACTIONS(QUEUE(0)));
		EACH(uint32_t, limit, limits) {
			ok(rte_eth_dev_stop(port));
			ok(configure(
				&(struct setup){.max_lro = *limit,
						.rx_offloads = SCATTER | (*limit != 0 ? LRO : 0)}));
			ok(rte_eth_dev_start(port));
			assert_in_range(longest_merged(200), *limit / 2, *limit);
		}
		close_port();
	}
}

static void
frames_that_end_in_a_tunnel_rule_are_not_merged(void **state __rte_unused)
{
	const uint64_t merged = counter("rx-lro-packets");

	open_merging(&(struct queue){"mprq=0", 0, 2048, 2048});
	rule(0, PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)), ACTIONS(QUEUE(0)));
	arrive_in_sequence((struct shape){.length = 300, .tunnel = VXLAN}, 5);
	assert_int_equal(discard_frames(0), 5);
	assert_int_equal(counter("rx-lro-packets"), merged);
	arrive_in_sequence((struct shape){.length = 300}, 5);
	assert_int_equal(discard_frames(0), 1);
}

/* Of the latest TIR, as mlx5_ifc.h lays CREATE_TIR out. */
static struct {
	uint16_t timeout;
	bool merges;
} tir;

struct mlx5dv_devx_obj *__real_mlx5dv_devx_obj_create(struct ibv_context *context, const void *in,
						      size_t in_size, void *out, size_t out_size);
struct mlx5dv_devx_obj *__wrap_mlx5dv_devx_obj_create(struct ibv_context *context, const void *in,
						      size_t in_size, void *out, size_t out_size);

struct mlx5dv_devx_obj *
__wrap_mlx5dv_devx_obj_create(struct ibv_context *context, const void *in, size_t in_size,
			      void *out, size_t out_size)
{
	const uint8_t *command = in;

	if (command[0] == 0x09 && command[1] == 0x00) {
		tir.timeout = (command[48] << 16 | command[49] << 8 | command[50]) >> 4;
		tir.merges = (command[50] & 0x0f) != 0;
	}
	return __real_mlx5dv_devx_obj_create(context, in, in_size, out, out_size);
}

/* The simulated card has 8, 16, 32 and 1,024 microseconds. */
static void
the_timeout_is_the_cards_first_that_is_long_enough(void **state __rte_unused)
{
	static const uint32_t cases[][2] = {{0, 8},   {1, 8},	  {16, 16},
					    {17, 32}, {33, 1024}, {99999, 1024}};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		char args[32];

		snprintf(args, sizeof(args), "lro_timeout_usec=%u", cases[i][0]);
		open_port(&(struct setup){.args = args, .rx_offloads = LRO});
		assert_true(tir.merges);
		assert_int_equal(tir.timeout, cases[i][1]);
		rule(0, PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)), ACTIONS(QUEUE(0)));
		assert_false(tir.merges);
		close_port();
	}
}

/* Linux does without it too: the padding behind a segment might land after the next one. */
static void
net_mlx5s_end_padding_yields_to_it(void **state __rte_unused)
{
	const uint64_t padded = counter("rx-end-padded");
	struct rte_eth_burst_mode mode;

	open_port(&(struct setup){.args = "rxq_pkt_pad_en=1", .rx_offloads = LRO});
	assert_true(arrives((struct shape){.length = 70}));
	assert_int_equal(counter("rx-end-padded"), padded);
	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_string_equal(mode.info, "Scalar, LRO");
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest limits[] = {
		TEST(no_packet_is_longer_than_the_limit_and_some_come_near),
		TEST(a_limit_that_the_card_cannot_keep_merges_nothing),
		TEST(a_limit_that_the_mbufs_cannot_hold_is_refused),
		TEST(it_is_offered_only_where_it_works),
		TEST(a_new_configuration_turns_it_on_and_off),
		TEST(frames_that_end_in_a_tunnel_rule_are_not_merged),
		TEST(the_timeout_is_the_cards_first_that_is_long_enough),
		TEST(net_mlx5s_end_padding_yields_to_it),
	};

	return RUN_TESTS(limits);
}
