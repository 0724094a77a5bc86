/* SPDX-License-Identifier: BSD-3-Clause */

/* Setting queues up, starting and stopping them, and looking into their rings. */

#include <rte_interrupts.h>
#include <rte_power_intrinsics.h>

#include "survey.h"

static const struct shape small;

static struct rte_eth_rxq_info
rx_info(uint16_t queue)
{
	struct rte_eth_rxq_info info;

	must(rte_eth_rx_queue_info_get(PORT, queue, &info), "read an Rx queue's info");
	return info;
}

static struct rte_eth_txq_info
tx_info(uint16_t queue)
{
	struct rte_eth_txq_info info;

	must(rte_eth_tx_queue_info_get(PORT, queue, &info), "read a Tx queue's info");
	return info;
}

static void
try_ring_size(uint16_t size)
{
	const int rx = rte_eth_rx_queue_setup(PORT, 0, size, 0, NULL, pool);
	const int tx = rte_eth_tx_queue_setup(PORT, 0, size, 0, NULL);
	uint16_t rx_size = size;
	uint16_t tx_size = size;

	answer_result(text("The ring after `rx_queue_setup` with %u descriptors", size),
		      rx != 0 ? rx : rx_info(0).nb_desc);
	answer_result(text("The ring after `tx_queue_setup` with %u descriptors", size),
		      tx != 0 ? tx : tx_info(0).nb_desc);
	must(rte_eth_dev_adjust_nb_rx_tx_desc(PORT, &rx_size, &tx_size), "adjust the ring sizes");
	answer(text("`adjust_nb_rx_tx_desc` of %u", size), "%u and %u", rx_size, tx_size);
}

static void
try_odd_setups(void)
{
	const struct rte_eth_rxconf rx = {.rx_free_thresh = 2 * RING, .rx_thresh.pthresh = 8};
	const struct rte_eth_txconf tx = {.tx_rs_thresh = 2 * RING, .tx_free_thresh = 2 * RING};
	const struct rte_eth_rxconf shared = {.share_group = 1};
	const struct rte_eth_rxconf strips = {.offloads = RTE_ETH_RX_OFFLOAD_VLAN_STRIP};
	const struct rte_eth_txconf sums = {.offloads = RTE_ETH_TX_OFFLOAD_UDP_CKSUM};

	answer_result("`rx_queue_setup` with a threshold beyond the ring",
		      rte_eth_rx_queue_setup(PORT, 0, RING, 0, &rx, pool));
	answer_result("`tx_queue_setup` with thresholds beyond the ring",
		      rte_eth_tx_queue_setup(PORT, 0, RING, 0, &tx));
	answer_result("`rx_queue_setup` on any socket",
		      rte_eth_rx_queue_setup(PORT, 0, RING, SOCKET_ID_ANY, NULL, pool));
	answer_result("`tx_queue_setup` on any socket",
		      rte_eth_tx_queue_setup(PORT, 0, RING, SOCKET_ID_ANY, NULL));
	answer_result("`rx_queue_setup` on a socket without memory",
		      rte_eth_rx_queue_setup(PORT, 0, RING, 7, NULL, pool));
	answer_result("`tx_queue_setup` on a socket without memory",
		      rte_eth_tx_queue_setup(PORT, 0, RING, 7, NULL));
	answer_result("`rx_queue_setup` of a queue that is not configured",
		      rte_eth_rx_queue_setup(PORT, 9, RING, 0, NULL, pool));
	answer_result("`rx_queue_setup` with a share group",
		      rte_eth_rx_queue_setup(PORT, 0, RING, 0, &shared, pool));
	answer_result("`rx_queue_setup` with an offload of its own",
		      rte_eth_rx_queue_setup(PORT, 0, RING, 0, &strips, pool));
	answer_result("`tx_queue_setup` with an offload that the port has not turned on",
		      rte_eth_tx_queue_setup(PORT, 0, RING, 0, &sums));
}

static void
try_small_rings(void)
{
	must(rte_eth_rx_queue_setup(PORT, 0, 16, 0, NULL, pool), "set up a small Rx queue");
	must(rte_eth_tx_queue_setup(PORT, 0, 1, 0, NULL), "set up a small Tx queue");
	restart_port();
	answer("Receiving with 16 descriptors", "%s", fate(&small));
	answer("Sending with 1 descriptor", "%s", departure(0, make_packet(&small)));
}

