/* SPDX-License-Identifier: BSD-3-Clause */

/* Indirect actions: a counter, an age or an RSS action that rules share. They outlive a stop. */

#ifndef VERBS_FLOW_INDIRECT_H
#define VERBS_FLOW_INDIRECT_H

#include <rte_flow_driver.h>

#include "flow/counter.h"
#include "flow/queue_rules.h"

struct verbs_shared_rss {
	struct verbs_rss_desc desc;
	struct verbs_queue_rules rules; /* those that have it */
};

struct rte_flow_action_handle {
	enum rte_flow_action_type type;
	union {
		struct verbs_flow_counter *counter; /* for count and age */
		struct verbs_shared_rss *rss;
	};
};

static inline struct verbs_shared_rss *
verbs_shared_rss_of(const struct verbs_rss_desc *desc)
{
	return (struct verbs_shared_rss *)desc;
}

/* Until the port closes, these two need its lock. The second comes after the rules have gone. */
bool verbs_indirect_exists(const struct verbs_port *port,
			   const struct rte_flow_action_handle *handle);
void verbs_indirect_destroy_all(struct verbs_port *port);

/* The operations of rte_flow. */
struct rte_flow_action_handle *verbs_indirect_create(struct rte_eth_dev *dev,
						     const struct rte_flow_indir_action_conf *conf,
						     const struct rte_flow_action *action,
						     struct rte_flow_error *error);
int verbs_indirect_destroy(struct rte_eth_dev *dev, struct rte_flow_action_handle *handle,
			   struct rte_flow_error *error);
int verbs_indirect_update(struct rte_eth_dev *dev, struct rte_flow_action_handle *handle,
			  const void *change, struct rte_flow_error *error);
int verbs_indirect_query(struct rte_eth_dev *dev, const struct rte_flow_action_handle *handle,
			 void *data, struct rte_flow_error *error);

#endif
