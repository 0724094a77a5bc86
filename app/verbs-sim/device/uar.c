/* SPDX-License-Identifier: BSD-3-Clause */

#include "device/uar.h"

#define FIRST_UAR_NUMBER 0x10

static void
release_uar(struct object *object)
{
	const struct uar *uar = (const struct uar *)object;

	object->context->uar_in_use[uar->page - PAGE_FIRST_UAR] = false;
}

struct uar *
uar_create(struct context *context, bool uncached)
{
	unsigned int index = 0;
	struct uar *uar;

	while (index < UARS_MAX && context->uar_in_use[index])
		index++;
	if (index == UARS_MAX)
		return NULL;
	uar = object_create(context, OBJECT_UAR, sizeof(*uar));
	if (uar == NULL)
		return NULL;
	uar->object.release = release_uar;
	uar->number = FIRST_UAR_NUMBER + index;
	uar->page = PAGE_FIRST_UAR + index;
	context->uar_in_use[index] = true;
	context->uar_uncached[index] = uncached;
	return uar;
}

uint8_t *
uar_find(const struct context *context, uint32_t number)
{
	uint32_t index = number - FIRST_UAR_NUMBER;

	if (index >= UARS_MAX || !context->uar_in_use[index])
		return NULL;
	return context_page(context, PAGE_FIRST_UAR + index);
}

bool
uar_is_uncached(const struct context *context, const uint8_t *page)
{
	size_t index = (page - context_page(context, PAGE_FIRST_UAR)) / context->page_size;

	return context->uar_uncached[index];
}
