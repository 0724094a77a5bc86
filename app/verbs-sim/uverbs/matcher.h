/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow matchers and their rules, on the root table for receiving. These need no DevX context. */

#ifndef SIM_UVERBS_MATCHER_H
#define SIM_UVERBS_MATCHER_H

#include "uverbs/request.h"

int create_matcher(const struct request *request);
int destroy_matcher(const struct request *request);
int create_matcher_flow(const struct request *request);

#endif
