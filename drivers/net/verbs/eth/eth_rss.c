/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's RSS: key, hash fields and redirection table. */

#include "eth_link.h"

#define GROUP(entry) groups[(entry) / RTE_ETH_RETA_GROUP_SIZE]
#define PLACE(entry) ((entry) % RTE_ETH_RETA_GROUP_SIZE)

/* net_mlx5's, so that flows land on the same queues after a change of driver. */
static const uint8_t default_key[VERBS_RSS_KEY_SIZE] = {
	0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
	0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
	0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};

static void
adopt(struct verbs_port *port, const struct verbs_rss *rss)
{
	struct verbs_spread *spread = &VERBS_ETH(port)->spread;

	port->shared->rss = *rss;
	spread->types = rss->types;
	spread->count = RTE_MAX(port->shared->caps.reta_size, 1);
	spread->queues = port->shared->rss.reta;
	memcpy(spread->key, rss->key, sizeof(spread->key));
}

/* Makes this the port's RSS, with the types and the key of `conf` if there is one. */
static int
apply(struct verbs_port *port, struct verbs_rss rss, const struct rte_eth_rss_conf *conf)
{
	const struct verbs_rss old = port->shared->rss;
	int ret;

	if (conf != NULL && conf->rss_key != NULL) {
		if (conf->rss_key_len != VERBS_RSS_KEY_SIZE)
			return VERBS_FAIL(port, flow, EINVAL,
					  "the RSS key has %u bytes; give %u, or no key",
					  conf->rss_key_len, VERBS_RSS_KEY_SIZE);
		memcpy(rss.key, conf->rss_key, sizeof(rss.key));
	}
	rss.types = conf != NULL ? conf->rss_hf : rss.types;
	adopt(port, &rss);
	ret = verbs_rules_renew(port, NULL, &VERBS_ETH(port)->spread);
	if (ret != 0)
		adopt(port, &old);
	return VERBS_TRY(port, flow, "change RSS", ret);
}

int
verbs_rss_configure(struct verbs_port *port)
{
	struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	struct verbs_rss rss = {0};

	memcpy(rss.key, default_key, sizeof(rss.key));
	for (size_t i = 0; i < RTE_DIM(rss.reta); i++)
		rss.reta[i] = i % RTE_MAX(verbs_queue_count(port, VERBS_RX), 1);
	if ((conf->rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG) == 0)
		return apply(port, rss, NULL);
	conf->rxmode.offloads |= port->shared->caps.rx_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH;
	return apply(port, rss, &conf->rx_adv_conf.rss_conf);
}

static int
update_hash(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	VERBS_LOCK_PORT(port, dev);
	return apply(port, port->shared->rss, conf);
}

static int
get_hash(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	VERBS_LOCK_PORT(port, dev);
	if (conf->rss_key != NULL && conf->rss_key_len < VERBS_RSS_KEY_SIZE)
		return -EINVAL;
	if (conf->rss_key != NULL)
		memcpy(conf->rss_key, port->shared->rss.key, VERBS_RSS_KEY_SIZE);
	conf->rss_key_len = VERBS_RSS_KEY_SIZE;
	conf->rss_hf = port->shared->rss.types;
	return 0;
}

/* A query may be for the start of the table alone. */
static int
access_table(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size,
	     bool update)
{
	VERBS_LOCK_PORT(port, dev);
	const uint16_t actual = port->shared->caps.reta_size;
	struct verbs_rss rss = port->shared->rss;

	if (size > actual || (size < actual && update))
		return VERBS_FAIL(port, flow, EINVAL,
				  "the redirection table has %u entries, not %u; use reta_size "
				  "from rte_eth_dev_info_get()",
				  actual, size);
	for (uint16_t i = 0; i < size; i++) {
		if ((GROUP(i).mask & RTE_BIT64(PLACE(i))) == 0)
			continue;
		if (update)
			rss.reta[i] = GROUP(i).reta[PLACE(i)];
		else
			GROUP(i).reta[PLACE(i)] = rss.reta[i];
	}
	return update ? apply(port, rss, NULL) : 0;
}

typedef struct rte_eth_rss_reta_entry64 reta_group;
VERBS_OP(int, update_table, access_table(dev, groups, size, true), reta_group *groups,
	 uint16_t size)
VERBS_OP(int, get_table, access_table(dev, groups, size, false), reta_group *groups, uint16_t size)

void
verbs_rss_add_ops(const struct verbs_port *port, struct eth_dev_ops *ops)
{
	if (port->shared->caps.rss_types == 0)
		return;
	ops->rss_hash_conf_get = get_hash;
	ops->reta_query = get_table;
	ops->rss_hash_update = port->primary ? update_hash : NULL;
	ops->reta_update = port->primary ? update_table : NULL;
}
