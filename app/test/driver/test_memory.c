/* SPDX-License-Identifier: BSD-3-Clause */

/* Buffers of every origin, and keys that die with their memory. */

#include <stdlib.h>
#include <sys/mman.h>

#include <rte_dev.h>
#include <rte_malloc.h>

#include "rig.h"

#define PAGE 4096
#define AREA ((size_t)16 * PAGE)

static unsigned int external_frees;

static void
on_external_free(void *address __rte_unused, void *argument __rte_unused)
{
	external_frees++;
}

/* A 64-byte frame in a buffer of just that size. */
static struct rte_mbuf *
external_packet(void *buffer, uint32_t id)
{
	static struct rte_mbuf_ext_shared_info infos[64];
	static unsigned int next;
	struct rte_mbuf_ext_shared_info *info = &infos[next++ % RTE_DIM(infos)];
	struct rte_mbuf *packet = rte_pktmbuf_alloc(pool);

	*info = (struct rte_mbuf_ext_shared_info){.free_cb = on_external_free, .refcnt = 1};
	rte_pktmbuf_attach_extbuf(packet, buffer, RTE_BAD_IOVA, 64, info);
	frame_build(&(struct shape){.id = id}, (uint8_t *)rte_pktmbuf_append(packet, 64));
	return packet;
}

static void *
map_area(void *where, size_t size)
{
	void *area = mmap(where, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | (where != NULL ? MAP_FIXED : 0), -1, 0);

	assert_true(area != MAP_FAILED);
	return area;
}

static struct rte_device *
device(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return info.device;
}

static void
late_pools_clones_and_external_buffers_share_a_burst(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		struct rte_mempool *late;
		char *heap = rte_malloc(NULL, AREA, 0);

		open_path(path, (struct setup){.descriptors = 128});
		late = tracked_pool(127, 2048, 0);
		external_frees = 0;
		for (int round = 0; round < 8; round++) {
			struct rte_mbuf *packets[32];

			for (uint32_t i = 0; i < RTE_DIM(packets); i++) {
				struct rte_mbuf *original;

				if (i / 4 % 4 == 3) {
					packets[i] =
						external_packet(heap + (round * 32 + i) * 64, i);
					continue;
				}
				packets[i] = packet_of(i / 4 % 4 == 0 ? pool : late,
						       &(struct shape){.id = i});
				if (i / 4 % 4 != 2)
					continue;
				original = packets[i];
				packets[i] = rte_pktmbuf_clone(original, pool);
				rte_pktmbuf_free(original);
			}
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 32), 32);
			verbs_sim_step();
			expect_sent((struct shape){0}, 32);
		}
		clean_up(0);
		assert_int_equal(external_frees, 64);
		assert_in_range(xstat("tx_key_misses"), 0, 3);
		close_port();
		rte_free(heap);
	}
}

static void
mapped_memory_is_sent_in_place_to_its_first_and_last_byte(void **state __rte_unused)
{
	char *area = map_area(NULL, AREA);

	open_port(&(struct setup){0});
	ok(rte_extmem_register(area, AREA, NULL, 0, PAGE));
	for (uint32_t life = 0; life < 3; life++) {
		struct rte_mbuf *packets[8];

		ok(rte_dev_dma_map(device(), area + PAGE, 0, AREA - 2 * PAGE));
		for (int round = 0; round < 2; round++) {
			for (uint32_t i = 0; i < 8; i++)
				packets[i] =
					external_packet(i < 4 ? area + PAGE + i * 64
							      : area + AREA - PAGE - (i - 3) * 64,
							life + i);
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 8), 8);
			assert_int_equal(clean_up(0), 8);
			expect_sent((struct shape){.id = life}, 8);
		}
		assert_int_equal(xstat("tx_copied"), 2 * life);
		/* One byte beyond, either way, among packets that the vector path would take. */
		for (int side = 0; side < 2; side++) {
			for (uint32_t i = 0; i < 4; i++)
				packets[i] = external_packet(i != 2	 ? area + 2 * PAGE + i * 64
							     : side == 0 ? area + PAGE - 1
									 : area + AREA - PAGE - 63,
							     i);
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 4), 4);
			assert_int_equal(clean_up(0), 4);
			expect_sent((struct shape){0}, 4);
		}
		ok(rte_dev_dma_unmap(device(), area + PAGE, 0, AREA - 2 * PAGE));
		map_area(area, AREA);
	}
	ok(rte_extmem_unregister(area, AREA));
	munmap(area, AREA);
}

