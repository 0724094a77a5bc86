/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "device/violation.h"
#include "devx/transport.h"
#include "packet/parse.h"
#include "queues/qp.h"
#include "steering/features.h"
#include "steering/root.h"
#include "uverbs/counters.h"
#include "uverbs/flow.h"
#include "uverbs/flow_action.h"

#define SPECS_MAX 10
#define VNI_MASK 0xffffff
#define FLAGS_KNOWN (IBV_FLOW_ATTR_FLAGS_DONT_TRAP | IBV_FLOW_ATTR_FLAGS_EGRESS)

union filter {
	struct ib_uverbs_flow_eth_filter ethernet;
	struct ib_uverbs_flow_ipv4_filter ipv4;
	struct ib_uverbs_flow_ipv6_filter ipv6;
	struct ib_uverbs_flow_tcp_udp_filter ports;
	struct ib_uverbs_flow_tunnel_filter vxlan;
	struct ib_uverbs_flow_gre_filter gre;
	struct ib_uverbs_flow_mpls_filter mpls;
	uint32_t tag;
	uint32_t handle; /* of counters or a flow action */
};

/* One specification, and the layer of the rule that it speaks of. */
struct item {
	uint32_t type, previous_type;
	union filter value, mask;
	struct match_layer *layer_value, *layer_mask;
};

/* The actions that a command asks for. The kernel takes them in any order. */
struct wanted_actions {
	bool count;
	uint32_t counters_handle;
	uint32_t tag;
	bool drop;
	bool pass_on;
};

static int
match_protocol(struct item *item, uint8_t value, uint8_t mask)
{
	if (mask == 0)
		return 0;
	if (item->layer_mask->protocol != 0 &&
	    (item->layer_mask->protocol != mask || item->layer_value->protocol != value))
		return -EINVAL;
	item->layer_value->protocol = value;
	item->layer_mask->protocol = mask;
	return 0;
}

/* Each copy_*() serves a value and a mask alike. */
static void
copy_ethernet(struct match_layer *layer, const struct ib_uverbs_flow_eth_filter *filter)
{
	memcpy(layer->macs, filter->dst_mac, ETH_ALEN);
	memcpy(layer->macs + ETH_ALEN, filter->src_mac, ETH_ALEN);
	layer->ethertype = filter->ether_type;
}

static void
copy_ipv4(struct match_layer *layer, const struct ib_uverbs_flow_ipv4_filter *filter)
{
	memcpy(layer->source + MATCH_IPV4_AT, &filter->src_ip, sizeof(filter->src_ip));
	memcpy(layer->destination + MATCH_IPV4_AT, &filter->dst_ip, sizeof(filter->dst_ip));
	layer->traffic_class = filter->tos;
}

static void
copy_ipv6(struct match_layer *layer, const struct ib_uverbs_flow_ipv6_filter *filter)
{
	memcpy(layer->source, filter->src_ip, sizeof(filter->src_ip));
	memcpy(layer->destination, filter->dst_ip, sizeof(filter->dst_ip));
	layer->traffic_class = filter->traffic_class;
	layer->flow_label = filter->flow_label;
}

static void
copy_ports(struct match_layer *layer, const struct ib_uverbs_flow_tcp_udp_filter *filter)
{
	layer->source_port = filter->src_port;
	layer->destination_port = filter->dst_port;
}

static int
match_ethernet(struct item *item)
{
	copy_ethernet(item->layer_value, &item->value.ethernet);
	copy_ethernet(item->layer_mask, &item->mask.ethernet);
	if (item->mask.ethernet.vlan_tag != 0) {
		item->layer_value->has_cvlan = 1;
		item->layer_mask->has_cvlan = 1;
		item->layer_value->tci = item->value.ethernet.vlan_tag;
		item->layer_mask->tci = item->mask.ethernet.vlan_tag;
	}
	return 0;
}

static int
match_ipv4(struct item *item)
{
	if (item->mask.ipv4.ttl != 0 || item->mask.ipv4.flags != 0)
		return -EOPNOTSUPP;
	item->layer_value->ip_version = 4;
	item->layer_mask->ip_version = IP_VERSION_MASK;
	copy_ipv4(item->layer_value, &item->value.ipv4);
	copy_ipv4(item->layer_mask, &item->mask.ipv4);
	return match_protocol(item, item->value.ipv4.proto, item->mask.ipv4.proto);
}

