/* SPDX-License-Identifier: BSD-3-Clause */

#include <poll.h>
#include <unistd.h>

#include "device/destroy.h"
#include "device/link_status.h"
#include "device/log.h"
#include "device/netdev.h"
#include "queue/queue_set.h"
#include "ud/control.h"
#include "ud/group.h"
#include "ud/peers.h"

#define JOIN_PATIENCE_MS 10000
#define MAX_GIDS 256
#define IPV4_IN_GID 12
/* In the GRH's space, RoCE v2 has an IPv4 header at the end, and RoCE v1 a GRH. */
#define V2_SOURCE_AT 32
#define V1_SOURCE_AT (offsetof(struct ibv_grh, sgid) + IPV4_IN_GID)

/* Of the port's IPv4 GIDs the lowest, since hosts order their tables differently. Or 0. */
static int
find_lowest_gid_address(const struct verbs_port *port, rte_be32_t *source)
{
	uint32_t lowest = 0;

	for (int i = 0; i < MAX_GIDS; i++) {
		struct ibv_gid_entry entry;
		struct in6_addr gid;
		uint32_t address;
		int error = ibv_query_gid_ex(port->device->context, port->shared->location.port, i,
					     &entry, 0);

		if (error == ENODATA)
			continue;
		/* That is the end of the table. */
		if (error == EINVAL)
			break;
		if (error != 0)
			return verbs_cannot(VERBS_LOG_DEVICE, port->name, "read the port's GIDs",
					    error);
		memcpy(&gid, &entry.gid, sizeof(gid));
		address = ntohl(gid.s6_addr32[3]);
		if (IN6_IS_ADDR_V4MAPPED(&gid) && address != 0 && (lowest == 0 || address < lowest))
			lowest = address;
	}
	*source = htonl(lowest);
	return 0;
}

/* Only the address is ours to choose: the kernel picks its GID of the type that groups use. */
static int
find_source(const struct verbs_port *port, rte_be32_t *source)
{
	const struct verbs_location *location = &port->shared->location;
	char name[IF_NAMESIZE];
	const char *interface = verbs_port_interface(port, name);

	*source = htonl(port->shared->args.source);
	if (*source == 0)
		verbs_netdev_ipv4(interface, source);
	if (*source == 0) {
		int ret = find_lowest_gid_address(port, source);

		if (ret != 0)
			return ret;
	}
	if (*source != 0)
		return 0;

	if (interface[0] == '\0')
		interface = port->ethernet ? "INTERFACE" : "ib0` after `modprobe ib_ipoib";
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "link=ud joins its group from an IPv4 address, and %s has none; run `ip "
		    "address add ADDRESS/LENGTH dev %s`, or name one with source=",
		    location->device, interface);
	return -EADDRNOTAVAIL;
}

static int
create_id(const struct verbs_port *port, struct verbs_ud_membership *membership)
{
	int ret;

	if (membership->channel == NULL)
		membership->channel = rdma_create_event_channel();
	if (membership->channel != NULL &&
	    rdma_create_id(membership->channel, &membership->id, NULL, RDMA_PS_UDP) == 0)
		return 0;
	ret = verbs_errno();
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "link=ud needs librdmacm, which failed (%s); run `modprobe rdma_ucm`, and let "
		    "this user open /dev/infiniband/rdma_cm",
		    strerror(-ret));
	return ret;
}

static bool
is_bound_to(const struct rdma_cm_id *id, const struct verbs_location *location)
{
	return id->verbs != NULL && id->port_num == location->port &&
	       strcmp(ibv_get_device_name(id->verbs->device), location->device) == 0;
}

static int
bind_id(const struct verbs_port *port, const struct verbs_ud_membership *membership)
{
	struct sockaddr_in source = {.sin_family = AF_INET, .sin_addr.s_addr = membership->source};

	if (rdma_bind_addr(membership->id, (struct sockaddr *)&source) != 0)
		return verbs_errno();
	return is_bound_to(membership->id, &port->shared->location) ? 0 : -EADDRNOTAVAIL;
}

/*
 * librdmacm keeps a context for each device. Unless the kernel gives it device indexes, it takes
 * a device that was plugged in again for the old one, whose context answers EIO. Listing the
 * devices makes it look again. It also opens them all, so that is not done in advance.
 */
static void
drop_dead_contexts(void)
{
	struct ibv_context **contexts = rdma_get_devices(NULL);

	if (contexts != NULL)
		rdma_free_devices(contexts);
}

static void
log_failed_bind(const struct verbs_port *port, rte_be32_t source, int error)
{
	const struct verbs_location *location = &port->shared->location;
	const char *remedy = "name an address of that port's interface with source=, and give a "
			     "container `--network host`";

	if (error == -EIO)
		remedy = "librdmacm holds the device as it was before a removal, so restart the "
			 "program";
	verbs_error(VERBS_LOG_DEVICE, port->name, "cannot use %s on port %u of %s (%s); %s",
		    inet_ntoa((struct in_addr){.s_addr = source}), location->port, location->device,
		    strerror(-error), remedy);
}

