/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/parse/parser.h"
#include "flow/steering.h"

int
verbs_parser_refuse(const struct verbs_parser *parser, int code, const char *why)
{
	rte_flow_error_set(parser->error, code, parser->cause_type, parser->cause, why);
	return -code;
}

int
verbs_parser_need(struct verbs_parser *parser, enum verbs_flow_feature feature)
{
	if (parser->abilities->lacks[feature] != NULL)
		return verbs_parser_refuse(parser, ENOTSUP, parser->abilities->lacks[feature]);
	parser->rule->features |= VERBS_FEATURE_BIT(feature);
	return 0;
}

int
verbs_parser_need_register(struct verbs_parser *parser, unsigned int number)
{
	const int ret = verbs_parser_need(parser, VERBS_FEATURE_REGISTERS);

	if (ret != 0)
		return ret;
	if (number >= VERBS_REGISTERS)
		return verbs_parser_refuse(parser, ENOTSUP, "a tag's index is from 0 to 5");
	if ((parser->abilities->registers & RTE_BIT32(number)) == 0)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"the firmware offers no register for this; use a tag with "
			"a lower index");
	if (number == VERBS_META_REGISTER)
		verbs_steering_note_meta(parser->port);
	return 0;
}

static int
parse_direction(struct verbs_parser *parser, const struct rte_flow_attr *attr)
{
	parser->cause_type = RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER;
	if (attr->transfer)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "there are only ingress and egress rules, and none for "
					   "the card's switch");
	parser->cause_type = RTE_FLOW_ERROR_TYPE_ATTR_EGRESS;
	if (attr->ingress == attr->egress)
		return verbs_parser_refuse(parser, ENOTSUP, "a rule is either ingress or egress");
	return verbs_parser_need(parser, VERBS_FEATURE_DIRECTION);
}

static int
parse_group(struct verbs_parser *parser, const struct rte_flow_attr *attr)
{
	const int ret = attr->group != 0 ? verbs_parser_need(parser, VERBS_FEATURE_GROUPS) : 0;

	if (ret != 0)
		return ret;
	return verbs_parser_check_group(parser, attr->group);
}

int
verbs_parser_check_group(const struct verbs_parser *parser, uint32_t group)
{
	if (group <= parser->abilities->last_group)
		return 0;
	return verbs_parser_refuse(
		parser, ENOTSUP,
		"this function's firmware keeps tables in a fixed order, and has "
		"room for few groups; number them from 1 without gaps, or use a "
		"physical or a trusted function");
}

static int
parse_attr(struct verbs_parser *parser, const struct rte_flow_attr *attr)
{
	int ret = parse_direction(parser, attr);

	if (ret != 0)
		return ret;
	parser->cause_type = RTE_FLOW_ERROR_TYPE_ATTR_GROUP;
	ret = parse_group(parser, attr);
	if (ret != 0)
		return ret;
	parser->cause_type = RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY;
	if (attr->priority > parser->abilities->last_priority)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"the priorities are 0 to 7 in group 0, and 0 to 65535 in "
			"other groups");
	return 0;
}

static void
begin_draft(struct verbs_flow_draft *draft, const struct verbs_flow_request *request)
{
	memset(draft, 0, sizeof(*draft));
	draft->rule.origin = VERBS_FROM_RTE_FLOW;
	draft->rule.direction = request->attr->egress ? VERBS_FLOW_EGRESS : VERBS_FLOW_INGRESS;
	draft->rule.group = request->attr->group;
	draft->rule.priority = request->attr->priority;
	draft->causes.attr = request->attr;
	draft->causes.pattern = request->pattern;
}

int
verbs_flow_parse(const struct verbs_port *port, const struct verbs_engine_abilities *abilities,
		 const struct verbs_flow_request *request, struct verbs_flow_draft *draft,
		 struct rte_flow_error *error)
{
	struct verbs_parser parser = {
		.port = port,
		.draft = draft,
		.rule = &draft->rule,
		.error = error,
		.cause_type = RTE_FLOW_ERROR_TYPE_UNSPECIFIED,
	};
	int ret;

	if (request->pattern == NULL || request->actions == NULL)
		return verbs_parser_refuse(&parser, EINVAL, "a rule needs a pattern and actions");
	parser.cause_type = RTE_FLOW_ERROR_TYPE_ATTR;
	parser.cause = request->attr;
	if (request->attr == NULL)
		return verbs_parser_refuse(&parser, EINVAL, "the attributes are missing");

	begin_draft(draft, request);
	if (draft->rule.group == 0)
		parser.abilities = &abilities->in_group_0[draft->rule.direction];
	else
		parser.abilities = &abilities->elsewhere[draft->rule.direction];
	ret = parse_attr(&parser, request->attr);
	if (ret != 0)
		return ret;
	ret = verbs_parse_pattern(&parser, request->pattern);
	if (ret != 0)
		return ret;
	return verbs_parse_actions(&parser, request->actions);
}
