/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdarg.h>
#include <stdio.h>

#include "devx/mailbox.h"

enum status
firmware_refuse(const struct mailbox *mailbox, enum status status, const char *format, ...)
{
	va_list arguments;
	char reason[256];

	va_start(arguments, format);
	(void)vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	report("%s: firmware refuses %s: %s", mailbox->nic->card->spec.name, mailbox->name, reason);
	return status;
}

enum status
firmware_check_size(const struct mailbox *mailbox, size_t size)
{
	if (mailbox->in.size < size)
		return firmware_refuse(mailbox, STATUS_SHORT_INPUT, "it needs %zu bytes", size);
	return STATUS_OK;
}

enum status
firmware_check_rest(const struct mailbox *mailbox)
{
	long position = bits_first_set(mailbox->in);

	if (position >= 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "the field at bit 0x%lx is not simulated", position);
	return STATUS_OK;
}
