/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5-abi.h>

#include "common/fifo.h"
#include "common/inbox.h"
#include "engine/rq.h"
#include "packet/datagram.h"
#include "packet/parse.h"
#include "steering/features.h"
#include "steering/route.h"
#include "wire/datagram.h"
#include "wire/receive.h"
#include "wire/size.h"

/* Few, so that send queues are served before a forwarding program can fill them. */
#define FRAMES_PER_RUN 32

/* An outcome that is not counted, since the frame stays where it is. */
#define PAUSED COUNTER_COUNT

static bool
wants_pause(const struct route *route, const struct packet *packet)
{
	for (unsigned int i = 0; i < route->delivery_count; i++) {
		const struct delivery *delivery = &route->deliveries[i];

		if (rq_wants_pause(delivery->rq,
				   (delivery->edited != NULL ? delivery->edited : packet)->length))
			return true;
	}
	return false;
}

static enum counter
pass_port(struct nic *nic, const uint8_t *frame, uint32_t length, bool paced)
{
	uint8_t padded[FRAME_MIN];
	struct datagram datagram;
	struct packet packet;
	struct route route;

	if (!nic->link_up)
		return RX_DROPPED_LINK;
	if (!wire_carries(nic, length))
		return RX_DROPPED_OVERSIZE;
	frame = wire_pad(frame, &length, padded);
	nic_parse(nic, &packet, frame, length);
	/* RoCE for the port's own addresses and groups is taken before any rule sees it. */
	if (!datagram_parse(&datagram, frame, length) ||
	    !wire_steer_datagram(&route, nic, &datagram))
		route_steer(&route, nic, &packet);
	if (paced && wants_pause(&route, &packet))
		return PAUSED;
	/* After the pause, so that a frame is one occasion however often it is tried. */
	if (nic_delays(nic, FAULT_RX_DELAY))
		return PAUSED;
	if (nic_fault(nic, FAULT_RX_LOSS) != NULL)
		return RX_DROPPED_LOSS;
	if (nic_fault(nic, FAULT_RX_OVERRUN) != NULL)
		return RX_DROPPED_OVERRUN;
	return route_deliver(&route, nic, &packet);
}

static enum counter
arrive(struct nic *nic, const uint8_t *frame, uint32_t length, bool paced)
{
	enum counter outcome = pass_port(nic, frame, length, paced);

	if (outcome == PAUSED)
		return PAUSED;
	card_count_arrival(nic->card, outcome);
	physical_count_received(&nic->card->physical, frame, length, outcome);
	return outcome;
}

static unsigned int
release_held(struct nic *nic)
{
	unsigned int count = 0;

	while (nic->held.first != NULL) {
		const struct fifo_frame *frame = nic->held.first;

		if (arrive(nic, frame->data, frame->length, false) == PAUSED)
			break;
		fifo_drop_first(&nic->held);
		count++;
	}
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
		hairpin_run();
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
wire_loop_back(const struct sq *sender, const uint8_t *frame, uint32_t length)
{
	bool multicast = (frame[0] & 1) != 0;
	uint32_t self_flag =
		multicast ? MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC : MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC;
	struct nic *nic = sender->ring.nic;
	uint8_t padded[FRAME_MIN];
	unsigned int kept = 0;
	struct packet packet;
	struct route route;

	/*
	 * The uplink's frames go straight to the wire, and its rules match only frames from there.
	 */
	if (card_is_switchdev(nic->card))
		return false;
	if ((!multicast && memcmp(frame, nic->interface.mac, ETH_ALEN) != 0) ||
	    !loopback_is_on(nic) || !wire_carries(nic, length))
		return false;
	frame = wire_pad(frame, &length, padded);
	nic_parse(nic, &packet, frame, length);
	route_steer(&route, nic, &packet);
	for (unsigned int i = 0; i < route.delivery_count; i++)
		if (route.deliveries[i].domain != sender->domain ||
		    (route.deliveries[i].self_loopback & self_flag) != 0)
			route.deliveries[kept++] = route.deliveries[i];
	route.delivery_count = kept;
	if (kept != 0)
		card_count_arrival(nic->card, route_deliver(&route, nic, &packet));
	if (kept != 0 || !multicast)
		nic->counters[TX_LOOPED]++;
	return !multicast;
}
