/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/template/state.h"

int
verbs_template_check_direction(const struct verbs_template *template, struct rte_flow_error *error)
{
	if (template->ingress || template->egress || template->transfer)
		return 0;
	return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, NULL,
				  "a template needs a direction; set ingress, egress or both");
}

int
verbs_template_check_owner(const struct verbs_templates *templates,
			   const struct verbs_templates *owner, struct rte_flow_error *error)
{
	if (owner == templates)
		return 0;
	return verbs_template_refuse(
		error, EINVAL, "a template or table serves only the port that it was made for");
}

int
verbs_template_check_unused(const struct verbs_template *template, struct rte_flow_error *error)
{
	if (template->tables == 0)
		return 0;
	return verbs_template_refuse(error, EBUSY,
				     "a table uses the template; destroy the table first");
}
