/* SPDX-License-Identifier: BSD-3-Clause */

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/board.h"
#include "launcher/environment.h"

#define LIBRARY "libverbs-sim.so"

static int
find_library(char library[PATH_MAX], struct message *why)
{
	char folder[PATH_MAX], beside[2 * PATH_MAX];

	if (realpath("/proc/self/exe", folder) == NULL)
		return explain(why, "cannot read /proc/self/exe: %s; mount /proc", strerror(errno));
	*strrchr(folder, '/') = '\0';
	(void)snprintf(beside, sizeof(beside), "%s/" LIBRARY, folder);
	if (realpath(beside, library) != NULL || realpath(SIM_LIBDIR "/" LIBRARY, library) != NULL)
		return 0;
	return explain(why, LIBRARY " is neither in %s nor in %s: build or install it", folder,
		       SIM_LIBDIR);
}

static int
prepend(const char *name, const char *value)
{
	const char *old = getenv(name);
	char *joined;
	int ret;

	if (old == NULL || old[0] == '\0')
		return setenv(name, value, 1);
	if (asprintf(&joined, "%s:%s", value, old) < 0)
		return -1;
	ret = setenv(name, joined, 1);
	free(joined);
	return ret;
}

/* A library built with a sanitizer needs that runtime loaded before anything else. */
static int
preload_sanitizer(void)
{
	static const char *const entries[] = {"__asan_init", "__tsan_init"};
	Dl_info runtime, program;

	if (dladdr(entries, &program) == 0)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		void *entry = dlsym(RTLD_DEFAULT, entries[i]);

		if (entry != NULL && dladdr(entry, &runtime) != 0 &&
		    runtime.dli_fbase != program.dli_fbase)
			return prepend("LD_PRELOAD", runtime.dli_fname);
	}
	return 0;
}

int
environment_prepare(const char *directory, struct message *why)
{
	char library[PATH_MAX], link[2 * PATH_MAX], pci_devices[2 * PATH_MAX];
	char board_path[PATH_MAX], sysfs[PATH_MAX];
	const char *preload = library;

	if (find_library(library, why) < 0)
		return -EINVAL;
	(void)snprintf(board_path, sizeof(board_path), "%s/" BOARD_FILE, directory);
	(void)snprintf(sysfs, sizeof(sysfs), "%s/" SYSFS_FOLDER, directory);
	/* LD_PRELOAD has no way to quote its separators. */
	if (strpbrk(library, " :") != NULL) {
		(void)snprintf(link, sizeof(link), "%s/" LIBRARY, sysfs);
		if (strpbrk(link, " :") != NULL || (symlink(library, link) != 0 && errno != EEXIST))
			return explain(why,
				       "cannot preload %s: set TMPDIR to a path without spaces "
				       "or colons",
				       library);
		preload = link;
	}
	(void)snprintf(pci_devices, sizeof(pci_devices), "%s/bus/pci/devices", sysfs);
	if (prepend("LD_PRELOAD", preload) != 0 || preload_sanitizer() != 0 ||
	    prepend("ASAN_OPTIONS", "verify_asan_link_order=0") != 0 ||
	    setenv(BOARD_VARIABLE, board_path, 1) != 0 || setenv("SYSFS_PATH", sysfs, 1) != 0 ||
	    setenv("SYSFS_PCI_DEVICES", pci_devices, 1) != 0)
		return explain(why, "cannot set the environment: %s", strerror(errno));
	return 0;
}
