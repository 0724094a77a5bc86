/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/cq.h"
#include "device/limits.h"
#include "device/uar.h"
#include "devx/bits.h"
#include "devx/umem.h"
#include "engine/cq.h"
#include "engine/cqe.h"
#include "engine/ring.h"

enum {
	CQ = WITHIN(0x80),
	CQ_RECORD_UMEM_VALID = CQ + BITS(0x06, 1),
	CQ_ENTRY_SIZE = CQ + BITS(0x0a, 1), /* the low bit: the other sizes have padding */
	CQ_IGNORE_OVERRUN = CQ + BITS(0x0e, 1),
	CQ_COMPRESS = CQ + BITS(0x11, 1),
	CQ_RECORD_UMEM = CQ + BITS(0x20, 32),
	CQ_LOG_SIZE = CQ + BITS(0x63, 5),
	CQ_UAR = CQ + BITS(0x68, 24),
	CQ_EQ = CQ + BITS(0xb8, 8),
	CQ_LOG_PAGE_SIZE = CQ + BITS(0xc3, 5),
	CQ_RECORD_OFFSET = CQ + BITS(0x1c0, 64),
	CQ_UMEM_OFFSET = BITS(0x280, 64),
	CQ_UMEM = BITS(0x2c0, 32),
	CQ_UMEM_VALID = BITS(0x2e0, 1),
};

struct cq_wish {
	struct cq_layout layout;
	struct umem_part entries, record;
	uint32_t uar, eq;
};

static void
take_cq(struct bits in, struct cq_wish *wish)
{
	*wish = (struct cq_wish){
		.entries = {bits_take(in, CQ_UMEM), .offset = bits_take(in, CQ_UMEM_OFFSET)},
		.record = {bits_take(in, CQ_RECORD_UMEM),
			   .offset = bits_take(in, CQ_RECORD_OFFSET)},
		.layout = {.count = 1U << bits_take(in, CQ_LOG_SIZE),
			   .entry_size = CQE_SIZE << bits_take(in, CQ_ENTRY_SIZE),
			   .ignore_overrun = bits_take(in, CQ_IGNORE_OVERRUN),
			   .compress = bits_take(in, CQ_COMPRESS)},
		.uar = bits_take(in, CQ_UAR),
		.eq = bits_take(in, CQ_EQ),
	};
	/* The kernel sets both valid bits, and the UMEM decides the page size. */
	bits_take(in, CQ_UMEM_VALID);
	bits_take(in, CQ_RECORD_UMEM_VALID);
	bits_take(in, CQ_LOG_PAGE_SIZE);
}

/* Completes the layout from the objects that the wish names. */
static enum status
resolve_cq(const struct mailbox *mailbox, struct cq_wish *wish)
{
	struct cq_layout *layout = &wish->layout;

	if (layout->count > CQ_ENTRIES_MAX)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "a CQ has at most %u entries",
				       CQ_ENTRIES_MAX);
	if (layout->compress && !cq_can_compress(mailbox->nic, layout->entry_size))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not compress %u-byte CQEs",
				       layout->entry_size);
	layout->uar = uar_find(mailbox->context, wish->uar);
	if (layout->uar == NULL || wish->eq - FIRST_EQ_NUMBER >= COMPLETION_VECTORS)
		return firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
				       "this context lacks UAR 0x%x or EQ 0x%x", wish->uar,
				       wish->eq);
	if (!umem_resolve(mailbox, &wish->entries, (uint64_t)layout->count * layout->entry_size,
			  CQE_SIZE, true) ||
	    !umem_resolve(mailbox, &wish->record, RECORD_SIZE, RECORD_SIZE, false))
		return STATUS_BAD_RESOURCE;
	layout->entries = wish->entries.address;
	layout->record = wish->record.address;
	return firmware_check_rest(mailbox);
}

enum status
firmware_create_cq(struct mailbox *mailbox)
{
	struct cq_wish wish;
	enum status status;
	struct cq *cq;

	take_cq(mailbox->in, &wish);
	status = resolve_cq(mailbox, &wish);
	if (status != STATUS_OK)
		return status;
	cq = cq_create(mailbox->context, OBJECT_DEVX_CQ, &wish.layout);
	if (cq == NULL)
		return STATUS_NO_RESOURCES;
	object_use(&cq->object, wish.entries.umem);
	object_use(&cq->object, wish.record.umem);
	mailbox->object = &cq->object;
	return STATUS_OK;
}
