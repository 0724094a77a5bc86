/* SPDX-License-Identifier: BSD-3-Clause */

/* Queues stop without losing a buffer, and come back from errors that the card itself finds. */

#include <inttypes.h>

#include "checks.h"
#include "datapath/mlx5/strided_rxq.h"
#include "obj/wq.h"
#include "queue/txq.h"
#include "trouble.h"
#include "waiting.h"

#define POISON 0x6b
#define WATCHED_BYTES 128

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
stop_and_start_rx(void)
{
	const struct shape unread = {.id = 1000};
	const struct shape refused = {.id = 2000};
	struct rte_mbuf *packet;
	bool intact = true;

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
rx_stop(void)
{
	rig_open(&(struct setup){.own_pool = true});
	stop_and_start_rx();
}

static void
devx_stop(void)
{
	rig_open_with(RIG_DEVX_QUEUES, (struct setup){.own_pool = true});
	rig.receiver->shared->args.drain_us = RIG_DRAIN_US;
	stop_and_start_rx();
	observed(DEVX_RQ_FLUSHES, rig_xstat(rig.receiver, "rx_drain_timeouts") == 0);
}

static void
tx_stop(void)
{
	const unsigned int count = 2 * RIG_BURST + 5;

	rig_open(&(struct setup){.outbound = true, .own_pool = true});
	rig.sender->shared->args.drain_us = RIG_DRAIN_US;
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
	trouble_require_health(rig.receiver, "rx_recoveries", 0);
}

static bool
is_strided(void)
{
	const struct verbs_queue *queue = verbs_queue_at(rig.receiver, VERBS_RX, 0);

	return (verbs_queue_flags(queue) & VERBS_QUEUE_RX_STRIDED) != 0;
}

/* The driver copes either way, so this looks at the CQ before the driver does. */
static void
try_runs_of_errors(const char *layout)
{
	struct verbs_queue_obj *obj;
	bool lengths;
	bool flushes;

	rig_open_with(layout, (struct setup){.small_buffers = true});
	APPLIES_IF(!is_strided(), "a multi-packet queue has room for any frame");
	rig_exchange((struct shape){0}, 1);
	rig.errors_expected = true;
	rig_send((struct shape){.length = rig.longest}, RIG_RING / 2);
	rig_settle();
	lengths = waiting_completions().error_session;
	rig_discard_arrivals(TROUBLE_RETRY_MS);
	REQUIRE(rig_xstat(rig.receiver, "rx_error_local_length") == RIG_RING / 2,
		"%u frames were too long for their buffers; counted: %s", RIG_RING / 2,
		rig_errors());
	rig_exchange((struct shape){0}, 2 * RIG_RING);

	obj = verbs_queue_obj_of(rig.receiver, verbs_queue_at(rig.receiver, VERBS_RX, 0));
	MUST(obj->ops->flush(obj));
	rig_settle();
	flushes = waiting_completions().error_session;
	rig_discard_arrivals(TROUBLE_RETRY_MS);
	rig_exchange((struct shape){0}, 2 * RIG_RING);

	if (lengths || flushes)
		check_note("the card compresses error CQEs (length errors: %s, flushes: %s)",
			   lengths ? "yes" : "no", flushes ? "yes" : "no");
	else
		check_note("the card compressed no error CQE in this run");
}

static void
compressed_errors(void)
{
	try_runs_of_errors("compress=basic");
}

static void
enhanced_errors(void)
{
	try_runs_of_errors("compress=enhanced");
	observed(ERRORS_COUNT_LAPS, true);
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
	cached->lkey = trouble_dead_key(rig.sender);
	rig_send((struct shape){.length = rig.longest}, 1);
	cached->lkey = good;
	trouble_provoke(rig.sender, "tx_recoveries");
	trouble_require_health(rig.sender, "tx_recoveries", 1);
}

/* The card may have read all of so few WQEs, so the key goes in when the oldest is posted again. */
static void
post_strides_with_key(struct verbs_strided_rxq *rxq, uint32_t key)
{
	struct verbs_stride_buffer *buffer = verbs_strided_current(rxq);
	const uint32_t posted = rxq->mlx5.base.posted;
	const uint32_t good = buffer->lkey;

	buffer->lkey = key;
	for (uint32_t left = rxq->strides_left; left != 0 && rxq->mlx5.base.posted == posted;
	     left--)
		rig_exchange((struct shape){.length = RTE_ETHER_MIN_LEN}, 1);
	buffer->lkey = good;
}

/* libibverbs hides its WQEs, so there the key goes in with the next refill. */
static void
post_dead_key(struct verbs_rxq *rxq, uint32_t key)
{
	uint32_t posted = rxq->posted;
	uint32_t good = rxq->lkey;

	if (is_strided()) {
		post_strides_with_key(verbs_strided_rxq_of(&rxq->queue), key);
		return;
	}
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
recover_from_dead_key(void)
{
	rig_exchange((struct shape){0}, 1);
	post_dead_key((struct verbs_rxq *)verbs_queue_at(rig.receiver, VERBS_RX, 0),
		      trouble_dead_key(rig.receiver));
	rig.errors_expected = true;
	trouble_provoke(rig.receiver, "rx_recoveries");
	trouble_require_health(rig.receiver, "rx_recoveries", 1);
}

static void
rx_bad_key(void)
{
	rig_open(&(struct setup){0});
	recover_from_dead_key();
}

static void
mprq_bad_key(void)
{
	rig_open_with("mprq=1", (struct setup){0});
	recover_from_dead_key();
}

static void
devx_bad_key(void)
{
	rig_open_with(RIG_DEVX_QUEUES, (struct setup){0});
	recover_from_dead_key();
	observed(DEVX_RQ_RECOVERS, true);
}

/* The card is no longer told what was read, so it overruns the CQ. Only an event can tell that. */
static void
devx_events(void)
{
	static rte_be32_t unheard[2];
	struct verbs_cq *cq;
	uint64_t deadline;

	rig_open_with(RIG_DEVX_QUEUES, (struct setup){0});
	APPLIES_IF(observed(DEVX_CQ_TELLS_ITS_ERROR, !rig.receiver->device->events.devx_refused),
		   "firmware reports no failures of DevX queues");
	cq = &waiting_queue()->cq;
	cq->dbrec = unheard;
	rig_exchange((struct shape){0}, cq->size - RIG_BURST);
	rig.errors_expected = true;
	check_breaks_rule();
	rig_send((struct shape){0}, 2 * RIG_BURST);
	deadline = rig_deadline(RIG_PATIENCE_MS);
	while (rig_xstat(rig.receiver, "rx_recoveries") == 0 && !rig_is_past(deadline))
		rig_discard_arrivals(1);
	if (observed(DEVX_CQ_TELLS_ITS_ERROR, rig_xstat(rig.receiver, "rx_recoveries") != 0))
		trouble_require_health(rig.receiver, "rx_recoveries", 1);
	else
		check_note("no event came, so a DevX queue whose CQ fails needs a restart");
}

const struct check error_checks[] = {
	{"rx-stop", rx_stop},
	{"devx-stop", devx_stop},
	{"tx-stop", tx_stop},
	{"port-restart", port_restart},
	{"oversize-frame", oversize_frame},
	{"compressed-errors", compressed_errors},
	{"enhanced-errors", enhanced_errors},
	{"tx-bad-key", tx_bad_key},
	{"rx-bad-key", rx_bad_key},
	{"mprq-bad-key", mprq_bad_key},
	{"devx-bad-key", devx_bad_key},
	{"devx-events", devx_events},
	{0},
};
