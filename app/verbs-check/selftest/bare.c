/* SPDX-License-Identifier: BSD-3-Clause */

#include <poll.h>

#include "bare.h"
#include "checks.h"

#define QKEY 0x5e1f7e57

static struct bare bares[2];

static struct ibv_context *
open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	REQUIRE(devices != NULL, "cannot list the devices: %s", strerror(errno));
	for (size_t i = 0; devices[i] != NULL && context == NULL; i++) {
		if (strcmp(ibv_get_device_name(devices[i]), name) == 0)
			context = ibv_open_device(devices[i]);
	}
	ibv_free_device_list(devices);
	REQUIRE(context != NULL, "cannot open %s again", name);
	return context;
}

struct bare *
bare_open(const struct place *place, unsigned int cq_entries)
{
	static uint8_t bytes[BARE_GRH + BARE_LONGEST];
	struct bare *bare = &bares[bares[0].context != NULL];

	bare->context = open_device(place->device);
	bare->port = place->port;
	MUST(ibv_query_port(bare->context, bare->port, &bare->attributes));
	MAKE(bare->pd, ibv_alloc_pd(bare->context));
	MAKE(bare->region, ibv_reg_mr(bare->pd, bytes, sizeof(bytes), IBV_ACCESS_LOCAL_WRITE));
	MAKE(bare->channel, ibv_create_comp_channel(bare->context));
	MAKE(bare->cq, ibv_create_cq(bare->context, cq_entries, NULL, bare->channel, 0));
	return bare;
}

static void
close_one(struct bare *bare)
{
	if (bare->flow != NULL)
		ibv_destroy_flow(bare->flow);
	if (bare->address != NULL)
		ibv_destroy_ah(bare->address);
	for (size_t i = 0; i < RTE_DIM(bare->qps) && bare->qps[i] != NULL; i++)
		ibv_destroy_qp(bare->qps[i]);
	if (bare->wq != NULL)
		ibv_destroy_wq(bare->wq);
	if (bare->srq != NULL)
		ibv_destroy_srq(bare->srq);
	if (bare->cq != NULL)
		ibv_destroy_cq(bare->cq);
	if (bare->channel != NULL)
		ibv_destroy_comp_channel(bare->channel);
	if (bare->region != NULL)
		ibv_dereg_mr(bare->region);
	if (bare->pd != NULL)
		ibv_dealloc_pd(bare->pd);
	ibv_close_device(bare->context);
}

void
bare_close(void)
{
	for (size_t i = 0; i < RTE_DIM(bares) && bares[i].context != NULL; i++)
		close_one(&bares[i]);
	memset(bares, 0, sizeof(bares));
}

/* A port with RoCE turned off refuses in several ways, but these two mean trouble. */
void
bare_applies_if_made(const void *object, const char *what)
{
	REQUIRE(object != NULL || (errno != EIO && errno != ENOMEM), "cannot make %s: %s", what,
		strerror(errno));
	APPLIES_IF(object != NULL, "cannot make %s, as when RoCE is off: %s", what,
		   strerror(errno));
}

struct ibv_qp *
bare_add_qp(struct bare *bare)
{
	static const int needs[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};
	struct ibv_qp_init_attr wish = {
		.send_cq = bare->cq,
		.recv_cq = bare->cq,
		.srq = bare->srq,
		.cap = {BARE_WQES, BARE_WQES, 1, 1, 0},
		.qp_type = IBV_QPT_UD,
	};
	struct ibv_qp_attr move = {.qkey = QKEY, .port_num = bare->port};
	struct ibv_qp *qp;

	qp = ibv_create_qp(bare->pd, &wish);
	bare_applies_if_made(qp, "a UD QP");
	bare->qps[bare->qps[0] != NULL] = qp;
	for (move.qp_state = IBV_QPS_INIT; move.qp_state <= IBV_QPS_RTS; move.qp_state++)
		MUST(ibv_modify_qp(qp, &move, IBV_QP_STATE | needs[move.qp_state]));
	return qp;
}

void
bare_post_buffer(struct bare *bare, uint32_t length)
{
	struct ibv_sge buffer = {(uintptr_t)bare->region->addr, BARE_GRH + length,
				 bare->region->lkey};
	struct ibv_recv_wr request = {.sg_list = &buffer, .num_sge = 1};
	struct ibv_recv_wr *refused;

	if (bare->srq != NULL)
		MUST(ibv_post_srq_recv(bare->srq, &request, &refused));
	else
		MUST(ibv_post_recv(bare->qps[0], &request, &refused));
}

/* On Ethernet the first GID is made from the MAC address, so no IP address is needed. */
static void
find_address(struct bare *from, const struct bare *to)
{
	struct ibv_ah_attr route = {
		.grh.hop_limit = 1,
		.dlid = to->attributes.lid,
		.is_global = from->attributes.link_layer == IBV_LINK_LAYER_ETHERNET,
		.port_num = from->port,
	};

	APPLIES_IF(ibv_query_gid(to->context, to->port, 0, &route.grh.dgid) == 0,
		   "the port has no GID, as when RoCE is off");
	from->address = ibv_create_ah(from->pd, &route);
	bare_applies_if_made(from->address, "an address for the first GID");
}

void
bare_send(struct bare *from, const struct bare *to, uint32_t length, unsigned int flags)
{
	struct ibv_sge payload = {(uintptr_t)from->region->addr, length, from->region->lkey};
	struct ibv_send_wr request = {
		.sg_list = &payload, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = flags};
	struct ibv_send_wr *refused;

	if (from->address == NULL)
		find_address(from, to);
	request.wr.ud.ah = from->address;
	request.wr.ud.remote_qpn = to->qps[0]->qp_num;
	request.wr.ud.remote_qkey = QKEY;
	MUST(ibv_post_send(from->qps[0], &request, &refused));
}

bool
bare_poll(const struct bare *bare, unsigned int ms, struct ibv_wc *completion)
{
	uint64_t deadline = rig_deadline(ms);

	for (;;) {
		bool last_try = rig_is_past(deadline);

		if (ibv_poll_cq(bare->cq, 1, completion) == 1)
			return true;
		if (last_try)
			return false;
		rte_delay_us_sleep(1);
	}
}

static bool
becomes_readable(int descriptor, unsigned int ms)
{
	return poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, ms) == 1;
}

bool
bare_await_event(const struct bare *bare, unsigned int ms, enum ibv_event_type type)
{
	struct ibv_async_event event;

	while (becomes_readable(bare->context->async_fd, ms)) {
		MUST(ibv_get_async_event(bare->context, &event));
		ibv_ack_async_event(&event);
		if (event.event_type == type)
			return true;
	}
	return false;
}

bool
bare_await_interrupt(const struct bare *bare, unsigned int ms)
{
	return becomes_readable(bare->channel->fd, ms);
}
