/* SPDX-License-Identifier: BSD-3-Clause */

#include "host_kind.h"

static const struct {
	const char *key;
	const char *words;
} masters[] = {
	[VERBS_NO_MASTER] = {.words = ""},
	[VERBS_MASTER_CARD_BOND] = {.key = "card-bond",
				    .words = ", with the card's ports in the bond "},
	[VERBS_MASTER_KERNEL_BOND] = {.key = "kernel-bond", .words = ", one member of the bond "},
	[VERBS_MASTER_NETVSC] = {.key = "netvsc", .words = ", on Hyper-V below "},
	[VERBS_MASTER_OTHER] = {.key = "other", .words = ", below "},
};

static const char *
function_in_words(const struct verbs_location *location)
{
	if (location->in_guest)
		return "virtual function in a guest";
	if (location->virtual_function)
		return "virtual function";
	if (location->subfunction[0] != '\0')
		return "subfunction";
	return location->pci[0] != '\0' ? "physical function" : "device on no bus";
}

/* Null for a card that has no RDMA device, of which nothing is known. */
static json_t *
kind_in_words(const struct verbs_location *location)
{
	if (location->device[0] == '\0')
		return json_null();
	return text_new("%s%s%s%s", function_in_words(location),
			location->switchdev ? " in switchdev mode" : "",
			masters[location->master_kind].words, location->master);
}

static json_t *
list_members(const struct verbs_location *location)
{
	json_t *members;

	if (location->member_count == 0)
		return json_null();
	members = json_array();
	for (unsigned int i = 0; i < location->member_count; i++)
		json_array_append_new(members, text_new("%s", location->members[i].interface));
	return members;
}

json_t *
host_kind_describe(const struct verbs_location *location)
{
	return json_pack("{so sb so sb so ss? so}", "kind", kind_in_words(location), "guest",
			 location->in_guest, "subfunction", text_new("%s", location->subfunction),
			 "switchdev", location->switchdev, "master",
			 text_new("%s", location->master), "master_kind",
			 masters[location->master_kind].key, "bond_members",
			 list_members(location));
}
