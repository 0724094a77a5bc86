/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the Ethernet frames of a savefile, which is libpcap's word for a pcap or pcapng file. */

#ifndef SIM_LAUNCHER_SAVEFILE_H
#define SIM_LAUNCHER_SAVEFILE_H

#include <pcap/pcap.h>

#include "common/util.h"

struct saved_frame {
	const uint8_t *data; /* valid until the next frame is read */
	uint32_t length;     /* without the FCS, where the frame is known to have one */
	bool snapped;	     /* its end was not saved */
	bool ends_in_crc;    /* as it was saved */
};

/* NULL and a message on failure. pcap_close() closes it. */
pcap_t *savefile_open(const char *path, struct message *why);

/* Returns as pcap_next_ex() does. */
int savefile_next(pcap_t *file, struct saved_frame *frame);

/* Reads the whole file, and prints any warning. If it cannot be replayed, prints why. */
bool savefile_check(const char *path);

#endif
