/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver on the vdev bus: --vdev net_verbs0,dev=NAME. */

#include <bus_vdev_driver.h>

#include "bus/dma.h"
#include "bus/variable.h"
#include "ethdev/probe.h"

static int
vdev_probe(struct rte_vdev_device *vdev)
{
	return verbs_probe(&vdev->device, rte_vdev_device_args(vdev), VERBS_PROBE_FOR_USE);
}

static int
vdev_remove(struct rte_vdev_device *vdev)
{
	return verbs_remove(&vdev->device);
}

static int
vdev_dma_map(struct rte_vdev_device *vdev, void *address, uint64_t iova __rte_unused, size_t length)
{
	return verbs_dma_result(verbs_dma_map(&vdev->device, address, length));
}

static int
vdev_dma_unmap(struct rte_vdev_device *vdev, void *address, uint64_t iova __rte_unused,
	       size_t length)
{
	return verbs_dma_result(verbs_dma_unmap(&vdev->device, address, length));
}

static struct rte_vdev_driver verbs_vdev_driver = {
	.probe = vdev_probe,
	.remove = vdev_remove,
	.dma_map = vdev_dma_map,
	.dma_unmap = vdev_dma_unmap,
};

static void
check_variable_once(void *unused __rte_unused)
{
	static bool checked;

	if (!checked && rte_eal_process_type() == RTE_PROC_PRIMARY)
		verbs_variable_check();
	checked = true;
}

/* This bus's scan is the one call that a driver gets from every EAL, whatever cards there are. */
RTE_INIT(check_variable_at_start)
{
	rte_vdev_add_custom_scan(check_variable_once, NULL);
}

RTE_PMD_REGISTER_VDEV(net_verbs, verbs_vdev_driver);
RTE_PMD_REGISTER_KMOD_DEP(net_verbs, "* ib_uverbs");
RTE_PMD_REGISTER_PARAM_STRING(
	net_verbs, "dev=<name> port=<int> rings=direct|verbs link=eth|ud ptype=cqe|exact "
		   "vector=0|1 compress=0|1|basic|enhanced empw=0|1 tx_inline=<int> "
		   "inline_header=<int> end_padding=0|1 uncached_doorbell=0|1 blueflame=0|1 "
		   "drain_us=<int> prefetch=0|1 group=<ipv4> source=<ipv4> age_ms=<int> "
		   "wrong_checksum=bad|unknown steering=devx|verbs mini_cqe=hash|mark|headers "
		   "mprq=0|1 share_rx=0|1 queue_drops=0|1 real_time=0|1 late_us=<int>");
