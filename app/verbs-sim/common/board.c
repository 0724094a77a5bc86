/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/board.h"
#include "common/fields.h"

/* Tells a board from any other file, and from the board of most other builds. */
#define LAYOUT (UINT64_C(0x7673696d) << 32 | sizeof(struct board))

static struct board *
map(int fd)
{
	void *memory = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return NULL;
	return memory;
}

struct board *
board_create(int fd)
{
	pthread_mutexattr_t attributes;
	struct board *board;

	if (ftruncate(fd, sizeof(*board)) != 0)
		return NULL;
	board = map(fd);
	if (board == NULL)
		return NULL;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&board->lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	sched_getaffinity(0, sizeof(board->cpus), &board->cpus);
	board->started_ns = time_ns(CLOCK_MONOTONIC);
	board->started_real_ns = time_ns(CLOCK_REALTIME);
	board->layout = LAYOUT;
	return board;
}

struct board *
board_map(int fd)
{
	uint64_t layout;

	if (pread(fd, &layout, sizeof(layout), 0) != sizeof(layout) || layout != LAYOUT) {
		errno = EPROTO;
		return NULL;
	}
	return map(fd);
}

void
board_lock(struct board *board)
{
	int ret = pthread_mutex_trylock(&board->lock);

	if (ret == EBUSY) {
		__atomic_add_fetch(&board->waiters, 1, __ATOMIC_RELAXED);
		ret = pthread_mutex_lock(&board->lock);
		__atomic_sub_fetch(&board->waiters, 1, __ATOMIC_RELAXED);
	}
	/* A holder that was killed leaves at worst a counter half updated. */
	if (ret == EOWNERDEAD)
		pthread_mutex_consistent(&board->lock);
}

void
board_unlock(struct board *board)
{
	pthread_mutex_unlock(&board->lock);
}

bool
board_is_wanted(const struct board *board)
{
	return __atomic_load_n(&board->waiters, __ATOMIC_RELAXED) != 0;
}

int
board_find(const struct board *board, const char *name, struct message *why)
{
	const char *names[CARDS_MAX] = {NULL};

	for (unsigned int i = 0; i < board->card_count; i++)
		names[i] = board->cards[i].spec.name;
	return choose("NIC", name, names, board->card_count, why);
}

bool
card_has_receiver(const struct card *card)
{
	return card->receiver != 0 && (kill(card->receiver, 0) == 0 || errno != ESRCH);
}

int
card_apply_settings(struct card *card, const char *text, struct message *why)
{
	struct settings settings = card->spec.settings;
	int ret;

	/* out-of-buffer= gives what the counter reads now, whatever was dropped before. */
	settings.out_of_buffer = card_out_of_buffer(card);
	ret = settings_apply(&settings, text, why);
	settings.out_of_buffer -= card_port_drops(card);
	card->spec.settings = settings;
	return ret;
}

void
card_drop_waiting(struct card *card)
{
	const struct inbox_frame *frame;

	while ((frame = inbox_peek(&card->inbox)) != NULL) {
		card_count_arrival(card,
				   card->faults.unplugged ? RX_DROPPED_LINK : RX_DROPPED_FILTER);
		inbox_pop(&card->inbox, frame, false);
	}
}

void
card_update_clock(const struct board *board, struct card *card, uint64_t now_ns)
{
	const struct settings *settings = &card->spec.settings;

	if (card->clock.khz == 0)
		card_clock_start(&card->clock, settings, board->started_ns, board->started_real_ns);
	card_clock_update(&card->clock, settings, now_ns, board_host_time(board, now_ns));
}

int64_t
card_clock_error(const struct board *board, struct card *card)
{
	const uint64_t now_ns = time_ns(CLOCK_MONOTONIC);

	card_update_clock(board, card, now_ns);
	return (int64_t)(card_clock_ptp_time(&card->clock, &card->spec.settings, now_ns) -
			 board_host_time(board, now_ns));
}
