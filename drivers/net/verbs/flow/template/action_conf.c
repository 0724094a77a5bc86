/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "flow/template/action_conf.h"
#include "flow/template/state.h"

struct span {
	size_t offset;
	size_t size;
};

/* If the mask is not zero in `tested`, then `taken` is constant. */
struct member {
	enum rte_flow_action_type type;
	size_t conf_size;
	struct span tested;
	struct span taken;
};

#define SPAN(conf, name)                                                                           \
	{                                                                                          \
		offsetof(struct conf, name), sizeof(((struct conf *)NULL)->name)                   \
	}
#define IMPLIES(action, conf, one, other)                                                          \
	{                                                                                          \
		.type = (action), .conf_size = sizeof(struct conf), .tested = SPAN(conf, one),     \
		.taken = SPAN(conf, other)                                                         \
	}
#define MEMBER(action, conf, name) IMPLIES(action, conf, name, name)

/* A constant array also fixes its length, or a rule could read beyond the template's copy. */
/* NOLINTBEGIN(bugprone-sizeof-expression): the size of a pointer is meant */
static const struct member members[] = {
	/* The timeout is a bit-field in the first word. */
	{.type = RTE_FLOW_ACTION_TYPE_AGE,
	 .conf_size = sizeof(struct rte_flow_action_age),
	 .tested.size = sizeof(uint32_t),
	 .taken.size = sizeof(uint32_t)},
	MEMBER(RTE_FLOW_ACTION_TYPE_AGE, rte_flow_action_age, context),

	/* `value` is the largest member of a union, with the level, the offset and the pointer. */
	MEMBER(RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, rte_flow_action_modify_field, operation),
	MEMBER(RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, rte_flow_action_modify_field, dst.field),
	MEMBER(RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, rte_flow_action_modify_field, dst.value),
	MEMBER(RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, rte_flow_action_modify_field, src.field),
	IMPLIES(RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, rte_flow_action_modify_field, src.value, src),
	MEMBER(RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, rte_flow_action_modify_field, width),

	MEMBER(RTE_FLOW_ACTION_TYPE_RAW_DECAP, rte_flow_action_raw_decap, data),
	IMPLIES(RTE_FLOW_ACTION_TYPE_RAW_DECAP, rte_flow_action_raw_decap, data, size),
	MEMBER(RTE_FLOW_ACTION_TYPE_RAW_DECAP, rte_flow_action_raw_decap, size),

	MEMBER(RTE_FLOW_ACTION_TYPE_RAW_ENCAP, rte_flow_action_raw_encap, data),
	IMPLIES(RTE_FLOW_ACTION_TYPE_RAW_ENCAP, rte_flow_action_raw_encap, data, size),
	MEMBER(RTE_FLOW_ACTION_TYPE_RAW_ENCAP, rte_flow_action_raw_encap, preserve),
	IMPLIES(RTE_FLOW_ACTION_TYPE_RAW_ENCAP, rte_flow_action_raw_encap, preserve, size),
	MEMBER(RTE_FLOW_ACTION_TYPE_RAW_ENCAP, rte_flow_action_raw_encap, size),

	MEMBER(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, func),
	MEMBER(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, level),
	MEMBER(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, types),
	MEMBER(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, key),
	IMPLIES(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, key, key_len),
	MEMBER(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, key_len),
	MEMBER(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, queue),
	IMPLIES(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, queue, queue_num),
	MEMBER(RTE_FLOW_ACTION_TYPE_RSS, rte_flow_action_rss, queue_num),

	MEMBER(RTE_FLOW_ACTION_TYPE_SET_META, rte_flow_action_set_meta, data),
	MEMBER(RTE_FLOW_ACTION_TYPE_SET_META, rte_flow_action_set_meta, mask),

	MEMBER(RTE_FLOW_ACTION_TYPE_SET_TAG, rte_flow_action_set_tag, data),
	MEMBER(RTE_FLOW_ACTION_TYPE_SET_TAG, rte_flow_action_set_tag, mask),
	MEMBER(RTE_FLOW_ACTION_TYPE_SET_TAG, rte_flow_action_set_tag, index),
};
/* NOLINTEND(bugprone-sizeof-expression) */

