/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/util.h"

int
explain(struct message *why, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(why->text, sizeof(why->text), format, arguments);
	va_end(arguments);
	return -EINVAL;
}

void
report(const char *format, ...)
{
	int saved_errno = errno;
	va_list arguments;
	char line[1024];

	va_start(arguments, format);
	(void)vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	/* A name that the user gave must not break the line or steer the terminal. */
	for (char *c = line; *c != '\0'; c++)
		if ((unsigned char)*c < ' ')
			*c = '?';
	(void)fprintf(stderr, "verbs-sim: %s\n", line);
	errno = saved_errno;
}

uint64_t
time_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

void
sleep_ns(uint64_t duration)
{
	struct timespec time = to_timespec(duration);

	nanosleep(&time, NULL);
}
