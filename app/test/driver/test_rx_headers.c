/* SPDX-License-Identifier: BSD-3-Clause */

/* The checksum flags and packet types of frames whose headers the driver has to read itself. */

#include <netinet/ip.h>

#include <rte_ip.h>

#include "rig.h"

#define IP_GOOD RTE_MBUF_F_RX_IP_CKSUM_GOOD
#define IP_BAD RTE_MBUF_F_RX_IP_CKSUM_BAD
#define L4_GOOD RTE_MBUF_F_RX_L4_CKSUM_GOOD
#define L4_BAD RTE_MBUF_F_RX_L4_CKSUM_BAD
#define GRE_HEADER 4

static uint8_t frame[1024];
static struct frame_layout at;
/* Of the packet that came last. */
static uint32_t packet_type;

/* Small mbufs make headers straddle them. */
static void
open_receiver(const char *args, uint16_t room)
{
	open_port(&(struct setup){.args = args,
				  .mtu = 480,
				  .pool = tracked_pool(127, room, 0),
				  .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM |
						 RTE_ETH_RX_OFFLOAD_SCATTER});
}

static void
with_each_size_of_mbuf(void (*check)(void))
{
	static const uint16_t rooms[] = {2048, 68, 67};

	EACH(uint16_t, room, rooms) {
		open_receiver(NULL, *room);
		check();
		close_port();
	}
}

static void
build(struct shape shape)
{
	at = frame_build(&shape, frame);
}

static uint64_t
flags_on_arrival(void)
{
	struct rte_mbuf *packet;
	uint64_t flags;

	assert_int_equal(verbs_sim_inject(nic, &(struct verbs_sim_frame){frame, at.length}, 1), 1);
	packet = receive_one(NULL);
	flags = packet->ol_flags;
	packet_type = packet->packet_type;
	rte_pktmbuf_free(packet);
	return flags;
}

static void
put16(size_t where, uint16_t value)
{
	frame[where] = value >> 8;
	frame[where + 1] = value;
}

static void
add16(size_t where, int amount)
{
	put16(where, (frame[where] << 8 | frame[where + 1]) + amount);
}

static void
insert(size_t where, const void *bytes, uint16_t size)
{
	memmove(&frame[where + size], &frame[where], at.length - where);
	memcpy(&frame[where], bytes, size);
	at.length += size;
}

/* Changes the total length of the IPv4 header there, and gives it a right checksum. */
static void
lengthen_ipv4(size_t l3, int amount)
{
	uint32_t sum = 0;

	add16(l3 + 2, amount);
	put16(l3 + 10, 0);
	for (size_t i = l3; i < l3 + (frame[l3] & 15) * 4; i += 2)
		sum += frame[i] << 8 | frame[i + 1];
	put16(l3 + 10, 0xffff - sum % 0xffff);
}

static uint64_t
flags_for(const struct shape *shape)
{
	uint64_t flags = shape->bad_l4 ? L4_BAD : L4_GOOD;

	if (shape->network == IPV4)
		flags |= shape->bad_ip ? IP_BAD : IP_GOOD;
	return flags;
}

#define KINDS 32

static struct shape
kind_of(unsigned int kind, uint16_t length)
{
	return (struct shape){.length = length,
			      .network = kind & 1,
			      .transport = kind >> 1 & 1,
			      .bad_ip = kind >> 2 & 1,
			      .bad_l4 = kind >> 3 & 1,
			      .options = kind >> 4 & 1};
}

static void
check_lengths(void)
{
	static const uint16_t lengths[] = {1, 83, 134, 135, 401};

	for (unsigned int kind = 0; kind < KINDS; kind++) {
		EACH(uint16_t, length, lengths) {
			const struct shape shape = kind_of(kind, *length);

			build(shape);
			assert_int_equal(flags_on_arrival(), flags_for(&shape));
			insert(at.length, "a trailer", 9);
			assert_int_equal(flags_on_arrival(), flags_for(&shape));
		}
	}
}

static void
a_sum_covers_its_datagram_and_nothing_behind_it(void **state __rte_unused)
{
	with_each_size_of_mbuf(check_lengths);
}

