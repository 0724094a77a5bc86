/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>

#include <rte_interrupts.h>

#include "verbs_interrupts.h"
#include "verbs_log.h"
#include "verbs_rxq.h"

int
verbs_interrupts_add_channel(struct verbs_port *port, struct verbs_slot *slot)
{
	if (!port->dev->data->dev_conf.intr_conf.rxq || slot->channel != NULL)
		return 0;
	slot->channel = ibv_create_comp_channel(port->context);
	if (slot->channel == NULL || fcntl(slot->channel->fd, F_SETFL, O_NONBLOCK) != 0)
		return verbs_refused(verbs_log_queue, port->name, "create a completion channel",
				     verbs_errno());
	return 0;
}

int
verbs_interrupts_start(struct verbs_port *port)
{
	uint16_t queues = verbs_queue_count(port, VERBS_RX);
	struct rte_intr_handle *handle;

	if (!port->dev->data->dev_conf.intr_conf.rxq || queues == 0)
		return 0;
	handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	port->interrupts = handle;
	if (handle == NULL || rte_intr_vec_list_alloc(handle, NULL, queues) != 0)
		return verbs_refused(verbs_log_queue, port->name, "set up Rx interrupts", ENOMEM);
	/* With this type the EAL leaves reading the descriptors to us. */
	rte_intr_type_set(handle, RTE_INTR_HANDLE_EXT);
	rte_intr_nb_efd_set(handle, queues);
	for (uint16_t i = 0; i < queues; i++) {
		rte_intr_vec_list_index_set(handle, i, RTE_INTR_VEC_RXTX_OFFSET + i);
		rte_intr_efds_index_set(handle, i, port->slots[VERBS_RX][i].channel->fd);
	}
	port->dev->intr_handle = handle;
	return 0;
}

void
verbs_interrupts_stop(struct verbs_port *port)
{
	if (port->interrupts == NULL)
		return;
	port->dev->intr_handle = NULL;
	rte_intr_free_epoll_fd(port->interrupts);
	rte_intr_vec_list_free(port->interrupts);
	rte_intr_instance_free(port->interrupts);
	port->interrupts = NULL;
}

/* The device ignores an arming whose sequence number does not follow the events it has sent. */
static void
take_events(struct verbs_slot *slot)
{
	struct ibv_cq *cq;
	void *context;

	while (ibv_get_cq_event(slot->channel, &cq, &context) == 0) {
		ibv_ack_cq_events(cq, 1);
		if (cq == slot->cq)
			slot->events++;
	}
}

/* Like a burst, these two run on the queue's own thread, and take no lock. */
int
verbs_interrupts_enable(struct rte_eth_dev *dev, uint16_t index)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_queue *queue = verbs_queue_at(port, VERBS_RX, index);
	const struct verbs_rxq *rxq = (const struct verbs_rxq *)queue;
	struct verbs_slot *slot = verbs_slot_of(port, queue);

	if (slot->channel == NULL)
		return -ENOTSUP;
	if ((verbs_gate(queue) & VERBS_GATE_CLOSED) != 0 && !verbs_queue_attend(queue))
		return -EAGAIN;
	/* Without a buffer nothing completes, and only a burst posts new ones: do not sleep. */
	if (rxq->starved && rxq->posted == rxq->consumed)
		return -EAGAIN;
	take_events(slot);
	return port->rings->arm(queue, slot);
}

/* An arming cannot be withdrawn: at most one more event comes, which the next call takes. */
int
verbs_interrupts_disable(struct rte_eth_dev *dev, uint16_t index)
{
	struct verbs_slot *slot = &verbs_port_of(dev)->slots[VERBS_RX][index];

	if (slot->channel == NULL)
		return -ENOTSUP;
	take_events(slot);
	return 0;
}
