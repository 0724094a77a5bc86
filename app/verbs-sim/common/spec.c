/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fields.h"
#include "common/spec.h"

static const struct model models[] = {
	[MODEL_CX4] = {.pci_device = 0x1013,
		       .firmware = {12, 28, 2006},
		       .clock_khz = 156250,
		       .lacks = 1U << CAP_EMPW,
		       .inline_header = 18},
	[MODEL_CX5] = {.pci_device = 0x1017,
		       .firmware = {16, 35, 2000},
		       .clock_khz = 156250,
		       .compresses_wide_cqes = true},
	[MODEL_CX6DX] = {.pci_device = 0x101d,
			 .firmware = {22, 35, 2000},
			 .clock_khz = 1000000,
			 .inserts_vlan = true,
			 .compresses_wide_cqes = true},
};

enum key {
	KEY_MODEL,
	KEY_WITHOUT,
	KEY_FLUSH,
	KEY_HOLD,
	KEY_KEEP_SENT,
	KEY_SESSION_WRAP,
	KEY_SESSION_MAX,
	KEY_CHECK_OLD_STATE,
	KEY_MEMLOCK,
	KEY_NODE,
	KEY_TRUST,
	KEY_OUT_OF_BUFFER,
	/* These are fixed at launch. */
	KEY_LINK,
	KEY_STATION,
	KEY_DRIVER,
	KEY_UVERBS,
	KEY_VF,
	KEY_PCI,
	KEY_TX,
};

static const char *const keys[] = {
	[KEY_MODEL] = "model",
	[KEY_WITHOUT] = "without",
	[KEY_FLUSH] = "flush",
	[KEY_HOLD] = "hold",
	[KEY_KEEP_SENT] = "keep-sent",
	[KEY_SESSION_WRAP] = "session-wrap",
	[KEY_SESSION_MAX] = "session-max",
	[KEY_CHECK_OLD_STATE] = "check-old-state",
	[KEY_MEMLOCK] = "memlock",
	[KEY_NODE] = "node",
	[KEY_TRUST] = "trust",
	[KEY_OUT_OF_BUFFER] = "out-of-buffer",
	[KEY_LINK] = "link",
	[KEY_STATION] = "station",
	[KEY_DRIVER] = "driver",
	[KEY_UVERBS] = "uverbs",
	[KEY_VF] = "vf",
	[KEY_PCI] = "pci",
	[KEY_TX] = "tx",
};
static const char *const model_names[] = {"cx4", "cx5", "cx6dx"};
static const char *const link_names[] = {"eth", "ib"};
static const char *const flush_names[] = {"each", "one", "none"};
static const char *const hold_names[] = {"none", "rx", "tx", "all"};
static const char *const node_names[] = {"present", "missing", "unreadable"};
static const char *const driver_names[] = {"mlx5_core", "vfio-pci", "igb_uio", "uio_pci_generic"};
static const char *const capability_names[CAPABILITY_COUNT + 1] = {
	"empw",	      "compression", "csum",	"tso",	"rss",	   "timestamp",
	"vlan-strip", "tunnel",	     "net-raw", "devx", "rdma-cm", "none"};

uint16_t
spec_pci_device(const struct nic_spec *spec)
{
	/* For each of these models, the virtual function has the next number. */
	return models[spec->settings.model].pci_device + spec->virtual_function;
}

const struct model *
settings_model(const struct settings *settings)
{
	return &models[settings->model];
}

bool
settings_have(const struct settings *settings, enum capability capability)
{
	const uint32_t on_any_link = 1U << CAP_TIMESTAMP | 1U << CAP_RAW_ACCESS | 1U << CAP_RDMA_CM;

	if (settings->infiniband && (on_any_link & 1U << capability) == 0)
		return false;
	return ((settings->without | models[settings->model].lacks) & (1U << capability)) == 0;
}

#define CHOOSE(what, names) choose(what, field->value, names, ARRAY_SIZE(names), why)

static int
parse_memlock(const char *text, struct settings *settings, struct message *why)
{
	static const char units[] = "KMG";
	char *end;
	unsigned long long number = strtoull(text, &end, 10);
	const char *unit = *end != '\0' ? strchr(units, toupper((unsigned char)*end)) : NULL;

	if (strcmp(text, "off") == 0 || strcmp(text, "kernel") == 0) {
		settings->memlock = text[0] == 'o' ? MEMLOCK_OFF : MEMLOCK_KERNEL;
		return 0;
	}
	/* `ulimit -l` counts KiB and limits elsewhere count bytes, so a bare number is unclear. */
	if (!isdigit((unsigned char)text[0]) || number > UINT32_MAX ||
	    (unit != NULL ? end[1] != '\0' : strcmp(text, "0") != 0))
		return explain(why,
			       "bad memlock '%.64s': give off, kernel, or a size such as 64K or 8M",
			       text);
	settings->memlock = MEMLOCK_FIXED;
	settings->memlock_bytes = unit != NULL ? number << (10 * (unit - units + 1)) : 0;
	return 0;
}

static int
apply_setting(struct settings *settings, enum key key, const struct field *field,
	      struct message *why)
{
	int choice;

