/* SPDX-License-Identifier: BSD-3-Clause */

/* Catches the lines that the simulator writes to stderr. */

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rig.h"

static int real_stderr, captured_stderr;

void
watch_stderr(void)
{
	real_stderr = dup(STDERR_FILENO);
	captured_stderr = memfd_create("stderr", 0);
	dup2(captured_stderr, STDERR_FILENO);
}

void
expect_line(const char *text)
{
	char line[1024] = "";
	ssize_t length = pread(captured_stderr, line, sizeof(line) - 1, 0);

	dup2(real_stderr, STDERR_FILENO);
	close(real_stderr);
	close(captured_stderr);
	if (length <= 0 || strstr(line, text) == NULL)
		fail_msg("'%s' is not in '%s'", text, line);
	assert_ptr_equal(strchr(line, '\n'), line + length - 1);
}

void
expect_violation(const char *text)
{
	expect_line(text);
	assert_int_equal(verbs_sim_take_violations(), 1);
}
