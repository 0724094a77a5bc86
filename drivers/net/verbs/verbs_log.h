/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_LOG_H
#define VERBS_LOG_H

#include <rte_common.h>
#include <rte_log.h>

/* One log type per topic: --log-level=pmd.net.verbs.TOPIC:LEVEL. */
extern int verbs_log_device;
extern int verbs_log_queue;
extern int verbs_log_completion;
extern int verbs_log_memory;
extern int verbs_log_flow;

/* Writes one line, and leaves errno and rte_errno as they were. */
void verbs_log(int type, uint32_t level, const char *format, ...) __rte_format_printf(3, 4);

#define VERBS_LOG(topic, level, ...) verbs_log(verbs_log_##topic, RTE_LOG_##level, __VA_ARGS__)

/* Logs an error and yields the negative errno: the first function that knows a cause uses it. */
#define VERBS_FAIL(topic, error, ...) (VERBS_LOG(topic, ERR, __VA_ARGS__), -(error))

/* The errno of a verbs call that returned NULL. Some paths of libmlx5 set none. */
int verbs_errno(void);

/* The cause and the remedy for a device call that failed with this positive errno. */
const char *verbs_explain(int error);

/* Logs that the device refused to do `what`, and returns the negative errno. */
int verbs_refused(int type, const char *port_name, const char *what, int error);

#endif
