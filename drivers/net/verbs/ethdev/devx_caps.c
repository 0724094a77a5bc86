/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_jhash.h>

#include "device/log.h"
#include "ethdev/devx_caps.h"
#include "flow/choice.h"
#include "obj/hairpin.h"
#include "obj/qp.h"

static uint32_t
general(const struct verbs_port *port, uint32_t field)
{
	return verbs_prm_get(port->firmware.general, field);
}

static int
refuse(const struct verbs_port *port, const char *argument, const char *obstacle)
{
	verbs_error(VERBS_LOG_DEVICE, port->name, "%s is not possible, since %s; leave it out",
		    argument, obstacle);
	return -ENOTSUP;
}

/* Why the port cannot have DevX Rx queues with this capability, or NULL. */
static const char *
devx_rx_obstacle(const struct verbs_port *port, uint32_t capability, const char *lack)
{
	if (port->firmware.known && general(port, capability) == 0)
		return lack;
	return verbs_steering_obstacle_to_devx_rx(port);
}

static int
forgo_format(const struct verbs_port *port, const char *argument, const char *obstacle)
{
	if (!port->shared->args.format_is_a_wish)
		return refuse(port, argument, obstacle);
	verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
		  "rxq_cqe_comp_en asks for %s; running without that, since %s", argument,
		  obstacle);
	return 0;
}

static int
choose_mini_format(struct verbs_port *port)
{
	struct verbs_args *args = &port->shared->args;
	const bool marks = args->mini_cqe == VERBS_MINI_MARK;
	const char *argument = marks ? "mini_cqe=mark" : "mini_cqe=headers";
	const char *obstacle;

	if (args->mini_cqe == VERBS_MINI_HASH)
		return 0;
	if (args->compress == VERBS_COMPRESS_OFF)
		return refuse(port, argument, "compress=0 leaves no mini CQEs");
	obstacle = devx_rx_obstacle(port, marks ? PRM_CAP_MINI_FLOW_TAG : PRM_CAP_MINI_HEADERS,
				    "the card has no such mini CQEs");
	if (obstacle != NULL) {
		args->mini_cqe = VERBS_MINI_HASH;
		return forgo_format(port, argument, obstacle);
	}
	verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
		  "%s leaves no room for the RSS hash, so the offload RSS_HASH is not offered",
		  argument);
	port->shared->caps.rx_offloads &= ~RTE_ETH_RX_OFFLOAD_RSS_HASH;
	port->shared->caps.devx_rx = true;
	return 0;
}

static int
choose_layout(struct verbs_port *port)
{
	const char *obstacle;

	if (port->shared->args.compress != VERBS_COMPRESS_ENHANCED)
		return 0;
	obstacle =
		devx_rx_obstacle(port, PRM_CAP_ENHANCED_CQES, "the card has only the basic layout");
	if (obstacle != NULL)
		return forgo_format(port, "compress=enhanced", obstacle);
	port->shared->caps.enhanced_cqes = true;
	port->shared->caps.devx_rx = true;
	return 0;
}

static int
choose_sharing(struct verbs_port *port)
{
	const char *device = port->shared->location.device;
	struct verbs_caps *caps = &port->shared->caps;
	const char *obstacle;

	if (port->shared->args.share_rx == 0)
		return 0;
	obstacle = devx_rx_obstacle(port, PRM_CAP_RMP, "the card cannot share an Rx queue");
	if (obstacle != NULL)
		return refuse(port, "share_rx=1", obstacle);
	caps->devx_rx = true;
	caps->device_capabilities |= RTE_ETH_DEV_CAPA_RXQ_SHARE;
	/* Not that of link=ud, and one for each context that such ports may have. */
	caps->rx_domain = rte_jhash(device, strlen(device), 1 + port->device->uncached_doorbells);
	return 0;
}

/* A DevX queue needs a counter of ours in any case. */
static int
choose_drop_counters(struct verbs_port *port)
{
	const uint32_t wish = port->shared->args.queue_drops;
	struct verbs_caps *caps = &port->shared->caps;

	caps->counts_drops = wish == VERBS_AUTO ? caps->devx_rx : wish == 1;
	if (!caps->counts_drops || caps->devx_rx)
		return 0;
	if (!port->firmware.known || caps->rss_types == 0)
		return refuse(port, "queue_drops=1", "the device has no DevX, or no RSS");
	if (general(port, PRM_CAP_CHANGES_RQ_COUNTER) == 0)
		return refuse(port, "queue_drops=1", "firmware cannot change a queue's counter");
	return 0;
}

