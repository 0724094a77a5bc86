/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fields.h"
#include "common/spec.h"

#define CLOCK_OFFSET_MAX_NS INT64_C(4000000000000000000)
#define CLOCK_DRIFT_MAX_PPB 1000000
#define SYNC_INTERVAL_MAX_MS 60000

/* What each generation brought. */
#define SINCE_CX7 CAP_BIT(CAP_WAIT_ON_TIME)
#define SINCE_CX6DX (CAP_BIT(CAP_ENHANCED_COMPRESSION) | CAP_BIT(CAP_REAL_TIME))
#define SINCE_CX5                                                                                  \
	(CAP_BIT(CAP_EMPW) | CAP_BIT(CAP_SOFTWARE_PARSER) | CAP_BIT(CAP_GENEVE) |                  \
	 CAP_BIT(CAP_IGNORE_FLOW_LEVEL) | CAP_BIT(CAP_REWRITE) | CAP_BIT(CAP_REFORMAT) |           \
	 CAP_BIT(CAP_VLAN_ACTIONS) | CAP_BIT(CAP_BULK_COUNTERS) | CAP_BIT(CAP_STRIDING_RQ) |       \
	 CAP_BIT(CAP_MINI_STRIDE_INDEX) | CAP_BIT(CAP_MINI_FLOW_TAG) | CAP_BIT(CAP_MINI_L3_L4) |   \
	 CAP_BIT(CAP_HAIRPIN) | CAP_BIT(CAP_RMP))

static const struct model models[] = {
	[MODEL_CX4] = {.pci_device = 0x1013,
		       .firmware = {12, 28, 2006},
		       .clock_khz = 156250,
		       .lacks = SINCE_CX5 | SINCE_CX6DX | SINCE_CX7,
		       .inline_header = 18},
	[MODEL_CX5] = {.pci_device = 0x1017,
		       .firmware = {16, 35, 2000},
		       .clock_khz = 156250,
		       .lacks = SINCE_CX6DX | SINCE_CX7,
		       .compresses_wide_cqes = true,
		       .has_flex_parser = true},
	[MODEL_CX6DX] = {.pci_device = 0x101d,
			 .firmware = {22, 35, 2000},
			 .clock_khz = 1000000,
			 .lacks = SINCE_CX7,
			 .inserts_vlan = true,
			 .compresses_wide_cqes = true,
			 .has_flex_parser = true},
	[MODEL_CX7] = {.pci_device = 0x1021,
		       .firmware = {28, 39, 1002},
		       .clock_khz = 1000000,
		       .inserts_vlan = true,
		       .compresses_wide_cqes = true,
		       .has_flex_parser = true},
};

enum key {
	KEY_MODEL,
	KEY_WITHOUT,
	KEY_FLEX,
	KEY_FLUSH,
	KEY_HOLD,
	KEY_KEEP_SENT,
	KEY_SESSION_WRAP,
	KEY_SESSION_MAX,
	KEY_COMPRESS_ERRORS,
	KEY_CHECK_OLD_STATE,
	KEY_MEMLOCK,
	KEY_NODE,
	KEY_TRUST,
	KEY_SPOOFCHK,
	KEY_INLINE_MIN,
	KEY_WQ_EVENT_LEAK,
	KEY_OUT_OF_BUFFER,
	KEY_QUEUE_COUNTERS,
	KEY_RMP_REORDER,
	KEY_RMP_LEAK,
	KEY_REAL_TIME,
	KEY_CLOCK_OFFSET,
	KEY_CLOCK_DRIFT,
	KEY_PTP_NODE,
	KEY_PTP_MASTER,
	/* These are fixed at launch. */
	KEY_LINK,
	KEY_STATION,
	KEY_DRIVER,
	KEY_UVERBS,
	KEY_VF,
	KEY_SF,
	KEY_SWITCHDEV,
	KEY_BOND,
	KEY_PCI,
	KEY_TX,
};

