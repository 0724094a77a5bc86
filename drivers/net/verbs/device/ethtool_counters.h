/* SPDX-License-Identifier: BSD-3-Clause */

/* The counters of a kernel interface, as `ethtool -S` shows them. */

#ifndef VERBS_DEVICE_ETHTOOL_COUNTERS_H
#define VERBS_DEVICE_ETHTOOL_COUNTERS_H

#include <stdint.h>

typedef void verbs_counter_visitor(const char *name, uint64_t value, void *argument);

/* Visits all counters, or none and returns a negative errno. Does not log. */
int verbs_ethtool_visit_counters(const char *interface, verbs_counter_visitor *visit,
				 void *argument);

#endif
