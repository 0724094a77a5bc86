/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_cycles.h>

#include "device/log.h"
#include "device/netdev.h"
#include "ud/group.h"
#include "ud/peers.h"
#include "ud/thread.h"

#define TICK_NS 5000000
#define CHORES_MS 250
#define MAX_JOIN_PAUSE_MS 32000

/* When a join that failed is tried again, in ms. */
struct join_backoff {
	uint64_t pause;
	uint64_t next_try;
};

/* Whether the port is to join its group anew, and can. */
static bool
rejoin_is_due(struct verbs_port *port, struct verbs_ud *ud)
{
	char name[IF_NAMESIZE];
	const int mtu = verbs_netdev_mtu(verbs_port_interface(port, name));
	const uint32_t address_changes = verbs_events_address_changes(&port->device->events);
	bool due;

	if (address_changes != ud->address_changes)
		ud->must_rejoin = true;
	ud->address_changes = address_changes;
	if (ud->membership.channel == NULL || verbs_ud_has_event(&ud->membership, 0))
		ud->must_rejoin = true;

	pthread_mutex_lock(&port->lock);
	/* No event tells of a new interface MTU, which the fabric's follows on RoCE. */
	if (mtu != ud->interface_mtu && verbs_ud_read_link(port) == 0)
		ud->interface_mtu = mtu;
	due = ud->must_rejoin && ud->link_up && !verbs_port_removed(port);
	pthread_mutex_unlock(&port->lock);
	return due;
}

static void
stay_in_group(struct verbs_port *port, struct join_backoff *backoff, uint64_t now)
{
	struct verbs_ud *ud = verbs_ud_of(port);

	if (!rejoin_is_due(port, ud) || now < backoff->next_try)
		return;
	if (verbs_ud_join(port) == 0) {
		ud->must_rejoin = false;
		backoff->pause = CHORES_MS;
	} else {
		backoff->pause = RTE_MIN(2 * backoff->pause, (uint64_t)MAX_JOIN_PAUSE_MS);
	}
	backoff->next_try = now + backoff->pause;
}

/* False once the port closes. */
static bool
wait_for_tick(struct verbs_ud *ud)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += TICK_NS;
	until.tv_sec += until.tv_nsec / NS_PER_S;
	until.tv_nsec %= NS_PER_S;
	return sem_clockwait(&ud->closing, CLOCK_MONOTONIC, &until) != 0;
}

/* Returns the time, and shows it to the Tx bursts. */
static uint64_t
advance_clock(struct verbs_ud_tables *tables)
{
	const uint64_t now = verbs_ud_now_ms();

	rte_atomic_store_explicit(&tables->now_ms, now, rte_memory_order_release);
	return now;
}

static verbs_thread_result_t
serve(void *argument)
{
	struct verbs_port *port = argument;
	struct verbs_ud *ud = verbs_ud_of(port);
	struct join_backoff backoff = {.pause = CHORES_MS};
	uint64_t last_chores = verbs_ud_now_ms();
	uint64_t last_sweep = last_chores;

	while (wait_for_tick(ud)) {
		const uint64_t now = advance_clock(ud->tables);

		verbs_ud_read_mailboxes(port);
		if (ud->tables->learning && now - last_sweep >= port->shared->args.age_ms / 2) {
			last_sweep = now;
			verbs_ud_age_addresses(ud);
		}
		if (now - last_chores >= CHORES_MS) {
			last_chores = now;
			verbs_ud_free_retired_peers(ud, now);
			verbs_ud_ask_for_queues(port);
			stay_in_group(port, &backoff, now);
		}
	}
	return 0;
}

static void
set_thread_runs(struct verbs_ud *ud, bool runs)
{
	rte_atomic_store_explicit(&ud->thread_runs, runs, rte_memory_order_relaxed);
}

int
verbs_ud_start_thread(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	int ret;

	advance_clock(ud->tables);
	ud->interface_mtu = verbs_netdev_mtu(verbs_port_interface(port, (char[IF_NAMESIZE]){0}));
	sem_init(&ud->closing, 0, 0);
	set_thread_runs(ud, true);
	ret = verbs_thread_create(&ud->thread, "verbs-ud", serve, port);
	if (ret != 0) {
		set_thread_runs(ud, false);
		sem_destroy(&ud->closing);
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "start a thread", ret);
	}
	return 0;
}

void
verbs_ud_stop_thread(struct verbs_ud *ud)
{
	if (!rte_atomic_load_explicit(&ud->thread_runs, rte_memory_order_relaxed))
		return;
	set_thread_runs(ud, false);
	sem_post(&ud->closing);
	rte_thread_join(ud->thread, NULL);
	sem_destroy(&ud->closing);
}
