/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens, starts and stops a UD link. */

#include <rte_jhash.h>
#include <rte_malloc.h>
#include <rte_random.h>

#include "ud_link.h"

#define MAX_DATAGRAM 4096
/* What Linux keeps of an interface's MTU for RoCE's headers (iboe_get_mtu); Soft-RoCE keeps 80. */
#define ROCE_OVERHEAD 96

static void
observe(struct verbs_port *port, const struct ibv_port_attr *attributes, bool up)
{
	struct verbs_ud *ud = VERBS_UD(port);
	uint16_t max_frame = RTE_MIN(128U << attributes->active_mtu, MAX_DATAGRAM);

	/* The thread must not take a change back for no change. */
	if (max_frame != ud->segment->max_frame)
		ud->interface_mtu = 0;
	ud->link_up = up;
	ud->lid = attributes->lid;
	VERBS_WRITE(ud->segment->max_frame, max_frame);
	VERBS_WRITE(ud->segment->open, up && ud->membership.id != NULL);
}

static int
set_mtu(struct verbs_port *port, uint16_t mtu)
{
	const struct verbs_location *location = &port->shared->location;
	const struct verbs_ud *ud = VERBS_UD(port);
	unsigned int needed = rte_align32pow2(mtu + VERBS_FRAME_OVERHEAD);
	char remedy[96] = "have the subnet manager raise that";

	verbs_link_refresh(port);
	/* An InfiniBand port has no MTU to speak of until a subnet manager has set it up. */
	if (needed <= ud->segment->max_frame || (!ud->link_up && !port->ethernet))
		return 0;
	if (port->ethernet)
		snprintf(remedy, sizeof(remedy),
			 "run `ip link set %s mtu %u` on every host of the group",
			 location->interface[0] != '\0' ? location->interface : "INTERFACE",
			 needed + ROCE_OVERHEAD);
	return VERBS_FAIL(port, device, EINVAL,
			  "an MTU of %u needs datagrams of %u bytes, but %s carries %u; %s, or use "
			  "an MTU of %u",
			  mtu, needed, location->device, ud->segment->max_frame, remedy,
			  ud->segment->max_frame - VERBS_FRAME_OVERHEAD);
}

/* A burst that reads along finds the addresses that stay, since their bytes do not change. */
static int
filter(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct verbs_ud_segment *segment = VERBS_UD(port)->segment;
	uint16_t count = VERBS_MAX_MACS;

	while (count != 0 && rte_is_zero_ether_addr(&wanted->unicast[count - 1]))
		count--;
	segment->filters = *wanted;
	segment->mac_count = count;
	return 0;
}

static void
find_capabilities(const struct verbs_port *port, struct verbs_caps *caps)
{
	const struct ibv_device_attr *device = &port->device.orig_attr;

	/* Whatever the fabric carries now, so that set_mtu() gets to name the remedy. */
	caps->max_mtu = MAX_DATAGRAM - VERBS_FRAME_OVERHEAD;
	caps->max_queues = VERBS_UD_MAX_QUEUES;
	caps->max_rx_segments = 1;
	caps->max_tx_segments = RTE_MIN(device->max_sge, VERBS_UD_TX_SEGMENTS);
	caps->tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (device->max_srq > 0 && device->max_srq_sge > 1) {
		caps->device_capabilities = RTE_ETH_DEV_CAPA_RXQ_SHARE;
		caps->rx_domain = rte_jhash(port->shared->location.device,
					    strlen(port->shared->location.device), 0);
	}
}

/* A receive WQE is an mbuf and the spill. Not every provider makes a QP for one direction alone. */
static bool
create(struct verbs_port *port, struct verbs_slot *slot, const struct verbs_shape *shape)
{
	struct ibv_qp_cap receive = {1, slot->srq ? 0 : shape->wqes, 1, slot->srq ? 0 : 2, 0};
	struct ibv_qp_cap send = {shape->wqes, 1, shape->segments, 1, 0};

	return verbs_slot_add_qp(port, slot, shape->direction == VERBS_RX ? receive : send, 0);
}

