/* SPDX-License-Identifier: BSD-3-Clause */

/* A device of any provider, driven through libibverbs alone: rings=verbs. */

#include "device/device.h"

static struct ibv_cq *
create_cq(const struct verbs_device *device, const struct verbs_cq_attr *attr)
{
	struct ibv_cq_init_attr_ex extended = {
		.cqe = attr->size,
		.cq_context = attr->owner,
		.channel = attr->channel,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | attr->wc_flags,
	};

	/* Not every provider has the extended CQ. */
	if (attr->wc_flags == 0)
		return ibv_create_cq(device->context, attr->size, attr->owner, attr->channel, 0);
	return ibv_cq_ex_to_cq(ibv_create_cq_ex(device->context, &extended));
}

const struct verbs_device_ops verbs_ibv_device_ops = {
	.name = "verbs",
	.rings = VERBS_RINGS_VERBS,
	.create_cq = create_cq,
};
