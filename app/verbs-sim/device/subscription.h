/* SPDX-License-Identifier: BSD-3-Clause */

/* The events of DevX objects, which go only to the channels that subscribe (hw/mlx5/devx.c). */

#ifndef SIM_DEVICE_SUBSCRIPTION_H
#define SIM_DEVICE_SUBSCRIPTION_H

#include "device/channel.h"

/* As include/linux/mlx5/device.h numbers them. */
enum devx_event {
	EVENT_COMPLETION = 0x00,
	EVENT_CQ_ERROR = 0x04,
	EVENT_WQ_CATASTROPHIC = 0x05,
	EVENT_SRQ_CATASTROPHIC = 0x12,
};

/* Whether the kernel lets a program subscribe to this event of an object. */
bool devx_event_exists(uint16_t event);

/* With an eventfd that is not -1, events go there instead. Returns 0 or a negative errno. */
int subscription_add(struct channel *channel, struct object *object, uint16_t event,
		     uint64_t cookie, int eventfd);

/* `number` is the queue's. Returns false when a channel has no room now. */
bool subscriptions_notify(const struct object *object, enum devx_event event, uint32_t number);

/* For an object that goes. Its unread events stay in the channels, as the kernel's do. */
void subscriptions_end(const struct object *object);
void subscriptions_close(struct channel *channel);

#endif
