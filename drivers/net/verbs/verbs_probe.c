/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes a port out of a --vdev, and unmakes it. */

#include <unistd.h>

#include <ethdev_vdev.h>
#include <rte_malloc.h>

#include "verbs_control.h"

bool verbs_probes_are_trials;

/* The ports that are ready for visitors. */
static pthread_mutex_t ports_lock = PTHREAD_MUTEX_INITIALIZER;
static struct verbs_port *ports[RTE_MAX_ETHPORTS];

/* NULL withdraws a port, once its visitors have left. */
static void
publish(uint16_t id, struct verbs_port *port)
{
	VERBS_LOCK(&ports_lock);
	ports[id] = port;
}

int
verbs_ports_visit(unsigned long id, verbs_port_visitor *visit, void *argument)
{
	VERBS_LOCK(&ports_lock);
	return id < RTE_MAX_ETHPORTS && ports[id] != NULL ? visit(ports[id], argument) : -ENODEV;
}

bool
verbs_device_has(const struct verbs_port *port, const char *feature, bool present)
{
	if (!present)
		VERBS_LOG(port, device, NOTICE, "%s has no %s; the port does without",
			  port->shared->location.device, feature);
	return present;
}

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
		VERBS_LOG(port, device, WARNING,
			  "another driver has made port %u out of the same card, and the two would "
			  "share its traffic; add the EAL option `-b %s`, or `--no-pci`",
			  id, pci);
		return;
	}
}

/* Also decides the rings and the link, where the arguments leave them open. */
static int
query_device(struct verbs_port *port, struct verbs_shared *shared)
{
	const struct ibv_device_attr *device = &port->device.orig_attr;
	int error = ibv_query_device_ex(port->context, NULL, &port->device);
	struct ibv_port_attr attributes = {0};

	if (error != 0)
		return VERBS_TRY(port, device, "query the device", error);
	if (shared->location.port > device->phys_port_cnt)
		return VERBS_FAIL(port, device, EINVAL, "%s has no port %u; use port= from 1 to %u",
				  shared->location.device, shared->location.port,
				  device->phys_port_cnt);
	error = ibv_query_port(port->context, shared->location.port, &attributes);
	port->ethernet = attributes.link_layer == IBV_LINK_LAYER_ETHERNET;
	shared->caps.max_ring = rte_align32prevpow2(RTE_MIN(device->max_qp_wr, VERBS_MAX_RING));
	shared->caps.clock_hz = port->device.hca_core_clock * 1000;
	rte_strlcpy(shared->caps.firmware, device->fw_ver, sizeof(shared->caps.firmware));
	if (shared->args.rings == VERBS_AUTO)
		shared->args.rings = mlx5dv_is_supported(port->context->device) ? VERBS_RINGS_DIRECT
										: VERBS_RINGS_VERBS;
	/* On Ethernet, link=ud would change who can hear the port. */
	if (shared->args.link == VERBS_AUTO)
		shared->args.link = port->ethernet ? VERBS_LINK_ETH : VERBS_LINK_UD;
	return VERBS_TRY(port, device, "query the port", error);
}

static void
choose_operations(struct verbs_port *port, const struct verbs_args *args)
{
	static const struct verbs_rings *const rings[VERBS_LINK_KINDS][VERBS_RINGS_KINDS] = {
		[VERBS_LINK_ETH] = {&verbs_direct_rings, &verbs_portable_rings},
		[VERBS_LINK_UD] = {&verbs_ud_direct_rings, &verbs_ud_portable_rings},
	};

	port->rings = rings[args->link][args->rings];
	port->link = args->link == VERBS_LINK_ETH ? &verbs_eth_link : &verbs_ud_link;
}