static int
match_ipv6(struct item *item)
{
	const struct ib_uverbs_flow_ipv6_filter *value = &item->value.ipv6;
	const struct ib_uverbs_flow_ipv6_filter *mask = &item->mask.ipv6;

	if (be32toh(value->flow_label | mask->flow_label) > FLOW_LABEL_MASK)
		return -EINVAL;
	if (mask->hop_limit != 0)
		return -EOPNOTSUPP;
	item->layer_value->ip_version = 6;
	item->layer_mask->ip_version = IP_VERSION_MASK;
	copy_ipv6(item->layer_value, value);
	copy_ipv6(item->layer_mask, mask);
	return match_protocol(item, value->next_hdr, mask->next_hdr);
}

/* Without a port in the mask only the protocol is matched, which fragments have too. */
static int
match_ports(struct item *item, uint8_t protocol)
{
	copy_ports(item->layer_value, &item->value.ports);
	copy_ports(item->layer_mask, &item->mask.ports);
	return match_protocol(item, protocol, UINT8_MAX);
}

/* Only the VNI is matched: with an empty mask, this says nothing about the packet. */
static int
match_vxlan(const struct item *item, struct rule *rule)
{
	if (be32toh(item->value.vxlan.tunnel_id | item->mask.vxlan.tunnel_id) > VNI_MASK)
		return -EINVAL;
	rule->value.vni = item->value.vxlan.tunnel_id;
	rule->mask.vni = item->mask.vxlan.tunnel_id;
	return 0;
}

static int
match_gre(struct item *item, struct rule *rule)
{
	if (item->mask.gre.c_ks_res0_ver != 0)
		return -EOPNOTSUPP;
	rule->value.gre_protocol = item->value.gre.protocol;
	rule->mask.gre_protocol = item->mask.gre.protocol;
	rule->value.gre_key = item->value.gre.key;
	rule->mask.gre_key = item->mask.gre.key;
	return match_protocol(item, IPPROTO_GRE, UINT8_MAX);
}

/* The specification before it tells which label is meant. */
static int
match_mpls(const struct nic *nic, const struct item *item, struct rule *rule)
{
	uint32_t *value = &item->layer_value->mpls, *mask = &item->layer_mask->mpls;

	if (item->mask.mpls.label != 0 && (nic_parsers(nic) & PARSE_MPLS) == 0)
		return -EOPNOTSUPP;
	if (item->previous_type == IBV_FLOW_SPEC_UDP) {
		value = &rule->value.mpls_over_udp;
		mask = &rule->mask.mpls_over_udp;
	} else if (item->previous_type == IBV_FLOW_SPEC_GRE) {
		value = &rule->value.mpls_over_gre;
		mask = &rule->mask.mpls_over_gre;
	}
	*value = item->value.mpls.label;
	*mask = item->mask.mpls.label;
	return 0;
}

static int
apply_item(const struct request *request, struct item *item, struct rule *rule,
	   struct wanted_actions *wanted)
{
	bool inner = (item->type & IBV_FLOW_SPEC_INNER) != 0;

	item->layer_value = inner ? &rule->value.inner : &rule->value.outer;
	item->layer_mask = inner ? &rule->mask.inner : &rule->mask.outer;
	switch (item->type & ~IBV_FLOW_SPEC_INNER) {
	case IBV_FLOW_SPEC_ETH:
		return match_ethernet(item);
	case IBV_FLOW_SPEC_IPV4:
		return match_ipv4(item);
	case IBV_FLOW_SPEC_IPV6:
		return match_ipv6(item);
	case IBV_FLOW_SPEC_TCP:
		return match_ports(item, IPPROTO_TCP);
	case IBV_FLOW_SPEC_UDP:
		return match_ports(item, IPPROTO_UDP);
	case IBV_FLOW_SPEC_VXLAN_TUNNEL:
		if (inner)
			return -EINVAL;
		return match_vxlan(item, rule);
	case IBV_FLOW_SPEC_GRE:
		return match_gre(item, rule);
	case IBV_FLOW_SPEC_ACTION_TAG:
		wanted->tag = item->value.tag;
		if (wanted->tag > TAG_MAX)
			return -EINVAL;
		return 0;
	case IBV_FLOW_SPEC_ACTION_DROP:
		wanted->drop = true;
		return 0;
	case IBV_FLOW_SPEC_ACTION_COUNT:
		if (wanted->count)
			return -EINVAL;
		wanted->count = true;
		wanted->counters_handle = item->value.handle;
		return 0;
	case IBV_FLOW_SPEC_ESP:
		return -EOPNOTSUPP;
	case IBV_FLOW_SPEC_MPLS:
		return match_mpls(request->nic, item, rule);
	case IBV_FLOW_SPEC_ACTION_HANDLE:
		return flow_action_add(request, item->value.handle, &rule->actions);
	default:
		return -EINVAL;
	}
}

