/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>
#include <stdlib.h>

#include "launcher/ctl.h"
#include "launcher/launch.h"
#include "launcher/options.h"
#include "launcher/status.h"

int
main(int argc, char **argv)
{
	static struct options options;
	struct message why;

	if (argc > 1 && strcmp(argv[1], "ctl") == 0)
		return ctl(argc - 2, argv + 2);
	if (options_parse(argc, argv, &options, &why) < 0) {
		report("%s", why.text);
		return EXIT_BAD_INPUT;
	}
	if (options.help)
		return fputs(options_usage, stdout) < 0;
	if (options.version)
		return fputs("verbs-sim " SIM_VERSION "\n", stdout) < 0;
	return launch(&options);
}
