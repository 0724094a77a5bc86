/* SPDX-License-Identifier: BSD-3-Clause */

/* What the parts of the parser share. Those that return an int fill in the error. */

#ifndef VERBS_FLOW_PARSE_PARSER_H
#define VERBS_FLOW_PARSE_PARSER_H

#include "flow/parse/parse.h"

/* The order in which a card edits a frame. */
enum verbs_edit_stage {
	VERBS_UNEDITED,
	VERBS_DECAPSULATED,
	VERBS_POPPED,
	VERBS_VLAN_REWRITTEN,
	VERBS_PUSHED,
	VERBS_ENCAPSULATED,
};

struct verbs_parser {
	const struct verbs_port *port;
	const struct verbs_flow_abilities *abilities;
	struct verbs_flow_draft *draft;
	struct verbs_flow_rule *rule;
	struct rte_flow_error *error;

	/* The attributes, the item or the action in hand. */
	enum rte_flow_error_type cause_type;
	const void *cause;

	/* Where the actions so far have led. */
	enum verbs_edit_stage stage;
	bool has_fate;
	bool rewrote_headers;
	const struct rte_flow_action *mark;	    /* or the flag */
	const struct rte_flow_action *paired_encap; /* the raw_encap right after a raw_decap */
};

/* Returns the negative errno. */
int verbs_parser_refuse(const struct verbs_parser *parser, int code, const char *why);
/* Notes that the rule needs the feature, or refuses it. */
int verbs_parser_need(struct verbs_parser *parser, enum verbs_flow_feature feature);
int verbs_parser_need_register(struct verbs_parser *parser, unsigned int number);
int verbs_parser_check_group(const struct verbs_parser *parser, uint32_t group);

int verbs_parse_pattern(struct verbs_parser *parser, const struct rte_flow_item *items);
int verbs_parse_actions(struct verbs_parser *parser, const struct rte_flow_action *actions);

#endif
