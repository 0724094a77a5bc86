/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Answers that no sound device or library gives, and that the simulator therefore has no fault for:
 * rings of another shape, completions of what was not posted, and posts that are refused in part.
 * They are forged between the driver and libibverbs.
 */

#include <stdlib.h>

#include <infiniband/mlx5dv.h>
#include <rte_vect.h>

#include "rig.h"

#define RING 64

enum lie {
	NO_LIE,
	CANNOT_MAP,
	CQE_SIZE,
	CQE_COUNT,
	RECEIVE_STRIDE,
	RECEIVE_COUNT,
	SEND_STRIDE,
	SEND_COUNT,
	LIES
};

static enum lie lie;
static struct mlx5dv_cq latest_cq;
static struct ibv_context *context;
static struct ibv_context_ops provider;

/* The linker sends the driver's calls here. */
__typeof__(mlx5dv_init_obj) __real_mlx5dv_init_obj, __wrap_mlx5dv_init_obj;
__typeof__(ibv_alloc_pd) __real_ibv_alloc_pd, __wrap_ibv_alloc_pd;

int
__wrap_mlx5dv_init_obj(struct mlx5dv_obj *obj, uint64_t types)
{
	if (lie == CANNOT_MAP)
		return ENOSPC;
	ok(__real_mlx5dv_init_obj(obj, types));
	if ((types & MLX5DV_OBJ_CQ) != 0) {
		latest_cq = *obj->cq.out;
		obj->cq.out->cqe_size >>= lie == CQE_SIZE;
		obj->cq.out->cqe_cnt += lie == CQE_COUNT;
	}
	if ((types & MLX5DV_OBJ_RWQ) != 0) {
		obj->rwq.out->stride <<= lie == RECEIVE_STRIDE;
		obj->rwq.out->wqe_cnt <<= lie == RECEIVE_COUNT;
	}
	if ((types & MLX5DV_OBJ_QP) != 0) {
		obj->qp.out->rq.stride <<= lie == RECEIVE_STRIDE;
		obj->qp.out->rq.wqe_cnt <<= lie == RECEIVE_COUNT;
		obj->qp.out->sq.stride <<= lie == SEND_STRIDE;
		obj->qp.out->sq.wqe_cnt <<= lie == SEND_COUNT;
	}
	return 0;
}

struct ibv_pd *
__wrap_ibv_alloc_pd(struct ibv_context *opened)
{
	/* librdmacm's own calls do not come here. */
	context = opened;
	provider = opened->ops;
	return __real_ibv_alloc_pd(opened);
}

static void
rings_of_another_shape_than_was_asked_for_fail_the_start(void **state __rte_unused)
{
	static const char *const remedies[LIES] = {
		[CANNOT_MAP] = "No space left",		[CQE_SIZE] = "MLX5_CQE_SIZE",
		[CQE_COUNT] = "MLX5_CQE_SIZE",		[RECEIVE_STRIDE] = "MLX5_RWQ_SIGNATURE",
		[RECEIVE_COUNT] = "MLX5_RWQ_SIGNATURE", [SEND_STRIDE] = "the MLX5_* variables",
		[SEND_COUNT] = "the MLX5_* variables",
	};

	open_port(&(struct setup){0});
	for (enum lie told = CANNOT_MAP; told < LIES; told++) {
		const int error = told == CANNOT_MAP ? -ENOSPC : -ENOTSUP;
		const bool of_rx = told < SEND_STRIDE;
		const bool of_tx = told != RECEIVE_STRIDE && told != RECEIVE_COUNT;
		int rx_result;
		int tx_result;

		/* A queue that is set up anew gets new rings at its start. */
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		ok(set_up_queues(&(struct setup){0}));
		log_clear();
		lie = told;
		rx_result = rte_eth_dev_rx_queue_start(port, 0);
		tx_result = rte_eth_dev_tx_queue_start(port, 0);
		lie = NO_LIE;
		assert_int_equal(rx_result, of_rx ? error : 0);
		assert_int_equal(tx_result, of_tx ? error : 0);
		assert_int_equal(logged(remedies[told]), of_rx + of_tx);
		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_start(port));
		assert_true(arrives((struct shape){0}));
	}
}

