/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes a port out of a --vdev, and unmakes it. */

#include <stdlib.h>
#include <unistd.h>

#include <bus_vdev_driver.h>
#include <ethdev_vdev.h>
#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_string_fns.h>

#include "verbs_events.h"
#include "verbs_log.h"
#include "verbs_port.h"
#include "verbs_ports.h"
#include "verbs_queue_setup.h"
#include "verbs_secondary.h"
#include "verbs_stats.h"
#include "verbs_txq.h"

bool verbs_probes_are_trials;

static const struct verbs_rings *const all_rings[VERBS_LINK_KINDS][VERBS_RINGS_KINDS] = {
	[VERBS_LINK_ETH] = {&verbs_direct_rings, &verbs_portable_rings},
	[VERBS_LINK_UD] = {&verbs_ud_direct_rings, &verbs_ud_portable_rings},
};

static const struct verbs_link *const all_links[VERBS_LINK_KINDS] = {
	[VERBS_LINK_ETH] = &verbs_eth_link,
	[VERBS_LINK_UD] = &verbs_ud_link,
};

/* Debian's DPDK loads net_mlx5 by itself, and the PCI bus is probed before this one. */
static void
warn_of_other_driver(const struct verbs_port *port)
{
	const char *pci = port->shared->location.pci;
	uint16_t id;

	RTE_ETH_FOREACH_DEV(id) {
		const struct rte_device *other = rte_eth_devices[id].device;

		if (pci[0] == '\0' || other == NULL || strcmp(rte_dev_name(other), pci) != 0)
			continue;
		VERBS_LOG(device, WARNING,
			  "%s: another driver has made port %u out of the same card, and the two "
			  "would share its traffic; add the EAL option `-b %s`, or `--no-pci`",
			  port->name, id, pci);
		return;
	}
}

static int
query_device(struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;
	struct ibv_port_attr attributes;
	int error = ibv_query_device_ex(port->context, NULL, &port->device);

	if (error != 0)
		return verbs_refused(verbs_log_device, port->name, "query the device", error);
	if (location->port > port->device.orig_attr.phys_port_cnt)
		return VERBS_FAIL(device, EINVAL, "%s: %s has no port %u; use port= from 1 to %u",
				  port->name, location->device, location->port,
				  port->device.orig_attr.phys_port_cnt);
	error = ibv_query_port(port->context, location->port, &attributes);
	if (error != 0)
		return verbs_refused(verbs_log_device, port->name, "query the port", error);
	port->link_layer = attributes.link_layer;
	port->shared->caps.clock_hz = port->device.hca_core_clock * 1000;
	rte_strlcpy(port->shared->caps.firmware, port->device.orig_attr.fw_ver,
		    sizeof(port->shared->caps.firmware));
	return 0;
}

static void
choose_operations(struct verbs_port *port)
{
	struct verbs_args *args = &port->shared->args;

	if (args->rings == VERBS_AUTO)
		args->rings = mlx5dv_is_supported(port->context->device) ? VERBS_RINGS_DIRECT
									 : VERBS_RINGS_VERBS;
	/* On Ethernet, link=ud would change who can hear the port. */
	if (args->link == VERBS_AUTO)
		args->link = port->link_layer == IBV_LINK_LAYER_ETHERNET ? VERBS_LINK_ETH
									 : VERBS_LINK_UD;
	port->rings = all_rings[args->link][args->rings];
	port->link = all_links[args->link];
}

static int
open_primary(struct verbs_port *port, const char *arguments)
{
	struct verbs_shared *shared = port->shared;
	struct rte_eth_dev_data *data = port->dev->data;
	int ret = verbs_args_parse(port->name, arguments, &shared->args);

	if (ret != 0)
		return ret;
	port->context = verbs_locate_and_open(port->name, &shared->args, &shared->location);
	if (port->context == NULL)
		return -errno;
	port->command_fd = port->context->cmd_fd;
	data->numa_node =
		shared->location.numa_node >= 0 ? shared->location.numa_node : SOCKET_ID_ANY;
	port->ring_socket = data->numa_node;
	data->dev_flags |= RTE_ETH_DEV_INTR_LSC | RTE_ETH_DEV_INTR_RMV |
			   RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS | RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE;
	data->mac_addrs = rte_zmalloc("net_verbs MACs", VERBS_MAX_MACS * RTE_ETHER_ADDR_LEN, 0);
	if (data->mac_addrs == NULL)
		return verbs_refused(verbs_log_device, port->name, "allocate the port", ENOMEM);
	ret = query_device(port);
	if (ret != 0)
		return ret;
	port->pd = ibv_alloc_pd(port->context);
	if (port->pd == NULL)
		return verbs_refused(verbs_log_device, port->name, "allocate a protection domain",
				     verbs_errno());
	choose_operations(port);
	ret = port->rings->open(port);
	if (ret == 0)
		ret = port->link->open(port);
	if (ret == 0)
		ret = port->rings->settle(port);
	if (ret == 0)
		ret = verbs_memory_open(port);
	if (ret == 0)
		ret = verbs_events_open(port);
	if (ret != 0)
		return ret;
	verbs_stats_open(port);
	verbs_secondary_serve();
	warn_of_other_driver(port);
	return 0;
}

static int
open_secondary(struct verbs_port *port)
{
	choose_operations(port);
	return verbs_secondary_attach(port);
}

