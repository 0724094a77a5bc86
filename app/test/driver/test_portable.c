/* SPDX-License-Identifier: BSD-3-Clause */

/* What is peculiar to rings=verbs. Its life cycle is tested with every other combination's. */

#include <rte_mbuf_dyn.h>

#include "device/port.h"
#include "rig.h"

#define VERBS "rings=verbs"
#define TX_OFFLOADS                                                                                \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM |                            \
	 RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_TSO |                               \
	 RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE)

static uint8_t frame[FRAME_MAX_LENGTH];
static uint8_t wire[FRAME_MAX_LENGTH];

static void
assert_rx_mode(const char *name)
{
	struct rte_eth_burst_mode mode;

	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_string_equal(mode.info, name);
}

static void
the_port_offers_only_what_verbs_can_do(void **state __rte_unused)
{
	struct rte_eth_dev_info info;

	assert_int_equal(probe(VERBS ",empw=1"), -ENOTSUP);
	assert_int_equal(logged("empw is for rings=direct on link=eth; with rings=verbs"), 1);
	ok(probe(VERBS));
	ok(rte_eth_dev_info_get(port, &info));
	assert_int_equal(info.tx_offload_capa, TX_OFFLOADS);
	assert_int_equal(info.rx_offload_capa,
			 RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_SCATTER |
				 RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT | RTE_ETH_RX_OFFLOAD_VLAN_FILTER |
				 RTE_ETH_RX_OFFLOAD_TIMESTAMP);
	assert_int_equal(rte_eth_dev_get_supported_ptypes(port, RTE_PTYPE_ALL_MASK, NULL, 0), 0);
	/* The largest ring must hold the largest WQEs. */
	ok(configure(&(struct setup){.tx_offloads = TX_OFFLOADS}));
	ok(rte_eth_rx_queue_setup(port, 0, 64, 0, NULL, pool));
	ok(rte_eth_tx_queue_setup(port, 0, info.tx_desc_lim.nb_max, 0, NULL));
	ok(rte_eth_dev_start(port));
	assert_int_equal(rte_eth_rx_queue_count(port, 0), -ENOTSUP);
	assert_int_equal(rte_eth_rx_descriptor_status(port, 0, 0), -ENOTSUP);
}

static void
a_provider_that_lacks_something_says_so(void **state __rte_unused)
{
	fault("call-error,errno=EOPNOTSUPP,command=create-qp");
	assert_int_equal(probe(VERBS), -ENOTSUP);
	assert_int_equal(logged("has no raw-packet queues, which link=eth needs; use link=ud"), 1);
	fault("call-error,errno=EOPNOTSUPP,command=create-cq,after=1");
	open_port(&(struct setup){.args = VERBS});
	assert_int_equal(logged("has no flow marks"), 1);
	assert_null(steer_udp(FRAME_SOURCE_PORT(0), 0, 1));
	assert_int_equal(rte_errno, ENOTSUP);
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(0), 0, -1));
	assert_true(arrives((struct shape){0}));
}

