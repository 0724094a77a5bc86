/* SPDX-License-Identifier: BSD-3-Clause */

/* Queues stop without losing a buffer, and come back from errors that the card itself finds. */

#include <inttypes.h>

#include "checks.h"
#include "datapath/mlx5/rxq.h"
#include "obj/wq.h"
#include "queue/txq.h"

#define POISON 0x6b
#define WATCHED_BYTES 128
#define RETRY_MS 20

static void
poison(struct rte_mempool *pool __rte_unused, void *intact, void *object,
       unsigned int index __rte_unused)
{
	uint8_t *data = RTE_PTR_ADD(((struct rte_mbuf *)object)->buf_addr, RTE_PKTMBUF_HEADROOM);

	for (unsigned int i = 0; intact != NULL && i < WATCHED_BYTES; i++)
		*(bool *)intact &= data[i] == POISON;
	memset(data, POISON, WATCHED_BYTES);
}

static void
rx_stop(void)
{
	const struct shape unread = {.id = 1000};
	const struct shape refused = {.id = 2000};
	struct rte_mbuf *packet;
	bool intact = true;

	rig_open(&(struct setup){.own_pool = true});
	rig_exchange((struct shape){0}, RIG_BURST + 3);
	rig_send(unread, RIG_BURST);
	rig_settle();
	MUST(rte_eth_dev_rx_queue_stop(rig.receiver->id, 0));
	REQUIRE(rte_mempool_full(rig.rx_pool), "a stopped Rx queue keeps %u mbufs",
		rte_mempool_in_use_count(rig.rx_pool));
	check_note("%" PRIu64 " unread, %" PRIu64 " flushed, %" PRIu64 " drain timeouts",
		   rig_xstat(rig.receiver, "rx_unread"), rig_xstat(rig.receiver, "rx_flushed"),
		   rig_xstat(rig.receiver, "rx_drain_timeouts"));
	rte_mempool_obj_iter(rig.rx_pool, poison, NULL);
	rig_send(refused, RIG_BURST);
	rig_settle();
	rte_mempool_obj_iter(rig.rx_pool, poison, &intact);
	REQUIRE(observed(RESET_FREES_BUFFERS, intact),
		"the card wrote to a stopped queue's buffer");
	MUST(rte_eth_dev_rx_queue_start(rig.receiver->id, 0));
	rig_send((struct shape){0}, 1);
	packet = rig_receive(NULL);
	if (rig.receiver->queues->obj_ops[VERBS_RX] == &verbs_wq_ops)
		observed(RESET_QUEUE_DROPS, !rig_matches(packet, &refused));
	rig_require_match(packet, &(struct shape){0});
	rte_pktmbuf_free(packet);
	rig_exchange((struct shape){0}, 2 * RIG_RING);
}

static void
tx_stop(void)
{
	const unsigned int count = 2 * RIG_BURST + 5;

	/* A stop waits for sends only so long, and a busy host must not fail the check. */
	rig_open(&(struct setup){.outbound = true, .own_pool = true});
	rig.sender->shared->args.drain_us = RIG_PATIENCE_MS * 1000 / 10;
	for (unsigned int i = 0; i < 2; i++) {
		rig_send((struct shape){0}, count);
		MUST(rte_eth_dev_tx_queue_stop(rig.sender->id, 0));
		REQUIRE(rig_xstat(rig.sender, "tx_flushed") == 0,
			"a stop flushed packets that it should have sent");
		MUST(rte_eth_dev_tx_queue_start(rig.sender->id, 0));
		rig_expect_all((struct shape){0}, count);
	}
}

static void
port_restart(void)
{
	rig_open(&(struct setup){0});
	for (unsigned int i = 0; i < 3; i++) {
		rig_exchange((struct shape){0}, RIG_BURST + i);
		MUST(rte_eth_dev_stop(rig.sender->id));
		MUST(rte_eth_dev_stop(rig.receiver->id));
		REQUIRE(rte_mempool_full(rig.pool), "stopped ports keep %u mbufs",
			rte_mempool_in_use_count(rig.pool));
		MUST(rte_eth_dev_start(rig.receiver->id));
		MUST(rte_eth_dev_start(rig.sender->id));
	}
	rig_exchange((struct shape){0}, RIG_BURST);
}

static void
discard_arrivals(unsigned int ms)
{
	struct rte_mbuf *packet;

	while ((packet = rig_poll(ms, NULL)) != NULL)
		rte_pktmbuf_free(packet);
}

/* Keeps traffic going until the counter rises. */
static void
provoke(const struct verbs_port *port, const char *counter)
{
	for (unsigned int sent = 0; rig_xstat(port, counter) == 0; sent += RIG_BURST) {
		REQUIRE(sent < 4 * RIG_RING, "%s stays 0; counted: %s", counter, rig_errors());
		rig_send((struct shape){0}, RIG_BURST);
		rig_settle();
		discard_arrivals(1);
	}
}

/* After one error, and what it took with it, not a frame may be lost. */
static void
require_health(const struct verbs_port *port, const char *recoveries, uint64_t expected)
{
	char errors[512];

	rig_settle();
	discard_arrivals(RETRY_MS);
	snprintf(errors, sizeof(errors), "%s", rig_errors());
	check_note("%s", errors);
	rig_exchange((struct shape){0}, 2 * RIG_RING);
	REQUIRE(strcmp(errors, rig_errors()) == 0 && rig_xstat(port, recoveries) == expected,
		"one error should take %" PRIu64 " recoveries; counted: %s", expected,
		rig_errors());
}

