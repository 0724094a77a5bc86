/* SPDX-License-Identifier: BSD-3-Clause */

/* Stopping queues and ports, whatever is in their rings and however the device flushes. */

#include "rig.h"

#define MANY_QUEUES 256

/* What happens whenever the driver waits for the device. NULL lets it sleep. */
static void (*while_waiting)(void);
static unsigned int waits;

/* The linker sends the driver's calls here. */
void __real_rte_delay_us_sleep(unsigned int microseconds);
void __wrap_rte_delay_us_sleep(unsigned int microseconds);

void
__wrap_rte_delay_us_sleep(unsigned int microseconds)
{
	if (while_waiting == NULL) {
		__real_rte_delay_us_sleep(microseconds);
		return;
	}
	waits++;
	while_waiting();
}

static void
a_stop_flushes_what_is_outstanding_and_frees_what_is_unread(void **state __rte_unused)
{
	const bool flushes = !combination->queues.shared;

	EACH(const char *, way, flush_ways) {
		set(*way);
		EACH_PATH(path, rx) {
			/* Unread, half-read in the first array and in a later one, and read. */
			static const uint16_t reads[] = {0, 3, 11, 20, 21};

			open_path(path, (struct setup){0});
			EACH(uint16_t, read, reads) {
				struct rte_mbuf *packets[21];
				uint64_t outstanding;

				ok(rte_eth_xstats_reset(port));
				arrive((struct shape){0}, 20);
				arrive((struct shape){0}, 1);
				assert_int_equal(rte_eth_rx_burst(port, 0, packets, *read), *read);
				rte_pktmbuf_free_bulk(packets, *read);
				outstanding = counter("rx-posted");
				if (posts_own_mbufs())
					assert_int_equal(outstanding, 64 - 21 + *read / 16 * 16);
				ok(*read % 2 == 0 ? rte_eth_dev_stop(port)
						  : rte_eth_dev_rx_queue_stop(port, 0));
				assert_queues_hold_nothing();
				assert_int_equal(xstat("rx_flushed"), flushes ? outstanding : 0);
				assert_int_equal(xstat("rx_unread"), 21 - *read);
				assert_int_equal(xstat("rx_drain_timeouts"),
						 flushes && way != flush_ways);
				assert_int_equal(stats().ierrors + xstat("rx_error_flush"), 0);
				ok(*read % 2 == 0 ? rte_eth_dev_start(port)
						  : rte_eth_dev_rx_queue_start(port, 0));
				expect_frames(0, (struct shape){0}, 0);
			}
			close_port();
		}
	}
	assert_int_equal(logged("vendor syndrome"), 0);
}

static void
a_stop_frees_sends_that_are_done_withheld_or_followed_by_a_nop(void **state __rte_unused)
{
	EACH(const char *, way, flush_ways) {
		set(*way);
		EACH_PATH(path, tx) {
			open_path(path, (struct setup){.descriptors = 128});
			for (int nop = 0; nop < 2; nop++) {
				ok(rte_eth_xstats_reset(port));
				assert_int_equal(send_frames(0, (struct shape){.length = 200}, 32),
						 32);
				set("hold=tx");
				assert_int_equal(send_frames(0, (struct shape){.length = 200}, 5),
						 5);
				if (nop)
					assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), 0);
				assert_int_equal(send_frames(0, (struct shape){.length = 200}, 6),
						 6);
				ok(rte_eth_dev_tx_queue_stop(port, 0));
				set("hold=none");
				assert_int_equal(rte_mempool_in_use_count(pool), 128);
				assert_int_equal(xstat("tx_flushed"), 11);
				assert_int_equal(stats().oerrors + xstat("tx_error_flush"), 0);
				assert_int_equal(send_frames(0, (struct shape){.length = 200}, 1),
						 0);
				ok(rte_eth_dev_tx_queue_start(port, 0));
				expect_sent((struct shape){.length = 200}, 32);
				expect_nothing_sent();
			}
			close_port();
		}
	}
}

