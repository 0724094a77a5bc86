/* SPDX-License-Identifier: BSD-3-Clause */

#include "queues/qp.h"
#include "device/memory.h"
#include "device/uar.h"
#include "device/violation.h"
#include "devx/objects.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/sq.h"
#include "packet/rss.h"
#include "queues/srq.h"
#include "queues/ud.h"
#include "queues/wq.h"
#include "uverbs/qp.h"
#include "wire/send.h"

#define SEQUENCE_MASK 0xffffff
#define SELF_LOOPBACK (MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC | MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC)

/* Scattering to the CQE is asked for by default, and the kernel ignores that on these QPs. */
#define RING_FLAGS                                                                                 \
	(MLX5_QP_FLAG_SCATTER_CQE | MLX5_QP_FLAG_ALLOW_SCATTER_CQE | MLX5_QP_FLAG_UAR_PAGE_INDEX)

/* What a program asks for, apart from the vendor's part. */
struct qp_wish {
	uint32_t type;
	uint32_t flags;
	struct ibv_qp_cap capacity;
	struct object *pd, *send_cq, *receive_cq;
	struct srq *srq;
};

/* The vendor's part, for a QP with rings of its own. A ring with a count of 0 is absent. */
struct qp_rings {
	struct ring_layout send, receive;
	uint8_t *uar;
	uint32_t flags; /* MLX5_QP_FLAG_* */
};

static int
check_vendor_flags(const struct nic *nic, uint32_t flags, uint32_t known)
{
	if ((flags & MLX5_QP_FLAG_SIGNATURE) != 0)
		return not_simulated(nic, "a QP with signed WQEs");
	if (nic_has(nic, CAP_TUNNEL))
		known |= MLX5_QP_FLAG_TUNNEL_OFFLOADS;
	if ((flags & ~known) != 0)
		return -EINVAL;
	return 0;
}

static int
check_hash(const struct nic *nic, const struct mlx5_ib_create_qp_rss *vendor,
	   const struct table *table)
{
	uint64_t fields = vendor->rx_hash_fields_mask;
	/* Linux 6.1 takes the SPI, though it does not list it among the device's fields. */
	uint64_t known = HASH_FIELDS | MLX5_RX_HASH_IPSEC_SPI | MLX5_RX_HASH_INNER;
	int transports = ((fields & HASH_FIELDS_TCP) != 0) + ((fields & HASH_FIELDS_UDP) != 0) +
			 ((fields & MLX5_RX_HASH_IPSEC_SPI) != 0);

	if (vendor->comp_mask != 0 || vendor->rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ ||
	    (fields & ~(nic_has(nic, CAP_RSS) ? known : 0)) != 0 ||
	    ((fields & MLX5_RX_HASH_INNER) != 0 &&
	     (vendor->flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS) == 0))
		return -EOPNOTSUPP;
	if (vendor->rx_key_len != RSS_KEY_SIZE || (fields == 0 && table->size > 1) ||
	    ((fields & HASH_FIELDS_IPV4) != 0 && (fields & HASH_FIELDS_IPV6) != 0) ||
	    transports > 1)
		return -EINVAL;
	return check_vendor_flags(nic, vendor->flags, SELF_LOOPBACK);
}

static int
create_hash_qp(const struct request *request, const struct qp_wish *wish, struct qp **created)
{
	struct table *table =
		request_object(request, OBJECT_TABLE, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE);
	struct mlx5_ib_create_qp_rss vendor;
	struct qp *qp;
	int ret;

	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	if (table == NULL || wish->capacity.max_recv_wr != 0 || wish->capacity.max_recv_sge != 0)
		return -EINVAL;
	if (wish->flags != 0 || wish->capacity.max_send_wr != 0)
		return -EOPNOTSUPP;
	ret = check_hash(request->nic, &vendor, table);
	if (ret != 0)
		return ret;
	qp = object_create(request->context, OBJECT_QP, sizeof(*qp));
	if (qp == NULL)
		return -ENOMEM;
	object_use(&qp->object, wish->pd);
	object_use(&qp->object, &table->object);
	qp->tir.table = table;
	qp->tir.hash_fields = vendor.rx_hash_fields_mask;
	qp->tir.tunnel_offloads = (vendor.flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS) != 0;
	qp->tir.self_loopback = vendor.flags & SELF_LOOPBACK;
	toeplitz_init(&qp->tir.toeplitz, vendor.rx_hash_key);
	*created = qp;
	return 0;
}

static void
release_qp(struct object *object)
{
	struct nic *nic = object->context->nic;
	struct qp *qp = (struct qp *)object;

	if (qp->has_sq)
		sq_detach(&qp->sq);
	if (qp->has_rq)
		rq_detach(&qp->rq);
	if (qp->tir.self_loopback != 0)
		nic->self_loopback_qps--;
	if (qp->type == IBV_QPT_UD) {
		TAILQ_REMOVE(&nic->ud_qps, qp, ud.link);
		ud_leave_groups(qp);
	}
}

