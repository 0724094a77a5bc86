/* SPDX-License-Identifier: BSD-3-Clause */

/* A context's ioctls as bytes: what record_ioctls.c writes and fuzz_sim_uverbs.c reads. */

#ifndef TEST_RECORDING_H
#define TEST_RECORDING_H

#include <stdint.h>

/* Stands for all of the recorded program's memory. Nothing else is mapped near it. */
#define ARENA UINT64_C(0x200000000000)
#define ARENA_SIZE (UINT64_C(1) << 32)

struct recorded_call {
	uint16_t object;
	uint16_t method;
	uint8_t attribute_count;
} __attribute__((packed));

enum recorded_form {
	RECORDED_VALUE, /* 8 bytes follow */
	RECORDED_INPUT, /* `length` bytes follow */
	RECORDED_OUTPUT,
	RECORDED_FORMS,
};

struct recorded_attribute {
	uint16_t id;
	uint16_t length;
	uint8_t flags;
	uint8_t form;
};

#endif
