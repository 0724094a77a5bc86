/* SPDX-License-Identifier: BSD-3-Clause */

/* This process's view of the cards. Everything here needs device_lock(), unless it says not. */

#ifndef SIM_DEVICE_DEVICE_H
#define SIM_DEVICE_DEVICE_H

#include <sys/queue.h>

#include "common/fifo.h"
#include "common/interface.h"
#include "common/ports.h"
#include "packet/parse.h"

#define TABLE_POOL_COUNT 5

/* What `steering` and `devx` keep for each NIC. It starts as zeros with the first context. */
struct nic_steering {
	struct root_table *roots[2]; /* by direction, while it has a rule */
	uint32_t tables_in_pool[TABLE_POOL_COUNT];
	uint32_t counter_count;
	uint32_t next_number, next_counter_number; /* for firmware's objects */
	uint16_t vxlan_ports[ADDED_VXLAN_PORTS_MAX];
	uint32_t parsers_used; /* PARSE_* */
	bool told_of_parsers, told_of_loop, told_of_failed_edit;
};

struct nic {
	struct card *card;
	const struct settings *settings;
	uint64_t *counters;
	struct nic *peer; /* at the other end of the cable */

	TAILQ_HEAD(, context) contexts;

	/* The folders above keep their objects here. This one only starts the lists empty. */
	TAILQ_HEAD(, sq) send_queues;
	TAILQ_HEAD(, rq) receive_queues;
	TAILQ_HEAD(, cq) armable_cqs; /* those with a completion channel */
	TAILQ_HEAD(, qp) ud_qps;
	unsigned int self_loopback_qps;
	unsigned int hairpin_queues;
	struct nic_steering steering;

	struct interface_state interface;
	bool addresses_stale; /* the kernel does not announce changes of those */
	bool link_up;
	uint32_t link_restarts; /* of both ends, as far as our contexts have heard */
	bool representors_stale;
	bool representor_up[REPRESENTORS_MAX];

	uint64_t ticks;	       /* the clock's last reading */
	uint64_t real_ns;      /* and the real-time clock's */
	uint64_t next_sync_ns; /* of the PTP master on its wire */
	uint16_t sync_sequence;

	struct fifo sent, held;
	struct pcap_dumper *capture;
	bool capture_dirty, capture_failed;
};

struct device {
	struct board *board;
	struct nic *nics;
	unsigned int nic_count;
	unsigned int context_count; /* may be read without the lock, atomically */
	unsigned int channel_count; /* likewise */
	pid_t pid;
	int interface_socket; /* from interface_watch() */
	bool stepped;
	unsigned int hairpin_frames; /* in the buffers of all hairpin queues */
	bool has_thread;	     /* that plays the hardware; a child does not inherit it */
	uint64_t now_ns;	     /* when the lock was taken */
};

extern struct device device;

#define FOR_EACH_NIC(nic)                                                                          \
	for (struct nic * (nic) = device.nics; (nic) < device.nics + device.nic_count; (nic)++)

/* Whether the process runs under the launcher. Needs no lock. */
bool device_attach(void);

/* Takes over a board without a launcher, as a test or a fuzzer does. Needs no lock. */
bool device_attach_board(struct board *board);

void device_lock(void);

/* Publishes the clocks and writes captures out, then unlocks. */
void device_unlock(void);

/* Whether the caller holds the lock, and so is the simulator calling libc for itself. */
bool device_is_calling(void);

/* Catches up with settings, faults, cables and the kernel interfaces. */
void device_sync(void);

/* Cheap when no interface has changed. */
void device_read_interfaces(void);

/* Whether this port of the verbs device is active. */
bool nic_port_is_up(const struct nic *nic, uint32_t port);

/* The largest datagram of the port, as an enum ibv_mtu. */
unsigned int nic_active_mtu(const struct nic *nic);

/* Makes this process the one that takes the card's frames, or stops being it. */
void nic_claim(struct nic *nic);
void nic_release(struct nic *nic);

static inline unsigned int
mtu_bytes(unsigned int mtu)
{
	return 128U << mtu;
}

static inline bool
nic_has(const struct nic *nic, enum capability capability)
{
	return settings_have(nic->settings, capability);
}

/* The port at the other end of the cable, or NULL if that is not a card's. */
static inline const struct physical_port *
nic_far_port(const struct nic *nic)
{
	return nic->peer != NULL ? &nic->peer->card->physical : NULL;
}

/* The mode that the two ends agree on, or NULL. */
static inline const struct link_mode *
nic_link_mode(const struct nic *nic)
{
	return physical_link_mode(&nic->card->physical, nic_far_port(nic));
}

/* Counts one occasion for the fault. Returns it if it strikes, or else NULL. */
static inline const struct fault *
nic_fault(struct nic *nic, enum fault_kind kind)
{
	struct fault *fault = &nic->card->faults.pending[kind];

	if (!fault_strikes(fault))
		return NULL;
	nic->counters[FAULTS_FIRED]++;
	return fault;
}

/* Whether a delay keeps the next frame or WQE waiting. That one counts as one occasion. */
static inline bool
nic_delays(struct nic *nic, enum fault_kind kind)
{
	struct fault *fault = &nic->card->faults.pending[kind];

	if (fault->delay_end_ns != 0) {
		if (device.now_ns >= fault->delay_end_ns)
			fault->delay_end_ns = 0;
	} else if (nic_fault(nic, kind) != NULL) {
		fault->delay_end_ns = device.now_ns + fault->value * NS_PER_MS;
	}
	return fault->delay_end_ns != 0;
}

#endif
