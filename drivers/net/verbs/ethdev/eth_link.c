/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "datapath/mlx5/paths.h"
#include "datapath/verbs/paths.h"
#include "device/log.h"
#include "device/netdev.h"
#include "ethdev/devx_caps.h"
#include "ethdev/eth_caps.h"
#include "ethdev/eth_link.h"
#include "ethdev/hairpin.h"
#include "ethdev/rss.h"
#include "ethdev/speeds.h"
#include "flow/filters.h"
#include "flow/steering.h"
#include "obj/devx_rq.h"
#include "obj/qp.h"
#include "obj/wq.h"
#include "queue/queue_set.h"

struct eth_link {
	struct verbs_steering steering;
	int original_mtu; /* the interface's, if the port has changed that; else 0 */
	struct verbs_saved_speeds speeds;
};

static struct eth_link *
eth_link_of(const struct verbs_port *port)
{
	return port->link_state;
}

static int
check_port(const struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;
	const struct verbs_args *args = &port->shared->args;

	if (!port->ethernet) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "port %u of %s is InfiniBand; link=eth needs it switched to Ethernet "
			    "(`mstconfig set LINK_TYPE_P1=ETH`); or use link=ud",
			    location->port, location->device);
		return -ENOTSUP;
	}
	if (args->group != VERBS_DEFAULT_GROUP || args->source != 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "group and source are for link=ud; add that, or leave them out");
		return -EINVAL;
	}
	return 0;
}

/* Shows now, and not at start, whether this device and this user may send raw frames. */
static int
try_raw_queue(struct verbs_port *port, struct verbs_queue_obj **obj)
{
	const struct verbs_obj_attr smallest = {
		.direction = VERBS_TX,
		.wqes = 1,
		.sges = 1,
		.cq.size = 1,
	};
	int ret = verbs_raw_qp_try_create(port, &smallest, obj);

	if (ret == -EOPNOTSUPP || ret == -EINVAL) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "%s has no raw-packet queues, which link=eth needs; use link=ud",
			    port->shared->location.device);
		return -ENOTSUP;
	}
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "create a raw-packet queue", ret);
	return 0;
}

/* A ConnectX makes its GUID out of its MAC address, with two bytes put in the middle. */
static void
find_address(const struct verbs_port *port, struct rte_ether_addr *mac)
{
	const uint8_t *guid = (const uint8_t *)&port->device->attr.orig_attr.node_guid;

	if (verbs_netdev_mac(port->shared->location.interface, mac) == 0)
		return;
	memcpy(&mac->addr_bytes[0], &guid[0], 3);
	memcpy(&mac->addr_bytes[3], &guid[5], 3);
	if (!rte_is_valid_assigned_ether_addr(mac))
		rte_eth_random_addr(mac->addr_bytes);
}

static int
allocate_state(struct verbs_port *port, struct ibv_qp *raw_qp)
{
	struct eth_link *link = calloc(1, sizeof(*link));
	int ret;

	if (link == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "allocate the port", -ENOMEM);
	ret = verbs_steering_open(port, raw_qp, &link->steering);
	if (ret != 0) {
		free(link);
		return ret;
	}
	find_address(port, &link->steering.filters.unicast[0]);
	port->dev->data->mac_addrs[0] = link->steering.filters.unicast[0];
	port->link_state = link;
	return 0;
}

/* Says which frames the host keeps from the port, whatever its filters are. */
static void
note_limits(const struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;

	if (location->master_kind == VERBS_MASTER_NETVSC)
		verbs_log(
			VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
			"%s is a Hyper-V virtual function: multicast and the hypervisor's control "
			"frames go to %s, and never reach this port",
			location->device, location->master);
	if (location->behind_switch && port->shared->if_index == 0)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "%s has no interface in this network namespace, so the card will not "
			  "pass it added addresses, multicast or promiscuous traffic; move the "
			  "interface here",
			  location->device);
}

static const struct verbs_obj_ops *
choose_rx_obj(const struct verbs_caps *caps)
{
	if (caps->devx_rx)
		return &verbs_devx_rq_ops;
	return caps->rss_types != 0 ? &verbs_wq_ops : &verbs_raw_qp_ops;
}

static int
open_link(struct verbs_port *port)
{
	const int mtu = verbs_netdev_mtu(port->shared->location.interface);
	struct verbs_caps *caps = &port->shared->caps;
	struct verbs_queue_obj *trial;
	int ret;

	ret = check_port(port);
	if (ret != 0)
		return ret;
	ret = try_raw_queue(port, &trial);
	if (ret != 0)
		return ret;
	verbs_firmware_query(port);
	verbs_eth_find_caps(port, caps);
	ret = allocate_state(port, verbs_ibv_obj_of(trial)->qp);
	verbs_queue_obj_discard(trial);
	if (ret != 0)
		return ret;
	ret = verbs_devx_find_caps(port);
	if (ret != 0)
		return ret;

	note_limits(port);
	port->queues->obj_ops[VERBS_RX] = choose_rx_obj(caps);
	port->queues->obj_ops[VERBS_TX] = &verbs_raw_qp_ops;
	if (mtu > 0)
		port->dev->data->mtu = mtu;
	return verbs_rss_configure(port);
}

