/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "chance.h"
#include "draw_frame.h"

#define PICK(array, choice) ((array)[(choice) % RTE_DIM(array)])
/* No frame needs padding, even when all its tags and its tunnel are gone. */
#define MIN_PAYLOAD 48

enum tunnel {
	BARE,
	IN_VXLAN,
	IN_OTHER_VXLAN,
	IN_GPE,
	IN_GENEVE,
	IN_GTP,
	IN_MPLS_UDP,
	IN_GRE,
	IN_NVGRE,
	IN_MPLS_GRE,
	IN_IP,
	TUNNELS,
};

static const uint16_t tunnel_ports[TUNNELS] = {
	[IN_VXLAN] = PORT_VXLAN,   [IN_OTHER_VXLAN] = PORT_OTHER_VXLAN,
	[IN_GPE] = PORT_VXLAN_GPE, [IN_GENEVE] = PORT_GENEVE,
	[IN_GTP] = PORT_GTP,	   [IN_MPLS_UDP] = PORT_MPLS,
};
/* Zeros are among them because a field that a frame lacks may read as zero. */
static const uint16_t ports[] = {0, 1, 53, 54, 1000, 0xc001};
static const uint16_t tcis[] = {0, 1, 2, 3, 0x2001, 0xe7ff};
static const uint8_t ttls[] = {1, 2, 64, 65, 255};
static const uint8_t hosts[] = {0, 1, 2, 3, 0x11, 0x81};
static const uint32_t ids[] = {0, 1, 2, 0x123456, 0x923457};

struct rte_ether_addr own_address;

static void
write_mac(uint8_t choice, uint8_t *address)
{
	const struct rte_ether_addr addresses[] = {
		own_address,
		own_address,
		{{2, 0xaa, 0, 0, 0, 1}},
		{{2, 0xaa, 0, 0, 0, 2}},
		{{6, 0xaa, 0, 7, 0, 3}},
		{{1, 0, 0x5e, 0, 0, 1}},
		{{0x33, 0x33, 0, 0, 0, 1}},
		{{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}},
	};

	memcpy(address, &PICK(addresses, choice), RTE_ETHER_ADDR_LEN);
}

static void
write_ip_address(uint16_t type, uint8_t choice, uint8_t *address)
{
	const uint8_t host = PICK(hosts, choice);
	const uint8_t ipv4[4] = {198, 18 + (host >> 7), 0, host};
	const uint8_t ipv6[16] = {0x20, 1, 0, 2, [7] = host >> 7, [11] = host >> 4, [15] = host};

	if (type == TYPE_IPV4)
		memcpy(address, ipv4, sizeof(ipv4));
	else
		memcpy(address, ipv6, sizeof(ipv6));
}

void
draw_mac(uint8_t *address)
{
	write_mac(random_below(256), address);
}

void
draw_ip_address(uint16_t type, uint8_t *address)
{
	write_ip_address(type, random_below(256), address);
}

uint16_t
draw_port(void)
{
	return ANY_OF(ports);
}

uint16_t
draw_tci(void)
{
	return ANY_OF(tcis);
}

uint8_t
draw_ttl(void)
{
	return ANY_OF(ttls);
}

static uint8_t *
append(struct packet *packet, int size)
{
	packet->length += size;
	return &packet->bytes[packet->length - size];
}

static void
add_ethernet(struct packet *packet, const struct header_choices *choices, uint16_t type)
{
	static const uint16_t stacks[][2] = {
		[6] = {TYPE_8021Q},	  {TYPE_8021Q}, {TYPE_8021AD}, {TYPE_8021AD, TYPE_8021Q},
		{TYPE_8021Q, TYPE_8021Q},
	};
	const uint16_t *stack = PICK(stacks, choices->tags);

	write_mac(choices->to, append(packet, 6));
	write_mac(2 + choices->from % 3, append(packet, 6));
	for (int tag = 0; tag < 2 && stack[tag] != 0; tag++) {
		put16(append(packet, 2), stack[tag]);
		put16(append(packet, 2), PICK(tcis, choices->tci[tag]));
	}
	put16(append(packet, 2), type);
}

