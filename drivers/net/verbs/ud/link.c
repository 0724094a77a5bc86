/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_jhash.h>
#include <rte_malloc.h>
#include <rte_random.h>

#include "device/destroy.h"
#include "device/log.h"
#include "queue/queue_set.h"
#include "ud/control.h"
#include "ud/group.h"
#include "ud/link.h"
#include "ud/paths.h"
#include "ud/thread.h"

#define MAX_DATAGRAM 4096
/* What Linux keeps of an interface's MTU for RoCE's headers (iboe_get_mtu); Soft-RoCE keeps 80. */
#define ROCE_OVERHEAD 96

static void
note_link_status(struct verbs_port *port, const struct ibv_port_attr *attr, bool up)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	const uint16_t max_frame = RTE_MIN(128U << attr->active_mtu, (unsigned int)MAX_DATAGRAM);

	/* The thread must not take a change back for no change. */
	if (max_frame != verbs_ud_max_frame(ud->tables))
		ud->interface_mtu = 0;
	ud->link_was_read = true;
	ud->link_up = up;
	ud->lid = attr->lid;
	rte_atomic_store_explicit(&ud->tables->max_frame, max_frame, rte_memory_order_relaxed);
	verbs_ud_update_open(ud);
}

static const struct verbs_port_observer observer = {
	.link_status = note_link_status,
};

static int
set_mtu(struct verbs_port *port, uint16_t mtu)
{
	const struct verbs_location *location = &port->shared->location;
	const struct verbs_ud *ud = verbs_ud_of(port);
	const unsigned int needed = rte_align32pow2(mtu + VERBS_FRAME_OVERHEAD);
	char remedy[96] = "have the subnet manager raise that";
	const int ret = verbs_ud_read_link(port);
	unsigned int carried;

	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "query the port", ret);
	carried = verbs_ud_max_frame(ud->tables);
	if (needed <= carried)
		return 0;
	/* An InfiniBand port has no MTU to speak of until a subnet manager has set it up. */
	if (!port->ethernet && !ud->link_up)
		return 0;

	if (port->ethernet)
		snprintf(remedy, sizeof(remedy),
			 "run `ip link set %s mtu %u` on every host of the group",
			 location->interface[0] != '\0' ? location->interface : "INTERFACE",
			 needed + ROCE_OVERHEAD);
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "an MTU of %u needs datagrams of %u bytes, but %s carries %u; %s, or use an "
		    "MTU of %u",
		    mtu, needed, location->device, carried, remedy, carried - VERBS_FRAME_OVERHEAD);
	return -EINVAL;
}

static const struct verbs_filters *
get_filters(const struct verbs_port *port)
{
	return &verbs_ud_of(port)->tables->filters;
}

/* A burst that reads along finds the addresses that stay, since their bytes do not change. */
static int
set_filters(struct verbs_port *port, const struct verbs_filters *wanted)
{
	struct verbs_ud_tables *tables = verbs_ud_of(port)->tables;
	uint16_t count = VERBS_MAX_MACS;

	while (count != 0 && rte_is_zero_ether_addr(&wanted->unicast[count - 1]))
		count--;
	tables->filters = *wanted;
	tables->unicast_count = count;
	return 0;
}

static void
find_caps(const struct verbs_port *port, struct verbs_caps *caps)
{
	const struct ibv_device_attr *device = &port->device->attr.orig_attr;
	const char *device_name = port->shared->location.device;

	/* Whatever the fabric carries now, so that set_mtu() gets to name the remedy. */
	caps->max_mtu = MAX_DATAGRAM - VERBS_FRAME_OVERHEAD;
	caps->max_queues = VERBS_UD_MAX_QUEUES;
	caps->max_rx_segments = 1;
	caps->max_tx_segments = RTE_MIN(device->max_sge, VERBS_UD_TX_SEGMENTS);
	caps->tx_offloads = VERBS_UD_TX_OFFLOADS;
	if (device->max_srq > 0 && device->max_srq_sge >= VERBS_UD_RX_SGES) {
		caps->device_capabilities = RTE_ETH_DEV_CAPA_RXQ_SHARE;
		caps->rx_domain = rte_jhash(device_name, strlen(device_name), 0);
	}
}

