/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "obj/hairpin.h"
#include "obj/prm.h"

/* net_mlx5's size, which holds several jumbo frames. */
#define DEFAULT_LOG_BYTES 16

struct hairpin_obj {
	struct verbs_queue_obj obj;
	struct verbs_devx_object queue;
	struct verbs_devx_object tis; /* through which an SQ sends */
	bool ready;
};

static struct hairpin_obj *
hairpin_of(const struct verbs_queue_obj *obj)
{
	return (struct hairpin_obj *)obj;
}

uint32_t
verbs_hairpin_log_bytes(const struct verbs_port *port)
{
	const uint32_t most = verbs_prm_get(port->firmware.general, PRM_CAP_LOG_HAIRPIN_MAX_BYTES);

	return verbs_given_or(port->shared->args.hairpin_log_bytes,
			      RTE_MIN(most, (uint32_t)DEFAULT_LOG_BYTES));
}

static void
describe_buffer(const struct verbs_port *port, uint8_t *command)
{
	const uint32_t most_packets =
		verbs_prm_get(port->firmware.general, PRM_CAP_LOG_HAIRPIN_PACKETS);
	const uint32_t log_bytes = verbs_hairpin_log_bytes(port);

	verbs_prm_set(command, PRM_QUEUE_HAIRPIN, 1);
	verbs_prm_set(command, PRM_WQ_LOG_HAIRPIN_BYTES, log_bytes);
	verbs_prm_set(command, PRM_WQ_LOG_HAIRPIN_PACKETS,
		      RTE_MIN(log_bytes - VERBS_HAIRPIN_LOG_STRIDE, most_packets));
}

/* Tags stay in the frame. */
static int
create_rq(struct hairpin_obj *hairpin, const struct verbs_obj_attr *attr)
{
	const struct verbs_port *port = hairpin->obj.port;
	uint8_t command[PRM_QUEUE_SIZE] = {0};

	describe_buffer(port, command);
	verbs_prm_set(command, PRM_RQ_KEEP_VLAN, 1);
	verbs_prm_set(command, PRM_RQ_COUNTER, attr->drop_counter);
	return verbs_devx_create(port, PRM_CREATE_RQ, command, sizeof(command), &hairpin->queue);
}

/* In the domain of the port's other send queues, so that the port does not hear its frames. */
static int
create_sq(struct hairpin_obj *hairpin)
{
	const struct verbs_port *port = hairpin->obj.port;
	uint8_t tis_command[PRM_NEW_TIS_SIZE] = {0};
	uint8_t command[PRM_QUEUE_SIZE] = {0};
	int ret;

	verbs_prm_set(tis_command, PRM_NEW_TIS_DOMAIN, port->firmware.domain);
	ret = verbs_devx_create(port, PRM_CREATE_TIS, tis_command, sizeof(tis_command),
				&hairpin->tis);
	if (ret != 0)
		return ret;
	describe_buffer(port, command);
	verbs_prm_set(command, PRM_SQ_TIS_COUNT, 1);
	verbs_prm_set(command, PRM_SQ_TIS, hairpin->tis.number);
	return verbs_devx_create(port, PRM_CREATE_SQ, command, sizeof(command), &hairpin->queue);
}

static int
create(struct verbs_port *port, const struct verbs_obj_attr *attr, struct verbs_queue_obj **obj)
{
	struct hairpin_obj *hairpin = calloc(1, sizeof(*hairpin));
	int ret;

	if (hairpin == NULL)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "create a hairpin queue", -ENOMEM);
	hairpin->obj.ops = &verbs_hairpin_obj_ops;
	hairpin->obj.port = port;
	hairpin->obj.direction = attr->direction;
	ret = attr->direction == VERBS_RX ? create_rq(hairpin, attr) : create_sq(hairpin);
	if (ret == 0)
		ret = verbs_events_watch_queue(&port->device->events, hairpin->queue.obj);
	if (ret != 0) {
		verbs_queue_obj_discard(&hairpin->obj);
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "create a hairpin queue", ret);
	}
	hairpin->obj.number = hairpin->queue.number;
	*obj = &hairpin->obj;
	return 0;
}

static bool
destroy(struct verbs_queue_obj *obj)
{
	struct hairpin_obj *hairpin = hairpin_of(obj);

	return verbs_devx_destroy(&hairpin->queue.obj) == 0 &&
	       verbs_devx_destroy(&hairpin->tis.obj) == 0;
}

static bool
owns(const struct verbs_queue_obj *obj, const void *device_object)
{
	return device_object == hairpin_of(obj)->queue.obj;
}

const struct verbs_obj_ops verbs_hairpin_obj_ops = {
	.is_devx = true,
	.create = create,
	.destroy = destroy,
	.owns = owns,
};

/* Only the move to ready names the peer. */
static int
move(struct verbs_queue_obj *obj, uint32_t from, const struct verbs_queue_obj *peer)
{
	const bool receives = obj->direction == VERBS_RX;
	uint8_t command[PRM_QUEUE_SIZE] = {0};
	int ret;

	verbs_prm_set(command, PRM_OBJECT, obj->number);
	verbs_prm_set(command, PRM_QUEUE_OLD_STATE, from);
	if (peer != NULL) {
		verbs_prm_set(command, PRM_QUEUE_STATE, PRM_STATE_READY);
		verbs_prm_set(command, receives ? PRM_RQ_PEER : PRM_SQ_PEER, peer->number);
		verbs_prm_set(command, receives ? PRM_RQ_PEER_VHCA : PRM_SQ_PEER_VHCA,
			      verbs_prm_get(peer->port->firmware.general, PRM_CAP_VHCA));
	}
	ret = verbs_devx_modify(obj->port, hairpin_of(obj)->queue.obj,
				receives ? PRM_MODIFY_RQ : PRM_MODIFY_SQ, command, sizeof(command));
	if (ret == 0)
		hairpin_of(obj)->ready = peer != NULL;
	return ret;
}

static int
reset(struct verbs_queue_obj *obj)
{
	int ret;

	if (!hairpin_of(obj)->ready)
		return 0;
	ret = move(obj, PRM_STATE_READY, NULL);
	if (ret == -EREMOTEIO)
		ret = move(obj, PRM_STATE_ERROR, NULL);
	return ret;
}

/* In the order of Linux's transobj.c: the SQ is ready first, and is reset last. */
int
verbs_hairpin_connect(struct verbs_queue_obj *rx, struct verbs_queue_obj *tx)
{
	int ret = verbs_hairpin_disconnect(rx, tx);

	if (ret != 0)
		return ret;
	ret = move(tx, PRM_STATE_RESET, rx);
	if (ret != 0)
		return ret;
	ret = move(rx, PRM_STATE_RESET, tx);
	if (ret != 0)
		reset(tx);
	return ret;
}

int
verbs_hairpin_disconnect(struct verbs_queue_obj *rx, struct verbs_queue_obj *tx)
{
	const int rx_result = reset(rx);
	const int tx_result = reset(tx);

	return rx_result != 0 ? rx_result : tx_result;
}
