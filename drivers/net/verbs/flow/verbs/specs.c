/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "flow/features.h"
#include "flow/verbs/specs.h"

#define KERNEL_MAX_SPECS 10

static_assert(offsetof(struct verbs_ibv_request, specs) == sizeof(struct ibv_flow_attr),
	      "the specs follow the attributes");

/* `type` may have IBV_FLOW_SPEC_INNER in it. */
static void
append(struct verbs_ibv_request *request, struct ibv_flow_spec *spec, uint32_t type, size_t size)
{
	spec->hdr.type = (enum ibv_flow_spec_type)type;
	spec->hdr.size = size;
	memcpy((char *)request + request->attr.size, spec, size);
	request->attr.size += size;
	request->attr.num_of_specs++;
}

/* The kernel refuses a spec whose padding is not zero. */
static void
clear(struct ibv_flow_spec *spec)
{
	memset(spec, 0, sizeof(*spec));
}

static void
write_eth(struct ibv_flow_eth_filter *to, const struct verbs_flow_fields *from)
{
	memcpy(to->dst_mac, &from->dst_mac, sizeof(to->dst_mac));
	memcpy(to->src_mac, &from->src_mac, sizeof(to->src_mac));
	to->ether_type = from->ether_type;
	to->vlan_tag = from->vlan_tci;
}

static void
append_eth(struct verbs_ibv_request *request, const struct verbs_flow_layer *layer, uint32_t inner)
{
	static const struct ibv_flow_eth_filter any;
	struct ibv_flow_spec spec;

	clear(&spec);
	write_eth(&spec.eth.val, &layer->value);
	write_eth(&spec.eth.mask, &layer->mask);
	if (inner == 0 || memcmp(&spec.eth.mask, &any, sizeof(any)) != 0)
		append(request, &spec, IBV_FLOW_SPEC_ETH | inner, sizeof(spec.eth));
}

static void
write_ipv4(struct ibv_flow_ipv4_ext_filter *to, const struct verbs_flow_fields *from)
{
	memcpy(&to->src_ip, from->src_ip, sizeof(to->src_ip));
	memcpy(&to->dst_ip, from->dst_ip, sizeof(to->dst_ip));
	to->proto = from->protocol;
	to->tos = from->traffic_class;
}

static void
write_ipv6(struct ibv_flow_ipv6_filter *to, const struct verbs_flow_fields *from)
{
	memcpy(to->src_ip, from->src_ip, sizeof(to->src_ip));
	memcpy(to->dst_ip, from->dst_ip, sizeof(to->dst_ip));
	to->flow_label = from->flow_label;
	to->next_hdr = from->protocol;
	to->traffic_class = from->traffic_class;
}

static void
append_l3(struct verbs_ibv_request *request, const struct verbs_flow_layer *layer, uint32_t inner)
{
	struct ibv_flow_spec spec;

	clear(&spec);
	if (layer->l3 == VERBS_IPV4) {
		write_ipv4(&spec.ipv4_ext.val, &layer->value);
		write_ipv4(&spec.ipv4_ext.mask, &layer->mask);
		append(request, &spec, IBV_FLOW_SPEC_IPV4_EXT | inner, sizeof(spec.ipv4_ext));
	} else if (layer->l3 == VERBS_IPV6) {
		write_ipv6(&spec.ipv6.val, &layer->value);
		write_ipv6(&spec.ipv6.mask, &layer->mask);
		append(request, &spec, IBV_FLOW_SPEC_IPV6 | inner, sizeof(spec.ipv6));
	}
}

static void
append_l4(struct verbs_ibv_request *request, const struct verbs_flow_layer *layer, uint32_t inner)
{
	const uint32_t type = layer->l4 == VERBS_TCP ? IBV_FLOW_SPEC_TCP : IBV_FLOW_SPEC_UDP;
	struct ibv_flow_spec spec;

	if (layer->l4 == VERBS_ANY_L4)
		return;
	clear(&spec);
	spec.tcp_udp.val.src_port = layer->value.src_port;
	spec.tcp_udp.val.dst_port = layer->value.dst_port;
	spec.tcp_udp.mask.src_port = layer->mask.src_port;
	spec.tcp_udp.mask.dst_port = layer->mask.dst_port;
	append(request, &spec, type | inner, sizeof(spec.tcp_udp));
}

/* The kernel takes the label for that of whichever spec comes before. */
static void
append_mpls(struct verbs_ibv_request *request, rte_be32_t value, rte_be32_t mask)
{
	struct ibv_flow_spec spec;

	if (mask == 0)
		return;
	clear(&spec);
	spec.mpls.val.label = value;
	spec.mpls.mask.label = mask;
	append(request, &spec, IBV_FLOW_SPEC_MPLS, sizeof(spec.mpls));
}

