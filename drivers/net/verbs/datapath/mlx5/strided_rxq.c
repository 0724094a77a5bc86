/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/strided_rxq.h"
#include "device/log.h"
#include "queue/queue_set.h"

/* net_mlx5's defaults, from its mlx5_defs.h. */
#define DEFAULT_FROM_QUEUES 12
#define DEFAULT_LOG_STRIDES 6
#define DEFAULT_LOG_STRIDE_SIZE 11
#define DEFAULT_COPY_LIMIT 128

#define MIN_LOG_WQE_BYTES 14 /* the card takes no less */
#define MAX_LOG_STRIDES 13   /* a CQE can count no more */
#define MIN_WQES 4
/* A frame that does not fit the rest of a WQE wastes that, so one holds several of the largest. */
#define LARGEST_FRAMES_PER_WQE 4
/* Enough for a Tx ring as large as the Rx ring to be full of lent frames, and as many again. */
#define SPARES_PER_WQE 2
#define DATA_SEGMENTS_PER_WQE 2 /* the first is the link */

bool
verbs_wants_strides(const struct verbs_port *port, uint64_t offloads)
{
	const struct verbs_args *args = &port->shared->args;

	if (args->mprq == 0 || port->shared->caps.strides.max_log_strides == 0 ||
	    (offloads & RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT) != 0)
		return false;
	return args->mprq == 1 ||
	       verbs_queue_count(port, VERBS_RX) >=
		       verbs_given_or(args->mprq_from_queues, DEFAULT_FROM_QUEUES);
}

static uint32_t
clamp(uint32_t value, uint32_t least, uint32_t most)
{
	return RTE_MIN(RTE_MAX(value, least), most);
}

static struct verbs_stride_geometry
choose_geometry(const struct verbs_port *port, const struct verbs_rxq *rxq)
{
	const struct verbs_stride_caps *caps = &port->shared->caps.strides;
	const struct verbs_args *args = &port->shared->args;
	const uint32_t log_wqe_bytes =
		clamp(rte_log2_u32(rxq->wqe_room * LARGEST_FRAMES_PER_WQE), MIN_LOG_WQE_BYTES,
		      rte_log2_u32(VERBS_MAX_LRO * LARGEST_FRAMES_PER_WQE));
	const uint32_t most_strides = RTE_MIN(caps->max_log_strides, MAX_LOG_STRIDES);
	struct verbs_stride_geometry geometry;

	geometry.log_size = clamp(
		verbs_given_or(args->mprq_log_stride_size, DEFAULT_LOG_STRIDE_SIZE),
		RTE_MAX(caps->min_log_size, log_wqe_bytes - most_strides), caps->max_log_size);
	geometry.log_strides = clamp(
		verbs_given_or(args->mprq_log_strides, DEFAULT_LOG_STRIDES),
		RTE_MAX(caps->min_log_strides, log_wqe_bytes - geometry.log_size), most_strides);
	geometry.wqes = RTE_MAX(rxq->queue.size >> geometry.log_strides, MIN_WQES);
	return geometry;
}

static void
let_go_of_buffers(struct verbs_strided_rxq *rxq)
{
	while (rxq->buffer_count != 0)
		verbs_stride_buffer_release(
			rxq->buffers[--rxq->buffer_count],
			rte_atomic_load_explicit(rxq->had_secondary, rte_memory_order_relaxed));
	rte_free(rxq->buffers);
	rxq->buffers = NULL;
}

int
verbs_strided_configure(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(queue);
	const struct verbs_rxq *base = &rxq->mlx5.base;
	const struct verbs_stride_geometry geometry = choose_geometry(port, base);

	if (memcmp(&geometry, &rxq->geometry, sizeof(geometry)) != 0) {
		let_go_of_buffers(rxq);
		rxq->geometry = geometry;
		queue->ctrl->attached = false;
	}
	rxq->copy_limit =
		RTE_MIN(verbs_given_or(port->shared->args.mprq_copy_limit, DEFAULT_COPY_LIMIT),
			RTE_ALIGN_FLOOR((uint32_t)base->room, VERBS_COPY_BLOCK));
	/* The mbufs of a pool with pinned buffers can take no other. */
	rxq->may_lend = verbs_rx_buffer_flags(base->pool) == 0;
	rxq->had_secondary = &port->shared->had_secondary;
	verbs_queue_set_flags(queue, VERBS_QUEUE_RX_STRIDED);
	return verbs_mlx5_rx_configure(port, queue);
}

void
verbs_strided_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
		       struct verbs_obj_attr *attr)
{
	const struct verbs_stride_geometry *geometry = &verbs_strided_rxq_of(queue)->geometry;

