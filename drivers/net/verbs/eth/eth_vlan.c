/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations on VLANs. */

#include "eth_link.h"

#define STRIP RTE_ETH_RX_OFFLOAD_VLAN_STRIP

static int
set_vlan_filter(struct rte_eth_dev *dev, uint16_t vlan, int on)
{
	uint64_t word = verbs_port_by_id(dev->data->port_id)->filters->vlans[vlan / 64];

	word = on ? word | RTE_BIT64(vlan % 64) : word & ~RTE_BIT64(vlan % 64);
	return VERBS_FILTERS_SET(dev, vlans[vlan / 64], &word);
}

/* Sets one queue apart from the port. With a negative index, has every queue follow the port. */
static int
strip(struct rte_eth_dev *dev, int index, bool on)
{
	VERBS_LOCK_PORT(port, dev);
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		struct verbs_queue_record *record = queue->record;
		int error = 0;

		if ((index >= 0 && index != queue->index) ||
		    !(port->shared->caps.rx_offloads & STRIP))
			continue;
		if (VERBS_STATE(queue) == VERBS_RUNNING && ((record->offloads & STRIP) != 0) != on)
			error = verbs_slot_strip_vlan(VERBS_RXQ(queue)->slot, on);
		if (error != 0)
			return VERBS_TRY(port, queue, "change VLAN stripping", error);
		record->own_offloads =
			(record->own_offloads & ~STRIP) | (index >= 0 && on ? STRIP : 0);
		record->denied_offloads = index >= 0 && !on ? STRIP : 0;
		verbs_queue_take_offloads(port, queue);
	}
	return 0;
}

VERBS_OP(void, set_queue_strip, (void)strip(dev, index, on != 0), uint16_t index, int on)

static int
set_vlan_offloads(struct rte_eth_dev *dev, int changed)
{
	uint64_t offloads = dev->data->dev_conf.rxmode.offloads;
	bool filter = (offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0;
	int ret = (changed & RTE_ETH_VLAN_STRIP_MASK) != 0 ? strip(dev, -1, offloads & STRIP) : 0;

	if (ret == 0 && (changed & RTE_ETH_VLAN_FILTER_MASK) != 0)
		ret = VERBS_FILTERS_SET(dev, by_vlan, &filter);
	return ret;
}

void
verbs_vlan_add_ops(struct eth_dev_ops *ops)
{
	ops->vlan_filter_set = set_vlan_filter;
	ops->vlan_strip_queue_set = set_queue_strip;
	ops->vlan_offload_set = set_vlan_offloads;
}
