/* SPDX-License-Identifier: BSD-3-Clause */

/* Plays the hardware: serves every ring and every port, round after round. */

#ifndef SIM_LOOP_LOOP_H
#define SIM_LOOP_LOOP_H

/* Plays the hardware once. Returns how much it did, and adds the send WQEs among that to *wqes. */
unsigned int loop_run_once(unsigned int *wqes);

/* Has a thread call loop_run_once() whenever the device is not stepped. */
int loop_start_thread(void);

#endif
