/* SPDX-License-Identifier: BSD-3-Clause */

/* Compressed completions say as much of each frame as full ones, in every layout and format. */

#include "fields.h"
#include "rules.h"
#include "waiting.h"

#define TAG 0xa123
#define OTHER_TAG 0x0456
#define MOST_ROUNDS 20
#define COMPRESSED_ROUNDS 3
#define ROUND_FRAMES 128
#define COUNTED_LAPS 256 /* after which the enhanced layout's count repeats */
#define DESCRIBING_OFFLOADS (RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP)

/* For the low two bits of the source port. Each byte of a mini CQE's tag gets several values. */
static const uint32_t marks[] = {0x000001, 0x123456, 0xfedcba};
#define MARK_CLASSES 4 /* the last has no mark */

/* Sends rounds of frames until enough of them were compressed, and judges each frame. */
static void
try_sessions(struct shape (*shape_of)(unsigned int number), void (*expect)(struct shape))
{
	unsigned int compressed = 0;

	for (unsigned int round = 0; round < MOST_ROUNDS && compressed < COMPRESSED_ROUNDS;
	     round++) {
		struct rte_mbuf *packets[ROUND_FRAMES];

		for (unsigned int i = 0; i < ROUND_FRAMES; i++) {
			const struct shape shape = shape_of(i);

			packets[i] = rig_packet(&shape, 1);
		}
		rig_post(packets, ROUND_FRAMES);
		rig_settle();
		compressed += waiting_completions().packet_session;
		for (unsigned int i = 0; i < ROUND_FRAMES; i++)
			expect(shape_of(i));
	}
	waiting_applies_if_compressed(compressed != 0);
}

/* Runs of nine like frames; from one run to the next, one thing changes. */
static struct shape
in_runs(unsigned int number)
{
	const unsigned int run = number / 9;

	return (struct shape){
		.id = number,
		.length = 90 + number % 7,
		.transport = run % 6 == 1 ? TCP : UDP,
		.bad_l4 = run % 6 == 3,
		.vlan = run % 6 == 5 ? TAG : 0,
	};
}

static void
expect_described(struct shape shape)
{
	struct rte_mbuf *packet = expect_stripped(shape);

	require_type(packet, &shape);
	require_verdict(packet, &shape);
	rte_pktmbuf_free(packet);
}

static void
compression(void)
{
	APPLIES_IF(rig.direct && rig.ethernet, "only rings=direct,link=eth compresses");
	APPLIES_IF(rig.device_caps.compression, "the port runs with compress=0");
	rig_open(&(struct setup){
		.argument = rig.device_caps.enhanced_cqes ? "compress=basic" : NULL,
		.rx_offloads = DESCRIBING_OFFLOADS,
	});
	try_sessions(in_runs, expect_described);
	observed(CHANGE_ENDS_SESSION, true);
}

static void
enhanced_compression(void)
{
	rig_open_with("compress=enhanced", (struct setup){.rx_offloads = DESCRIBING_OFFLOADS});
	try_sessions(in_runs, expect_described);
}

/* A lone frame writes its slot. The poll before it meets what an earlier lap has left there. */
static void
run_a_lap_singly(void)
{
	for (unsigned int i = 0; i < VERBS_MIN_RING; i++) {
		REQUIRE(observed(UNUSED_SLOTS_STAY, rig_poll(0, NULL) == NULL),
			"an old completion was taken for a new one");
		rig_exchange((struct shape){.id = i}, 1);
	}
}

/* Bursts of one size leave the same slots unused, until their old count of laps is due again. */
static void
enhanced_laps(void)
{
	const struct shape shape = {.length = RTE_ETHER_MIN_LEN};
	bool compressed;

	rig_open_with("compress=enhanced", (struct setup){.rx_ring = VERBS_MIN_RING});
	APPLIES_IF(waiting_queue()->cq.size == VERBS_MIN_RING, "the port's CQs are too large");
	run_a_lap_singly();
	rig_exchange(shape, (COUNTED_LAPS - 1) * VERBS_MIN_RING - RIG_BURST);
	rig_send(shape, RIG_BURST);
	rig_settle();
	compressed = waiting_completions().packet_session;
	rig_expect_all(shape, RIG_BURST);
	waiting_applies_if_compressed(compressed);
	run_a_lap_singly();
}

static struct shape
alike(unsigned int number)
{
	return (struct shape){.id = number, .length = 90 + number % 7};
}

static void
expect_marked(struct shape shape)
{
	const unsigned int class = FRAME_SOURCE_PORT(shape.id) % MARK_CLASSES;
	const uint32_t wanted = class < RTE_DIM(marks) ? marks[class] : 0;
	struct rte_mbuf *packet = rig_expect(&shape, NULL);
	const uint32_t mark =
		(packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID) != 0 ? packet->hash.fdir.hi : 0;

	REQUIRE(mark == wanted, "a frame with the mark 0x%x has 0x%x in its mbuf", wanted, mark);
	rte_pktmbuf_free(packet);
}

static void
mini_marks(void)
{
	const struct rte_flow_item_udp low_bits = {.hdr.src_port = RTE_BE16(MARK_CLASSES - 1)};

	rig_open_with("mini_cqe=mark", (struct setup){.own_rules = true});
	for (unsigned int class = 0; class < MARK_CLASSES; class ++) {
		const struct rte_flow_item_udp port = {.hdr.src_port = rte_cpu_to_be_16(class)};
		const struct rte_flow_item *items = ITEMS(ANY(IPV4), ITEM(UDP, &port, &low_bits));

		if (class < RTE_DIM(marks))
			rig_rule(items, ACTIONS(MARKED(marks[class]), TO_QUEUE(0)));
		else
			rig_rule(items, ACTIONS(TO_QUEUE(0)));
	}
	try_sessions(alike, expect_marked);
}

/* The headers change with each frame, and now and then something that only the title has. */
static struct shape
mixed(unsigned int number)
{
	const uint16_t tag = number / 16 % 2 == 0 ? TAG : OTHER_TAG;

	return (struct shape){
		.id = number,
		.length = 90 + number % 7,
		.transport = number % 2 == 0 ? UDP : TCP,
		.network = number % 4 < 2 ? IPV4 : IPV6,
		.bad_l4 = number % 29 == 28,
		.vlan = number % 3 == 0 ? tag : 0,
	};
}

static void
mini_headers(void)
{
	rig_open_with("mini_cqe=headers", (struct setup){.rx_offloads = DESCRIBING_OFFLOADS});
	try_sessions(mixed, expect_described);
	observed(TITLE_HAS_THE_REST, true);
}

const struct check compression_checks[] = {
	{"compression", compression},	  {"enhanced-compression", enhanced_compression},
	{"enhanced-laps", enhanced_laps}, {"mini-marks", mini_marks},
	{"mini-headers", mini_headers},	  {0},
};