static int
bind_to_port(const struct verbs_port *port, struct verbs_ud_membership *membership)
{
	int ret = create_id(port, membership);

	if (ret != 0)
		return ret;
	ret = bind_id(port, membership);
	if (ret == -EIO) {
		/* The kernel has bound this ID, and binds none twice. */
		rdma_destroy_id(membership->id);
		membership->id = NULL;
		drop_dead_contexts();
		ret = create_id(port, membership);
		if (ret != 0)
			return ret;
		ret = bind_id(port, membership);
	}
	if (ret != 0)
		log_failed_bind(port, membership->source, ret);
	return ret;
}

bool
verbs_ud_has_event(const struct verbs_ud_membership *membership, int patience_ms)
{
	struct pollfd channel = {.fd = membership->channel->fd, .events = POLLIN};

	return TEMP_FAILURE_RETRY(poll(&channel, 1, patience_ms)) > 0;
}

static int
ask_to_join(struct verbs_ud_membership *membership, struct sockaddr_in group)
{
	struct rdma_cm_event *event;
	int ret = 0;

	if (rdma_join_multicast(membership->id, (struct sockaddr *)&group, NULL) != 0)
		return verbs_errno();
	membership->asked = group;
	if (!verbs_ud_has_event(membership, JOIN_PATIENCE_MS))
		return -ETIMEDOUT;
	if (rdma_get_cm_event(membership->channel, &event) != 0)
		return verbs_errno();
	if (event->event != RDMA_CM_EVENT_MULTICAST_JOIN)
		ret = event->status < 0 ? event->status : -EPROTO;
	membership->group = event->param.ud.ah_attr;
	rdma_ack_cm_event(event);
	return ret;
}

void
verbs_ud_leave(struct verbs_ud_membership *membership)
{
	/* Destroying the ID would leave the group too, but librdmacm would leak its record. */
	if (membership->asked.sin_family != 0)
		rdma_leave_multicast(membership->id, (struct sockaddr *)&membership->asked);
	if (membership->id != NULL)
		rdma_destroy_id(membership->id);
	if (membership->channel != NULL)
		rdma_destroy_event_channel(membership->channel);
}

static bool
is_member(const struct verbs_ud *ud)
{
	return ud->membership.id != NULL;
}

static int
attach(struct verbs_ud *ud, const struct verbs_ud_attachment *wanted)
{
	int ret = 0;

	if (wanted->qp != NULL)
		ret = ibv_attach_mcast(wanted->qp, &wanted->group.grh.dgid, wanted->group.dlid);
	if (ret == 0)
		ud->attachment = *wanted;
	return ret;
}

static int
detach(const struct verbs_port *port, struct verbs_ud_attachment *attachment)
{
	int ret = 0;

	if (attachment->qp != NULL)
		ret = verbs_detach_from_group(attachment->qp, &attachment->group);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "detach a queue from the group",
				    ret);
	attachment->qp = NULL;
	return 0;
}

/* Detaching comes first: if only that were refused, a new QP could never be destroyed. */
static int
move_attachment(struct verbs_port *port, struct ibv_qp *qp, const struct ibv_ah_attr *group)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	const struct verbs_ud_attachment wanted = {.qp = qp, .group = *group};
	const struct verbs_ud_attachment old = ud->attachment;
	int ret;

	if (qp == old.qp && group->dlid == old.group.dlid &&
	    memcmp(&group->grh.dgid, &old.group.grh.dgid, sizeof(group->grh.dgid.raw)) == 0)
		return 0;
	ret = detach(port, &ud->attachment);
	if (ret != 0)
		return ret;
	ret = attach(ud, &wanted);
	if (ret == 0)
		return 0;
	/* If this is refused too, the queue's next start or the next join attaches it. */
	attach(ud, &old);
	return verbs_cannot(VERBS_LOG_QUEUE, port->name, "attach a queue to the group", ret);
}

static struct ibv_qp *
qp_of(const struct verbs_queue_obj *obj)
{
	return obj != NULL ? verbs_ibv_obj_of(obj)->qp : NULL;
}

static struct ibv_qp *
first_rx_qp(const struct verbs_port *port)
{
	return qp_of(port->queues->objs[VERBS_RX][0]);
}

int
verbs_ud_detach_from_group(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);

	ud->group_qp = NULL;
	/* A QP that an earlier call left attached may have gone with its device since. */
	if (ud->attachment.qp != first_rx_qp(port) &&
	    ud->attachment.qp != qp_of(port->queues->replaced[0]))
		ud->attachment.qp = NULL;
	return detach(port, &ud->attachment);
}

int
verbs_ud_attach_to_group(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct ibv_qp *qp = first_rx_qp(port);

	if (is_member(ud)) {
		int ret = move_attachment(port, qp, &ud->membership.group);

		if (ret != 0)
			return ret;
	}
	ud->group_qp = qp;
	return 0;
}

