/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/flow_capabilities.h"
#include "devx/prm.h"
#include "steering/features.h"
#include "steering/rule.h"

/* Of entries, and of each kind of context. Only memory limits them here. */
#define LOG_OBJECTS_MAX 23

static bool
parses(const struct nic *nic, uint32_t header)
{
	return (nic_parsers(nic) & header) != 0;
}

static uint32_t
flex_protocols(const struct nic *nic)
{
	uint32_t protocols = 0;

	if (parses(nic, PARSE_IP_IN_IP))
		protocols |= FLEX_IPV6_OVER_IP;
	if (parses(nic, PARSE_GENEVE))
		protocols |= FLEX_GENEVE;
	if (parses(nic, PARSE_MPLS))
		protocols |= FLEX_MPLS_OVER_GRE | FLEX_MPLS_OVER_UDP;
	if (parses(nic, PARSE_VXLAN_GPE))
		protocols |= FLEX_VXLAN_GPE;
	if (parses(nic, PARSE_ICMP))
		protocols |= FLEX_ICMP | FLEX_ICMPV6;
	if (parses(nic, PARSE_GTP))
		protocols |= FLEX_GTPU;
	return protocols;
}

void
describe_steering_in_general(const struct nic *nic, struct bits out)
{
	bits_set(out, HCA_NIC_FLOW_TABLE, 1);
	bits_set(out, HCA_SHARED_OBJECTS, nic_has(nic, CAP_STEERING_ANCHOR));
	bits_set(out, HCA_FLEX_PARSER_PROTOCOLS, flex_protocols(nic));
	bits_set(out, HCA_MAX_FLOW_COUNTER_HIGH, FLOW_COUNTERS_MAX >> 16);
	bits_set(out, HCA_MAX_FLOW_COUNTER_LOW, FLOW_COUNTERS_MAX);
	if (!nic_has(nic, CAP_BULK_COUNTERS))
		return;
	bits_set(out, HCA_FLOW_COUNTER_BULK_ALLOC, 2 * COUNTER_BULK_MAX / COUNTER_BULK_MIN - 1);
	bits_set(out, HCA_LOG_MAX_FLOW_COUNTER_BULK, log2_of(COUNTER_BULK_MAX));
	bits_set(out, HCA_FLOW_COUNTERS_DUMP, 1);
}

void
describe_parsed_tunnels(const struct nic *nic, struct bits out)
{
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_GRE, nic_has(nic, CAP_TUNNEL));
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_VXLAN, nic_has(nic, CAP_TUNNEL));
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_VXLAN_GPE, parses(nic, PARSE_VXLAN_GPE));
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_GENEVE_RX, parses(nic, PARSE_GENEVE));
	bits_set(out, OFFLOAD_LONG_GENEVE_OPTIONS, parses(nic, PARSE_GENEVE));
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_IP_OVER_IP, parses(nic, PARSE_IP_IN_IP));
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_MPLS_OVER_UDP, parses(nic, PARSE_MPLS));
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_MPLS_OVER_GRE, parses(nic, PARSE_MPLS));
	bits_set(out, OFFLOAD_TUNNEL_STATELESS_GTP, parses(nic, PARSE_GTP));
	if (nic_has(nic, CAP_TUNNEL))
		bits_set(out, OFFLOAD_MAX_VXLAN_UDP_PORTS, ADDED_VXLAN_PORTS_MAX + 1);
}

static void
offer(struct bits out, uint32_t fields)
{
	bits_set(out, fields, bits_max(fields));
}

static void
describe_matchable(const struct nic *nic, struct bits out, uint32_t at)
{
	offer(out, at + FIELDS_OUTER);
	offer(out, at + FIELDS_INNER);
	offer(out, at + FIELDS_GRE_AND_VXLAN);
	offer(out, at + FIELDS_HOP_LIMITS);
	offer(out, at + FIELDS_SVLANS);
	if (parses(nic, PARSE_GENEVE))
		offer(out, at + FIELDS_GENEVE);
	if (parses(nic, PARSE_MPLS))
		offer(out, at + FIELDS_MPLS);
	if (settings_model(nic->settings)->has_flex_parser) {
		offer(out, at + FIELDS_ESP_SPI);
		offer(out, at + FIELDS_REGISTERS);
	}
}

