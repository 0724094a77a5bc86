/* SPDX-License-Identifier: BSD-3-Clause */

#include <ethdev_driver.h>
#include <rte_eal.h>

#include "datapath/mlx5/txq.h"
#include "device/port.h"
#include "driver_rig.h"

#define POOL_CACHE 32

struct rte_mempool *pool;

/* Recovery needs a device. The targets do its work on the rings themselves. */
bool no_recovery(struct verbs_queue *queue) __asm__("__wrap_verbs_queue_try_recovery");

bool
no_recovery(struct verbs_queue *queue __rte_unused)
{
	return false;
}

int
LLVMFuzzerInitialize(int *argc __rte_unused, char ***argv)
{
	const char *words[] = {**argv,		"--no-huge",	      "--no-shconf",
			       "-m32",		"--no-pci",	      "--no-telemetry",
			       "--log-level=1", "--log-level=pmd.*:1"};
	static struct rte_eth_dev_data data;
	static struct verbs_port_shared shared;
	static struct verbs_port port = {.shared = &shared};
	cpu_set_t cpus;

	/* The EAL pins this thread to a CPU, which other runs would pick too. */
	sched_getaffinity(0, sizeof(cpus), &cpus);
	REQUIRE(rte_eal_init(RTE_DIM(words), (char **)words) >= 0);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	pool = rte_pktmbuf_pool_create("fuzz", POOL_SIZE, POOL_CACHE, 0,
				       RTE_PKTMBUF_HEADROOM + ROOM, SOCKET_ID_ANY);
	REQUIRE(pool != NULL);
	rte_eth_devices[0].data = &data;
	rte_eth_devices[0].process_private = &port;
	return 0;
}

struct verbs_queue *
rig_queue(size_t size, enum verbs_direction direction, struct rte_mbuf ***mbufs)
{
	const size_t places = direction == VERBS_TX ? RING + VERBS_TX_SPARE_PLACES : RING;
	void *memory = NULL;
	struct verbs_queue *queue;

	REQUIRE(posix_memalign(&memory, RTE_CACHE_LINE_SIZE, size) == 0);
	queue = memset(memory, 0, size);
	queue->direction = direction;
	queue->size = RING;
	queue->ctrl = calloc(1, sizeof(*queue->ctrl));
	*mbufs = calloc(places, sizeof(struct rte_mbuf *));
	REQUIRE(queue->ctrl != NULL && *mbufs != NULL);
	queue->ctrl->state = VERBS_RUNNING;
	queue->ctrl->attached = true;
	return queue;
}

void
rig_free_queue(struct verbs_queue *queue, struct rte_mbuf **mbufs)
{
	free(mbufs);
	free(queue->ctrl);
	free(queue);
}

void
rig_lkeys(struct verbs_lkeys *lkeys)
{
	static const RTE_ATOMIC(uint32_t) generation;

	lkeys->device_generation = &generation;
	lkeys->ranges[0] = (struct verbs_mr_range){.end = UINTPTR_MAX, .lkey = LKEY};
}

struct verbs_cq
rig_cq(struct input *input, uint32_t size)
{
	static rte_be32_t dbrec[2];
	static const uint32_t wraps[] = {1U << 8, 1U << 16, 1U << 24, 0};
	uint8_t choice = INPUT(input, uint8_t);
	struct verbs_cq cq = {.size = size, .stride = (choice & 4) != 0 ? 128 : 64, .dbrec = dbrec};

	cq.index = wraps[choice & 3] - INPUT(input, uint8_t);
	cq.entries = aligned_alloc(cq.stride, (size_t)size * cq.stride);
	REQUIRE(cq.entries != NULL);
	memset(cq.entries, VERBS_CQE_EMPTY, (size_t)size * cq.stride);
	cq.entries += cq.stride - sizeof(struct verbs_cqe);
	verbs_cq_release(&cq);
	return cq;
}

void
rig_free_cq(const struct verbs_cq *cq)
{
	free(cq->entries + sizeof(struct verbs_cqe) - cq->stride);
}

void
rig_complete(const struct verbs_cq *cq, uint32_t index, const struct verbs_cqe *cqe)
{
	struct verbs_cqe *slot = verbs_cq_at(cq, index);

	*slot = *cqe;
	slot->op_own = (cqe->op_own & ~MLX5_CQE_OWNER_MASK) | ((index / cq->size) & 1);
}

void
rig_check_pool(void)
{
	struct rte_mbuf *mbufs[POOL_SIZE];
	void *extra;

	rte_mempool_cache_flush(NULL, pool);
	REQUIRE(rte_mempool_generic_get(pool, (void **)mbufs, POOL_SIZE, NULL) == 0);
	REQUIRE(rte_mempool_generic_get(pool, &extra, 1, NULL) != 0);
	for (unsigned int i = 0; i < POOL_SIZE; i++)
		mbufs[i]->dynfield1[RTE_DIM(mbufs[i]->dynfield1) - 1] = i;
	for (unsigned int i = 0; i < POOL_SIZE; i++) {
		REQUIRE(mbufs[i]->dynfield1[RTE_DIM(mbufs[i]->dynfield1) - 1] == i);
		REQUIRE(mbufs[i]->next == NULL && mbufs[i]->nb_segs == 1 && mbufs[i]->refcnt == 1);
	}
	rte_mempool_generic_put(pool, (void **)mbufs, POOL_SIZE, NULL);
}
