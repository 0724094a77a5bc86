/* SPDX-License-Identifier: BSD-3-Clause */

/* Which memory stays registered as pools and mappings come and go, and what is copied instead. */

#include <sys/mman.h>

#include <rte_dev.h>

#include "rig.h"

#define PAGE ((size_t)4096)
#define PAGES 6
#define AREA (PAGES * PAGE)
#define PIECE (64 * PAGE)

static rte_mem_event_callback_t page_watcher;
static void *page_watcher_argument;

/* Without hugepages the EAL never frees a page, so the tests announce that in its place. */
__typeof__(rte_mem_event_callback_register) __wrap_rte_mem_event_callback_register;
__typeof__(rte_mem_event_callback_unregister) __wrap_rte_mem_event_callback_unregister;

int
__wrap_rte_mem_event_callback_register(const char *name __rte_unused,
				       rte_mem_event_callback_t watcher, void *argument)
{
	page_watcher = watcher;
	page_watcher_argument = argument;
	return 0;
}

int
__wrap_rte_mem_event_callback_unregister(const char *name __rte_unused, void *argument)
{
	if (argument == page_watcher_argument)
		page_watcher = NULL;
	return 0;
}

static struct rte_device *
device(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return info.device;
}

/* Memory that DPDK knows of, and the device does not. */
static char *
announce_area(void)
{
	char *area = anonymous_memory(AREA);

	ok(rte_extmem_register(area, AREA, NULL, 0, PAGE));
	return area;
}

static void
withdraw_area(char *area)
{
	close_port();
	ok(rte_extmem_unregister(area, AREA));
	munmap(area, AREA);
}

/* Sends the 64 bytes at this address, and returns whether the device read them there. */
static bool
is_sent_in_place(char *address)
{
	const struct shape shape = {.id = random_below(UINT32_MAX)};
	const uint64_t copied = xstat("tx_copied");

	frame_build(&shape, (uint8_t *)address);
	send_packet(mbuf_around(address, 64));
	expect_sent(shape, 1);
	assert_int_equal(clean_up(0), 1);
	return xstat("tx_copied") == copied;
}

/* Pages 1 to 4 are mapped, and then those from `first` up to `end` go. */
static void
check_loss(char *area, size_t first, size_t end, bool by_event)
{
	const unsigned int objects = verbs_sim_live_objects();

	ok(rte_dev_dma_map(device(), area + PAGE, 0, 4 * PAGE));
	assert_true(is_sent_in_place(area + PAGE));
	if (by_event)
		page_watcher(RTE_MEM_EVENT_FREE, area + first * PAGE, (end - first) * PAGE,
			     page_watcher_argument);
	else
		rte_dev_dma_unmap(device(), area + first * PAGE, 0, (end - first) * PAGE);
	assert_int_equal(verbs_sim_live_objects() - objects, first > 1 || end < 5);
	for (size_t page = 0; page < PAGES; page++) {
		const bool mapped = page >= 1 && page <= 4 && (page < first || page >= end);

		assert_int_equal(is_sent_in_place(area + page * PAGE), mapped);
		assert_int_equal(is_sent_in_place(area + (page + 1) * PAGE - 64), mapped);
	}
	rte_dev_dma_unmap(device(), area, 0, AREA);
	assert_int_equal(verbs_sim_live_objects(), objects);
}

static void
a_mapping_loses_just_the_pages_that_are_unmapped_or_freed(void **state __rte_unused)
{
	char *area = announce_area();

	open_port(&(struct setup){0});
	/* The first copy has the heap registered. */
	assert_false(is_sent_in_place(area));
	for (size_t first = 0; first < PAGES; first++) {
		for (size_t end = first + 1; end <= PAGES; end++) {
			check_loss(area, first, end, false);
			check_loss(area, first, end, true);
		}
	}
	withdraw_area(area);
	assert_null(page_watcher);
}

