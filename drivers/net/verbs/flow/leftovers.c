/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "flow/leftovers.h"

struct verbs_leftover {
	STAILQ_ENTRY(verbs_leftover) entry;
	verbs_destructor *destroy;
	void *object;
};

void
verbs_leftovers_init(struct verbs_leftovers *all, const char *port_name)
{
	all->port_name = port_name;
	STAILQ_INIT(&all->list);
}

void
verbs_discard(struct verbs_leftovers *all, verbs_destructor *destroy, void *object)
{
	const int ret = verbs_destroy(destroy, object);
	struct verbs_leftover *leftover;

	if (ret == 0)
		return;
	if (STAILQ_EMPTY(&all->list))
		verbs_log(
			VERBS_LOG_FLOW, RTE_LOG_WARNING, all->port_name,
			"the kernel keeps a part of a rule that is no longer wanted (%s); the next "
			"change of a rule or filter, or a stop, tries again",
			strerror(-ret));
	leftover = malloc(sizeof(*leftover));
	if (leftover == NULL)
		return;
	leftover->destroy = destroy;
	leftover->object = object;
	STAILQ_INSERT_TAIL(&all->list, leftover, entry);
}

static void
remove_first(struct verbs_leftovers *all)
{
	struct verbs_leftover *first = STAILQ_FIRST(&all->list);

	STAILQ_REMOVE_HEAD(&all->list, entry);
	free(first);
}

int
verbs_leftovers_clear(struct verbs_leftovers *all)
{
	while (!STAILQ_EMPTY(&all->list)) {
		const struct verbs_leftover *first = STAILQ_FIRST(&all->list);
		const int ret = verbs_destroy(first->destroy, first->object);

		if (ret != 0)
			return ret;
		remove_first(all);
	}
	return 0;
}

void
verbs_leftovers_forget(struct verbs_leftovers *all)
{
	while (verbs_leftovers_clear(all) != 0)
		remove_first(all);
}
