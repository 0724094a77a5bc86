/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/cq.h"
#include "device/limits.h"
#include "device/uar.h"
#include "devx/bits.h"
#include "devx/umem.h"
#include "engine/cq.h"
#include "engine/cqe.h"
#include "engine/ring.h"

struct cq_wish {
	struct cq_layout layout;
	struct umem_part entries, record;
	uint32_t uar, eq;
	uint32_t mini_format;
};

static void
take_cq(struct bits in, struct cq_wish *wish)
{
	*wish = (struct cq_wish){
		.entries.number = bits_take(in, CQ_UMEM),
		.entries.offset = bits_take(in, CQ_UMEM_OFFSET),
		.record.number = bits_take(in, CQ_RECORD_UMEM),
		.record.offset = bits_take(in, CQ_RECORD_OFFSET),
		.layout.count = 1U << bits_take(in, CQ_LOG_SIZE),
		.layout.entry_size = CQE_SIZE << bits_take(in, CQ_ENTRY_SIZE),
		.layout.ignore_overrun = bits_take(in, CQ_IGNORE_OVERRUN),
		.layout.compress = bits_take(in, CQ_COMPRESS),
		.layout.enhanced = bits_take(in, CQ_ENHANCED),
		.mini_format = bits_take(in, CQ_MINI_FORMAT_EXT) << bits_width(CQ_MINI_FORMAT) |
			       bits_take(in, CQ_MINI_FORMAT),
		.uar = bits_take(in, CQ_UAR),
		.eq = bits_take(in, CQ_EQ),
	};
	/* The kernel sets both valid bits, and the UMEM decides the page size. */
	bits_take(in, CQ_UMEM_VALID);
	bits_take(in, CQ_RECORD_UMEM_VALID);
	bits_take(in, CQ_LOG_PAGE_SIZE);
}

static enum status
resolve_compression(const struct mailbox *mailbox, struct cq_wish *wish)
{
	static const enum mini_format formats[] = {
		[MINI_FORMAT_HASH] = MINI_HASH,
		[MINI_FORMAT_CHECKSUM] = MINI_CHECKSUM,
		[MINI_FORMAT_FLOW_TAG] = MINI_FLOW_TAG,
		[MINI_FORMAT_CHECKSUM_STRIDE] = MINI_CHECKSUM_STRIDE,
		[MINI_FORMAT_L3_L4] = MINI_L3_L4,
	};
	struct cq_layout *layout = &wish->layout;

	if (layout->enhanced &&
	    (!layout->compress || !nic_has(mailbox->nic, CAP_ENHANCED_COMPRESSION)))
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"the enhanced layout needs compression, and a device that has it");
	if (!layout->compress)
		return STATUS_OK;
	if (wish->mini_format >= ARRAY_SIZE(formats) ||
	    !cq_has_mini_format(mailbox->nic, formats[wish->mini_format]))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device has no mini-CQE format %u", wish->mini_format);
	layout->mini_format = formats[wish->mini_format];
	return STATUS_OK;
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
	status = resolve_compression(mailbox, &wish);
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
