/* SPDX-License-Identifier: BSD-3-Clause */

/* The settings whose worth only a card can show: each is used rightly, and only where asked. */

#include <stdlib.h>

#include "datapath/mlx5/txq.h"
#include "device/port.h"
#include "rig.h"

static const char *
tx_mode(void)
{
	static struct rte_eth_burst_mode mode;

	ok(rte_eth_tx_burst_mode_get(port, 0, &mode));
	return mode.info;
}

static struct verbs_mlx5_txq *
txq_at(uint16_t queue)
{
	return rte_eth_devices[port].data->tx_queues[queue];
}

/* Sends a burst and checks what leaves. Returns how far that moved a counter of the device. */
static uint64_t
counted_while_sending(const char *name, uint16_t queue, uint16_t length, unsigned int count)
{
	const struct shape shape = {.id = length, .length = length};
	const uint64_t before = counter(name);

	assert_int_equal(send_frames(queue, shape, count), count);
	expect_sent(shape, count);
	return counter(name) - before;
}

static bool
is_inlined(uint16_t length)
{
	return counted_while_sending("tx-descriptor-bytes", 0, length, 1) > length;
}

static void
inlining_starts_at_eight_queues_unless_the_argument_is_given(void **state __rte_unused)
{
	static const struct expected {
		const char *args;
		uint16_t queues;
		uint16_t limit;
	} cases[] = {
		{"empw=1", 7, 0},   {"empw=1", 8, 268},	   {"empw=0", 7, 0},
		{"empw=0", 8, 290}, {"tx_inline=0", 8, 0}, {"tx_inline=100", 8, 100},
	};

	EACH(struct expected, each, cases) {
		open_port(&(struct setup){.args = each->args, .queues = each->queues});
		assert_int_equal(strstr(tx_mode(), "inline") != NULL, each->limit != 0);
		assert_int_equal(is_inlined(RTE_MAX(each->limit, 64)), each->limit != 0);
		assert_false(is_inlined(RTE_MAX(each->limit + 1, 64)));
		close_port();
	}
}

static void
inlining_follows_a_new_configuration_also_on_a_queue_that_stays(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	for (int round = 0; round < 4; round++) {
		const bool many = round % 2 == 0;
		const uint16_t queues = many ? 8 : 1;
		/* What a secondary process keeps, if it has attached already. */
		const eth_tx_burst_t old_burst = rte_eth_devices[port].tx_pkt_burst;

		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_configure(port, 1, queues, &(struct rte_eth_conf){0}));
		for (uint16_t i = 1; i < queues; i++)
			ok(rte_eth_tx_queue_setup(port, i, 64, SOCKET_ID_ANY, NULL));
		ok(rte_eth_dev_start(port));
		assert_int_equal(strstr(tx_mode(), "inline") != NULL, many);
		for (unsigned int i = 0; i < 300; i++) {
			const struct shape shape = {.id = i};
			struct rte_mbuf *packet = packet_of(pool, &shape);

			assert_int_equal(is_inlined(200), many);
			assert_int_equal(old_burst(txq_at(0), &packet, 1), 1);
			verbs_sim_step();
			expect_sent(shape, 1);
		}
	}
}

static void
the_fence_goes_only_when_asked_and_the_register_is_uncached(void **state __rte_unused)
{
	const struct verbs_device_request other_user = {
		.port_name = "other", .device_name = "mlx5_0", .rings = VERBS_RINGS_DIRECT};
	struct verbs_device *device;

	open_port(&(struct setup){0});
	assert_int_equal(counted_while_sending("tx-uncached-doorbells", 0, 64, 1), 0);
	assert_int_equal(txq_at(0)->doorbell_kind, VERBS_DOORBELL_PLAIN);
	close_port();

	/* Another port has the device open, with write-combining registers. */
	ok(verbs_device_get(&other_user, &device));
	setenv("MLX5_SHUT_UP_BF", "0", 1);
	ok(probe("uncached_doorbell=1"));
	assert_string_equal(getenv("MLX5_SHUT_UP_BF"), "0");
	unsetenv("MLX5_SHUT_UP_BF");
	assert_true(verbs_device_put(device, VERBS_NO_RAW_PORT));
	start_port(&(struct setup){.queues = 2});
	assert_non_null(strstr(tx_mode(), "uncached doorbell"));
	for (unsigned int i = 1; i < 200; i++)
		assert_int_equal(
			counted_while_sending("tx-uncached-doorbells", i % 2, 64, i % 9 + 1), 1);
	assert_int_equal(txq_at(0)->doorbell_kind, VERBS_DOORBELL_UNCACHED);
}

static void
an_older_kernels_register_is_known_by_its_offset_alone(void **state __rte_unused)
{
	const uint64_t command = (uint64_t)sysconf(_SC_PAGESIZE) << 8;

	assert_int_equal(verbs_uar_kind(0, 0), VERBS_DOORBELL_PLAIN);
	assert_int_equal(verbs_uar_kind(0, 256), VERBS_DOORBELL_PLAIN);
	assert_int_equal(verbs_uar_kind(3 * command, 256), VERBS_DOORBELL_UNCACHED);
}

