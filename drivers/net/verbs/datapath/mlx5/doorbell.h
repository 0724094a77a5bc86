/* SPDX-License-Identifier: BSD-3-Clause */

/* How the driver tells the device of work. doc/design.md gives the reason for each barrier. */

#ifndef VERBS_DATAPATH_MLX5_DOORBELL_H
#define VERBS_DATAPATH_MLX5_DOORBELL_H

#include <rte_atomic.h>
#include <rte_byteorder.h>

#include "device/compat.h"

/*
 * Writes a doorbell record, once everything written before, and read before, is done with. On Arm
 * the barrier orders only stores, and it is the release that keeps earlier loads ahead.
 */
static inline void
verbs_dbrec_store(rte_be32_t *dbrec, uint32_t value)
{
	rte_io_wmb();
	rte_atomic_store_explicit((RTE_ATOMIC(rte_be32_t) *)dbrec, rte_cpu_to_be_32(value),
				  rte_memory_order_release);
}

/*
 * Pushes write-combined stores out now. On Arm, DPDK's fence only orders them. DGH is the hint
 * that ends their gathering, and a core that lacks it takes it for a NOP.
 */
static inline void
verbs_uar_flush(void)
{
	rte_wmb();
#ifdef RTE_ARCH_ARM64
	__asm__ volatile("hint #6" : : : "memory"); /* DGH, which older assemblers do not know */
#endif
}

/*
 * Rings a doorbell, whose record has been written. The UAR is write-combining: the fence keeps the
 * record ahead of the store. One 8-byte store needs no lock, though queues share the doorbell.
 */
static inline void
verbs_uar_store(uint64_t *doorbell, uint64_t value)
{
	rte_wmb();
	rte_atomic_store_explicit((RTE_ATOMIC(uint64_t) *)doorbell, value,
				  rte_memory_order_relaxed);
	verbs_uar_flush();
}

#endif
