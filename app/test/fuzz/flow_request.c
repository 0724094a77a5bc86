/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Items and actions are named by letters, and a list ends at a 0. A structure is zero but for a
 * few runs of equal bytes, since a driver refuses nearly all that are wholly random.
 */

#include <rte_ethdev.h>

#include "flow_request.h"

#define MAX_LIST 24
#define MAX_ARRAY 1024
/* Enough for the structure of any type that the tables do not have. */
#define UNKNOWN_SIZE 256

enum {
	HAS_SPEC = 1,
	HAS_MASK = 2,
	HAS_LAST = 4,
};

typedef __typeof__(((struct rte_flow_action_modify_field *)NULL)->dst) operand_t;

struct kind {
	uint8_t letter;
	int type;
	size_t size;
};

static const struct kind item_kinds[] = {
	{'_', RTE_FLOW_ITEM_TYPE_VOID, 0},
	{'e', RTE_FLOW_ITEM_TYPE_ETH, sizeof(struct rte_flow_item_eth)},
	{'q', RTE_FLOW_ITEM_TYPE_VLAN, sizeof(struct rte_flow_item_vlan)},
	{'4', RTE_FLOW_ITEM_TYPE_IPV4, sizeof(struct rte_flow_item_ipv4)},
	{'6', RTE_FLOW_ITEM_TYPE_IPV6, sizeof(struct rte_flow_item_ipv6)},
	{'f', RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT, sizeof(struct rte_flow_item_ipv6_frag_ext)},
	{'t', RTE_FLOW_ITEM_TYPE_TCP, sizeof(struct rte_flow_item_tcp)},
	{'u', RTE_FLOW_ITEM_TYPE_UDP, sizeof(struct rte_flow_item_udp)},
	{'i', RTE_FLOW_ITEM_TYPE_ICMP, sizeof(struct rte_flow_item_icmp)},
	{'I', RTE_FLOW_ITEM_TYPE_ICMP6, sizeof(struct rte_flow_item_icmp6)},
	{'s', RTE_FLOW_ITEM_TYPE_ESP, sizeof(struct rte_flow_item_esp)},
	{'v', RTE_FLOW_ITEM_TYPE_VXLAN, sizeof(struct rte_flow_item_vxlan)},
	{'V', RTE_FLOW_ITEM_TYPE_VXLAN_GPE, sizeof(struct rte_flow_item_vxlan_gpe)},
	{'G', RTE_FLOW_ITEM_TYPE_GENEVE, sizeof(struct rte_flow_item_geneve)},
	{'g', RTE_FLOW_ITEM_TYPE_GRE, sizeof(struct rte_flow_item_gre)},
	{'k', RTE_FLOW_ITEM_TYPE_GRE_KEY, sizeof(rte_be32_t)},
	{'n', RTE_FLOW_ITEM_TYPE_NVGRE, sizeof(struct rte_flow_item_nvgre)},
	{'p', RTE_FLOW_ITEM_TYPE_GTP, sizeof(struct rte_flow_item_gtp)},
	{'l', RTE_FLOW_ITEM_TYPE_MPLS, sizeof(struct rte_flow_item_mpls)},
	{'m', RTE_FLOW_ITEM_TYPE_MARK, sizeof(struct rte_flow_item_mark)},
	{'M', RTE_FLOW_ITEM_TYPE_META, sizeof(struct rte_flow_item_meta)},
	{'T', RTE_FLOW_ITEM_TYPE_TAG, sizeof(struct rte_flow_item_tag)},
};