/* Returns false when a CQ or the UAR is missing. */
static bool
read_rings(const struct request *request, const struct qp_wish *wish, struct qp_rings *rings)
{
	struct mlx5_ib_create_qp vendor;

	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	*rings = (struct qp_rings){
		.send.wqes = vendor.sq_buf_addr,
		.send.record = vendor.db_addr,
		.send.count = vendor.sq_wqe_count,
		.send.user_index = vendor.uidx,
		.receive.wqes = vendor.buf_addr,
		.receive.record = vendor.db_addr,
		.receive.count = vendor.rq_wqe_count,
		.receive.log_stride = vendor.rq_wqe_count != 0 ? vendor.rq_wqe_shift : 0,
		.receive.user_index = vendor.uidx,
		.uar = uar_find(request->context, vendor.bfreg_index),
		.flags = vendor.flags,
	};
	return wish->send_cq != NULL && wish->receive_cq != NULL && rings->uar != NULL;
}

/* A UD QP has a receive ring even when that is empty, since its state and number are the QP's. */
static struct qp *
new_ring_qp(struct context *context, const struct qp_wish *wish, const struct qp_rings *rings)
{
	struct qp *qp = object_create(context, OBJECT_QP, sizeof(*qp));

	if (qp == NULL)
		return NULL;
	object_use(&qp->object, wish->pd);
	object_use(&qp->object, wish->send_cq);
	object_use(&qp->object, wish->receive_cq);
	qp->has_rq = rings->receive.count != 0 || wish->type == IBV_QPT_UD;
	qp->has_sq = rings->send.count != 0;
	if (qp->has_rq)
		rq_attach(&qp->rq, &rings->receive, wish->pd, wish->receive_cq);
	if (qp->has_sq)
		sq_attach(&qp->sq, &rings->send, rings->uar, wish->pd, wish->send_cq, &wire_sq_ops);
	return qp;
}

static int
create_ring_qp(const struct request *request, const struct qp_wish *wish, struct qp **created)
{
	uint32_t known = nic_has(request->nic, CAP_VLAN_STRIP) ? IBV_QP_CREATE_CVLAN_STRIPPING : 0;
	struct qp_rings rings;
	struct qp *qp;
	int ret;

	if (!read_rings(request, wish, &rings))
		return -EINVAL;
	if (nic_has(request->nic, CAP_END_PADDING))
		known |= IBV_QP_CREATE_PCI_WRITE_END_PADDING;
	if (nic_has(request->nic, CAP_KEEP_FCS))
		known |= IBV_QP_CREATE_SCATTER_FCS;
	if ((wish->flags & ~(known | IBV_QP_CREATE_BLOCK_SELF_MCAST_LB)) != 0)
		return -EOPNOTSUPP;
	ret = check_vendor_flags(request->nic, rings.flags, RING_FLAGS | SELF_LOOPBACK);
	if (ret != 0)
		return ret;
	if (rings.send.count != 0) {
		ret = sq_check_layout(&rings.send);
		if (ret != 0)
			return ret;
		ret = cq_choose_clock(wish->send_cq, &rings.send.real_time);
		if (ret != 0)
			return ret;
	}
	if (rings.receive.count != 0) {
		ret = rq_check_layout(&rings.receive);
		if (ret != 0)
			return ret;
		ret = cq_choose_clock(wish->receive_cq, &rings.receive.real_time);
		if (ret != 0)
			return ret;
	}
	qp = new_ring_qp(request->context, wish, &rings);
	if (qp == NULL)
		return -ENOMEM;
	if (qp->has_rq) {
		qp->rq.strip_vlan = (wish->flags & IBV_QP_CREATE_CVLAN_STRIPPING) != 0;
		qp->rq.keep_fcs = (wish->flags & IBV_QP_CREATE_SCATTER_FCS) != 0;
		qp->rq.end_padding = (wish->flags & IBV_QP_CREATE_PCI_WRITE_END_PADDING) != 0;
		qp->tir.rq = &qp->rq;
		qp->tir.self_loopback = rings.flags & SELF_LOOPBACK;
		qp->tir.tunnel_offloads = (rings.flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS) != 0;
	}
	/* The kernel allows it on every raw send queue of a device that has it. */
	qp->sq.software_parser = true;
	qp->number = qp->has_sq ? qp->sq.ring.number : qp->rq.ring.number;
	*created = qp;
	return 0;
}