static void
a_stop_drains_the_flush_of_sends_that_never_started(void **state __rte_unused)
{
	EACH(const char *, way, flush_ways) {
		struct rte_mbuf *packets[10];

		set(*way);
		open_port(&(struct setup){.args = is_direct() ? "empw=0" : NULL});
		for (size_t i = 0; i < RTE_DIM(packets); i++)
			packets[i] = packet_of(pool, &(struct shape){0});
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 10), 10);
		ok(rte_eth_dev_stop(port));
		assert_int_equal(xstat("tx_flushed"), 10);
		assert_int_equal(xstat("tx_drain_timeouts"), way == &flush_ways[2]);
		close_port();
	}
}

static void
a_stop_lets_accepted_packets_leave(void **state __rte_unused)
{
	verbs_sim_set_stepped(false);
	open_port(&(struct setup){.args = "drain_us=10000000"});
	assert_int_equal(send_frames(0, (struct shape){0}, 7), 7);
	ok(rte_eth_dev_stop(port));
	expect_sent((struct shape){0}, 7);
	assert_int_equal(xstat("tx_flushed"), 0);
}

static void
step_device(void)
{
	verbs_sim_step();
}

/* So each deadline takes one wait at most. */
static void
outlast_drain_us(void)
{
	usleep(2100);
}

/* Each Tx queue has accepted a packet that has not left. Returns how many there are. */
static unsigned int
stop_many_queues(const char *args, struct rte_mempool *large, void (*waiting)(void))
{
	const uint16_t queues = is_ethernet() ? MANY_QUEUES : 8;

	open_port(&(struct setup){.args = args, .queues = queues, .pool = large});
	for (uint16_t queue = 0; queue < queues; queue++) {
		struct rte_mbuf *packet = packet_of(pool, &(struct shape){.length = 600});

		assert_int_equal(rte_eth_tx_burst(port, queue, &packet, 1), 1);
	}
	waits = 0;
	while_waiting = waiting;
	ok(rte_eth_dev_stop(port));
	while_waiting = NULL;
	assert_pools_full();
	return queues;
}