static int
refuse(const struct rte_flow_action *action, int code, const char *why,
       struct rte_flow_error *error)
{
	rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_ACTION, action, why);
	return -code;
}

static void
read_mask(struct verbs_template_action *action, const void *mask, size_t copied_size)
{
	/* The tunnel's items were copied too, but the configuration is only the pointer to them. */
	if (action->type == RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP ||
	    action->type == RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP)
		copied_size = sizeof(struct rte_flow_action_vxlan_encap);

	for (const struct member *member = members; member < members + RTE_DIM(members); member++) {
		if (member->type != action->type)
			continue;
		action->size = member->conf_size;
		if (!verbs_is_zero(RTE_PTR_ADD(mask, member->tested.offset), member->tested.size))
			memset(&action->constant_bytes[member->taken.offset], true,
			       member->taken.size);
	}
	if (action->size == 0)
		action->constant = !verbs_is_zero(mask, copied_size);
}

/* How many bytes RTE_FLOW_FIELD_POINTER points to for this destination, or zero if unknown. */
static size_t
size_of_field(enum rte_flow_field_id field)
{
	switch (field) {
	case RTE_FLOW_FIELD_IPV4_DSCP:
	case RTE_FLOW_FIELD_IPV4_ECN:
	case RTE_FLOW_FIELD_IPV4_TTL:
	case RTE_FLOW_FIELD_IPV6_DSCP:
	case RTE_FLOW_FIELD_IPV6_ECN:
	case RTE_FLOW_FIELD_IPV6_HOPLIMIT:
		return sizeof(uint8_t);
	case RTE_FLOW_FIELD_MAC_TYPE:
	case RTE_FLOW_FIELD_TCP_FLAGS:
	case RTE_FLOW_FIELD_TCP_PORT_DST:
	case RTE_FLOW_FIELD_TCP_PORT_SRC:
	case RTE_FLOW_FIELD_UDP_PORT_DST:
	case RTE_FLOW_FIELD_UDP_PORT_SRC:
	case RTE_FLOW_FIELD_VLAN_ID:
		return sizeof(uint16_t);
	case RTE_FLOW_FIELD_IPV4_DST:
	case RTE_FLOW_FIELD_IPV4_SRC:
	case RTE_FLOW_FIELD_MARK:
	case RTE_FLOW_FIELD_META:
	case RTE_FLOW_FIELD_TAG:
	case RTE_FLOW_FIELD_TCP_ACK_NUM:
	case RTE_FLOW_FIELD_TCP_SEQ_NUM:
		return sizeof(uint32_t);
	case RTE_FLOW_FIELD_MAC_DST:
	case RTE_FLOW_FIELD_MAC_SRC:
		return RTE_ETHER_ADDR_LEN;
	case RTE_FLOW_FIELD_IPV6_DST:
	case RTE_FLOW_FIELD_IPV6_SRC:
		return sizeof(struct in6_addr);
	default:
		return 0;
	}
}

/* Turns a pointer into the value that it points to now. */
static int
keep_source(struct rte_flow_action_modify_field *conf, const struct rte_flow_action *given,
	    struct rte_flow_error *error)
{
	const size_t size = size_of_field(conf->dst.field);
	const void *source = conf->src.pvalue;

	if (source == NULL || size == 0)
		return refuse(given, EINVAL,
			      "the source cannot be copied; give it as RTE_FLOW_FIELD_VALUE",
			      error);
	conf->src.field = RTE_FLOW_FIELD_VALUE;
	memset(conf->src.value, 0, sizeof(conf->src.value));
	memcpy(conf->src.value, source, size);
	return 0;
}

