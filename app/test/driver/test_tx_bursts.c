/* SPDX-License-Identifier: BSD-3-Clause */

/* How a Tx burst turns packets into WQEs. Its fast paths must notice a packet that is not alike. */

#include "rig.h"

#define BURST 9
#define LONGEST_ROOM 10240
#define LONGEST_DATAGRAM 4096

enum oddity {
	OTHER_POOL,
	SHARED,
	CLONE,
	EXTERNAL,
	CHAIN,
	MOVED_DATA,
	SHORTEST,
	LONGEST,
	/* These are dropped. */
	TOO_SHORT,
	TOO_LONG,
	ODDITIES
};

static uint8_t frame[FRAME_MAX_LENGTH];
static uint8_t wire[FRAME_MAX_LENGTH];
static struct rte_mempool *other_pool;
static uint8_t *heap;

static uint16_t
length_of_longest(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return is_ethernet() ? info.max_rx_pktlen : LONGEST_DATAGRAM;
}

static uint16_t
length_of(enum oddity oddity)
{
	switch (oddity) {
	case SHORTEST:
		return RTE_ETHER_HDR_LEN;
	case TOO_SHORT:
		return RTE_ETHER_HDR_LEN - 1;
	case LONGEST:
		return length_of_longest();
	case TOO_LONG:
		return length_of_longest() + 1;
	default:
		return 300;
	}
}

/* Its bytes are the first `length` of frame[]. */
static struct rte_mbuf *
odd_packet(enum oddity oddity, uint16_t length)
{
	struct rte_mbuf *packet;
	struct rte_mbuf *original;

	frame_build(&(struct shape){.length = length, .id = 77}, frame);
	if (oddity == CHAIN)
		return chain_of(frame, length, 100, 2);
	if (oddity == EXTERNAL)
		return mbuf_around(memcpy(heap, frame, length), length);
	packet = rte_pktmbuf_alloc(oddity == OTHER_POOL ? other_pool : pool);
	if (oddity == MOVED_DATA)
		packet->data_off = 1001;
	memcpy(rte_pktmbuf_append(packet, length), frame, length);
	if (oddity == SHARED)
		rte_mbuf_refcnt_set(packet, 2);
	if (oddity != CLONE)
		return packet;
	original = packet;
	packet = rte_pktmbuf_clone(original, pool);
	rte_pktmbuf_free(original);
	return packet;
}

static void
expect_odd_frame(uint16_t length)
{
	const uint16_t padded = is_ethernet() ? RTE_MAX(length, 60) : length;

	assert_int_equal(combination->link->take_sent(wire, sizeof(wire)), padded);
	assert_memory_equal(wire, frame, length);
}

static void
check_odd_packet(enum oddity oddity, unsigned int place)
{
	const unsigned int dropped = oddity >= TOO_SHORT;
	const uint16_t length = length_of(oddity);
	struct rte_mbuf *packets[BURST];
	uint64_t bytes = dropped ? 0 : length;
	struct rte_mbuf *odd;

	ok(rte_eth_xstats_reset(port));
	for (uint32_t i = 0; i < BURST; i++) {
		if (i == place)
			continue;
		packets[i] = packet_of(pool, &(struct shape){.id = i, .length = 250 + i});
		bytes += 250 + i;
	}
	odd = packets[place] = odd_packet(oddity, length);
	assert_int_equal(rte_eth_tx_burst(port, 0, packets, BURST), BURST);
	clean_up(0);

	for (uint32_t i = 0; i < BURST; i++) {
		if (i != place)
			expect_sent((struct shape){.id = i, .length = 250 + i}, 1);
		else if (!dropped)
			expect_odd_frame(length);
	}
	expect_nothing_sent();
	assert_int_equal(stats().opackets, BURST - dropped);
	assert_int_equal(stats().obytes, bytes);
	assert_int_equal(stats().oerrors, dropped);
	assert_int_equal(xstat("tx_malformed"), dropped);
	assert_int_equal(xstat("tx_copied") + xstat("tx_flooded"), 0);
	if (oddity == SHARED) {
		assert_int_equal(rte_mbuf_refcnt_read(odd), 1);
		rte_pktmbuf_free(odd);
	}
	assert_pools_full();
}