static void
what_happens_to_other_memory_costs_a_queue_none_of_its_lkeys(void **state __rte_unused)
{
	char *area = announce_area();
	uint64_t misses;

	open_port(&(struct setup){0});
	ok(rte_dev_dma_map(device(), area + PAGE, 0, PAGE));
	assert_true(is_sent_in_place(area + PAGE));
	misses = xstat("tx_key_misses");
	page_watcher(RTE_MEM_EVENT_ALLOC, area, AREA, page_watcher_argument);
	page_watcher(RTE_MEM_EVENT_FREE, area, PAGE, page_watcher_argument);
	page_watcher(RTE_MEM_EVENT_FREE, area + 2 * PAGE, PAGE, page_watcher_argument);
	/* Pools of other objects than mbufs, and one with none. */
	for (unsigned int size = 8; size <= 512; size *= 8) {
		rte_mempool_free(rte_mempool_create("other", 7, size, 0, size / 8, NULL, NULL, NULL,
						    NULL, SOCKET_ID_ANY, 0));
		rte_mempool_free(
			rte_mempool_create_empty("empty", 7, size, 0, 64, SOCKET_ID_ANY, 0));
	}
	assert_true(is_sent_in_place(area + PAGE));
	assert_int_equal(xstat("tx_key_misses"), misses);
	withdraw_area(area);
}

static void
a_queue_misses_once_for_each_of_eight_regions_and_again_after_one_dies(void **state __rte_unused)
{
	char *area = announce_area();

	open_port(&(struct setup){0});
	for (size_t i = 0; i <= 8; i++)
		ok(rte_dev_dma_map(device(), area + i * 512, 0, 64));
	for (size_t i = 0; i < 24; i++)
		assert_true(is_sent_in_place(area + i % 8 * 512));
	assert_int_equal(xstat("tx_key_misses"), 8);

	/* Each place in the queue's cache is forgotten. */
	for (size_t dying = 0; dying < 8; dying++) {
		uint64_t misses;

		ok(rte_dev_dma_unmap(device(), area + dying * 512, 0, 64));
		assert_false(is_sent_in_place(area + dying * 512));
		ok(rte_dev_dma_map(device(), area + dying * 512, 0, 64));
		for (size_t i = 0; i < 16; i++)
			assert_true(is_sent_in_place(area + i % 8 * 512));
		misses = xstat("tx_key_misses");
		for (size_t i = 0; i < 8; i++)
			assert_true(is_sent_in_place(area + i * 512));
		assert_int_equal(xstat("tx_key_misses"), misses);
	}
	withdraw_area(area);
}

static void
a_clone_is_sent_from_the_pool_of_its_original(void **state __rte_unused)
{
	char *area = anonymous_memory(PIECE);
	struct rte_mempool *anonymous = pool_in_pieces(area, 1, PIECE, 4);
	struct rte_mbuf *original = packet_of(anonymous, &(struct shape){.id = 5});

	open_port(&(struct setup){0});
	send_packet(rte_pktmbuf_clone(original, pool));
	expect_sent((struct shape){.id = 5}, 1);
	assert_int_equal(xstat("tx_copied") + stats().oerrors, 0);
	rte_pktmbuf_free(original);
	close_port();
	free_full_pool(anonymous);
	munmap(area, PIECE);
}

static void
a_pool_in_a_mapping_uses_its_region_and_leaves_it_whole(void **state __rte_unused)
{
	char *area = anonymous_memory(2 * PIECE);
	struct rte_mempool *inside = pool_in_pieces(area, 2, PIECE, 40);
	unsigned int objects;

	ok(probe(NULL));
	ok(configure(&(struct setup){0}));
	ok(rte_extmem_register(area, 2 * PIECE, NULL, 0, PAGE));
	ok(rte_dev_dma_map(device(), area, 0, 2 * PIECE));
	objects = verbs_sim_live_objects();
	start_port(&(struct setup){.pool = inside, .left_stopped = true});
	assert_int_equal(verbs_sim_live_objects(), objects);
	ok(rte_eth_dev_start(port));
	for (int i = 0; i < 10; i++)
		expect_frames(0, (struct shape){0}, arrive((struct shape){0}, 16));
	assert_int_equal(stats().ipackets, 160);
	assert_int_equal(xstat("rx_key_misses"), 0);
	ok(rte_eth_dev_stop(port));
	start_port(&(struct setup){0});
	free_full_pool(inside);
	assert_true(is_sent_in_place(area + 64));
	close_port();
	ok(rte_extmem_unregister(area, 2 * PIECE));
	munmap(area, 2 * PIECE);
}

