/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_malloc.h>
#include <rte_string_fns.h>

#include "datapath/select.h"
#include "device/locate.h"
#include "device/log.h"
#include "device/mp.h"
#include "ethdev/eth_link.h"
#include "ethdev/ethdev.h"
#include "ethdev/events.h"
#include "ethdev/lifecycle.h"
#include "ethdev/ops.h"
#include "ethdev/probe.h"
#include "ethdev/registry.h"
#include "ethdev/secondary.h"
#include "ethdev/stats.h"
#include "ud/link.h"

static int
report_open(struct verbs_port *port __rte_unused, void *argument __rte_unused)
{
	return 0;
}

static bool
is_open(uint16_t port_id)
{
	return verbs_registry_visit(port_id, report_open, NULL) == 0;
}

/* Debian's DPDK loads net_mlx5 by itself, and its buses are probed before the vdev bus. */
static void
warn_of_other_driver(const struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;
	const bool on_pci = location->pci[0] != '\0';
	const char *name = on_pci ? location->pci : location->subfunction;
	uint16_t id;

	if (name[0] == '\0')
		return;
	RTE_ETH_FOREACH_DEV(id) {
		const struct rte_device *other = rte_eth_devices[id].device;

		if (other == NULL || strcmp(rte_dev_name(other), name) != 0 || is_open(id))
			continue;
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "another driver has made port %u out of the same card, and the two would "
			  "share its traffic; add the EAL option `-b %s%s`%s",
			  id, on_pci ? "" : "auxiliary:", name, on_pci ? ", or `--no-pci`" : "");
		return;
	}
}

static int
warn_if_on_same_port(struct verbs_port *other, void *argument)
{
	const struct verbs_port *port = argument;
	const struct verbs_location *location = &port->shared->location;

	if (other->shared->args.link != VERBS_LINK_ETH ||
	    other->shared->location.port != location->port ||
	    strcmp(other->shared->location.device, location->device) != 0)
		return 0;
	verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
		  "%s is on port %u of %s too, " VERBS_SAME_PORT_WARNING, other->name,
		  location->port, location->device);
	return 0;
}

/* With link=ud each port has its own address and queues, so any number may share a device. */
static void
warn_of_other_ports(struct verbs_port *port)
{
	if (port->shared->args.link != VERBS_LINK_ETH)
		return;
	for (unsigned int id = 0; id < RTE_MAX_ETHPORTS; id++)
		verbs_registry_visit(id, warn_if_on_same_port, port);
}

/* Also decides the link, if the arguments leave that open. */
static int
query_port(struct verbs_port *port)
{
	const struct ibv_device_attr_ex *device = &port->device->attr;
	const struct verbs_location *location = &port->shared->location;
	struct verbs_args *args = &port->shared->args;
	struct verbs_caps *caps = &port->shared->caps;
	struct ibv_port_attr attr;
	int ret;

	ret = ibv_query_port(port->device->context, location->port, &attr);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "query the port", ret);
	port->ethernet = attr.link_layer == IBV_LINK_LAYER_ETHERNET;
	/* On Ethernet, link=ud would change who can hear the port. */
	if (args->link == VERBS_AUTO)
		args->link = port->ethernet ? VERBS_LINK_ETH : VERBS_LINK_UD;
	if (args->link == VERBS_LINK_UD && location->switchdev && attr.gid_tbl_len == 0) {
		verbs_error(
			VERBS_LOG_DEVICE, port->name,
			"%s has no RoCE in switchdev mode, which link=ud needs; use link=eth, or "
			"one of its virtual functions or subfunctions",
			location->device);
		return -ENOTSUP;
	}

	caps->max_rx_ring =
		rte_align32prevpow2(RTE_MIN(device->orig_attr.max_qp_wr, VERBS_MAX_RING));
	caps->max_tx_ring = caps->max_rx_ring;
	caps->clock_hz = device->hca_core_clock * 1000;
	rte_strlcpy(caps->firmware, device->orig_attr.fw_ver, sizeof(caps->firmware));
	return 0;
}

