/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include <pcap/pcap.h>

#include "device/capture.h"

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

void
capture_frame(struct nic *nic, const uint8_t *frame, uint32_t length)
{
	struct pcap_pkthdr header = {.caplen = length, .len = length};
	uint64_t now;

	if (nic->card->spec.tx_path[0] == '\0' || nic->capture_failed)
		return;
	if (nic->capture == NULL)
		open_capture(nic);
	if (nic->capture == NULL)
		return;
	now = time_ns(CLOCK_REALTIME);
	header.ts.tv_sec = (time_t)(now / NS_PER_S);
	header.ts.tv_usec = (suseconds_t)(now % NS_PER_S / NS_PER_US);
	pcap_dump((uint8_t *)nic->capture, &header, frame);
	nic->capture_dirty = true;
}

void
capture_flush(struct nic *nic)
{
	if (!nic->capture_dirty)
		return;
	nic->capture_dirty = false;
	if (pcap_dump_flush(nic->capture) != 0 || ferror(pcap_dump_file(nic->capture)))
		lose_capture(nic, strerror(errno));
}
