/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver on the auxiliary bus, for subfunctions: -a auxiliary:mlx5_core.sf.2,driver=verbs. */

#include <bus_auxiliary_driver.h>

#include "bus/claim.h"
#include "bus/dma.h"
#include "device/topology.h"
#include "ethdev/probe.h"

static int
auxiliary_probe(struct rte_auxiliary_driver *driver, struct rte_auxiliary_device *auxiliary)
{
	return verbs_claim_probe(&auxiliary->device, &driver->driver, true);
}

static int
auxiliary_remove(struct rte_auxiliary_device *auxiliary)
{
	return verbs_claim_remove(&auxiliary->device);
}

static int
auxiliary_dma_map(struct rte_auxiliary_device *auxiliary, void *address, uint64_t iova __rte_unused,
		  size_t length)
{
	return verbs_dma_result(verbs_dma_map(&auxiliary->device, address, length));
}

static int
auxiliary_dma_unmap(struct rte_auxiliary_device *auxiliary, void *address,
		    uint64_t iova __rte_unused, size_t length)
{
	return verbs_dma_result(verbs_dma_unmap(&auxiliary->device, address, length));
}

static struct rte_auxiliary_driver verbs_auxiliary_driver = {
	.driver.name = "net_verbs",
	.match = verbs_is_subfunction_name,
	.probe = auxiliary_probe,
	.remove = auxiliary_remove,
	.dma_map = auxiliary_dma_map,
	.dma_unmap = auxiliary_dma_unmap,
};

/* As on the PCI bus. */
RTE_INIT(register_ahead_of_net_mlx5)
{
	struct rte_auxiliary_driver *other = &verbs_auxiliary_driver;

	rte_auxiliary_register(&verbs_auxiliary_driver);
	while (other != NULL && strcmp(other->driver.name, "mlx5_auxiliary") != 0)
		other = VERBS_EARLIER_BUS_DRIVER(other, rte_auxiliary_driver);
	if (other != NULL) {
		rte_auxiliary_unregister(other);
		rte_auxiliary_register(other);
	}
}
