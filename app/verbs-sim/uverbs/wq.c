/* SPDX-License-Identifier: BSD-3-Clause */

#include "queues/wq.h"
#include "device/limits.h"
#include "device/violation.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "uverbs/wq.h"

static int
check_wq_flags(const struct nic *nic, uint32_t flags)
{
	/* The other one is for delayed drops, which are not advertised. */
	uint32_t known = nic_has(nic, CAP_VLAN_STRIP) ? IBV_WQ_FLAGS_CVLAN_STRIPPING : 0;

	if (nic_has(nic, CAP_END_PADDING))
		known |= IBV_WQ_FLAGS_PCI_WRITE_END_PADDING;
	if (nic_has(nic, CAP_KEEP_FCS))
		known |= IBV_WQ_FLAGS_SCATTER_FCS;
	if ((flags & ~known) != 0)
		return -EOPNOTSUPP;
	return 0;
}

static int
check_striding(const struct nic *nic, const struct mlx5_ib_create_wq *vendor,
	       const struct ring_layout *layout)
{
	if (vendor->comp_mask == 0)
		return 0;
	if (vendor->comp_mask != MLX5_IB_CREATE_WQ_STRIDING_RQ || !nic_has(nic, CAP_STRIDING_RQ))
		return -EOPNOTSUPP;
	if (!rq_check_striding(layout, vendor->single_wqe_log_num_of_strides,
			       vendor->single_stride_log_num_of_bytes))
		return -EINVAL;
	return 0;
}

int
create_wq(const struct request *request)
{
	struct mlx5_ib_create_wq_resp vendor_reply = {.response_length = sizeof(vendor_reply)};
	struct object *pd = request_object(request, OBJECT_PD, UVERBS_ATTR_CREATE_WQ_PD_HANDLE);
	struct object *cq = request_object(request, OBJECT_CQ, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE);
	uint32_t flags = request_number(request, UVERBS_ATTR_CREATE_WQ_FLAGS);
	struct mlx5_ib_create_wq vendor;
	struct ring_layout layout;
	struct wq *wq;
	int ret;

	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	if (pd == NULL || cq == NULL || request->nic->settings->infiniband ||
	    request_number(request, UVERBS_ATTR_CREATE_WQ_TYPE) != IBV_WQT_RQ)
		return -EINVAL;
	if (vendor.flags != 0)
		return not_simulated(request->nic, "a signed receive queue");
	layout = (struct ring_layout){
		.wqes = vendor.buf_addr,
		.record = vendor.db_addr,
		.count = vendor.rq_wqe_count,
		.log_stride = vendor.rq_wqe_shift,
		.user_index = vendor.user_index,
	};
	ret = check_wq_flags(request->nic, flags);
	if (ret != 0)
		return ret;
	ret = rq_check_layout(&layout);
	if (ret != 0)
		return ret;
	ret = check_striding(request->nic, &vendor, &layout);
	if (ret != 0)
		return ret;
	ret = cq_choose_clock(cq, &layout.real_time);
	if (ret != 0)
		return ret;
	wq = object_create(request->context, OBJECT_WQ, sizeof(*wq));
	if (wq == NULL)
		return -ENOMEM;
	object_use(&wq->object, pd);
	object_use(&wq->object, cq);
	wq->object.release = wq_release;
	rq_attach(&wq->rq, &layout, pd, cq);
	if (vendor.comp_mask != 0)
		rq_set_striding(&wq->rq, vendor.single_wqe_log_num_of_strides,
				vendor.single_stride_log_num_of_bytes,
				vendor.two_byte_shift_en != 0);
	wq->object.user_handle = request_number(request, UVERBS_ATTR_CREATE_WQ_USER_HANDLE);
	wq->rq.ring.owner = &wq->object;
	wq->rq.strip_vlan = (flags & IBV_WQ_FLAGS_CVLAN_STRIPPING) != 0;
	wq->rq.keep_fcs = (flags & IBV_WQ_FLAGS_SCATTER_FCS) != 0;
	wq->rq.end_padding = (flags & IBV_WQ_FLAGS_PCI_WRITE_END_PADDING) != 0;
	request_write_handle(request, UVERBS_ATTR_CREATE_WQ_HANDLE, &wq->object);
	request_write_u32(request, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR,
			  request_number(request, UVERBS_ATTR_CREATE_WQ_MAX_WR));
	request_write_u32(request, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE,
			  request_number(request, UVERBS_ATTR_CREATE_WQ_MAX_SGE));
	request_write_u32(request, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, wq->rq.ring.number);
	request_write(request, UVERBS_ATTR_UHW_OUT, &vendor_reply, sizeof(vendor_reply));
	return 0;
}

