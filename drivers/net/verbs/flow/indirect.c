/* SPDX-License-Identifier: BSD-3-Clause */

#include <search.h>
#include <stdlib.h>

#include "flow/choice.h"
#include "flow/flow.h"
#include "flow/indirect.h"
#include "flow/parse/parse.h"
#include "flow/steering.h"

static int
compare(const void *one, const void *other)
{
	return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

bool
verbs_indirect_exists(const struct verbs_port *port, const struct rte_flow_action_handle *handle)
{
	return tfind(handle, &verbs_steering_of(port)->indirect_actions, compare) != NULL;
}

static void
free_handle(void *node)
{
	struct rte_flow_action_handle *handle = node;

	if (handle->type == RTE_FLOW_ACTION_TYPE_RSS)
		free(handle->rss);
	else
		verbs_flow_counter_put(handle->counter);
	free(handle);
}

void
verbs_indirect_destroy_all(struct verbs_port *port)
{
	tdestroy(verbs_steering_of(port)->indirect_actions, free_handle);
}

static int
refuse(int code, const void *cause, const char *why, struct rte_flow_error *error)
{
	return rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_ACTION, cause, why);
}

static int
make_rss(struct verbs_port *port, const struct rte_flow_indir_action_conf *conf,
	 const struct rte_flow_action *action, struct rte_flow_action_handle *handle,
	 struct rte_flow_error *error)
{
	const struct verbs_steering *steering = verbs_steering_of(port);
	const char *lack =
		steering->abilities.in_group_0[VERBS_FLOW_INGRESS].lacks[VERBS_FEATURE_SHARED_RSS];

	if (lack != NULL) {
		const bool devx_would = steering->devx_abilities.in_group_0[VERBS_FLOW_INGRESS]
						.lacks[VERBS_FEATURE_SHARED_RSS] == NULL;

		return refuse(ENOTSUP, action, devx_would ? verbs_steering_hint(port, lack) : lack,
			      error);
	}
	if (conf != NULL && conf->egress)
		return refuse(ENOTSUP, action, "RSS is for ingress rules", error);
	if (action->conf == NULL)
		return refuse(EINVAL, action, "this action needs a configuration", error);
	handle->rss = calloc(1, sizeof(*handle->rss));
	if (handle->rss == NULL)
		return verbs_flow_fail(-ENOMEM, error);
	return verbs_flow_parse_rss(port, action->conf, &handle->rss->desc, action, error);
}

static int
make_counter(struct verbs_port *port, const struct rte_flow_action *action,
	     struct rte_flow_action_handle *handle, struct rte_flow_error *error)
{
	const struct rte_flow_action_age *age = action->conf;

	handle->counter = verbs_flow_counter_create();
	if (handle->counter == NULL)
		return verbs_flow_fail(-ENOMEM, error);
	if (action->type == RTE_FLOW_ACTION_TYPE_COUNT) {
		handle->counter->can_be_queried = true;
		return 0;
	}
	if (age == NULL || age->timeout == 0)
		return refuse(EINVAL, action, "give a timeout of a second or more", error);
	if (verbs_age_watch(&verbs_steering_of(port)->ageing, handle->counter, age->timeout,
			    age->context != NULL ? age->context : handle) != 0)
		return verbs_flow_fail(-ENOMEM, error);
	return 0;
}

static int
make(struct verbs_port *port, const struct rte_flow_indir_action_conf *conf,
     const struct rte_flow_action *action, struct rte_flow_action_handle *handle,
     struct rte_flow_error *error)
{
	int ret;

	if (action == NULL)
		return refuse(EINVAL, action, "the action is missing", error);
	if (conf != NULL && conf->transfer)
		return refuse(ENOTSUP, action, "there are no rules for the card's switch", error);
	handle->type = action->type;
	if (action->type == RTE_FLOW_ACTION_TYPE_RSS)
		ret = make_rss(port, conf, action, handle, error);
	else if (action->type == RTE_FLOW_ACTION_TYPE_COUNT ||
		 action->type == RTE_FLOW_ACTION_TYPE_AGE)
		ret = make_counter(port, action, handle, error);
	else
		ret = refuse(ENOTSUP, action, "the indirect actions are count, age and rss", error);
	if (ret != 0)
		return ret;
	if (tsearch(handle, &verbs_steering_of(port)->indirect_actions, compare) == NULL)
		return verbs_flow_fail(-ENOMEM, error);
	return 0;
}

