/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>
#include <stdlib.h>

#include "launcher/launcher.h"

static const char usage[] =
	"Usage: verbs-sim [OPTION]... -- COMMAND [ARG]...\n"
	"       verbs-sim ctl SOCKET replay NIC FILE\n"
	"       verbs-sim ctl SOCKET fault NIC FAULT\n"
	"       verbs-sim ctl SOCKET set NIC KEY=VALUE\n"
	"       verbs-sim ctl SOCKET counters NIC\n"
	"       verbs-sim ctl SOCKET await NIC COUNTER=N\n"
	"       verbs-sim ctl SOCKET exec -- COMMAND [ARG]...\n"
	"\n"
	"Runs COMMAND on simulated ConnectX NICs, below the real libibverbs and libmlx5.\n"
	"\n"
	"  --nic SPEC         add a NIC (default: mlx5_0)\n"
	"  --cable NIC:NIC    join two NICs; the far end may also be tap=NAME, or\n"
	"                     socket=PATH, which another run names too\n"
	"  --switch NIC:NIC[:NIC]...\n"
	"                     join two or more NICs\n"
	"  --fault NIC:FAULT  arm a fault before COMMAND starts\n"
	"  --control SOCKET   listen here for `verbs-sim ctl`\n"
	"  --strict-exit      fail when COMMAND leaves verbs objects behind\n"
	"  --help, --version\n"
	"\n"
	"SPEC:  NAME[,model=cx4|cx5|cx6dx][,pci=0000:7f:00.0][,tx=FILE][,KEY=VALUE]...\n"
	"FAULT: rx-error, tx-error, rx-opcode, tx-opcode, call-error, link-down, link-up,\n"
	"       rx-loss, tx-loss, rx-delay, tx-delay, unplug, replug or none\n"
	"\n"
	"The exit status is COMMAND's, or 70 when it succeeded but broke a device rule.\n"
	"doc/simulator-reference.md lists the settings, the faults and the counters.\n";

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
	if (options.help || options.version)
		return fputs(options.help ? usage : "verbs-sim " SIM_VERSION "\n", stdout) < 0;
	return launch(&options);
}
