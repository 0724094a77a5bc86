/* SPDX-License-Identifier: BSD-3-Clause */

/* The reference's reading of a pattern: which frames it matches, and which of two is narrower. */

#ifndef CLASSIFIER_MATCH_H
#define CLASSIFIER_MATCH_H

#include "packet.h"

struct header_key {
	uint8_t macs[12];
	uint8_t tagged[2];
	uint8_t tags[2][4];
	uint8_t type[2];
	uint8_t network[2];
	uint8_t protocol;
	uint8_t fragment;
	/* The opposite, which an item asks for by asking for anything behind the IP header. */
	uint8_t whole;
	uint8_t ip[40];
	uint8_t l4[20];
};

/* All that a pattern can ask of a frame. It has only bytes, and is compared as bytes. */
struct key {
	struct header_key outer;
	/* It is 1 in every frame, since naming a tunnel only makes a pattern narrower. */
	uint8_t names_tunnel;
	uint8_t tunnel[8];
	uint8_t gre_key[4];
	uint8_t label[4];
	struct header_key inner;
	uint8_t marked;
	uint8_t mark[4];
	uint8_t meta[4];
	uint8_t tags[TAG_REGISTERS][4];
};

/* It includes what the items imply, such as the EtherType before an ipv4 item. */
struct match {
	struct key value;
	struct key mask;
};

struct key key_of(const struct packet *packet);
struct match match_of(const struct rte_flow_item *pattern);

bool match_hits(const struct match *match, const struct key *key);
/* Whether it asks for a source port or a flow ID, which the card may have chosen. */
bool match_asks_for_entropy(const struct match *match);
bool match_equals(const struct match *one, const struct match *other);
/* Equal but for one saying "no fragment" where the other implies it. */
bool match_means_the_same(const struct match *one, const struct match *other);
bool match_is_narrower(const struct match *one, const struct match *other);
/* Whether they differ only in what RSS adds to a match: the kinds of network and transport. */
bool match_may_expand_alike(const struct match *one, const struct match *other);

#endif