static void
pinned_buffers_may_lie_in_several_pieces(void **state __rte_unused)
{
	char *area = anonymous_memory(4 * PIECE);
	const struct rte_pktmbuf_extmem pieces[] = {
		{area + 3 * PIECE, RTE_BAD_IOVA, 40 * 2048, 2048},
		{area, RTE_BAD_IOVA, 40 * 2048, 2048},
		{area + PIECE, RTE_BAD_IOVA, 40 * 2048, 2048},
	};
	struct rte_mempool *pinned = rte_pktmbuf_pool_create_extbuf(
		"pinned", 120, 0, 0, 2048, SOCKET_ID_ANY, pieces, RTE_DIM(pieces));

	open_port(&(struct setup){.pool = pinned});
	for (uint32_t id = 0; id < 300; id++) {
		const struct shape longest = {.id = id, .length = 2048 - RTE_PKTMBUF_HEADROOM};

		assert_int_equal(arrive(longest, 1), 1);
		send_packet(receive_one(NULL));
		expect_sent(longest, 1);
	}
	assert_int_equal(xstat("tx_copied"), 0);
	assert_in_range(xstat("tx_key_misses"), 1, 3);
	close_port();
	free_full_pool(pinned);
	munmap(area, 4 * PIECE);
}

static void
buffers_that_cannot_be_registered_again_are_not_posted(void **state __rte_unused)
{
	char *area = anonymous_memory(3 * PIECE);
	/* The pool hands out its mbufs in order: the ring's 64, then 6, then the second piece. */
	struct rte_mempool *split = pool_in_pieces(area, 2, 2 * PIECE, 70);
	struct rte_mbuf *held[32];

	munmap(area + PIECE, PIECE);
	open_port(&(struct setup){.pool = split});
	page_watcher(RTE_MEM_EVENT_FREE, area + 2 * PIECE, PIECE, page_watcher_argument);
	fault("call-error,errno=ENOMEM,command=reg-mr,count=0");
	assert_int_equal(arrive((struct shape){0}, 32), 32);
	assert_int_equal(rte_eth_rx_burst(port, 0, held, 32), 32);
	assert_int_equal(discard_frames(0), 0);
	assert_int_equal(counter("rx-posted"), 32 + 6);
	assert_int_equal(rte_mempool_in_use_count(split), 64 + 6);
	fault("none");
	rte_pktmbuf_free_bulk(held, 32);
	for (int i = 0; i < 20; i++) {
		assert_int_equal(arrive((struct shape){0}, 32), 32);
		expect_frames(0, (struct shape){0}, 32);
	}
	close_port();
	free_full_pool(split);
	munmap(area, PIECE);
	munmap(area + 2 * PIECE, PIECE);
}

/* A TCP segment of three mbufs, of which the second lies in the area. */
static struct rte_mbuf *
chain_through(char *area, const struct shape *shape)
{
	uint8_t frame[1000];
	struct rte_mbuf *packet;

	frame_build(shape, frame);
	packet = chain_of(frame, 100, 0, 1);
	ok(rte_pktmbuf_chain(packet, mbuf_around(memcpy(area, &frame[100], 400), 400)));
	ok(rte_pktmbuf_chain(packet, chain_of(&frame[500], 500, 0, 1)));
	return packet;
}