static void
choose_link(struct verbs_port *port)
{
	static const struct verbs_link *const links[VERBS_LINK_KINDS] = {
		[VERBS_LINK_ETH] = &verbs_eth_link,
		[VERBS_LINK_UD] = &verbs_ud_link,
	};
	const struct verbs_args *args = &port->shared->args;

	port->link = links[args->link];
	port->queues->datapath = port->link->datapaths[args->rings];
}

static int
check_tuning(const struct verbs_port *port)
{
	const struct verbs_args *args = &port->shared->args;
	const struct {
		const char *key;
		bool is_given;
	} tunings[] = {
		{"vector", args->vector == 1},
		{"compress", args->compress != 0 && args->compress != VERBS_AUTO},
		{"mini_cqe", args->mini_cqe != VERBS_MINI_HASH},
		{"mprq", args->mprq == 1},
		{"share_rx", args->share_rx == 1},
		{"real_time", args->real_time == 1},
		{"empw", args->empw == 1},
		{"tx_inline", args->tx_inline != 0 && args->tx_inline != VERBS_AUTO},
		{"inline_header", args->inline_header != VERBS_AUTO},
		{"end_padding", args->end_padding == 1},
		{"uncached_doorbell", args->uncached_doorbell == 1},
		{"blueflame", args->blueflame == 1},
	};

	for (size_t i = 0; i < RTE_DIM(tunings); i++) {
		if (!tunings[i].is_given || port->queues->datapath->tunable)
			continue;
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "%s is for rings=direct on link=eth; with %s, leave it out",
			    tunings[i].key,
			    args->rings == VERBS_RINGS_VERBS ? "rings=verbs" : "link=ud");
		return -ENOTSUP;
	}
	return 0;
}

/* Also decides the rings, if the arguments leave them open. */
static int
get_device(struct verbs_port *port, const char *arguments)
{
	struct verbs_port_shared *shared = port->shared;
	struct verbs_device_request request = {
		.port_name = port->name,
		.device_name = shared->location.device,
		.raw_port = VERBS_NO_RAW_PORT,
	};
	int ret;

	ret = verbs_args_parse(port->name, arguments, &shared->args);
	if (ret != 0)
		return ret;
	ret = verbs_locate(port->name, &shared->args, &shared->location);
	if (ret != 0)
		return ret;
	shared->if_index = if_nametoindex(shared->location.interface);
	request.rings = shared->args.rings;
	request.uncached_doorbells = shared->args.uncached_doorbell == 1;
	request.shares_rx = shared->args.share_rx == 1;
	if (shared->args.link != VERBS_LINK_UD && !verbs_location_is_infiniband(&shared->location))
		request.raw_port = shared->location.port;
	ret = verbs_device_get(&request, &port->device);
	if (ret != 0)
		return ret;
	verbs_ethdev_of(port)->raw_port = request.raw_port;
	shared->args.rings = port->device->ops->rings;
	shared->device = port->device->shared;
	return 0;
}

static int
fill_ethdev_data(struct verbs_port *port)
{
	struct rte_eth_dev_data *data = port->dev->data;

	data->numa_node = RTE_MAX(port->shared->location.numa_node, SOCKET_ID_ANY);
	data->dev_flags |= RTE_ETH_DEV_INTR_LSC | RTE_ETH_DEV_INTR_RMV |
			   RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS | RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE;
	data->mac_addrs = rte_zmalloc("net_verbs MACs", VERBS_MAX_MACS * RTE_ETHER_ADDR_LEN, 0);
	if (data->mac_addrs == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "allocate the port", -ENOMEM);
	return 0;
}

