/* SPDX-License-Identifier: BSD-3-Clause */

/* What the driver's tests share: one port on a stepped NIC, pools that keep watch, and the log. */

#ifndef TEST_RIG_H
#define TEST_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>
#include <rte_ethdev.h>
#include <rte_flow.h>
#include <rte_malloc.h>
#include <verbs_sim.h>

#include "frames.h"

#define PORT_NAME "net_verbs0"
#define MAX_BURST 1024
#define ALL_RSS (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP)
/* For what another thread does. Only a hang should reach it, however loaded the machine is. */
#define PATIENCE_MS 20000

#define ok(call) assert_int_equal((call), 0)
#define AWAIT(condition)                                                                           \
	for (int waited = 0; !(condition); waited++, usleep(1000))                                 \
	assert_true(waited < PATIENCE_MS)
/* NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration */
#define EACH(type, name, array)                                                                    \
	for (type const *name = (array); name < (array) + RTE_DIM(array); name++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Zero means the default: one queue each way, 64 descriptors, the rig's pool, promiscuous. */
struct setup {
	const char *args;
	uint16_t queues;
	uint16_t descriptors;
	uint16_t mtu;
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	uint64_t rss;
	uint32_t max_lro;
	uint16_t share_group;
	struct rte_mempool *pool;
	bool filtered;
	bool interrupts;
	bool left_stopped;
};

/* A way to receive or to send; the tests that concern them all loop over these. */
struct path {
	const char *args;
	bool scattered;
	uint64_t rx_offloads;
};

/* How frames reach the port and leave it. */
struct link {
	const char *name;
	bool steers;	       /* it has RSS, rte_flow and offloads */
	const char *rx_object; /* what the simulator's commands call a receive queue */
	int (*inject)(const struct verbs_sim_frame *frames, unsigned int count);
	ssize_t (*take_sent)(void *frame, size_t size);
	/* Optional: before the first test, and after each probe. */
	void (*prepare)(void);
	void (*probed)(void);
};

/* A kind of queue, other than the ordinary one, that every port of a run is to have. */
struct queue_kind {
	const char *name;
	const char *args;
	uint64_t rx_offloads;
	bool devx; /* its Rx queues are no verbs objects */
	bool strided;
	bool shared;
	bool hairpin; /* one more queue each way is a hairpin pair */
	bool timed;   /* every packet is sent with a time, which has just passed */
};

/* rig_combination.c. The life-cycle, flush and fault tests are run once for each. */
struct combination {
	const char *rings;
	const struct link *link;
	const struct path *rx_paths;
	size_t rx_path_count;
	const struct path *tx_paths;
	size_t tx_path_count;
	struct queue_kind queues;
};

extern const struct combination *combination;

/* NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration */
#define EACH_PATH(name, direction)                                                                 \
	for (const struct path *name = combination->direction##_paths;                             \
	     name < combination->direction##_paths + combination->direction##_path_count; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

bool choose_combination(const char *rings, const char *link, const char *queues);
bool has_ordinary_queues(void);
/* Whether each Rx queue gives the card an mbuf for each descriptor, and takes it back at a stop. */
bool posts_own_mbufs(void);
/* A test of one direction is left out where the kind of queue differs only in the other. */
bool tries_rx(void);
bool tries_tx(void);
/* What the simulator calls the command to "create", "modify" or "destroy" an Rx queue's ring. */
const char *rx_command(const char *verb);
bool is_direct(void);
bool is_ethernet(void);
bool is_direct_ethernet(void);
bool is_through_verbs(void);
/* Unless --exhaustive, all but the default combination run a seeded sample of the long sweeps. */
bool is_sampled(void);
bool left_out(unsigned int one_in);

/* Those of rings=direct on link=eth. */
extern const struct path rx_paths[5];
extern const struct path tx_paths[6];
extern const char *const flush_ways[3];

extern struct verbs_sim_nic *nic;
extern struct rte_mempool *pool;
extern uint16_t port;

/* Whether the sweeps are to be complete, and not a sample. */
extern bool exhaustive;

/* rig.c. After each test the port is removed, and the teardown checks that nothing is left. */
int rig_main(int argc, char **argv, const char *name, const struct CMUnitTest *tests, size_t count);
int rig_before(void **state);
int rig_after(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, rig_before, rig_after)
/* For a test that only some combinations can run, as in TEST_IF(is_direct, function). */
#define TEST_IF(condition, function)                                                               \
	cmocka_unit_test_prestate_setup_teardown(function, rig_before, rig_after, condition)
#define RUN_TESTS(tests) rig_main(argc, argv, #tests, tests, RTE_DIM(tests))

/* The engine is the default one, unless --verbs-steering. */
bool steers_through_verbs(void);
bool steers_through_devx(void);

void use_nic(const char *name);
int probe(const char *args);
int configure(const struct setup *setup);
int set_up_queues(const struct setup *setup);
/* Of the combination's kind. */
int set_up_rx_queue_again(uint16_t queue, uint16_t descriptors, struct rte_mempool *from);
/* Configures the port that was probed, sets its queues up and starts it. */
void start_port(const struct setup *setup);
void open_port(const struct setup *setup);
void open_path(const struct path *path, struct setup setup);
/* Closes and removes it, and checks that the pools are full and the device has no object. */
void close_port(void);

void set_net_admin(bool held);
void set(const char *setting);
void fault(const char *format, ...) __rte_format_printf(1, 2);
uint64_t counter(const char *name);
uint64_t xstat(const char *name);
struct rte_eth_stats stats(void);
uint64_t received_on_queue(uint16_t queue);

int update_rss(uint8_t *key, uint8_t key_length, uint64_t types);

/* How many lines logged since log_clear() hold this text, or both. */
unsigned int logged(const char *text);
unsigned int logged_together(const char *text, const char *other);
void log_clear(void);

/* Events that the port's callback has seen. await_event() waits until there are that many. */
unsigned int events(enum rte_eth_event_type type);
void await_event(enum rte_eth_event_type type, unsigned int count);

uint32_t random_below(uint32_t limit);
void random_fill(uint8_t *bytes, size_t size);
void random_seed(uint64_t seed);

/* rig_clock.c. How time passes in the calls that the test makes, until it ends. */
enum clock {
	TRUE_CLOCK,
	RACING_CLOCK, /* whatever has happened was over a second ago */
	FROZEN_CLOCK, /* no pause ends, and no wait gives up unless it is of no length */
};

void set_clock(enum clock clock);

/* rig_pool.c. Objects come out dirty; a put fails the test if the mbuf is free or still posted. */
struct rte_mempool *tracked_pool(unsigned int size, uint16_t data_room, unsigned int cache);
/* Of 2,048-byte mbufs, in pieces of the caller's memory that start `stride` bytes apart. */
struct rte_mempool *pool_in_pieces(char *area, unsigned int pieces, size_t stride,
				   unsigned int mbufs_in_each);
/* Memory that DPDK does not know of. Free it with munmap(). */
char *anonymous_memory(size_t size);
void assert_pools_full(void);
/* After every queue is stopped, but not the port. A shared ring keeps its mbufs until then. */
void assert_queues_hold_nothing(void);
void free_pools(void);
/* For a pool that a test made by itself: every mbuf must be back. */
void free_full_pool(struct rte_mempool *own);
/* Takes every mbuf but `leave` out of the rig's pool; and puts them back. */
void drain_pool(unsigned int leave);
void refill_pool(void);
struct rte_malloc_socket_stats heap_stats(void);
/* In DPDK's heap and in libc's. */
size_t memory_in_use(void);

/* rig_traffic.c. Frames with consecutive ids, from `shape.id` on, arrive back to back. */
unsigned int arrive(struct shape shape, unsigned int count);
/* The same for consecutive TCP segments, from `shape.offset` on. Returns where the next starts. */
uint16_t arrive_in_sequence(struct shape shape, unsigned int count);
/* The queue gives exactly these frames, and then nothing. */
void expect_frames(uint16_t queue, struct shape shape, unsigned int count);
/* Polls until the queue is empty, frees what came, and returns how much that was. */
unsigned int discard_frames(uint16_t queue);
/* Exactly one packet comes on all queues together. */
struct rte_mbuf *receive_one(uint16_t *queue);
bool arrives(struct shape shape);
void assert_holds(const struct rte_mbuf *packet, const struct shape *shape);
/* DPDK's Toeplitz hash of the addresses, and of the ports too if asked. */
uint32_t rss_hash_of(const struct shape *shape, const uint8_t *key, bool with_ports);

/* All that a received mbuf says, but for where its bytes lie. It has no padding. */
struct metadata {
	uint64_t ol_flags;
	uint32_t packet_type;
	uint32_t length;
	uint32_t hash;
	uint32_t mark;
	uint32_t vlan;
	uint32_t digest; /* of its bytes */
};

struct metadata metadata_of(const struct rte_mbuf *packet);

/* Does nothing unless the combination's packets are timed. packet_of() calls it. */
void give_time(struct rte_mbuf *packet);
struct rte_mbuf *packet_of(struct rte_mempool *from, const struct shape *shape);
/* An mbuf of the rig's pool, with these bytes as its external buffer and its data. */
struct rte_mbuf *mbuf_around(void *bytes, uint16_t length);
/* The first mbuf gets `first` bytes of the frame, and the others share the rest. */
struct rte_mbuf *chain_of(const uint8_t *frame, size_t length, size_t first, unsigned int segments);
/* Offers frames to the queue, steps the device, and returns how many the queue took. */
unsigned int send_frames(uint16_t queue, struct shape shape, unsigned int count);
void send_packet(struct rte_mbuf *packet);
void expect_sent(struct shape shape, unsigned int count);
void expect_nothing_sent(void);
/* Returns the count of packets freed, once the queue holds none. */
unsigned int clean_up(uint16_t queue);

/* A rule on the UDP source port, with a mark unless that is negative. */
struct rte_flow *steer_udp(uint16_t source_port, uint16_t queue, int64_t mark);
/* In the combination with a hairpin pair, sends this flow there. */
#define HAIRPIN_FLOW 63
struct rte_flow *steer_to_hairpin(void);

#endif
