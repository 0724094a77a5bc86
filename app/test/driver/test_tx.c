/* SPDX-License-Identifier: BSD-3-Clause */

/* What leaves the port, as the simulator's own decoder reads the WQEs. */

#include "rig.h"

#define CHECKSUMS                                                                                  \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM |                            \
	 RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM)
#define EVERYTHING                                                                                 \
	(CHECKSUMS | RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT |              \
	 RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO |                           \
	 RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO)

static uint8_t frame[FRAME_MAX_LENGTH];
static uint8_t wire[FRAME_MAX_LENGTH];

static size_t
take_sent(void)
{
	ssize_t length = verbs_sim_take_sent(nic, wire, sizeof(wire));

	assert_true(length > 0);
	return length;
}

static void
check_chain(size_t length, size_t first, unsigned int segments, uint16_t tag)
{
	static const uint8_t zeros[60];
	size_t added = tag != 0 ? 4 : 0;
	struct rte_mbuf *packet;

	random_fill(frame, length);
	packet = chain_of(frame, length, first, segments);
	packet->vlan_tci = tag;
	packet->ol_flags = tag != 0 ? RTE_MBUF_F_TX_VLAN : 0;
	assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 1);
	send_packet(packet);
	assert_int_equal(take_sent(), RTE_MAX(length + added, sizeof(zeros)));
	assert_memory_equal(wire, frame, 12);
	if (tag != 0)
		assert_memory_equal(&wire[12], ((uint8_t[]){0x81, 0, tag >> 8, tag}), 4);
	assert_memory_equal(&wire[12 + added], &frame[12], length - 12);
	if (length + added < sizeof(zeros))
		assert_memory_equal(&wire[length + added], zeros, sizeof(zeros) - length - added);
}

static void
every_length_and_way_of_chaining_leaves_intact(void **state __rte_unused)
{
	static const size_t firsts[] = {0, 1, 11, 12, 13, 14, 17, 18, 19, 64};

	EACH(struct path, path, tx_paths) {
		struct rte_eth_dev_info info;

		open_path(path, (struct setup){.tx_offloads = EVERYTHING});
		ok(rte_eth_dev_info_get(port, &info));
		for (size_t length = 14; length <= 2048;
		     length += length < 600 || exhaustive ? 1 : 181) {
			check_chain(length, 0, 1, 0);
			check_chain(length, 0, 1, 1 + random_below(0xffff));
			check_chain(length, firsts[length % RTE_DIM(firsts)], 2 + length % 3,
				    length % 2 * 77);
		}
		for (unsigned int segments = 6; segments <= info.tx_desc_lim.nb_seg_max;
		     segments++) {
			check_chain(info.max_rx_pktlen - 4, firsts[segments % RTE_DIM(firsts)],
				    segments, segments % 2);
			check_chain(40, 1, segments, 0);
		}
		assert_int_equal(stats().oerrors, 0);
		close_port();
	}
}

static void
bursts_of_any_size_and_mix_keep_their_order(void **state __rte_unused)
{
	struct rte_mempool *pools[] = {pool, tracked_pool(255, 2048, 32)};

	EACH(struct path, path, tx_paths) {
		uint64_t total = 0;

		open_path(path, (struct setup){0});
		for (int round = 0; round < 300; round++) {
			unsigned int count = 1 + random_below(100);
			bool mixed = random_below(3) == 0;
			struct rte_mbuf *packets[100];
			struct shape shapes[100];
			unsigned int taken = 0;

			for (unsigned int i = 0; i < count; i++) {
				shapes[i] = (struct shape){.id = round << 8 | i,
							   .length = 60 + random_below(200)};
				packets[i] = packet_of(pools[mixed && random_below(2)], &shapes[i]);
				total += shapes[i].length;
			}
			/* More than the ring holds: the rest is refused, never dropped. */
			for (unsigned int tries = 0; taken < count && tries < count; tries++) {
				taken += rte_eth_tx_burst(port, 0, &packets[taken], count - taken);
				verbs_sim_step();
			}
			for (unsigned int i = 0; i < count; i++)
				expect_sent(shapes[i], 1);
		}
		assert_int_equal(stats().obytes, total);
		close_port();
	}
}

