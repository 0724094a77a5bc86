/* SPDX-License-Identifier: BSD-3-Clause */

#include <arpa/inet.h>
#include <unistd.h>

#include "queue/queue_set.h"
#include "rig_ud.h"
#include "ud/control.h"
#include "ud/rx.h"

#define PATIENCE_TICKS 200000
#define TICK_US 100
#define STRANGER_STATION 0x99

bool ud_protocol;

/* The linker sends the driver's calls here. */
__typeof__(verbs_ud_send_message) __real_verbs_ud_send_message, __wrap_verbs_ud_send_message;

void
__wrap_verbs_ud_send_message(struct verbs_port *sender, const struct verbs_ud_peer *peer,
			     enum verbs_ud_message_kind kind)
{
	if (ud_protocol)
		__real_verbs_ud_send_message(sender, peer, kind);
}

static struct verbs_ud *
state_of_link(void)
{
	return verbs_ud_of(verbs_port_by_id(port));
}

uint32_t
ud_qp(uint16_t port_id, uint16_t queue)
{
	struct verbs_port *owner = verbs_port_by_id(port_id);
	const struct verbs_queue_obj *obj;
	uint32_t number = MULTICAST_QP - 1;

	pthread_mutex_lock(&owner->lock);
	obj = owner->queues->objs[VERBS_RX][queue];
	if (obj != NULL)
		number = verbs_ibv_obj_of(obj)->qp->qp_num;
	pthread_mutex_unlock(&owner->lock);
	return number;
}

static void
name_station(uint8_t station, bool infiniband, uint8_t *mac, struct in6_addr *gid)
{
	memcpy(mac, (uint8_t[]){0x02, 0x56, 0x53, 0, 0, station}, ETH_ALEN);
	inet_pton(AF_INET6, infiniband ? "fe80::256:53ff:fe00:0" : "::ffff:192.0.2.0", gid);
	gid->s6_addr[15] = station;
}

int
ud_deliver(const struct peer *from, uint32_t qp, const void *payload, uint32_t length)
{
	static uint8_t frame[DATAGRAM_FRAME_MAX];
	const struct verbs_port *own = verbs_port_by_id(port);
	const struct verbs_ud_membership *membership = &state_of_link()->membership;
	const bool infiniband = !own->ethernet;
	const uint8_t station = ntohl(membership->source);
	struct datagram datagram = {
		.form = !infiniband    ? FORM_ROCE_IPV4
			: from->no_grh ? FORM_IB_LOCAL
				       : FORM_IB_GLOBAL,
		.destination_lid = station,
		.source_lid = infiniband ? from->station : ROCE_FIRST_SOURCE_PORT,
		.hop_limit = 1,
		.destination_qp = qp,
		.source_qp = 0x777,
		.qkey = 0x01234567,
		.has_immediate = !from->no_immediate,
		.immediate = from->tag,
		.payload = payload,
		.length = length,
	};

	name_station(from->station, infiniband, datagram.source_mac, &datagram.source);
	name_station(station, infiniband, datagram.destination_mac, &datagram.destination);
	if (infiniband)
		memcpy(&datagram.destination.s6_addr[8], &own->device->attr.orig_attr.node_guid, 8);
	if (qp == MULTICAST_QP) {
		datagram.destination_mac[0] |= RTE_ETHER_GROUP_ADDR;
		datagram.destination_lid = membership->group.dlid;
		memcpy(&datagram.destination, &membership->group.grh.dgid, sizeof(struct in6_addr));
	}
	return verbs_sim_inject(
		nic, &(struct verbs_sim_frame){frame, datagram_build(&datagram, frame)}, 1);
}

bool
ud_take(struct datagram *datagram)
{
	static uint8_t frame[DATAGRAM_FRAME_MAX];
	ssize_t length = verbs_sim_take_sent(nic, frame, sizeof(frame));

	assert_true(length == 0 || datagram_parse(datagram, frame, length));
	return length != 0;
}

void
ud_settle(void)
{
	const struct verbs_ud_tables *tables = state_of_link()->tables;
	bool busy = true;

	for (int tick = 0; busy && tick < PATIENCE_TICKS; tick++) {
		usleep(TICK_US);
		busy = false;
		for (size_t i = 0; i < VERBS_UD_MAILBOXES; i++)
			busy |= (verbs_ud_mailbox_state(&tables->senders[i]) |
				 verbs_ud_mailbox_state(&tables->messages[i])) != VERBS_UD_EMPTY;
	}
	assert_false(busy);
}

/* Tried twice, since a test may have the first address handle fail. */
static void
introduce_stranger(void)
{
	struct verbs_ud_tables *tables = state_of_link()->tables;
	uint8_t datagram[VERBS_UD_GRH + RTE_ETHER_HDR_LEN] = {[VERBS_UD_GRH + 6] = 2,
							      [VERBS_UD_GRH + 11] = 0x99};
	const uint8_t *frame = &datagram[VERBS_UD_GRH];
	uint32_t address = tables->ipv4_at != 0 ? htonl(RTE_IPV4(192U, 0, 2, STRANGER_STATION))
						: STRANGER_STATION;
	size_t place;

	for (uint32_t qp = 0x100;
	     !ud_protocol && verbs_ud_find(tables, verbs_ud_mac(frame + 6), &place) == 0; qp++) {
		assert_true(qp < 0x102);
		verbs_ud_note_sender(tables, frame, verbs_ud_origin(htonl(TAG(qp)), address),
				     false);
		ud_settle();
	}
}

/* A flow goes to the queue that its number names. The sender has none, and is never learned. */
static int
inject(const struct verbs_sim_frame *frames, unsigned int count)
{
	const size_t source_port_at = RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr);
	int delivered = 0;

	for (const struct verbs_sim_frame *frame = frames; frame < frames + count; frame++) {
		const uint8_t *source_port = (const uint8_t *)frame->data + source_port_at;
		uint16_t flow = (source_port[0] << 8 | source_port[1]) - FRAME_SOURCE_PORT(0);
		uint16_t queue = flow % rte_eth_devices[port].data->nb_rx_queues;

		delivered += ud_deliver(&(struct peer){STRANGER_STATION, TAG(0), false, false},
					ud_qp(port, queue), frame->data, frame->length);
	}
	return delivered;
}

static ssize_t
take_sent(void *frame, size_t size)
{
	struct datagram datagram;

	if (!ud_take(&datagram))
		return 0;
	assert_true(datagram.length <= size && datagram.has_immediate);
	memcpy(frame, datagram.payload, datagram.length);
	return datagram.length;
}

/* librdmacm opens a context on each device that it meets, and keeps it for good. */
static void
prepare(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	int count;

	assert_non_null(channel);
	rdma_free_devices(rdma_get_devices(&count));
	rdma_destroy_event_channel(channel);
	assert_int_equal(verbs_sim_live_objects(), count);
}

const struct link ud_link = {
	.name = "ud",
	.rx_object = "qp",
	.inject = inject,
	.take_sent = take_sent,
	.prepare = prepare,
	.probed = introduce_stranger,
};
