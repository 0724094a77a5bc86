/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <getopt.h>
#include <net/if.h>
#include <stdio.h>

#include "common/fields.h"
#include "launcher/options.h"

const char options_usage[] =
	"Usage: verbs-sim [OPTION]... -- COMMAND [ARG]...\n"
	"       verbs-sim ctl SOCKET replay NIC FILE\n"
	"       verbs-sim ctl SOCKET fault NIC FAULT\n"
	"       verbs-sim ctl SOCKET set NIC KEY=VALUE\n"
	"       verbs-sim ctl SOCKET counters NIC\n"
	"       verbs-sim ctl SOCKET clock NIC\n"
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
	"SPEC:  NAME[,model=cx4|cx5|cx6dx|cx7][,pci=0000:7f:00.0][,tx=FILE][,KEY=VALUE]...\n"
	"FAULT: rx-error, tx-error, rx-opcode, tx-opcode, cq-error, queue-fatal,\n"
	"       call-error, rx-loss, tx-loss, rx-overrun, rx-delay, tx-delay, link-down,\n"
	"       link-up, firmware-error, unplug, replug or none\n"
	"\n"
	"A NIC with pci= has a kernel interface, sim0 for the first, which answers ethtool.\n"
	"The exit status is COMMAND's, or 70 when it succeeded but broke a device rule.\n"
	"doc/simulator-reference.md lists the settings, the faults and the counters.\n";

enum {
	OPTION_NIC = 256,
	OPTION_CABLE,
	OPTION_SWITCH,
	OPTION_FAULT,
	OPTION_CONTROL,
	OPTION_STRICT_EXIT,
	OPTION_VERSION,
};

static const struct option long_options[] = {
	{.name = "nic", .has_arg = required_argument, .val = OPTION_NIC},
	{.name = "cable", .has_arg = required_argument, .val = OPTION_CABLE},
	{.name = "switch", .has_arg = required_argument, .val = OPTION_SWITCH},
	{.name = "fault", .has_arg = required_argument, .val = OPTION_FAULT},
	{.name = "control", .has_arg = required_argument, .val = OPTION_CONTROL},
	{.name = "strict-exit", .has_arg = no_argument, .val = OPTION_STRICT_EXIT},
	{.name = "version", .has_arg = no_argument, .val = OPTION_VERSION},
	{.name = "help", .has_arg = no_argument, .val = 'h'},
	{.name = NULL},
};

static bool
is_at(const struct nic_spec *spec, const char *address)
{
	return address[0] != '\0' &&
	       (strcmp(spec->pci, address) == 0 || strcmp(spec->bond, address) == 0);
}

/* The address that both NICs claim, or NULL. Subfunctions share their parent's. */
static const char *
contested_address(const struct nic_spec *one, const struct nic_spec *other)
{
	if (one->subfunction != other->subfunction)
		return NULL;
	if (is_at(other, one->pci))
		return one->pci;
	return is_at(other, one->bond) ? one->bond : NULL;
}

static int
add_nic(struct options *options, const char *text, struct message *why)
{
	struct nic_spec *spec = &options->nics[options->nic_count];

	if (options->nic_count == CARDS_MAX)
		return explain(why, "too many NICs: give at most %d", CARDS_MAX);
	if (spec_parse(text, spec, why) < 0)
		return -EINVAL;
	if (spec->station == 0)
		spec->station = options->nic_count + 1;
	for (const struct nic_spec *other = options->nics; other < spec; other++) {
		const char *contested = contested_address(spec, other);

		if (strcmp(other->name, spec->name) == 0)
			return explain(why, "two NICs are named %s: give each its own name",
				       spec->name);
		if (contested != NULL)
			return explain(why, "two NICs are at %s: give each its own address",
				       contested);
		if (other->station == spec->station)
			return explain(why,
				       "%s and %s are both station %u: give each its own station=",
				       other->name, spec->name, spec->station);
	}
	options->cables[options->nic_count++] = NO_CABLE;
	return 0;
}

static int
find_nic(const struct options *options, const char *text, size_t length, struct message *why)
{
	const char *names[CARDS_MAX] = {NULL};
	char name[sizeof(options->nics[0].name) + 1];

	(void)snprintf(name, sizeof(name), "%.*s", (int)MIN(length, sizeof(name)), text);
	for (unsigned int i = 0; i < options->nic_count; i++)
		names[i] = options->nics[i].name;
	return choose("NIC", name, names, options->nic_count, why);
}

static int
check_no_cable(const struct options *options, int nic, struct message *why)
{
	if (options->cables[nic] == NO_CABLE && options->uplinks[nic].kind == UPLINK_NONE &&
	    options->switches[nic] == 0)
		return 0;
	return explain(why, "%s has two cables: a NIC takes one", options->nics[nic].name);
}

