/* SPDX-License-Identifier: BSD-3-Clause */

#include "device/channel.h"
#include "engine/engine.h"
#include "uverbs/uverbs.h"

#define RECORD_SIZE 8
#define FLAGS_KNOWN (IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)

static int
check_format(const struct nic *nic, const struct mlx5_ib_create_cq *vendor)
{
	if (vendor->cqe_size != CQE_SIZE && vendor->cqe_size != 2 * CQE_SIZE)
		return -EINVAL;
	if ((vendor->flags & ~MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX) != 0)
		return not_simulated(nic, "a CQ with padding or real-time stamps");
	if (!vendor->cqe_comp_en)
		return 0;
	if (!nic_has(nic, CAP_COMPRESSION) ||
	    (vendor->cqe_size != CQE_SIZE && !settings_model(nic->settings)->compresses_wide_cqes))
		return -EOPNOTSUPP;
	if (vendor->cqe_comp_res_format != MLX5_IB_CQE_RES_FORMAT_HASH)
		return not_simulated(nic, "a mini-CQE format other than the hash");
	return 0;
}

int
create_channel(const struct request *request)
{
	int fd = channel_create(request->context);
	const struct ib_uverbs_create_comp_channel_resp reply = {.fd = fd};

	if (fd < 0)
		return fd;
	REPLY(request, &reply);
	return 0;
}

static void
release_cq(struct object *object)
{
	struct cq *cq = (struct cq *)object;

	arming_detach(cq);
	channel_leave(cq->arming.channel);
}

int
cq_join_channel(struct cq *cq, int fd, uint8_t *uar)
{
	struct channel *channel = channel_take(cq->object.context, fd);

	if (channel == NULL)
		return -EBADF;
	object_use(&cq->object, &channel->object);
	cq->object.release = release_cq;
	arming_attach(cq, channel, uar);
	return 0;
}

static int
create(const struct request *request, const struct ib_uverbs_ex_create_cq *command)
{
	struct ib_uverbs_ex_create_cq_resp reply = {.response_length = sizeof(reply)};
	struct mlx5_ib_create_cq_resp vendor_reply = {0};
	struct mlx5_ib_create_cq vendor;
	uint32_t count = 1;
	struct cq *cq;
	int ret;

	READ_VENDOR(request, &vendor);
	if (command->cqe >= CQ_ENTRIES_MAX || command->comp_vector >= COMPLETION_VECTORS ||
	    command->comp_mask != 0 || uar_find(request->context, vendor.uar_page_index) == NULL)
		return -EINVAL;
	if ((command->flags & ~FLAGS_KNOWN) != 0)
		return -EOPNOTSUPP;
	ret = check_format(request->nic, &vendor);
	if (ret != 0)
		return ret;
	while (count <= command->cqe)
		count *= 2;
	if (vendor.buf_addr % CQE_SIZE != 0 || vendor.db_addr % RECORD_SIZE != 0)
		return -EINVAL;
	if (!memory_is_mapped(vendor.buf_addr, (uint64_t)count * vendor.cqe_size) ||
	    !memory_is_mapped(vendor.db_addr, RECORD_SIZE))
		return -EFAULT;
	cq = object_create(request->context, OBJECT_CQ,
			   sizeof(*cq) +
				   (vendor.cqe_comp_en ? SESSION_MAX : 0) * sizeof(cq->minis[0]));
	if (cq == NULL)
		return -ENOMEM;
	cq->number = ring_next_number();
	cq->object.user_handle = command->user_handle;
	cq->entries = to_pointer(vendor.buf_addr);
	cq->count = count;
	cq->entry_size = vendor.cqe_size;
	cq->record = to_pointer(vendor.db_addr);
	cq->ignore_overrun = (command->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN) != 0;
	cq->compress = vendor.cqe_comp_en;
	if (command->comp_channel >= 0)
		ret = cq_join_channel(cq, command->comp_channel,
				      uar_find(request->context, vendor.uar_page_index));
	if (ret != 0) {
		object_destroy(&cq->object);
		return ret;
	}
	reply.base.cq_handle = cq->object.handle;
	reply.base.cqe = count - 1;
	vendor_reply.cqn = cq->number;
	REPLY(request, &reply);
	REPLY_VENDOR(request, &vendor_reply);
	return 0;
}

int
create_cq(const struct request *request)
{
	struct ib_uverbs_create_cq command;

	READ_COMMAND(request, &command);
	return create(request,
		      &(struct ib_uverbs_ex_create_cq){.user_handle = command.user_handle,
						       .cqe = command.cqe,
						       .comp_vector = command.comp_vector,
						       .comp_channel = command.comp_channel});
}

int
create_cq_ex(const struct request *request)
{
	struct ib_uverbs_ex_create_cq command;

	READ_COMMAND(request, &command);
	return create(request, &command);
}

int
destroy_cq(const struct request *request)
{
	struct ib_uverbs_destroy_cq_resp reply = {0};
	struct ib_uverbs_destroy_cq command;
	struct cq *cq;
	int ret;

	READ_COMMAND(request, &command);
	cq = object_find(request->context, OBJECT_CQ, command.cq_handle);
	ret = cq != NULL ? object_check_unused(&cq->object) : -EINVAL;
	if (ret != 0)
		return ret;
	/* libibverbs waits until the program has acknowledged as many events as it has read. */
	reply.async_events_reported = object_settle_events(&cq->object);
	if (cq->arming.events != 0)
		reply.comp_events_reported =
			cq->arming.events -
			channel_recall(cq->arming.channel, cq->object.user_handle);
	object_destroy(&cq->object);
	REPLY(request, &reply);
	return 0;
}
