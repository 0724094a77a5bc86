/* SPDX-License-Identifier: BSD-3-Clause */

/* Events wait in a socket pair, one in each message, and the program reads them from one end. */

#ifndef SIM_DEVICE_EVENTS_H
#define SIM_DEVICE_EVENTS_H

#include "common/util.h"

/* Returns false when the socket has no room now. */
bool events_post(int writer, const void *event, size_t size);

typedef bool event_test(const void *event, const void *subject);

/* Takes back the unread events that concern the subject, and returns how many there were. */
unsigned int events_recall(int reader, int writer, size_t size, event_test *concerns,
			   const void *subject);

/* Whether every descriptor of the reading end has been closed. */
bool events_reader_is_gone(int writer);

#endif