static int
parse_uplink(const char *text, struct uplink_spec *uplink, struct message *why)
{
	bool tap = strncmp(text, "tap=", strlen("tap=")) == 0;
	size_t longest = (tap ? IFNAMSIZ : sizeof(uplink->name)) - 1;
	const char *name = strchr(text, '=') + 1;

	if (!tap && strncmp(text, "socket=", strlen("socket=")) != 0)
		return explain(why, "bad cable end '%.64s': write NIC, tap=NAME or socket=PATH",
			       text);
	if (name[0] == '\0' || strlen(name) > longest)
		return explain(why, "bad cable end '%.128s': give a name of 1 to %zu bytes", text,
			       longest);
	if (tap && name[strcspn(name, "/:% \t\n")] != '\0')
		return explain(why, "bad tap name '%s': use letters and digits, as in tap0", name);
	uplink->kind = tap ? UPLINK_TAP : UPLINK_SOCKET;
	memcpy(uplink->name, name, strlen(name) + 1);
	return 0;
}

static int
check_port(const struct options *options, int nic, int other, struct message *why)
{
	if (options->nics[nic].settings.infiniband != options->nics[other].settings.infiniband)
		return explain(why, "%s and %s cannot be joined: give them the same link=",
			       options->nics[other].name, options->nics[nic].name);
	return check_no_cable(options, nic, why);
}

static int
add_switch(struct options *options, const char *text, struct message *why)
{
	int first = -1;

	if (strchr(text, ':') == NULL)
		return explain(why, "bad switch '%.64s': write NIC:NIC[:NIC]...", text);
	for (const char *end = text; *end != '\0'; text = end + 1) {
		int nic;

		end = strchrnul(text, ':');
		nic = find_nic(options, text, end - text, why);
		if (first < 0)
			first = nic;
		if (nic < 0 || check_port(options, nic, first, why) < 0)
			return -EINVAL;
		options->switches[nic] = first + 1;
	}
	return 0;
}

/* The same NIC at both ends is a loopback plug. */
static int
add_cable(struct options *options, const char *text, struct message *why)
{
	const char *colon = strchr(text, ':');
	int a, b;

	if (colon == NULL)
		return explain(why, "bad cable '%.64s': write NIC:NIC", text);
	a = find_nic(options, text, colon - text, why);
	if (a < 0 || check_no_cable(options, a, why) < 0)
		return -EINVAL;
	if (strchr(colon, '=') != NULL)
		return parse_uplink(colon + 1, &options->uplinks[a], why);
	b = find_nic(options, colon + 1, strlen(colon + 1), why);
	if (b < 0 || check_port(options, b, a, why) < 0)
		return -EINVAL;
	options->cables[a] = b;
	options->cables[b] = a;
	return 0;
}

static int
add_fault(struct options *options, const char *text, struct message *why)
{
	const char *colon = strchr(text, ':');
	int nic;

	if (colon == NULL)
		return explain(why, "bad fault '%.64s': write NIC:FAULT", text);
	nic = find_nic(options, text, colon - text, why);
	if (nic < 0)
		return nic;
	return faults_arm(&options->faults[nic], colon + 1, why);
}

static int
take_plain_option(struct options *options, int option, const char *word, struct message *why)
{
	switch (option) {
	case OPTION_NIC:
		return add_nic(options, optarg, why);
	case OPTION_CONTROL:
		options->control = optarg;
		return 0;
	case OPTION_STRICT_EXIT:
		options->strict_exit = true;
		return 0;
	case OPTION_VERSION:
		options->version = true;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	case ':':
		return explain(why, "%.64s needs a value: see verbs-sim --help", word);
	case '?':
		return explain(why, "unknown option '%.64s': see verbs-sim --help", word);
	default:
		return 0;
	}
}

static int
take_option_on_nics(struct options *options, int option, const char *word, struct message *why)
{
	(void)word;
	if (option == OPTION_SWITCH)
		return add_switch(options, optarg, why);
	if (option == OPTION_CABLE)
		return add_cable(options, optarg, why);
	if (option == OPTION_FAULT)
		return add_fault(options, optarg, why);
	return 0;
}

static int
scan(int argc, char **argv, struct options *options, struct message *why,
     int (*take)(struct options *, int, const char *, struct message *))
{
	optind = 0;
	opterr = 0;
	for (;;) {
		const char *word = argv[MAX(optind, 1)];
		int option = getopt_long(argc, argv, "+:h", long_options, NULL);

		if (option == -1)
			return 0;
		if (take(options, option, word, why) < 0)
			return -EINVAL;
	}
}

int
options_parse(int argc, char **argv, struct options *options, struct message *why)
{
	memset(options, 0, sizeof(*options));
	/* Two scans, so that a cable or a fault may come before the NICs that it names. */
	if (scan(argc, argv, options, why, take_plain_option) < 0)
		return -EINVAL;
	if (options->nic_count == 0 && add_nic(options, "mlx5_0", why) < 0)
		return -EINVAL;
	if (scan(argc, argv, options, why, take_option_on_nics) < 0)
		return -EINVAL;
	options->command = argv + optind;
	if (optind >= argc && !options->help && !options->version)
		return explain(
			why, "no command to run: write verbs-sim [OPTION]... -- COMMAND [ARG]...");
	return 0;
}
