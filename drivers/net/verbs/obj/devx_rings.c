/* SPDX-License-Identifier: BSD-3-Clause */

#include <unistd.h>

#include <rte_malloc.h>

#include "device/destroy.h"
#include "device/log.h"
#include "obj/devx_rings.h"
#include "obj/prm.h"

/* The doorbell record has a cache line of its own. */
static uint32_t
dbrec_offset(const struct verbs_umem *umem)
{
	return RTE_CACHE_LINE_ROUNDUP(umem->count * umem->stride);
}

static uint32_t
log_page_size(void)
{
	return rte_log2_u32(sysconf(_SC_PAGESIZE)) - PRM_LOG_CARD_PAGE;
}

static int
create_umem(const struct verbs_port *port, int socket, uint32_t count, uint32_t stride,
	    struct verbs_umem *umem)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	size_t size;

	umem->count = count;
	umem->stride = stride;
	size = RTE_ALIGN_CEIL(dbrec_offset(umem) + RTE_CACHE_LINE_SIZE, page);
	umem->memory = rte_zmalloc_socket("net_verbs ring", size, page, socket);
	if (umem->memory == NULL)
		umem->memory = rte_zmalloc_socket("net_verbs ring", size, page, SOCKET_ID_ANY);
	if (umem->memory == NULL)
		return -ENOMEM;
	umem->umem = mlx5dv_devx_umem_reg(port->device->context, umem->memory, size,
					  IBV_ACCESS_LOCAL_WRITE);
	return umem->umem != NULL ? 0 : verbs_errno();
}

static int
deregister(void *umem)
{
	return mlx5dv_devx_umem_dereg(umem);
}

static bool
destroy_umem(struct verbs_umem *umem)
{
	if (verbs_destroy(deregister, umem->umem) != 0)
		return false;
	rte_free(umem->memory);
	*umem = (struct verbs_umem){0};
	return true;
}

/* Before Linux 5.7 there is no uncached one to be had. It is only for arming the CQ. */
static int
allocate_uar(struct ibv_context *context, struct mlx5dv_devx_uar **uar)
{
	*uar = mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_NC);
	if (*uar == NULL)
		*uar = mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_BF);
	return *uar != NULL ? 0 : verbs_errno();
}

/* The enhanced layout has its count of laps where the basic one has a signature. */
static void
mark_cqes_empty(const struct verbs_umem *umem)
{
	struct mlx5_cqe64 *cqes = umem->memory;

	for (uint32_t i = 0; i < umem->count; i++) {
		cqes[i].signature = UINT8_MAX;
		cqes[i].op_own = MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK;
	}
}

static void
describe_compression(const struct verbs_obj_attr *attr, uint8_t *command)
{
	verbs_prm_set(command, PRM_CQ_COMPRESSES, 1);
	verbs_prm_set(command, PRM_CQ_ENHANCED, attr->enhanced_cqes);
	if (attr->mini_format == VERBS_MINI_MARK)
		verbs_prm_set(command, PRM_CQ_MINI_FORMAT, PRM_CQ_MINI_FLOW_TAG);
	else if (attr->mini_format == VERBS_MINI_HEADERS)
		verbs_prm_set(command, PRM_CQ_MINI_HEADERS, 1);
}

static int
create_cq(const struct verbs_port *port, const struct verbs_obj_attr *attr,
	  struct verbs_devx_rings *rings)
{
	const struct verbs_umem *cqes = &rings->cqes;
	uint8_t command[PRM_QUEUE_SIZE] = {0};
	uint32_t event_queue;
	const int ret = mlx5dv_devx_query_eqn(port->device->context, 0, &event_queue);

	if (ret != 0)
		return verbs_negative(ret);
	mark_cqes_empty(cqes);
	verbs_prm_set(command, PRM_CQ_LOG_SIZE, rte_log2_u32(cqes->count));
	verbs_prm_set(command, PRM_CQ_UAR, rings->uar->page_id);
	verbs_prm_set(command, PRM_CQ_EVENT_QUEUE, event_queue);
	verbs_prm_set(command, PRM_CQ_LOG_PAGE_SIZE, log_page_size());
	verbs_prm_set(command, PRM_CQ_UMEM_VALID, 1);
	verbs_prm_set(command, PRM_CQ_UMEM, cqes->umem->umem_id);
	verbs_prm_set(command, PRM_CQ_DBREC_UMEM_VALID, 1);
	verbs_prm_set(command, PRM_CQ_DBREC_UMEM, cqes->umem->umem_id);
	verbs_prm_set(command, PRM_CQ_DBREC_OFFSET, dbrec_offset(cqes));
	if (attr->cq.compressed)
		describe_compression(attr, command);
	return verbs_devx_create(port, PRM_CREATE_CQ, command, sizeof(command), &rings->cq);
}

int
verbs_devx_rings_create(struct verbs_port *port, const struct verbs_obj_attr *attr,
			struct verbs_devx_rings *rings)
{
	int ret;

