/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fields.h"
#include "launcher/control.h"
#include "launcher/ctl.h"
#include "launcher/environment.h"
#include "launcher/network.h"
#include "launcher/process.h"
#include "launcher/replay.h"
#include "launcher/status.h"

#define CHANGE_PATIENCE_NS (2 * NS_PER_S)
#define AWAIT_PATIENCE_S 30

enum action {
	ACTION_REPLAY,
	ACTION_FAULT,
	ACTION_SET,
	ACTION_COUNTERS,
	ACTION_CLOCK,
	ACTION_AWAIT,
	ACTION_EXEC,
};

static const char *const action_names[] = {
	[ACTION_REPLAY] = "replay",	[ACTION_FAULT] = "fault", [ACTION_SET] = "set",
	[ACTION_COUNTERS] = "counters", [ACTION_AWAIT] = "await", [ACTION_EXEC] = "exec",
	[ACTION_CLOCK] = "clock",
};

static const char *const action_operands[] = {
	[ACTION_REPLAY] = "NIC FILE",	  [ACTION_FAULT] = "NIC FAULT",
	[ACTION_SET] = "NIC KEY=VALUE",	  [ACTION_COUNTERS] = "NIC",
	[ACTION_AWAIT] = "NIC COUNTER=N", [ACTION_EXEC] = "-- COMMAND [ARG]...",
	[ACTION_CLOCK] = "NIC",
};

/* The words are the socket, the action and its operands. */
static bool
has_operands(enum action action, int argc, char **argv)
{
	if (action == ACTION_EXEC)
		return argc >= 4 && strcmp(argv[2], "--") == 0;
	if (action == ACTION_COUNTERS || action == ACTION_CLOCK)
		return argc == 3;
	return argc == 4;
}

/* Returns once the program can see the change; a program that steps sees it at its next step. */
static int
change(struct board *board, struct card *card, enum action action, const char *text,
       struct message *why)
{
	uint64_t deadline = time_ns(CLOCK_MONOTONIC) + CHANGE_PATIENCE_NS;
	int ret;

	board_lock(board);
	if (action == ACTION_FAULT)
		ret = faults_arm(&card->faults, text, why);
	else
		ret = card_apply_settings(card, text, why);
	card_update_clock(board, card, time_ns(CLOCK_MONOTONIC));
	if (ret == 0)
		card->changes++;
	while (ret == 0 && card_has_receiver(card) && card->changes_seen != card->changes &&
	       time_ns(CLOCK_MONOTONIC) < deadline) {
		board_unlock(board);
		sleep_ns(NS_PER_MS);
		board_lock(board);
	}
	board_unlock(board);
	return ret;
}

static int
print_counters(struct board *board, const struct card *card)
{
	uint64_t counters[COUNTER_COUNT];

	board_lock(board);
	memcpy(counters, card->counters, sizeof(counters));
	board_unlock(board);
	for (int i = 0; i < COUNTER_COUNT; i++)
		printf("%s %" PRIu64 "\n", counter_names[i], counters[i]);
	return 0;
}

static int
print_clock_error(struct board *board, struct card *card)
{
	int64_t error;

	board_lock(board);
	error = card_clock_error(board, card);
	board_unlock(board);
	printf("%" PRId64 "\n", error);
	return 0;
}

static int
await(struct board *board, int board_fd, const struct card *card, const char *text,
      struct message *why)
{
	uint64_t value = 0, moved_at = time_ns(CLOCK_MONOTONIC);
	struct field field;
	uint32_t goal;
	int counter;

	if (field_next(&text, &field, why) < 0)
		return -EINVAL;
	counter = choose("counter", field.key, counter_names, COUNTER_COUNT, why);
	if (counter < 0 || field_number(&field, 0, UINT32_MAX, &goal, why) < 0)
		return -EINVAL;
	if (text != NULL)
		return explain(why, "await takes one counter: remove ',%.64s'", text);
	for (;;) {
		bool running = control_is_running(board_fd);
		uint64_t now = time_ns(CLOCK_MONOTONIC);

		board_lock(board);
		if (card->counters[counter] != value)
			moved_at = now;
		value = card->counters[counter];
		board_unlock(board);
		if (value >= goal)
			return 0;
		if (!running || now - moved_at > AWAIT_PATIENCE_S * NS_PER_S)
			return explain(why,
				       "%s of %s stopped at %" PRIu64 ", short of %u: see the "
				       "command's output and the other counters",
				       field.key, card->spec.name, value, goal);
		sleep_ns(NS_PER_MS);
	}
}

/* Becomes one more process of the run. Returns only on failure. */
static int
execute(const struct board *board, int board_fd, char **command, struct message *why)
{
	if (network_join(control_keeper(board_fd), why) < 0 ||
	    environment_prepare(board->directory, why) < 0)
		return -EINVAL;
	execvp(command[0], command);
	return process_cannot_run(command[0], errno);
}

/* Returns an exit status, or a negative value and a message. */
static int
act(int argc, char **argv, struct message *why)
{
	struct board *board;
	int action, fd, card;

	if (argc < 2)
		return explain(why, "ctl needs a socket and an action: see verbs-sim --help");
	action = choose("action", argv[1], action_names, ARRAY_SIZE(action_names), why);
	if (action < 0)
		return action;
	if (!has_operands(action, argc, argv))
		return explain(why, "wrong number of arguments: write verbs-sim ctl SOCKET %s %s",
			       argv[1], action_operands[action]);
	fd = control_connect(argv[0], why);
	if (fd < 0)
		return fd;
	board = board_map(fd);
	if (board == NULL)
		return explain(why,
			       "cannot attach to the simulator on %s: %s; use the same verbs-sim "
			       "program for both",
			       argv[0], strerror(errno));
	if (action == ACTION_EXEC)
		return execute(board, fd, argv + 3, why);
	card = board_find(board, argv[2], why);
	if (card < 0)
		return card;
	if (action == ACTION_REPLAY)
		return replay(board, fd, card, argv[3], why);
	if (action == ACTION_AWAIT)
		return await(board, fd, &board->cards[card], argv[3], why);
	if (action == ACTION_COUNTERS)
		return print_counters(board, &board->cards[card]);
	if (action == ACTION_CLOCK)
		return print_clock_error(board, &board->cards[card]);
	return change(board, &board->cards[card], action, argv[3], why);
}

int
ctl(int argc, char **argv)
{
	struct message why;
	int status = act(argc, argv, &why);

	if (status >= 0)
		return status;
	report("%s", why.text);
	return EXIT_BAD_INPUT;
}
