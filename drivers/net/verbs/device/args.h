/* SPDX-License-Identifier: BSD-3-Clause */

/* The device arguments, which doc/arguments.md describes. */

#ifndef VERBS_DEVICE_ARGS_H
#define VERBS_DEVICE_ARGS_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_kvargs.h>

#define VERBS_NAME_SIZE 64
/* The value of an argument that was not given, and that the driver decides. */
#define VERBS_AUTO UINT32_MAX

static inline uint32_t
verbs_given_or(uint32_t argument, uint32_t fallback)
{
	return argument != VERBS_AUTO ? argument : fallback;
}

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

enum verbs_steering_kind {
	VERBS_STEERING_DEVX,
	VERBS_STEERING_VERBS
};

enum verbs_compression {
	VERBS_COMPRESS_OFF,
	VERBS_COMPRESS_ON, /* in the layout that the driver chooses */
	VERBS_COMPRESS_BASIC,
	VERBS_COMPRESS_ENHANCED
};

/* What a mini CQE keeps of its own packet, beside the length. */
enum verbs_mini_format {
	VERBS_MINI_HASH,
	VERBS_MINI_MARK,
	VERBS_MINI_HEADERS
};

enum verbs_ptype_source {
	VERBS_PTYPE_CQE,
	VERBS_PTYPE_EXACT
};

/* How a received packet's wrong checksum is flagged. */
enum verbs_wrong_checksum {
	VERBS_WRONG_CHECKSUM_BAD,
	VERBS_WRONG_CHECKSUM_UNKNOWN
};

struct verbs_args {
	char dev[VERBS_NAME_SIZE];
	uint32_t port;
	uint32_t rings;		 /* enum verbs_rings_kind */
	uint32_t link;		 /* enum verbs_link_kind */
	uint32_t steering;	 /* enum verbs_steering_kind */
	uint32_t ptype;		 /* enum verbs_ptype_source */
	uint32_t wrong_checksum; /* enum verbs_wrong_checksum, or VERBS_AUTO */
	uint32_t drain_us;
	uint32_t prefetch;
	uint32_t queue_drops;

	/* For rings=direct on link=eth. */
	uint32_t vector;
	uint32_t compress;     /* enum verbs_compression */
	bool format_is_a_wish; /* only net_mlx5's argument chose it, so the port may do without */
	uint32_t mini_cqe;     /* enum verbs_mini_format */
	uint32_t mprq;
	uint32_t share_rx;
	uint32_t real_time;
	uint32_t late_us;
	uint32_t empw;
	uint32_t tx_inline;
	uint32_t inline_header;
	uint32_t end_padding;
	uint32_t uncached_doorbell;
	uint32_t blueflame;

	/* Only net_mlx5's arguments set these. */
	uint32_t inline_from_queues; /* this and the next two count while tx_inline is not given */
	uint32_t inline_in_empw;
	uint32_t inline_in_send;
	uint32_t mprq_from_queues; /* counts while mprq is VERBS_AUTO */
	uint32_t mprq_log_strides;
	uint32_t mprq_log_stride_size;
	uint32_t mprq_copy_limit;
	uint32_t lro_timeout_us;
	uint32_t hairpin_log_bytes;
	bool lacp_by_user;

	/* For link=ud. The addresses are in host order. */
	uint32_t group;
	uint32_t source;
	uint32_t age_ms;
};

/* Parses KEY=VALUE pairs, net_mlx5's among them. `text` may be NULL. Logs a refusal. */
int verbs_args_parse(const char *port_name, const char *text, struct verbs_args *args);

/* Whether the list has KEY=VALUE. rte_kvargs_get_with_value() crashes on a key with no value. */
bool verbs_args_have(const struct rte_kvargs *list, const char *key, const char *value);

#endif