static int
open_primary(struct verbs_port *port, const char *arguments)
{
	int ret;

	ret = get_device(port, arguments);
	if (ret != 0)
		return ret;
	ret = query_port(port);
	if (ret != 0)
		return ret;
	ret = fill_ethdev_data(port);
	if (ret != 0)
		return ret;
	choose_link(port);
	ret = check_tuning(port);
	if (ret != 0)
		return ret;

	verbs_port_place_rings(port, port->dev->data->numa_node);
	ret = port->link->open(port);
	if (ret != 0)
		return ret;
	ret = verbs_datapath_settle(port);
	if (ret != 0)
		return ret;
	ret = verbs_port_listen(port);
	if (ret != 0)
		return ret;

	verbs_stats_open(port);
	verbs_secondary_serve(port);
	warn_of_other_driver(port);
	warn_of_other_ports(port);
	return 0;
}

/* Gets the command descriptor, from which UARs are mapped. */
static int
open_secondary(struct verbs_port *port)
{
	struct verbs_mp_request request = {.topic = VERBS_MP_GET_COMMAND_FD, .port_id = port->id};
	const int command_fd = verbs_mp_ask(&request);

	if (command_fd < 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "the primary process does not answer for this port (%s); start it "
			    "first, with the same --file-prefix",
			    strerror(-command_fd));
		return command_fd;
	}
	port->device =
		verbs_device_attach(port->shared->args.rings, port->shared->device, command_fd);
	if (port->device == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "allocate the device", -ENOMEM);
	choose_link(port);
	return verbs_secondary_listen(port);
}

/* Returns whether the context was closed, and with it whatever the kernel refused to destroy. */
static bool
put_device(struct verbs_port *port)
{
	if (port->primary)
		verbs_mr_unmap_all(&port->device->mr_cache, port);
	return verbs_device_put(port->device, verbs_ethdev_of(port)->raw_port);
}

int
verbs_dev_close(struct rte_eth_dev *dev)
{
	static const struct eth_dev_ops no_ops;
	struct verbs_port *port = verbs_port_of(dev);

	if (port == NULL)
		return 0;
	verbs_registry_remove(port);
	if (port->device != NULL)
		verbs_events_unlisten(&port->device->events, &port->listener);
	verbs_port_cancel_alarms(port);
	if (port->link_state != NULL) {
		verbs_port_dismantle(port);
		port->link->close(port);
		/* Until its queues were gone, a burst on a shared one could raise another. */
		verbs_port_cancel_alarms(port);
	}
	verbs_uar_forget_all(port);
	if (port->device != NULL)
		verbs_queue_free_orphans(port, put_device(port));

	/* The application's callbacks may look at the port once more before ethdev lets it go. */
	dev->dev_ops = &no_ops;
	dev->process_private = NULL;
	pthread_mutex_destroy(&port->lock);
	free(verbs_ethdev_of(port));
	return 0;
}

static struct rte_eth_dev *
allocate_ethdev(const struct rte_device *device)
{
	struct rte_eth_dev *dev = rte_eth_dev_allocate(device->name);

	if (dev == NULL)
		return NULL;
	dev->data->dev_private = rte_zmalloc_socket(
		device->name, sizeof(struct verbs_ethdev_shared), 0, device->numa_node);
	if (dev->data->dev_private == NULL) {
		rte_eth_dev_release_port(dev);
		return NULL;
	}
	return dev;
}

/* If the primary has closed a port and given its number away, this process still has the old. */
static struct rte_eth_dev *
attach_ethdev(const struct rte_device *device)
{
	struct rte_eth_dev *dev = rte_eth_dev_attach_secondary(device->name);

	if (dev != NULL && is_open(dev->data->port_id))
		verbs_dev_close(dev);
	return dev;
}

/* A new ethdev, or in a secondary the primary's, with a port that is not open yet. Or NULL. */
static struct verbs_port *
allocate_port(struct rte_device *device, bool primary)
{
	struct verbs_ethdev *ethdev = calloc(1, sizeof(*ethdev));
	struct verbs_ethdev_shared *shared;
	struct verbs_port *port;
	struct rte_eth_dev *dev;

	if (ethdev == NULL)
		return NULL;
	if (primary)
		dev = allocate_ethdev(device);
	else
		dev = attach_ethdev(device);
	if (dev == NULL) {
		free(ethdev);
		return NULL;
	}

	shared = dev->data->dev_private;
	if (primary)
		shared->probed_at = rte_get_tsc_cycles();
	ethdev->probed_at = shared->probed_at;
	port = &ethdev->port;
	port->dev = dev;
	port->shared = &shared->port;
	port->name = dev->data->name;
	port->id = dev->data->port_id;
	port->primary = primary;
	port->queues = &ethdev->queues;
	pthread_mutex_init(&port->lock, NULL);
	verbs_port_init_alarms(port);
	dev->device = device;
	dev->process_private = port;
	return port;
}

