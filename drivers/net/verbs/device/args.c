/* SPDX-License-Identifier: BSD-3-Clause */

#include <arpa/inet.h>
#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>

#include <rte_kvargs.h>
#include <rte_string_fns.h>

#include "device/args.h"
#include "device/log.h"
#include "device/mlx5_args.h"

#define DEV_REMEDY                                                                                 \
	"give dev=NAME, where NAME is a verbs device (mlx5_0), its interface (eth2) or its PCI "   \
	"address"
#define NOT_A_VALUE (-1)
#define MAX_WORDS 4

enum option_kind {
	OPTION_NUMBER,	/* from `first` to `last` */
	OPTION_ADDRESS, /* an IPv4 address from `first` to `last` */
	OPTION_WORD,	/* one of `words`, which is stored as its place there */
};

/* An argument other than dev. Its value is a uint32_t in struct verbs_args. */
struct option {
	const char *key;
	size_t offset;
	uint32_t fallback;
	enum option_kind kind;
	const char *first;
	const char *last;
	const char *words[MAX_WORDS];
};

static const struct option options[] = {
	{
		.key = "port",
		.offset = offsetof(struct verbs_args, port),
		.fallback = VERBS_AUTO,
		.kind = OPTION_NUMBER,
		.first = "1",
		.last = "255",
	},
	{
		.key = "rings",
		.offset = offsetof(struct verbs_args, rings),
		.fallback = VERBS_AUTO,
		.kind = OPTION_WORD,
		.words = {"direct", "verbs"},
	},
	{
		.key = "link",
		.offset = offsetof(struct verbs_args, link),
		.fallback = VERBS_AUTO,
		.kind = OPTION_WORD,
		.words = {"eth", "ud"},
	},
	{
		.key = "steering",
		.offset = offsetof(struct verbs_args, steering),
		.fallback = VERBS_AUTO,
		.kind = OPTION_WORD,
		.words = {"devx", "verbs"},
	},
	{
		.key = "ptype",
		.offset = offsetof(struct verbs_args, ptype),
		.fallback = VERBS_PTYPE_CQE,
		.kind = OPTION_WORD,
		.words = {"cqe", "exact"},
	},
	{
		.key = "wrong_checksum",
		.offset = offsetof(struct verbs_args, wrong_checksum),
		.fallback = VERBS_AUTO,
		.kind = OPTION_WORD,
		.words = {"bad", "unknown"},
	},
	{
		.key = "vector",
		.offset = offsetof(struct verbs_args, vector),
		.fallback = VERBS_AUTO,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "compress",
		.offset = offsetof(struct verbs_args, compress),
		.fallback = VERBS_AUTO,
		.kind = OPTION_WORD,
		.words = {"0", "1", "basic", "enhanced"},
	},
	{
		.key = "mini_cqe",
		.offset = offsetof(struct verbs_args, mini_cqe),
		.fallback = VERBS_MINI_HASH,
		.kind = OPTION_WORD,
		.words = {"hash", "mark", "headers"},
	},
	{
		.key = "mprq",
		.offset = offsetof(struct verbs_args, mprq),
		.fallback = 0,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "share_rx",
		.offset = offsetof(struct verbs_args, share_rx),
		.fallback = 0,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "queue_drops",
		.offset = offsetof(struct verbs_args, queue_drops),
		.fallback = VERBS_AUTO,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "real_time",
		.offset = offsetof(struct verbs_args, real_time),
		.fallback = VERBS_AUTO,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "late_us",
		.offset = offsetof(struct verbs_args, late_us),
		.fallback = 20,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1000000",
	},
	{
		.key = "empw",
		.offset = offsetof(struct verbs_args, empw),
		.fallback = VERBS_AUTO,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "tx_inline",
		.offset = offsetof(struct verbs_args, tx_inline),
		.fallback = VERBS_AUTO,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = RTE_STR(VERBS_TX_INLINE_MAX),
	},
	{
		.key = "inline_header",
		.offset = offsetof(struct verbs_args, inline_header),
		.fallback = VERBS_AUTO,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = RTE_STR(VERBS_INLINE_HEADER_MAX),
	},
	{
		.key = "prefetch",
		.offset = offsetof(struct verbs_args, prefetch),
		.fallback = 1,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "end_padding",
		.offset = offsetof(struct verbs_args, end_padding),
		.fallback = 0,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "uncached_doorbell",
		.offset = offsetof(struct verbs_args, uncached_doorbell),
		.fallback = 0,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "blueflame",
		.offset = offsetof(struct verbs_args, blueflame),
		.fallback = 0,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "1",
	},
	{
		.key = "drain_us",
		.offset = offsetof(struct verbs_args, drain_us),
		.fallback = 20000,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "10000000",
	},
	{
		.key = "group",
		.offset = offsetof(struct verbs_args, group),
		.fallback = VERBS_DEFAULT_GROUP,
		.kind = OPTION_ADDRESS,
		.first = "224.0.1.0",
		.last = "239.255.255.255",
	},
	{
		.key = "source",
		.offset = offsetof(struct verbs_args, source),
		.fallback = 0,
		.kind = OPTION_ADDRESS,
		.first = "1.0.0.0",
		.last = "223.255.255.255",
	},
	{
		.key = "age_ms",
		.offset = offsetof(struct verbs_args, age_ms),
		.fallback = 30000,
		.kind = OPTION_NUMBER,
		.first = "0",
		.last = "86400000",
	},
};

