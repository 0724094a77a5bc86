/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef CHECK_SELFTEST_H
#define CHECK_SELFTEST_H

#include "host.h"

/* `device` may be followed by device arguments. Without a peer, frames loop back in the card. */
json_t *selftest_run(const char *device, const char *peer);
void selftest_print(const json_t *report);

#endif
