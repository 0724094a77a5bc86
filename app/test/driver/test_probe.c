/* SPDX-License-Identifier: BSD-3-Clause */

/* Arguments, limits, and devices that lack something. */

#include <rte_bus_vdev.h>
#include <rte_cpuflags.h>

#include "obj/ibv_obj.h"
#include "rig.h"

static void
bad_arguments_get_one_message_with_the_remedy(void **state __rte_unused)
{
	static const struct {
		const char *args;
		const char *message;
	} cases[] = {
		{"", "give dev=NAME"},
		{"dev=", "give dev=NAME"},
		{"dev=mlx5_9", "no verbs device is called 'mlx5_9'; set dev= to one of: "},
		{"dev=a\nb%s", "called 'a?b%s'"},
		{"dev=mlx5_0,dev=mlx5_0", "dev is given twice"},
		{"dev=mlx5_0,speed=1", "unknown argument 'speed'; the arguments are dev, port, "},
		{"dev=mlx5_0,rings=fast", "'fast' is not a value of rings; use direct"},
		{"dev=mlx5_0,vector", "'' is not a value of vector; use a number from 0 to 1"},
		{"dev=mlx5_0,port=0", "use a number from 1 to 255"},
		{"dev=mlx5_0,port=2", "mlx5_0 has no port 2; use port= from 1 to 1"},
		{"dev=mlx5_0,tx_inline=-1", "use a number from 0 to 512"},
		{"dev=mlx5_0,tx_inline=18446744073709551617", "use a number from 0 to 512"},
		{"dev=mlx5_0,inline_header=17", "use 0, or 18 and more"},
		{"dev=mlx5_0,inline_header=18,empw=1", "each WQE needs an inline header"},
		{"a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a",
		 "write them as KEY=VALUE"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		log_clear();
		assert_true(rte_vdev_init(PORT_NAME, cases[i].args) < 0);
		if (logged(cases[i].message) != 1 || logged("net_verbs: ") != 1)
			fail_msg("%s: expected only \"%s\"", cases[i].args, cases[i].message);
		assert_int_equal(rte_eth_dev_count_avail(), 0);
		assert_int_equal(verbs_sim_live_objects(), 0);
	}
}

static void
assert_modes(const char *rx, const char *tx)
{
	struct rte_eth_burst_mode mode;

	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_string_equal(mode.info, rx);
	ok(rte_eth_tx_burst_mode_get(port, 0, &mode));
	assert_string_equal(mode.info, tx);
}

static void
assert_forwards(void)
{
	assert_int_equal(arrive((struct shape){0}, 40), 40);
	expect_frames(0, (struct shape){0}, 40);
	assert_int_equal(send_frames(0, (struct shape){0}, 40), 40);
	expect_sent((struct shape){0}, 40);
}

static void
burst_modes_say_what_runs(void **state __rte_unused)
{
	const char *rx = "Scalar";
	const char *tx = "Enhanced MPW";
	char compressing[64];

#if defined(RTE_ARCH_X86)
	if (rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX2) == 1) {
		rx = "Vector AVX2";
		tx = "Enhanced MPW, AVX2";
	}
#elif defined(RTE_ARCH_ARM64)
	rx = "Vector NEON";
	tx = "Enhanced MPW, NEON";
#endif
	snprintf(compressing, sizeof(compressing), "%s, compressed CQEs", rx);
	open_port(&(struct setup){0});
	assert_modes(compressing, tx);
	close_port();
	open_port(&(struct setup){.args = "tx_inline=64",
				  .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP |
						 RTE_ETH_RX_OFFLOAD_SCATTER});
	assert_modes(rx, "Enhanced MPW, inline");
	close_port();
	open_port(&(struct setup){.args = "vector=0,compress=0,empw=0"});
	assert_modes("Scalar", "Send");
}

