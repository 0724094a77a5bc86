/* SPDX-License-Identifier: BSD-3-Clause */

#include "items.h"
#include "rig.h"

static const rte_be32_t gre_key_mask = UINT32_MAX;

const struct item_kind item_kinds[] = {
	{RTE_FLOW_ITEM_TYPE_VOID, "void", 0, NULL, 0, .plain = true},
	{RTE_FLOW_ITEM_TYPE_ETH, "eth", 14, &rte_flow_item_eth_mask,
	 sizeof(struct rte_flow_item_eth), .plain = true},
	{RTE_FLOW_ITEM_TYPE_VLAN, "vlan", 4, &rte_flow_item_vlan_mask,
	 sizeof(struct rte_flow_item_vlan), .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV4, "ipv4", 20, &rte_flow_item_ipv4_mask,
	 sizeof(struct rte_flow_item_ipv4), .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV6, "ipv6", 40, &rte_flow_item_ipv6_mask,
	 sizeof(struct rte_flow_item_ipv6), .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT, "ipv6_frag_ext", 8, NULL,
	 sizeof(struct rte_flow_item_ipv6_frag_ext), .plain = false},
	{RTE_FLOW_ITEM_TYPE_TCP, "tcp", 20, &rte_flow_item_tcp_mask,
	 sizeof(struct rte_flow_item_tcp), .plain = true},
	{RTE_FLOW_ITEM_TYPE_UDP, "udp", 8, &rte_flow_item_udp_mask,
	 sizeof(struct rte_flow_item_udp), .plain = true},
	{RTE_FLOW_ITEM_TYPE_ICMP, "icmp", 8, &rte_flow_item_icmp_mask,
	 sizeof(struct rte_flow_item_icmp), .plain = false},
	{RTE_FLOW_ITEM_TYPE_ICMP6, "icmp6", 4, &rte_flow_item_icmp6_mask,
	 sizeof(struct rte_flow_item_icmp6), .plain = false},
	{RTE_FLOW_ITEM_TYPE_ESP, "esp", 8, &rte_flow_item_esp_mask,
	 sizeof(struct rte_flow_item_esp), .plain = false},
	{RTE_FLOW_ITEM_TYPE_VXLAN, "vxlan", 8, &rte_flow_item_vxlan_mask,
	 sizeof(struct rte_flow_item_vxlan), .plain = true},
	{RTE_FLOW_ITEM_TYPE_VXLAN_GPE, "vxlan_gpe", 8, &rte_flow_item_vxlan_gpe_mask,
	 sizeof(struct rte_flow_item_vxlan_gpe), .plain = false},
	{RTE_FLOW_ITEM_TYPE_GENEVE, "geneve", 8, &rte_flow_item_geneve_mask,
	 sizeof(struct rte_flow_item_geneve), .plain = false},
	{RTE_FLOW_ITEM_TYPE_GRE, "gre", 4, &rte_flow_item_gre_mask,
	 sizeof(struct rte_flow_item_gre), .plain = true},
	{RTE_FLOW_ITEM_TYPE_GRE_KEY, "gre_key", 4, &gre_key_mask, sizeof(gre_key_mask),
	 .plain = false},
	{RTE_FLOW_ITEM_TYPE_NVGRE, "nvgre", 8, &rte_flow_item_nvgre_mask,
	 sizeof(struct rte_flow_item_nvgre), .plain = false},
	{RTE_FLOW_ITEM_TYPE_GTP, "gtp", 8, &rte_flow_item_gtp_mask,
	 sizeof(struct rte_flow_item_gtp), .plain = false},
	{RTE_FLOW_ITEM_TYPE_MPLS, "mpls", 4, &rte_flow_item_mpls_mask,
	 sizeof(struct rte_flow_item_mpls), .plain = false},
	{RTE_FLOW_ITEM_TYPE_MARK, "mark", 0, &rte_flow_item_mark_mask,
	 sizeof(struct rte_flow_item_mark), .plain = false},
	{RTE_FLOW_ITEM_TYPE_META, "meta", 0, &rte_flow_item_meta_mask,
	 sizeof(struct rte_flow_item_meta), .plain = false},
	{RTE_FLOW_ITEM_TYPE_TAG, "tag", 0, &rte_flow_item_tag_mask,
	 sizeof(struct rte_flow_item_tag), .plain = false},
};
const size_t item_kind_count = RTE_DIM(item_kinds);

