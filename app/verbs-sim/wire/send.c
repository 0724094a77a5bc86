/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include <pcap/pcap.h>

#include "wire/wire.h"

static void
lose_capture(struct nic *nic, const char *reason)
{
	report("%s: cannot write tx=%s: %s; the file is incomplete", nic->card->spec.name,
	       nic->card->spec.tx_path, reason);
	nic->capture_failed = true;
	device.board->output_lost = true;
}

/* The launcher has written the header. Each process that sends appends whole frames. */
static void
open_capture(struct nic *nic)
{
	pcap_t *format = pcap_open_dead(DLT_EN10MB, CAPTURE_SNAP_LENGTH);

	if (format == NULL) {
		lose_capture(nic, strerror(ENOMEM));
		return;
	}
	nic->capture = pcap_dump_open_append(format, nic->card->spec.tx_path);
	if (nic->capture == NULL)
		lose_capture(nic, pcap_geterr(format));
	pcap_close(format);
}

static void
capture(struct nic *nic, const uint8_t *frame, uint32_t length)
{
	uint64_t now = time_ns(CLOCK_REALTIME);
	struct pcap_pkthdr header = {
		.ts = {(time_t)(now / NS_PER_S), (suseconds_t)(now % NS_PER_S / NS_PER_US)},
		.caplen = length,
		.len = length,
	};

	if (nic->capture == NULL)
		open_capture(nic);
	if (nic->capture == NULL)
		return;
	pcap_dump((uint8_t *)nic->capture, &header, frame);
	nic->capture_dirty = true;
}

void
wire_flush_capture(struct nic *nic)
{
	if (!nic->capture_dirty)
		return;
	nic->capture_dirty = false;
	if (pcap_dump_flush(nic->capture) != 0 || ferror(pcap_dump_file(nic->capture)))
		lose_capture(nic, strerror(errno));
}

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
	if (nic_fault(nic, FAULT_TX_LOSS) != NULL) {
		nic->counters[TX_LOST]++;
		return;
	}
	if (nic->card->uplink.kind != UPLINK_NONE)
		cross_uplink(nic->card, frame, length);
	if (nic->card->spec.tx_path[0] != '\0' && !nic->capture_failed)
		capture(nic, frame, length);
	if (nic->settings->keep_sent)
		keep(nic, frame, length);
	if (nic->peer != NULL)
		cross_cable(nic->peer, frame, length);
	else if (nic->card->switch_number != 0)
		cross_switch(nic, frame, length);
}
