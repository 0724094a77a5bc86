/* SPDX-License-Identifier: BSD-3-Clause */

/* rings=verbs on link=ud looks a run of alike frames up once. Any difference must end the run. */

#include "rig_ud.h"

#define RUN 3

static const struct rte_ether_addr host = {{2, 0, 0, 0, 7, 1}};
static const struct peer usual = {0x41, TAG(0x141), false, false};

static void
deliver(const struct peer *from, const struct rte_ether_addr *to, uint32_t length)
{
	uint8_t frame[4096] = {0};

	memcpy(frame, to, sizeof(*to));
	memcpy(&frame[sizeof(*to)], &host, sizeof(host));
	assert_int_equal(ud_deliver(from, ud_qp(port, 0), frame, length), 1);
}

static uint32_t
qp_of_next_sent(void)
{
	struct datagram datagram;

	assert_true(ud_take(&datagram));
	return datagram.destination_qp;
}

static void
a_received_frame_that_differs_is_judged_by_itself(void **state __rte_unused)
{
	const struct peer future = {0x41, 0x20000141, false, false};
	const struct peer untagged = {0x41, TAG(0x141), true, false};
	struct rte_ether_addr own;
	const struct {
		const struct peer *from;
		const struct rte_ether_addr *to;
		uint32_t length;
	} odd[] = {{&usual, &host, 64},
		   {&usual, &own, 13},
		   {&usual, &own, 2049},
		   {&future, &own, 64},
		   {&untagged, &own, 64}};

	open_port(&(struct setup){.filtered = true});
	ok(rte_eth_macaddr_get(port, &own));
	/* Often enough for runs to meet the ring's end. */
	for (size_t round = 0; round < 8 * RTE_DIM(odd); round++) {
		size_t i = round % RTE_DIM(odd);

		for (int n = 0; n < RUN; n++)
			deliver(&usual, &own, 60 + n);
		deliver(odd[i].from, odd[i].to, odd[i].length);
		deliver(&usual, &own, 100);
		assert_int_equal(discard_frames(0), RUN + 1);
	}
	assert_int_equal(stats().ibytes, 8 * RTE_DIM(odd) * (60 + 61 + 62 + 100));
}

static void
a_host_that_moves_in_the_middle_of_a_run_is_followed(void **state __rte_unused)
{
	const struct peer moved = {0x42, TAG(0x141), false, false};
	struct datagram datagram;

	open_port(&(struct setup){0});
	deliver(&usual, &host, 64);
	assert_int_equal(discard_frames(0), 1);
	ud_settle();
	deliver(&usual, &host, 64);
	deliver(&moved, &host, 64);
	assert_int_equal(discard_frames(0), 2);
	ud_settle();
	assert_int_equal(send_frames(0, (struct shape){.to = &host}, 1), 1);
	assert_true(ud_take(&datagram));
	assert_int_equal(datagram.destination.s6_addr[15], moved.station);
}

static void
a_sent_frame_that_differs_is_routed_by_itself(void **state __rte_unused)
{
	static const struct rte_ether_addr unknown = {{2, 0, 0, 0, 7, 2}};

	open_port(&(struct setup){0});
	deliver(&usual, &host, 64);
	assert_int_equal(discard_frames(0), 1);
	ud_settle();
	for (unsigned int round = 0; round < 40; round++) {
		struct rte_mbuf *packets[2 * RUN + 1];

		for (unsigned int i = 0; i < RTE_DIM(packets); i++)
			packets[i] = packet_of(
				pool,
				&(struct shape){.to = (i + round) % 4 < 2 ? &host : &unknown});
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 2 * RUN + 1), 2 * RUN + 1);
		verbs_sim_step();
		for (unsigned int i = 0; i < RTE_DIM(packets); i++)
			assert_int_equal(qp_of_next_sent(),
					 (i + round) % 4 < 2 ? 0x141 : MULTICAST_QP);
	}
	assert_int_equal(xstat("tx_flooded"), 40 * (2 * RUN + 1) / 2);
	assert_int_equal(stats().obytes, 40 * (2 * RUN + 1) * 64);
}

int
main(int argc __rte_unused, char **argv)
{
	const char *options[] = {argv[0], "--rings", "verbs", "--link", "ud"};
	const struct CMUnitTest runs[] = {
		TEST(a_received_frame_that_differs_is_judged_by_itself),
		TEST(a_host_that_moves_in_the_middle_of_a_run_is_followed),
		TEST(a_sent_frame_that_differs_is_routed_by_itself),
	};

	return rig_main(RTE_DIM(options), (char **)options, "runs", runs, RTE_DIM(runs));
}