static void
check_tags(void)
{
	for (unsigned int kind = 0; kind < KINDS; kind++) {
		const struct shape shape = kind_of(kind, 200);

		build(shape);
		/* The device looks past two, and the driver past four. */
		for (int tags = 1; tags <= (is_direct() ? 2 : 4); tags++) {
			insert(12, tags % 2 == 0 ? "\x88\xa8\x00\x07" : "\x81\x00\x00\x07", 4);
			assert_int_equal(flags_on_arrival(), flags_for(&shape));
		}
	}
}

static void
sums_are_found_behind_stacked_tags(void **state __rte_unused)
{
	with_each_size_of_mbuf(check_tags);
}

/* With a source route, the sender summed another destination than the header's. */
static void
check_ipv4_options(void)
{
	static const struct {
		uint8_t bytes[12];
		bool routed;
	} options[] = {
		{{IPOPT_LSRR, 7, 4, 10, 0, 0, 1}, true},
		{{IPOPT_NOP, IPOPT_SSRR, 7, 4, 10, 0, 0, 1}, true},
		{{IPOPT_RA, 4, 0, 0, IPOPT_NOP, IPOPT_LSRR, 7, 4, 10, 0, 0, 1}, true},
		{{30, 2, IPOPT_LSRR, 7, 4, 10, 0, 0, 1}, true},
		{{IPOPT_RR, 11, 4, IPOPT_LSRR, IPOPT_LSRR, IPOPT_LSRR, IPOPT_LSRR, IPOPT_SSRR,
		  IPOPT_SSRR, IPOPT_SSRR, IPOPT_SSRR},
		 false},
		{{IPOPT_EOL, 2, IPOPT_LSRR, 7, 4, 10, 0, 0, 1}, false},
		{{30, 0, 30, 0, 30, 8}, false},
	};

	for (size_t i = 0; i < RTE_DIM(options); i++) {
		for (unsigned int kind = 0; kind < 4; kind++) {
			const struct shape shape = {
				.transport = kind & 1, .bad_l4 = kind >> 1, .length = 100};

			build(shape);
			insert(at.l4, options[i].bytes, 12);
			frame[at.l3] += 3;
			lengthen_ipv4(at.l3, 12);
			if (options[i].routed && shape.bad_l4)
				assert_int_equal(flags_on_arrival(), IP_GOOD);
			else
				assert_int_equal(flags_on_arrival(), flags_for(&shape));
		}
	}
}

static void
of_all_ipv4_options_only_a_source_route_leaves_a_sum_open(void **state __rte_unused)
{
	with_each_size_of_mbuf(check_ipv4_options);
}

/* An options header holds one PadN. */
static void
prepend_extension(uint8_t protocol, uint8_t size)
{
	uint8_t header[32] = {frame[at.l3 + 6], size / 8 - 1, 1, size - 4};

	insert(at.l3 + 40, header, size);
	frame[at.l3 + 6] = protocol;
	add16(at.l3 + 4, size);
}

static void
check_ipv6_extensions(void)
{
	for (unsigned int kind = 0; kind < 4; kind++) {
		const struct shape shape = {
			.network = IPV6, .transport = kind & 1, .bad_l4 = kind >> 1, .length = 101};

		build(shape);
		prepend_extension(IPPROTO_DSTOPTS, 24);
		assert_int_equal(flags_on_arrival(), flags_for(&shape));
		prepend_extension(IPPROTO_HOPOPTS, 8);
		assert_int_equal(flags_on_arrival(), flags_for(&shape));

		build(shape);
		prepend_extension(IPPROTO_ROUTING, 24);
		assert_int_equal(flags_on_arrival() & L4_BAD, 0);
		prepend_extension(IPPROTO_HOPOPTS, 8);
		assert_int_equal(flags_on_arrival() & L4_BAD, 0);
	}
}

static void
ipv6_options_are_passed_and_a_routing_header_leaves_a_sum_open(void **state __rte_unused)
{
	with_each_size_of_mbuf(check_ipv6_extensions);
}

