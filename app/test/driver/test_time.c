/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Hardware time: the two clocks, sending at a given time, and timesync. A stamp is judged by the
 * readings of the clock before and after it, so nothing here depends on how fast the test runs.
 */

#include <rte_mbuf_dyn.h>
#include <rte_time.h>

#include "rig.h"

#define PTP_SYNC 0x0
#define PTP_FOLLOW_UP 0x8
#define HOUR (3600LL * NS_PER_S)

static const char *const clocks[] = {"real-time=0", "real-time=1"};

static int stamp_offset;
static uint64_t timed_flag;

static int
before(void **state)
{
	rig_before(state);
	set("model=cx7");
	set("ptp-node=present");
	set("clock-offset=0");
	ok(rte_mbuf_dyn_tx_timestamp_register(&stamp_offset, &timed_flag));
	return 0;
}

static void
open_timed(const char *args)
{
	open_port(&(struct setup){
		.args = args,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP | RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
	});
}

static rte_mbuf_timestamp_t *
stamp_of(struct rte_mbuf *packet)
{
	return RTE_MBUF_DYNFIELD(packet, stamp_offset, rte_mbuf_timestamp_t *);
}

static uint64_t
now(void)
{
	uint64_t clock;

	ok(rte_eth_read_clock(port, &clock));
	return clock;
}

static int64_t
ptp_now(void)
{
	struct timespec time;

	ok(rte_eth_timesync_read_time(port, &time));
	return rte_timespec_to_ns(&time);
}

static int64_t
host_now(void)
{
	struct timespec time;

	ok(clock_gettime(CLOCK_REALTIME, &time));
	return rte_timespec_to_ns(&time);
}

static bool
offers_timed_sending(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return (info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) != 0;
}

static void
assert_stamps_follow_the_clock(void)
{
	const uint64_t earliest = now();
	struct rte_mbuf *packets[8];

	assert_int_equal(arrive((struct shape){0}, RTE_DIM(packets)), RTE_DIM(packets));
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, RTE_DIM(packets)), RTE_DIM(packets));
	for (size_t i = 0; i < RTE_DIM(packets); i++)
		assert_in_range(*stamp_of(packets[i]), earliest, now());
	rte_pktmbuf_free_bulk(packets, RTE_DIM(packets));
}

static void
real_time_stamps_are_nanoseconds_on_every_kind_of_queue(void **state __rte_unused)
{
	static const char *const kinds[] = {"vector=1", "vector=0", "mprq=1", "mprq=1,vector=0",
					    "compress=enhanced"};

	set("real-time=1");
	set("clock-offset=7200000000000");
	EACH(const char *, kind, kinds) {
		open_timed(*kind);
		assert_int_equal(xstat("device_clock_hz"), NS_PER_S);
		assert_in_range(now() - host_now(), HOUR, 3 * HOUR);
		assert_stamps_follow_the_clock();
		close_port();
	}
}

static void
a_port_keeps_to_ticks_if_asked_or_if_it_cannot_read_the_clock(void **state __rte_unused)
{
	const struct setup ticks = {.rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP};

	set("real-time=1");
	ok(probe("real_time=0"));
	start_port(&ticks);
	assert_true(now() < (uint64_t)host_now() / 2);
	assert_stamps_follow_the_clock();
	assert_false(offers_timed_sending());
	assert_int_equal(rte_eth_timesync_enable(port), -ENOTSUP);
	close_port();

	set("ptp-node=unreadable");
	open_port(&ticks);
	assert_int_equal(logged("running with real_time=0, since the card's /dev/ptpN"), 1);
	assert_true(now() < (uint64_t)host_now() / 2);
	assert_stamps_follow_the_clock();
}