static void
close_link(struct verbs_port *port)
{
	char name[IF_NAMESIZE];
	const char *interface = verbs_port_interface(port, name);
	struct eth_link *link = eth_link_of(port);

	if (link->original_mtu != 0 && verbs_netdev_set_mtu(interface, link->original_mtu) != 0 &&
	    !verbs_port_removed(port))
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "cannot put the old MTU back; run `ip link set %s mtu %d` as root",
			  interface, link->original_mtu);
	verbs_speeds_restore(port, &link->speeds);
	verbs_steering_close(port);
	verbs_drops_close(port);
	verbs_clock_close(port);
	free(link);
}

/* ethdev's default is one frame of the MTU. */
static void
warn_of_small_lro(const struct verbs_port *port)
{
	const uint32_t size = port->dev->data->dev_conf.rxmode.max_lro_pkt_size;

	if (size < 2U * port->dev->data->mtu)
		verbs_log(VERBS_LOG_QUEUE, RTE_LOG_WARNING, port->name,
			  "LRO cannot merge full segments into %u bytes; raise max_lro_pkt_size",
			  size);
}

static int
configure(struct verbs_port *port)
{
	const uint64_t offloads = port->dev->data->dev_conf.rxmode.offloads;

	if ((offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0)
		warn_of_small_lro(port);
	verbs_steering_of(port)->filters.by_vlan = (offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0;
	return verbs_rss_configure(port);
}

/* The card takes its MTU from the kernel's interface. Close puts the old one back. */
static int
set_mtu(struct verbs_port *port, uint16_t mtu)
{
	char name[IF_NAMESIZE];
	const char *interface = verbs_port_interface(port, name);
	const int current = verbs_netdev_mtu(interface);
	struct eth_link *link = eth_link_of(port);
	int ret;

	if (port->shared->if_index == 0 || current == mtu)
		return 0;
	if (current < 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "cannot read the MTU of %s (%s); if it was moved or removed, probe the "
			    "port again",
			    port->shared->location.interface, strerror(-current));
		return current;
	}
	ret = verbs_netdev_set_mtu(interface, mtu);
	if (ret == 0) {
		if (link->original_mtu == 0)
			link->original_mtu = current;
		return 0;
	}

	/* Every configuration names an MTU, and a larger one serves it. Only a change must hold. */
	if (ret == -EPERM && current > mtu && mtu == port->dev->data->mtu) {
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
			  "%s keeps its MTU of %d, so frames beyond the port's %u may arrive",
			  interface, current, mtu);
		return 0;
	}
	if (ret != -EPERM) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "the kernel refuses an MTU of %u for %s (%s); `ip -details link show "
			    "%s` gives its limits",
			    mtu, interface, strerror(-ret), interface);
		return ret;
	}
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "cannot raise or lower the MTU of %s from %d to %u (%s); run `ip link set %s "
		    "mtu %u` as root first, or grant CAP_NET_ADMIN",
		    interface, current, mtu, strerror(-ret), interface, mtu);
	return ret;
}

static const struct verbs_filters *
get_filters(const struct verbs_port *port)
{
	return &verbs_steering_of(port)->filters;
}

static void
warn_of_address(const struct verbs_port *port, const char *interface)
{
	if (verbs_netdev_has_address(interface))
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "%s has an IP address, and the kernel gets none of its traffic while "
			  "this port runs; to share it, use rte_flow_isolate() (in testpmd, "
			  "--flow-isolate-all)",
			  interface);
}

static int
start(struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;
	char name[IF_NAMESIZE];
	int ret;

	if (verbs_port_receives(port) && !get_filters(port)->isolated) {
		warn_of_address(port, verbs_port_interface(port, name));
		if (location->master_kind == VERBS_MASTER_CARD_BOND)
			warn_of_address(port, location->own_interface);
		else
			warn_of_address(port, location->master);
	}
	ret = verbs_hairpins_start(port);
	if (ret != 0)
		return ret;
	ret = verbs_rss_leave_out_hairpins(port);
	if (ret != 0)
		return ret;
	ret = verbs_steering_start(port);
	if (ret != 0)
		return ret;
	return verbs_speeds_apply(port, &eth_link_of(port)->speeds);
}

static int
stop(struct verbs_port *port)
{
	const int ret = verbs_steering_stop(port);

	verbs_hairpins_stop(port);
	return ret;
}

const struct verbs_link verbs_eth_link = {
	.name = "eth",
	.datapaths[VERBS_RINGS_DIRECT] = &verbs_mlx5_datapath,
	.datapaths[VERBS_RINGS_VERBS] = &verbs_ibv_datapath,
	.open = open_link,
	.close = close_link,
	.configure = configure,
	.set_mtu = set_mtu,
	.get_filters = get_filters,
	.set_filters = verbs_filters_apply,
	.add_rx_queue = verbs_queue_rules_tell,
	.start = start,
	.stop = stop,
	.redirect = verbs_steering_redirect,
};
