/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_tailq.h>

#include "device/log.h"
#include "flow/choice.h"
#include "flow/filters.h"
#include "flow/flow.h"
#include "flow/parse/parse.h"
#include "flow/steering.h"

/* The engine keeps the match and the actions. This holds the references that the actions have. */
struct rte_flow {
	TAILQ_ENTRY(rte_flow) entry;
	struct verbs_flow_handle *handle;
};

int
verbs_flow_fail(int ret, struct rte_flow_error *error)
{
	return rte_flow_error_set(error, -ret, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
				  verbs_explain(ret));
}

/* Adds to a refusal by steering=verbs if it is only the engine that stands in the way. */
static void
point_to_devx(const struct verbs_port *port, const struct verbs_flow_request *request,
	      struct verbs_flow_draft *draft, struct rte_flow_error *error)
{
	const struct verbs_steering *steering = verbs_steering_of(port);
	const int code = rte_errno;

	if (error != NULL && port->shared->args.steering == VERBS_STEERING_VERBS &&
	    verbs_flow_parse(port, &steering->devx_abilities, request, draft, NULL) == 0)
		error->message = verbs_steering_hint(port, error->message);
	rte_errno = code;
}

/* The same for a refusal by the engine, which steering=devx would meet with a lift. */
static void
point_to_lift(const struct verbs_port *port, const struct verbs_flow_rule *rule, int refusal,
	      struct rte_flow_error *error)
{
	if (error == NULL || port->shared->args.steering != VERBS_STEERING_VERBS ||
	    !verbs_steering_of(port)->devx_abilities.lifts || rule->direction != VERBS_FLOW_INGRESS)
		return;
	if (error->type == RTE_FLOW_ERROR_TYPE_ITEM && (refusal == -ENOSPC || refusal == -ENOTSUP))
		error->message = verbs_steering_hint(port, error->message);
}

/* Makes a valid rule. */
static int
parse(const struct verbs_port *port, const struct verbs_flow_request *request,
      struct verbs_flow_draft *draft, struct rte_flow_error *error)
{
	const struct verbs_steering *steering = verbs_steering_of(port);
	int ret = verbs_flow_parse(port, &steering->abilities, request, draft, error);

	if (ret != 0) {
		point_to_devx(port, request, draft, error);
		return ret;
	}
	if (draft->rule.match.outer.value.vlan_tags != 0)
		verbs_steering_note_vlan(port);
	ret = steering->engine->validate(steering->context, &draft->rule, &draft->causes, error);
	if (ret != 0)
		point_to_lift(port, &draft->rule, ret, error);
	return ret;
}

static void
release(const struct verbs_flow_actions *actions)
{
	verbs_cache_put(actions->reformat);
	verbs_cache_put(actions->rewrites);
	if (!actions->rss_may_change)
		verbs_cache_put(actions->rss);
	verbs_flow_counter_put(actions->counter);
}

static bool
adopt_counter(struct verbs_steering *steering, const struct verbs_flow_draft *draft,
	      struct rte_flow *flow, struct verbs_flow_counter **counter)
{
	const struct rte_flow_action_age *age = draft->age;

	if (*counter != NULL) {
		(*counter)->references++;
		return true;
	}
	if (!draft->counts && age == NULL)
		return true;
	*counter = verbs_flow_counter_create();
	if (*counter == NULL)
		return false;
	(*counter)->can_be_queried = draft->counts;
	return age == NULL || verbs_age_watch(&steering->ageing, *counter, age->timeout,
					      age->context != NULL ? age->context : flow) == 0;
}

/*
 * Makes the draft's actions point to what lasts. They are to be released, also if memory ran out.
 */
static bool
adopt(struct verbs_steering *steering, struct verbs_flow_draft *draft, struct rte_flow *flow)
{
	struct verbs_flow_actions *actions = &draft->rule.actions;
	bool complete = adopt_counter(steering, draft, flow, &actions->counter);

	if (actions->reformat != NULL) {
		actions->reformat = verbs_cache_get(&steering->copies, actions->reformat,
						    verbs_reformat_size(actions->reformat));
		complete &= actions->reformat != NULL;
	}
	if (actions->rewrites != NULL) {
		actions->rewrites = verbs_cache_get(&steering->copies, actions->rewrites,
						    verbs_rewrites_size(actions->rewrites));
		complete &= actions->rewrites != NULL;
	}
	if (actions->rss != NULL && !actions->rss_may_change) {
		actions->rss = verbs_cache_get(&steering->copies, actions->rss,
					       verbs_rss_size(actions->rss));
		complete &= actions->rss != NULL;
	}
	return complete;
}

static int
hand_to_engine(struct verbs_port *port, const struct verbs_flow_rule *rule, struct rte_flow *flow)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	struct verbs_flow_counter *counter = rule->actions.counter;
	const uint32_t references = counter != NULL ? counter->references : 0;
	const uint64_t sources_made = verbs_count_sources_made();
	int ret;

	/* The queues must look for marks before the first one arrives. */
	verbs_queue_rules_count(port, &rule->actions, 1);
	ret = steering->engine->create(steering->context, rule, &flow->handle);
	if (ret == 0)
		return 0;
	verbs_queue_rules_count(port, &rule->actions, -1);
	/* Unless a leftover still counts in them. */
	if (counter != NULL && counter->references == references)
		verbs_flow_counter_roll_back(counter, sources_made);
	return ret;
}

