/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>

#include <rte_string_fns.h>

#include "device/ethtool_counters.h"
#include "ethdev/port_counters.h"

struct counter_names {
	const char *xstat;
	const char *kernel; /* mlx5_core's, or NULL if that is the same */
};

static const struct counter_names counter_names[] = {
	{.xstat = "rx_unicast_packets", .kernel = "rx_vport_unicast_packets"},
	{.xstat = "rx_multicast_packets", .kernel = "rx_vport_multicast_packets"},
	{.xstat = "rx_broadcast_packets", .kernel = "rx_vport_broadcast_packets"},
	{.xstat = "rx_unicast_bytes", .kernel = "rx_vport_unicast_bytes"},
	{.xstat = "rx_multicast_bytes", .kernel = "rx_vport_multicast_bytes"},
	{.xstat = "rx_broadcast_bytes", .kernel = "rx_vport_broadcast_bytes"},
	{.xstat = "tx_unicast_packets", .kernel = "tx_vport_unicast_packets"},
	{.xstat = "tx_multicast_packets", .kernel = "tx_vport_multicast_packets"},
	{.xstat = "tx_broadcast_packets", .kernel = "tx_vport_broadcast_packets"},
	{.xstat = "tx_unicast_bytes", .kernel = "tx_vport_unicast_bytes"},
	{.xstat = "tx_multicast_bytes", .kernel = "tx_vport_multicast_bytes"},
	{.xstat = "tx_broadcast_bytes", .kernel = "tx_vport_broadcast_bytes"},
	{.xstat = "rx_vport_packets", .kernel = "vport_rx_packets"},
	{.xstat = "rx_vport_bytes", .kernel = "vport_rx_bytes"},
	{.xstat = "tx_vport_packets", .kernel = "vport_tx_packets"},
	{.xstat = "tx_vport_bytes", .kernel = "vport_tx_bytes"},
	{.xstat = "rx_phy_packets", .kernel = "rx_packets_phy"},
	{.xstat = "rx_phy_bytes", .kernel = "rx_bytes_phy"},
	{.xstat = "rx_phy_discard_packets", .kernel = "rx_discards_phy"},
	{.xstat = "tx_phy_packets", .kernel = "tx_packets_phy"},
	{.xstat = "tx_phy_bytes", .kernel = "tx_bytes_phy"},
	{.xstat = "tx_phy_discard_packets", .kernel = "tx_discards_phy"},
	{.xstat = "rx_phy_crc_errors", .kernel = "rx_crc_errors_phy"},
	{.xstat = "rx_phy_in_range_len_errors", .kernel = "rx_in_range_len_errors_phy"},
	{.xstat = "rx_phy_symbol_errors", .kernel = "rx_symbol_err_phy"},
	{.xstat = "tx_phy_errors", .kernel = "tx_errors_phy"},
	{.xstat = "rx_wqe_errors", .kernel = "rx_wqe_err"},
	{.xstat = "rx_prio0_buf_discard_packets", .kernel = "rx_prio0_buf_discard"},
	{.xstat = "rx_prio1_buf_discard_packets", .kernel = "rx_prio1_buf_discard"},
	{.xstat = "rx_prio2_buf_discard_packets", .kernel = "rx_prio2_buf_discard"},
	{.xstat = "rx_prio3_buf_discard_packets", .kernel = "rx_prio3_buf_discard"},
	{.xstat = "rx_prio4_buf_discard_packets", .kernel = "rx_prio4_buf_discard"},
	{.xstat = "rx_prio5_buf_discard_packets", .kernel = "rx_prio5_buf_discard"},
	{.xstat = "rx_prio6_buf_discard_packets", .kernel = "rx_prio6_buf_discard"},
	{.xstat = "rx_prio7_buf_discard_packets", .kernel = "rx_prio7_buf_discard"},
	{.xstat = "rx_prio0_cong_discard_packets", .kernel = "rx_prio0_cong_discard"},
	{.xstat = "rx_prio1_cong_discard_packets", .kernel = "rx_prio1_cong_discard"},
	{.xstat = "rx_prio2_cong_discard_packets", .kernel = "rx_prio2_cong_discard"},
	{.xstat = "rx_prio3_cong_discard_packets", .kernel = "rx_prio3_cong_discard"},
	{.xstat = "rx_prio4_cong_discard_packets", .kernel = "rx_prio4_cong_discard"},
	{.xstat = "rx_prio5_cong_discard_packets", .kernel = "rx_prio5_cong_discard"},
	{.xstat = "rx_prio6_cong_discard_packets", .kernel = "rx_prio6_cong_discard"},
	{.xstat = "rx_prio7_cong_discard_packets", .kernel = "rx_prio7_cong_discard"},
	{.xstat = "rx_pci_signal_integrity"},
	{.xstat = "tx_pci_signal_integrity"},
	{.xstat = "outbound_pci_buffer_overflow"},
	{.xstat = "outbound_pci_stalled_rd"},
	{.xstat = "outbound_pci_stalled_wr"},
	{.xstat = "outbound_pci_stalled_rd_events"},
	{.xstat = "outbound_pci_stalled_wr_events"},
	{.xstat = "dev_out_of_buffer"},
};