static const struct kind action_kinds[] = {
	{'_', RTE_FLOW_ACTION_TYPE_VOID, 0},
	{'q', RTE_FLOW_ACTION_TYPE_QUEUE, sizeof(struct rte_flow_action_queue)},
	{'r', RTE_FLOW_ACTION_TYPE_RSS, sizeof(struct rte_flow_action_rss)},
	{'d', RTE_FLOW_ACTION_TYPE_DROP, 0},
	{'j', RTE_FLOW_ACTION_TYPE_JUMP, sizeof(struct rte_flow_action_jump)},
	{'k', RTE_FLOW_ACTION_TYPE_SEND_TO_KERNEL, 0},
	{'m', RTE_FLOW_ACTION_TYPE_MARK, sizeof(struct rte_flow_action_mark)},
	{'f', RTE_FLOW_ACTION_TYPE_FLAG, 0},
	{'c', RTE_FLOW_ACTION_TYPE_COUNT, sizeof(struct rte_flow_action_count)},
	{'a', RTE_FLOW_ACTION_TYPE_AGE, sizeof(struct rte_flow_action_age)},
	{'i', RTE_FLOW_ACTION_TYPE_INDIRECT, 0},
	{'v', RTE_FLOW_ACTION_TYPE_VXLAN_DECAP, 0},
	{'n', RTE_FLOW_ACTION_TYPE_NVGRE_DECAP, 0},
	{'x', RTE_FLOW_ACTION_TYPE_RAW_DECAP, sizeof(struct rte_flow_action_raw_decap)},
	{'V', RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP, sizeof(struct rte_flow_action_vxlan_encap)},
	{'N', RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP, sizeof(struct rte_flow_action_nvgre_encap)},
	{'X', RTE_FLOW_ACTION_TYPE_RAW_ENCAP, sizeof(struct rte_flow_action_raw_encap)},
	{'p', RTE_FLOW_ACTION_TYPE_OF_POP_VLAN, 0},
	{'P', RTE_FLOW_ACTION_TYPE_OF_PUSH_VLAN, sizeof(struct rte_flow_action_of_push_vlan)},
	{'I', RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID, sizeof(struct rte_flow_action_of_set_vlan_vid)},
	{'C', RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_PCP, sizeof(struct rte_flow_action_of_set_vlan_pcp)},
	{'0', RTE_FLOW_ACTION_TYPE_SET_MAC_SRC, sizeof(struct rte_flow_action_set_mac)},
	{'1', RTE_FLOW_ACTION_TYPE_SET_MAC_DST, sizeof(struct rte_flow_action_set_mac)},
	{'2', RTE_FLOW_ACTION_TYPE_SET_IPV4_DSCP, sizeof(struct rte_flow_action_set_dscp)},
	{'3', RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC, sizeof(struct rte_flow_action_set_ipv4)},
	{'4', RTE_FLOW_ACTION_TYPE_SET_IPV4_DST, sizeof(struct rte_flow_action_set_ipv4)},
	{'5', RTE_FLOW_ACTION_TYPE_SET_IPV6_SRC, sizeof(struct rte_flow_action_set_ipv6)},
	{'6', RTE_FLOW_ACTION_TYPE_SET_IPV6_DST, sizeof(struct rte_flow_action_set_ipv6)},
	{'7', RTE_FLOW_ACTION_TYPE_SET_IPV6_DSCP, sizeof(struct rte_flow_action_set_dscp)},
	{'8', RTE_FLOW_ACTION_TYPE_SET_TP_SRC, sizeof(struct rte_flow_action_set_tp)},
	{'9', RTE_FLOW_ACTION_TYPE_SET_TP_DST, sizeof(struct rte_flow_action_set_tp)},
	{'t', RTE_FLOW_ACTION_TYPE_SET_TTL, sizeof(struct rte_flow_action_set_ttl)},
	{'-', RTE_FLOW_ACTION_TYPE_DEC_TTL, 0},
	{'T', RTE_FLOW_ACTION_TYPE_SET_TAG, sizeof(struct rte_flow_action_set_tag)},
	{'M', RTE_FLOW_ACTION_TYPE_SET_META, sizeof(struct rte_flow_action_set_meta)},
	{'F', RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, sizeof(struct rte_flow_action_modify_field)},
};

/* A byte from 128 on is any of rte_flow's types, or none. */
static struct kind
kind_named(uint8_t byte, const struct kind *kinds, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (byte < 128 ? kinds[i].letter == byte : kinds[i].type == byte - 127)
			return kinds[i];
	}
	if (byte < 128)
		return kinds[byte % count];
	return (struct kind){.type = byte < 250 ? byte - 127 : byte - 256, .size = UNKNOWN_SIZE};
}

static uint8_t
read_byte(struct request *request)
{
	return INPUT(request->input, uint8_t);
}