	verbs_mlx5_rx_size_obj(port, queue, attr);
	attr->wqes = geometry->wqes;
	attr->sges = 1;
	attr->log_strides = geometry->log_strides;
	attr->log_stride_size = geometry->log_size;
	/* Every completion takes at least one stride. */
	attr->cq.size = (uint32_t)geometry->wqes << geometry->log_strides;
}

/* Goes on from where an earlier call has failed. */
static int
create_buffers(struct verbs_port *port, struct verbs_strided_rxq *rxq)
{
	const uint16_t count = rxq->geometry.wqes * (1 + SPARES_PER_WQE);
	const int socket = rxq->mlx5.base.queue.ctrl->socket;

	if (rxq->buffers == NULL)
		rxq->buffers =
			rte_zmalloc_socket("net_verbs strides",
					   count * sizeof(struct verbs_stride_buffer *), 0, socket);
	if (rxq->buffers == NULL)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "allocate a queue", -ENOMEM);
	for (; rxq->buffer_count != count; rxq->buffer_count++) {
		const int ret =
			verbs_stride_buffer_create(port, RTE_BIT32(rxq->geometry.log_strides),
						   RTE_BIT32(rxq->geometry.log_size), socket,
						   &rxq->buffers[rxq->buffer_count]);

		if (ret != 0)
			return ret;
	}
	return 0;
}

static void
begin_wqe(struct verbs_strided_rxq *rxq)
{
	rxq->frame = verbs_strided_current(rxq)->strides;
	rxq->strides_left = RTE_BIT32(rxq->geometry.log_strides);
	rxq->loans = 0;
	rxq->found_no_spare = false;
	rxq->out_of_order = false;
}

int
verbs_strided_attach(struct verbs_port *port, struct verbs_queue *queue,
		     struct verbs_queue_obj *obj)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(queue);
	int ret = create_buffers(port, rxq);

	if (ret != 0)
		return ret;
	ret = verbs_mlx5_rx_map(&rxq->mlx5, obj, rxq->geometry.wqes, DATA_SEGMENTS_PER_WQE);
	if (ret != 0)
		return ret;
	verbs_mlx5_rx_note_compression(port, &rxq->mlx5);
	begin_wqe(rxq);
	return 0;
}

void
verbs_strided_post(struct verbs_queue *queue)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(queue);
	const struct verbs_stride_geometry *geometry = &rxq->geometry;
	struct verbs_rxq *base = &rxq->mlx5.base;

	for (; verbs_rxq_outstanding(base) != geometry->wqes; base->posted++) {
		const uint32_t wqe = base->posted & (geometry->wqes - 1);
		const struct verbs_stride_buffer *buffer = rxq->buffers[wqe];

		mlx5dv_set_data_seg(&rxq->mlx5.rq[wqe * DATA_SEGMENTS_PER_WQE + 1],
				    RTE_BIT32(geometry->log_strides + geometry->log_size),
				    buffer->lkey, (uintptr_t)buffer->strides);
	}
	verbs_mlx5_rx_ring(&rxq->mlx5);
}

/* The one that was taken longest ago is the likeliest to be free. */
static bool
find_spare(struct verbs_strided_rxq *rxq)
{
	const uint16_t first = rxq->geometry.wqes;

	for (uint16_t tries = rxq->buffer_count - first; tries != 0; tries--) {
		rxq->spare++;
		if (rxq->spare < first || rxq->spare >= rxq->buffer_count)
			rxq->spare = first;
		if (verbs_stride_buffer_is_free(rxq->buffers[rxq->spare]))
			return true;
	}
	return false;
}

/* To spare an atomic for each frame, it holds for every stride, and gives back the rest later. */
static bool
begin_lending(struct verbs_strided_rxq *rxq)
{
	if (rxq->found_no_spare || !find_spare(rxq)) {
		rxq->found_no_spare = true;
		verbs_report_packet(&rxq->mlx5.base.queue, VERBS_STRIDES_HELD,
				    "copied a long frame, since frames in all spare buffers are "
				    "still held; free them sooner or use more descriptors, and "
				    "send them on no other driver's port that has MBUF_FAST_FREE");
		return false;
	}
	rte_mbuf_ext_refcnt_update(&verbs_strided_current(rxq)->holders,
				   (int16_t)RTE_BIT32(rxq->geometry.log_strides));
	return true;
}

/* Whether the frame at this offset in the oldest WQE can be lent. */
static bool
prepare_loan(struct verbs_strided_rxq *rxq, uint32_t offset)
{
	if (!rxq->may_lend || rxq->out_of_order || verbs_strided_current(rxq)->iova == RTE_BAD_IOVA)
		return false;
	if (rxq->loans == 0)
		return begin_lending(rxq);
	/* Its headroom is the end of the stride before, which may be lent already. */
	return offset >= rxq->lent_until + RTE_PKTMBUF_HEADROOM;
}

