/* SPDX-License-Identifier: BSD-3-Clause */

/* The hash and the queue that RSS gives a frame. */

#include "rig.h"

#define RETA_SIZE 512

static struct rte_eth_rss_reta_entry64 *
whole_table(struct rte_eth_rss_reta_entry64 *groups)
{
	for (int i = 0; i < RETA_SIZE / 64; i++)
		groups[i].mask = UINT64_MAX;
	return groups;
}

/* The port must do what it says of itself, and say what it was told. */
static void
assert_spreads(const uint8_t *key, uint64_t types)
{
	static const uint64_t with_ports[2][3] = {
		{RTE_ETH_RSS_NONFRAG_IPV4_UDP, RTE_ETH_RSS_NONFRAG_IPV4_TCP},
		{RTE_ETH_RSS_NONFRAG_IPV6_UDP, RTE_ETH_RSS_NONFRAG_IPV6_TCP}};
	struct rte_eth_rss_reta_entry64 table[RETA_SIZE / 64];
	uint8_t queried[40];
	struct rte_eth_rss_conf conf = {.rss_key = queried, .rss_key_len = sizeof(queried)};

	ok(rte_eth_dev_rss_hash_conf_get(port, &conf));
	assert_memory_equal(queried, key, sizeof(queried));
	assert_int_equal(conf.rss_hf, types);
	ok(rte_eth_dev_rss_reta_query(port, whole_table(table), RETA_SIZE));
	for (uint16_t flow = 0; flow < 120; flow++) {
		struct shape shape = {
			.flow = flow * 97, .network = flow % 2, .transport = flow % 3};
		bool ports = (types & with_ports[shape.network][shape.transport]) != 0;
		bool hashed = ports || (types & (shape.network == IPV4 ? RTE_ETH_RSS_IPV4
								       : RTE_ETH_RSS_IPV6)) != 0;
		uint32_t hash = hashed ? rss_hash_of(&shape, key, ports) : 0;
		struct rte_mbuf *packet;
		uint16_t queue;

		arrive(shape, 1);
		packet = receive_one(&queue);
		assert_int_equal(packet->ol_flags, hashed ? RTE_MBUF_F_RX_RSS_HASH : 0);
		assert_int_equal(packet->hash.rss, hash);
		assert_int_equal(queue, table[hash % RETA_SIZE / 64].reta[hash % 64]);
		rte_pktmbuf_free(packet);
	}
}

static void
hash_and_queue_equal_toeplitz_after_configure_update_and_restart(void **state __rte_unused)
{
	static const uint64_t type_sets[] = {RTE_ETH_RSS_IP, RTE_ETH_RSS_TCP,
					     RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_NONFRAG_IPV4_UDP,
					     ALL_RSS};
	struct rte_eth_rss_reta_entry64 table[RETA_SIZE / 64] = {0};
	uint8_t key[40];
	struct rte_eth_conf conf = {.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
				    .rx_adv_conf.rss_conf = {.rss_key = key,
							     .rss_key_len = sizeof(key),
							     .rss_hf = ALL_RSS}};

	random_fill(key, sizeof(key));
	ok(probe(NULL));
	ok(rte_eth_dev_configure(port, 5, 5, &conf));
	ok(set_up_queues(&(struct setup){.queues = 5}));
	ok(rte_eth_promiscuous_enable(port));
	ok(rte_eth_dev_start(port));
	assert_spreads(key, ALL_RSS);
	for (int i = 0; i < 5; i++)
		assert_true(received_on_queue(i) > 0);
	EACH(uint64_t, types, type_sets) {
		key[random_below(4)]++;
		ok(update_rss(key, 40, *types));
		assert_spreads(key, *types);
	}
	table[1].mask = 0xff00;
	for (int i = 0; i < 64; i++)
		table[1].reta[i] = 4;
	ok(rte_eth_dev_rss_reta_update(port, table, RETA_SIZE));
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	ok(rte_eth_dev_rss_reta_query(port, whole_table(table), RETA_SIZE));
	for (int i = 0; i < RETA_SIZE; i++)
		assert_int_equal(table[i / 64].reta[i % 64], i >= 72 && i < 80 ? 4 : i % 5);
	assert_spreads(key, ALL_RSS);
	assert_int_equal(update_rss(key, 39, ALL_RSS), -EINVAL);
}

