/* SPDX-License-Identifier: BSD-3-Clause */

/* Small helpers that every part of the simulator uses. */

#ifndef SIM_COMMON_UTIL_H
#define SIM_COMMON_UTIL_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define EXPORTED __attribute__((visibility("default")))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Why something failed, for a caller that decides whether and where to print it. */
struct message {
	char text[512];
};

/* Fills in the message and returns -EINVAL. */
int explain(struct message *why, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints one line on stderr, leaving errno alone. */
void report(const char *format, ...) PRINTF_LIKE(1, 2);

uint64_t time_ns(clockid_t clock);
void sleep_ns(uint64_t duration);

static inline struct timespec
to_timespec(uint64_t ns)
{
	return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S),
				 .tv_nsec = (long)(ns % NS_PER_S)};
}

static inline void *
to_pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

/* The number must be below 2^31. */
static inline uint32_t
power_of_two_above(uint32_t number)
{
	uint32_t power = 1;

	while (power <= number)
		power *= 2;
	return power;
}

/* The number must be a power of two. */
static inline unsigned int
log2_of(uint64_t number)
{
	return __builtin_ctzll(number);
}

static inline bool
ranges_overlap(uint64_t a, uint64_t a_length, uint64_t b, uint64_t b_length)
{
	if (a_length == 0 || b_length == 0)
		return false;
	if (a >= b)
		return a - b < b_length;
	return b - a < a_length;
}

static inline uint16_t
load_be16(const uint8_t *bytes)
{
	uint16_t value;

	memcpy(&value, bytes, sizeof(value));
	return be16toh(value);
}

static inline uint32_t
load_be32(const uint8_t *bytes)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return be32toh(value);
}

static inline uint64_t
load_be64(const uint8_t *bytes)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	return be64toh(value);
}

static inline void
store_be16(uint8_t *bytes, uint16_t value)
{
	value = htobe16(value);
	memcpy(bytes, &value, sizeof(value));
}

static inline void
store_be32(uint8_t *bytes, uint32_t value)
{
	value = htobe32(value);
	memcpy(bytes, &value, sizeof(value));
}

#endif
