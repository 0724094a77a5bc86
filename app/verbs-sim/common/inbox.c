/* SPDX-License-Identifier: BSD-3-Clause */

#include "common/inbox.h"

/* Stands where a frame would have crossed the end of the ring. */
#define SKIP_TO_START UINT32_MAX

static uint32_t
record_size(uint32_t length)
{
	return sizeof(struct inbox_frame) + roundup(length, sizeof(struct inbox_frame));
}

static struct inbox_frame *
record_at(struct inbox *inbox, uint64_t position)
{
	return (struct inbox_frame *)&inbox->bytes[position % INBOX_BYTES];
}

bool
inbox_put(struct inbox *inbox, const uint8_t *data, uint32_t length, bool paced)
{
	uint32_t to_end = INBOX_BYTES - inbox->written % INBOX_BYTES;
	uint32_t size = record_size(length);
	uint32_t skipped = size > to_end ? to_end : 0;
	struct inbox_frame *frame;

	if (inbox->written - inbox->read + skipped + size > INBOX_BYTES)
		return false;
	record_at(inbox, inbox->written)->length = SKIP_TO_START;
	frame = record_at(inbox, inbox->written + skipped);
	frame->length = length;
	frame->paced = paced;
	memcpy(frame->data, data, length);
	inbox->written += skipped + size;
	return true;
}

const struct inbox_frame *
inbox_peek(struct inbox *inbox)
{
	if (inbox->read == inbox->written)
		return NULL;
	if (record_at(inbox, inbox->read)->length == SKIP_TO_START)
		inbox->read += INBOX_BYTES - inbox->read % INBOX_BYTES;
	return record_at(inbox, inbox->read);
}

void
inbox_pop(struct inbox *inbox, const struct inbox_frame *frame, bool delivered)
{
	if (frame->paced && delivered)
		inbox->paced_delivered++;
	else if (frame->paced)
		inbox->paced_dropped++;
	inbox->read += record_size(frame->length);
}
