/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns flow specifications into steering rules, and refuses what hw/mlx5/fs.c refuses. */

#include <netinet/in.h>

#include "device/queue.h"
#include "uverbs/uverbs.h"

#define SPECS_MAX 10
#define VNI_MASK 0xffffff
#define FLAGS_KNOWN (IBV_FLOW_ATTR_FLAGS_DONT_TRAP | IBV_FLOW_ATTR_FLAGS_EGRESS)

struct flow {
	struct object object;
	struct rule rule;
};

union filter {
	struct ib_uverbs_flow_eth_filter ethernet;
	struct ib_uverbs_flow_ipv4_filter ipv4;
	struct ib_uverbs_flow_ipv6_filter ipv6;
	struct ib_uverbs_flow_tcp_udp_filter ports;
	struct ib_uverbs_flow_tunnel_filter vxlan;
	struct ib_uverbs_flow_gre_filter gre;
	uint32_t tag;
	uint32_t counters;
};

/* One specification, and the layer of the rule that it speaks of. */
struct item {
	uint32_t type;
	union filter value, mask;
	struct match_layer *layer_value, *layer_mask;
};

#define MATCH(item, field, wanted, bits)                                                           \
	((item)->layer_value->field = (wanted), (item)->layer_mask->field = (bits))

#define MATCH_BYTES(item, field, source)                                                           \
	(memcpy((item)->layer_value->field, &(item)->value.source, sizeof((item)->value.source)),  \
	 memcpy((item)->layer_mask->field, &(item)->mask.source, sizeof((item)->mask.source)))

static int
match_protocol(struct item *item, uint8_t value, uint8_t mask)
{
	if (mask == 0)
		return 0;
	if (item->layer_mask->protocol != 0 &&
	    (item->layer_mask->protocol != mask || item->layer_value->protocol != value))
		return -EINVAL;
	MATCH(item, protocol, value, mask);
	return 0;
}

static int
match_ethernet(struct item *item)
{
	MATCH_BYTES(item, macs, ethernet.dst_mac);
	MATCH_BYTES(item, macs + ETH_ALEN, ethernet.src_mac);
	MATCH(item, ethertype, item->value.ethernet.ether_type, item->mask.ethernet.ether_type);
	if (item->mask.ethernet.vlan_tag != 0) {
		MATCH(item, has_cvlan, 1, 1);
		MATCH(item, tci, item->value.ethernet.vlan_tag, item->mask.ethernet.vlan_tag);
	}
	return 0;
}

static int
match_ipv4(struct item *item)
{
	if (item->mask.ipv4.ttl != 0 || item->mask.ipv4.flags != 0)
		return -EOPNOTSUPP;
	MATCH(item, ip_version, 4, UINT8_MAX);
	MATCH_BYTES(item, source, ipv4.src_ip);
	MATCH_BYTES(item, destination, ipv4.dst_ip);
	MATCH(item, traffic_class, item->value.ipv4.tos, item->mask.ipv4.tos);
	return match_protocol(item, item->value.ipv4.proto, item->mask.ipv4.proto);
}

static int
match_ipv6(struct item *item)
{
	const struct ib_uverbs_flow_ipv6_filter *value = &item->value.ipv6,
						*mask = &item->mask.ipv6;

	if (be32toh(value->flow_label | mask->flow_label) > FLOW_LABEL_MASK)
		return -EINVAL;
	if (mask->hop_limit != 0)
		return -EOPNOTSUPP;
	MATCH(item, ip_version, 6, UINT8_MAX);
	MATCH_BYTES(item, source, ipv6.src_ip);
	MATCH_BYTES(item, destination, ipv6.dst_ip);
	MATCH(item, traffic_class, value->traffic_class, mask->traffic_class);
	MATCH(item, flow_label, value->flow_label, mask->flow_label);
	return match_protocol(item, value->next_hdr, mask->next_hdr);
}

