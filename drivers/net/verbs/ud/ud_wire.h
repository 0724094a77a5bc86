/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The wire format of link=ud, which doc/ud.md describes. Released versions never change.
 *
 * Every datagram is a SEND with immediate data, the tag. Its payload is an Ethernet frame as it
 * lies in the mbuf, or a notice.
 */

#ifndef VERBS_UD_WIRE_H
#define VERBS_UD_WIRE_H

#include <rte_byteorder.h>

#define VERBS_UD_QKEY 0x01234567 /* what librdmacm gives every group */
#define VERBS_UD_GROUP_QP 0xffffff
#define VERBS_UD_GRH 40 /* bytes that the device puts before the payload */
#define VERBS_UD_MAX_QUEUES 64

/* In the tag, which is big-endian on the wire. */
#define VERBS_UD_VERSION_MASK 0xf0000000
#define VERBS_UD_VERSION 0x10000000
#define VERBS_UD_NOTICE 0x08000000     /* the payload is a notice */
#define VERBS_UD_SEVERAL 0x04000000    /* the sender has several Rx queues */
#define VERBS_UD_EPOCH_MASK 0x03000000 /* advances whenever their numbers change */
#define VERBS_UD_EPOCH_SHIFT 24
#define VERBS_UD_QP_MASK 0x00ffffff /* of the sender's first Rx queue; 0 if it has none */

enum verbs_ud_notice_kind {
	VERBS_UD_HELLO = 1, /* forget what you have learned of my address */
	VERBS_UD_ASK = 2,   /* list your queues */
	VERBS_UD_QUEUES = 3,
};

/* Only `count` numbers are sent. */
struct verbs_ud_notice {
	uint8_t kind, count, reserved[2];
	rte_be32_t qps[VERBS_UD_MAX_QUEUES];
};

#define VERBS_UD_NOTICE_SIZE(count)                                                                \
	(offsetof(struct verbs_ud_notice, qps) + (count) * sizeof(rte_be32_t))

#endif