static void
checksum_flags_mean_what_they_do_with_direct_rings(void **state __rte_unused)
{
	const uint64_t ip_good = RTE_MBUF_F_RX_IP_CKSUM_GOOD;
	const uint64_t l4_good = RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	const struct {
		struct shape shape;
		uint64_t flags;
	} cases[] = {
		{{.transport = UDP}, ip_good | l4_good},
		{{.transport = TCP, .options = true, .vlan = 7, .length = 1514}, ip_good | l4_good},
		{{.bad_ip = true}, RTE_MBUF_F_RX_IP_CKSUM_BAD | l4_good},
		{{.bad_l4 = true}, ip_good | RTE_MBUF_F_RX_L4_CKSUM_BAD},
		{{.network = IPV6, .length = 99}, l4_good},
		{{.network = IPV6, .length = 99, .bad_l4 = true}, RTE_MBUF_F_RX_L4_CKSUM_BAD},
		{{.fragment = true, .bad_l4 = true, .transport = TCP}, ip_good},
		{{.transport = ICMP}, ip_good},
		{{.network = ARP}, 0},
	};
	/* libmlx5 passes the device's verdict on for a QP, which is used without RSS, only. */
	static const char *const devices[] = {"without=none", "without=rss"};
	static const char *const rings[] = {"rings=direct", VERBS};

	for (size_t variant = 0; variant < 4; variant++) {
		set(devices[variant / 2]);
		open_port(&(struct setup){.args = rings[variant % 2],
					  .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
		for (size_t i = 0; i < RTE_DIM(cases); i++) {
			struct rte_mbuf *packet;

			arrive(cases[i].shape, 1);
			packet = receive_one(NULL);
			assert_holds(packet, &cases[i].shape);
			assert_int_equal(packet->ol_flags, cases[i].flags);
			rte_pktmbuf_free(packet);
		}
		close_port();
	}
}

static void
the_extended_cq_is_polled_only_for_marks_and_timestamps(void **state __rte_unused)
{
	struct rte_mbuf *packets[80];
	uint64_t before, after, flag;
	int offset;

	open_port(&(struct setup){.args = VERBS, .descriptors = 128});
	assert_rx_mode("Verbs");
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 0, 0xabcde));
	assert_rx_mode("Verbs, extended CQ");
	for (size_t i = 0; i < RTE_DIM(packets); i++)
		arrive((struct shape){.flow = i % 2}, 1);
	assert_int_equal(rte_eth_rx_burst(port, 0, packets, 80), 80);
	for (size_t i = 0; i < RTE_DIM(packets); i++) {
		assert_holds(packets[i], &(struct shape){.flow = i % 2});
		assert_int_equal(packets[i]->ol_flags,
				 i % 2 * (RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID));
		assert_true(i % 2 == 0 || packets[i]->hash.fdir.hi == 0xabcde);
	}
	rte_pktmbuf_free_bulk(packets, 80);
	close_port();

	open_port(&(struct setup){.args = VERBS, .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP});
	ok(rte_mbuf_dyn_rx_timestamp_register(&offset, &flag));
	verbs_sim_step();
	ok(rte_eth_read_clock(port, &before));
	arrive((struct shape){0}, 1);
	verbs_sim_step();
	ok(rte_eth_read_clock(port, &after));
	packets[0] = receive_one(NULL);
	assert_int_equal(packets[0]->ol_flags, flag);
	assert_in_range(*RTE_MBUF_DYNFIELD(packets[0], offset, uint64_t *), before, after);
	rte_pktmbuf_free(packets[0]);
}

static void
a_burst_of_chains_keeps_its_order_and_a_jumbo_comes_back_whole(void **state __rte_unused)
{
	static const char *const models[] = {"model=cx5", "model=cx4"};
	const struct shape jumbo = {.length = 9000};

	EACH(const char *, model, models) {
		set(*model);
		open_port(&(struct setup){
			.args = VERBS, .mtu = 9000, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER});
		for (uint32_t round = 0; round < 40; round++) {
			struct shape shape = {.id = round * 64, .length = 60 + round * 30};
			struct rte_mbuf *packets[50];

			for (uint32_t i = 0; i < RTE_DIM(packets); i++, shape.id++)
				packets[i] = chain_of(frame, frame_build(&shape, frame).length,
						      random_below(40), 1 + random_below(16));
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 50), 50);
			verbs_sim_step();
			shape.id = round * 64;
			expect_sent(shape, 50);
			assert_int_equal(arrive(jumbo, 1), 1);
			send_packet(receive_one(NULL));
			expect_sent(jumbo, 1);
		}
		assert_int_equal(stats().obytes, 50 * (40 * 60 + 30 * 780) + 40 * 9000);
		close_port();
	}
}