static const char *const keys[] = {
	[KEY_MODEL] = "model",
	[KEY_WITHOUT] = "without",
	[KEY_FLEX] = "flex",
	[KEY_FLUSH] = "flush",
	[KEY_HOLD] = "hold",
	[KEY_KEEP_SENT] = "keep-sent",
	[KEY_SESSION_WRAP] = "session-wrap",
	[KEY_SESSION_MAX] = "session-max",
	[KEY_COMPRESS_ERRORS] = "compress-errors",
	[KEY_CHECK_OLD_STATE] = "check-old-state",
	[KEY_MEMLOCK] = "memlock",
	[KEY_NODE] = "node",
	[KEY_TRUST] = "trust",
	[KEY_SPOOFCHK] = "spoofchk",
	[KEY_INLINE_MIN] = "inline-min",
	[KEY_WQ_EVENT_LEAK] = "wq-event-leak",
	[KEY_OUT_OF_BUFFER] = "out-of-buffer",
	[KEY_QUEUE_COUNTERS] = "queue-counters",
	[KEY_RMP_REORDER] = "rmp-reorder",
	[KEY_RMP_LEAK] = "rmp-leak",
	[KEY_REAL_TIME] = "real-time",
	[KEY_CLOCK_OFFSET] = "clock-offset",
	[KEY_CLOCK_DRIFT] = "clock-drift",
	[KEY_PTP_NODE] = "ptp-node",
	[KEY_PTP_MASTER] = "ptp-master",
	[KEY_LINK] = "link",
	[KEY_STATION] = "station",
	[KEY_DRIVER] = "driver",
	[KEY_UVERBS] = "uverbs",
	[KEY_VF] = "vf",
	[KEY_SF] = "sf",
	[KEY_SWITCHDEV] = "switchdev",
	[KEY_BOND] = "bond",
	[KEY_PCI] = "pci",
	[KEY_TX] = "tx",
};

static const char *const model_names[] = {
	[MODEL_CX4] = "cx4",
	[MODEL_CX5] = "cx5",
	[MODEL_CX6DX] = "cx6dx",
	[MODEL_CX7] = "cx7",
};

static const char *const link_names[] = {"eth", "ib"};

static const char *const flex_names[] = {"0", "1", "2", "3", [FLEX_PROFILE_ANY] = "any"};

static const char *const flush_names[] = {
	[FLUSH_EACH] = "each",
	[FLUSH_ONE] = "one",
	[FLUSH_NONE] = "none",
};

static const char *const hold_names[] = {
	[0] = "none",
	[HOLD_RX] = "rx",
	[HOLD_TX] = "tx",
	[HOLD_RX | HOLD_TX] = "all",
};

static const char *const node_names[] = {
	[NODE_PRESENT] = "present",
	[NODE_MISSING] = "missing",
	[NODE_UNREADABLE] = "unreadable",
	[NODE_READ_ONLY] = "read-only",
};

static const char *const vf_names[] = {
	[VF_NONE] = "0",
	[VF_ON_HOST] = "1",
	[VF_IN_GUEST] = "guest",
	[VF_ON_HYPERV] = "netvsc",
};

static const char *const driver_names[] = {"mlx5_core", "vfio-pci", "igb_uio", "uio_pci_generic"};

