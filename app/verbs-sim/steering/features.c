/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <stdio.h>

#include "steering/features.h"

/* From "Firmware Configuration" in DPDK's platform guide for mlx5. */
static const uint32_t profiles[] = {
	[0] = PARSE_VXLAN_GPE | PARSE_IP_IN_IP | PARSE_GENEVE,
	[1] = PARSE_MPLS | PARSE_GENEVE,
	[2] = PARSE_VXLAN_GPE | PARSE_ICMP,
	[3] = PARSE_GTP,
	[FLEX_PROFILE_ANY] = PARSE_VXLAN_GPE | PARSE_GENEVE | PARSE_IP_IN_IP | PARSE_MPLS |
			     PARSE_ICMP | PARSE_GTP,
};

/* In the order of their bits. */
static const char *const parser_names[] = {"VXLAN-GPE", "Geneve", "IP in IP",
					   "MPLS",	"ICMP",	  "GTP"};

uint32_t
nic_parsers(const struct nic *nic)
{
	uint32_t parsers = profiles[nic->settings->flex_profile];

	if (!settings_model(nic->settings)->has_flex_parser)
		return 0;
	if (!nic_has(nic, CAP_TUNNEL))
		return parsers & PARSE_ICMP;
	if (!nic_has(nic, CAP_GENEVE))
		return parsers & ~(PARSE_GENEVE | PARSE_IP_IN_IP);
	return parsers;
}

void
nic_parse(const struct nic *nic, struct packet *packet, const uint8_t *frame, uint32_t length)
{
	struct parsers parsers = {.enabled = nic_parsers(nic)};

	memcpy(parsers.vxlan_ports, nic->steering.vxlan_ports, sizeof(parsers.vxlan_ports));
	packet_parse(packet, frame, length, &parsers);
}

static bool
has_bits(const void *bytes, size_t size)
{
	static const union match zeros;

	return memcmp(bytes, &zeros, size) != 0;
}

int
nic_check_mask(const struct nic *nic, const union match *mask, struct message *why)
{
	uint32_t missing = match_parsers(mask) & ~nic_parsers(nic);

	if (missing != 0)
		return explain(why, "no parser for %s is on; see FLEX_PARSER_PROFILE_ENABLE",
			       parser_names[__builtin_ctz(missing)]);
	if (!settings_model(nic->settings)->has_flex_parser &&
	    (mask->outer.has_spi || mask->inner.has_spi ||
	     has_bits(mask->registers, sizeof(mask->registers))))
		return explain(why, "this device matches neither ESP nor registers");
	return 0;
}

static bool
one_profile_has(uint32_t parsers)
{
	for (size_t i = 0; i < FLEX_PROFILE_ANY; i++)
		if ((parsers & ~profiles[i]) == 0)
			return true;
	return false;
}

void
nic_note_parsers(struct nic *nic, const union match *mask, const union match *value)
{
	struct nic_steering *steering = &nic->steering;
	char names[64] = "";
	int length = 0;

	if (nic->settings->flex_profile != FLEX_PROFILE_ANY || steering->told_of_parsers)
		return;
	steering->parsers_used |= match_parsers(mask);
	if ((value->outer.protocol == IPPROTO_IPIP || value->outer.protocol == IPPROTO_IPV6) &&
	    has_bits(&mask->inner, sizeof(mask->inner)))
		steering->parsers_used |= PARSE_IP_IN_IP;
	if (one_profile_has(steering->parsers_used))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(parser_names); i++)
		if ((steering->parsers_used & 1U << i) != 0)
			length += snprintf(names + length, sizeof(names) - length, "%s, ",
					   parser_names[i]);
	report("%s: note: rules match %swhich no one FLEX_PARSER_PROFILE_ENABLE gives together; "
	       "try them with flex=0 to flex=3",
	       nic->card->spec.name, names);
	steering->told_of_parsers = true;
}

/* core/en/tc/post_act.c expects it of every physical function, and of no other. */
bool
nic_ignores_flow_level(const struct nic *nic)
{
	return nic_has(nic, CAP_IGNORE_FLOW_LEVEL) &&
	       (!spec_is_behind_switch(&nic->card->spec) || nic->settings->trust);
}
