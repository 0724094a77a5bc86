/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>

#include "checks.h"
#include "trouble.h"

void
trouble_provoke(const struct verbs_port *port, const char *counter)
{
	for (unsigned int sent = 0; rig_xstat(port, counter) == 0; sent += RIG_BURST) {
		REQUIRE(sent < 4 * RIG_RING, "%s stays 0; counted: %s", counter, rig_errors());
		rig_send((struct shape){0}, RIG_BURST);
		rig_settle();
		rig_discard_arrivals(1);
	}
}

void
trouble_require_health(const struct verbs_port *port, const char *recoveries, uint64_t expected)
{
	char errors[512];

	rig_settle();
	rig_discard_arrivals(TROUBLE_RETRY_MS);
	snprintf(errors, sizeof(errors), "%s", rig_errors());
	check_note("%s", errors);
	rig_exchange((struct shape){0}, 2 * RIG_RING);
	REQUIRE(strcmp(errors, rig_errors()) == 0 && rig_xstat(port, recoveries) == expected,
		"one error should take %" PRIu64 " recoveries; counted: %s", expected,
		rig_errors());
}

uint32_t
trouble_dead_key(const struct verbs_port *port)
{
	static uint8_t bytes[64];
	struct ibv_mr *region =
		ibv_reg_mr(port->device->pd, bytes, sizeof(bytes), IBV_ACCESS_LOCAL_WRITE);
	uint32_t key;

	REQUIRE(region != NULL, "cannot register memory: %s", strerror(errno));
	key = region->lkey;
	MUST(ibv_dereg_mr(region));
	check_breaks_rule();
	return key;
}
