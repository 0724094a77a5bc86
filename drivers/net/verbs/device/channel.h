/* SPDX-License-Identifier: BSD-3-Clause */

/* A completion channel: the descriptor on which an armed CQ wakes the application. */

#ifndef VERBS_DEVICE_CHANNEL_H
#define VERBS_DEVICE_CHANNEL_H

#include <stdbool.h>

#include <infiniband/mlx5dv.h>

/* It serves either verbs CQs or DevX ones. While it is closed, both pointers are NULL. */
struct verbs_channel {
	struct ibv_comp_channel *ibv;
	struct mlx5dv_devx_event_channel *devx;
};

static inline bool
verbs_channel_is_open(const struct verbs_channel *channel)
{
	return channel->ibv != NULL || channel->devx != NULL;
}

static inline int
verbs_channel_fd(const struct verbs_channel *channel)
{
	return channel->ibv != NULL ? channel->ibv->fd : channel->devx->fd;
}

/* These two return a negative errno. A verbs CQ instead names its channel when it is made. */
int verbs_channel_open(struct verbs_channel *channel, struct ibv_context *context, bool devx);
int verbs_channel_add_devx_cq(const struct verbs_channel *channel, struct mlx5dv_devx_obj *cq);
void verbs_channel_close(struct verbs_channel *channel);

/* The CQ of the next event, which may be gone and is only to be compared. NULL if none waits. */
const void *verbs_channel_take_event(const struct verbs_channel *channel);

#endif
