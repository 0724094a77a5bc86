/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5-abi.h>

#include "device/queue.h"
#include "wire/wire.h"

#define COPIES_MAX 64

/* Few, so that send queues are served before a forwarding program can fill them. */
#define FRAMES_PER_RUN 32

/* An outcome that is not counted, since the frame stays where it is. */
#define PAUSED COUNTER_COUNT

struct route {
	struct delivery deliveries[COPIES_MAX];
	unsigned int count;
	enum counter otherwise;
	const struct steering_entry *matches[LEVEL_LEFTOVER + 1];
	unsigned int match_count;
	struct datagram datagram;
};

static void
add_delivery(struct route *route, const struct tir *tir, uint32_t tag, const struct packet *packet)
{
	struct delivery *delivery = &route->deliveries[route->count++];

	*delivery = (struct delivery){.rq = tir->rq,
				      .tag = tag,
				      .tunnel_offloads = tir->tunnel_offloads,
				      .self_loopback = tir->self_loopback};
	if (tir->hash_fields != 0)
		delivery->rss = rss_hash(&tir->toeplitz, tir->hash_fields, packet);
	if (tir->table != NULL)
		delivery->rq = &tir->table->wqs[delivery->rss.hash & (tir->table->size - 1)]->rq;
}

static bool
kernel_takes(struct nic *nic, const uint8_t *frame)
{
	if (nic->addresses_stale && memcmp(frame, nic->interface.mac, ETH_ALEN) != 0) {
		interface_read(nic->card, &nic->interface);
		nic->addresses_stale = false;
	}
	return interface_accepts(&nic->interface, frame,
				 !nic->card->spec.virtual_function || nic->settings->trust);
}

static void
steer(struct nic *nic, const struct packet *packet, struct route *route)
{
	const struct steering_entry *entry;
	unsigned int level = 0;
	union match key;

	route->count = 0;
	route->match_count = 0;
	route->otherwise = RX_DROPPED_FILTER;
	/* The switch in front of a virtual function passes only what its kernel asked for. */
	if (nic->card->spec.virtual_function && !kernel_takes(nic, packet->data))
		return;
	match_from_packet(&key, packet);
	while ((entry = steering_find(&nic->steering, &key, level)) != NULL) {
		const struct tir *previous = NULL;
		const struct rule *rule;

		/* The kernel's rules stand between the program's normal and default ones. */
		if (entry->spec.level > LEVEL_MULTICAST && kernel_takes(nic, packet->data))
			return;
		route->matches[route->match_count++] = entry;
		if (entry->spec.drop) {
			route->otherwise = RX_DROPPED_RULE;
			return;
		}
		LIST_FOREACH(rule, &entry->rules, link) {
			if (rule->target != previous && route->count < COPIES_MAX)
				add_delivery(route, rule->target, entry->spec.tag, packet);
			previous = rule->target;
		}
		if (!entry->spec.pass_on)
			return;
		level = entry->spec.level + 1;
	}
}

/* RoCE for the port's own addresses and groups is taken before any rule sees it. */
static bool
steer_datagram(const struct nic *nic, const struct packet *packet, struct route *route)
{
	route->count = COPIES_MAX;
	route->match_count = 0;
	return datagram_parse(&route->datagram, packet->data, packet->length) &&
	       wire_steer_datagram(nic, &route->datagram, route->deliveries, &route->count,
				   &route->otherwise);
}

/* A frame counts as delivered once, however many queues get a copy. */
static enum counter
deliver(struct nic *nic, const struct route *route, const struct packet *packet)
{
	enum counter outcome = route->otherwise;

	for (unsigned int i = 0; i < route->match_count; i++)
		steering_count(route->matches[i], packet->length);
	for (unsigned int i = 0; i < route->count; i++) {
		enum counter result = rq_deliver(&route->deliveries[i], packet);

		if (outcome != RX_DELIVERED)
			outcome = result;
		else if (result == RX_DELIVERED)
			nic->counters[RX_COPIES]++;
	}
	return outcome;
}