struct rte_flow_action_handle *
verbs_indirect_create(struct rte_eth_dev *dev, const struct rte_flow_indir_action_conf *conf,
		      const struct rte_flow_action *action, struct rte_flow_error *error)
{
	struct rte_flow_action_handle *handle = calloc(1, sizeof(*handle));
	struct verbs_port *port = verbs_port_of(dev);

	if (handle == NULL) {
		verbs_flow_fail(-ENOMEM, error);
		return NULL;
	}
	pthread_mutex_lock(&port->lock);
	if (make(port, conf, action, handle, error) != 0) {
		free_handle(handle);
		handle = NULL;
	}
	pthread_mutex_unlock(&port->lock);
	return handle;
}

static int
check_exists(const struct verbs_port *port, const struct rte_flow_action_handle *handle,
	     struct rte_flow_error *error)
{
	if (!verbs_indirect_exists(port, handle))
		return refuse(EINVAL, handle, "this port has no such indirect action", error);
	return 0;
}

static bool
is_in_use(const struct rte_flow_action_handle *handle)
{
	static const struct verbs_queue_rules none;

	if (handle->type == RTE_FLOW_ACTION_TYPE_RSS)
		return memcmp(&handle->rss->rules, &none, sizeof(none)) != 0;
	return handle->counter->references > 1;
}

/* A leftover may still refer to it. */
static int
destroy(struct verbs_port *port, struct rte_flow_action_handle *handle,
	struct rte_flow_error *error)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	int ret = check_exists(port, handle, error);

	if (ret != 0)
		return ret;
	ret = steering->engine->clear(steering->context);
	if (ret != 0)
		return verbs_flow_fail(ret, error);
	if (is_in_use(handle))
		return refuse(EBUSY, handle, "a rule has this action; destroy the rule first",
			      error);
	tdelete(handle, &steering->indirect_actions, compare);
	free_handle(handle);
	return 0;
}

int
verbs_indirect_destroy(struct rte_eth_dev *dev, struct rte_flow_action_handle *handle,
		       struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = destroy(port, handle, error);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

static int
update_rss(struct verbs_port *port, struct verbs_shared_rss *rss,
	   const struct rte_flow_action *action, struct rte_flow_error *error)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	struct verbs_rss_desc other;
	int ret;

	if (action->type != RTE_FLOW_ACTION_TYPE_RSS || action->conf == NULL)
		return refuse(EINVAL, action, "give an rss action with its configuration", error);
	ret = verbs_flow_parse_rss(port, action->conf, &other, action, error);
	if (ret != 0)
		return ret;
	if (other.inner != rss->desc.inner)
		return refuse(ENOTSUP, action, "the level cannot change; create another action",
			      error);

	/* The new queues must look for marks before the first one arrives. */
	verbs_queue_rules_add(port, &other, &rss->rules, 1);
	RTE_SWAP(other, rss->desc);
	ret = steering->engine->update_rss(steering->context, &rss->desc);
	if (ret != 0)
		RTE_SWAP(other, rss->desc);
	verbs_queue_rules_add(port, &other, &rss->rules, -1);
	return ret != 0 ? verbs_flow_fail(ret, error) : 0;
}

static int
update(struct verbs_port *port, struct rte_flow_action_handle *handle, const void *change,
       struct rte_flow_error *error)
{
	const struct rte_flow_update_age *age = change;
	const int ret = check_exists(port, handle, error);

	if (ret != 0)
		return ret;
	if (handle->type == RTE_FLOW_ACTION_TYPE_COUNT)
		return refuse(ENOTSUP, handle, "a counter is reset by a query that asks for it",
			      error);
	if (change == NULL)
		return refuse(EINVAL, handle, "the update is missing", error);
	if (handle->type == RTE_FLOW_ACTION_TYPE_RSS)
		return update_rss(port, handle->rss, change, error);
	if (age->timeout_valid && age->timeout == 0)
		return refuse(EINVAL, handle, "give a timeout of a second or more", error);
	verbs_age_update(handle->counter->age, age);
	return 0;
}

int
verbs_indirect_update(struct rte_eth_dev *dev, struct rte_flow_action_handle *handle,
		      const void *change, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = update(port, handle, change, error);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_indirect_query(struct rte_eth_dev *dev, const struct rte_flow_action_handle *handle,
		     void *data, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = check_exists(port, handle, error);
	if (ret == 0)
		ret = verbs_flow_query_counter(
			handle->type == RTE_FLOW_ACTION_TYPE_RSS ? NULL : handle->counter,
			handle->type, data, handle, error);
	pthread_mutex_unlock(&port->lock);
	return ret;
}
