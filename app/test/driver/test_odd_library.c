/* SPDX-License-Identifier: BSD-3-Clause */

/* Rare turns of a direct queue, most of which need a hand inside the library or the rings. */

#include "datapath/mlx5/rxq.h"
#include "obj/ibv_obj.h"
#include "queue/queue_set.h"
#include "rig.h"

static unsigned int cq_factor = 1;

__typeof__(mlx5dv_create_cq) __real_mlx5dv_create_cq, __wrap_mlx5dv_create_cq;

struct ibv_cq_ex *
__wrap_mlx5dv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes,
			struct mlx5dv_cq_init_attr *mlx5_attributes)
{
	attributes->cqe *= cq_factor;
	return __real_mlx5dv_create_cq(context, attributes, mlx5_attributes);
}

static void
a_cq_larger_than_asked_for_works(void **state __rte_unused)
{
	cq_factor = 4;
	set("session-wrap=1");
	EACH(struct path, path, rx_paths) {
		const struct verbs_queue_obj *obj;

		open_path(path, (struct setup){0});
		obj = verbs_port_by_id(port)->queues->objs[VERBS_RX][0];
		assert_int_equal(verbs_ibv_obj_of(obj)->cq->cqe, 255);
		for (uint32_t id = 0; id < 600; id++) {
			unsigned int count = 1 + random_below(32);

			assert_int_equal(arrive((struct shape){.id = id}, count), count);
			expect_frames(0, (struct shape){.id = id}, count);
			assert_int_equal(send_frames(0, (struct shape){.id = id}, count), count);
			expect_sent((struct shape){.id = id}, count);
		}
		close_port();
	}
	cq_factor = 1;
}

static int
refuse_to_destroy(struct ibv_wq *wq __rte_unused)
{
	return EAGAIN;
}

static void
buffers_outlive_their_queue_while_the_device_gives_up_neither(void **state __rte_unused)
{
	struct verbs_context *library;
	int (*destroy)(struct ibv_wq * wq);

	open_port(&(struct setup){0});
	library = verbs_get_ctx(verbs_port_by_id(port)->device->context);
	destroy = library->destroy_wq;
	library->destroy_wq = refuse_to_destroy;
	fault("call-error,errno=EAGAIN,command=modify-wq,count=0");
	assert_int_equal(rte_eth_dev_stop(port), -EBUSY);
	ok(set_up_queues(&(struct setup){.descriptors = 128}));
	assert_int_equal(rte_mempool_in_use_count(pool), 64);
	assert_int_equal(rte_eth_dev_start(port), -EBUSY);
	library->destroy_wq = destroy;
	fault("none");
	ok(rte_eth_dev_start(port));
	assert_int_equal(rte_mempool_in_use_count(pool), 128);
}

static struct verbs_context real;
static unsigned int moments;
static bool looking;

/* Each kind of frame arrives once, and hashed by the fields that it should be. */
static void
look_now(void)
{
	static const struct shape kinds[] = {
		{.transport = UDP}, {.transport = TCP}, {.network = IPV6}, {.network = ARP}};

	EACH(struct shape, kind, kinds) {
		struct rte_mbuf *packet;

		assert_int_equal(arrive(*kind, 1), 1);
		packet = receive_one(NULL);
		assert_int_equal(packet->hash.rss != 0, kind->network != ARP);
		rte_pktmbuf_free(packet);
	}
	moments++;
}

static struct ibv_flow *
create_and_look(struct ibv_qp *qp, struct ibv_flow_attr *attributes)
{
	struct ibv_flow *flow = real.ibv_create_flow(qp, attributes);

	look_now();
	return flow;
}

struct ibv_flow *__real_mlx5dv_create_flow(struct mlx5dv_flow_matcher *matcher,
					   struct mlx5dv_flow_match_parameters *value, size_t count,
					   struct mlx5dv_flow_action_attr *actions);
