/* SPDX-License-Identifier: BSD-3-Clause */

/* What a --nic SPEC says, and the card models that it can name. */

#ifndef SIM_COMMON_SPEC_H
#define SIM_COMMON_SPEC_H

#include <limits.h>

#include "common/util.h"

/* Without the FCS. The largest is ConnectX's MTU of 9978, the header and one VLAN tag. */
#define FRAME_MIN 60
#define FRAME_OVERHEAD 18
#define FRAME_MAX (9978 + FRAME_OVERHEAD)

#define SESSION_DEFAULT 64
#define SESSION_MAX 1024

#define INLINE_MIN_MAX 128
#define REPRESENTORS_MAX 64
/* Their numbers have 8 bits. 0 is none, and the kernel takes three. */
#define QUEUE_COUNTERS_MAX 252
#define PCI_ADDRESS_SIZE sizeof("0000:00:00.0")

enum capability {
	CAP_EMPW,
	CAP_COMPRESSION,
	CAP_CSUM,
	CAP_TSO,
	CAP_RSS,
	CAP_TIMESTAMP,
	CAP_VLAN_STRIP,
	CAP_TUNNEL,
	CAP_RAW_ACCESS,
	CAP_DEVX,
	CAP_RDMA_CM,
	CAP_END_PADDING,
	CAP_WRITE_COMBINING,
	CAP_KEEP_FCS,
	CAP_SOFTWARE_PARSER,
	CAP_GENEVE, /* and IP in IP, for the card's own parser */
	CAP_RATE_LIMIT,
	CAP_FLOW_TABLES, /* made through DevX */
	CAP_IGNORE_FLOW_LEVEL,
	CAP_STEERING_ANCHOR,
	CAP_REWRITE,
	CAP_REFORMAT,
	CAP_VLAN_ACTIONS,
	CAP_BULK_COUNTERS,
	CAP_STRIDING_RQ,
	CAP_MINI_STRIDE_INDEX,
	CAP_MINI_FLOW_TAG,
	CAP_MINI_L3_L4,
	CAP_ENHANCED_COMPRESSION,
	CAP_LRO,
	CAP_HAIRPIN,
	CAP_RMP,
	CAP_MODIFY_RQ_COUNTER,
	CAP_REAL_TIME,	  /* the clock is there; real-time= turns it on */
	CAP_FREE_RUNNING, /* for timestamps, while the real-time clock is on */
	CAP_WAIT_ON_TIME,
	CAP_PTP,
	CAP_PTP_PARENT,	  /* sysfs has the PTP device in the folder of a function */
	CAP_ERROR_EVENTS, /* of DevX objects */
	CAPABILITY_COUNT,
};

#define CAP_BIT(capability) (UINT64_C(1) << (capability))

enum model_id {
	MODEL_CX4,
	MODEL_CX5,
	MODEL_CX6DX,
	MODEL_CX7,
};

struct model {
	uint16_t pci_device;
	uint16_t firmware[3];
	uint32_t clock_khz;
	uint64_t lacks; /* bits numbered by enum capability */
	uint8_t inline_header;
	bool inserts_vlan;
	bool compresses_wide_cqes;
	bool has_flex_parser; /* and the match fields that came with it */
};

enum flush_mode {
	FLUSH_EACH,
	FLUSH_ONE,
	FLUSH_NONE,
};

enum {
	HOLD_RX = 1,
	HOLD_TX = 2,
};

enum memlock_mode {
	MEMLOCK_OFF,
	MEMLOCK_KERNEL,
	MEMLOCK_FIXED,
};

enum node_state {
	NODE_PRESENT,
	NODE_MISSING,
	NODE_UNREADABLE,
	NODE_READ_ONLY, /* only for a PTP device */
};

/* The values of vf=. */
enum vf_kind {
	VF_NONE,
	VF_ON_HOST,   /* the kernel owns its physical function too */
	VF_IN_GUEST,  /* it does not */
	VF_ON_HYPERV, /* in a guest, below a netvsc interface */
};

/* flex= gives firmware's FLEX_PARSER_PROFILE_ENABLE, or this for all its profiles at once. */
#define FLEX_PROFILE_ANY 4

/* The part of a SPEC that may change while the command runs. */
struct settings {
	enum model_id model;
	enum flush_mode flush;
	uint64_t without; /* bits numbered by enum capability */
	uint32_t flex_profile;
	uint32_t hold;
	uint32_t keep_sent;
	uint32_t session_wrap;
	uint32_t session_max;
	uint32_t compress_errors;
	uint32_t trust;
	uint32_t spoofchk;
	uint32_t inline_min;
	uint32_t wq_event_leak;
	enum node_state node;
	enum memlock_mode memlock;
	uint64_t memlock_bytes;
	uint32_t out_of_buffer; /* what the counter shows beyond the drops */
	uint32_t check_old_state;
	uint32_t queue_counters;
	uint32_t rmp_reorder;
	uint32_t rmp_leak;
	uint32_t real_time;
	int64_t clock_offset_ns;
	uint32_t clock_steps; /* how often that has been given */
	int64_t clock_drift_ppb;
	enum node_state ptp_node;
	uint32_t ptp_master_ms;
	bool infiniband; /* fixed at launch */
};

struct nic_spec {
	char name[64];
	char pci[PCI_ADDRESS_SIZE];  /* for a subfunction, its parent's */
	char bond[PCI_ADDRESS_SIZE]; /* the other member of its bond */
	char tx_path[PATH_MAX];
	char other_driver[16]; /* that the PCI function is bound to, instead of mlx5_core */
	uint32_t station;      /* the last byte of its addresses */
	uint32_t uverbs;
	enum vf_kind virtual_function;
	uint32_t subfunction;  /* its number, or 0 */
	uint32_t representors; /* any puts the card in switchdev mode */
	struct settings settings;
};

int spec_parse(const char *text, struct nic_spec *spec, struct message *why);

/* Applies all of the comma-separated settings, or none. */
int settings_apply(struct settings *settings, const char *text, struct message *why);

uint16_t spec_pci_device(const struct nic_spec *spec);

/* Whether the card's embedded switch decides which frames reach the function. */
static inline bool
spec_is_behind_switch(const struct nic_spec *spec)
{
	return spec->virtual_function != VF_NONE || spec->subfunction != 0;
}

const struct model *settings_model(const struct settings *settings);
/* How many bytes of each frame must lie in its WQE. */
uint32_t settings_inline_header(const struct settings *settings);
bool settings_have(const struct settings *settings, enum capability capability);

/* Whether the card's real-time clock is on. */
static inline bool
settings_real_time(const struct settings *settings)
{
	return settings->real_time && settings_have(settings, CAP_REAL_TIME);
}

#endif
