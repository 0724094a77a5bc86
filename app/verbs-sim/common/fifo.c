/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "common/fifo.h"

bool
fifo_put(struct fifo *fifo, const uint8_t *data, uint32_t length)
{
	struct fifo_frame *frame;

	if (fifo->bytes + length > FIFO_BYTES_MAX)
		return false;
	frame = malloc(sizeof(*frame) + length);
	if (frame == NULL)
		return false;
	frame->next = NULL;
	frame->length = length;
	memcpy(frame->data, data, length);
	if (fifo->first == NULL)
		fifo->first = frame;
	else
		fifo->last->next = frame;
	fifo->last = frame;
	fifo->bytes += length;
	return true;
}

void
fifo_drop_first(struct fifo *fifo)
{
	struct fifo_frame *frame = fifo->first;

	fifo->first = frame->next;
	fifo->bytes -= frame->length;
	free(frame);
}

void
fifo_clear(struct fifo *fifo)
{
	while (fifo->first != NULL)
		fifo_drop_first(fifo);
}
