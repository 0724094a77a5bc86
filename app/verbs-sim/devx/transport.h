/* SPDX-License-Identifier: BSD-3-Clause */

/* Transport domains, their interfaces for sending (TIS) and receiving (TIR), and tables (RQT). */

#ifndef SIM_DEVX_TRANSPORT_H
#define SIM_DEVX_TRANSPORT_H

#include "devx/objects.h"
#include "devx/prm.h"
#include "queues/tir.h"
#include "steering/rule.h"

struct devx_tir {
	struct object object;
	struct tir tir;
};

enum status firmware_create_domain(struct mailbox *mailbox);
enum status firmware_create_tis(struct mailbox *mailbox);
enum status firmware_query_tis(struct mailbox *mailbox);
/* As a send queue and a TIR have it. */
const void *tis_domain(const struct object *tis);
enum status firmware_create_table(struct mailbox *mailbox);
enum status firmware_modify_table(struct mailbox *mailbox);
enum status firmware_create_tir(struct mailbox *mailbox);

/* The action that forwards to a DevX TIR, or to that of a QP. */
struct rule_action tir_action(struct object *object);

#endif
