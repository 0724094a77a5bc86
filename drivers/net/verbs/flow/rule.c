/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "flow/rule.h"

const struct verbs_flow_action *
verbs_flow_find_action(const struct verbs_flow_rule *rule, enum verbs_flow_action_type type)
{
	for (unsigned int i = 0; i < rule->action_count; i++) {
		if (rule->actions[i].type == type)
			return &rule->actions[i];
	}
	return NULL;
}

const struct verbs_rss_desc *
verbs_flow_rss_of(const struct verbs_flow_rule *rule)
{
	const struct verbs_flow_action *action = verbs_flow_find_action(rule, VERBS_ACTION_RECEIVE);

	return action != NULL ? action->rss : NULL;
}

static uint32_t
tag_of(const struct verbs_flow_rule *rule)
{
	const struct verbs_flow_action *action = verbs_flow_find_action(rule, VERBS_ACTION_TAG);

	return action != NULL ? action->tag : 0;
}

static bool
spread_alike(const struct verbs_rss_desc *one, const struct verbs_rss_desc *other)
{
	return one->types == other->types && one->inner == other->inner &&
	       memcmp(one->key, other->key, sizeof(one->key)) == 0 &&
	       one->queue_count == other->queue_count &&
	       memcmp(one->queues, other->queues, one->queue_count * sizeof(one->queues[0])) == 0;
}

bool
verbs_flow_acts_alike(const struct verbs_flow_rule *one, const struct verbs_flow_rule *other)
{
	const struct verbs_rss_desc *one_rss = verbs_flow_rss_of(one);
	const struct verbs_rss_desc *other_rss = verbs_flow_rss_of(other);

	if (verbs_flow_find_action(one, VERBS_ACTION_COUNT) != NULL ||
	    verbs_flow_find_action(other, VERBS_ACTION_COUNT) != NULL)
		return false;
	/* Only a rule for a tunnel gives inner packet types. */
	if (one->match.outer.tunnel != other->match.outer.tunnel)
		return false;
	if (one_rss == NULL || other_rss == NULL)
		return one_rss == other_rss;
	return tag_of(one) == tag_of(other) && spread_alike(one_rss, other_rss);
}

bool
verbs_layer_narrow_l3(struct verbs_flow_layer *layer, enum verbs_flow_l3 l3)
{
	const rte_be16_t type = htons(l3 == VERBS_IPV4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);

	if (layer->l3 != VERBS_ANY_L3 && layer->l3 != l3)
		return false;
	if ((type & layer->mask.ether_type) != layer->value.ether_type)
		return false;
	/* The version says it all, and equal matches must have equal bytes. */
	layer->l3 = l3;
	layer->value.ether_type = 0;
	layer->mask.ether_type = 0;
	return true;
}

bool
verbs_layer_narrow_protocol(struct verbs_flow_layer *layer, uint8_t protocol)
{
	if ((protocol & layer->mask.protocol) != layer->value.protocol)
		return false;
	layer->value.protocol = protocol;
	layer->mask.protocol = UINT8_MAX;
	return true;
}

bool
verbs_layer_narrow_l4(struct verbs_flow_layer *layer, enum verbs_flow_l4 l4)
{
	if (layer->l4 != VERBS_ANY_L4 && layer->l4 != l4)
		return false;
	if (!verbs_layer_narrow_protocol(layer, l4 == VERBS_TCP ? IPPROTO_TCP : IPPROTO_UDP))
		return false;
	/* As with the version. */
	layer->l4 = l4;
	layer->value.protocol = 0;
	layer->mask.protocol = 0;
	return true;
}
