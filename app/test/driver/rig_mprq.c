/* SPDX-License-Identifier: BSD-3-Clause */

#include "rig_mprq.h"

const char *const strided_styles[] = {
	"compress=0",	       "compress=basic",	  "compress=enhanced",
	"compress=0,vector=0", "compress=basic,vector=0", "compress=enhanced,vector=0",
};

void
open_strided(const char *args, const char *style, struct setup setup)
{
	char all[160];

	snprintf(all, sizeof(all), "mprq=1,%s%s%s", args, args[0] != '\0' ? "," : "", style);
	setup.args = all;
	set("model=cx7");
	open_port(&setup);
}

void
pass_frames(uint16_t length, unsigned int count)
{
	const struct shape shape = {.id = random_below(UINT32_MAX), .length = length};

	assert_int_equal(arrive(shape, count), count);
	expect_frames(0, shape, count);
}