static void
memory_that_may_vanish_unnoticed_is_copied(void **state __rte_unused)
{
	char *area = map_area(NULL, AREA);
	/* The copy must keep the request for a tag, where the port can insert one. */
	bool tags = is_direct() && combination->link->steers;

	open_port(&(struct setup){.tx_offloads = tags ? RTE_ETH_TX_OFFLOAD_VLAN_INSERT : 0});
	for (uint32_t life = 0; life < 3; life++) {
		struct rte_mbuf *packet = external_packet(area, life);

		ok(rte_extmem_register(area, AREA, NULL, 0, PAGE));
		packet->ol_flags |= RTE_MBUF_F_TX_VLAN;
		packet->vlan_tci = 9;
		send_packet(packet);
		expect_sent(
			(struct shape){.id = life, .vlan = tags ? 9 : 0, .length = tags ? 68 : 64},
			1);
		ok(rte_extmem_unregister(area, AREA));
		map_area(area, AREA);
	}
	assert_int_equal(xstat("tx_copied"), 3);
	assert_in_range(logged("call rte_dev_dma_map()"), 1, 3);
	munmap(area, AREA);
}

static void
unregistrable_memory_costs_that_packet_alone(void **state __rte_unused)
{
	struct rte_mempool *late = tracked_pool(15, 2048, 0);
	void *foreign = malloc(64);
	struct rte_mbuf *packets[4];

	open_port(&(struct setup){0});
	external_frees = 0;
	packets[0] = packet_of(pool, &(struct shape){.id = 0});
	packets[1] = external_packet(foreign, 9);
	packets[2] = packet_of(late, &(struct shape){.id = 9});
	packets[3] = packet_of(late, &(struct shape){.id = 1});
	fault("call-error,errno=ENOMEM,command=reg-mr");
	assert_int_equal(rte_eth_tx_burst(port, 0, packets, 4), 4);
	verbs_sim_step();
	expect_sent((struct shape){0}, 2);
	expect_nothing_sent();
	assert_int_equal(external_frees, 1);
	assert_int_equal(xstat("tx_unregistered"), 2);
	assert_int_equal(stats().oerrors, 2);
	free(foreign);
}

static void
assert_forwards_through(struct rte_mempool *from, unsigned int rounds)
{
	for (uint32_t round = 0; round < rounds; round++) {
		const struct shape shape = {.id = round};
		struct rte_mbuf *packets[32];

		assert_int_equal(arrive(shape, 32), 32);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 32), 32);
		assert_ptr_equal(packets[0]->pool, from);
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 32), 32);
		verbs_sim_step();
		expect_sent(shape, 32);
	}
}

/* Every other stretch of the area is a chunk, so that no two share a key. */
static struct rte_mempool *
pool_in_chunks(char *area, unsigned int chunks)
{
	struct rte_pktmbuf_pool_private private = {.mbuf_data_room_size = 2048};
	struct rte_mempool *made = rte_mempool_create_empty(
		"chunks", chunks * 6, sizeof(struct rte_mbuf) + 2048, 0, sizeof(private),
		SOCKET_ID_ANY, RTE_MEMPOOL_F_NO_IOVA_CONTIG);

	assert_non_null(made);
	rte_pktmbuf_pool_init(made, &private);
	for (unsigned int i = 0; i < chunks; i++)
		assert_int_equal(rte_mempool_populate_iova(made, area + i * AREA / 2, RTE_BAD_IOVA,
							   AREA / 4 - 1024, NULL, NULL),
				 6);
	rte_mempool_obj_iter(made, rte_pktmbuf_init, NULL);
	return made;
}

static void
a_pool_in_more_chunks_than_cached_keys_works_and_its_keys_die_with_it(void **state __rte_unused)
{
	const unsigned int chunks = 40;
	char *area = map_area(NULL, chunks * AREA / 2);
	unsigned int objects;

	ok(probe(NULL));
	ok(configure(&(struct setup){0}));
	ok(rte_eth_promiscuous_enable(port));
	objects = verbs_sim_live_objects();
	for (int life = 0; life < 3; life++) {
		struct rte_mempool *scattered = pool_in_chunks(area, chunks);

		ok(set_up_queues(&(struct setup){.pool = scattered}));
		assert_int_equal(verbs_sim_live_objects(), objects + chunks);
		ok(rte_eth_dev_start(port));
		assert_forwards_through(scattered, 30);
		ok(rte_eth_dev_stop(port));
		free_full_pool(scattered);
		map_area(area, chunks * AREA / 2);
		/* A doorbell register may have come and stayed. */
		assert_in_range(verbs_sim_live_objects(), objects, objects + 2);
		objects = verbs_sim_live_objects();
	}
	munmap(area, chunks * AREA / 2);
}