/* A value and a mask of equal size follow the header. Returns the whole size, or 0. */
static size_t
read_item(const uint8_t *bytes, size_t length, struct item *item)
{
	struct ib_uverbs_flow_spec_hdr header;
	size_t half;

	if (length < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));
	if (header.size < sizeof(header) || header.size > length)
		return 0;
	half = (header.size - sizeof(header)) / 2;
	if (half > sizeof(item->value))
		return 0;
	memset(item, 0, sizeof(*item));
	item->type = header.type;
	memcpy(&item->value, bytes + sizeof(header), half);
	memcpy(&item->mask, bytes + sizeof(header) + half, half);
	return header.size;
}

static bool
names_multicast(const struct item *item)
{
	if (item->type == IBV_FLOW_SPEC_IPV4)
		return IN_MULTICAST(be32toh(item->value.ipv4.dst_ip));
	return item->type == IBV_FLOW_SPEC_ETH &&
	       (item->value.ethernet.dst_mac[0] & item->mask.ethernet.dst_mac[0] & 1) != 0;
}

static bool
ethertype_agrees(const struct match_layer *value, const struct match_layer *mask)
{
	uint16_t type = be16toh(value->ethertype);

	if (mask->ethertype == 0 || mask->ip_version == 0)
		return true;
	return mask->ethertype == UINT16_MAX &&
	       (type == (value->ip_version == 4 ? ETH_P_IP : ETH_P_IPV6) || type == ETH_P_MPLS_UC ||
		type == ETH_P_MPLS_MC);
}

static bool
is_consistent(const struct rule *rule)
{
	/* mlx5_core refuses a value that has bits outside its mask (core/fs_core.c). */
	for (int word = 0; word < MATCH_WORDS; word++)
		if ((rule->value.words[word] & ~rule->mask.words[word]) != 0)
			return false;
	return ethertype_agrees(&rule->value.outer, &rule->mask.outer) &&
	       ethertype_agrees(&rule->value.inner, &rule->mask.inner);
}

static int
read_normal_rule(const struct request *request, const struct ib_uverbs_flow_attr *attributes,
		 struct rule *rule, struct wanted_actions *wanted)
{
	size_t length, offset = sizeof(struct ib_uverbs_create_flow);
	const uint8_t *bytes = request_bytes(request, UVERBS_ATTR_CORE_IN, &length);
	size_t end = offset + attributes->size;
	uint32_t previous_type = 0;

	if (end > length)
		return -ENOSPC;
	rule->priority = rule_root_priority(attributes->priority, wanted->pass_on);
	for (unsigned int i = 0; i < attributes->num_of_specs; i++) {
		struct item item;
		size_t size = read_item(bytes + offset, end - offset, &item);
		int ret;

		if (size == 0)
			return -EINVAL;
		item.previous_type = previous_type;
		previous_type = item.type;
		ret = apply_item(request, &item, rule, wanted);
		if (ret != 0)
			return ret;
		if (i == 0 && !wanted->pass_on && names_multicast(&item))
			rule->priority = PRIORITY_MULTICAST;
		offset += size;
	}
	if (offset != end || !is_consistent(rule))
		return -EINVAL;
	match_require_headers(&rule->mask, &rule->mask);
	match_require_headers(&rule->value, &rule->mask);
	return 0;
}

