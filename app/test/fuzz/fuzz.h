/* SPDX-License-Identifier: BSD-3-Clause */

/* What every libFuzzer target uses. */

#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* On stdout, since the runs silence what their subjects say on stderr. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

static inline _Noreturn void
fuzz_fail(const char *file, int line, const char *condition)
{
	printf("%s:%d: does not hold: %s\n", file, line, condition);
	(void)fflush(stdout);
	abort();
}

/*
 * A target calls this when it sees an outcome that only an input which got far can have.
 * test_fuzz.py looks for it in the run's coverage, so a run that stays shallow fails.
 */
static __attribute__((noinline, unused)) void
reached_goal(void)
{
	__asm__ volatile(""); /* or the call would be optimised away */
}

/* The fuzzer's bytes. After the last come zeros, so that every input means something. */
struct input {
	const uint8_t *next;
	size_t left;
};

static inline void
input_read(struct input *input, void *to, size_t size)
{
	size_t there = size < input->left ? size : input->left;

	memset(to, 0, size);
	memcpy(to, input->next, there);
	input->next += there;
	input->left -= there;
}

#define INPUT(input, type)                                                                         \
	({                                                                                         \
		type value_;                                                                       \
		input_read(input, &value_, sizeof(value_));                                        \
		value_;                                                                            \
	})

/* A copy on the heap with no byte to spare, so that ASan sees a read past its end. */
static inline void *
input_copy(struct input *input, size_t size)
{
	void *copy = malloc(size != 0 ? size : 1);

	REQUIRE(copy != NULL);
	input_read(input, copy, size);
	return copy;
}

#endif
