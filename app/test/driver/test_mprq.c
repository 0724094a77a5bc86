/* SPDX-License-Identifier: BSD-3-Clause */

/* Multi-packet Rx queues. */

#include "rig.h"

static const char *const layouts[] = {"mprq=1,compress=0", "mprq=1,compress=basic",
				      "mprq=1,compress=enhanced"};

static void
frames_of_any_length_arrive_whole(void **state __rte_unused)
{
	set("model=cx7");
	EACH(const char *, args, layouts) {
		open_port(&(struct setup){.args = *args});
		for (uint16_t length = 60; length <= 1514; length++) {
			assert_int_equal(arrive((struct shape){.length = length}, 3), 3);
			expect_frames(0, (struct shape){.length = length}, 3);
		}
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest mprq[] = {
		TEST(frames_of_any_length_arrive_whole),
	};

	return RUN_TESTS(mprq);
}
