/* SPDX-License-Identifier: BSD-3-Clause */

/* Which ports there are, and what each can do. No port is configured or started. */

#ifndef CHECK_SURVEY_H
#define CHECK_SURVEY_H

#include "host.h"

/* Of every port, or of those that dev=NAME would mean. */
json_t *survey_run(const char *name);
void survey_print(const json_t *report);

/* The names, the place and the state of one port. */
json_t *survey_describe(const struct verbs_location *location);

/* Its flow engine, and why that cannot be DevX. Both are null for no port, and with link=ud. */
json_t *survey_describe_steering(const struct verbs_port *port);

#endif