/* Mostly a small one, or one at which arithmetic goes wrong. */
static uint32_t
read_number(struct request *request)
{
	static const uint32_t edges[] = {255,	    256,      65535,	       65536,
					 INT32_MAX, 1U << 31, UINT32_MAX - 31, UINT32_MAX};
	const uint8_t byte = read_byte(request);

	if (byte == UINT8_MAX)
		return INPUT(request->input, uint32_t);
	return byte < 240 ? byte : edges[byte % RTE_DIM(edges)];
}

static void *
new_block(struct request *request, size_t size)
{
	char *start = calloc(1, RTE_MAX(size, (size_t)1));

	REQUIRE(start != NULL && request->block_count < MAX_BLOCKS);
	request->blocks[request->block_count].start = start;
	request->blocks[request->block_count++].size = size;
	return start;
}

/* A count of runs, and for each its offset, its length and its byte. */
static void *
read_structure(struct request *request, size_t size)
{
	uint8_t *bytes = new_block(request, size);

	for (int runs = read_byte(request) % 8; runs > 0; runs--) {
		const size_t offset = read_byte(request) % RTE_MAX(size, (size_t)1);
		const size_t length = read_byte(request);

		memset(&bytes[offset], read_byte(request), RTE_MIN(length, size - offset));
	}
	return bytes;
}

static bool
reads_null(struct request *request)
{
	return read_byte(request) == UINT8_MAX;
}

static void *
read_structure_or_null(struct request *request, size_t size)
{
	return reads_null(request) ? NULL : read_structure(request, size);
}

struct rte_flow_attr *
request_attributes(struct request *request)
{
	struct rte_flow_attr *attributes = new_block(request, sizeof(*attributes));
	const uint8_t direction = read_byte(request);

	/* ethdev itself refuses to validate a transfer rule that has a direction. */
	attributes->transfer = direction >= 248;
	if (!attributes->transfer) {
		attributes->egress = direction & 1;
		attributes->ingress = direction < 240 ? !attributes->egress : direction >> 1 & 1;
	}
	attributes->group = read_number(request);
	attributes->priority = read_number(request);
	return attributes;
}

struct rte_flow_item *
request_pattern(struct request *request)
{
	struct rte_flow_item items[MAX_LIST + 1] = {0};
	size_t count = 0;
	uint8_t letter;

	for (; count < MAX_LIST && (letter = read_byte(request)) != 0; count++) {
		const struct kind kind = kind_named(letter, item_kinds, RTE_DIM(item_kinds));
		const uint8_t parts = read_byte(request);

		items[count].type = kind.type;
		if ((parts & HAS_SPEC) != 0)
			items[count].spec = read_structure(request, kind.size);
		if ((parts & HAS_MASK) != 0)
			items[count].mask = read_structure(request, kind.size);
		if ((parts & HAS_LAST) != 0)
			items[count].last = read_structure(request, kind.size);
	}
	return memcpy(new_block(request, (count + 1) * sizeof(*items)), items,
		      (count + 1) * sizeof(*items));
}

static void
read_rss(struct request *request, struct rte_flow_action_rss *rss)
{
	static const uint64_t usual_types[] = {0, RTE_ETH_RSS_IP, RTE_ETH_RSS_UDP,
					       RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_ESP};

	rss->func = read_number(request);
	rss->level = read_number(request);
	rss->types = usual_types[read_byte(request) % RTE_DIM(usual_types)];
	rss->types ^= *(uint64_t *)read_structure(request, sizeof(rss->types));
	rss->key_len = read_number(request) % MAX_ARRAY;
	rss->key = read_structure_or_null(request, rss->key_len);
	rss->queue_num = read_number(request) % MAX_ARRAY;
	rss->queue = read_structure_or_null(request, rss->queue_num * sizeof(*rss->queue));
}

/* The size of what a pointer to a value of this field must point at. */
static size_t
value_size(enum rte_flow_field_id field)
{
	switch (field) {
	case RTE_FLOW_FIELD_IPV4_DSCP:
	case RTE_FLOW_FIELD_IPV4_TTL:
	case RTE_FLOW_FIELD_IPV6_DSCP:
	case RTE_FLOW_FIELD_IPV6_HOPLIMIT:
		return 1;
	case RTE_FLOW_FIELD_VLAN_ID:
	case RTE_FLOW_FIELD_TCP_PORT_SRC:
	case RTE_FLOW_FIELD_TCP_PORT_DST:
	case RTE_FLOW_FIELD_UDP_PORT_SRC:
	case RTE_FLOW_FIELD_UDP_PORT_DST:
		return 2;
	case RTE_FLOW_FIELD_IPV4_SRC:
	case RTE_FLOW_FIELD_IPV4_DST:
	case RTE_FLOW_FIELD_TCP_SEQ_NUM:
	case RTE_FLOW_FIELD_TCP_ACK_NUM:
	case RTE_FLOW_FIELD_TAG:
	case RTE_FLOW_FIELD_META:
		return 4;
	case RTE_FLOW_FIELD_MAC_DST:
	case RTE_FLOW_FIELD_MAC_SRC:
		return RTE_ETHER_ADDR_LEN;
	default:
		return 16;
	}
}

