/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef CHECK_SELFTEST_H
#define CHECK_SELFTEST_H

#include "host.h"

/* `device` may be followed by device arguments. Without a peer, frames loop back in the card. */
json_t *selftest_run(const char *device, const char *peer);
void selftest_print(const json_t *report);

/* What a mode with other checks shares. */
struct check;

/* Adds the host, device, peer and problem to a report. False if either end cannot be driven. */
bool selftest_prepare(json_t *report, const char *device, const char *peer);
/* Runs one check, and gives its name, result, detail, log and queues. */
json_t *selftest_run_check(const struct check *check);
/* Prints what selftest_prepare() added. False if that is a problem. */
bool selftest_print_ends(const json_t *report);
/* Prints a list of strings that stands under a check. */
void selftest_print_lines(const json_t *lines);

#endif