static void
store(struct verbs_args *args, const struct option *option, uint32_t value)
{
	uint32_t *field = RTE_PTR_ADD(args, option->offset);

	*field = value;
}

static int64_t
value_of(const struct option *option, const char *text)
{
	struct in_addr address;
	int64_t number;
	char *end;

	switch (option->kind) {
	case OPTION_NUMBER:
		number = strtoll(text, &end, 10);
		if (isdigit((unsigned char)text[0]) && *end == '\0')
			return number;
		break;
	case OPTION_ADDRESS:
		if (inet_pton(AF_INET, text, &address) == 1)
			return ntohl(address.s_addr);
		break;
	case OPTION_WORD:
		for (int i = 0; i < MAX_WORDS && option->words[i] != NULL; i++) {
			if (strcmp(text, option->words[i]) == 0)
				return i;
		}
		break;
	}
	return NOT_A_VALUE;
}

static bool
is_in_range(const struct option *option, int64_t value)
{
	if (option->kind == OPTION_WORD)
		return value != NOT_A_VALUE;
	return value >= value_of(option, option->first) && value <= value_of(option, option->last);
}

static void
describe_values(const struct option *option, char *text, size_t size)
{
	if (option->kind != OPTION_WORD) {
		snprintf(text, size, "%s from %s to %s",
			 option->kind == OPTION_NUMBER ? "a number" : "an address", option->first,
			 option->last);
		return;
	}
	rte_strlcpy(text, option->words[0], size);
	for (int i = 1; i < MAX_WORDS && option->words[i] != NULL; i++) {
		const bool last = i + 1 == MAX_WORDS || option->words[i + 1] == NULL;

		rte_strlcat(text, last ? " or " : ", ", size);
		rte_strlcat(text, option->words[i], size);
	}
}

static int
parse_value(const char *port_name, const struct option *option, const char *text,
	    struct verbs_args *args)
{
	const int64_t value = value_of(option, text);
	char values[64];

	if (!is_in_range(option, value)) {
		describe_values(option, values, sizeof(values));
		verbs_error(VERBS_LOG_DEVICE, port_name, "'%.64s' is not a value of %s; use %s",
			    text, option->key, values);
		return -EINVAL;
	}
	store(args, option, value);
	return 0;
}

static int
parse_dev(const char *port_name, const char *text, struct verbs_args *args)
{
	if (rte_strscpy(args->dev, text, sizeof(args->dev)) < 0) {
		verbs_error(VERBS_LOG_DEVICE, port_name, "dev is over %u characters long; %s",
			    VERBS_NAME_SIZE - 1, DEV_REMEDY);
		return -EINVAL;
	}
	return 0;
}

static int
refuse_key(const char *port_name, const char *key)
{
	char keys[384] = "dev";

	for (size_t i = 0; i < RTE_DIM(options); i++) {
		rte_strlcat(keys, ", ", sizeof(keys));
		rte_strlcat(keys, options[i].key, sizeof(keys));
	}
	verbs_error(VERBS_LOG_DEVICE, port_name, "unknown argument '%.64s'; the arguments are %s",
		    key, keys);
	return -EINVAL;
}

static const char *
text_of(const struct rte_kvargs_pair *pair)
{
	return pair->value != NULL ? pair->value : "";
}