static int
check_ud(const struct request *request, const struct qp_wish *wish, const struct qp_rings *rings)
{
	if (rings->receive.record % RECORD_SIZE != 0 ||
	    (wish->srq != NULL && rings->receive.count != 0) ||
	    (rings->flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS) != 0 ||
	    request_attribute(request, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE) != NULL)
		return -EINVAL;
	if (request_attribute(request, UVERBS_ATTR_CREATE_QP_SOURCE_QPN) != NULL)
		return not_simulated(request->nic, "a UD QP with another QP's number");
	if ((wish->flags & ~IBV_QP_CREATE_BLOCK_SELF_MCAST_LB) != 0)
		return -EOPNOTSUPP;
	if (!memory_is_mapped(rings->receive.record, RECORD_SIZE))
		return -EFAULT;
	return check_vendor_flags(request->nic, rings->flags, RING_FLAGS);
}

/* Both rings are in one buffer, the receive ring first. With an SRQ that one is empty. */
static int
create_ud_qp(const struct request *request, const struct qp_wish *wish, struct qp **created)
{
	struct qp_rings rings;
	struct qp *qp;
	int ret;

	if (!read_rings(request, wish, &rings))
		return -EINVAL;
	ret = check_ud(request, wish, &rings);
	if (ret != 0)
		return ret;
	if (rings.receive.count != 0) {
		ret = rq_check_layout(&rings.receive);
		if (ret != 0)
			return ret;
	}
	rings.send.wqes = rings.receive.wqes + (rings.receive.count << rings.receive.log_stride);
	if (rings.send.count != 0) {
		ret = sq_check_layout(&rings.send);
		if (ret != 0)
			return ret;
	}
	qp = new_ring_qp(request->context, wish, &rings);
	if (qp == NULL)
		return -ENOMEM;
	if (wish->srq != NULL) {
		object_use(&qp->object, &wish->srq->object);
		qp->rq.shared = &wish->srq->rq;
	}
	qp->number = qp->rq.ring.number;
	qp->sq.ring.number = qp->number;
	qp->sq.datagrams = true;
	qp->sq.ring.twin = &qp->rq.ring;
	qp->rq.ring.twin = &qp->sq.ring;
	qp->ud.deaf_to_itself = wish->flags != 0;
	TAILQ_INSERT_TAIL(&request->nic->ud_qps, qp, ud.link);
	*created = qp;
	return 0;
}

static int
create_raw_qp(const struct request *request, const struct qp_wish *wish, struct qp **created)
{
	if (!nic_has(request->nic, CAP_RAW_ACCESS))
		return -EPERM;
	if (request->nic->settings->infiniband)
		return -EINVAL;
	if (wish->srq != NULL)
		return not_simulated(request->nic, "a raw-packet QP with an SRQ");
	if (request_attribute(request, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE) != NULL)
		return create_hash_qp(request, wish, created);
	return create_ring_qp(request, wish, created);
}

/* A program with DevX may name a raw QP's TIS, SQ and TIR in its commands. False without memory. */
static bool
tell_numbers(struct qp *qp, struct mlx5_ib_create_qp_resp *reply)
{
	if (qp->has_sq) {
		reply->comp_mask |=
			MLX5_IB_CREATE_QP_RESP_MASK_TISN | MLX5_IB_CREATE_QP_RESP_MASK_SQN;
		reply->tisn = qp->number;
		reply->sqn = qp->number;
	}
	if (!tir_has_queues(&qp->tir))
		return true;
	if (!firmware_assign_number(&qp->object))
		return false;
	reply->comp_mask |= MLX5_IB_CREATE_QP_RESP_MASK_TIRN;
	reply->tirn = qp->object.number;
	return true;
}

int
create_qp(const struct request *request)
{
	uint32_t flags = request_number(request, UVERBS_ATTR_CREATE_QP_FLAGS);
	struct qp_wish wish = {
		.type = request_number(request, UVERBS_ATTR_CREATE_QP_TYPE),
		.flags = flags & ~IB_UVERBS_QP_CREATE_SQ_SIG_ALL,
		.pd = request_object(request, OBJECT_PD, UVERBS_ATTR_CREATE_QP_PD_HANDLE),
		.send_cq = request_object(request, OBJECT_CQ, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE),
		.receive_cq =
			request_object(request, OBJECT_CQ, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE),
		.srq = request_object(request, OBJECT_SRQ, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE),
	};
	struct mlx5_ib_create_qp_resp vendor_reply = {0};
	struct qp *qp = NULL;
	int ret;

	request_read(request, UVERBS_ATTR_CREATE_QP_CAP, &wish.capacity, sizeof(wish.capacity));
	if (wish.type != IBV_QPT_RAW_PACKET && wish.type != IBV_QPT_UD)
		return not_simulated(request->nic, "a QP of any type but raw packet and UD");
	if (wish.pd == NULL ||
	    (wish.srq == NULL &&
	     request_attribute(request, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE) != NULL))
		return -EINVAL;
	if (wish.type == IBV_QPT_UD)
		ret = create_ud_qp(request, &wish, &qp);
	else
		ret = create_raw_qp(request, &wish, &qp);
	if (qp == NULL)
		return ret;
	if (qp->tir.self_loopback != 0)
		request->nic->self_loopback_qps++;
	qp->type = wish.type;
	qp->object.release = release_qp;
	qp->object.user_handle = request_number(request, UVERBS_ATTR_CREATE_QP_USER_HANDLE);
	qp->sq.ring.owner = &qp->object;
	qp->rq.ring.owner = &qp->object;
	qp->tir.domain = request->context;
	if (wish.type == IBV_QPT_RAW_PACKET && request->context->devx &&
	    !tell_numbers(qp, &vendor_reply)) {
		object_destroy(&qp->object);
		return -ENOMEM;
	}
	qp->signal_all = flags != wish.flags;
	qp->capacity = wish.capacity;
	request_write_handle(request, UVERBS_ATTR_CREATE_QP_HANDLE, &qp->object);
	request_write_u32(request, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, qp->number);
	request_write(request, UVERBS_ATTR_CREATE_QP_RESP_CAP, &qp->capacity, sizeof(qp->capacity));
	request_write(request, UVERBS_ATTR_UHW_OUT, &vendor_reply, sizeof(vendor_reply));
	return 0;
}