int
modify_wq(const struct request *request)
{
	struct ib_uverbs_ex_modify_wq command;
	uint32_t from, to, changed_flags;
	struct wq *wq;
	int ret;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	wq = object_find(request->context, OBJECT_WQ, command.wq_handle);
	if (wq == NULL || command.attr_mask == 0 || command.attr_mask >= IBV_WQ_ATTR_RESERVED)
		return -EINVAL;
	from = wq->rq.ring.believed_state;
	if ((command.attr_mask & IBV_WQ_ATTR_CURR_STATE) != 0)
		from = command.curr_wq_state;
	to = (command.attr_mask & IBV_WQ_ATTR_STATE) != 0 ? command.wq_state : from;
	changed_flags = (command.attr_mask & IBV_WQ_ATTR_FLAGS) != 0 ? command.flags_mask : 0;
	/* Padding is chosen once, at creation (hw/mlx5/qp.c). */
	if ((changed_flags & IBV_WQ_FLAGS_PCI_WRITE_END_PADDING) != 0)
		return -EOPNOTSUPP;
	ret = check_wq_flags(request->nic, changed_flags);
	if (ret != 0)
		return ret;
	ret = wq_modify(wq, from, to);
	if (ret != 0)
		return ret;
	/* On the move to ready, hw/mlx5/qp.c overwrites the mask that would carry the flags. */
	if ((changed_flags & IBV_WQ_FLAGS_CVLAN_STRIPPING) != 0 &&
	    !(from == IBV_WQS_RESET && to == IBV_WQS_RDY))
		wq->rq.strip_vlan = (command.flags & IBV_WQ_FLAGS_CVLAN_STRIPPING) != 0;
	return 0;
}

int
destroy_wq(const struct request *request)
{
	const struct wq *wq = request_object(request, OBJECT_WQ, UVERBS_ATTR_DESTROY_WQ_HANDLE);

	/* Such a kernel waits for a reference that its event handler has kept (hw/mlx5/qpc.c). */
	if (wq != NULL && wq->rq.ring.raised_fatal_event && request->nic->settings->wq_event_leak)
		violation(request->nic, "destroy-hangs",
			  "WQ 0x%x has had a fatal event, so this call would never return",
			  wq->rq.ring.number);
	return request_destroy_evented(request, OBJECT_WQ, UVERBS_ATTR_DESTROY_WQ_HANDLE,
				       UVERBS_ATTR_DESTROY_WQ_RESP);
}

int
create_table(const struct request *request)
{
	struct ib_uverbs_ex_create_rwq_ind_table_resp reply = {.response_length = sizeof(reply)};
	uint32_t log_size_max = nic_has(request->nic, CAP_RSS) ? TABLE_LOG_SIZE_MAX : 0;
	struct ib_uverbs_ex_create_rwq_ind_table command;
	struct table *table;
	const uint8_t *bytes;
	uint32_t size;
	size_t length;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	bytes = request_bytes(request, UVERBS_ATTR_CORE_IN, &length);
	if (command.log_ind_tbl_size > log_size_max)
		return -EINVAL;
	size = 1U << command.log_ind_tbl_size;
	if (length < sizeof(command) + size * sizeof(uint32_t))
		return -ENOSPC;
	table = table_create(request->context, OBJECT_TABLE, size);
	if (table == NULL)
		return -ENOMEM;
	while (table->size < size) {
		uint32_t handle;
		struct wq *wq;

		memcpy(&handle, bytes + sizeof(command) + table->size * sizeof(handle),
		       sizeof(handle));
		wq = object_find(request->context, OBJECT_WQ, handle);
		if (wq == NULL) {
			object_destroy(&table->object);
			return -EINVAL;
		}
		table_append(table, wq);
	}
	reply.ind_tbl_handle = table->object.handle;
	reply.ind_tbl_num = table->object.handle + 1;
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

int
destroy_table(const struct request *request)
{
	return request_destroy(request, OBJECT_TABLE, UVERBS_ATTR_DESTROY_RWQ_IND_TBL_HANDLE);
}
