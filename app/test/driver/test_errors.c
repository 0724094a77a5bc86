/* SPDX-License-Identifier: BSD-3-Clause */

/* Error completions, recovery, and the device's events. */

#include <stdlib.h>
#include <unistd.h>

#include <ethdev_driver.h>
#include <infiniband/mlx5dv.h>
#include <rte_bus_vdev.h>

#include "rig.h"

#define BURST 12

static const struct syndrome {
	uint8_t code;
	const char *xstat;
	const char *name;
} syndromes[] = {
	{0x01, "local_length", "local length error"},
	{0x02, "local_qp_operation", "local QP operation error"},
	{0x04, "local_protection", "local protection error"},
	{0x05, "flush", "unrequested flush"},
	{0x06, "memory_window", "memory window error"},
	{0x10, "bad_response", "bad response"},
	{0x11, "local_access", "local access error"},
	{0x12, "remote_invalid_request", "remote invalid request"},
	{0x13, "remote_access", "remote access error"},
	{0x14, "remote_operation", "remote operation error"},
	{0x15, "transport_retry", "transport retries exceeded"},
	{0x16, "rnr_retry", "RNR retries exceeded"},
	{0x22, "aborted", "operation aborted"},
	{0x77, "unknown_syndrome", "unknown syndrome"},
};

static uint64_t
named_xstat(const char *prefix, const char *name)
{
	char whole[RTE_ETH_XSTATS_NAME_SIZE];

	snprintf(whole, sizeof(whole), "%s%s", prefix, name);
	return xstat(whole);
}

static unsigned int
logged_for(const char *queue, const char *name)
{
	char line[128];

	snprintf(line, sizeof(line), "%s: %s, vendor syndrome 0x", queue, name);
	return logged(line);
}

static void
at_every_place(void (*check)(const struct syndrome *, unsigned int),
	       const struct syndrome *syndrome)
{
	unsigned int surely = random_below(BURST);

	for (unsigned int position = 0; position < BURST; position++) {
		if (position == surely || !left_out(BURST))
			check(syndrome, position);
	}
}

/* Only three errors stop a raw queue, and any stops a UD one. */
static bool
costs_one_packet(const struct syndrome *syndrome)
{
	return is_ethernet() && syndrome->code != MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR &&
	       syndrome->code != MLX5_CQE_SYNDROME_LOCAL_PROT_ERR &&
	       syndrome->code != MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
}

