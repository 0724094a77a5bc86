/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "device/log.h"
#include "flow/prm/caps.h"

struct reply {
	uint8_t header[PRM_HEADER_SIZE];
	uint8_t page[PRM_CAP_PAGE_SIZE];
};

static int
query_page(struct ibv_context *context, uint32_t page, struct reply *reply)
{
	uint8_t command[PRM_HEADER_SIZE] = {0};

	memset(reply, 0, sizeof(*reply));
	verbs_prm_set(command, PRM_OPCODE, PRM_QUERY_HCA_CAP);
	verbs_prm_set(command, PRM_MODIFIER, page << 1 | PRM_CAP_CURRENT);
	return verbs_negative(
		mlx5dv_devx_general_cmd(context, command, sizeof(command), reply, sizeof(*reply)));
}

int
verbs_prm_query_caps(struct ibv_context *context, struct verbs_prm_caps *caps)
{
	struct reply reply;
	int ret;

	ret = query_page(context, PRM_PAGE_GENERAL, &reply);
	if (ret != 0)
		return ret;
	memcpy(caps->general, reply.page, sizeof(caps->general));

	ret = query_page(context, PRM_PAGE_ETHERNET, &reply);
	if (ret != 0)
		return ret;
	memcpy(caps->ethernet, reply.page, sizeof(caps->ethernet));

	ret = query_page(context, PRM_PAGE_FLOW_TABLE, &reply);
	if (ret != 0)
		return ret;
	memcpy(caps->flow, reply.page, sizeof(caps->flow));
	memcpy(caps->tables[VERBS_FLOW_INGRESS], &reply.page[PRM_CAP_RX_TABLES_AT],
	       PRM_CAP_TABLES_SIZE);
	memcpy(caps->tables[VERBS_FLOW_EGRESS], &reply.page[PRM_CAP_TX_TABLES_AT],
	       PRM_CAP_TABLES_SIZE);
	return 0;
}
