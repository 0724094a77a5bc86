/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's place in its multicast group, which librdmacm gets from the kernel. */

#include <poll.h>
#include <unistd.h>

#include "ud_link.h"

#define JOIN_PATIENCE_MS 10000
#define MAX_GIDS 256
#define IPV4_IN_GID 12
/* In the GRH's space, RoCE v2 has an IPv4 header at the end, and RoCE v1 a GRH. */
#define V2_SOURCE_AT 32
#define V1_SOURCE_AT (offsetof(struct ibv_grh, sgid) + IPV4_IN_GID)

/* Only the address is ours to choose: the kernel picks its GID of the type that groups use. */
static int
find_source(const struct verbs_port *port, rte_be32_t *source)
{
	const struct verbs_location *location = &port->shared->location;
	struct ibv_gid_entry entry;
	struct in6_addr gid;

	*source = htonl(port->shared->args.source);
	if (*source != 0 || (verbs_netdev_ipv4(location->interface, source) == 0 && *source != 0))
		return 0;
	/* The lowest, since hosts order their tables differently. */
	for (int i = 0, error = 0; i < MAX_GIDS && (error == 0 || error == ENODATA); i++) {
		error = ibv_query_gid_ex(port->context, location->port, i, &entry, 0);
		memcpy(&gid, &entry.gid, sizeof(gid));
		if (error == 0 && IN6_IS_ADDR_V4MAPPED(&gid) &&
		    ntohl(gid.s6_addr32[3]) - 1 < ntohl(*source) - 1)
			*source = gid.s6_addr32[3];
	}
	if (*source != 0)
		return 0;
	const char *unnamed = port->ethernet ? "INTERFACE" : "ib0` after `modprobe ib_ipoib";

	return VERBS_FAIL(port, device, EADDRNOTAVAIL,
			  "link=ud joins its group from an IPv4 address, and %s has none; run `ip "
			  "address add ADDRESS/LENGTH dev %s`, or name one with source=",
			  location->device,
			  location->interface[0] != '\0' ? location->interface : unnamed);
}

static int
bind_to_port(const struct verbs_port *port, struct verbs_ud_membership *membership)
{
	const struct verbs_location *location = &port->shared->location;
	struct sockaddr_in source = {.sin_family = AF_INET, .sin_addr = {membership->source}};
	int error = EADDRNOTAVAIL;

	membership->channel = rdma_create_event_channel();
	if (membership->channel == NULL ||
	    rdma_create_id(membership->channel, &membership->id, NULL, RDMA_PS_UDP) != 0)
		return VERBS_FAIL(port, device, verbs_errno(),
				  "link=ud needs librdmacm, which failed (%s); run `modprobe "
				  "rdma_ucm`, and let this user open /dev/infiniband/rdma_cm",
				  strerror(verbs_errno()));
	if (rdma_bind_addr(membership->id, (struct sockaddr *)&source) != 0)
		error = verbs_errno();
	else if (membership->id->verbs != NULL && membership->id->port_num == location->port &&
		 strcmp(ibv_get_device_name(membership->id->verbs->device), location->device) == 0)
		return 0;
	return VERBS_FAIL(port, device, error,
			  "cannot use %s on port %u of %s (%s); name an address of that port's "
			  "interface with source=, and give a container `--network host`",
			  inet_ntoa(source.sin_addr), location->port, location->device,
			  strerror(error));
}

bool
verbs_ud_has_event(const struct verbs_ud_membership *membership, int patience_ms)
{
	struct pollfd channel = {.fd = membership->channel->fd, .events = POLLIN};

	return TEMP_FAILURE_RETRY(poll(&channel, 1, patience_ms)) > 0;
}