static void
the_device_fills_in_checksums_and_cuts_segments(void **state __rte_unused)
{
	const struct frame_layout at = frame_build(
		&(struct shape){.transport = TCP, .length = 4054, .bad_ip = true}, frame);
	struct rte_mbuf *packets[3];

	open_port(&(struct setup){.args = VERBS, .tx_offloads = TX_OFFLOADS});
	/* With the headers in the first mbuf, in two, and with no need to cut. */
	packets[0] = chain_of(frame, at.length, 100, 3);
	packets[1] = chain_of(frame, at.length, 20, 3);
	packets[2] =
		packet_of(pool, &(struct shape){.transport = TCP, .length = 1054, .bad_l4 = true});
	for (int i = 0; i < 3; i++) {
		packets[i]->ol_flags = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM |
				       (i < 2 ? RTE_MBUF_F_TX_TCP_SEG : RTE_MBUF_F_TX_TCP_CKSUM);
		packets[i]->tx_offload = rte_mbuf_tx_offload(at.l3, at.l4 - at.l3,
							     at.payload - at.l4, 1000, 0, 0, 0);
	}
	assert_int_equal(rte_eth_tx_burst(port, 0, packets, 3), 3);
	verbs_sim_step();
	for (int i = 0; i < 9; i++) {
		assert_int_equal(verbs_sim_take_sent(nic, wire, sizeof(wire)), 1054);
		assert_true(frame_ip_sum_is_right(wire, at.l3) &&
			    frame_l4_sum_is_right(wire, at.l3, at.l4, 1054));
		if (i < 8)
			assert_memory_equal(&wire[at.payload], &frame[at.payload + i % 4 * 1000],
					    1000);
	}
	assert_int_equal(stats().obytes, 9 * 1054);
}

static void
a_burst_is_one_post_with_one_completion_and_cleanup_frees_it(void **state __rte_unused)
{
	open_port(&(struct setup){.args = VERBS});
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	assert_int_equal(clean_up(0), 1);
	for (int count = 2; count <= 32; count++) {
		uint64_t completions = counter("tx-completions");

		set("hold=tx");
		assert_int_equal(send_frames(0, (struct shape){0}, count), count);
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), 0);
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 63), RTE_ETH_TX_DESC_FULL);
		set("hold=none");
		verbs_sim_step();
		assert_int_equal(counter("tx-completions") - completions, 1);
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 63), RTE_ETH_TX_DESC_DONE);
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 1), 1);
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), count - 1);
		assert_int_equal(rte_mempool_in_use_count(pool), 64);
	}
}

static void
a_frame_too_short_for_the_provider_is_padded(void **state __rte_unused)
{
	struct rte_mbuf *packets[3];
	uint8_t wire[60];

	/* It wants 18 bytes in the WQE. */
	set("model=cx4");
	open_port(&(struct setup){.args = VERBS});
	packets[0] = packet_of(pool, &(struct shape){.id = 0});
	packets[1] = packet_of(pool, &(struct shape){.id = 1});
	memset(frame, 0, sizeof(wire));
	random_fill(frame, 15);
	packets[2] = chain_of(frame, 15, 7, 3);
	/* That must take no mbuf: this burst may hold the last. */
	drain_pool(0);
	assert_int_equal(rte_eth_tx_burst(port, 0, packets, 3), 3);
	assert_int_equal(clean_up(0), 3);
	expect_sent((struct shape){0}, 2);
	assert_int_equal(verbs_sim_take_sent(nic, wire, sizeof(wire)), sizeof(wire));
	assert_memory_equal(wire, frame, sizeof(wire));
	refill_pool();
	assert_int_equal(stats().oerrors, 0);
}

static struct rte_mbuf *
tso_packet(const struct shape *shape)
{
	const struct frame_layout at = frame_build(shape, frame);
	struct rte_mbuf *packet = packet_of(pool, shape);

	packet->ol_flags = RTE_MBUF_F_TX_TCP_SEG;
	packet->l2_len = at.l3;
	packet->l3_len = at.l4 - at.l3;
	packet->l4_len = at.payload - at.l4;
	packet->tso_segsz = 1000;
	return packet;
}

