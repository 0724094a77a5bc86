/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's RSS: key, hash fields and redirection table. */

#include <stdlib.h>

#include "eth_rule.h"
#include "verbs_log.h"

/* net_mlx5's, so that flows land on the same queues after a change of driver. */
const uint8_t verbs_default_rss_key[VERBS_RSS_KEY_SIZE] = {
	0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
	0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
	0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};

static int
take_key(const struct verbs_port *port, const struct rte_eth_rss_conf *conf, struct verbs_rss *rss)
{
	if (conf->rss_key == NULL)
		return 0;
	if (conf->rss_key_len != VERBS_RSS_KEY_SIZE)
		return VERBS_FAIL(flow, EINVAL, "%s: the RSS key has %u bytes; give %u, or no key",
				  port->name, conf->rss_key_len, VERBS_RSS_KEY_SIZE);
	memcpy(rss->key, conf->rss_key, sizeof(rss->key));
	return 0;
}

int
verbs_rss_configure(struct verbs_port *port)
{
	struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	uint16_t queues = RTE_MAX(verbs_queue_count(port, VERBS_RX), 1);
	struct verbs_rss rss = {0};

	memcpy(rss.key, verbs_default_rss_key, sizeof(rss.key));
	for (size_t i = 0; i < RTE_DIM(rss.reta); i++)
		rss.reta[i] = i % queues;
	if ((conf->rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG) != 0) {
		int ret = take_key(port, &conf->rx_adv_conf.rss_conf, &rss);

		if (ret != 0)
			return ret;
		rss.types = conf->rx_adv_conf.rss_conf.rss_hf;
		conf->rxmode.offloads |=
			port->shared->caps.rx_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH;
	}
	port->shared->rss = rss;
	return 0;
}

struct verbs_spread *
verbs_rss_spread(const struct verbs_port *port, const struct verbs_rss *rss)
{
	uint16_t count = RTE_MAX(port->shared->caps.reta_size, 1);
	struct verbs_spread *spread =
		calloc(1, sizeof(*spread) + count * sizeof(spread->queues[0]));

	if (spread == NULL)
		return NULL;
	spread->types = rss->types;
	spread->count = count;
	memcpy(spread->key, rss->key, sizeof(spread->key));
	memcpy(spread->queues, rss->reta, count * sizeof(spread->queues[0]));
	return spread;
}

static int
renew_filters(struct verbs_port *port, const struct verbs_spread *spread)
{
	const struct verbs_eth *eth = verbs_eth_of(port);
	struct verbs_rule **accepting = calloc(eth->filter_rule_count + 1, sizeof(*accepting));
	size_t count = 0;
	int ret;

	if (accepting == NULL)
		return -ENOMEM;
	for (size_t i = 0; i < eth->filter_rule_count; i++) {
		if (eth->filter_rules[i]->spread != NULL)
			accepting[count++] = eth->filter_rules[i];
	}
	ret = verbs_rules_renew(port, accepting, count, spread);
	free(accepting);
	return ret;
}

static int
apply(struct verbs_port *port, const struct verbs_rss *rss)
{
	struct verbs_eth *eth = verbs_eth_of(port);

	if (eth->steering) {
		struct verbs_spread *spread = verbs_rss_spread(port, rss);
		int ret = spread != NULL ? renew_filters(port, spread) : -ENOMEM;

		if (ret != 0) {
			free(spread);
			return verbs_refused(verbs_log_flow, port->name, "change RSS", -ret);
		}
		free(eth->spread);
		eth->spread = spread;
	}
	port->shared->rss = *rss;
	return 0;
}

static int
update_hash(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_rss rss;
	int ret;

	VERBS_LOCK(&port->lock);
	rss = port->shared->rss;
	rss.types = conf->rss_hf;
	ret = take_key(port, conf, &rss);
	return ret != 0 ? ret : apply(port, &rss);
}

static int
get_hash(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	const struct verbs_rss *rss = &verbs_port_of(dev)->shared->rss;

	if (conf->rss_key != NULL && conf->rss_key_len < sizeof(rss->key))
		return -EINVAL;
	if (conf->rss_key != NULL)
		memcpy(conf->rss_key, rss->key, sizeof(rss->key));
	conf->rss_key_len = sizeof(rss->key);
	conf->rss_hf = rss->types;
	return 0;
}

static int
check_size(const struct verbs_port *port, uint16_t size, bool whole)
{
	uint16_t actual = port->shared->caps.reta_size;

	if (size == actual || (size < actual && !whole))
		return 0;
	return VERBS_FAIL(flow, EINVAL,
			  "%s: the redirection table has %u entries, not %u; use "
			  "reta_size from rte_eth_dev_info_get()",
			  port->name, actual, size);
}

static bool
is_selected(const struct rte_eth_rss_reta_entry64 *groups, uint16_t entry)
{
	return (groups[entry / RTE_ETH_RETA_GROUP_SIZE].mask &
		RTE_BIT64(entry % RTE_ETH_RETA_GROUP_SIZE)) != 0;
}

static int
update_table(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret = check_size(port, size, true);
	struct verbs_rss rss;

	if (ret != 0)
		return ret;
	VERBS_LOCK(&port->lock);
	rss = port->shared->rss;
	for (uint16_t i = 0; i < size; i++) {
		if (is_selected(groups, i))
			rss.reta[i] = groups[i / RTE_ETH_RETA_GROUP_SIZE]
					      .reta[i % RTE_ETH_RETA_GROUP_SIZE];
	}
	return apply(port, &rss);
}

static int
get_table(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	const struct verbs_port *port = verbs_port_of(dev);
	int ret = check_size(port, size, false);

	for (uint16_t i = 0; ret == 0 && i < size; i++) {
		if (is_selected(groups, i))
			groups[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] =
				port->shared->rss.reta[i];
	}
	return ret;
}

void
verbs_rss_add_ops(const struct verbs_port *port, struct eth_dev_ops *ops)
{
	if (port->shared->caps.rss_types == 0)
		return;
	ops->rss_hash_conf_get = get_hash;
	ops->reta_query = get_table;
	if (port->primary) {
		ops->rss_hash_update = update_hash;
		ops->reta_update = update_table;
	}
}
