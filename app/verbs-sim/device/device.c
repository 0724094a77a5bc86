/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "device/capture.h"
#include "device/clock.h"
#include "device/context.h"
#include "device/device.h"

/* What a RoCE packet adds to its payload, by Linux's count (iboe_get_mtu). */
#define ROCE_OVERHEAD 96

struct device device;

static __thread bool holding_lock __attribute__((tls_model("initial-exec")));

static void
init_nics(void)
{
	device.pid = getpid();
	device.context_count = 0;
	device.interface_socket = -1;
	device.channel_count = 0;
	device.hairpin_frames = 0;
	FOR_EACH_NIC(nic) {
		struct card *card = &device.board->cards[nic - device.nics];

		nic->card = card;
		nic->settings = &card->spec.settings;
		nic->counters = card->counters;
		nic->peer = card->cable == NO_CABLE ? NULL : &device.nics[card->cable];
		nic->interface.up = true;
		nic->interface.mtu = FRAME_MAX - FRAME_OVERHEAD;
		memcpy(nic->interface.mac, card->mac, ETH_ALEN);
		TAILQ_INIT(&nic->contexts);
		TAILQ_INIT(&nic->armable_cqs);
		TAILQ_INIT(&nic->ud_qps);
		nic->self_loopback_qps = 0;
		nic->hairpin_queues = 0;
		TAILQ_INIT(&nic->send_queues);
		TAILQ_INIT(&nic->receive_queues);
		nic->steering = (struct nic_steering){0};
	}
}

/* A child has copies of its parent's rings, which no card knows of: it starts with no objects. */
static void
start_afresh_in_child(void)
{
	FOR_EACH_NIC(nic) {
		fifo_clear(&nic->held);
		nic->capture = NULL;
		nic->capture_dirty = false;
	}
	/* The parent would miss each announcement that the child took. */
	if (device.interface_socket >= 0)
		close(device.interface_socket);
	init_nics();
	device.has_thread = false;
	holding_lock = false;
}

bool
device_attach_board(struct board *board)
{
	device.nics = calloc(board->card_count, sizeof(*device.nics));
	if (device.nics == NULL)
		return false;
	device.nic_count = board->card_count;
	device.board = board;
	init_nics();
	pthread_atfork(device_lock, device_unlock, start_afresh_in_child);
	return true;
}

static void
attach_once(void)
{
	const char *path = secure_getenv(BOARD_VARIABLE);
	struct board *board = NULL;
	int fd;

	if (path == NULL || device.board != NULL)
		return;
	fd = openat(AT_FDCWD, path, O_RDWR | O_CLOEXEC);
	if (fd >= 0)
		board = board_map(fd);
	if (board == NULL || !device_attach_board(board))
		report("cannot attach to %s: %s; run the program as the user who started "
		       "verbs-sim, and before that exits",
		       path, strerror(errno));
	if (fd >= 0)
		close(fd);
}

bool
device_attach(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, attach_once);
	return device.board != NULL;
}

void
device_lock(void)
{
	board_lock(device.board);
	holding_lock = true;
	device.now_ns = time_ns(CLOCK_MONOTONIC);
	FOR_EACH_NIC(nic)
		clock_advance(nic);
}

void
device_unlock(void)
{
	FOR_EACH_NIC(nic) {
		clock_publish(nic);
		capture_flush(nic);
	}
	holding_lock = false;
	board_unlock(device.board);
}

bool
device_is_calling(void)
{
	return holding_lock;
}

void
device_read_interfaces(void)
{
	bool changed = device.interface_socket >= 0 && interface_changed(device.interface_socket);

	FOR_EACH_NIC(nic) {
		if (nic->card->interface[0] == '\0')
			continue;
		if (device.interface_socket < 0) {
			device.interface_socket = interface_watch();
			changed = true;
		}
		/* An interface that was deleted or moved keeps the state that it had. */
		if (changed) {
			interface_read(nic->card->interface, &nic->interface);
			nic->representors_stale = true;
		}
		nic->addresses_stale = !changed;
	}
}

static bool
gives_light(const struct nic *nic)
{
	return nic->interface.up && !faults_darken_port(&nic->card->faults);
}

static void
announce_port(const struct nic *nic, uint32_t port, bool up)
{
	struct context *context;

	TAILQ_FOREACH(context, &nic->contexts, link)
		if (!context->removed)
			context_post_event(context, up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR,
					   port);
}

/* A representor's port follows its interface, and every context hears of it (hw/mlx5/main.c). */
static void
sync_representors(struct nic *nic)
{
	if (!nic->representors_stale)
		return;
	nic->representors_stale = false;
	for (uint32_t i = 0; i < nic->card->spec.representors; i++) {
		char name[IF_NAMESIZE];
		bool up;

		card_port_interface(nic->card, FIRST_REPRESENTOR_PORT + i, name);
		up = interface_is_running(name);
		if (up != nic->representor_up[i])
			announce_port(nic, FIRST_REPRESENTOR_PORT + i, up);
		nic->representor_up[i] = up;
	}
}