static void
a_clock_that_cannot_be_had_is_refused(void **state __rte_unused)
{
	assert_int_not_equal(probe("real_time=1"), 0);
	assert_int_equal(logged("REAL_TIME_CLOCK_ENABLE=1"), 1);

	set("real-time=1");
	set("ptp-node=missing");
	assert_int_not_equal(probe("real_time=1"), 0);
	assert_int_equal(logged("real_time=1 is not possible, since the card's /dev/ptpN"), 1);

	set("ptp-node=present");
	set("without=free-running");
	assert_int_not_equal(probe("real_time=0"), 0);
	assert_int_equal(logged("stamps only in real time"), 1);
	open_timed(NULL);
	assert_stamps_follow_the_clock();
}

static void
the_interface_names_a_clock_that_sysfs_does_not_show(void **state __rte_unused)
{
	use_nic("pci");
	set("model=cx7");
	set("real-time=1");
	set("without=ptp-parent");
	open_timed("real_time=1");
	assert_stamps_follow_the_clock();
}

static struct rte_mbuf *
timed_packet(uint32_t id, uint64_t time)
{
	struct rte_mbuf *packet = packet_of(pool, &(struct shape){.id = id});

	packet->ol_flags = timed_flag;
	*stamp_of(packet) = time;
	return packet;
}

/* The real-time clock moves with the PTP time, so the test decides when a packet is due. */
static void
a_packet_waits_for_its_time_and_so_do_those_behind_it(void **state __rte_unused)
{
	set("real-time=1");
	EACH(struct path, path, tx_paths) {
		struct rte_mbuf *packets[3];

		open_timed(path->args);
		ok(rte_eth_timesync_adjust_time(port, -(int64_t)(now() % NS_PER_S)));
		packets[0] = packet_of(pool, &(struct shape){.id = 0});
		packets[1] = timed_packet(1, now() + 3ULL * NS_PER_S);
		packets[2] = packet_of(pool, &(struct shape){.id = 2});
		assert_int_equal(rte_eth_tx_prepare(port, 0, packets, 3), 3);
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 3), 3);
		verbs_sim_step();
		expect_sent((struct shape){.id = 0}, 1);
		expect_nothing_sent();

		ok(rte_eth_timesync_adjust_time(port, 3LL * NS_PER_S + NS_PER_S / 10));
		verbs_sim_step();
		expect_sent((struct shape){.id = 1}, 2);
		clean_up(0);
		assert_int_equal(xstat("tx_late"), 1);
		assert_int_equal(xstat("tx_early"), 0);
		close_port();
	}
}

static void
a_packet_never_leaves_before_its_tick(void **state __rte_unused)
{
	const uint64_t sent = counter("tx-sent");
	uint64_t time;

	open_timed("late_us=1000000");
	time = now() + xstat("device_clock_hz") / 50;
	send_packet(timed_packet(0, time));
	AWAIT((verbs_sim_step(), counter("tx-sent") != sent));
	assert_true(now() >= time);
	assert_int_equal(clean_up(0), 1);
	assert_int_equal(xstat("tx_early"), 0);
}

static void
packets_that_miss_their_time_are_counted(void **state __rte_unused)
{
	EACH(const char *, clock, clocks) {
		uint64_t second;

		set(*clock);
		open_timed("late_us=1000000");
		second = xstat("device_clock_hz");
		AWAIT(now() > 2 * second);
		send_packet(timed_packet(0, now()));
		send_packet(timed_packet(1, now() - 2 * second));
		send_packet(packet_of(pool, &(struct shape){.id = 2}));
		/* On the card's circle of 8 seconds, that has just passed. */
		send_packet(timed_packet(3, now() + 15 * second / 2));
		expect_sent((struct shape){0}, 4);
		clean_up(0);
		assert_int_equal(xstat("tx_late"), 1);
		assert_int_equal(xstat("tx_early"), 1);
		assert_int_equal(stats().opackets, 4);
		close_port();
	}
	assert_int_equal(logged("looks only 4 seconds ahead"), RTE_DIM(clocks));
}

