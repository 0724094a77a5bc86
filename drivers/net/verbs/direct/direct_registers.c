/* SPDX-License-Identifier: BSD-3-Clause */

/* Doorbell registers: the primary has them from libmlx5, and a secondary maps them itself. */

#include <sys/mman.h>
#include <unistd.h>

#include "direct_tx.h"

#define PAGE ((uintptr_t)sysconf(_SC_PAGESIZE))

uint64_t *verbs_registers[RTE_MAX_ETHPORTS][VERBS_MAX_REGISTERS];

int
verbs_register_add(struct verbs_port *port, const struct mlx5dv_qp *qp, uint16_t *index)
{
	struct verbs_shared *shared = port->shared;
	uint64_t offset = qp->uar_mmap_offset | ((uintptr_t)qp->bf.reg % PAGE);
	uint16_t i = 0;

	/* libmlx5 keeps a register's page until the context is closed, so entries stay true. */
	while (i < shared->register_count && shared->register_offsets[i] != offset)
		i++;
	if (i == VERBS_MAX_REGISTERS)
		return VERBS_FAIL(port, queue, ENOSPC,
				  "more than %u doorbell registers are in use; use fewer Tx queues",
				  VERBS_MAX_REGISTERS);
	if (i == shared->register_count) {
		shared->register_offsets[shared->register_count++] = offset;
		verbs_registers[port->id][i] = qp->bf.reg;
	}
	*index = i;
	return 0;
}

uint64_t *
verbs_register_map(const struct verbs_txq *txq)
{
	struct verbs_port *port = verbs_port_by_id(txq->queue.port_id);
	uint64_t **entry = &verbs_registers[txq->queue.port_id][txq->sq.register_index];
	uint64_t offset = port->shared->register_offsets[txq->sq.register_index];
	void *page;

	VERBS_LOCK(&port->lock);
	if (*entry != NULL || port->command_fd < 0)
		return *entry;
	page = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, port->command_fd,
		    (off_t)(offset - offset % PAGE));
	if (page == MAP_FAILED) {
		VERBS_TRY(port, queue, "map a doorbell register", errno);
		/* Once is enough: every burst would fail and log in the same way. */
		close(port->command_fd);
		port->command_fd = -1;
		return NULL;
	}
	VERBS_WRITE(*entry, RTE_PTR_ADD(page, offset % PAGE));
	return *entry;
}

void
verbs_registers_forget(struct verbs_port *port)
{
	uint64_t **registers = verbs_registers[port->id];

	for (unsigned int i = 0; i < VERBS_MAX_REGISTERS; i++) {
		if (registers[i] != NULL && !port->primary)
			munmap(RTE_PTR_ALIGN_FLOOR(registers[i], PAGE), PAGE);
		registers[i] = NULL;
	}
}
