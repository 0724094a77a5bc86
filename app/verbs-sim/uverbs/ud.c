/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "common/address.h"
#include "device/limits.h"
#include "queues/qp.h"
#include "uverbs/ud.h"

static int
resolve(const struct nic *nic, const struct ib_uverbs_ah_attr *wanted, uint8_t mac[ETH_ALEN])
{
	struct in6_addr destination;
	struct gid_entry own;

	memcpy(&destination, wanted->grh.dgid, sizeof(destination));
	if (wanted->port_num != PORT_NUMBER || wanted->grh.sgid_index >= GID_TABLE_SIZE)
		return -EINVAL;
	if (wanted->is_global && !card_gid(nic->card, wanted->grh.sgid_index, &own))
		return -ENODATA;
	if (nic->settings->infiniband)
		return 0;
	if (!wanted->is_global ||
	    (!gid_is_multicast(&destination) &&
	     IN6_IS_ADDR_V4MAPPED(&own.gid) != IN6_IS_ADDR_V4MAPPED(&destination)))
		return -EINVAL;
	return card_resolve(device.board, nic->card, &destination, mac);
}

/* libmlx5 builds the address vector, and asks only for a RoCE neighbour's MAC address. */
int
create_ah(const struct request *request)
{
	struct mlx5_ib_create_ah_resp vendor_reply = {
		.response_length = offsetof(struct mlx5_ib_create_ah_resp, reserved)};
	struct ib_uverbs_create_ah_resp reply;
	struct ib_uverbs_create_ah command;
	struct object *pd, *ah;
	int ret;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	pd = object_find(request->context, OBJECT_PD, command.pd_handle);
	if (pd == NULL)
		return -EINVAL;
	ret = resolve(request->nic, &command.attr, vendor_reply.dmac);
	if (ret != 0)
		return ret;
	ah = object_create(request->context, OBJECT_AH, sizeof(*ah));
	if (ah == NULL)
		return -ENOMEM;
	object_use(ah, pd);
	reply.ah_handle = ah->handle;
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	request_write(request, UVERBS_ATTR_UHW_OUT, &vendor_reply, sizeof(vendor_reply));
	return 0;
}

int
destroy_ah(const struct request *request)
{
	return request_destroy(request, OBJECT_AH, UVERBS_ATTR_DESTROY_AH_HANDLE);
}

static struct membership *
find_membership(const struct qp *qp, const struct ib_uverbs_attach_mcast *command)
{
	struct membership *membership;

	LIST_FOREACH(membership, &qp->ud.memberships, link)
		if (membership->lid == command->mlid &&
		    memcmp(&membership->group, command->gid, sizeof(command->gid)) == 0)
			return membership;
	return NULL;
}

static unsigned int
count_members(const struct nic *nic, const struct ib_uverbs_attach_mcast *command)
{
	unsigned int count = 0;
	const struct qp *qp;

	TAILQ_FOREACH(qp, &nic->ud_qps, ud.link)
		count += find_membership(qp, command) != NULL;
	return count;
}

int
attach_mcast(const struct request *request)
{
	struct ib_uverbs_attach_mcast command;
	struct membership *membership;
	struct in6_addr group;
	struct qp *qp;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	memcpy(&group, command.gid, sizeof(group));
	qp = object_find(request->context, OBJECT_QP, command.qp_handle);
	if (qp == NULL || qp->type != IBV_QPT_UD || !gid_is_multicast(&group) ||
	    (request->nic->settings->infiniband &&
	     (command.mlid < FIRST_MULTICAST_LID || command.mlid == PERMISSIVE_LID)))
		return -EINVAL;
	if (find_membership(qp, &command) != NULL)
		return 0;
	if (count_members(request->nic, &command) >= GROUP_MEMBERS_MAX)
		return -ENOMEM;
	membership = malloc(sizeof(*membership));
	if (membership == NULL)
		return -ENOMEM;
	*membership = (struct membership){.group = group, .lid = command.mlid};
	LIST_INSERT_HEAD(&qp->ud.memberships, membership, link);
	qp->object.users++;
	return 0;
}

/* The command is laid out as the one that attaches. */
int
detach_mcast(const struct request *request)
{
	struct ib_uverbs_attach_mcast command;
	struct membership *membership;
	struct qp *qp;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	qp = object_find(request->context, OBJECT_QP, command.qp_handle);
	if (qp == NULL)
		return -EINVAL;
	membership = find_membership(qp, &command);
	if (membership == NULL)
		return -EINVAL;
	LIST_REMOVE(membership, link);
	free(membership);
	qp->object.users--;
	return 0;
}
