/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware commands, which DevX passes through the kernel as they are. */

#ifndef SIM_FIRMWARE_H
#define SIM_FIRMWARE_H

#include "device/queue.h"
#include "devx/bits.h"
#include "devx/devx.h"

/* The event queue of the first completion vector. */
#define FIRST_EQ_NUMBER 0x10

/* The transport domain that the kernel gives to the verbs queues of a context. */
#define CONTEXT_DOMAIN 1

/* Fields that most commands have in the same place. */
enum {
	COMMAND_MODIFIER = BITS(0x30, 16),
	COMMAND_OBJECT = BITS(0x48, 24), /* in a reply too, for what was created */
	COMMAND_CONTEXT = WITHIN(0x100),
};

enum status {
	STATUS_OK = 0x0,
	STATUS_BAD_OPCODE = 0x2,
	STATUS_BAD_PARAMETER = 0x3,
	STATUS_BAD_RESOURCE = 0x5,
	STATUS_BAD_STATE = 0x9,
	STATUS_NO_RESOURCES = 0xf,
	STATUS_SHORT_INPUT = 0x50,
	STATUS_SHORT_OUTPUT = 0x51,
};

struct mailbox {
	struct context *context;
	struct nic *nic;
	const char *name;
	struct bits in; /* a copy, from which a handler takes each field that it understands */
	struct bits out;
	struct object *object; /* to modify or query, or the one that the handler created */
};

/* Prints one line with the command and the reason, and returns the status. */
enum status firmware_refuse(const struct mailbox *mailbox, enum status status, const char *format,
			    ...) PRINTF_LIKE(3, 4);

/* Refuses a command with a field that was not taken. It must come before any effect. */
enum status firmware_check_rest(const struct mailbox *mailbox);

/* An object that has nothing of the engine's to keep its number in. */
struct numbered {
	struct object object;
	uint32_t number;
};

struct devx_tir {
	struct numbered base;
	struct tir tir;
};

struct devx_sq {
	struct object object;
	struct sq sq;
};

struct devx_flow_counter {
	struct numbered base;
	struct flow_tally tally;
};

struct devx_counter {
	struct numbered base;
	uint32_t out_of_buffer;
};

/* Does firmware_check_rest(), then makes the mailbox's object, which starts as a numbered one. */
enum status firmware_create(struct mailbox *mailbox, enum object_type type, size_t size);

/* The number by which firmware knows an object. */
uint32_t firmware_number(const struct object *object);

/* The object with this number. A verbs CQ, WQ or table stands in for one of DevX. */
void *firmware_lookup(const struct context *context, enum object_type type, uint32_t number);

/* As firmware_lookup(), with a line that says what is missing. */
void *firmware_find(const struct mailbox *mailbox, enum object_type type, uint32_t number);

/* A part of a UMEM that a command names. */
struct umem_part {
	uint32_t number;
	uint64_t offset;
	struct object *umem;
	uint64_t address;
};

/* Fills in the UMEM and the address, or says why the part cannot be used. */
bool umem_resolve(const struct mailbox *mailbox, struct umem_part *part, uint64_t length,
		  uint32_t alignment, bool write);

typedef enum status firmware_handler(struct mailbox *mailbox);

firmware_handler firmware_query_capabilities, firmware_access_register;
firmware_handler firmware_create_cq;
firmware_handler firmware_create_rq, firmware_modify_rq, firmware_create_sq, firmware_modify_sq;
firmware_handler firmware_create_domain, firmware_create_tis, firmware_query_tis;
firmware_handler firmware_create_table, firmware_create_tir;
firmware_handler firmware_create_queue_counter, firmware_query_queue_counter;
firmware_handler firmware_create_flow_counter, firmware_query_flow_counter;

#endif