static void
add_ip(struct packet *packet, const struct header_choices *choices, uint16_t type, uint8_t protocol)
{
	static const uint8_t classes[] = {0, 0, 1, 0x20, 0xb8, 0xbb};
	/* None, none with "don't fragment", the first, one from the middle and the last. */
	static const uint16_t fragments[] = {[14] = 0x4000, 0x4000, 0x4000, 0x2000, 0x2010, 0x0020};
	const uint16_t fragment = PICK(fragments, choices->fragment);
	const bool options = choices->options % 8 == 7;
	const uint8_t tos = PICK(classes, choices->tos);
	uint8_t *ip = &packet->bytes[packet->length];
	uint8_t *next;

	if (type == TYPE_IPV4) {
		append(packet, options ? 24 : 20);
		ip[0] = options ? 0x46 : 0x45;
		ip[1] = tos;
		put16(&ip[6], fragment);
		ip[8] = PICK(ttls, choices->ttl);
		ip[9] = protocol;
		write_ip_address(type, choices->source, &ip[12]);
		write_ip_address(type, choices->destination, &ip[16]);
		return;
	}
	append(packet, 40);
	put32(ip, 6 << 28 | tos << 20 | (PICK(ids, choices->flow_label) & 0xfffff));
	next = &ip[6];
	ip[7] = PICK(ttls, choices->ttl);
	write_ip_address(type, choices->source, &ip[8]);
	write_ip_address(type, choices->destination, &ip[24]);
	if (options) {
		*next = choices->options < 128 ? IPPROTO_HOPOPTS : IPPROTO_DSTOPTS;
		next = append(packet, 8);
	}
	if ((fragment & 0x3fff) != 0) {
		*next = IPPROTO_FRAGMENT;
		next = append(packet, 8);
		put16(&next[2], fragment << 3 | fragment >> 13);
	}
	*next = protocol;
}

static void
add_udp(struct packet *packet, const struct header_choices *choices, uint16_t destination)
{
	uint8_t *udp = append(packet, 8);

	put16(udp, PICK(ports, choices->source_port));
	put16(&udp[2], destination);
	put16(&udp[6], choices->no_checksum % 4 != 0);
}

/* Every fragment starts with what looks like a transport header. */
static void
add_datagram(struct packet *packet, const struct header_choices *choices, uint16_t type)
{
	static const uint8_t protocols[] = {IPPROTO_UDP,  IPPROTO_UDP, IPPROTO_TCP,
					    IPPROTO_TCP,  IPPROTO_TCP, IPPROTO_ICMP,
					    IPPROTO_ICMP, IPPROTO_ESP, 253};
	static const uint8_t tcp_flags[] = {0, 0x02, 0x12, 0x10, 0x11, 0xc4};
	static const uint16_t icmp_kinds[] = {0, 0x0800, 0x0301, 0x0303, 0x8000};
	const uint16_t source = PICK(ports, choices->source_port);
	const uint16_t destination = PICK(ports, choices->destination_port);
	uint8_t protocol = PICK(protocols, choices->transport);
	uint8_t *l4;

	if (protocol == IPPROTO_ICMP && type == TYPE_IPV6)
		protocol = IPPROTO_ICMPV6;
	add_ip(packet, choices, type, protocol);
	if (protocol == IPPROTO_UDP) {
		add_udp(packet, choices, destination);
		return;
	}
	l4 = append(packet, protocol == IPPROTO_TCP ? 20 : 8);
	put32(l4, (uint32_t)source << 16 | destination);
	if (protocol == IPPROTO_TCP) {
		random_fill(&l4[4], 8);
		l4[12] = 0x50;
		l4[13] = PICK(tcp_flags, choices->flags);
	} else if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6) {
		put16(l4, PICK(icmp_kinds, choices->flags));
		put32(&l4[4], (uint32_t)source << 16 | destination);
	}
}

