/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A tap and a socket both carry one frame in each read or write. On a socket, a message of one
 * byte says whether the sender's port gives light.
 */

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <net/if.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/if_tun.h>

#include "common/inbox.h"
#include "common/interface.h"
#include "launcher/socket.h"
#include "launcher/uplink.h"

#define BATCH 64
#define UNTOLD (-1)
#define LIGHT_PERIOD_NS (50 * NS_PER_MS)
#define RETRY_NS (100 * NS_PER_US)
#define PATIENCE_NS NS_PER_S
#define STOP_PATIENCE_NS (5 * NS_PER_S)

struct batch {
	unsigned int count;
	uint32_t lengths[BATCH];
	/* One byte more than a port takes, so that a longer frame is not cut to fit. */
	uint8_t frames[BATCH][FRAME_MAX + 1];
};

struct uplink {
	struct board *board;
	struct card *card;
	/* Guards what is in flight, and the descriptors. The receiving thread changes those. */
	pthread_mutex_t lock;
	int fd;
	int listener;
	int light_told;
	bool receiver_stuck;
	struct batch in, out;
};

static struct uplink *uplinks[CARDS_MAX];
static unsigned int uplink_count;

static bool
is_socket(const struct uplink *uplink)
{
	return uplink->card->uplink.kind == UPLINK_SOCKET;
}

static int
open_tap(struct uplink *uplink, struct message *why)
{
	struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
	const char *name = uplink->card->uplink.name;

	memcpy(request.ifr_name, name, IFNAMSIZ - 1);
	uplink->fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (uplink->fd < 0)
		return explain(why,
			       "tap=%s needs /dev/net/tun: %s; run `modprobe tun`, and in a "
			       "container pass that device in",
			       name, strerror(errno));
	if (ioctl(uplink->fd, TUNSETIFF, &request) != 0)
		return explain(why,
			       "cannot use %s as a tap: %s; give a new name, or that of an idle "
			       "tap that you own",
			       name, strerror(errno));
	return 0;
}

static int
create_tap(struct uplink *uplink, struct message *why)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const char *name = uplink->card->uplink.name;
	int ret = open_tap(uplink, why);

	if (ret == 0 && interface_set_up(fd, name, true) != 0)
		ret = explain(why, "cannot bring %s up: %s", name, strerror(errno));
	if (fd >= 0)
		close(fd);
	return ret;
}