bool
verbs_strided_lend(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet, uint32_t strides)
{
	struct verbs_stride_buffer *buffer = verbs_strided_current(rxq);
	const uint32_t offset = rxq->frame - buffer->strides;
	uint32_t size = strides << rxq->geometry.log_size;

	if (!prepare_loan(rxq, offset))
		return false;
	if (packet->pkt_len + RTE_PKTMBUF_HEADROOM <= size)
		size -= RTE_PKTMBUF_HEADROOM;
	verbs_stride_buffer_lend(buffer, offset, size, packet);
	rxq->lent_until = offset + size;
	rxq->loans++;
	return true;
}

size_t
verbs_strided_lend_run(struct verbs_strided_rxq *rxq, struct rte_mbuf *const *packets,
		       const rte_be32_t *byte_counts, size_t count)
{
	struct verbs_stride_buffer *buffer = verbs_strided_current(rxq);
	const size_t stride_size = RTE_BIT32(rxq->geometry.log_size);
	const uint32_t size =
		RTE_MAX(stride_size, (size_t)RTE_PKTMBUF_HEADROOM) - RTE_PKTMBUF_HEADROOM;
	const uint32_t longest = RTE_MIN(size, rxq->mlx5.base.wqe_room);
	const uint32_t copy_limit = rxq->copy_limit;
	size_t offset = rxq->frame - buffer->strides;
	size_t done;

	/* A WQE's first loan is left to verbs_strided_lend(), which counts a lack of spares. */
	if (rxq->loans == 0 || !prepare_loan(rxq, offset))
		return 0;
	count = RTE_MIN(count, (size_t)rxq->strides_left - 1);
	for (done = 0; done != count; done++, offset += stride_size) {
		const uint32_t length = be32toh(byte_counts[done]) - VERBS_ONE_STRIDE;

		if (length <= copy_limit || length > longest)
			break;
		verbs_stride_buffer_lend(buffer, offset, size, packets[done]);
	}
	if (done != 0)
		rxq->lent_until = offset - RTE_PKTMBUF_HEADROOM;
	rxq->frame = &buffer->strides[offset];
	rxq->strides_left -= done;
	rxq->loans += done;
	return done;
}

void
verbs_strided_retire(struct verbs_strided_rxq *rxq)
{
	const uint32_t wqe = rxq->mlx5.base.consumed & (rxq->geometry.wqes - 1);

	if (rxq->loans != 0) {
		const uint32_t unused = RTE_BIT32(rxq->geometry.log_strides) - rxq->loans;

		rte_mbuf_ext_refcnt_update(&rxq->buffers[wqe]->holders, (int16_t)-unused);
		RTE_SWAP(rxq->buffers[wqe], rxq->buffers[rxq->spare]);
	}
	rxq->mlx5.base.consumed++;
	begin_wqe(rxq);
}

void
verbs_strided_reclaim(struct verbs_queue *queue)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(queue);
	struct verbs_rxq *base = &rxq->mlx5.base;

	verbs_count(queue, VERBS_FLUSHED, verbs_rxq_outstanding(base));
	verbs_strided_retire(rxq);
	base->posted = 0;
	base->consumed = 0;
	begin_wqe(rxq);
	if (rxq->stock != 0)
		rte_mempool_put_bulk(base->pool, (void **)base->mbufs, rxq->stock);
	rxq->stock = 0;
	rxq->mlx5.session.left = 0;
	rxq->mlx5.cq_in_doubt = false;
}

void
verbs_strided_release(struct verbs_queue *queue)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(queue);

	/* Otherwise the device may still write to them. */
	if (verbs_rxq_outstanding(&rxq->mlx5.base) == 0)
		let_go_of_buffers(rxq);
}

void
verbs_strided_describe(const struct verbs_port *port, const struct verbs_queue *queue, char *text,
		       size_t size)
{
	const struct verbs_stride_geometry *geometry = &verbs_strided_rxq_of(queue)->geometry;
	const bool merges = (verbs_queue_flags(queue) & VERBS_QUEUE_RX_LRO) != 0;

	/* A vector burst passes a queue with LRO on to the scalar one. */
	snprintf(text, size, "%s MPRQ, %u strides of %u bytes",
		 merges ? "Scalar" : verbs_queue_path(port, queue)->name,
		 RTE_BIT32(geometry->log_strides), RTE_BIT32(geometry->log_size));
	verbs_mlx5_rx_describe_features(port, queue, text, size);
}
