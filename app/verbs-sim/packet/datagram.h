/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Unreliable datagrams as frames. RoCE v1 and v2 are as on a real wire. An InfiniBand packet, from
 * its LRH to its ICRC, travels behind an Ethernet header with the type for local experiments.
 */

#ifndef SIM_PACKET_DATAGRAM_H
#define SIM_PACKET_DATAGRAM_H

#include <net/ethernet.h>
#include <netinet/in.h>

#include "common/util.h"

#define GRH_SIZE 40
#define DATAGRAM_PAYLOAD_MAX 4096
#define DATAGRAM_FRAME_MAX (DATAGRAM_PAYLOAD_MAX + 128)
#define MULTICAST_QP 0xffffffU
#define ROCE_FIRST_SOURCE_PORT 0xc000

enum datagram_form {
	FORM_IB_LOCAL, /* no GRH */
	FORM_IB_GLOBAL,
	FORM_ROCE_V1,
	FORM_ROCE_IPV6,
	FORM_ROCE_IPV4,
};

struct datagram {
	enum datagram_form form;
	uint8_t destination_mac[ETH_ALEN], source_mac[ETH_ALEN];
	uint16_t destination_lid;
	uint16_t source_lid; /* or the UDP source port */
	uint8_t service_level;
	struct in6_addr destination, source;
	uint8_t traffic_class, hop_limit;
	uint32_t flow_label;
	uint32_t destination_qp, source_qp;
	uint32_t qkey, sequence;
	bool solicited, has_immediate;
	uint32_t immediate;
	const uint8_t *payload;
	uint32_t length;
	const uint8_t *network_header; /* the GRH or IP header of a parsed frame, or NULL */
};

/* Returns the frame's length. */
uint32_t datagram_build(const struct datagram *datagram, uint8_t frame[DATAGRAM_FRAME_MAX]);

/* Returns false for any frame but a whole datagram of the default partition with a right ICRC. */
bool datagram_parse(struct datagram *datagram, const uint8_t *frame, uint32_t length);

#endif
