/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/ops.h"
#include "ethdev/dump.h"
#include "ethdev/hairpin.h"
#include "ethdev/info.h"
#include "ethdev/interrupts.h"
#include "ethdev/lifecycle.h"
#include "ethdev/mac.h"
#include "ethdev/physical.h"
#include "ethdev/probe.h"
#include "ethdev/queues.h"
#include "ethdev/rss.h"
#include "ethdev/secondary.h"
#include "ethdev/stats.h"
#include "ethdev/timesync.h"
#include "ethdev/tunnel_ports.h"
#include "ethdev/vlan.h"
#include "flow/flow.h"
#include "queue/txq.h"

/* clang-format off */

/* What every process has. */
#define COMMON_OPS \
	.dev_close = verbs_dev_close, \
	.dev_infos_get = verbs_dev_infos_get, \
	.fw_version_get = verbs_fw_version_get, \
	.is_removed = verbs_is_removed, \
	.link_update = verbs_link_update, \
	.rxq_info_get = verbs_rxq_info_get, \
	.txq_info_get = verbs_txq_info_get, \
	.rx_burst_mode_get = verbs_rx_burst_mode_get, \
	.tx_burst_mode_get = verbs_tx_burst_mode_get, \
	.dev_supported_ptypes_get = VERBS_PTYPES_GET_OP(verbs_ptypes_get, verbs_ptypes_get_list), \
	.dev_ptypes_set = verbs_ptypes_set, \
	.rx_metadata_negotiate = verbs_rx_metadata_negotiate, \
	.stats_get = VERBS_STATS_GET_OP(verbs_stats_get, verbs_stats_get_combined), \
	.stats_reset = verbs_stats_reset, \
	.xstats_get = verbs_xstats_get, \
	.xstats_get_names = verbs_xstats_get_names, \
	.xstats_reset = verbs_xstats_reset, \
	.rss_hash_conf_get = verbs_rss_hash_conf_get, \
	.reta_query = verbs_reta_query, \
	.get_monitor_addr = verbs_get_monitor_addr, \
	.flow_ctrl_get = verbs_flow_ctrl_get, \
	.get_module_info = verbs_get_module_info, \
	.get_module_eeprom = verbs_get_module_eeprom, \
	.fec_get_capability = verbs_fec_get_capability, \
	.fec_get = verbs_fec_get, \
	.tx_done_cleanup = verbs_txq_cleanup, \
	.eth_dev_priv_dump = verbs_dump

/* What the primary process has on any link. */
#define PRIMARY_OPS \
	.dev_configure = verbs_dev_configure, \
	.dev_start = verbs_dev_start, \
	.dev_stop = verbs_dev_stop, \
	.dev_reset = verbs_dev_reset, \
	.dev_set_link_up = verbs_dev_set_link_up, \
	.dev_set_link_down = verbs_dev_set_link_down, \
	.mtu_set = verbs_mtu_set, \
	.flow_ctrl_set = verbs_flow_ctrl_set, \
	.fec_set = verbs_fec_set, \
	.read_clock = verbs_read_clock, \
	.rx_queue_setup = verbs_rx_queue_setup, \
	.tx_queue_setup = verbs_tx_queue_setup, \
	.rx_queue_release = verbs_rx_queue_release, \
	.tx_queue_release = verbs_tx_queue_release, \
	.rx_queue_start = verbs_rx_queue_start, \
	.tx_queue_start = verbs_tx_queue_start, \
	.rx_queue_stop = verbs_rx_queue_stop, \
	.tx_queue_stop = verbs_tx_queue_stop, \
	.rx_queue_intr_enable = verbs_rx_queue_intr_enable, \
	.rx_queue_intr_disable = verbs_rx_queue_intr_disable, \
	.promiscuous_enable = verbs_promiscuous_enable, \
	.promiscuous_disable = verbs_promiscuous_disable, \
	.allmulticast_enable = verbs_allmulticast_enable, \
	.allmulticast_disable = verbs_allmulticast_disable, \
	.mac_addr_add = verbs_mac_addr_add, \
	.mac_addr_remove = verbs_mac_addr_remove, \
	.mac_addr_set = verbs_mac_addr_set, \
	.set_mc_addr_list = verbs_set_mc_addr_list

/* clang-format on */

static int
flow_ops_get(struct rte_eth_dev *dev __rte_unused, const struct rte_flow_ops **ops)
{
	*ops = &verbs_flow_ops;
	return 0;
}

static const struct eth_dev_ops steering_ops = {
	COMMON_OPS,
	PRIMARY_OPS,
	.rss_hash_update = verbs_rss_hash_update,
	.reta_update = verbs_reta_update,
	.vlan_filter_set = verbs_vlan_filter_set,
	.vlan_strip_queue_set = verbs_vlan_strip_queue_set,
	.vlan_offload_set = verbs_vlan_offload_set,
	.set_queue_rate_limit = verbs_set_queue_rate_limit,
	.udp_tunnel_port_add = verbs_udp_tunnel_port_confirm,
	.udp_tunnel_port_del = verbs_udp_tunnel_port_confirm,
	.flow_ops_get = flow_ops_get,
	.hairpin_cap_get = verbs_hairpin_cap_get,
	.rx_hairpin_queue_setup = verbs_rx_hairpin_queue_setup,
	.tx_hairpin_queue_setup = verbs_tx_hairpin_queue_setup,
	.hairpin_get_peer_ports = verbs_hairpin_get_peer_ports,
	.hairpin_bind = verbs_hairpin_bind,
	.hairpin_unbind = verbs_hairpin_unbind,
	.timesync_enable = verbs_timesync_enable,
	.timesync_disable = verbs_timesync_disable,
	.timesync_read_rx_timestamp = verbs_timesync_read_rx_timestamp,
	.timesync_read_tx_timestamp = verbs_timesync_read_tx_timestamp,
	.timesync_read_time = verbs_timesync_read_time,
	.timesync_write_time = verbs_timesync_write_time,
	.timesync_adjust_time = verbs_timesync_adjust_time,
	VERBS_WITH_TIMESYNC_FREQUENCY(.timesync_adjust_freq = verbs_timesync_adjust_freq)};

static const struct eth_dev_ops ops_without_steering = {
	COMMON_OPS,
	PRIMARY_OPS,
};

static const struct eth_dev_ops secondary_ops = {
	COMMON_OPS,
	.promiscuous_enable = verbs_secondary_promiscuous_enable,
	.promiscuous_disable = verbs_secondary_promiscuous_disable,
	.read_clock = verbs_secondary_read_clock,
};

const struct eth_dev_ops *
verbs_ops_for(const struct verbs_port *port)
{
	if (!port->primary)
		return &secondary_ops;
	if (port->shared->caps.steering)
		return &steering_ops;
	return &ops_without_steering;
}
