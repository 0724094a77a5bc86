/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver on the PCI bus: -a ADDRESS,driver=verbs. */

#include <bus_pci_driver.h>

#include "bus/claim.h"
#include "bus/dma.h"
#include "ethdev/probe.h"

#define MELLANOX 0x15b3
#define FIRST_CONNECTX_4 0x1013 /* the lowest device ID that net_mlx5 takes */
#define CLASS_ETHERNET 0x020000
#define CLASS_INFINIBAND 0x020700

/* By class and not by device, so that a new card needs no new line. */
static const struct rte_pci_id ids[] = {
	{
		.class_id = CLASS_ETHERNET,
		.vendor_id = MELLANOX,
		.device_id = RTE_PCI_ANY_ID,
		.subsystem_vendor_id = RTE_PCI_ANY_ID,
		.subsystem_device_id = RTE_PCI_ANY_ID,
	},
	{
		.class_id = CLASS_INFINIBAND,
		.vendor_id = MELLANOX,
		.device_id = RTE_PCI_ANY_ID,
		.subsystem_vendor_id = RTE_PCI_ANY_ID,
		.subsystem_device_id = RTE_PCI_ANY_ID,
	},
	{.vendor_id = 0},
};

static int
pci_probe(struct rte_pci_driver *driver, struct rte_pci_device *pci)
{
	return verbs_claim_probe(&pci->device, &driver->driver,
				 pci->id.device_id >= FIRST_CONNECTX_4);
}

static int
pci_remove(struct rte_pci_device *pci)
{
	return verbs_claim_remove(&pci->device);
}

static int
pci_dma_map(struct rte_pci_device *pci, void *address, uint64_t iova __rte_unused, size_t length)
{
	return verbs_dma_result(verbs_dma_map(&pci->device, address, length));
}

static int
pci_dma_unmap(struct rte_pci_device *pci, void *address, uint64_t iova __rte_unused, size_t length)
{
	return verbs_dma_result(verbs_dma_unmap(&pci->device, address, length));
}

static struct rte_pci_driver verbs_pci_driver = {
	.driver.name = "net_verbs",
	.probe = pci_probe,
	.remove = pci_remove,
	.dma_map = pci_dma_map,
	.dma_unmap = pci_dma_unmap,
	.id_table = ids,
	/* Or the bus would refuse in our name what net_mlx5 probes again for: its representors. */
	.drv_flags = RTE_PCI_DRV_PROBE_AGAIN,
};

/* Drivers are asked in the order in which they registered, and net_mlx5 passes nothing on. */
RTE_INIT(register_ahead_of_net_mlx5)
{
	struct rte_pci_driver *other = &verbs_pci_driver;

	rte_pci_register(&verbs_pci_driver);
	while (other != NULL && strcmp(other->driver.name, "mlx5_pci") != 0)
		other = VERBS_EARLIER_BUS_DRIVER(other, rte_pci_driver);
	if (other != NULL) {
		rte_pci_unregister(other);
		rte_pci_register(other);
	}
}
