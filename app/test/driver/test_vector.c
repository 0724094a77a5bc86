/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The vector bursts must do exactly what the plain C ones do. Each gets the same seeded traffic,
 * and all that an application or the wire can see of it is noted and compared.
 */

#include <inttypes.h>
#include <stdlib.h>

#include <rte_ip.h>

#include "rig.h"

#define ROUNDS (exhaustive ? 20000U : 400U)
#define DESCRIPTORS 256
#define LONGEST_BURST 70
#define LONGEST_FRAME 9996
#define MARKED_FLOW 3

/* What one kind of burst has done, as lines of text. */
static FILE *notes;

static void
note_xstats(void)
{
	struct rte_eth_xstat_name names[512];
	struct rte_eth_xstat values[RTE_DIM(names)];
	const int count = rte_eth_xstats_get_names(port, names, RTE_DIM(names));

	assert_in_range(count, 1, RTE_DIM(names));
	assert_int_equal(rte_eth_xstats_get(port, values, count), count);
	for (int i = 0; i < count; i++) {
		/* The NIC's own counters run on from one port to the next. */
		if (strstr(names[i].name, "_q0_") != NULL || strstr(names[i].name, "good") != NULL)
			fprintf(notes, "%s %" PRIu64 "\n", names[i].name, values[i].value);
	}
}

static uint32_t
digest(const uint8_t *bytes, size_t length)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < length; i++)
		sum = sum * 31 + bytes[i];
	return sum;
}

static void
assert_same_lines(char *vector, char *plain)
{
	while (vector != NULL && plain != NULL) {
		const char *vector_line = strsep(&vector, "\n");

		assert_string_equal(vector_line, strsep(&plain, "\n"));
	}
	assert_ptr_equal(vector, plain);
}

static void
assert_bursts_agree(void (*traffic)(void), const char *args, struct setup setup)
{
	char *texts[2];

	for (int vector = 0; vector < 2; vector++) {
		char all_args[96];
		size_t size;

		snprintf(all_args, sizeof(all_args), "vector=%d,%s", vector, args);
		setup.args = all_args;
		setup.descriptors = DESCRIPTORS;
		notes = open_memstream(&texts[vector], &size);
		open_port(&setup);
		random_seed(1);
		traffic();
		note_xstats();
		close_port();
		ok(fclose(notes));
	}
	assert_same_lines(texts[1], texts[0]);
	free(texts[0]);
	free(texts[1]);
}

static struct shape
random_shape(void)
{
	struct shape shape = {.id = random_below(UINT32_MAX)};

	shape.flow = random_below(8);
	shape.length = 60 + random_below(random_below(4) == 0 ? 1400 : 100);
	shape.vlan = random_below(4) == 0 ? 1 + random_below(UINT16_MAX) : 0;
	shape.network = random_below(random_below(8) == 0 ? EXPERIMENTAL + 1 : ARP);
	shape.transport = random_below(ICMP + 1);
	if (shape.network < ARP && random_below(16) == 0)
		shape.tunnel = VXLAN + random_below(2);
	shape.fragment = random_below(16) == 0;
	shape.bad_ip = random_below(16) == 0;
	shape.bad_l4 = random_below(16) == 0;
	shape.no_udp_sum = random_below(8) == 0;
	return shape;
}

static void
note_received(const struct rte_mbuf *packet)
{
	fprintf(notes, "port %u, at %u, %u/%u bytes, %u references, %u segments, ", packet->port,
		packet->data_off, packet->data_len, packet->pkt_len, packet->refcnt,
		packet->nb_segs);
	fprintf(notes, "flags %" PRIx64 ", type %x, tag %x, hash %x, mark %x, digest %x\n",
		packet->ol_flags, packet->packet_type, packet->vlan_tci, packet->hash.rss,
		(packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0 ? packet->hash.fdir.hi : 0,
		digest(rte_pktmbuf_mtod(packet, const uint8_t *), packet->data_len));
}

/* Runs of like frames, which make sessions, and single ones, which do not. */
static void
receive_random_frames(void)
{
	const uint64_t compressed_before = counter("rx-compressed");
	struct rte_mbuf *packets[LONGEST_BURST];
	struct rte_eth_burst_mode mode;
	unsigned int waiting = 0;

	for (unsigned int round = 0; round < ROUNDS; round++) {
		const uint16_t limit = random_below(LONGEST_BURST + 1);
		uint16_t count;

		for (uint32_t runs = random_below(12); runs > 0 && waiting < 100; runs--) {
			const uint32_t frames = random_below(4) == 0 ? 1 + random_below(40) : 1;

			assert_int_equal(arrive(random_shape(), frames), frames);
			waiting += frames;
		}
		count = rte_eth_rx_burst(port, 0, packets, limit);
		assert_int_equal(count, RTE_MIN(limit, waiting));
		waiting -= count;
		for (uint16_t i = 0; i < count; i++)
			note_received(packets[i]);
		rte_pktmbuf_free_bulk(packets, count);
	}
	ok(rte_eth_rx_burst_mode_get(port, 0, &mode));
	assert_int_equal(counter("rx-compressed") != compressed_before,
			 strstr(mode.info, "compressed") != NULL);
}

/* Only behind a rule that names a tunnel does the card describe the inner packet. */
static void
receive_with_rules(void)
{
	const struct rte_flow_item vxlan[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH}, {.type = RTE_FLOW_ITEM_TYPE_IPV4},
		{.type = RTE_FLOW_ITEM_TYPE_UDP}, {.type = RTE_FLOW_ITEM_TYPE_VXLAN},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){0}},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};

	assert_non_null(
		rte_flow_create(port, &(struct rte_flow_attr){.ingress = 1}, vxlan, actions, NULL));
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(MARKED_FLOW), 0, 0xabcdef));
	receive_random_frames();
}

