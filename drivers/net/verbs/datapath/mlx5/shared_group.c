/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "datapath/mlx5/shared_group.h"

static pthread_mutex_t groups_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, verbs_shared_group) groups;

static void
init_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

/* Whether that answer to a request for the lock means that the caller has it. */
static bool
has_got_lock(struct verbs_shared_group *group, int answer)
{
	if (answer != EOWNERDEAD)
		return answer == 0;
	group->interrupted = true;
	pthread_mutex_consistent(&group->lock);
	return true;
}

void
verbs_shared_group_lock(struct verbs_shared_group *group)
{
	RTE_VERIFY(has_got_lock(group, pthread_mutex_lock(&group->lock)));
}

bool
verbs_shared_group_trylock(struct verbs_shared_group *group)
{
	return has_got_lock(group, pthread_mutex_trylock(&group->lock));
}

void
verbs_shared_group_unlock(struct verbs_shared_group *group)
{
	pthread_mutex_unlock(&group->lock);
}

static struct verbs_shared_group *
create(const struct verbs_port *port, const struct verbs_queue_ctrl *ctrl)
{
	struct verbs_shared_group *group =
		rte_zmalloc_socket("net_verbs queue", sizeof(*group), 0, ctrl->socket);

	if (group == NULL)
		return NULL;
	init_lock(&group->lock);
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
	verbs_shared_group_lock(group);
	if (group->members[queue->port_id] == queue)
		group->members[queue->port_id] = NULL;
	verbs_shared_group_unlock(group);

	pthread_mutex_lock(&groups_lock);
	group->references--;
	if (group->references == 0) {
		LIST_REMOVE(group, entry);
		pthread_mutex_destroy(&group->lock);
		rte_free(group);
	}
	pthread_mutex_unlock(&groups_lock);
}
