/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds the board, runs the command, and removes every trace afterwards. */

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pcap/pcap.h>

#include "common/ports.h"
#include "launcher/control.h"
#include "launcher/environment.h"
#include "launcher/launch.h"
#include "launcher/network.h"
#include "launcher/process.h"
#include "launcher/socket.h"
#include "launcher/status.h"
#include "launcher/sysfs.h"
#include "launcher/uplink.h"

struct run {
	const struct options *options;
	char directory[sizeof(((struct board *)NULL)->directory)];
	struct board *board;
	struct watch watch;
	bool made_capture[CARDS_MAX];
	bool started;
};

static void
name_interfaces(struct card *card, uint8_t index)
{
	if (card->spec.settings.infiniband) {
		(void)snprintf(card->ipoib, sizeof(card->ipoib), "ib%u", index);
	} else if (card_is_bond(card)) {
		(void)snprintf(card->interface, sizeof(card->interface), "bond%u", index);
		(void)snprintf(card->members[0], sizeof(card->members[0]), "sim%u", index);
		(void)snprintf(card->members[1], sizeof(card->members[1]), "sim%up1", index);
	} else if (card->spec.pci[0] != '\0') {
		(void)snprintf(card->interface, sizeof(card->interface), "sim%u", index);
	} else {
		return;
	}
	(void)snprintf(card->carrier, sizeof(card->carrier), "carrier%u", index);
	if (card->spec.virtual_function == VF_ON_HYPERV)
		(void)snprintf(card->netvsc, sizeof(card->netvsc), "netvsc%u", index);
}

/* The MAC is a locally administered one; the GUID is made from it as a ConnectX's is. */
/* Functions of one card differ only in the last digit of their addresses, or all have none. */
static const struct card *
first_function_of(const struct card *card)
{
	const size_t compared = PCI_ADDRESS_SIZE - sizeof("0");
	const struct card *first = card - card->index;

	while (strncmp(first->spec.pci, card->spec.pci, compared) != 0)
		first++;
	return first;
}

static void
describe_card(struct card *card, const struct options *options, uint8_t index)
{
	const uint8_t mac[ETH_ALEN] = {0x02, 0x56, 0x53, 0x00, 0x00, options->nics[index].station};

	card->index = index;
	card->spec = options->nics[index];
	card->cable = options->cables[index];
	card->uplink = options->uplinks[index];
	card->switch_number = options->switches[index];
	card->faults = options->faults[index];
	memcpy(card->mac, mac, sizeof(mac));
	memcpy(card->guid, mac, 3);
	card->guid[3] = 0x03;
	memcpy(card->guid + 5, mac + 3, 3);
	memcpy(card->image_guid, first_function_of(card)->guid, sizeof(card->guid));
	if (card->spec.other_driver[0] == '\0')
		name_interfaces(card, index);
}

static int
create_directory(struct run *run, struct message *why)
{
	const char *variable = getenv("TMPDIR");
	const char *parent = variable != NULL && variable[0] == '/' ? variable : "/tmp";

	(void)snprintf(run->directory, sizeof(run->directory), "%.128s/verbs-sim.XXXXXX", parent);
	/* libibverbs keeps a device's sysfs path in 256 bytes. */
	if (strlen(parent) > 128 || mkdtemp(run->directory) == NULL) {
		run->directory[0] = '\0';
		return explain(why,
			       "cannot make a folder in %.128s: set TMPDIR to a writable folder "
			       "with a path of at most 128 bytes",
			       parent);
	}
	return 0;
}

static int
create_board(struct run *run, struct message *why)
{
	char board_path[PATH_MAX];
	int fd;

	(void)snprintf(board_path, sizeof(board_path), "%s/" BOARD_FILE, run->directory);
	fd = open(board_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	run->watch.board_fd = fd;
	if (fd >= 0 && control_mark_running(fd) == 0)
		run->board = board_create(fd);
	if (run->board == NULL)
		return explain(why, "cannot create %s: %s; set TMPDIR to another folder",
			       board_path, strerror(errno));
	memcpy(run->board->directory, run->directory, sizeof(run->directory));
	run->board->card_count = run->options->nic_count;
	for (unsigned int i = 0; i < run->board->card_count; i++)
		describe_card(&run->board->cards[i], run->options, i);
	return 0;
}

/* sysfs shows the interfaces' indices, so they must exist by now. */
static int
show_host(struct run *run, struct message *why)
{
	char sysfs[PATH_MAX];

	(void)snprintf(sysfs, sizeof(sysfs), "%s/" SYSFS_FOLDER, run->directory);
	if (sysfs_create(sysfs, run->board, why) < 0)
		return -EINVAL;
	return environment_prepare(run->directory, why);
}

/* Proves that the file can be written, without yet destroying what it holds. */
static int
reserve_capture(struct run *run, unsigned int index, struct message *why)
{
	const char *path = run->options->nics[index].tx_path;
	char *absolute = run->board->cards[index].spec.tx_path;
	struct stat status;
	bool existed = stat(path, &status) == 0;
	int fd;

	if (existed && !S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode))
		return explain(why, "tx=%s is not a plain file: name one", path);
	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (fd >= 0) {
		close(fd);
		run->made_capture[index] = !existed;
	}
	if (fd < 0 || realpath(path, absolute) == NULL)
		return explain(why, "cannot write tx=%s: %s; name a file in a writable folder",
			       path, strerror(errno));
	if (existed && S_ISCHR(status.st_mode))
		return 0;
	for (unsigned int other = 0; other < index; other++)
		if (strcmp(run->board->cards[other].spec.tx_path, absolute) == 0)
			return explain(why, "two NICs write to %s: give each its own file", path);
	return 0;
}

