/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port can do. */

#ifndef VERBS_DEVICE_CAPS_H
#define VERBS_DEVICE_CAPS_H

#include <stdbool.h>

#include <rte_ethdev.h>

/* The largest MTU of a ConnectX, and the bytes around it that a buffer must also hold. */
#define VERBS_MAX_MTU 9978
#define VERBS_FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

#define VERBS_MAX_QUEUES 256
#define VERBS_MIN_RING 64
#define VERBS_MAX_RING 32768 /* half the range of the device's 16-bit counters */

#define VERBS_MAX_RX_SEGMENTS 32 /* a ConnectX's receive WQE has at most 512 bytes */

#define VERBS_RSS_KEY_SIZE 40
#define VERBS_MAX_RETA 512

/* TSO in the tunnels for which the card needs its software parser. */
#define VERBS_OTHER_TUNNEL_TSO                                                                     \
	(RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO | RTE_ETH_TX_OFFLOAD_IPIP_TNL_TSO |                     \
	 RTE_ETH_TX_OFFLOAD_IP_TNL_TSO | RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO)

/* A TIR counts the size of a merged packet in units of this, in eight bits. */
#define VERBS_LRO_UNIT 256
#define VERBS_MAX_LRO (UINT8_MAX * VERBS_LRO_UNIT)

/* The limits of a multi-packet Rx queue's WQEs, as powers of two. All 0 if there are none. */
struct verbs_stride_caps {
	uint8_t min_log_strides;
	uint8_t max_log_strides;
	uint8_t min_log_size;
	uint8_t max_log_size;
};

/* At probe the link fills this in from the device, and then the datapath narrows it. */
struct verbs_caps {
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	uint64_t rss_types;
	uint64_t device_capabilities; /* RTE_ETH_DEV_CAPA_* */
	uint64_t clock_hz;
	uint32_t speeds; /* RTE_ETH_LINK_SPEED_* */
	uint32_t max_tso;
	uint32_t min_rate_limit; /* in kb/s */
	uint32_t max_rate_limit; /* 0 if Tx queues cannot be limited */
	uint16_t max_mtu;
	uint16_t max_queues;
	uint16_t max_rx_ring;
	uint16_t max_tx_ring;
	uint16_t max_rx_segments;
	uint16_t max_tx_segments;
	uint16_t max_hairpin_queues;
	uint16_t reta_size;
	uint16_t inline_header; /* bytes of each frame that must lie in its WQE */
	uint16_t tx_inline;	/* frames up to this length are copied into it; set at configure */
	uint16_t rx_domain;	/* the same for ports that can share an Rx queue */
	uint16_t simd_width;	/* in bits: the widest vectors that a burst may use, or 0 */
	bool steering;		/* the port has rte_flow and the VLAN operations */
	bool tunnels;		/* the device looks into VXLAN and GRE */
	bool software_parser;	/* a WQE can tell it where any other tunnel's headers are */
	bool loopback;
	bool marks;	   /* completions carry flow tags */
	bool packet_types; /* completions tell which headers a frame has */
	bool devx_rx;	   /* Rx queues are DevX objects, to which no verbs rule can send */
	bool compression;
	bool enhanced_cqes;
	bool counts_drops; /* for each Rx queue */
	bool real_time;	   /* the device stamps in seconds and nanoseconds, and not in ticks */
	bool timesync;
	bool empw;
	bool end_padding;
	bool blueflame;
	struct verbs_stride_caps strides;
	char firmware[64];
};

#endif