static void
ask_queue_info(void)
{
	struct rte_eth_rxq_info rx;
	struct rte_eth_txq_info tx;
	struct rte_eth_burst_mode mode;

	answer_result("`rx_queue_info_get`", rte_eth_rx_queue_info_get(PORT, 0, &rx));
	answer_result("`tx_queue_info_get`", rte_eth_tx_queue_info_get(PORT, 0, &tx));
	answer("`rx_burst_mode_get` and `tx_burst_mode_get`", "%s and %s",
	       result_text(rte_eth_rx_burst_mode_get(PORT, 0, &mode)),
	       result_text(rte_eth_tx_burst_mode_get(PORT, 0, &mode)));
	if (port_info().nb_rx_queues == 0)
		return;
	answer_yes_no("An Rx queue's `mp` is its pool", rx.mp == pool);
	answer_result("An Rx queue's `queue_state`", rx.queue_state);
	answer_result("An Rx queue's `scattered_rx`", rx.scattered_rx);
	answer_result("An Rx queue's `rx_buf_size`", rx.rx_buf_size);
	answer_result("An Rx queue's `rx_free_thresh`", rx.conf.rx_free_thresh);
	answer_result("An Rx queue's `rx_drop_en`", rx.conf.rx_drop_en);
	answer("An Rx queue's `offloads`", "0x%" PRIx64, rx.conf.offloads);
	answer_result("A Tx queue's `queue_state`", tx.queue_state);
	answer_result("A Tx queue's `tx_rs_thresh`", tx.conf.tx_rs_thresh);
	answer_result("A Tx queue's `tx_free_thresh`", tx.conf.tx_free_thresh);
	answer("A Tx queue's `offloads`", "0x%" PRIx64, tx.conf.offloads);
}

void
survey_queue_setup(void)
{
	static const uint16_t sizes[] = {0, 32, 64, 100, 1000, 4096, 32768, 40000};
	const struct rte_eth_conf scatter = {
		.rxmode = {.mtu = JUMBO_MTU, .offloads = RTE_ETH_RX_OFFLOAD_SCATTER},
	};

	in_each_phase(ask_queue_info);
	for (size_t i = 0; i < RTE_DIM(sizes); i++)
		try_ring_size(sizes[i]);
	try_odd_setups();
	try_small_rings();

	start_port(1, &scatter);
	answer_result("`scattered_rx` at an MTU of 9000", rx_info(0).scattered_rx);
	answer_result("`nb_desc` of an Rx ring of 256 at an MTU of 9000", rx_info(0).nb_desc);
	answer_result("Frames that an Rx ring of 256 holds at an MTU of 9000",
		      inject(&small, RING));
	answer_result("`rx_queue_setup` of a running queue",
		      rte_eth_rx_queue_setup(PORT, 0, RING, 0, NULL, pool));
	answer_result("`tx_queue_setup` of a running queue",
		      rte_eth_tx_queue_setup(PORT, 0, RING, 0, NULL));
}

static void
try_queue_stops(void)
{
	answer_result("`rx_queue_start` of a running queue", rte_eth_dev_rx_queue_start(PORT, 0));
	answer_result("`rx_queue_stop` on the plain C path", rte_eth_dev_rx_queue_stop(PORT, 0));
	answer("A frame after `rx_queue_stop`", "%s", fate(&small));
	answer_result("`rx_queue_start`", rte_eth_dev_rx_queue_start(PORT, 0));
	answer("A frame for a restarted Rx queue", "%s", fate(&small));
	answer_result("`tx_queue_stop`", rte_eth_dev_tx_queue_stop(PORT, 0));
	answer_result("A stopped Tx queue's `queue_state`", tx_info(0).queue_state);
	answer_result("`tx_queue_setup` of a stopped queue while the port runs",
		      rte_eth_tx_queue_setup(PORT, 0, RING, 0, NULL));
	answer_result("`tx_queue_start`", rte_eth_dev_tx_queue_start(PORT, 0));
	answer("Sending on a restarted Tx queue", "%s", departure(0, make_packet(&small)));
}

