/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "chance.h"
#include "draw_frame.h"
#include "draw_rule.h"

/* No rule ages while the test runs. */
#define AGE_SECONDS 100000
/* Of Ethernet, IPv4, UDP and VXLAN. The card finds the end of a tunnel by itself. */
#define DECAP_SIZE 50

/* In the card's order. */
enum stage {
	DECAP,
	POP,
	REWRITE,
	PUSH,
	ENCAP,
	STAGES,
};

struct action_data *
add_action(struct rule *rule, enum rte_flow_action_type type)
{
	const int at = rule->action_count++;

	memset(&rule->action_data[at], 0, sizeof(rule->action_data[at]));
	rule->actions[at] = (struct rte_flow_action){type, &rule->action_data[at]};
	rule->meanings[at] = &rule->actions[at];
	return &rule->action_data[at];
}

static void
add_bare_action(struct rule *rule, enum rte_flow_action_type type)
{
	add_action(rule, type);
	rule->actions[rule->action_count - 1].conf = NULL;
}

static void
add_raw_decap(struct rule *rule, size_t size)
{
	struct action_data *data = add_action(rule, RTE_FLOW_ACTION_TYPE_RAW_DECAP);

	data->raw_decap = (struct rte_flow_action_raw_decap){.data = data->buffer, .size = size};
}

static void
add_raw_encap(struct rule *rule, const struct packet *headers)
{
	struct action_data *data = add_action(rule, RTE_FLOW_ACTION_TYPE_RAW_ENCAP);

	memcpy(data->buffer, headers->bytes, headers->length);
	data->raw_encap.data = data->buffer;
	data->raw_encap.size = headers->length;
}

/* Gives the IP packet from a tunnel an Ethernet header. */
static void
add_ethernet(struct rule *rule, uint16_t type)
{
	struct packet header = {.length = one_in(3) ? 18 : 14};

	draw_mac(header.bytes);
	draw_mac(&header.bytes[6]);
	put16(&header.bytes[12], TYPE_8021Q);
	put16(&header.bytes[14], draw_tci());
	put16(&header.bytes[header.length - 2], type);
	add_raw_encap(rule, &header);
}

static void
draw_decap(struct rule *rule, struct named *named)
{
	const bool vxlan = named->tunnel == RTE_FLOW_ITEM_TYPE_VXLAN;
	const bool nvgre = named->tunnel == RTE_FLOW_ITEM_TYPE_NVGRE;

	if (rule->attributes.egress || one_in(2))
		return;
	if (vxlan && !one_in(4)) {
		add_bare_action(rule, RTE_FLOW_ACTION_TYPE_VXLAN_DECAP);
	} else if (nvgre && !one_in(4)) {
		add_bare_action(rule, RTE_FLOW_ACTION_TYPE_NVGRE_DECAP);
	} else if (vxlan || nvgre || named->inner.ethernet) {
		add_raw_decap(rule, DECAP_SIZE);
	} else if (named->inner.type != 0) {
		add_raw_decap(rule, DECAP_SIZE);
		add_ethernet(rule, named->inner.type);
	} else {
		return;
	}
	*named = (struct named){.outer = named->inner};
}

/* Whether to use tags in this rule, which in the rare direction a card may refuse. */
static bool
wants_tags(struct rule *rule, bool usual_direction, uint32_t rarity)
{
	if (!one_in(usual_direction ? rarity : 8 * rarity))
		return false;
	if (!usual_direction && rule->standing == DEVX_RULE)
		rule->standing = CARDS_SAY;
	return true;
}

static void
draw_pops(struct rule *rule, struct named_headers *named)
{
	for (int i = 0; i < 2 && named->tags != 0; i++) {
		if (!wants_tags(rule, rule->attributes.ingress, 2))
			return;
		add_bare_action(rule, RTE_FLOW_ACTION_TYPE_OF_POP_VLAN);
		named->tags--;
	}
}

static void
draw_pushes(struct rule *rule, struct named_headers *named)
{
	for (int i = 0; i < 2 && wants_tags(rule, rule->attributes.egress, 4); i++) {
		const uint16_t tci = draw_tci();

		put16(add_action(rule, RTE_FLOW_ACTION_TYPE_OF_PUSH_VLAN)->bytes,
		      one_in(3) ? TYPE_8021AD : TYPE_8021Q);
		put16(add_action(rule, RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID)->bytes, tci & 0xfff);
		add_action(rule, RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_PCP)->bytes[0] = tci >> 13;
		named->tags++;
	}
}