/* In switchdev mode a send queue is tied to its port's representor (hw/mlx5/ib_rep.c). */
static int
check_port(const struct nic *nic, const struct qp *qp, uint32_t port)
{
	if (!card_has_port(nic->card, port))
		return -EINVAL;
	if (!qp->has_sq || port == card_uplink_port(nic->card))
		return 0;
	if (card_port_is_representor(nic->card, port))
		return not_simulated(nic, "sending to a representor's port");
	return -EINVAL;
}

int
modify_qp(const struct request *request)
{
	const struct ib_uverbs_ex_modify_qp_resp reply = {.response_length = sizeof(reply)};
	const struct mlx5_ib_modify_qp_resp vendor_reply = {0};
	struct ib_uverbs_ex_modify_qp extended;
	const struct ib_uverbs_modify_qp *command = &extended.base;
	struct qp_move move;
	struct qp *qp;

	request_read(request, UVERBS_ATTR_CORE_IN, &extended, sizeof(extended));
	qp = object_find(request->context, OBJECT_QP, command->qp_handle);
	if (qp == NULL)
		return -EINVAL;
	if ((command->attr_mask & IBV_QP_PORT) != 0) {
		int ret = check_port(request->nic, qp, command->port_num);

		if (ret != 0)
			return ret;
	}
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	request_write(request, UVERBS_ATTR_UHW_OUT, &vendor_reply, sizeof(vendor_reply));
	move = (struct qp_move){
		.mask = command->attr_mask,
		.state = command->qp_state,
		.current_state = command->cur_qp_state,
		.pkey_index = command->pkey_index,
		.qkey = command->qkey,
		.sequence = command->sq_psn,
		.rate_limit = extended.rate_limit,
	};
	return qp_modify(qp, &move);
}

int
query_qp(const struct request *request)
{
	struct ib_uverbs_query_qp_resp reply = {.port_num = card_uplink_port(request->nic->card)};
	struct ib_uverbs_query_qp command;
	struct qp *qp;

	request_read(request, UVERBS_ATTR_CORE_IN, &command, sizeof(command));
	qp = object_find(request->context, OBJECT_QP, command.qp_handle);
	if (qp == NULL)
		return -EINVAL;
	if (qp->tir.table != NULL)
		return -ENOSYS;
	reply.qp_state = qp_query_state(qp);
	reply.cur_qp_state = reply.qp_state;
	reply.max_send_wr = qp->capacity.max_send_wr;
	reply.max_recv_wr = qp->capacity.max_recv_wr;
	reply.max_send_sge = qp->capacity.max_send_sge;
	reply.max_recv_sge = qp->capacity.max_recv_sge;
	reply.max_inline_data = qp->capacity.max_inline_data;
	if (qp->type == IBV_QPT_UD) {
		reply.qkey = qp->ud.qkey;
		reply.sq_psn = qp->ud.sequence & SEQUENCE_MASK;
		reply.path_mtu = IBV_MTU_4096;
	}
	reply.sq_sig_all = qp->signal_all;
	request_write(request, UVERBS_ATTR_CORE_OUT, &reply, sizeof(reply));
	return 0;
}

int
destroy_qp(const struct request *request)
{
	struct qp *qp = request_object(request, OBJECT_QP, UVERBS_ATTR_DESTROY_QP_HANDLE);

	if (qp != NULL && qp->has_sq)
		sq_catch_up(&qp->sq);
	return request_destroy_evented(request, OBJECT_QP, UVERBS_ATTR_DESTROY_QP_HANDLE,
				       UVERBS_ATTR_DESTROY_QP_RESP);
}
