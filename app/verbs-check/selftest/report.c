/* SPDX-License-Identifier: BSD-3-Clause */

/* The self-test's report as text. */

#include "selftest.h"

static void
print_section(const char *title, const json_t *members)
{
	if (json_object_size(members) == 0)
		return;
	printf("%s\n", title);
	text_print_members(members);
	putchar('\n');
}

void
selftest_print_lines(const json_t *lines)
{
	for (size_t i = 0; i < json_array_size(lines); i++)
		printf("      | %s\n", json_string_value(json_array_get(lines, i)) ?: "");
}

static void
print_checks(const json_t *checks)
{
	for (size_t i = 0; i < json_array_size(checks); i++) {
		const json_t *check = json_array_get(checks, i);
		const char *detail = text_of(check, "detail");

		printf("  %-23s %s%s%s\n", text_of(check, "name"), text_of(check, "result"),
		       detail[0] != '\0' ? ": " : "", detail);
		selftest_print_lines(json_object_get(check, "log"));
		selftest_print_lines(json_object_get(check, "queues"));
	}
}

static void
print_assumptions(const json_t *assumptions)
{
	for (size_t i = 0; i < json_array_size(assumptions); i++) {
		const json_t *entry = json_array_get(assumptions, i);
		const char *check = text_of(entry, "check");
		const char *remark = text_of(entry, "remark");

		printf("  %-15s %s (%s%s%s)\n", text_of(entry, "verdict"),
		       text_of(entry, "assumption"), check,
		       check[0] != '\0' && remark[0] != '\0' ? ": " : "", remark);
	}
}

bool
selftest_print_ends(const json_t *report)
{
	print_section("Host", json_object_get(report, "host"));
	if (text_of(report, "problem")[0] != '\0') {
		printf("%s\n", text_of(report, "problem"));
		return false;
	}
	print_section("Device", json_object_get(report, "device"));
	print_section("Peer", json_object_get(report, "peer"));
	return true;
}

void
selftest_print(const json_t *report)
{
	const char *separator = "";
	const char *result;
	json_t *count;

	if (!selftest_print_ends(report))
		return;
	printf("Checks%s\n", json_is_null(json_object_get(report, "peer")) ? ", in loopback" : "");
	print_checks(json_object_get(report, "checks"));
	printf("\nWhat hardware.md assumes of a ConnectX\n");
	print_assumptions(json_object_get(report, "assumptions"));
	putchar('\n');
	print_section("Cost, for 60-byte frames in bursts of 32", json_object_get(report, "cost"));
	json_object_foreach(json_object_get(report, "summary"), result, count)
	{
		printf("%s%d %s", separator, (int)json_integer_value(count), result);
		separator = ", ";
	}
	putchar('\n');
}
