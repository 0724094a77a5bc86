/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_LOG_H
#define VERBS_LOG_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>
#include <rte_log.h>

/* One log type per topic: --log-level=pmd.net.verbs.TOPIC:LEVEL. */
extern int verbs_log_device, verbs_log_queue, verbs_log_completion, verbs_log_memory,
	verbs_log_flow;

/* Writes one line, and leaves errno and rte_errno as they were. */
void verbs_log(int type, uint32_t level, const char *format, ...) __rte_format_printf(3, 4);

/* The cause and the remedy for a device call that failed with this positive errno. */
const char *verbs_explain(int error);

/* The errno of a verbs call that returned NULL. Some paths of libmlx5 set none. */
static inline int
verbs_errno(void)
{
	return errno > 0 ? errno : ENOMEM;
}

static inline int
verbs_try(int type, const char *name, const char *what, int error)
{
	if (error != 0)
		verbs_log(type, RTE_LOG_ERR, "%s: cannot %s (%s): %s", name, what,
			  strerror(abs(error)), verbs_explain(abs(error)));
	return error < 0 ? error : -error;
}

/* `who` is a port, or anything else that has the port's `name`. */
#define VERBS_LOG(who, topic, level, format, ...)                                                  \
	verbs_log(verbs_log_##topic, RTE_LOG_##level, "%s: " format, (who)->name, ##__VA_ARGS__)

/*
 * The first function that knows a cause logs it with one of these, which yield the negative errno.
 * The last two yield 0 if `error`, of either sign, is 0, or if the object was `made`. So steps
 * chain as `first() ?: second()`, which stops at the first error.
 */
#define VERBS_FAIL(who, topic, error, ...) (VERBS_LOG(who, topic, ERR, __VA_ARGS__), -(error))
#define VERBS_TRY(who, topic, what, error) verbs_try(verbs_log_##topic, (who)->name, what, error)
#define VERBS_NEED(who, topic, what, made) VERBS_TRY(who, topic, what, (made) ? 0 : verbs_errno())

#endif
