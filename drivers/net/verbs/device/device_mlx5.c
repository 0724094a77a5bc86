/* SPDX-License-Identifier: BSD-3-Clause */

/* A ConnectX whose rings the driver maps through mlx5dv: rings=direct. */

#include <unistd.h>

#include <infiniband/mlx5dv.h>
#include <rte_malloc.h>
#include <rte_per_lcore.h>

#include "device/device.h"
#include "device/log.h"

/* For each thread, since the ports of one device may create their queues at the same time. */
static RTE_DEFINE_PER_LCORE(int, ring_socket) = SOCKET_ID_ANY;

static void
place_rings(int socket)
{
	RTE_PER_LCORE(ring_socket) = socket;
}

/* Rings and doorbell records come from DPDK's memory, where a secondary process finds them too. */
static void *
allocate_ring(size_t size, void *argument __rte_unused)
{
	unsigned int page = sysconf(_SC_PAGESIZE);
	void *ring = rte_zmalloc_socket("net_verbs ring", size, page, RTE_PER_LCORE(ring_socket));

	if (ring == NULL)
		ring = rte_zmalloc_socket("net_verbs ring", size, page, SOCKET_ID_ANY);
	if (ring == NULL && size != 0)
		errno = ENOMEM;
	return ring;
}

static void
free_ring(void *ring, void *argument __rte_unused)
{
	rte_free(ring);
}

static int
prepare(struct verbs_device *device, const char *port_name)
{
	struct mlx5dv_ctx_allocators allocators = {.alloc = allocate_ring, .free = free_ring};
	int ret;

	if (!mlx5dv_is_supported(device->context->device)) {
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "%s is not driven by mlx5; rings=direct needs a ConnectX-4 or later, "
			    "so leave it out or use rings=verbs",
			    ibv_get_device_name(device->context->device));
		return -ENOTSUP;
	}
	ret = mlx5dv_set_context_attr(device->context, MLX5DV_CTX_ATTR_BUF_ALLOCATORS, &allocators);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port_name, "give libmlx5 an allocator", ret);
	return 0;
}

static struct ibv_cq *
create_cq(const struct verbs_device *device, const struct verbs_cq_attr *attr)
{
	struct ibv_cq_init_attr_ex ibv_attr = {
		.cqe = RTE_MAX(attr->size - 1, 1U), /* libmlx5 adds one */
		.cq_context = attr->owner,
		.channel = attr->channel,
	};
	struct mlx5dv_cq_init_attr mlx5_attr = {.cqe_comp_res_format = MLX5DV_CQE_RES_FORMAT_HASH};

	/* With this flag alone, libmlx5 has the kernel give the CQ's queues the real-time clock. */
	if (attr->real_time)
		ibv_attr.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;
	if (attr->compressed)
		mlx5_attr.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE;
	return ibv_cq_ex_to_cq(mlx5dv_create_cq(device->context, &ibv_attr, &mlx5_attr));
}

static void
map_ah(struct ibv_ah *ah, void *vector)
{
	struct mlx5dv_ah mapped = {0};
	struct mlx5dv_obj request = {.ah = {.in = ah, .out = &mapped}};

	/* For an address handle this only hands out a pointer, and cannot fail. */
	mlx5dv_init_obj(&request, MLX5DV_OBJ_AH);
	memcpy(vector, mapped.av, sizeof(*mapped.av));
}

const struct verbs_device_ops verbs_mlx5_device_ops = {
	.name = "direct",
	.rings = VERBS_RINGS_DIRECT,
	.prepare = prepare,
	.place_rings = place_rings,
	.create_cq = create_cq,
	.map_ah = map_ah,
};
