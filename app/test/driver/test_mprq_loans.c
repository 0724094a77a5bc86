/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The frames that a multi-packet queue lends, as external buffers. A commit in a comment is DPDK's,
 * and mended that kind of fault in net_mlx5.
 */

#include <fcntl.h>
#include <pthread.h>

#include <rte_bus_vdev.h>

#include "rig_mprq.h"

#define MOST_HELD 1500
#define LONG_FRAME 300

/* The frames that the test holds, in the order of their ids. */
static struct rte_mbuf *held[MOST_HELD];
static uint16_t held_lengths[MOST_HELD];
static unsigned int held_count;

/* Returns how many of them were lent. */
static unsigned int
hold(uint16_t length, unsigned int count)
{
	unsigned int lent = 0;

	assert_true(held_count + count <= MOST_HELD);
	assert_int_equal(arrive((struct shape){.id = held_count, .length = length}, count), count);
	assert_int_equal(rte_eth_rx_burst(port, 0, &held[held_count], count), count);
	for (; count != 0; count--, held_count++) {
		held_lengths[held_count] = length;
		lent += RTE_MBUF_HAS_EXTBUF(held[held_count]) != 0;
	}
	return lent;
}

static void
check_and_free_held(void)
{
	for (uint32_t i = 0; i < held_count; i++)
		assert_holds(held[i], &(struct shape){.id = i, .length = held_lengths[i]});
	rte_pktmbuf_free_bulk(held, held_count);
	held_count = 0;
}

static void
write_around(struct rte_mbuf *packet)
{
	for (struct rte_mbuf *part = packet; part != NULL; part = part->next) {
		memset(part->buf_addr, 0xee, rte_pktmbuf_headroom(part));
		memset(rte_pktmbuf_mtod_offset(part, void *, part->data_len), 0xee,
		       rte_pktmbuf_tailroom(part));
	}
}

/* Whatever the application does within an mbuf's buffer must not show in another frame. */
static void
assert_buffers_are_apart(void)
{
	for (unsigned int i = 1; i < held_count; i++) {
		const uintptr_t start = (uintptr_t)held[i]->buf_addr;

		for (unsigned int other = i - RTE_MIN(i, 8U); other < i; other++) {
			const uintptr_t other_start = (uintptr_t)held[other]->buf_addr;

			assert_true(start >= other_start + held[other]->buf_len ||
				    other_start >= start + held[i]->buf_len);
		}
	}
}

/* Runs of frames that end near the edges of strides. They count as held, but are not yet read. */
static void
offer_near_edges(void)
{
	for (int run = 0; run < 4; run++) {
		const uint16_t edge = 256 << random_below(4);
		const uint16_t length = edge - random_below(196);
		const unsigned int count = 1 + random_below(5);

		arrive((struct shape){.id = held_count, .length = length}, count);
		for (unsigned int i = 0; i < count; i++)
			held_lengths[held_count++] = length;
	}
}

/* The frames that follow lie unread in the buffer meanwhile. Returns how many were lent. */
static unsigned int
read_and_write_around(unsigned int first)
{
	unsigned int lent = 0;

	for (unsigned int i = first; i < held_count;) {
		const unsigned int end =
			i + rte_eth_rx_burst(port, 0, &held[i], 1 + random_below(9));

		assert_int_not_equal(end, i);
		for (; i < end; i++) {
			lent += RTE_MBUF_HAS_EXTBUF(held[i]) != 0;
			write_around(held[i]);
		}
	}
	return lent;
}

/* e6479f009fbd. */
static void
headroom_and_tailroom_belong_to_their_frame_alone(void **state __rte_unused)
{
	static const char *const sizes[] = {"mprq_log_stride_size=6", "mprq_log_stride_size=7",
					    "mprq_log_stride_size=9", "mprq_log_stride_size=11"};

	EACH(const char *, size, sizes) {
		EACH(const char *, style, strided_styles) {
			unsigned int lent = 0;

			open_strided(*size, *style, (struct setup){.descriptors = 1024});
			while (held_count < 150) {
				const unsigned int first = held_count;

				offer_near_edges();
				lent += read_and_write_around(first);
			}
			assert_true(lent > held_count / 4);
			assert_buffers_are_apart();
			check_and_free_held();
			close_port();
		}
	}
}

static void
a_lent_frame_has_the_iova_of_its_bytes(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		open_strided("", *style, (struct setup){0});
		assert_int_equal(hold(LONG_FRAME, 100), 100);
		for (unsigned int i = 0; i < held_count; i++)
			assert_int_equal(rte_pktmbuf_iova(held[i]),
					 rte_mem_virt2iova(rte_pktmbuf_mtod(held[i], void *)));
		check_and_free_held();
		close_port();
	}
}

