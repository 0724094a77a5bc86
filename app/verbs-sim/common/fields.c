/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fields.h"

int
field_next(const char **text, struct field *field, struct message *why)
{
	const char *start = *text;
	size_t length = strcspn(start, ",");
	size_t key_length = strcspn(start, ",=");
	size_t value_length = key_length < length ? length - key_length - 1 : 0;

	if (key_length >= sizeof(field->key) || value_length >= sizeof(field->value))
		return explain(why,
			       "'%.32s...' is too long: a name takes %zu bytes and a value %zu",
			       start, sizeof(field->key) - 1, sizeof(field->value) - 1);
	memcpy(field->key, start, key_length);
	field->key[key_length] = '\0';
	memcpy(field->value, start + length - value_length, value_length);
	field->value[value_length] = '\0';
	field->has_value = key_length < length;
	*text = start[length] == ',' ? start + length + 1 : NULL;
	return 0;
}

int
field_number(const struct field *field, uint32_t min, uint32_t max, uint32_t *number,
	     struct message *why)
{
	int base = strncmp(field->value, "0x", 2) == 0 ? 16 : 10;
	char *end;
	unsigned long long value = strtoull(field->value, &end, base);

	if (!isdigit((unsigned char)field->value[0]) || *end != '\0' || value < min || value > max)
		return explain(why, "bad %s '%.64s': give a number from %u to %u", field->key,
			       field->value, min, max);
	*number = (uint32_t)value;
	return 0;
}

int
choose(const char *what, const char *word, const char *const *names, size_t count,
       struct message *why)
{
	size_t used;

	for (size_t i = 0; i < count; i++)
		if (strcmp(word, names[i]) == 0)
			return (int)i;
	explain(why, "unknown %s '%.64s': use one of", what, word);
	for (size_t i = 0; i < count; i++) {
		used = strlen(why->text);
		(void)snprintf(why->text + used, sizeof(why->text) - used, "%s %s",
			       i == 0 ? "" : ",", names[i]);
	}
	return -EINVAL;
}

int
field_signed(const struct field *field, int64_t limit, int64_t *number, struct message *why)
{
	char *end;
	long long value = strtoll(field->value, &end, 10);

	if (end == field->value || *end != '\0' || value < -limit || value > limit)
		return explain(why, "bad %s '%.64s': give a number from -%lld to %lld", field->key,
			       field->value, (long long)limit, (long long)limit);
	*number = value;
	return 0;
}
