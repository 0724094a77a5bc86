/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/rx_conflicts.h"
#include "device/log.h"

struct conflict {
	bool arises;
	const char *one;
	const char *other;
	const char *reason;
};

int
verbs_rx_refuse_conflicts(const struct verbs_port *port, uint64_t offloads, bool shared)
{
	const bool lro = (offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0;
	const bool split = (offloads & RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT) != 0;
	const bool crc = (offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0;
	const bool mprq = port->shared->args.mprq == 1;
	const struct conflict conflicts[] = {
		{
			.arises = lro && crc,
			.one = "the offload TCP_LRO",
			.other = "KEEP_CRC",
			.reason = "a merged packet has no CRC",
		},
		{
			.arises = lro && split,
			.one = "the offload TCP_LRO",
			.other = "BUFFER_SPLIT",
			.reason = "a merged packet's headers must lie in one mbuf",
		},
		{
			.arises = lro && port->shared->args.end_padding == 1,
			.one = "the offload TCP_LRO",
			.other = "end_padding=1",
			.reason = "one segment's padding could overwrite the next",
		},
		{
			.arises = mprq && split,
			.one = "mprq=1",
			.other = "the offload BUFFER_SPLIT",
			.reason = "frames then lie side by side in one buffer",
		},
		{
			.arises = shared && split,
			.one = "a shared Rx queue",
			.other = "the offload BUFFER_SPLIT",
			.reason = "its members have one mempool",
		},
		{
			.arises = shared && mprq,
			.one = "a shared Rx queue",
			.other = "mprq=1",
			.reason = "its frames complete in any order",
		},
		{
			.arises = shared && port->dev->data->dev_conf.intr_conf.rxq,
			.one = "a shared Rx queue",
			.other = "Rx interrupts",
			.reason = "its members have one CQ",
		},
	};

	for (size_t i = 0; i < RTE_DIM(conflicts); i++) {
		if (!conflicts[i].arises)
			continue;
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "%s does not go with %s, since %s; do without one of them",
			    conflicts[i].one, conflicts[i].other, conflicts[i].reason);
		return -EINVAL;
	}
	return 0;
}
