/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>

#include "cm/join.h"
#include "common/address.h"
#include "device/context.h"
#include "device/violation.h"
#include "packet/datagram.h"

/* As in enum rdma_cm_event_type, which no uapi header has. */
enum {
	EVENT_ADDRESS_RESOLVED = 0,
	EVENT_ADDRESS_ERROR = 1,
	EVENT_JOINED = 12,
	EVENT_JOIN_ERROR = 13,
};

#define UDP_QKEY 0x01234567
#define IPOIB_QKEY 0x0b1b
#define HOP_LIMIT 64

/* The kernel's struct sockaddr_ib. */
struct ib_address {
	uint16_t family;
	uint16_t pkey;
	uint32_t flow;
	struct in6_addr gid;
	uint64_t service, service_mask, scope;
};

static int
read_ipv4(const struct __kernel_sockaddr_storage *given, struct sockaddr_in *address)
{
	memcpy(address, given, sizeof(*address));
	if (given->ss_family == AF_INET6 || given->ss_family == AF_IB)
		return not_simulated(device.nics, "an rdma_cm address other than IPv4");
	if (given->ss_family != AF_INET)
		return -EINVAL;
	return 0;
}

static void
attach(struct cm_id *id, struct nic *nic)
{
	id->bound = true;
	id->nic = nic;
	id->source.sin_family = AF_INET;
	id->source.sin_addr = card_ipv4(nic->card);
	nic->card->undestroyed[OBJECT_CM_ID]++;
}

static int
bind_id(struct cm_id *id, const struct __kernel_sockaddr_storage *given)
{
	struct sockaddr_in address;
	int ret;

	if (id->bound)
		return -EINVAL;
	ret = read_ipv4(given, &address);
	if (ret != 0)
		return ret;
	if (address.sin_addr.s_addr == INADDR_ANY) {
		id->bound = true;
		id->source = address;
		return 0;
	}
	FOR_EACH_NIC(nic) {
		if (card_ipv4(nic->card).s_addr != address.sin_addr.s_addr ||
		    nic->card->faults.unplugged)
			continue;
		id->source = address;
		attach(id, nic);
		return 0;
	}
	return -EADDRNOTAVAIL;
}

int
cm_bind(const struct cm_request *request)
{
	struct cm_id *id = cm_find_id(request, request->bind.id);
	struct ib_address address;

	if (id == NULL)
		return -ENOENT;
	/* librdmacm binds the empty GID at its start, to see whether the kernel is recent. */
	memcpy(&address, &request->bind.addr, sizeof(address));
	if (address.family == AF_IB && IN6_IS_ADDR_UNSPECIFIED(&address.gid) && !id->bound) {
		id->bound = true;
		return 0;
	}
	return bind_id(id, &request->bind.addr);
}

/* With no source address, a route is found only where there is one port to choose from. */
int
cm_resolve(const struct cm_request *request)
{
	const struct rdma_ucm_resolve_addr *command = &request->resolve;
	struct cm_id *id = cm_find_id(request, command->id);
	struct sockaddr_in destination;
	struct rdma_ucm_event_resp event = {.event = EVENT_ADDRESS_RESOLVED};
	int ret;

	if (id == NULL)
		return -ENOENT;
	ret = read_ipv4(&command->dst_addr, &destination);
	if (ret != 0)
		return ret;
	if (!IN_MULTICAST(ntohl(destination.sin_addr.s_addr)))
		return not_simulated(device.nics, "resolving a unicast address with rdma_cm");
	if (!id->bound && command->src_size != 0) {
		ret = bind_id(id, &command->src_addr);
		if (ret != 0)
			return ret;
	}
	if (id->nic == NULL && device.nic_count == 1)
		attach(id, device.nics);
	id->destination = destination;
	event.uid = id->user_id;
	event.id = id->number;
	if (id->nic == NULL) {
		event.event = EVENT_ADDRESS_ERROR;
		event.status = -ENETUNREACH;
	}
	cm_post(id, event);
	return 0;
}

/* On InfiniBand as IPoIB maps it, with rdma_cm's own signature in its UDP port space. */
static struct in6_addr
group_gid(const struct cm_id *id, struct in_addr group)
{
	struct in6_addr gid = {.s6_addr = {0xff, 0x12, 0x40, 0x1b, 0xff, 0xff}};

	if (!id->nic->settings->infiniband)
		return gid_from_ipv4(&group);
	if (id->port_space == RDMA_PS_UDP)
		gid.s6_addr[3] = 0x01;
	store_be32(&gid.s6_addr[GID_IPV4_AT], ntohl(group.s_addr) & UINT32_MAX >> 4);
	return gid;
}

static uint32_t
gid_index(const struct cm_id *id)
{
	return id->nic->settings->infiniband ? 0 : GID_INDEX_IPV4;
}

static uint32_t
qkey(const struct cm_id *id)
{
	return id->port_space == RDMA_PS_IPOIB ? IPOIB_QKEY : UDP_QKEY;
}

static void
describe_gids(const struct cm_id *id, struct rdma_ucm_query_addr_resp *reply)
{
	struct ib_address source = {.family = AF_IB, .pkey = DEFAULT_PKEY}, destination = source;
	struct gid_entry own;

	if (id->nic != NULL && card_gid(id->nic->card, gid_index(id), &own))
		source.gid = own.gid;
	if (id->nic != NULL && id->destination.sin_family != 0)
		destination.gid = group_gid(id, id->destination.sin_addr);
	reply->src_size = sizeof(source);
	reply->dst_size = sizeof(destination);
	memcpy(&reply->src_addr, &source, sizeof(source));
	memcpy(&reply->dst_addr, &destination, sizeof(destination));
}

