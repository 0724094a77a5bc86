/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>

#include "device/channel.h"
#include "device/destroy.h"
#include "device/log.h"

/* The card's type of event for an armed CQ. */
#define EVENT_COMPLETION 0

int
verbs_channel_open(struct verbs_channel *channel, struct ibv_context *context, bool devx)
{
	if (devx)
		channel->devx = mlx5dv_devx_create_event_channel(
			context, MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	else
		channel->ibv = ibv_create_comp_channel(context);
	if (!verbs_channel_is_open(channel) ||
	    fcntl(verbs_channel_fd(channel), F_SETFL, O_NONBLOCK) != 0)
		return verbs_errno();
	return 0;
}

int
verbs_channel_add_devx_cq(const struct verbs_channel *channel, struct mlx5dv_devx_obj *cq)
{
	uint16_t type = EVENT_COMPLETION;

	/* Unread events outlive their CQ, and would count for this one if it has that address. */
	while (verbs_channel_take_event(channel) != NULL)
		continue;
	return verbs_negative(mlx5dv_devx_subscribe_devx_event(channel->devx, cq, sizeof(type),
							       &type, (uintptr_t)cq));
}

void
verbs_channel_close(struct verbs_channel *channel)
{
	verbs_destroy_channel(&channel->ibv);
	if (channel->devx != NULL)
		mlx5dv_devx_destroy_event_channel(channel->devx);
	channel->devx = NULL;
}

const void *
verbs_channel_take_event(const struct verbs_channel *channel)
{
	struct mlx5dv_devx_async_event_hdr event;
	struct ibv_cq *cq;
	void *context;

	if (channel->devx != NULL) {
		if (mlx5dv_devx_get_event(channel->devx, &event, sizeof(event)) < 0)
			return NULL;
		return (const void *)(uintptr_t)event.cookie;
	}
	if (ibv_get_cq_event(channel->ibv, &cq, &context) != 0)
		return NULL;
	ibv_ack_cq_events(cq, 1);
	return cq;
}
