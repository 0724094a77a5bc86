/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/prm/caps.h"

int
verbs_prm_query_caps(const struct verbs_port *port, struct verbs_prm_caps *caps)
{
	uint8_t page[PRM_CAP_TX_TABLES_AT + PRM_CAP_TABLES_SIZE];
	int ret;

	if (!port->firmware.known)
		return -ENOTSUP;
	ret = verbs_firmware_query_page(port, PRM_PAGE_FLOW_TABLE, page, sizeof(page));
	if (ret != 0)
		return ret;
	caps->firmware = &port->firmware;
	memcpy(caps->flow, page, sizeof(caps->flow));
	memcpy(caps->tables[VERBS_FLOW_INGRESS], &page[PRM_CAP_RX_TABLES_AT], PRM_CAP_TABLES_SIZE);
	memcpy(caps->tables[VERBS_FLOW_EGRESS], &page[PRM_CAP_TX_TABLES_AT], PRM_CAP_TABLES_SIZE);
	return 0;
}
