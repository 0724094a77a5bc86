/* SPDX-License-Identifier: BSD-3-Clause */

/* A card with a kernel interface, in the simulator's own network namespace. mlx5_1 is a VF. */

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rte_bus_vdev.h>

#include "rig.h"

static struct ifreq
ask_kernel(unsigned long command, struct ifreq request)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	strcpy(request.ifr_name, "sim0");
	ok(ioctl(fd, command, &request));
	close(fd);
	return request;
}

static int
kernel_mtu(void)
{
	return ask_kernel(SIOCGIFMTU, (struct ifreq){0}).ifr_mtu;
}

static void
a_device_is_found_by_each_of_its_names(void **state __rte_unused)
{
	static const char *const names[] = {"dev=mlx5_1", "dev=sim1", "dev=0000:7f:00.1",
					    "dev=7F:00.1,port=1"};

	EACH(const char *, name, names) {
		struct rte_eth_dev_info info;
		char firmware[64];

		ok(rte_vdev_init(PORT_NAME, *name));
		ok(rte_eth_dev_get_port_by_name(PORT_NAME, &port));
		ok(rte_eth_dev_info_get(port, &info));
		assert_int_equal(info.if_index, if_nametoindex("sim1"));
		assert_true(info.speed_capa != 0);
		ok(rte_eth_dev_fw_version_get(port, firmware, sizeof(firmware)));
		assert_memory_equal(firmware, "16.", 3);
		assert_int_equal(rte_eth_dev_fw_version_get(port, NULL, 0), strlen(firmware) + 1);
		assert_int_equal(rte_eth_dev_socket_id(port), 0);
		close_port();
	}
	assert_int_equal(rte_vdev_init(PORT_NAME, "dev=sim1,port=2"), -EINVAL);
	assert_int_equal(logged("sim1 is port 1 of mlx5_1, not port 2"), 1);
	assert_int_equal(rte_vdev_init(PORT_NAME, "dev=sim2"), -ENODEV);
	assert_int_equal(logged("mlx5_1 = sim1 = 0000:7f:00.1"), 1);
}

static void
the_mtu_reaches_the_card_and_close_puts_the_old_one_back(void **state __rte_unused)
{
	open_port(&(struct setup){.mtu = 1800});
	assert_true(arrives((struct shape){.length = 1814}));
	assert_false(arrives((struct shape){.length = 1900}));
	ok(rte_eth_dev_set_mtu(port, 2000));
	assert_true(arrives((struct shape){.length = 1900}));
	ok(rte_eth_dev_set_mtu(port, 1000));
	assert_int_equal(kernel_mtu(), 1000);
	assert_false(arrives((struct shape){.length = 1100}));
	close_port();
	assert_int_equal(kernel_mtu(), 1500);
}

static void
without_cap_net_admin_forwarding_and_an_unchanged_mtu_work(void **state __rte_unused)
{
	set_net_admin(false);
	open_port(&(struct setup){0});
	ok(rte_eth_dev_set_mtu(port, 1500));
	assert_int_equal(rte_eth_dev_set_mtu(port, 2000), -EPERM);
	assert_int_equal(rte_eth_dev_set_mtu(port, 1000), -EPERM);
	assert_int_equal(rte_eth_dev_set_link_down(port), -EPERM);
	set_net_admin(true);
	assert_int_equal(logged("run `ip link set sim0 mtu 2000` as root"), 1);
	assert_int_equal(logged("CAP_NET_ADMIN"), 3);
	assert_true(arrives((struct shape){0}));
}

static void
a_refused_configuration_changes_neither_the_mtu_nor_rss(void **state __rte_unused)
{
	uint8_t short_key[39] = {0};
	const struct rte_eth_conf bad_key = {
		.rxmode = {.mq_mode = RTE_ETH_MQ_RX_RSS, .mtu = 2000},
		.rx_adv_conf.rss_conf = {.rss_key = short_key, .rss_key_len = sizeof(short_key)}};
	struct rte_eth_rss_conf rss = {0};

	open_port(&(struct setup){.rss = RTE_ETH_RSS_IPV4, .left_stopped = true});
	assert_int_equal(rte_eth_dev_configure(port, 1, 1, &bad_key), -EINVAL);
	assert_int_equal(kernel_mtu(), 1500);
	set_net_admin(false);
	assert_int_equal(configure(&(struct setup){.rss = ALL_RSS, .mtu = 2000}), -EPERM);
	set_net_admin(true);
	ok(rte_eth_dev_rss_hash_conf_get(port, &rss));
	assert_int_equal(rss.rss_hf, RTE_ETH_RSS_IPV4);
}

static void
without_cap_net_admin_a_port_is_configured_below_the_interfaces_mtu(void **state __rte_unused)
{
	set_net_admin(false);
	open_port(&(struct setup){.mtu = 1000});
	ok(rte_eth_dev_set_mtu(port, 1000));
	set_net_admin(true);
	assert_int_equal(logged("sim0 keeps its MTU of 1500"), 2);
	assert_true(arrives((struct shape){.length = 1014}));
}