int
verbs_ud_read_link(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);

	if (verbs_port_removed(port))
		return -EIO;
	ud->link_was_read = false;
	verbs_link_status_refresh(port);
	return ud->link_was_read ? 0 : verbs_errno();
}

void
verbs_ud_update_open(struct verbs_ud *ud)
{
	rte_atomic_store_explicit(&ud->tables->open, ud->link_up && is_member(ud),
				  rte_memory_order_release);
}

static rte_be32_t
next_tag(const struct verbs_port *port, struct verbs_ud *ud)
{
	uint32_t tag = VERBS_UD_VERSION;

	tag |= (ud->epoch++ << VERBS_UD_EPOCH_SHIFT) & VERBS_UD_EPOCH_MASK;
	if (ud->group_qp != NULL)
		tag |= ud->group_qp->qp_num;
	if (verbs_queue_count(port, VERBS_RX) > 1)
		tag |= VERBS_UD_SEVERAL;
	return rte_cpu_to_be_32(tag);
}

void
verbs_ud_announce(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_tables *tables = ud->tables;
	const uint64_t self = verbs_ud_origin(next_tag(port, ud), ud->address);
	uint64_t former_self = 0;

	/* After a start no frame is under way, and the old numbers may be another port's. */
	if (port->started)
		former_self = rte_atomic_load_explicit(&tables->self, rte_memory_order_relaxed);
	rte_atomic_store_explicit(&tables->former_self, former_self, rte_memory_order_release);
	rte_atomic_store_explicit(&tables->self, self, rte_memory_order_release);

	/* Only now: a frame that left with a false address of ours would be heard. */
	verbs_ud_update_open(ud);
	verbs_ud_send_message(port, &tables->peers[verbs_ud_group_index(tables)], VERBS_UD_HELLO);
}

static void
take_own_address(const struct verbs_port *port, struct verbs_ud *ud)
{
	const struct ibv_ah_attr *group = &ud->membership.group;

	if (port->ethernet) {
		ud->address = ud->membership.source;
		ud->tables->ipv4_at = group->grh.dgid.raw[0] == 0 ? V2_SOURCE_AT : V1_SOURCE_AT;
	} else {
		ud->address = ud->lid | group->src_path_bits;
	}
}

/*
 * Exchanges the port's membership for this one, whose entry in the table of peers is ready; or else
 * changes nothing.
 */
static int
adopt(struct verbs_port *port, struct verbs_ud_membership *membership, size_t group_index)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	int ret = verbs_ud_read_link(port);

	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "query the port", ret);
	if (port->started) {
		ret = move_attachment(port, ud->group_qp, &membership->group);
		if (ret != 0)
			return ret;
	}

	RTE_SWAP(*membership, ud->membership);
	rte_atomic_store_explicit(&ud->tables->group, group_index, rte_memory_order_release);

	/* Their address handles may name a GID that has gone. */
	for (size_t i = 0; i < VERBS_UD_PEERS; i++) {
		if (i != group_index)
			verbs_ud_retire_peer(ud, i);
	}
	take_own_address(port, ud);
	if (port->started)
		verbs_ud_announce(port);
	return 0;
}

/* Leaves in `membership` what the caller has to give up: the old one, or a part of the new. */
static int
join(struct verbs_port *port, struct verbs_ud_membership *membership, size_t group_index)
{
	const struct sockaddr_in group = {
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(port->shared->args.group),
	};
	int ret;

	ret = find_source(port, &membership->source);
	if (ret != 0)
		return ret;
	ret = bind_to_port(port, membership);
	if (ret != 0)
		return ret;
	ret = ask_to_join(membership, group);
	if (ret == 0)
		ret = verbs_ud_make_peer(port, group_index, &membership->group, VERBS_UD_GROUP_QP);
	if (ret != 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "cannot join the group %s (%s); check that the interface is up, and on "
			    "InfiniBand that a subnet manager runs",
			    inet_ntoa(group.sin_addr), strerror(-ret));
		return ret;
	}
	pthread_mutex_lock(&port->lock);
	ret = adopt(port, membership, group_index);
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		verbs_ud_retire_peer(verbs_ud_of(port), group_index);
	return ret;
}

int
verbs_ud_join(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	const size_t spare_index = verbs_ud_group_index(ud->tables) == 0 ? 1 : 0;
	struct verbs_ud_membership membership = {0};
	int ret;

	/* A burst may still be using the membership before the last. */
	if (ud->peer_states[spare_index].taken)
		return -EAGAIN;
	ret = join(port, &membership, spare_index);
	verbs_ud_leave(&membership);
	return ret;
}

int
verbs_ud_check_join(struct verbs_port *port)
{
	struct verbs_ud_membership membership = {0};
	int ret = find_source(port, &membership.source);

	if (ret != 0 || !verbs_ud_of(port)->link_up)
		return ret;
	ret = bind_to_port(port, &membership);
	verbs_ud_leave(&membership);
	return ret;
}
