/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_cycles.h>

#include "device/destroy.h"
#include "device/log.h"
#include "ud/control.h"
#include "ud/peers.h"

/* A device reads an address handle when it sends, a little after the burst that named it. */
#define GRACE_MS 1000
#define FIRST_MULTICAST_LID 0xc000
#define FIRST_ORDINARY_QP 2
#define MULTICAST_GID_PREFIX 0xff

uint64_t
verbs_ud_now_ms(void)
{
	return rte_get_timer_cycles() / (rte_get_timer_hz() / MS_PER_S) + 1;
}

static bool
is_ordinary_qp(uint32_t qp)
{
	return qp >= FIRST_ORDINARY_QP && qp < VERBS_UD_GROUP_QP;
}

static bool
is_in_use(const struct verbs_ud *ud, size_t index)
{
	return ud->peer_states[index].taken && ud->peer_states[index].retired_at == 0;
}

/* 0 where the place is free. */
static size_t
peer_at(const struct verbs_ud_tables *tables, size_t place)
{
	return (uint16_t)verbs_ud_mac_entry(tables, place);
}

static void
set_mac_entry(struct verbs_ud_tables *tables, size_t place, uint64_t entry)
{
	rte_atomic_store_explicit(&tables->macs[place], entry, rte_memory_order_release);
}

static void
set_queue_count(struct verbs_ud_peer *peer, uint32_t count)
{
	rte_atomic_store_explicit(&peer->queue_count, count, rte_memory_order_release);
}

int
verbs_ud_make_peer(struct verbs_port *port, size_t index, struct ibv_ah_attr *path, uint32_t qp)
{
	const struct verbs_device *device = port->device;
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_peer *peer = &ud->tables->peers[index];

	peer->ah = ibv_create_ah(device->pd, path);
	if (peer->ah == NULL)
		return verbs_errno();
	if (device->ops->map_ah != NULL) {
		device->ops->map_ah(peer->ah, &peer->vector);
		/* libmlx5 leaves the Q_Key and the QP to the sender. */
		peer->vector.key.qkey.qkey = RTE_BE32(VERBS_UD_QKEY);
	}
	peer->qps[0] = qp;
	set_queue_count(peer, 1);
	ud->peer_states[index] = (struct verbs_ud_peer_state){.taken = true};
	return 0;
}

static void
forget_addresses_of(struct verbs_ud_tables *tables, size_t index)
{
	for (size_t place = 0; place < VERBS_UD_MACS; place++) {
		if (peer_at(tables, place) == index)
			set_mac_entry(tables, place, 0);
	}
}

void
verbs_ud_retire_peer(struct verbs_ud *ud, size_t index)
{
	if (!is_in_use(ud, index))
		return;
	if (index >= VERBS_UD_FIRST_PEER)
		forget_addresses_of(ud->tables, index);
	ud->peer_states[index].retired_at = verbs_ud_now_ms();
}

/* When the oldest Tx burst that is under way began, or else now. */
static uint64_t
oldest_burst(const struct verbs_ud_tables *tables, uint64_t now_ms)
{
	uint64_t oldest = now_ms;

	for (size_t i = 0; i < VERBS_UD_MAX_QUEUES; i++) {
		const uint64_t began = rte_atomic_load_explicit(&tables->tx_clocks[i].burst_began,
								rte_memory_order_acquire);

		if (began != 0)
			oldest = RTE_MIN(oldest, began);
	}
	return oldest;
}

void
verbs_ud_free_retired_peers(struct verbs_ud *ud, uint64_t now_ms)
{
	const uint64_t horizon = oldest_burst(ud->tables, now_ms);

	for (size_t i = 0; i < VERBS_UD_PEERS; i++) {
		struct verbs_ud_peer_state *state = &ud->peer_states[i];

		if (state->retired_at == 0 || state->retired_at + GRACE_MS > horizon)
			continue;
		verbs_destroy_ah(&ud->tables->peers[i].ah);
		/* If the kernel has refused, the next round tries again. */
		if (ud->tables->peers[i].ah == NULL)
			memset(state, 0, sizeof(*state));
	}
}

