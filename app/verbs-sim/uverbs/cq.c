/* SPDX-License-Identifier: BSD-3-Clause */

#include "engine/cq.h"
#include "device/channel.h"
#include "device/limits.h"
#include "device/memory.h"
#include "device/uar.h"
#include "device/violation.h"
#include "engine/arming.h"
#include "engine/cqe.h"
#include "engine/ring.h"
#include "engine/sq.h"
#include "uverbs/cq.h"

#define FLAGS_KNOWN (IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)
#define VENDOR_FLAGS_KNOWN                                                                         \
	(MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX | MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS)

static int
read_format(const struct nic *nic, const struct mlx5_ib_create_cq *vendor, struct cq_layout *layout)
{
	if (vendor->cqe_size != CQE_SIZE && vendor->cqe_size != 2 * CQE_SIZE)
		return -EINVAL;
	if ((vendor->flags & ~VENDOR_FLAGS_KNOWN) != 0)
		return not_simulated(nic, "a CQ with padding");
	if ((vendor->flags & MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS) != 0)
		layout->stamps = STAMPS_REAL_TIME;
	if (!vendor->cqe_comp_en)
		return 0;
	if (!cq_can_compress(nic, vendor->cqe_size))
		return -EOPNOTSUPP;
	if (vendor->cqe_comp_res_format == MLX5_IB_CQE_RES_FORMAT_CSUM)
		layout->mini_format = MINI_CHECKSUM;
	else if (vendor->cqe_comp_res_format == MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX)
		layout->mini_format = MINI_CHECKSUM_STRIDE;
	else if (vendor->cqe_comp_res_format != MLX5_IB_CQE_RES_FORMAT_HASH)
		return -EINVAL;
	return cq_has_mini_format(nic, layout->mini_format) ? 0 : -EOPNOTSUPP;
}

int
create_channel(const struct request *request)
{
	int fd = channel_create(request->context, CHANNEL_COMPLETIONS);
	const struct ib_uverbs_create_comp_channel_resp reply = {.fd = fd};

	if (fd < 0)
		return fd;
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

static int
read_layout(const struct request *request, struct cq_layout *layout)
{
	uint64_t wanted = request_number(request, UVERBS_ATTR_CREATE_CQ_CQE);
	uint64_t flags = request_number(request, UVERBS_ATTR_CREATE_CQ_FLAGS);
	struct mlx5_ib_create_cq vendor;
	int ret;

	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	*layout = (struct cq_layout){
		.entries = vendor.buf_addr,
		.record = vendor.db_addr,
		.entry_size = vendor.cqe_size,
		.uar = uar_find(request->context, vendor.uar_page_index),
		.ignore_overrun = (flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN) != 0,
		.compress = vendor.cqe_comp_en,
	};
	if (wanted >= CQ_ENTRIES_MAX || layout->uar == NULL ||
	    request_number(request, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR) >= COMPLETION_VECTORS)
		return -EINVAL;
	if ((flags & ~FLAGS_KNOWN) != 0)
		return -EOPNOTSUPP;
	if ((flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION) != 0)
		layout->stamps = STAMPS_FREE_RUNNING;
	ret = read_format(request->nic, &vendor, layout);
	if (ret != 0)
		return ret;
	layout->count = power_of_two_above(wanted);
	if (layout->entries % CQE_SIZE != 0 || layout->record % RECORD_SIZE != 0)
		return -EINVAL;
	if (!memory_is_mapped(layout->entries, (uint64_t)layout->count * layout->entry_size) ||
	    !memory_is_mapped(layout->record, RECORD_SIZE))
		return -EFAULT;
	return 0;
}

int
create_cq(const struct request *request)
{
	const struct ib_uverbs_attr *channel =
		request_attribute(request, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL);
	struct mlx5_ib_create_cq_resp vendor_reply = {0};
	struct cq_layout layout;
	int ret = read_layout(request, &layout);
	struct cq *cq;

	if (ret != 0)
		return ret;
	cq = cq_create(request->context, OBJECT_CQ, &layout);
	if (cq == NULL)
		return -ENOMEM;
	cq->object.user_handle = request_number(request, UVERBS_ATTR_CREATE_CQ_USER_HANDLE);
	if (channel != NULL)
		ret = arming_join_channel(cq, (int)channel->data_s64);
	if (ret != 0) {
		object_destroy(&cq->object);
		return ret;
	}
	request_write_handle(request, UVERBS_ATTR_CREATE_CQ_HANDLE, &cq->object);
	request_write_u32(request, UVERBS_ATTR_CREATE_CQ_RESP_CQE, cq->count - 1);
	vendor_reply.cqn = cq->number;
	request_write(request, UVERBS_ATTR_UHW_OUT, &vendor_reply, sizeof(vendor_reply));
	return 0;
}

int
resize_cq(const struct request *request)
{
	struct ib_uverbs_resize_cq_resp reply = {0};
	struct ib_uverbs_resize_cq command;
	struct mlx5_ib_resize_cq vendor;
	uint32_t count;
	struct cq *cq;
	struct sq *sq;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	cq = object_find(request->context, OBJECT_CQ, command.cq_handle);
	if (cq == NULL || command.cqe == 0 || command.cqe >= CQ_ENTRIES_MAX ||
	    vendor.cqe_size != cq->entry_size || vendor.buf_addr % CQE_SIZE != 0)
		return -EINVAL;
	if (cq->compress)
		return not_simulated(request->nic, "resizing a CQ with compression");
	count = power_of_two_above(command.cqe);
	if (!memory_is_mapped(vendor.buf_addr, (uint64_t)count * vendor.cqe_size))
		return -EFAULT;
	TAILQ_FOREACH(sq, &request->nic->send_queues, link)
		if (sq->ring.cq == cq)
			sq_catch_up(sq);
	if (count != cq->count && !cq_resize(cq, to_pointer(vendor.buf_addr), count))
		return -EINVAL;
	reply.cqe = count - 1;
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

int
destroy_cq(const struct request *request)
{
	struct cq *cq = request_object(request, OBJECT_CQ, UVERBS_ATTR_DESTROY_CQ_HANDLE);
	struct ib_uverbs_destroy_cq_resp reply = {0};
	int ret;

	if (cq == NULL)
		return -EINVAL;
	ret = object_check_unused(&cq->object);
	if (ret != 0)
		return ret;
	/* libibverbs waits until the program has acknowledged as many events as it has read. */
	reply.async_events_reported = object_settle_events(&cq->object);
	if (cq->arming.events != 0)
		reply.comp_events_reported =
			cq->arming.events -
			channel_recall(cq->arming.channel, cq->object.user_handle);
	object_destroy(&cq->object);
	request_write(request, UVERBS_ATTR_DESTROY_CQ_RESP, &reply, sizeof(reply));
	return 0;
}
