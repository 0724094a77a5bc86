/* SPDX-License-Identifier: BSD-3-Clause */

#include <sys/resource.h>

#include <rte_errno.h>

#include "verbs_log.h"

RTE_LOG_REGISTER(verbs_log_device, pmd.net.verbs.device, NOTICE)
RTE_LOG_REGISTER(verbs_log_queue, pmd.net.verbs.queue, NOTICE)
RTE_LOG_REGISTER(verbs_log_completion, pmd.net.verbs.completion, NOTICE)
RTE_LOG_REGISTER(verbs_log_memory, pmd.net.verbs.memory, NOTICE)
RTE_LOG_REGISTER(verbs_log_flow, pmd.net.verbs.flow, NOTICE)

void
verbs_log(int type, uint32_t level, const char *format, ...)
{
	int saved_errno = errno, saved_rte_errno = rte_errno;
	char line[1024];
	va_list arguments;

	if (!rte_log_can_log(type, level))
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	/* Device arguments are quoted in messages; they must not forge lines or move a cursor. */
	for (char *c = line; *c != '\0'; c++)
		*c = (unsigned char)*c < ' ' ? '?' : *c;
	rte_log(level, type, "net_verbs: %s\n", line);
	errno = saved_errno;
	rte_errno = saved_rte_errno;
}

const char *
verbs_explain(int error)
{
	struct rlimit memlock;

	/* The kernel gives the same error to a process that may pin nothing at all. */
	if (error == EPERM && getrlimit(RLIMIT_MEMLOCK, &memlock) == 0 && memlock.rlim_cur == 0)
		return "the memlock limit is 0; raise it with `ulimit -l unlimited`, or grant "
		       "CAP_IPC_LOCK";
	if (error == EPERM)
		return "this needs CAP_NET_RAW; run as root, or grant it with `setcap "
		       "cap_net_raw,cap_ipc_lock+ep PROGRAM`";
	if (error == ENOMEM)
		return "out of memory; give DPDK more (-m), use fewer or smaller queues, or raise "
		       "`ulimit -l`";
	if (error == EIO || error == ENODEV)
		return "the device failed or was removed; see `dmesg`, then probe the port again";
	if (error == EOPNOTSUPP)
		return "the device or its kernel driver lacks this feature; do without it, or "
		       "update the firmware and the kernel";
	return "see `dmesg` for the kernel's reason";
}
