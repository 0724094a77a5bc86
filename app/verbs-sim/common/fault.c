/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <errno.h>

#include <infiniband/mlx5dv.h>

#include "common/fault.h"
#include "common/fields.h"

#define ERRNO_MAX 133
#define DELAY_MAX_MS 10000
#define VALUE_MISSING UINT32_MAX

enum {
	LINK_DOWN = FAULT_KIND_COUNT,
	LINK_UP,
	FIRMWARE_ERROR,
	UNPLUG,
	REPLUG,
	DISARM,
};

static const char *const fault_names[] = {
	[FAULT_RX_ERROR] = "rx-error",
	[FAULT_TX_ERROR] = "tx-error",
	[FAULT_RX_OPCODE] = "rx-opcode",
	[FAULT_TX_OPCODE] = "tx-opcode",
	[FAULT_CQ_ERROR] = "cq-error",
	[FAULT_QUEUE_FATAL] = "queue-fatal",
	[FAULT_CALL_ERROR] = "call-error",
	[FAULT_RX_LOSS] = "rx-loss",
	[FAULT_TX_LOSS] = "tx-loss",
	[FAULT_RX_OVERRUN] = "rx-overrun",
	[FAULT_RX_DELAY] = "rx-delay",
	[FAULT_TX_DELAY] = "tx-delay",
	[LINK_DOWN] = "link-down",
	[LINK_UP] = "link-up",
	[FIRMWARE_ERROR] = "firmware-error",
	[UNPLUG] = "unplug",
	[REPLUG] = "replug",
	[DISARM] = "none",
};

static const struct {
	const char *key;
	uint32_t min, max, fallback;
} values[FAULT_KIND_COUNT] = {
	[FAULT_RX_ERROR] =
		{
			.key = "syndrome",
			.min = 0,
			.max = UINT8_MAX,
			.fallback = MLX5_CQE_SYNDROME_LOCAL_PROT_ERR,
		},
	[FAULT_TX_ERROR] =
		{
			.key = "syndrome",
			.min = 0,
			.max = UINT8_MAX,
			.fallback = MLX5_CQE_SYNDROME_LOCAL_PROT_ERR,
		},
	[FAULT_RX_OPCODE] =
		{
			.key = "opcode",
			.min = 0,
			.max = MLX5_CQE_INVALID,
			.fallback = VALUE_MISSING,
		},
	[FAULT_TX_OPCODE] =
		{
			.key = "opcode",
			.min = 0,
			.max = MLX5_CQE_INVALID,
			.fallback = VALUE_MISSING,
		},
	[FAULT_CALL_ERROR] =
		{
			.key = "errno",
			.min = 1,
			.max = ERRNO_MAX,
			.fallback = VALUE_MISSING,
		},
	[FAULT_RX_DELAY] =
		{
			.key = "ms",
			.min = 1,
			.max = DELAY_MAX_MS,
			.fallback = VALUE_MISSING,
		},
	[FAULT_TX_DELAY] =
		{
			.key = "ms",
			.min = 1,
			.max = DELAY_MAX_MS,
			.fallback = VALUE_MISSING,
		},
};

enum fault_option {
	OPTION_AFTER,
	OPTION_COUNT,
	OPTION_ONE_IN,
	OPTION_SEED,
	OPTION_VALUE,
	OPTION_COMMAND,
};

/* SplitMix64. libc's generators are not the same everywhere, and a seed has to be. */
bool
fault_is_drawn(struct fault *fault)
{
	uint64_t mixed = fault->random += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return (mixed ^ mixed >> 31) % fault->one_in == 0;
}

static int
parse_errno_name(const char *name, struct fault *fault, struct message *why)
{
	for (int number = 1; number <= ERRNO_MAX; number++) {
		const char *known = strerrorname_np(number);

		if (known != NULL && strcmp(known, name) == 0) {
			fault->value = number;
			return 0;
		}
	}
	return explain(why, "unknown errno '%.64s': give a number, or a name such as ENOMEM", name);
}

/* The kernel's spelling (CREATE_QP) is as good as ours (create-qp). */
static int
parse_call(char *name, struct fault *fault, struct message *why)
{
	int call;

	for (char *c = name; *c != '\0'; c++)
		*c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));
	call = choose("command", name, call_names, CALL_COUNT, why);
	if (call >= 0)
		fault->call = call;
	return call;
}