static void
all_queues_of_a_port_wait_together(void **state __rte_unused)
{
	/* A tracked one would search all these rings for each mbuf that comes back. */
	struct rte_mempool *large = rte_pktmbuf_pool_create(
		"large", MANY_QUEUES * 64, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	unsigned int queues = stop_many_queues("drain_us=10000000", large, step_device);

	assert_int_equal(waits, 1);
	assert_int_equal(xstat("tx_flushed"), 0);
	for (unsigned int i = 0; i < queues; i++)
		expect_sent((struct shape){.length = 600}, 1);
	close_port();

	/* A paused link: one deadline for the packets to leave, and one for the flush. */
	EACH(const char *, way, flush_ways) {
		set(*way);
		set("hold=tx");
		queues = stop_many_queues("drain_us=2000", large, outlast_drain_us);
		set("hold=none");
		assert_in_range(waits, 0, 2);
		assert_int_equal(xstat("tx_flushed"), queues);
		assert_int_equal(xstat("rx_drain_timeouts"), way != flush_ways ? queues : 0);
		close_port();
	}
	free_full_pool(large);
}

static void
a_start_names_a_pool_that_cannot_fill_its_queues(void **state __rte_unused)
{
	struct rte_mempool *small = tracked_pool(4196, RTE_MBUF_DEFAULT_DATAROOM, 0);
	const uint16_t descriptors = is_ethernet() ? 256 : 1024;
	const uint16_t queues = 5120 / descriptors;
	char first[64];

	open_port(&(struct setup){
		.queues = 4196 / descriptors, .descriptors = descriptors, .pool = small});
	assert_int_equal(logged("ran out"), 0);
	close_port();

	open_port(&(struct setup){.queues = queues, .descriptors = descriptors, .pool = small});
	snprintf(first, sizeof(first), "mempool %s ran out at Rx queue %u,", small->name,
		 4196 / descriptors);
	assert_int_equal(logged(first), 1);
	assert_int_equal(logged("queues on it need 5120 mbufs, and it has 4196"), 1);
	ok(rte_eth_dev_rx_queue_stop(port, queues - 1));
	ok(rte_eth_dev_rx_queue_start(port, queues - 1));
	assert_int_equal(logged("queues on it need 5120 mbufs, and it has 4196"), 2);
}

static void
late_flushes_do_not_free_buffers_early(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	set("hold=all");
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	assert_int_equal(xstat("rx_drain_timeouts"), !combination->queues.shared);
	assert_queues_hold_nothing();
	set("hold=none");
	ok(rte_eth_dev_rx_queue_start(port, 0));
	expect_frames(0, (struct shape){0}, arrive((struct shape){0}, 9));
	assert_int_equal(stats().ipackets, 9);
}

/* Offers 256 flows one by one. Returns a bit for each queue that got any. */
static unsigned int
spread_flows(uint16_t queues, unsigned int *lost)
{
	unsigned int reached = 0;

	*lost = 0;
	for (uint16_t flow = 0; flow < 256; flow++) {
		unsigned int received = 0;

		arrive((struct shape){.flow = flow}, 1);
		for (uint16_t queue = 0; queue < queues; queue++) {
			unsigned int here = discard_frames(queue);

			received += here;
			reached |= here << queue;
		}
		assert_true(received <= 1);
		*lost += 1 - received;
	}
	return reached;
}

static void
one_queue_stops_while_the_others_go_on(void **state __rte_unused)
{
	uint64_t dropped = counter("rx-dropped-not-ready");
	struct rte_eth_rxq_info info;
	unsigned int lost;
	uint64_t share;

	open_port(&(struct setup){.queues = 3, .rss = RTE_ETH_RSS_IP});
	assert_int_equal(spread_flows(3, &lost), 7);
	share = received_on_queue(1);
	ok(rte_eth_dev_rx_queue_stop(port, 1));
	ok(rte_eth_dev_tx_queue_stop(port, 1));
	ok(rte_eth_rx_queue_info_get(port, 1, &info));
	assert_int_equal(info.queue_state, RTE_ETH_QUEUE_STATE_STOPPED);
	assert_int_equal(spread_flows(3, &lost), 5);
	assert_int_equal(lost, share);
	assert_int_equal(counter("rx-dropped-not-ready") - dropped, share);
	assert_int_equal(stats().ierrors + stats().imissed, 0);
	assert_int_equal(send_frames(1, (struct shape){0}, 1), 0);
	assert_int_equal(send_frames(2, (struct shape){0}, 1), 1);
	ok(rte_eth_dev_rx_queue_start(port, 1));
	assert_int_equal(spread_flows(3, &lost), 7);
	assert_int_equal(lost, 0);
}

static void
queues_start_late_or_are_set_up_while_the_port_runs(void **state __rte_unused)
{
	const struct rte_eth_rxconf rx_later = {.rx_deferred_start = 1};
	const struct rte_eth_txconf tx_later = {.tx_deferred_start = 1};
	const unsigned int kept_for_nop = is_direct() && !is_ethernet();
	struct rte_mempool *other = tracked_pool(511, 2048, 0);
	struct rte_mbuf *packet;
	unsigned int lost;
	uint16_t queue;

	ok(probe(NULL));
	ok(configure(&(struct setup){.queues = 3, .rss = RTE_ETH_RSS_IP}));
	ok(set_up_queues(&(struct setup){0}));
	ok(rte_eth_rx_queue_setup(port, 1, 64, 0, &rx_later, pool));
	ok(rte_eth_tx_queue_setup(port, 1, 64, 0, &tx_later));
	ok(rte_eth_promiscuous_enable(port));
	if (combination->link->steers)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(1001), 2, 5));
	ok(rte_eth_dev_start(port));
	assert_int_equal(spread_flows(2, &lost), 1);
	assert_int_equal(send_frames(1, (struct shape){0}, 1), 0);
	ok(rte_eth_dev_rx_queue_start(port, 1));
	ok(rte_eth_dev_tx_queue_start(port, 1));
	assert_int_equal(spread_flows(2, &lost), 3);

	/* Queue 2 was never set up; then it is, three times over, in other sizes. */
	for (uint16_t size = 64; size <= 256; size *= 2) {
		ok(rte_eth_dev_rx_queue_stop(port, 1));
		ok(rte_eth_dev_rx_queue_start(port, 1));
		ok(set_up_rx_queue_again(2, size, other));
		ok(rte_eth_tx_queue_setup(port, 2, size, 0, NULL));
		ok(rte_eth_dev_rx_queue_start(port, 2));
		ok(rte_eth_dev_tx_queue_start(port, 2));
		assert_int_equal(rte_mempool_in_use_count(other),
				 combination->queues.strided ? 0 : size);
		assert_int_equal(spread_flows(3, &lost), 7);
		assert_int_equal(lost, 0);
		arrive((struct shape){.flow = 1001}, 1);
		packet = receive_one(&queue);
		assert_true(queue == 2 && packet->pool == other);
		if (combination->link->steers)
			assert_true(packet->hash.fdir.hi == 5 &&
				    (packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0);
		rte_pktmbuf_free(packet);
		assert_int_equal(send_frames(2, (struct shape){0}, size), size - kept_for_nop);
		expect_sent((struct shape){0}, size - kept_for_nop);
		ok(rte_eth_dev_rx_queue_stop(port, 2));
		ok(rte_eth_dev_tx_queue_stop(port, 2));
	}
}