static void
check_unsummable(void)
{
	for (enum frame_network network = IPV4; network <= IPV6; network++) {
		const uint64_t ip_flag = network == IPV4 ? IP_GOOD : 0;
		const struct shape others[] = {
			{.network = network, .length = 120, .transport = ICMP},
			{.network = network, .length = 120, .bad_l4 = true, .fragment = true},
			{.network = network, .length = 120, .bad_l4 = true, .first_fragment = true},
		};

		EACH(struct shape, shape, others) {
			build(*shape);
			assert_int_equal(flags_on_arrival(), ip_flag);
		}
		build((struct shape){.network = network, .length = 120, .no_udp_sum = true});
		assert_int_equal(flags_on_arrival() & L4_BAD, 0);
		/* UDP's own length disagrees with IP's. */
		build((struct shape){.network = network, .length = 120});
		add16(at.l4 + 4, -2);
		assert_int_equal(flags_on_arrival(), ip_flag);

		/* The rest of the frame still lies in the buffers, from the time before. */
		for (enum frame_transport transport = UDP; transport <= TCP; transport++) {
			build((struct shape){
				.network = network, .transport = transport, .length = 120});
			flags_on_arrival();
			for (at.length--; at.length >= 60; at.length--)
				assert_int_equal(flags_on_arrival() & (L4_GOOD | L4_BAD | IP_BAD),
						 0);
		}
	}
}

static void
no_verdict_is_given_on_a_datagram_that_cannot_be_summed(void **state __rte_unused)
{
	with_each_size_of_mbuf(check_unsummable);
}

/* Turns GRE that carries IP into GRE that carries Ethernet. */
static void
bridge_gre(unsigned int tags)
{
	const size_t inner = at.outer_l3 + 20 + GRE_HEADER;
	const uint16_t before = at.length;

	insert(inner, &frame[inner - 2], 2);
	put16(inner - 2, RTE_ETHER_TYPE_TEB);
	for (unsigned int i = 0; i < tags; i++)
		insert(inner, i == 0 ? "\x81\x00\x00\x07" : "\x88\xa8\x00\x07", 4);
	insert(inner, frame, 12);
	lengthen_ipv4(at.outer_l3, at.length - before);
}

/* The device looks into a tunnel only for a rule that does. */
static void
steer_tunnel(enum rte_flow_item_type outer, enum frame_tunnel tunnel)
{
	const struct rte_flow_item vxlan[] = {{.type = outer},
					      {.type = RTE_FLOW_ITEM_TYPE_UDP},
					      {.type = RTE_FLOW_ITEM_TYPE_VXLAN},
					      {.type = RTE_FLOW_ITEM_TYPE_END}};
	const struct rte_flow_item gre[] = {{.type = outer},
					    {.type = RTE_FLOW_ITEM_TYPE_GRE},
					    {.type = RTE_FLOW_ITEM_TYPE_END}};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){0}},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};

	assert_non_null(rte_flow_create(port, &(struct rte_flow_attr){.ingress = 1},
					tunnel == VXLAN ? vxlan : gre, actions, NULL));
}

static void
check_tunnels(void)
{
	steer_tunnel(RTE_FLOW_ITEM_TYPE_IPV4, VXLAN);
	steer_tunnel(RTE_FLOW_ITEM_TYPE_IPV4, GRE);
	for (unsigned int kind = 0; kind < KINDS; kind++) {
		struct shape shape = kind_of(kind, 250);

		for (shape.tunnel = VXLAN; shape.tunnel <= GRE; shape.tunnel++) {
			build(shape);
			assert_int_equal(flags_on_arrival(), flags_for(&shape));
			assert_int_equal(packet_type & RTE_PTYPE_INNER_L3_MASK,
					 shape.network == IPV4
						 ? RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN
						 : RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN);
			if (shape.network != IPV4)
				continue;
			frame[at.outer_l3 + 10] ^= 1;
			assert_int_equal(flags_on_arrival(),
					 (flags_for(&shape) & ~IP_GOOD) | IP_BAD);
		}
		shape.tunnel = GRE;
		for (unsigned int tags = 0; tags <= 2; tags++) {
			build(shape);
			bridge_gre(tags);
			assert_int_equal(flags_on_arrival(), flags_for(&shape));
		}
	}
}