	switch (key) {
	case KEY_MODEL:
		choice = CHOOSE("model", model_names);
		settings->model = MAX(choice, 0);
		return choice;
	case KEY_WITHOUT:
		choice = CHOOSE("capability", capability_names);
		if (choice == CAPABILITY_COUNT)
			settings->without = 0;
		else if (choice >= 0)
			settings->without |= 1U << choice;
		return choice;
	case KEY_FLUSH:
		choice = CHOOSE("way to flush", flush_names);
		settings->flush = MAX(choice, 0);
		return choice;
	case KEY_HOLD:
		choice = CHOOSE("direction to hold", hold_names);
		settings->hold = MAX(choice, 0);
		return choice;
	case KEY_KEEP_SENT:
		return field_number(field, 0, 1, &settings->keep_sent, why);
	case KEY_SESSION_WRAP:
		return field_number(field, 0, 1, &settings->session_wrap, why);
	case KEY_SESSION_MAX:
		return field_number(field, 1, SESSION_MAX, &settings->session_max, why);
	case KEY_CHECK_OLD_STATE:
		return field_number(field, 0, 1, &settings->check_old_state, why);
	case KEY_MEMLOCK:
		return parse_memlock(field->value, settings, why);
	case KEY_NODE:
		choice = CHOOSE("state of the device node", node_names);
		settings->node = MAX(choice, 0);
		return choice;
	case KEY_TRUST:
		return field_number(field, 0, 1, &settings->trust, why);
	case KEY_OUT_OF_BUFFER:
		return field_number(field, 0, UINT32_MAX, &settings->out_of_buffer, why);
	default:
		return explain(why, "%s= is fixed at launch: give it in --nic", field->key);
	}
}

static int
next_key(const char **text, struct field *field, struct message *why)
{
	int key = field_next(text, field, why);

	if (key == 0)
		key = choose("setting", field->key, keys, ARRAY_SIZE(keys), why);
	if (key >= 0 && field->value[0] == '\0')
		return explain(why, "%s has no value: write %s=VALUE", field->key, field->key);
	return key;
}

int
settings_apply(struct settings *settings, const char *text, struct message *why)
{
	struct settings changed = *settings;
	struct field field;

	while (text != NULL) {
		int ret = next_key(&text, &field, why);

		if (ret >= 0)
			ret = apply_setting(&changed, ret, &field, why);
		if (ret < 0)
			return ret;
	}
	*settings = changed;
	return 0;
}

/* Takes DOMAIN:BUS:DEVICE.FUNCTION, or the same without a domain, and spells it as sysfs does. */
static int
parse_pci(const char *text, struct nic_spec *spec, struct message *why)
{
	static const char shape[] = "ffff:ff:1f.7";
	size_t length = strlen(text);
	bool valid = length == strlen(shape) || length == strlen("ff:1f.7");

	if (valid) {
		memcpy(spec->pci, "0000:", strlen("0000:"));
		memcpy(spec->pci + strlen(shape) - length, text, length + 1);
	}
	for (size_t i = 0; valid && shape[i] != '\0'; i++) {
		char c = (char)tolower((unsigned char)spec->pci[i]);

		spec->pci[i] = c;
		valid = isxdigit((unsigned char)shape[i])
				? isxdigit((unsigned char)c) && c <= shape[i]
				: c == shape[i];
	}
	return valid ? 0
		     : explain(why, "bad PCI address '%.64s': write it like 0000:7f:00.0", text);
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
		return parse_pci(field->value, spec, why);
	case KEY_TX:
		memcpy(spec->tx_path, field->value, strlen(field->value) + 1);
		return 0;
	case KEY_LINK:
		choice = CHOOSE("link layer", link_names);
		spec->settings.infiniband = choice == 1;
		return choice;
	case KEY_DRIVER:
		choice = CHOOSE("kernel driver", driver_names);
		(void)snprintf(spec->other_driver, sizeof(spec->other_driver), "%s",
			       choice > 0 ? driver_names[choice] : "");
		return choice;
	case KEY_STATION:
		return field_number(field, 1, UINT8_MAX - 1, &spec->station, why);
	case KEY_UVERBS:
		return field_number(field, 0, 1, &spec->uverbs, why);
	case KEY_VF:
		return field_number(field, 0, 1, &spec->virtual_function, why);
	default:
		return apply_setting(&spec->settings, key, field, why);
	}
}

int
spec_parse(const char *text, struct nic_spec *spec, struct message *why)
{
	struct field field;
	int ret;

	*spec = (struct nic_spec){
		.uverbs = 1,
		.settings = {.model = MODEL_CX5,
			     .session_max = SESSION_DEFAULT,
			     .trust = 1,
			     .check_old_state = 1},
	};
	ret = field_next(&text, &field, why);
	if (ret == 0)
		ret = parse_name(&field, spec, why);
	while (ret >= 0 && text != NULL) {
		ret = next_key(&text, &field, why);
		if (ret >= 0)
			ret = apply_at_launch(spec, ret, &field, why);
	}
	if (ret < 0)
		return ret;
	if (spec->pci[0] == '\0' && (spec->virtual_function || spec->other_driver[0] != '\0'))
		return explain(why, "%s= describes a PCI function: add pci=0000:7f:00.0",
			       spec->virtual_function ? "vf" : "driver");
	if (spec->pci[0] != '\0' && spec->settings.infiniband)
		return explain(why, "pci= makes an Ethernet interface: remove it, or link=ib");
	if (spec->other_driver[0] != '\0')
		spec->uverbs = 0;
	return 0;
}
