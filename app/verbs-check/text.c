/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdarg.h>

#include "text.h"

json_t *
text_new(const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (char *c = text; *c != '\0'; c++) {
		if (*c < ' ' || *c > '~')
			*c = '?';
	}
	return text[0] != '\0' ? json_string(text) : json_null();
}

const char *
text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text != NULL ? text : "";
}

static void
print_member(const char *key, const json_t *value)
{
	if (json_is_string(value))
		printf("  %-23s %s\n", key, json_string_value(value));
	else if (json_is_number(value))
		printf("  %-23s %.*f\n", key, json_is_real(value), json_number_value(value));
}

void
text_print_members(const json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
	{
		print_member(key, value);
		for (size_t i = 0; i < json_array_size(value); i++)
			print_member(key, json_array_get(value, i));
	}
}
