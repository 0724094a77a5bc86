/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>

#include "device/memory.h"
#include "devx/mkey.h"
#include "devx/objects.h"

/* A list has room for a multiple of this many parts. */
#define LIST_ALIGNMENT 4

/* A part of a memory region, under addresses of its own. */
struct window {
	struct object *pd;
	uint8_t variant;
	bool writable;
	struct span addresses;
	uint32_t region_key;
	uint64_t region_address;
};

struct mkey {
	struct object object;
	struct window window;
};

enum status
firmware_create_mkey(struct mailbox *mailbox)
{
	struct bits in = mailbox->in;
	struct window window = {
		.variant = bits_take(in, MKEY_VARIANT),
		.writable = bits_take(in, MKEY_LOCAL_WRITE),
		.addresses.start = bits_take(in, MKEY_START),
		.addresses.length = bits_take(in, MKEY_LENGTH),
		.region_key = bits_take(in, KLM_KEY),
		.region_address = bits_take(in, KLM_ADDRESS),
	};
	enum status status;

	bits_take(in, MKEY_LOCAL_READ);
	if (bits_take(in, MKEY_ACCESS_MODE) != ACCESS_MODE_KLM ||
	    bits_take(in, MKEY_QP) != bits_max(MKEY_QP) ||
	    bits_take(in, MKEY_LIST_ROOM) != LIST_ALIGNMENT ||
	    bits_take(in, MKEY_LIST_SIZE) != LIST_ALIGNMENT ||
	    bits_take(in, KLM_LENGTH) != window.addresses.length)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "only a key for one part of another key is simulated");
	window.pd = firmware_find(mailbox, OBJECT_PD, bits_take(in, MKEY_PD));
	if (window.pd == NULL)
		return STATUS_BAD_RESOURCE;
	status = firmware_create(mailbox, OBJECT_MKEY, sizeof(struct mkey));
	if (status != STATUS_OK)
		return status;
	((struct mkey *)mailbox->object)->window = window;
	object_use(mailbox->object, window.pd);
	return STATUS_OK;
}

uint8_t *
mkey_translate(const struct mailbox *mailbox, uint32_t key, uint64_t address, uint32_t length)
{
	const struct mkey *mkey =
		firmware_find(mailbox, OBJECT_MKEY, key >> bits_width(MKEY_VARIANT));
	uint8_t *memory = NULL;
	const char *problem;
	uint64_t offset;

	if (mkey == NULL)
		return NULL;
	offset = address - mkey->window.addresses.start;
	if ((uint8_t)key != mkey->window.variant || !mkey->window.writable)
		problem = "has another low byte, or does not let the device write";
	else if (offset > mkey->window.addresses.length ||
		 length > mkey->window.addresses.length - offset)
		problem = "does not cover them";
	else
		memory =
			key_translate(mkey->window.pd, mkey->window.region_key,
				      mkey->window.region_address + offset, length, true, &problem);
	if (memory == NULL)
		firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
				"it names %u bytes at 0x%" PRIx64 ", and their key %s", length,
				address, problem);
	return memory;
}