static int
allocate_state(struct verbs_port *port)
{
	struct verbs_ud_tables *tables = rte_zmalloc("net_verbs UD tables", sizeof(*tables), 0);
	struct verbs_ud *ud = calloc(1, sizeof(*ud));

	if (tables == NULL || ud == NULL) {
		rte_free(tables);
		free(ud);
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "allocate the port", -ENOMEM);
	}
	ud->tables = tables;
	ud->epoch = rte_rand();
	ud->address_changes = verbs_events_address_changes(&port->device->events);
	tables->learning = port->shared->args.age_ms != 0;
	/* Any number of ports may be on one device, and none is the kernel's interface. */
	rte_eth_random_addr(tables->filters.unicast[0].addr_bytes);
	port->dev->data->mac_addrs[0] = tables->filters.unicast[0];
	port->link_state = ud;
	port->observer = &observer;
	return 0;
}

static int
register_buffers(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_buffers *buffers = &ud->tables->buffers;
	int ret;

	ud->buffers_mr =
		ibv_reg_mr(port->device->pd, buffers, sizeof(*buffers), IBV_ACCESS_LOCAL_WRITE);
	if (ud->buffers_mr != NULL)
		return 0;
	ret = verbs_errno();
	verbs_mr_log_refusal(port->name, "the link's own buffers", sizeof(*buffers), ret);
	return ret;
}

static int
enter_group(struct verbs_port *port)
{
	int ret;

	if (port->trial)
		return verbs_ud_check_join(port);
	/* While the link is down, the thread waits for it and joins then. */
	if (verbs_ud_of(port)->link_up)
		ret = verbs_ud_join(port);
	else
		ret = verbs_ud_check_join(port);
	if (ret != 0)
		return ret;
	return verbs_ud_start_thread(port);
}

static int
open_link(struct verbs_port *port)
{
	int ret;

	if (port->shared->args.steering == VERBS_STEERING_DEVX) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "steering=devx is for link=eth; with link=ud, leave it out");
		return -ENOTSUP;
	}
	if (port->shared->args.queue_drops == 1) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "queue_drops=1 is for link=eth; with link=ud, leave it out");
		return -ENOTSUP;
	}
	find_caps(port, &port->shared->caps);
	port->queues->obj_ops[VERBS_RX] = &verbs_ud_qp_ops;
	port->queues->obj_ops[VERBS_TX] = &verbs_ud_qp_ops;
	ret = allocate_state(port);
	if (ret != 0)
		return ret;
	ret = register_buffers(port);
	if (ret != 0)
		return ret;
	ret = verbs_ud_control_open(port);
	if (ret != 0)
		return ret;

	ret = verbs_ud_read_link(port);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "query the port", ret);
	return enter_group(port);
}

static void
close_link(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);

	verbs_ud_stop_thread(ud);
	verbs_ud_control_close(ud);
	for (size_t i = 0; i < VERBS_UD_PEERS; i++)
		verbs_destroy_ah(&ud->tables->peers[i].ah);
	verbs_ud_leave(&ud->membership);
	verbs_destroy_mr(&ud->buffers_mr);
	port->observer = NULL;
	rte_free(ud->tables);
	free(ud);
}

static int
start(struct verbs_port *port)
{
	int ret = verbs_ud_attach_to_group(port);

	if (ret != 0)
		return ret;
	verbs_ud_announce(port);
	return 0;
}

static int
redirect(struct verbs_port *port, const struct verbs_queue_obj *old)
{
	if (verbs_ibv_obj_of(old)->qp == verbs_ud_of(port)->group_qp)
		return start(port);
	verbs_ud_announce(port);
	return 0;
}

const struct verbs_link verbs_ud_link = {
	.name = "ud",
	.datapaths[VERBS_RINGS_DIRECT] = &verbs_ud_mlx5_datapath,
	.datapaths[VERBS_RINGS_VERBS] = &verbs_ud_ibv_datapath,
	.open = open_link,
	.close = close_link,
	.set_mtu = set_mtu,
	.get_filters = get_filters,
	.set_filters = set_filters,
	.start = start,
	.stop = verbs_ud_detach_from_group,
	.redirect = redirect,
};
