/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The least that a program on libibverbs does to forward a frame: chains of work requests that
 * are built once, one signalled send a burst, a fixed peer, and buffers that are mere addresses.
 */

#include <stdlib.h>
#include <string.h>

#include <infiniband/verbs.h>

#include "end.h"

#define BUFFERS (DESCRIPTORS + 4 * BURST)
#define BUFFER_SIZE 2048
#define GRH_SIZE 40
#define QKEY 1

static struct bare {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	struct ibv_flow *flow;
	struct ibv_ah *ah;
	uint32_t skip; /* the bytes before a received frame */

	struct ibv_recv_wr receives[BURST];
	struct ibv_send_wr sends[BURST];
	struct ibv_sge receive_buffers[BURST];
	struct ibv_sge send_buffers[BURST];
	struct ibv_wc held[BURST]; /* wr_id is the buffer */

	/* A queue of the buffers that are neither posted nor held; the last may be being sent. */
	uint64_t spare[2 * DESCRIPTORS];
	uint32_t first_spare;
	uint32_t end_of_free;
	uint32_t end_of_spare;
} ends[ENDS];

#define SPARE(bare, index) (bare)->spare[(index) % (2 * DESCRIPTORS)]

static bool
post_receives(struct bare *bare)
{
	uint32_t first = bare->first_spare;
	struct ibv_recv_wr *refused;

	for (unsigned int i = 0; i < BURST; i++)
		bare->receive_buffers[i].addr = bare->receives[i].wr_id = SPARE(bare, first + i);
	bare->first_spare += BURST;
	return bare->end_of_free - first >= BURST &&
	       ibv_post_recv(bare->qp, bare->receives, &refused) == 0;
}

static void
create_objects(struct bare *bare, const char *name, bool datagrams)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_qp_init_attr attributes = {
		.cap = {DESCRIPTORS, DESCRIPTORS, 1, 1, 0},
		.qp_type = datagrams ? IBV_QPT_UD : IBV_QPT_RAW_PACKET,
	};
	const size_t size = (size_t)BUFFERS * BUFFER_SIZE;

	for (int i = 0; devices != NULL && devices[i] != NULL; i++) {
		if (strcmp(ibv_get_device_name(devices[i]), name) == 0)
			bare->context = ibv_open_device(devices[i]);
	}
	require(bare->context != NULL, "open a device");
	ibv_free_device_list(devices);
	bare->pd = ibv_alloc_pd(bare->context);
	attributes.send_cq = ibv_create_cq(bare->context, DESCRIPTORS, NULL, NULL, 0);
	attributes.recv_cq = ibv_create_cq(bare->context, DESCRIPTORS, NULL, NULL, 0);
	require(bare->pd != NULL && attributes.send_cq != NULL && attributes.recv_cq != NULL,
		"create CQs");
	bare->mr = ibv_reg_mr(bare->pd, calloc(1, size), size, IBV_ACCESS_LOCAL_WRITE);
	bare->qp = ibv_create_qp(bare->pd, &attributes);
	require(bare->mr != NULL && bare->qp != NULL, "create a QP");
}

static void
start(struct bare *bare, bool datagrams)
{
	struct ibv_qp_attr state = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = QKEY};
	struct ibv_flow_attr all = {
		.type = IBV_FLOW_ATTR_ALL_DEFAULT, .size = sizeof(all), .port = 1};
	int error = ibv_modify_qp(bare->qp, &state,
				  IBV_QP_STATE | IBV_QP_PORT |
					  (datagrams ? IBV_QP_PKEY_INDEX | IBV_QP_QKEY : 0));

	state.qp_state = IBV_QPS_RTR;
	error |= ibv_modify_qp(bare->qp, &state, IBV_QP_STATE);
	state.qp_state = IBV_QPS_RTS;
	error |= ibv_modify_qp(bare->qp, &state, IBV_QP_STATE | (datagrams ? IBV_QP_SQ_PSN : 0));
	bare->flow = datagrams ? NULL : ibv_create_flow(bare->qp, &all);
	require(error == 0 && (datagrams || bare->flow != NULL), "start a QP");
}

