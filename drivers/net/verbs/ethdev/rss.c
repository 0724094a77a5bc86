/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/rss.h"
#include "device/log.h"
#include "ethdev/ethdev.h"
#include "flow/steering.h"

/* net_mlx5's, so that flows land on the same queues after a change of driver. */
static const uint8_t default_key[VERBS_RSS_KEY_SIZE] = {
	0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
	0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
	0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};

static bool
has_rss(const struct verbs_port *port)
{
	return port->shared->caps.rss_types != 0;
}

static struct verbs_rss_conf *
rss_of(const struct verbs_port *port)
{
	return &verbs_ethdev_shared_of(port)->rss;
}

/* Makes this the port's RSS, or else changes nothing. */
static int
apply(struct verbs_port *port, const struct verbs_rss_conf *wanted)
{
	struct verbs_rss_desc desc = {
		.types = wanted->types,
		.queue_count = RTE_MAX(port->shared->caps.reta_size, 1),
	};
	int ret;

	memcpy(desc.key, wanted->key, sizeof(desc.key));
	memcpy(desc.queues, wanted->reta, sizeof(desc.queues));
	ret = verbs_steering_set_rss(port, &desc);
	if (ret == 0)
		*rss_of(port) = *wanted;
	return ret;
}

/* Takes the types of `conf`, and its key if it has one. */
static int
take_hash(const struct verbs_port *port, const struct rte_eth_rss_conf *conf,
	  struct verbs_rss_conf *rss)
{
	rss->types = conf->rss_hf;
	if (conf->rss_key == NULL)
		return 0;
	if (conf->rss_key_len != VERBS_RSS_KEY_SIZE) {
		verbs_error(VERBS_LOG_FLOW, port->name,
			    "the RSS key has %u bytes; give %u, or no key", conf->rss_key_len,
			    VERBS_RSS_KEY_SIZE);
		return -EINVAL;
	}
	memcpy(rss->key, conf->rss_key, sizeof(rss->key));
	return 0;
}

int
verbs_rss_check_configuration(const struct verbs_port *port)
{
	const struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	struct verbs_rss_conf unused;

	if (!port->shared->caps.steering || (conf->rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG) == 0)
		return 0;
	return take_hash(port, &conf->rx_adv_conf.rss_conf, &unused);
}

static bool
is_hairpin(const struct verbs_port *port, uint16_t index)
{
	return verbs_queue_is_hairpin(port, verbs_queue_at(port, VERBS_RX, index));
}

/* Each queue in turn, but for hairpin ones. */
static void
fill_default_reta(const struct verbs_port *port, struct verbs_rss_conf *rss)
{
	uint16_t queues[VERBS_MAX_QUEUES] = {0};
	uint16_t count = 0;

	for (uint16_t i = 0; i < verbs_queue_count(port, VERBS_RX); i++) {
		if (!is_hairpin(port, i))
			queues[count++] = i;
	}
	for (size_t i = 0; i < RTE_DIM(rss->reta); i++)
		rss->reta[i] = queues[i % RTE_MAX(count, 1)];
}

static int
refuse_hairpins(const struct verbs_port *port, const struct verbs_rss_conf *rss)
{
	for (uint16_t i = 0; i < port->shared->caps.reta_size; i++) {
		if (!is_hairpin(port, rss->reta[i]))
			continue;
		verbs_error(VERBS_LOG_FLOW, port->name,
			    "the redirection table names hairpin queue %u; take it out, and lead "
			    "frames there with a flow rule",
			    rss->reta[i]);
		return -EINVAL;
	}
	return 0;
}

int
verbs_rss_leave_out_hairpins(struct verbs_port *port)
{
	struct verbs_rss_conf rss = *rss_of(port);

	if (rss.reta_is_given)
		return refuse_hairpins(port, &rss);
	fill_default_reta(port, &rss);
	return apply(port, &rss);
}

