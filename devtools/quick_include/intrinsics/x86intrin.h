/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DPDK's headers include the intrinsics of every x86 extension, and reading those takes longer
 * than compiling most of our files. For clang-tidy and the sanitizers' builds this header stands
 * in: a file that is not compiled for AVX gets those up to SSE4.2, which are all that it can use.
 */

#if defined(__SSE4_2__) && !defined(__AVX__)
#include <nmmintrin.h>
#else
#include_next <x86intrin.h>
#endif
