/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The board is the memory that the launcher, `ctl` and every process of the command share:
 * the cards with their settings, faults and counters. Verbs objects point into a program's
 * memory, so they live in the process that made them (device/device.h).
 */

#ifndef SIM_COMMON_BOARD_H
#define SIM_COMMON_BOARD_H

#include <net/ethernet.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/types.h>

#include "common/clock.h"
#include "common/fault.h"
#include "common/inbox.h"
#include "common/physical.h"
#include "common/spec.h"

#define BOARD_VARIABLE "VERBS_SIM_BOARD"
#define BOARD_FILE "board"
#define SYSFS_FOLDER "sys"
#define CARDS_MAX 32
#define BOND_MEMBERS 2
#define NO_CABLE (-1)
#define CAPTURE_SNAP_LENGTH 65535

/* The numbers that Linux gives /dev/infiniband/uverbsN. */
#define UVERBS_MAJOR 231
#define UVERBS_FIRST_MINOR 192
/* The N of the first card's /dev/ptpN, which leaves the lower ones to the host's own clocks. */
#define PTP_FIRST_INDEX 64
#define PTP_ADJUSTMENT_MAX_PPB 50000000

/* A cable that leaves the run. The launcher carries its frames (launcher/uplink.c). */
struct uplink_spec {
	enum {
		UPLINK_NONE,
		UPLINK_TAP,
		UPLINK_SOCKET,
	} kind;
	char name[108];
};

struct card {
	struct nic_spec spec;
	uint8_t mac[ETH_ALEN];
	uint8_t guid[8];
	uint8_t image_guid[8]; /* the same for all functions of one card */
	unsigned int index;    /* on the board */
	/*
	 * The kernel interface whose state the port follows, which for a bond is the bond's; and
	 * the veth peer that gives it a carrier. Empty without pci=.
	 */
	char interface[16];
	char carrier[16];
	char members[BOND_MEMBERS][16]; /* of the bond */
	char netvsc[16];		/* the master of a VF on Hyper-V */
	char ipoib[16];			/* stands for IPoIB's interface, only to hold an address */
	int interface_index;		/* 0 without one */
	int member_indices[BOND_MEMBERS];
	bool carrier_lost;
	uint32_t carrier_restarts; /* those of the link that the interface has shown */
	ino_t counter_inode;	   /* of hw_counters/out_of_buffer */
	int cable;		   /* the card at the other end */

	struct physical_port physical;
	struct uplink_spec uplink;
	bool far_end_dark; /* of the uplink */
	bool interface_down;
	unsigned int switch_number; /* shared by the cards on one switch; 0 for none */

	struct faults faults;
	uint32_t changes;      /* of faults and settings */
	uint32_t changes_seen; /* by the receiver */
	pid_t receiver;	       /* the process that takes this card's frames, or 0 */
	bool steered;	       /* has had a rule since the receiver opened it */
	bool destroy_failed;   /* by a fault, after which objects outlive their turn */

	uint64_t counters[COUNTER_COUNT];
	uint32_t drops_counted_apart; /* for want of a buffer, by queues outside the port's set */

	struct card_clock clock;
	uint32_t undestroyed[OBJECT_TYPE_COUNT];
	struct inbox inbox;
	struct inbox outbox; /* for the uplink */
	sem_t outbox_filled;
};

struct board {
	uint64_t layout;
	pthread_mutex_t lock;
	unsigned int waiters;
	cpu_set_t cpus;
	uint64_t started_ns;
	uint64_t started_real_ns; /* the host's time then */
	char directory[160];
	dev_t sysfs_device;
	uint64_t queue_numbers_given;
	uint32_t violations;
	bool output_lost;
	unsigned int card_count;
	struct card cards[CARDS_MAX];
};

/* Sizes the empty file and sets a board up in it. NULL with errno on failure. */
struct board *board_create(int fd);

/* Maps a board that exists. NULL with errno on failure. */
struct board *board_map(int fd);

/* One lock guards the board, and each process's objects with it. */
void board_lock(struct board *board);
void board_unlock(struct board *board);

/* Whether someone waits for the lock, whom a busy holder should let in. */
bool board_is_wanted(const struct board *board);

/* The card's index, or a failure that lists the names. */
int board_find(const struct board *board, const char *name, struct message *why);

/* Whether a cable or a switch takes the first card's frames to the second. */
static inline bool
cards_are_joined(const struct board *board, const struct card *from, const struct card *to)
{
	return from->cable == to - board->cards ||
	       (from->switch_number != 0 && from->switch_number == to->switch_number && from != to);
}

/* The host's time at a reading of CLOCK_MONOTONIC. It takes no step while the simulator runs. */
static inline uint64_t
board_host_time(const struct board *board, uint64_t now_ns)
{
	return board->started_real_ns + (now_ns - board->started_ns);
}

/* Brings the card's clock in line with its settings. It must come before any use of the clock. */
void card_update_clock(const struct board *board, struct card *card, uint64_t now_ns);

/* By how many nanoseconds the time of the card's PTP device is ahead of the host's. */
int64_t card_clock_error(const struct board *board, struct card *card);

/* The N of its /dev/ptpN, or -1. */
static inline int
card_ptp_index(const struct card *card)
{
	if (card->spec.other_driver[0] != '\0' || !settings_have(&card->spec.settings, CAP_PTP))
		return -1;
	return PTP_FIRST_INDEX + (int)card->index;
}

bool card_has_receiver(const struct card *card);

/* Empties the inbox of a card whose frames nobody takes. */
void card_drop_waiting(struct card *card);

/* settings_apply() for a card that is in use. */
int card_apply_settings(struct card *card, const char *text, struct message *why);

static inline uint32_t
card_port_drops(const struct card *card)
{
	return (uint32_t)card->counters[RX_DROPPED_NO_BUFFER] - card->drops_counted_apart;
}

static inline uint32_t
card_out_of_buffer(const struct card *card)
{
	return card_port_drops(card) + card->spec.settings.out_of_buffer;
}

/* Counts a frame that came in on the wire: as RX_DELIVERED, or under the cause of its drop. */
static inline void
card_count_arrival(struct card *card, enum counter outcome)
{
	card->counters[RX_OFFERED]++;
	card->counters[outcome]++;
	if (outcome != RX_DELIVERED)
		card->counters[RX_DROPPED]++;
}

#endif
