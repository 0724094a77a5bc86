/* SPDX-License-Identifier: BSD-3-Clause */

#include "common/names.h"

#define AS_NAME(id, name) name,

const char *const counter_names[COUNTER_COUNT] = {COUNTERS(AS_NAME)};
const char *const object_names[OBJECT_TYPE_COUNT] = {OBJECT_TYPES(AS_NAME)};
const char *const call_names[CALL_COUNT] = {CALLS(AS_NAME)};