/* 0 if no peer has this origin. */
static size_t
find_peer(const struct verbs_ud *ud, uint64_t origin)
{
	for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_PEERS; i++) {
		if (is_in_use(ud, i) && ud->tables->peers[i].origin == origin)
			return i;
	}
	return 0;
}

/* 0 if the table is full. */
static size_t
find_free_entry(const struct verbs_ud *ud)
{
	for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_PEERS; i++) {
		if (!ud->peer_states[i].taken)
			return i;
	}
	return 0;
}

/* The way back, in the form in which the datagram came. False if it is not that of one port. */
static bool
find_path(const struct verbs_ud *ud, const struct verbs_ud_mailbox *sender,
	  struct ibv_ah_attr *path)
{
	const uint32_t address = verbs_ud_address_of(sender->origin);

	if (address == 0)
		return false;
	*path = ud->membership.group;
	if (ud->tables->ipv4_at != 0) {
		path->grh.dgid = (union ibv_gid){.raw = {[10] = 0xff, [11] = 0xff}};
		memcpy(&path->grh.dgid.raw[12], &address, sizeof(address));
		return ntohl(address) < INADDR_UNSPEC_GROUP;
	}

	path->dlid = address;
	path->is_global = sender->global;
	path->grh.dgid = sender->gid;
	if (sender->global && sender->gid.raw[0] == MULTICAST_GID_PREFIX)
		return false;
	return address < FIRST_MULTICAST_LID;
}

static void
send_message(struct verbs_port *port, size_t index, enum verbs_ud_message_kind kind)
{
	pthread_mutex_lock(&port->lock);
	verbs_ud_send_message(port, &verbs_ud_of(port)->tables->peers[index], kind);
	pthread_mutex_unlock(&port->lock);
}

static void
ask_peer_for_queues(struct verbs_port *port, size_t index)
{
	const struct verbs_ud *ud = verbs_ud_of(port);
	const struct verbs_ud_peer *peer = &ud->tables->peers[index];

	if (!is_in_use(ud, index) || ud->peer_states[index].queues_known || peer->ah == NULL)
		return;
	if ((verbs_ud_tag_of(peer->origin) & VERBS_UD_SEVERAL) != 0)
		send_message(port, index, VERBS_UD_ASK);
}

void
verbs_ud_ask_for_queues(struct verbs_port *port)
{
	for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_PEERS; i++)
		ask_peer_for_queues(port, i);
}

/* Returns the new peer's index, or 0. */
static size_t
add_peer(struct verbs_port *port, const struct verbs_ud_mailbox *sender)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	const uint32_t qp = verbs_ud_tag_of(sender->origin) & VERBS_UD_QP_MASK;
	const size_t index = find_free_entry(ud);
	struct ibv_ah_attr path;
	int ret;

	if (index == 0 || !is_ordinary_qp(qp) || !find_path(ud, sender, &path))
		return 0;
	ud->tables->peers[index].origin = sender->origin;
	ret = verbs_ud_make_peer(port, index, &path, qp);
	if (ret != 0) {
		/* It keeps the entry, so that it is not tried again at every frame. */
		ud->peer_states[index].taken = true;
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_INFO, port->name,
			  "no way to a sender (%s); its frames go to the group", strerror(-ret));
	}
	ask_peer_for_queues(port, index);
	return index;
}

/* Where the address is in the table, or could be. False if its bucket is full. */
static bool
find_place(const struct verbs_ud_tables *tables, uint64_t mac, size_t *place)
{
	const size_t first = verbs_ud_bucket(mac) * VERBS_UD_WAYS;

	if (verbs_ud_find(tables, mac, place) != 0)
		return true;
	for (*place = first; *place < first + VERBS_UD_WAYS; (*place)++) {
		if (verbs_ud_mac_entry(tables, *place) == 0)
			return true;
	}
	return false;
}