static int
open_link(struct verbs_port *port)
{
	const size_t buffers =
		sizeof(struct verbs_ud_segment) - offsetof(struct verbs_ud_segment, outbox);
	const struct verbs_shape mouth = {VERBS_TX, .wqes = VERBS_UD_MAILBOXES, .segments = 1};
	struct verbs_ud_segment *segment = rte_zmalloc("net_verbs segment", sizeof(*segment), 0);
	struct verbs_ud *ud = port->link_state = segment != NULL ? calloc(1, sizeof(*ud)) : NULL;
	int ret;

	if (ud == NULL) {
		rte_free(segment);
		return VERBS_TRY(port, device, "allocate the port", ENOMEM);
	}
	port->filters = &segment->filters;
	ud->segment = segment;
	ud->epoch = rte_rand();
	segment->learning = port->shared->args.age_ms != 0;
	find_capabilities(port, &port->shared->caps);
	/* Any number of ports may be on one device, and none is the kernel's interface. */
	rte_eth_random_addr(segment->filters.unicast[0].addr_bytes);
	port->dev->data->mac_addrs[0] = segment->filters.unicast[0];
	ud->mr = ibv_reg_mr(port->pd, segment->outbox, buffers, IBV_ACCESS_LOCAL_WRITE);
	if (ud->mr == NULL)
		return verbs_memory_refused(port, "the link's own buffers", buffers, verbs_errno());
	ret = VERBS_NEED(port, queue, "create a UD queue",
			 verbs_slot_add_cq(port, &ud->mouth, mouth.wqes) &&
				 create(port, &ud->mouth, &mouth));
	verbs_link_refresh(port);
	ret = ret ?: VERBS_NEED(port, device, "query the port", segment->max_frame != 0);
	/* While the link is down, the thread waits for it and joins then. */
	ret = ret ?: verbs_ud_join(port, verbs_probes_are_trials || !ud->link_up);
	return ret != 0 || verbs_probes_are_trials ? ret : verbs_ud_start_thread(port);
}

static void
close_link(struct verbs_port *port)
{
	struct verbs_ud *ud = VERBS_UD(port);

	verbs_ud_stop_thread(port);
	verbs_slot_destroy(&ud->mouth);
	for (size_t i = 0; i < VERBS_UD_STATIONS; i++)
		VERBS_DESTROY(ibv_destroy_ah, ud->segment->stations[i].ah);
	verbs_ud_leave(&ud->membership);
	VERBS_DESTROY(ibv_dereg_mr, ud->mr);
	rte_free(ud->segment);
	free(ud);
}

static int
start(struct verbs_port *port)
{
	int ret = verbs_ud_listen(port, port->slots[VERBS_RX][0].qp);

	if (ret == 0)
		verbs_ud_announce(port);
	return ret;
}

static void
stop(struct verbs_port *port)
{
	verbs_ud_listen(port, NULL);
}

static int
redirect(struct verbs_port *port, const struct verbs_slot *old)
{
	if (old->qp == VERBS_UD(port)->listener)
		return start(port);
	verbs_ud_announce(port);
	return 0;
}

static void
brief(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_ud_segment *segment = VERBS_UD(port)->segment;

	if (queue->direction == VERBS_RX) {
		VERBS_RXQ(queue)->segment = segment;
		VERBS_RXQ(queue)->lead = VERBS_UD_GRH;
		VERBS_RXQ(queue)->spill = (struct ibv_sge){
			(uintptr_t)segment->spill, VERBS_UD_SPILL, VERBS_UD(port)->mr->lkey};
	} else {
		VERBS_TXQ(queue)->segment = segment;
		VERBS_TXQ(queue)->max_frame = segment->max_frame;
	}
}

const struct verbs_link verbs_ud_link = {
	.name = "ud",
	.qkey = VERBS_UD_QKEY,
	.open = open_link,
	.close = close_link,
	.set_mtu = set_mtu,
	.filter = filter,
	.observe = observe,
	.create = create,
	.start = start,
	.stop = stop,
	.redirect = redirect,
	.brief = brief,
};
