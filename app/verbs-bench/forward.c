/* SPDX-License-Identifier: BSD-3-Clause */

/* The loop whose instructions are counted. The device and the checks run between the calls. */

#include "bench.h"

uint16_t
round_size(const struct cell *cell)
{
	return RTE_MAX(cell->burst, MIN_ROUND);
}

/* Calls a burst until the round is complete, or a call moves fewer than `least` packets. */
static __rte_always_inline unsigned int
move_round(uint16_t (*move)(uint16_t, uint16_t, struct rte_mbuf **, uint16_t), uint16_t port,
	   uint16_t burst, uint16_t least, struct round *round)
{
	unsigned int done = 0;
	uint16_t moved;

	do {
		moved = move(port, round->queue, round->mbufs + done, burst);
		done += moved;
	} while (done < round->count && moved >= least);
	return done;
}

/* callgrind counts inside the measured_ functions only, and tells Rx from Tx by their names. */
static __rte_noinline unsigned int
measured_rx(uint16_t port, uint16_t burst, struct round *round)
{
	return move_round(rte_eth_rx_burst, port, burst, 1, round);
}

static __rte_noinline unsigned int
measured_rx_empty(uint16_t port, uint16_t burst, struct round *round)
{
	unsigned int received = 0;

	for (uint16_t call = 0; call < round->count; call++)
		received += rte_eth_rx_burst(port, round->queue, round->mbufs, burst);
	return received;
}

static __rte_noinline unsigned int
measured_tx(uint16_t port, uint16_t burst, struct round *round)
{
	return move_round(rte_eth_tx_burst, port, burst, burst, round);
}

static unsigned int
send_stepping(uint16_t port, uint16_t burst, struct round *round)
{
	unsigned int done = 0;

	for (uint16_t first = 0; first < round->count; first += burst) {
		done += rte_eth_tx_burst(port, round->queue, round->mbufs + first, burst);
		verbs_sim_step();
	}
	return done;
}

static void
poll_round(const struct port *port, struct round *round)
{
	unsigned int received = measured_rx_empty(port->id, port->cell->burst, round);

	if (received != 0)
		port_fail(port, "an empty queue gave %u packets", received);
}

static void
forward_round(struct port *port, struct round *round)
{
	unsigned int done;

	traffic_inject(port, round);
	done = measured_rx(port->id, port->cell->burst, round);
	if (done != round->count)
		port_fail(port, "received %u of %u packets in round %u", done, round->count,
			  port->rounds);
	traffic_check_received(port, round);

	traffic_prepare_send(port, round);
	if (port->step_after_each_burst)
		done = send_stepping(port->id, port->cell->burst, round);
	else
		done = measured_tx(port->id, port->cell->burst, round);
	if (done != round->count)
		port_fail(port, "took %u of %u packets to send in round %u", done, round->count,
			  port->rounds);
	verbs_sim_step();
	traffic_check_sent(port, round);
}

void
forward(struct port *port, unsigned int rounds)
{
	static struct round round __rte_cache_aligned;

	round.count = round_size(port->cell);
	for (; rounds > 0; rounds--, port->rounds++) {
		round.queue = port->rounds % (port->cell->extra_queues + 1);
		if (port->cell->mix == CQE_NONE)
			poll_round(port, &round);
		else
			forward_round(port, &round);
	}
}
