/* SPDX-License-Identifier: BSD-3-Clause */

#include "uverbs/mr.h"
#include "device/memory.h"
#include "device/violation.h"

#define ACCESS_THAT_WRITES (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define ACCESS_KNOWN (((IBV_ACCESS_HUGETLB << 1) - 1) | IB_UVERBS_ACCESS_OPTIONAL_RANGE)

int
alloc_pd(const struct request *request)
{
	struct object *pd = object_create(request->context, OBJECT_PD, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp reply;
	struct mlx5_ib_alloc_pd_resp vendor;

	if (pd == NULL)
		return -ENOMEM;
	reply.pd_handle = pd->handle;
	vendor.pdn = pd->handle + 1;
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	request_write(request, UVERBS_ATTR_UHW_OUT, &vendor, sizeof(vendor));
	return 0;
}

int
dealloc_pd(const struct request *request)
{
	return request_destroy(request, OBJECT_PD, UVERBS_ATTR_DESTROY_PD_HANDLE);
}

int
reg_mr(const struct request *request)
{
	struct ib_uverbs_reg_mr_resp reply;
	struct ib_uverbs_reg_mr command;
	struct object *pd;
	struct mr *mr;
	bool writable;
	int ret;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	pd = object_find(request->context, OBJECT_PD, command.pd_handle);
	writable = (command.access_flags & IBV_ACCESS_LOCAL_WRITE) != 0;
	if (pd == NULL || (command.start - command.hca_va) % request->context->page_size != 0 ||
	    (command.access_flags & ~ACCESS_KNOWN) != 0 ||
	    ((command.access_flags & ACCESS_THAT_WRITES) != 0 && !writable))
		return -EINVAL;
	if ((command.access_flags & IBV_ACCESS_ON_DEMAND) != 0)
		return not_simulated(request->nic, "on-demand paging");
	ret = mr_create(pd, (struct span){.start = command.start, .length = command.length},
			command.hca_va, writable, &mr);
	if (ret != 0)
		return ret;
	reply = (struct ib_uverbs_reg_mr_resp){
		.mr_handle = mr->object.handle, .lkey = mr->key, .rkey = mr->key};
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

int
query_mr(const struct request *request)
{
	const struct mr *mr = request_object(request, OBJECT_MR, UVERBS_ATTR_QUERY_MR_HANDLE);

	if (mr == NULL)
		return -EINVAL;
	request_write_u32(request, UVERBS_ATTR_QUERY_MR_RESP_LKEY, mr->key);
	request_write_u32(request, UVERBS_ATTR_QUERY_MR_RESP_RKEY, mr->key);
	request_write(request, UVERBS_ATTR_QUERY_MR_RESP_LENGTH, &mr->memory.length,
		      sizeof(mr->memory.length));
	request_write(request, UVERBS_ATTR_QUERY_MR_RESP_IOVA, &mr->iova, sizeof(mr->iova));
	return 0;
}

int
dereg_mr(const struct request *request)
{
	return request_destroy(request, OBJECT_MR, UVERBS_ATTR_DESTROY_MR_HANDLE);
}
