/* SPDX-License-Identifier: BSD-3-Clause */

#include <limits.h>
#include <netinet/in.h>

#include "packet/checksum.h"
#include "packet/rewrite.h"

#define WORD_BITS 32
#define IPV4_ADDRESSES_AT 12
#define IPV6_ADDRESSES_AT 8
#define IPV4_TRAFFIC_CLASS_BIT 8
#define IPV6_TRAFFIC_CLASS_BIT 4

struct subject {
	uint8_t *frame;
	const struct layer *layer;
	uint8_t *registers;
};

/* Where a field lies in one packet. */
struct place {
	enum rewrite_header header;
	uint32_t offset; /* of the word, in its header */
	uint8_t *word;	 /* NULL if the packet has no such header */
	unsigned int shift;
	uint32_t mask;
};

static bool
has_transport(const struct layer *layer, uint8_t protocol)
{
	return layer->l4 != 0 && layer->protocol == protocol;
}

static uint8_t *
find_header(const struct subject *subject, enum rewrite_header header)
{
	const struct layer *layer = subject->layer;

	if (header == IN_REGISTERS)
		return subject->registers;
	if (header == IN_ETHERNET && layer->has_ethernet)
		return subject->frame;
	/* So that its word ends with the Ethernet header. */
	if (header == IN_ETHERTYPE && layer->has_ethernet)
		return subject->frame + layer->l2_end - sizeof(uint32_t);
	if (header == IN_FIRST_TAG && (layer->has_cvlan || layer->has_svlan))
		return subject->frame + MAC_PAIR_SIZE;
	if ((header == IN_IPV4 && layer->ip_version == 4) ||
	    (header == IN_IPV6 && layer->ip_version == 6))
		return subject->frame + layer->l3;
	if ((header == IN_TCP && has_transport(layer, IPPROTO_TCP)) ||
	    (header == IN_UDP && has_transport(layer, IPPROTO_UDP)))
		return subject->frame + layer->l4;
	return NULL;
}

static struct place
find_place(const struct subject *subject, struct rewrite_field field)
{
	struct place place = {.header = field.header};
	unsigned int position = field.position;

	if (field.header == IN_TRAFFIC_CLASS && subject->layer->ip_version == 4) {
		place.header = IN_IPV4;
		position += IPV4_TRAFFIC_CLASS_BIT;
	} else if (field.header == IN_TRAFFIC_CLASS) {
		place.header = IN_IPV6;
		position += IPV6_TRAFFIC_CLASS_BIT;
	}
	/* Words start at even bytes, as those of a checksum do. */
	place.offset = position / WORD_BITS * sizeof(uint32_t);
	if (position % WORD_BITS + field.width > WORD_BITS)
		place.offset += sizeof(uint16_t);
	place.shift = WORD_BITS - (position - place.offset * CHAR_BIT) - field.width;
	place.mask = (uint32_t)((UINT64_C(1) << field.width) - 1) << place.shift;
	place.word = find_header(subject, place.header);
	if (place.word != NULL)
		place.word += place.offset;
	return place;
}

static uint32_t
read_place(const struct place *place)
{
	return (load_be32(place->word) & place->mask) >> place->shift;
}

/* The kernel leaves the addresses of other protocols, ICMPv6 too, to software (core/en_tc.c). */
static void
adjust_transport(const struct subject *subject, uint32_t before, uint32_t after)
{
	uint8_t *header = subject->frame + subject->layer->l4;

	if (has_transport(subject->layer, IPPROTO_TCP))
		checksum_adjust(header + TCP_CHECKSUM_AT, before, after);
	if (!has_transport(subject->layer, IPPROTO_UDP) || load_be16(header + UDP_CHECKSUM_AT) == 0)
		return;
	checksum_adjust(header + UDP_CHECKSUM_AT, before, after);
	if (load_be16(header + UDP_CHECKSUM_AT) == 0)
		store_be16(header + UDP_CHECKSUM_AT, UINT16_MAX);
}

static bool
transport_checksum_covers(const struct place *place)
{
	return place->header == IN_TCP || place->header == IN_UDP ||
	       (place->header == IN_IPV4 && place->offset >= IPV4_ADDRESSES_AT) ||
	       (place->header == IN_IPV6 && place->offset >= IPV6_ADDRESSES_AT);
}

static void
write_place(const struct subject *subject, const struct place *place, uint32_t value)
{
	uint32_t before = load_be32(place->word);
	uint32_t after = (before & ~place->mask) | (value << place->shift & place->mask);

	if (after == before)
		return;
	store_be32(place->word, after);
	if (place->header == IN_IPV4)
		checksum_adjust(subject->frame + subject->layer->l3 + IPV4_CHECKSUM_AT, before,
				after);
	if (transport_checksum_covers(place))
		adjust_transport(subject, before, after);
}

static void
apply_step(const struct subject *subject, const struct rewrite_step *step)
{
	struct place target = find_place(subject, step->target);
	struct place source;

	if (target.word == NULL)
		return;
	switch (step->operation) {
	case REWRITE_SET:
		write_place(subject, &target, step->value);
		break;
	case REWRITE_ADD:
		write_place(subject, &target, read_place(&target) + step->value);
		break;
	case REWRITE_COPY:
		source = find_place(subject, step->source);
		if (source.word != NULL)
			write_place(subject, &target, read_place(&source));
		break;
	}
}

void
rewrite_apply(const struct rewrite *rewrite, uint8_t *frame, const struct layer *layer,
	      uint32_t registers[REGISTER_COUNT])
{
	struct subject subject = {.layer = layer};

	subject.frame = frame;
	subject.registers = (uint8_t *)registers;
	for (unsigned int i = 0; i < rewrite->count; i++)
		apply_step(&subject, &rewrite->steps[i]);
}
