/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware commands on the rig. Positions are in bits, as in Linux's mlx5_ifc.h. */

#ifndef TEST_DEVX_RIG_H
#define TEST_DEVX_RIG_H

#include "rig.h"

enum {
	BAD_OPCODE = 0x2,
	BAD_PARAMETER = 0x3,
	BAD_RESOURCE = 0x5,
	BAD_STATE = 0x9,
	NO_RESOURCES = 0xf,
	SHORT_INPUT = 0x50,
	SHORT_OUTPUT = 0x51,
};

extern struct rig rig;

/* The command that is being written, and the last reply. */
extern uint8_t in[1024], out[1024];

void put(uint8_t *bytes, unsigned int position, unsigned int width, uint64_t value);
uint64_t get(const uint8_t *bytes, unsigned int position, unsigned int width);

void begin(uint16_t opcode);
struct mlx5dv_devx_obj *create(void);
uint32_t created_number(void);

/* Ends watch_stderr(), for a line that is not about a broken rule. */
void expect_refusal(bool failed, uint8_t status, const char *text);
void expect_not_created(uint8_t status, const char *text);

#endif
