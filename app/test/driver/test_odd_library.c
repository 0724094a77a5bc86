/* SPDX-License-Identifier: BSD-3-Clause */

/* What no fault of the device can bring about or show, and so is done inside the library's calls.
 */

#include <infiniband/mlx5dv.h>

#include "rig.h"
#include "verbs_port.h"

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
		open_path(path, (struct setup){0});
		assert_int_equal(verbs_port_by_id(port)->slots[VERBS_RX][0].cq->cqe, 255);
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
	library = verbs_get_ctx(verbs_port_by_id(port)->context);
	destroy = library->destroy_wq;
	library->destroy_wq = refuse_to_destroy;
	fault("call-error,errno=EAGAIN,command=modify-wq,count=0");
	ok(rte_eth_dev_stop(port));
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
	const uint64_t types = RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP;
	struct verbs_context *library;

	open_port(&(struct setup){.queues = 4, .rss = types});
	library = verbs_get_ctx(verbs_port_by_id(port)->context);
	real = *library;
	library->ibv_create_flow = create_and_look;
	library->ibv_destroy_flow = destroy_and_look;
	for (uint8_t round = 1; round <= 4; round++) {
		uint8_t key[40];

		for (size_t i = 0; i < sizeof(key); i++)
			key[i] = random_below(256);
		ok(rte_eth_dev_rss_hash_update(port, &(struct rte_eth_rss_conf){key, 40, types}));
	}
	library->ibv_create_flow = real.ibv_create_flow;
	library->ibv_destroy_flow = real.ibv_destroy_flow;
	assert_int_equal(moments, 4 * 2 * 7);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest odd_library[] = {
		TEST(a_cq_larger_than_asked_for_works),
		TEST(no_frame_is_lost_or_copied_at_any_moment_of_a_change_of_rss),
		TEST(buffers_outlive_their_queue_while_the_device_gives_up_neither),
	};

	return RUN_TESTS(odd_library);
}
