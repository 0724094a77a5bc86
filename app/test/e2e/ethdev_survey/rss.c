/* SPDX-License-Identifier: BSD-3-Clause */

/* The hash, and the redirection table. */

#include "survey.h"

#define FLOWS 64
#define MAX_RETA 1024
#define USUAL_TYPES (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP)

static uint8_t other_key[KEY_SIZE] = {0x6d, 0x5a, 0x6d, 0x5a, 0x6d, 0x5a, 0x6d, 0x5a, 0x6d, 0x5a,
				      0x6d, 0x5a, 0x6d, 0x5a, 0x6d, 0x5a, 0x6d, 0x5a, 0x6d, 0x5a};

/* Where many flows land, and with which hashes. */
static const char *
spread(struct shape shape)
{
	uint32_t seen[FLOWS][2] = {0};
	uint64_t queues = 0;
	bool hashed = false;

	for (shape.flow = 0; shape.flow < FLOWS; shape.flow++) {
		uint16_t queue;
		struct rte_mbuf *packet = receive(&shape, &queue);

		if (packet == NULL)
			return "dropped";
		queues |= RTE_BIT64(queue);
		seen[shape.flow][0] = queue;
		if ((packet->ol_flags & RTE_MBUF_F_RX_RSS_HASH) != 0)
			seen[shape.flow][1] = packet->hash.rss;
		hashed |= seen[shape.flow][1] != 0;
		rte_pktmbuf_free(packet);
	}
	if (!hashed)
		return text("queues 0x%" PRIx64 ", no hash", queues);
	return text("queues 0x%" PRIx64 ", digest %08x", queues, digest(seen, sizeof(seen)));
}

static const char *
udp_spread(void)
{
	return spread((struct shape){0});
}

static struct rte_eth_rss_conf
current_hash_conf(void)
{
	struct rte_eth_rss_conf conf = {0};

	must(rte_eth_dev_rss_hash_conf_get(PORT, &conf), "read the RSS settings");
	return conf;
}

static const char *
hash_conf(uint8_t room)
{
	uint8_t key[UINT8_MAX] = {0};
	struct rte_eth_rss_conf conf = {.rss_key = key, .rss_key_len = room};
	const int result = rte_eth_dev_rss_hash_conf_get(PORT, &conf);

	if (result != 0)
		return result_text(result);
	return text("types 0x%" PRIx64 ", %u-byte key %02x%02x", conf.rss_hf, conf.rss_key_len,
		    key[0], key[1]);
}

static void
ask_hash_conf(void)
{
	if (port_info().nb_rx_queues == 0) {
		answer_yes_no("`rss_hash_conf_get` gives a key before `configure`",
			      current_hash_conf().rss_key_len != 0);
		return;
	}
	answer("The RSS settings", "%s", hash_conf(KEY_SIZE));
	answer("The RSS settings into a buffer of length 0", "%s", hash_conf(0));
	answer("The RSS settings into a buffer of 64 bytes", "%s", hash_conf(64));
}

static void
try_types(void)
{
	static const struct {
		const char *name;
		uint64_t types;
	} sets[] = {
		{"no type", 0},
		{"IP", RTE_ETH_RSS_IP},
		{"UDP", RTE_ETH_RSS_UDP},
		{"TCP", RTE_ETH_RSS_TCP},
		{"IP, UDP and TCP", USUAL_TYPES},
		{"`IPV4`", RTE_ETH_RSS_IPV4},
		{"`FRAG_IPV4`", RTE_ETH_RSS_FRAG_IPV4},
	};
	static const struct {
		const char *name;
		struct shape shape;
	} kinds[] = {
		{"UDP", {.transport = UDP}},
		{"TCP over IPv6", {.network = IPV6, .transport = TCP}},
		{"ICMP", {.transport = ICMP}},
		{"Fragments", {.first_fragment = true}},
		{"VXLAN", {.tunnel = VXLAN}},
		{"ARP", {.network = ARP}},
	};

	for (size_t i = 0; i < RTE_DIM(sets); i++) {
		const struct rte_eth_conf conf = with_rss(sets[i].types);

		start_port(4, &conf);
		for (size_t k = 0; k < RTE_DIM(kinds); k++)
			answer(text("%s under RSS on %s", kinds[k].name, sets[i].name), "%s",
			       spread(kinds[k].shape));
	}
}

