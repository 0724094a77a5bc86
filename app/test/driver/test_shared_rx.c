/* SPDX-License-Identifier: BSD-3-Clause */

/* An Rx queue that two ports of one Ethernet device share. Each has a MAC address of its own. */

#include <pthread.h>

#include <rte_bus_vdev.h>

#include "datapath/mlx5/rx_shared.h"
#include "queue/queue_set.h"
#include "rig.h"

#define SECOND_NAME "net_verbs1"
#define RING 64
#define MEMBERS 2

static struct rte_ether_addr addresses[MEMBERS] = {{{2, 0, 0, 0, 1, 0}}, {{2, 0, 0, 0, 1, 1}}};
static const struct setup usual = {.share_group = 1, .descriptors = RING, .filtered = true};
static uint16_t ports[MEMBERS];

static int
before(void **state)
{
	rig_before(state);
	set("rmp-reorder=0");
	ok(probe("share_rx=1"));
	ports[0] = port;
	ok(rte_vdev_init(SECOND_NAME, "dev=mlx5_0,share_rx=1,drain_us=50"));
	ok(rte_eth_dev_get_port_by_name(SECOND_NAME, &ports[1]));
	for (int i = 0; i < MEMBERS; i++)
		ok(rte_eth_dev_default_mac_addr_set(ports[i], &addresses[i]));
	return 0;
}

static int
after(void **state)
{
	fault("none");
	rte_vdev_uninit(SECOND_NAME);
	return rig_after(state);
}

static void
start_member(int member, const struct setup *setup)
{
	port = ports[member];
	start_port(setup);
}

static void
start_both(void)
{
	for (int i = 0; i < MEMBERS; i++)
		start_member(i, &usual);
}

static struct shape
for_member(int member, uint32_t id)
{
	return (struct shape){.to = &addresses[member], .id = id};
}

static uint64_t
xstat_of(int member, const char *name)
{
	port = ports[member];
	return xstat(name);
}

/* So many frames for `member` come out of the queue of `polled`, and nothing else does. */
static void
expect_through(int polled, int member, struct shape shape, unsigned int count)
{
	struct rte_mbuf *packets[RING];

	assert_int_equal(rte_eth_rx_burst(ports[polled], 0, packets, RING), count);
	port = ports[member];
	for (unsigned int i = 0; i < count; i++, shape.id++)
		assert_holds(packets[i], &shape);
	rte_pktmbuf_free_bulk(packets, count);
}

static void
assert_all_ways_work(void)
{
	for (int polled = 0; polled < MEMBERS; polled++) {
		for (int member = 0; member < MEMBERS; member++) {
			assert_int_equal(arrive(for_member(member, 0), RING / 2), RING / 2);
			expect_through(polled, member, for_member(member, 0), RING / 2);
		}
	}
}

static void
any_member_gives_the_frames_of_all_from_one_ring(void **state __rte_unused)
{
	struct rte_eth_dev_info infos[MEMBERS];

	for (int i = 0; i < MEMBERS; i++) {
		ok(rte_eth_dev_info_get(ports[i], &infos[i]));
		assert_true((infos[i].dev_capa & RTE_ETH_DEV_CAPA_RXQ_SHARE) != 0);
	}
	assert_int_equal(infos[0].switch_info.rx_domain, infos[1].switch_info.rx_domain);
	start_both();
	assert_int_equal(rte_mempool_in_use_count(pool), RING);
	assert_all_ways_work();
	arrive(for_member(1, 0), 3);
	expect_through(0, 1, for_member(1, 0), 3);
	assert_int_equal(xstat_of(0, "rx_good_packets"), RING);
	assert_int_equal(xstat_of(1, "rx_good_packets"), RING + 3);
}

static void
a_frame_has_the_offloads_of_its_own_port(void **state __rte_unused)
{
	struct setup stripping = usual;
	struct rte_mbuf *packets[MEMBERS];

	stripping.rx_offloads = RTE_ETH_RX_OFFLOAD_VLAN_STRIP | RTE_ETH_RX_OFFLOAD_CHECKSUM;
	start_member(0, &usual);
	start_member(1, &stripping);
	for (int i = 0; i < MEMBERS; i++)
		arrive((struct shape){.to = &addresses[i], .vlan = 5, .length = 100}, 1);
	assert_int_equal(rte_eth_rx_burst(ports[0], 0, packets, MEMBERS), MEMBERS);
	assert_int_equal(packets[0]->pkt_len, 100);
	assert_int_equal(packets[0]->ol_flags, 0);
	assert_int_equal(packets[1]->pkt_len, 96);
	assert_int_equal(packets[1]->vlan_tci, 5);
	assert_int_equal(packets[1]->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK,
			 RTE_MBUF_F_RX_L4_CKSUM_GOOD);
	rte_pktmbuf_free_bulk(packets, MEMBERS);
}