static int
open_primary(struct verbs_port *port, const char *arguments)
{
	struct verbs_shared *shared = port->shared;
	struct rte_eth_dev_data *data = port->dev->data;
	struct verbs_args *args = &shared->args;
	int ret = verbs_args_parse(port->name, arguments, args);

	ret = ret ?: verbs_locate_and_open(port->name, args, &shared->location, &port->context);
	ret = ret ?: query_device(port, shared);
	port->pd = ret == 0 ? ibv_alloc_pd(port->context) : NULL;
	ret = ret ?: VERBS_NEED(port, device, "allocate a protection domain", port->pd != NULL);
	if (ret != 0)
		return ret;
	port->command_fd = port->context->cmd_fd;
	port->ring_socket = data->numa_node = RTE_MAX(shared->location.numa_node, SOCKET_ID_ANY);
	data->dev_flags |= RTE_ETH_DEV_INTR_LSC | RTE_ETH_DEV_INTR_RMV |
			   RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS | RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE;
	data->mac_addrs = rte_zmalloc("net_verbs MACs", VERBS_MAX_MACS * RTE_ETHER_ADDR_LEN, 0);
	if (data->mac_addrs == NULL)
		return VERBS_TRY(port, device, "allocate the port", ENOMEM);
	choose_operations(port, args);
	if (port->rings != &verbs_direct_rings &&
	    (args->vector == 1 || args->compress == 1 || args->empw == 1 || args->tx_inline != 0 ||
	     args->inline_header != VERBS_AUTO))
		return VERBS_FAIL(port, device, ENOTSUP,
				  "vector, compress, empw, tx_inline and inline_header are for "
				  "rings=direct on link=eth; with %s, leave them out",
				  args->rings == VERBS_RINGS_VERBS ? "rings=verbs" : "link=ud");
	ret = port->rings->open != NULL ? port->rings->open(port) : 0;
	ret = ret ?: port->link->open(port) ?: port->rings->settle(port);
	ret = ret ?: verbs_memory_open(port) ?: verbs_events_open(port);
	if (ret != 0)
		return ret;
	verbs_stats_missed(shared, true);
	verbs_secondary_serve(port);
	warn_of_other_driver(port);
	verbs_port_add_ops(&port->ops);
	verbs_queue_add_ops(&port->ops);
	verbs_filters_add_ops(&port->ops);
	verbs_interrupts_add_ops(&port->ops);
	return 0;
}

/* Gets the command descriptor, from which doorbell registers are mapped. */
static int
open_secondary(struct verbs_port *port)
{
	int ret = verbs_secondary_ask(port, &(struct verbs_request){.topic = VERBS_ASK_COMMAND_FD});

	if (ret < 0)
		return VERBS_FAIL(port, device, -ret,
				  "the primary process does not answer for this port (%s); start "
				  "it first, with the same --file-prefix",
				  strerror(-ret));
	port->command_fd = ret;
	choose_operations(port, &port->shared->args);
	verbs_secondary_add_ops(&port->ops);
	return 0;
}

/* Undoes a probe, however far it got. */
static int
close_port(struct rte_eth_dev *dev)
{
	static const struct eth_dev_ops none;
	struct verbs_port *port = dev->process_private;

	if (port == NULL)
		return 0;
	publish(port->id, NULL);
	verbs_events_close(port);
	if (port->link_state != NULL) {
		verbs_port_dismantle(port);
		port->link->close(port);
	}
	verbs_memory_close(port);
	VERBS_DESTROY(ibv_dealloc_pd, port->pd);
	if (port->context != NULL)
		ibv_close_device(port->context);
	else if (port->command_fd >= 0)
		close(port->command_fd);
	/* Whatever the kernel refused to destroy went with the context. */
	verbs_queue_free_orphans(port);
	if (port->rings != NULL && port->rings->close != NULL)
		port->rings->close(port);
	pthread_mutex_destroy(&port->memory.lock);
	pthread_mutex_destroy(&port->lock);
	/* ethdev looks at the operations once more before it lets the port go. */
	dev->dev_ops = &none;
	dev->process_private = NULL;
	free(port);
	return 0;
}

