/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "datapath/mlx5/shared_group.h"

static pthread_mutex_t groups_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_shared_group) groups;

static struct verbs_shared_group *
create(const struct verbs_port *port, const struct verbs_queue_ctrl *ctrl)
{
	struct verbs_shared_group *group =
		rte_zmalloc_socket("net_verbs queue", sizeof(*group), 0, ctrl->socket);

	if (group == NULL)
		return NULL;
	rte_spinlock_recursive_init(&group->lock);
	group->device = port->device;
	group->share_group = ctrl->share_group;
	group->share_qid = ctrl->share_qid;
	LIST_INSERT_HEAD(&groups, group, entry);
	return group;
}

struct verbs_shared_group *
verbs_shared_group_get(const struct verbs_port *port, const struct verbs_queue *queue)
{
	const struct verbs_queue_ctrl *ctrl = queue->ctrl;
	struct verbs_shared_group *group;

	pthread_mutex_lock(&groups_lock);
	LIST_FOREACH(group, &groups, entry) {
		if (group->device == port->device && group->share_group == ctrl->share_group &&
		    group->share_qid == ctrl->share_qid)
			break;
	}
	if (group == NULL)
		group = create(port, ctrl);
	if (group != NULL)
		group->references++;
	pthread_mutex_unlock(&groups_lock);
	return group;
}

void
verbs_shared_group_put(struct verbs_shared_group *group, const struct verbs_queue *queue)
{
	rte_spinlock_recursive_lock(&group->lock);
	if (group->members[queue->port_id] == queue)
		group->members[queue->port_id] = NULL;
	rte_spinlock_recursive_unlock(&group->lock);

	pthread_mutex_lock(&groups_lock);
	group->references--;
	if (group->references == 0) {
		LIST_REMOVE(group, entry);
		rte_free(group);
	}
	pthread_mutex_unlock(&groups_lock);
}