static void
try_one_sided(const char *name, uint64_t side)
{
	struct rte_eth_conf conf = with_rss(USUAL_TYPES);
	char both_sides[64];

	start_port(4, &conf);
	snprintf(both_sides, sizeof(both_sides), "%s", udp_spread());
	conf = with_rss(USUAL_TYPES | side);
	start_port(4, &conf);
	answer_yes_no(text("`%s` changes the hash", name), strcmp(both_sides, udp_spread()) != 0);
}

static void
try_update(const char *what, struct rte_eth_rss_conf update)
{
	const struct rte_eth_conf conf = with_rss(RTE_ETH_RSS_IP);

	start_port(4, &conf);
	answer_result(text("`rss_hash_update` to %s", what),
		      rte_eth_dev_rss_hash_update(PORT, &update));
	answer(text("The RSS settings after an update to %s", what), "%s", hash_conf(KEY_SIZE));
	restart_port();
	answer(text("UDP after an update to %s and a restart", what), "%s", udp_spread());
}

static void
try_update_in_flight(void)
{
	const struct rte_eth_conf conf = with_rss(RTE_ETH_RSS_IP);
	struct rte_eth_rss_conf update = {.rss_hf = USUAL_TYPES};
	char before[64];

	start_port(4, &conf);
	snprintf(before, sizeof(before), "%s", udp_spread());
	must(rte_eth_dev_rss_hash_update(PORT, &update), "update the hash");
	answer_yes_no("`rss_hash_update` takes effect without a restart",
		      strcmp(before, udp_spread()) != 0);
}

static void
try_without_rss_mode(void)
{
	struct rte_eth_conf conf = {
		.rx_adv_conf.rss_conf = {.rss_key = other_key,
					 .rss_key_len = KEY_SIZE,
					 .rss_hf = USUAL_TYPES},
	};

	start_port(4, NULL);
	answer("UDP on 4 queues without RSS", "%s", udp_spread());
	start_port(4, &conf);
	answer_yes_no("`rss_hash_conf_get` repeats settings that `mq_mode` leaves unused",
		      current_hash_conf().rss_hf != 0);
	answer("UDP with `rss_hf` set, when `mq_mode` lacks RSS", "%s", udp_spread());
	answer_result("`rss_hash_update` when `mq_mode` lacks RSS",
		      rte_eth_dev_rss_hash_update(PORT, &conf.rx_adv_conf.rss_conf));
}

static struct rte_eth_rss_conf
with_key(uint8_t length, uint64_t types)
{
	return (struct rte_eth_rss_conf){
		.rss_key = other_key, .rss_key_len = length, .rss_hf = types};
}

void
survey_rss(void)
{
	const struct rte_eth_conf usual = with_rss(USUAL_TYPES);

	in_each_phase(ask_hash_conf);
	try_types();
	try_one_sided("L3_SRC_ONLY", RTE_ETH_RSS_L3_SRC_ONLY);
	try_one_sided("L4_DST_ONLY", RTE_ETH_RSS_L4_DST_ONLY);
	try_without_rss_mode();
	try_update("more types", (struct rte_eth_rss_conf){.rss_hf = USUAL_TYPES});
	try_update("no type", (struct rte_eth_rss_conf){0});
	try_update("SCTP", (struct rte_eth_rss_conf){.rss_hf = RTE_ETH_RSS_SCTP});
	try_update("a key", with_key(KEY_SIZE, RTE_ETH_RSS_IP));
	try_update("a short key", with_key(16, RTE_ETH_RSS_UDP));
	try_update("an empty key", with_key(0, RTE_ETH_RSS_UDP));
	try_update_in_flight();
	for (uint16_t queues = 1; queues <= 7; queues += 2) {
		start_port(queues, &usual);
		answer(text("UDP under RSS over %u queues", queues), "%s", udp_spread());
	}
}

