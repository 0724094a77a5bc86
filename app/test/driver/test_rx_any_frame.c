/* SPDX-License-Identifier: BSD-3-Clause */

/* What an mbuf says of frames with tags, options and extension headers in any mix. */

#include <netinet/in.h>
#include <netinet/ip.h>

#include "rig.h"

#define MAX_TAGS 4

static const char *const exact_ways[] = {
	"ptype=exact",
	"ptype=exact,vector=0",
	"ptype=exact,rings=verbs",
};

/* A frame as it is built. These frames are too odd for frames.h, and only this file needs them. */
struct draft {
	uint8_t bytes[1024];
	size_t length;

	/* Of the innermost headers. */
	size_t l3;
	size_t l4;
	bool ipv4;
	uint8_t protocol;
	uint8_t addresses[32]; /* source and destination, as the sender sums them */
	bool readdressed;      /* those may not be the IP header's */
};

static uint8_t *
append(struct draft *draft, const void *bytes, size_t length)
{
	uint8_t *place = &draft->bytes[draft->length];

	if (bytes != NULL)
		memcpy(place, bytes, length);
	else
		random_fill(place, length);
	draft->length += length;
	return place;
}

#define APPEND(draft, ...)                                                                         \
	append(draft, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void
store_16(uint8_t *place, size_t value)
{
	place[0] = value >> 8;
	place[1] = value;
}

static uint32_t
add_words(uint32_t sum, const uint8_t *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
	return sum;
}

static uint16_t
checksum_of(uint32_t sum)
{
	return 0xffff - sum % 0xffff;
}

static void
add_ethernet(struct draft *draft, unsigned int tags, bool ipv4)
{
	APPEND(draft, 2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2);
	for (unsigned int i = 0; i < tags; i++) {
		if (random_below(2) == 0)
			APPEND(draft, 0x81, 0x00, 0, 5);
		else
			APPEND(draft, 0x88, 0xa8, 0, 5);
	}
	store_16(append(draft, NULL, 2), ipv4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);
}

static void
add_ipv4(struct draft *draft, uint8_t protocol, bool options)
{
	uint8_t *ip = APPEND(draft, 0x45, 0, 0, 0, 0, 0, 0, 0, 64, protocol, 0, 0);

	memcpy(draft->addresses, append(draft, NULL, 8), 8);
	if (options && random_below(2) == 0)
		APPEND(draft, IPOPT_NOP, IPOPT_RR, 7, 4, 0, 0, 0, 0);
	if (options && random_below(2) == 0) {
		APPEND(draft, IPOPT_NOP, random_below(2) == 0 ? IPOPT_LSRR : IPOPT_SSRR, 7, 4);
		memcpy(&draft->addresses[4], append(draft, NULL, 4), 4);
		draft->readdressed = true;
	}
	ip[0] = 0x40 | (&draft->bytes[draft->length] - ip) / 4;
}

static void
finish_ipv4(struct draft *draft, size_t l3)
{
	uint8_t *ip = &draft->bytes[l3];

	store_16(&ip[2], draft->length - l3);
	store_16(&ip[10], checksum_of(add_words(0, ip, (size_t)(ip[0] & 0xf) * 4)));
}

/* Returns the header's own number. Its first byte is left for the next one's. */
static uint8_t
add_ipv6_extension(struct draft *draft)
{
	switch (random_below(5)) {
	case 0:
		APPEND(draft, 0, 0, 1, 4, 0, 0, 0, 0);
		return IPPROTO_HOPOPTS;
	case 1:
		/* An option that merely holds the Home Address option's number. */
		APPEND(draft, 0, 0, 0, 0x1e, 3, 0xc9, 0xc9, 0xc9);
		return IPPROTO_DSTOPTS;
	case 2:
		APPEND(draft, 0, 2, 2, 1, 0, 0, 0, 0);
		memcpy(&draft->addresses[16], append(draft, NULL, 16), 16);
		draft->readdressed = true;
		return IPPROTO_ROUTING;
	case 3:
		APPEND(draft, 0, 2, 1, 2, 0, 0, 0xc9, 16);
		break;
	default:
		APPEND(draft, 0, 2, 0, 1, 1, 0, 0xc9, 16);
		break;
	}
	memcpy(draft->addresses, append(draft, NULL, 16), 16);
	draft->readdressed = true;
	return IPPROTO_DSTOPTS;
}

static void
add_ipv6(struct draft *draft, uint8_t protocol)
{
	uint8_t *next_header = &APPEND(draft, 0x60, 0, 0, 0, 0, 0, 0, 64)[6];

	memcpy(draft->addresses, append(draft, NULL, 32), 32);
	for (unsigned int left = random_below(4); left != 0; left--) {
		uint8_t *extension = &draft->bytes[draft->length];

		*next_header = add_ipv6_extension(draft);
		next_header = extension;
	}
	*next_header = protocol;
}

static void
add_segment(struct draft *draft, bool right_sum)
{
	const bool udp = draft->protocol == IPPROTO_UDP;
	uint8_t *header = APPEND(draft, 4, 0, 0, 9, 0, 0, 0, 0);
	size_t length;
	uint32_t sum;

	if (!udp)
		APPEND(draft, 0, 0, 0, 0, 0x50, 0x10, 1, 0, 0, 0, 0, 0);
	append(draft, NULL, 20 + random_below(100));
	length = draft->length - draft->l4;
	if (udp)
		store_16(&header[4], length);
	sum = add_words(draft->protocol + length, draft->addresses, draft->ipv4 ? 8 : 32);
	store_16(&header[udp ? 6 : 16], checksum_of(add_words(sum, header, length)));
	if (!right_sum)
		draft->bytes[draft->length - 1] ^= 0x10;
}

/* Adds Ethernet, IP, and TCP or UDP. */
static void
add_frame(struct draft *draft, unsigned int tags, bool right_sum)
{
	draft->ipv4 = random_below(2) == 0;
	draft->protocol = random_below(2) == 0 ? IPPROTO_TCP : IPPROTO_UDP;
	add_ethernet(draft, tags, draft->ipv4);
	draft->l3 = draft->length;
	if (draft->ipv4)
		add_ipv4(draft, draft->protocol, true);
	else
		add_ipv6(draft, draft->protocol);
	draft->l4 = draft->length;
	add_segment(draft, right_sum);
	if (draft->ipv4)
		finish_ipv4(draft, draft->l3);
	else
		store_16(&draft->bytes[draft->l3 + 4], draft->length - draft->l3 - 40);
}

static void
add_tunnelled_frame(struct draft *draft, bool vxlan, unsigned int inner_tags, bool right_sum)
{
	const size_t outer_l3 = RTE_ETHER_HDR_LEN;

	add_ethernet(draft, 0, true);
	add_ipv4(draft, vxlan ? IPPROTO_UDP : IPPROTO_GRE, false);
	if (vxlan)
		APPEND(draft, 4, 0, 0x12, 0xb5, 0, 0, 0, 0, 8, 0, 0, 0, 0, 0, 1, 0);
	else
		APPEND(draft, 0x20, 0, 0x65, 0x58, 0, 0, 0, 1);
	add_frame(draft, inner_tags, right_sum);
	if (vxlan)
		store_16(&draft->bytes[outer_l3 + 24], draft->length - outer_l3 - 20);
	finish_ipv4(draft, outer_l3);
}

/* The fields of the mbuf that the frame arrives in. */
static struct rte_mbuf
receive(const struct draft *draft)
{
	const struct verbs_sim_frame frame = {draft->bytes, draft->length};
	struct rte_mbuf *packet;
	struct rte_mbuf fields;

	assert_int_equal(verbs_sim_inject(nic, &frame, 1), 1);
	packet = receive_one(NULL);
	fields = *packet;
	rte_pktmbuf_free(packet);
	return fields;
}

static void
check_verdicts(const struct draft *draft, bool right_sum, bool card_parses)
{
	const uint64_t flags = receive(draft).ol_flags;
	const uint64_t l4 = flags & RTE_MBUF_F_RX_L4_CKSUM_MASK;

	assert_int_not_equal(flags & RTE_MBUF_F_RX_IP_CKSUM_MASK, RTE_MBUF_F_RX_IP_CKSUM_BAD);
	assert_int_not_equal(l4,
			     right_sum ? RTE_MBUF_F_RX_L4_CKSUM_BAD : RTE_MBUF_F_RX_L4_CKSUM_GOOD);
	if (card_parses && !draft->readdressed)
		assert_int_not_equal(l4, RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN);
}

static void
a_valid_checksum_is_never_called_bad(void **state __rte_unused)
{
	EACH(const char *, way, exact_ways) {
		open_port(
			&(struct setup){.args = *way, .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
		for (int i = 0; i < 5000; i++) {
			const unsigned int tags = random_below(MAX_TAGS + 1);
			const bool right_sum = random_below(4) != 0;
			struct draft draft = {0};

			add_frame(&draft, tags, right_sum);
			/* A trailer lies beyond the IP packet. */
			append(&draft, NULL, random_below(3) * 5);
			check_verdicts(&draft, right_sum, tags <= 2);
		}
		close_port();
	}
}

static void
match_tunnel(bool vxlan)
{
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4},
		{.type = vxlan ? RTE_FLOW_ITEM_TYPE_UDP : RTE_FLOW_ITEM_TYPE_VOID},
		{.type = vxlan ? RTE_FLOW_ITEM_TYPE_VXLAN : RTE_FLOW_ITEM_TYPE_GRE},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){0}},
		{RTE_FLOW_ACTION_TYPE_END, NULL},
	};

	assert_non_null(rte_flow_create(port, &(struct rte_flow_attr){.ingress = 1}, pattern,
					actions, NULL));
}