static void
ask_for_sums(struct rte_mbuf *packet, const struct shape *shape, const struct frame_layout *at)
{
	static const uint64_t tunnels[] = {0, RTE_MBUF_F_TX_TUNNEL_VXLAN, RTE_MBUF_F_TX_TUNNEL_GRE};

	packet->ol_flags = shape->network == IPV4 ? RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM
						  : RTE_MBUF_F_TX_IPV6;
	packet->ol_flags |=
		shape->transport == TCP ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM;
	packet->l2_len = at->l3;
	packet->l3_len = at->l4 - at->l3;
	packet->l4_len = at->payload - at->l4;
	if (shape->tunnel == NO_TUNNEL)
		return;
	packet->ol_flags |=
		tunnels[shape->tunnel] | RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	packet->outer_l2_len = at->outer_l3;
	packet->outer_l3_len = 20;
	packet->l2_len = at->l3 - at->outer_l3 - 20;
}

static void
checksums_are_filled_in_only_where_asked(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		open_path(path, (struct setup){.descriptors = 256, .tx_offloads = CHECKSUMS});
		for (int round = 0; round < 40; round++) {
			struct rte_mbuf *packets[32];
			struct shape shapes[32];
			bool asked = false;

			for (uint32_t i = 0; i < RTE_DIM(packets); i++) {
				struct frame_layout at;

				if (random_below(6) == 0)
					asked = !asked;
				shapes[i] = (struct shape){
					.id = i,
					.length = 140,
					.network = random_below(2),
					.transport = random_below(2),
					.bad_ip = true,
					.bad_l4 = true,
					.tunnel = round % 2 == 0 ? NO_TUNNEL : random_below(3)};
				at = frame_build(&shapes[i], frame);
				packets[i] = packet_of(pool, &shapes[i]);
				if (!asked)
					continue;
				ask_for_sums(packets[i], &shapes[i], &at);
				if (at.outer_l3 != 0)
					*rte_pktmbuf_mtod_offset(packets[i], uint16_t *,
								 at.outer_l3 + 10) = 0;
				shapes[i].bad_ip = false;
				shapes[i].bad_l4 = false;
			}
			assert_int_equal(rte_eth_tx_prepare(port, 0, packets, 32), 32);
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 32), 32);
			verbs_sim_step();
			for (size_t i = 0; i < RTE_DIM(packets); i++)
				expect_sent(shapes[i], 1);
		}
		close_port();
	}
}

static void
check_tso(struct shape shape, uint16_t mss, size_t first, uint16_t tag)
{
	struct frame_layout at = frame_build(&shape, frame);
	struct rte_mbuf *packet = chain_of(frame, at.length, first, 2 + at.length / 2000);
	uint16_t shift = tag != 0 ? 4 : 0;
	uint64_t bytes = stats().obytes;

	ask_for_sums(packet, &shape, &at);
	packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG | (tag != 0 ? RTE_MBUF_F_TX_VLAN : 0);
	packet->vlan_tci = tag;
	packet->tso_segsz = mss;
	assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 1);
	send_packet(packet);
	for (uint32_t done = 0, size; at.payload + done < at.length; done += size) {
		uint16_t length;

		size = RTE_MIN((uint32_t)mss, at.length - at.payload - done);
		length = at.payload + shift + size;
		assert_int_equal(take_sent(), RTE_MAX(length, 60));
		assert_memory_equal(&wire[at.payload + shift], &frame[at.payload + done], size);
		assert_int_equal(wire[at.l4 + shift + 6] << 8 | wire[at.l4 + shift + 7], done);
		assert_true(frame_l4_sum_is_right(wire, at.l3 + shift, at.l4 + shift, length));
		assert_true(shape.network == IPV6 || frame_ip_sum_is_right(wire, at.l3 + shift));
		assert_true(at.outer_l3 == 0 || frame_ip_sum_is_right(wire, at.outer_l3 + shift));
		bytes += length;
	}
	expect_nothing_sent();
	assert_int_equal(stats().obytes, bytes);
}