static void
check_rx_error(const struct syndrome *syndrome, unsigned int position)
{
	bool costs_one = costs_one_packet(syndrome);
	struct rte_mbuf *packets[BURST];
	uint16_t count;

	ok(rte_eth_xstats_reset(port));
	fault("rx-error,syndrome=%u,after=%u", syndrome->code, position);
	arrive((struct shape){0}, BURST);
	count = rte_eth_rx_burst(port, 0, packets, BURST);
	assert_int_equal(count, costs_one ? BURST - 1 : position);
	for (uint16_t i = 0; i < count; i++)
		assert_holds(packets[i], &(struct shape){.id = i + (i >= position)});
	rte_pktmbuf_free_bulk(packets, count);
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, BURST), 0);
	assert_int_equal(arrive((struct shape){0}, BURST), BURST);
	expect_frames(0, (struct shape){0}, BURST);
	assert_int_equal(named_xstat("rx_error_", syndrome->xstat), 1);
	assert_int_equal(xstat("rx_recoveries"), !costs_one);
	assert_int_equal(stats().ierrors, syndrome->code != MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

static void
every_syndrome_at_every_place_of_a_received_burst(void **state __rte_unused)
{
	EACH(const char *, way, flush_ways) {
		set(*way);
		EACH_PATH(path, rx) {
			log_clear();
			open_path(path, (struct setup){0});
			EACH(struct syndrome, syndrome, syndromes) {
				at_every_place(check_rx_error, syndrome);
				assert_in_range(logged_for("Rx queue 0", syndrome->name), 1,
						BURST - 1);
			}
			close_port();
		}
	}
}

/* Each packet has a WQE of its own, since neighbours want different checksums. */
static unsigned int
send_apart(unsigned int count)
{
	struct rte_mbuf *packets[BURST];
	uint16_t taken;

	for (unsigned int i = 0; i < count; i++) {
		packets[i] = packet_of(pool, &(struct shape){.id = i});
		if (i % 2 == 0)
			packets[i]->ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	}
	taken = rte_eth_tx_burst(port, 0, packets, count);
	rte_pktmbuf_free_bulk(&packets[taken], count - taken);
	verbs_sim_step();
	return taken;
}

static void
check_tx_error(const struct syndrome *syndrome, unsigned int position)
{
	/* A timed packet has two, and either may fail. */
	const unsigned int wqes =
		combination->queues.timed ? 2 * position + random_below(2) : position;

	ok(rte_eth_xstats_reset(port));
	fault("tx-error,syndrome=%u,after=%u", syndrome->code, wqes);
	assert_int_equal(send_apart(BURST), BURST);
	expect_sent((struct shape){0}, position);
	expect_nothing_sent();
	/* The next burst finds the error, recovers and sends. */
	assert_int_equal(send_frames(0, (struct shape){0}, 3), 3);
	expect_sent((struct shape){0}, 3);
	assert_int_equal(named_xstat("tx_error_", syndrome->xstat), 1);
	assert_int_equal(xstat("tx_recoveries"), 1);
	assert_int_equal(xstat("tx_lost"), BURST - position);
	assert_int_equal(stats().oerrors, BURST - position);
}

static void
every_syndrome_at_every_place_of_a_sent_burst(void **state __rte_unused)
{
	EACH(const char *, way, flush_ways) {
		set(*way);
		EACH_PATH(path, tx) {
			log_clear();
			open_path(path,
				  (struct setup){.tx_offloads =
							 combination->link->steers
								 ? RTE_ETH_TX_OFFLOAD_IPV4_CKSUM
								 : 0});
			EACH(struct syndrome, syndrome, syndromes) {
				at_every_place(check_tx_error, syndrome);
				assert_in_range(logged_for("Tx queue 0", syndrome->name), 1,
						BURST - 1);
			}
			close_port();
		}
	}
}

static const char *const opcode_xstats[MLX5_CQE_INVALID] = {
	[MLX5_CQE_REQ] = "req",
	[MLX5_CQE_RESP_WR_IMM] = "resp_wr_imm",
	[MLX5_CQE_RESP_SEND] = "resp_send",
	[MLX5_CQE_RESP_SEND_IMM] = "resp_send_imm",
	[MLX5_CQE_RESP_SEND_INV] = "resp_send_inv",
	[MLX5_CQE_RESIZE_CQ] = "resize_cq",
	[MLX5_CQE_NO_PACKET] = "no_packet",
	[9] = "unknown",
	[MLX5_CQE_SIG_ERR] = "sig_err",
};

/*
 * The xstat that a completion with this opcode advances, or NULL if it cannot be tried. Through
 * verbs, libmlx5 reads the opcode: it fails the poll or returns no work request for those that it
 * does not expect, and follows a null pointer for those of the other direction.
 */
static const char *
opcode_xstat(unsigned int opcode, bool rx)
{
	static char name[32];
	bool of_receive = opcode >= MLX5_CQE_RESP_WR_IMM && opcode <= MLX5_CQE_RESP_SEND_INV;

	if (opcode_xstats[opcode] == NULL ||
	    (!is_direct() && (rx ? opcode == MLX5_CQE_REQ : of_receive)))
		return NULL;
	if (!is_direct() && !of_receive)
		return "error_inconsistent";
	snprintf(name, sizeof(name), "opcode_%s", opcode_xstats[opcode]);
	return name;
}

static void
only_the_three_send_opcodes_are_packets(void **state __rte_unused)
{
	EACH_PATH(path, rx) {
		open_path(path, (struct setup){0});
		for (unsigned int opcode = 0; opcode < RTE_DIM(opcode_xstats); opcode++) {
			bool packet =
				opcode >= MLX5_CQE_RESP_SEND && opcode <= MLX5_CQE_RESP_SEND_INV;
			bool harmless = packet || opcode == MLX5_CQE_RESP_WR_IMM;
			const char *name = opcode_xstat(opcode, true);
			unsigned int before;

			if (name == NULL)
				continue;
			/* A datagram's tag is its immediate data. */
			if (packet && !is_ethernet() && opcode != MLX5_CQE_RESP_SEND_IMM) {
				packet = false;
				name = "malformed";
			}
			ok(rte_eth_xstats_reset(port));
			fault("rx-opcode,opcode=%u,after=2", opcode);
			/* A poll through verbs that fails keeps what it has already taken to
			 * itself. */
			for (int i = 0; i < 2; i++)
				arrive((struct shape){0}, 1);
			before = is_direct() ? 0 : discard_frames(0);
			for (int i = 0; i < 3; i++)
				arrive((struct shape){0}, 1);
			assert_int_equal(before + discard_frames(0), harmless ? 4 + packet : 2);
			if (!is_direct())
				assert_int_equal(discard_frames(0), 0);
			assert_int_equal(stats().ierrors, !packet);
			if (!packet)
				assert_int_equal(named_xstat("rx_", name), 1);
			assert_int_equal(xstat("rx_recoveries"), !harmless);
			assert_int_equal(arrive((struct shape){0}, 40), 40);
			expect_frames(0, (struct shape){0}, 40);
		}
		close_port();
	}
	assert_int_equal(logged("unsupported opcode RESP_WR_IMM"), combination->rx_path_count);
}

static void
a_send_completion_with_another_opcode_fails_the_queue(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	for (unsigned int opcode = 1; opcode < RTE_DIM(opcode_xstats); opcode++) {
		const char *name = opcode_xstat(opcode, false);

		if (name == NULL)
			continue;
		ok(rte_eth_xstats_reset(port));
		fault("tx-opcode,opcode=%u", opcode);
		assert_int_equal(send_frames(0, (struct shape){0}, 32), 32);
		assert_int_equal(send_frames(0, (struct shape){.id = 32}, 32), 32);
		expect_sent((struct shape){0}, 64);
		assert_int_equal(named_xstat("tx_", name), 1);
		assert_int_equal(xstat("tx_recoveries"), 1);
		assert_int_equal(clean_up(0), 32);
	}
}

static void
an_oversize_frame_costs_that_packet_alone(void **state __rte_unused)
{
	const bool card_drops_it = is_ethernet() && !combination->queues.strided;

	EACH_PATH(path, rx) {
		open_path(path, (struct setup){0});
		log_clear();
		for (int i = 0; i < 100; i++) {
			arrive((struct shape){0}, 3);
			arrive((struct shape){.length = 2049}, 1);
			arrive((struct shape){.id = 3}, 3);
			expect_frames(0, (struct shape){0}, 6);
		}
		assert_int_equal(xstat(card_drops_it ? "rx_error_local_length" : "rx_oversize"),
				 100);
		assert_int_equal(xstat("rx_recoveries"), 0);
		assert_in_range(logged(combination->queues.strided
					       ? "too long for the queue's mbufs"
					       : "use larger mbufs"),
				1, 50);
		close_port();
	}
}

static void
a_queue_recovers_with_an_empty_pool_and_keeps_errno(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	drain_pool(0);
	fault("rx-error");
	arrive((struct shape){0}, 1);
	errno = EDOM;
	rte_errno = EDOM;
	assert_int_equal(discard_frames(0) + discard_frames(0), 0);
	assert_true(errno == EDOM && rte_errno == EDOM);
	assert_int_equal(xstat("rx_recoveries"), 1);
	assert_int_equal(arrive((struct shape){0}, 64), 64);
	expect_frames(0, (struct shape){0}, 64);
}

/* The device's event comes on another thread, so a second recovery may still swallow a frame. */
static bool
receives_after_a_recovery(void)
{
	discard_frames(0);
	if (xstat("rx_recoveries") == 0)
		return false;
	return arrive((struct shape){0}, 1) == 1 && discard_frames(0) == 1;
}

static void
a_dead_cq_or_queue_is_replaced_when_the_device_reports_it(void **state __rte_unused)
{
	static const char *const faults[] = {"cq-error", "queue-fatal"};

	open_port(&(struct setup){0});
	EACH(const char *, kind, faults) {
		ok(rte_eth_xstats_reset(port));
		fault("%s", *kind);
		arrive((struct shape){0}, 1);
		AWAIT(receives_after_a_recovery());
		fault("%s", *kind);
		assert_int_equal(send_frames(0, (struct shape){0}, 32), 32);
		for (int i = 0; i < PATIENCE_MS && xstat("tx_recoveries") == 0; i++) {
			send_frames(0, (struct shape){0}, 0);
			usleep(1000);
		}
		assert_true(xstat("tx_recoveries") > 0);
	}
}

static void
assert_reset_brings_it_back(void)
{
	uint64_t calls = counter("calls");

	assert_int_equal(logged("stays down; call rte_eth_dev_reset()"), 1);
	fault("none");
	usleep(300000);
	assert_int_equal(discard_frames(0), 0);
	assert_int_equal(counter("calls"), calls);
	ok(rte_eth_dev_reset(port));
	assert_pools_full();
	start_port(&(struct setup){.filtered = true});
	assert_true(arrives((struct shape){0}));
	assert_int_equal(events(RTE_ETH_EVENT_INTR_RESET), 1);
}

static void
recovery_that_is_refused_backs_off_and_gives_up(void **state __rte_unused)
{
	uint64_t start = rte_get_timer_cycles();

	open_port(&(struct setup){0});
	fault("rx-error");
	arrive((struct shape){0}, 1);
	fault("call-error,errno=EAGAIN,count=0");
	for (int i = 0; i < PATIENCE_MS && events(RTE_ETH_EVENT_INTR_RESET) == 0; i++) {
		assert_int_equal(discard_frames(0), 0);
		usleep(1000);
	}
	assert_int_equal(xstat("rx_recovery_failures"), 10);
	/* The pauses add up to this; a slow machine only makes it longer. */
	assert_true(rte_get_timer_cycles() - start >= rte_get_timer_hz() / 1000 * 255);
	assert_reset_brings_it_back();
}

static void
a_queue_that_fails_again_after_each_recovery_is_given_up_too(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	fault("rx-error,count=0");
	for (int i = 0; i < PATIENCE_MS && events(RTE_ETH_EVENT_INTR_RESET) == 0; i++) {
		arrive((struct shape){0}, 1);
		assert_int_equal(discard_frames(0), 0);
		usleep(1000);
	}
	assert_reset_brings_it_back();
}

static void
link_changes_reach_the_callback(void **state __rte_unused)
{
	struct rte_eth_link link;

	open_port(&(struct setup){0});
	ok(rte_eth_link_get_nowait(port, &link));
	assert_true(link.link_status == RTE_ETH_LINK_UP &&
		    link.link_speed == RTE_ETH_SPEED_NUM_100G);
	fault("link-down");
	await_event(RTE_ETH_EVENT_INTR_LSC, 1);
	ok(rte_eth_link_get_nowait(port, &link));
	assert_int_equal(link.link_status, RTE_ETH_LINK_DOWN);
	fault("link-up");
	await_event(RTE_ETH_EVENT_INTR_LSC, 2);
	ok(rte_eth_link_get_nowait(port, &link));
	assert_int_equal(link.link_status, RTE_ETH_LINK_UP);
	assert_true(arrives((struct shape){0}));
}

static void
await_stored_link(struct rte_eth_dev *dev, unsigned int status)
{
	const struct rte_eth_link *link = &dev->data->dev_link;

	for (int i = 0; i < PATIENCE_MS && link->link_status != status; i++)
		usleep(1000);
	assert_int_equal(link->link_status, status);
}

/* rte_eth_dev_configure() may free the list at any moment, and takes no lock of the driver's. */
static void
an_event_leaves_a_stopped_ports_list_of_queues_alone(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	ok(rte_eth_dev_stop(port));
	struct rte_eth_dev *dev = &rte_eth_devices[port];
	void **queues = dev->data->rx_queues;

	dev->data->rx_queues = (void **)sizeof(void *);
	fault("link-down");
	await_stored_link(dev, RTE_ETH_LINK_DOWN);
	dev->data->rx_queues = queues;
	fault("link-up");
	await_stored_link(dev, RTE_ETH_LINK_UP);
}

static void
after_an_unplug_bursts_return_nothing_and_close_succeeds(void **state __rte_unused)
{
	unsigned int removals = 0;

	EACH_PATH(path, rx) {
		open_path(path, (struct setup){.queues = 2, .rss = RTE_ETH_RSS_IP});
		if (combination->link->steers)
			assert_non_null(steer_udp(1, 1, 1));
		arrive((struct shape){0}, 10);
		set("hold=tx");
		assert_int_equal(send_frames(0, (struct shape){0}, 10), 10);
		fault("unplug");
		await_event(RTE_ETH_EVENT_INTR_RMV, ++removals);
		assert_true(rte_eth_dev_is_removed(port));
		assert_int_equal(discard_frames(0) + discard_frames(1), 0);
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 0);
		ok(rte_eth_dev_stop(port));
		assert_int_equal(rte_eth_dev_start(port), -EIO);
		close_port();
		assert_int_equal(events(RTE_ETH_EVENT_INTR_RMV), removals);
		fault("replug");
		set("hold=none");
	}
}

