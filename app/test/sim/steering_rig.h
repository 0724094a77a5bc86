/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow tables, rules and frames on the rig. What these make is destroyed after each test. */

#ifndef TEST_STEERING_RIG_H
#define TEST_STEERING_RIG_H

#include "devx_rig.h"

#define NOT_DELIVERED UINT32_MAX

enum {
	RX,
	TX
};

/* The bits of an entry's action. */
enum {
	ALLOW = 0x1,
	DROP = 0x2,
	FORWARD = 0x4,
	COUNTS = 0x8,
	REFORMAT = 0x10,
	DECAP = 0x20,
	REWRITE = 0x40,
	POP = 0x80,
	PUSH = 0x100,
	POP_2 = 0x400,
	PUSH_2 = 0x800,
};

/* The places in a command of a table's flags, and of what an entry says. */
enum {
	TABLE_REFORMAT_EN = 0xc0,
	TABLE_DECAP_EN = 0xc1,
	ENTRY_IGNORES_LEVEL = 0xc0,
	ENTRY_VLAN = 0x200,
	ENTRY_TAG = 0x248,
	ENTRY_REFORMAT = 0x2c0,
	ENTRY_REWRITE = 0x2e0,
	ENTRY_VLAN_2 = 0x300,
};

/* A field of a match, and its value. A list of them ends with a width of 0. */
struct field {
	unsigned int position, width;
	uint64_t value;
};

#define MATCH(...) ((const struct field[]){__VA_ARGS__, {0}})
#define ANY ((const struct field[]){{0}})
#define IS_IPV4                                                                                    \
	{                                                                                          \
		0x93, 4, 4                                                                         \
	}
#define IS_UDP                                                                                     \
	{                                                                                          \
		0x80, 8, 17                                                                        \
	}
#define FROM_FLOW(flow)                                                                            \
	{                                                                                          \
		0x160, 32, FRAME_SOURCE_IPV4(flow)                                                 \
	}
#define TO_PORT(port)                                                                              \
	{                                                                                          \
		0xf0, 16, (port)                                                                   \
	}

/* A DevX object. A table or a group also knows what commands have to say to name it. */
struct made {
	struct mlx5dv_devx_obj *object;
	uint32_t number;
	uint8_t direction;
	uint32_t table;
};

/* The rig, with a TIR over its queue. Its own rule takes what no rule of a test does. */
int steering_set_up(void **state);
int steering_tear_down(void **state);
extern struct made tir;

/* Runs the command, which must succeed. */
struct made make(void);

/* Destroy at once, and not after the test. */
void destroy(struct made made);
void destroy_rules(void);
void destroy_made(void); /* the rules too */

void begin_table(int direction, unsigned int level, unsigned int log_size);
void begin_group(struct made table, uint32_t first, uint32_t last, const struct field *match);
void begin_entry(struct made group, uint32_t index, const struct field *match, uint16_t action);

/* An entry's destinations come before its counters. */
void add_tir(uint32_t number);
void add_table(uint32_t number);
void add_counter(uint32_t number);

/* A table of 128 entries. */
struct made make_table(int direction, unsigned int level);
struct made make_group(struct made table, uint32_t first, uint32_t last, const struct field *match);

/* Begins the only entry of a new group. */
void begin_lone_entry(struct made table, uint32_t index, const struct field *match,
		      uint16_t action);

/* Such an entry, which tags its frames and gives them to the TIR. */
struct made make_tagging_entry(struct made table, uint32_t index, const struct field *match,
			       uint32_t tag);

/* Returns NULL and errno if the rule is refused. */
struct ibv_flow *root_rule(int direction, uint16_t priority, const struct field *match,
			   size_t count, struct mlx5dv_flow_action_attr *actions);

/* Sends every frame of its direction to the table, from priority 0. */
void jump_from_root(struct made table);

/* Each returns the tag with which the frame arrived, and leaves it in `received`. */
uint32_t offer_bytes(const uint8_t *frame, size_t length);
uint32_t offer(struct shape shape);
extern struct verbs_sim_frame received;

void send_bytes(const uint8_t *frame, size_t length);

#endif
