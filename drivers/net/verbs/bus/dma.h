/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_BUS_DMA_H
#define VERBS_BUS_DMA_H

#include <rte_errno.h>

/* A bus's DMA operations fail with -1, and leave the cause in rte_errno. */
static inline int
verbs_dma_result(int ret)
{
	if (ret == 0)
		return 0;
	rte_errno = -ret;
	return -1;
}

#endif