static enum counter
pass_port(struct nic *nic, const uint8_t *frame, uint32_t length, bool paced)
{
	uint8_t padded[FRAME_MIN];
	struct packet packet;
	struct route route;

	if (!nic->link_up)
		return RX_DROPPED_LINK;
	if (!wire_carries(nic, length))
		return RX_DROPPED_OVERSIZE;
	frame = wire_pad(frame, &length, padded);
	packet_parse(&packet, frame, length);
	if (!steer_datagram(nic, &packet, &route))
		steer(nic, &packet, &route);
	for (unsigned int i = 0; paced && i < route.count; i++)
		if (rq_wants_pause(route.deliveries[i].rq))
			return PAUSED;
	/* After the pause, so that a frame is one occasion however often it is tried. */
	if (nic_delays(nic, FAULT_RX_DELAY))
		return PAUSED;
	if (nic_fault(nic, FAULT_RX_LOSS) != NULL)
		return RX_DROPPED_LOSS;
	return deliver(nic, &route, &packet);
}

static enum counter
arrive(struct nic *nic, const uint8_t *frame, uint32_t length, bool paced)
{
	enum counter outcome = pass_port(nic, frame, length, paced);

	if (outcome != PAUSED)
		card_count_arrival(nic->card, outcome);
	return outcome;
}

static unsigned int
release_held(struct nic *nic)
{
	unsigned int count = 0;

	for (; nic->held.first != NULL; fifo_drop_first(&nic->held), count++)
		if (arrive(nic, nic->held.first->data, nic->held.first->length, false) == PAUSED)
			break;
	return count;
}

bool
wire_receive(struct nic *nic, const uint8_t *frame, uint32_t length)
{
	enum counter outcome = PAUSED;

	if ((nic->settings->hold & HOLD_RX) == 0) {
		release_held(nic);
		if (nic->held.first == NULL)
			outcome = arrive(nic, frame, length, false);
	}
	if (outcome == PAUSED && !fifo_put(&nic->held, frame, length))
		card_count_arrival(nic->card, RX_DROPPED_NO_BUFFER);
	return outcome == RX_DELIVERED;
}

unsigned int
wire_take_waiting(struct nic *nic)
{
	struct inbox *inbox = &nic->card->inbox;
	const struct inbox_frame *frame;
	unsigned int count;

	if ((nic->settings->hold & HOLD_RX) != 0)
		return 0;
	count = release_held(nic);
	if (nic->card->receiver != device.pid || nic->held.first != NULL)
		return count;
	for (; count < FRAMES_PER_RUN && (frame = inbox_peek(inbox)) != NULL; count++) {
		enum counter outcome = arrive(nic, frame->data, frame->length, frame->paced);

		if (outcome == PAUSED)
			break;
		inbox_pop(inbox, frame, outcome == RX_DELIVERED);
	}
	return count;
}

/* The kernel turns it on for a second context, or for a QP that asks (hw/mlx5/main.c). */
static bool
loopback_is_on(const struct nic *nic)
{
	const struct context *context;
	unsigned int contexts = 0;

	TAILQ_FOREACH(context, &nic->contexts, link)
		contexts += context->ready && !context->removed;
	return contexts > 1 || nic->self_loopback_qps != 0;
}

bool
wire_loop_back(const struct context *sender, const uint8_t *frame, uint32_t length)
{
	bool multicast = (frame[0] & 1) != 0;
	uint32_t self_flag =
		multicast ? MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC : MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC;
	struct nic *nic = sender->nic;
	uint8_t padded[FRAME_MIN];
	unsigned int kept = 0;
	struct packet packet;
	struct route route;

	if ((!multicast && memcmp(frame, nic->interface.mac, ETH_ALEN) != 0) ||
	    !loopback_is_on(nic) || !wire_carries(nic, length))
		return false;
	frame = wire_pad(frame, &length, padded);
	packet_parse(&packet, frame, length);
	steer(nic, &packet, &route);
	for (unsigned int i = 0; i < route.count; i++)
		if (route.deliveries[i].rq->ring.pd->context != sender ||
		    (route.deliveries[i].self_loopback & self_flag) != 0)
			route.deliveries[kept++] = route.deliveries[i];
	route.count = kept;
	if (kept != 0)
		card_count_arrival(nic->card, deliver(nic, &route, &packet));
	if (kept != 0 || !multicast)
		nic->counters[TX_LOOPED]++;
	return !multicast;
}
