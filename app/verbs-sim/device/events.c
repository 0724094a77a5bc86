/* SPDX-License-Identifier: BSD-3-Clause */

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "device/events.h"

bool
events_post(int writer, const void *event, size_t size)
{
	return send(writer, event, size, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

/* All come out before any goes back, so that none is taken twice if a thread reads too. */
unsigned int
events_recall(int reader, int writer, size_t size, event_test *concerns, const void *subject)
{
	unsigned int recalled = 0;
	size_t taken = 0;
	uint8_t *events;
	int unread = 0;

	ioctl(reader, FIONREAD, &unread);
	if (unread <= 0)
		return 0;
	events = malloc(unread);
	if (events == NULL)
		return 0;
	while (taken + size <= (size_t)unread &&
	       recv(reader, events + taken, size, MSG_DONTWAIT) > 0)
		taken += size;
	for (size_t at = 0; at < taken; at += size) {
		if (concerns(events + at, subject))
			recalled++;
		else
			events_post(writer, events + at, size);
	}
	free(events);
	return recalled;
}

bool
events_reader_is_gone(int writer)
{
	return poll(&(struct pollfd){.fd = writer}, 1, 0) == 1;
}
