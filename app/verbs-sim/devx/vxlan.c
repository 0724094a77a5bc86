/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/vxlan.h"
#include "devx/objects.h"

/* The place in the NIC's list that holds this port, or NULL. An empty one holds 0. */
static uint16_t *
find_port(struct nic *nic, uint32_t port)
{
	for (size_t i = 0; i < ADDED_VXLAN_PORTS_MAX; i++)
		if (nic->steering.vxlan_ports[i] == port)
			return &nic->steering.vxlan_ports[i];
	return NULL;
}

static void
release_port(struct object *object)
{
	*find_port(object->context->nic, object->number) = 0;
}

/* The kernel adds ports only on a physical function, and each only once (core/lib/vxlan.c). */
enum status
firmware_add_vxlan_port(struct mailbox *mailbox)
{
	uint16_t port = bits_take(mailbox->in, VXLAN_UDP_PORT);
	struct nic *nic = mailbox->nic;
	uint16_t *place = find_port(nic, 0);
	enum status status;

	if (!nic_has(nic, CAP_TUNNEL) || spec_is_behind_switch(&nic->card->spec))
		return firmware_refuse(mailbox, STATUS_BAD_OPCODE,
				       "it needs a physical function with tunnel offloads");
	if (port == 0 || port == VXLAN_PORT || find_port(nic, port) != NULL)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "port %u is 0, or is known already", port);
	if (place == NULL)
		return firmware_refuse(mailbox, STATUS_NO_RESOURCES,
				       "the device knows at most %d ports",
				       ADDED_VXLAN_PORTS_MAX + 1);
	status = firmware_create_as(mailbox, OBJECT_VXLAN_PORT, sizeof(struct object), port);
	if (status != STATUS_OK)
		return status;
	mailbox->object->release = release_port;
	*place = port;
	return STATUS_OK;
}
