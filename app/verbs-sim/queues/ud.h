/* SPDX-License-Identifier: BSD-3-Clause */

/* What sets an unreliable datagram (UD) QP apart from a raw-packet one. */

#ifndef SIM_QUEUES_UD_H
#define SIM_QUEUES_UD_H

#include "queues/qp.h"

/* qp_modify() for a UD QP. */
int ud_modify(struct qp *qp, const struct qp_move *move);

/* Ends the multicast memberships of a QP that the kernel destroys. */
void ud_leave_groups(struct qp *qp);

#endif
