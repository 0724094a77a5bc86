/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The port's thread: it learns from the mailboxes, ages the tables and keeps the port in its
 * group. All that can block happens there. A burst may not wake it, so it looks at every tick.
 */

#ifndef VERBS_UD_THREAD_H
#define VERBS_UD_THREAD_H

#include "ud/state.h"

int verbs_ud_start_thread(struct verbs_port *port);
/* Does nothing unless the thread runs. The caller must not hold the port's lock. */
void verbs_ud_stop_thread(struct verbs_ud *ud);

#endif
