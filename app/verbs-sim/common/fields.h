/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads comma-separated KEY=VALUE text, as in NIC specifications and faults. */

#ifndef SIM_COMMON_FIELDS_H
#define SIM_COMMON_FIELDS_H

#include <limits.h>

#include "common/util.h"

struct field {
	char key[64];
	char value[PATH_MAX];
	bool has_value;
};

/* Takes the field at *text and moves past it; *text is NULL after the last one. */
int field_next(const char **text, struct field *field, struct message *why);

/* The value as a decimal or 0x number within the bounds. */
int field_number(const struct field *field, uint32_t min, uint32_t max, uint32_t *number,
		 struct message *why);

/* The value as a decimal number from -limit to limit. */
int field_signed(const struct field *field, int64_t limit, int64_t *number, struct message *why);

/* The index of the word among the names, or a failure that lists them. */
int choose(const char *what, const char *word, const char *const *names, size_t count,
	   struct message *why);

#endif