static int
start_capture(const char *path, struct message *why)
{
	pcap_t *format = pcap_open_dead(DLT_EN10MB, CAPTURE_SNAP_LENGTH);
	pcap_dumper_t *file = format != NULL ? pcap_dump_open(format, path) : NULL;
	int ret = 0;

	if (file == NULL || pcap_dump_flush(file) != 0)
		ret = explain(why, "cannot write tx=%s: %s; name another file", path,
			      strerror(errno));
	if (file != NULL)
		pcap_dump_close(file);
	if (format != NULL)
		pcap_close(format);
	return ret;
}

static int
prepare(struct run *run, struct message *why)
{
	const struct options *options = run->options;

	if (create_board(run, why) < 0 || run->board == NULL)
		return -EINVAL;
	for (unsigned int i = 0; i < options->nic_count; i++)
		if (options->nics[i].tx_path[0] != '\0' && reserve_capture(run, i, why) < 0)
			return -EINVAL;
	if (uplinks_attach_taps(run->board, why) < 0 || network_create(run->board, why) < 0 ||
	    show_host(run, why) < 0 || uplinks_open(why) < 0)
		return -EINVAL;
	if (options->control != NULL) {
		run->watch.listener = control_listen(options->control, why);
		if (run->watch.listener < 0)
			return -EINVAL;
	}
	for (unsigned int i = 0; i < options->nic_count; i++)
		if (options->nics[i].tx_path[0] != '\0' &&
		    start_capture(run->board->cards[i].spec.tx_path, why) < 0)
			return -EINVAL;
	return 0;
}

static bool
report_undestroyed(const struct card *card)
{
	char list[256] = "";

	for (int type = 0; type < OBJECT_TYPE_COUNT; type++) {
		uint32_t count = card->undestroyed[type];
		size_t used = strlen(list);

		if (count != 0)
			(void)snprintf(list + used, sizeof(list) - used, "%s%u %s%s",
				       used == 0 ? "" : ", ", count, object_names[type],
				       count == 1 ? "" : "s");
	}
	if (list[0] != '\0')
		report("%s: left alive at exit: %s", card->spec.name, list);
	return list[0] != '\0';
}

/* Reports what went wrong, and turns the command's exit status into the run's. */
static int
judge(const struct run *run, int status)
{
	const struct board *board = run->board;
	bool failed = board->violations != 0 || board->output_lost;

	for (unsigned int i = 0; i < board->card_count; i++)
		if (report_undestroyed(&board->cards[i]) && run->options->strict_exit)
			failed = true;
	if (board->violations != 0)
		report("device rules broken: %u", board->violations);
	if (status == 0 && failed)
		return EXIT_RULE_BROKEN;
	return status;
}

static int
run_command(struct run *run)
{
	pid_t child = process_start_command(&run->watch, run->options->command);
	int status;

	if (child < 0)
		return process_cannot_run(run->options->command[0], -child);
	run->started = true;
	uplinks_start();
	status = process_wait(&run->watch, child);
	if (run->watch.interrupted)
		process_end_orphans();
	return judge(run, status);
}

static int
remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status;
	(void)type;
	(void)position;
	(void)remove(path);
	return 0;
}

static void
remove_directory(const struct run *run)
{
	if (run->directory[0] != '\0')
		nftw(run->directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static int
run_keeper(struct run *run)
{
	int status = EXIT_BAD_INPUT;
	struct message why;

	if (prepare(run, &why) == 0)
		status = run_command(run);
	else
		report("%s", why.text);
	uplinks_stop();
	if (run->watch.listener >= 0)
		unlink(run->options->control);
	for (unsigned int i = 0; i < CARDS_MAX; i++)
		if (run->made_capture[i] && !run->started)
			unlink(run->options->nics[i].tx_path);
	remove_directory(run);
	return status;
}

static void
clean_up_for_killed_keeper(const struct run *run)
{
	const struct options *options = run->options;

	if (options->control != NULL)
		socket_remove_if_stale(options->control);
	for (unsigned int i = 0; i < options->nic_count; i++)
		if (options->uplinks[i].kind == UPLINK_SOCKET)
			socket_remove_if_stale(options->uplinks[i].name);
	remove_directory(run);
}

int
launch(const struct options *options)
{
	struct run run = {.options = options, .watch = {.lifeline = -1, .listener = -1}};
	struct message why;
	pid_t keeper = -1;
	int status;

	if (process_catch_signals(&run.watch, &why) == 0 && create_directory(&run, &why) == 0)
		keeper = process_start_keeper(&run.watch, &why);
	if (keeper < 0) {
		report("%s", why.text);
		remove_directory(&run);
		return EXIT_BAD_INPUT;
	}
	if (keeper == 0)
		return run_keeper(&run);
	status = process_wait(&run.watch, keeper);
	if (access(run.directory, F_OK) == 0)
		clean_up_for_killed_keeper(&run);
	return status;
}