/* Without a port in the mask only the protocol is matched, which fragments have too. */
static int
match_ports(struct item *item, uint8_t protocol)
{
	if (item->mask.ports.src_port != 0 || item->mask.ports.dst_port != 0)
		MATCH(item, has_ports, 1, 1);
	MATCH(item, source_port, item->value.ports.src_port, item->mask.ports.src_port);
	MATCH(item, destination_port, item->value.ports.dst_port, item->mask.ports.dst_port);
	return match_protocol(item, protocol, UINT8_MAX);
}

/* Only the VNI is matched: with an empty mask, this says nothing about the packet. */
static int
match_vxlan(const struct item *item, struct rule_spec *spec)
{
	if (be32toh(item->value.vxlan.tunnel_id | item->mask.vxlan.tunnel_id) > VNI_MASK)
		return -EINVAL;
	spec->value.vni = item->value.vxlan.tunnel_id;
	spec->mask.vni = item->mask.vxlan.tunnel_id;
	spec->value.is_vxlan = spec->mask.vni != 0;
	spec->mask.is_vxlan = spec->mask.vni != 0;
	return 0;
}

static int
match_gre(struct item *item, struct rule_spec *spec)
{
	if (item->mask.gre.c_ks_res0_ver != 0)
		return -EOPNOTSUPP;
	spec->value.gre_protocol = item->value.gre.protocol;
	spec->mask.gre_protocol = item->mask.gre.protocol;
	spec->value.gre_key = item->value.gre.key;
	spec->mask.gre_key = item->mask.gre.key;
	return match_protocol(item, IPPROTO_GRE, UINT8_MAX);
}