static void
a_stop_gives_back_packets_that_still_wait(void **state __rte_unused)
{
	EACH(const char *, way, flush_ways) {
		set(*way);
		open_timed(NULL);
		for (uint32_t i = 0; i < 5; i++)
			send_packet(timed_packet(i, now() + 39 * xstat("device_clock_hz") / 10));
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		assert_int_equal(xstat("tx_flushed"), 5);
		expect_nothing_sent();

		ok(rte_eth_dev_tx_queue_start(port, 0));
		assert_int_equal(send_frames(0, (struct shape){0}, 2), 2);
		expect_sent((struct shape){0}, 2);
		close_port();
	}
}

static void
a_ring_of_timed_packets_takes_what_fits_and_loses_none(void **state __rte_unused)
{
	set("real-time=1");
	EACH(struct path, path, tx_paths) {
		uint32_t id = 0;

		open_timed(path->args);
		for (int lap = 0; lap < 20; lap++) {
			struct rte_mbuf *packets[100];
			uint16_t taken;

			for (uint32_t i = 0; i < RTE_DIM(packets); i++) {
				packets[i] = timed_packet(id + i, now());
				if (random_below(4) == 0)
					packets[i]->ol_flags = 0;
			}
			taken = rte_eth_tx_burst(port, 0, packets, RTE_DIM(packets));
			assert_in_range(taken, 16, 64);
			rte_pktmbuf_free_bulk(&packets[taken], RTE_DIM(packets) - taken);
			verbs_sim_step();
			expect_sent((struct shape){.id = id}, taken);
			id += taken;
			clean_up(0);
		}
		assert_int_equal(xstat("tx_early"), 0);
		close_port();
	}
}

static void
only_a_card_that_can_wait_offers_to(void **state __rte_unused)
{
	set("model=cx6dx");
	ok(probe(NULL));
	assert_false(offers_timed_sending());
	close_port();

	set("model=cx7");
	ok(probe("rings=verbs"));
	assert_false(offers_timed_sending());
	assert_int_equal(rte_eth_timesync_enable(port), -ENOTSUP);
	close_port();

	/* Without the offload, the flag means nothing. */
	open_port(&(struct setup){0});
	assert_true(offers_timed_sending());
	send_packet(timed_packet(0, now() + 3 * xstat("device_clock_hz")));
	expect_sent((struct shape){0}, 1);
}

enum carrier {
	ETHERNET,
	TAGGED,
	UDP_IPV4,
	UDP_IPV6,
	CARRIERS
};

static struct rte_mbuf *
receive_ptp(enum carrier carrier, uint8_t type)
{
	const struct frame_tuple ports = {.destination_port = type == PTP_SYNC ? 319 : 320};
	const struct shape shapes[CARRIERS] = {
		[ETHERNET] = {.network = EXPERIMENTAL, .id = type},
		[TAGGED] = {.network = EXPERIMENTAL, .id = type, .vlan = 5},
		[UDP_IPV4] = {.tuple = &ports, .id = type},
		[UDP_IPV6] = {.tuple = &ports, .id = type, .network = IPV6, .length = 106},
	};
	uint8_t bytes[128];
	const struct frame_layout layout = frame_build(&shapes[carrier], bytes);
	const rte_be16_t ptp = RTE_BE16(RTE_ETHER_TYPE_1588);

	if (shapes[carrier].network == EXPERIMENTAL)
		memcpy(&bytes[layout.l3 - sizeof(ptp)], &ptp, sizeof(ptp));
	assert_int_equal(verbs_sim_inject(nic, &(struct verbs_sim_frame){bytes, layout.length}, 1),
			 1);
	return receive_one(NULL);
}

static uint64_t
ptp_flags_of(struct rte_mbuf *packet)
{
	const uint64_t flags = packet->ol_flags;

	rte_pktmbuf_free(packet);
	return flags & (RTE_MBUF_F_RX_IEEE1588_PTP | RTE_MBUF_F_RX_IEEE1588_TMST);
}

