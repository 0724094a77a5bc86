/* SPDX-License-Identifier: BSD-3-Clause */

/* link=ud: Ethernet frames in UD datagrams, among the ports that have joined a multicast group. */

#ifndef VERBS_UD_LINK_H
#define VERBS_UD_LINK_H

#include "queue/link.h"

extern const struct verbs_link verbs_ud_link;

#endif
