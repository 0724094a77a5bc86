/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Puts port 0 through ethdev calls, and prints what each returns and does. It judges nothing:
 * test_differences.py runs it on both drivers and compares the answers.
 *
 * A question whose answers differ is quoted in doc/moving-from-mlx5.md, so it is worded for that.
 */

#ifndef SURVEY_H
#define SURVEY_H

#include <stdbool.h>

#include <rte_ethdev.h>

#include "frames.h"
#include "verbs_sim.h"

#define PORT 0
#define RING 256
#define BURST 64
#define JUMBO_MTU 9000
#define KEY_SIZE 40
#define SMALL_ROOM 512
#define PATIENCE_MS 20000

/* answers.c */

/* The state of the port that the next questions are about. NULL when they name their own. */
void set_phase(const char *name);
void answer(const char *question, const char *format, ...) __rte_format_printf(2, 3);
/* A number, or the name of a negative errno. */
void answer_result(const char *question, int result);
void answer_yes_no(const char *question, bool yes);
/* One member of the set that answers the question. */
void answer_member(const char *question, const char *member);
/* For a call that changes nothing, but that may crash a driver. */
void answer_from_child(const char *question, int (*call)(void));
/* Formats into one of a few buffers that are used in turn. */
const char *text(const char *format, ...) __rte_format_printf(1, 2);
const char *result_text(int result);

/* port.c. These end the program if a step fails that every driver must manage. */

extern struct verbs_sim_nic *nic;
extern struct rte_mempool *pool;
extern struct rte_mempool *small_pool; /* with SMALL_ROOM bytes behind the headroom */
extern struct rte_ether_addr own_address;

void must(int result, const char *step);
void open_port(void);
struct rte_eth_dev_info port_info(void);
struct rte_eth_conf with_rss(uint64_t types);
/* Stops the port if it runs, and sets up so many queues each way. `conf` may be NULL. */
void set_up_port(uint16_t queues, const struct rte_eth_conf *conf);
void start_port(uint16_t queues, const struct rte_eth_conf *conf);
void stop_port(void);
void restart_port(void);
/* Calls `ask` before the first configuration, when set up, when running and after a stop. */
void in_each_phase(void (*ask)(void));

/* traffic.c. A shape without a destination goes to the port's own address. */

int inject(const struct shape *shape, unsigned int count);
/* Empties the running queues, and returns how many packets they held. */
unsigned int drain(void);
/* The packet that a frame becomes, or NULL. */
struct rte_mbuf *receive(const struct shape *shape, uint16_t *queue);
/* "arrives" or "dropped" */
const char *fate(const struct shape *shape);
/* Its length, segments, tag and whether its bytes are right. */
const char *arrival(const struct shape *shape);
struct rte_mbuf *make_packet(const struct shape *shape);
/* Sends the packet, and describes what leaves. */
const char *departure(uint16_t queue, struct rte_mbuf *packet);
uint32_t digest(const void *bytes, size_t length);

/* interface.c: what the kernel says of the port's interface */

int interface_mtu(void);
bool interface_has_flag(unsigned int flag);
const char *interface_address(void);
const char *interface_pause(void);
const char *interface_speed(void);
void set_interface_mtu(int mtu);
/* The kernel reports a carrier some time after the interface has come up. */
void wait_for_carrier(void);

/* The topics. Each starts with a port that has just been probed. */

void survey_description(void);
void survey_unoffered(void);
void survey_configuration(void);
void survey_mtu(void);
void survey_life_cycle(void);
void survey_queue_setup(void);
void survey_queue_states(void);
void survey_descriptors(void);
void survey_interrupts(void);
void survey_addresses(void);
void survey_vlans(void);
void survey_rss(void);
void survey_reta(void);
void survey_link(void);
void survey_physical(void);
void survey_statistics(void);
void survey_rx_offloads(void);
void survey_tx_offloads(void);
void survey_rules(void);

#endif
