/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's log. The first function that knows the cause of an error logs it, once, with its
 * remedy. Its callers only pass the negative errno on.
 */

#ifndef VERBS_DEVICE_LOG_H
#define VERBS_DEVICE_LOG_H

#include <errno.h>
#include <stdint.h>

#include <rte_common.h>
#include <rte_log.h>

/* Each topic is a log type: --log-level=pmd.net.verbs.TOPIC:LEVEL. */
enum verbs_log_topic {
	VERBS_LOG_DEVICE,
	VERBS_LOG_QUEUE,
	VERBS_LOG_COMPLETION,
	VERBS_LOG_MEMORY,
	VERBS_LOG_FLOW,
};

/* Writes one line, after the port's name unless that is NULL. Keeps errno and rte_errno. */
void verbs_log(enum verbs_log_topic topic, uint32_t level, const char *port_name,
	       const char *format, ...) __rte_format_printf(4, 5);

/* The same, at the level of an error. */
void verbs_error(enum verbs_log_topic topic, const char *port_name, const char *format, ...)
	__rte_format_printf(3, 4);

/* The cause and the remedy for a device call that failed with this errno, of either sign. */
const char *verbs_explain(int error);

/* The negative errno of a verbs call that returned NULL. Some paths of libmlx5 set none. */
static inline int
verbs_errno(void)
{
	const int error = -errno;

	return error < 0 ? error : -ENOMEM;
}

/* Providers return an errno with either sign. The driver's own functions return negative ones. */
static inline int
verbs_negative(int error)
{
	return error > 0 ? -error : error;
}

void verbs_log_cannot(enum verbs_log_topic topic, const char *port_name, const char *what,
		      int error);

/* Logs that the driver cannot do `what`, explains the errno, and returns it as a negative one. */
static inline int
verbs_cannot(enum verbs_log_topic topic, const char *port_name, const char *what, int error)
{
	verbs_log_cannot(topic, port_name, what, error);
	return verbs_negative(error);
}

#endif