static const char *
real_time_obstacle(struct verbs_port *port)
{
	if (general(port, PRM_CAP_RQ_CLOCKS) == PRM_CLOCKS_FREE_RUNNING ||
	    general(port, PRM_CAP_SQ_CLOCKS) == PRM_CLOCKS_FREE_RUNNING)
		return "the card's real-time clock is off (on a ConnectX-6 Dx or later, mlxconfig "
		       "sets REAL_TIME_CLOCK_ENABLE=1)";
	if (!verbs_raw_qp_can_have_real_time(port))
		return "that needs Linux 5.14 and rdma-core 36";
	/* Or rte_eth_read_clock() could not tell the time. */
	return verbs_clock_open(port);
}

static int
choose_clock(struct verbs_port *port)
{
	const uint32_t clocks = general(port, PRM_CAP_RQ_CLOCKS);
	const uint32_t wish = port->shared->args.real_time;
	struct verbs_caps *caps = &port->shared->caps;
	const char *obstacle = wish != 0 ? real_time_obstacle(port) : NULL;

	if (wish == 1 && obstacle != NULL)
		return refuse(port, "real_time=1", obstacle);
	if (wish == 0 && clocks == PRM_CLOCKS_REAL_TIME)
		return refuse(port, "real_time=0", "the card stamps only in real time");
	if (obstacle != NULL && clocks == PRM_CLOCKS_BOTH)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
			  "running with real_time=0, since %s", obstacle);
	caps->real_time = clocks == PRM_CLOCKS_REAL_TIME || (wish != 0 && obstacle == NULL);
	if (caps->real_time)
		caps->clock_hz = NS_PER_S;
	/* With its real-time clock on, a card may tell the time and wait by that one alone. */
	caps->timesync = (caps->rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0 &&
			 (caps->real_time || clocks == PRM_CLOCKS_FREE_RUNNING);
	if (caps->timesync && general(port, PRM_CAP_WAIT_ON_TIME) != 0)
		caps->tx_offloads |= RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
	return 0;
}

static int
find_hairpins(struct verbs_port *port)
{
	const uint32_t least = general(port, PRM_CAP_LOG_HAIRPIN_MIN_BYTES);
	const uint32_t most = general(port, PRM_CAP_LOG_HAIRPIN_MAX_BYTES);
	const uint32_t wanted = verbs_hairpin_log_bytes(port);
	struct verbs_caps *caps = &port->shared->caps;

	if (general(port, PRM_CAP_HAIRPIN) == 0)
		return 0;
	if (wanted < RTE_MAX(least, (uint32_t)VERBS_HAIRPIN_LOG_STRIDE) || wanted > most) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "the card cannot have hp_buf_log_sz=%u; use %u to %u", wanted, least,
			    most);
		return -EINVAL;
	}
	caps->max_hairpin_queues =
		RTE_MIN(RTE_BIT32(general(port, PRM_CAP_LOG_HAIRPIN_QUEUES)), caps->max_queues);
	return 0;
}

static int
find_for_direct_rings(struct verbs_port *port)
{
	int ret;

	ret = choose_layout(port);
	if (ret != 0)
		return ret;
	ret = choose_mini_format(port);
	if (ret != 0)
		return ret;
	ret = choose_sharing(port);
	if (ret != 0)
		return ret;
	ret = choose_clock(port);
	if (ret != 0)
		return ret;

	/* Only the DevX engine's TIRs can merge segments, or send to a hairpin queue. */
	if (port->shared->args.steering != VERBS_STEERING_DEVX) {
		if (port->firmware.known)
			verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
				  "with steering=verbs the port offers neither LRO nor hairpin "
				  "queues");
		return 0;
	}
	if (verbs_prm_get(port->firmware.ethernet, PRM_CAP_LRO) != 0)
		port->shared->caps.rx_offloads |= RTE_ETH_RX_OFFLOAD_TCP_LRO;
	return find_hairpins(port);
}

int
verbs_devx_find_caps(struct verbs_port *port)
{
	if (port->shared->args.rings == VERBS_RINGS_DIRECT) {
		const int ret = find_for_direct_rings(port);

		if (ret != 0)
			return ret;
	}
	return choose_drop_counters(port);
}
