/* SPDX-License-Identifier: BSD-3-Clause */

/* Steering anchors: tables of the kernel's, by which a DevX entry can lead back into the root. */

#ifndef SIM_UVERBS_ANCHOR_H
#define SIM_UVERBS_ANCHOR_H

#include "uverbs/request.h"

/* Refuses as a kernel does that is too old for them, or whose firmware is. */
int admit_anchor(const struct request *request);

int create_anchor(const struct request *request);
int destroy_anchor(const struct request *request);

#endif