bool
verbs_args_have(const struct rte_kvargs *list, const char *key, const char *value)
{
	for (unsigned int i = 0; i < list->count; i++) {
		const struct rte_kvargs_pair *pair = &list->pairs[i];

		if (strcmp(pair->key, key) == 0 && strcmp(text_of(pair), value) == 0)
			return true;
	}
	return false;
}

static int
parse_pair(const char *port_name, const struct rte_kvargs_pair *pair, struct verbs_args *args)
{
	const char *text = text_of(pair);

	if (strcmp(pair->key, "driver") == 0 && strcmp(text, "verbs") == 0)
		return 0;
	if (strcmp(pair->key, "dev") == 0)
		return parse_dev(port_name, text, args);
	for (size_t i = 0; i < RTE_DIM(options); i++) {
		if (strcmp(pair->key, options[i].key) == 0)
			return parse_value(port_name, &options[i], text, args);
	}
	return refuse_key(port_name, pair->key);
}

/* As in net_mlx5, the last of several values counts. */
static int
parse_mlx5_pairs(const char *port_name, const struct rte_kvargs *list, struct verbs_args *args)
{
	const bool tunable =
		!verbs_args_have(list, "rings", "verbs") && !verbs_args_have(list, "link", "ud");

	args->inline_from_queues = VERBS_AUTO;
	args->inline_in_empw = VERBS_AUTO;
	args->inline_in_send = VERBS_AUTO;
	args->mprq_from_queues = VERBS_AUTO;
	args->mprq_log_strides = VERBS_AUTO;
	args->mprq_log_stride_size = VERBS_AUTO;
	args->mprq_copy_limit = VERBS_AUTO;
	args->lro_timeout_us = VERBS_AUTO;
	args->hairpin_log_bytes = VERBS_AUTO;
	for (unsigned int i = 0; i < list->count; i++) {
		const struct rte_kvargs_pair *pair = &list->pairs[i];
		int ret;

		if (!verbs_is_mlx5_key(pair->key))
			continue;
		ret = verbs_mlx5_arg_apply(port_name, pair->key, text_of(pair), tunable, args);
		if (ret != 0)
			return ret;
	}
	return 0;
}

static int
parse_own_pairs(const char *port_name, const struct rte_kvargs *list, struct verbs_args *args)
{
	for (unsigned int i = 0; i < list->count; i++) {
		const struct rte_kvargs_pair *pair = &list->pairs[i];
		int ret;

		if (verbs_is_mlx5_key(pair->key))
			continue;
		ret = parse_pair(port_name, pair, args);
		if (ret != 0)
			return ret;
		if (rte_kvargs_count(list, pair->key) > 1) {
			verbs_error(VERBS_LOG_DEVICE, port_name, "%s is given twice; keep one",
				    pair->key);
			return -EINVAL;
		}
	}
	return 0;
}

int
verbs_args_parse(const char *port_name, const char *text, struct verbs_args *args)
{
	struct rte_kvargs *list = rte_kvargs_parse(text != NULL ? text : "", NULL);
	int ret;

	if (list == NULL) {
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "cannot read the arguments; write them as KEY=VALUE,KEY=VALUE");
		return -EINVAL;
	}
	memset(args, 0, sizeof(*args));
	for (size_t i = 0; i < RTE_DIM(options); i++)
		store(args, &options[i], options[i].fallback);
	/* Our own come last, so that they overrule. */
	ret = parse_mlx5_pairs(port_name, list, args);
	if (ret == 0)
		ret = parse_own_pairs(port_name, list, args);
	args->format_is_a_wish =
		rte_kvargs_count(list, "compress") == 0 && rte_kvargs_count(list, "mini_cqe") == 0;
	rte_kvargs_free(list);
	if (ret != 0)
		return ret;

	if (args->dev[0] == '\0') {
		verbs_error(VERBS_LOG_DEVICE, port_name, "no device is named; %s", DEV_REMEDY);
		return -EINVAL;
	}
	if (args->inline_header != 0 && args->inline_header < VERBS_INLINE_HEADER_MIN) {
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "inline_header=%u is less than an Ethernet header with a tag; use 0, "
			    "or %u and more",
			    args->inline_header, VERBS_INLINE_HEADER_MIN);
		return -EINVAL;
	}
	return 0;
}
