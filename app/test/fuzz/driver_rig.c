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
	for (int i = 0; i < RIG_PORTS; i++) {
		rte_eth_devices[i].data = &data;
		rte_eth_devices[i].process_private = &port;
	}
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

void
rig_rx_defaults(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint16_t segments)
{
	rxq->mbufs = mbufs;
	rxq->survives_bad_frames = true;
	rxq->pool = pool;
	rxq->room = ROOM;
	rxq->lkey = LKEY;
	rxq->segments = segments;
	rxq->wqe_room = ROOM * segments;
	rxq->wqes = RING / segments;
	rxq->timestamp_offset = -1;
	rxq->mbuf_init = (struct verbs_rx_fields){
		.data_off = RTE_PKTMBUF_HEADROOM, .refcnt = 1, .nb_segs = 1};
	verbs_queue_put_flags(&rxq->queue, VERBS_QUEUE_RX_SCATTER, segments > 1);
	rig_lkeys(&rxq->lkeys);
}

void
rig_rx_style(struct verbs_mlx5_rxq *rxq, uint8_t choice)
{
	static const uint8_t formats[] = {VERBS_MINI_HASH, VERBS_MINI_HASH, VERBS_MINI_MARK,
					  VERBS_MINI_HEADERS};

	rxq->title.op_own = VERBS_CQE_EMPTY;
	if (choice >= 0xe0) {
		verbs_queue_set_flags(&rxq->base.queue, VERBS_QUEUE_RX_LRO);
		return;
	}
	/* A queue with timestamps never compresses, and DevX is asked only for 64-byte CQEs. */
	if (rxq->base.timestamp_offset >= 0 || rxq->cq.stride != sizeof(struct verbs_cqe))
		return;
	rxq->cq.enhanced = (choice & 1) != 0;
	rxq->mini_format = formats[choice >> 1 & 3];
	verbs_queue_put_flags(&rxq->base.queue, VERBS_QUEUE_RX_ENHANCED, rxq->cq.enhanced);
}

struct verbs_cq
rig_cq(struct input *input, uint32_t size)
{
	static rte_be32_t dbrec[2];
	static const uint32_t wraps[] = {1U << 8, 1U << 16, 1U << 24, 0};
	uint8_t choice = INPUT(input, uint8_t);
	struct verbs_cq cq = {.size = size, .stride = (choice & 4) != 0 ? 128 : 64, .dbrec = dbrec};

	cq.log_size = rte_log2_u32(size);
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

uint32_t
rig_cq_room(const struct verbs_cq *cq, uint32_t produced)
{
	const uint32_t unread = (produced - rte_be_to_cpu_32(*cq->dbrec)) & VERBS_CQ_INDEX_MASK;

	return unread < cq->size ? cq->size - unread : 0;
}

void
rig_make_error(struct verbs_cqe *cqe, uint8_t syndrome)
{
	cqe->op_own = MLX5_CQE_RESP_ERR << 4;
	((uint8_t *)cqe)[offsetof(struct mlx5_err_cqe, syndrome)] = syndrome;
}

void
rig_complete(const struct verbs_cq *cq, uint32_t index, const struct verbs_cqe *cqe)
{
	struct verbs_cqe *slot = verbs_cq_at(cq, index);

	*slot = *cqe;
	slot->op_own = (cqe->op_own & ~MLX5_CQE_OWNER_MASK) | ((index / cq->size) & 1);
	if (cq->enhanced)
		slot->lap = index / cq->size;
}

static void
complete_enhanced(const struct verbs_cq *cq, uint32_t index, const struct verbs_mini_cqe *minis,
		  uint32_t count)
{
	/* Arrays of several sizes occur. */
	const uint32_t most = RTE_MIN(3 + count % 8, (uint32_t)VERBS_MINIS - 1);

	for (uint32_t done = 0; done < count; done += most) {
		const uint32_t size = RTE_MIN(most, count - done);
		struct verbs_cqe array = {.op_own = (size - 1) << 4 | VERBS_CQE_COMPRESSED};

		memcpy(&array, &minis[done], size * sizeof(minis[0]));
		rig_complete(cq, index + done, &array);
	}
}

void
rig_complete_session(const struct verbs_cq *cq, uint32_t index, const struct verbs_cqe *title,
		     const struct verbs_mini_cqe *minis, uint32_t count)
{
	struct verbs_cqe first = *title;

	if (cq->enhanced) {
		first.hash = minis[0].hash;
		first.length = minis[0].length;
		rig_complete(cq, index, &first);
		complete_enhanced(cq, index + 1, &minis[1], count - 1);
		return;
	}
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t offset = RTE_MAX(i - i % VERBS_MINIS, (size_t)1);
		struct verbs_mini_cqe *array = (void *)verbs_cq_at(cq, index + offset);

		array[i % VERBS_MINIS] = minis[i];
	}
	first.op_own |= VERBS_CQE_COMPRESSED;
	first.length = rte_cpu_to_be_32(count);
	rig_complete(cq, index, &first);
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
