/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The port's thread: it learns from the mailboxes, ages the tables and keeps the port in its
 * group. All that can block happens here. A burst may not wake it, so it looks at every tick.
 */

#include "ud_link.h"

#define TICK_NS 5000000
#define CHORES_MS 250
/* A device reads an address handle when it sends, a little after the burst that named it. */
#define GRACE_MS 1000
#define MAX_JOIN_PAUSE_MS 32000
#define FIRST_MULTICAST_LID 0xc000
#define IS_ORDINARY_QP(qp) ((qp) >= 2 && (qp) < VERBS_UD_GROUP_QP)
#define IS_IN_USE(ud, index) ((ud)->notes[index].taken && (ud)->notes[index].retired_at == 0)
#define TAG_OF(origin) rte_be_to_cpu_32((rte_be32_t)(origin))
#define NOW_MS() (rte_get_timer_cycles() / (rte_get_timer_hz() / MS_PER_S) + 1)

int
verbs_ud_make_station(struct verbs_port *port, size_t index, struct ibv_ah_attr *attributes,
		      uint32_t qp)
{
	struct verbs_ud *ud = VERBS_UD(port);
	struct verbs_ud_station *station = &ud->segment->stations[index];

	station->ah = ibv_create_ah(port->pd, attributes);
	if (station->ah == NULL)
		return verbs_errno();
	if (port->rings->map_address != NULL)
		port->rings->map_address(station->ah, &station->vector);
	station->queue_count = 1;
	station->qps[0] = qp;
	ud->notes[index] = (struct verbs_ud_notes){.taken = true};
	return 0;
}

void
verbs_ud_retire(struct verbs_ud *ud, size_t index)
{
	if (!IS_IN_USE(ud, index))
		return;
	for (size_t place = 0; index >= VERBS_UD_FIRST_PEER && place < VERBS_UD_MACS; place++) {
		if ((uint16_t)ud->segment->macs[place] == index)
			VERBS_WRITE(ud->segment->macs[place], 0);
	}
	ud->notes[index].retired_at = NOW_MS();
}

static void
free_retired(struct verbs_ud *ud, uint64_t now)
{
	uint64_t horizon = now;

	for (size_t i = 0; i < VERBS_UD_MAX_QUEUES; i++) {
		uint64_t since = VERBS_READ(ud->segment->sending[i].since);

		horizon = since != 0 ? RTE_MIN(horizon, since) : horizon;
	}
	for (size_t i = 0; i < VERBS_UD_STATIONS; i++) {
		if (ud->notes[i].retired_at == 0 || ud->notes[i].retired_at + GRACE_MS > horizon)
			continue;
		VERBS_DESTROY(ibv_destroy_ah, ud->segment->stations[i].ah);
		ud->notes[i] = (struct verbs_ud_notes){0};
	}
}

static size_t
find_station(const struct verbs_ud *ud, uint64_t origin)
{
	for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_STATIONS; i++) {
		if (IS_IN_USE(ud, i) && ud->segment->stations[i].origin == origin)
			return i;
	}
	return 0;
}

/* The way back, in the form in which the datagram came. False if it is not that of one port. */
static bool
find_path(const struct verbs_ud *ud, const struct verbs_ud_mailbox *sender,
	  struct ibv_ah_attr *path)
{
	uint32_t address = sender->origin >> 32;

	*path = ud->membership.group;
	if (ud->segment->ipv4_at != 0) {
		path->grh.dgid = (union ibv_gid){.raw = {[10] = 0xff, 0xff}};
		memcpy(&path->grh.dgid.raw[12], &address, sizeof(address));
		return address != 0 && ntohl(address) < INADDR_UNSPEC_GROUP;
	}
	path->dlid = address;
	path->is_global = sender->global;
	path->grh.dgid = sender->gid;
	return address != 0 && address < FIRST_MULTICAST_LID &&
	       (!sender->global || sender->gid.raw[0] != 0xff);
}

static void
tell(struct verbs_port *port, size_t index, enum verbs_ud_notice_kind kind)
{
	VERBS_LOCK(&port->lock);
	verbs_ud_tell(port, &VERBS_UD(port)->segment->stations[index], kind);
}

