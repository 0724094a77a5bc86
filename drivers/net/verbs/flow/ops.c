/* SPDX-License-Identifier: BSD-3-Clause */

#include "device/compat.h"
#include "flow/flow.h"
#include "flow/indirect.h"
#include "flow/template/template.h"

/* clang-format off */
const struct rte_flow_ops verbs_flow_ops = {
	.info_get = verbs_template_info_get,
	.configure = verbs_template_configure,
	.pattern_template_create = verbs_pattern_template_create,
	.pattern_template_destroy = verbs_pattern_template_destroy,
	.actions_template_create = verbs_actions_template_create,
	.actions_template_destroy = verbs_actions_template_destroy,
	.template_table_create = verbs_template_table_create,
	.template_table_destroy = verbs_template_table_destroy,
	.get_q_aged_flows = verbs_async_aged_flows,
	VERBS_WITH_FLOW_FAST_PATH(
		.flow_template_table_resize = verbs_template_table_resize,
		.flow_update_resized = verbs_async_update_resized,
		.flow_template_table_resize_complete = verbs_template_table_resize_complete,
	)
	VERBS_WITHOUT_FLOW_FAST_PATH(
		.async_create = verbs_async_create,
		.async_destroy = verbs_async_destroy,
		.push = verbs_async_push,
		.pull = verbs_async_pull,
		.async_action_handle_create = verbs_async_handle_create,
		.async_action_handle_destroy = verbs_async_handle_destroy,
		.async_action_handle_update = verbs_async_handle_update,
		.async_action_handle_query = verbs_async_handle_query,
	)
	VERBS_WITH_FLOW_ACTIONS_UPDATE(.async_actions_update = verbs_async_actions_update,)

	.validate = verbs_flow_validate,
	.create = verbs_flow_create,
	.destroy = verbs_template_destroy_rule,
	.flush = verbs_template_flush_rules,
	.query = verbs_flow_query,
	.isolate = verbs_flow_isolate,
	.get_aged_flows = verbs_flow_get_aged,
	.action_handle_create = verbs_indirect_create,
	.action_handle_destroy = verbs_template_destroy_handle,
	.action_handle_update = verbs_indirect_update,
	.action_handle_query = verbs_indirect_query,
};
/* clang-format on */
