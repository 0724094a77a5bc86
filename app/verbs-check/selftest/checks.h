/* SPDX-License-Identifier: BSD-3-Clause */

/* A check opens the rig, and passes by returning. The runner closes the rig after it. */

#ifndef CHECK_CHECKS_H
#define CHECK_CHECKS_H

#include "assumptions.h"
#include "rig.h"

struct check {
	const char *name;
	void (*run)(void);
};

/* Each list ends with a NULL name. */
extern const struct check traffic_checks[];
extern const struct check offload_checks[];
extern const struct check compression_checks[];
extern const struct check stride_checks[];
extern const struct check lro_checks[];
extern const struct check hairpin_checks[];
extern const struct check shared_checks[];
extern const struct check time_checks[];
extern const struct check steering_checks[];
extern const struct check group_checks[];
extern const struct check metadata_checks[];
extern const struct check receiver_checks[];
extern const struct check edit_checks[];
extern const struct check tunnel_checks[];
extern const struct check anchor_checks[];
extern const struct check port_checks[];
extern const struct check error_checks[];
extern const struct check state_checks[];
extern const struct check datagram_checks[];

/* Runs last, and notes its figures with check_measured(). */
void measure_cost(void);
void check_measured(const char *name, double value);

/* Adds to the report's line for this check. */
void check_note(const char *format, ...) __rte_format_printf(1, 2);

/* Declares that the check does one thing that no program should, to see what the card does. */
void check_breaks_rule(void);

/* These two end the check. */
_Noreturn void check_fail(const char *format, ...) __rte_format_printf(1, 2);
_Noreturn void check_skip(const char *format, ...) __rte_format_printf(1, 2);

#define REQUIRE(condition, ...)                                                                    \
	do {                                                                                       \
		if (!(condition))                                                                  \
			check_fail(__VA_ARGS__);                                                   \
	} while (0)

#define APPLIES_IF(condition, ...)                                                                 \
	do {                                                                                       \
		if (!(condition))                                                                  \
			check_skip(__VA_ARGS__);                                                   \
	} while (0)

/* For a call that returns 0, or an errno of either sign. */
#define MUST(call) check_result(call, #call)
void check_result(int error, const char *call);

/* For a call that returns an object, or NULL with errno set. */
#define MAKE(object, call) check_result(((object) = (call)) != NULL ? 0 : errno ?: EIO, #call)

#endif
