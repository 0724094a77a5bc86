/* SPDX-License-Identifier: BSD-3-Clause */

/* The only file that calls ibv_create_flow(). */

#include "eth_link.h"

/* Two Ethernet specs and two more for each level, a tunnel, and three actions. */
#define MAX_SPECS 12

struct request {
	struct ibv_flow_attr attributes;
	uint8_t specs[MAX_SPECS * sizeof(struct ibv_flow_spec)];
};

static_assert(offsetof(struct request, specs) == sizeof(struct ibv_flow_attr), "specs follow");

static const struct ibv_flow_eth_filter any;

static void
append(struct request *request, const void *spec, size_t size)
{
	memcpy((char *)request + request->attributes.size, spec, size);
	request->attributes.size += size;
	request->attributes.num_of_specs++;
}

#define APPEND(kind, type, ...)                                                                    \
	append(request,                                                                            \
	       &(struct ibv_flow_spec_##kind){(enum ibv_flow_spec_type)(type),                     \
					      sizeof(struct ibv_flow_spec_##kind), __VA_ARGS__},   \
	       sizeof(struct ibv_flow_spec_##kind))
#define MATCH(kind, type, field) APPEND(kind, (type) | where, layer->value.field, layer->mask.field)

static void
append_layer(struct request *request, const struct verbs_layer *layer, uint32_t where)
{
	if (where == 0 || memcmp(&layer->mask.eth, &any, sizeof(any)) != 0)
		MATCH(eth, IBV_FLOW_SPEC_ETH, eth);
	if (layer->l3 == VERBS_IPV4)
		MATCH(ipv4_ext, IBV_FLOW_SPEC_IPV4_EXT, ipv4);
	if (layer->l3 == VERBS_IPV6)
		MATCH(ipv6, IBV_FLOW_SPEC_IPV6, ipv6);
	if (layer->l4 != VERBS_ANY_L4)
		MATCH(tcp_udp, layer->l4 == VERBS_TCP ? IBV_FLOW_SPEC_TCP : IBV_FLOW_SPEC_UDP,
		      ports);
	if (layer->tunnel == VERBS_VXLAN)
		MATCH(tunnel, IBV_FLOW_SPEC_VXLAN_TUNNEL, vxlan);
	if (layer->tunnel == VERBS_GRE)
		MATCH(gre, IBV_FLOW_SPEC_GRE, gre);
}

static void
append_specs(struct request *request, const struct verbs_rule *rule,
	     const struct verbs_match *match, struct ibv_counters *counters)
{
	/* First, since it holds a pointer and the other specs would leave it unaligned. */
	if (rule->counts)
		APPEND(counter_action, IBV_FLOW_SPEC_ACTION_COUNT, counters);
	/*
	 * The kernel puts a rule whose first spec names a multicast address after all others,
	 * whatever its priority. A first spec that matches everything keeps the rule in its place.
	 */
	if ((match->outer.value.eth.dst_mac[0] & RTE_ETHER_GROUP_ADDR) != 0)
		APPEND(eth, IBV_FLOW_SPEC_ETH, any, any);
	append_layer(request, &match->outer, 0);
	append_layer(request, &match->inner, IBV_FLOW_SPEC_INNER);
	if (rule->tag != 0)
		APPEND(action_tag, IBV_FLOW_SPEC_ACTION_TAG, rule->tag);
	if (rule->spread == NULL)
		APPEND(action_drop, IBV_FLOW_SPEC_ACTION_DROP);
}

static int
create_counters(const struct verbs_port *port, struct ibv_counters **counters)
{
	struct ibv_counter_attach_attr packets = {.counter_desc = IBV_COUNTER_PACKETS, .index = 0};
	struct ibv_counter_attach_attr bytes = {.counter_desc = IBV_COUNTER_BYTES, .index = 1};

	*counters = ibv_create_counters(port->context, &(struct ibv_counters_init_attr){0});
	if (*counters == NULL)
		return -verbs_errno();
	return -(ibv_attach_counters_point_flow(*counters, &packets, NULL)
			 ?: ibv_attach_counters_point_flow(*counters, &bytes, NULL));
}

int
verbs_add_counts(const struct verbs_installation *installation, uint64_t counts[2])
{
	bool readable = installation->counters != NULL && installation->count != 0;
	uint64_t read[2] = {0};
	int error =
		readable ? ibv_read_counters(installation->counters, read, RTE_DIM(read), 0) : 0;

	counts[0] += read[0];
	counts[1] += read[1];
	return -error;
}

/* The widest variant goes first, so that no frame falls from a narrow one to it. */
void
verbs_rule_take_down(struct verbs_port *port, struct verbs_rule *rule,
		     struct verbs_installation *installation)
{
	verbs_add_counts(installation, rule->past_counts);
	for (unsigned int i = VERBS_MAX_VARIANTS; i-- > 0;) {
		VERBS_DESTROY(ibv_destroy_flow, installation->flows[i]);
		verbs_target_put(port, installation->targets[i]);
	}
	VERBS_DESTROY(ibv_destroy_counters, installation->counters);
	*installation = (struct verbs_installation){0};
}

int
verbs_rule_put_up(struct verbs_port *port, struct verbs_rule *rule,
		  struct verbs_installation *installation)
{
	struct verbs_variant variants[VERBS_MAX_VARIANTS];
	unsigned int count = verbs_rule_variants(rule, variants);
	int ret = rule->counts ? create_counters(port, &installation->counters) : 0;

	for (unsigned int i = 0; ret == 0 && i < count; i++) {
		uint8_t level =
			rule->priority != VERBS_PRIORITY_OF_VLAN_DROPS ? variants[i].level : 0;
		struct request request = {
			.attributes = {.size = sizeof(request.attributes),
				       .priority = rule->priority + level + installation->aside,
				       .port = port->shared->location.port}};
		struct ibv_qp *qp;

		append_specs(&request, rule, &variants[i].match, installation->counters);
		installation->targets[i] = verbs_target_get(
			port, rule->spread, variants[i].hash_fields, rule->match.outer.tunnel, &qp);
		if (installation->targets[i] != NULL)
			installation->flows[i] = ibv_create_flow(qp, &request.attributes);
		ret = installation->flows[i] != NULL ? 0 : -verbs_errno();
		installation->count += ret == 0;
	}
	if (ret != 0)
		verbs_rule_take_down(port, rule, installation);
	return ret;
}

int
verbs_rules_renew(struct verbs_port *port, const struct verbs_slot *old,
		  const struct verbs_spread *spread)
{
	struct verbs_rule *rule;
	int ret = 0;

	TAILQ_FOREACH(rule, &VERBS_ETH(port)->rules, link) {
		bool chosen = spread != NULL
				      ? rule->spread == spread
				      : old == NULL && VERBS_IS_FLOW(rule) && rule->installed.aside;

		for (unsigned int i = 0; old != NULL && i < rule->installed.count; i++)
			chosen = chosen || verbs_target_uses(rule->installed.targets[i], old);
		rule->successor.aside = !rule->installed.aside;
		if (ret == 0 && chosen)
			ret = verbs_rule_put_up(port, rule, &rule->successor);
	}
	TAILQ_FOREACH(rule, &VERBS_ETH(port)->rules, link) {
		if (ret == 0 && rule->successor.count != 0)
			RTE_SWAP(rule->installed, rule->successor);
		verbs_rule_take_down(port, rule, &rule->successor);
	}
	return ret;
}
