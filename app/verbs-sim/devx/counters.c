/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/counters.h"
#include "devx/bits.h"

enum status
firmware_create_queue_counter(struct mailbox *mailbox)
{
	const uint32_t number_max = bits_max(RQ_COUNTER);
	enum status status;
	uint32_t number = 1;

	/* Its number has to fit where an RQ names it, and 0 stands for none. */
	while (firmware_lookup(mailbox->context, OBJECT_QUEUE_COUNTER, number) != NULL)
		number++;
	if (number > number_max)
		return firmware_refuse(mailbox, STATUS_NO_RESOURCES, "all %u are in use",
				       number_max);
	status = firmware_create(mailbox, OBJECT_QUEUE_COUNTER, sizeof(struct devx_counter));
	if (status == STATUS_OK)
		((struct numbered *)mailbox->object)->number = number;
	return status;
}

enum status
firmware_query_queue_counter(struct mailbox *mailbox)
{
	struct devx_counter *counter = (struct devx_counter *)mailbox->object;
	bool clear = bits_take(mailbox->in, QUERY_CLEAR);
	enum status status = firmware_check_rest(mailbox);

	if (status != STATUS_OK)
		return status;
	bits_set(mailbox->out, REPLY_OUT_OF_BUFFER, counter->out_of_buffer);
	if (clear)
		counter->out_of_buffer = 0;
	return STATUS_OK;
}

enum status
firmware_create_flow_counter(struct mailbox *mailbox)
{
	return firmware_create(mailbox, OBJECT_DEVX_COUNTER, sizeof(struct devx_flow_counter));
}

enum status
firmware_query_flow_counter(struct mailbox *mailbox)
{
	struct flow_counter *counter = &((struct devx_flow_counter *)mailbox->object)->counter;
	bool clear = bits_take(mailbox->in, QUERY_CLEAR);
	enum status status = firmware_check_rest(mailbox);

	if (status != STATUS_OK)
		return status;
	bits_set(mailbox->out, REPLY_PACKETS, counter->packets);
	bits_set(mailbox->out, REPLY_OCTETS, counter->bytes);
	if (clear)
		*counter = (struct flow_counter){0};
	return STATUS_OK;
}