static struct rte_flow_item *
define_tunnel(struct rule *rule, enum rte_flow_item_type tunnel)
{
	enum rte_flow_item_type types[RTE_DIM(rule->definition)] = {RTE_FLOW_ITEM_TYPE_ETH};
	struct packet headers;
	struct headers outer;
	int count = 1, at = 0;

	draw_tunnel_headers(tunnel, TYPE_ETHERNET, &headers);
	outer = layout_of(&headers).outer;
	if (outer.tags != 0)
		types[count++] = RTE_FLOW_ITEM_TYPE_VLAN;
	types[count++] =
		outer.type == TYPE_IPV4 ? RTE_FLOW_ITEM_TYPE_IPV4 : RTE_FLOW_ITEM_TYPE_IPV6;
	if (outer.protocol == IPPROTO_UDP)
		types[count++] = RTE_FLOW_ITEM_TYPE_UDP;
	types[count++] = tunnel;
	for (int i = 0; i < count; i++) {
		const int size = kind_of(types[i])->header_size;

		memcpy(&rule->definition_data[i], &headers.bytes[at], size);
		rule->definition[i].type = types[i];
		rule->definition[i].spec = &rule->definition_data[i];
		at += size;
	}
	return rule->definition;
}

static void
draw_encap(struct rule *rule, struct named *named)
{
	uint16_t payload = TYPE_ETHERNET;
	struct packet headers;

	if (rule->attributes.ingress || !one_in(3))
		return;
	if (one_in(4)) {
		add_action(rule, RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP)->vxlan_encap.definition =
			define_tunnel(rule, RTE_FLOW_ITEM_TYPE_VXLAN);
	} else if (one_in(3)) {
		add_action(rule, RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP)->nvgre_encap.definition =
			define_tunnel(rule, RTE_FLOW_ITEM_TYPE_NVGRE);
	} else {
		if (named->outer.type != 0 && one_in(2)) {
			payload = named->outer.type;
			add_raw_decap(rule, 14 + 4 * named->outer.tags);
		}
		draw_tunnel_headers(RTE_FLOW_ITEM_TYPE_ANY, payload, &headers);
		add_raw_encap(rule, &headers);
	}
	*named = (struct named){.outer.ethernet = true};
}

/* `named` follows the edits, so that each finds the headers that it needs. */
static void
draw_stage(struct rule *rule, enum stage stage, struct named *named)
{
	switch (stage) {
	case DECAP:
		draw_decap(rule, named);
		break;
	case POP:
		draw_pops(rule, &named->outer);
		break;
	case REWRITE:
		for (uint32_t count = random_below(4); count > 0; count--)
			draw_rewrite(rule, &named->outer);
		break;
	case PUSH:
		draw_pushes(rule, &named->outer);
		break;
	default:
		draw_encap(rule, named);
		break;
	}
}

static void
draw_edits(struct rule *rule, struct named *named)
{
	enum stage stages[STAGES] = {DECAP, POP, REWRITE, PUSH, ENCAP};
	enum stage furthest = DECAP;

	if (one_in(6)) {
		const uint32_t one = random_below(STAGES), other = random_below(STAGES);

		RTE_SWAP(stages[one], stages[other]);
	}
	EACH(enum stage, stage, stages) {
		const int before = rule->action_count;

		draw_stage(rule, *stage, named);
		if (rule->action_count == before)
			continue;
		if (*stage < furthest)
			rule->standing = MISORDERED;
		furthest = RTE_MAX(furthest, *stage);
	}
}

static void
draw_rss(struct action_data *data, bool inner)
{
	static const uint64_t type_sets[] = {
		ALL_RSS,
		ALL_RSS,
		RTE_ETH_RSS_IP,
		RTE_ETH_RSS_UDP,
		RTE_ETH_RSS_TCP,
		RTE_ETH_RSS_IP | RTE_ETH_RSS_ESP,
		RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_NONFRAG_IPV6_UDP,
		RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_NONFRAG_IPV4_TCP,
	};
	const uint16_t first = random_below(QUEUES);

	data->rss.types = ANY_OF(type_sets);
	data->rss.level = inner ? 2 : random_below(2);
	data->rss.func = one_in(2) ? RTE_ETH_HASH_FUNCTION_TOEPLITZ : RTE_ETH_HASH_FUNCTION_DEFAULT;
	data->rss.queue_num = 2 + random_below(QUEUES - 1);
	data->rss.queue = data->queues;
	for (int i = 0; i < QUEUES; i++)
		data->queues[i] = (first + i) % QUEUES;
	if (one_in(2)) {
		random_fill(data->buffer, RSS_KEY_SIZE);
		data->rss.key = data->buffer;
		data->rss.key_len = RSS_KEY_SIZE;
	}
}