static_assert(RTE_DIM(counter_names) <= VERBS_MAX_PORT_COUNTERS, "each has a bit in `present`");

struct reading {
	uint64_t present;
	uint64_t values[VERBS_MAX_PORT_COUNTERS];
};

static void
add_if_listed(const char *name, uint64_t value, void *argument)
{
	struct reading *reading = argument;

	for (size_t i = 0; i < RTE_DIM(counter_names); i++) {
		const struct counter_names *names = &counter_names[i];

		if (strcmp(names->kernel != NULL ? names->kernel : names->xstat, name) != 0)
			continue;
		reading->present |= RTE_BIT64(i);
		reading->values[i] += value;
		return;
	}
}

/* Sums over the members of a bond. If the kernel does not answer, the last values stay. */
static uint64_t
refresh(const struct verbs_port *port, struct verbs_port_counters *counters)
{
	struct verbs_physical_ports physical;
	struct reading reading = {0};

	verbs_port_list_physical(port, &physical);
	for (unsigned int i = 0; i < physical.count; i++) {
		if (verbs_ethtool_visit_counters(physical.names[i], add_if_listed, &reading) != 0)
			return 0;
	}
	for (size_t i = 0; i < RTE_DIM(counter_names); i++)
		rte_atomic_store_explicit(&counters->latest[i], reading.values[i],
					  rte_memory_order_relaxed);
	return reading.present;
}

static uint64_t
load(const RTE_ATOMIC(uint64_t) *value)
{
	return rte_atomic_load_explicit(value, rte_memory_order_relaxed);
}

static void
count_from_here(struct verbs_port_counters *counters)
{
	for (size_t i = 0; i < RTE_DIM(counter_names); i++)
		rte_atomic_store_explicit(&counters->at_reset[i], load(&counters->latest[i]),
					  rte_memory_order_relaxed);
}

void
verbs_port_counters_open(const struct verbs_port *port, struct verbs_port_counters *counters)
{
	counters->present = refresh(port, counters);
	count_from_here(counters);
}

void
verbs_port_counters_reset(const struct verbs_port *port, struct verbs_port_counters *counters)
{
	if (counters->present != 0)
		refresh(port, counters);
	count_from_here(counters);
}

unsigned int
verbs_port_counters_count(const struct verbs_port_counters *counters)
{
	return __builtin_popcountll(counters->present);
}

void
verbs_port_counters_name(const struct verbs_port_counters *counters,
			 struct rte_eth_xstat_name *names)
{
	for (size_t i = 0; i < RTE_DIM(counter_names); i++) {
		if ((counters->present & RTE_BIT64(i)) == 0)
			continue;
		rte_strlcpy(names->name, counter_names[i].xstat, sizeof(names->name));
		names++;
	}
}

void
verbs_port_counters_read(const struct verbs_port *port, struct verbs_port_counters *counters,
			 struct rte_eth_xstat *xstats)
{
	if (counters->present != 0)
		refresh(port, counters);
	for (size_t i = 0; i < RTE_DIM(counter_names); i++) {
		const uint64_t latest = load(&counters->latest[i]);
		const uint64_t at_reset = load(&counters->at_reset[i]);

		if ((counters->present & RTE_BIT64(i)) == 0)
			continue;
		/* A reset of the card starts its counters anew. */
		xstats->value = latest >= at_reset ? latest - at_reset : latest;
		xstats++;
	}
}
