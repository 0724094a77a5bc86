/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "device/violation.h"

#define LINES_MAX 100

void
violation(const struct nic *nic, const char *rule, const char *format, ...)
{
	uint32_t *count = &device.board->violations;
	va_list arguments;
	char detail[512];

	if (*count < UINT32_MAX)
		++*count;
	if (*count > LINES_MAX)
		return;
	va_start(arguments, format);
	(void)vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	report("%s: rule %s broken: %s%s", nic->card->spec.name, rule, detail,
	       *count == LINES_MAX ? " (further violations are only counted)" : "");
}

int
not_simulated(const struct nic *nic, const char *what)
{
	report("%s: %s is not simulated", nic->card->spec.name, what);
	return -EOPNOTSUPP;
}
