/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "engine/ring.h"
#include "queues/state.h"
#include "queues/wq.h"

void
wq_release(struct object *object)
{
	rq_detach(&((struct wq *)object)->rq);
}

int
wq_modify(struct wq *wq, uint32_t current_state, uint32_t state)
{
	struct ring *ring = &wq->rq.ring;

	if (current_state > RING_ERROR || state > RING_ERROR || !ring_agrees(ring, current_state) ||
	    !ring_check_move(ring, "WQ", state))
		return -EINVAL;
	return kernel_move_rq(&wq->rq, current_state, state);
}

void
table_clear(struct table *table)
{
	while (table->size != 0)
		table->wqs[--table->size]->object.users--;
}

static void
release_table(struct object *object)
{
	table_clear((struct table *)object);
}

struct table *
table_create(struct context *context, enum object_type type, uint32_t room)
{
	struct table *table =
		object_create(context, type, sizeof(*table) + room * sizeof(struct wq *));

	if (table == NULL)
		return NULL;
	table->object.release = release_table;
	table->room = room;
	return table;
}

void
table_append(struct table *table, struct wq *wq)
{
	wq->object.users++;
	table->wqs[table->size++] = wq;
}