static const char *const capability_names[] = {
	[CAP_EMPW] = "empw",
	[CAP_COMPRESSION] = "compression",
	[CAP_CSUM] = "csum",
	[CAP_TSO] = "tso",
	[CAP_RSS] = "rss",
	[CAP_TIMESTAMP] = "timestamp",
	[CAP_VLAN_STRIP] = "vlan-strip",
	[CAP_TUNNEL] = "tunnel",
	[CAP_RAW_ACCESS] = "net-raw",
	[CAP_DEVX] = "devx",
	[CAP_RDMA_CM] = "rdma-cm",
	[CAP_END_PADDING] = "end-padding",
	[CAP_WRITE_COMBINING] = "write-combining",
	[CAP_KEEP_FCS] = "keep-fcs",
	[CAP_SOFTWARE_PARSER] = "software-parser",
	[CAP_GENEVE] = "geneve",
	[CAP_RATE_LIMIT] = "rate-limit",
	[CAP_FLOW_TABLES] = "flow-tables",
	[CAP_IGNORE_FLOW_LEVEL] = "ignore-flow-level",
	[CAP_STEERING_ANCHOR] = "steering-anchor",
	[CAP_REWRITE] = "rewrite",
	[CAP_REFORMAT] = "reformat",
	[CAP_VLAN_ACTIONS] = "vlan-actions",
	[CAP_BULK_COUNTERS] = "bulk-counters",
	[CAP_STRIDING_RQ] = "striding-rq",
	[CAP_MINI_STRIDE_INDEX] = "mini-stride-index",
	[CAP_MINI_FLOW_TAG] = "mini-flow-tag",
	[CAP_MINI_L3_L4] = "mini-l3-l4",
	[CAP_ENHANCED_COMPRESSION] = "enhanced-compression",
	[CAP_LRO] = "lro",
	[CAP_HAIRPIN] = "hairpin",
	[CAP_RMP] = "rmp",
	[CAP_MODIFY_RQ_COUNTER] = "modify-rq-counter",
	[CAP_REAL_TIME] = "real-time",
	[CAP_FREE_RUNNING] = "free-running",
	[CAP_WAIT_ON_TIME] = "wait-on-time",
	[CAP_PTP] = "ptp",
	[CAP_PTP_PARENT] = "ptp-parent",
	[CAP_ERROR_EVENTS] = "error-events",
	[CAPABILITY_COUNT] = "none",
};

uint16_t
spec_pci_device(const struct nic_spec *spec)
{
	const struct model *model = &models[spec->settings.model];

	if (spec->virtual_function == VF_NONE)
		return model->pci_device;
	/* From ConnectX-6 Dx on, all virtual functions have one number. Before, it was the next. */
	return MIN(model->pci_device, models[MODEL_CX6DX].pci_device) + 1;
}

const struct model *
settings_model(const struct settings *settings)
{
	return &models[settings->model];
}

uint32_t
settings_inline_header(const struct settings *settings)
{
	return MAX(settings->inline_min, (uint32_t)models[settings->model].inline_header);
}

/* The capability without which this one means nothing, or else itself. */
static enum capability
prerequisite(enum capability capability)
{
	switch (capability) {
	case CAP_GENEVE:
	case CAP_SOFTWARE_PARSER:
		return CAP_TUNNEL;
	case CAP_MINI_STRIDE_INDEX:
	case CAP_MINI_FLOW_TAG:
	case CAP_MINI_L3_L4:
	case CAP_ENHANCED_COMPRESSION:
		return CAP_COMPRESSION;
	case CAP_LRO:
		return CAP_CSUM;
	case CAP_REAL_TIME:
	case CAP_WAIT_ON_TIME:
	case CAP_PTP:
		return CAP_TIMESTAMP;
	default:
		return capability;
	}
}

bool
settings_have(const struct settings *settings, enum capability capability)
{
	const uint64_t on_any_link = CAP_BIT(CAP_TIMESTAMP) | CAP_BIT(CAP_RAW_ACCESS) |
				     CAP_BIT(CAP_DEVX) | CAP_BIT(CAP_RDMA_CM) |
				     CAP_BIT(CAP_WRITE_COMBINING);
	const uint64_t needed = CAP_BIT(capability) | CAP_BIT(prerequisite(capability));

	if (settings->infiniband && (on_any_link & CAP_BIT(capability)) == 0)
		return false;
	return ((settings->without | models[settings->model].lacks) & needed) == 0;
}

/* `ulimit -l` counts KiB and limits elsewhere count bytes, so only 0 may come without a unit. */
static bool
parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMG";
	unsigned long long number;
	const char *unit;
	char *end;

	if (strcmp(text, "0") == 0) {
		*bytes = 0;
		return true;
	}
	if (!isdigit((unsigned char)text[0]))
		return false;
	number = strtoull(text, &end, 10);
	if (number > UINT32_MAX || strlen(end) != 1)
		return false;
	unit = strchr(units, toupper((unsigned char)*end));
	if (unit == NULL)
		return false;
	*bytes = number << (10 * (unit - units + 1));
	return true;
}

