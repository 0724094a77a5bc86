/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_jhash.h>
#include <rte_mbuf_dyn.h>
#include <rte_thash.h>

#include "rig.h"

static uint8_t expected[FRAME_MAX_LENGTH];
static uint8_t actual[FRAME_MAX_LENGTH];

/* Each frame differs from the one before in its id, or else in its place in the stream. */
static unsigned int
inject_series(struct shape *shape, unsigned int count, bool in_sequence)
{
	static struct verbs_sim_frame frames[MAX_BURST];
	static uint8_t bytes[MAX_BURST * 2048];
	size_t used = 0;
	int delivered;

	assert_true(count <= MAX_BURST && (size_t)count * shape->length <= sizeof(bytes));
	for (unsigned int i = 0; i < count; i++) {
		const struct frame_layout at = frame_build(shape, &bytes[used]);

		frames[i] = (struct verbs_sim_frame){&bytes[used], at.length};
		used += at.length;
		if (in_sequence)
			shape->offset += at.length - at.payload;
		else
			shape->id++;
	}
	delivered = combination->link->inject(frames, count);
	assert_true(delivered >= 0);
	return delivered;
}

unsigned int
arrive(struct shape shape, unsigned int count)
{
	return inject_series(&shape, count, false);
}

uint16_t
arrive_in_sequence(struct shape shape, unsigned int count)
{
	shape.transport = TCP;
	inject_series(&shape, count, true);
	return shape.offset;
}

void
assert_holds(const struct rte_mbuf *packet, const struct shape *shape)
{
	uint16_t length = frame_build(shape, expected).length;
	const char *reason = NULL;

	if (rte_mbuf_check(packet, 1, &reason) != 0 && packet->buf_iova != 0)
		fail_msg("bad mbuf: %s", reason);
	assert_int_equal(packet->pkt_len, length);
	assert_int_equal(packet->port, port);
	assert_int_equal(packet->data_off, RTE_PKTMBUF_HEADROOM);
	assert_memory_equal(rte_pktmbuf_read(packet, 0, length, actual), expected, length);
}

struct metadata
metadata_of(const struct rte_mbuf *packet)
{
	const uint64_t flags = packet->ol_flags;

	return (struct metadata){
		.ol_flags = flags & ~RTE_MBUF_F_EXTERNAL,
		.packet_type = packet->packet_type,
		.length = packet->pkt_len,
		.hash = (flags & RTE_MBUF_F_RX_RSS_HASH) != 0 ? packet->hash.rss : 0,
		.mark = (flags & RTE_MBUF_F_RX_FDIR_ID) != 0 ? packet->hash.fdir.hi : 0,
		.vlan = (flags & RTE_MBUF_F_RX_VLAN) != 0 ? packet->vlan_tci : 0,
		.digest = rte_jhash(rte_pktmbuf_mtod(packet, void *), packet->data_len, 0),
	};
}

uint32_t
rss_hash_of(const struct shape *shape, const uint8_t *key, bool with_ports)
{
	uint32_t words[FRAME_MAX_HASH_WORDS];
	unsigned int count = frame_hash_input(shape, with_ports, words);
	uint32_t aligned_key[10];

	memcpy(aligned_key, key, sizeof(aligned_key));
	return rte_softrss(words, count, (const uint8_t *)aligned_key);
}

void
expect_frames(uint16_t queue, struct shape shape, unsigned int count)
{
	struct rte_mbuf *packets[MAX_BURST];
	unsigned int taken = 0;
	uint16_t burst;

	while ((burst = rte_eth_rx_burst(port, queue, packets, 32)) != 0) {
		for (uint16_t i = 0; i < burst; i++, shape.id++)
			assert_holds(packets[i], &shape);
		rte_pktmbuf_free_bulk(packets, burst);
		taken += burst;
	}
	assert_int_equal(taken, count);
}

unsigned int
discard_frames(uint16_t queue)
{
	struct rte_mbuf *packets[32];
	unsigned int taken = 0;
	uint16_t burst;

	while ((burst = rte_eth_rx_burst(port, queue, packets, RTE_DIM(packets))) != 0) {
		rte_pktmbuf_free_bulk(packets, burst);
		taken += burst;
	}
	return taken;
}

struct rte_mbuf *
receive_one(uint16_t *queue)
{
	struct rte_mbuf *packets[4];
	struct rte_eth_dev_info info;
	struct rte_mbuf *found = NULL;

	ok(rte_eth_dev_info_get(port, &info));
	for (uint16_t i = 0; i < info.nb_rx_queues - combination->queues.hairpin; i++) {
		uint16_t count = rte_eth_rx_burst(port, i, packets, RTE_DIM(packets));

		assert_true(count <= (found == NULL));
		if (count != 0 && queue != NULL)
			*queue = i;
		if (count != 0)
			found = packets[0];
	}
	assert_non_null(found);
	return found;
}

