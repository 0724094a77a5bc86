/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The wire format of link=ud, which doc/ud.md describes. Released versions never change.
 *
 * Every datagram is a SEND with immediate data, the *tag*, and has the Q_Key VERBS_UD_QKEY. Its
 * payload is an Ethernet frame as it lies in the mbuf, or a control message.
 */

#ifndef VERBS_UD_WIRE_H
#define VERBS_UD_WIRE_H

#include <stddef.h>

#include <rte_byteorder.h>

#include "obj/qp.h"

#define VERBS_UD_GROUP_QP 0xffffff
/* Room for a global route header, which the device puts before the payload. */
#define VERBS_UD_GRH 40
#define VERBS_UD_MAX_QUEUES 64

/* In the tag, which is big-endian on the wire. */
#define VERBS_UD_VERSION_MASK 0xf0000000
#define VERBS_UD_VERSION 0x10000000
#define VERBS_UD_CONTROL 0x08000000    /* the payload is a control message */
#define VERBS_UD_SEVERAL 0x04000000    /* the sender has several Rx queues */
#define VERBS_UD_EPOCH_MASK 0x03000000 /* advances whenever their numbers change */
#define VERBS_UD_EPOCH_SHIFT 24
#define VERBS_UD_QP_MASK 0x00ffffff /* of the sender's first Rx queue; 0 if it has none */

enum verbs_ud_message_kind {
	VERBS_UD_HELLO = 1,  /* forget what you have learned of my address */
	VERBS_UD_ASK = 2,    /* list your queues */
	VERBS_UD_QUEUES = 3, /* the answer */
};

/* A control message. Only `count` QP numbers are sent. */
struct verbs_ud_message {
	uint8_t kind;
	uint8_t count;
	uint8_t reserved[2];
	rte_be32_t qps[VERBS_UD_MAX_QUEUES];
};

static inline size_t
verbs_ud_message_size(uint8_t count)
{
	return offsetof(struct verbs_ud_message, qps) + count * sizeof(rte_be32_t);
}

#endif
