/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Pause frames, speed, FEC, the module and the card's counters. The NIC mlx5_1 is a VF, lag is a
 * bond of two ports, and bare has no interface.
 */

#include <net/if.h>
#include <sys/ioctl.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <rte_string_fns.h>

#include "device/link_settings.h"
#include "rig.h"

#define FEC(mode) RTE_ETH_FEC_MODE_CAPA_MASK(mode)

int __real_ioctl(int fd, unsigned long command, void *argument);
int __wrap_ioctl(int fd, unsigned long command, void *argument);

/* The kernel refuses the second ethtool request with this command, once. */
static struct {
	uint32_t command;
	char spared[IF_NAMESIZE]; /* the interface of the first */
} refusal;

int
__wrap_ioctl(int fd, unsigned long command, void *argument)
{
	const struct ifreq *request = argument;

	if (command != SIOCETHTOOL || *(const uint32_t *)request->ifr_data != refusal.command)
		return __real_ioctl(fd, command, argument);
	if (refusal.spared[0] == '\0') {
		memcpy(refusal.spared, request->ifr_name, IF_NAMESIZE);
		return __real_ioctl(fd, command, argument);
	}
	refusal.command = 0;
	errno = EINVAL;
	return -1;
}

static void
refuse_second(uint32_t command)
{
	refusal.command = command;
	refusal.spared[0] = '\0';
}

/* What `ethtool` would ask, so that no test believes the driver's own getter. */
static void
ask_kernel_about(const char *interface, void *data)
{
	struct ifreq request = {.ifr_data = data};
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	rte_strscpy(request.ifr_name, interface, IF_NAMESIZE);
	ok(ioctl(fd, SIOCETHTOOL, &request));
	close(fd);
}

static void
ask_kernel(void *data)
{
	ask_kernel_about("sim0", data);
}

static uint32_t
link_speed(void)
{
	struct rte_eth_link link;

	ok(rte_eth_link_get_nowait(port, &link));
	return link.link_speed;
}

static int
configure_speeds(uint32_t speeds)
{
	const struct rte_eth_conf conf = {.link_speeds = speeds};

	return rte_eth_dev_configure(port, 1, 1, &conf);
}

static int
start_at(uint32_t speeds)
{
	ok(rte_eth_dev_stop(port));
	ok(configure_speeds(speeds));
	ok(set_up_queues(&(struct setup){0}));
	return rte_eth_dev_start(port);
}

static void
each_pause_mode_reaches_the_kernel(void **state __rte_unused)
{
	static const struct {
		enum rte_eth_fc_mode mode;
		bool rx;
		bool tx;
	} cases[] = {
		{RTE_ETH_FC_NONE, false, false},
		{RTE_ETH_FC_RX_PAUSE, true, false},
		{RTE_ETH_FC_TX_PAUSE, false, true},
		{RTE_ETH_FC_FULL, true, true},
	};
	struct rte_eth_fc_conf conf;

	ok(probe(NULL));
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct ethtool_pauseparam kernel = {.cmd = ETHTOOL_GPAUSEPARAM};

		ok(rte_eth_dev_flow_ctrl_set(port,
					     &(struct rte_eth_fc_conf){.mode = cases[i].mode}));
		ask_kernel(&kernel);
		assert_int_equal(kernel.rx_pause, cases[i].rx);
		assert_int_equal(kernel.tx_pause, cases[i].tx);
		ok(rte_eth_dev_flow_ctrl_get(port, &conf));
		assert_int_equal(conf.mode, cases[i].mode);
	}
	conf.autoneg = 1;
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port, &conf), -EINVAL);
	assert_int_equal(logged("cannot negotiate the pause frames of sim0"), 1);
}

static void
link_speeds_apply_at_start_and_close_puts_the_old_ones_back(void **state __rte_unused)
{
	ok(probe(NULL));
	ok(start_at(RTE_ETH_LINK_SPEED_25G | RTE_ETH_LINK_SPEED_FIXED));
	assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_25G);
	ok(start_at(RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_40G));
	assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_40G);
	ok(start_at(RTE_ETH_LINK_SPEED_AUTONEG));
	assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_100G);
	ok(start_at(RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_FIXED));
	assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_10G);
	close_port();
	open_port(&(struct setup){0});
	assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_100G);
}

static void
speeds_that_cannot_be_had_are_refused(void **state __rte_unused)
{
	const uint32_t two = RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_25G;

	ok(probe(NULL));
	assert_int_equal(configure_speeds(two | RTE_ETH_LINK_SPEED_FIXED), -EINVAL);
	assert_int_equal(logged("give exactly one"), 1);
	assert_int_equal(configure_speeds(RTE_ETH_LINK_SPEED_200G), -EINVAL);
	assert_int_equal(logged("choose from speed_capa"), 1);

	set_net_admin(false);
	ok(start_at(RTE_ETH_LINK_SPEED_100G));
	assert_int_equal(start_at(RTE_ETH_LINK_SPEED_10G), -EPERM);
	set_net_admin(true);
	assert_int_equal(logged("CAP_NET_ADMIN"), 1);
	assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_100G);
}