static int
release(struct rte_eth_dev *dev)
{
	verbs_dev_close(dev);
	return rte_eth_dev_release_port(dev);
}

int
verbs_probe(struct rte_device *device, const char *arguments, enum verbs_probe_purpose purpose)
{
	const bool primary = rte_eal_process_type() == RTE_PROC_PRIMARY;
	struct verbs_port *port = allocate_port(device, primary);
	int ret;

	if (port == NULL) {
		if (primary)
			verbs_error(VERBS_LOG_DEVICE, device->name,
				    "no memory or no free port number; give DPDK more memory, or "
				    "close a port");
		else
			verbs_error(VERBS_LOG_DEVICE, device->name,
				    "the primary process has no such port; probe it there");
		return -ENOMEM;
	}
	port->trial = purpose == VERBS_PROBE_FOR_TRIAL;
	if (primary) {
		port->shared->claimed = purpose == VERBS_PROBE_FOR_CLAIM;
		ret = open_primary(port, arguments);
	} else {
		ret = open_secondary(port);
	}
	if (ret != 0) {
		release(port->dev);
		return ret;
	}

	port->dev->dev_ops = verbs_ops_for(port);
	verbs_datapath_install(port);
	verbs_registry_add(port);
	verbs_log(VERBS_LOG_DEVICE, RTE_LOG_INFO, port->name, "port %u of %s, rings=%s, link=%s",
		  port->shared->location.port, port->shared->location.device,
		  port->device->ops->name, port->link->name);
	rte_eth_dev_probing_finish(port->dev);
	return 0;
}

int
verbs_remove(struct rte_device *device)
{
	/*
	 * Not by name: that is gone once the primary has closed the port, but a secondary's stays.
	 */
	const uint16_t id = rte_eth_find_next_of(0, device);

	/* This process may have closed the port. */
	if (id == RTE_MAX_ETHPORTS)
		return 0;
	return release(&rte_eth_devices[id]);
}

bool
verbs_has_port(const struct rte_device *device)
{
	const uint16_t id = rte_eth_find_next_of(0, device);
	const struct verbs_ethdev_shared *shared;
	const struct rte_eth_dev *dev;

	if (id == RTE_MAX_ETHPORTS)
		return false;
	dev = &rte_eth_devices[id];
	if (verbs_port_of(dev) == NULL || strcmp(dev->data->name, device->name) != 0)
		return false;
	shared = dev->data->dev_private;
	return shared->probed_at == verbs_ethdev_of(verbs_port_of(dev))->probed_at;
}

/* Only the primary process can register memory. */
static int
find_primary_port(const struct rte_device *device, struct verbs_port **port)
{
	const struct rte_eth_dev *dev = rte_eth_dev_allocated(device->name);

	if (dev == NULL || verbs_port_of(dev) == NULL)
		return -ENODEV;
	*port = verbs_port_of(dev);
	if (!(*port)->primary)
		return -ENOTSUP;
	return 0;
}

int
verbs_dma_map(const struct rte_device *device, void *address, size_t length)
{
	struct verbs_port *port;
	int ret = find_primary_port(device, &port);

	if (ret != 0)
		return ret;
	return verbs_mr_map(&port->device->mr_cache, port, port->name, address, length);
}

int
verbs_dma_unmap(const struct rte_device *device, void *address, size_t length)
{
	struct verbs_port *port;
	int ret = find_primary_port(device, &port);

	if (ret != 0)
		return ret;
	verbs_mr_unmap(&port->device->mr_cache, port, !verbs_device_is_shared(port->device),
		       address, length);
	return 0;
}