static int
read_rule(const struct request *request, const struct ib_uverbs_flow_attr *attributes,
	  struct rule *rule, struct wanted_actions *wanted)
{
	wanted->pass_on = (attributes->flags & IBV_FLOW_ATTR_FLAGS_DONT_TRAP) != 0;
	if (card_port_is_representor(request->nic->card, attributes->port))
		return not_simulated(request->nic, "a rule on a representor's port");
	/* In switchdev mode, a port without a representor takes no rule (hw/mlx5/fs.c). */
	if (attributes->port != card_uplink_port(request->nic->card) ||
	    attributes->num_of_specs > SPECS_MAX || (attributes->flags & ~FLAGS_KNOWN) != 0)
		return -EINVAL;
	if (attributes->priority >= USER_PRIORITY_COUNT)
		return -ENOMEM;
	if (attributes->type == IBV_FLOW_ATTR_SNIFFER)
		return not_simulated(request->nic, "a sniffer rule");
	if ((attributes->flags & IBV_FLOW_ATTR_FLAGS_EGRESS) != 0)
		rule->direction = DIRECTION_TX;
	if (rule->direction == DIRECTION_TX &&
	    (attributes->type != IBV_FLOW_ATTR_NORMAL || card_is_switchdev(request->nic->card)))
		return -EINVAL;
	if (attributes->type == IBV_FLOW_ATTR_NORMAL)
		return read_normal_rule(request, attributes, rule, wanted);
	if (wanted->pass_on || attributes->type > IBV_FLOW_ATTR_SNIFFER)
		return -EINVAL;
	/* The kernel ignores the specifications of a default rule. */
	rule->priority = PRIORITY_LEFTOVER;
	if (attributes->type == IBV_FLOW_ATTR_MC_DEFAULT) {
		rule->priority = PRIORITY_LEFTOVER_MULTICAST;
		rule->value.outer.macs[0] = 1;
		rule->mask.outer.macs[0] = 1;
	}
	return 0;
}

/* A rule for sending applies to every queue of the port, whichever QP it was made with. */
static int
add_fate(struct rule *rule, const struct wanted_actions *wanted, struct qp *qp)
{
	if (wanted->drop) {
		rule_add(&rule->actions, (struct rule_action){.type = RULE_DROP});
	} else if (rule->direction == DIRECTION_TX) {
		if (wanted->pass_on)
			return -EOPNOTSUPP;
		rule_add(&rule->actions, (struct rule_action){.type = RULE_ALLOW});
	} else {
		if (!tir_has_queues(&qp->tir))
			return -EINVAL;
		rule_add(&rule->actions, tir_action(&qp->object));
		if (wanted->pass_on)
			rule_add(&rule->actions, (struct rule_action){.type = RULE_PASS_ON});
	}
	return 0;
}

static int
add_actions(const struct request *request, struct rule *rule, const struct wanted_actions *wanted,
	    struct qp *qp)
{
	int ret = add_fate(rule, wanted, qp);
	struct counters *counters;

	if (ret != 0)
		return ret;
	if (wanted->tag != 0)
		rule_add(&rule->actions,
			 (struct rule_action){.type = RULE_TAG, .value = wanted->tag});
	if (!wanted->count)
		return 0;
	counters = counters_bind(request, wanted->counters_handle);
	if (counters == NULL)
		return -EINVAL;
	rule_add(&rule->actions, (struct rule_action){.type = RULE_COUNT,
						      .counter = &counters->counter,
						      .object = &counters->object});
	return 0;
}

int
create_flow(const struct request *request)
{
	struct rule rule = {.direction = DIRECTION_RX};
	struct ib_uverbs_create_flow_resp reply = {0};
	struct ib_uverbs_create_flow command;
	struct wanted_actions wanted = {0};
	struct flow *flow;
	struct qp *qp;
	int ret;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	if (!nic_has(request->nic, CAP_RAW_ACCESS))
		return -EPERM;
	qp = object_find(request->context, OBJECT_QP, command.qp_handle);
	if (qp == NULL)
		return -EINVAL;
	ret = read_rule(request, &command.flow_attr, &rule, &wanted);
	if (ret != 0)
		return ret;
	if (qp->type == IBV_QPT_UD)
		return not_simulated(request->nic, "a rule for a UD QP");
	ret = add_actions(request, &rule, &wanted, qp);
	if (ret != 0)
		return ret;
	ret = root_add_rule(request->context, &rule, &flow);
	if (ret != 0)
		return ret;
	object_use(&flow->object, &qp->object);
	reply.flow_handle = flow->object.handle;
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

int
destroy_flow(const struct request *request)
{
	return request_destroy(request, OBJECT_FLOW, UVERBS_ATTR_DESTROY_FLOW_HANDLE);
}