static void
a_port_without_a_speed_of_its_own_ignores_link_speeds(void **state __rte_unused)
{
	static const char *const devices[] = {"mlx5_1", "bare"};

	for (size_t i = 0; i < RTE_DIM(devices); i++) {
		use_nic(devices[i]);
		ok(probe(NULL));
		ok(start_at(RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_FIXED));
		assert_int_equal(logged("link_speeds is ignored"), i + 1);
		assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_100G);
		close_port();
	}
}

static void
a_forced_speed_comes_back_even_if_the_link_was_down(void **state __rte_unused)
{
	union verbs_link_settings usual;
	union verbs_link_settings forced;

	ok(verbs_link_settings_get("sim0", &usual));
	forced = usual;
	forced.base.autoneg = AUTONEG_DISABLE;
	forced.base.speed = SPEED_25000;
	ok(verbs_link_settings_set("sim0", &forced));
	ok(probe(NULL));
	ok(rte_eth_dev_set_link_down(port));
	ok(start_at(RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_FIXED));
	AWAIT(link_speed() == RTE_ETH_SPEED_NUM_10G);
	close_port();
	open_port(&(struct setup){0});
	assert_int_equal(link_speed(), RTE_ETH_SPEED_NUM_25G);
	ok(verbs_link_settings_set("sim0", &usual));
}

static void
a_change_that_one_member_of_a_bond_refuses_changes_neither(void **state __rte_unused)
{
	struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
	struct ethtool_fecparam fec = {.cmd = ETHTOOL_GFECPARAM};
	struct rte_eth_fc_conf none = {.mode = RTE_ETH_FC_NONE};
	union verbs_link_settings settings;

	use_nic("lag");
	ok(probe(NULL));
	refuse_second(ETHTOOL_SPAUSEPARAM);
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port, &none), -EINVAL);
	ask_kernel_about(refusal.spared, &pause);
	assert_true(pause.rx_pause && pause.tx_pause);

	refuse_second(ETHTOOL_SFECPARAM);
	assert_int_equal(rte_eth_fec_set(port, FEC(NOFEC)), -EINVAL);
	ask_kernel_about(refusal.spared, &fec);
	assert_int_equal(fec.fec, ETHTOOL_FEC_AUTO);

	refuse_second(ETHTOOL_SLINKSETTINGS);
	assert_int_equal(start_at(RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_FIXED), -EINVAL);
	ok(verbs_link_settings_get(refusal.spared, &settings));
	assert_int_equal(settings.base.autoneg, AUTONEG_ENABLE);
	assert_int_equal(settings.base.speed, SPEED_100000);
}

static void
each_fec_mode_reaches_the_kernel(void **state __rte_unused)
{
	static const struct {
		uint32_t set;
		uint32_t kernel;
		uint32_t in_use;
	} cases[] = {
		{FEC(NOFEC), ETHTOOL_FEC_OFF, FEC(NOFEC)},
		{FEC(BASER), ETHTOOL_FEC_BASER, FEC(BASER)},
		{FEC(RS), ETHTOOL_FEC_RS, FEC(RS)},
		{FEC(AUTO), ETHTOOL_FEC_AUTO, FEC(RS)},
		{FEC(AUTO) | FEC(BASER), ETHTOOL_FEC_BASER, FEC(BASER)},
		{FEC(AUTO) | FEC(NOFEC) | FEC(BASER) | FEC(RS), ETHTOOL_FEC_AUTO, FEC(RS)},
	};
	struct rte_eth_fec_capa offered[5];
	uint32_t mode;

	open_port(&(struct setup){0});
	assert_int_equal(rte_eth_fec_get_capability(port, NULL, 0), RTE_DIM(offered));
	assert_int_equal(rte_eth_fec_get_capability(port, offered, RTE_DIM(offered)),
			 RTE_DIM(offered));
	assert_int_equal(offered[4].speed, RTE_ETH_SPEED_NUM_100G);
	assert_int_equal(offered[4].capa, FEC(NOFEC) | FEC(BASER) | FEC(RS) | FEC(AUTO));
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct ethtool_fecparam kernel = {.cmd = ETHTOOL_GFECPARAM};

		ok(rte_eth_fec_set(port, cases[i].set));
		ask_kernel(&kernel);
		assert_int_equal(kernel.fec, cases[i].kernel);
		ok(rte_eth_fec_get(port, &mode));
		assert_int_equal(mode, cases[i].in_use);
	}
	assert_int_equal(rte_eth_fec_set(port, FEC(RS) | FEC(BASER)), -EINVAL);
	assert_int_equal(logged("is not one FEC mode"), 1);
}