static void
a_copied_chain_keeps_its_bytes_and_leaves_no_memory_behind(void **state __rte_unused)
{
	const struct shape shape = {.transport = TCP, .length = 1000};
	char *area = announce_area();
	size_t allocated;

	open_port(&(struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	/* The queue's list of lkeys comes with its first. */
	assert_false(is_sent_in_place(area));
	ok(rte_eth_xstats_reset(port));
	allocated = heap_stats().heap_allocsz_bytes;
	set("hold=tx");
	send_packet(chain_through(area, &shape));
	memset(area, 0, AREA);
	set("hold=none");
	assert_int_equal(clean_up(0), 1);
	expect_sent(shape, 1);
	assert_int_equal(stats().obytes, shape.length);
	assert_int_equal(xstat("tx_copied"), 1);
	assert_int_equal(heap_stats().heap_allocsz_bytes, allocated);

	/* The pool runs dry at each of the copy's mbufs in turn. */
	for (unsigned int left = 0; left < 3; left++) {
		struct rte_mbuf *packet = chain_through(area, &shape);

		drain_pool(left);
		if (rte_eth_tx_burst(port, 0, &packet, 1) == 0)
			rte_pktmbuf_free(packet);
		refill_pool();
		clean_up(0);
		assert_int_equal(rte_mempool_in_use_count(pool), 64);
		assert_int_equal(heap_stats().heap_allocsz_bytes, allocated);
	}
	withdraw_area(area);
}

static void
a_copy_is_cut_into_segments_as_its_original_would_be(void **state __rte_unused)
{
	const struct shape shape = {.transport = TCP, .length = 1000};
	char *area = announce_area();
	struct rte_mbuf *packet = chain_through(area, &shape);

	open_port(&(struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS |
						 RTE_ETH_TX_OFFLOAD_TCP_TSO});
	packet->ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_TCP_SEG;
	packet->tx_offload = rte_mbuf_tx_offload(14, 20, 20, 473, 0, 0, 0);
	send_packet(packet);
	for (uint16_t i = 0; i < 2; i++)
		expect_sent((struct shape){.transport = TCP,
					   .length = 54 + 473,
					   .segment = i,
					   .offset = i * 473},
			    1);
	assert_int_equal(xstat("tx_copied"), 1);
	withdraw_area(area);
}

static void
a_packet_whose_copy_finds_no_room_stays_with_the_application(void **state __rte_unused)
{
	const struct shape shape = {.transport = TCP, .length = 1000};
	char *area = announce_area();
	struct rte_mbuf *packet;
	unsigned int taken = 0;

	open_port(&(struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	set("hold=tx");
	for (packet = chain_through(area, &shape); rte_eth_tx_burst(port, 0, &packet, 1) == 1;
	     packet = chain_through(area, &shape))
		assert_true(++taken <= 64);
	assert_int_equal(xstat("tx_copied"), taken);
	set("hold=none");
	assert_int_equal(clean_up(0), taken);
	send_packet(packet);
	for (unsigned int i = 0; i <= taken; i++)
		expect_sent(shape, 1);
	withdraw_area(area);
}

static void
a_mapping_that_is_refused_is_named_with_its_size_and_the_cause(void **state __rte_unused)
{
	char *area = announce_area();

	open_port(&(struct setup){0});
	set("memlock=64M");
	fault("call-error,errno=EFAULT,command=reg-mr");
	assert_int_not_equal(rte_dev_dma_map(device(), area, 0, AREA), 0);
	assert_int_equal(logged("cannot register the 24 KiB of a DMA mapping (Bad address)"), 1);
	fault("call-error,errno=ENOMEM,command=reg-mr");
	assert_int_not_equal(rte_dev_dma_map(device(), area, 0, AREA), 0);
	assert_int_equal(logged("24 KiB of a DMA mapping, under a memlock limit of 65536 KiB"), 1);
	set("memlock=off");
	assert_false(is_sent_in_place(area));
	log_clear();
	ok(rte_dev_dma_map(device(), area, 0, AREA));
	assert_int_equal(logged("cannot"), 0);
	withdraw_area(area);
}

static void
a_pool_that_is_refused_is_named_with_the_size_of_all_its_pieces(void **state __rte_unused)
{
	char *area = anonymous_memory(3 * PIECE);
	struct rte_mempool *split = pool_in_pieces(area, 3, PIECE, 64);
	char text[64];

	ok(probe(NULL));
	ok(configure(&(struct setup){0}));
	fault("call-error,errno=EFAULT,command=reg-mr");
	assert_int_equal(set_up_queues(&(struct setup){.pool = split}), -EFAULT);
	snprintf(text, sizeof(text), "the %u KiB of pieces",
		 split->size * (split->header_size + split->elt_size + split->trailer_size) / 1024);
	assert_int_equal(logged(text), 1);
	free_full_pool(split);
	munmap(area, 3 * PIECE);
}

static void
regions_that_come_and_go_leave_no_memory_behind(void **state __rte_unused)
{
	char *area = announce_area();
	size_t before = 0;

	open_port(&(struct setup){0});
	for (int i = 0; i < 600; i++) {
		if (i == 100)
			before = memory_in_use();
		fault("call-error,errno=EFAULT,command=reg-mr");
		assert_int_not_equal(rte_dev_dma_map(device(), area, 0, AREA), 0);
		ok(rte_dev_dma_map(device(), area, 0, AREA));
		ok(rte_dev_dma_unmap(device(), area, 0, AREA));
	}
	assert_true(memory_in_use() < before + 8192);
	withdraw_area(area);
}

static void
assert_registered(const char *start, const char *end)
{
	char text[64];

	snprintf(text, sizeof(text), "registered %zu bytes at %p", (size_t)(end - start), start);
	assert_int_equal(logged(text), 1);
	assert_int_equal(logged("registered"), 1);
	log_clear();
}

/* Sends these bytes as they are, whoever they belong to. Returns whether they left. */
static bool
leaves(char *address)
{
	uint8_t sent[64];

	send_packet(mbuf_around(address, sizeof(sent)));
	clean_up(0);
	return combination->link->take_sent(sent, sizeof(sent)) != 0;
}

static void
the_heap_is_registered_up_to_its_ends_and_to_what_is_registered_already(void **state __rte_unused)
{
	char *area = anonymous_memory(PIECE);
	struct rte_mempool *outside = pool_in_pieces(area, 1, PIECE, 100);
	char *block = rte_malloc(NULL, AREA, PAGE);
	const struct rte_memseg_list *heap = rte_mem_virt2memseg_list(block);
	char *heap_start = heap->base_va;
	char *heap_end = heap_start + heap->len;

	open_port(&(struct setup){.pool = outside});
	ok(rte_dev_dma_map(device(), block + PAGE, 0, PAGE));
	ok(rte_dev_dma_map(device(), block + 4 * PAGE, 0, PAGE));
	ok(rte_log_set_level_pattern("pmd.net.verbs.memory", RTE_LOG_DEBUG));
	assert_true(is_sent_in_place(block + PAGE - 64));
	assert_registered(heap_start, block + PAGE);
	assert_true(is_sent_in_place(block + 3 * PAGE - 1));
	assert_registered(block + 2 * PAGE, block + 4 * PAGE);
	assert_true(leaves(heap_end - 64));
	assert_registered(block + 5 * PAGE, heap_end);
	/* A buffer that lies in two regions gets one of its own. */
	assert_true(is_sent_in_place(block + 2 * PAGE - 1));
	assert_registered(block + 2 * PAGE - 1, block + 2 * PAGE + 63);
	assert_true(leaves(heap_start));
	assert_int_equal(logged("registered"), 0);
	ok(rte_log_set_level_pattern("pmd.net.verbs.memory", RTE_LOG_INFO));

	assert_false(leaves(heap_end - 63));
	assert_int_equal(xstat("tx_unregistered"), 1);
	assert_int_equal(logged("whose memory cannot be registered"), 1);
	close_port();
	rte_free(block);
	free_full_pool(outside);
	munmap(area, PIECE);
}

static void
a_wqe_of_several_mbufs_waits_until_all_can_be_registered(void **state __rte_unused)
{
	const struct shape jumbo = {.length = 4000};
	char *area = anonymous_memory(3 * PIECE);
	/* After the ring's 64 come 7 mbufs of the first piece: three WQEs and a half. */
	struct rte_mempool *split = pool_in_pieces(area, 2, 2 * PIECE, 71);
	struct rte_mbuf *held[8];

	munmap(area + PIECE, PIECE);
	open_port(&(struct setup){
		.pool = split, .mtu = 4000, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER});
	page_watcher(RTE_MEM_EVENT_FREE, area + 2 * PIECE, PIECE, page_watcher_argument);
	fault("call-error,errno=ENOMEM,command=reg-mr,count=0");
	assert_int_equal(arrive(jumbo, 8), 8);
	assert_int_equal(rte_eth_rx_burst(port, 0, held, 8), 8);
	assert_int_equal(counter("rx-posted"), 32 - 8 + 3);
	fault("none");
	rte_pktmbuf_free_bulk(held, 8);
	for (int i = 0; i < 10; i++) {
		assert_int_equal(arrive(jumbo, 16), 16);
		expect_frames(0, jumbo, 16);
	}
	close_port();
	free_full_pool(split);
	munmap(area, PIECE);
	munmap(area + 2 * PIECE, PIECE);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest regions[] = {
		TEST(a_mapping_loses_just_the_pages_that_are_unmapped_or_freed),
		TEST(what_happens_to_other_memory_costs_a_queue_none_of_its_lkeys),
		TEST(a_queue_misses_once_for_each_of_eight_regions_and_again_after_one_dies),
		TEST(a_clone_is_sent_from_the_pool_of_its_original),
		TEST(a_pool_in_a_mapping_uses_its_region_and_leaves_it_whole),
		TEST(pinned_buffers_may_lie_in_several_pieces),
		TEST(buffers_that_cannot_be_registered_again_are_not_posted),
		TEST(a_copied_chain_keeps_its_bytes_and_leaves_no_memory_behind),
		TEST_IF(is_ethernet, a_copy_is_cut_into_segments_as_its_original_would_be),
		TEST(a_packet_whose_copy_finds_no_room_stays_with_the_application),
		TEST(a_mapping_that_is_refused_is_named_with_its_size_and_the_cause),
		TEST(a_pool_that_is_refused_is_named_with_the_size_of_all_its_pieces),
		TEST(regions_that_come_and_go_leave_no_memory_behind),
		TEST(the_heap_is_registered_up_to_its_ends_and_to_what_is_registered_already),
		TEST_IF(is_ethernet, a_wqe_of_several_mbufs_waits_until_all_can_be_registered),
	};

	return RUN_TESTS(regions);
}