static int
apply_item(const struct nic *nic, struct item *item, struct rule_spec *spec)
{
	bool inner = (item->type & IBV_FLOW_SPEC_INNER) != 0;

	item->layer_value = inner ? &spec->value.inner : &spec->value.outer;
	item->layer_mask = inner ? &spec->mask.inner : &spec->mask.outer;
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
		return inner ? -EINVAL : match_vxlan(item, spec);
	case IBV_FLOW_SPEC_GRE:
		return match_gre(item, spec);
	case IBV_FLOW_SPEC_ACTION_TAG:
		spec->tag = item->value.tag;
		return spec->tag > TAG_MAX ? -EINVAL : 0;
	case IBV_FLOW_SPEC_ACTION_DROP:
		spec->drop = true;
		return 0;
	case IBV_FLOW_SPEC_ACTION_COUNT:
		if (spec->count)
			return -EINVAL;
		spec->count = true;
		spec->counters = item->value.counters;
		return 0;
	case IBV_FLOW_SPEC_ESP:
		return -EOPNOTSUPP;
	case IBV_FLOW_SPEC_MPLS:
	case IBV_FLOW_SPEC_ACTION_HANDLE:
		return not_simulated(nic, "a rule with MPLS or a flow action");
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
is_consistent(const struct rule_spec *spec)
{
	/* mlx5_core refuses a value that has bits outside its mask (core/fs_core.c). */
	for (int word = 0; word < MATCH_WORDS; word++)
		if ((spec->value.words[word] & ~spec->mask.words[word]) != 0)
			return false;
	return ethertype_agrees(&spec->value.outer, &spec->mask.outer) &&
	       ethertype_agrees(&spec->value.inner, &spec->mask.inner);
}

static int
read_normal_rule(const struct request *request, const struct ib_uverbs_flow_attr *attributes,
		 struct rule_spec *spec)
{
	size_t length, offset = sizeof(struct ib_uverbs_create_flow);
	const uint8_t *bytes = request_bytes(request, UVERBS_ATTR_CORE_IN, &length);
	size_t end = offset + attributes->size;

	if (end > length)
		return -ENOSPC;
	spec->level = 2U * attributes->priority + (spec->pass_on ? 0 : 1);
	for (unsigned int i = 0; i < attributes->num_of_specs; i++) {
		struct item item;
		size_t size = read_item(bytes + offset, end - offset, &item);
		int ret = size != 0 ? apply_item(request->nic, &item, spec) : -EINVAL;

		if (ret != 0)
			return ret;
		if (i == 0 && !spec->pass_on && names_multicast(&item))
			spec->level = LEVEL_MULTICAST;
		offset += size;
	}
	return offset == end && is_consistent(spec) ? 0 : -EINVAL;
}

static int
read_rule(const struct request *request, const struct ib_uverbs_flow_attr *attributes,
	  struct rule_spec *spec)
{
	memset(spec, 0, sizeof(*spec));
	spec->pass_on = (attributes->flags & IBV_FLOW_ATTR_FLAGS_DONT_TRAP) != 0;
	if (attributes->port != PORT_NUMBER || attributes->num_of_specs > SPECS_MAX ||
	    (attributes->flags & ~FLAGS_KNOWN) != 0)
		return -EINVAL;
	if (attributes->priority >= PRIORITY_COUNT)
		return -ENOMEM;
	if ((attributes->flags & IBV_FLOW_ATTR_FLAGS_EGRESS) != 0 ||
	    attributes->type == IBV_FLOW_ATTR_SNIFFER)
		return not_simulated(request->nic, "an egress or sniffer rule");
	if (attributes->type == IBV_FLOW_ATTR_NORMAL)
		return read_normal_rule(request, attributes, spec);
	if (spec->pass_on || attributes->type > IBV_FLOW_ATTR_SNIFFER)
		return -EINVAL;
	/* The kernel ignores the specifications of a default rule. */
	spec->level = LEVEL_LEFTOVER;
	if (attributes->type == IBV_FLOW_ATTR_MC_DEFAULT) {
		spec->level = LEVEL_LEFTOVER_MULTICAST;
		spec->value.outer.macs[0] = 1;
		spec->mask.outer.macs[0] = 1;
	}
	return 0;
}

static void
release_flow(struct object *object)
{
	steering_remove(&object->context->nic->steering, &((struct flow *)object)->rule);
}

int
flow_install(struct context *context, const struct rule_spec *spec, struct tir *target,
	     struct flow_tally *tally, struct object **created)
{
	struct flow *flow = object_create(context, OBJECT_FLOW, sizeof(*flow));
	int ret;

	if (flow == NULL)
		return -ENOMEM;
	flow->rule.target = target;
	flow->rule.tally = tally;
	ret = steering_add(&context->nic->steering, spec, &flow->rule);
	if (ret != 0) {
		object_destroy(&flow->object);
		return ret;
	}
	flow->object.release = release_flow;
	nic_claim(context->nic);
	context->nic->card->steered |= !spec->drop;
	*created = &flow->object;
	return 0;
}

int
create_flow(const struct request *request)
{
	struct ib_uverbs_create_flow_resp reply = {0};
	struct ib_uverbs_create_flow command;
	struct flow_tally *tally = NULL;
	struct object *counters = NULL;
	struct rule_spec spec;
	struct object *flow;
	struct qp *qp;
	int ret;

	READ_COMMAND(request, &command);
	if (!nic_has(request->nic, CAP_RAW_ACCESS))
		return -EPERM;
	qp = object_find(request->context, OBJECT_QP, command.qp_handle);
	ret = qp != NULL ? read_rule(request, &command.flow_attr, &spec) : -EINVAL;
	if (ret != 0)
		return ret;
	if (qp->type == IBV_QPT_UD)
		return not_simulated(request->nic, "a rule for a UD QP");
	if (!spec.drop && qp->tir.rq == NULL && qp->tir.table == NULL)
		return -EINVAL;
	if (spec.count)
		counters = counters_bind(request, spec.counters, &tally);
	if (spec.count && counters == NULL)
		return -EINVAL;
	ret = flow_install(request->context, &spec, &qp->tir, tally, &flow);
	if (ret != 0)
		return ret;
	object_use(flow, &qp->object);
	object_use(flow, counters);
	reply.flow_handle = flow->handle;
	REPLY(request, &reply);
	return 0;
}

int
destroy_flow(const struct request *request)
{
	return request_destroy(request, OBJECT_FLOW, UVERBS_ATTR_DESTROY_FLOW_HANDLE);
}
