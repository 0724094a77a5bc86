/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include <rte_ethdev.h>
#include <rte_thash.h>

#include "edit.h"
#include "reference.h"

#define RSS_TABLE_SIZE 512

struct search {
	const struct rule_set *set;
	bool egress;
	struct outcomes *outcomes;
};

static void enter_group(const struct search *search, struct outcome outcome, uint32_t group);

static void
finish(const struct search *search, struct outcome *outcome, enum fate fate)
{
	struct outcomes *outcomes = search->outcomes;

	outcome->fate = fate;
	if (outcomes->count == MAX_OUTCOMES)
		outcomes->open = true;
	else
		outcomes->list[outcomes->count++] = *outcome;
}

/* The RSS type that hashes the first word of this transport header too, or 0. */
static uint64_t
transport_type(const struct headers *headers)
{
	const bool ipv4 = headers->network == TYPE_IPV4;

	if (headers->protocol == IPPROTO_TCP)
		return ipv4 ? RTE_ETH_RSS_NONFRAG_IPV4_TCP : RTE_ETH_RSS_NONFRAG_IPV6_TCP;
	if (headers->protocol == IPPROTO_UDP)
		return ipv4 ? RTE_ETH_RSS_NONFRAG_IPV4_UDP : RTE_ETH_RSS_NONFRAG_IPV6_UDP;
	return headers->protocol == IPPROTO_ESP ? RTE_ETH_RSS_ESP : 0;
}

static void
spread(const struct search *search, struct outcome *outcome, const struct rte_flow_action_rss *rss)
{
	const struct packet *packet = &outcome->packet;
	const struct layout layout = layout_of(packet);
	const struct headers *headers = rss->level == 2 ? &layout.inner : &layout.outer;
	const uint64_t network =
		headers->network == TYPE_IPV4 ? RTE_ETH_RSS_IPV4 : RTE_ETH_RSS_IPV6;
	const bool with_ports = (rss->types & transport_type(headers)) != 0 && !headers->fragment;
	uint32_t key[RSS_KEY_SIZE / 4], words[9];
	const uint8_t *addresses;
	int size;

	/* The type of its transport has a fragment hashed too, by its addresses, as in net_mlx5. */
	outcome->hashed = is_ip(headers) && (rss->types & (network | transport_type(headers))) != 0;
	if (outcome->hashed) {
		addresses = packet_addresses(packet, headers, &size);
		memcpy(words, addresses, size);
		memcpy(&words[size / 4], &packet->bytes[headers->l4], 4);
		for (int i = 0; i <= size / 4; i++)
			words[i] = rte_be_to_cpu_32(words[i]);
		memcpy(key, rss->key != NULL ? rss->key : search->set->rss.key, sizeof(key));
		outcome->hash = rte_softrss(words, size / 4 + with_ports, (const uint8_t *)key);
	}
	outcome->queue = rss->queue[outcome->hash % RSS_TABLE_SIZE % rss->queue_num];
	finish(search, outcome, FATE_RECEIVED);
}

static bool
passes_filters(const struct rule_set *set, const uint8_t *to)
{
	if (set->isolated)
		return false;
	return set->promiscuous || memcmp(to, &set->address, RTE_ETHER_ADDR_LEN) == 0 ||
	       memcmp(to, "\xff\xff\xff\xff\xff\xff", RTE_ETHER_ADDR_LEN) == 0 ||
	       get16(to) == 0x3333;
}

static void
miss(const struct search *search, struct outcome *outcome)
{
	if (search->egress)
		finish(search, outcome, FATE_SENT);
	else if (outcome->group != 0)
		finish(search, outcome, FATE_DROPPED);
	else if (passes_filters(search->set, outcome->packet.bytes))
		spread(search, outcome, &search->set->rss);
	else
		finish(search, outcome, FATE_KERNEL);
}

static void
take(const struct search *search, struct outcome outcome, struct step step)
{
	const struct rule *rule = step.rule;

	step.length_before = outcome.packet.length;
	if (!edit_packet(&outcome.packet, rule)) {
		search->outcomes->open = true;
		return;
	}
	step.length_after = outcome.packet.length;
	outcome.steps[outcome.step_count++] = step;
	for (int i = 0; i < rule->action_count; i++) {
		const struct action_data *data = rule->meanings[i]->conf;

		switch (rule->meanings[i]->type) {
		case RTE_FLOW_ACTION_TYPE_QUEUE:
			outcome.queue = data->queue.index;
			finish(search, &outcome, FATE_RECEIVED);
			return;
		case RTE_FLOW_ACTION_TYPE_RSS:
			/* A rule that names MPLS need not hash the IP behind the label. */
			if (get16(rule->match.value.outer.type) == TYPE_MPLS) {
				outcome.queue = data->rss.queue[0];
				finish(search, &outcome, FATE_RECEIVED);
			}
			spread(search, &outcome, &data->rss);
			return;
		case RTE_FLOW_ACTION_TYPE_DROP:
			finish(search, &outcome, FATE_DROPPED);
			return;
		case RTE_FLOW_ACTION_TYPE_SEND_TO_KERNEL:
			finish(search, &outcome, FATE_KERNEL);
			return;
		case RTE_FLOW_ACTION_TYPE_JUMP:
			enter_group(search, outcome, data->jump.group);
			return;
		default:
			break;
		}
	}
	finish(search, &outcome, FATE_SENT);
}

bool
rule_beats(const struct rule *one, const struct rule *other)
{
	if (one->attributes.priority != other->attributes.priority)
		return one->attributes.priority < other->attributes.priority;
	return match_is_narrower(&one->match, &other->match);
}

static void
enter_group(const struct search *search, struct outcome outcome, uint32_t group)
{
	const struct layout layout = layout_of(&outcome.packet);
	const struct key key = key_of(&outcome.packet);
	const struct rule *hits[MAX_RULES];
	int count = 0;

	outcome.group = group;
	outcome.entered = outcome.packet;
	if (layout.outer.tags > MAX_TAGS || layout.inner.tags > MAX_TAGS)
		search->outcomes->open = true;
	for (int i = 0; i < MAX_RULES; i++) {
		const struct rule *rule = &search->set->rules[i];

		if (rule->flow == NULL || rule->attributes.egress != search->egress ||
		    rule->attributes.group != group)
			continue;
		if (match_asks_for_entropy(&rule->match) && has_entropy(&outcome.packet))
			search->outcomes->open = true;
		if (match_hits(&rule->match, &key))
			hits[count++] = rule;
	}
	if (count == 0)
		miss(search, &outcome);
	for (int i = 0; i < count; i++) {
		struct step step = {.rule = hits[i]};
		bool beaten = false;

		for (int other = 0; other < count; other++) {
			beaten |= rule_beats(hits[other], hits[i]);
			if (hits[i]->attributes.priority != hits[other]->attributes.priority)
				step.won_by_priority = true;
			else if (rule_beats(hits[i], hits[other]))
				step.won_as_narrower = true;
		}
		if (!beaten)
			take(search, outcome, step);
	}
}

void
classify(const struct rule_set *set, const struct packet *packet, bool egress,
	 struct outcomes *outcomes)
{
	const struct search search = {set, egress, outcomes};

	outcomes->count = 0;
	outcomes->open = false;
	enter_group(&search, (struct outcome){.packet = *packet}, 0);
}