static void
blueflame_carries_each_lone_send_that_fits(void **state __rte_unused)
{
	static const char *const ways[] = {"blueflame=1", "blueflame=1,vector=0",
					   "blueflame=1,empw=0,tx_inline=256",
					   "blueflame=1,tx_inline=256"};

	open_port(&(struct setup){0});
	assert_int_equal(counted_while_sending("tx-blueflame", 0, 64, 1), 0);
	close_port();
	EACH(const char *, way, ways) {
		const bool inlines = strstr(*way, "tx_inline") != NULL;

		open_port(&(struct setup){.args = *way});
		assert_non_null(strstr(tx_mode(), "BlueFlame"));
		for (uint16_t length = 60; length < 400; length++) {
			/* 30 bytes of a WQE come before the frame. */
			const bool fits = !inlines || length <= 256 - 30 || length > 256;

			assert_int_equal(counted_while_sending("tx-blueflame", 0, length, 1), fits);
			if (length % 5 == 0)
				assert_int_equal(
					counted_while_sending("tx-blueflame", 0, length, 2), 0);
			if (length % 7 == 0)
				clean_up(0);
		}
		fault("tx-error");
		send_frames(0, (struct shape){0}, 1);
		clean_up(0);
		AWAIT(send_frames(0, (struct shape){0}, 1) == 1);
		expect_sent((struct shape){0}, 1);
		assert_int_equal(counted_while_sending("tx-blueflame", 0, 64, 1), 1);
		close_port();
	}
}

/* Left to itself, libmlx5 has 16 registers for all queues. */
static void
no_two_queues_share_a_blueflame_register(void **state __rte_unused)
{
	const uint16_t queues = 24;

	ok(probe("blueflame=1"));
	ok(rte_eth_dev_configure(port, 0, queues, &(struct rte_eth_conf){0}));
	for (uint16_t i = 0; i < queues; i++)
		ok(rte_eth_tx_queue_setup(port, i, 64, SOCKET_ID_ANY, NULL));
	for (int round = 0; round < 2; round++) {
		ok(rte_eth_dev_start(port));
		for (uint16_t i = 0; i < queues; i++) {
			for (uint16_t j = 0; j < i; j++)
				assert_int_not_equal(txq_at(i)->sq.uar_index,
						     txq_at(j)->sq.uar_index);
			assert_true(txq_at(i)->sq.uar_index < queues + 1);
			assert_int_equal(counted_while_sending("tx-blueflame", i, 64, 1), 1);
		}
		ok(rte_eth_dev_stop(port));
	}
}

/* Returns how many of the frames the device padded. */
static uint64_t
receive_lengths(uint16_t first, uint16_t last)
{
	const uint64_t before = counter("rx-end-padded");

	for (uint16_t length = first; length <= last; length++) {
		const struct shape shape = {.id = length, .length = length};

		assert_int_equal(arrive(shape, 1), 1);
		expect_frames(0, shape, 1);
	}
	return counter("rx-end-padded") - before;
}

static void
frames_are_padded_only_when_asked_on_either_kind_of_queue(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	assert_int_equal(receive_lengths(65, 192), 0);
	close_port();
	open_port(&(struct setup){.args = "end_padding=1"});
	assert_int_equal(receive_lengths(65, 192), 126);
	close_port();
	set("without=rss");
	open_port(&(struct setup){.args = "end_padding=1"});
	assert_int_equal(receive_lengths(65, 192), 126);
	close_port();
	set("without=none");
}

static void
a_buffer_that_ends_inside_a_line_is_shortened_for_the_padding(void **state __rte_unused)
{
	struct rte_mempool *odd = rte_pktmbuf_pool_create(
		"odd", 1023, 0, 8, RTE_PKTMBUF_HEADROOM + 650, SOCKET_ID_ANY);

	open_port(&(struct setup){.args = "end_padding=1",
				  .pool = odd,
				  .descriptors = 256,
				  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER});
	assert_true(receive_lengths(600, 1400) > 0);
	close_port();
	free_full_pool(odd);
}

static void
what_cannot_be_had_fails_the_probe_and_says_why(void **state __rte_unused)
{
	static const struct refusal {
		const char *setting;
		const char *args;
		const char *reason;
	} cases[] = {
		{"without=end-padding", "end_padding=1", "does not pad"},
		{"without=write-combining", "blueflame=1", "no write-combining"},
		{"without=none", "blueflame=1,uncached_doorbell=1", "rules out"},
		{"without=none", "rings=verbs,end_padding=1", "end_padding is for rings=direct"},
		{"without=none", "rings=verbs,uncached_doorbell=1", "uncached_doorbell is for"},
		{"without=none", "rings=verbs,blueflame=1", "blueflame is for rings=direct"},
	};

	EACH(struct refusal, each, cases) {
		log_clear();
		set(each->setting);
		assert_int_equal(probe(each->args), -ENOTSUP);
		assert_int_equal(logged(each->reason), 1);
		assert_null(getenv("MLX5_SHUT_UP_BF"));
		set("without=none");
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tuning[] = {
		TEST(inlining_starts_at_eight_queues_unless_the_argument_is_given),
		TEST(inlining_follows_a_new_configuration_also_on_a_queue_that_stays),
		TEST(the_fence_goes_only_when_asked_and_the_register_is_uncached),
		TEST(an_older_kernels_register_is_known_by_its_offset_alone),
		TEST(blueflame_carries_each_lone_send_that_fits),
		TEST(no_two_queues_share_a_blueflame_register),
		TEST(frames_are_padded_only_when_asked_on_either_kind_of_queue),
		TEST(a_buffer_that_ends_inside_a_line_is_shortened_for_the_padding),
		TEST(what_cannot_be_had_fails_the_probe_and_says_why),
	};

	return RUN_TESTS(tuning);
}