static void
in_a_tunnel_the_inner_sums_count_and_a_bad_outer_one_too(void **state __rte_unused)
{
	open_receiver(NULL, 2048);
	check_tunnels();
}

static void
a_tunnel_over_ipv6_says_so(void **state __rte_unused)
{
	const struct shape shape = {
		.tunnel = VXLAN, .transport = TCP, .length = 200, .bad_l4 = true};
	const uint8_t ipv6[40] = {0x60, [5] = 200 - 14 - 20, IPPROTO_UDP, 64, 0xfd, [24] = 0xfd};

	open_receiver(NULL, 2048);
	steer_tunnel(RTE_FLOW_ITEM_TYPE_IPV6, VXLAN);
	build(shape);
	insert(at.outer_l3, ipv6, 20);
	memcpy(&frame[at.outer_l3], ipv6, sizeof(ipv6));
	put16(12, RTE_ETHER_TYPE_IPV6);
	assert_int_equal(flags_on_arrival(), flags_for(&shape));
	assert_int_equal(packet_type, RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV6_EXT_UNKNOWN |
					      RTE_PTYPE_TUNNEL_VXLAN |
					      RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN |
					      RTE_PTYPE_INNER_L4_TCP);
}

static void
exact_types_name_what_vxlan_carries(void **state __rte_unused)
{
	const uint32_t outer = RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 | RTE_PTYPE_L4_UDP;
	static const struct {
		struct shape shape;
		uint32_t inner;
	} cases[] = {
		{{.transport = UDP}, RTE_PTYPE_INNER_L3_IPV4 | RTE_PTYPE_INNER_L4_UDP},
		{{.transport = TCP, .options = true},
		 RTE_PTYPE_INNER_L3_IPV4_EXT | RTE_PTYPE_INNER_L4_TCP},
		{{.network = IPV6, .fragment = true},
		 RTE_PTYPE_INNER_L3_IPV6_EXT | RTE_PTYPE_INNER_L4_FRAG},
		{{.network = ARP}, 0},
	};

	/* Without the checksum offload, which has the headers read too. */
	open_port(&(struct setup){.args = "ptype=exact"});
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct shape shape = cases[i].shape;

		shape.tunnel = VXLAN;
		build(shape);
		assert_int_equal(flags_on_arrival(), 0);
		assert_int_equal(packet_type, outer | RTE_PTYPE_TUNNEL_VXLAN |
						      RTE_PTYPE_INNER_L2_ETHER | cases[i].inner);
	}
	/* TCP to the same port is no tunnel. */
	build((struct shape){.tunnel = VXLAN});
	frame[at.outer_l3 + 9] = IPPROTO_TCP;
	flags_on_arrival();
	assert_int_equal(packet_type, RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 | RTE_PTYPE_L4_TCP);
}

static void
only_the_sums_that_were_asked_for_are_reported(void **state __rte_unused)
{
	static const char *const devices[] = {"without=none", "without=rss"};
	static const struct {
		uint64_t offloads;
		uint64_t flags;
	} cases[] = {
		{RTE_ETH_RX_OFFLOAD_IPV4_CKSUM, IP_GOOD | IP_BAD},
		{RTE_ETH_RX_OFFLOAD_UDP_CKSUM, L4_GOOD | L4_BAD},
		{0, 0},
	};

	EACH(const char *, device, devices) {
		set(*device);
		for (size_t i = 0; i < RTE_DIM(cases); i++) {
			open_port(&(struct setup){.rx_offloads = cases[i].offloads});
			for (unsigned int kind = 0; kind < KINDS; kind += 4) {
				const struct shape shape = kind_of(kind, 100);

				build(shape);
				assert_int_equal(flags_on_arrival(),
						 flags_for(&shape) & cases[i].flags);
			}
			close_port();
		}
	}
}

