/* SPDX-License-Identifier: BSD-3-Clause */

/* As x86intrin.h. This is the name by which DPDK asks clang. */

#if defined(RTE_VER_YEAR) && RTE_VER_YEAR < 23 && defined(__SSE4_2__) && !defined(__AVX__)
#include <nmmintrin.h>
#else
#include_next <immintrin.h>
#endif
