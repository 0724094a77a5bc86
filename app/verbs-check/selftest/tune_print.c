/* SPDX-License-Identifier: BSD-3-Clause */

/* The report of --tune as text. */

#include <string.h>

#include "selftest.h"
#include "tune.h"

static const char *
name_of(const json_t *setting)
{
	const char *arguments = text_of(setting, "arguments");

	return arguments[0] != '\0' ? arguments : "(nothing added)";
}

static void
print_measure(const json_t *settings, const char *key, const json_t *best)
{
	printf("%s\n", text_of(best, "measure"));
	for (size_t i = 0; i < json_array_size(settings); i++) {
		const json_t *setting = json_array_get(settings, i);
		const json_t *figures = json_object_get(setting, key);
		const json_t *runs = json_object_get(figures, "runs");

		if (figures == NULL)
			continue;
		printf("  %-34s %8.3f (%.3f to %.3f)  %s\n", name_of(setting),
		       json_real_value(json_object_get(figures, "median")),
		       json_real_value(json_array_get(runs, 0)),
		       json_real_value(json_array_get(runs, json_array_size(runs) - 1)),
		       text_of(figures, "verdict"));
	}
	printf("  Best arguments: %s\n\n", text_of(best, "arguments"));
}

static void
print_unmeasured(const json_t *setting)
{
	const char *detail = text_of(setting, "detail");

	printf("%s: %s%s%s\n", name_of(setting), text_of(setting, "result"),
	       detail[0] != '\0' ? ": " : "", detail);
	selftest_print_lines(json_object_get(setting, "log"));
	selftest_print_lines(json_object_get(setting, "queues"));
}

void
tune_print(const json_t *report)
{
	const json_t *settings = json_object_get(report, "settings");
	const char *key;
	json_t *best;

	if (!selftest_print_ends(report))
		return;
	json_object_foreach(json_object_get(report, "best"), key, best)
	{
		print_measure(settings, key, best);
	}
	for (size_t i = 0; i < json_array_size(settings); i++) {
		if (strcmp(text_of(json_array_get(settings, i), "result"), "passed") != 0)
			print_unmeasured(json_array_get(settings, i));
	}
	if (text_of(report, "warning")[0] != '\0')
		printf("%s\n", text_of(report, "warning"));
}
