/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the arguments of rte_flow's calls from a fuzzer's bytes. */

#ifndef TEST_FLOW_REQUEST_H
#define TEST_FLOW_REQUEST_H

#include <rte_flow.h>

#include "fuzz.h"

#define HANDLES 4
#define MAX_BLOCKS 4096

/* Each part is a heap block with no byte to spare, so that ASan sees a read past its end. */
struct request {
	struct input *input;
	/* The indirect actions that exist, or NULL. */
	struct rte_flow_action_handle *const *handles;
	struct {
		char *start;
		size_t size;
	} blocks[MAX_BLOCKS];
	unsigned int block_count;
};

struct rte_flow_attr *request_attributes(struct request *request);
struct rte_flow_item *request_pattern(struct request *request);
struct rte_flow_action *request_actions(struct request *request);

bool request_holds(const struct request *request, const void *pointer);
void request_free(struct request *request);

#endif
