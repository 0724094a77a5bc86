/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes one of the driver's allocations fail, in a test that is linked for that. */

#ifndef TEST_FAILING_ALLOCATIONS_H
#define TEST_FAILING_ALLOCATIONS_H

#include <stdbool.h>

/* The allocations to let pass before one fails; negative when none is to. */
extern int allocations_left;
extern bool allocation_failed;

#endif
