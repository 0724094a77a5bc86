/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Frames pass a pair of hairpin queues. The rule that leads there changes their UDP port, so no
 * frame can match it twice and go round for ever.
 */

#include "rules.h"

#define RETURN_PORT 10009
#define TAG 0xa123
#define SHORTEST 64
#define LENGTH_STEP 97
#define BURSTS 8
#define BURST_FRAMES 16

#define TO_PORT(port) ITEMS(ANY(IPV4), TO_UDP_PORT(port))
#define SET_RETURN_PORT ACTION(SET_TP_DST, &(struct rte_flow_action_set_tp){RTE_BE16(RETURN_PORT)})

static struct shape
to_port(struct shape shape, uint16_t port, struct frame_tuple *tuple)
{
	*tuple = rules_tuple(port);
	shape.tuple = tuple;
	return shape;
}

/* With `back`, the frames return to the peer, and otherwise they come to the device again. */
static void
exchange(struct shape shape, unsigned int count, bool back)
{
	struct frame_tuple tuple;

	rig_send(to_port(shape, FRAME_DESTINATION_PORT, &tuple), count);
	if (back)
		rig_turn_round();
	shape = to_port(shape, RETURN_PORT, &tuple);
	for (unsigned int i = 0; i < count; i++, shape.id++) {
		struct rte_mbuf *packet = rig_poll(RIG_PATIENCE_MS, NULL);

		REQUIRE(packet != NULL, "a frame of %u bytes did not pass the hairpin queues%s",
			rig_shape(&shape).length,
			rig.cable ? ""
				  : "; if the card does not loop such frames back, name a peer");
		rig_require_match(packet, &shape);
		rte_pktmbuf_free(packet);
	}
	if (back)
		rig_turn_round();
}

static void
exchange_all_kinds(bool back)
{
	for (unsigned int i = 0; i < BURSTS; i++)
		exchange((struct shape){.id = i * BURST_FRAMES}, BURST_FRAMES, back);
	observed(HAIRPIN_TAKES_VERBS_DOMAIN, true);
	exchange((struct shape){.vlan = TAG}, 1, back);
	observed(HAIRPIN_KEEPS_TAGS, true);
	for (uint16_t length = SHORTEST; length < rig.longest; length += LENGTH_STEP)
		exchange((struct shape){.id = length, .length = length}, 1, back);
	exchange((struct shape){.length = rig.longest}, 1, back);
	observed(HAIRPIN_HOLDS_LONG_FRAMES, true);
}

static void
hairpin(void)
{
	struct rte_flow_action_set_mac source;
	struct rte_flow_action_set_mac destination;

	rig_open(&(struct setup){.hairpin = HAIRPIN_ON_DEVICE, .duplex = true, .own_rules = true});
	memcpy(source.mac_addr, &rig.to, sizeof(source.mac_addr));
	memcpy(destination.mac_addr, &rig.from, sizeof(destination.mac_addr));
	rig_rule(TO_PORT(FRAME_DESTINATION_PORT),
		 ACTIONS(ACTION(SET_MAC_SRC, &source), ACTION(SET_MAC_DST, &destination),
			 SET_RETURN_PORT, TO_QUEUE(RIG_HAIRPIN_QUEUE)));
	rig_turn_round();
	rig_rule(TO_PORT(RETURN_PORT), ACTIONS(TO_QUEUE(0)));
	rig_turn_round();
	exchange_all_kinds(true);
}

static uint64_t
card_of(const struct verbs_port *port)
{
	return port->device->attr.orig_attr.sys_image_guid;
}

/* The Tx queue is the peer's, so each frame reaches the device a second time. */
static void
hairpin_two_ports(void)
{
	rig_open(&(struct setup){.hairpin = HAIRPIN_TO_PEER, .duplex = true, .own_rules = true});
	APPLIES_IF(card_of(rig.sender) == card_of(rig.receiver), "the peer is on another card");
	MUST(rte_eth_hairpin_bind(rig.sender->id, rig.receiver->id));
	rig_rule(TO_PORT(FRAME_DESTINATION_PORT),
		 ACTIONS(SET_RETURN_PORT, TO_QUEUE(RIG_HAIRPIN_QUEUE)));
	rig_rule(TO_PORT(RETURN_PORT), ACTIONS(TO_QUEUE(0)));
	exchange_all_kinds(false);

	MUST(rte_eth_hairpin_unbind(rig.sender->id, rig.receiver->id));
	rules_require_drop(HAIRPIN_BINDS_AGAIN, (struct shape){0});
	MUST(rte_eth_hairpin_bind(rig.sender->id, rig.receiver->id));
	exchange((struct shape){0}, BURST_FRAMES, false);
}

const struct check hairpin_checks[] = {
	{"hairpin", hairpin},
	{"hairpin-two-ports", hairpin_two_ports},
	{0},
};