static void
a_connectx_4_gets_its_inline_header(void **state __rte_unused)
{
	set("model=cx4");
	open_port(&(struct setup){.args = "vector=0"});
	assert_modes("Scalar, compressed CQEs", "Send, inline header");
	assert_forwards();
}

static void
the_port_does_without_a_missing_capability_and_says_so(void **state __rte_unused)
{
	static const struct {
		const char *setting;
		const char *message;
		uint64_t rx;
		uint64_t tx;
	} cases[] = {
		{"without=empw", "running with empw=0", 0, 0},
		{"without=compression", "running with compress=0", 0, 0},
		{"without=csum", "has no checksum offload", RTE_ETH_RX_OFFLOAD_CHECKSUM,
		 RTE_ETH_TX_OFFLOAD_TCP_CKSUM},
		{"without=tso", "has no TSO", 0, RTE_ETH_TX_OFFLOAD_TCP_TSO},
		{"without=rss", "has no RSS", RTE_ETH_RX_OFFLOAD_RSS_HASH, 0},
		{"without=timestamp", "has no timestamps", RTE_ETH_RX_OFFLOAD_TIMESTAMP, 0},
		{"without=vlan-strip", "has no VLAN stripping", RTE_ETH_RX_OFFLOAD_VLAN_STRIP, 0},
		{"without=tunnel", "has no tunnel offloads", 0, RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct rte_eth_dev_info info;

		use_nic("mlx5_0");
		set(cases[i].setting);
		log_clear();
		open_port(&(struct setup){0});
		assert_int_equal(logged(cases[i].message), 1);
		ok(rte_eth_dev_info_get(port, &info));
		assert_int_equal(info.rx_offload_capa & cases[i].rx, 0);
		assert_int_equal(info.tx_offload_capa & cases[i].tx, 0);
		assert_forwards();
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		ok(rte_eth_dev_rx_queue_start(port, 0));
		assert_forwards();
		close_port();
	}
}

static void
what_is_asked_for_and_missing_fails(void **state __rte_unused)
{
	set("without=compression");
	assert_int_equal(probe("compress=1"), -ENOTSUP);
	assert_int_equal(logged("compress=1 is not possible, since the device does not"), 1);
}

static void
a_missing_capability_of_the_user_is_named(void **state __rte_unused)
{
	set("without=net-raw");
	assert_int_equal(probe(NULL), -EPERM);
	assert_int_equal(logged("CAP_NET_RAW"), 1);
}

static void
each_fault_of_the_host_has_its_own_remedy(void **state __rte_unused)
{
	static const struct {
		const char *fault;
		const char *mended;
		const char *remedy;
	} cases[] = {
		{"node=missing", "node=present", "mknod -m 666 /dev/infiniband/uverbs0 c 231 192`"},
		{"node=unreadable", "node=present", "`chmod a+rw /dev/infiniband/uverbs0`"},
		{"memlock=0", "memlock=off", "limit is 0; raise it with `ulimit -l unlimited`"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		int ret;

		log_clear();
		set(cases[i].fault);
		ret = probe(NULL);
		set(cases[i].mended);
		assert_true(ret < 0);
		assert_int_equal(logged(cases[i].remedy), 1);
		assert_int_equal(logged("net_verbs: "), 1);
	}
}

static void
a_consumed_cq_is_refused(void **state __rte_unused)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = ibv_open_device(devices[0]);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_cq *cq = ibv_create_cq(context, 4, NULL, NULL, 0);
	struct ibv_qp_init_attr init = {.send_cq = cq,
					.recv_cq = cq,
					.cap = {.max_recv_wr = 1, .max_recv_sge = 1},
					.qp_type = IBV_QPT_RAW_PACKET};
	struct ibv_qp *qp = ibv_create_qp(pd, &init);
	struct ibv_qp_attr move = {.qp_state = IBV_QPS_INIT, .port_num = 1};
	struct ibv_recv_wr request = {0};
	struct ibv_recv_wr *refused;
	struct verbs_ring_map mapped;
	struct ibv_wc completion;

	ok(ibv_modify_qp(qp, &move, IBV_QP_STATE | IBV_QP_PORT));
	move.qp_state = IBV_QPS_RTR;
	ok(ibv_modify_qp(qp, &move, IBV_QP_STATE));
	ok(ibv_post_recv(qp, &request, &refused));
	move.qp_state = IBV_QPS_ERR;
	ok(ibv_modify_qp(qp, &move, IBV_QP_STATE));
	ok(verbs_ibv_map_cq("test", cq, &mapped));
	assert_int_equal(ibv_poll_cq(cq, 1, &completion), 1);
	assert_int_equal(verbs_ibv_map_cq("test", cq, &mapped), -EBUSY);
	assert_int_equal(logged("already been polled"), 1);
	ok(ibv_destroy_qp(qp));
	ok(ibv_destroy_cq(cq));
	ok(ibv_dealloc_pd(pd));
	ok(ibv_close_device(context));
	ibv_free_device_list(devices);
}

static void
ring_sizes_work_up_to_the_limits_and_no_further(void **state __rte_unused)
{
	struct rte_eth_rxq_info queue;
	struct rte_eth_dev_info info;
	struct setup setup = {0};

	ok(probe(NULL));
	ok(rte_eth_dev_info_get(port, &info));
	ok(configure(&setup));
	setup.descriptors = 1;
	ok(set_up_queues(&setup));
	ok(rte_eth_rx_queue_info_get(port, 0, &queue));
	assert_int_equal(queue.nb_desc, 64);
	setup.descriptors = info.rx_desc_lim.nb_max + 1;
	assert_int_equal(set_up_queues(&setup), -EINVAL);
	assert_int_equal(logged("should be: <= 32768"), 1);
	assert_int_equal(rte_eth_tx_queue_setup(port, 0, setup.descriptors, 0, NULL), -EINVAL);
	setup.descriptors = 100;
	ok(set_up_queues(&setup));
	ok(rte_eth_rx_queue_info_get(port, 0, &queue));
	assert_int_equal(queue.nb_desc, 128);
	close_port();

	setup.descriptors = info.rx_desc_lim.nb_max;
	setup.mtu = 200;
	setup.args = "tx_inline=512";
	setup.pool = rte_pktmbuf_pool_create("large", 40000, 0, 0, 384, SOCKET_ID_ANY);
	open_port(&setup);
	assert_int_equal(counter("rx-posted"), info.rx_desc_lim.nb_max);
	assert_forwards();
	close_port();
	free_full_pool(setup.pool);
}

static void
queue_counts_work_up_to_the_limit_and_no_further(void **state __rte_unused)
{
	struct setup setup = {.rss = RTE_ETH_RSS_IP, .mtu = 200, .left_stopped = true};
	struct rte_eth_dev_info info;

	ok(probe(NULL));
	ok(rte_eth_dev_info_get(port, &info));
	setup.queues = info.max_rx_queues + 1;
	assert_int_equal(configure(&setup), -EINVAL);
	close_port();
	setup.queues = info.max_rx_queues;
	setup.pool = rte_pktmbuf_pool_create("large", 20000, 0, 0, 384, SOCKET_ID_ANY);
	open_port(&setup);
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(0), setup.queues - 1, -1));
	ok(rte_eth_dev_start(port));
	arrive((struct shape){0}, 3);
	expect_frames(setup.queues - 1, (struct shape){0}, 3);
	assert_int_equal(send_frames(setup.queues - 1, (struct shape){0}, 3), 3);
	expect_sent((struct shape){0}, 3);
	close_port();
	free_full_pool(setup.pool);
}

