/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The members with one mask form a digital search tree: the n-th bit of the mask chooses the child
 * at depth n. A search follows both children only at a bit that it leaves open. The bits are in
 * the order of the wire, so the search for what lies within an address prefix does not branch.
 */

#include <errno.h>
#include <stdlib.h>

#include "flow/root/nesting.h"

#define MATCH_BITS (VERBS_MATCH_WORDS * 64)

struct verbs_mask_group {
	LIST_ENTRY(verbs_mask_group) entry;
	struct verbs_nest_node *root;
	uint64_t mask[VERBS_MATCH_WORDS];
	uint64_t mask_without_kinds[VERBS_MATCH_WORDS];
	unsigned int bit_count;
	uint16_t bits[]; /* where the mask has one */
};

struct search {
	const struct verbs_match_bits *bits;
	const struct verbs_mask_group *group;
	verbs_nest_visitor *visit;
	void *argument;
};

static bool
bit_at(const uint64_t *words, unsigned int position)
{
	return (((const uint8_t *)words)[position / 8] & (0x80 >> position % 8)) != 0;
}

static void
copy_without_kinds(uint64_t *copy, const uint64_t *mask)
{
	memcpy(copy, mask, VERBS_MATCH_WORDS * sizeof(mask[0]));
	for (size_t word = 0; word <= VERBS_LAYER_WORDS; word += VERBS_LAYER_WORDS) {
		struct verbs_flow_fields fields;

		memcpy(&fields, &mask[word], sizeof(fields));
		fields.ether_type = 0;
		fields.protocol = 0;
		memcpy(&copy[word], &fields, sizeof(fields));
	}
}

static struct verbs_mask_group *
find_group(const struct verbs_nest_index *index, const uint64_t *mask)
{
	struct verbs_mask_group *group;

	LIST_FOREACH(group, &index->groups, entry) {
		if (memcmp(group->mask, mask, sizeof(group->mask)) == 0)
			return group;
	}
	return NULL;
}

static struct verbs_mask_group *
add_group(struct verbs_nest_index *index, const uint64_t *mask)
{
	struct verbs_mask_group *group;
	size_t bit_count = 0;

	for (unsigned int position = 0; position < MATCH_BITS; position++)
		bit_count += bit_at(mask, position);
	group = calloc(1, sizeof(*group) + bit_count * sizeof(group->bits[0]));
	if (group == NULL)
		return NULL;
	memcpy(group->mask, mask, sizeof(group->mask));
	copy_without_kinds(group->mask_without_kinds, mask);
	for (unsigned int position = 0; position < MATCH_BITS; position++) {
		if (bit_at(mask, position))
			group->bits[group->bit_count++] = position;
	}
	LIST_INSERT_HEAD(&index->groups, group, entry);
	return group;
}

/* The pointer that leads to the node, or that would if it were in the tree. */
static struct verbs_nest_node **
find_link(struct verbs_mask_group *group, const struct verbs_nest_node *node)
{
	struct verbs_nest_node **link = &group->root;

	for (unsigned int depth = 0; *link != NULL && *link != node; depth++)
		link = &(*link)->children[bit_at(node->bits.value, group->bits[depth])];
	return link;
}

int
verbs_nest_add(struct verbs_nest_index *index, struct verbs_nest_node *node)
{
	struct verbs_mask_group *group = find_group(index, node->bits.mask);

	if (group == NULL)
		group = add_group(index, node->bits.mask);
	if (group == NULL)
		return -ENOMEM;
	memset(node->children, 0, sizeof(node->children));
	*find_link(group, node) = node;
	return 0;
}

/* Any leaf below the node may take its place. */
void
verbs_nest_remove(struct verbs_nest_index *index, struct verbs_nest_node *node)
{
	struct verbs_mask_group *group = find_group(index, node->bits.mask);
	struct verbs_nest_node **link = find_link(group, node);
	struct verbs_nest_node **leaf_link = link;
	struct verbs_nest_node *leaf = node;

	while (leaf->children[0] != NULL || leaf->children[1] != NULL) {
		leaf_link = &leaf->children[leaf->children[0] == NULL];
		leaf = *leaf_link;
	}
	*leaf_link = NULL;
	if (leaf != node) {
		memcpy(leaf->children, node->children, sizeof(leaf->children));
		*link = leaf;
	}
	if (group->root == NULL) {
		LIST_REMOVE(group, entry);
		free(group);
	}
}

/* NOLINTBEGIN(misc-no-recursion): it goes no deeper than the mask has bits */
static bool
search_below(const struct search *search, struct verbs_nest_node *node, unsigned int depth)
{
	for (; node != NULL; depth++) {
		unsigned int position;

		if (verbs_bits_overlap(search->bits, &node->bits) &&
		    !search->visit(node, search->argument))
			return false;
		if (depth == search->group->bit_count)
			break;
		position = search->group->bits[depth];
		if (!bit_at(search->bits->mask, position) &&
		    !search_below(search, node->children[1], depth + 1))
			return false;
		node = node->children[bit_at(search->bits->value, position)];
	}
	return true;
}
/* NOLINTEND(misc-no-recursion) */

bool
verbs_nest_search(const struct verbs_nest_index *index, const struct verbs_match_bits *bits,
		  enum verbs_nest_side side, verbs_nest_visitor *visit, void *argument)
{
	struct search search = {.bits = bits, .visit = visit, .argument = argument};
	uint64_t mask[VERBS_MATCH_WORDS];

	copy_without_kinds(mask, bits->mask);
	LIST_FOREACH(search.group, &index->groups, entry) {
		const uint64_t *other = search.group->mask_without_kinds;

		if (side == VERBS_WIDER && !verbs_mask_covers(mask, other))
			continue;
		if (side == VERBS_NARROWER && !verbs_mask_covers(other, mask))
			continue;
		if (!search_below(&search, search.group->root, 0))
			return false;
	}
	return true;
}
