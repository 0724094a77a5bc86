/* SPDX-License-Identifier: BSD-3-Clause */

/* A DevX CQ and receive ring on the steering rig. Frames land in the rig's buffers. */

#ifndef TEST_QUEUE_RIG_H
#define TEST_QUEUE_RIG_H

#include "steering_rig.h"

#define CQ_SIZE 16
#define WQES 4
#define WQE_BYTES 16384
#define UNTOUCHED 0xf5 /* in every byte of a new CQ */

enum {
	CQC = 0x80,
	RQC = 0x100,
	WQC = 0x280,
};

enum {
	RESET = 0,
	READY = 1,
	FAILED = 3,
};

struct queue_memory {
	uint8_t cqes[CQ_SIZE][64];
	struct mlx5_wqe_data_seg wqes[WQES][2];
	uint32_t cq_record[2];
	uint32_t rq_record[2];
};

extern struct queue_memory *memory;

int queue_set_up(void **state);
int queue_tear_down(void **state);

void set(const char *settings);
int64_t counter(const char *name);

void begin_cq(void);
/* With strides, each WQE has 64 of 256 bytes. */
void begin_rq(struct made cq, bool striding);
void begin_rmp(void);
void begin_rq_on_rmp(struct made cq, struct made rmp, uint32_t user_index);
void begin_move(uint16_t opcode, struct made queue, int from, int to);
int modify(struct made queue);
void move_rq(struct made rq, int from, int to);

void begin_tir(struct made rq);
/* Makes the TIR that was begun, and gives it the frames that match. */
void steer(const struct field *match, uint32_t tag);
/* Makes the RQ that was begun, starts it, and gives it every frame. */
struct made start_rq(void);

void post(uint16_t count);
int inject(const struct shape *shapes, unsigned int count);
/* A big-endian field of a CQ's slot, by its first byte and its size. */
uint64_t slot(unsigned int index, unsigned int at, unsigned int size);

#endif