/* Returns how many came. Each member's are in order, from next[] on. */
static unsigned int
take_mixed(int polled, uint16_t limit, uint32_t next[MEMBERS], uint16_t length)
{
	struct rte_mbuf *packets[RING];
	const uint16_t count = rte_eth_rx_burst(ports[polled], 0, packets, limit);

	for (uint16_t i = 0; i < count; i++) {
		const int member = packets[i]->port == ports[1];
		struct shape shape = for_member(member, next[member]++);

		shape.length = length;
		port = ports[member];
		assert_holds(packets[i], &shape);
	}
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

static void
receive_out_of_order(uint16_t length)
{
	const uint64_t reordered = counter("rx-reordered");
	uint32_t arrived[MEMBERS] = {0};
	uint32_t taken[MEMBERS] = {0};
	static uint8_t bytes[16][1514];

	set("rmp-reorder=1");
	for (int round = 0; round < 200; round++) {
		struct verbs_sim_frame frames[RTE_DIM(bytes)];
		int left = 1 + random_below(RTE_DIM(frames));

		for (int i = 0; i < left; i++) {
			const int member = random_below(MEMBERS);
			struct shape shape = for_member(member, arrived[member]++);

			shape.length = length;
			frames[i] = (struct verbs_sim_frame){bytes[i],
							     frame_build(&shape, bytes[i]).length};
		}
		assert_int_equal(verbs_sim_inject(nic, frames, left), left);
		while (left != 0) {
			const unsigned int count = take_mixed(random_below(MEMBERS),
							      1 + random_below(4), taken, length);

			assert_int_not_equal(count, 0);
			left -= count;
		}
	}
	assert_true(counter("rx-reordered") > reordered + 100);
}

static void
wqes_may_complete_in_any_order(void **state __rte_unused)
{
	start_both();
	receive_out_of_order(64);
}

static void
so_may_wqes_of_several_mbufs(void **state __rte_unused)
{
	struct setup scattered = usual;

	scattered.pool = tracked_pool(2047, 512, 0);
	scattered.descriptors = 4 * RING;
	scattered.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER;
	for (int i = 0; i < MEMBERS; i++)
		start_member(i, &scattered);
	receive_out_of_order(1100);
}

static void
a_stopping_member_loses_only_its_own_frames(void **state __rte_unused)
{
	start_both();
	for (int whole_port = 0; whole_port < 2; whole_port++) {
		for (int leaving = 0; leaving < MEMBERS; leaving++) {
			const uint64_t unread = xstat_of(leaving, "rx_unread");
			const int staying = 1 - leaving;

			for (uint32_t id = 0; id < 5; id++) {
				arrive(for_member(leaving, id), 1);
				arrive(for_member(staying, id), 1);
			}
			ok(whole_port ? rte_eth_dev_stop(ports[leaving])
				      : rte_eth_dev_rx_queue_stop(ports[leaving], 0));
			assert_int_equal(xstat_of(leaving, "rx_unread"), unread + 5);
			assert_int_equal(arrive(for_member(leaving, 0), 1), 0);
			ok(whole_port ? rte_eth_dev_start(ports[leaving])
				      : rte_eth_dev_rx_queue_start(ports[leaving], 0));
			expect_through(leaving, staying, for_member(staying, 0), 5);
			assert_all_ways_work();
		}
	}
	assert_int_equal(xstat_of(0, "rx_recoveries") + xstat_of(1, "rx_recoveries"), 0);
}

static void
the_ring_outlives_its_first_member_and_goes_with_its_last(void **state __rte_unused)
{
	start_both();
	ok(rte_vdev_uninit(PORT_NAME));
	for (int i = 0; i < 5; i++) {
		assert_int_equal(arrive(for_member(1, 0), RING / 2), RING / 2);
		expect_through(1, 1, for_member(1, 0), RING / 2);
	}
	arrive(for_member(1, 0), 3);
	ok(rte_eth_dev_stop(ports[1]));
	assert_pools_full();
}

static void
a_member_that_fails_costs_the_others_nothing_and_recovers_unpolled(void **state __rte_unused)
{
	start_both();
	arrive(for_member(0, 0), 2);
	fault("rx-error");
	arrive(for_member(1, 0), 1);
	arrive(for_member(0, 2), 2);
	expect_through(0, 0, for_member(0, 0), 4);
	assert_int_equal(xstat_of(1, "rx_error_local_protection"), 1);
	assert_int_equal(xstat_of(1, "rx_recoveries"), 1);
	assert_int_equal(xstat_of(0, "rx_errors") + xstat_of(0, "rx_recoveries"), 0);
	assert_all_ways_work();
}

static bool
both_have_recovered(void)
{
	port = ports[0];
	discard_frames(0);
	return xstat_of(0, "rx_recoveries") != 0 && xstat_of(1, "rx_recoveries") != 0;
}

static void
all_move_to_a_new_ring_when_the_cq_fails(void **state __rte_unused)
{
	start_both();
	fault("cq-error");
	arrive(for_member(1, 0), 1);
	AWAIT(both_have_recovered() && rte_mempool_in_use_count(pool) == RING);
	assert_all_ways_work();
}

static void
a_wqe_that_a_leaving_member_has_kept_does_not_stall_the_ring(void **state __rte_unused)
{
	start_both();
	set("rmp-leak=1");
	ok(rte_eth_dev_rx_queue_stop(ports[1], 0));
	ok(rte_eth_dev_rx_queue_start(ports[1], 0));
	set("rmp-leak=0");

	assert_int_equal(arrive(for_member(0, 0), RING), RING - 1);
	expect_through(0, 0, for_member(0, 0), RING - 1);
	AWAIT(both_have_recovered());
	assert_all_ways_work();
}

static void
the_ring_fills_again_after_its_pool_was_empty(void **state __rte_unused)
{
	struct rte_mbuf *packets[RING];

	start_both();
	arrive(for_member(1, 0), RING);
	drain_pool(0);
	port = ports[0];
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, RING), RING);
	assert_int_equal(arrive(for_member(1, 0), 4), 0);
	rte_pktmbuf_free_bulk(packets, RING);
	assert_int_not_equal(stats().rx_nombuf, 0);
	assert_int_equal(xstat_of(1, "rx_q0_out_of_buffer"), 4);
	refill_pool();
	expect_through(0, 0, for_member(0, 0), 0);
	assert_all_ways_work();
}