static void
tso_cuts_every_kind_of_header(void **state __rte_unused)
{
	static const uint16_t lengths[] = {200, 1460 + 54, 1461 + 54, 9000, 65000};

	EACH(struct path, path, tx_paths) {
		open_path(path, (struct setup){.tx_offloads = EVERYTHING});
		for (unsigned int kind = 0; kind < 24; kind++) {
			EACH(uint16_t, length, lengths)
				check_tso((struct shape){.transport = TCP,
							 .length = *length,
							 .network = kind % 2,
							 .options = kind / 2 % 2,
							 .tunnel = kind / 4 % 3},
					  *length == 200 ? 7 : 1460, 1 + random_below(150),
					  kind / 12 * 5);
		}
		close_port();
	}
}

static struct rte_mbuf *
unsendable(unsigned int kind)
{
	const struct shape shape = {.transport = TCP, .length = 1000};
	struct frame_layout at = frame_build(&shape, frame);
	struct rte_mbuf *packet;

	switch (kind) {
	case 0:
		return chain_of(frame, 0, 0, 1);
	case 1:
		return chain_of(frame, 13, 0, 1);
	case 2:
		return chain_of(frame, 10001, 1000, 6);
	case 3:
		return chain_of(frame, 1000, 10, 46);
	case 4:
		packet = chain_of(frame, 1000, 10, 2);
		packet->pkt_len++;
		return packet;
	default:
		packet = chain_of(frame, 1000, 0, 1);
		ask_for_sums(packet, &shape, &at);
		packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
		packet->tso_segsz = kind == 5 ? 0 : 500;
		packet->l3_len = kind == 6 ? 159 : kind == 7 ? 0 : 20;
		return packet;
	}
}

static void
a_packet_that_cannot_be_sent_costs_that_packet_alone(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		open_path(path, (struct setup){.tx_offloads = EVERYTHING});
		for (unsigned int kind = 0; kind < 8; kind++) {
			struct rte_mbuf *packets[9];

			for (uint32_t i = 0; i < RTE_DIM(packets); i++)
				packets[i] =
					i == kind
						? unsendable(kind)
						: packet_of(pool,
							    &(struct shape){.id = i - (i > kind)});
			assert_int_equal(rte_eth_tx_prepare(port, 0, packets, 9), kind);
			assert_int_equal(rte_errno, EINVAL);
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 9), 9);
			verbs_sim_step();
			expect_sent((struct shape){0}, 8);
			expect_nothing_sent();
		}
		assert_int_equal(xstat("tx_malformed"), 8);
		assert_int_equal(stats().oerrors, 8);
		assert_int_equal(stats().opackets, 64);
		close_port();
	}
}

static void
prepare_refuses_an_offload_that_the_queue_lacks(void **state __rte_unused)
{
	static const uint64_t flags[] = {
		RTE_MBUF_F_TX_VLAN,
		RTE_MBUF_F_TX_SCTP_CKSUM,
		RTE_MBUF_F_TX_OUTER_UDP_CKSUM,
		RTE_MBUF_F_TX_TUNNEL_GTP | RTE_MBUF_F_TX_IP_CKSUM,
	};
	struct rte_mbuf *packet = packet_of(pool, &(struct shape){0});

	open_port(&(struct setup){.tx_offloads = CHECKSUMS});
	EACH(uint64_t, flag, flags) {
		packet->ol_flags = *flag;
		assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 0);
		assert_int_equal(rte_errno, ENOTSUP);
	}
	rte_pktmbuf_free(packet);
}

/* Too long to be copied into an eMPW, so that its mbuf waits for a completion. */
static const struct shape pointed_at = {.length = 200};

static void
cleanup_returns_every_mbuf_of_an_idle_queue(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		open_path(path, (struct setup){.descriptors = 128});
		for (unsigned int count = 1; count <= 33; count += exhaustive ? 1 : 2) {
			assert_int_equal(send_frames(0, pointed_at, count), count);
			assert_int_equal(clean_up(0), count);
			assert_int_equal(rte_mempool_in_use_count(pool), 128);
		}
		assert_int_equal(send_frames(0, pointed_at, 40), 40);
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 15), 15);
		assert_int_equal(rte_eth_tx_done_cleanup(port, 0, 0), 25);
		close_port();
	}
}