static void
an_odd_packet_is_noticed_at_every_place_of_a_burst(void **state __rte_unused)
{
	heap = rte_malloc(NULL, 512, 0);
	other_pool = tracked_pool(15, 2048, 0);
	pool = tracked_pool(127, LONGEST_ROOM, 0);
	EACH_PATH(path, tx) {
		open_path(path, (struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		/* The first round has only the pool's own memory registered. */
		for (int round = 0; round < 2; round++) {
			for (int oddity = ODDITIES - 1; oddity >= 0; oddity--) {
				for (unsigned int place = 0; place < BURST; place++)
					check_odd_packet(oddity, place);
			}
		}
		close_port();
	}
	rte_free(heap);
}

/* Each is freed long after its burst, with others that can be put back unread around it. */
static void
mbufs_of_every_kind_go_back_to_their_own_pools(void **state __rte_unused)
{
	static const enum oddity kinds[] = {OTHER_POOL, CLONE, CHAIN, MOVED_DATA};

	other_pool = tracked_pool(255, 2048, 0);
	EACH_PATH(path, tx) {
		open_path(path, (struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
		set("keep-sent=0");
		for (int round = 0; round < 300; round++) {
			const unsigned int count = 1 + random_below(12);
			const uint16_t length = random_below(2) == 0 ? 110 : 300;
			enum oddity kind = MOVED_DATA;
			struct rte_mbuf *packets[12];
			uint16_t taken;

			for (unsigned int i = 0; i < count; i++) {
				if (random_below(10) == 0)
					kind = kinds[random_below(RTE_DIM(kinds))];
				packets[i] = odd_packet(kind, length);
			}
			taken = rte_eth_tx_burst(port, 0, packets, count);
			rte_pktmbuf_free_bulk(&packets[taken], count - taken);
			if (random_below(3) == 0)
				verbs_sim_step();
		}
		assert_int_equal(stats().oerrors, 0);
		close_port();
	}
}

static void
an_empty_burst_reads_no_packet_and_rings_no_doorbell(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		uint64_t doorbells;

		open_path(path, (struct setup){0});
		assert_int_equal(send_frames(0, (struct shape){0}, 3), 3);
		doorbells = counter("tx-doorbells");
		assert_int_equal(rte_eth_tx_burst(port, 0, NULL, 0), 0);
		assert_int_equal(verbs_sim_step(), 0);
		assert_int_equal(counter("tx-doorbells"), doorbells);
		close_port();
	}
}

/* Returns how many of the frame's first bytes the device is not sent to read from the mbuf. */
static unsigned int
bytes_copied(uint16_t length, uint64_t flags)
{
	struct rte_mbuf *packet = odd_packet(MOVED_DATA, length);
	const uint8_t *bytes = rte_pktmbuf_mtod(packet, const uint8_t *);
	unsigned int copied = 0;

	packet->ol_flags = flags;
	set("hold=tx");
	send_packet(packet);
	while (copied < length && !verbs_sim_addresses(&bytes[copied], 1))
		copied++;
	set("hold=none");
	clean_up(0);
	return copied;
}

static void
just_the_bytes_that_are_asked_for_are_copied_into_a_wqe(void **state __rte_unused)
{
	static const struct {
		const char *args;
		uint16_t length;
		bool tagged;
		unsigned int copied;
	} cases[] = {
		{"empw=1", 19, false, 0},
		{"empw=0", 19, false, 0},
		{"tx_inline=100", 18, false, 0},
		{"tx_inline=100", 19, false, 19},
		{"tx_inline=100", 100, false, 100},
		{"tx_inline=100", 101, false, 0},
		{"tx_inline=100", 100, true, 100},
		{"tx_inline=100,empw=0", 100, false, 100},
		{"tx_inline=100,empw=0", 101, false, 0},
		{"empw=1", 100, true, 14},
		{"inline_header=18", 100, false, 18},
		{"inline_header=54", 100, false, 54},
		{"inline_header=54", 100, true, 50},
		{"inline_header=54", 40, false, 40},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		open_port(&(struct setup){.args = cases[i].args,
					  .tx_offloads = RTE_ETH_TX_OFFLOAD_VLAN_INSERT});
		/* The first packet looks its lkey up, in a WQE of its own. */
		bytes_copied(600, 0);
		assert_int_equal(
			bytes_copied(cases[i].length, cases[i].tagged ? RTE_MBUF_F_TX_VLAN : 0),
			cases[i].copied);
		close_port();
	}
}

static void
assert_burst_takes(struct rte_mbuf **packets, uint16_t count, unsigned int wqes)
{
	const uint64_t doorbells = counter("tx-doorbells");

	assert_int_equal(rte_eth_tx_burst(port, 0, packets, count), count);
	assert_int_equal(verbs_sim_step(), wqes);
	assert_int_equal(counter("tx-doorbells") - doorbells, 1);
}

static void
packets_that_want_the_same_checksums_share_a_wqe_up_to_32(void **state __rte_unused)
{
	static const char *const paths[] = {"empw=1", "vector=0", "tx_inline=20"};
	const uint64_t ip = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;

	other_pool = tracked_pool(255, 2048, 0);
	EACH(const char *, args, paths) {
		struct rte_mbuf *packets[70];

		open_port(&(struct setup){.args = *args,
					  .descriptors = 256,
					  .tx_offloads = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM |
							 RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
							 RTE_ETH_TX_OFFLOAD_TCP_CKSUM});
		send_packet(packet_of(other_pool, &(struct shape){0}));
		send_packet(packet_of(pool, &(struct shape){0}));
		/* Often enough to meet the end of both rings in many places. */
		for (unsigned int count = 1; count <= RTE_DIM(packets); count++) {
			for (unsigned int i = 0; i < count; i++) {
				const bool tcp = count % 3 == 0 && i % 2 == 0;
				const bool mixed = count % 4 == 0 && i % 5 == 4;

				packets[i] =
					packet_of(mixed ? other_pool : pool,
						  &(struct shape){.transport = tcp ? TCP : UDP});
				packets[i]->tx_offload = rte_mbuf_tx_offload(14, 20, 0, 0, 0, 0, 0);
				packets[i]->ol_flags = ip | (tcp ? RTE_MBUF_F_TX_TCP_CKSUM
								 : RTE_MBUF_F_TX_UDP_CKSUM);
			}
			assert_burst_takes(packets, count, (count + 31) / 32);
		}
		close_port();
	}
}

static void
each_offload_works_without_the_others(void **state __rte_unused)
{
	static const struct {
		uint64_t offload;
		uint64_t flags;
		struct shape given;
	} cases[] = {
		{RTE_ETH_TX_OFFLOAD_IPV4_CKSUM, RTE_MBUF_F_TX_IP_CKSUM, {.bad_ip = true}},
		{RTE_ETH_TX_OFFLOAD_UDP_CKSUM, RTE_MBUF_F_TX_UDP_CKSUM, {.bad_l4 = true}},
		{RTE_ETH_TX_OFFLOAD_TCP_CKSUM,
		 RTE_MBUF_F_TX_TCP_CKSUM,
		 {.bad_l4 = true, .transport = TCP}},
		/* With no more than one segment's payload. */
		{RTE_ETH_TX_OFFLOAD_TCP_TSO,
		 RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_IP_CKSUM,
		 {.bad_ip = true, .bad_l4 = true, .transport = TCP}},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		open_port(&(struct setup){.tx_offloads = cases[i].offload});
		for (int round = 0; round < 3; round++) {
			struct rte_mbuf *packet = packet_of(pool, &cases[i].given);

			packet->ol_flags = RTE_MBUF_F_TX_IPV4 | cases[i].flags;
			packet->tx_offload = rte_mbuf_tx_offload(
				14, 20, cases[i].given.transport == TCP ? 20 : 8, 1000, 0, 0, 0);
			assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 1);
			send_packet(packet);
			expect_sent((struct shape){.transport = cases[i].given.transport}, 1);
			/* A packet that asks for nothing leaves as it is, by either way. */
			send_packet(packet_of(pool, &cases[i].given));
			frame_build(&cases[i].given, frame);
			send_packet(chain_of(frame, 64, 30, 2));
			expect_sent(cases[i].given, 1);
			expect_sent(cases[i].given, 1);
		}
		close_port();
	}
}

static void
a_tag_goes_only_into_the_frames_that_ask_for_one(void **state __rte_unused)
{
	EACH_PATH(path, tx) {
		open_path(path, (struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_VLAN_INSERT});
		for (unsigned int tagged = 0; tagged < 32; tagged++) {
			struct rte_mbuf *packets[5];

			ok(rte_eth_stats_reset(port));
			for (uint32_t i = 0; i < RTE_DIM(packets); i++) {
				packets[i] = packet_of(pool, &(struct shape){.id = i});
				packets[i]->vlan_tci = 0x123;
				if ((tagged >> i & 1) != 0)
					packets[i]->ol_flags = RTE_MBUF_F_TX_VLAN;
			}
			assert_int_equal(rte_eth_tx_burst(port, 0, packets, 5), 5);
			verbs_sim_step();
			for (uint32_t i = 0; i < RTE_DIM(packets); i++) {
				const unsigned int tags = tagged >> i & 1;

				expect_sent((struct shape){.id = i,
							   .vlan = tags * 0x123,
							   .length = 64 + tags * 4},
					    1);
			}
			assert_int_equal(stats().obytes, 5 * 64 + 4 * __builtin_popcount(tagged));
		}
		close_port();
	}
}

static void
a_chain_may_have_as_many_mbufs_as_the_port_says(void **state __rte_unused)
{
	const struct shape shape = {.length = 1000};
	struct rte_eth_dev_info info;
	struct rte_mbuf *packets[12];

	frame_build(&shape, frame);
	open_port(
		&(struct setup){.descriptors = 256, .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	ok(rte_eth_dev_info_get(port, &info));
	for (unsigned int extra = 0; extra <= 1; extra++) {
		for (size_t i = 0; i < RTE_DIM(packets); i++)
			packets[i] = chain_of(frame, shape.length, 20,
					      info.tx_desc_lim.nb_seg_max + (i == 5 ? extra : 0));
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 12), 12);
		clean_up(0);
		for (size_t i = 0; i < RTE_DIM(packets) - extra; i++)
			expect_sent(shape, 1);
		expect_nothing_sent();
		assert_int_equal(xstat("tx_malformed"), extra);
	}
}

/* Through verbs, the last send of each post asks for a completion. */
static void
up_to_32_packets_of_any_kind_are_one_post(void **state __rte_unused)
{
	static const enum oddity kinds[] = {MOVED_DATA, OTHER_POOL, CLONE, MOVED_DATA};
	struct rte_mbuf *packets[70];

	other_pool = tracked_pool(255, 2048, 0);
	open_port(&(struct setup){.descriptors = 256});
	send_packet(odd_packet(OTHER_POOL, 64));
	send_packet(odd_packet(MOVED_DATA, 64));
	for (unsigned int count = 1; count <= RTE_DIM(packets); count++) {
		const uint64_t completions = counter("tx-completions");

		for (unsigned int i = 0; i < count; i++)
			packets[i] = odd_packet(kinds[count % 2 * i % 4], 18 + count % 3 * 100);
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, count), count);
		assert_int_equal(verbs_sim_step(), count);
		assert_int_equal(counter("tx-completions") - completions, (count + 31) / 32);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest bursts[] = {
		TEST(an_odd_packet_is_noticed_at_every_place_of_a_burst),
		TEST(mbufs_of_every_kind_go_back_to_their_own_pools),
		TEST(an_empty_burst_reads_no_packet_and_rings_no_doorbell),
		TEST_IF(is_direct_ethernet,
			just_the_bytes_that_are_asked_for_are_copied_into_a_wqe),
		TEST_IF(is_direct_ethernet,
			packets_that_want_the_same_checksums_share_a_wqe_up_to_32),
		TEST_IF(is_ethernet, each_offload_works_without_the_others),
		TEST_IF(is_direct_ethernet, a_tag_goes_only_into_the_frames_that_ask_for_one),
		TEST(a_chain_may_have_as_many_mbufs_as_the_port_says),
		TEST_IF(is_through_verbs, up_to_32_packets_of_any_kind_are_one_post),
	};

	return RUN_TESTS(bursts);
}