static int
open_port(struct rte_eth_dev *dev, struct rte_vdev_device *vdev, bool primary)
{
	struct verbs_port *port = dev != NULL ? calloc(1, sizeof(*port)) : NULL;
	int ret;

	if (port == NULL)
		return VERBS_FAIL(&vdev->device, device, ENOMEM, "%s",
				  primary ? "no memory or no free port number; give DPDK more "
					    "memory, or close a port"
					  : "the primary process has no such port; probe it there");
	dev->process_private = port;
	port->dev = dev;
	port->shared = dev->data->dev_private;
	port->name = dev->data->name;
	port->id = dev->data->port_id;
	port->primary = primary;
	port->command_fd = -1;
	pthread_mutex_init(&port->lock, NULL);
	pthread_mutex_init(&port->memory.lock, NULL);
	ret = primary ? open_primary(port, rte_vdev_device_args(vdev)) : open_secondary(port);
	if (ret != 0)
		return ret;
	dev->device = &vdev->device;
	dev->dev_ops = &port->ops;
	dev->rx_pkt_burst = port->rings->rx_burst;
	dev->tx_pkt_burst = port->rings->tx_burst;
	dev->tx_pkt_prepare = verbs_tx_prepare;
	dev->tx_descriptor_status = verbs_txq_status;
	port->ops.tx_done_cleanup = verbs_txq_cleanup;
	port->ops.dev_close = close_port;
	verbs_info_add_ops(&port->ops);
	verbs_stats_add_ops(&port->ops);
	if (port->link->add_ops != NULL)
		port->link->add_ops(port, &port->ops);
	port->rings->install(port);
	publish(port->id, port);
	VERBS_LOG(port, device, INFO, "port %u of %s, rings=%s, link=%s",
		  port->shared->location.port, port->shared->location.device, port->rings->name,
		  port->link->name);
	rte_eth_dev_probing_finish(dev);
	return 0;
}

static int
probe(struct rte_vdev_device *vdev)
{
	bool primary = rte_eal_process_type() == RTE_PROC_PRIMARY;
	struct rte_eth_dev *dev = primary ? rte_eth_vdev_allocate(vdev, sizeof(struct verbs_shared))
					  : rte_eth_dev_attach_secondary(vdev->device.name);
	int ret = open_port(dev, vdev, primary);

	if (ret != 0 && dev != NULL) {
		close_port(dev);
		rte_eth_dev_release_port(dev);
	}
	return ret;
}

static int
remove_port(struct rte_vdev_device *vdev)
{
	struct rte_eth_dev *dev = rte_eth_dev_allocated(vdev->device.name);

	/* The application may have closed the port, and in a secondary the primary may have. */
	if (dev == NULL || dev->state == RTE_ETH_DEV_UNUSED)
		return 0;
	return close_port(dev) ?: rte_eth_dev_release_port(dev);
}

static int
change_mapping(struct rte_vdev_device *vdev, void *address, size_t length, bool map)
{
	const struct rte_eth_dev *dev = rte_eth_dev_allocated(vdev->device.name);
	struct verbs_port *port = dev != NULL ? dev->process_private : NULL;
	int ret = port == NULL ? -ENODEV : !port->primary ? -ENOTSUP : 0;

	ret = ret ?: (map ? verbs_memory_map : verbs_memory_unmap)(port, address, length);
	if (ret != 0)
		rte_errno = -ret;
	return ret != 0 ? -1 : 0;
}

static int
dma_map(struct rte_vdev_device *vdev, void *address, uint64_t iova __rte_unused, size_t length)
{
	return change_mapping(vdev, address, length, true);
}

static int
dma_unmap(struct rte_vdev_device *vdev, void *address, uint64_t iova __rte_unused, size_t length)
{
	return change_mapping(vdev, address, length, false);
}

static struct rte_vdev_driver verbs_driver = {
	.probe = probe, .remove = remove_port, .dma_map = dma_map, .dma_unmap = dma_unmap};

RTE_PMD_REGISTER_VDEV(net_verbs, verbs_driver);
RTE_PMD_REGISTER_KMOD_DEP(net_verbs, "* ib_uverbs");
RTE_PMD_REGISTER_PARAM_STRING(net_verbs, "dev=<name> port=<int> rings=direct|verbs link=eth|ud "
					 "ptype=cqe|exact vector=0|1 compress=0|1 empw=0|1 "
					 "tx_inline=<int> inline_header=<int> drain_us=<int> "
					 "group=<ipv4> source=<ipv4> age_ms=<int>");
