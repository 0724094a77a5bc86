/* SPDX-License-Identifier: BSD-3-Clause */

/* A card's physical port: how it negotiates a link, and what its hardware counts. */

#ifndef SIM_COMMON_PHYSICAL_H
#define SIM_COMMON_PHYSICAL_H

#include "common/names.h"
#include "common/util.h"

#define LINK_MODE_COUNT 6
#define PRIORITY_COUNT 8

struct link_mode {
	unsigned int ethtool_bit;
	uint32_t speed; /* in Mb/s */
	/* As verbs tells of it, by the numbers of the InfiniBand specification. */
	uint8_t verbs_width;
	uint8_t verbs_speed;
};

/* The slowest comes first. */
extern const struct link_mode link_modes[LINK_MODE_COUNT];

enum cast {
	UNICAST,
	MULTICAST,
	BROADCAST,
	CAST_COUNT,
};

struct traffic {
	uint64_t packets;
	uint64_t bytes;
};

/* All zero is a port as it comes: every mode, automatic FEC, and pause frames both ways. */
struct physical_port {
	uint32_t modes_off; /* bits numbered as link_modes[] */
	bool forced;	    /* autonegotiation is off */
	uint32_t fec;	    /* one of ETHTOOL_FEC_OFF, _BASER and _RS, or 0 */
	bool ignores_pause;
	bool sends_no_pause;
	uint32_t restarts; /* how often a new setting has made the link start over */

	struct traffic received, sent; /* on the wire, with the FCS */
	struct traffic function_received[CAST_COUNT], function_sent[CAST_COUNT];
	uint64_t crc_errors;
	uint64_t oversize;
	uint64_t buffer_discards[PRIORITY_COUNT];
};

/* The best mode that both ends allow, or NULL. A far end of NULL allows everything. */
const struct link_mode *physical_link_mode(const struct physical_port *near,
					   const struct physical_port *far);

/* The ETHTOOL_FEC_* that such a link uses. */
uint32_t physical_link_fec(const struct physical_port *near, const struct physical_port *far);

void physical_count_received(struct physical_port *port, const uint8_t *frame, uint32_t length,
			     enum counter outcome);
void physical_count_sent(struct physical_port *port, const uint8_t *frame, uint32_t length);

#endif