static void
rx_bursts_agree(void **state __rte_unused)
{
	static const char *const cqe_sizes[] = {"64", "128"};
	static const char *const compressions[] = {"compress=0", "compress=1"};
	const struct setup offloading = {
		.rss = ALL_RSS,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_RSS_HASH |
			       RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		.pool = tracked_pool(1023, RTE_MBUF_DEFAULT_DATAROOM, 128),
	};

	set("session-wrap=1");
	EACH(const char *, size, cqe_sizes) {
		setenv("MLX5_CQE_SIZE", *size, 1);
		EACH(const char *, args, compressions)
			assert_bursts_agree(receive_random_frames, *args, offloading);
	}
	unsetenv("MLX5_CQE_SIZE");
	assert_bursts_agree(receive_with_rules, "compress=1", offloading);
	assert_bursts_agree(receive_random_frames, "compress=1", (struct setup){0});
}

static void
rx_bursts_agree_on_each_kind_of_queue(void **state __rte_unused)
{
	static const char *const styles[] = {
		"compress=enhanced",
		"compress=enhanced,mini_cqe=mark",
		"compress=enhanced,mini_cqe=headers",
		"compress=basic,mini_cqe=mark",
		"compress=basic,mini_cqe=headers",
		"mprq=1,compress=0",
		"mprq=1,compress=basic",
		"mprq=1,compress=enhanced",
		"mprq=1,compress=enhanced,mini_cqe=headers",
	};
	struct setup offloading = {
		.rss = ALL_RSS,
		.pool = tracked_pool(1023, RTE_MBUF_DEFAULT_DATAROOM, 128),
	};

	set("model=cx7");
	set("session-wrap=1");
	EACH(const char *, args, styles) {
		offloading.rx_offloads =
			RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
		if (strstr(*args, "mini_cqe") == NULL)
			offloading.rx_offloads |= RTE_ETH_RX_OFFLOAD_RSS_HASH;
		assert_bursts_agree(receive_random_frames, *args, offloading);
		assert_bursts_agree(receive_with_rules, *args, offloading);
	}
}

/* Each of these must end a vector step, in whichever of its lanes the packet is. */
enum oddity {
	ODD_POOL,
	ODD_REFERENCE,
	ODD_CHAIN,
	ODD_CLONE,
	ODD_CHECKSUM,
	ODD_TAG,
	ODD_LENGTH,
	ODDITIES
};

static struct rte_mempool *other_pool;

/* Those at the limits of a frame's length, and just beyond. */
static const uint16_t odd_lengths[] = {0, RTE_ETHER_HDR_LEN - 1, RTE_ETHER_HDR_LEN, LONGEST_FRAME,
				       LONGEST_FRAME + 1};