void
draw_shared_actions(struct rule_set *set)
{
	static const enum rte_flow_action_type types[SHARED_ACTIONS] = {
		RTE_FLOW_ACTION_TYPE_COUNT, RTE_FLOW_ACTION_TYPE_COUNT, RTE_FLOW_ACTION_TYPE_COUNT,
		RTE_FLOW_ACTION_TYPE_AGE,   RTE_FLOW_ACTION_TYPE_RSS,	RTE_FLOW_ACTION_TYPE_RSS};

	for (int i = 0; i < SHARED_ACTIONS; i++) {
		struct shared *shared = &set->shared[i];

		*shared = (struct shared){.egress = i == 0, .action = {types[i], &shared->data}};
		if (types[i] == RTE_FLOW_ACTION_TYPE_AGE)
			shared->data.age.timeout = AGE_SECONDS;
		if (types[i] == RTE_FLOW_ACTION_TYPE_RSS)
			draw_rss(&shared->data, false);
	}
}

/* Adds an indirect action that does or does not give the rule its fate, if it happens on one. */
static bool
try_shared(struct rule *rule, struct rule_set *set, bool fate)
{
	struct shared *shared = &ANY_OF(set->shared);

	if (rule->standing == PLAIN || shared->handle == NULL ||
	    shared->egress != rule->attributes.egress ||
	    (shared->action.type == RTE_FLOW_ACTION_TYPE_RSS) != fate)
		return false;
	add_action(rule, RTE_FLOW_ACTION_TYPE_INDIRECT);
	rule->actions[rule->action_count - 1].conf = shared->handle;
	rule->meanings[rule->action_count - 1] = &shared->action;
	if (shared->action.type == RTE_FLOW_ACTION_TYPE_COUNT)
		rule->tally = &shared->tally;
	return true;
}

static void
draw_counter(struct rule *rule, struct rule_set *set)
{
	if (one_in(2) && try_shared(rule, set, false))
		return;
	if (!one_in(3)) {
		if (one_in(2))
			add_action(rule, RTE_FLOW_ACTION_TYPE_COUNT);
		else
			add_bare_action(rule, RTE_FLOW_ACTION_TYPE_COUNT);
		rule->tally = &rule->own_tally;
	}
	if (rule->standing != PLAIN && one_in(8))
		add_action(rule, RTE_FLOW_ACTION_TYPE_AGE)->age.timeout = AGE_SECONDS;
}

static void
draw_marking(struct rule *rule)
{
	static const uint32_t marks[] = {0, 1, 2, 3, 0xff, 0x10000, 0xfffffd};

	if (one_in(2))
		add_action(rule, RTE_FLOW_ACTION_TYPE_MARK)->mark.id = ANY_OF(marks);
	else if (one_in(4))
		add_bare_action(rule, RTE_FLOW_ACTION_TYPE_FLAG);
}

static bool
try_jump(struct rule *rule)
{
	uint32_t at = 0;

	while (groups[at] != rule->attributes.group)
		at++;
	if (rule->standing == PLAIN || at == GROUPS - 1 || !one_in(at == 0 ? 2 : 3))
		return false;
	at += one_in(3) ? 1 + random_below(GROUPS - 1 - at) : 1;
	add_action(rule, RTE_FLOW_ACTION_TYPE_JUMP)->jump.group = groups[at];
	return true;
}

static void
draw_fate(struct rule *rule, struct rule_set *set, bool in_tunnel)
{
	if (try_jump(rule))
		return;
	if (one_in(8))
		add_bare_action(rule, RTE_FLOW_ACTION_TYPE_DROP);
	else if (rule->attributes.egress)
		return;
	else if (rule->standing != PLAIN && one_in(12))
		add_bare_action(rule, RTE_FLOW_ACTION_TYPE_SEND_TO_KERNEL);
	else if (one_in(2))
		add_action(rule, RTE_FLOW_ACTION_TYPE_QUEUE)->queue.index = random_below(QUEUES);
	else if (one_in(2) || !try_shared(rule, set, true))
		draw_rss(add_action(rule, RTE_FLOW_ACTION_TYPE_RSS), in_tunnel && !one_in(3));
}

void
draw_actions(struct rule *rule, struct rule_set *set, struct named named)
{
	draw_counter(rule, set);
	if (rule->attributes.ingress)
		draw_marking(rule);
	if (one_in(20))
		add_bare_action(rule, RTE_FLOW_ACTION_TYPE_VOID);
	if (rule->standing != PLAIN && !one_in(4))
		draw_edits(rule, &named);
	draw_fate(rule, set, named.tunnel != RTE_FLOW_ITEM_TYPE_END);
}