/* A lap of the ring has an even number of WQEBBs, so three at a time come to start at each. */
static void
tso_headers_may_come_to_lie_at_the_rings_end(void **state __rte_unused)
{
	const struct shape tcp = {.transport = TCP, .length = 200};
	struct rte_mbuf *one_more;

	open_port(&(struct setup){.args = VERBS, .tx_offloads = RTE_ETH_TX_OFFLOAD_TCP_TSO});
	for (int i = 0; i < 2500; i++) {
		struct rte_mbuf *packets[] = {packet_of(pool, &tcp), tso_packet(&tcp)};

		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 2), 2);
		verbs_sim_step();
		expect_sent(tcp, 1);
		expect_sent(tcp, 1);
	}

	one_more = tso_packet(&tcp);
	/* The NOPs that prevent it are flushed without complaint, also from a full ring. */
	for (int first = 0; first < 2500; first += 31) {
		ok(rte_eth_dev_tx_queue_stop(port, 0));
		ok(rte_eth_dev_tx_queue_start(port, 0));
		set("keep-sent=0");
		for (int i = 0; i < first; i += 31)
			assert_int_equal(send_frames(0, tcp, 31), 31);
		for (int i = 0; i < 64 - 3; i++) {
			struct rte_mbuf *packet = tso_packet(&tcp);

			assert_int_equal(rte_eth_tx_burst(port, 0, &packet, 1), 1);
		}
		assert_int_equal(rte_eth_tx_burst(port, 0, &one_more, 1), 0);
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 0), RTE_ETH_TX_DESC_FULL);
	}
	rte_pktmbuf_free(one_more);
	assert_int_equal(logged("vendor syndrome"), 0);
	assert_int_equal(stats().oerrors, 0);
}

static struct ibv_context_ops provider;

static int
poll_in_vain(struct ibv_cq *cq __rte_unused, int limit __rte_unused, struct ibv_wc *wc __rte_unused)
{
	return -1;
}

static int
send_two(struct ibv_qp *qp, struct ibv_send_wr *requests, struct ibv_send_wr **refused)
{
	struct ibv_send_wr *third = requests->next->next;

	requests->next->next = NULL;
	ok(provider.post_send(qp, requests, refused));
	*refused = third;
	return ENOMEM;
}

static int
receive_none(struct ibv_qp *qp __rte_unused, struct ibv_recv_wr *requests,
	     struct ibv_recv_wr **refused)
{
	*refused = requests;
	return ENOMEM;
}

static void
a_failed_poll_or_post_fails_the_queue_until_it_is_rebuilt(void **state __rte_unused)
{
	struct ibv_context_ops *ops;
	struct rte_mbuf *packets[16];

	set("without=rss");
	open_port(&(struct setup){.args = VERBS});
	ops = &verbs_port_by_id(port)->device->context->ops;
	provider = *ops;
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	for (uint64_t failures = 1; failures <= 2; failures++) {
		arrive((struct shape){0}, 16);
		if (failures == 1) {
			ops->poll_cq = poll_in_vain;
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 16), 0);
			assert_int_equal(send_frames(0, (struct shape){0}, 0), 0);
		} else {
			ops->post_recv = receive_none;
			ops->post_send = send_two;
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 16), 16);
			rte_pktmbuf_free_bulk(packets, 16);
			assert_int_equal(send_frames(0, (struct shape){0}, 5), 2);
		}
		*ops = provider;
		assert_int_equal(discard_frames(0), 0);
		assert_true(arrives((struct shape){0}));
		assert_int_equal(send_frames(0, (struct shape){0}, 3), 3);
		assert_int_equal(xstat("rx_error_inconsistent"), failures);
		assert_int_equal(xstat("tx_error_inconsistent"), failures);
		assert_int_equal(xstat("rx_recoveries") + xstat("tx_recoveries"), 2 * failures);
	}
	assert_int_equal(stats().obytes, (1 + 3 + 2 + 3) * 64);
	assert_int_equal(logged("cannot poll Rx queue 0"), 1);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest portable[] = {
		TEST(the_port_offers_only_what_verbs_can_do),
		TEST(a_provider_that_lacks_something_says_so),
		TEST(checksum_flags_mean_what_they_do_with_direct_rings),
		TEST(the_extended_cq_is_polled_only_for_marks_and_timestamps),
		TEST(a_burst_of_chains_keeps_its_order_and_a_jumbo_comes_back_whole),
		TEST(the_device_fills_in_checksums_and_cuts_segments),
		TEST(a_burst_is_one_post_with_one_completion_and_cleanup_frees_it),
		TEST(a_frame_too_short_for_the_provider_is_padded),
		TEST(tso_headers_may_come_to_lie_at_the_rings_end),
		TEST(a_failed_poll_or_post_fails_the_queue_until_it_is_rebuilt),
	};

	return RUN_TESTS(portable);
}
