/* SPDX-License-Identifier: BSD-3-Clause */

/* Each of rte_flow's actions has a struct verbs_action_kind, in the file for its sort of work. */

#ifndef VERBS_FLOW_PARSE_ACTION_H
#define VERBS_FLOW_PARSE_ACTION_H

#include "flow/parse/parser.h"

struct verbs_action_kind {
	enum rte_flow_action_type type;
	bool needs_conf;
	int (*parse)(struct verbs_parser *parser, const struct rte_flow_action *action);
};

/* Each list ends with RTE_FLOW_ACTION_TYPE_END. */
extern const struct verbs_action_kind verbs_rewrite_actions[];
extern const struct verbs_action_kind verbs_vlan_actions[];
extern const struct verbs_action_kind verbs_tunnel_actions[];

/* Moves on to this stage, or refuses an edit that the card would make before an earlier one. */
int verbs_parser_reach(struct verbs_parser *parser, enum verbs_edit_stage stage);

/* What the pattern says of the headers that are outermost by now. */
const struct verbs_flow_layer *verbs_parser_outermost(const struct verbs_parser *parser);

/* rewrite_actions.c: sets the bits of a word that the mask has. */
int verbs_parser_set_word(struct verbs_parser *parser, enum verbs_word word, uint32_t value,
			  uint32_t mask);

/* encap_header.c: makes the header that items describe. Returns why it cannot, or NULL. */
const char *verbs_encap_header_from_items(const struct rte_flow_item *items,
					  struct verbs_reformat *reformat);
/* The same for a header as it is, which it readies for the card. */
const char *verbs_encap_header_finish(struct verbs_reformat *reformat);

#endif