int
verbs_rss_configure(struct verbs_port *port)
{
	struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	struct verbs_rss_conf rss = {0};

	memcpy(rss.key, default_key, sizeof(rss.key));
	fill_default_reta(port, &rss);
	if ((conf->rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG) != 0) {
		int ret = take_hash(port, &conf->rx_adv_conf.rss_conf, &rss);

		if (ret != 0)
			return ret;
		conf->rxmode.offloads |=
			port->shared->caps.rx_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH;
	}
	return apply(port, &rss);
}

int
verbs_rss_hash_update(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_rss_conf rss;
	int ret = 0;

	if (!has_rss(port))
		return -ENOTSUP;
	pthread_mutex_lock(&port->lock);
	rss = *rss_of(port);
	/* As in net_mlx5, a key of no length here is no key. */
	rss.types = conf->rss_hf;
	if (conf->rss_key_len != 0)
		ret = take_hash(port, conf, &rss);
	if (ret == 0)
		ret = apply(port, &rss);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_rss_hash_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	struct verbs_port *port = verbs_port_of(dev);

	if (!has_rss(port))
		return -ENOTSUP;
	pthread_mutex_lock(&port->lock);
	/* A buffer that is too short gets no key, only the length that it would need. */
	if (conf->rss_key != NULL && conf->rss_key_len >= VERBS_RSS_KEY_SIZE)
		memcpy(conf->rss_key, rss_of(port)->key, VERBS_RSS_KEY_SIZE);
	conf->rss_key_len = VERBS_RSS_KEY_SIZE;
	conf->rss_hf = rss_of(port)->types;
	pthread_mutex_unlock(&port->lock);
	return 0;
}

/* The caller's copy of an entry of the table, or NULL if its mask leaves that out. */
static uint16_t *
chosen_entry(struct rte_eth_rss_reta_entry64 *groups, uint16_t entry)
{
	struct rte_eth_rss_reta_entry64 *group = &groups[entry / RTE_ETH_RETA_GROUP_SIZE];
	const unsigned int place = entry % RTE_ETH_RETA_GROUP_SIZE;

	if ((group->mask & RTE_BIT64(place)) == 0)
		return NULL;
	return &group->reta[place];
}

static int
refuse_size(const struct verbs_port *port, uint16_t size)
{
	verbs_error(VERBS_LOG_FLOW, port->name,
		    "the redirection table has %u entries, not %u; use up to reta_size from "
		    "rte_eth_dev_info_get()",
		    port->shared->caps.reta_size, size);
	return -EINVAL;
}

/* A smaller table is repeated. For a power of two, that is the same as having one of its size. */
int
verbs_reta_update(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_rss_conf rss;
	int ret;

	if (!has_rss(port))
		return -ENOTSUP;
	if (size == 0 || size > port->shared->caps.reta_size)
		return refuse_size(port, size);
	pthread_mutex_lock(&port->lock);
	rss = *rss_of(port);
	for (uint16_t i = 0; i < size; i++) {
		const uint16_t *entry = chosen_entry(groups, i);

		if (entry != NULL)
			rss.reta[i] = *entry;
	}
	for (uint16_t i = size; i < port->shared->caps.reta_size; i++)
		rss.reta[i] = rss.reta[i - size];
	rss.reta_is_given = true;
	ret = refuse_hairpins(port, &rss);
	if (ret == 0)
		ret = apply(port, &rss);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

/* A query may be for the start of the table alone. */
int
verbs_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	struct verbs_port *port = verbs_port_of(dev);

	if (!has_rss(port))
		return -ENOTSUP;
	if (size > port->shared->caps.reta_size)
		return refuse_size(port, size);
	pthread_mutex_lock(&port->lock);
	for (uint16_t i = 0; i < size; i++) {
		uint16_t *entry = chosen_entry(groups, i);

		if (entry != NULL)
			*entry = rss_of(port)->reta[i];
	}
	pthread_mutex_unlock(&port->lock);
	return 0;
}
