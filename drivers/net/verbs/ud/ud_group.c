/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's place in its multicast group, which librdmacm gets from the kernel. */

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include "ud_link.h"
#include "verbs_events.h"
#include "verbs_log.h"
#include "verbs_netdev.h"

#define JOIN_PATIENCE_MS 10000
#define MAX_GIDS 256
#define IPV4_IN_GID 12
/* In the GRH's space, RoCE v2 has an IPv4 header at the end, and RoCE v1 a GRH. */
#define V2_SOURCE_AT 32
#define V1_SOURCE_AT (offsetof(struct ibv_grh, sgid) + IPV4_IN_GID)

/* The lowest, since hosts order their tables differently. */
static void
find_lowest_gid(const struct verbs_port *port, struct in_addr *source)
{
	struct ibv_gid_entry entry;

	for (uint32_t i = 0; i < MAX_GIDS; i++) {
		int error =
			ibv_query_gid_ex(port->context, port->shared->location.port, i, &entry, 0);
		struct in6_addr gid;

		if (error != 0 && error != ENODATA)
			break;
		memcpy(&gid, &entry.gid, sizeof(gid));
		if (error == 0 && IN6_IS_ADDR_V4MAPPED(&gid) &&
		    ntohl(gid.s6_addr32[3]) - 1 < ntohl(source->s_addr) - 1)
			source->s_addr = gid.s6_addr32[3];
	}
}

/* Only the address is ours to choose: the kernel picks its GID of the type that groups use. */
int
verbs_ud_find_source(const struct verbs_port *port, struct in_addr *source)
{
	const struct verbs_location *location = &port->shared->location;

	source->s_addr = htonl(port->shared->args.source);
	if (source->s_addr == 0 && verbs_netdev_ipv4(location->interface, &source->s_addr) != 0)
		find_lowest_gid(port, source);
	if (source->s_addr != 0)
		return 0;
	return VERBS_FAIL(device, EADDRNOTAVAIL,
			  "%s: link=ud joins its group from an IPv4 address, and %s has none; run "
			  "`ip address add ADDRESS/LENGTH dev %s`, or name one with source=",
			  port->name, location->device,
			  location->interface[0] != '\0' ? location->interface
			  : port->link_layer == IBV_LINK_LAYER_ETHERNET
				  ? "INTERFACE"
				  : "ib0` after `modprobe ib_ipoib");
}

static int
bind_to_port(const struct verbs_port *port, struct verbs_ud_membership *membership)
{
	const struct verbs_location *location = &port->shared->location;
	struct sockaddr_in source = {.sin_family = AF_INET, .sin_addr = membership->source};
	char text[INET_ADDRSTRLEN];
	int error = 0;

	membership->channel = rdma_create_event_channel();
	if (membership->channel == NULL ||
	    rdma_create_id(membership->channel, &membership->id, NULL, RDMA_PS_UDP) != 0)
		return VERBS_FAIL(device, verbs_errno(),
				  "%s: link=ud needs librdmacm, which failed (%s); run `modprobe "
				  "rdma_ucm`, and let this user open /dev/infiniband/rdma_cm",
				  port->name, strerror(verbs_errno()));
	if (rdma_bind_addr(membership->id, (struct sockaddr *)&source) != 0)
		error = verbs_errno();
	else if (membership->id->verbs == NULL || membership->id->port_num != location->port ||
		 strcmp(ibv_get_device_name(membership->id->verbs->device), location->device) != 0)
		error = EADDRNOTAVAIL;
	if (error == 0)
		return 0;
	return VERBS_FAIL(device, error,
			  "%s: cannot use %s on port %u of %s (%s); name an address of that port's "
			  "interface with source=",
			  port->name, inet_ntop(AF_INET, &source.sin_addr, text, sizeof(text)),
			  location->port, location->device, strerror(error));
}

int
verbs_ud_try_source(const struct verbs_port *port)
{
	struct verbs_ud_membership membership = {0};
	int ret = verbs_ud_find_source(port, &membership.source);

	if (ret == 0 && verbs_ud_of(port)->link_up)
		ret = bind_to_port(port, &membership);
	verbs_ud_leave(&membership);
	return ret;
}

static bool
has_event(const struct verbs_ud_membership *membership, int patience_ms)
{
	struct pollfd channel = {.fd = membership->channel->fd, .events = POLLIN};

	return TEMP_FAILURE_RETRY(poll(&channel, 1, patience_ms)) > 0;
}

/* Any event after the join is an error, a new address or the device's removal. */
bool
verbs_ud_was_dropped(const struct verbs_ud_membership *membership)
{
	return membership->channel == NULL || has_event(membership, 0);
}

