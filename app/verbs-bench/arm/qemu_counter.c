/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A plugin for qemu-aarch64, built for the host. Like callgrind in the benchmark, it counts inside
 * the functions named measured_rx* and measured_tx*, and in all that they call. Each time the
 * program calls report_counts(), it writes a line of JSON to QEMU's log and starts again from 0.
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What is used of QEMU 7.2's plugin interface. Debian ships no header for it. */
struct qemu_plugin_tb;
struct qemu_plugin_insn;
typedef void translation_callback(uint64_t id, struct qemu_plugin_tb *tb);
typedef void execution_callback(unsigned int cpu, void *argument);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, translation_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, execution_callback *callback,
					  int register_access, void *argument);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn);
const char *qemu_plugin_insn_symbol(const struct qemu_plugin_insn *insn);
void qemu_plugin_outs(const char *text);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

int qemu_plugin_version = 1;

/* DMB and DSB, with any option. */
#define BARRIER_MASK 0xfffff0df
#define BARRIER_BITS 0xd503309f

struct counts {
	uint64_t instructions;
	uint64_t barriers;
};

/* Instructions that QEMU translates together. Only the last may be a branch. */
struct block {
	uint64_t start;
	uint64_t end;
	struct counts counts;
	struct counts *total; /* if it is part of a measured function */
};

static struct counts rx, tx;

/* QEMU runs each of the program's threads in one of its own. */
static _Thread_local struct counts *counting;
static _Thread_local uint64_t previous_end;
static _Thread_local uint64_t return_address;

static void
count_block(unsigned int cpu __attribute__((unused)), void *argument)
{
	const struct block *block = argument;

	if (counting == NULL) {
		counting = block->total;
		return_address = previous_end;
	} else if (block->start == return_address) {
		counting = NULL;
	}
	if (counting != NULL) {
		counting->instructions += block->counts.instructions;
		counting->barriers += block->counts.barriers;
	}
	previous_end = block->end;
}

static void
report(unsigned int cpu __attribute__((unused)), void *argument __attribute__((unused)))
{
	char line[256];

	(void)snprintf(line, sizeof(line),
		       "{\"instructions\": {\"rx\": %" PRIu64 ", \"tx\": %" PRIu64 "}, "
		       "\"barriers\": {\"rx\": %" PRIu64 ", \"tx\": %" PRIu64 "}}\n",
		       rx.instructions, tx.instructions, rx.barriers, tx.barriers);
	qemu_plugin_outs(line);
	rx = (struct counts){0};
	tx = (struct counts){0};
}

static int
starts_with(const char *symbol, const char *prefix)
{
	return symbol != NULL && strncmp(symbol, prefix, strlen(prefix)) == 0;
}

/* QEMU does not say when it drops a block, so a description lasts as long as the process. */
static struct block *
describe_block(const struct qemu_plugin_tb *tb, const char *symbol)
{
	struct block *block = calloc(1, sizeof(*block));
	uint32_t word;

	if (block == NULL)
		abort();
	block->counts.instructions = qemu_plugin_tb_n_insns(tb);
	block->start = qemu_plugin_tb_vaddr(tb);
	block->end = block->start + block->counts.instructions * sizeof(word);
	for (size_t i = 0; i < block->counts.instructions; i++) {
		memcpy(&word, qemu_plugin_insn_data(qemu_plugin_tb_get_insn(tb, i)), sizeof(word));
		block->counts.barriers += (word & BARRIER_MASK) == BARRIER_BITS;
	}
	if (starts_with(symbol, "measured_rx"))
		block->total = &rx;
	else if (starts_with(symbol, "measured_tx"))
		block->total = &tx;
	return block;
}

static void
watch_block(uint64_t id __attribute__((unused)), struct qemu_plugin_tb *tb)
{
	const char *symbol = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(tb, 0));

	if (starts_with(symbol, "report_counts"))
		qemu_plugin_register_vcpu_tb_exec_cb(tb, report, 0, NULL);
	else
		qemu_plugin_register_vcpu_tb_exec_cb(tb, count_block, 0,
						     describe_block(tb, symbol));
}

int
qemu_plugin_install(uint64_t id, const void *info __attribute__((unused)),
		    int argc __attribute__((unused)), char **argv __attribute__((unused)))
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, watch_block);
	return 0;
}
