/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Stands in for DPDK's header, as x86intrin.h does for the compiler's. DPDK inlines hundreds of
 * loads and stores wherever an mbuf is freed, and instrumenting them takes ten times as long as
 * the rest of such a file. The sanitizers and clang-tidy know memcpy(), and check the same bytes.
 */

#include <stdio.h>
#include <string.h>

#include <rte_common.h>
#include <rte_vect.h>

#define rte_memcpy memcpy
