/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/flow.h"

const struct rte_flow_ops verbs_flow_ops = {
	.validate = verbs_flow_validate,
	.create = verbs_flow_create,
	.destroy = verbs_flow_destroy,
	.flush = verbs_flow_flush,
	.query = verbs_flow_query,
	.isolate = verbs_flow_isolate,
};
