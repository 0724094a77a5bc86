/* SPDX-License-Identifier: BSD-3-Clause */

#include "observe.h"
#include "rig.h"

static void
receive(const struct packet *packet, struct outcome *seen)
{
	const struct verbs_sim_frame frame = {packet->bytes, packet->length};
	const uint64_t dropped = counter("rx-dropped-rule") + counter("rx-dropped-filter");
	const uint64_t passed_on = counter("rx-to-kernel");
	struct rte_mbuf *mbuf;

	if (verbs_sim_inject(nic, &frame, 1) == 0) {
		assert_int_equal(counter("rx-dropped-rule") + counter("rx-dropped-filter"),
				 dropped + 1);
		seen->fate = counter("rx-to-kernel") != passed_on ? FATE_KERNEL : FATE_DROPPED;
		return;
	}
	mbuf = receive_one(&seen->queue);
	assert_in_range(mbuf->data_len, 1, PACKET_ROOM);
	seen->fate = FATE_RECEIVED;
	seen->packet.length = mbuf->data_len;
	memcpy(seen->packet.bytes, rte_pktmbuf_mtod(mbuf, void *), mbuf->data_len);
	seen->hashed = (mbuf->ol_flags & RTE_MBUF_F_RX_RSS_HASH) != 0;
	seen->hash = mbuf->hash.rss;
	if ((mbuf->ol_flags & RTE_MBUF_F_RX_FDIR) != 0)
		seen->packet.marking = FLAGGED;
	if ((mbuf->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0) {
		seen->packet.marking = MARKED;
		seen->packet.mark = mbuf->hash.fdir.hi;
	}
	rte_pktmbuf_free(mbuf);
}

static void
transmit(const struct packet *packet, struct outcome *seen)
{
	send_packet(chain_of(packet->bytes, packet->length, packet->length, 1));
	seen->packet.length = verbs_sim_take_sent(nic, seen->packet.bytes, PACKET_ROOM);
	assert_in_range(seen->packet.length, 0, PACKET_ROOM);
	seen->fate = seen->packet.length != 0 ? FATE_SENT : FATE_DROPPED;
	expect_nothing_sent();
}

static void
note_count(struct tally *tally, const struct rte_flow_query_count *count)
{
	assert_true(count->hits_set && count->bytes_set);
	tally->new_hits = count->hits - tally->total.hits;
	tally->new_bytes = count->bytes - tally->total.bytes;
	tally->total = *count;
}

static void
read_counters(struct rule_set *set)
{
	static const struct rte_flow_action query[] = {{.type = RTE_FLOW_ACTION_TYPE_COUNT},
						       {.type = RTE_FLOW_ACTION_TYPE_END}};
	struct rte_flow_error error;

	for (struct rule *rule = set->rules; rule < set->rules + MAX_RULES; rule++) {
		struct rte_flow_query_count count = {0};

		if (rule->flow == NULL || rule->tally != &rule->own_tally)
			continue;
		ok(rte_flow_query(port, rule->flow, query, &count, &error));
		note_count(rule->tally, &count);
	}
	for (struct shared *shared = set->shared; shared < set->shared + SHARED_ACTIONS; shared++) {
		struct rte_flow_query_count count = {0};

		if (shared->handle == NULL || shared->action.type != RTE_FLOW_ACTION_TYPE_COUNT)
			continue;
		ok(rte_flow_action_handle_query(port, shared->handle, &count, &error));
		note_count(&shared->tally, &count);
	}
}

void
observe(struct rule_set *set, const struct packet *packet, bool egress, struct outcome *seen)
{
	memset(seen, 0, sizeof(*seen));
	if (egress)
		transmit(packet, seen);
	else
		receive(packet, seen);
	read_counters(set);
}