/* Only some faults have a value, and only call-error a command, so those two come last. */
static int
choose_option(enum fault_kind kind, const char *key, struct message *why)
{
	const char *const keys[] = {
		[OPTION_AFTER] = "after",	   [OPTION_COUNT] = "count",
		[OPTION_ONE_IN] = "one-in",	   [OPTION_SEED] = "seed",
		[OPTION_VALUE] = values[kind].key, [OPTION_COMMAND] = "command",
	};
	size_t count = OPTION_VALUE;

	if (values[kind].key != NULL)
		count++;
	if (kind == FAULT_CALL_ERROR)
		count++;
	return choose("fault option", key, keys, count, why);
}

static int
parse_option(enum fault_kind kind, enum fault_option option, struct field *field,
	     struct fault *fault, struct message *why)
{
	uint32_t seed = 0;
	int ret;

	switch (option) {
	case OPTION_AFTER:
		return field_number(field, 0, UINT32_MAX, &fault->after, why);
	case OPTION_COUNT:
		return field_number(field, 0, UINT32_MAX, &fault->count, why);
	case OPTION_ONE_IN:
		return field_number(field, 1, UINT32_MAX, &fault->one_in, why);
	case OPTION_SEED:
		ret = field_number(field, 0, UINT32_MAX, &seed, why);
		fault->random = seed;
		return ret;
	case OPTION_COMMAND:
		return parse_call(field->value, fault, why);
	default:
		if (kind == FAULT_CALL_ERROR && field->value[0] == 'E')
			return parse_errno_name(field->value, fault, why);
		return field_number(field, values[kind].min, values[kind].max, &fault->value, why);
	}
}

static int
arm_counted(struct faults *faults, enum fault_kind kind, const char *options, struct message *why)
{
	struct fault fault = {.armed = true, .value = values[kind].fallback, .call = CALL_COUNT};
	bool given[OPTION_COMMAND + 1] = {false};
	struct field field;

	while (options != NULL) {
		int option;

		if (field_next(&options, &field, why) < 0)
			return -EINVAL;
		option = choose_option(kind, field.key, why);
		if (option < 0 || parse_option(kind, option, &field, &fault, why) < 0)
			return -EINVAL;
		given[option] = true;
	}
	if (given[OPTION_SEED] && !given[OPTION_ONE_IN])
		return explain(why, "seed= picks among occasions: add ,one-in=N");
	if (!given[OPTION_COUNT] && !given[OPTION_ONE_IN])
		fault.count = 1;
	/* Two faults with one seed must not strike in step. */
	for (const char *c = fault_names[kind]; *c != '\0'; c++)
		fault.random = fault.random * 131 + *c;
	if (fault.value == VALUE_MISSING)
		return explain(why, "%s needs a value: add ,%s=N", fault_names[kind],
			       values[kind].key);
	faults->pending[kind] = fault;
	return 0;
}

int
faults_arm(struct faults *faults, const char *text, struct message *why)
{
	struct field field;
	int kind;

	if (field_next(&text, &field, why) < 0)
		return -EINVAL;
	kind = choose("fault", field.key, fault_names, ARRAY_SIZE(fault_names), why);
	if (kind < 0)
		return kind;
	if (field.has_value)
		return explain(why, "%s takes no value: remove the '='", field.key);
	if (kind < FAULT_KIND_COUNT)
		return arm_counted(faults, kind, text, why);
	if (text != NULL)
		return explain(why, "%s takes no options: remove ',%.64s'", field.key, text);
	if (kind == UNPLUG && !faults->unplugged)
		faults->removals++;
	if (kind == REPLUG)
		faults->firmware_failed = false;
	if (kind == DISARM)
		memset(faults->pending, 0, sizeof(faults->pending));
	else if (kind == FIRMWARE_ERROR)
		faults->firmware_failed = true;
	else if (kind == UNPLUG || kind == REPLUG)
		faults->unplugged = kind == UNPLUG;
	else
		faults->link_cut = kind == LINK_DOWN;
	return 0;
}
