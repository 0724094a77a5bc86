/* SPDX-License-Identifier: BSD-3-Clause */

/* There are two calls that put a flow into the kernel's tables. An *installer* uses one of them. */

#ifndef VERBS_FLOW_ROOT_INSTALLER_H
#define VERBS_FLOW_ROOT_INSTALLER_H

#include "flow/root/kernel_flow.h"

/* Those that return an int return a negative errno. */
struct verbs_installer {
	size_t parts_size; /* of what it keeps with each flow */
	/* Gets what the flow will refer to. release() follows, also after a failure. */
	int (*acquire)(struct verbs_installer *installer, struct verbs_kernel_flow *flow);
	void (*release)(struct verbs_installer *installer, struct verbs_kernel_flow *flow);
	/* These set and clear the flow's `flow`. */
	int (*put_in)(struct verbs_installer *installer, struct verbs_kernel_flow *flow);
	int (*take_out)(struct verbs_installer *installer, struct verbs_kernel_flow *flow);
};

#endif