/* The kernel's conversion of ticks rounds. */
static void
assert_ptp_time_since(const struct timespec *time, int64_t earliest)
{
	assert_in_range(rte_timespec_to_ns(time), earliest - 10, ptp_now() + 10);
}

static void
an_event_message_leaves_its_time_once(void **state __rte_unused)
{
	struct timespec time;

	set("clock-offset=-5000000000");
	EACH(const char *, clock, clocks) {
		set(*clock);
		open_timed(NULL);
		assert_int_equal(ptp_flags_of(receive_ptp(ETHERNET, PTP_SYNC)), 0);
		ok(rte_eth_timesync_enable(port));
		for (enum carrier carrier = 0; carrier < CARRIERS; carrier++) {
			const int64_t earliest = ptp_now();

			assert_int_equal(ptp_flags_of(receive_ptp(carrier, PTP_FOLLOW_UP)),
					 RTE_MBUF_F_RX_IEEE1588_PTP);
			assert_int_equal(rte_eth_timesync_read_rx_timestamp(port, &time, 0),
					 -EINVAL);
			assert_int_equal(ptp_flags_of(receive_ptp(carrier, PTP_SYNC)),
					 RTE_MBUF_F_RX_IEEE1588_PTP | RTE_MBUF_F_RX_IEEE1588_TMST);
			ok(rte_eth_timesync_read_rx_timestamp(port, &time, 0));
			assert_ptp_time_since(&time, earliest);
		}
		arrive((struct shape){0}, 1);
		assert_int_equal(ptp_flags_of(receive_one(NULL)), 0);

		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_start(port));
		assert_int_not_equal(ptp_flags_of(receive_ptp(ETHERNET, PTP_SYNC)), 0);
		ok(rte_eth_timesync_disable(port));
		assert_int_equal(ptp_flags_of(receive_ptp(ETHERNET, PTP_SYNC)), 0);
		assert_int_equal(rte_eth_timesync_read_rx_timestamp(port, &time, 0), -EINVAL);
		close_port();
	}
}

static void
timesync_warns_of_a_queue_without_timestamps(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	ok(rte_eth_timesync_enable(port));
	assert_int_equal(logged("turn on its TIMESTAMP offload"), 1);
}

static void
offer_stamped_packet(void)
{
	struct rte_mbuf *packet = packet_of(pool, &(struct shape){0});

	packet->ol_flags = RTE_MBUF_F_TX_IEEE1588_TMST;
	assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 1);
	assert_int_equal(rte_eth_tx_burst(port, 0, &packet, 1), 1);
}

static void
check_tx_stamp(unsigned int later_bursts)
{
	struct timespec time;
	int64_t earliest;
	int64_t latest;

	assert_int_equal(send_frames(0, (struct shape){0}, 7), 7);
	offer_stamped_packet();
	assert_int_equal(rte_eth_timesync_read_tx_timestamp(port, &time), -EINVAL);
	earliest = ptp_now();
	verbs_sim_step();
	latest = ptp_now();
	for (unsigned int i = 0; i < later_bursts; i++)
		assert_int_equal(send_frames(0, (struct shape){0}, 16), 16);
	ok(rte_eth_timesync_read_tx_timestamp(port, &time));
	assert_in_range(rte_timespec_to_ns(&time), earliest - 10, latest + 10);
	assert_int_equal(rte_eth_timesync_read_tx_timestamp(port, &time), -EINVAL);
}

static void
a_sent_packet_leaves_its_time_once_whatever_follows_it(void **state __rte_unused)
{
	EACH(const char *, clock, clocks) {
		set(*clock);
		EACH(struct path, path, tx_paths) {
			open_port(&(struct setup){.args = path->args});
			ok(rte_eth_timesync_enable(port));
			check_tx_stamp(0);
			check_tx_stamp(1);
			check_tx_stamp(300);
			close_port();
		}
	}
}