static void
try_deferred_start(const struct rte_eth_conf *conf)
{
	const struct rte_eth_rxconf rx = {.rx_deferred_start = 1};
	const struct rte_eth_txconf tx = {.tx_deferred_start = 1};

	set_up_port(1, conf);
	answer_result("`rx_queue_start` while the port is stopped",
		      rte_eth_dev_rx_queue_start(PORT, 0));
	must(rte_eth_rx_queue_setup(PORT, 0, RING, 0, &rx, pool), "defer an Rx queue");
	must(rte_eth_tx_queue_setup(PORT, 0, RING, 0, &tx), "defer a Tx queue");
	restart_port();
	answer("The queues' `deferred_start`, where it was asked for", "%u and %u",
	       rx_info(0).conf.rx_deferred_start, tx_info(0).conf.tx_deferred_start);
	answer("A frame for an Rx queue with deferred start", "%s", fate(&small));
	answer_yes_no("A Tx queue with deferred start starts with the port",
		      tx_info(0).queue_state == RTE_ETH_QUEUE_STATE_STARTED);
	answer_result("`rx_queue_start` of a deferred queue", rte_eth_dev_rx_queue_start(PORT, 0));
	answer_result("`tx_queue_start` of a deferred queue", rte_eth_dev_tx_queue_start(PORT, 0));
	answer("A frame once the deferred queue is started", "%s", fate(&small));
}

void
survey_queue_states(void)
{
	/* net_mlx5 takes its scalar Rx burst for chains. */
	const struct rte_eth_conf scatter = {
		.rxmode = {.mtu = JUMBO_MTU, .offloads = RTE_ETH_RX_OFFLOAD_SCATTER},
	};
	const struct rte_eth_conf plain = {0};

	must(rte_eth_dev_configure(PORT, 1, 2, &plain), "configure");
	must(rte_eth_rx_queue_setup(PORT, 0, RING, 0, NULL, pool), "set up an Rx queue");
	must(rte_eth_tx_queue_setup(PORT, 0, RING, 0, NULL), "set up a Tx queue");
	answer_result("`start` with a Tx queue that is not set up", rte_eth_dev_start(PORT));
	start_port(1, NULL);
	answer_result("`rx_queue_stop` on the vector path", rte_eth_dev_rx_queue_stop(PORT, 0));
	answer_result("`set_queue_rate_limit`", rte_eth_set_queue_rate_limit(PORT, 0, 1000));
	start_port(1, &scatter);
	try_queue_stops();
	try_deferred_start(&scatter);
}

static int
get_monitor_address(void)
{
	struct rte_power_monitor_cond condition;

	return rte_eth_get_monitor_addr(PORT, 0, &condition);
}

static bool
monitor_would_sleep(void)
{
	struct rte_power_monitor_cond condition;
	uint64_t value = 0;

	must(rte_eth_get_monitor_addr(PORT, 0, &condition), "get the monitor address");
	memcpy(&value, (const void *)condition.addr, condition.size);
	return condition.fn(value, condition.opaque) == 0;
}

static const char *
status_name(int status, const char *const names[3])
{
	return status < 0 ? result_text(status) : names[status];
}

static void
ask_rx_ring(const char *state)
{
	static const char *const names[] = {"AVAIL", "DONE", "UNAVAIL"};
	static const uint16_t offsets[] = {0, 4, 5, 100, RING};

	answer_result(text("`rx_queue_count` %s", state), rte_eth_rx_queue_count(PORT, 0));
	for (size_t i = 0; i < RTE_DIM(offsets); i++)
		answer(text("`rx_descriptor_status` at %u of 256 %s", offsets[i], state), "%s",
		       status_name(rte_eth_rx_descriptor_status(PORT, 0, offsets[i]), names));
	answer_yes_no(text("The power monitor would sleep %s", state), monitor_would_sleep());
}

