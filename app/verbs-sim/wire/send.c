/* SPDX-License-Identifier: BSD-3-Clause */

#include "wire/send.h"
#include "common/fifo.h"
#include "common/inbox.h"
#include "device/capture.h"
#include "engine/hairpin.h"
#include "steering/route.h"
#include "wire/datagram.h"
#include "wire/ptp_master.h"
#include "wire/receive.h"
#include "wire/size.h"

static void
keep(struct nic *nic, const uint8_t *frame, uint32_t length)
{
	if (fifo_put(&nic->sent, frame, length) || device.board->output_lost)
		return;
	report("%s: no room to keep more sent frames: call verbs_sim_take_sent() sooner",
	       nic->card->spec.name);
	device.board->output_lost = true;
}

static void
cross_cable(struct nic *peer, const uint8_t *frame, uint32_t length)
{
	struct card *card = peer->card;

	if (card->receiver == 0 || card->receiver == device.pid)
		wire_receive(peer, frame, length);
	else if (!inbox_put(&card->inbox, frame, length, false))
		card_count_arrival(card, RX_DROPPED_NO_BUFFER);
}

static void
cross_uplink(struct card *card, const uint8_t *frame, uint32_t length)
{
	if (inbox_used(&card->outbox) == 0)
		sem_post(&card->outbox_filled);
	if (!inbox_put(&card->outbox, frame, length, false))
		card->counters[TX_LOST]++;
}

/* The switch knows its ports' own addresses, and floods the rest. */
static void
cross_switch(const struct nic *sender, const uint8_t *frame, uint32_t length)
{
	FOR_EACH_NIC(nic) {
		if (nic->card->switch_number != sender->card->switch_number ||
		    memcmp(frame, nic->card->mac, ETH_ALEN) != 0)
			continue;
		if (nic != sender)
			cross_cable(nic, frame, length);
		return;
	}
	FOR_EACH_NIC(nic)
		if (cards_are_joined(device.board, sender->card, nic->card))
			cross_cable(nic, frame, length);
}

void
wire_send(struct nic *nic, const uint8_t *frame, uint32_t length)
{
	uint8_t padded[FRAME_MIN];

	if (!nic->link_up || !wire_carries(nic, length)) {
		nic->counters[TX_DROPPED]++;
		return;
	}
	frame = wire_pad(frame, &length, padded);
	nic->counters[TX_SENT]++;
	nic->counters[TX_BYTES] += length;
	physical_count_sent(&nic->card->physical, frame, length);
	if (nic_fault(nic, FAULT_TX_LOSS) != NULL) {
		nic->counters[TX_LOST]++;
		return;
	}
	if (nic->card->uplink.kind != UPLINK_NONE)
		cross_uplink(nic->card, frame, length);
	capture_frame(nic, frame, length);
	if (nic->settings->keep_sent)
		keep(nic, frame, length);
	if (nic->peer != NULL)
		cross_cable(nic->peer, frame, length);
	else if (nic->card->switch_number != 0)
		cross_switch(nic, frame, length);
	ptp_master_hear(nic, frame, length);
}

/* A WQE waits for a slow uplink, or because a fault delays it; on failed firmware, for ever. */
static bool
must_wait(const struct sq *sq)
{
	struct nic *nic = sq->ring.nic;
	const struct card *card = nic->card;

	if (sq->ring.pd->context->failed)
		return true;
	if (card->uplink.kind != UPLINK_NONE && inbox_used(&card->outbox) > INBOX_BYTES / 4)
		return true;
	return nic_delays(nic, FAULT_TX_DELAY);
}

/* The switch drops these after the send queue has completed them (core/esw/acl/ingress_lgcy.c). */
static bool
is_spoofed(const struct nic *nic, const uint8_t *frame, uint32_t length)
{
	if (!nic->settings->spoofchk || nic->card->spec.virtual_function == VF_NONE)
		return false;
	return length < 2 * ETH_ALEN || memcmp(frame + ETH_ALEN, nic->card->mac, ETH_ALEN) != 0;
}

static void
send_frame(const struct sq *sq, const uint8_t *frame, uint32_t length)
{
	struct nic *nic = sq->ring.nic;

	frame = route_send(nic, frame, &length);
	if (frame == NULL)
		nic->counters[TX_DROPPED_RULE]++;
	if (frame == NULL || is_spoofed(nic, frame, length))
		nic->counters[TX_DROPPED]++;
	else if (!wire_loop_back(sq, frame, length))
		wire_send(nic, frame, length);
	/* It may have reached a hairpin queue. Only now are the buffers of steering free again. */
	hairpin_run();
}

const struct sq_ops wire_sq_ops = {
	.must_wait = must_wait,
	.send_frame = send_frame,
	.send_datagram = wire_send_datagram,
};