/* The latest CQ is then that of the queue in this direction, and is empty. */
static void
open_with_new_cq(const struct path *path, bool rx)
{
	open_path(path, (struct setup){0});
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	ok(rte_eth_dev_tx_queue_stop(port, 0));
	ok(set_up_queues(&(struct setup){0}));
	ok(rx ? rte_eth_dev_rx_queue_start(port, 0) : rte_eth_dev_tx_queue_start(port, 0));
	ok(rte_eth_xstats_reset(port));
}

static struct mlx5_cqe64 *
cqe_at(unsigned int index)
{
	return (struct mlx5_cqe64 *)latest_cq.buf + index;
}

static void
a_send_completion_of_what_is_not_posted_frees_nothing_before_the_reset(void **state __rte_unused)
{
	/* Added to the index of the first WQE that was not posted. */
	static const uint16_t beyond[] = {0, 1, 0x4000, 0xff00};

	EACH(uint16_t, distance, beyond) {
		const uint64_t bytes = counter("tx-descriptor-bytes");

		open_with_new_cq(combination->tx_paths, false);
		assert_int_equal(send_frames(0, (struct shape){0}, 32), 32);
		cqe_at(0)->wqe_counter =
			htobe16((counter("tx-descriptor-bytes") - bytes) / 64 + *distance);
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
		assert_int_equal(xstat("tx_error_inconsistent"), 1);
		assert_int_equal(xstat("tx_recoveries"), 1);
		assert_int_equal(xstat("tx_lost"), 32);
		assert_int_equal(logged("does not fit what was posted, vendor syndrome 0x00"), 1);
		log_clear();
		close_port();
	}
}

static void
a_send_error_that_names_no_wqe_loses_all_that_is_in_flight(void **state __rte_unused)
{
	/* Inside the first WQE, inside the second, and beyond both. */
	static const uint16_t indices[] = {1, 4, 40};
	uint8_t frame[600];

	set("flush=none");
	frame_build(&(struct shape){.length = sizeof(frame)}, frame);
	EACH(uint16_t, index, indices) {
		open_with_new_cq(combination->tx_paths, false);
		fault("tx-error,after=1");
		/* Each takes three blocks of the send queue. */
		for (int i = 0; i < 2; i++)
			send_packet(chain_of(frame, sizeof(frame), 50, 8));
		cqe_at(0)->wqe_counter = htobe16(*index);
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
		assert_int_equal(xstat("tx_error_local_protection"), 1);
		assert_int_equal(xstat("tx_lost"), 2);
		close_port();
	}
}

static void
a_session_of_fewer_than_two_packets_or_more_than_were_posted_is_refused(void **state __rte_unused)
{
	static const uint32_t counts[] = {0, 1, RING - 3 + 1};

	EACH_PATH(path, rx) {
		if (strstr(path->args, "compress=1") == NULL)
			continue;
		EACH(uint32_t, count, counts) {
			open_with_new_cq(path, true);
			for (int i = 0; i < 3; i++)
				arrive((struct shape){0}, 1);
			arrive((struct shape){0}, 4);
			cqe_at(3)->byte_cnt = htobe32(*count);
			assert_int_equal(discard_frames(0) + discard_frames(0), 3);
			assert_int_equal(xstat("rx_error_inconsistent"), 1);
			assert_int_equal(xstat("rx_recoveries"), 1);
			assert_int_equal(xstat("rx_unread") + xstat("rx_drain_timeouts"), 0);
			assert_int_equal(arrive((struct shape){0}, RING), RING);
			expect_frames(0, (struct shape){0}, RING);
			/* The new CQ is trusted again. */
			arrive((struct shape){0}, 2);
			ok(rte_eth_dev_stop(port));
			assert_int_equal(xstat("rx_unread"), 2);
			close_port();
		}
	}
}

