/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <rte_errno.h>

#include "device/log.h"

RTE_LOG_REGISTER(verbs_logtype_device, pmd.net.verbs.device, NOTICE)
RTE_LOG_REGISTER(verbs_logtype_queue, pmd.net.verbs.queue, NOTICE)
RTE_LOG_REGISTER(verbs_logtype_completion, pmd.net.verbs.completion, NOTICE)
RTE_LOG_REGISTER(verbs_logtype_memory, pmd.net.verbs.memory, NOTICE)
RTE_LOG_REGISTER(verbs_logtype_flow, pmd.net.verbs.flow, NOTICE)

static const int *const logtypes[] = {
	[VERBS_LOG_DEVICE] = &verbs_logtype_device,
	[VERBS_LOG_QUEUE] = &verbs_logtype_queue,
	[VERBS_LOG_COMPLETION] = &verbs_logtype_completion,
	[VERBS_LOG_MEMORY] = &verbs_logtype_memory,
	[VERBS_LOG_FLOW] = &verbs_logtype_flow,
};

static void
write_line(enum verbs_log_topic topic, uint32_t level, const char *port_name, const char *format,
	   va_list arguments)
{
	const int logtype = *logtypes[topic];
	const int saved_errno = errno;
	const int saved_rte_errno = rte_errno;
	char line[1024] = "";
	size_t used;

	if (!rte_log_can_log(logtype, level))
		return;
	if (port_name != NULL)
		snprintf(line, sizeof(line), "%s: ", port_name);
	used = strlen(line);
	vsnprintf(line + used, sizeof(line) - used, format, arguments);

	/* Device arguments are quoted in messages; they must not forge lines or move a cursor. */
	for (char *c = line; *c != '\0'; c++) {
		if ((unsigned char)*c < ' ')
			*c = '?';
	}
	rte_log(level, logtype, "net_verbs: %s\n", line);
	errno = saved_errno;
	rte_errno = saved_rte_errno;
}

void
verbs_log(enum verbs_log_topic topic, uint32_t level, const char *port_name, const char *format,
	  ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(topic, level, port_name, format, arguments);
	va_end(arguments);
}

void
verbs_error(enum verbs_log_topic topic, const char *port_name, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(topic, RTE_LOG_ERR, port_name, format, arguments);
	va_end(arguments);
}

void
verbs_log_cannot(enum verbs_log_topic topic, const char *port_name, const char *what, int error)
{
	verbs_error(topic, port_name, "cannot %s (%s): %s", what, strerror(abs(error)),
		    verbs_explain(error));
}

static bool
may_lock_no_memory(void)
{
	struct rlimit memlock;

	return getrlimit(RLIMIT_MEMLOCK, &memlock) == 0 && memlock.rlim_cur == 0;
}

const char *
verbs_explain(int error)
{
	switch (abs(error)) {
	case EPERM:
		/* The kernel gives the same error to a process that may pin nothing at all. */
		if (may_lock_no_memory())
			return "the memlock limit is 0; raise it with `ulimit -l unlimited`, or "
			       "grant CAP_IPC_LOCK";
		return "this needs CAP_NET_RAW; run as root, or grant it with `setcap "
		       "cap_net_raw,cap_ipc_lock+ep PROGRAM`";
	case ENOMEM:
		return "out of memory; give DPDK more (-m), use fewer or smaller queues, or raise "
		       "`ulimit -l`";
	case EIO:
	case ENODEV:
	case ENOLINK:
		return "the device failed or was removed; see `dmesg`, then probe the port again";
	case EAGAIN:
		return "the device is not ready, as after a firmware error; see `dmesg`, and try "
		       "again";
	case ENOSPC:
		return "the card has no room for more; destroy some rules, or use fewer priorities "
		       "and masks";
	case EREMOTEIO:
		return "the card's firmware refuses; the log has its status and syndrome";
	case EOPNOTSUPP:
		return "the device or its kernel driver lacks this feature; do without it, or "
		       "update the firmware and the kernel";
	default:
		return "see `dmesg` for the kernel's reason";
	}
}
