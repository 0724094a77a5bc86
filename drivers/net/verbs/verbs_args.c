/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns the text after --vdev into struct verbs_args. */

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <rte_kvargs.h>
#include <rte_string_fns.h>

#include "verbs_args.h"
#include "verbs_log.h"

#define DEV_REMEDY                                                                                 \
	"give dev=NAME, where NAME is a verbs device (mlx5_0), its interface (eth2) or its PCI "   \
	"address"

/* An argument that is a number in a range, or one of some words, stored as the word's index. */
struct option {
	const char *key;
	size_t offset;
	uint32_t fallback;
	uint32_t min;
	uint32_t max;
	const char *words[4];
	bool ipv4; /* the number is written as an address */
};

#define FIELD(name) #name, offsetof(struct verbs_args, name)

static const struct option options[] = {
	{FIELD(port), VERBS_AUTO, 1, UINT8_MAX, {NULL}, false},
	{FIELD(rings), VERBS_AUTO, 0, 0, {"direct", "verbs"}, false},
	{FIELD(link), VERBS_AUTO, 0, 0, {"eth", "ud"}, false},
	{FIELD(ptype), VERBS_PTYPE_CQE, 0, 0, {"cqe", "exact"}, false},
	{FIELD(vector), VERBS_AUTO, 0, 1, {NULL}, false},
	{FIELD(compress), VERBS_AUTO, 0, 1, {NULL}, false},
	{FIELD(empw), VERBS_AUTO, 0, 1, {NULL}, false},
	{FIELD(tx_inline), 0, 0, VERBS_TX_INLINE_MAX, {NULL}, false},
	{FIELD(inline_header), VERBS_AUTO, 0, VERBS_INLINE_HEADER_MAX, {NULL}, false},
	{FIELD(drain_us), 20000, 0, 10000000, {NULL}, false},
	{FIELD(group), VERBS_DEFAULT_GROUP, 0xe0000100, 0xefffffff, {NULL}, true},
	{FIELD(source), 0, 0x01000000, 0xdfffffff, {NULL}, true},
	{FIELD(age_ms), 30000, 0, 86400000, {NULL}, false},
};

static uint32_t *
field_of(struct verbs_args *args, const struct option *option)
{
	return (uint32_t *)((char *)args + option->offset);
}

static void
list_append(char *list, size_t size, const char *separator, const char *word)
{
	if (list[0] != '\0')
		rte_strlcat(list, separator, size);
	rte_strlcat(list, word, size);
}

static int
parse_word(const char *port_name, const struct option *option, const char *text, uint32_t *value)
{
	char choices[64] = "";

	for (uint32_t i = 0; option->words[i] != NULL; i++) {
		if (strcmp(text, option->words[i]) == 0) {
			*value = i;
			return 0;
		}
		list_append(choices, sizeof(choices), " or ", option->words[i]);
	}
	return VERBS_FAIL(device, EINVAL, "%s: '%.64s' is not a value of %s; use %s", port_name,
			  text, option->key, choices);
}

static int
parse_number(const char *port_name, const struct option *option, const char *text, uint32_t *value)
{
	char *end;
	unsigned long long number = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)text[0]) || *end != '\0' || number < option->min ||
	    number > option->max)
		return VERBS_FAIL(device, EINVAL,
				  "%s: '%.64s' is not a value of %s; use a number from %u to %u",
				  port_name, text, option->key, option->min, option->max);
	*value = number;
	return 0;
}

static int
parse_address(const char *port_name, const struct option *option, const char *text, uint32_t *value)
{
	char min[INET_ADDRSTRLEN];
	char max[INET_ADDRSTRLEN];
	struct in_addr address;

	*value = inet_pton(AF_INET, text, &address) == 1 ? ntohl(address.s_addr) : 0;
	if (*value >= option->min && *value <= option->max)
		return 0;
	inet_ntop(AF_INET, &(uint32_t){htonl(option->min)}, min, sizeof(min));
	inet_ntop(AF_INET, &(uint32_t){htonl(option->max)}, max, sizeof(max));
	return VERBS_FAIL(device, EINVAL,
			  "%s: '%.64s' is not a value of %s; use an address from %s to %s",
			  port_name, text, option->key, min, max);
}

static int
parse_pair(const char *port_name, const char *key, const char *text, struct verbs_args *args)
{
	char keys[256] = "dev";

	if (strcmp(key, "dev") == 0) {
		if (rte_strscpy(args->dev, text, sizeof(args->dev)) < 0)
			return VERBS_FAIL(device, EINVAL, "%s: dev is over %zu characters long; %s",
					  port_name, sizeof(args->dev) - 1, DEV_REMEDY);
		return 0;
	}
	for (const struct option *option = options; option < options + RTE_DIM(options); option++) {
		if (strcmp(key, option->key) == 0)
			return (option->ipv4		   ? parse_address
				: option->words[0] != NULL ? parse_word
							   : parse_number)(port_name, option, text,
									   field_of(args, option));
		list_append(keys, sizeof(keys), ", ", option->key);
	}
	return VERBS_FAIL(device, EINVAL, "%s: unknown argument '%.64s'; the arguments are %s",
			  port_name, key, keys);
}

static int
parse_pairs(const char *port_name, const struct rte_kvargs *list, struct verbs_args *args)
{
	for (unsigned int i = 0; i < list->count; i++) {
		const struct rte_kvargs_pair *pair = &list->pairs[i];
		int ret = parse_pair(port_name, pair->key, pair->value != NULL ? pair->value : "",
				     args);

		if (ret != 0)
			return ret;
		if (rte_kvargs_count(list, pair->key) > 1)
			return VERBS_FAIL(device, EINVAL, "%s: %s is given twice; keep one",
					  port_name, pair->key);
	}
	return 0;
}

int
verbs_args_parse(const char *port_name, const char *text, struct verbs_args *args)
{
	struct rte_kvargs *list = rte_kvargs_parse(text != NULL ? text : "", NULL);
	int ret;

	if (list == NULL)
		return VERBS_FAIL(
			device, EINVAL,
			"%s: cannot read the arguments; write them as KEY=VALUE,KEY=VALUE",
			port_name);
	memset(args, 0, sizeof(*args));
	for (size_t i = 0; i < RTE_DIM(options); i++)
		*field_of(args, &options[i]) = options[i].fallback;
	ret = parse_pairs(port_name, list, args);
	rte_kvargs_free(list);
	if (ret != 0)
		return ret;
	if (args->dev[0] == '\0')
		return VERBS_FAIL(device, EINVAL, "%s: no device is named; %s", port_name,
				  DEV_REMEDY);
	if (args->inline_header != 0 && args->inline_header < VERBS_INLINE_HEADER_MIN)
		return VERBS_FAIL(
			device, EINVAL,
			"%s: inline_header=%u is less than an Ethernet header with a tag; "
			"use 0, or %u and more",
			port_name, args->inline_header, VERBS_INLINE_HEADER_MIN);
	return 0;
}

int
verbs_args_refuse_tuning(const char *port_name, const struct verbs_args *args, const char *mode)
{
	if (args->vector == 1 || args->compress == 1 || args->empw == 1 || args->tx_inline != 0 ||
	    args->inline_header != VERBS_AUTO)
		return VERBS_FAIL(device, ENOTSUP,
				  "%s: vector, compress, empw, tx_inline and inline_header are for "
				  "rings=direct on link=eth; with %s, leave them out",
				  port_name, mode);
	return 0;
}
