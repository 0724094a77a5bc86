/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include <linux/ethtool.h>

#include "uverbs/ethtool_stats.h"

/* One pass over the counters, which writes their names, their values, or neither. */
struct listing {
	uint32_t count;
	uint8_t *names;
	__u64 *values;
};

static const struct physical_port idle_port;

/* These count what the simulator never does, or what the kernel's own queues get. */
static const char *const idle_counters[] = {
	"rx_packets",
	"tx_packets",
	"rx_wqe_err",
	"rx_out_of_buffer",
	"rx_in_range_len_errors_phy",
	"rx_symbol_err_phy",
	"tx_discards_phy",
	"tx_errors_phy",
	"rx_pci_signal_integrity",
	"tx_pci_signal_integrity",
};

static void add(struct listing *listing, uint64_t value, const char *format, ...) PRINTF_LIKE(3, 4);

static void
add(struct listing *listing, uint64_t value, const char *format, ...)
{
	char name[ETH_GSTRING_LEN] = "";
	va_list arguments;

	if (listing->names != NULL) {
		va_start(arguments, format);
		(void)vsnprintf(name, sizeof(name), format, arguments);
		va_end(arguments);
		memcpy(listing->names + listing->count * sizeof(name), name, sizeof(name));
	}
	if (listing->values != NULL)
		listing->values[listing->count] = value;
	listing->count++;
}

static void
add_function_traffic(struct listing *listing, const char *direction, const struct traffic *traffic)
{
	static const char *const casts[CAST_COUNT] = {
		[UNICAST] = "unicast",
		[MULTICAST] = "multicast",
		[BROADCAST] = "broadcast",
	};

	for (int cast = 0; cast < CAST_COUNT; cast++) {
		add(listing, traffic[cast].packets, "%s_vport_%s_packets", direction, casts[cast]);
		add(listing, traffic[cast].bytes, "%s_vport_%s_bytes", direction, casts[cast]);
	}
}

static void
add_wire(struct listing *listing, const struct physical_port *port)
{
	uint64_t discards = 0;

	add(listing, port->sent.packets, "tx_packets_phy");
	add(listing, port->received.packets, "rx_packets_phy");
	add(listing, port->crc_errors, "rx_crc_errors_phy");
	add(listing, port->sent.bytes, "tx_bytes_phy");
	add(listing, port->received.bytes, "rx_bytes_phy");
	add(listing, port->oversize, "rx_oversize_pkts_phy");
	for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
		add(listing, port->buffer_discards[priority], "rx_prio%d_buf_discard", priority);
		add(listing, 0, "rx_prio%d_cong_discard", priority);
		discards += port->buffer_discards[priority];
	}
	add(listing, discards, "rx_discards_phy");
}

static void
list(struct listing *listing, const struct physical_port *function,
     const struct physical_port *wire)
{
	for (size_t i = 0; i < ARRAY_SIZE(idle_counters); i++)
		add(listing, 0, "%s", idle_counters[i]);
	add_function_traffic(listing, "rx", function->function_received);
	add_function_traffic(listing, "tx", function->function_sent);
	add_wire(listing, wire);
}

uint32_t
ethtool_stats_count(void)
{
	struct listing listing = {0};

	list(&listing, &idle_port, &idle_port);
	return listing.count;
}

int
ethtool_stats_get_sets(const struct ethtool_target *target, void *data)
{
	struct ethtool_sset_info *sets = data;

	(void)target;
	sets->sset_mask &= 1U << ETH_SS_STATS;
	if (sets->sset_mask != 0)
		sets->data[0] = ethtool_stats_count();
	return 0;
}

/* A caller that names another count gets none. One that names 0 gets all, whatever its room. */
static uint32_t
count_to_give(uint32_t expected)
{
	const uint32_t count = ethtool_stats_count();

	return expected == 0 || expected == count ? count : 0;
}

int
ethtool_stats_get_names(const struct ethtool_target *target, void *data)
{
	struct ethtool_gstrings *strings = data;
	struct listing listing = {.names = strings->data};

	(void)target;
	strings->len = count_to_give(strings->len);
	if (strings->len != 0)
		list(&listing, &idle_port, &idle_port);
	return 0;
}

/* A bond has one wire here, which is its first member's. Only a physical function sees a wire. */
int
ethtool_stats_get(const struct ethtool_target *target, void *data)
{
	const struct card *card = target->nic->card;
	const struct physical_port *port = target->member == 0 ? &card->physical : &idle_port;
	struct ethtool_stats *stats = data;
	struct listing listing = {.values = stats->data};

	stats->n_stats = count_to_give(stats->n_stats);
	if (stats->n_stats != 0)
		list(&listing, port, spec_is_behind_switch(&card->spec) ? &idle_port : port);
	return 0;
}
