/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "flow/template/actions.h"
#include "flow/template/template.h"

static void
free_template(struct rte_flow_actions_template *template)
{
	for (unsigned int i = 0; i < template->length; i++)
		verbs_template_action_free(&template->actions[i]);
	free(template);
}

struct rte_flow_actions_template *
verbs_actions_template_create(struct rte_eth_dev *dev,
			      const struct rte_flow_actions_template_attr *attr,
			      const struct rte_flow_action actions[],
			      const struct rte_flow_action masks[], struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	const struct verbs_template common = {
		.owner = templates,
		.ingress = attr->ingress,
		.egress = attr->egress,
		.transfer = attr->transfer,
	};
	struct rte_flow_actions_template *template;
	unsigned int length = 1;

	/* ethdev logs this, but goes on. */
	if (masks == NULL) {
		verbs_template_refuse(error, EINVAL, "an actions template needs masks");
		return NULL;
	}
	if (verbs_template_check_direction(&common, error) != 0)
		return NULL;
	while (actions[length - 1].type != RTE_FLOW_ACTION_TYPE_END)
		length++;
	if (length > VERBS_TEMPLATE_LENGTH) {
		rte_flow_error_set(error, E2BIG, RTE_FLOW_ERROR_TYPE_ACTION_NUM, NULL,
				   "a template has at most 63 actions");
		return NULL;
	}

	template = calloc(1, sizeof(*template) + length * sizeof(template->actions[0]));
	if (template == NULL) {
		verbs_template_no_memory(error);
		return NULL;
	}
	template->common = common;
	template->length = length;
	for (unsigned int i = 0; i < length; i++) {
		struct verbs_template_action *action = &template->actions[i];

		if (verbs_template_action_init(action, &actions[i], &masks[i], error) != 0) {
			free_template(template);
			return NULL;
		}
	}

	pthread_mutex_lock(&templates->lock);
	LIST_INSERT_HEAD(&templates->actions, template, entry);
	pthread_mutex_unlock(&templates->lock);
	return template;
}

int
verbs_actions_template_destroy(struct rte_eth_dev *dev, struct rte_flow_actions_template *template,
			       struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	int ret = verbs_template_check_owner(templates, template->common.owner, error);

	if (ret != 0)
		return ret;
	pthread_mutex_lock(&templates->lock);
	ret = verbs_template_check_unused(&template->common, error);
	if (ret == 0) {
		LIST_REMOVE(template, entry);
		free_template(template);
	}
	pthread_mutex_unlock(&templates->lock);
	return ret;
}

/* As with net_mlx5, a rule may give an indirect action for one that the template leaves open. */
static bool
stands_in(const struct rte_flow_action *given, const struct verbs_template_action *action)
{
	return given->type == RTE_FLOW_ACTION_TYPE_INDIRECT && action->conf == NULL &&
	       action->type != RTE_FLOW_ACTION_TYPE_END;
}

int
verbs_actions_merge(const struct rte_flow_actions_template *template,
		    const struct rte_flow_action given[], struct verbs_merged_actions *merged,
		    struct rte_flow_error *error)
{
	for (unsigned int i = 0; i < template->length; i++) {
		const struct verbs_template_action *action = &template->actions[i];

		if (given[i].type != action->type && !stands_in(&given[i], action))
			return rte_flow_error_set(
				error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION, &given[i],
				"list the actions of the actions template, in its order");
		merged->list[i].type = given[i].type;
		merged->list[i].conf =
			verbs_template_action_conf(action, given[i].conf, &merged->confs[i]);
	}
	return 0;
}
