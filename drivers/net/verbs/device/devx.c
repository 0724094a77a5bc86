/* SPDX-License-Identifier: BSD-3-Clause */

#include "device/devx.h"
#include "device/destroy.h"
#include "device/log.h"
#include "device/port.h"

int
verbs_firmware_query_page(const struct verbs_port *port, uint32_t page, void *start, size_t size)
{
	uint8_t reply[PRM_HEADER_SIZE + PRM_CAP_PAGE_SIZE] = {0};
	uint8_t command[PRM_HEADER_SIZE] = {0};
	int ret;

	verbs_prm_set(command, PRM_OPCODE, PRM_QUERY_HCA_CAP);
	verbs_prm_set(command, PRM_MODIFIER, page << 1 | PRM_CAP_CURRENT);
	ret = mlx5dv_devx_general_cmd(port->device->context, command, sizeof(command), reply,
				      sizeof(reply));
	memcpy(start, &reply[PRM_HEADER_SIZE], size);
	return verbs_negative(ret);
}

void
verbs_firmware_query(struct verbs_port *port)
{
	struct verbs_firmware firmware = {.known = true};

	if (!mlx5dv_is_supported(port->device->context->device))
		return;
	if (verbs_firmware_query_page(port, PRM_PAGE_GENERAL, firmware.general,
				      sizeof(firmware.general)) != 0)
		return;
	if (verbs_firmware_query_page(port, PRM_PAGE_ETHERNET, firmware.ethernet,
				      sizeof(firmware.ethernet)) == 0)
		port->firmware = firmware;
}

/* Kernels differ in the errno that they give for a status, so it is the status that counts. */
static int
failure(const struct verbs_port *port, uint32_t opcode, const uint8_t *reply, int error)
{
	const uint32_t status = verbs_prm_get(reply, PRM_STATUS);

	/* Failed firmware has a status of the kernel's making. */
	if (status == 0 || error == -EIO || error == -ENOLINK)
		return error;
	verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
		  "firmware refuses command 0x%x with status 0x%x and syndrome 0x%x", opcode,
		  status, verbs_prm_get(reply, PRM_SYNDROME));
	if (status == PRM_STATUS_EXCEEDS_LIMIT || status == PRM_STATUS_NO_RESOURCES)
		return -ENOSPC;
	return -EREMOTEIO;
}

static uint32_t
number_field_of(uint32_t opcode)
{
	switch (opcode) {
	case PRM_ALLOC_FLOW_COUNTER:
	case PRM_ALLOC_PACKET_REFORMAT_CONTEXT:
	case PRM_ALLOC_MODIFY_HEADER_CONTEXT:
		return PRM_WIDE_OBJECT;
	default:
		return PRM_OBJECT;
	}
}

int
verbs_devx_create(const struct verbs_port *port, uint32_t opcode, uint8_t *command, size_t size,
		  struct verbs_devx_object *object)
{
	uint8_t reply[PRM_HEADER_SIZE] = {0};

	verbs_prm_set(command, PRM_OPCODE, opcode);
	object->obj =
		mlx5dv_devx_obj_create(port->device->context, command, size, reply, sizeof(reply));
	if (object->obj == NULL)
		return failure(port, opcode, reply, verbs_errno());
	object->number = verbs_prm_get(reply, number_field_of(opcode));
	return 0;
}

int
verbs_devx_modify(const struct verbs_port *port, struct mlx5dv_devx_obj *obj, uint32_t opcode,
		  uint8_t *command, size_t size)
{
	uint8_t reply[PRM_HEADER_SIZE] = {0};
	int ret;

	verbs_prm_set(command, PRM_OPCODE, opcode);
	ret = mlx5dv_devx_obj_modify(obj, command, size, reply, sizeof(reply));
	return ret != 0 ? failure(port, opcode, reply, verbs_negative(ret)) : 0;
}

int
verbs_devx_query(const struct verbs_port *port, struct mlx5dv_devx_obj *obj, uint32_t opcode,
		 uint8_t *command, size_t size, void *reply, size_t reply_size)
{
	int ret;

	memset(reply, 0, PRM_HEADER_SIZE);
	verbs_prm_set(command, PRM_OPCODE, opcode);
	ret = mlx5dv_devx_obj_query(obj, command, size, reply, reply_size);
	return ret != 0 ? failure(port, opcode, reply, verbs_negative(ret)) : 0;
}

int
verbs_devx_destructor(void *obj)
{
	return mlx5dv_devx_obj_destroy(obj);
}

int
verbs_devx_destroy(struct mlx5dv_devx_obj **obj)
{
	const int ret = verbs_destroy(verbs_devx_destructor, *obj);

	if (ret == 0)
		*obj = NULL;
	return ret;
}