static struct rte_flow *
add_flow(struct verbs_port *port, const struct verbs_flow_request *request,
	 struct rte_flow_error *error)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	struct verbs_flow_draft draft;
	struct rte_flow *flow;
	int ret = -ENOMEM;

	if (parse(port, request, &draft, error) != 0)
		return NULL;
	flow = malloc(sizeof(*flow));
	if (flow == NULL) {
		verbs_flow_fail(-ENOMEM, error);
		return NULL;
	}
	if (adopt(steering, &draft, flow))
		ret = hand_to_engine(port, &draft.rule, flow);
	if (ret != 0) {
		release(&draft.rule.actions);
		free(flow);
		verbs_flow_fail(ret, error);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&steering->flows, flow, entry);
	return flow;
}

static void
remove_flow(struct verbs_port *port, struct rte_flow *flow)
{
	const struct verbs_flow_actions actions = flow->handle->actions;
	struct verbs_steering *steering = verbs_steering_of(port);

	steering->engine->destroy(steering->context, flow->handle);
	verbs_queue_rules_count(port, &actions, -1);
	release(&actions);
	TAILQ_REMOVE(&steering->flows, flow, entry);
	free(flow);
}

void
verbs_flow_destroy_all(struct verbs_port *port)
{
	struct rte_flow *flow;
	struct rte_flow *next;

	RTE_TAILQ_FOREACH_SAFE(flow, &verbs_steering_of(port)->flows, entry, next)
		remove_flow(port, flow);
}

int
verbs_flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
		    const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
		    struct rte_flow_error *error)
{
	const struct verbs_flow_request request = {
		.attr = attr, .pattern = pattern, .actions = actions};
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_flow_draft draft;
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = parse(port, &request, &draft, error);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

struct rte_flow *
verbs_flow_create(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
		  const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
		  struct rte_flow_error *error)
{
	const struct verbs_flow_request request = {
		.attr = attr, .pattern = pattern, .actions = actions};
	struct verbs_port *port = verbs_port_of(dev);
	struct rte_flow *flow;

	pthread_mutex_lock(&port->lock);
	flow = add_flow(port, &request, error);
	pthread_mutex_unlock(&port->lock);
	return flow;
}

static int
refuse_to_destroy(const struct verbs_port *port, int ret, struct rte_flow_error *error)
{
	verbs_log_cannot(VERBS_LOG_FLOW, port->name, "destroy a flow rule", ret);
	return rte_flow_error_set(error, -ret, RTE_FLOW_ERROR_TYPE_HANDLE, NULL,
				  "the kernel refuses, so no rule was destroyed; see `dmesg`, and "
				  "try again");
}

int
verbs_flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_steering *steering = verbs_steering_of(port);
	int ret;

	if (flow == NULL)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_HANDLE, NULL,
					  "there is no rule to destroy");
	pthread_mutex_lock(&port->lock);
	ret = steering->engine->withdraw(steering->context, flow->handle);
	if (ret == 0)
		remove_flow(port, flow);
	else
		steering->engine->restore(steering->context, flow->handle);
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		return refuse_to_destroy(port, ret, error);
	return 0;
}

/* Takes every rule out of the device, or none. */
static int
withdraw_all(struct verbs_steering *steering)
{
	int ret = steering->engine->clear(steering->context);
	struct rte_flow *flow;

	TAILQ_FOREACH(flow, &steering->flows, entry) {
		if (ret != 0)
			break;
		ret = steering->engine->withdraw(steering->context, flow->handle);
	}
	if (ret == 0)
		return 0;
	TAILQ_FOREACH(flow, &steering->flows, entry)
		steering->engine->restore(steering->context, flow->handle);
	return ret;
}

int
verbs_flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = withdraw_all(verbs_steering_of(port));
	if (ret == 0)
		verbs_flow_destroy_all(port);
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		return refuse_to_destroy(port, ret, error);
	return 0;
}

int
verbs_flow_query_counter(struct verbs_flow_counter *counter, enum rte_flow_action_type type,
			 void *data, const void *cause, struct rte_flow_error *error)
{
	const bool counts =
		counter != NULL && type == RTE_FLOW_ACTION_TYPE_COUNT && counter->can_be_queried;
	const bool ages =
		counter != NULL && type == RTE_FLOW_ACTION_TYPE_AGE && counter->age != NULL;
	int ret;

	if (data == NULL || (!counts && !ages))
		return rte_flow_error_set(
			error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, cause,
			"only a count or an age action that is there can be queried");
	if (ages) {
		verbs_age_query(counter->age, data);
		return 0;
	}
	ret = verbs_flow_counter_query(counter, data);
	return ret != 0 ? verbs_flow_fail(ret, error) : 0;
}

int
verbs_flow_query(struct rte_eth_dev *dev, struct rte_flow *flow,
		 const struct rte_flow_action *action, void *data, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	if (flow == NULL || action == NULL)
		return verbs_flow_query_counter(NULL, RTE_FLOW_ACTION_TYPE_END, data, action,
						error);
	pthread_mutex_lock(&port->lock);
	ret = verbs_flow_query_counter(flow->handle->actions.counter, action->type, data, action,
				       error);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_flow_get_aged(struct rte_eth_dev *dev, void **contexts, uint32_t room,
		    struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int count;

	if (contexts == NULL && room != 0)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "give an array for the contexts, or a size of 0");
	pthread_mutex_lock(&port->lock);
	count = verbs_ageing_list(&verbs_steering_of(port)->ageing, contexts, room);
	pthread_mutex_unlock(&port->lock);
	return count;
}

int
verbs_flow_isolate(struct rte_eth_dev *dev, int on, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters wanted;
	int ret = 0;

	pthread_mutex_lock(&port->lock);
	wanted = verbs_steering_of(port)->filters;
	if (wanted.isolated != (on != 0)) {
		wanted.isolated = on != 0;
		ret = verbs_filters_apply(port, &wanted);
	}
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		return verbs_flow_fail(ret, error);
	return 0;
}
