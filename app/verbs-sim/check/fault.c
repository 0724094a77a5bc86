/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <errno.h>

#include <infiniband/mlx5dv.h>

#include "check/fault.h"
#include "common/fields.h"

#define ERRNO_MAX 133
#define VALUE_MISSING UINT32_MAX

enum {
	LINK_DOWN = FAULT_KIND_COUNT,
	LINK_UP,
	UNPLUG,
	REPLUG,
	DISARM,
};

static const char *const fault_names[] = {"rx-error", "tx-error",    "rx-opcode",  "tx-opcode",
					  "cq-error", "queue-fatal", "call-error", "link-down",
					  "link-up",  "unplug",	     "replug",	   "none"};

static const struct {
	const char *key;
	uint32_t min, max, fallback;
} values[FAULT_KIND_COUNT] = {
	[FAULT_RX_ERROR] = {"syndrome", 0, UINT8_MAX, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR},
	[FAULT_TX_ERROR] = {"syndrome", 0, UINT8_MAX, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR},
	[FAULT_RX_OPCODE] = {"opcode", 0, MLX5_CQE_INVALID, VALUE_MISSING},
	[FAULT_TX_OPCODE] = {"opcode", 0, MLX5_CQE_INVALID, VALUE_MISSING},
	[FAULT_CALL_ERROR] = {"errno", 1, ERRNO_MAX, VALUE_MISSING},
};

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

static int
parse_option(enum fault_kind kind, struct field *field, struct fault *fault, struct message *why)
{
	const char *const keys[] = {"after", "count", values[kind].key, "command"};
	size_t key_count = ARRAY_SIZE(keys) - (kind == FAULT_CALL_ERROR ? 0 : 1);

	if (values[kind].key == NULL)
		key_count--;
	switch (choose("fault option", field->key, keys, key_count, why)) {
	case 0:
		return field_number(field, 0, UINT32_MAX, &fault->after, why);
	case 1:
		return field_number(field, 0, UINT32_MAX, &fault->count, why);
	case 2:
		if (kind == FAULT_CALL_ERROR && field->value[0] == 'E')
			return parse_errno_name(field->value, fault, why);
		return field_number(field, values[kind].min, values[kind].max, &fault->value, why);
	case 3:
		return parse_call(field->value, fault, why);
	default:
		return -EINVAL;
	}
}

static int
arm_counted(struct faults *faults, enum fault_kind kind, const char *options, struct message *why)
{
	struct fault fault = {
		.armed = true, .count = 1, .value = values[kind].fallback, .call = CALL_COUNT};
	struct field field;

	while (options != NULL)
		if (field_next(&options, &field, why) < 0 ||
		    parse_option(kind, &field, &fault, why) < 0)
			return -EINVAL;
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
	int kind = field_next(&text, &field, why);

	if (kind == 0)
		kind = choose("fault", field.key, fault_names, ARRAY_SIZE(fault_names), why);
	if (kind < 0)
		return kind;
	if (field.has_value)
		return explain(why, "%s takes no value: remove the '='", field.key);
	if (kind < FAULT_KIND_COUNT)
		return arm_counted(faults, kind, text, why);
	if (text != NULL)
		return explain(why, "%s takes no options: remove ',%.64s'", field.key, text);
	if (kind == DISARM)
		memset(faults->pending, 0, sizeof(faults->pending));
	else if (kind == UNPLUG || kind == REPLUG)
		faults->unplugged = kind == UNPLUG;
	else
		faults->link_cut = kind == LINK_DOWN;
	return 0;
}