static int
parse_memlock(const char *text, struct settings *settings, struct message *why)
{
	if (strcmp(text, "off") == 0)
		settings->memlock = MEMLOCK_OFF;
	else if (strcmp(text, "kernel") == 0)
		settings->memlock = MEMLOCK_KERNEL;
	else if (parse_size(text, &settings->memlock_bytes))
		settings->memlock = MEMLOCK_FIXED;
	else
		return explain(why,
			       "bad memlock '%.64s': give off, kernel, or a size such as 64K or 8M",
			       text);
	return 0;
}

static int
apply_time_setting(struct settings *settings, enum key key, const struct field *field,
		   struct message *why)
{
	int choice;

	switch (key) {
	case KEY_REAL_TIME:
		return field_number(field, 0, 1, &settings->real_time, why);
	case KEY_CLOCK_OFFSET:
		settings->clock_steps++;
		return field_signed(field, CLOCK_OFFSET_MAX_NS, &settings->clock_offset_ns, why);
	case KEY_CLOCK_DRIFT:
		return field_signed(field, CLOCK_DRIFT_MAX_PPB, &settings->clock_drift_ppb, why);
	case KEY_PTP_NODE:
		choice = choose("state of the PTP device", field->value, node_names,
				ARRAY_SIZE(node_names), why);
		settings->ptp_node = MAX(choice, 0);
		return choice;
	default:
		return field_number(field, 0, SYNC_INTERVAL_MAX_MS, &settings->ptp_master_ms, why);
	}
}

static int
apply_setting(struct settings *settings, enum key key, const struct field *field,
	      struct message *why)
{
	int choice;

	switch (key) {
	case KEY_MODEL:
		choice = choose("model", field->value, model_names, ARRAY_SIZE(model_names), why);
		settings->model = MAX(choice, 0);
		return choice;
	case KEY_WITHOUT:
		choice = choose("capability", field->value, capability_names,
				ARRAY_SIZE(capability_names), why);
		if (choice == CAPABILITY_COUNT)
			settings->without = 0;
		else if (choice >= 0)
			settings->without |= CAP_BIT(choice);
		return choice;
	case KEY_FLEX:
		choice = choose("flex parser profile", field->value, flex_names,
				ARRAY_SIZE(flex_names), why);
		settings->flex_profile = MAX(choice, 0);
		return choice;
	case KEY_FLUSH:
		choice = choose("way to flush", field->value, flush_names, ARRAY_SIZE(flush_names),
				why);
		settings->flush = MAX(choice, 0);
		return choice;
	case KEY_HOLD:
		choice = choose("direction to hold", field->value, hold_names,
				ARRAY_SIZE(hold_names), why);
		settings->hold = MAX(choice, 0);
		return choice;
	case KEY_KEEP_SENT:
		return field_number(field, 0, 1, &settings->keep_sent, why);
	case KEY_SESSION_WRAP:
		return field_number(field, 0, 1, &settings->session_wrap, why);
	case KEY_SESSION_MAX:
		return field_number(field, 1, SESSION_MAX, &settings->session_max, why);
	case KEY_COMPRESS_ERRORS:
		return field_number(field, 0, 1, &settings->compress_errors, why);
	case KEY_CHECK_OLD_STATE:
		return field_number(field, 0, 1, &settings->check_old_state, why);
	case KEY_MEMLOCK:
		return parse_memlock(field->value, settings, why);
	case KEY_NODE:
		choice = choose("state of the device node", field->value, node_names,
				NODE_READ_ONLY, why);
		settings->node = MAX(choice, 0);
		return choice;
	case KEY_TRUST:
		return field_number(field, 0, 1, &settings->trust, why);
	case KEY_SPOOFCHK:
		return field_number(field, 0, 1, &settings->spoofchk, why);
	case KEY_INLINE_MIN:
		return field_number(field, 0, INLINE_MIN_MAX, &settings->inline_min, why);
	case KEY_WQ_EVENT_LEAK:
		return field_number(field, 0, 1, &settings->wq_event_leak, why);
	case KEY_OUT_OF_BUFFER:
		return field_number(field, 0, UINT32_MAX, &settings->out_of_buffer, why);
	case KEY_QUEUE_COUNTERS:
		return field_number(field, 0, QUEUE_COUNTERS_MAX, &settings->queue_counters, why);
	case KEY_RMP_REORDER:
		return field_number(field, 0, 1, &settings->rmp_reorder, why);
	case KEY_RMP_LEAK:
		return field_number(field, 0, 1, &settings->rmp_leak, why);
	case KEY_REAL_TIME:
	case KEY_CLOCK_OFFSET:
	case KEY_CLOCK_DRIFT:
	case KEY_PTP_NODE:
	case KEY_PTP_MASTER:
		return apply_time_setting(settings, key, field, why);
	default:
		return explain(why, "%s= is fixed at launch: give it in --nic", field->key);
	}
}