static uint16_t
ip_type(const struct header_choices *choices)
{
	return choices->network % 5 < 3 ? TYPE_IPV4 : TYPE_IPV6;
}

static void
add_label(struct packet *packet, uint8_t choice)
{
	put32(append(packet, 4), PICK(ids, choice) << 12 | (choice & 0x80) << 2 | 0x100 | 64);
}

static void
add_frame(struct packet *packet, const struct header_choices *choices, bool outer)
{
	if (choices->network < 16) {
		add_ethernet(packet, choices, TYPE_ARP);
		return;
	}
	if (outer && choices->network < 40) {
		add_ethernet(packet, choices, TYPE_MPLS);
		add_label(packet, choices->flow_label);
	} else {
		add_ethernet(packet, choices, ip_type(choices));
	}
	add_datagram(packet, choices, ip_type(choices));
}

static void
add_gre(struct packet *packet, const struct sketch *sketch, uint16_t flags, uint16_t type)
{
	put16(append(packet, 2), flags);
	put16(append(packet, 2), type);
	if ((flags & GRE_CHECKSUM) != 0)
		append(packet, 4);
	if ((flags & GRE_KEY) != 0)
		put32(append(packet, 4), PICK(ids, sketch->id) << 8 | sketch->id >> 7);
	if ((flags & GRE_SEQUENCE) != 0)
		put32(append(packet, 4), 0x100);
}

static void
add_udp_tunnel(struct packet *packet, const struct sketch *sketch, enum tunnel tunnel,
	       uint16_t payload)
{
	const uint32_t id = PICK(ids, sketch->id);
	const uint8_t odd = sketch->flags % 4 == 3;
	uint8_t *header = append(packet, 8);

	put32(&header[4], id << 8);
	switch (tunnel) {
	case IN_GPE:
		header[0] = 0x0c | odd;
		header[3] = 3;
		if (payload != TYPE_ETHERNET)
			header[3] = payload == TYPE_IPV4 ? 1 : 2;
		break;
	case IN_GENEVE:
		header[0] = sketch->flags % 3;
		header[1] = odd << 7;
		put16(&header[2], payload);
		if (header[0] != 0)
			put32(append(packet, 4 * header[0]), 0xffff0100 | (header[0] - 1));
		break;
	case IN_GTP:
		/* The odd ones have a sequence number, and some are echo requests. */
		header[0] = 0x30 | odd << 1;
		header[1] = odd != 0 && sketch->flags >= 128 ? 1 : GTP_DATA;
		append(packet, 4 * odd);
		break;
	default:
		header[0] = 0x08;
		break;
	}
}

static void
add_tunnel(struct packet *packet, const struct sketch *sketch, enum tunnel tunnel, uint16_t payload)
{
	static const uint16_t gre_flags[] = {0,
					     GRE_KEY,
					     GRE_KEY,
					     GRE_CHECKSUM | GRE_KEY,
					     GRE_SEQUENCE,
					     GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE};
	const uint16_t flags = PICK(gre_flags, sketch->flags);
	const uint16_t type = ip_type(&sketch->outer);

	add_ethernet(packet, &sketch->outer, type);
	if (tunnel == IN_IP) {
		add_ip(packet, &sketch->outer, type,
		       payload == TYPE_IPV4 ? IPPROTO_IPIP : IPPROTO_IPV6);
	} else if (tunnel_ports[tunnel] != 0) {
		add_ip(packet, &sketch->outer, type, IPPROTO_UDP);
		add_udp(packet, &sketch->outer, tunnel_ports[tunnel]);
		if (tunnel != IN_MPLS_UDP)
			add_udp_tunnel(packet, sketch, tunnel, payload);
	} else {
		add_ip(packet, &sketch->outer, type, IPPROTO_GRE);
		add_gre(packet, sketch, tunnel == IN_NVGRE ? GRE_KEY : flags,
			tunnel == IN_MPLS_GRE ? TYPE_MPLS : payload);
	}
	if (tunnel == IN_MPLS_UDP || tunnel == IN_MPLS_GRE)
		add_label(packet, sketch->id);
}