/* An address that finds no place stays unknown, and its frames go to the group. */
static void
learn(struct verbs_port *port, const struct verbs_ud_mailbox *sender)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	struct verbs_ud_tables *tables = ud->tables;
	size_t place;
	size_t index;

	if (!find_place(tables, sender->mac, &place))
		return;
	index = find_peer(ud, sender->origin);
	if (index == 0)
		index = add_peer(port, sender);
	verbs_ud_refresh_mac(tables, place);
	if (index != 0 && tables->peers[index].ah != NULL)
		set_mac_entry(tables, place, sender->mac | index);
	else
		set_mac_entry(tables, place, 0);
}

/* A peer's numbers never change: with new ones it has another epoch, and so another origin. */
static void
take_queues(struct verbs_ud *ud, uint64_t origin, const struct verbs_ud_message *message)
{
	const size_t index = find_peer(ud, origin);
	struct verbs_ud_peer *peer = &ud->tables->peers[index];

	if (index == 0 || ud->peer_states[index].queues_known || message->count == 0)
		return;
	for (size_t i = 1; i < message->count; i++) {
		peer->qps[i] = rte_be_to_cpu_32(message->qps[i]);
		if (!is_ordinary_qp(peer->qps[i]))
			return;
	}
	set_queue_count(peer, message->count);
	ud->peer_states[index].queues_known = true;
}

static void
retire_peers_at(struct verbs_ud *ud, uint32_t address)
{
	for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_PEERS; i++) {
		if (verbs_ud_address_of(ud->tables->peers[i].origin) == address)
			verbs_ud_retire_peer(ud, i);
	}
}

static void
read_messages(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);
	bool asked = false;

	for (size_t i = 0; i < VERBS_UD_MAILBOXES; i++) {
		struct verbs_ud_mailbox *mailbox = &ud->tables->messages[i];

		if (verbs_ud_mailbox_state(mailbox) != VERBS_UD_FULL)
			continue;
		switch (mailbox->message.kind) {
		case VERBS_UD_HELLO:
			retire_peers_at(ud, verbs_ud_address_of(mailbox->origin));
			break;
		case VERBS_UD_ASK:
			asked = true;
			break;
		case VERBS_UD_QUEUES:
			take_queues(ud, mailbox->origin, &mailbox->message);
			break;
		default:
			/* Left to later versions. */
			break;
		}
		verbs_ud_mailbox_mark(mailbox, VERBS_UD_EMPTY);
	}
	if (asked)
		send_message(port, verbs_ud_group_index(ud->tables), VERBS_UD_QUEUES);
}

void
verbs_ud_read_mailboxes(struct verbs_port *port)
{
	struct verbs_ud *ud = verbs_ud_of(port);

	/* Messages first, or a HELLO would undo what the frames behind it have taught. */
	read_messages(port);
	for (size_t i = 0; i < VERBS_UD_MAILBOXES; i++) {
		struct verbs_ud_mailbox *mailbox = &ud->tables->senders[i];

		/* Each sender may take a second, and a close is not to wait for them all. */
		if (!rte_atomic_load_explicit(&ud->thread_runs, rte_memory_order_relaxed))
			return;
		if (verbs_ud_mailbox_state(mailbox) != VERBS_UD_FULL)
			continue;
		learn(port, mailbox);
		verbs_ud_mailbox_mark(mailbox, VERBS_UD_EMPTY);
	}
}

void
verbs_ud_age_addresses(struct verbs_ud *ud)
{
	struct verbs_ud_tables *tables = ud->tables;
	bool has_address[VERBS_UD_PEERS] = {false};

	for (size_t place = 0; place < VERBS_UD_MACS; place++) {
		uint8_t lives_before;

		if (verbs_ud_mac_entry(tables, place) == 0)
			continue;
		lives_before = rte_atomic_fetch_sub_explicit(&tables->lives[place], 1,
							     rte_memory_order_relaxed);
		if (lives_before == 1)
			set_mac_entry(tables, place, 0);
		else
			has_address[peer_at(tables, place)] = true;
	}
	for (size_t i = VERBS_UD_FIRST_PEER; i < VERBS_UD_PEERS; i++) {
		if (!has_address[i])
			verbs_ud_retire_peer(ud, i);
	}
}
