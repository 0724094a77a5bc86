/* SPDX-License-Identifier: BSD-3-Clause */

/* Error CQEs that the card has compressed into a session. */

#include "rig.h"

#define RING 64

static const struct shape oversize = {.length = 2049};
static const char *const session_ways[] = {
	"session-wrap=0,session-max=64",
	"session-wrap=1,session-max=64",
	"session-wrap=1,session-max=9",
};

static int
compress_errors(void **state)
{
	rig_before(state);
	set("compress-errors=1");
	return 0;
}

#define COMPRESSED_TEST(function)                                                                  \
	cmocka_unit_test_setup_teardown(function, compress_errors, rig_after)

/* A chain of mbufs holds the frames that one cannot. */
static bool
overflows(const struct path *path)
{
	return !path->scattered;
}

static void
a_run_of_oversize_frames_costs_those_frames_alone(void **state __rte_unused)
{
	EACH(const char *, way, session_ways) {
		set(*way);
		EACH(struct path, path, rx_paths) {
			uint64_t errors = 0;

			if (!overflows(path))
				continue;
			open_path(path, (struct setup){0});
			/* The runs start at every place in the ring, and many cross its end. */
			for (unsigned int round = 0; round < 3 * RING; round++) {
				const unsigned int run = 2 + round % 33;
				const unsigned int before = round % 5;

				arrive((struct shape){0}, before);
				arrive(oversize, run);
				arrive((struct shape){.id = before}, 4);
				expect_frames(0, (struct shape){0}, before + 4);
				errors += run;
			}
			assert_int_equal(xstat("rx_error_local_length"), errors);
			assert_int_equal(stats().ierrors, errors);
			assert_int_equal(xstat("rx_recoveries"), 0);
			close_port();
		}
	}
}

static void
a_ring_full_of_oversize_frames_is_refilled(void **state __rte_unused)
{
	set("session-wrap=1");
	open_port(&(struct setup){0});
	for (int lap = 0; lap < 4; lap++) {
		const uint64_t compressed = counter("rx-compressed");

		arrive(oversize, RING);
		assert_int_equal(counter("rx-compressed"), compressed + RING);
		assert_int_equal(discard_frames(0), 0);
		expect_frames(0, (struct shape){0}, arrive((struct shape){0}, 16));
	}
	assert_int_equal(stats().ipackets, 4 * 16);
	assert_int_equal(stats().ierrors, 4 * RING);
}

static void
sessions_of_packets_and_of_errors_are_read_one_packet_at_a_time(void **state __rte_unused)
{
	EACH(struct path, path, rx_paths) {
		if (!overflows(path))
			continue;
		open_path(path, (struct setup){0});
		for (uint32_t id = 0; id < 15; id += 5) {
			arrive((struct shape){.id = id}, 5);
			arrive(oversize, 11);
		}
		for (uint32_t id = 0; id < 15; id++) {
			struct rte_mbuf *packet;

			/* What waits is counted in descriptors, whatever became of them. */
			if (id % 5 != 0)
				assert_int_equal(rte_eth_rx_queue_count(port, 0),
						 48 - id - id / 5 * 11);
			assert_int_equal(rte_eth_rx_burst(port, 0, &packet, 1), 1);
			assert_holds(packet, &(struct shape){.id = id});
			rte_pktmbuf_free(packet);
		}
		assert_int_equal(discard_frames(0), 0);
		assert_int_equal(stats().ierrors, 33);
		assert_int_equal(rte_eth_rx_queue_count(port, 0), 0);
		close_port();
	}
}

static void
a_session_of_any_syndrome_leaves_the_queue_receiving(void **state __rte_unused)
{
	set("session-wrap=1");
	EACH(struct path, path, rx_paths) {
		if (strstr(path->args, "compress=1") == NULL)
			continue;
		open_path(path, (struct setup){0});
		for (unsigned int syndrome = 1; syndrome <= UINT8_MAX; syndrome++) {
			const uint64_t compressed = counter("rx-compressed");

			fault("rx-error,syndrome=%u,count=3", syndrome);
			arrive((struct shape){0}, 3);
			fault("none");
			assert_true(counter("rx-compressed") >= compressed + 2);
			assert_int_equal(discard_frames(0) + discard_frames(0), 0);
			assert_int_equal(arrive((struct shape){0}, 2), 2);
			expect_frames(0, (struct shape){0}, 2);
		}
		assert_int_equal(xstat("rx_recoveries"), 3);
		assert_int_equal(xstat("rx_error_inconsistent"), 0);
		close_port();
	}
}

static void
flushes_behind_a_fatal_title_count_as_flushes(void **state __rte_unused)
{
	EACH(const char *, way, session_ways) {
		set(*way);
		open_port(&(struct setup){0});
		for (unsigned int round = 1; round <= 20; round++) {
			uint64_t posted;

			expect_frames(0, (struct shape){0}, arrive((struct shape){0}, round));
			posted = counter("rx-posted");
			ok(rte_eth_xstats_reset(port));
			fault("rx-error");
			arrive((struct shape){0}, 1);
			assert_int_equal(discard_frames(0) + discard_frames(0), 0);
			assert_int_equal(stats().ierrors, 1);
			assert_int_equal(xstat("rx_error_local_protection"), 1);
			assert_int_equal(xstat("rx_flushed"), posted - 1);
			assert_int_equal(xstat("rx_recoveries"), 1);
			assert_int_equal(xstat("rx_drain_timeouts"), 0);
		}
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest error_sessions[] = {
		COMPRESSED_TEST(a_run_of_oversize_frames_costs_those_frames_alone),
		COMPRESSED_TEST(a_ring_full_of_oversize_frames_is_refilled),
		COMPRESSED_TEST(sessions_of_packets_and_of_errors_are_read_one_packet_at_a_time),
		COMPRESSED_TEST(a_session_of_any_syndrome_leaves_the_queue_receiving),
		COMPRESSED_TEST(flushes_behind_a_fatal_title_count_as_flushes),
	};

	return RUN_TESTS(error_sessions);
}