/* Whatever was freed too early is now overwritten. */
static void
soil_free_memory(void)
{
	void *blocks[32];

	for (size_t i = 0; i < RTE_DIM(blocks); i++) {
		blocks[i] = rte_malloc(NULL, 1 << 17, 0);
		assert_non_null(blocks[i]);
		memset(blocks[i], 0xee, 1 << 17);
	}
	EACH(void *, block, blocks)
		rte_free(*block);
}

static void
restart_queue(void)
{
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	ok(rte_eth_dev_rx_queue_start(port, 0));
}

static void
replace_queue(void)
{
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	ok(set_up_rx_queue_again(0, 512, pool));
	ok(rte_eth_dev_rx_queue_start(port, 0));
}

static void
restart_port(void)
{
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
}

static void
fail_queue(void)
{
	fault("rx-error");
	arrive((struct shape){0}, 1);
	assert_int_equal(discard_frames(0) + discard_frames(0), 0);
	assert_int_equal(xstat("rx_recoveries"), 1);
}

static void
replace_port(void)
{
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_close(port));
	ok(rte_vdev_uninit(PORT_NAME));
	assert_int_equal(verbs_sim_live_objects(), 0);
	open_strided("", "compress=basic", (struct setup){0});
}

static void
unplug_card(void)
{
	const unsigned int removals = events(RTE_ETH_EVENT_INTR_RMV);

	fault("unplug");
	await_event(RTE_ETH_EVENT_INTR_RMV, removals + 1);
	ok(rte_vdev_uninit(PORT_NAME));
	fault("replug");
	open_strided("", "compress=basic", (struct setup){0});
}

/* 39e98c21be6c and ac340e1fe5fd. */
static void
lent_frames_outlive_their_queue_and_port_and_leave_nothing(void **state __rte_unused)
{
	static void (*const upheavals[])(void) = {restart_queue, replace_queue, restart_port,
						  fail_queue,	 replace_port,	unplug_card};
	unsigned int allocations;

	open_strided("", "compress=enhanced", (struct setup){0});
	close_port();
	allocations = heap_stats().alloc_count;
	EACH(const char *, style, strided_styles) {
		for (size_t i = 0; i < RTE_DIM(upheavals); i++) {
			open_strided("", *style, (struct setup){0});
			/* A whole buffer, and a part of the one that the card still has. */
			assert_int_equal(hold(LONG_FRAME, 70), 70);
			upheavals[i]();
			for (int lap = 0; lap < 4; lap++)
				pass_frames(LONG_FRAME + 1, 190);
			ok(rte_vdev_uninit(PORT_NAME));
			soil_free_memory();
			assert_int_equal(heap_stats().alloc_count, allocations + 2);
			check_and_free_held();
			assert_int_equal(heap_stats().alloc_count, allocations);
			close_port();
		}
	}
}

static void
holding_every_frame_only_makes_the_queue_copy(void **state __rte_unused)
{
	/* Four WQEs of 64 strides, and two spare buffers for each. */
	const unsigned int most_lent = 2 * 4 * 64;

	EACH(const char *, style, strided_styles) {
		unsigned int lent = 0;

		log_clear();
		open_strided("", *style, (struct setup){0});
		set_clock(FROZEN_CLOCK);
		while (held_count < MOST_HELD)
			lent += hold(LONG_FRAME, 50);
		set_clock(TRUE_CLOCK);
		assert_int_equal(lent, most_lent);
		assert_int_equal(xstat("rx_mprq_held"), MOST_HELD - most_lent);
		assert_int_equal(logged("all spare buffers are still held"), 1);
		assert_int_equal(stats().imissed + stats().ierrors + stats().rx_nombuf, 0);
		check_and_free_held();

		/* From the next WQE on, it lends again. */
		pass_frames(64, 64);
		assert_int_equal(hold(LONG_FRAME, 100), 100);
		check_and_free_held();
		close_port();
	}
}

static void
one_frame_held_in_each_buffer_starves_nothing_either(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		unsigned int lent = 0;

		open_strided("", *style, (struct setup){0});
		for (int wqe = 0; wqe < 30; wqe++) {
			lent += hold(LONG_FRAME, 1);
			pass_frames(LONG_FRAME, 63);
		}
		assert_int_equal(lent, 8);
		assert_int_equal(xstat("rx_mprq_held"), (30 - 8) * 64);
		check_and_free_held();
		close_port();
	}
}