static void
close_primary(struct verbs_port *port)
{
	verbs_events_close(port);
	if (port->link_state != NULL) {
		verbs_port_dismantle(port);
		port->link->close(port);
	}
	verbs_memory_close(port);
	VERBS_DESTROY(ibv_dealloc_pd, port->pd);
	if (port->context != NULL)
		ibv_close_device(port->context);
	/* Whatever the kernel refused to destroy went with the context. */
	verbs_queue_free_orphans(port);
}

int
verbs_port_close(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);

	if (port == NULL)
		return 0;
	verbs_ports_withdraw(port);
	if (port->primary) {
		close_primary(port);
	} else {
		verbs_memory_close(port);
		if (port->command_fd >= 0)
			close(port->command_fd);
	}
	if (port->rings != NULL)
		port->rings->close(port);
	pthread_mutex_destroy(&port->memory.lock);
	pthread_mutex_destroy(&port->lock);
	/* ethdev looks at the operations once more before it lets the port go. */
	dev->dev_ops = &verbs_closed_ops;
	dev->process_private = NULL;
	free(port);
	return 0;
}

static struct verbs_port *
new_port(struct rte_eth_dev *dev)
{
	struct verbs_port *port = calloc(1, sizeof(*port));

	if (port == NULL)
		return NULL;
	port->dev = dev;
	port->shared = dev->data->dev_private;
	port->name = dev->data->name;
	port->id = dev->data->port_id;
	port->primary = rte_eal_process_type() == RTE_PROC_PRIMARY;
	port->command_fd = -1;
	pthread_mutex_init(&port->lock, NULL);
	pthread_mutex_init(&port->memory.lock, NULL);
	dev->process_private = port;
	return port;
}

static int
probe(struct rte_vdev_device *vdev)
{
	const char *name = rte_vdev_device_name(vdev);
	bool primary = rte_eal_process_type() == RTE_PROC_PRIMARY;
	struct rte_eth_dev *dev = primary ? rte_eth_vdev_allocate(vdev, sizeof(struct verbs_shared))
					  : rte_eth_dev_attach_secondary(name);
	struct verbs_port *port = dev != NULL ? new_port(dev) : NULL;
	int ret;

	if (port == NULL)
		ret = VERBS_FAIL(device, ENOMEM, "%s: %s", name,
				 primary ? "no memory or no free port number; give DPDK more "
					   "memory, or close a port"
					 : "the primary process has no such port; probe it there");
	else
		ret = primary ? open_primary(port, rte_vdev_device_args(vdev))
			      : open_secondary(port);
	if (ret != 0) {
		if (dev != NULL) {
			verbs_port_close(dev);
			rte_eth_dev_release_port(dev);
		}
		return ret;
	}
	dev->device = &vdev->device;
	dev->tx_pkt_prepare = verbs_tx_prepare;
	port->rings->install(port);
	verbs_ops_install(port);
	verbs_ports_publish(port);
	VERBS_LOG(device, INFO, "%s: port %u of %s, rings=%s, link=%s", name,
		  port->shared->location.port, port->shared->location.device, port->rings->name,
		  port->link->name);
	rte_eth_dev_probing_finish(dev);
	return 0;
}

static int
remove_port(struct rte_vdev_device *vdev)
{
	struct rte_eth_dev *dev = rte_eth_dev_allocated(rte_vdev_device_name(vdev));

	/* The application may have closed the port, and in a secondary the primary may have. */
	if (dev == NULL || dev->state == RTE_ETH_DEV_UNUSED)
		return 0;
	verbs_port_close(dev);
	return rte_eth_dev_release_port(dev);
}

static struct verbs_port *
primary_port_of(struct rte_vdev_device *vdev)
{
	const struct rte_eth_dev *dev = rte_eth_dev_allocated(rte_vdev_device_name(vdev));
	struct verbs_port *port = dev != NULL ? verbs_port_of(dev) : NULL;

	if (port != NULL && port->primary)
		return port;
	rte_errno = port != NULL ? ENOTSUP : ENODEV;
	return NULL;
}

static int
dma_map(struct rte_vdev_device *vdev, void *address, uint64_t iova __rte_unused, size_t length)
{
	struct verbs_port *port = primary_port_of(vdev);
	int ret;

	if (port == NULL)
		return -1;
	ret = verbs_memory_map(port, address, length);
	if (ret == 0)
		return 0;
	rte_errno = -ret;
	return -1;
}

static int
dma_unmap(struct rte_vdev_device *vdev, void *address, uint64_t iova __rte_unused, size_t length)
{
	struct verbs_port *port = primary_port_of(vdev);

	if (port == NULL)
		return -1;
	verbs_memory_unmap(port, address, length);
	return 0;
}

static struct rte_vdev_driver verbs_driver = {
	.probe = probe,
	.remove = remove_port,
	.dma_map = dma_map,
	.dma_unmap = dma_unmap,
};

RTE_PMD_REGISTER_VDEV(net_verbs, verbs_driver);
RTE_PMD_REGISTER_KMOD_DEP(net_verbs, "* ib_uverbs");
RTE_PMD_REGISTER_PARAM_STRING(net_verbs, "dev=<name> port=<int> rings=direct|verbs link=eth|ud "
					 "ptype=cqe|exact vector=0|1 compress=0|1 empw=0|1 "
					 "tx_inline=<int> inline_header=<int> drain_us=<int> "
					 "group=<ipv4> source=<ipv4> age_ms=<int>");
