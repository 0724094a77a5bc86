/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DPDK's headers include the intrinsics of every x86 extension, and reading those takes longer
 * than compiling most of our files. A file that is not compiled for AVX gets those up to SSE4.2
 * here, which are all that it can use, so the object code is the same. From 23.11 on, DPDK's own
 * headers need more.
 */

#if defined(RTE_VER_YEAR) && RTE_VER_YEAR < 23 && defined(__SSE4_2__) && !defined(__AVX__)
#include <nmmintrin.h>
#else
#include_next <x86intrin.h>
#endif
