/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/ethernet.h>

#include <linux/ethtool.h>

#include "common/physical.h"
#include "common/spec.h"

#define PRIORITY_SHIFT 5 /* in the first byte of a tag's TCI */

enum {
	WIDTH_1X = 1,
	WIDTH_4X = 2,
	LANE_2500 = 1,
	LANE_10000 = 4,
	LANE_25000 = 32,
	LANE_50000 = 64,
};

/* The numbers for verbs are those of translate_eth_legacy_proto_oper() in hw/mlx5/main.c. */
const struct link_mode link_modes[LINK_MODE_COUNT] = {
	{
		.ethtool_bit = ETHTOOL_LINK_MODE_1000baseKX_Full_BIT,
		.speed = SPEED_1000,
		.verbs_width = WIDTH_1X,
		.verbs_speed = LANE_2500,
	},
	{
		.ethtool_bit = ETHTOOL_LINK_MODE_10000baseKR_Full_BIT,
		.speed = SPEED_10000,
		.verbs_width = WIDTH_1X,
		.verbs_speed = LANE_10000,
	},
	{
		.ethtool_bit = ETHTOOL_LINK_MODE_25000baseCR_Full_BIT,
		.speed = SPEED_25000,
		.verbs_width = WIDTH_1X,
		.verbs_speed = LANE_25000,
	},
	{
		.ethtool_bit = ETHTOOL_LINK_MODE_40000baseCR4_Full_BIT,
		.speed = SPEED_40000,
		.verbs_width = WIDTH_4X,
		.verbs_speed = LANE_10000,
	},
	{
		.ethtool_bit = ETHTOOL_LINK_MODE_50000baseCR2_Full_BIT,
		.speed = SPEED_50000,
		.verbs_width = WIDTH_1X,
		.verbs_speed = LANE_50000,
	},
	{
		.ethtool_bit = ETHTOOL_LINK_MODE_100000baseCR4_Full_BIT,
		.speed = SPEED_100000,
		.verbs_width = WIDTH_4X,
		.verbs_speed = LANE_25000,
	},
};

static const struct physical_port any_port;

const struct link_mode *
physical_link_mode(const struct physical_port *near, const struct physical_port *far)
{
	if (far == NULL)
		far = &any_port;
	if (near->fec != 0 && far->fec != 0 && near->fec != far->fec)
		return NULL;
	for (int mode = LINK_MODE_COUNT - 1; mode >= 0; mode--)
		if (((near->modes_off | far->modes_off) & 1U << mode) == 0)
			return &link_modes[mode];
	return NULL;
}

uint32_t
physical_link_fec(const struct physical_port *near, const struct physical_port *far)
{
	const struct link_mode *mode = physical_link_mode(near, far);

	if (mode == NULL)
		return ETHTOOL_FEC_OFF;
	if (near->fec != 0)
		return near->fec;
	if (far != NULL && far->fec != 0)
		return far->fec;
	return mode->verbs_speed >= LANE_25000 ? ETHTOOL_FEC_RS : ETHTOOL_FEC_OFF;
}

static enum cast
cast_of(const uint8_t *frame, uint32_t length)
{
	static const uint8_t broadcast[ETH_ALEN] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

	if (length < ETH_ALEN || (frame[0] & 1) == 0)
		return UNICAST;
	return memcmp(frame, broadcast, ETH_ALEN) == 0 ? BROADCAST : MULTICAST;
}

static unsigned int
priority_of(const uint8_t *frame, uint32_t length)
{
	if (length <= ETH_HLEN ||
	    load_be16(frame + offsetof(struct ether_header, ether_type)) != ETHERTYPE_VLAN)
		return 0;
	return frame[ETH_HLEN] >> PRIORITY_SHIFT;
}

static void
add_frame(struct traffic *traffic, uint32_t bytes)
{
	traffic->packets++;
	traffic->bytes += bytes;
}

void
physical_count_received(struct physical_port *port, const uint8_t *frame, uint32_t length,
			enum counter outcome)
{
	const uint32_t padded = MAX(length, FRAME_MIN);

	switch (outcome) {
	case RX_DROPPED_LINK:
		return;
	case RX_DROPPED_LOSS:
		port->crc_errors++;
		return;
	case RX_DROPPED_OVERSIZE:
		port->oversize++;
		return;
	case RX_DROPPED_OVERRUN:
		port->buffer_discards[priority_of(frame, length)]++;
		break;
	case RX_DROPPED_FILTER:
		break;
	default:
		add_frame(&port->function_received[cast_of(frame, length)], padded);
	}
	add_frame(&port->received, padded + ETH_FCS_LEN);
}

void
physical_count_sent(struct physical_port *port, const uint8_t *frame, uint32_t length)
{
	add_frame(&port->function_sent[cast_of(frame, length)], length);
	add_frame(&port->sent, length + ETH_FCS_LEN);
}
