/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>
#include <string.h>

#include "device/log.h"
#include "device/mlx5_args.h"

/* The values of net_mlx5's sq_db_nc and rxq_cqe_comp_en that need a word. */
#define DOORBELL_UNCACHED 1
#define COMPRESSION_FLOW_TAG 2
#define COMPRESSION_L3_L4 4
#define COMPRESSION_ENHANCED 0x80 /* a bit */

enum treatment {
	/* These have an equivalent. Those before LACP are only for rings=direct on link=eth. */
	COMPRESSION,
	VECTORS,
	MULTI_PACKET,
	INLINE_FROM_QUEUES,
	INLINE_IN_EMPW,
	INLINE_IN_SEND,
	INLINE_HEADER,
	END_PADDING,
	DOORBELL,
	STRIDES,
	STRIDES_FROM_QUEUES,
	STRIDE_COUNT,
	STRIDE_SIZE,
	COPY_LIMIT,
	LRO_TIMEOUT,
	HAIRPIN_SIZE,
	LACP,
	FLOW_ENGINE,
	ALWAYS_ON,

	TUNING,
	TUNING_UNLESS_0,
	FEATURE_UNLESS_0,
	/* These two take any text. */
	FEATURE,
	CLASS,
};

struct mlx5_arg {
	const char *key;
	enum treatment treatment;
	const char *feature; /* that the argument may ask for, and that we lack */
};

/* Those of DPDK 22.11 to 26.07. */
static const struct mlx5_arg mlx5_args[] = {
	{.key = "rxq_cqe_comp_en", .treatment = COMPRESSION},
	{.key = "rx_vec_en", .treatment = VECTORS},
	{.key = "txq_mpw_en", .treatment = MULTI_PACKET},
	{.key = "txqs_min_inline", .treatment = INLINE_FROM_QUEUES},
	{.key = "txq_inline_mpw", .treatment = INLINE_IN_EMPW},
	{.key = "txq_max_inline_len", .treatment = INLINE_IN_EMPW},
	{.key = "txq_inline_max", .treatment = INLINE_IN_SEND},
	{.key = "txq_inline", .treatment = INLINE_IN_SEND},
	{.key = "txq_inline_min", .treatment = INLINE_HEADER},
	{.key = "rxq_pkt_pad_en", .treatment = END_PADDING},
	{.key = "sq_db_nc", .treatment = DOORBELL},
	{.key = "tx_db_nc", .treatment = DOORBELL},
	{.key = "mprq_en", .treatment = STRIDES},
	{.key = "rxqs_min_mprq", .treatment = STRIDES_FROM_QUEUES},
	{.key = "mprq_log_stride_num", .treatment = STRIDE_COUNT},
	{.key = "mprq_log_stride_size", .treatment = STRIDE_SIZE},
	{.key = "mprq_max_memcpy_len", .treatment = COPY_LIMIT},
	{.key = "lro_timeout_usec", .treatment = LRO_TIMEOUT},
	{.key = "hp_buf_log_sz", .treatment = HAIRPIN_SIZE},
	{.key = "lacp_by_user", .treatment = LACP},

	{.key = "dv_flow_en", .treatment = FLOW_ENGINE},
	{.key = "dv_esw_en", .treatment = TUNING_UNLESS_0},
	{.key = "allow_duplicate_pattern", .treatment = TUNING},
	{.key = "decap_en", .treatment = TUNING},
	{.key = "fdb_def_rule_en", .treatment = TUNING},
	{.key = "max_dump_files_num", .treatment = TUNING},
	{.key = "mr_ext_memseg_en", .treatment = TUNING},
	{.key = "mr_mempool_reg_en", .treatment = TUNING},
	{.key = "probe_opt_en", .treatment = TUNING},
	{.key = "reclaim_mem_mode", .treatment = TUNING},
	{.key = "repr_matching_en", .treatment = TUNING},
	{.key = "service_core", .treatment = TUNING},
	{.key = "svc_cycle_time", .treatment = TUNING},
	{.key = "sys_mem_en", .treatment = TUNING},
	{.key = "tx_burst_bound", .treatment = TUNING},
	{.key = "tx_skew", .treatment = TUNING},
	{.key = "tx_typical_pkt_sz", .treatment = TUNING},
	{.key = "tx_vec_en", .treatment = TUNING},
	{.key = "txq_mem_algn", .treatment = TUNING},
	{.key = "txq_mpw_hdr_dseg_en", .treatment = TUNING},
	{.key = "txqs_max_vec", .treatment = TUNING},
	{.key = "vf_nl_en", .treatment = TUNING},

	{.key = "delay_drop", .treatment = FEATURE_UNLESS_0, .feature = "delayed drops"},
	{.key = "dv_xmeta_en", .treatment = FEATURE_UNLESS_0, .feature = "flow metadata in mbufs"},
	{.key = "l3_vxlan_en", .treatment = ALWAYS_ON},
	{.key = "tx_pp",
	 .treatment = FEATURE_UNLESS_0,
	 .feature = "scheduled sending through a clock queue"},
	{.key = "representor", .treatment = FEATURE, .feature = "switchdev representors"},
	{.key = "cmd_fd", .treatment = FEATURE, .feature = "another process's device context"},
	{.key = "pd_handle", .treatment = FEATURE, .feature = "another process's device context"},
	{.key = "class", .treatment = CLASS, .feature = "a device class other than eth"},
};

