/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <stdlib.h>

#include <rte_bus.h>

#include "bus/variable.h"
#include "eal_options.h"

/* With more PCI functions than this to block, --no-pci is easier to read. */
#define MAX_BLOCKED_FUNCTIONS 4

/* What net_mlx5 would make ports of, as sets of names. */
struct claims {
	json_t *functions;
	json_t *subfunctions;
};

static void
add_name(json_t *set, const char *name)
{
	if (name[0] != '\0')
		json_object_set_new(set, name, json_null());
}

static bool
add_claims(const struct verbs_location *location, void *argument)
{
	const struct claims *claims = argument;
	char rest[16];

	/* This counts older cards too, which DPDK's net_mlx4 takes. */
	if (!verbs_sysfs_line(location->sysfs, "device/uevent", "DRIVER=mlx", rest, sizeof(rest)))
		return false;
	add_name(claims->functions, location->pci);
	for (unsigned int i = 0; i < location->member_count; i++)
		add_name(claims->functions, location->members[i].pci);
	add_name(claims->subfunctions, location->subfunction);
	return false;
}

/*
 * DPDK numbers the ports of its other buses first, and testpmd makes every port promiscuous. So
 * net_mlx5 is kept off all of the host's functions, and not only off this one.
 */
static void
write_blocks(FILE *stream, const struct verbs_location *location)
{
	struct claims claims = {.functions = json_object(), .subfunctions = json_object()};
	const char *name;
	json_t *unused;

	add_name(claims.functions, location->pci);
	verbs_visit_ports(add_claims, &claims);
	if (json_object_size(claims.functions) > MAX_BLOCKED_FUNCTIONS) {
		fputs("--no-pci ", stream);
		json_object_clear(claims.functions);
	}
	/* The EAL refuses an option for a bus that it does not have. */
	if (rte_bus_find_by_name("auxiliary") == NULL)
		json_object_clear(claims.subfunctions);
	json_object_foreach(claims.functions, name, unused) fprintf(stream, "-b %s ", name);
	json_object_foreach(claims.subfunctions, name, unused)
		fprintf(stream, "-b auxiliary:%s ", name);
	json_decref(claims.functions);
	json_decref(claims.subfunctions);
}

static bool
is_plain_word(const char *word)
{
	for (const char *c = word; *c != '\0'; c++) {
		if (!isalnum((unsigned char)*c) && strchr("_-.:=,", *c) == NULL)
			return false;
	}
	return true;
}

/* A device can be renamed to anything. */
static void
write_vdev(FILE *stream, unsigned int number, const char *arguments)
{
	const char *quote = is_plain_word(arguments) ? "" : "'";

	fprintf(stream, "--vdev %snet_verbs%u,", quote, number);
	for (const char *c = arguments; *c != '\0'; c++) {
		if (*c == '\'')
			fputs("'\\''", stream);
		else
			fputc(*c, stream);
	}
	fputs(quote, stream);
}

json_t *
eal_options_for(const struct verbs_location *location, unsigned int number, const char *arguments)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	json_t *options;

	if (stream == NULL)
		return json_null();
	if (location->pci[0] != '\0' || location->subfunction[0] != '\0')
		write_blocks(stream, location);
	write_vdev(stream, number, arguments);
	options = fclose(stream) == 0 ? text_new("%s", text) : json_null();
	free(text);
	return options;
}

static bool
is_subfunction(const struct verbs_location *location, void *argument __rte_unused)
{
	return location->subfunction[0] != '\0';
}

/* The device's name on its bus, or NULL. The driver goes ahead of net_mlx5, but not of net_mlx4. */
static const char *
name_to_claim(const struct verbs_location *location)
{
	char rest[16];

	if (!verbs_sysfs_line(location->sysfs, "device/uevent", "DRIVER=mlx5_core", rest,
			      sizeof(rest)))
		return NULL;
	if (is_subfunction(location, NULL) && rte_bus_find_by_name("auxiliary") != NULL)
		return location->subfunction;
	if (location->pci[0] != '\0' && rte_bus_find_by_name("pci") != NULL)
		return location->pci;
	return NULL;
}

/* An -a narrows only its own bus, so the other is shut as well, and the port is the only one. */
json_t *
eal_claim_options(const struct verbs_location *location, const char *more)
{
	const char *name = name_to_claim(location);

	if (name == NULL)
		return json_null();
	if (is_subfunction(location, NULL))
		return text_new("-a auxiliary:%s,driver=verbs%s --no-pci", name, more);
	if (verbs_visit_ports(is_subfunction, NULL) && rte_bus_find_by_name("auxiliary") != NULL)
		return text_new("-a %s,driver=verbs%s -a auxiliary:", name, more);
	return text_new("-a %s,driver=verbs%s", name, more);
}

json_t *
eal_claim_variable(const struct verbs_location *location, const char *more)
{
	const char *name = name_to_claim(location);

	if (name == NULL)
		return json_null();
	return text_new(VERBS_VARIABLE "=%s%s", name, more);
}