bool
arrives(struct shape shape)
{
	if (arrive(shape, 1) == 0)
		return false;
	rte_pktmbuf_free(receive_one(NULL));
	return true;
}

void
give_time(struct rte_mbuf *packet)
{
	static uint64_t flag;
	static int offset;

	if (!combination->queues.timed)
		return;
	if (flag == 0)
		ok(rte_mbuf_dyn_tx_timestamp_register(&offset, &flag));
	/* A card that is gone has no clock. */
	if (rte_eth_read_clock(port, RTE_MBUF_DYNFIELD(packet, offset, uint64_t *)) == 0)
		packet->ol_flags |= flag;
	else
		assert_true(rte_eth_dev_is_removed(port));
}

struct rte_mbuf *
packet_of(struct rte_mempool *from, const struct shape *shape)
{
	struct rte_mbuf *packet = rte_pktmbuf_alloc(from);

	assert_non_null(packet);
	packet->data_len = frame_build(shape, rte_pktmbuf_mtod(packet, uint8_t *)).length;
	packet->pkt_len = packet->data_len;
	give_time(packet);
	return packet;
}

static void
free_shared_info(void *bytes __rte_unused, void *info)
{
	free(info);
}

struct rte_mbuf *
mbuf_around(void *bytes, uint16_t length)
{
	struct rte_mbuf_ext_shared_info *info = malloc(sizeof(*info));
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

	*info = (struct rte_mbuf_ext_shared_info){
		.free_cb = free_shared_info, .fcb_opaque = info, .refcnt = 1};
	rte_pktmbuf_attach_extbuf(mbuf, bytes, RTE_BAD_IOVA, length, info);
	rte_pktmbuf_append(mbuf, length);
	return mbuf;
}

struct rte_mbuf *
chain_of(const uint8_t *frame, size_t length, size_t first, unsigned int segments)
{
	struct rte_mbuf *packet = NULL;
	size_t done = 0;

	for (unsigned int i = 0; i < segments; i++) {
		struct rte_mbuf *segment = rte_pktmbuf_alloc(pool);
		size_t size = i == 0 && segments > 1 ? RTE_MIN(first, length)
						     : (length - done) / (segments - i);
		char *room = rte_pktmbuf_append(segment, size);

		assert_non_null(room);
		memcpy(room, &frame[done], size);
		done += size;
		if (packet == NULL)
			packet = segment;
		else
			ok(rte_pktmbuf_chain(packet, segment));
	}
	return packet;
}

unsigned int
send_frames(uint16_t queue, struct shape shape, unsigned int count)
{
	struct rte_mbuf *packets[MAX_BURST];
	uint16_t taken;

	for (unsigned int i = 0; i < count; i++, shape.id++)
		packets[i] = packet_of(pool, &shape);
	taken = rte_eth_tx_burst(port, queue, packets, count);
	rte_pktmbuf_free_bulk(&packets[taken], count - taken);
	verbs_sim_step();
	return taken;
}

void
send_packet(struct rte_mbuf *packet)
{
	assert_int_equal(rte_eth_tx_burst(port, 0, &packet, 1), 1);
	verbs_sim_step();
}

void
expect_nothing_sent(void)
{
	assert_int_equal(combination->link->take_sent(actual, sizeof(actual)), 0);
}

void
expect_sent(struct shape shape, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++, shape.id++) {
		uint16_t length = frame_build(&shape, expected).length;

		assert_int_equal(combination->link->take_sent(actual, sizeof(actual)), length);
		assert_memory_equal(actual, expected, length);
	}
}

unsigned int
clean_up(uint16_t queue)
{
	int before_step = rte_eth_tx_done_cleanup(port, queue, 0);
	int after_step;

	verbs_sim_step();
	after_step = rte_eth_tx_done_cleanup(port, queue, 0);
	assert_true(before_step >= 0 && after_step >= 0);
	return before_step + after_step;
}

struct rte_flow *
steer_udp(uint16_t source_port, uint16_t queue, int64_t mark)
{
	const struct rte_flow_item_udp spec = {.hdr.src_port = rte_cpu_to_be_16(source_port)};
	const struct rte_flow_item_udp mask = {.hdr.src_port = UINT16_MAX};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4},
		{.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &spec, .mask = &mask},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{mark >= 0 ? RTE_FLOW_ACTION_TYPE_MARK : RTE_FLOW_ACTION_TYPE_VOID,
		 &(struct rte_flow_action_mark){mark}},
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){queue}},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};

	return rte_flow_create(port, &(struct rte_flow_attr){.ingress = 1}, pattern, actions, NULL);
}

struct rte_flow *
steer_to_hairpin(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return steer_udp(FRAME_SOURCE_PORT(HAIRPIN_FLOW), info.nb_rx_queues - 1, -1);
}