	ret = create_umem(port, attr->socket, attr->wqes, verbs_obj_rx_wqe_size(attr),
			  &rings->wqes);
	if (ret != 0)
		return ret;
	/* libmlx5 makes no smaller one either. */
	ret = create_umem(port, attr->socket, RTE_MAX(attr->cq.size, 2U), sizeof(struct mlx5_cqe64),
			  &rings->cqes);
	if (ret != 0)
		return ret;
	ret = allocate_uar(port->device->context, &rings->uar);
	if (ret != 0)
		return ret;
	ret = create_cq(port, attr, rings);
	if (ret != 0)
		return ret;
	ret = verbs_events_watch_cq(&port->device->events, rings->cq.obj);
	if (ret != 0 || attr->channel == NULL)
		return ret;
	return verbs_channel_add_devx_cq(attr->channel, rings->cq.obj);
}

/* For a PD this only hands out a number, and cannot fail. */
static uint32_t
number_of_pd(struct ibv_pd *pd)
{
	struct mlx5dv_pd mapped = {0};
	struct mlx5dv_obj request = {.pd = {.in = pd, .out = &mapped}};

	mlx5dv_init_obj(&request, MLX5DV_OBJ_PD);
	return mapped.pdn;
}

void
verbs_devx_rings_describe(const struct verbs_port *port, const struct verbs_obj_attr *attr,
			  const struct verbs_devx_rings *rings, uint8_t *command)
{
	const struct verbs_umem *wqes = &rings->wqes;

	if (attr->log_strides == 0) {
		verbs_prm_set(command, PRM_WQ_TYPE, PRM_WQ_CYCLIC);
	} else {
		verbs_prm_set(command, PRM_WQ_TYPE, PRM_WQ_CYCLIC_STRIDING);
		verbs_prm_set(command, PRM_WQ_LOG_STRIDES,
			      attr->log_strides - PRM_WQ_LOG_STRIDES_BIAS);
		verbs_prm_set(command, PRM_WQ_LOG_STRIDE_SIZE,
			      attr->log_stride_size - PRM_WQ_LOG_STRIDE_SIZE_BIAS);
	}
	verbs_prm_set(command, PRM_WQ_END_PADDING, attr->end_padding);
	verbs_prm_set(command, PRM_WQ_PD, number_of_pd(port->device->pd));
	verbs_prm_set(command, PRM_WQ_LOG_SIZE, rte_log2_u32(wqes->count));
	verbs_prm_set(command, PRM_WQ_LOG_WQE_SIZE, rte_log2_u32(wqes->stride));
	verbs_prm_set(command, PRM_WQ_LOG_PAGE_SIZE, log_page_size());
	verbs_prm_set(command, PRM_WQ_UMEM_VALID, 1);
	verbs_prm_set(command, PRM_WQ_UMEM, wqes->umem->umem_id);
	verbs_prm_set(command, PRM_WQ_DBREC_UMEM_VALID, 1);
	verbs_prm_set(command, PRM_WQ_DBREC_UMEM, wqes->umem->umem_id);
	verbs_prm_set(command, PRM_WQ_DBREC_OFFSET, dbrec_offset(wqes));
}

int
verbs_devx_rings_share(const struct verbs_port *port, const struct verbs_obj_attr *attr,
		       struct verbs_devx_rings *rings)
{
	uint8_t command[PRM_QUEUE_SIZE] = {0};

	verbs_prm_set(command, PRM_QUEUE_STATE, PRM_STATE_READY);
	verbs_prm_set(command, PRM_RMP_PLAIN_WQES, 1);
	verbs_devx_rings_describe(port, attr, rings, command);
	return verbs_devx_create(port, PRM_CREATE_RMP, command, sizeof(command), &rings->rmp);
}

bool
verbs_devx_rings_destroy(struct verbs_devx_rings *rings)
{
	if (verbs_devx_destroy(&rings->rmp.obj) != 0 || verbs_devx_destroy(&rings->cq.obj) != 0)
		return false;
	if (rings->uar != NULL)
		mlx5dv_devx_free_uar(rings->uar);
	rings->uar = NULL;
	return destroy_umem(&rings->cqes) && destroy_umem(&rings->wqes);
}

static struct verbs_ring_map
map_umem(const struct verbs_umem *umem)
{
	return (struct verbs_ring_map){
		.entries = umem->memory,
		.dbrec = RTE_PTR_ADD(umem->memory, dbrec_offset(umem)),
		.count = umem->count,
		.stride = umem->stride,
	};
}

void
verbs_devx_rings_map(const struct verbs_devx_rings *rings, struct verbs_obj_map *map)
{
	map->wq = map_umem(&rings->wqes);
	map->cq = map_umem(&rings->cqes);
	map->cq.uar = rings->uar->base_addr;
	map->cq.number = rings->cq.number;
}
