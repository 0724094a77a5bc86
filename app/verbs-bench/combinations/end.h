/* SPDX-License-Identifier: BSD-3-Clause */

/* One end of a cable: a port of the driver, or a bare loop on libibverbs. */

#ifndef BENCH_END_H
#define BENCH_END_H

#include <stdbool.h>
#include <stdint.h>

#define BURST 32
#define DESCRIPTORS 1024
#define FRAME_LENGTH 60
#define ENDS 2

struct row {
	const char *name;
	const struct end_ops *ops;
	bool datagrams;
	const char *arguments; /* of the driver, from a comma on */
	uint64_t rx_offloads;
	bool many_hosts; /* each frame of a burst has MAC addresses of its own */
};

/* An end holds one burst at a time, from fill() or receive() until send() or drop(). */
struct end_ops {
	void (*open)(const struct row *row); /* both ends, on mlx5_0 and mlx5_1 */
	void (*close)(void);
	void (*fill)(int end);
	unsigned int (*receive)(int end);
	unsigned int (*send)(int end);
	void (*drop)(int end);
	/* NULL if the frame does not have FRAME_LENGTH bytes. */
	uint8_t *(*frame)(int end, unsigned int index);
	/* How many frames have gone to a group for want of their destination's address. */
	uint64_t (*flooded)(void);
};

extern const struct end_ops driver_ends;
extern const struct end_ops bare_ends;

_Noreturn void cannot(const char *what);

static inline void
require(bool holds, const char *what)
{
	if (!holds)
		cannot(what);
}

#endif
