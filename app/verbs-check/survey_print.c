/* SPDX-License-Identifier: BSD-3-Clause */

/* The listing as text. */

#include "survey.h"

static bool
share_a_reason(const json_t *trials)
{
	const json_t *first = json_object_get(json_array_get(trials, 0), "reason");

	for (size_t i = 0; i < json_array_size(trials); i++) {
		if (!json_equal(first, json_object_get(json_array_get(trials, i), "reason")))
			return false;
	}
	return json_is_string(first);
}

static void
print_ways_to_use(const json_t *entry)
{
	const char *claim = text_of(entry, "claim_options");
	const char *vdev = text_of(entry, "eal_options");

	if (claim[0] != '\0') {
		printf("  %-23s %s\n", "EAL options", claim);
		printf("  %-23s %s\n", "or in the environment", text_of(entry, "claim_variable"));
		printf("  %-23s %s\n", "or as a vdev", vdev);
	} else if (vdev[0] != '\0') {
		printf("  %-23s %s\n", "EAL options", vdev);
	}
}

static void
print_port(const json_t *entry)
{
	const json_t *trials = json_object_get(entry, "combinations");
	json_t *facts = json_copy((json_t *)entry);

	if (text_of(entry, "device")[0] != '\0')
		printf("%s port %d\n", text_of(entry, "device"),
		       (int)json_integer_value(json_object_get(entry, "port")));
	else
		printf("%s\n", text_of(entry, "pci"));
	json_object_del(facts, "device");
	json_object_del(facts, "port");
	json_object_del(facts, "claim_options");
	json_object_del(facts, "claim_variable");
	json_object_del(facts, "eal_options");
	text_print_members(facts);
	json_decref(facts);
	if (share_a_reason(trials)) {
		printf("  %-23s %s\n", "cannot be used",
		       text_of(json_array_get(trials, 0), "reason"));
		return;
	}
	for (size_t i = 0; i < json_array_size(trials); i++) {
		const json_t *trial = json_array_get(trials, i);
		const json_t *notes = json_object_get(trial, "notes");
		char label[32];

		snprintf(label, sizeof(label), "rings=%s,link=%s", text_of(trial, "rings"),
			 text_of(trial, "link"));
		printf("  %-23s %s%s\n", label,
		       json_is_true(json_object_get(trial, "usable")) ? "yes" : "no: ",
		       text_of(trial, "reason"));
		for (size_t note = 0; note < json_array_size(notes); note++)
			printf("  %-23s   %s\n", "",
			       json_string_value(json_array_get(notes, note)));
	}
	print_ways_to_use(entry);
}

static bool
can_claim_any(const json_t *ports)
{
	for (size_t i = 0; i < json_array_size(ports); i++) {
		if (text_of(json_array_get(ports, i), "claim_options")[0] != '\0')
			return true;
	}
	return false;
}

void
survey_print(const json_t *report)
{
	const json_t *ports = json_object_get(report, "ports");

	for (size_t i = 0; i < json_array_size(ports); i++) {
		if (i != 0)
			putchar('\n');
		print_port(json_array_get(ports, i));
	}
	/* Where net_verbs is not loaded, net_mlx5 takes a claimed card without a word. */
	if (can_claim_any(ports))
		puts("\nThe program logs \"port N is driven by net_verbs\" if the claim has "
		     "worked.\n"
		     "Without that line, net_mlx5 has the card.");
	if (text_of(report, "problem")[0] != '\0')
		printf("%s\n", text_of(report, "problem"));
}
