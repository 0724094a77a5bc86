/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "ud_rig.h"

#define MEMORY_SIZE ((size_t)(RING + 1) * UD_BUFFER)

int
ud_move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	static const int masks[IBV_QPS_UNKNOWN] = {[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX |
								    IBV_QP_PORT | IBV_QP_QKEY,
						   [IBV_QPS_RTS] = IBV_QP_SQ_PSN};

	return ibv_modify_qp(qp,
			     &(struct ibv_qp_attr){.qp_state = state, .qkey = QKEY, .port_num = 1},
			     IBV_QP_STATE | masks[state]);
}

struct ibv_qp *
ud_create_qp(struct ud_port *port, uint32_t create_flags)
{
	struct ibv_qp_init_attr_ex attributes = {.send_cq = port->tx_cq,
						 .recv_cq = port->rx_cq,
						 .srq = port->srq,
						 .cap = {RING, RING, 2, 1, 128},
						 .qp_type = IBV_QPT_UD,
						 .comp_mask = IBV_QP_INIT_ATTR_PD |
							      IBV_QP_INIT_ATTR_CREATE_FLAGS,
						 .pd = port->pd,
						 .create_flags = create_flags};
	struct ibv_qp *qp = ibv_create_qp_ex(port->context, &attributes);

	assert_non_null(qp);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		assert_int_equal(ud_move(qp, state), 0);
	return qp;
}

void
ud_open(struct ud_port *port, const char *nic, struct ud_options options)
{
	verbs_sim_set_stepped(true);
	*port = (struct ud_port){.nic = verbs_sim_nic(nic), .context = open_device(nic)};
	assert_int_equal(ibv_query_port(port->context, 1, &port->port), 0);
	port->pd = ibv_alloc_pd(port->context);
	port->buffers = calloc(1, MEMORY_SIZE);
	for (size_t i = 0; i < UD_BUFFER; i++)
		port->buffers[RING][i] = i * 7 + 1;
	port->mr = ibv_reg_mr(port->pd, port->buffers, MEMORY_SIZE, IBV_ACCESS_LOCAL_WRITE);
	assert_non_null(port->mr);
	if (options.channel)
		port->channel = ibv_create_comp_channel(port->context);
	port->rx_cq = ibv_create_cq(port->context, RING, NULL, port->channel, 0);
	port->tx_cq = ibv_create_cq(port->context, RING, NULL, NULL, 0);
	if (options.shared) {
		port->srq =
			ibv_create_srq(port->pd, &(struct ibv_srq_init_attr){.attr = {4, 1, 0}});
		assert_non_null(port->srq);
	}
	port->qp = ud_create_qp(port, options.create_flags);
}

void
ud_close(struct ud_port *port)
{
	assert_int_equal(ibv_destroy_qp(port->qp), 0);
	if (port->srq != NULL)
		assert_int_equal(ibv_destroy_srq(port->srq), 0);
	assert_int_equal(ibv_destroy_cq(port->rx_cq), 0);
	assert_int_equal(ibv_destroy_cq(port->tx_cq), 0);
	if (port->channel != NULL)
		assert_int_equal(ibv_destroy_comp_channel(port->channel), 0);
	assert_int_equal(ibv_dereg_mr(port->mr), 0);
	assert_int_equal(ibv_dealloc_pd(port->pd), 0);
	assert_int_equal(ibv_close_device(port->context), 0);
	free(port->buffers);
	assert_int_equal(verbs_sim_take_violations(), 0);
	assert_int_equal(verbs_sim_counter(port->nic, "calls-unknown"), 0);
}

void
ud_post(struct ud_port *port, unsigned int index, uint32_t length)
{
	struct ibv_sge buffer = {(uintptr_t)port->buffers[index], length, port->mr->lkey};
	struct ibv_recv_wr request = {.wr_id = index, .sg_list = &buffer, .num_sge = 1}, *bad;

	assert_int_equal(port->srq != NULL ? ibv_post_srq_recv(port->srq, &request, &bad)
					   : ibv_post_recv(port->qp, &request, &bad),
			 0);
}

struct ibv_ah *
ud_address(struct ud_port *from, const struct ud_port *to, int gid_index)
{
	struct ibv_ah_attr attributes = {.dlid = to->port.lid, .port_num = 1};
	struct ibv_ah *ah;

	if (gid_index >= 0) {
		attributes.is_global = 1;
		attributes.grh = (struct ibv_global_route){.sgid_index = gid_index, .hop_limit = 9};
		assert_int_equal(ibv_query_gid(to->context, 1, gid_index, &attributes.grh.dgid), 0);
	}
	ah = ibv_create_ah(from->pd, &attributes);
	assert_non_null(ah);
	return ah;
}

struct ibv_send_wr
ud_request(struct ibv_ah *ah, uint32_t qp_number)
{
	return (struct ibv_send_wr){.opcode = IBV_WR_SEND,
				    .send_flags = IBV_SEND_SIGNALED,
				    .wr.ud = {ah, qp_number, QKEY}};
}

void
ud_submit(struct ud_port *port, struct ibv_send_wr request, uint32_t length)
{
	uintptr_t data = (uintptr_t)port->buffers[RING];
	struct ibv_sge halves[] = {{data, length / 2, port->mr->lkey},
				   {data + length / 2, length - length / 2, port->mr->lkey}};
	struct ibv_send_wr *bad;

	request.sg_list = halves;
	request.num_sge = 2;
	assert_int_equal(ibv_post_send(port->qp, &request, &bad), 0);
}

void
ud_send(struct ud_port *port, struct ibv_send_wr request, uint32_t length)
{
	ud_submit(port, request, length);
	assert_int_equal(verbs_sim_step(), 1);
	ud_expect(port->tx_cq, IBV_WC_SUCCESS);
}

struct ibv_wc
ud_expect(struct ibv_cq *cq, enum ibv_wc_status status)
{
	struct ibv_wc completion;

	assert_int_equal(ibv_poll_cq(cq, 1, &completion), 1);
	assert_int_equal(completion.status, status);
	return completion;
}

void
ud_expect_none(struct ibv_cq *cq)
{
	struct ibv_wc completion;

	assert_int_equal(ibv_poll_cq(cq, 1, &completion), 0);
}