static void
build_requests(struct bare *bare, const struct bare *peer, bool datagrams)
{
	struct ibv_ah_attr address = {.is_global = 1, .grh.hop_limit = 1, .port_num = 1};

	if (datagrams && ibv_query_gid(peer->context, 1, 0, &address.grh.dgid) == 0)
		bare->ah = ibv_create_ah(bare->pd, &address);
	require(!datagrams || bare->ah != NULL, "create an address handle");
	bare->skip = datagrams ? GRH_SIZE : 0;
	for (unsigned int i = 0; i < BURST; i++) {
		bool last = i == BURST - 1;

		bare->receive_buffers[i] = (struct ibv_sge){0, BUFFER_SIZE, bare->mr->lkey};
		bare->send_buffers[i].lkey = bare->mr->lkey;
		bare->receives[i] = (struct ibv_recv_wr){0, last ? NULL : &bare->receives[i + 1],
							 &bare->receive_buffers[i], 1};
		bare->sends[i] = (struct ibv_send_wr){
			.next = last ? NULL : &bare->sends[i + 1],
			.sg_list = &bare->send_buffers[i],
			.num_sge = 1,
			.opcode = IBV_WR_SEND,
			.send_flags = last ? IBV_SEND_SIGNALED : 0,
			.wr.ud = {bare->ah, peer->qp->qp_num, QKEY},
		};
	}
	for (size_t i = 0; i < BUFFERS; i++)
		bare->spare[i] = (uintptr_t)bare->mr->addr + i * BUFFER_SIZE;
	bare->end_of_free = BUFFERS;
	bare->end_of_spare = BUFFERS;
	for (unsigned int posted = 0; posted < DESCRIPTORS; posted += BURST)
		require(post_receives(bare), "post receives");
}

static void
open_ends(const struct row *row)
{
	memset(ends, 0, sizeof(ends));
	for (int end = 0; end < ENDS; end++) {
		create_objects(&ends[end], end == 0 ? "mlx5_0" : "mlx5_1", row->datagrams);
		start(&ends[end], row->datagrams);
	}
	for (int end = 0; end < ENDS; end++)
		build_requests(&ends[end], &ends[1 - end], row->datagrams);
}

static void
close_ends(void)
{
	for (struct bare *bare = ends; bare < ends + ENDS; bare++) {
		struct ibv_cq *cqs[] = {bare->qp->send_cq, bare->qp->recv_cq};
		void *buffers = bare->mr->addr;

		require((bare->flow != NULL ? ibv_destroy_flow(bare->flow)
					    : ibv_destroy_ah(bare->ah)) == 0 &&
				ibv_destroy_qp(bare->qp) == 0 && ibv_destroy_cq(cqs[0]) == 0 &&
				ibv_destroy_cq(cqs[1]) == 0 && ibv_dereg_mr(bare->mr) == 0 &&
				ibv_dealloc_pd(bare->pd) == 0 &&
				ibv_close_device(bare->context) == 0,
			"close a device");
		free(buffers);
	}
}

static void
fill(int end)
{
	struct bare *bare = &ends[end];

	require(bare->end_of_free - bare->first_spare >= BURST, "find free buffers");
	for (unsigned int i = 0; i < BURST; i++)
		bare->held[i] = (struct ibv_wc){.wr_id = SPARE(bare, bare->first_spare++),
						.byte_len = bare->skip + FRAME_LENGTH};
}

static unsigned int
receive(int end)
{
	struct bare *bare = &ends[end];
	int count = ibv_poll_cq(bare->qp->recv_cq, BURST, bare->held);

	for (int i = 0; i < count; i++) {
		if (bare->held[i].status != IBV_WC_SUCCESS)
			return 0;
	}
	return count == BURST && post_receives(bare) ? BURST : 0;
}

static unsigned int
send_held(int end)
{
	struct bare *bare = &ends[end];
	const uint32_t skip = bare->skip;
	const uint32_t first = bare->end_of_spare;
	struct ibv_send_wr *refused;
	struct ibv_wc done;

	if (ibv_poll_cq(bare->qp->send_cq, 1, &done) == 1 && done.status == IBV_WC_SUCCESS)
		bare->end_of_free += BURST;
	for (unsigned int i = 0; i < BURST; i++) {
		bare->send_buffers[i].addr = bare->held[i].wr_id + skip;
		bare->send_buffers[i].length = bare->held[i].byte_len - skip;
		SPARE(bare, first + i) = bare->held[i].wr_id;
	}
	bare->end_of_spare += BURST;
	return ibv_post_send(bare->qp, bare->sends, &refused) == 0 ? BURST : 0;
}

static void
drop(int end)
{
	struct bare *bare = &ends[end];

	for (unsigned int i = 0; i < BURST; i++)
		SPARE(bare, --bare->first_spare) = bare->held[i].wr_id;
}

static uint8_t *
frame(int end, unsigned int index)
{
	const struct ibv_wc *one = &ends[end].held[index];

	return one->byte_len == ends[end].skip + FRAME_LENGTH
		       ? (uint8_t *)(uintptr_t)one->wr_id + ends[end].skip
		       : NULL;
}

const struct end_ops bare_ends = {open_ends, close_ends, fill,	receive,
				  send_held, drop,	 frame, NULL};
