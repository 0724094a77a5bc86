/* SPDX-License-Identifier: BSD-3-Clause */

/* verbs-check --selftest --tune: measures the settings whose worth only a card can show. */

#ifndef CHECK_TUNE_H
#define CHECK_TUNE_H

#include "host.h"

/* The arguments are those of selftest_run(). */
json_t *tune_run(const char *device, const char *peer);
void tune_print(const json_t *report);

#endif