static void
append_tunnel(struct verbs_ibv_request *request, const struct verbs_flow_match *match)
{
	const struct verbs_tunnel_fields *value = &match->tunnel_value;
	const struct verbs_tunnel_fields *mask = &match->tunnel_mask;
	struct ibv_flow_spec spec;

	clear(&spec);
	if (match->tunnel == VERBS_VXLAN) {
		spec.tunnel.val.tunnel_id = htonl(value->id);
		spec.tunnel.mask.tunnel_id = htonl(mask->id);
		append(request, &spec, IBV_FLOW_SPEC_VXLAN_TUNNEL, sizeof(spec.tunnel));
	} else if (match->tunnel == VERBS_GRE) {
		spec.gre.val.protocol = htons(value->protocol);
		spec.gre.val.key = htonl(value->id);
		spec.gre.mask.protocol = htons(mask->protocol);
		spec.gre.mask.key = htonl(mask->id);
		append(request, &spec, IBV_FLOW_SPEC_GRE, sizeof(spec.gre));
	}
	append_mpls(request, htonl(value->mpls), htonl(mask->mpls));
}

static void
append_layer(struct verbs_ibv_request *request, const struct verbs_flow_layer *layer,
	     uint32_t inner)
{
	append_eth(request, layer, inner);
	append_mpls(request, layer->value.mpls, layer->mask.mpls);
	append_l3(request, layer, inner);
	append_l4(request, layer, inner);
}

static void
append_count(struct verbs_ibv_request *request, struct ibv_counters *counters)
{
	struct ibv_flow_spec spec;

	clear(&spec);
	spec.flow_count.counters = counters;
	append(request, &spec, IBV_FLOW_SPEC_ACTION_COUNT, sizeof(spec.flow_count));
}

static void
append_edit(struct verbs_ibv_request *request, struct ibv_flow_action *const *edit)
{
	struct ibv_flow_spec spec;

	if (edit == NULL)
		return;
	clear(&spec);
	spec.handle.action = *edit;
	append(request, &spec, IBV_FLOW_SPEC_ACTION_HANDLE, sizeof(spec.handle));
}

/* Where the frames are received is no spec, but the QP on which the flow is created. */
static void
append_tag_or_drop(struct verbs_ibv_request *request, const struct verbs_flow_actions *actions)
{
	struct ibv_flow_spec spec;

	clear(&spec);
	if (actions->fate == VERBS_FATE_DROP) {
		append(request, &spec, IBV_FLOW_SPEC_ACTION_DROP, sizeof(spec.drop));
	} else if (actions->tag != 0) {
		spec.flow_tag.tag_id = actions->tag;
		append(request, &spec, IBV_FLOW_SPEC_ACTION_TAG, sizeof(spec.flow_tag));
	}
}

void
verbs_flow_write_specs(struct verbs_ibv_request *request, const struct verbs_kernel_flow *flow,
		       struct ibv_counters *counters)
{
	const struct verbs_flow_match *match = &flow->variant.match;
	static const struct verbs_flow_layer any;

	request->attr = (struct ibv_flow_attr){.size = sizeof(request->attr)};
	request->attr.priority = flow->priority;
	if (flow->rule->direction == VERBS_FLOW_EGRESS)
		request->attr.flags = IBV_FLOW_ATTR_FLAGS_EGRESS;
	/* First, since they hold pointers and the other specs would leave those unaligned. */
	if (counters != NULL)
		append_count(request, counters);
	append_edit(request, flow->edits.reformat);
	append_edit(request, flow->edits.rewrites);
	/*
	 * The kernel puts a rule whose first spec names a multicast address after all others,
	 * whatever its priority. A first spec that matches everything keeps the rule in its place.
	 */
	if (rte_is_multicast_ether_addr(&match->outer.value.dst_mac))
		append_eth(request, &any, 0);
	append_layer(request, &match->outer, 0);
	append_tunnel(request, match);
	append_layer(request, &match->inner, IBV_FLOW_SPEC_INNER);
	append_tag_or_drop(request, &flow->rule->actions);
}

bool
verbs_flow_fits_specs(const struct verbs_flow_rule *rule, const struct verbs_flow_variant *variant)
{
	const struct verbs_kernel_flow bare = {.rule = rule, .variant = *variant};
	struct verbs_ibv_request request;
	unsigned int count;

	verbs_flow_write_specs(&request, &bare, NULL);
	count = request.attr.num_of_specs;
	count += (rule->features & VERBS_FEATURE_BIT(VERBS_FEATURE_COUNT)) != 0;
	count += rule->actions.reformat != NULL;
	count += rule->actions.rewrites != NULL;
	return count <= KERNEL_MAX_SPECS;
}