/* Whichever run comes first listens. A lock on the folder keeps two from doing so at once. */
static int
connect_or_listen(struct uplink *uplink, struct message *why)
{
	const char *path = uplink->card->uplink.name;
	struct sockaddr_un address, copy;
	int folder, ret;

	if (socket_address(path, &address, why) < 0)
		return -EINVAL;
	copy = address;
	folder = open(dirname(copy.sun_path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder >= 0)
		flock(folder, LOCK_EX);
	socket_remove_if_stale(path);
	uplink->fd = -1;
	uplink->listener = -1;
	uplink->light_told = UNTOLD;
	ret = socket_connect(&address, SOCK_SEQPACKET);
	if (ret >= 0) {
		uplink->fd = ret;
	} else {
		ret = socket_listen(&address, SOCK_SEQPACKET);
		if (ret >= 0)
			uplink->listener = ret;
	}
	if (folder >= 0)
		close(folder);
	if (ret >= 0)
		return 0;
	return explain(why, "cannot use socket=%s: %s; give a free path in a writable folder", path,
		       strerror(-ret));
}

static void
stop_listening(struct uplink *uplink)
{
	if (uplink->listener < 0)
		return;
	unlink(uplink->card->uplink.name);
	close(uplink->listener);
	uplink->listener = -1;
}

/* Takes the board's lock, once the inbox holds no more than this or its receiver seems stuck. */
static void
lock_when_drained(struct uplink *uplink, uint64_t bytes)
{
	uint64_t deadline = time_ns(CLOCK_MONOTONIC) + (uplink->receiver_stuck ? 0 : PATIENCE_NS);
	const struct card *card = uplink->card;

	for (;;) {
		board_lock(uplink->board);
		uplink->receiver_stuck =
			inbox_used(&card->inbox) > bytes && card_has_receiver(card);
		if (!uplink->receiver_stuck || time_ns(CLOCK_MONOTONIC) >= deadline)
			return;
		board_unlock(uplink->board);
		sleep_ns(RETRY_NS);
	}
}

/* Frames that left before the light changed arrive before it does. */
static void
see_light(struct uplink *uplink, bool light)
{
	lock_when_drained(uplink, light ? INBOX_BYTES : 0);
	uplink->card->far_end_dark = !light;
	board_unlock(uplink->board);
}

static void
deliver(struct uplink *uplink)
{
	const struct batch *batch = &uplink->in;
	struct card *card = uplink->card;
	bool heard;

	lock_when_drained(uplink, INBOX_BYTES / 4);
	heard = card_has_receiver(card);
	for (unsigned int i = 0; i < batch->count; i++)
		if (!heard || !inbox_put(&card->inbox, batch->frames[i], batch->lengths[i], false))
			card_count_arrival(card, heard ? RX_DROPPED_NO_BUFFER : RX_DROPPED_FILTER);
	board_unlock(uplink->board);
}

/* Returns false when the far end has gone. */
static bool
receive_batch(struct uplink *uplink)
{
	struct pollfd source = {.fd = uplink->fd, .events = POLLIN};
	struct batch *batch = &uplink->in;
	ssize_t length = 0;
	int error = 0;

	poll(&source, 1, -1);
	for (batch->count = 0; batch->count < BATCH; batch->count++) {
		uint8_t *frame = batch->frames[batch->count];

		if (is_socket(uplink))
			length = recv(uplink->fd, frame, FRAME_MAX + 1, MSG_DONTWAIT);
		else
			length = read(uplink->fd, frame, FRAME_MAX + 1);
		if (length < 0)
			error = errno;
		if (length <= 1)
			break;
		batch->lengths[batch->count] = MIN(length, FRAME_MAX + 1);
	}
	deliver(uplink);
	if (length == 1)
		see_light(uplink, batch->frames[batch->count][0] != 0);
	/* ECONNRESET comes once, ahead of what the far end sent before it closed. */
	return length > 0 || error == EAGAIN || error == EINTR || error == ECONNRESET;
}

static bool
await_far_end(struct uplink *uplink)
{
	int fd = accept4(uplink->listener, NULL, NULL, SOCK_CLOEXEC);

	pthread_mutex_lock(&uplink->lock);
	stop_listening(uplink);
	uplink->fd = fd;
	pthread_mutex_unlock(&uplink->lock);
	sem_post(&uplink->card->outbox_filled);
	return fd >= 0;
}

static void *
receive_all(void *argument)
{
	struct uplink *uplink = argument;
	struct message why;
	int ret = 0;

	while (ret == 0 && (uplink->fd >= 0 || await_far_end(uplink))) {
		while (receive_batch(uplink))
			continue;
		see_light(uplink, false);
		if (!is_socket(uplink))
			return NULL;
		pthread_mutex_lock(&uplink->lock);
		close(uplink->fd);
		ret = connect_or_listen(uplink, &why);
		pthread_mutex_unlock(&uplink->lock);
	}
	report("%s: the link stays down: %s", uplink->card->spec.name,
	       ret < 0 ? why.text : strerror(errno));
	return NULL;
}

/* Returns whether there may be more. Needs the uplink's lock. */
static bool
send_batch(struct uplink *uplink)
{
	struct batch *batch = &uplink->out;
	struct card *card = uplink->card;
	const struct inbox_frame *frame;
	unsigned int lost = 0;
	uint8_t light;

	board_lock(uplink->board);
	for (batch->count = 0; batch->count < BATCH && (frame = inbox_peek(&card->outbox)) != NULL;
	     batch->count++) {
		batch->lengths[batch->count] = frame->length;
		memcpy(batch->frames[batch->count], frame->data, frame->length);
		inbox_pop(&card->outbox, frame, true);
	}
	light = !faults_darken_port(&card->faults) && !card->interface_down;
	board_unlock(uplink->board);
	/* Light comes on before the frames that it carries, and goes off after them. */
	if (is_socket(uplink) && light != uplink->light_told && (light || batch->count == 0) &&
	    write(uplink->fd, &light, sizeof(light)) > 0)
		uplink->light_told = light;
	for (unsigned int i = 0; i < batch->count; i++)
		lost += write(uplink->fd, batch->frames[i], batch->lengths[i]) < 0;
	if (lost != 0) {
		board_lock(uplink->board);
		card->counters[TX_LOST] += lost;
		board_unlock(uplink->board);
	}
	return batch->count != 0;
}

static void *
send_all(void *argument)
{
	struct uplink *uplink = argument;

	for (;;) {
		uint64_t end = time_ns(CLOCK_MONOTONIC) + LIGHT_PERIOD_NS;
		struct timespec until = to_timespec(end);

		pthread_mutex_lock(&uplink->lock);
		while (send_batch(uplink))
			continue;
		pthread_mutex_unlock(&uplink->lock);
		sem_clockwait(&uplink->card->outbox_filled, CLOCK_MONOTONIC, &until);
	}
	return NULL;
}

int
uplinks_attach_taps(struct board *board, struct message *why)
{
	for (struct card *card = board->cards; card < board->cards + board->card_count; card++) {
		struct uplink *uplink;

		if (card->uplink.kind == UPLINK_NONE)
			continue;
		uplink = calloc(1, sizeof(*uplink));
		if (uplink == NULL)
			return explain(why, "no memory for a cable");
		uplinks[uplink_count++] = uplink;
		uplink->board = board;
		uplink->card = card;
		uplink->fd = -1;
		uplink->listener = -1;
		pthread_mutex_init(&uplink->lock, NULL);
		sem_init(&card->outbox_filled, 1, 0);
		card->far_end_dark = is_socket(uplink);
		if (uplink_needs_new_tap(card) || is_socket(uplink))
			continue;
		if (open_tap(uplink, why) < 0)
			return -EINVAL;
	}
	return 0;
}

bool
uplink_needs_new_tap(const struct card *card)
{
	return card->uplink.kind == UPLINK_TAP && if_nametoindex(card->uplink.name) == 0;
}

int
uplinks_open(struct message *why)
{
	for (unsigned int i = 0; i < uplink_count; i++) {
		struct uplink *uplink = uplinks[i];
		int ret;

		if (uplink->fd >= 0)
			continue;
		if (is_socket(uplink))
			ret = connect_or_listen(uplink, why);
		else
			ret = create_tap(uplink, why);
		if (ret < 0)
			return ret;
	}
	return 0;
}

void
uplinks_start(void)
{
	pthread_t thread;

	for (unsigned int i = 0; i < uplink_count; i++) {
		if (pthread_create(&thread, NULL, receive_all, uplinks[i]) == 0 &&
		    pthread_create(&thread, NULL, send_all, uplinks[i]) == 0)
			continue;
		report("%s: cannot start a thread for its cable; raise `ulimit -u`",
		       uplinks[i]->card->spec.name);
		uplinks[i]->board->output_lost = true;
	}
}

/* Succeeds once all is sent. It then keeps the lock, which stops the threads for good. */
static bool
try_to_stop(struct uplink *uplink)
{
	bool sent;

	if (pthread_mutex_trylock(&uplink->lock) != 0)
		return false;
	board_lock(uplink->board);
	sent = inbox_used(&uplink->card->outbox) == 0;
	board_unlock(uplink->board);
	if (!sent) {
		pthread_mutex_unlock(&uplink->lock);
		return false;
	}
	stop_listening(uplink);
	return true;
}

static void
stop(struct uplink *uplink)
{
	/* A far end that was suspended must not keep this run from ending. */
	uint64_t deadline = time_ns(CLOCK_MONOTONIC) + STOP_PATIENCE_NS;

	while (time_ns(CLOCK_MONOTONIC) < deadline) {
		if (try_to_stop(uplink))
			return;
		sleep_ns(RETRY_NS);
	}
	report("%s: the far end of its cable took no frames; the last ones are lost",
	       uplink->card->spec.name);
}

void
uplinks_stop(void)
{
	for (unsigned int i = 0; i < uplink_count; i++)
		stop(uplinks[i]);
}
