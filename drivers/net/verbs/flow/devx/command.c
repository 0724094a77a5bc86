/* SPDX-License-Identifier: BSD-3-Clause */

/* Passes commands to firmware. */

#include "device/log.h"
#include "flow/devx/devx.h"

/* Kernels differ in the errno that they give for a status, so it is the status that counts. */
static int
failure(const struct verbs_devx *devx, uint32_t opcode, const uint8_t *reply, int error)
{
	const uint32_t status = verbs_prm_get(reply, PRM_STATUS);

	/* Failed firmware has a status of the kernel's making. */
	if (status == 0 || error == -EIO || error == -ENOLINK)
		return error;
	verbs_log(VERBS_LOG_FLOW, RTE_LOG_NOTICE, devx->port->name,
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
verbs_devx_create(struct verbs_devx *devx, uint32_t opcode, uint8_t *command, size_t size,
		  struct verbs_devx_object *object)
{
	uint8_t reply[PRM_HEADER_SIZE] = {0};

	verbs_prm_set(command, PRM_OPCODE, opcode);
	object->obj = mlx5dv_devx_obj_create(devx->port->device->context, command, size, reply,
					     sizeof(reply));
	if (object->obj == NULL)
		return failure(devx, opcode, reply, verbs_errno());
	object->number = verbs_prm_get(reply, number_field_of(opcode));
	return 0;
}

int
verbs_devx_modify(struct verbs_devx *devx, struct mlx5dv_devx_obj *obj, uint32_t opcode,
		  uint8_t *command, size_t size)
{
	uint8_t reply[PRM_HEADER_SIZE] = {0};
	int ret;

	verbs_prm_set(command, PRM_OPCODE, opcode);
	ret = mlx5dv_devx_obj_modify(obj, command, size, reply, sizeof(reply));
	return ret != 0 ? failure(devx, opcode, reply, verbs_negative(ret)) : 0;
}

int
verbs_devx_query(struct verbs_devx *devx, struct mlx5dv_devx_obj *obj, uint32_t opcode,
		 uint8_t *command, size_t size, void *reply, size_t reply_size)
{
	int ret;

	memset(reply, 0, PRM_HEADER_SIZE);
	verbs_prm_set(command, PRM_OPCODE, opcode);
	ret = mlx5dv_devx_obj_query(obj, command, size, reply, reply_size);
	return ret != 0 ? failure(devx, opcode, reply, verbs_negative(ret)) : 0;
}

static int
destroy_object(void *obj)
{
	return mlx5dv_devx_obj_destroy(obj);
}

int
verbs_devx_destroy(struct mlx5dv_devx_obj **obj)
{
	const int ret = verbs_destroy(destroy_object, *obj);

	if (ret == 0)
		*obj = NULL;
	return ret;
}

void
verbs_devx_discard(struct verbs_devx *devx, struct mlx5dv_devx_obj **obj)
{
	verbs_discard(&devx->leftovers, destroy_object, *obj);
	*obj = NULL;
}