/* Points `bytes` to a copy, which `kept` owns. */
static int
keep_bytes(uint8_t **bytes, size_t size, void **kept, struct rte_flow_error *error)
{
	if (*bytes == NULL || size == 0) {
		*bytes = NULL;
		return 0;
	}
	*kept = calloc(1, size);
	if (*kept == NULL)
		return verbs_template_no_memory(error);
	*bytes = memcpy(*kept, *bytes, size);
	return 0;
}

/* Copies what the configuration still points to in the application's memory. */
static int
keep_the_rest(struct verbs_template_action *action, const struct rte_flow_action *given,
	      struct rte_flow_error *error)
{
	union verbs_action_conf *conf = (void *)(uintptr_t)action->conf;
	const size_t source = offsetof(struct rte_flow_action_modify_field, src.pvalue);
	int ret;

	switch (action->type) {
	case RTE_FLOW_ACTION_TYPE_RAW_DECAP:
		return keep_bytes(&conf->raw_decap.data, conf->raw_decap.size, &action->data,
				  error);
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		ret = keep_bytes(&conf->raw_encap.data, conf->raw_encap.size, &action->data, error);
		if (ret != 0)
			return ret;
		return keep_bytes(&conf->raw_encap.preserve, conf->raw_encap.size,
				  &action->preserve, error);
	case RTE_FLOW_ACTION_TYPE_MODIFY_FIELD:
		if (conf->modify_field.src.field != RTE_FLOW_FIELD_POINTER)
			return 0;
		if (action->constant_bytes[source])
			return keep_source(&conf->modify_field, given, error);
		conf->modify_field.src.pvalue = NULL;
		return 0;
	default:
		return 0;
	}
}

static int
copy_conf(struct verbs_template_action *action, const struct rte_flow_action *given,
	  const void *mask, struct rte_flow_error *error)
{
	const struct rte_flow_action_rss *rss = given->conf;
	int size;

	/* rte_flow_conv() would read them. */
	if (given->type == RTE_FLOW_ACTION_TYPE_RSS && rss->queue_num != 0 && rss->queue == NULL)
		return refuse(given, EINVAL, "list the queues, or leave queue_num zero", error);
	size = rte_flow_conv(RTE_FLOW_CONV_OP_ACTION, NULL, 0, given, NULL);
	if (size < 0)
		return refuse(given, ENOTSUP, "this DPDK has no such action", error);
	action->copy = calloc(1, size);
	if (action->copy == NULL)
		return verbs_template_no_memory(error);
	rte_flow_conv(RTE_FLOW_CONV_OP_ACTION, action->copy, size, given, NULL);
	action->conf = action->copy->conf;

	read_mask(action, mask, size - sizeof(*given));
	return keep_the_rest(action, given, error);
}

int
verbs_template_action_init(struct verbs_template_action *action,
			   const struct rte_flow_action *given, const struct rte_flow_action *mask,
			   struct rte_flow_error *error)
{
	const bool indirect = given->type == RTE_FLOW_ACTION_TYPE_INDIRECT;

	/* The mask of an indirect action has the type of what is behind the handle. */
	if (mask->type != given->type && (!indirect || mask->type == RTE_FLOW_ACTION_TYPE_END))
		return refuse(given, EINVAL,
			      "list the same actions in the masks, in the same order", error);
	action->type = given->type;
	if (given->conf == NULL || mask->conf == NULL)
		return 0;
	if (!indirect)
		return copy_conf(action, given, mask->conf, error);
	action->conf = given->conf;
	action->constant = true;
	return 0;
}

void
verbs_template_action_free(struct verbs_template_action *action)
{
	free(action->copy);
	free(action->data);
	free(action->preserve);
}

const void *
verbs_template_action_conf(const struct verbs_template_action *action, const void *given,
			   union verbs_action_conf *room)
{
	const uint8_t *shared = action->conf;
	uint8_t *merged = (uint8_t *)room;

	if (action->constant || given == NULL)
		return action->conf;
	if (action->size == 0)
		return given;
	memcpy(merged, given, action->size);
	for (size_t i = 0; i < action->size; i++) {
		if (action->constant_bytes[i])
			merged[i] = shared[i];
	}
	return merged;
}