static void
oversize_frame(void)
{
	struct rte_eth_stats stats = {0};
	uint64_t deadline;

	rig_open(&(struct setup){.small_buffers = true});
	rig_exchange((struct shape){0}, 1);
	rig.errors_expected = true;
	rig_send((struct shape){.length = rig.longest}, 1);

	deadline = rig_deadline(RIG_PATIENCE_MS);
	while (stats.ierrors == 0) {
		REQUIRE(rig_poll(1, NULL) == NULL, "a frame arrived in a buffer that is too short");
		REQUIRE(!rig_is_past(deadline), "a frame too long for its buffer gave no error");
		MUST(rte_eth_stats_get(rig.receiver->id, &stats));
	}
	require_health(rig.receiver, "rx_recoveries", 0);
}

/* Whether the CQEs that wait hold a session of errors. */
static bool
has_error_session(const struct verbs_cq *cq)
{
	const struct verbs_cqe *cqe;
	uint32_t index = cq->index;

	while (index - cq->index < cq->size && (cqe = verbs_cq_peek(cq, index)) != NULL) {
		if (!verbs_cqe_is_compressed(cqe))
			index++;
		else if (verbs_cqe_is_packet(cqe->op_own))
			index += RTE_MAX(rte_be_to_cpu_32(cqe->length), 1U);
		else
			return true;
	}
	return false;
}

/* The driver copes either way, so this looks at the CQ before the driver does. */
static void
compressed_errors(void)
{
	const struct verbs_mlx5_rxq *rxq;
	struct verbs_queue_obj *obj;
	struct verbs_queue *queue;
	bool lengths;
	bool flushes;

	rig_open(&(struct setup){.argument = "compress=1", .small_buffers = true});
	queue = verbs_queue_at(rig.receiver, VERBS_RX, 0);
	rxq = verbs_mlx5_rxq_of(queue);
	rig_exchange((struct shape){0}, 1);
	rig.errors_expected = true;
	rig_send((struct shape){.length = rig.longest}, RIG_RING / 2);
	rig_settle();
	lengths = has_error_session(&rxq->cq);
	discard_arrivals(RETRY_MS);
	REQUIRE(rig_xstat(rig.receiver, "rx_error_local_length") == RIG_RING / 2,
		"%u frames were too long for their buffers; counted: %s", RIG_RING / 2,
		rig_errors());
	rig_exchange((struct shape){0}, 2 * RIG_RING);

	obj = verbs_queue_obj_of(rig.receiver, queue);
	MUST(obj->ops->flush(obj));
	rig_settle();
	flushes = has_error_session(&rxq->cq);
	discard_arrivals(RETRY_MS);
	rig_exchange((struct shape){0}, 2 * RIG_RING);

	if (lengths || flushes)
		check_note("the card compresses error CQEs (length errors: %s, flushes: %s)",
			   lengths ? "yes" : "no", flushes ? "yes" : "no");
	else
		check_note("the card compressed no error CQE in this run");
}

/* The key of a region that has been deregistered, as after an unmapping. It is used once. */
static uint32_t
dead_key(const struct verbs_port *port)
{
	static uint8_t bytes[64];
	struct ibv_mr *region =
		ibv_reg_mr(port->device->pd, bytes, sizeof(bytes), IBV_ACCESS_LOCAL_WRITE);
	uint32_t key;

	REQUIRE(region != NULL, "cannot register memory: %s", strerror(errno));
	key = region->lkey;
	MUST(ibv_dereg_mr(region));
	check_breaks_rule();
	return key;
}

/* The driver never uses a dead key of its own accord, so one is slipped into the queue. */
static void
tx_bad_key(void)
{
	struct verbs_mr_range *cached;
	struct verbs_txq *txq;
	uint32_t good;

	rig_open(&(struct setup){.outbound = true});
	txq = (struct verbs_txq *)verbs_queue_at(rig.sender, VERBS_TX, 0);
	APPLIES_IF(rig.sender->shared->caps.tx_inline < rig.longest,
		   "every frame is inlined, and needs no key");
	rig_exchange((struct shape){.length = rig.longest}, 1);
	cached = &txq->lkeys.ranges[0];
	good = cached->lkey;
	rig.errors_expected = true;
	cached->lkey = dead_key(rig.sender);
	rig_send((struct shape){.length = rig.longest}, 1);
	cached->lkey = good;
	provoke(rig.sender, "tx_recoveries");
	require_health(rig.sender, "tx_recoveries", 1);
}

/* libibverbs hides its WQEs, so there the key goes in with the next refill. */
static void
post_dead_key(struct verbs_rxq *rxq, uint32_t key)
{
	uint32_t posted = rxq->posted;
	uint32_t good = rxq->lkey;

	if (rig.direct) {
		verbs_mlx5_rxq_of(&rxq->queue)->rq[RIG_RING / 2].lkey = rte_cpu_to_be_32(key);
		return;
	}
	rxq->lkey = key;
	for (unsigned int i = 0; i < RIG_RING / 2 && rxq->posted == posted; i++)
		rig_exchange((struct shape){0}, 1);
	rxq->lkey = good;
}

static void
rx_bad_key(void)
{
	rig_open(&(struct setup){0});
	post_dead_key((struct verbs_rxq *)verbs_queue_at(rig.receiver, VERBS_RX, 0),
		      dead_key(rig.receiver));
	rig.errors_expected = true;
	provoke(rig.receiver, "rx_recoveries");
	require_health(rig.receiver, "rx_recoveries", 1);
}

const struct check error_checks[] = {
	{"rx-stop", rx_stop},
	{"tx-stop", tx_stop},
	{"port-restart", port_restart},
	{"oversize-frame", oversize_frame},
	{"compressed-errors", compressed_errors},
	{"tx-bad-key", tx_bad_key},
	{"rx-bad-key", rx_bad_key},
	{0},
};