/* Returns a positive errno. */
static int
ask_to_join(const struct verbs_port *port, struct verbs_ud_membership *membership)
{
	struct sockaddr_in group = {.sin_family = AF_INET,
				    .sin_addr = {htonl(port->shared->args.group)}};
	struct rdma_cm_event *event;
	int error;

	if (rdma_join_multicast(membership->id, (struct sockaddr *)&group, NULL) != 0)
		return verbs_errno();
	membership->asked = group;
	if (!has_event(membership, JOIN_PATIENCE_MS))
		return ETIMEDOUT;
	if (rdma_get_cm_event(membership->channel, &event) != 0)
		return verbs_errno();
	error = event->status < 0 ? -event->status : EPROTO;
	if (event->event == RDMA_CM_EVENT_MULTICAST_JOIN) {
		membership->group = event->param.ud.ah_attr;
		error = 0;
	}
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
	struct verbs_ud *ud = verbs_ud_of(port);
	const struct ibv_ah_attr *group = &ud->membership.group;
	int error;

	if (ud->membership.id != NULL) {
		error = qp != NULL ? ibv_attach_mcast(qp, &group->grh.dgid, group->dlid) : 0;
		if (error != 0)
			return verbs_refused(verbs_log_queue, port->name,
					     "attach a queue to the group", error);
		for (int try = 0; ud->listener != NULL && try < VERBS_DESTROY_TRIES; try++) {
			if (verbs_is_gone(
				    ibv_detach_mcast(ud->listener, &group->grh.dgid, group->dlid)))
				break;
		}
	}
	ud->listener = qp;
	return 0;
}

void
verbs_ud_announce(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_segment *segment = ud->segment;
	uint32_t tag =
		VERBS_UD_VERSION | (ud->epoch++ << VERBS_UD_EPOCH_SHIFT & VERBS_UD_EPOCH_MASK);

	if (ud->listener != NULL)
		tag |= ud->listener->qp_num;
	if (verbs_queue_count(port, VERBS_RX) > 1)
		tag |= VERBS_UD_SEVERAL;
	/* After a start no frame is under way, and the old numbers may be another port's. */
	VERBS_UD_WRITE(segment->former_self, port->started ? segment->self : 0);
	VERBS_UD_WRITE(segment->self, verbs_ud_origin(rte_cpu_to_be_32(tag), ud->address));
	/* Only now: a frame that left with a false address of ours would be heard. */
	VERBS_UD_WRITE(segment->open, ud->link_up && ud->membership.id != NULL);
	verbs_ud_tell(port, &segment->stations[segment->group], VERBS_UD_HELLO);
}

/* Exchanges the port's membership for this one, whose station is ready. */
static int
adopt(struct verbs_port *port, struct verbs_ud_membership *membership, size_t station)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	const struct verbs_ud_membership joined = *membership;
	struct ibv_qp *listener;
	int ret;

	VERBS_LOCK(&port->lock);
	verbs_link_refresh(port);
	listener = port->started ? port->slots[VERBS_RX][0].qp : NULL;
	verbs_ud_listen(port, NULL);
	*membership = ud->membership;
	ud->membership = joined;
	ret = verbs_ud_listen(port, listener);
	VERBS_UD_WRITE(ud->segment->group, station);
	/* Their address handles may name a GID that has gone. */
	for (size_t i = 0; i < VERBS_UD_STATIONS; i++) {
		if (i != station)
			verbs_ud_retire(ud, i);
	}
	ud->address = ud->lid | joined.group.src_path_bits;
	if (port->link_layer == IBV_LINK_LAYER_ETHERNET) {
		ud->address = joined.source.s_addr;
		ud->segment->ipv4_at =
			joined.group.grh.dgid.raw[0] == 0 ? V2_SOURCE_AT : V1_SOURCE_AT;
	}
	if (port->started)
		verbs_ud_announce(port);
	return ret;
}

int
verbs_ud_join(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_membership membership = {0};
	size_t station = ud->segment->group == 0;
	char text[INET_ADDRSTRLEN];
	int ret =
		ud->notes[station].taken ? -EAGAIN : verbs_ud_find_source(port, &membership.source);
	int error;

	if (ret == 0)
		ret = bind_to_port(port, &membership);
	if (ret == 0) {
		error = ask_to_join(port, &membership);
		if (error == 0)
			error = verbs_ud_make_station(port, station, &membership.group,
						      VERBS_UD_GROUP_QP);
		ret = error == 0
			      ? adopt(port, &membership, station)
			      : VERBS_FAIL(device, error,
					   "%s: cannot join the group %s (%s); check that the "
					   "interface is up, and on InfiniBand that a subnet "
					   "manager runs",
					   port->name,
					   inet_ntop(AF_INET,
						     &(uint32_t){htonl(port->shared->args.group)},
						     text, sizeof(text)),
					   strerror(error));
	}
	verbs_ud_leave(&membership);
	return ret;
}