static void
the_dump_shows_the_state_and_the_last_error(void **state __rte_unused)
{
	struct rte_mbuf *packet;
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	open_port(&(struct setup){0});
	ok(rte_eth_dev_tx_queue_stop(port, 0));
	fault("rx-error");
	arrive((struct shape){0}, 1);
	assert_int_equal(rte_eth_rx_burst(port, 0, &packet, 1), 0);
	ok(rte_eth_dev_priv_dump(port, stream));
	fclose(stream);
	assert_non_null(strstr(text, "Rx queue 0\n  state: failed\n"));
	assert_non_null(strstr(text, "  last_error: local protection error\n"));
	/* Byte 55 of the CQE is the syndrome, and byte 8 of a struct ibv_wc the status. */
	if (is_direct())
		assert_memory_equal(strstr(text, "last_error_cqe_32: ") + 19 + 2 * (55 - 32), "04",
				    2);
	else
		assert_memory_equal(strstr(text, "last_error_cqe_0: ") + 18 + 2 * 8, "04", 2);
	assert_non_null(strstr(text, "Tx queue 0\n  state: stopped\n"));
	free(text);
}

static void
each_topic_of_the_log_has_its_own_level(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	ok(rte_log_set_level_pattern("pmd.net.verbs.completion", RTE_LOG_CRIT));
	fault("rx-error");
	arrive((struct shape){0}, 1);
	assert_int_equal(discard_frames(0) + discard_frames(0), 0);
	ok(rte_log_set_level_pattern("pmd.net.verbs.completion", RTE_LOG_INFO));
	assert_int_equal(logged("local protection error"), 0);
	assert_int_equal(logged("Rx queue 0 has recovered"), 1);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest errors[] = {
		TEST_IF(tries_rx, every_syndrome_at_every_place_of_a_received_burst),
		TEST_IF(tries_tx, every_syndrome_at_every_place_of_a_sent_burst),
		TEST_IF(tries_rx, only_the_three_send_opcodes_are_packets),
		TEST_IF(tries_tx, a_send_completion_with_another_opcode_fails_the_queue),
		TEST_IF(tries_rx, an_oversize_frame_costs_that_packet_alone),
		TEST_IF(posts_own_mbufs, a_queue_recovers_with_an_empty_pool_and_keeps_errno),
		TEST(a_dead_cq_or_queue_is_replaced_when_the_device_reports_it),
		TEST_IF(has_ordinary_queues, recovery_that_is_refused_backs_off_and_gives_up),
		TEST_IF(has_ordinary_queues,
			a_queue_that_fails_again_after_each_recovery_is_given_up_too),
		TEST_IF(has_ordinary_queues, link_changes_reach_the_callback),
		TEST_IF(has_ordinary_queues, an_event_leaves_a_stopped_ports_list_of_queues_alone),
		TEST_IF(has_ordinary_queues, the_dump_shows_the_state_and_the_last_error),
		TEST_IF(has_ordinary_queues, each_topic_of_the_log_has_its_own_level),
		TEST(after_an_unplug_bursts_return_nothing_and_close_succeeds),
	};

	return RUN_TESTS(errors);
}