static void
show_carrier(struct card *card, bool carrier)
{
	if (card->interface[0] == '\0' || card->carrier_lost != carrier)
		return;
	card->carrier_lost = !carrier;
	if (interface_set_carrier(device.interface_socket, card, carrier) != 0)
		report("%s: cannot change the carrier of %s: %s; keep CAP_NET_ADMIN",
		       card->spec.name, card->interface, strerror(errno));
}

/* A new speed or FEC takes the link down for a moment (mlx5_toggle_port_link() in core/port.c). */
static void
sync_restarts(struct nic *nic)
{
	const struct physical_port *far = nic_far_port(nic);
	const uint32_t restarts = nic->card->physical.restarts + (far != NULL ? far->restarts : 0);

	if (restarts != nic->card->carrier_restarts)
		show_carrier(nic->card, false);
	nic->card->carrier_restarts = restarts;
	if (restarts != nic->link_restarts && nic->link_up) {
		nic->link_up = false;
		announce_port(nic, card_uplink_port(nic->card), false);
	}
	nic->link_restarts = restarts;
}

static void
sync_link(struct nic *nic)
{
	struct card *card = nic->card;
	bool carrier = !faults_darken_port(&card->faults) && !card->far_end_dark &&
		       (nic->peer == NULL || gives_light(nic->peer)) && nic_link_mode(nic) != NULL;
	bool up = carrier && nic->interface.up;

	card->interface_down = !nic->interface.up;
	show_carrier(card, carrier);
	if (up == nic->link_up)
		return;
	nic->link_up = up;
	announce_port(nic, card_uplink_port(card), up);
}

/* The device that comes back is a new one. libibverbs tells so by the time of its sysfs folder. */
static void
renew_sysfs_folder(const struct nic *nic)
{
	const struct timespec now = to_timespec(time_ns(CLOCK_REALTIME));
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/" SYSFS_FOLDER "/class/infiniband/%s",
		       device.board->directory, nic->card->spec.name);
	utimensat(AT_FDCWD, path, (struct timespec[]){now, now}, 0);
}

/* The kernel destroys every object; the program's contexts stay open, and useless. */
static void
unplug(struct nic *nic)
{
	struct context *context;

	TAILQ_FOREACH(context, &nic->contexts, link) {
		if (context->removed)
			continue;
		context->removed = true;
		renew_sysfs_folder(nic);
		context_destroy_objects(context);
		context_post_event(context, IBV_EVENT_DEVICE_FATAL, 0);
	}
}

/* The kernel tells each context, and removes nothing until it recovers the card (core/health.c). */
static void
fail_firmware(struct nic *nic)
{
	struct context *context;

	TAILQ_FOREACH(context, &nic->contexts, link) {
		if (context->removed || context->failed)
			continue;
		context->failed = true;
		context_post_event(context, IBV_EVENT_DEVICE_FATAL, 0);
	}
}

void
device_sync(void)
{
	device_read_interfaces();
	FOR_EACH_NIC(nic) {
		if (nic->card->faults.firmware_failed)
			fail_firmware(nic);
		if (nic->card->faults.unplugged)
			unplug(nic);
		sync_restarts(nic);
		sync_link(nic);
		sync_representors(nic);
		if (!nic->settings->keep_sent)
			fifo_clear(&nic->sent);
		if (nic->card->receiver == device.pid)
			nic->card->changes_seen = nic->card->changes;
	}
}

bool
nic_port_is_up(const struct nic *nic, uint32_t port)
{
	if (card_port_is_representor(nic->card, port))
		return nic->representor_up[port - FIRST_REPRESENTOR_PORT];
	return port == card_uplink_port(nic->card) && nic->link_up;
}

unsigned int
nic_active_mtu(const struct nic *nic)
{
	unsigned int mtu = IBV_MTU_4096;

	while (mtu > IBV_MTU_256 && mtu_bytes(mtu) + ROCE_OVERHEAD > nic->interface.mtu)
		mtu--;
	return mtu;
}

void
nic_claim(struct nic *nic)
{
	/* What was sent to a process that has died is not for its successor. */
	if (!card_has_receiver(nic->card))
		card_drop_waiting(nic->card);
	if (nic->card->receiver != device.pid)
		nic->card->steered = false;
	nic->card->receiver = device.pid;
}

void
nic_release(struct nic *nic)
{
	if (nic->card->receiver != device.pid)
		return;
	/* The last context has taken every receive queue with it. */
	nic->counters[RX_POSTED] = 0;
	nic->card->receiver = 0;
}