static void
lengths_that_cannot_be_true_get_no_verdict_on_the_payload(void **state __rte_unused)
{
	open_receiver(NULL, 2048);
	for (enum frame_transport transport = UDP; transport <= TCP; transport++) {
		/* The IPv4 header leaves less than a UDP header, or less than itself. */
		for (int total = 0; total < 28; total++) {
			build((struct shape){.transport = transport, .length = 100});
			lengthen_ipv4(at.l3, total - (100 - at.l3));
			assert_int_equal(flags_on_arrival() & (L4_GOOD | L4_BAD), 0);
		}
	}
	/* The frame ends inside the IP header, or inside the options header behind it. */
	for (unsigned int length = 60; length < 14 + 40 + 32; length++) {
		build((struct shape){.network = IPV6, .length = 100});
		prepend_extension(IPPROTO_DSTOPTS, 32);
		at.length = length;
		assert_int_equal(flags_on_arrival(), 0);
	}
	for (uint16_t length = 60; length < 14 + 60; length++) {
		build((struct shape){.length = 100});
		frame[at.l3] = 0x4f;
		at.length = length;
		assert_int_equal(flags_on_arrival(), 0);
	}
}

static void
vxlan_that_ends_with_its_own_header_carries_nothing(void **state __rte_unused)
{
	const uint32_t udp = RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4_EXT | RTE_PTYPE_L4_UDP;

	open_port(&(struct setup){.args = "ptype=exact"});
	build((struct shape){.tunnel = VXLAN, .length = 200});
	/* Options keep the frame longer than the 60 bytes to which it would be padded. */
	insert(at.outer_l3 + 20, (uint8_t[40]){0}, 40);
	frame[at.outer_l3] = 0x4f;
	lengthen_ipv4(at.outer_l3, 40);
	flags_on_arrival();
	assert_int_equal(packet_type & RTE_PTYPE_TUNNEL_MASK, RTE_PTYPE_TUNNEL_VXLAN);
	for (at.length = 14 + 60 + 16; at.length >= 14 + 60; at.length--) {
		flags_on_arrival();
		assert_int_equal(packet_type, udp);
	}
}

/* A mobile node sums its home address, and not the header's source. */
static void
only_a_home_address_among_ipv6_options_leaves_a_sum_open(void **state __rte_unused)
{
	static const struct {
		uint8_t bytes[22];
		bool at_home;
	} options[] = {
		{{1, 2, 0, 0, 0xc9, 16}, true},	  {{0, 0xc9, 16}, true},
		{{0, 0, 0, 0xc9, 16}, true},	  {{0x1e, 3, 0xc9, 0xc9, 0xc9, 1, 15}, false},
		{{0x1e, 20, [21] = 0xc9}, false},
	};

	open_receiver(NULL, 2048);
	for (size_t i = 0; i < RTE_DIM(options); i++) {
		build((struct shape){.network = IPV6, .bad_l4 = true, .length = 100});
		/* The byte that follows the options is none of them. */
		frame[at.l4] = 0xc9;
		prepend_extension(IPPROTO_DSTOPTS, 24);
		memcpy(&frame[at.l4 + 2], options[i].bytes, sizeof(options[i].bytes));
		assert_int_equal(flags_on_arrival(), options[i].at_home ? 0 : L4_BAD);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest headers[] = {
		TEST(a_sum_covers_its_datagram_and_nothing_behind_it),
		TEST(sums_are_found_behind_stacked_tags),
		TEST(of_all_ipv4_options_only_a_source_route_leaves_a_sum_open),
		TEST(ipv6_options_are_passed_and_a_routing_header_leaves_a_sum_open),
		TEST(no_verdict_is_given_on_a_datagram_that_cannot_be_summed),
		TEST_IF(is_direct, in_a_tunnel_the_inner_sums_count_and_a_bad_outer_one_too),
		TEST_IF(is_direct, a_tunnel_over_ipv6_says_so),
		TEST(exact_types_name_what_vxlan_carries),
		TEST(only_the_sums_that_were_asked_for_are_reported),
		TEST(lengths_that_cannot_be_true_get_no_verdict_on_the_payload),
		TEST(vxlan_that_ends_with_its_own_header_carries_nothing),
		TEST(only_a_home_address_among_ipv6_options_leaves_a_sum_open),
	};

	return RUN_TESTS(headers);
}
