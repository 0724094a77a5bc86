/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations on VLANs. */

#include "eth_link.h"
#include "verbs_log.h"
#include "verbs_queue_setup.h"

static int
set_vlan_filter(struct rte_eth_dev *dev, uint16_t vlan, int on)
{
	uint64_t word = verbs_eth_of(verbs_port_of(dev))->filters.vlans[vlan / 64];

	word = on ? word | RTE_BIT64(vlan % 64) : word & ~RTE_BIT64(vlan % 64);
	return verbs_filters_change(
		dev, offsetof(struct verbs_filters, vlans) + vlan / 64 * sizeof(word), &word,
		sizeof(word));
}

static int
strip_on_queue(struct verbs_port *port, uint16_t index, bool strip)
{
	const uint64_t offload = RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	struct verbs_queue *queue = verbs_queue_at(port, VERBS_RX, index);
	struct verbs_queue_record *record;
	int error = 0;

	if (queue == NULL)
		return 0;
	record = queue->record;
	if (verbs_queue_state(queue) == VERBS_RUNNING &&
	    ((record->offloads & offload) != 0) != strip)
		error = verbs_eth_strip_vlan(verbs_slot_of(port, queue), strip);
	if (error != 0)
		return verbs_refused(verbs_log_queue, port->name, "change VLAN stripping", error);
	record->own_offloads =
		strip ? record->own_offloads | offload : record->own_offloads & ~offload;
	record->denied_offloads = strip ? 0 : offload;
	verbs_queue_take_offloads(port, queue);
	return 0;
}

static void
set_queue_strip(struct rte_eth_dev *dev, uint16_t index, int on)
{
	struct verbs_port *port = verbs_port_of(dev);

	VERBS_LOCK(&port->lock);
	if ((port->shared->caps.rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0)
		strip_on_queue(port, index, on != 0);
}

static int
strip_on_port(struct verbs_port *port, bool strip)
{
	VERBS_LOCK(&port->lock);
	for (uint16_t i = 0; i < verbs_queue_count(port, VERBS_RX); i++) {
		int ret = strip_on_queue(port, i, strip);
		struct verbs_queue *queue = verbs_queue_at(port, VERBS_RX, i);

		if (ret != 0)
			return ret;
		/* From here on the queue follows the port again. */
		if (queue != NULL) {
			queue->record->own_offloads &= ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
			queue->record->denied_offloads = 0;
		}
	}
	return 0;
}

static int
set_vlan_offloads(struct rte_eth_dev *dev, int changed)
{
	uint64_t offloads = dev->data->dev_conf.rxmode.offloads;
	int ret = 0;

	if ((changed & RTE_ETH_VLAN_STRIP_MASK) != 0)
		ret = strip_on_port(verbs_port_of(dev),
				    (offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0);
	if (ret == 0 && (changed & RTE_ETH_VLAN_FILTER_MASK) != 0)
		ret = VERBS_FILTERS_SWITCH(dev, by_vlan,
					   (offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0);
	return ret;
}

void
verbs_eth_add_filter_ops(struct eth_dev_ops *ops)
{
	verbs_filters_add_ops(ops);
	ops->vlan_filter_set = set_vlan_filter;
	ops->vlan_strip_queue_set = set_queue_strip;
	ops->vlan_offload_set = set_vlan_offloads;
}
