/* SPDX-License-Identifier: BSD-3-Clause */

/* What to do about a capture that libpcap stops reading, valid though it may be. */

#ifndef SIM_LAUNCHER_CONVERT_H
#define SIM_LAUNCHER_CONVERT_H

#include <stdint.h>

#include <pcap/pcap.h>

/*
 * Prints one line: why libpcap stopped after so many frames, and a command that converts the file.
 */
void convert_advise(pcap_t *file, const char *path, uint64_t frames);

#endif