int
cm_query(const struct cm_request *request)
{
	const struct cm_id *id = cm_find_id(request, request->query.id);
	struct rdma_ucm_query_addr_resp reply = {.ibdev_index = UINT32_MAX};

	if (id == NULL)
		return -ENOENT;
	if (id->nic != NULL) {
		memcpy(&reply.node_guid, id->nic->card->guid, sizeof(reply.node_guid));
		reply.port_num = PORT_NUMBER;
		reply.pkey = DEFAULT_PKEY;
	}
	if (request->query.option == RDMA_USER_CM_QUERY_GID) {
		describe_gids(id, &reply);
	} else if (request->query.option == RDMA_USER_CM_QUERY_ADDR) {
		reply.src_size = id->source.sin_family != 0 ? sizeof(id->source) : 0;
		reply.dst_size = id->destination.sin_family != 0 ? sizeof(id->destination) : 0;
		memcpy(&reply.src_addr, &id->source, sizeof(id->source));
		memcpy(&reply.dst_addr, &id->destination, sizeof(id->destination));
	} else {
		return not_simulated(device.nics, "asking rdma_cm for a path");
	}
	return cm_reply(request, request->query.response, &reply, sizeof(reply));
}

int
cm_describe_qp(const struct cm_request *request)
{
	const struct cm_id *id = cm_find_id(request, request->qp.id);
	struct ib_uverbs_qp_attr reply = {.qp_attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX |
							  IBV_QP_PORT | IBV_QP_QKEY,
					  .qp_state = request->qp.qp_state,
					  .port_num = PORT_NUMBER};

	if (id == NULL)
		return -ENOENT;
	if (id->nic == NULL || id->qp_type != IBV_QPT_UD)
		return -EINVAL;
	reply.qkey = qkey(id);
	return cm_reply(request, request->qp.response, &reply, sizeof(reply));
}

/* A subnet manager would hand LIDs out. Here every run computes the same one for a group. */
static struct rdma_ucm_ud_param
describe_group(const struct cm_id *id, struct in_addr group)
{
	struct rdma_ucm_ud_param membership = {.qp_num = MULTICAST_QP,
					       .qkey = qkey(id),
					       .ah_attr = {.grh.sgid_index = gid_index(id),
							   .is_global = 1,
							   .port_num = PORT_NUMBER}};
	struct in6_addr gid = group_gid(id, group);

	memcpy(membership.ah_attr.grh.dgid, &gid, sizeof(gid));
	if (id->nic->settings->infiniband)
		membership.ah_attr.dlid =
			FIRST_MULTICAST_LID +
			ntohl(group.s_addr) % (PERMISSIVE_LID - FIRST_MULTICAST_LID);
	else
		membership.ah_attr.grh.hop_limit = HOP_LIMIT;
	return membership;
}

static int
check_join(const struct cm_id *id, const struct rdma_ucm_join_mcast *command,
	   struct sockaddr_in *group)
{
	const struct fault *fault = NULL;
	int ret = read_ipv4(&command->addr, group);

	if (ret != 0)
		return ret;
	if (id->nic == NULL || id->qp_type != IBV_QPT_UD ||
	    command->join_flags >= RDMA_MC_JOIN_FLAG_RESERVED ||
	    !IN_MULTICAST(ntohl(group->sin_addr.s_addr)))
		return -EINVAL;
	if (id->nic->card->faults.unplugged)
		return -ENODEV;
	if (id->nic->card->faults.pending[FAULT_CALL_ERROR].call == CALL_JOIN_GROUP)
		fault = nic_fault(id->nic, FAULT_CALL_ERROR);
	if (fault != NULL)
		return -(int)fault->value;
	return 0;
}

int
cm_join(const struct cm_request *request)
{
	struct cm_id *id = cm_find_id(request, request->join.id);
	struct rdma_ucm_create_id_resp reply = {.id = cm_next_number()};
	struct rdma_ucm_event_resp event = {.uid = request->join.uid, .id = reply.id};
	struct sockaddr_in group;
	struct cm_join *join;
	int ret;

	if (id == NULL)
		return -ENOENT;
	ret = check_join(id, &request->join, &group);
	if (ret != 0)
		return ret;
	ret = cm_reply(request, request->join.response, &reply, sizeof(reply));
	if (ret != 0)
		return ret;
	join = calloc(1, sizeof(*join));
	if (join == NULL)
		return -ENOMEM;
	join->number = reply.id;
	LIST_INSERT_HEAD(&id->joins, join, link);
	/* On InfiniBand it takes a subnet manager, which is out of reach without a link. */
	if (id->nic->settings->infiniband && !id->nic->link_up) {
		event.event = EVENT_JOIN_ERROR;
		event.status = -EAGAIN;
	} else {
		event.event = EVENT_JOINED;
		event.param.ud = describe_group(id, group.sin_addr);
	}
	cm_post(id, event);
	return 0;
}

/* librdmacm counts an acknowledged join event both for the join and for its ID. */
int
cm_leave(const struct cm_request *request)
{
	struct rdma_ucm_destroy_id_resp reply;
	struct cm_join *join;
	struct cm_id *id;

	LIST_FOREACH(id, &request->channel->ids, link) {
		LIST_FOREACH(join, &id->joins, link) {
			if (join->number != request->destroy.id)
				continue;
			reply.events_reported = 1 - cm_recall(request, id, join);
			LIST_REMOVE(join, link);
			free(join);
			return cm_reply(request, request->destroy.response, &reply, sizeof(reply));
		}
	}
	return -ENOENT;
}