static int
next_key(const char **text, struct field *field, struct message *why)
{
	int key = field_next(text, field, why);

	if (key < 0)
		return key;
	key = choose("setting", field->key, keys, ARRAY_SIZE(keys), why);
	if (key < 0)
		return key;
	if (field->value[0] == '\0')
		return explain(why, "%s has no value: write %s=VALUE", field->key, field->key);
	return key;
}

int
settings_apply(struct settings *settings, const char *text, struct message *why)
{
	struct settings changed = *settings;
	struct field field;

	while (text != NULL) {
		int key = next_key(&text, &field, why);

		if (key < 0 || apply_setting(&changed, key, &field, why) < 0)
			return -EINVAL;
	}
	*settings = changed;
	return 0;
}

/* Takes DOMAIN:BUS:DEVICE.FUNCTION, or the same without a domain, and spells it as sysfs does. */
static bool
spell_pci(const char *text, char *address)
{
	static const char greatest[] = "ffff:ff:1f.7";
	size_t length = strlen(text);

	if (length != strlen(greatest) && length != strlen("ff:1f.7"))
		return false;
	memcpy(address, "0000:", sizeof("0000:"));
	memcpy(address + strlen(greatest) - length, text, length + 1);
	for (size_t i = 0; greatest[i] != '\0'; i++) {
		address[i] = (char)tolower((unsigned char)address[i]);
		if (address[i] == greatest[i])
			continue;
		if (!isxdigit((unsigned char)greatest[i]) || !isxdigit((unsigned char)address[i]) ||
		    address[i] > greatest[i])
			return false;
	}
	return true;
}

static int
parse_pci(const char *text, char *address, struct message *why)
{
	if (!spell_pci(text, address))
		return explain(why, "bad PCI address '%.64s': write it like 0000:7f:00.0", text);
	return 0;
}

static int
parse_name(const struct field *field, struct nic_spec *spec, struct message *why)
{
	bool valid = !field->has_value && isalnum((unsigned char)field->key[0]);

	for (const char *c = field->key; *c != '\0'; c++)
		valid = valid && (isalnum((unsigned char)*c) || strchr("_-.", *c) != NULL);
	if (!valid)
		return explain(why,
			       "bad NIC name '%s%s': start with a name of letters, digits and "
			       "'_-.', such as mlx5_0",
			       field->key, field->has_value ? "=..." : "");
	memcpy(spec->name, field->key, strlen(field->key) + 1);
	return 0;
}

