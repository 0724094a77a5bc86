/* SPDX-License-Identifier: BSD-3-Clause */

/* Looks at the completions of the receiver's first queue before the driver does. */

#ifndef CHECK_WAITING_H
#define CHECK_WAITING_H

#include "datapath/mlx5/rxq.h"

struct waiting {
	bool packet_session;
	bool error_session;
	bool filler; /* in a full CQE of a multi-packet queue */
};

/* Only for rings=direct on link=eth. */
struct verbs_mlx5_rxq *waiting_queue(void);
struct waiting waiting_completions(void);

/* Ends the check as not applicable unless `compressed`. */
void waiting_applies_if_compressed(bool compressed);

#endif