static void
a_running_queue_forgets_the_key_of_a_freed_pool(void **state __rte_unused)
{
	char *area = map_area(NULL, AREA);

	open_port(&(struct setup){0});
	for (uint32_t life = 0; life < 3; life++) {
		struct rte_mempool *brief = pool_in_chunks(area, 1);

		for (int i = 0; i < 2; i++) {
			send_packet(packet_of(brief, &(struct shape){.id = life}));
			expect_sent((struct shape){.id = life}, 1);
		}
		/* Through verbs each burst is signalled, so the second has freed the first. */
		assert_int_equal(clean_up(0), is_direct() ? 2 : 1);
		rte_mempool_free(brief);
		map_area(area, AREA);
	}
	assert_int_equal(xstat("tx_key_misses"), 3);
	munmap(area, AREA);
}

static void
pinned_buffers_are_received_into_and_sent_from(void **state __rte_unused)
{
	const size_t size = (size_t)256 * 2048;
	const struct rte_pktmbuf_extmem memory = {map_area(NULL, size), RTE_BAD_IOVA, size, 2048};

	EACH_PATH(path, rx) {
		struct rte_mempool *pinned = rte_pktmbuf_pool_create_extbuf(
			"pinned", 255, 32, 0, 2048, SOCKET_ID_ANY, &memory, 1);
		struct rte_mbuf *packet;

		open_port(&(struct setup){.args = path->args, .pool = pinned});
		assert_forwards_through(pinned, 20);
		arrive((struct shape){0}, 1);
		packet = receive_one(NULL);
		assert_true(RTE_MBUF_HAS_EXTBUF(packet));
		rte_pktmbuf_free(packet);
		assert_int_equal(xstat("tx_copied"), 0);
		close_port();
		free_full_pool(pinned);
	}
	munmap(memory.buf_ptr, size);
}

static void
cutting_a_hole_into_a_region_leaves_the_rest_its_key(void **state __rte_unused)
{
	char *area = map_area(NULL, AREA);
	unsigned int objects;

	open_port(&(struct setup){0});
	objects = verbs_sim_live_objects();
	ok(rte_extmem_register(area, AREA, NULL, 0, PAGE));
	ok(rte_dev_dma_map(device(), area, 0, AREA));
	set("hold=tx");
	send_packet(external_packet(area, 0));
	send_packet(external_packet(area + AREA - 64, 1));
	ok(rte_dev_dma_unmap(device(), area + PAGE, 0, PAGE));
	send_packet(external_packet(area + PAGE, 2));
	set("hold=none");
	assert_int_equal(clean_up(0), 3);
	expect_sent((struct shape){0}, 3);
	assert_int_equal(xstat("tx_copied"), 1);
	/* The copy has had the heap registered. */
	objects++;
	ok(rte_dev_dma_unmap(device(), area, 0, PAGE));
	assert_int_equal(verbs_sim_live_objects(), objects + 1);
	ok(rte_dev_dma_unmap(device(), area + 2 * PAGE, 0, AREA - 2 * PAGE));
	assert_int_equal(verbs_sim_live_objects(), objects);
	ok(rte_extmem_unregister(area, AREA));
	munmap(area, AREA);
}

static void
a_memlock_limit_is_named_with_the_need(void **state __rte_unused)
{
	ok(probe(NULL));
	ok(configure(&(struct setup){0}));
	set("memlock=64K");
	assert_int_equal(set_up_queues(&(struct setup){0}), -ENOMEM);
	assert_int_equal(
		logged("KiB of pool0, under a memlock limit of 64 KiB; raise it with `ulimit"), 1);
	assert_int_equal(logged("net_verbs: net_verbs0: cannot"), 1);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest memory[] = {
		TEST(late_pools_clones_and_external_buffers_share_a_burst),
		TEST(mapped_memory_is_sent_in_place_to_its_first_and_last_byte),
		TEST(memory_that_may_vanish_unnoticed_is_copied),
		TEST(unregistrable_memory_costs_that_packet_alone),
		TEST(a_pool_in_more_chunks_than_cached_keys_works_and_its_keys_die_with_it),
		TEST(a_running_queue_forgets_the_key_of_a_freed_pool),
		TEST(pinned_buffers_are_received_into_and_sent_from),
		TEST(cutting_a_hole_into_a_region_leaves_the_rest_its_key),
		TEST(a_memlock_limit_is_named_with_the_need),
	};

	return RUN_TESTS(memory);
}
