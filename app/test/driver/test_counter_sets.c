/* SPDX-License-Identifier: BSD-3-Clause */

/* Which of the kernel's counter sets imissed comes from, on devices with more than one port. */

#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "device/port.h"
#include "rig.h"

static char folder[] = "/tmp/counter-sets-XXXXXX";

/* Writes `count` as the counter below this part of the device's folder. */
static void
write_counter(const char *part, unsigned int count)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%shw_counters/out_of_buffer", folder, part);
	for (char *slash = path + strlen(folder); slash != NULL; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fprintf(file, "%u\n", count);
	ok(fclose(file));
}

/* What a port reports that is the second of a device with our folder. */
static uint64_t
missed_on_second_port(void)
{
	struct verbs_location *location;
	uint64_t missed;

	ok(probe(NULL));
	location = &verbs_port_by_id(port)->shared->location;
	snprintf(location->sysfs, sizeof(location->sysfs), "%s", folder);
	location->port = 2;
	missed = stats().imissed;
	location->port = 1;
	close_port();
	return missed;
}

static void
imissed_comes_from_the_set_in_which_the_queues_count(void **state __rte_unused)
{
	write_counter("ports/1/", 11);
	write_counter("ports/2/", 22);
	assert_int_equal(missed_on_second_port(), 11);
	/* Without RSS the port receives on QPs. */
	set("without=rss");
	assert_int_equal(missed_on_second_port(), 22);
	/* Switchdev mode. */
	write_counter("", 33);
	assert_int_equal(missed_on_second_port(), 33);
}

static int
remove_one(const char *path, const struct stat *status __rte_unused, int kind __rte_unused,
	   struct FTW *place __rte_unused)
{
	return remove(path);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest counter_sets[] = {
		TEST(imissed_comes_from_the_set_in_which_the_queues_count),
	};
	int status;

	if (mkdtemp(folder) == NULL)
		return EXIT_FAILURE;
	status = RUN_TESTS(counter_sets);
	nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
	return status;
}
