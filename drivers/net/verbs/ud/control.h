/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends the protocol's control messages, through a QP of their own. */

#ifndef VERBS_UD_CONTROL_H
#define VERBS_UD_CONTROL_H

#include "ud/state.h"

int verbs_ud_control_open(struct verbs_port *port);
void verbs_ud_control_close(struct verbs_ud *ud);

/* Sends a message if it can. The protocol bears the loss of any. Needs the port's lock. */
void verbs_ud_send_message(struct verbs_port *port, const struct verbs_ud_peer *peer,
			   enum verbs_ud_message_kind kind);

#endif