static void
the_vendors_syndrome_is_logged(void **state __rte_unused)
{
	open_with_new_cq(combination->rx_paths, true);
	fault("rx-error");
	arrive((struct shape){0}, 1);
	((struct mlx5_err_cqe *)cqe_at(0))->vendor_err_synd = 0x5a;
	assert_int_equal(discard_frames(0), 0);
	assert_int_equal(logged("local protection error, vendor syndrome 0x5a"), 1);
}

/* Which completion of the next poll is changed, and how. */
static int victim;
static void (*forge)(struct ibv_wc *completion);

static int
poll_and_forge(struct ibv_cq *cq, int limit, struct ibv_wc *completions)
{
	int count = provider.poll_cq(cq, limit, completions);

	if (count > victim) {
		forge(&completions[victim]);
		context->ops.poll_cq = provider.poll_cq;
	}
	return count;
}

static void
name_the_next(struct ibv_wc *completion)
{
	completion->wr_id++;
}

static void
name_the_previous(struct ibv_wc *completion)
{
	completion->wr_id--;
}

static void
name_a_later_lap(struct ibv_wc *completion)
{
	completion->wr_id += (uint64_t)1 << 32;
}

static void
a_flush_may_name_a_later_wqe(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	forge = name_the_next;
	victim = 0;
	context->ops.poll_cq = poll_and_forge;
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	assert_int_equal(xstat("rx_flushed"), 64);
	assert_int_equal(stats().ierrors, 0);
}

static void
a_completion_with_a_wrong_id_fails_its_queue(void **state __rte_unused)
{
	void (*const forgeries[])(struct ibv_wc *) = {name_the_next, name_the_previous,
						      name_a_later_lap};

	for (size_t i = 0; i < RTE_DIM(forgeries); i++) {
		open_port(&(struct setup){0});
		forge = forgeries[i];
		victim = 2;
		arrive((struct shape){0}, 5);
		context->ops.poll_cq = poll_and_forge;
		assert_int_equal(discard_frames(0) + discard_frames(0), 2);
		assert_true(xstat("rx_error_inconsistent") >= 1);
		assert_int_equal(xstat("rx_recoveries"), 1);
		assert_true(arrives((struct shape){0}));

		victim = 0;
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
		context->ops.poll_cq = poll_and_forge;
		assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
		assert_int_equal(xstat("tx_error_inconsistent"), 1);
		assert_int_equal(xstat("tx_lost"), 1);
		close_port();
	}
}

/* How many requests of the next post are taken. */
static unsigned int accepted;

static int
send_some(struct ibv_qp *qp, struct ibv_send_wr *requests, struct ibv_send_wr **refused)
{
	struct ibv_send_wr **link = &requests;
	struct ibv_send_wr *rest;

	for (unsigned int i = 0; i < accepted; i++)
		link = &(*link)->next;
	rest = *link;
	*link = NULL;
	if (requests != NULL)
		ok(provider.post_send(qp, requests, refused));
	*refused = rest;
	context->ops.post_send = provider.post_send;
	return accepted % 2 == 0 ? EPERM : ENOMEM;
}

static void
check_refused_sends(bool flooded, bool shared)
{
	static const uint8_t unknown[] = {2, 0, 0, 0, 7, 7};
	struct rte_mbuf *packets[5];
	uint64_t bytes = 0;

	ok(rte_eth_xstats_reset(port));
	for (unsigned int i = 0; i < RTE_DIM(packets); i++) {
		packets[i] = packet_of(
			pool, &(struct shape){.length = 100 + i, .to = flooded ? unknown : NULL});
		rte_mbuf_refcnt_set(packets[i], 1 + shared);
		bytes += i < accepted ? packets[i]->pkt_len : 0;
	}
	context->ops.post_send = send_some;
	assert_int_equal(rte_eth_tx_burst(port, 0, packets, RTE_DIM(packets)), accepted);
	assert_int_equal(stats().opackets, accepted);
	assert_int_equal(stats().obytes, bytes);
	assert_int_equal(xstat("tx_flooded"), flooded && !is_ethernet() ? accepted : 0);
	assert_int_equal(xstat("tx_error_inconsistent"), 1);
	rte_pktmbuf_free_bulk(&packets[accepted], RTE_DIM(packets) - accepted);

	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	assert_int_equal(xstat("tx_recoveries"), 1);
	assert_int_equal(stats().oerrors, accepted);
	clean_up(0);
	if (shared)
		rte_pktmbuf_free_bulk(packets, RTE_DIM(packets));
	assert_pools_full();
}

