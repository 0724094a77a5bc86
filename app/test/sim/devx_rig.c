/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <string.h>

#include "devx_rig.h"

struct rig rig;
uint8_t in[1024], out[1024];

void
put(uint8_t *bytes, unsigned int position, unsigned int width, uint64_t value)
{
	for (unsigned int at = position + width; at-- > position; value >>= 1)
		bytes[at / 8] = (bytes[at / 8] & ~(0x80 >> at % 8)) | (value & 1) << (7 - at % 8);
}

uint64_t
get(const uint8_t *bytes, unsigned int position, unsigned int width)
{
	uint64_t value = 0;

	for (unsigned int at = position; at < position + width; at++)
		value = value << 1 | (bytes[at / 8] >> (7 - at % 8) & 1);
	return value;
}

void
begin(uint16_t opcode)
{
	memset(in, 0, sizeof(in));
	put(in, 0, 16, opcode);
}

struct mlx5dv_devx_obj *
create(void)
{
	return mlx5dv_devx_obj_create(rig.context, in, sizeof(in), out, sizeof(out));
}

uint32_t
created_number(void)
{
	return get(out, 0x40, 32);
}

void
expect_refusal(bool failed, uint8_t status, const char *text)
{
	int error = errno;

	expect_line(text);
	assert_true(failed);
	assert_int_equal(error, EREMOTEIO);
	assert_int_equal(out[0], status);
}

void
expect_not_created(uint8_t status, const char *text)
{
	unsigned int objects = verbs_sim_live_objects();

	watch_stderr();
	expect_refusal(create() == NULL, status, text);
	assert_int_equal(verbs_sim_live_objects(), objects);
}