static void
describe_rewritable(struct bits out, uint32_t at)
{
	offer(out, at + FIELDS_MACS_AND_ETHERTYPE);
	offer(out, at + FIELDS_VID_AND_TTL);
	offer(out, at + FIELDS_ADDRESSES);
	offer(out, at + FIELDS_ECN_TO_TCP_FLAGS);
	offer(out, at + FIELDS_OUTER_HOP_LIMIT);
	offer(out, at + FIELDS_REGISTERS);
}

static void
describe_either_direction(const struct nic *nic, struct bits out, uint32_t at)
{
	bool rewrites = nic_has(nic, CAP_REWRITE);
	bool reformats = nic_has(nic, CAP_REFORMAT);
	bool tags = nic_has(nic, CAP_VLAN_ACTIONS);

	bits_set(out, at + CAN_HAVE_TABLES, 1);
	bits_set(out, at + CAN_COUNT, 1);
	bits_set(out, at + CAN_MODIFY_ENTRY, 1);
	bits_set(out, at + CAN_MISS_TO_TABLE, 1);
	bits_set(out, at + CAN_IGNORE_FLOW_LEVEL, nic_ignores_flow_level(nic));
	bits_set(out, at + CAN_REFORMAT_AND_VLAN, reformats && tags);
	bits_set(out, at + CAN_MODIFY_AND_VLAN, rewrites && tags);
	bits_set(out, at + CAN_REFORMAT_AND_MODIFY, reformats && rewrites);
	bits_set(out, at + CAN_REFORMAT_AND_JUMP, reformats);
	bits_set(out, at + LIMIT_LOG_TABLE_SIZE, FLOW_TABLE_LOG_SIZE_MAX);
	bits_set(out, at + LIMIT_LEVEL, FLOW_LEVEL_COUNT);
	bits_set(out, at + LIMIT_LOG_TABLES, FLOW_TABLES_LOG_MAX);
	bits_set(out, at + LIMIT_LOG_ENTRY_COUNTERS, log2_of(ENTRY_COUNTERS_MAX));
	bits_set(out, at + LIMIT_LOG_ENTRIES, LOG_OBJECTS_MAX);
	if (rewrites) {
		bits_set(out, at + LIMIT_LOG_MODIFY_HEADERS, LOG_OBJECTS_MAX);
		bits_set(out, at + LIMIT_MODIFY_ACTIONS, REWRITE_STEPS_MAX);
	}
	describe_matchable(nic, out, at + MATCHABLE);
	describe_matchable(nic, out, at + MASKABLE);
}

void
describe_flow_tables(const struct nic *nic, struct bits out)
{
	const uint32_t rx = FLOW_RX_PROPERTIES, tx = FLOW_TX_PROPERTIES;

	if (nic->settings->infiniband)
		return;
	describe_either_direction(nic, out, rx);
	describe_either_direction(nic, out, tx);
	bits_set(out, FLOW_MULTI_PATH_TIRS, 1);
	bits_set(out, FLOW_MULTI_PATH_TABLES, 1);
	bits_set(out, rx + CAN_TAG, 1);
	bits_set(out, rx + LIMIT_LOG_DESTINATIONS, log2_of(DESTINATIONS_MAX));
	if (nic_has(nic, CAP_REWRITE)) {
		describe_rewritable(out, FLOW_RX_REWRITABLE);
		describe_rewritable(out, FLOW_TX_REWRITABLE);
	}
	if (nic_has(nic, CAP_REFORMAT)) {
		bits_set(out, FLOW_ENCAP_GENERAL_HEADER, 1);
		bits_set(out, FLOW_LOG_MAX_REFORMATS, LOG_OBJECTS_MAX);
		bits_set(out, FLOW_MAX_ENCAP_HEADER_SIZE, REFORMAT_BYTES_MAX);
		bits_set(out, rx + CAN_DECAP, 1);
		bits_set(out, rx + CAN_L3_TUNNEL_TO_L2, 1);
		bits_set(out, tx + CAN_REFORMAT, 1);
		bits_set(out, tx + CAN_L2_TO_L3_TUNNEL, 1);
	}
	if (nic_has(nic, CAP_VLAN_ACTIONS)) {
		bits_set(out, rx + CAN_POP_VLAN, 1);
		bits_set(out, rx + CAN_POP_VLAN_2, 1);
		bits_set(out, tx + CAN_PUSH_VLAN, 1);
		bits_set(out, tx + CAN_PUSH_VLAN_2, 1);
	}
}