/* `held` gets a packet of which the caller keeps a reference, or NULL. */
static struct rte_mbuf *
random_packet(enum oddity oddity, struct rte_mbuf **held)
{
	struct shape shape = {.id = random_below(UINT32_MAX), .length = 60 + random_below(600)};
	struct rte_mbuf *packet = rte_pktmbuf_alloc(oddity == ODD_POOL ? other_pool : pool);
	uint8_t *frame;

	assert_non_null(packet);
	packet->data_off = random_below(300);
	frame = rte_pktmbuf_mtod(packet, uint8_t *);
	if (oddity == ODD_LENGTH)
		shape.length = odd_lengths[random_below(RTE_DIM(odd_lengths))];
	shape.bad_ip = oddity == ODD_CHECKSUM;
	frame_build(&shape, frame);
	assert_non_null(rte_pktmbuf_append(packet, shape.length));
	packet->l2_len = RTE_ETHER_HDR_LEN;
	packet->l3_len = sizeof(struct rte_ipv4_hdr);
	/* What a received packet still holds, and a send must not heed. */
	packet->port = random_below(UINT16_MAX);
	packet->vlan_tci = random_below(UINT16_MAX);
	packet->hash.rss = random_below(UINT32_MAX);
	packet->ol_flags = random_below(2) * RTE_MBUF_F_RX_RSS_HASH;

	*held = oddity == ODD_REFERENCE || oddity == ODD_CLONE ? packet : NULL;
	if (oddity == ODD_REFERENCE)
		rte_mbuf_refcnt_update(packet, 1);
	else if (oddity == ODD_CLONE)
		packet = rte_pktmbuf_clone(packet, pool);
	else if (oddity == ODD_CHAIN)
		ok(rte_pktmbuf_chain(packet, packet_of(pool, &shape)));
	else if (oddity == ODD_CHECKSUM)
		packet->ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	else if (oddity == ODD_TAG)
		packet->ol_flags |= RTE_MBUF_F_TX_VLAN;
	return packet;
}

static void
note_sent(void)
{
	static uint8_t frame[FRAME_MAX_LENGTH];
	ssize_t length;

	while ((length = verbs_sim_take_sent(nic, frame, sizeof(frame))) > 0)
		fprintf(notes, "%zd bytes, digest %x\n", length, digest(frame, length));
}

static void
free_buffer(void *buffer, void *unused __rte_unused)
{
	rte_free(buffer);
}

/*
 * A vector step takes only what lies under the queue's latest lkey. A buffer from the heap makes
 * that the lkey of all the heap on its side of the Rx queue's pool. A large buffer fits in no gap,
 * and so lies on the side of the two later pools.
 */
static void
send_from_the_heap(void)
{
	uint16_t size = RTE_MBUF_DEFAULT_DATAROOM;
	void *buffer = rte_zmalloc(NULL, 1 << 20, 0);
	struct rte_mbuf_ext_shared_info *info =
		rte_pktmbuf_ext_shinfo_init_helper(buffer, &size, free_buffer, NULL);
	struct rte_mbuf *packet = rte_pktmbuf_alloc(pool);

	rte_pktmbuf_attach_extbuf(packet, buffer, RTE_BAD_IOVA, size, info);
	assert_non_null(rte_pktmbuf_append(packet, RTE_ETHER_MIN_LEN));
	send_packet(packet);
}

static void
send_random_packets(void)
{
	static const char *const costs[] = {"tx-wqes", "tx-doorbells", "tx-completions",
					    "tx-descriptor-bytes"};
	struct rte_mbuf *packets[LONGEST_BURST], *held[LONGEST_BURST];
	uint64_t before[RTE_DIM(costs)];

	for (size_t i = 0; i < RTE_DIM(costs); i++)
		before[i] = counter(costs[i]);
	send_from_the_heap();
	for (unsigned int round = 0; round < 2 * ROUNDS; round++) {
		const uint16_t count = random_below(LONGEST_BURST + 1);

		for (uint16_t i = 0; i < count; i++)
			packets[i] = random_packet(random_below(30 * ODDITIES), &held[i]);
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, count), count);
		verbs_sim_step();
		note_sent();
		/* Now and then the queue lets go of a shared packet before its other owner does. */
		if (random_below(4) == 0)
			clean_up(0);
		fprintf(notes, "%u mbufs in use\n", rte_mempool_in_use_count(pool));
		rte_pktmbuf_free_bulk(held, count);
	}
	for (size_t i = 0; i < RTE_DIM(costs); i++)
		fprintf(notes, "%s %" PRIu64 "\n", costs[i], counter(costs[i]) - before[i]);
	assert_true(stats().opackets > 2 * ROUNDS && stats().oerrors != 0);
	assert_int_equal(xstat("tx_key_misses"), 1);
}

static void
tx_bursts_agree(void **state __rte_unused)
{
	const struct setup setup = {
		.pool = pool,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_IPV4_CKSUM |
			       RTE_ETH_TX_OFFLOAD_VLAN_INSERT,
	};

	pool = tracked_pool(1023, 2 * LONGEST_FRAME, 0);
	other_pool = tracked_pool(255, RTE_MBUF_DEFAULT_DATAROOM, 0);
	assert_bursts_agree(send_random_packets, "empw=1", setup);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(rx_bursts_agree),
		TEST(rx_bursts_agree_on_each_kind_of_queue),
		TEST(tx_bursts_agree),
	};

	return RUN_TESTS(tests);
}
