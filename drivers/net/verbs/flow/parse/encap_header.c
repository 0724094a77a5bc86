/* SPDX-License-Identifier: BSD-3-Clause */

/* The header that an encapsulation adds. The card fills in its lengths and its IPv4 checksum. */

#include <netinet/in.h>

#include "flow/parse/action.h"

#define DEFAULT_TTL 64
#define EXTENSION_UNIT 8
#define IPV4_FRAGMENT_BITS (RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)
#define FIRST_WORD_OF_IPV6 RTE_BE32(0x60000000)
#define VXLAN_HAS_VNI RTE_BE32(0x08000000)

/* The headers of a definition. Each is NULL if it has none. */
struct headers {
	const struct rte_flow_item *item; /* the next */
	struct verbs_reformat *reformat;
	struct rte_ether_hdr *eth;
	struct rte_vlan_hdr *vlan;
	struct rte_ipv4_hdr *ipv4;
	struct rte_ipv6_hdr *ipv6;
	struct rte_udp_hdr *udp;
	struct rte_vxlan_hdr *vxlan;
	struct rte_flow_item_nvgre *nvgre;
};

/* Appends the next item's header if it is of this type. Every item begins with its header. */
static void *
take(struct headers *headers, enum rte_flow_item_type type, size_t size)
{
	uint8_t *header = &headers->reformat->header[headers->reformat->length];

	while (headers->item->type == RTE_FLOW_ITEM_TYPE_VOID)
		headers->item++;
	if (headers->item->type != type)
		return NULL;
	if (headers->item->spec != NULL)
		memcpy(header, headers->item->spec, size);
	headers->reformat->length += size;
	headers->item++;
	return header;
}

static bool
take_all(struct headers *headers)
{
	headers->eth = take(headers, RTE_FLOW_ITEM_TYPE_ETH, sizeof(*headers->eth));
	headers->vlan = take(headers, RTE_FLOW_ITEM_TYPE_VLAN, sizeof(*headers->vlan));
	headers->ipv4 = take(headers, RTE_FLOW_ITEM_TYPE_IPV4, sizeof(*headers->ipv4));
	if (headers->ipv4 == NULL)
		headers->ipv6 = take(headers, RTE_FLOW_ITEM_TYPE_IPV6, sizeof(*headers->ipv6));
	headers->udp = take(headers, RTE_FLOW_ITEM_TYPE_UDP, sizeof(*headers->udp));
	if (headers->udp != NULL)
		headers->vxlan = take(headers, RTE_FLOW_ITEM_TYPE_VXLAN, sizeof(*headers->vxlan));
	else
		headers->nvgre = take(headers, RTE_FLOW_ITEM_TYPE_NVGRE, sizeof(*headers->nvgre));
	return headers->eth != NULL && (headers->ipv4 != NULL || headers->ipv6 != NULL) &&
	       (headers->vxlan != NULL || headers->nvgre != NULL) &&
	       take(headers, RTE_FLOW_ITEM_TYPE_END, 0) != NULL;
}

static void
fill_in_types(const struct headers *headers)
{
	const rte_be16_t type =
		htons(headers->ipv4 != NULL ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);

	if (headers->eth->ether_type == 0)
		headers->eth->ether_type =
			headers->vlan != NULL ? RTE_BE16(RTE_ETHER_TYPE_VLAN) : type;
	if (headers->vlan != NULL && headers->vlan->eth_proto == 0)
		headers->vlan->eth_proto = type;
}

static void
fill_in_ipv4(struct rte_ipv4_hdr *ipv4, uint8_t protocol)
{
	if (ipv4->version_ihl == 0)
		ipv4->version_ihl = RTE_IPV4_VHL_DEF;
	if (ipv4->time_to_live == 0)
		ipv4->time_to_live = DEFAULT_TTL;
	if (ipv4->next_proto_id == 0)
		ipv4->next_proto_id = protocol;
}

/* The hop limit is net_mlx5's. */
static void
fill_in_ipv6(struct rte_ipv6_hdr *ipv6, uint8_t protocol)
{
	ipv6->vtc_flow |= FIRST_WORD_OF_IPV6;
	if (ipv6->hop_limits == 0)
		ipv6->hop_limits = UINT8_MAX;
	if (ipv6->proto == 0)
		ipv6->proto = protocol;
}

