/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/interrupts.h"
#include "device/log.h"
#include "ethdev/ethdev.h"
#include "queue/rxq.h"

int
verbs_interrupts_start(struct verbs_port *port)
{
	const uint16_t queues = verbs_queue_count(port, VERBS_RX);
	struct rte_intr_handle *handle;

	if (!port->dev->data->dev_conf.intr_conf.rxq || queues == 0)
		return 0;
	handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (handle == NULL || rte_intr_vec_list_alloc(handle, NULL, queues) != 0) {
		rte_intr_instance_free(handle);
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "set up Rx interrupts", -ENOMEM);
	}

	/* With this type the EAL leaves reading the descriptors to us. */
	rte_intr_type_set(handle, RTE_INTR_HANDLE_EXT);
	rte_intr_nb_efd_set(handle, queues);
	for (uint16_t i = 0; i < queues; i++) {
		rte_intr_vec_list_index_set(handle, i, RTE_INTR_VEC_RXTX_OFFSET + i);
		rte_intr_efds_index_set(handle, i, verbs_channel_fd(&port->queues->channels[i]));
	}
	verbs_ethdev_of(port)->rx_interrupts = handle;
	port->dev->intr_handle = handle;
	return 0;
}

/* It frees only the handle that it made: a bus may have put its own into the ethdev. */
void
verbs_interrupts_stop(struct verbs_port *port)
{
	struct verbs_ethdev *ethdev = verbs_ethdev_of(port);

	if (ethdev->rx_interrupts == NULL)
		return;
	rte_intr_free_epoll_fd(ethdev->rx_interrupts);
	rte_intr_vec_list_free(ethdev->rx_interrupts);
	rte_intr_instance_free(ethdev->rx_interrupts);
	ethdev->rx_interrupts = NULL;
	port->dev->intr_handle = NULL;
}

/* The device ignores an arming whose sequence number does not follow the events it has sent. */
static void
take_events(const struct verbs_port *port, uint16_t index)
{
	struct verbs_queue_obj *obj = port->queues->objs[VERBS_RX][index];
	const void *cq;

	while ((cq = verbs_channel_take_event(&port->queues->channels[index])) != NULL) {
		if (obj != NULL && obj->ops->owns(obj, cq))
			obj->cq_events++;
	}
}

int
verbs_rx_queue_intr_enable(struct rte_eth_dev *dev, uint16_t index)
{
	const struct verbs_port *port = verbs_port_of(dev);
	struct verbs_rxq *rxq = dev->data->rx_queues[index];
	struct verbs_queue *queue = &rxq->queue;

	if (!verbs_channel_is_open(&port->queues->channels[index]) ||
	    verbs_queue_is_hairpin(port, queue))
		return -ENOTSUP;
	if (!verbs_queue_may_burst(queue))
		return -EAGAIN;
	/* Without a buffer nothing completes, and only a burst posts new ones: do not sleep. */
	if (rxq->starved && verbs_rxq_outstanding(rxq) == 0)
		return -EAGAIN;
	take_events(port, index);
	return verbs_queue_path(port, queue)->ops->arm(queue, verbs_queue_obj_of(port, queue));
}

/* An arming cannot be withdrawn: at most one more event comes, which the next call takes. */
int
verbs_rx_queue_intr_disable(struct rte_eth_dev *dev, uint16_t index)
{
	const struct verbs_port *port = verbs_port_of(dev);

	if (!verbs_channel_is_open(&port->queues->channels[index]))
		return -ENOTSUP;
	take_events(port, index);
	return 0;
}
