/* SPDX-License-Identifier: BSD-3-Clause */

/* The pcap file that tx= names. */

#ifndef SIM_DEVICE_CAPTURE_H
#define SIM_DEVICE_CAPTURE_H

#include "device/device.h"

/* Appends a frame that the NIC has sent, if it has such a file. */
void capture_frame(struct nic *nic, const uint8_t *frame, uint32_t length);

/* Writes out what is buffered, before another process may append. */
void capture_flush(struct nic *nic);

#endif
