/* SPDX-License-Identifier: BSD-3-Clause */

/* QPs: raw-packet and UD ones with rings of their own, and hash QPs over an indirection table. */

#ifndef SIM_UVERBS_QP_H
#define SIM_UVERBS_QP_H

#include "uverbs/request.h"

int create_qp(const struct request *request);
int modify_qp(const struct request *request);
int query_qp(const struct request *request);
int destroy_qp(const struct request *request);

#endif