static void
sends_that_the_provider_refuses_stay_with_the_application(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	set_clock(RACING_CLOCK);
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	for (accepted = 0; accepted < 5; accepted++) {
		for (int kind = 0; kind < 4; kind++)
			check_refused_sends(kind & 1, kind >> 1);
	}
	assert_int_equal(logged("cannot post to Tx queue 0 (Cannot allocate memory)"), 8);
	assert_int_equal(logged("cannot post to Tx queue 0 (Operation not permitted)"), 12);
}

static void
a_chain_that_the_provider_refuses_is_not_counted(void **state __rte_unused)
{
	const uint8_t frame[100] = {0xff};
	struct rte_mbuf *packet = chain_of(frame, sizeof(frame), 10, 2);

	open_port(&(struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	accepted = 0;
	context->ops.post_send = send_some;
	assert_int_equal(rte_eth_tx_burst(port, 0, &packet, 1), 0);
	assert_int_equal(stats().opackets + stats().oerrors + xstat("tx_flooded"), 0);
	send_packet(packet);
}

static int
receive_three(struct ibv_qp *qp, struct ibv_recv_wr *requests, struct ibv_recv_wr **refused)
{
	struct ibv_recv_wr *rest = requests->next->next->next;

	requests->next->next->next = NULL;
	ok(provider.post_recv(qp, requests, refused));
	*refused = rest;
	context->ops.post_recv = provider.post_recv;
	return ENOMEM;
}

static void
buffers_that_the_provider_refuses_go_back_to_their_pool(void **state __rte_unused)
{
	struct rte_mbuf *packets[16];

	/* Only a QP's receives go through the context's table. */
	set("without=rss");
	open_port(&(struct setup){0});
	arrive((struct shape){0}, 16);
	context->ops.post_recv = receive_three;
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, 16), 16);
	rte_pktmbuf_free_bulk(packets, 16);
	assert_int_equal(rte_mempool_in_use_count(pool), RING - 16 + 3);
	assert_int_equal(stats().ierrors, 1);
	assert_int_equal(discard_frames(0), 0);
	assert_int_equal(xstat("rx_flushed"), RING - 16 + 3);
	assert_int_equal(xstat("rx_recoveries"), 1);
}

static void
only_128_byte_cqes_stop_a_connectx_4_from_compressing(void **state __rte_unused)
{
	static const char *const sizes[] = {"64", "128"};

	set("model=cx4");
	EACH(const char *, size, sizes) {
		int ret;

		setenv("MLX5_CQE_SIZE", *size, 1);
		ret = probe("compress=1");
		unsetenv("MLX5_CQE_SIZE");
		assert_int_equal(ret, size == sizes ? 0 : -ENOTSUP);
		assert_int_equal(logged("does not compress 128-byte CQEs"), size != sizes);
		close_port();
	}
	/* What is turned off is not missed. */
	log_clear();
	ok(probe("empw=0"));
	assert_int_equal(logged("running with empw=0"), 0);
}

static void
the_eals_limit_on_vectors_is_kept(void **state __rte_unused)
{
	const uint16_t usual = rte_vect_get_max_simd_bitwidth();
	struct rte_eth_burst_mode mode;
	int refusal;

	ok(rte_vect_set_max_simd_bitwidth(RTE_VECT_SIMD_128));
	refusal = probe("vector=1");
	open_port(&(struct setup){0});
	ok(rte_vect_set_max_simd_bitwidth(usual));
	assert_int_equal(refusal, -ENOTSUP);
	assert_int_equal(logged("running with vector=0"), 1);
	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_non_null(strstr(mode.info, "Scalar"));
}

