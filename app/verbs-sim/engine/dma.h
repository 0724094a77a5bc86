/* SPDX-License-Identifier: BSD-3-Clause */

/* Brackets the device's accesses to the program's memory. */

#ifndef SIM_ENGINE_DMA_H
#define SIM_ENGINE_DMA_H

#include "device/memory.h"

/* A card's memory accesses are invisible to ThreadSanitizer, so ours are hidden between these. */
void dma_begin(void);

/* Also ends the compression sessions, since no frame follows at once, and notifies. */
void dma_end(void);

/* Must come before the program unmaps or replaces any memory. */
void dma_forget_memory(struct span memory);

#endif
