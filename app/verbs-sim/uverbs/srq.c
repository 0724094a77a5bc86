/* SPDX-License-Identifier: BSD-3-Clause */

#include "queues/srq.h"
#include "device/limits.h"
#include "device/violation.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/wqe.h"
#include "uverbs/srq.h"

#define LOG_STRIDE_MIN 5

static void
release_srq(struct object *object)
{
	rq_detach(&((struct srq *)object)->rq);
}

int
create_srq(const struct request *request)
{
	struct object *pd = request_object(request, OBJECT_PD, UVERBS_ATTR_CREATE_SRQ_PD_HANDLE);
	uint64_t wanted = request_number(request, UVERBS_ATTR_CREATE_SRQ_MAX_WR);
	uint64_t segments = request_number(request, UVERBS_ATTR_CREATE_SRQ_MAX_SGE);
	struct ring_layout layout = {.log_stride = LOG_STRIDE_MIN};
	struct mlx5_ib_create_srq_resp vendor_reply = {0};
	struct mlx5_ib_create_srq vendor;
	struct srq *srq;
	int ret;

	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	if (request_number(request, UVERBS_ATTR_CREATE_SRQ_TYPE) != IBV_SRQT_BASIC ||
	    vendor.flags != 0)
		return not_simulated(request->nic, "an SRQ for XRC, tag matching or signed WQEs");
	if (pd == NULL || wanted >= RING_ENTRIES_MAX ||
	    segments >= RECEIVE_WQE_BYTES_MAX / WQE_SEGMENT_SIZE)
		return -EINVAL;
	layout.wqes = vendor.buf_addr;
	layout.record = vendor.db_addr;
	layout.count = power_of_two_above(wanted);
	while (1U << layout.log_stride < (segments + 1) * WQE_SEGMENT_SIZE)
		layout.log_stride++;
	ret = rq_check_layout(&layout);
	if (ret != 0)
		return ret;
	srq = object_create(request->context, OBJECT_SRQ, sizeof(*srq));
	if (srq == NULL)
		return -ENOMEM;
	object_use(&srq->object, pd);
	srq->object.release = release_srq;
	srq->object.user_handle = request_number(request, UVERBS_ATTR_CREATE_SRQ_USER_HANDLE);
	srq->segments = segments;
	rq_attach(&srq->rq, &layout, pd, NULL);
	srq->rq.linked = true;
	srq->rq.has_link = true;
	srq->rq.ring.kind = "SRQ";
	srq->rq.ring.owner = &srq->object;
	srq->rq.ring.state = RING_READY;
	vendor_reply.srqn = srq->rq.ring.number;
	request_write_handle(request, UVERBS_ATTR_CREATE_SRQ_HANDLE, &srq->object);
	request_write_u32(request, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, layout.count - 1);
	request_write_u32(request, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, segments);
	request_write(request, UVERBS_ATTR_UHW_OUT, &vendor_reply, sizeof(vendor_reply));
	return 0;
}

int
modify_srq(const struct request *request)
{
	struct ib_uverbs_modify_srq command;
	struct srq *srq;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	srq = object_find(request->context, OBJECT_SRQ, command.srq_handle);
	if (srq == NULL || (command.attr_mask & IBV_SRQ_MAX_WR) != 0)
		return -EINVAL;
	if ((command.attr_mask & IBV_SRQ_LIMIT) == 0)
		return 0;
	if (command.srq_limit >= srq->rq.ring.count)
		return -EINVAL;
	srq->rq.limit = command.srq_limit;
	return 0;
}

int
query_srq(const struct request *request)
{
	struct ib_uverbs_query_srq_resp reply;
	struct ib_uverbs_query_srq command;
	const struct srq *srq;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	srq = object_find(request->context, OBJECT_SRQ, command.srq_handle);
	if (srq == NULL)
		return -EINVAL;
	reply = (struct ib_uverbs_query_srq_resp){.max_wr = srq->rq.ring.count - 1,
						  .max_sge = srq->segments,
						  .srq_limit = srq->rq.limit};
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

int
destroy_srq(const struct request *request)
{
	return request_destroy_evented(request, OBJECT_SRQ, UVERBS_ATTR_DESTROY_SRQ_HANDLE,
				       UVERBS_ATTR_DESTROY_SRQ_RESP);
}
