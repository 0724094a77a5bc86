/* SPDX-License-Identifier: BSD-3-Clause */

/* The only file that calls ibv_create_flow(). */

#include <stdlib.h>

#include "eth_rule.h"
#include "verbs_log.h"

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

#define APPEND(request, kind, spec_type, ...)                                                      \
	append(request,                                                                            \
	       &(struct ibv_flow_spec_##kind){(enum ibv_flow_spec_type)(spec_type),                \
					      sizeof(struct ibv_flow_spec_##kind), __VA_ARGS__},   \
	       sizeof(struct ibv_flow_spec_##kind))

static void
append_layer(struct request *request, const struct verbs_layer *layer, uint32_t where)
{
	const struct verbs_fields *value = &layer->value;
	const struct verbs_fields *mask = &layer->mask;

	if (where == 0 || memcmp(&mask->eth, &any, sizeof(any)) != 0)
		APPEND(request, eth, IBV_FLOW_SPEC_ETH | where, value->eth, mask->eth);
	if (layer->l3 == VERBS_IPV4)
		APPEND(request, ipv4_ext, IBV_FLOW_SPEC_IPV4_EXT | where, value->ipv4, mask->ipv4);
	if (layer->l3 == VERBS_IPV6)
		APPEND(request, ipv6, IBV_FLOW_SPEC_IPV6 | where, value->ipv6, mask->ipv6);
	if (layer->l4 != VERBS_ANY_L4)
		APPEND(request, tcp_udp,
		       (layer->l4 == VERBS_TCP ? IBV_FLOW_SPEC_TCP : IBV_FLOW_SPEC_UDP) | where,
		       value->ports, mask->ports);
}

static void
append_match(struct request *request, const struct verbs_match *match)
{
	/*
	 * The kernel puts a rule whose first spec names a multicast address after all others,
	 * whatever its priority. A first spec that matches everything keeps the rule in its place.
	 */
	if ((match->outer.value.eth.dst_mac[0] & RTE_ETHER_GROUP_ADDR) != 0)
		APPEND(request, eth, IBV_FLOW_SPEC_ETH, any, any);
	append_layer(request, &match->outer, 0);
	if (match->tunnel == VERBS_VXLAN)
		APPEND(request, tunnel, IBV_FLOW_SPEC_VXLAN_TUNNEL, match->vxlan_value,
		       match->vxlan_mask);
	if (match->tunnel == VERBS_GRE)
		APPEND(request, gre, IBV_FLOW_SPEC_GRE, match->gre_value, match->gre_mask);
	if (match->tunnel != VERBS_NO_TUNNEL)
		append_layer(request, &match->inner, IBV_FLOW_SPEC_INNER);
}

static struct ibv_flow *
create_flow(const struct verbs_port *port, const struct verbs_rule *rule,
	    const struct verbs_variant *variant, const struct verbs_installation *installation,
	    const struct verbs_target *target)
{
	uint8_t level = rule->priority != VERBS_PRIORITY_OF_VLAN_DROPS ? variant->level : 0;
	struct request request = {
		.attributes =
			{
				.type = IBV_FLOW_ATTR_NORMAL,
				.size = sizeof(request.attributes),
				.priority = rule->priority + level + installation->aside,
				.port = port->shared->location.port,
			},
	};
	const struct ibv_flow_spec_action_drop drop = {IBV_FLOW_SPEC_ACTION_DROP, sizeof(drop)};

	/* First, since it holds a pointer and the other specs would leave it unaligned. */
	if (rule->counts)
		APPEND(&request, counter_action, IBV_FLOW_SPEC_ACTION_COUNT,
		       installation->counters);
	append_match(&request, &variant->match);
	if (rule->tag != 0)
		APPEND(&request, action_tag, IBV_FLOW_SPEC_ACTION_TAG, rule->tag);
	if (rule->spread == NULL)
		append(&request, &drop, sizeof(drop));
	return ibv_create_flow(verbs_target_qp(target), &request.attributes);
}

unsigned int
verbs_rule_variants(const struct verbs_rule *rule,
		    struct verbs_variant variants[VERBS_MAX_VARIANTS])
{
	if (rule->spread == NULL || rule->spread->types == 0)
		return verbs_match_expand(&rule->match, 0, false, variants);
	return verbs_match_expand(&rule->match, rule->spread->types, rule->spread->inner, variants);
}

static int
create_counters(const struct verbs_port *port, struct verbs_installation *installation)
{
	struct ibv_counter_attach_attr packets = {.counter_desc = IBV_COUNTER_PACKETS, .index = 0};
	struct ibv_counter_attach_attr bytes = {.counter_desc = IBV_COUNTER_BYTES, .index = 1};
	struct ibv_counters_init_attr attributes = {0};
	int error;

	installation->counters = ibv_create_counters(port->context, &attributes);
	if (installation->counters == NULL)
		return -verbs_errno();
	error = ibv_attach_counters_point_flow(installation->counters, &packets, NULL);
	if (error == 0)
		error = ibv_attach_counters_point_flow(installation->counters, &bytes, NULL);
	return -error;
}

/* Adds what an installation has counted. Counters can be read only while a flow uses them. */
static int
add_counts(const struct verbs_installation *installation, uint64_t counts[2])
{
	uint64_t read[2] = {0};
	int error = 0;

	if (installation->counters != NULL && installation->count != 0)
		error = ibv_read_counters(installation->counters, read, RTE_DIM(read), 0);
	counts[0] += read[0];
	counts[1] += read[1];
	return -error;
}

/* The widest variant goes first, so that no frame falls from a narrow one to it. */
static void
take_down(struct verbs_port *port, struct verbs_rule *rule, struct verbs_installation *installation)
{
	add_counts(installation, rule->past_counts);
	for (unsigned int i = VERBS_MAX_VARIANTS; i-- > 0;) {
		VERBS_DESTROY(ibv_destroy_flow, installation->flows[i]);
		verbs_target_put(port, installation->targets[i]);
	}
	VERBS_DESTROY(ibv_destroy_counters, installation->counters);
	*installation = (struct verbs_installation){0};
}

static int
put_up(struct verbs_port *port, struct verbs_rule *rule, struct verbs_installation *installation)
{
	bool tunnel = rule->match.tunnel != VERBS_NO_TUNNEL;
	struct verbs_variant variants[VERBS_MAX_VARIANTS];
	unsigned int count = verbs_rule_variants(rule, variants);
	int ret = rule->counts ? create_counters(port, installation) : 0;

	for (unsigned int i = 0; ret == 0 && i < count; i++) {
		struct verbs_target *target =
			verbs_target_get(port, rule->spread, variants[i].hash_fields, tunnel);

		installation->targets[i] = target;
		if (target != NULL)
			installation->flows[i] =
				create_flow(port, rule, &variants[i], installation, target);
		if (installation->flows[i] != NULL)
			installation->count++;
		else
			ret = -verbs_errno();
	}
	if (ret != 0)
		take_down(port, rule, installation);
	return ret;
}

int
verbs_rule_install(struct verbs_port *port, struct verbs_rule *rule)
{
	return put_up(port, rule, &rule->installed);
}

void
verbs_rule_uninstall(struct verbs_port *port, struct verbs_rule *rule)
{
	take_down(port, rule, &rule->installed);
}

int
verbs_rule_read_counts(const struct verbs_rule *rule, uint64_t counts[2])
{
	memcpy(counts, rule->past_counts, sizeof(rule->past_counts));
	return add_counts(&rule->installed, counts);
}

int
verbs_rules_renew(struct verbs_port *port, struct verbs_rule *const *rules, size_t count,
		  const struct verbs_spread *spread)
{
	struct verbs_installation *successors = calloc(count + 1, sizeof(*successors));
	int ret = 0;

	if (successors == NULL)
		return -ENOMEM;
	for (size_t i = 0; ret == 0 && i < count; i++) {
		struct verbs_rule changed = *rules[i];

		if (spread != NULL)
			changed.spread = spread;
		successors[i].aside = !changed.installed.aside;
		ret = put_up(port, &changed, &successors[i]);
	}
	for (size_t i = 0; i < count; i++) {
		take_down(port, rules[i], ret == 0 ? &rules[i]->installed : &successors[i]);
		if (ret != 0)
			continue;
		rules[i]->installed = successors[i];
		if (spread != NULL)
			rules[i]->spread = spread;
	}
	free(successors);
	return ret;
}

bool
verbs_rule_uses(const struct verbs_rule *rule, const struct verbs_slot *slot)
{
	for (unsigned int i = 0; i < rule->installed.count; i++) {
		if (verbs_target_uses(rule->installed.targets[i], slot))
			return true;
	}
	return false;
}
