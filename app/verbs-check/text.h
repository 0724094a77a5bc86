/* SPDX-License-Identifier: BSD-3-Clause */

/* A report is built as JSON, and its text form is printed from that, so the two always agree. */

#ifndef CHECK_TEXT_H
#define CHECK_TEXT_H

#include <jansson.h>
#include <rte_common.h>

/* A string of printable ASCII, whatever the user or sysfs put in it. Empty gives null. */
json_t *text_new(const char *format, ...) __rte_format_printf(1, 2);

/* The member's string, or "" if it has none. */
const char *text_of(const json_t *object, const char *key);

/* Prints each member that is a string, a number or a list of strings, as "key  value". */
void text_print_members(const json_t *object);

#endif
