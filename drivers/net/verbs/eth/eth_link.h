/* SPDX-License-Identifier: BSD-3-Clause */

/* link=eth: raw-packet queues, RSS and flow steering. */

#ifndef VERBS_ETH_LINK_H
#define VERBS_ETH_LINK_H

#include <sys/queue.h>

#include <rte_flow.h>

#include "eth_match.h"
#include "verbs_filters.h"

/* The rules of rte_flow that send to one queue. */
struct verbs_queue_rules {
	uint32_t marking;
	uint32_t by_tunnel[VERBS_TUNNELS];
};

struct verbs_eth {
	struct verbs_filters filters;
	struct verbs_rule **filter_rules; /* installed; sorted by their matches */
	size_t filter_rule_count;
	struct verbs_spread *spread; /* the port's RSS, while it is started */
	int membership_fd;

	TAILQ_HEAD(, rte_flow) flows;
	void *claims;  /* a tree of the matches that those rules have taken */
	void *targets; /* a tree of the hash QPs in use */
	struct verbs_queue_rules queue_rules[VERBS_MAX_QUEUES];
	bool steering; /* rules are installed as they are made */
};

static inline struct verbs_eth *
verbs_eth_of(const struct verbs_port *port)
{
	return port->link_state;
}

/* eth_queues.c. Neither function logs: one leaves a failure in errno, and one returns it. */
bool verbs_eth_create_rx(struct verbs_port *port, struct verbs_slot *slot,
			 const struct verbs_shape *shape);
int verbs_eth_strip_vlan(const struct verbs_slot *slot, bool strip);
/* Shows now, and not at start, whether this device and this user may send raw frames. */
int verbs_eth_try_queue(struct verbs_port *port);
extern const struct verbs_link_ops verbs_eth_rx_ops;
extern const struct verbs_link_ops verbs_eth_tx_ops;

/* eth_filters.c: installs what `wanted` asks for and keeps it, or else changes nothing. */
int verbs_filters_apply(struct verbs_port *port, const struct verbs_filters *wanted);
void verbs_filters_uninstall(struct verbs_port *port);

/* eth_filter_ops.c */
void verbs_eth_add_filter_ops(struct eth_dev_ops *ops);

/* eth_rss.c */
int verbs_rss_configure(struct verbs_port *port);
struct verbs_spread *verbs_rss_spread(const struct verbs_port *port, const struct verbs_rss *rss);
void verbs_rss_add_ops(const struct verbs_port *port, struct eth_dev_ops *ops);
extern const uint8_t verbs_default_rss_key[VERBS_RSS_KEY_SIZE];

/* eth_flow.c */
int verbs_flows_install(struct verbs_port *port);
void verbs_flows_uninstall(struct verbs_port *port);
/* Lists the rules that send to this slot, if `rules` is not NULL. Returns how many there are. */
size_t verbs_flows_using(const struct verbs_port *port, const struct verbs_slot *slot,
			 struct verbs_rule **rules);
void verbs_flows_destroy(struct verbs_port *port);
void verbs_flows_brief(struct verbs_port *port, struct verbs_queue *queue);
int verbs_flow_ops_get(struct rte_eth_dev *dev, const struct rte_flow_ops **ops);

#endif
