/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>

#include "describe.h"
#include "rig.h"

const char *const fate_names[FATES] = {
	[FATE_RECEIVED] = "received",
	[FATE_SENT] = "sent",
	[FATE_DROPPED] = "dropped",
	[FATE_KERNEL] = "left to the kernel",
};

static void
print_hex(const char *before, const void *bytes, size_t size)
{
	printf("%s", before);
	for (size_t i = 0; i < size; i++)
		printf("%02x", ((const uint8_t *)bytes)[i]);
}

static void
print_masked(const char *name, const union item_value *spec, const union item_value *mask, int at,
	     int size)
{
	printf(" %s", name);
	print_hex(" ", &spec->bytes[at], size);
	print_hex("/", &mask->bytes[at], size);
}

/* Those that the table of fields does not have. */
static void
print_other_fields(enum rte_flow_item_type type, const union item_value *spec,
		   const union item_value *mask)
{
	if (type == RTE_FLOW_ITEM_TYPE_ETH && get16(&mask->bytes[12]) != 0)
		print_masked("type", spec, mask, 12, 2);
	if (type == RTE_FLOW_ITEM_TYPE_ETH && mask->eth.has_vlan)
		printf(" has_vlan %d", spec->eth.has_vlan);
	if (type == RTE_FLOW_ITEM_TYPE_VLAN && get16(&mask->bytes[2]) != 0)
		print_masked("inner_type", spec, mask, 2, 2);
	if (type == RTE_FLOW_ITEM_TYPE_VLAN && mask->vlan.has_more_vlan)
		printf(" has_more_vlan %d", spec->vlan.has_more_vlan);
	if (type == RTE_FLOW_ITEM_TYPE_IPV4 && get16(&mask->bytes[6]) != 0)
		printf(" fragment %d", spec->bytes[7]);
	if (type == RTE_FLOW_ITEM_TYPE_IPV6 && mask->ipv6.has_frag_ext)
		printf(" has_frag_ext %d", spec->ipv6.has_frag_ext);
	if (type == RTE_FLOW_ITEM_TYPE_MARK)
		printf(" %x/%x", spec->mark.id, mask->mark.id);
	if (type == RTE_FLOW_ITEM_TYPE_META)
		printf(" %x/%x", spec->meta.data, mask->meta.data);
	if (type == RTE_FLOW_ITEM_TYPE_TAG)
		printf(" index %u %x/%x", spec->tag.index, spec->tag.data, mask->tag.data);
}

static void
print_item(const struct rte_flow_item *item)
{
	union item_value spec, mask;

	item_read(item, &spec, &mask);
	printf(" %s", kind_of(item->type)->name);
	EACH(struct field, field, fields) {
		const int first = field->first_bit / 8;
		const int last = (field->first_bit + field->bits - 1) / 8;

		if (item_masks(item, field))
			print_masked(field->name, &spec, &mask, first, last - first + 1);
	}
	print_other_fields(item->type, &spec, &mask);
	printf(" /");
}

const char *
action_name(enum rte_flow_action_type type)
{
	const char *name = "?";

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the call takes a type */
	rte_flow_conv(RTE_FLOW_CONV_OP_ACTION_NAME_PTR, &name, sizeof(name),
		      (const void *)(uintptr_t)type, NULL);
	return name;
}

static void
print_modify_field(const struct rte_flow_action_modify_field *modify)
{
	printf(" op %d width %u dst field %d level %u offset %u", modify->operation, modify->width,
	       modify->dst.field, modify->dst.level, modify->dst.offset);
	if (modify->src.field == RTE_FLOW_FIELD_VALUE)
		print_hex(" value ", modify->src.value, sizeof(modify->src.value));
	else if (modify->src.field == RTE_FLOW_FIELD_POINTER)
		print_hex(" pointer to ", modify->src.pvalue, sizeof(modify->src.value));
	else
		printf(" src field %d level %u offset %u", modify->src.field, modify->src.level,
		       modify->src.offset);
}

