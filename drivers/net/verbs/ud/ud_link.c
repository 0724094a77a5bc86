/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens, starts and stops a UD link. */

#include <stdlib.h>

#include <rte_jhash.h>
#include <rte_malloc.h>
#include <rte_random.h>

#include "ud_link.h"
#include "ud_share.h"
#include "verbs_events.h"
#include "verbs_log.h"
#include "verbs_slot.h"

#define MAX_DATAGRAM 4096
/* What Linux keeps of an interface's MTU for RoCE's headers (iboe_get_mtu); Soft-RoCE keeps 80. */
#define ROCE_OVERHEAD 96

static void
observe(struct verbs_port *port, const struct ibv_port_attr *attributes, bool up)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	uint16_t max_frame = RTE_MIN(128U << attributes->active_mtu, MAX_DATAGRAM);

	/* The thread must not take a change back for no change. */
	if (max_frame != ud->segment->max_frame)
		ud->interface_mtu = 0;
	ud->link_up = up;
	ud->lid = attributes->lid;
	VERBS_UD_WRITE(ud->segment->max_frame, max_frame);
	VERBS_UD_WRITE(ud->segment->open, up && ud->membership.id != NULL);
}

static int
set_mtu(struct verbs_port *port, uint16_t mtu)
{
	const struct verbs_location *location = &port->shared->location;
	const struct verbs_ud *ud = verbs_ud_of(port);
	unsigned int needed = rte_align32pow2(mtu + VERBS_FRAME_OVERHEAD);
	unsigned int carried;

	verbs_link_refresh(port);
	carried = ud->segment->max_frame;
	/* An InfiniBand port has no MTU to speak of until a subnet manager has set it up. */
	if (needed <= carried || (!ud->link_up && port->link_layer != IBV_LINK_LAYER_ETHERNET))
		return 0;
	if (port->link_layer != IBV_LINK_LAYER_ETHERNET)
		return VERBS_FAIL(
			device, EINVAL,
			"%s: an MTU of %u needs datagrams of %u bytes, but %s carries %u; "
			"have the subnet manager raise that, or use an MTU of %u",
			port->name, mtu, needed, location->device, carried,
			carried - VERBS_FRAME_OVERHEAD);
	return VERBS_FAIL(
		device, EINVAL,
		"%s: an MTU of %u needs datagrams of %u bytes, but %s carries %u; run `ip "
		"link set %s mtu %u` on every host of the group, or use an MTU of %u",
		port->name, mtu, needed, location->device, carried,
		location->interface[0] != '\0' ? location->interface : "INTERFACE",
		needed + ROCE_OVERHEAD, carried - VERBS_FRAME_OVERHEAD);
}

/* A burst that reads along finds the addresses that stay, since their bytes do not change. */
static int
filter(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct verbs_ud_segment *segment = verbs_ud_of(port)->segment;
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
	caps->max_ring = rte_align32prevpow2(RTE_MIN(device->max_qp_wr, VERBS_MAX_RING));
	caps->max_rx_segments = 1;
	caps->max_tx_segments = RTE_MIN(device->max_sge, VERBS_UD_TX_SEGMENTS);
	caps->tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (device->max_srq > 0 && device->max_srq_sge > 1) {
		caps->device_capabilities = RTE_ETH_DEV_CAPA_RXQ_SHARE;
		caps->rx_domain = rte_jhash(port->shared->location.device,
					    strlen(port->shared->location.device), 0);
	}
}

static int
open_link(struct verbs_port *port)
{
	struct rte_eth_dev_data *data = port->dev->data;
	struct verbs_ud *ud = calloc(1, sizeof(*ud));
	struct verbs_ud_segment *segment =
		rte_zmalloc("net_verbs segment", sizeof(*segment), RTE_CACHE_LINE_SIZE);
	struct in_addr source;
	int ret;

	if (ud == NULL || segment == NULL) {
		free(ud);
		rte_free(segment);
		return verbs_refused(verbs_log_device, port->name, "allocate the port", ENOMEM);
	}
	port->link_state = ud;
	port->filters = &segment->filters;
	ud->segment = segment;
	ud->epoch = rte_rand();
	segment->learning = port->shared->args.age_ms != 0;
	find_capabilities(port, &port->shared->caps);
	/* Any number of ports may be on one device, and none is the kernel's interface. */
	rte_eth_random_addr(data->mac_addrs[0].addr_bytes);
	segment->filters.unicast[0] = data->mac_addrs[0];
	ud->mr = ibv_reg_mr(port->pd, segment->outbox,
			    sizeof(*segment) - offsetof(struct verbs_ud_segment, outbox),
			    IBV_ACCESS_LOCAL_WRITE);
	if (ud->mr == NULL)
		return verbs_memory_refused(port, "the link's own buffers",
					    sizeof(*segment) -
						    offsetof(struct verbs_ud_segment, outbox),
					    verbs_errno());
	segment->spill_key = ud->mr->lkey;
	ret = verbs_ud_open_mouth(port);
	verbs_link_refresh(port);
	if (ret == 0 && verbs_probes_are_trials)
		return verbs_ud_try_source(port);
	/* While the link is down, the thread waits for it and joins then. */
	if (ret == 0)
		ret = ud->link_up ? verbs_ud_join(port) : verbs_ud_find_source(port, &source);
	return ret != 0 ? ret : verbs_ud_start_thread(port);
}

static void
close_link(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);

	verbs_ud_stop_thread(port);
	verbs_slot_destroy(&ud->mouth);
	for (size_t i = 0; i < VERBS_UD_STATIONS; i++)
		VERBS_DESTROY(ibv_destroy_ah, ud->segment->stations[i].ah);
	verbs_ud_leave(&ud->membership);
	VERBS_DESTROY(ibv_dereg_mr, ud->mr);
	rte_free(ud->segment);
	free(ud);
	port->link_state = NULL;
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
	if (old->qp == verbs_ud_of(port)->listener)
		return start(port);
	verbs_ud_announce(port);
	return 0;
}

static void
brief(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_ud_segment *segment = verbs_ud_of(port)->segment;

	if (queue->direction == VERBS_RX) {
		((struct verbs_rxq *)queue)->segment = segment;
		queue->record->fragile = true;
	} else {
		((struct verbs_txq *)queue)->segment = segment;
		((struct verbs_txq *)queue)->max_frame = segment->max_frame;
	}
}

static void
add_ops(const struct verbs_port *port, struct eth_dev_ops *ops)
{
	if (port->primary)
		verbs_filters_add_ops(ops);
}

const struct verbs_link verbs_ud_link = {
	.name = "ud",
	.open = open_link,
	.close = close_link,
	.configure = verbs_port_check_modes,
	.set_mtu = set_mtu,
	.filter = filter,
	.observe = observe,
	.start = start,
	.stop = stop,
	.redirect = redirect,
	.brief = brief,
	.shared_rx = &verbs_share_ops,
	.add_ops = add_ops,
	.ops = {[VERBS_RX] = &verbs_ud_rx_ops, [VERBS_TX] = &verbs_ud_tx_ops},
};