static void
an_mtu_that_the_mbufs_cannot_hold_is_refused_with_both_ways_out(void **state __rte_unused)
{
	struct setup setup = {.mtu = 9000, .pool = tracked_pool(127, 9017, 0)};

	ok(probe(NULL));
	ok(configure(&setup));
	assert_int_equal(set_up_queues(&setup), -EINVAL);
	assert_int_equal(
		logged("MTU of 9000 needs 9018 bytes, but the mbufs of pool1 hold 9017; use "
		       "a data room of 9146, or turn on the SCATTER offload"),
		1);
	setup.pool = tracked_pool(127, 9018, 0);
	ok(set_up_queues(&setup));
	ok(rte_eth_promiscuous_enable(port));
	ok(rte_eth_dev_start(port));
	arrive((struct shape){.length = 9018, .vlan = 5}, 2);
	expect_frames(0, (struct shape){.length = 9018, .vlan = 5}, 2);
	assert_int_equal(rte_eth_dev_set_mtu(port, 9001), -EBUSY);
}

/* Until the port starts, a queue has nothing but what the driver itself needs. */
static void
a_queue_takes_16_bytes_a_descriptor_and_4_kib(void **state __rte_unused)
{
	for (size_t descriptors = 64; descriptors <= 4096; descriptors *= 8) {
		size_t before, with_rx, with_tx;

		ok(probe(NULL));
		ok(configure(&(struct setup){0}));
		before = heap_stats().heap_allocsz_bytes;
		ok(rte_eth_rx_queue_setup(port, 0, descriptors, 0, NULL, pool));
		with_rx = heap_stats().heap_allocsz_bytes;
		ok(rte_eth_tx_queue_setup(port, 0, descriptors, 0, NULL));
		with_tx = heap_stats().heap_allocsz_bytes;
		print_message("%zu descriptors: Rx %zu bytes, Tx %zu\n", descriptors,
			      with_rx - before, with_tx - with_rx);
		assert_in_range(with_rx - before, descriptors, 16 * descriptors + 4096);
		assert_in_range(with_tx - with_rx, descriptors, 16 * descriptors + 4096);
		close_port();
	}
}

