/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "device/clock.h"
#include "device/limits.h"
#include "device/uar.h"
#include "device/violation.h"
#include "engine/wqe.h"
#include "uverbs/context.h"

#define QP_TABLE_SIZE (1U << 18)

int
admit_context(const struct request *request)
{
	struct mlx5_ib_alloc_ucontext_req_v2 vendor;

	/* After a failure libmlx5 asks again, in shorter forms and without DevX. */
	if (request->context->refusal != 0)
		return request->context->refusal;
	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	if ((vendor.flags & MLX5_IB_ALLOC_UCTX_DEVX) != 0 && !nic_has(request->nic, CAP_DEVX))
		return -EINVAL;
	if ((vendor.lib_caps & MLX5_LIB_CAP_DYN_UAR) != 0 && vendor.max_cqe_version != 0)
		return 0;
	return not_simulated(request->nic, "a context with static UARs");
}

static void
describe_context(const struct request *request, uint16_t attribute)
{
	const struct nic *nic = request->nic;
	const uint32_t vectors = COMPLETION_VECTORS;
	const uint64_t support = IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS;
	/* No static BlueFlame registers makes libmlx5 allocate UARs as it needs them. */
	struct mlx5_ib_alloc_ucontext_resp reply = {
		.qp_tab_size = QP_TABLE_SIZE,
		.bf_reg_size = nic_has(nic, CAP_WRITE_COMBINING) ? BLUEFLAME_REGISTER_SIZE : 0,
		.cache_line_size = CACHE_LINE_SIZE,
		.max_sq_desc_sz = WQE_BYTES_MAX,
		.max_rq_desc_sz = RECEIVE_WQE_BYTES_MAX,
		.max_send_wqebb = RING_ENTRIES_MAX,
		.max_recv_wr = RING_ENTRIES_MAX,
		.max_srq_recv_wr = RING_ENTRIES_MAX,
		.num_ports = card_port_count(request->nic->card),
		.response_length = request_room(request, attribute, sizeof(reply)),
		.cqe_version = 1,
		.cmds_supp_uhw =
			MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		.eth_min_inline = MLX5_USER_INLINE_MODE_NONE,
		.log_uar_size = log2_of(request->context->page_size),
		.num_uars_per_page = 1,
	};

	if (settings_inline_header(nic->settings) != 0)
		reply.eth_min_inline = MLX5_USER_INLINE_MODE_L2;
	if (nic_has(nic, CAP_TIMESTAMP)) {
		reply.comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET;
		reply.hca_core_clock_offset = CLOCK_OFFSET;
		reply.clock_info_versions = 1 << MLX5_IB_CLOCK_INFO_V1;
	}
	if (clock_has_format(nic, true))
		reply.comp_mask |= MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_REAL_TIME_TS;
	/* QUERY_CONTEXT numbers these two attributes as GET_CONTEXT does. */
	request_write(request, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, &vectors, sizeof(vectors));
	request_write(request, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, &support, sizeof(support));
	request_write(request, attribute, &reply, sizeof(reply));
}

int
get_context(const struct request *request)
{
	struct mlx5_ib_alloc_ucontext_req_v2 vendor;

	if (request->context->ready)
		return -EINVAL;
	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	request->context->devx = (vendor.flags & MLX5_IB_ALLOC_UCTX_DEVX) != 0;
	request->context->ready = true;
	describe_context(request, UVERBS_ATTR_UHW_OUT);
	return 0;
}

int
query_context(const struct request *request)
{
	describe_context(request, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX);
	return 0;
}

int
alloc_async_fd(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE);
	int fd;

	if (handle == NULL)
		return -EINVAL;
	fd = context_open_events(request->context);
	if (fd < 0)
		return fd;
	handle->data_s64 = fd;
	return 0;
}

int
alloc_uar(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE);
	uint64_t type = request_number(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE);
	bool uncached = type == MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC;
	struct context *context = request->context;
	const struct uar *uar;
	uint64_t offset;

	if (handle == NULL)
		return -EINVAL;
	if (!uncached &&
	    (type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF || !nic_has(request->nic, CAP_WRITE_COMBINING)))
		return -EOPNOTSUPP;
	uar = uar_create(context, uncached);
	if (uar == NULL)
		return -ENOMEM;
	offset = uar->page * context->page_size;
	handle->data = uar->object.handle;
	request_write(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, &offset, sizeof(offset));
	request_write_u32(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, context->page_size);
	request_write_u32(request, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, uar->number);
	return 0;
}

int
destroy_uar(const struct request *request)
{
	return request_destroy(request, OBJECT_UAR, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE);
}