static void
ask_for_queues(struct verbs_port *port, const struct verbs_ud *ud, size_t index)
{
	const struct verbs_ud_station *station = &ud->segment->stations[index];

	if (IS_IN_USE(ud, index) && !ud->notes[index].listed && station->ah != NULL &&
	    (TAG_OF(station->origin) & VERBS_UD_SEVERAL) != 0)
		tell(port, index, VERBS_UD_ASK);
}

/* A sender that cannot be reached gets a station too, so that it is not tried at every frame. */
static size_t
add_station(struct verbs_port *port, struct verbs_ud *ud, const struct verbs_ud_mailbox *sender)
{
	uint32_t qp = TAG_OF(sender->origin) & VERBS_UD_QP_MASK;
	size_t index = VERBS_UD_FIRST_PEER;
	struct ibv_ah_attr path;
	int error;

	while (index < VERBS_UD_STATIONS && ud->notes[index].taken)
		index++;
	if (index == VERBS_UD_STATIONS || !IS_ORDINARY_QP(qp) || !find_path(ud, sender, &path))
		return 0;
	ud->segment->stations[index].origin = sender->origin;
	error = verbs_ud_make_station(port, index, &path, qp);
	ud->notes[index].taken = true;
	if (error != 0)
		VERBS_LOG(port, device, INFO, "no way to a sender (%s); its frames go to the group",
			  strerror(error));
	ask_for_queues(port, ud, index);
	return index;
}

/* An address that finds no place stays unknown, and its frames go to the group. */
static void
learn(struct verbs_port *port, struct verbs_ud *ud, const struct verbs_ud_mailbox *sender)
{
	size_t place = VERBS_UD_BUCKET(sender->mac), end = place + VERBS_UD_WAYS, index;
	struct verbs_ud_segment *segment = ud->segment;

	if (verbs_ud_find(segment, sender->mac, &place) == 0) {
		while (place < end && segment->macs[place] != 0)
			place++;
	}
	if (place == end)
		return;
	index = find_station(ud, sender->origin) ?: add_station(port, ud, sender);
	VERBS_WRITE(segment->lives[place], VERBS_UD_LIVES);
	VERBS_WRITE(segment->macs[place],
		    index != 0 && segment->stations[index].ah != NULL ? sender->mac | index : 0);
}

/* A station's numbers never change: with new ones it has another epoch, and so origin. */
static void
take_queues(struct verbs_ud *ud, size_t index, const struct verbs_ud_notice *notice)
{
	struct verbs_ud_station *station = &ud->segment->stations[index];

	if (index == 0 || ud->notes[index].listed || notice->count == 0)
		return;
	for (size_t i = 1; i < notice->count; i++) {
		station->qps[i] = rte_be_to_cpu_32(notice->qps[i]);
		if (!IS_ORDINARY_QP(station->qps[i]))
			return;
	}
	VERBS_WRITE(station->queue_count, notice->count);
	ud->notes[index].listed = true;
}

/* Returns whether the port was asked for its queues. Unknown kinds are left to later versions. */
static bool
heed(struct verbs_ud *ud, const struct verbs_ud_notice *notice, uint64_t origin)
{
	if (notice->kind == VERBS_UD_QUEUES)
		take_queues(ud, find_station(ud, origin), notice);
	for (size_t i = VERBS_UD_FIRST_PEER;
	     notice->kind == VERBS_UD_HELLO && i < VERBS_UD_STATIONS; i++) {
		if (ud->segment->stations[i].origin >> 32 == origin >> 32)
			verbs_ud_retire(ud, i);
	}
	return notice->kind == VERBS_UD_ASK;
}

