/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns the text after --vdev into struct verbs_args. */

#include <arpa/inet.h>
#include <ctype.h>
#include <stddef.h>

#include <rte_kvargs.h>
#include <rte_string_fns.h>

#include "verbs_args.h"
#include "verbs_log.h"

#define DEV_REMEDY                                                                                 \
	"give dev=NAME, where NAME is a verbs device (mlx5_0), its interface (eth2) or its PCI "   \
	"address"
#define FIELD(name) #name, offsetof(struct verbs_args, name)

/* An argument is a number or an address in a range, or one of two words, stored as 0 or 1. */
static const struct option {
	const char *key;
	size_t offset;
	uint32_t fallback;
	enum {
		NUMBER,
		ADDRESS,
		WORD
	} kind;
	const char *first, *last;
} options[] = {
	{FIELD(port), VERBS_AUTO, NUMBER, "1", "255"},
	{FIELD(rings), VERBS_AUTO, WORD, "direct", "verbs"},
	{FIELD(link), VERBS_AUTO, WORD, "eth", "ud"},
	{FIELD(ptype), VERBS_PTYPE_CQE, WORD, "cqe", "exact"},
	{FIELD(vector), VERBS_AUTO, NUMBER, "0", "1"},
	{FIELD(compress), VERBS_AUTO, NUMBER, "0", "1"},
	{FIELD(empw), VERBS_AUTO, NUMBER, "0", "1"},
	{FIELD(tx_inline), 0, NUMBER, "0", RTE_STR(VERBS_TX_INLINE_MAX)},
	{FIELD(inline_header), VERBS_AUTO, NUMBER, "0", RTE_STR(VERBS_INLINE_HEADER_MAX)},
	{FIELD(drain_us), 20000, NUMBER, "0", "10000000"},
	{FIELD(group), VERBS_DEFAULT_GROUP, ADDRESS, "224.0.1.0", "239.255.255.255"},
	{FIELD(source), 0, ADDRESS, "1.0.0.0", "223.255.255.255"},
	{FIELD(age_ms), 30000, NUMBER, "0", "86400000"},
};

struct parser {
	const char *name;
	struct verbs_args *args;
};

/* -1 if the text is not of the option's kind. */
static int64_t
value_of(const struct option *option, const char *text)
{
	struct in_addr address;
	char *end;
	int64_t number = strtoll(text, &end, 10);

	if (option->kind == NUMBER)
		return isdigit((unsigned char)text[0]) && *end == '\0' ? number : -1;
	if (option->kind == ADDRESS)
		return inet_pton(AF_INET, text, &address) == 1 ? (int64_t)ntohl(address.s_addr)
							       : -1;
	return strcmp(text, option->first) == 0 ? 0 : strcmp(text, option->last) == 0 ? 1 : -1;
}

static int
parse_value(const struct parser *parser, const struct option *option, const char *text)
{
	static const char *const leads[] = {"a number from ", "an address from ", ""};
	int64_t value = value_of(option, text);

	if (value < value_of(option, option->first) || value > value_of(option, option->last))
		return VERBS_FAIL(parser, device, EINVAL,
				  "'%.64s' is not a value of %s; use %s%s %s %s", text, option->key,
				  leads[option->kind], option->first,
				  option->kind == WORD ? "or" : "to", option->last);
	*(uint32_t *)RTE_PTR_ADD(parser->args, option->offset) = value;
	return 0;
}

static int
parse_pair(const struct parser *parser, const char *key, const char *text)
{
	char keys[256] = "dev";

	if (strcmp(key, "dev") == 0 && rte_strscpy(parser->args->dev, text, VERBS_NAME_SIZE) >= 0)
		return 0;
	if (strcmp(key, "dev") == 0)
		return VERBS_FAIL(parser, device, EINVAL, "dev is over %u characters long; %s",
				  VERBS_NAME_SIZE - 1, DEV_REMEDY);
	for (size_t i = 0; i < RTE_DIM(options); i++) {
		if (strcmp(key, options[i].key) == 0)
			return parse_value(parser, &options[i], text);
		snprintf(keys + strlen(keys), sizeof(keys) - strlen(keys), ", %s", options[i].key);
	}
	return VERBS_FAIL(parser, device, EINVAL, "unknown argument '%.64s'; the arguments are %s",
			  key, keys);
}

int
verbs_args_parse(const char *port_name, const char *text, struct verbs_args *args)
{
	struct rte_kvargs *list = rte_kvargs_parse(text ?: "", NULL);
	const struct parser parser = {port_name, args};
	int ret = 0;

	if (list == NULL)
		return VERBS_FAIL(&parser, device, EINVAL,
				  "cannot read the arguments; write them as KEY=VALUE,KEY=VALUE");
	memset(args, 0, sizeof(*args));
	for (size_t i = 0; i < RTE_DIM(options); i++)
		*(uint32_t *)RTE_PTR_ADD(args, options[i].offset) = options[i].fallback;
	for (unsigned int i = 0; ret == 0 && i < list->count; i++) {
		const char *key = list->pairs[i].key;

		ret = parse_pair(&parser, key, list->pairs[i].value ?: "");
		if (ret == 0 && rte_kvargs_count(list, key) > 1)
			ret = VERBS_FAIL(&parser, device, EINVAL, "%s is given twice; keep one",
					 key);
	}
	rte_kvargs_free(list);
	if (ret == 0 && args->dev[0] == '\0')
		return VERBS_FAIL(&parser, device, EINVAL, "no device is named; %s", DEV_REMEDY);
	if (ret == 0 && args->inline_header != 0 && args->inline_header < VERBS_INLINE_HEADER_MIN)
		return VERBS_FAIL(&parser, device, EINVAL,
				  "inline_header=%u is less than an Ethernet header with a tag; "
				  "use 0, or %u and more",
				  args->inline_header, VERBS_INLINE_HEADER_MIN);
	return ret;
}