static void
fill_in_tunnel(const struct headers *headers)
{
	if (headers->udp == NULL) {
		headers->nvgre->c_k_s_rsvd0_ver = RTE_BE16(VERBS_GRE_KEY);
		headers->nvgre->protocol = RTE_BE16(RTE_ETHER_TYPE_TEB);
		return;
	}
	if (headers->udp->dst_port == 0)
		headers->udp->dst_port = RTE_BE16(RTE_VXLAN_DEFAULT_PORT);
	if (headers->vxlan->vx_flags == 0)
		headers->vxlan->vx_flags = VXLAN_HAS_VNI;
}

const char *
verbs_encap_header_from_items(const struct rte_flow_item *items, struct verbs_reformat *reformat)
{
	struct headers headers = {.item = items, .reformat = reformat};
	uint8_t protocol;

	if (items == NULL || !take_all(&headers))
		return "the definition is eth, perhaps vlan, ipv4 or ipv6, and then udp and vxlan, "
		       "or nvgre";
	protocol = headers.udp != NULL ? IPPROTO_UDP : IPPROTO_GRE;
	fill_in_types(&headers);
	if (headers.ipv4 != NULL)
		fill_in_ipv4(headers.ipv4, protocol);
	else
		fill_in_ipv6(headers.ipv6, protocol);
	fill_in_tunnel(&headers);
	return NULL;
}

static uint16_t
read_16_bits(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

/* Returns where the extension headers end, or 0 if one is cut short or makes it a fragment. */
static size_t
skip_extensions(const struct verbs_reformat *reformat, size_t at, uint8_t *protocol)
{
	while (*protocol == IPPROTO_HOPOPTS || *protocol == IPPROTO_ROUTING ||
	       *protocol == IPPROTO_DSTOPTS) {
		if (at + EXTENSION_UNIT > reformat->length)
			return 0;
		*protocol = reformat->header[at];
		at += (size_t)(reformat->header[at + 1] + 1) * EXTENSION_UNIT;
	}
	return *protocol == IPPROTO_FRAGMENT ? 0 : at;
}

/* The card does not compute the outer UDP checksum, so that must say "none". */
const char *
verbs_encap_header_finish(struct verbs_reformat *reformat)
{
	uint8_t *header = reformat->header;
	size_t l3 = RTE_ETHER_HDR_LEN;
	uint16_t type = read_16_bits(&header[l3 - sizeof(type)]);
	uint8_t protocol = 0;
	size_t l4 = 0;

	for (int i = 0; i < 2 && (type == RTE_ETHER_TYPE_VLAN || type == RTE_ETHER_TYPE_QINQ);
	     i++) {
		l3 += RTE_VLAN_HLEN;
		type = read_16_bits(&header[l3 - sizeof(type)]);
	}
	if (type == RTE_ETHER_TYPE_IPV4 && header[l3] >= RTE_IPV4_VHL_DEF && header[l3] >> 4 == 4) {
		protocol = header[l3 + offsetof(struct rte_ipv4_hdr, next_proto_id)];
		l4 = l3 + (size_t)(header[l3] & RTE_IPV4_HDR_IHL_MASK) * RTE_IPV4_IHL_MULTIPLIER;
		if ((read_16_bits(&header[l3 + offsetof(struct rte_ipv4_hdr, fragment_offset)]) &
		     IPV4_FRAGMENT_BITS) != 0)
			l4 = 0;
	} else if (type == RTE_ETHER_TYPE_IPV6 && header[l3] >> 4 == 6) {
		protocol = header[l3 + offsetof(struct rte_ipv6_hdr, proto)];
		l4 = skip_extensions(reformat, l3 + sizeof(struct rte_ipv6_hdr), &protocol);
	}
	if (l4 == 0 ||
	    l4 + (protocol == IPPROTO_UDP ? sizeof(struct rte_udp_hdr) : 0) > reformat->length)
		return "a tunnel begins with whole Ethernet and IP headers, and with UDP's if "
		       "it has that; it is no fragment";
	if (protocol == IPPROTO_UDP)
		memset(&header[l4 + offsetof(struct rte_udp_hdr, dgram_cksum)], 0,
		       sizeof(rte_be16_t));
	return NULL;
}