static void
nor_is_one_inside_a_tunnel(void **state __rte_unused)
{
	open_port(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
	match_tunnel(true);
	match_tunnel(false);
	for (int i = 0; i < 5000; i++) {
		const bool right_sum = random_below(4) != 0;
		struct draft draft = {0};

		add_tunnelled_frame(&draft, random_below(2) == 0, random_below(3), right_sum);
		check_verdicts(&draft, right_sum, true);
	}
}

static void
an_exact_type_gives_the_offset_of_the_ip_header(void **state __rte_unused)
{
	static const uint32_t l2_types[] = {
		RTE_PTYPE_L2_ETHER,
		RTE_PTYPE_L2_ETHER_VLAN,
		RTE_PTYPE_L2_ETHER_QINQ,
	};

	EACH(const char *, way, exact_ways) {
		open_port(&(struct setup){.args = *way});
		for (unsigned int i = 0; i < 500; i++) {
			const unsigned int tags = i % 7;
			struct draft draft = {0};
			uint32_t type;

			add_frame(&draft, tags, true);
			type = receive(&draft).packet_type;
			if (tags > 2) {
				assert_int_equal(type, RTE_PTYPE_L2_ETHER_QINQ);
				continue;
			}
			assert_int_equal(type & RTE_PTYPE_L2_MASK, l2_types[tags]);
			assert_int_equal(RTE_ETH_IS_IPV4_HDR(type) != 0, draft.ipv4);
			assert_int_equal(RTE_ETH_IS_IPV6_HDR(type) != 0, !draft.ipv4);
		}
		close_port();
	}
}

static void
and_that_of_the_inner_one(void **state __rte_unused)
{
	static const uint32_t l2_types[] = {
		RTE_PTYPE_INNER_L2_ETHER,
		RTE_PTYPE_INNER_L2_ETHER_VLAN,
		RTE_PTYPE_INNER_L2_ETHER_QINQ,
		RTE_PTYPE_INNER_L2_ETHER_QINQ,
	};

	open_port(&(struct setup){.args = "ptype=exact"});
	for (unsigned int i = 0; i < 500; i++) {
		const unsigned int tags = i % RTE_DIM(l2_types);
		const bool vxlan = random_below(2) == 0;
		struct draft draft = {0};
		uint32_t type;
		uint32_t l3;

		add_tunnelled_frame(&draft, vxlan, tags, true);
		type = receive(&draft).packet_type;
		l3 = type & RTE_PTYPE_INNER_L3_MASK;
		assert_int_equal(type & RTE_PTYPE_TUNNEL_MASK,
				 vxlan ? RTE_PTYPE_TUNNEL_VXLAN : RTE_PTYPE_TUNNEL_NVGRE);
		assert_int_equal(type & RTE_PTYPE_INNER_L2_MASK, l2_types[tags]);
		assert_int_equal(l3 == 0, tags > 2);
		assert_int_equal(l3 == RTE_PTYPE_INNER_L3_IPV4 || l3 == RTE_PTYPE_INNER_L3_IPV4_EXT,
				 tags <= 2 && draft.ipv4);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest any_frame[] = {
		TEST(a_valid_checksum_is_never_called_bad),
		TEST(nor_is_one_inside_a_tunnel),
		TEST(an_exact_type_gives_the_offset_of_the_ip_header),
		TEST(and_that_of_the_inner_one),
	};

	return RUN_TESTS(any_frame);
}
