/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver is linked in and probed for real, so what it logs is the diagnosis. */

#ifndef CHECK_HOST_H
#define CHECK_HOST_H

#include <stdbool.h>

#include "queue/queue_set.h"
#include "text.h"

/* Needs no hugepages and leaves no file. Says why, when it fails. */
bool host_start_eal(void);
void host_stop_eal(void);

/* Takes the count of device rules that were broken since the last call. False without verbs-sim. */
bool host_take_broken_rules(unsigned int *count);

/* The versions and limits that a bug report needs. */
json_t *host_describe(void);

/* Takes what was logged since the last call, as a list of strings, and the first error of it. */
json_t *host_take_log(json_t **first_error);

/* Probes a port with these device arguments; NULL, with rte_errno set, if that fails. */
struct verbs_port *host_probe(const char *name, const char *arguments);
void host_remove(const char *name);

/* The same for a port that is only looked at, and stays off the network. One exists at a time. */
struct verbs_port *host_probe_trial(const char *arguments);
void host_remove_trial(void);

#endif
