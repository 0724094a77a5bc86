/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/edits.h"
#include "device/log.h"
#include "flow/prm/encode.h"

static const uint8_t reformat_kinds[] = {
	[VERBS_DECAP_L3] = PRM_REFORMAT_DECAP_L3,
	[VERBS_ENCAP_L2] = PRM_REFORMAT_ENCAP_L2,
	[VERBS_ENCAP_L3] = PRM_REFORMAT_ENCAP_L3,
};

static int
create_reformat(void *owner, void *object)
{
	const struct verbs_edit_key *key = verbs_cache_key(object);
	const struct verbs_reformat *reformat = key->edit;
	const struct verbs_devx *devx = owner;
	uint8_t command[PRM_REFORMAT_SIZE + VERBS_MAX_ENCAP_HEADER] = {0};

	verbs_prm_set(command, PRM_REFORMAT_KIND, reformat_kinds[reformat->kind]);
	verbs_prm_set(command, PRM_REFORMAT_LENGTH, reformat->length);
	memcpy(&command[PRM_REFORMAT_HEADER_AT], reformat->header, reformat->length);
	return verbs_devx_create(
		devx->port, PRM_ALLOC_PACKET_REFORMAT_CONTEXT, command,
		PRM_REFORMAT_SIZE + RTE_ALIGN(reformat->length, sizeof(rte_be32_t)), object);
}

static int
create_rewrites(void *owner, void *object)
{
	const struct verbs_edit_key *key = verbs_cache_key(object);
	const struct verbs_rewrites *rewrites = key->edit;
	const struct verbs_devx *devx = owner;
	struct {
		uint8_t header[PRM_HEADER_SIZE];
		uint64_t list[VERBS_MAX_REWRITES];
	} command = {0};

	verbs_prm_set(command.header, PRM_REWRITES_TABLE_TYPE,
		      verbs_devx_table_type(key->direction));
	verbs_prm_set(command.header, PRM_REWRITES_COUNT, rewrites->count);
	verbs_prm_encode_rewrites(rewrites, command.list);
	return verbs_devx_create(devx->port, PRM_ALLOC_MODIFY_HEADER_CONTEXT, (uint8_t *)&command,
				 PRM_HEADER_SIZE + rewrites->count * sizeof(command.list[0]),
				 object);
}

static void
destroy(void *owner, void *object)
{
	struct verbs_devx_object *edit = object;

	verbs_devx_discard(owner, &edit->obj);
}

static const struct verbs_cache_kind reformat_kind = {
	.size = sizeof(struct verbs_devx_object),
	.create = create_reformat,
	.destroy = destroy,
};

static const struct verbs_cache_kind rewrites_kind = {
	.size = sizeof(struct verbs_devx_object),
	.create = create_rewrites,
	.destroy = destroy,
};

void
verbs_devx_edits_open(struct verbs_devx *devx)
{
	devx->reformats = (struct verbs_cache){.kind = &reformat_kind, .owner = devx};
	devx->rewrites = (struct verbs_cache){.kind = &rewrites_kind, .owner = devx};
}

int
verbs_devx_edits_get(struct verbs_devx *devx, enum verbs_flow_direction direction,
		     const struct verbs_flow_actions *actions, struct verbs_devx_edits *edits)
{
	const struct verbs_edit_key reformat = {.edit = actions->reformat, .direction = direction};
	const struct verbs_edit_key rewrites = {.edit = actions->rewrites, .direction = direction};

	if (actions->reformat != NULL && actions->reformat->kind != VERBS_DECAP_L2) {
		edits->reformat = verbs_cache_get(&devx->reformats, &reformat, sizeof(reformat));
		if (edits->reformat == NULL)
			return verbs_errno();
	}
	if (actions->rewrites != NULL) {
		edits->rewrites = verbs_cache_get(&devx->rewrites, &rewrites, sizeof(rewrites));
		if (edits->rewrites == NULL)
			return verbs_errno();
	}
	return 0;
}

void
verbs_devx_edits_put(struct verbs_devx_edits *edits)
{
	verbs_cache_put(edits->reformat);
	verbs_cache_put(edits->rewrites);
	*edits = (struct verbs_devx_edits){0};
}
