/* SPDX-License-Identifier: BSD-3-Clause */

/* The installer that puts flows into the root through mlx5dv's matchers. */

#ifndef VERBS_FLOW_DEVX_INSTALLER_H
#define VERBS_FLOW_DEVX_INSTALLER_H

#include "flow/devx/devx.h"
#include "flow/root/installer.h"

struct verbs_devx_installer {
	struct verbs_installer base;
	struct verbs_devx *devx;
	struct verbs_cache matchers;
};

void verbs_devx_installer_init(struct verbs_devx_installer *installer, struct verbs_devx *devx);

#endif