static void
two_ports_keep_apart(void **state __rte_unused)
{
	struct rte_ether_addr macs[2];
	uint16_t first;
	uint16_t second;

	open_port(&(struct setup){0});
	first = port;
	ok(rte_vdev_init("net_verbs1", "dev=mlx5_1"));
	ok(rte_eth_dev_get_port_by_name("net_verbs1", &second));
	port = second;
	start_port(&(struct setup){.filtered = true});
	ok(rte_eth_macaddr_get(first, &macs[0]));
	ok(rte_eth_macaddr_get(second, &macs[1]));
	assert_memory_equal(&macs[1], "\x02\x56\x53\x00\x00", 5);
	assert_false(rte_is_same_ether_addr(&macs[0], &macs[1]));
	use_nic("mlx5_1");
	arrive((struct shape){.to = &macs[1]}, 5);
	expect_frames(0, (struct shape){.to = &macs[1]}, 5);
	/* Removal without stop or close, as hot-unplug does it. */
	ok(rte_vdev_uninit("net_verbs1"));
	use_nic("mlx5_0");
	port = first;
	assert_int_equal(stats().ipackets, 0);
	assert_forwards();
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest probing[] = {
		TEST(bad_arguments_get_one_message_with_the_remedy),
		TEST(burst_modes_say_what_runs),
		TEST(a_connectx_4_gets_its_inline_header),
		TEST(the_port_does_without_a_missing_capability_and_says_so),
		TEST(what_is_asked_for_and_missing_fails),
		TEST(a_missing_capability_of_the_user_is_named),
		TEST(each_fault_of_the_host_has_its_own_remedy),
		TEST(a_consumed_cq_is_refused),
		TEST(ring_sizes_work_up_to_the_limits_and_no_further),
		TEST(queue_counts_work_up_to_the_limit_and_no_further),
		TEST(an_mtu_that_the_mbufs_cannot_hold_is_refused_with_both_ways_out),
		TEST(a_queue_takes_16_bytes_a_descriptor_and_4_kib),
		TEST(two_ports_keep_apart),
	};

	return RUN_TESTS(probing);
}