static void
a_lost_packet_leaves_no_time(void **state __rte_unused)
{
	struct timespec time;

	open_port(&(struct setup){0});
	offer_stamped_packet();
	fault("tx-error");
	verbs_sim_step();
	assert_int_equal(rte_eth_timesync_read_tx_timestamp(port, &time), -EINVAL);
	AWAIT((send_frames(0, (struct shape){0}, 1), xstat("tx_recoveries") == 1));
	for (int i = 0; i < 4; i++)
		send_frames(0, (struct shape){0}, 16);
	assert_int_equal(rte_eth_timesync_read_tx_timestamp(port, &time), -EINVAL);
	check_tx_stamp(0);
}

static int64_t
clock_error(void)
{
	int64_t error;

	ok(verbs_sim_clock_error(nic, &error));
	return error;
}

static void
the_clock_can_be_set_and_stepped_both_ways(void **state __rte_unused)
{
	static const int64_t steps[] = {HOUR + 700000001, -2 * HOUR - 700000001};
	const int64_t slack = NS_PER_S / 10;

	EACH(const char *, clock, clocks) {
		const struct timespec time = rte_ns_to_timespec(1000 * HOUR);

		set(*clock);
		ok(probe(NULL));
		EACH(int64_t, step, steps) {
			const int64_t error = clock_error();

			ok(rte_eth_timesync_adjust_time(port, *step));
			assert_true(llabs(clock_error() - error - *step) < slack);
		}
		ok(rte_eth_timesync_write_time(port, &time));
		assert_in_range(ptp_now(), 1000 * HOUR, 1001 * HOUR);
		close_port();
	}
}

static void
a_clock_out_of_reach_gets_its_remedy(void **state __rte_unused)
{
	struct timespec time;

	set("ptp-node=missing");
	ok(probe(NULL));
	assert_int_equal(rte_eth_timesync_read_time(port, &time), -ENODEV);
	assert_int_equal(logged("is missing or not readable"), 1);

	set("ptp-node=read-only");
	ok(rte_eth_timesync_read_time(port, &time));
	assert_int_equal(rte_eth_timesync_adjust_time(port, 1), -EACCES);
	assert_int_equal(logged("needs to be allowed to write to it"), 1);
}

#define TIME_TEST(function) cmocka_unit_test_setup_teardown(function, before, rig_after)

int
main(int argc, char **argv)
{
	const struct CMUnitTest time[] = {
		TIME_TEST(real_time_stamps_are_nanoseconds_on_every_kind_of_queue),
		TIME_TEST(a_port_keeps_to_ticks_if_asked_or_if_it_cannot_read_the_clock),
		TIME_TEST(a_clock_that_cannot_be_had_is_refused),
		TIME_TEST(the_interface_names_a_clock_that_sysfs_does_not_show),
		TIME_TEST(a_packet_waits_for_its_time_and_so_do_those_behind_it),
		TIME_TEST(a_packet_never_leaves_before_its_tick),
		TIME_TEST(a_stop_gives_back_packets_that_still_wait),
		TIME_TEST(a_ring_of_timed_packets_takes_what_fits_and_loses_none),
		TIME_TEST(only_a_card_that_can_wait_offers_to),
		TIME_TEST(an_event_message_leaves_its_time_once),
		TIME_TEST(timesync_warns_of_a_queue_without_timestamps),
		TIME_TEST(a_sent_packet_leaves_its_time_once_whatever_follows_it),
		TIME_TEST(a_lost_packet_leaves_no_time),
		TIME_TEST(the_clock_can_be_set_and_stepped_both_ways),
		TIME_TEST(a_clock_out_of_reach_gets_its_remedy),
		TIME_TEST(packets_that_miss_their_time_are_counted),
	};

	return RUN_TESTS(time);
}