/* EtherTypes and the flags for tags and fragments depend on other items, and are not listed. */
const struct field fields[] = {
	{RTE_FLOW_ITEM_TYPE_ETH, "dst", .first_bit = 0, .bits = 48, .plain = true},
	{RTE_FLOW_ITEM_TYPE_ETH, "src", .first_bit = 48, .bits = 48, .plain = true},
	{RTE_FLOW_ITEM_TYPE_VLAN, "pcp", .first_bit = 0, .bits = 3, .plain = true},
	{RTE_FLOW_ITEM_TYPE_VLAN, "vid", .first_bit = 4, .bits = 12, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV4, "tos", .first_bit = 8, .bits = 8, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV4, "ttl", .first_bit = 64, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_IPV4, "proto", .first_bit = 72, .bits = 8, .plain = true,
	 .whole = true},
	{RTE_FLOW_ITEM_TYPE_IPV4, "src", .first_bit = 96, .bits = 32, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV4, "dst", .first_bit = 128, .bits = 32, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV6, "tc", .first_bit = 4, .bits = 8, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV6, "flow", .first_bit = 12, .bits = 20, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV6, "proto", .first_bit = 48, .bits = 8, .plain = true,
	 .whole = true},
	{RTE_FLOW_ITEM_TYPE_IPV6, "hop", .first_bit = 56, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_IPV6, "src", .first_bit = 64, .bits = 128, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV6, "dst", .first_bit = 192, .bits = 128, .plain = true},
	{RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT, "next_hdr", .first_bit = 0, .bits = 8, .whole = true},
	{RTE_FLOW_ITEM_TYPE_TCP, "src", .first_bit = 0, .bits = 16, .plain = true},
	{RTE_FLOW_ITEM_TYPE_TCP, "dst", .first_bit = 16, .bits = 16, .plain = true},
	{RTE_FLOW_ITEM_TYPE_TCP, "flags", .first_bit = 104, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_UDP, "src", .first_bit = 0, .bits = 16, .plain = true},
	{RTE_FLOW_ITEM_TYPE_UDP, "dst", .first_bit = 16, .bits = 16, .plain = true},
	{RTE_FLOW_ITEM_TYPE_ICMP, "type", .first_bit = 0, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_ICMP, "code", .first_bit = 8, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_ICMP, "ident", .first_bit = 32, .bits = 16},
	{RTE_FLOW_ITEM_TYPE_ICMP, "seq", .first_bit = 48, .bits = 16},
	{RTE_FLOW_ITEM_TYPE_ICMP6, "type", .first_bit = 0, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_ICMP6, "code", .first_bit = 8, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_ESP, "spi", .first_bit = 0, .bits = 32},
	{RTE_FLOW_ITEM_TYPE_VXLAN, "vni", .first_bit = 32, .bits = 24, .plain = true},
	{RTE_FLOW_ITEM_TYPE_VXLAN_GPE, "flags", .first_bit = 0, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_VXLAN_GPE, "protocol", .first_bit = 24, .bits = 8, .whole = true},
	{RTE_FLOW_ITEM_TYPE_VXLAN_GPE, "vni", .first_bit = 32, .bits = 24},
	{RTE_FLOW_ITEM_TYPE_GENEVE, "optlen", .first_bit = 2, .bits = 6},
	{RTE_FLOW_ITEM_TYPE_GENEVE, "oam", .first_bit = 8, .bits = 1},
	{RTE_FLOW_ITEM_TYPE_GENEVE, "protocol", .first_bit = 16, .bits = 16, .whole = true},
	{RTE_FLOW_ITEM_TYPE_GENEVE, "vni", .first_bit = 32, .bits = 24},
	{RTE_FLOW_ITEM_TYPE_GRE, "c_bit", .first_bit = 0, .bits = 1},
	{RTE_FLOW_ITEM_TYPE_GRE, "k_bit", .first_bit = 2, .bits = 1},
	{RTE_FLOW_ITEM_TYPE_GRE, "s_bit", .first_bit = 3, .bits = 1},
	{RTE_FLOW_ITEM_TYPE_GRE, "protocol", .first_bit = 16, .bits = 16, .plain = true,
	 .whole = true},
	{RTE_FLOW_ITEM_TYPE_GRE_KEY, "value", .first_bit = 0, .bits = 32},
	{RTE_FLOW_ITEM_TYPE_NVGRE, "tni", .first_bit = 32, .bits = 24},
	{RTE_FLOW_ITEM_TYPE_NVGRE, "flow_id", .first_bit = 56, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_GTP, "flags", .first_bit = 5, .bits = 3},
	{RTE_FLOW_ITEM_TYPE_GTP, "msg_type", .first_bit = 8, .bits = 8},
	{RTE_FLOW_ITEM_TYPE_GTP, "teid", .first_bit = 32, .bits = 32},
	{RTE_FLOW_ITEM_TYPE_MPLS, "label", .first_bit = 0, .bits = 20},
	{RTE_FLOW_ITEM_TYPE_MPLS, "tc", .first_bit = 20, .bits = 3},
	{RTE_FLOW_ITEM_TYPE_MPLS, "s", .first_bit = 23, .bits = 1},
	{RTE_FLOW_ITEM_TYPE_MPLS, "ttl", .first_bit = 24, .bits = 8},
};

const struct item_kind *
kind_of(enum rte_flow_item_type type)
{
	EACH(struct item_kind, kind, item_kinds) {
		if (kind->type == type)
			return kind;
	}
	abort();
}

void
item_read(const struct rte_flow_item *item, union item_value *spec, union item_value *mask)
{
	const struct item_kind *kind = kind_of(item->type);

	memset(spec, 0, sizeof(*spec));
	memset(mask, 0, sizeof(*mask));
	if (item->spec == NULL)
		return;
	memcpy(spec, item->spec, kind->size);
	memcpy(mask, item->mask != NULL ? item->mask : kind->default_mask, kind->size);
	for (size_t i = 0; i < kind->size; i++)
		spec->bytes[i] &= mask->bytes[i];
}

bool
item_masks(const struct rte_flow_item *item, const struct field *field)
{
	union item_value spec, mask;

	if (item->type != field->type)
		return false;
	item_read(item, &spec, &mask);
	for (int bit = field->first_bit; bit < field->first_bit + field->bits; bit++) {
		if ((mask.bytes[bit / 8] & 0x80 >> bit % 8) != 0)
			return true;
	}
	return false;
}
