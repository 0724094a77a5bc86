/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts: a completion channel for each queue, offered through rte_epoll. */

#include <fcntl.h>

#include "verbs_control.h"

int
verbs_interrupts_add_channel(struct verbs_port *port, struct verbs_slot *slot)
{
	if (!port->dev->data->dev_conf.intr_conf.rxq || slot->channel != NULL)
		return 0;
	slot->channel = ibv_create_comp_channel(port->context);
	return VERBS_NEED(port, queue, "create a completion channel",
			  slot->channel != NULL &&
				  fcntl(slot->channel->fd, F_SETFL, O_NONBLOCK) == 0);
}

int
verbs_interrupts_start(struct verbs_port *port)
{
	uint16_t queues = verbs_queue_count(port, VERBS_RX);
	struct rte_intr_handle *handle;

	if (!port->dev->data->dev_conf.intr_conf.rxq || queues == 0)
		return 0;
	port->dev->intr_handle = handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (handle == NULL || rte_intr_vec_list_alloc(handle, NULL, queues) != 0)
		return VERBS_TRY(port, queue, "set up Rx interrupts", ENOMEM);
	/* With this type the EAL leaves reading the descriptors to us. */
	rte_intr_type_set(handle, RTE_INTR_HANDLE_EXT);
	rte_intr_nb_efd_set(handle, queues);
	for (uint16_t i = 0; i < queues; i++) {
		rte_intr_vec_list_index_set(handle, i, RTE_INTR_VEC_RXTX_OFFSET + i);
		rte_intr_efds_index_set(handle, i, port->slots[VERBS_RX][i].channel->fd);
	}
	return 0;
}

void
verbs_interrupts_stop(struct verbs_port *port)
{
	if (port->dev->intr_handle == NULL)
		return;
	rte_intr_free_epoll_fd(port->dev->intr_handle);
	rte_intr_vec_list_free(port->dev->intr_handle);
	rte_intr_instance_free(port->dev->intr_handle);
	port->dev->intr_handle = NULL;
}

/* The device ignores an arming whose sequence number does not follow the events it has sent. */
static int
take_events(struct verbs_slot *slot)
{
	struct ibv_cq *cq;
	void *context;

	if (slot->channel == NULL)
		return -ENOTSUP;
	while (ibv_get_cq_event(slot->channel, &cq, &context) == 0) {
		ibv_ack_cq_events(cq, 1);
		slot->events += cq == slot->cq;
	}
	return 0;
}

/* Like a burst, these two run on the queue's own thread, and take no lock. */
static int
enable(struct rte_eth_dev *dev, uint16_t index)
{
	struct verbs_port *port = dev->process_private;
	struct verbs_rxq *rxq = dev->data->rx_queues[index];

	if (rxq->slot->channel == NULL)
		return -ENOTSUP;
	/* Without a buffer nothing completes, and only a burst posts new ones: do not sleep. */
	if (!VERBS_MAY_BURST(&rxq->queue) || (rxq->starved && rxq->posted == rxq->consumed))
		return -EAGAIN;
	return take_events(rxq->slot) ?: port->rings->arm(&rxq->queue, rxq->slot);
}

/* An arming cannot be withdrawn: at most one more event comes, which the next call takes. */
VERBS_OP(int, disable, take_events(VERBS_RXQ(dev->data->rx_queues[i])->slot), uint16_t i)

void
verbs_interrupts_add_ops(struct eth_dev_ops *ops)
{
	ops->rx_queue_intr_enable = enable;
	ops->rx_queue_intr_disable = disable;
}