__typeof__(__real_mlx5dv_create_flow) __wrap_mlx5dv_create_flow;

struct ibv_flow *
__wrap_mlx5dv_create_flow(struct mlx5dv_flow_matcher *matcher,
			  struct mlx5dv_flow_match_parameters *value, size_t count,
			  struct mlx5dv_flow_action_attr *actions)
{
	struct ibv_flow *flow = __real_mlx5dv_create_flow(matcher, value, count, actions);

	if (looking)
		look_now();
	return flow;
}

static int
destroy_and_look(struct ibv_flow *flow)
{
	int error = real.ibv_destroy_flow(flow);

	look_now();
	return error;
}

static void
no_frame_is_lost_or_copied_at_any_moment_of_a_change_of_rss(void **state __rte_unused)
{
	struct verbs_context *library;

	open_port(&(struct setup){.queues = 4, .rss = ALL_RSS});
	library = verbs_get_ctx(verbs_port_by_id(port)->device->context);
	real = *library;
	library->ibv_create_flow = create_and_look;
	library->ibv_destroy_flow = destroy_and_look;
	looking = true;
	for (uint8_t round = 1; round <= 4; round++) {
		uint8_t key[40];

		random_fill(key, sizeof(key));
		ok(update_rss(key, 40, ALL_RSS));
	}
	looking = false;
	library->ibv_create_flow = real.ibv_create_flow;
	library->ibv_destroy_flow = real.ibv_destroy_flow;
	/* Seven flows are made and destroyed on the way aside, and again on the way back. */
	assert_int_equal(moments, 4 * 4 * 7);
}

static void
a_cq_that_died_is_not_reused_by_a_stop_and_start(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	fault("cq-error");
	arrive((struct shape){0}, 1);
	AWAIT(logged("the device reports") != 0);
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	ok(rte_eth_dev_rx_queue_start(port, 0));
	assert_int_equal(discard_frames(0), 0);
	assert_true(arrives((struct shape){0}));
}

static void
a_queue_without_buffers_refuses_to_sleep(void **state __rte_unused)
{
	struct rte_mbuf *held[64];

	open_port(&(struct setup){.interrupts = true});
	drain_pool(0);
	arrive((struct shape){0}, 64);
	assert_int_equal(rte_eth_rx_burst(port, 0, held, 64), 64);
	assert_int_equal(rte_eth_dev_rx_intr_enable(port, 0), -EAGAIN);
	rte_pktmbuf_free_bulk(held, 64);
	assert_int_equal(discard_frames(0), 0);
	ok(rte_eth_dev_rx_intr_enable(port, 0));
}

static void
a_session_longer_than_the_ring_frees_nothing_before_the_reset(void **state __rte_unused)
{
	const struct verbs_mlx5_rxq *rxq;

	open_port(&(struct setup){0});
	rxq = rte_eth_devices[port].data->rx_queues[0];
	/* The length of the eighth then looks like the last byte of a good CQE. */
	arrive((struct shape){.length = 64}, 8);
	verbs_cq_at(&rxq->cq, 0)->length = RTE_BE32(65);
	assert_int_equal(discard_frames(0) + discard_frames(0), 0);
	assert_int_equal(xstat("rx_error_inconsistent"), 1);
	assert_int_equal(xstat("rx_unread"), 0);
	assert_true(arrives((struct shape){0}));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest odd_library[] = {
		TEST(a_cq_larger_than_asked_for_works),
		TEST(a_cq_that_died_is_not_reused_by_a_stop_and_start),
		TEST(a_queue_without_buffers_refuses_to_sleep),
		TEST(a_session_longer_than_the_ring_frees_nothing_before_the_reset),
		TEST(no_frame_is_lost_or_copied_at_any_moment_of_a_change_of_rss),
		TEST(buffers_outlive_their_queue_while_the_device_gives_up_neither),
	};

	return RUN_TESTS(odd_library);
}