static void
a_table_of_the_callers_size_steers_as_one_of_that_size_would(void **state __rte_unused)
{
	struct rte_eth_rss_reta_entry64 table[2 * RETA_SIZE / 64] = {0};

	open_port(&(struct setup){.queues = 4, .rss = ALL_RSS});
	for (uint16_t size = 1; size <= RETA_SIZE; size *= 2) {
		for (int i = 0; i < size; i++)
			table[i / 64].reta[i % 64] = random_below(4);
		ok(rte_eth_dev_rss_reta_update(port, whole_table(table), size));
		for (uint16_t flow = 0; flow < 100; flow++) {
			struct rte_mbuf *packet;
			uint16_t queue;
			uint32_t entry;

			arrive((struct shape){.flow = flow}, 1);
			packet = receive_one(&queue);
			entry = packet->hash.rss % size;
			assert_int_equal(queue, table[entry / 64].reta[entry % 64]);
			rte_pktmbuf_free(packet);
		}
	}
	assert_int_equal(rte_eth_dev_rss_reta_update(port, table, 2 * RETA_SIZE), -EINVAL);
	assert_int_equal(logged("has 512 entries, not 1024"), 1);
}

static void
assert_hash(struct shape shape, uint32_t hash)
{
	struct rte_mbuf *packet;

	arrive(shape, 1);
	packet = receive_one(NULL);
	assert_int_equal(packet->hash.rss, hash);
	rte_pktmbuf_free(packet);
}

static void
esp_is_hashed_with_its_spi_only_on_request(void **state __rte_unused)
{
	uint8_t key[40];

	random_fill(key, sizeof(key));
	open_port(&(struct setup){.queues = 4, .rss = ALL_RSS});
	for (int by_spi = 0; by_spi < 2; by_spi++) {
		ok(update_rss(key, sizeof(key), ALL_RSS | (by_spi ? RTE_ETH_RSS_ESP : 0)));
		for (uint16_t flow = 0; flow < 20; flow++) {
			struct shape shape = {.flow = flow, .network = flow % 2, .transport = ESP};

			assert_hash(shape, rss_hash_of(&shape, key, by_spi));
			shape.transport = UDP;
			assert_hash(shape, rss_hash_of(&shape, key, true));
			shape.transport = ICMP;
			assert_hash(shape, rss_hash_of(&shape, key, false));
		}
	}
}

static uint32_t
hash_of(const uint8_t *frame)
{
	struct rte_mbuf *packet;
	uint32_t hash;

	assert_int_equal(verbs_sim_inject(nic, &(struct verbs_sim_frame){frame, 64}, 1), 1);
	packet = receive_one(NULL);
	hash = packet->hash.rss;
	rte_pktmbuf_free(packet);
	assert_true(hash != 0);
	return hash;
}

static void
a_symmetric_key_and_one_sided_fields_hash_as_they_should(void **state __rte_unused)
{
	uint8_t there[64];
	uint8_t back[64];
	uint8_t key[40];

	for (size_t i = 0; i < sizeof(key); i++)
		key[i] = i % 2 == 0 ? 0x6d : 0x5a;
	frame_build(&(struct shape){.flow = 5}, there);
	memcpy(back, there, sizeof(back));
	memcpy(&back[26], &there[30], 4);
	memcpy(&back[30], &there[26], 4);
	memcpy(&back[34], &there[36], 2);
	memcpy(&back[36], &there[34], 2);
	open_port(&(struct setup){.queues = 4, .rss = ALL_RSS});
	assert_true(hash_of(there) != hash_of(back));
	ok(update_rss(key, 40, ALL_RSS));
	assert_int_equal(hash_of(there), hash_of(back));

	/* Another flow differs in its source alone. */
	frame_build(&(struct shape){.flow = 6}, back);
	ok(update_rss(NULL, 0, ALL_RSS | RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_DST_ONLY));
	assert_int_equal(hash_of(there), hash_of(back));
	ok(update_rss(NULL, 0, RTE_ETH_RSS_IP | RTE_ETH_RSS_L3_SRC_ONLY));
	assert_true(hash_of(there) != hash_of(back));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest rss[] = {
		TEST(hash_and_queue_equal_toeplitz_after_configure_update_and_restart),
		TEST(a_table_of_the_callers_size_steers_as_one_of_that_size_would),
		TEST(esp_is_hashed_with_its_spi_only_on_request),
		TEST(a_symmetric_key_and_one_sided_fields_hash_as_they_should),
	};

	return RUN_TESTS(rss);
}