static void
a_clone_keeps_the_frame_when_its_original_is_freed(void **state __rte_unused)
{
	EACH(const char *, style, strided_styles) {
		open_strided("", *style, (struct setup){0});
		assert_int_equal(hold(LONG_FRAME, 70), 70);
		for (unsigned int i = 0; i < held_count; i++) {
			struct rte_mbuf *original = held[i];

			held[i] = rte_pktmbuf_clone(original, pool);
			rte_pktmbuf_free(original);
		}
		for (int lap = 0; lap < 20; lap++)
			pass_frames(LONG_FRAME + 1, 100);
		assert_int_equal(xstat("rx_mprq_held"), 0);
		check_and_free_held();
		close_port();
	}
}

/* A fast free that left the buffer attached would spoil the pool, and never end the loan. */
static void
lent_frames_are_sent_on_without_a_copy_and_come_back(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		open_strided("", path->args,
			     (struct setup){.descriptors = 128,
					    .tx_offloads = RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE});
		for (uint32_t round = 0; round < 100; round++) {
			const struct shape shape = {.id = round,
						    .length = round % 3 == 0 ? 64 : 600};
			struct rte_mbuf *packets[32];

			assert_int_equal(arrive(shape, 32), 32);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 32), 32);
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 32), 32);
			verbs_sim_step();
			expect_sent(shape, 32);
		}
		assert_int_equal(xstat("rx_mprq_held") + xstat("tx_copied"), 0);
		close_port();
	}
}

static void
a_frame_that_waits_to_be_sent_is_not_overwritten(void **state __rte_unused)
{
	open_strided("", "compress=basic", (struct setup){0});
	assert_int_equal(hold(LONG_FRAME, 40), 40);
	set("hold=tx");
	assert_int_equal(rte_eth_tx_burst(port, 0, held, held_count), held_count);
	held_count = 0;
	for (int lap = 0; lap < 20; lap++)
		pass_frames(LONG_FRAME + 1, 100);
	set("hold=none");
	verbs_sim_step();
	expect_sent((struct shape){.length = LONG_FRAME}, 40);
}

#define HANDED_OVER 20000

/* Returns how many frames were not what they should be, since only one thread may assert. */
static void *
check_and_free_from(void *pipe_end)
{
	uintptr_t wrong = 0;

	for (uint32_t id = 0; id < HANDED_OVER; id++) {
		uint8_t expected[LONG_FRAME];
		struct rte_mbuf *packet;

		if (read(*(int *)pipe_end, &packet, sizeof(void *)) != sizeof(void *))
			return (void *)(wrong + 1);
		frame_build(&(struct shape){.id = id, .length = LONG_FRAME}, expected);
		wrong += memcmp(rte_pktmbuf_mtod(packet, void *), expected, LONG_FRAME) != 0;
		write_around(packet);
		rte_pktmbuf_free(packet);
	}
	return (void *)wrong;
}

static void
another_thread_frees_frames_while_the_queue_runs_and_goes(void **state __rte_unused)
{
	pthread_t thread;
	void *wrong;
	int ends[2];

	/* TSan understands a pipe, but no rte_ring. The pool outlasts one page of it. */
	ok(pipe(ends));
	assert_true(fcntl(ends[0], F_SETPIPE_SZ, 4096) > 0);
	pool = tracked_pool(getpagesize() / sizeof(void *) + 255, RTE_MBUF_DEFAULT_DATAROOM, 0);
	open_strided("", "compress=basic", (struct setup){0});
	ok(pthread_create(&thread, NULL, check_and_free_from, &ends[0]));
	for (uint32_t id = 0; id < HANDED_OVER; id += 40) {
		struct rte_mbuf *packets[40];

		assert_int_equal(arrive((struct shape){.id = id, .length = LONG_FRAME}, 40), 40);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 40), 40);
		assert_int_equal(write(ends[1], packets, sizeof(packets)), sizeof(packets));
		if (id % 4000 == 0)
			restart_queue();
	}
	ok(rte_vdev_uninit(PORT_NAME));
	ok(pthread_join(thread, &wrong));
	assert_null(wrong);
	close(ends[0]);
	close(ends[1]);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest loans[] = {
		TEST(headroom_and_tailroom_belong_to_their_frame_alone),
		TEST(a_lent_frame_has_the_iova_of_its_bytes),
		TEST(lent_frames_outlive_their_queue_and_port_and_leave_nothing),
		TEST(holding_every_frame_only_makes_the_queue_copy),
		TEST(one_frame_held_in_each_buffer_starves_nothing_either),
		TEST(a_clone_keeps_the_frame_when_its_original_is_freed),
		TEST(lent_frames_are_sent_on_without_a_copy_and_come_back),
		TEST(a_frame_that_waits_to_be_sent_is_not_overwritten),
		TEST(another_thread_frees_frames_while_the_queue_runs_and_goes),
	};

	return RUN_TESTS(loans);
}
