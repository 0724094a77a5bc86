/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_pci.h>
#include <rte_string_fns.h>

#include "bus/variable.h"
#include "device/log.h"
#include "device/topology.h"

#define SPACES " \t\r\n"
#define ALL "all"
#define BUS_PREFIX "auxiliary:"

/* One of the variable's words: NAME[,ARGUMENTS]. */
struct word {
	char text[VERBS_VARIABLE_ENTRY_SIZE];
	const char *name;
	const char *arguments;
	bool too_long;
};

/* The cards that a word could name, and whether it does. */
struct census {
	const char *sought;
	bool found;
	char names[512];
};

/* Reads the word at *rest, and moves on. False at the end. */
static bool
next_word(const char **rest, struct word *word)
{
	const char *start = *rest + strspn(*rest, SPACES);
	const size_t length = strcspn(start, SPACES);
	char *comma;

	*rest = start + length;
	word->too_long = length >= sizeof(word->text);
	rte_strlcpy(word->text, start, RTE_MIN(length + 1, sizeof(word->text)));
	word->name = word->text;
	if (strncmp(word->text, BUS_PREFIX, strlen(BUS_PREFIX)) == 0)
		word->name += strlen(BUS_PREFIX);
	word->arguments = "";
	comma = strchr(word->text, ',');
	if (comma != NULL) {
		*comma = '\0';
		word->arguments = comma + 1;
	}
	return length != 0;
}

static bool
same_name(const char *one, const char *other)
{
	return strcmp(one, other) == 0 || verbs_same_pci_address(one, other);
}

static bool
is_named_again(const char *rest, const char *name)
{
	struct word later;

	while (next_word(&rest, &later)) {
		if (same_name(later.name, name))
			return true;
	}
	return false;
}

static bool
is_device_name(const char *name)
{
	struct rte_pci_addr address;

	return rte_pci_addr_parse(name, &address) == 0 || verbs_is_subfunction_name(name);
}

/* Whether each argument has a key and a value. A list of addresses with commas has not. */
static bool
are_pairs(const char *arguments)
{
	while (*arguments != '\0') {
		const size_t length = strcspn(arguments, ",");
		const size_t key_length = strcspn(arguments, ",=");

		if (key_length == 0 || key_length + 1 >= length)
			return false;
		arguments += length;
		arguments += strspn(arguments, ",");
	}
	return true;
}

/* What is wrong with the first word that is not well formed, which is left in `word`. Or NULL. */
static const char *
find_flaw(const char *rest, struct word *word)
{
	while (next_word(&rest, word)) {
		if (word->too_long)
			return "has over 1,000 characters of arguments";
		if (strcmp(word->name, ALL) != 0 && !is_device_name(word->name))
			return "is not a PCI address, a subfunction or 'all'";
		if (!are_pairs(word->arguments))
			return "has something other than KEY=VALUE after a comma";
		if (is_named_again(rest, word->name))
			return "is named twice";
	}
	return NULL;
}

static const char *
read_variable(void)
{
	const char *text = getenv(VERBS_VARIABLE);

	return text != NULL ? text : "";
}

void
verbs_variable_find(const char *device_name, struct verbs_variable_entry *entry)
{
	const char *rest = read_variable();
	struct word word;

	memset(entry, 0, sizeof(*entry));
	if (find_flaw(rest, &word) != NULL)
		return;
	while (!entry->by_name && next_word(&rest, &word)) {
		entry->by_name = same_name(word.name, device_name);
		if (!entry->by_name && strcmp(word.name, ALL) != 0)
			continue;
		entry->by_all = !entry->by_name;
		rte_strlcpy(entry->arguments, word.arguments, sizeof(entry->arguments));
	}
}

static bool
count_card(const struct verbs_location *location, void *argument)
{
	const char *name = location->pci[0] != '\0' ? location->pci : location->subfunction;
	struct verbs_location candidate = *location;
	struct census *census = argument;

	if (name[0] == '\0')
		return false;
	if (strcmp(census->sought, ALL) == 0 ||
	    verbs_location_is_called(&candidate, census->sought))
		census->found = true;
	rte_strlcat(census->names, " ", sizeof(census->names));
	rte_strlcat(census->names, name, sizeof(census->names));
	return false;
}

/* A card without its RDMA device counts, since its probe will say what it lacks. */
static bool
names_a_card(const char *name)
{
	struct census census = {.sought = name};

	verbs_visit_ports(count_card, &census);
	verbs_visit_hidden_cards(count_card, &census);
	if (census.found)
		return true;
	if (census.names[0] == '\0')
		verbs_error(VERBS_LOG_DEVICE, NULL,
			    VERBS_VARIABLE " has '%s', but this host shows no ConnectX; run "
					   "verbs-check to see why",
			    name);
	else
		verbs_error(VERBS_LOG_DEVICE, NULL,
			    VERBS_VARIABLE " has '%s', which is no ConnectX of this host; use one "
					   "of:%s",
			    name, census.names);
	return false;
}

void
verbs_variable_check(void)
{
	const char *rest = read_variable();
	struct word word;
	const char *flaw = find_flaw(rest, &word);

	if (flaw != NULL) {
		verbs_error(VERBS_LOG_DEVICE, NULL,
			    VERBS_VARIABLE " is ignored, since '%.64s' %s; set it to 'all', or to "
					   "addresses with spaces between, as in '0000:3b:00.0 "
					   "0000:3b:00.1,compress=0'",
			    word.name, flaw);
		return;
	}
	while (next_word(&rest, &word)) {
		if (!names_a_card(word.name))
			return;
	}
}