static void *
restart_second_port(void *done)
{
	for (int i = 0; i < 30; i++) {
		if (rte_eth_dev_stop(ports[1]) != 0 || rte_eth_dev_start(ports[1]) != 0)
			abort();
	}
	__atomic_store_n((bool *)done, true, __ATOMIC_RELEASE);
	return NULL;
}

static void
one_port_restarts_while_the_other_is_polled(void **state __rte_unused)
{
	uint64_t arrived = 0;
	bool done = false;
	pthread_t thread;

	start_both();
	port = ports[0];
	ok(pthread_create(&thread, NULL, restart_second_port, &done));
	while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE)) {
		arrived += arrive(for_member(0, 0), 2);
		arrive(for_member(1, 0), 2);
		discard_frames(0);
	}
	ok(pthread_join(thread, NULL));
	discard_frames(0);
	assert_int_equal(stats().ipackets, arrived);
	assert_all_ways_work();
}

static void *
end_with_the_lock(void *group)
{
	verbs_shared_group_lock(group);
	return NULL;
}

static void
lose_a_poller(void)
{
	struct verbs_member_rxq *member =
		(void *)verbs_queue_at(verbs_port_by_id(ports[0]), VERBS_RX, 0);
	pthread_t thread;

	ok(pthread_create(&thread, NULL, end_with_the_lock, member->group));
	ok(pthread_join(thread, NULL));
}