static const char *
query_reta(uint16_t size)
{
	struct rte_eth_rss_reta_entry64 groups[MAX_RETA / RTE_ETH_RETA_GROUP_SIZE] = {0};
	int result;

	for (size_t i = 0; i < RTE_DIM(groups); i++)
		groups[i].mask = UINT64_MAX;
	result = rte_eth_dev_rss_reta_query(PORT, groups, size);
	if (result != 0)
		return result_text(result);
	return text("queues %u, %u, %u, %u...", groups[0].reta[0], groups[0].reta[1],
		    groups[0].reta[2], groups[0].reta[3]);
}

/* Fills the table with four queues from `first` on, in an order that no default table has. */
static int
update_reta(uint16_t size, uint64_t mask, uint16_t first)
{
	struct rte_eth_rss_reta_entry64 groups[MAX_RETA / RTE_ETH_RETA_GROUP_SIZE];

	for (unsigned int i = 0; i < MAX_RETA; i++) {
		struct rte_eth_rss_reta_entry64 *group = &groups[i / RTE_ETH_RETA_GROUP_SIZE];

		group->mask = mask;
		group->reta[i % RTE_ETH_RETA_GROUP_SIZE] = first + (i * i / 3 + 1) % 4;
	}
	return rte_eth_dev_rss_reta_update(PORT, groups, size);
}

static void
try_reta_size(uint16_t size)
{
	const struct rte_eth_conf conf = with_rss(USUAL_TYPES);
	int result;

	start_port(4, &conf);
	result = update_reta(size, UINT64_MAX, 0);
	answer_result(text("`rss_reta_update` of %u entries", size), result);
	if (size == 0 || size > 512)
		return;
	answer(text("The table after an update of %u entries", size), "%s", query_reta(size));
	answer(text("UDP after an update of %u entries", size), "%s", udp_spread());
}

void
survey_reta(void)
{
	static const uint16_t sizes[] = {0, 4, 64, 100, 128, 512, MAX_RETA};
	const struct rte_eth_conf conf = with_rss(USUAL_TYPES);

	answer("`rss_reta_query` before `configure`", "%s", query_reta(port_info().reta_size));
	start_port(4, &conf);
	answer("`rss_reta_query` of 4 entries, with 4 queues", "%s", query_reta(4));
	answer("`rss_reta_query` of 512 entries, with 4 queues", "%s", query_reta(512));
	answer("`rss_reta_query` of no entry", "%s", query_reta(0));
	answer_result("`rss_reta_update` to a queue that does not exist",
		      update_reta(4, UINT64_MAX, 4));
	answer_result("`rss_reta_update` with an empty mask", update_reta(4, 0, 0));
	answer_result("`rss_reta_update` of one entry in 4", update_reta(4, 1, 0));
	answer("UDP after an update of one entry in 4", "%s", udp_spread());
	for (size_t i = 0; i < RTE_DIM(sizes); i++)
		try_reta_size(sizes[i]);

	set_up_port(4, &conf);
	answer_result("`rss_reta_update` before `start`", update_reta(128, UINT64_MAX, 0));
	answer_result("`reta_size` after an update of 128 entries", port_info().reta_size);
	restart_port();
	answer("UDP with a table from before `start`", "%s", udp_spread());
	restart_port();
	answer("UDP with that table after a restart", "%s", udp_spread());
	start_port(4, &conf);
	answer("UDP once `configure` has put the default table back", "%s", udp_spread());
}
