/* SPDX-License-Identifier: BSD-3-Clause */

/* Requirements on what an mbuf's fields say of its frame. Whatever is wrong ends the check. */

#ifndef CHECK_FIELDS_H
#define CHECK_FIELDS_H

#include "rig.h"

/* These two are for TCP and UDP. */
void require_type(const struct rte_mbuf *packet, const struct shape *shape);
void require_verdict(const struct rte_mbuf *packet, const struct shape *shape);

/* Expects a frame that was sent with this shape, less its tag. The caller frees it. */
struct rte_mbuf *expect_stripped(struct shape shape);

#endif
