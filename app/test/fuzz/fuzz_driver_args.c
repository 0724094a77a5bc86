/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver's device arguments. Input: the text after the port's name in --vdev. */

#include <errno.h>

#include <rte_cycles.h>
#include <rte_log.h>

#include "device/args.h"
#include "fuzz.h"

static bool
within(uint32_t value, uint32_t min, uint32_t max)
{
	return value == VERBS_AUTO || (value >= min && value <= max);
}

static void
check_values(const struct verbs_args *args, const char *text)
{
	REQUIRE(args->dev[0] != '\0' && strstr(text, args->dev) != NULL);
	REQUIRE(within(args->port, 1, UINT8_MAX));
	REQUIRE(within(args->rings, 0, VERBS_RINGS_KINDS - 1));
	REQUIRE(within(args->link, 0, VERBS_LINK_KINDS - 1));
	REQUIRE(within(args->vector, 0, 1) && within(args->compress, 0, VERBS_COMPRESS_ENHANCED));
	REQUIRE(args->mini_cqe <= VERBS_MINI_HEADERS && args->share_rx <= 1);
	REQUIRE(within(args->mprq, 0, 1) && within(args->queue_drops, 0, 1));
	REQUIRE(within(args->real_time, 0, 1) && args->late_us <= US_PER_S);
	REQUIRE(within(args->mprq_from_queues, 0, UINT16_MAX));
	REQUIRE(within(args->mprq_log_strides, 0, UINT8_MAX));
	REQUIRE(within(args->mprq_log_stride_size, 0, UINT8_MAX));
	REQUIRE(within(args->mprq_copy_limit, 0, UINT16_MAX));
	REQUIRE(within(args->lro_timeout_us, 1, UINT16_MAX));
	REQUIRE(within(args->hairpin_log_bytes, 0, UINT8_MAX));
	REQUIRE(within(args->empw, 0, 1) && within(args->tx_inline, 0, VERBS_TX_INLINE_MAX));
	REQUIRE(args->end_padding <= 1 && args->uncached_doorbell <= 1 && args->blueflame <= 1);
	REQUIRE(within(args->inline_in_empw, 0, VERBS_TX_INLINE_MAX));
	REQUIRE(within(args->inline_in_send, 0, VERBS_TX_INLINE_MAX));
	REQUIRE(args->inline_header == 0 ||
		within(args->inline_header, VERBS_INLINE_HEADER_MIN, VERBS_INLINE_HEADER_MAX));
}

/* Passes over the lines about net_mlx5's arguments that only tune. */
static const char *
after_notices(const char *log)
{
	static const char ending[] = " only tunes net_mlx5, and is ignored";
	const size_t length = strlen(ending);

	for (const char *end = strchr(log, '\n'); end != NULL; end = strchr(log, '\n')) {
		if ((size_t)(end - log) < length || memcmp(end - length, ending, length) != 0)
			break;
		log = end + 1;
	}
	return log;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *log = NULL;
	size_t log_size = 0;
	FILE *stream = open_memstream(&log, &log_size);
	struct verbs_args args;
	const char *refusal;
	int ret;

	REQUIRE(text != NULL && stream != NULL);
	rte_openlog_stream(stream);
	ret = verbs_args_parse("net_verbs0", text, &args);
	rte_openlog_stream(NULL);
	(void)fclose(stream);
	refusal = after_notices(log);
	/* A refusal is one line, whatever the text holds. */
	if (ret == 0) {
		REQUIRE(refusal[0] == '\0');
		check_values(&args, text);
		if (args.tx_inline != 0 && args.tx_inline != VERBS_AUTO)
			reached_goal();
	} else {
		REQUIRE(ret == -EINVAL || ret == -ENOTSUP);
		REQUIRE(refusal[0] != '\0' && strchr(refusal, '\n') == log + log_size - 1);
	}
	free(log);
	free(text);
	return 0;
}
