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

enum verbs_rings_kind {
	VERBS_RINGS_DIRECT,
	VERBS_RINGS_VERBS,
	VERBS_RINGS_KINDS
};
enum verbs_link_kind {
	VERBS_LINK_ETH,
	VERBS_LINK_UD,
	VERBS_LINK_KINDS
};
enum verbs_ptype_source {
	VERBS_PTYPE_CQE,
	VERBS_PTYPE_EXACT
};

/* The device arguments, which doc/arguments.md describes. VERBS_AUTO stands for "not given". */
struct verbs_args {
	char dev[VERBS_NAME_SIZE];
	uint32_t port;
	uint32_t rings;
	uint32_t link;
	uint32_t ptype;
	uint32_t vector;
	uint32_t compress;
	uint32_t empw;
	uint32_t tx_inline;
	uint32_t inline_header;
	uint32_t drain_us;
	uint32_t group; /* these two in host order */
	uint32_t source;
	uint32_t age_ms;
};

int verbs_args_parse(const char *port_name, const char *text, struct verbs_args *args);

/* Fails if an argument asks for a feature that the rings lack in this mode. */
int verbs_args_refuse_tuning(const char *port_name, const struct verbs_args *args,
			     const char *mode);

#endif
