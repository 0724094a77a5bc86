/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "datapath/mlx5/stride_buffer.h"
#include "device/log.h"

static pthread_mutex_t parked_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_stride_buffer) parked;

static void
free_buffer(void *address __rte_unused, void *buffer)
{
	rte_free(buffer);
}

/* Other drivers send by IOVA, and that jumps between pages unless it is the virtual address. */
static rte_iova_t
find_iova(const uint8_t *start, size_t size)
{
	const rte_iova_t iova = rte_malloc_virt2iova(start);

	for (size_t offset = 0; offset < size && iova != RTE_BAD_IOVA; offset += RTE_PGSIZE_2M) {
		const size_t last = RTE_MIN(offset + RTE_PGSIZE_2M, size) - 1;

		if (rte_mem_virt2iova(&start[last]) != iova + last)
			return RTE_BAD_IOVA;
	}
	return iova;
}

int
verbs_stride_buffer_create(struct verbs_port *port, uint32_t strides, uint32_t stride_size,
			   int socket, struct verbs_stride_buffer **created)
{
	struct verbs_stride_buffer *buffer;
	const size_t strides_at = RTE_CACHE_LINE_ROUNDUP(sizeof(*buffer) + RTE_PKTMBUF_HEADROOM);
	const size_t size = strides_at + (size_t)strides * stride_size;
	struct verbs_mr_range range;
	int ret;

	buffer = rte_malloc_socket("net_verbs strides", size, RTE_CACHE_LINE_SIZE, socket);
	if (buffer == NULL) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "no memory for a multi-packet queue's buffers of %zu KiB on socket %d; "
			    "give DPDK more there, or lower the number of descriptors, "
			    "mprq_log_stride_num or mprq_log_stride_size",
			    size / 1024, socket);
		return -ENOMEM;
	}
	range = (struct verbs_mr_range){.start = (uintptr_t)buffer,
					.end = (uintptr_t)buffer + size};
	ret = verbs_port_lookup_mr(port, NULL, &range);
	if (ret != 0) {
		verbs_mr_log_refusal(port->name, "a multi-packet queue's buffers", size, ret);
		rte_free(buffer);
		return ret;
	}

	buffer->strides = RTE_PTR_ADD(buffer, strides_at);
	buffer->iova = find_iova((const uint8_t *)buffer, size);
	if (buffer->iova != RTE_BAD_IOVA)
		buffer->iova += strides_at;
	buffer->lkey = range.lkey;
	buffer->holders.free_cb = free_buffer;
	buffer->holders.fcb_opaque = buffer;
	rte_mbuf_ext_refcnt_set(&buffer->holders, 1);
	*created = buffer;
	return 0;
}

void
verbs_stride_buffer_release(struct verbs_stride_buffer *buffer, bool other_processes)
{
	struct verbs_stride_buffer *next;

	pthread_mutex_lock(&parked_lock);
	if (other_processes)
		LIST_INSERT_HEAD(&parked, buffer, parked_entry);
	else if (rte_mbuf_ext_refcnt_update(&buffer->holders, -1) == 0)
		rte_free(buffer);

	for (buffer = LIST_FIRST(&parked); buffer != NULL; buffer = next) {
		next = LIST_NEXT(buffer, parked_entry);
		if (!verbs_stride_buffer_is_free(buffer))
			continue;
		LIST_REMOVE(buffer, parked_entry);
		rte_free(buffer);
	}
	pthread_mutex_unlock(&parked_lock);
}
