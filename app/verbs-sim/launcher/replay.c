/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/inbox.h"
#include "launcher/control.h"
#include "launcher/replay.h"
#include "launcher/savefile.h"
#include "launcher/status.h"

#define START_PATIENCE_S 10
#define PROGRESS_PATIENCE_S 30
#define RETRY_NS (200 * NS_PER_US)
#define FRAMES_PER_LOCK 256

struct feed {
	struct board *board;
	int board_fd;
	struct card *card;
	pcap_t *capture;
	struct saved_frame next;
	bool has_next;
	uint64_t frames;
};

/* A program that is still starting gets time to open the NIC and install a rule. */
static int
wait_for_receiver(const struct feed *feed, struct message *why)
{
	uint64_t deadline = time_ns(CLOCK_MONOTONIC) + START_PATIENCE_S * NS_PER_S;
	const struct card *card = feed->card;

	for (;;) {
		bool late = time_ns(CLOCK_MONOTONIC) > deadline;
		bool ready;

		board_lock(feed->board);
		ready = card->faults.unplugged ||
			(card_has_receiver(card) && (card->steered || late));
		board_unlock(feed->board);
		if (ready)
			return 0;
		if (late || !control_is_running(feed->board_fd))
			return explain(why,
				       "no program has %s open: start the replay while the "
				       "command uses that NIC",
				       card->spec.name);
		sleep_ns(NS_PER_MS);
	}
}

static void
read_frame(struct feed *feed)
{
	feed->has_next =
		savefile_next(feed->capture, &feed->next) == 1 && feed->next.length <= FRAME_MAX;
}

/* Returns whether the inbox took all that it was offered. */
static bool
fill_inbox(struct feed *feed)
{
	for (int i = 0; i < FRAMES_PER_LOCK; i++) {
		if (!feed->has_next ||
		    !inbox_put(&feed->card->inbox, feed->next.data, feed->next.length, true))
			return false;
		feed->frames++;
		read_frame(feed);
	}
	return true;
}

static int
send_all(struct feed *feed, struct message *why)
{
	struct inbox *inbox = &feed->card->inbox;
	uint64_t progress_at = time_ns(CLOCK_MONOTONIC), last_read = 0;

	read_frame(feed);
	for (;;) {
		uint64_t now = time_ns(CLOCK_MONOTONIC);
		bool has_room, done, stuck;

		board_lock(feed->board);
		has_room = fill_inbox(feed);
		if (inbox->read != last_read)
			progress_at = now;
		last_read = inbox->read;
		stuck = now - progress_at > PROGRESS_PATIENCE_S * NS_PER_S;
		if (stuck || !card_has_receiver(feed->card))
			card_drop_waiting(feed->card);
		done = !feed->has_next && inbox_peek(inbox) == NULL;
		board_unlock(feed->board);
		if (stuck)
			return explain(
				why,
				"%s took no frame for %d seconds: resume the command, or have "
				"it call verbs_sim_step()",
				feed->card->spec.name, PROGRESS_PATIENCE_S);
		if (done)
			return 0;
		if (!has_room)
			sleep_ns(RETRY_NS);
	}
}

int
replay(struct board *board, int board_fd, unsigned int card, const char *path, struct message *why)
{
	struct feed feed = {.board = board, .board_fd = board_fd, .card = &board->cards[card]};
	struct inbox *inbox = &feed.card->inbox;
	int ret;

	/* A bad capture is refused before any frame is sent. */
	if (!savefile_check(path))
		return EXIT_BAD_INPUT;
	if (wait_for_receiver(&feed, why) < 0)
		return -EINVAL;
	if (control_claim_wire(board_fd, card) != 0)
		return explain(why, "cannot lock the wire: %s", strerror(errno));
	feed.capture = savefile_open(path, why);
	if (feed.capture == NULL)
		return -EINVAL;
	board_lock(board);
	/* What an interrupted replay left behind must not count towards this one. */
	if (inbox_peek(inbox) != NULL && inbox_peek(inbox)->paced)
		card_drop_waiting(feed.card);
	inbox->paced_delivered = 0;
	inbox->paced_dropped = 0;
	board_unlock(board);
	ret = send_all(&feed, why);
	pcap_close(feed.capture);
	if (ret == 0)
		printf("%s: %" PRIu64 " frames, %" PRIu64 " delivered, %" PRIu64 " dropped\n",
		       feed.card->spec.name, feed.frames, inbox->paced_delivered,
		       inbox->paced_dropped);
	return ret;
}
