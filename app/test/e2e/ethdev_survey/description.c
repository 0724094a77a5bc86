/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port says of itself, and the calls that neither driver has much use for. */

#include <net/if.h>

#include <rte_dev.h>
#include <rte_mbuf_ptype.h>

#include "survey.h"

#define ANSWER_FIELD(field) answer("`" #field "`", "%ld", (long)info.field)
#define ANSWER_FIELDS(one, other)                                                                  \
	answer("`" #one "` and `" #other "`", "%ld and %ld", (long)info.one, (long)info.other)

static void
answer_bits(const char *question, uint64_t bits, const char *(*name_of)(uint64_t bit))
{
	for (unsigned int i = 0; i < 64; i++) {
		if ((bits & RTE_BIT64(i)) != 0)
			answer_member(question, name_of(RTE_BIT64(i)));
	}
}

static void
ask_limits(void)
{
	const struct rte_eth_dev_info info = port_info();

	ANSWER_FIELD(min_mtu);
	ANSWER_FIELDS(max_mtu, max_rx_pktlen);
	ANSWER_FIELD(min_rx_bufsize);
	ANSWER_FIELD(max_lro_pkt_size);
	ANSWER_FIELDS(max_rx_queues, max_tx_queues);
	ANSWER_FIELD(max_mac_addrs);
	ANSWER_FIELD(max_hash_mac_addrs);
	ANSWER_FIELD(max_vfs);
	ANSWER_FIELD(max_vmdq_pools);
	ANSWER_FIELD(max_rx_mempools);
	answer_result("`reta_size` with 2 queues", info.reta_size);
	ANSWER_FIELD(hash_key_size);
	ANSWER_FIELD(rx_seg_capa.max_nseg);
	ANSWER_FIELD(rx_seg_capa.multi_pools);
	ANSWER_FIELD(rx_seg_capa.offset_allowed);
	ANSWER_FIELD(rx_seg_capa.offset_align_log2);
	ANSWER_FIELD(rx_desc_lim.nb_max);
	ANSWER_FIELD(rx_desc_lim.nb_min);
	ANSWER_FIELD(rx_desc_lim.nb_align);
	ANSWER_FIELDS(rx_desc_lim.nb_seg_max, rx_desc_lim.nb_mtu_seg_max);
	ANSWER_FIELD(tx_desc_lim.nb_max);
	ANSWER_FIELD(tx_desc_lim.nb_min);
	ANSWER_FIELD(tx_desc_lim.nb_align);
	ANSWER_FIELDS(tx_desc_lim.nb_seg_max, tx_desc_lim.nb_mtu_seg_max);
}

static void
ask_defaults(void)
{
	const struct rte_eth_dev_info info = port_info();

	ANSWER_FIELD(default_rxportconf.burst_size);
	ANSWER_FIELD(default_rxportconf.ring_size);
	ANSWER_FIELD(default_rxportconf.nb_queues);
	ANSWER_FIELD(default_txportconf.burst_size);
	ANSWER_FIELD(default_txportconf.ring_size);
	ANSWER_FIELD(default_txportconf.nb_queues);
	ANSWER_FIELD(default_rxconf.rx_free_thresh);
	ANSWER_FIELD(default_rxconf.rx_drop_en);
	ANSWER_FIELD(default_rxconf.offloads);
	ANSWER_FIELD(default_txconf.tx_rs_thresh);
	ANSWER_FIELD(default_txconf.tx_free_thresh);
	ANSWER_FIELD(default_txconf.offloads);
}

static void
ask_abilities(void)
{
	const struct rte_eth_dev_info info = port_info();

	answer_bits("`rx_offload_capa`", info.rx_offload_capa, rte_eth_dev_rx_offload_name);
	answer_bits("`rx_queue_offload_capa`", info.rx_queue_offload_capa,
		    rte_eth_dev_rx_offload_name);
	answer_bits("`tx_offload_capa`", info.tx_offload_capa, rte_eth_dev_tx_offload_name);
	answer_yes_no("`tx_queue_offload_capa` has every Tx offload",
		      info.tx_queue_offload_capa == info.tx_offload_capa);
	answer_bits("`dev_capa`", info.dev_capa, rte_eth_dev_capability_name);
	answer("`flow_type_rss_offloads`", "0x%" PRIx64, info.flow_type_rss_offloads);
	answer("`speed_capa`", "0x%x", info.speed_capa);
	answer_yes_no("`dev_flags` has `FLOW_OPS_THREAD_SAFE`",
		      (*info.dev_flags & RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE) != 0);
	answer("The other `dev_flags`", "0x%x",
	       *info.dev_flags & ~RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE);
	ANSWER_FIELD(err_handle_mode);
}

static void
ask_identity(void)
{
	const struct rte_eth_dev_info info = port_info();
	char name[RTE_ETH_NAME_MAX_LEN] = "";
	char version[64] = "";

	answer("`driver_name`", "%s", info.driver_name);
	must(rte_eth_dev_get_name_by_port(PORT, name), "read the port's name");
	answer("The port's name", "%s", name);
	answer("The device's name", "%s", rte_dev_name(info.device));
	answer("The device's bus information", "%s", rte_dev_bus_info(info.device));
	answer_yes_no("`if_index` is the interface's", info.if_index == if_nametoindex("sim0"));
	if (info.switch_info.domain_id == RTE_ETH_DEV_SWITCH_DOMAIN_ID_INVALID)
		answer("`switch_info`", "no domain");
	else
		answer("`switch_info`", "domain %u, port %u", info.switch_info.domain_id,
		       info.switch_info.port_id);
	answer("`socket_id`", "%d", rte_eth_dev_socket_id(PORT));
	answer_result("`is_removed`", rte_eth_dev_is_removed(PORT));
	answer_result("`fw_version_get`", rte_eth_dev_fw_version_get(PORT, version, 64));
	answer("The firmware's version", "%s", version);
	answer_result("`fw_version_get` into 4 bytes",
		      rte_eth_dev_fw_version_get(PORT, version, 4));
	answer_result("`fw_version_get` into nothing", rte_eth_dev_fw_version_get(PORT, NULL, 0));
}

static void
ask_packet_types(void)
{
	uint32_t types[64];
	const int count = rte_eth_dev_get_supported_ptypes(PORT, UINT32_MAX, types, RTE_DIM(types));

	answer_yes_no("`get_supported_ptypes` lists any", count > 0);
}

static void
list_packet_types(void)
{
	uint32_t types[64];
	const int count = rte_eth_dev_get_supported_ptypes(PORT, UINT32_MAX, types, RTE_DIM(types));

	for (int i = 0; i < count; i++) {
		char name[256];

		rte_get_ptype_name(types[i], name, sizeof(name));
		answer_member("`get_supported_ptypes`", strtok(name, " "));
	}
	answer_result("`set_ptypes` to none", rte_eth_dev_set_ptypes(PORT, 0, NULL, 0));
}

static void
ask_all(void)
{
	uint64_t ticks;

	ask_identity();
	ask_limits();
	ask_defaults();
	ask_abilities();
	ask_packet_types();
	answer_result("`read_clock`", rte_eth_read_clock(PORT, &ticks));
}

void
survey_description(void)
{
	uint64_t features = RTE_ETH_RX_METADATA_USER_FLAG | RTE_ETH_RX_METADATA_USER_MARK;

	answer_result("`rx_metadata_negotiate` for marks",
		      rte_eth_rx_metadata_negotiate(PORT, &features));
	in_each_phase(ask_all);
	start_port(4, NULL);
	answer("The default ring sizes with 4 queues", "%u and %u",
	       port_info().default_rxportconf.ring_size, port_info().default_txportconf.ring_size);
	list_packet_types();
}

static void
ask_tunnel_ports(void)
{
	static const struct {
		const char *name;
		struct rte_eth_udp_tunnel tunnel;
	} ports[] = {
		{"VXLAN", {.udp_port = 4789, .prot_type = RTE_ETH_TUNNEL_TYPE_VXLAN}},
		{"VXLAN", {.udp_port = 8472, .prot_type = RTE_ETH_TUNNEL_TYPE_VXLAN}},
		{"VXLAN-GPE", {.udp_port = 4790, .prot_type = RTE_ETH_TUNNEL_TYPE_VXLAN_GPE}},
		{"Geneve", {.udp_port = 6081, .prot_type = RTE_ETH_TUNNEL_TYPE_GENEVE}},
		{"Teredo", {.udp_port = 3544, .prot_type = RTE_ETH_TUNNEL_TYPE_TEREDO}},
	};

	for (size_t i = 0; i < RTE_DIM(ports); i++) {
		struct rte_eth_udp_tunnel tunnel = ports[i].tunnel;
		const int added = rte_eth_dev_udp_tunnel_port_add(PORT, &tunnel);
		const int deleted = rte_eth_dev_udp_tunnel_port_delete(PORT, &tunnel);

		answer(text("Adding and deleting UDP port %u for %s", tunnel.udp_port,
			    ports[i].name),
		       "%s and %s", result_text(added), result_text(deleted));
	}
}

static void
ask_unoffered(void)
{
	struct rte_eth_pfc_conf priority_pause = {0};
	struct rte_eth_ip_reassembly_params reassembly;
	struct rte_eth_hairpin_cap hairpin;
	struct rte_dev_reg_info registers = {0};
	struct rte_eth_dcb_info dcb;
	struct timespec time;

	ask_tunnel_ports();
	answer_result("`led_on`", rte_eth_led_on(PORT));
	answer_result("`led_off`", rte_eth_led_off(PORT));
	answer_result("`timesync_enable`", rte_eth_timesync_enable(PORT));
	answer_result("`timesync_read_time`", rte_eth_timesync_read_time(PORT, &time));
	answer_result("`get_reg_info`", rte_eth_dev_get_reg_info(PORT, &registers));
	answer_result("`get_eeprom_length`", rte_eth_dev_get_eeprom_length(PORT));
	answer_result("`get_dcb_info`", rte_eth_dev_get_dcb_info(PORT, &dcb));
	answer_result("`priority_flow_ctrl_set`",
		      rte_eth_dev_priority_flow_ctrl_set(PORT, &priority_pause));
	answer_result("`hairpin_capability_get`",
		      rte_eth_dev_hairpin_capability_get(PORT, &hairpin));
	answer_result("`ip_reassembly_capability_get`",
		      rte_eth_ip_reassembly_capability_get(PORT, &reassembly));
	answer_result("`representor_info_get`", rte_eth_representor_info_get(PORT, NULL));
	answer_result("`uc_all_hash_table_set`", rte_eth_dev_uc_all_hash_table_set(PORT, 1));
	answer_result("`set_vlan_pvid`", rte_eth_dev_set_vlan_pvid(PORT, 5, 1));
	answer_result("`set_vlan_ether_type`",
		      rte_eth_dev_set_vlan_ether_type(PORT, RTE_ETH_VLAN_TYPE_OUTER, 0x88a8));
	answer_result("`pool_ops_supported`", rte_eth_dev_pool_ops_supported(PORT, "ring_mp_mc"));
	answer_yes_no("There is a security context", rte_eth_dev_get_sec_ctx(PORT) != NULL);
}

void
survey_unoffered(void)
{
	in_each_phase(ask_unoffered);
}