/* A secondary process that is killed in a burst leaves the lock as that thread does. */
static void
a_poller_that_dies_holds_nothing_up(void **state __rte_unused)
{
	start_both();
	lose_a_poller();
	AWAIT(both_have_recovered());
	assert_all_ways_work();

	lose_a_poller();
	for (int i = 0; i < MEMBERS; i++)
		ok(rte_eth_dev_stop(ports[i]));
	assert_pools_full();
}

static void
each_member_counts_the_frames_that_wait_for_all(void **state __rte_unused)
{
	start_both();
	arrive(for_member(0, 0), 2);
	arrive(for_member(1, 0), 3);
	for (int i = 0; i < MEMBERS; i++) {
		assert_int_equal(rte_eth_rx_queue_count(ports[i], 0), 5);
		assert_int_equal(rte_eth_rx_descriptor_status(ports[i], 0, 4),
				 RTE_ETH_RX_DESC_DONE);
		assert_int_equal(rte_eth_rx_descriptor_status(ports[i], 0, 5),
				 RTE_ETH_RX_DESC_AVAIL);
	}
	ok(rte_eth_dev_rx_queue_stop(ports[0], 0));
	assert_int_equal(rte_eth_rx_queue_count(ports[0], 0), 0);
}

static void
members_that_differ_are_refused(void **state __rte_unused)
{
	struct setup unlike = usual;
	const struct rte_eth_rxconf same_number = {.share_group = 1};

	start_member(0, &usual);
	unlike.left_stopped = true;
	unlike.pool = tracked_pool(255, RTE_MBUF_DEFAULT_DATAROOM, 0);
	start_member(1, &unlike);
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);

	unlike.pool = pool;
	unlike.descriptors = 2 * RING;
	start_member(1, &unlike);
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged("differs from the queue that it is to share"), 2);

	unlike.descriptors = RING;
	unlike.queues = 2;
	start_member(1, &unlike);
	ok(rte_eth_rx_queue_setup(port, 1, RING, SOCKET_ID_ANY, &same_number, pool));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged("have one share_qid"), 1);

	start_member(1, &usual);
	assert_all_ways_work();
}

static void
other_groups_and_unshared_queues_keep_apart(void **state __rte_unused)
{
	struct setup apart = usual;

	start_member(0, &usual);
	for (apart.share_group = 0; apart.share_group <= 2; apart.share_group += 2) {
		start_member(1, &apart);
		arrive(for_member(1, 0), 3);
		expect_through(0, 0, for_member(0, 0), 0);
		expect_through(1, 1, for_member(1, 0), 3);
		ok(rte_eth_dev_stop(ports[1]));
	}
}

static void
a_card_without_shared_rings_refuses_the_argument(void **state __rte_unused)
{
	set("without=rmp");
	assert_int_not_equal(probe("share_rx=1"), 0);
	assert_int_equal(logged("the card cannot share an Rx queue"), 1);
}

#define SHARED_TEST(function) cmocka_unit_test_setup_teardown(function, before, after)

int
main(int argc, char **argv)
{
	const struct CMUnitTest shared_rx[] = {
		SHARED_TEST(any_member_gives_the_frames_of_all_from_one_ring),
		SHARED_TEST(a_frame_has_the_offloads_of_its_own_port),
		SHARED_TEST(wqes_may_complete_in_any_order),
		SHARED_TEST(so_may_wqes_of_several_mbufs),
		SHARED_TEST(a_stopping_member_loses_only_its_own_frames),
		SHARED_TEST(the_ring_outlives_its_first_member_and_goes_with_its_last),
		SHARED_TEST(a_member_that_fails_costs_the_others_nothing_and_recovers_unpolled),
		SHARED_TEST(all_move_to_a_new_ring_when_the_cq_fails),
		SHARED_TEST(a_wqe_that_a_leaving_member_has_kept_does_not_stall_the_ring),
		SHARED_TEST(the_ring_fills_again_after_its_pool_was_empty),
		SHARED_TEST(one_port_restarts_while_the_other_is_polled),
		SHARED_TEST(a_poller_that_dies_holds_nothing_up),
		SHARED_TEST(each_member_counts_the_frames_that_wait_for_all),
		SHARED_TEST(members_that_differ_are_refused),
		SHARED_TEST(other_groups_and_unshared_queues_keep_apart),
		TEST(a_card_without_shared_rings_refuses_the_argument),
	};

	return RUN_TESTS(shared_rx);
}
