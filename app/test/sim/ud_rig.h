/* SPDX-License-Identifier: BSD-3-Clause */

/* A UD QP built from plain libibverbs calls, on a stepped simulator. */

#ifndef TEST_UD_RIG_H
#define TEST_UD_RIG_H

#include "rig.h"

#define QKEY 0x1234
#define GRH 40
#define UD_BUFFER 8192

struct ud_options {
	bool shared; /* with an SRQ */
	bool channel;
	uint32_t create_flags;
};

struct ud_port {
	struct verbs_sim_nic *nic;
	struct ibv_context *context;
	struct ibv_port_attr port;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	uint8_t (*buffers)[UD_BUFFER]; /* RING to receive into, then one to send from */
	struct ibv_comp_channel *channel;
	struct ibv_cq *rx_cq, *tx_cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
};

void ud_open(struct ud_port *port, const char *nic, struct ud_options options);
void ud_close(struct ud_port *port);

/* One more QP on the port's CQs and SRQ, ready to send. */
struct ibv_qp *ud_create_qp(struct ud_port *port, uint32_t create_flags);
int ud_move(struct ibv_qp *qp, enum ibv_qp_state state);

/* Posts one buffer, whose index is its wr_id. */
void ud_post(struct ud_port *port, unsigned int index, uint32_t length);

/* From one port to another; a negative GID index means no GRH. */
struct ibv_ah *ud_address(struct ud_port *from, const struct ud_port *to, int gid_index);

/* A signalled send of the send buffer's first bytes. */
struct ibv_send_wr ud_request(struct ibv_ah *ah, uint32_t qp_number);
void ud_submit(struct ud_port *port, struct ibv_send_wr request, uint32_t length);

/* Submits, steps, and expects a good completion. */
void ud_send(struct ud_port *port, struct ibv_send_wr request, uint32_t length);

/* The next completion, which must be there with this status. */
struct ibv_wc ud_expect(struct ibv_cq *cq, enum ibv_wc_status status);
void ud_expect_none(struct ibv_cq *cq);

#endif