static uint16_t
payload_of(const struct sketch *sketch, enum tunnel tunnel)
{
	const bool either = tunnel == IN_GPE || tunnel == IN_GENEVE || tunnel == IN_GRE;

	if (tunnel == IN_VXLAN || tunnel == IN_OTHER_VXLAN || tunnel == IN_NVGRE ||
	    (either && sketch->payload % 2 == 0))
		return TYPE_ETHERNET;
	return ip_type(&sketch->inner);
}

void
build_frame(const struct sketch *sketch, struct packet *packet)
{
	static const enum tunnel tunnels[] = {[10] = IN_VXLAN, IN_VXLAN, IN_OTHER_VXLAN, IN_GPE,
					      IN_GENEVE,       IN_GTP,	 IN_MPLS_UDP,	 IN_GRE,
					      IN_GRE,	       IN_NVGRE, IN_MPLS_GRE,	 IN_IP};
	const enum tunnel tunnel = PICK(tunnels, sketch->tunnel);
	const uint16_t payload = payload_of(sketch, tunnel);
	const int size = MIN_PAYLOAD + random_below(16);
	struct layout layout;

	*packet = (struct packet){0};
	if (tunnel == BARE) {
		add_frame(packet, &sketch->outer, true);
	} else {
		add_tunnel(packet, sketch, tunnel, payload);
		if (payload == TYPE_ETHERNET)
			add_frame(packet, &sketch->inner, false);
		else
			add_datagram(packet, &sketch->inner, payload);
	}
	random_fill(append(packet, size), size);
	layout = layout_of(packet);
	if (layout.tunnel == RTE_FLOW_ITEM_TYPE_GTP)
		put16(&packet->bytes[layout.tunnel_header + 2],
		      packet->length - layout.tunnel_header - 8);
	packet_seal(packet, &layout.inner);
	packet_seal(packet, &layout.outer);
}

struct sketch
draw_sketch(void)
{
	struct sketch sketch;

	random_fill((uint8_t *)&sketch, sizeof(sketch));
	return sketch;
}

struct sketch
vary_sketch(struct sketch sketch)
{
	for (uint32_t changes = random_below(8); changes > 0; changes--)
		random_fill((uint8_t *)&sketch + random_below(sizeof(sketch)), 1);
	return sketch;
}

void
draw_tunnel_headers(enum rte_flow_item_type tunnel, uint16_t payload, struct packet *packet)
{
	static const enum tunnel for_frames[] = {IN_VXLAN, IN_GPE, IN_GENEVE, IN_GRE, IN_NVGRE};
	static const enum tunnel for_ip[] = {IN_GPE, IN_GTP, IN_GRE, IN_MPLS_UDP, IN_MPLS_GRE};
	enum tunnel chosen = payload == TYPE_ETHERNET ? ANY_OF(for_frames) : ANY_OF(for_ip);
	struct sketch sketch = draw_sketch();

	if (tunnel == RTE_FLOW_ITEM_TYPE_VXLAN)
		chosen = IN_VXLAN;
	if (tunnel == RTE_FLOW_ITEM_TYPE_NVGRE)
		chosen = IN_NVGRE;
	/* At most an 802.1Q tag and a GRE key, and nothing else that is optional. */
	sketch.outer.tags = random_below(8);
	sketch.outer.options = 0;
	sketch.outer.fragment = 0;
	sketch.outer.no_checksum = 0;
	sketch.flags = random_below(2);
	*packet = (struct packet){0};
	add_tunnel(packet, &sketch, chosen, payload);
}
