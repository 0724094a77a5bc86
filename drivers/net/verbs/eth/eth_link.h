/* SPDX-License-Identifier: BSD-3-Clause */

/* link=eth: raw-packet queues, RSS and flow steering. */

#ifndef VERBS_ETH_LINK_H
#define VERBS_ETH_LINK_H

#include <search.h>

#include <rte_flow_driver.h>
#include <rte_tailq.h>

#include "eth_rule.h"

struct verbs_eth {
	struct verbs_filters filters;
	struct verbs_spread spread; /* the port's RSS */
	int membership_fd;
	bool steering; /* rules are installed as they are made */
	TAILQ_HEAD(, verbs_rule) rules;
	void *filter_rules; /* a tree of those rules that the filters made */
	void *claims;	    /* a tree of the matches that the others have taken */
	void *targets;	    /* a tree of the hash QPs in use */
	struct verbs_queue_rules {
		uint32_t marking, by_tunnel[VERBS_TUNNELS];
	} queue_rules[VERBS_MAX_QUEUES]; /* counts of rte_flow's rules that send to each queue */
};

#define VERBS_ETH(port) ((struct verbs_eth *)(port)->link_state)

/* eth_filters.c: installs what `wanted` asks for and keeps it, or else changes nothing. */
int verbs_filters_apply(struct verbs_port *port, const struct verbs_filters *wanted);

/* eth_vlan.c and eth_rss.c */
void verbs_vlan_add_ops(struct eth_dev_ops *ops);
void verbs_rss_add_ops(const struct verbs_port *port, struct eth_dev_ops *ops);
int verbs_rss_configure(struct verbs_port *port);

/* eth_flow.c */
extern const struct rte_flow_ops verbs_flow_ops;
int verbs_flows_install(struct verbs_port *port);
void verbs_flows_brief(struct verbs_port *port, struct verbs_queue *queue);

/* Sets the `error` of the enclosing function, and yields the negative errno. */
#define VERBS_FLOW_FAIL(code, type, cause, why)                                                    \
	rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_##type, cause, why)

/* eth_flow_items.c, and then eth_flow_actions.c, whose spread points into the caller's actions. */
int verbs_flow_parse_pattern(const struct verbs_caps *caps, const struct rte_flow_item *pattern,
			     struct verbs_match *match, struct rte_flow_error *error);
int verbs_flow_parse_actions(const struct verbs_port *port, const struct rte_flow_action *action,
			     struct verbs_rule *rule, struct verbs_spread *spread,
			     struct rte_flow_error *error);

#endif