static int
apply_at_launch(struct nic_spec *spec, enum key key, const struct field *field, struct message *why)
{
	int choice;

	switch (key) {
	case KEY_PCI:
		return parse_pci(field->value, spec->pci, why);
	case KEY_BOND:
		return parse_pci(field->value, spec->bond, why);
	case KEY_TX:
		memcpy(spec->tx_path, field->value, strlen(field->value) + 1);
		return 0;
	case KEY_LINK:
		choice =
			choose("link layer", field->value, link_names, ARRAY_SIZE(link_names), why);
		spec->settings.infiniband = choice == 1;
		return choice;
	case KEY_DRIVER:
		choice = choose("kernel driver", field->value, driver_names,
				ARRAY_SIZE(driver_names), why);
		(void)snprintf(spec->other_driver, sizeof(spec->other_driver), "%s",
			       choice > 0 ? driver_names[choice] : "");
		return choice;
	case KEY_STATION:
		return field_number(field, 1, UINT8_MAX - 1, &spec->station, why);
	case KEY_UVERBS:
		return field_number(field, 0, 1, &spec->uverbs, why);
	case KEY_VF:
		choice = choose("vf", field->value, vf_names, ARRAY_SIZE(vf_names), why);
		spec->virtual_function = MAX(choice, 0);
		return choice;
	case KEY_SF:
		return field_number(field, 0, UINT16_MAX, &spec->subfunction, why);
	case KEY_SWITCHDEV:
		return field_number(field, 0, REPRESENTORS_MAX, &spec->representors, why);
	default:
		return apply_setting(&spec->settings, key, field, why);
	}
}

/* The first key that was given of those that describe an Ethernet function's host, or NULL. */
static const char *
host_key(const struct nic_spec *spec)
{
	if (spec->virtual_function != VF_NONE)
		return keys[KEY_VF];
	if (spec->subfunction != 0)
		return keys[KEY_SF];
	if (spec->representors != 0)
		return keys[KEY_SWITCHDEV];
	if (spec->bond[0] != '\0')
		return keys[KEY_BOND];
	return NULL;
}

static int
check_host(const struct nic_spec *spec, struct message *why)
{
	const bool needs_physical = spec->representors != 0 || spec->bond[0] != '\0';
	const bool unbound = spec->other_driver[0] != '\0';
	const char *key = host_key(spec);

	if (spec->pci[0] == '\0' && (key != NULL || unbound))
		return explain(why, "%s= describes a PCI function: add pci=0000:7f:00.0",
			       key != NULL ? key : keys[KEY_DRIVER]);
	if (key != NULL && spec->settings.infiniband)
		return explain(why, "%s= describes an Ethernet function: remove it, or link=ib",
			       key);
	if (spec->virtual_function != VF_NONE && spec->subfunction != 0)
		return explain(why, "a function is virtual or a subfunction: remove vf= or sf=");
	if (needs_physical && spec_is_behind_switch(spec))
		return explain(why,
			       "switchdev= and bond= are for a physical function: remove %s=", key);
	if (unbound && (needs_physical || spec->subfunction != 0))
		return explain(why, "%s= needs mlx5_core: remove it, or driver=", key);
	if (spec->bond[0] != '\0' && strcmp(spec->bond, spec->pci) == 0)
		return explain(why, "bond= names the other port: give an address that is not %s",
			       spec->pci);
	return 0;
}

int
spec_parse(const char *text, struct nic_spec *spec, struct message *why)
{
	struct field field;

	*spec = (struct nic_spec){
		.uverbs = 1,
		.settings = {.model = MODEL_CX5,
			     .flex_profile = FLEX_PROFILE_ANY,
			     .session_max = SESSION_DEFAULT,
			     .trust = 1,
			     .queue_counters = QUEUE_COUNTERS_MAX,
			     .check_old_state = 1},
	};
	if (field_next(&text, &field, why) < 0 || parse_name(&field, spec, why) < 0)
		return -EINVAL;
	while (text != NULL) {
		int key = next_key(&text, &field, why);

		if (key < 0 || apply_at_launch(spec, key, &field, why) < 0)
			return -EINVAL;
	}
	if (check_host(spec, why) < 0)
		return -EINVAL;
	if (spec->settings.real_time && !settings_real_time(&spec->settings))
		return explain(why, "this NIC has no real-time clock: remove real-time=1, or give "
				    "model=cx6dx or model=cx7");
	if (spec->other_driver[0] != '\0')
		spec->uverbs = 0;
	return 0;
}