static void
copied_packets_are_freed_at_once_and_still_counted_when_lost(void **state __rte_unused)
{
	open_port(&(struct setup){.args = "tx_inline=128"});
	send_frames(0, (struct shape){0}, 1);
	clean_up(0);
	/* Past the 16 bits in which packets are counted. */
	for (int i = 0; i < 3500; i++) {
		assert_int_equal(send_frames(0, (struct shape){0}, 20), 20);
		assert_int_equal(rte_mempool_in_use_count(pool), 64);
	}
	fault("tx-error");
	assert_int_equal(send_frames(0, (struct shape){0}, 20), 20);
	assert_int_equal(send_frames(0, pointed_at, 1), 1);
	assert_int_equal(xstat("tx_lost"), 20);
	assert_int_equal(clean_up(0), 1);
}

static void
the_steady_state_has_one_doorbell_a_burst_and_one_completion_in_32(void **state __rte_unused)
{
	uint64_t completions = counter("tx-completions");
	uint64_t doorbells = counter("tx-doorbells");
	uint64_t wqes = counter("tx-wqes");

	open_port(&(struct setup){.descriptors = 512});
	for (int i = 0; i < 400; i++)
		assert_int_equal(send_frames(0, (struct shape){0}, 8), 8);
	assert_int_equal(counter("tx-doorbells") - doorbells, 400);
	assert_int_equal(counter("tx-completions") - completions, 100);
	/* The very first packet looks its key up, in a WQE of its own. */
	assert_int_equal(counter("tx-wqes") - wqes, 401);
}

static void
withheld_completions_fill_the_ring_and_nothing_is_freed_early(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		unsigned int taken = 0;

		open_path(path, (struct setup){0});
		set("hold=tx");
		for (int i = 0; i < 30; i++)
			taken += send_frames(0, (struct shape){.id = taken, .length = 200}, 5);
		assert_in_range(taken, 63, 64);
		assert_int_equal(clean_up(0), 0);
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 1), RTE_ETH_TX_DESC_FULL);
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 64), -EINVAL);
		set("hold=none");
		verbs_sim_step();
		assert_int_equal(rte_eth_tx_descriptor_status(port, 0, 63), RTE_ETH_TX_DESC_DONE);
		assert_int_equal(send_frames(0, (struct shape){.id = taken, .length = 200}, 5), 5);
		expect_sent(pointed_at, taken + 5);
		close_port();
	}
}

static void
an_mbuf_repeated_in_a_burst_is_freed_once_even_with_fast_free(void **state __rte_unused)
{
	EACH(struct path, path, tx_paths) {
		open_path(path, (struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE});
		for (int round = 0; round < 20; round++) {
			struct rte_mbuf *packets[16] = {packet_of(pool, &(struct shape){0})};

			rte_mbuf_refcnt_set(packets[0], RTE_DIM(packets));
			for (size_t i = 1; i < RTE_DIM(packets); i++)
				packets[i] = packets[0];
			assert_int_equal(send_frames(0, (struct shape){0}, 8), 8);
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 16), 16);
			verbs_sim_step();
		}
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest sending[] = {
		TEST(every_length_and_way_of_chaining_leaves_intact),
		TEST(bursts_of_any_size_and_mix_keep_their_order),
		TEST(checksums_are_filled_in_only_where_asked),
		TEST(tso_cuts_every_kind_of_header),
		TEST(a_packet_that_cannot_be_sent_costs_that_packet_alone),
		TEST(prepare_refuses_an_offload_that_the_queue_lacks),
		TEST(cleanup_returns_every_mbuf_of_an_idle_queue),
		TEST(copied_packets_are_freed_at_once_and_still_counted_when_lost),
		TEST(the_steady_state_has_one_doorbell_a_burst_and_one_completion_in_32),
		TEST(withheld_completions_fill_the_ring_and_nothing_is_freed_early),
		TEST(an_mbuf_repeated_in_a_burst_is_freed_once_even_with_fast_free),
	};

	return RUN_TESTS(sending);
}
