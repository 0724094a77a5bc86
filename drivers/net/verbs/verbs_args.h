/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_ARGS_H
#define VERBS_ARGS_H

#include <stdint.h>

#define VERBS_NAME_SIZE 64
#define VERBS_AUTO UINT32_MAX

/* The least header that a device which wants one in the WQE accepts: Ethernet and one tag. */
#define VERBS_INLINE_HEADER_MIN 18
#define VERBS_INLINE_HEADER_MAX 128
#define VERBS_TX_INLINE_MAX 512
#define VERBS_DEFAULT_GROUP 0xefff5601 /* 239.255.86.1 */

enum {
	VERBS_RINGS_DIRECT,
	VERBS_RINGS_VERBS,
	VERBS_RINGS_KINDS
};
enum {
	VERBS_LINK_ETH,
	VERBS_LINK_UD,
	VERBS_LINK_KINDS
};
enum {
	VERBS_PTYPE_CQE,
	VERBS_PTYPE_EXACT
};

/* The device arguments, which doc/arguments.md describes. VERBS_AUTO stands for "not given". */
struct verbs_args {
	char dev[VERBS_NAME_SIZE];
	uint32_t port, rings, link, ptype, drain_us;
	uint32_t vector, compress, empw, tx_inline, inline_header;
	uint32_t group, source, age_ms; /* for link=ud; the addresses in host order */
};

int verbs_args_parse(const char *port_name, const char *text, struct verbs_args *args);

#endif
