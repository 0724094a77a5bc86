/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include <pcap/pcap.h>

#include "common/inbox.h"
#include "launcher/control.h"
#include "launcher/gzip.h"
#include "launcher/replay.h"

#define START_PATIENCE_S 10
#define PROGRESS_PATIENCE_S 30
#define RETRY_NS (200 * NS_PER_US)
#define FRAMES_PER_LOCK 256

struct feed {
	struct board *board;
	int board_fd;
	struct card *card;
	pcap_t *capture;
	struct pcap_pkthdr *header; /* of the frame that goes next, or NULL after the last */
	const uint8_t *data;
	uint64_t frames;
};

static pcap_t *
open_capture(const char *path, struct message *why)
{
	char error[PCAP_ERRBUF_SIZE];
	struct stat status;
	pcap_t *capture;
	FILE *file;

	/* The file is read twice, which a pipe does not allow. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		explain(why, "%s is not a plain file: save the capture to one", path);
		return NULL;
	}
	file = gzip_open(path);
	if (file == NULL) {
		explain(why, "cannot read %s: %s; check the path", path, strerror(errno));
		return NULL;
	}
	capture = pcap_fopen_offline(file, error);
	if (capture == NULL) {
		(void)fclose(file);
		explain(why,
			"%s is not a whole capture (%s): give a pcap or pcapng file, plain or "
			"gzipped",
			path, error);
	} else if (pcap_datalink(capture) != DLT_EN10MB) {
		explain(why,
			"%s is not an Ethernet capture (its link type is %s): capture on an "
			"Ethernet interface",
			path, pcap_datalink_val_to_description_or_dlt(pcap_datalink(capture)));
		pcap_close(capture);
		capture = NULL;
	}
	return capture;
}

/* Reads the whole capture, so that a bad one is refused before any frame is sent. */
static int
check_capture(const char *path, struct message *why)
{
	pcap_t *capture = open_capture(path, why);
	uint64_t frames = 0, snapped = 0;
	struct pcap_pkthdr *header;
	const uint8_t *data;
	int ret;

	if (capture == NULL)
		return -EINVAL;
	while ((ret = pcap_next_ex(capture, &header, &data)) == 1 && header->caplen <= FRAME_MAX) {
		frames++;
		snapped += header->caplen < header->len;
	}
	if (ret == 1)
		explain(why,
			"frame %" PRIu64 " of %s has %u bytes and a ConnectX takes %d: capture "
			"with segmentation offloads off",
			frames + 1, path, header->caplen, FRAME_MAX);
	else if (ret != PCAP_ERROR_BREAK)
		explain(why,
			"%s is cut short or damaged after %" PRIu64 " frames (%s): copy it "
			"again, or mend it with editcap",
			path, frames, pcap_geterr(capture));
	else if (snapped != 0)
		report("warning: %" PRIu64 " frames of %s were cut by a snap length, and are sent "
		       "as they were saved",
		       snapped, path);
	pcap_close(capture);
	if (ret != PCAP_ERROR_BREAK)
		return -EINVAL;
	return 0;
}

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
	if (pcap_next_ex(feed->capture, &feed->header, &feed->data) != 1 ||
	    feed->header->caplen > FRAME_MAX)
		feed->header = NULL;
}

/* Returns whether the inbox took all that it was offered. */
static bool
fill_inbox(struct feed *feed)
{
	for (int i = 0; i < FRAMES_PER_LOCK; i++) {
		if (feed->header == NULL ||
		    !inbox_put(&feed->card->inbox, feed->data, feed->header->caplen, true))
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
		done = feed->header == NULL && inbox_peek(inbox) == NULL;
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

	if (check_capture(path, why) < 0 || wait_for_receiver(&feed, why) < 0)
		return -EINVAL;
	if (control_claim_wire(board_fd, card) != 0)
		return explain(why, "cannot lock the wire: %s", strerror(errno));
	feed.capture = open_capture(path, why);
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