static void
a_frame_that_is_said_to_overrun_its_mbuf_is_not_read(void **state __rte_unused)
{
	struct rte_mbuf *packet;

	open_with_new_cq(&(struct path){.args = "ptype=exact"}, true);
	for (unsigned int beyond = 0; beyond <= 1; beyond++) {
		arrive((struct shape){0}, 1);
		cqe_at(beyond)->byte_cnt = htobe32(RTE_MBUF_DEFAULT_DATAROOM + beyond);
		packet = receive_one(NULL);
		assert_int_equal(packet->packet_type & RTE_PTYPE_L3_MASK,
				 beyond ? RTE_PTYPE_L3_IPV4_EXT_UNKNOWN : RTE_PTYPE_L3_IPV4);
		rte_pktmbuf_free(packet);
	}
}

static void
the_dump_has_every_byte_of_the_last_error(void **state __rte_unused)
{
	char halves[2][80] = {"_cqe_0: ", "_cqe_32: "};
	uint8_t *bytes;
	size_t size;
	char *text;
	FILE *stream = open_memstream(&text, &size);

	open_with_new_cq(combination->rx_paths, true);
	fault("rx-error");
	arrive((struct shape){0}, 1);
	bytes = (uint8_t *)cqe_at(0);
	memset(bytes, 0xa5, 32);
	for (size_t i = 0; i < 64; i++)
		snprintf(strchr(halves[i / 32], '\0'), 3, "%02x", bytes[i]);
	assert_int_equal(discard_frames(0), 0);
	ok(rte_eth_dev_priv_dump(port, stream));
	fclose(stream);
	assert_true(strstr(text, halves[0]) != NULL && strstr(text, halves[1]) != NULL);
	free(text);
}

/* The probe's second CQ asks for them. */
static void
only_two_errors_mean_that_a_provider_has_no_flow_marks(void **state __rte_unused)
{
	static const int errors[] = {EOPNOTSUPP, EINVAL, ENOSPC};

	EACH(int, error, errors) {
		log_clear();
		fault("call-error,errno=%d,command=create-cq,after=1", *error);
		assert_int_equal(probe(NULL), *error == ENOSPC ? -ENOSPC : 0);
		assert_int_equal(logged("has no flow marks"), *error != ENOSPC);
		close_port();
	}
}

static bool
is_ethernet_through_verbs(void)
{
	return is_ethernet() && is_through_verbs();
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest answers[] = {
		TEST_IF(is_direct, rings_of_another_shape_than_was_asked_for_fail_the_start),
		TEST_IF(is_direct,
			a_send_completion_of_what_is_not_posted_frees_nothing_before_the_reset),
		TEST_IF(is_direct, a_send_error_that_names_no_wqe_loses_all_that_is_in_flight),
		TEST_IF(is_direct_ethernet,
			a_session_of_fewer_than_two_packets_or_more_than_were_posted_is_refused),
		TEST_IF(is_direct, the_vendors_syndrome_is_logged),
		TEST_IF(is_through_verbs, a_flush_may_name_a_later_wqe),
		TEST_IF(is_through_verbs, a_completion_with_a_wrong_id_fails_its_queue),
		TEST_IF(is_through_verbs,
			sends_that_the_provider_refuses_stay_with_the_application),
		TEST_IF(is_through_verbs, a_chain_that_the_provider_refuses_is_not_counted),
		TEST_IF(is_through_verbs, buffers_that_the_provider_refuses_go_back_to_their_pool),
		TEST_IF(is_direct_ethernet, only_128_byte_cqes_stop_a_connectx_4_from_compressing),
		TEST_IF(is_direct_ethernet, the_eals_limit_on_vectors_is_kept),
		TEST_IF(is_direct_ethernet, a_frame_that_is_said_to_overrun_its_mbuf_is_not_read),
		TEST_IF(is_direct, the_dump_has_every_byte_of_the_last_error),
		TEST_IF(is_ethernet_through_verbs,
			only_two_errors_mean_that_a_provider_has_no_flow_marks),
	};

	return RUN_TESTS(answers);
}