static void
read_operand(struct request *request, operand_t *operand, enum rte_flow_field_id destination)
{
	operand->field = read_number(request);
	if (operand->field == RTE_FLOW_FIELD_VALUE) {
		memcpy(operand->value, read_structure(request, sizeof(operand->value)),
		       sizeof(operand->value));
	} else if (operand->field == RTE_FLOW_FIELD_POINTER) {
		operand->pvalue = read_structure_or_null(request, value_size(destination));
	} else {
		operand->level = read_number(request);
		operand->offset = read_number(request);
	}
}

static void
read_modify_field(struct request *request, struct rte_flow_action_modify_field *modify)
{
	modify->operation = read_number(request);
	modify->width = read_number(request);
	read_operand(request, &modify->dst, RTE_FLOW_FIELD_START);
	read_operand(request, &modify->src, modify->dst.field);
}

static void
read_raw(struct request *request, uint8_t **data, size_t *size)
{
	*size = read_number(request) % MAX_ARRAY;
	*data = read_structure_or_null(request, *size);
}

static const void *
read_configuration(struct request *request, const struct kind *kind)
{
	union {
		struct rte_flow_action_rss rss;
		struct rte_flow_action_modify_field modify;
		struct rte_flow_action_raw_decap raw_decap;
		struct rte_flow_action_raw_encap raw_encap;
		struct rte_flow_action_vxlan_encap encap;
	} conf;

	memset(&conf, 0, sizeof(conf));
	switch (kind->type) {
	case RTE_FLOW_ACTION_TYPE_INDIRECT:
		return request->handles[read_byte(request) % HANDLES];
	case RTE_FLOW_ACTION_TYPE_RSS:
		read_rss(request, &conf.rss);
		break;
	case RTE_FLOW_ACTION_TYPE_MODIFY_FIELD:
		read_modify_field(request, &conf.modify);
		break;
	case RTE_FLOW_ACTION_TYPE_RAW_DECAP:
		read_raw(request, &conf.raw_decap.data, &conf.raw_decap.size);
		break;
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		read_raw(request, &conf.raw_encap.data, &conf.raw_encap.size);
		if (read_byte(request) >= 240)
			conf.raw_encap.preserve = read_structure(request, conf.raw_encap.size);
		break;
	case RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP:
	case RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP:
		conf.encap.definition = reads_null(request) ? NULL : request_pattern(request);
		break;
	default:
		return read_structure(request, kind->size);
	}
	return memcpy(new_block(request, kind->size), &conf, kind->size);
}

struct rte_flow_action *
request_actions(struct request *request)
{
	struct rte_flow_action actions[MAX_LIST + 1] = {0};
	size_t count = 0;
	uint8_t letter;

	for (; count < MAX_LIST && (letter = read_byte(request)) != 0; count++) {
		const struct kind kind = kind_named(letter, action_kinds, RTE_DIM(action_kinds));

		actions[count].type = kind.type;
		if (!reads_null(request))
			actions[count].conf = read_configuration(request, &kind);
	}
	return memcpy(new_block(request, (count + 1) * sizeof(*actions)), actions,
		      (count + 1) * sizeof(*actions));
}

bool
request_holds(const struct request *request, const void *pointer)
{
	for (unsigned int i = 0; i < request->block_count; i++) {
		const uintptr_t offset = (uintptr_t)pointer - (uintptr_t)request->blocks[i].start;

		if (offset == 0 || offset < request->blocks[i].size)
			return true;
	}
	return false;
}

void
request_free(struct request *request)
{
	while (request->block_count != 0)
		free(request->blocks[--request->block_count].start);
}