static const struct mlx5_arg *
find(const char *key)
{
	for (size_t i = 0; i < RTE_DIM(mlx5_args); i++) {
		if (strcmp(mlx5_args[i].key, key) == 0)
			return &mlx5_args[i];
	}
	return NULL;
}

bool
verbs_is_mlx5_key(const char *key)
{
	return find(key) != NULL;
}

/* net_mlx5 takes 1 for "if possible", which is our default. */
static uint32_t
off_or_auto(long value)
{
	return value == 0 ? 0 : VERBS_AUTO;
}

/* With 0, net_mlx5 still inlines the header that a ConnectX-4 needs. */
static uint32_t
header_length(long value)
{
	if (value == 0)
		return VERBS_AUTO;
	return RTE_MIN(RTE_MAX(value, VERBS_INLINE_HEADER_MIN), VERBS_INLINE_HEADER_MAX);
}

static bool
take_compression(long value, struct verbs_args *args)
{
	const long format = value & ~COMPRESSION_ENHANCED;

	args->compress = off_or_auto(value);
	if (format != value)
		args->compress = VERBS_COMPRESS_ENHANCED;
	args->mini_cqe = VERBS_MINI_HASH;
	if (format == COMPRESSION_FLOW_TAG)
		args->mini_cqe = VERBS_MINI_MARK;
	else if (format == COMPRESSION_L3_L4)
		args->mini_cqe = VERBS_MINI_HEADERS;
	return format <= 1 || args->mini_cqe != VERBS_MINI_HASH;
}

/* Returns whether that honours the value in full. None is negative here. */
static bool
take_over(enum treatment treatment, long value, struct verbs_args *args)
{
	switch (treatment) {
	case COMPRESSION:
		return take_compression(value, args);
	case VECTORS:
		args->vector = off_or_auto(value);
		return true;
	case MULTI_PACKET:
		args->empw = off_or_auto(value);
		return true;
	case INLINE_FROM_QUEUES:
		args->inline_from_queues = RTE_MIN(value, UINT16_MAX);
		return true;
	case INLINE_IN_EMPW:
		args->inline_in_empw = RTE_MIN(value, VERBS_TX_INLINE_MAX);
		return true;
	case INLINE_IN_SEND:
		args->inline_in_send = RTE_MIN(value, VERBS_TX_INLINE_MAX);
		return true;
	case INLINE_HEADER:
		args->inline_header = header_length(value);
		return true;
	case END_PADDING:
		args->end_padding = off_or_auto(value);
		return true;
	case DOORBELL:
		args->uncached_doorbell = value == DOORBELL_UNCACHED;
		return value <= DOORBELL_UNCACHED;
	case STRIDES:
		args->mprq = off_or_auto(value);
		return true;
	case STRIDES_FROM_QUEUES:
		args->mprq_from_queues = RTE_MIN(value, UINT16_MAX);
		return true;
	case STRIDE_COUNT:
		args->mprq_log_strides = RTE_MIN(value, UINT8_MAX);
		return true;
	case STRIDE_SIZE:
		args->mprq_log_stride_size = RTE_MIN(value, UINT8_MAX);
		return true;
	case COPY_LIMIT:
		args->mprq_copy_limit = RTE_MIN(value, UINT16_MAX);
		return true;
	case LRO_TIMEOUT:
		args->lro_timeout_us = value != 0 ? RTE_MIN(value, UINT16_MAX) : VERBS_AUTO;
		return true;
	case HAIRPIN_SIZE:
		args->hairpin_log_bytes = RTE_MIN(value, UINT8_MAX);
		return true;
	case LACP:
		args->lacp_by_user = value != 0;
		return true;
	case FLOW_ENGINE:
		args->steering = value == 0 ? VERBS_STEERING_VERBS : VERBS_AUTO;
		return true;
	case ALWAYS_ON:
		return true;
	case TUNING:
		return false;
	default:
		return value == 0;
	}
}

static int
refuse(const char *port_name, const struct mlx5_arg *arg, const char *text)
{
	verbs_error(VERBS_LOG_DEVICE, port_name,
		    "%s=%.64s asks for %s, which net_verbs lacks; leave it out, or leave this card "
		    "to net_mlx5",
		    arg->key, text, arg->feature);
	return -ENOTSUP;
}

int
verbs_mlx5_arg_apply(const char *port_name, const char *key, const char *text, bool tunable,
		     struct verbs_args *args)
{
	const struct mlx5_arg *arg = find(key);
	const bool applies = tunable || arg->treatment >= LACP;
	char *end;
	const long value = strtol(text, &end, 0);

	if (arg->treatment == CLASS && strcmp(text, "eth") == 0)
		return 0;
	if (arg->treatment == CLASS || arg->treatment == FEATURE)
		return refuse(port_name, arg, text);
	if (end == text || *end != '\0') {
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "'%.64s' is not a value of net_mlx5's %s; use a number", text, key);
		return -EINVAL;
	}
	if (arg->treatment == FEATURE_UNLESS_0 && value != 0)
		return refuse(port_name, arg, text);
	/* net_mlx5 takes -1 for "not set". */
	if (value < 0 || !applies || !take_over(arg->treatment, value, args))
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port_name,
			  "%s=%.64s only tunes net_mlx5, and is ignored", key, text);
	return 0;
}