static void
buffers_stay_with_a_queue_that_will_not_stop(void **state __rte_unused)
{
	uint64_t posted;

	open_port(&(struct setup){0});
	posted = counter("rx-posted");
	fault("call-error,errno=EAGAIN,command=%s,count=0", rx_command("modify"));
	assert_int_equal(rte_eth_dev_rx_queue_stop(port, 0), -EAGAIN);
	assert_int_equal(counter("rx-posted"), posted);
	assert_int_equal(rte_mempool_in_use_count(pool), combination->queues.strided ? 0 : 64);
	arrive((struct shape){0}, 3);
	assert_int_equal(discard_frames(0), 0);
	fault("none");
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	assert_queues_hold_nothing();
	ok(rte_eth_dev_rx_queue_start(port, 0));
	/* Destroying the queue is the other way to get them back. */
	fault("call-error,errno=EAGAIN,command=%s,count=0", rx_command("modify"));
	ok(rte_eth_dev_stop(port));
	assert_pools_full();
}

static void
a_queue_that_will_not_be_destroyed_blocks_the_next_start_only_until_it_is(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	fault("call-error,errno=EAGAIN,command=%s,count=0", rx_command("destroy"));
	assert_int_equal(rte_eth_dev_stop(port), -EBUSY);
	assert_int_equal(rte_eth_dev_start(port), -EBUSY);
	assert_int_equal(logged("will not destroy the port's queues"), 1);
	fault("none");
	ok(rte_eth_dev_start(port));
	assert_true(arrives((struct shape){0}));
}

static void
close_logs_each_queues_final_counters(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = 2});
	expect_frames(0, (struct shape){0}, arrive((struct shape){0}, 5));
	close_port();
	assert_int_equal(logged("Rx queue 0 ends with packets=5 bytes=320 errors=0 flushed=59"), 1);
	assert_int_equal(logged(" ends with "), 4);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest stopping[] = {
		TEST_IF(tries_rx, a_stop_flushes_what_is_outstanding_and_frees_what_is_unread),
		TEST_IF(tries_tx, a_stop_frees_sends_that_are_done_withheld_or_followed_by_a_nop),
		TEST_IF(tries_tx, a_stop_drains_the_flush_of_sends_that_never_started),
		TEST_IF(tries_tx, a_stop_lets_accepted_packets_leave),
		TEST_IF(has_ordinary_queues, all_queues_of_a_port_wait_together),
		TEST_IF(has_ordinary_queues, a_start_names_a_pool_that_cannot_fill_its_queues),
		TEST_IF(tries_rx, late_flushes_do_not_free_buffers_early),
		TEST_IF(tries_rx, one_queue_stops_while_the_others_go_on),
		TEST_IF(tries_rx, queues_start_late_or_are_set_up_while_the_port_runs),
		TEST_IF(tries_rx, buffers_stay_with_a_queue_that_will_not_stop),
		TEST_IF(tries_rx,
			a_queue_that_will_not_be_destroyed_blocks_the_next_start_only_until_it_is),
		TEST_IF(has_ordinary_queues, close_logs_each_queues_final_counters),
	};

	return RUN_TESTS(stopping);
}
