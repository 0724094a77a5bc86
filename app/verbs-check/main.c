/* SPDX-License-Identifier: BSD-3-Clause */

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host.h"
#include "selftest/selftest.h"
#include "selftest/tune.h"
#include "survey.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: verbs-check [--json] [DEVICE]\n"
	"       verbs-check [--json] --selftest [--tune] DEVICE[,KEY=VALUE]... [PEER]\n"
	"\n"
	"Lists the ports that net_verbs can use, with the EAL options for each, and says\n"
	"how to mend the others. That changes nothing.\n"
	"\n"
	"  --selftest  send traffic through DEVICE, in loopback or over a cable to PEER,\n"
	"              provoke errors, and write a report\n"
	"  --tune      with --selftest: in place of the checks, measure the packet rate and\n"
	"              round-trip time with each setting, and name the best arguments\n"
	"  --json      write JSON in place of text\n"
	"  --help, --version\n"
	"\n"
	"A device is a verbs device (mlx5_0), its interface (eth2) or its PCI address.\n";

static int
refuse(const char *why)
{
	fprintf(stderr, "verbs-check: %s; see `verbs-check --help`\n", why);
	return EXIT_USAGE;
}

static int
run(bool selftest, bool tune, bool json, const char *device, const char *peer)
{
	json_t *report;
	bool good;

	if (!host_start_eal())
		return EXIT_FAILURE;
	if (tune)
		report = tune_run(device, peer);
	else if (selftest)
		report = selftest_run(device, peer);
	else
		report = survey_run(device);
	good = json_is_true(json_object_get(report, "ok"));
	/* The report may go to a file, and no progress was shown. */
	if (selftest && text_of(report, "problem")[0] != '\0' && !isatty(STDOUT_FILENO))
		fprintf(stderr, "verbs-check: %s\n", text_of(report, "problem"));
	if (json) {
		json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
		putchar('\n');
	} else if (tune) {
		tune_print(report);
	} else if (selftest) {
		selftest_print(report);
	} else {
		survey_print(report);
	}
	json_decref(report);
	host_stop_eal();
	if (fflush(stdout) != 0 || ferror(stdout)) {
		perror("verbs-check: cannot write the report");
		return EXIT_FAILURE;
	}
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

int
main(int argc, char **argv)
{
	static const struct option options[] = {
		{"selftest", no_argument, NULL, 's'}, {"tune", no_argument, NULL, 't'},
		{"json", no_argument, NULL, 'j'},     {"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'v'},  {0},
	};
	bool selftest = false;
	bool tune = false;
	bool json = false;
	int option;
	int names;

	opterr = 0;
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h' || option == 'v') {
			fputs(option == 'h' ? usage : "verbs-check " NET_VERBS_VERSION "\n",
			      stdout);
			return EXIT_SUCCESS;
		}
		if (option == '?')
			return refuse(
				"the options are --selftest and --json, and --tune with the first");
		selftest |= option == 's';
		tune |= option == 't';
		json |= option == 'j';
	}
	names = argc - optind;
	if (tune && !selftest)
		return refuse("--tune sends traffic, so it goes with --selftest");
	if (selftest && (names < 1 || names > 2))
		return refuse("--selftest takes a device, and at most one peer");
	if (!selftest && names > 1)
		return refuse("name one device, or none for all");
	if (!selftest && names == 1 && strchr(argv[optind], ',') != NULL)
		return refuse("give the device's name alone; only --selftest takes arguments");
	return run(selftest, tune, json, argv[optind], names == 2 ? argv[optind + 1] : NULL);
}
