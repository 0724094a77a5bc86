/* SPDX-License-Identifier: BSD-3-Clause */

/* A PTP master on a NIC's wire, which keeps the host's time: layer 2, two-step, end to end. */

#ifndef SIM_WIRE_PTP_MASTER_H
#define SIM_WIRE_PTP_MASTER_H

#include "device/device.h"

/* Sends a Sync and its Follow_Up if they are due. Returns the number of frames. */
unsigned int ptp_master_run(struct nic *nic);

/* Shows the master a frame that the NIC has sent. It answers a Delay_Req. */
void ptp_master_hear(struct nic *nic, const uint8_t *frame, uint32_t length);

#endif
