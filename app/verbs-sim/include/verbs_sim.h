/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Drives the simulated NICs from inside a program that runs under verbs-sim.
 * Link with -lverbs-sim. Every function may be called from any thread.
 * Those that return int give a negative errno on failure, and say why on stderr.
 */

#ifndef VERBS_SIM_H
#define VERBS_SIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct verbs_sim_nic;

struct verbs_sim_frame {
	const void *data; /* from the destination address on, without the FCS */
	size_t length;
};

/* The NIC that --nic gave this name, or NULL. */
struct verbs_sim_nic *verbs_sim_nic(const char *name);

/*
 * While stepped, the devices act only inside verbs_sim_step(), verbs_sim_inject() and the
 * program's own verbs calls. Otherwise a thread runs them.
 */
void verbs_sim_set_stepped(bool stepped);

/* Executes what the doorbells announce, on every NIC. Returns the number of WQEs executed. */
unsigned int verbs_sim_step(void);

/*
 * Frames arrive back to back, and are completed or dropped before this returns.
 * On a CQ with compression, two or more alike frames in a row form one session, which never
 * outlasts the call, except that the enhanced layout keeps its title. Nor does a session of LRO.
 * Returns the number of frames that were written to a receive buffer.
 */
int verbs_sim_inject(struct verbs_sim_nic *nic, const struct verbs_sim_frame *frames,
		     unsigned int count);

/*
 * Copies out the oldest frame that the NIC has sent since the setting keep-sent=1.
 * Returns its length, or 0 when there is none.
 */
ssize_t verbs_sim_take_sent(struct verbs_sim_nic *nic, void *buffer, size_t size);

/* Applies one KEY=VALUE setting, as in a --nic SPEC. See doc/simulator-reference.md. */
int verbs_sim_set(struct verbs_sim_nic *nic, const char *setting);

/* Arms one fault, written as for `verbs-sim ctl SOCKET fault`. "none" disarms them all. */
int verbs_sim_fault(struct verbs_sim_nic *nic, const char *fault);

/* Reads a counter by name. See doc/simulator-reference.md. */
int64_t verbs_sim_counter(struct verbs_sim_nic *nic, const char *name);

/* Gives the nanoseconds by which the NIC's PTP clock is ahead of the host's. */
int verbs_sim_clock_error(struct verbs_sim_nic *nic, int64_t *ns);

/* Whether a posted WQE that the device has not finished with addresses any of these bytes. */
bool verbs_sim_addresses(const void *start, size_t length);

/* Contexts and verbs objects that exist now, on all NICs. */
unsigned int verbs_sim_live_objects(void);

/*
 * Device rules broken since the last call. A rule taken this way no longer counts against
 * the exit status, so a test can break one on purpose.
 */
unsigned int verbs_sim_take_violations(void);

#ifdef __cplusplus
}
#endif

#endif
