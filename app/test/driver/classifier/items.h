/* SPDX-License-Identifier: BSD-3-Clause */

/* The items that rules are made of, and their fields. An item starts with its header's bytes. */

#ifndef CLASSIFIER_ITEMS_H
#define CLASSIFIER_ITEMS_H

#include <stdbool.h>

#include <rte_flow.h>

#define FIELD_COUNT 50

union item_value {
	uint8_t bytes[48];
	struct rte_flow_item_eth eth;
	struct rte_flow_item_vlan vlan;
	struct rte_flow_item_ipv6 ipv6;
	struct rte_flow_item_mark mark;
	struct rte_flow_item_meta meta;
	struct rte_flow_item_tag tag;
};

struct item_kind {
	enum rte_flow_item_type type;
	const char *name;
	int header_size;
	const void *default_mask;
	size_t size;
	bool plain; /* both engines take it */
};

struct field {
	enum rte_flow_item_type type;
	const char *name;
	int first_bit; /* counted as on the wire */
	int bits;
	bool plain;
	bool whole; /* it is matched in full or not at all */
};

extern const struct item_kind item_kinds[];
extern const size_t item_kind_count;
extern const struct field fields[FIELD_COUNT];

const struct item_kind *kind_of(enum rte_flow_item_type type);
/* The mask that is in force, and the spec under it. */
void item_read(const struct rte_flow_item *item, union item_value *spec, union item_value *mask);
bool item_masks(const struct rte_flow_item *item, const struct field *field);

#endif