static void
the_module_reads_as_the_kernel_gives_it(void **state __rte_unused)
{
	struct rte_eth_dev_module_info module;
	union {
		struct ethtool_eeprom request;
		uint8_t room[sizeof(struct ethtool_eeprom) + RTE_ETH_MODULE_SFF_8636_MAX_LEN];
	} kernel = {.request.cmd = ETHTOOL_GMODULEEEPROM};
	uint8_t bytes[RTE_ETH_MODULE_SFF_8636_MAX_LEN];
	struct rte_dev_eeprom_info part = {.data = bytes, .offset = 148, .length = 36};

	ok(probe(NULL));
	ok(rte_eth_dev_get_module_info(port, &module));
	assert_int_equal(module.type, RTE_ETH_MODULE_SFF_8636);
	assert_in_range(module.eeprom_len, RTE_ETH_MODULE_SFF_8636_LEN, sizeof(bytes));
	kernel.request.len = module.eeprom_len;
	ask_kernel(&kernel);
	ok(rte_eth_dev_get_module_eeprom(port, &part));
	assert_memory_equal(bytes, &kernel.request.data[part.offset], part.length);
	assert_int_not_equal(bytes[0], 0);

	part.offset = module.eeprom_len - 1;
	assert_int_equal(rte_eth_dev_get_module_eeprom(port, &part), -EINVAL);
	assert_int_equal(logged("cannot read that much of the module"), 1);
}

static void
a_virtual_function_names_where_to_change_the_port(void **state __rte_unused)
{
	struct rte_eth_fc_conf pause;

	use_nic("mlx5_1");
	ok(probe(NULL));
	ok(rte_eth_dev_flow_ctrl_get(port, &pause));
	assert_int_equal(rte_eth_dev_flow_ctrl_set(port, &pause), -ENOTSUP);
	assert_int_equal(rte_eth_fec_set(port, FEC(RS)), -ENOTSUP);
	assert_int_equal(logged("only the physical function can"), 2);
	assert_int_equal(rte_eth_fec_get_capability(port, NULL, 0), -ENOTSUP);
}

static void
the_cards_counters_start_with_the_port_and_reset_with_the_xstats(void **state __rte_unused)
{
	static const uint8_t everyone[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

	arrive((struct shape){0}, 9);
	open_port(&(struct setup){0});
	assert_int_equal(xstat("rx_phy_packets"), 0);

	arrive((struct shape){.length = 100, .to = everyone}, 3);
	send_frames(0, (struct shape){.length = 200}, 2);
	fault("rx-overrun,count=4");
	arrive((struct shape){.vlan = 5 << 13 | 1}, 4);
	assert_int_equal(xstat("rx_broadcast_packets"), 3);
	assert_int_equal(xstat("rx_prio5_buf_discard_packets"), 4);
	assert_int_equal(xstat("rx_prio0_buf_discard_packets"), 0);
	assert_int_equal(xstat("tx_phy_packets"), 2);
	assert_int_equal(xstat("tx_phy_bytes"), 2 * (200 + RTE_ETHER_CRC_LEN));

	assert_int_equal(arrive((struct shape){0}, 71), 61);
	assert_int_equal(xstat("rx_out_of_buffer"), 10);
	assert_int_equal(stats().imissed, 10);
	ok(rte_eth_stats_reset(port));
	assert_int_equal(xstat("rx_out_of_buffer"), 10);
	ok(rte_eth_xstats_reset(port));
	assert_int_equal(xstat("rx_out_of_buffer"), 0);
	assert_int_equal(xstat("rx_phy_packets"), 0);
	arrive((struct shape){0}, 1);
	assert_int_equal(xstat("rx_phy_packets"), 1);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest physical[] = {
		TEST(each_pause_mode_reaches_the_kernel),
		TEST(link_speeds_apply_at_start_and_close_puts_the_old_ones_back),
		TEST(speeds_that_cannot_be_had_are_refused),
		TEST(a_port_without_a_speed_of_its_own_ignores_link_speeds),
		TEST(a_forced_speed_comes_back_even_if_the_link_was_down),
		TEST(a_change_that_one_member_of_a_bond_refuses_changes_neither),
		TEST(each_fec_mode_reaches_the_kernel),
		TEST(the_module_reads_as_the_kernel_gives_it),
		TEST(a_virtual_function_names_where_to_change_the_port),
		TEST(the_cards_counters_start_with_the_port_and_reset_with_the_xstats),
	};

	return RUN_TESTS(physical);
}
