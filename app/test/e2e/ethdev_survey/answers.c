/* SPDX-License-Identifier: BSD-3-Clause */

/* A line has four fields, with tabs between: "answer" or "member", phase, question and answer. */

#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "survey.h"

#define TEXTS 16
#define TEXT_SIZE 1024

static const char *phase = "";

void
set_phase(const char *name)
{
	phase = name != NULL ? name : "";
}

const char *
text(const char *format, ...)
{
	static char buffers[TEXTS][TEXT_SIZE];
	static unsigned int turn;
	char *buffer = buffers[turn++ % TEXTS];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer, TEXT_SIZE, format, arguments);
	va_end(arguments);
	return buffer;
}

const char *
result_text(int result)
{
	/* libc calls this one EOPNOTSUPP, and ethdev does not. */
	if (result == -ENOTSUP)
		return "ENOTSUP";
	if (result < 0 && strerrorname_np(-result) != NULL)
		return strerrorname_np(-result);
	return text("%d", result);
}

void
answer(const char *question, const char *format, ...)
{
	char value[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	printf("answer\t%s\t%s\t%s\n", phase, question, value);
}

void
answer_result(const char *question, int result)
{
	answer(question, "%s", result_text(result));
}

void
answer_yes_no(const char *question, bool yes)
{
	answer(question, "%s", yes ? "yes" : "no");
}

void
answer_member(const char *question, const char *member)
{
	printf("member\t%s\t%s\t%s\n", phase, question, member);
}

void
answer_from_child(const char *question, int (*call)(void))
{
	const pid_t child = fork();
	int status;

	must(child, "fork");
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		answer_result(question, call());
		_exit(EXIT_SUCCESS);
	}
	must(waitpid(child, &status, 0), "wait for the child");
	if (WIFSIGNALED(status))
		answer(question, "crashes");
}
