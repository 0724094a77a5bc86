/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "flow/template/pattern.h"
#include "flow/template/template.h"

static int
refuse(const struct rte_flow_item *item, int code, const char *why, struct rte_flow_error *error)
{
	rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_ITEM, item, why);
	return -code;
}

static int
copy_item(struct verbs_template_item *item, const struct rte_flow_item *given,
	  struct rte_flow_error *error)
{
	const struct rte_flow_item mask_only = {.type = given->type, .mask = given->mask};
	int size;

	/* To copy the mask of one of these, rte_flow_conv() reads a spec, which may be missing. */
	if (given->type == RTE_FLOW_ITEM_TYPE_RAW || given->type == RTE_FLOW_ITEM_TYPE_GENEVE_OPT)
		return refuse(given, ENOTSUP, "this item cannot be matched", error);

	size = rte_flow_conv(RTE_FLOW_CONV_OP_ITEM, NULL, 0, &mask_only, NULL);
	if (size < 0)
		return refuse(given, ENOTSUP, "this DPDK has no such item", error);
	item->needs_spec = !verbs_is_zero(given->mask, size - sizeof(mask_only));

	size = rte_flow_conv(RTE_FLOW_CONV_OP_ITEM, NULL, 0, given, NULL);
	item->copy = calloc(1, size);
	if (item->copy == NULL)
		return verbs_template_no_memory(error);
	rte_flow_conv(RTE_FLOW_CONV_OP_ITEM, item->copy, size, given, NULL);
	return 0;
}

/*
 * Relaxed matching skips the items that have no mask. But those before a masked item say where
 * that one lies, so they stay. A VLAN tag says this only of another tag.
 */
static void
mark_skipped(struct rte_flow_pattern_template *template)
{
	bool mask_follows = false;
	bool masked_vlan_follows = false;

	for (unsigned int i = template->length - 1; i-- > 0;) {
		struct verbs_template_item *item = &template->items[i];
		const bool vlan = item->copy->type == RTE_FLOW_ITEM_TYPE_VLAN;

		if (item->copy->mask != NULL) {
			mask_follows = true;
			masked_vlan_follows |= vlan;
		} else if (vlan) {
			item->skipped = !masked_vlan_follows;
		} else {
			item->skipped = !mask_follows;
		}
	}
}

static void
free_template(struct rte_flow_pattern_template *template)
{
	for (unsigned int i = 0; i < template->length; i++)
		free(template->items[i].copy);
	free(template);
}

struct rte_flow_pattern_template *
verbs_pattern_template_create(struct rte_eth_dev *dev,
			      const struct rte_flow_pattern_template_attr *attr,
			      const struct rte_flow_item pattern[], struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	const struct verbs_template common = {
		.owner = templates,
		.ingress = attr->ingress,
		.egress = attr->egress,
		.transfer = attr->transfer,
	};
	struct rte_flow_pattern_template *template;
	unsigned int length = 1;

	if (verbs_template_check_direction(&common, error) != 0)
		return NULL;
	while (pattern[length - 1].type != RTE_FLOW_ITEM_TYPE_END)
		length++;
	if (length > VERBS_TEMPLATE_LENGTH) {
		rte_flow_error_set(error, E2BIG, RTE_FLOW_ERROR_TYPE_ITEM_NUM, NULL,
				   "a template has at most 63 items");
		return NULL;
	}

	template = calloc(1, sizeof(*template) + length * sizeof(template->items[0]));
	if (template == NULL) {
		verbs_template_no_memory(error);
		return NULL;
	}
	template->common = common;
	template->length = length;
	for (unsigned int i = 0; i < length; i++) {
		if (copy_item(&template->items[i], &pattern[i], error) != 0) {
			free_template(template);
			return NULL;
		}
	}
	if (attr->relaxed_matching)
		mark_skipped(template);

	pthread_mutex_lock(&templates->lock);
	LIST_INSERT_HEAD(&templates->patterns, template, entry);
	pthread_mutex_unlock(&templates->lock);
	return template;
}

int
verbs_pattern_template_destroy(struct rte_eth_dev *dev, struct rte_flow_pattern_template *template,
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

static int
merge_item(const struct verbs_template_item *item, const struct rte_flow_item *given,
	   struct rte_flow_item *merged, struct rte_flow_error *error)
{
	const struct rte_flow_item *shared = item->copy;

	if (given->type != shared->type)
		return refuse(given, EINVAL, "list the items of the pattern template, in its order",
			      error);
	*merged = (struct rte_flow_item){.type = shared->type};
	if (!item->needs_spec)
		return 0;

	merged->mask = shared->mask;
	merged->spec = given->spec;
	/* A range is the template's, says rte_flow.h. net_mlx5 takes the rule's if it has one. */
	if (shared->last != NULL && given->last != NULL) {
		merged->last = given->last;
	} else if (shared->last != NULL) {
		merged->spec = shared->spec;
		merged->last = shared->last;
	}
	if (merged->spec == NULL)
		return refuse(given, EINVAL, "the template has a mask for this item; give a spec",
			      error);
	return 0;
}

int
verbs_pattern_merge(const struct rte_flow_pattern_template *template,
		    const struct rte_flow_item given[],
		    struct rte_flow_item merged[VERBS_TEMPLATE_LENGTH],
		    struct rte_flow_error *error)
{
	for (unsigned int i = 0; i < template->length; i++) {
		int ret = merge_item(&template->items[i], &given[i], &merged[i], error);

		if (ret != 0)
			return ret;
	}
	return 0;
}

bool
verbs_pattern_relax(const struct rte_flow_pattern_template *template,
		    const struct rte_flow_item merged[],
		    struct rte_flow_item relaxed[VERBS_TEMPLATE_LENGTH])
{
	bool differs = false;

	for (unsigned int i = 0; i < template->length; i++) {
		relaxed[i] = merged[i];
		if (template->items[i].skipped) {
			relaxed[i].type = RTE_FLOW_ITEM_TYPE_VOID;
			differs = true;
		}
	}
	return differs;
}