/* Returns a positive errno. */
static int
ask_to_join(struct verbs_ud_membership *membership, struct sockaddr_in group)
{
	struct rdma_cm_event *event;
	int error = 0;

	if (rdma_join_multicast(membership->id, (struct sockaddr *)&group, NULL) != 0)
		return verbs_errno();
	membership->asked = group;
	if (!verbs_ud_has_event(membership, JOIN_PATIENCE_MS))
		return ETIMEDOUT;
	if (rdma_get_cm_event(membership->channel, &event) != 0)
		return verbs_errno();
	if (event->event != RDMA_CM_EVENT_MULTICAST_JOIN)
		error = event->status < 0 ? -event->status : EPROTO;
	membership->group = event->param.ud.ah_attr;
	rdma_ack_cm_event(event);
	return error;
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

int
verbs_ud_listen(struct verbs_port *port, struct ibv_qp *qp)
{
	struct verbs_ud *ud = VERBS_UD(port);
	const struct ibv_ah_attr *group = &ud->membership.group;
	int error = ud->membership.id != NULL && qp != NULL
			    ? ibv_attach_mcast(qp, &group->grh.dgid, group->dlid)
			    : 0;

	if (error != 0)
		return VERBS_TRY(port, queue, "attach a queue to the group", error);
	if (ud->membership.id != NULL)
		VERBS_DESTROY(ibv_detach_mcast, ud->listener, &group->grh.dgid, group->dlid);
	ud->listener = qp;
	return 0;
}

void
verbs_ud_announce(struct verbs_port *port)
{
	struct verbs_ud *ud = VERBS_UD(port);
	struct verbs_ud_segment *segment = ud->segment;
	uint32_t tag =
		VERBS_UD_VERSION | (ud->epoch++ << VERBS_UD_EPOCH_SHIFT & VERBS_UD_EPOCH_MASK);

	tag |= ud->listener != NULL ? ud->listener->qp_num : 0;
	tag |= verbs_queue_count(port, VERBS_RX) > 1 ? VERBS_UD_SEVERAL : 0;
	/* After a start no frame is under way, and the old numbers may be another port's. */
	VERBS_WRITE(segment->former_self, port->started ? segment->self : 0);
	VERBS_WRITE(segment->self, VERBS_UD_ORIGIN(rte_cpu_to_be_32(tag), ud->address));
	/* Only now: a frame that left with a false address of ours would be heard. */
	VERBS_WRITE(segment->open, ud->link_up && ud->membership.id != NULL);
	verbs_ud_tell(port, &segment->stations[segment->group], VERBS_UD_HELLO);
}

/* Exchanges the port's membership for this one, whose station is ready. */
static int
adopt(struct verbs_port *port, struct verbs_ud_membership *membership, size_t station)
{
	struct verbs_ud *ud = VERBS_UD(port);
	const struct ibv_ah_attr *group = &ud->membership.group;
	int ret;

	VERBS_LOCK(&port->lock);
	verbs_link_refresh(port);
	verbs_ud_listen(port, NULL);
	RTE_SWAP(*membership, ud->membership);
	ret = verbs_ud_listen(port, port->started ? port->slots[VERBS_RX][0].qp : NULL);
	VERBS_WRITE(ud->segment->group, station);
	/* Their address handles may name a GID that has gone. */
	for (size_t i = 0; i < VERBS_UD_STATIONS; i++) {
		if (i != station)
			verbs_ud_retire(ud, i);
	}
	ud->address = port->ethernet ? ud->membership.source : ud->lid | group->src_path_bits;
	if (port->ethernet)
		ud->segment->ipv4_at = group->grh.dgid.raw[0] == 0 ? V2_SOURCE_AT : V1_SOURCE_AT;
	if (port->started)
		verbs_ud_announce(port);
	return ret;
}

int
verbs_ud_join(struct verbs_port *port, bool trial)
{
	const struct sockaddr_in group = {.sin_family = AF_INET,
					  .sin_addr = {htonl(port->shared->args.group)}};
	struct verbs_ud *ud = VERBS_UD(port);
	struct verbs_ud_membership membership = {0};
	size_t station = ud->segment->group == 0;
	int ret = ud->notes[station].taken ? -EAGAIN : find_source(port, &membership.source);

	if (ret == 0 && (!trial || ud->link_up))
		ret = bind_to_port(port, &membership);
	if (ret == 0 && !trial) {
		int error = ask_to_join(&membership, group)
				    ?: verbs_ud_make_station(port, station, &membership.group,
							     VERBS_UD_GROUP_QP);

		if (error != 0)
			ret = VERBS_FAIL(port, device, error,
					 "cannot join the group %s (%s); check that the interface "
					 "is up, and on InfiniBand that a subnet manager runs",
					 inet_ntoa(group.sin_addr), strerror(error));
		ret = ret ?: adopt(port, &membership, station);
	}
	verbs_ud_leave(&membership);
	return ret;
}