static void
read_mail(struct verbs_port *port, struct verbs_ud *ud)
{
	struct verbs_ud_mailbox *notices = ud->segment->notices, *senders = ud->segment->senders;
	bool asked = false;

	/* Notices first, or a HELLO would undo what the frames behind it have taught. */
	for (size_t i = 0; i < VERBS_UD_MAILBOXES; i++) {
		if (VERBS_READ(notices[i].state) != VERBS_UD_FULL)
			continue;
		asked |= heed(ud, &notices[i].notice, notices[i].origin);
		VERBS_WRITE(notices[i].state, VERBS_UD_EMPTY);
	}
	if (asked)
		tell(port, ud->segment->group, VERBS_UD_QUEUES);
	for (size_t i = 0; i < VERBS_UD_MAILBOXES && VERBS_READ(ud->thread_runs); i++) {
		if (VERBS_READ(senders[i].state) != VERBS_UD_FULL)
			continue;
		learn(port, ud, &senders[i]);
		VERBS_WRITE(senders[i].state, VERBS_UD_EMPTY);
	}
}

static void
age(struct verbs_ud *ud)
{
	struct verbs_ud_segment *segment = ud->segment;
	bool heard[VERBS_UD_STATIONS] = {false};

	for (size_t place = 0; place < VERBS_UD_MACS; place++) {
		if (segment->macs[place] != 0 &&
		    __atomic_sub_fetch(&segment->lives[place], 1, __ATOMIC_RELAXED) == 0)
			VERBS_WRITE(segment->macs[place], 0);
		heard[(uint16_t)segment->macs[place]] = true;
	}
	for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_STATIONS; i++) {
		if (!heard[i])
			verbs_ud_retire(ud, i);
	}
}

/* Whether the port is to join its group anew, and can. */
static bool
must_rejoin(struct verbs_port *port, struct verbs_ud *ud)
{
	int mtu = verbs_netdev_mtu(port->shared->location.interface);
	bool dropped = ud->membership.channel == NULL || verbs_ud_has_event(&ud->membership, 0);

	VERBS_LOCK(&port->lock);
	/* No event tells of a new interface MTU, which the fabric's follows on RoCE. */
	if (mtu != ud->interface_mtu)
		verbs_link_refresh(port);
	ud->interface_mtu = mtu;
	ud->astray |= dropped || port->readdressed;
	port->readdressed = false;
	return ud->astray && ud->link_up && !verbs_port_removed(port);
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

static verbs_thread_result_t
serve(void *argument)
{
	struct verbs_port *port = argument;
	struct verbs_ud *ud = VERBS_UD(port);
	uint64_t join_pause = CHORES_MS, join_at = 0, chores_at = NOW_MS(), aged_at = chores_at;

	while (wait_for_tick(ud)) {
		uint64_t now = NOW_MS();

		VERBS_WRITE(ud->segment->now, now);
		read_mail(port, ud);
		if (ud->segment->learning && now - aged_at >= port->shared->args.age_ms / 2) {
			aged_at = now;
			age(ud);
		}
		if (now - chores_at < CHORES_MS)
			continue;
		chores_at = now;
		free_retired(ud, now);
		for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_STATIONS; i++)
			ask_for_queues(port, ud, i);
		if (must_rejoin(port, ud) && now >= join_at) {
			ud->astray = verbs_ud_join(port, false) != 0;
			join_pause =
				ud->astray ? RTE_MIN(2 * join_pause, MAX_JOIN_PAUSE_MS) : CHORES_MS;
			join_at = now + join_pause;
		}
	}
	return 0;
}

int
verbs_ud_start_thread(struct verbs_port *port)
{
	struct verbs_ud *ud = VERBS_UD(port);
	int ret;

	ud->segment->now = NOW_MS();
	ud->interface_mtu = verbs_netdev_mtu(port->shared->location.interface);
	ud->thread_runs = true;
	sem_init(&ud->closing, 0, 0);
	ret = VERBS_THREAD_CREATE(&ud->thread, "verbs-ud", serve, port);
	VERBS_WRITE(ud->thread_runs, ret == 0);
	return VERBS_TRY(port, device, "start a thread", ret);
}

void
verbs_ud_stop_thread(struct verbs_port *port)
{
	struct verbs_ud *ud = VERBS_UD(port);

	if (!ud->thread_runs)
		return;
	VERBS_WRITE(ud->thread_runs, false);
	sem_post(&ud->closing);
	rte_thread_join(ud->thread, NULL);
	sem_destroy(&ud->closing);
}