static void
print_configuration(const struct rule *rule, const struct rte_flow_action *action)
{
	const struct action_data *data = action->conf;
	size_t size = sizeof(data->bytes);

	switch (action->type) {
	case RTE_FLOW_ACTION_TYPE_JUMP:
		printf(" %u", data->jump.group);
		break;
	case RTE_FLOW_ACTION_TYPE_MARK:
		printf(" %x", data->mark.id);
		break;
	case RTE_FLOW_ACTION_TYPE_QUEUE:
		printf(" %u", data->queue.index);
		break;
	case RTE_FLOW_ACTION_TYPE_RSS:
		printf(" level %u types %" PRIx64 " key_len %u queues", data->rss.level,
		       data->rss.types, data->rss.key_len);
		for (uint32_t i = 0; i < data->rss.queue_num; i++)
			printf(" %u", data->rss.queue[i]);
		break;
	case RTE_FLOW_ACTION_TYPE_SET_META:
		printf(" %x/%x", data->set_meta.data, data->set_meta.mask);
		break;
	case RTE_FLOW_ACTION_TYPE_SET_TAG:
		printf(" index %u %x/%x", data->set_tag.index, data->set_tag.data,
		       data->set_tag.mask);
		break;
	case RTE_FLOW_ACTION_TYPE_MODIFY_FIELD:
		print_modify_field(&data->modify);
		break;
	case RTE_FLOW_ACTION_TYPE_RAW_DECAP:
		printf(" size %zu", data->raw_decap.size);
		break;
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		print_hex(" ", data->raw_encap.data, data->raw_encap.size);
		break;
	case RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP:
	case RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP:
		for (int i = 0; rule->definition[i].type != RTE_FLOW_ITEM_TYPE_END; i++)
			print_hex(" ", rule->definition[i].spec,
				  kind_of(rule->definition[i].type)->header_size);
		break;
	case RTE_FLOW_ACTION_TYPE_AGE:
	case RTE_FLOW_ACTION_TYPE_COUNT:
		break;
	default:
		/* The value to write, less the zeros at its end. */
		while (size > 1 && data->bytes[size - 1] == 0)
			size--;
		print_hex(" ", data->bytes, size);
		break;
	}
}

void
describe_rule(const struct rule_set *set, const struct rule *rule)
{
	printf("  #%td %s group %u priority %u pattern", rule - set->rules,
	       rule->attributes.egress ? "egress" : "ingress", rule->attributes.group,
	       rule->attributes.priority);
	for (int i = 0; i < rule->item_count; i++)
		print_item(&rule->items[i]);
	printf(" actions");
	for (int i = 0; i < rule->action_count; i++) {
		if (rule->actions[i].type == RTE_FLOW_ACTION_TYPE_INDIRECT)
			printf(" indirect %td",
			       container_of(rule->meanings[i], const struct shared, action) -
				       set->shared);
		printf(" %s", action_name(rule->meanings[i]->type));
		if (rule->meanings[i]->conf != NULL)
			print_configuration(rule, rule->meanings[i]);
		printf(" /");
	}
	if (rule->tally != NULL && rule->tally->new_hits != 0)
		printf(" (counted %" PRIu64 " of %" PRIu64 " bytes)", rule->tally->new_hits,
		       rule->tally->new_bytes);
	printf("\n");
}

void
describe_set(const struct rule_set *set)
{
	printf("The port has promiscuous=%d, isolated=%d and these rules:\n", set->promiscuous,
	       set->isolated);
	EACH(struct rule, rule, set->rules) {
		if (rule->flow != NULL)
			describe_rule(set, rule);
	}
}

/* A space comes before each header. */
void
describe_packet(const struct packet *packet)
{
	const struct layout layout = layout_of(packet);

	printf("    ");
	for (int i = 0; i < packet->length; i++) {
		const bool starts = i == layout.outer.l3 || i == layout.outer.l4 ||
				    i == layout.tunnel_header || i == layout.inner.start ||
				    i == layout.inner.l3 || i == layout.inner.l4;

		print_hex(starts && i != 0 ? " " : "", &packet->bytes[i], 1);
	}
	printf("\n");
}

void
describe_outcome(const struct rule_set *set, const struct outcome *outcome)
{
	printf("  %s", fate_names[outcome->fate]);
	if (outcome->fate == FATE_RECEIVED)
		printf(" on queue %u", outcome->queue);
	if (outcome->hashed)
		printf(", hash %08x", outcome->hash);
	if (outcome->packet.marking == FLAGGED)
		printf(", flagged");
	if (outcome->packet.marking == MARKED)
		printf(", mark %x", outcome->packet.mark);
	for (int i = 0; i < outcome->step_count; i++)
		printf(", by #%td", outcome->steps[i].rule - set->rules);
	printf("\n");
	if (outcome->fate == FATE_RECEIVED || outcome->fate == FATE_SENT)
		describe_packet(&outcome->packet);
}
