/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Sends back what queue 0 of port 0 receives, from memory that it allocates and frees as it goes,
 * which no stock program does. It runs as a primary or a secondary process, and obeys lines:
 *   pool   make a pool in several chunks, and copy frames into its mbufs
 *   heap   copy frames into a block from rte_malloc(), attached as external buffers
 *   N      forward N frames, then free that memory
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_ethdev.h>
#include <rte_malloc.h>

#define CHUNKS 3
/* More than a page, so that the heap has to grow for it, and shrinks when it is freed. */
#define BLOCK_SIZE (3 * RTE_PGSIZE_2M)
#define MBUFS 1023
#define RING 256
#define PAUSE_US 100

#define NEED(condition)                                                                            \
	do {                                                                                       \
		if (!(condition))                                                                  \
			rte_exit(EXIT_FAILURE, "line %d: %s\n", __LINE__, #condition);             \
	} while (0)

struct memory {
	char *block;
	struct rte_mempool *pool; /* within the block, or NULL */
};

static struct memory
allocate_block(void)
{
	struct memory memory = {.block = rte_malloc(NULL, BLOCK_SIZE, RTE_PGSIZE_2M)};

	NEED(memory.block != NULL);
	return memory;
}

/* Each chunk has a page to itself, with a gap behind it. */
static struct memory
allocate_pool(const char *name)
{
	const size_t element = sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE;
	struct memory memory = allocate_block();
	size_t chunk_size;

	memory.pool = rte_mempool_create_empty(
		name, MBUFS, element, 0, sizeof(struct rte_pktmbuf_pool_private), SOCKET_ID_ANY, 0);
	NEED(memory.pool != NULL);
	rte_pktmbuf_pool_init(memory.pool, NULL);
	chunk_size = (size_t)rte_mempool_calc_obj_size(element, 0, NULL) * (MBUFS / CHUNKS + 1);
	for (char *page = memory.block; page < memory.block + BLOCK_SIZE; page += RTE_PGSIZE_2M)
		NEED(rte_mempool_populate_virt(memory.pool, page, chunk_size, RTE_PGSIZE_2M, NULL,
					       NULL) > 0);
	rte_mempool_obj_iter(memory.pool, rte_pktmbuf_init, NULL);
	return memory;
}

static void
release(const struct memory *memory)
{
	rte_mempool_free(memory->pool);
	rte_free(memory->block);
}

static bool
is_mapped(const void *address)
{
	const struct rte_memseg *page = rte_mem_virt2memseg(address, NULL);

	return page != NULL && page->len != 0;
}

static void
start_port(struct rte_mempool *pool)
{
	const struct rte_eth_conf conf = {0};

	NEED(rte_eth_dev_configure(0, 1, 1, &conf) == 0);
	NEED(rte_eth_rx_queue_setup(0, 0, RING, SOCKET_ID_ANY, NULL, pool) == 0);
	NEED(rte_eth_tx_queue_setup(0, 0, RING, SOCKET_ID_ANY, NULL) == 0);
	NEED(rte_eth_dev_start(0) == 0);
}

static void
keep_buffer(void *address __rte_unused, void *argument __rte_unused)
{
}

static struct rte_mbuf *
receive_one(void)
{
	struct rte_mbuf *mbuf;

	while (rte_eth_rx_burst(0, 0, &mbuf, 1) == 0)
		rte_delay_us_sleep(PAUSE_US);
	return mbuf;
}

static void
forward(const struct memory *memory, unsigned int count)
{
	struct rte_mbuf_ext_shared_info buffers = {.free_cb = keep_buffer, .refcnt = 1};
	struct rte_mbuf *unused[MBUFS];

	/* Taken at once, so that the frames can be spread over all chunks. */
	NEED(memory->pool == NULL || rte_pktmbuf_alloc_bulk(memory->pool, unused, MBUFS) == 0);
	for (size_t i = 0; i < count; i++) {
		struct rte_mbuf *in = receive_one();
		struct rte_mbuf *out;

		if (memory->pool != NULL) {
			out = unused[i * MBUFS / count];
			unused[i * MBUFS / count] = NULL;
		} else {
			char *buffer = memory->block + i * BLOCK_SIZE / count;

			out = rte_pktmbuf_alloc(in->pool);
			NEED(out != NULL);
			rte_mbuf_ext_refcnt_update(&buffers, 1);
			rte_pktmbuf_attach_extbuf(out, buffer, rte_mem_virt2iova(buffer),
						  RTE_MBUF_DEFAULT_DATAROOM, &buffers);
		}
		memcpy(rte_pktmbuf_append(out, in->data_len), rte_pktmbuf_mtod(in, void *),
		       in->data_len);
		rte_pktmbuf_free(in);
		while (rte_eth_tx_burst(0, 0, &out, 1) == 0)
			rte_delay_us_sleep(PAUSE_US);
	}
	if (memory->pool != NULL)
		rte_pktmbuf_free_bulk(unused, MBUFS);
	while (memory->pool != NULL ? !rte_mempool_full(memory->pool)
				    : rte_mbuf_ext_refcnt_read(&buffers) != 1) {
		NEED(rte_eth_tx_done_cleanup(0, 0, 0) >= 0);
		rte_delay_us_sleep(PAUSE_US);
	}
}

int
main(int argc, char **argv)
{
	struct memory rx = {0};
	struct memory tx = {0};
	char line[32];

	NEED(rte_eal_init(argc, argv) >= 0);
	if (rte_eal_process_type() == RTE_PROC_PRIMARY) {
		rx = allocate_pool("rx");
		start_port(rx.pool);
	}
	printf("ready, IOVA as %s\n", rte_eal_iova_mode() == RTE_IOVA_PA ? "PA" : "VA");
	while (fgets(line, sizeof(line), stdin) != NULL && strcmp(line, "quit\n") != 0) {
		unsigned int count = strtoul(line, NULL, 10);

		if (count == 0) {
			tx = strcmp(line, "pool\n") == 0 ? allocate_pool("tx") : allocate_block();
			printf("address %p chunks %u;\n", tx.block,
			       tx.pool != NULL ? tx.pool->nb_mem_chunks : 0);
			continue;
		}
		NEED(tx.block != NULL && count <= MBUFS);
		forward(&tx, count);
		const uintptr_t second_page = (uintptr_t)tx.block + RTE_PGSIZE_2M;

		release(&tx);
		printf("pages %s;\n", is_mapped((void *)second_page) ? "kept" : "returned");
		tx = (struct memory){0};
	}
	if (rx.pool != NULL) {
		NEED(rte_eth_dev_stop(0) == 0 && rte_eth_dev_close(0) == 0);
		release(&rx);
	}
	return rte_eal_cleanup();
}