static void
ask_tx_ring(const char *state)
{
	static const char *const names[] = {"FULL", "DONE", "UNAVAIL"};
	static const uint16_t offsets[] = {0, 100, RING - 1};
	const char *statuses[RTE_DIM(offsets)];

	for (size_t i = 0; i < RTE_DIM(offsets); i++)
		statuses[i] = status_name(rte_eth_tx_descriptor_status(PORT, 0, offsets[i]), names);
	answer(text("`tx_descriptor_status` at 0, 100 and 255 of 256, %s", state), "%s, %s, %s",
	       statuses[0], statuses[1], statuses[2]);
}

static void
send_burst(void)
{
	struct rte_mbuf *packets[BURST];

	for (size_t i = 0; i < RTE_DIM(packets); i++)
		packets[i] = make_packet(&(struct shape){.length = 1000});
	answer_result("`tx_burst` of 64 packets", rte_eth_tx_burst(PORT, 0, packets, BURST));
}

void
survey_descriptors(void)
{
	struct rte_mbuf *packets[BURST];
	uint16_t count;

	set_up_port(1, NULL);
	answer_from_child("`get_monitor_addr` while the port is stopped", get_monitor_address);
	restart_port();
	answer_yes_no("The power monitor would sleep on a new, empty queue", monitor_would_sleep());
	inject(&small, RING);
	drain();
	ask_rx_ring("with no frame waiting");
	inject(&small, 5);
	ask_rx_ring("with 5 frames waiting");
	count = rte_eth_rx_burst(PORT, 0, packets, 1);
	answer_result("`rx_burst` for one packet, with 5 waiting", count);
	rte_pktmbuf_free_bulk(packets, count);
	drain();
	answer_result("`rx_avail_thresh_set`", rte_eth_rx_avail_thresh_set(PORT, 0, 50));

	ask_tx_ring("on an idle queue");
	answer_yes_no("`tx_descriptor_status` refuses an offset beyond the ring",
		      rte_eth_tx_descriptor_status(PORT, 0, RING) < 0);
	send_burst();
	ask_tx_ring("with 64 packets in flight");
	verbs_sim_step();
	answer_result("`tx_done_cleanup` after 64 packets", rte_eth_tx_done_cleanup(PORT, 0, 0));
	ask_tx_ring("once they have left");
}

static int
events(void)
{
	struct rte_epoll_event event;

	verbs_sim_step();
	return rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, 0);
}

static int
watch_queue(void)
{
	return rte_eth_dev_rx_intr_ctl_q(PORT, 0, RTE_EPOLL_PER_THREAD, RTE_INTR_EVENT_ADD, NULL);
}

void
survey_interrupts(void)
{
	const struct rte_eth_conf conf = {.intr_conf.rxq = 1};
	int enabled;

	start_port(1, NULL);
	enabled = rte_eth_dev_rx_intr_enable(PORT, 0);
	answer("`rx_intr_enable` and `rx_intr_disable` without `intr_conf.rxq`", "%s and %s",
	       result_text(enabled), result_text(rte_eth_dev_rx_intr_disable(PORT, 0)));
	answer_result("`rx_intr_ctl_q` without `intr_conf.rxq`", watch_queue());
	start_port(1, &conf);
	answer_result("`rx_intr_ctl_q`", watch_queue());
	answer_yes_no("`rx_intr_ctl_q_get_fd` gives one",
		      rte_eth_dev_rx_intr_ctl_q_get_fd(PORT, 0) >= 0);
	answer_result("`rx_intr_disable` when no event has come",
		      rte_eth_dev_rx_intr_disable(PORT, 0));
	answer_result("`rx_intr_enable`", rte_eth_dev_rx_intr_enable(PORT, 0));
	answer_result("Events before a frame", events());
	inject(&small, 1);
	answer_result("Events after a frame", events());
	answer_result("`rx_intr_disable`", rte_eth_dev_rx_intr_disable(PORT, 0));
	inject(&small, 1);
	answer_result("Events after `rx_intr_disable`", events());
	answer("Frames that arrived with interrupts", "%u", drain());
	restart_port();
	answer_result("`rx_intr_ctl_q` after a restart", watch_queue());
	answer_result("`rx_intr_enable` after a restart", rte_eth_dev_rx_intr_enable(PORT, 0));
	inject(&small, 1);
	answer_result("Events after a restart and a frame", events());
	answer_result("`rx_intr_disable` after a restart", rte_eth_dev_rx_intr_disable(PORT, 0));
}