static void
the_link_is_set_down_and_up(void **state __rte_unused)
{
	struct rte_eth_link link;

	open_port(&(struct setup){0});
	ok(rte_eth_dev_set_link_down(port));
	ok(rte_eth_link_get(port, &link));
	assert_int_equal(link.link_status, RTE_ETH_LINK_DOWN);
	assert_false(arrives((struct shape){0}));
	await_event(RTE_ETH_EVENT_INTR_LSC, 1);
	ok(rte_eth_dev_set_link_up(port));
	assert_true(arrives((struct shape){0}));
	await_event(RTE_ETH_EVENT_INTR_LSC, 2);
	ok(rte_eth_link_get(port, &link));
	assert_true(link.link_status == RTE_ETH_LINK_UP && link.link_speed != 0);
}

static void
taking_the_traffic_of_an_interface_with_an_address_is_warned_of(void **state __rte_unused)
{
	struct sockaddr_in address = {AF_INET, 0, {htonl(0xc0000201)}, {0}};
	struct ifreq request = {0};

	open_port(&(struct setup){0});
	ok(rte_eth_dev_stop(port));
	memcpy(&request.ifr_addr, &address, sizeof(address));
	ask_kernel(SIOCSIFADDR, request);
	ok(rte_flow_isolate(port, 1, NULL));
	ok(rte_eth_dev_start(port));
	assert_int_equal(logged("has an IP address"), 0);
	ok(rte_eth_dev_stop(port));
	ok(rte_flow_isolate(port, 0, NULL));
	ok(rte_eth_dev_start(port));
	assert_int_equal(logged("sim0 has an IP address"), 1);
}

static void
a_virtual_function_asks_its_interface_for_what_it_filters(void **state __rte_unused)
{
	struct rte_ether_addr added = {{2, 0, 0, 0, 0, 2}};
	struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 9}};
	const struct rte_ether_addr other_group = {{1, 0, 0x5e, 0, 0, 8}};

	use_nic("mlx5_1");
	open_port(&(struct setup){.filtered = true});
	assert_false(arrives((struct shape){.to = &added}));
	ok(rte_eth_dev_mac_addr_add(port, &added, 0));
	ok(rte_eth_dev_set_mc_addr_list(port, &group, 1));
	assert_true(arrives((struct shape){.to = &added}) && arrives((struct shape){.to = &group}));
	assert_false(arrives((struct shape){.to = &other_group}));
	ok(rte_eth_allmulticast_enable(port));
	assert_true(arrives((struct shape){.to = &other_group}));
	assert_false(arrives((struct shape){0}));
	ok(rte_eth_promiscuous_enable(port));
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	assert_true(arrives((struct shape){0}));
}

/* The kernel denies it both modes without a word, so it must go on asking for its lists. */
static void
an_untrusted_function_keeps_its_listed_addresses_in_every_mode(void **state __rte_unused)
{
	struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 9}};
	const struct rte_ether_addr other_group = {{1, 0, 0x5e, 0, 0, 8}};

	use_nic("mlx5_1");
	set("trust=0");
	open_port(&(struct setup){.filtered = true});
	ok(rte_eth_dev_set_mc_addr_list(port, &group, 1));
	ok(rte_eth_allmulticast_enable(port));
	assert_true(arrives((struct shape){.to = &group}));
	assert_false(arrives((struct shape){.to = &other_group}));
	ok(rte_eth_promiscuous_enable(port));
	assert_true(arrives((struct shape){.to = &group}));
	assert_false(arrives((struct shape){.to = &other_group}));
}

static void
imissed_counts_frames_without_a_buffer_across_the_counters_wrap(void **state __rte_unused)
{
	set("out-of-buffer=4294967290");
	open_port(&(struct setup){0});
	assert_int_equal(stats().imissed, 0);
	assert_int_equal(arrive((struct shape){0}, 74), 64);
	assert_int_equal(stats().imissed, 10);
	ok(rte_eth_stats_reset(port));
	arrive((struct shape){0}, 1);
	assert_int_equal(stats().imissed, 1);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest interface[] = {
		TEST(a_device_is_found_by_each_of_its_names),
		TEST(the_mtu_reaches_the_card_and_close_puts_the_old_one_back),
		TEST(without_cap_net_admin_forwarding_and_an_unchanged_mtu_work),
		TEST(a_refused_configuration_changes_neither_the_mtu_nor_rss),
		TEST(without_cap_net_admin_a_port_is_configured_below_the_interfaces_mtu),
		TEST(the_link_is_set_down_and_up),
		TEST(taking_the_traffic_of_an_interface_with_an_address_is_warned_of),
		TEST(a_virtual_function_asks_its_interface_for_what_it_filters),
		TEST(an_untrusted_function_keeps_its_listed_addresses_in_every_mode),
		TEST(imissed_counts_frames_without_a_buffer_across_the_counters_wrap),
	};

	return RUN_TESTS(interface);
}
