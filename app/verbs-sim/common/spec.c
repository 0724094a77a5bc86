/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <stdio.h>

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
	/* These two are fixed at launch. */
	KEY_PCI,
	KEY_TX,
};

static const char *const keys[] = {
	"model",	"without",     "flush",		  "hold", "keep-sent",
	"session-wrap", "session-max", "check-old-state", "pci",  "tx"};
static const char *const model_names[] = {"cx4", "cx5", "cx6dx"};
static const char *const flush_names[] = {"each", "one", "none"};
static const char *const hold_names[] = {"none", "rx", "tx", "all"};
static const char *const capability_names[CAPABILITY_COUNT + 1] = {
	"empw",	     "compression", "csum",   "tso",	 "rss",
	"timestamp", "vlan-strip",  "tunnel", "net-raw", "none"};

const struct model *
settings_model(const struct settings *settings)
{
	return &models[settings->model];
}

bool
settings_have(const struct settings *settings, enum capability capability)
{
	return ((settings->without | models[settings->model].lacks) & (1U << capability)) == 0;
}

#define CHOOSE(what, names) choose(what, field->value, names, ARRAY_SIZE(names), why)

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

int
spec_parse(const char *text, struct nic_spec *spec, struct message *why)
{
	struct field field;
	int ret;

	*spec = (struct nic_spec){.settings = {.model = MODEL_CX5,
					       .session_max = SESSION_DEFAULT,
					       .check_old_state = 1}};
	ret = field_next(&text, &field, why);
	if (ret == 0)
		ret = parse_name(&field, spec, why);
	while (ret >= 0 && text != NULL) {
		ret = next_key(&text, &field, why);
		if (ret == KEY_PCI)
			ret = parse_pci(field.value, spec, why);
		else if (ret == KEY_TX)
			memcpy(spec->tx_path, field.value, strlen(field.value) + 1);
		else if (ret >= 0)
			ret = apply_setting(&spec->settings, ret, &field, why);
	}
	return MIN(ret, 0);
}
