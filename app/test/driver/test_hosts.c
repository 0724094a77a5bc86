/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The kinds of host: a physical function (mlx5_0, sim0), a VF in a guest (guest, sim1), a
 * subfunction (sf, sim2), switchdev mode (eswitch, sim3), a bond (lag, bond4), both of those
 * (mlx5_bond_0, bond5), and Hyper-V (azure, sim6).
 */

#include <arpa/inet.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <netlink/errno.h>
#include <rte_bus_vdev.h>
#include <rte_hypervisor.h>

#include "common/interface.h"
#include "rig_flow.h"

#define SLOW_PROTOCOLS 0x8809
#define MODE_WORDS 4

struct nl_sock;

int __real_setsockopt(int fd, int level, int name, const void *value, socklen_t size);
int __wrap_setsockopt(int fd, int level, int name, const void *value, socklen_t size);
int __real_ioctl(int fd, unsigned long command, void *argument);
int __wrap_ioctl(int fd, unsigned long command, void *argument);
int __real_nl_connect(struct nl_sock *socket, int protocol);
int __wrap_nl_connect(struct nl_sock *socket, int protocol);
enum rte_hypervisor __wrap_rte_hypervisor_get(void);

/* What the kernel does to the driver, beyond what the simulator can make it do. */
static struct {
	int memberships_granted; /* before it refuses one; negative for no limit */
	unsigned long refused_ioctl;
	int link_mode; /* the only one that an interface supports; negative for a veth's */
	bool lacks_netlink;
	enum rte_hypervisor hypervisor;
} kernel;

static struct rte_ether_addr added = {{2, 0, 0, 0, 0, 2}}, second = {{2, 0, 0, 0, 0, 3}};
static struct rte_ether_addr groups[] = {{{1, 0, 0x5e, 0, 0, 8}}, {{1, 0, 0x5e, 0, 0, 9}}};
static struct rte_ether_addr lacp_group = {{1, 0x80, 0xc2, 0, 0, 2}};
static const struct rte_ether_addr solicited = {{0x33, 0x33, 0xff, 0x12, 0x34, 0x56}};
static const char *const behind_switch[] = {"guest", "sf"};

int
__wrap_setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
	if (level == SOL_PACKET && name == PACKET_ADD_MEMBERSHIP &&
	    kernel.memberships_granted >= 0 && kernel.memberships_granted-- == 0) {
		errno = ENOBUFS;
		return -1;
	}
	return __real_setsockopt(fd, level, name, value, size);
}

static int
give_link_mode(struct ethtool_link_settings *settings)
{
	if (settings->link_mode_masks_nwords != MODE_WORDS)
		settings->link_mode_masks_nwords = -MODE_WORDS;
	else
		settings->link_mode_masks[kernel.link_mode / 32] = RTE_BIT32(kernel.link_mode % 32);
	settings->speed = RTE_ETH_SPEED_NUM_10M;
	return 0;
}

int
__wrap_ioctl(int fd, unsigned long command, void *argument)
{
	const struct ifreq *request = argument;

	if (command == kernel.refused_ioctl) {
		errno = ENODEV;
		return -1;
	}
	if (command == SIOCETHTOOL && kernel.link_mode >= 0)
		return give_link_mode((void *)request->ifr_data);
	return __real_ioctl(fd, command, argument);
}

int
__wrap_nl_connect(struct nl_sock *socket, int protocol)
{
	return kernel.lacks_netlink ? -NLE_PROTO_MISMATCH : __real_nl_connect(socket, protocol);
}

enum rte_hypervisor
__wrap_rte_hypervisor_get(void)
{
	return kernel.hypervisor;
}

static int
before(void **state)
{
	memset(&kernel, 0, sizeof(kernel));
	kernel.memberships_granted = -1;
	kernel.link_mode = -1;
	return rig_before(state);
}

#define HOST_TEST(function) cmocka_unit_test_setup_teardown(function, before, rig_after)

static const struct interface_state *
state_of(const char *interface)
{
	static struct interface_state state;

	state.index = 0;
	ok(interface_read(interface, &state));
	return &state;
}

static void
ask_kernel(const char *interface, unsigned long command, struct ifreq request)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	ok(ioctl(fd, command, &request));
	close(fd);
}

static void
give_address(const char *interface, uint32_t address)
{
	struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(address)};
	struct ifreq request = {0};

	memcpy(&request.ifr_addr, &ipv4, sizeof(ipv4));
	ask_kernel(interface, SIOCSIFADDR, request);
}

/* Replaces a file of the simulated sysfs, or with NULL removes it. */
static void
write_sysfs(const char *file, const char *text)
{
	char path[PATH_MAX];
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", getenv("SYSFS_PATH"), file);
	if (text == NULL) {
		ok(remove(path));
		return;
	}
	stream = fopen(path, "we");
	assert_non_null(stream);
	fputs(text, stream);
	ok(fclose(stream));
}

static bool
hears(const struct rte_ether_addr *destination)
{
	return arrives((struct shape){.to = destination});
}

static bool
hears_type(const struct rte_ether_addr *destination, uint16_t type)
{
	const struct rte_ether_hdr header = {.dst_addr = *destination, .ether_type = htons(type)};
	uint8_t bytes[RTE_ETHER_MIN_LEN] = {0};

	memcpy(bytes, &header, sizeof(header));
	if (combination->link->inject(&(struct verbs_sim_frame){bytes, sizeof(bytes)}, 1) == 0)
		return false;
	rte_pktmbuf_free(receive_one(NULL));
	return true;
}

/* The arguments give a port that is on the NIC's wire, and has this interface. */
static void
expect_port(const char *arguments, const char *interface)
{
	struct rte_eth_dev_info info;
	struct rte_ether_addr mac;

	ok(rte_vdev_init(PORT_NAME, arguments));
	ok(rte_eth_dev_get_port_by_name(PORT_NAME, &port));
	ok(rte_eth_dev_info_get(port, &info));
	assert_int_equal(info.if_index, if_nametoindex(interface));
	assert_int_equal(rte_eth_dev_socket_id(port), 0);
	ok(rte_eth_macaddr_get(port, &mac));
	assert_memory_equal(&mac, state_of(interface)->mac, sizeof(mac));
	start_port(&(struct setup){.filtered = true});
	assert_true(hears(&mac));
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
	expect_sent((struct shape){0}, 1);
	close_port();
}

static void
every_function_behind_the_switch_hears_what_it_filters(void **state __rte_unused)
{
	EACH(const char *, name, behind_switch) {
		use_nic(*name);
		open_port(&(struct setup){.filtered = true});
		assert_true(hears(&solicited));
		assert_false(hears(&added) || hears(&groups[0]));
		ok(rte_eth_dev_mac_addr_add(port, &added, 0));
		ok(rte_eth_dev_set_mc_addr_list(port, groups, 1));
		assert_true(hears(&added) && hears(&groups[0]));
		assert_false(hears(&groups[1]));
		ok(rte_eth_allmulticast_enable(port));
		assert_true(hears(&groups[1]));
		assert_false(hears(&second));
		ok(rte_eth_promiscuous_enable(port));
		assert_true(hears(&second));
		close_port();
	}
	use_nic("sf");
	expect_port("dev=mlx5_core.sf.2", "sim2");
}

static void
an_untrusted_function_hears_the_ipv6_groups_of_its_addresses(void **state __rte_unused)
{
	const struct rte_ether_addr all_nodes = {{0x33, 0x33, 0, 0, 0, 1}};
	const struct rte_ether_addr of_second = {{0x33, 0x33, 0xff, 0, 0, 3}};
	struct rte_ether_addr listed = solicited;

	use_nic("guest");
	set("trust=0");
	open_port(&(struct setup){.filtered = true});
	assert_false(hears(&of_second) || hears(&solicited));
	ok(rte_eth_dev_mac_addr_add(port, &second, 0));
	ok(rte_eth_dev_set_mc_addr_list(port, &listed, 1));
	assert_true(hears(&all_nodes) && hears(&of_second) && hears(&solicited));
	set("trust=1");
}

static void
a_physical_function_holds_memberships_while_it_runs(void **state __rte_unused)
{
	open_port(&(struct setup){.filtered = true});
	ok(rte_eth_dev_mac_addr_add(port, &added, 0));
	assert_true(interface_accepts(state_of("sim0"), added.addr_bytes, false));
	assert_false(state_of("sim0")->all_multicast || state_of("sim0")->promiscuous);
	ok(rte_eth_promiscuous_enable(port));
	assert_true(state_of("sim0")->promiscuous);
	ok(rte_eth_promiscuous_disable(port));
	ok(rte_eth_dev_mac_addr_remove(port, &added));
	assert_false(interface_accepts(state_of("sim0"), added.addr_bytes, true));
	ok(rte_eth_promiscuous_enable(port));
	ok(rte_eth_dev_stop(port));
	assert_false(state_of("sim0")->promiscuous);
	close_port();

	/* Its virtual functions put it behind the switch too. */
	write_sysfs("class/infiniband/mlx5_0/device/sriov_numvfs", "2\n");
	open_port(&(struct setup){.filtered = true});
	write_sysfs("class/infiniband/mlx5_0/device/sriov_numvfs", NULL);
	assert_true(state_of("sim0")->all_multicast);
}

static void
a_refused_membership_fails_the_call_and_changes_nothing(void **state __rte_unused)
{
	struct rte_ether_addr own, now;
	unsigned int held;

	open_port(&(struct setup){.filtered = true});
	ok(rte_eth_macaddr_get(port, &own));
	held = state_of("sim0")->address_count;
	for (int granted = 0; granted < 2; granted++) {
		kernel.memberships_granted = granted;
		assert_int_equal(rte_eth_dev_mac_addr_add(port, &added, 0), -ENOBUFS);
		kernel.memberships_granted = granted;
		assert_int_equal(rte_eth_dev_default_mac_addr_set(port, &added), -ENOBUFS);
		kernel.memberships_granted = granted;
		assert_int_equal(rte_eth_dev_set_mc_addr_list(port, groups, 2), -ENOBUFS);
	}
	kernel.memberships_granted = 0;
	assert_int_equal(rte_eth_promiscuous_enable(port), -ENOBUFS);
	kernel.memberships_granted = 0;
	assert_int_equal(rte_eth_allmulticast_enable(port), -ENOBUFS);
	assert_int_equal(logged("the kernel will not let sim0 accept"), 8);

	assert_int_equal(state_of("sim0")->address_count, held);
	assert_true(hears(&own));
	assert_false(hears(&added) || hears(&groups[0]));
	ok(rte_eth_macaddr_get(port, &now));
	assert_memory_equal(&now, &own, sizeof(own));
	assert_int_equal(rte_eth_promiscuous_get(port) + rte_eth_allmulticast_get(port), 0);
}

static void
a_refused_rule_takes_its_membership_back(void **state __rte_unused)
{
	open_port(&(struct setup){.filtered = true});
	ok(rte_eth_dev_set_mc_addr_list(port, groups, 1));
	fault("call-error,command=create-flow,errno=ENOMEM");
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port, &groups[1], 1), -ENOMEM);
	fault("call-error,command=create-flow,errno=ENOMEM");
	assert_int_equal(rte_eth_promiscuous_enable(port), -ENOMEM);
	assert_true(interface_accepts(state_of("sim0"), groups[0].addr_bytes, true));
	assert_false(interface_accepts(state_of("sim0"), groups[1].addr_bytes, true));
}

/* Removing an address has no way to report a failure. */
static void
giving_up_an_address_or_a_mode_asks_for_no_membership(void **state __rte_unused)
{
	use_nic("guest");
	open_port(&(struct setup){0});
	ok(rte_eth_dev_mac_addr_add(port, &added, 0));
	kernel.memberships_granted = 0;
	ok(rte_eth_promiscuous_disable(port));
	kernel.memberships_granted = 0;
	ok(rte_eth_dev_mac_addr_remove(port, &added));
	assert_false(hears(&added));
}

static void
a_refused_mtu_or_link_change_fails_and_changes_nothing(void **state __rte_unused)
{
	static const unsigned long for_mtu[] = {SIOCGIFMTU, SIOCSIFMTU};
	static const unsigned long for_link[] = {SIOCGIFFLAGS, SIOCSIFFLAGS};
	uint16_t mtu;

	open_port(&(struct setup){0});
	EACH(unsigned long, command, for_mtu) {
		kernel.refused_ioctl = *command;
		assert_int_equal(rte_eth_dev_set_mtu(port, 1000), -ENODEV);
		assert_int_equal(rte_eth_dev_set_mtu(port, 1800), -ENODEV);
	}
	EACH(unsigned long, command, for_link) {
		kernel.refused_ioctl = *command;
		assert_int_equal(rte_eth_dev_set_link_down(port), -ENODEV);
	}
	ok(rte_eth_dev_get_mtu(port, &mtu));
	assert_true(mtu == 1500 && state_of("sim0")->mtu == 1500 && hears(&added));
	assert_int_equal(logged("the kernel refuses an MTU"), 2);
	assert_int_equal(logged("CAP_NET_ADMIN"), 0);

	kernel.refused_ioctl = 0;
	ok(rte_eth_dev_set_mtu(port, 1800));
	kernel.refused_ioctl = SIOCSIFMTU;
	close_port();
	assert_int_equal(logged("run `ip link set sim0 mtu 1500`"), 1);
	kernel.refused_ioctl = 0;
	ask_kernel("sim0", SIOCSIFMTU, (struct ifreq){.ifr_mtu = 1500});
}

static void
in_switchdev_mode_every_name_opens_the_uplink(void **state __rte_unused)
{
	static const char *const names[] = {"dev=eswitch", "dev=0000:71:00.0", "dev=sim3",
					    "dev=eswitch,port=4", "dev=sim3,rings=verbs"};

	use_nic("eswitch");
	for (int lacks_netlink = 0; lacks_netlink < 2; lacks_netlink++) {
		kernel.lacks_netlink = lacks_netlink;
		EACH(const char *, name, names)
			expect_port(*name, "sim3");
	}
}

static void
a_representor_is_refused_with_the_reason(void **state __rte_unused)
{
	static const char *const names[] = {"dev=rep3_0", "dev=rep3_1,port=3", "dev=eswitch,port=1",
					    "dev=0000:71:00.0,port=3"};

	for (int lacks_netlink = 0; lacks_netlink < 2; lacks_netlink++) {
		kernel.lacks_netlink = lacks_netlink;
		EACH(const char *, name, names) {
			log_clear();
			assert_int_equal(rte_vdev_init(PORT_NAME, *name), -ENOTSUP);
			assert_int_equal(logged("representor"), 1);
			assert_int_equal(logged("use dev=eswitch without port="), 1);
		}
	}
	assert_int_equal(rte_vdev_init(PORT_NAME, "dev=eswitch,port=5"), -EINVAL);
	assert_int_equal(rte_vdev_init(PORT_NAME, "dev=eswitch,link=ud"), -ENOTSUP);
	assert_int_equal(logged("eswitch has no RoCE in switchdev mode"), 1);
}

static void
the_uplink_has_the_counter_and_only_its_own_link_events(void **state __rte_unused)
{
	use_nic("eswitch");
	open_port(&(struct setup){0});
	assert_int_equal(arrive((struct shape){0}, 70), 64);
	assert_int_equal(stats().imissed, 6);

	/* Events arrive in order, so the removal's comes after any that the representor causes. */
	ask_kernel("rep3_0", SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
	ok(rte_eth_link_get_nowait(port, &(struct rte_eth_link){0}));
	fault("link-down");
	await_event(RTE_ETH_EVENT_INTR_LSC, 1);
	fault("unplug");
	await_event(RTE_ETH_EVENT_INTR_RMV, 1);
	assert_int_equal(events(RTE_ETH_EVENT_INTR_LSC), 1);
	close_port();
	fault("replug");
	fault("link-up");
}

static void
every_name_of_a_bond_opens_it(void **state __rte_unused)
{
	static const char *const plain[] = {"dev=lag",	  "dev=bond4",	 "dev=sim4",
					    "dev=sim4p1", "dev=72:00.0", "dev=72:00.1"};
	static const char *const switchdev[] = {"dev=mlx5_bond_0", "dev=bond5", "dev=sim5p1",
						"dev=73:00.1,port=4"};

	use_nic("lag");
	EACH(const char *, name, plain)
		expect_port(*name, "bond4");
	use_nic("mlx5_bond_0");
	for (int lacks_netlink = 0; lacks_netlink < 2; lacks_netlink++) {
		kernel.lacks_netlink = lacks_netlink;
		EACH(const char *, name, switchdev)
			expect_port(*name, "bond5");
	}
}

/* With the bond's other member out of sight, the kernel's order of ports is no guide. */
static void
netlink_tells_an_uplink_that_is_not_the_last_port(void **state __rte_unused)
{
	use_nic("mlx5_bond_0");
	write_sysfs("class/net/bond5/bonding/slaves", "sim5\n");
	expect_port("dev=mlx5_bond_0", "sim5");
	write_sysfs("class/net/bond5/bonding/slaves", "sim5 sim5p1\n");
}

static void
expect_all_but_lacp(const struct rte_ether_addr *destination)
{
	assert_false(hears_type(destination, SLOW_PROTOCOLS));
	for (int bit = 0; bit < 16; bit++)
		assert_true(hears_type(destination, SLOW_PROTOCOLS ^ RTE_BIT32(bit)));
	assert_true(hears_type(destination, 46));
	assert_true(arrives((struct shape){.to = destination, .network = IPV6, .vlan = 5}));
}

static void
on_a_bond_lacp_stays_with_the_kernel(void **state __rte_unused)
{
	uint8_t key[40];
	struct rte_mbuf *packet;

	open_port(&(struct setup){0});
	assert_true(hears_type(&lacp_group, SLOW_PROTOCOLS));
	close_port();

	use_nic("lag");
	open_port(&(struct setup){.queues = 2, .rss = ALL_RSS});
	expect_all_but_lacp(&lacp_group);
	expect_all_but_lacp(&added);
	random_fill(key, sizeof(key));
	ok(update_rss(key, sizeof(key), ALL_RSS));
	for (struct shape shape = {.network = IPV4}; shape.network <= IPV6; shape.network++) {
		assert_int_equal(arrive(shape, 1), 1);
		packet = receive_one(NULL);
		assert_int_equal(packet->hash.rss, rss_hash_of(&shape, key, true));
		rte_pktmbuf_free(packet);
	}
	ok(rte_eth_allmulticast_enable(port));
	ok(rte_eth_promiscuous_disable(port));
	expect_all_but_lacp(&lacp_group);
	ok(rte_eth_dev_set_mc_addr_list(port, &lacp_group, 1));
	ok(rte_eth_allmulticast_disable(port));
	expect_all_but_lacp(&lacp_group);
}

static void
mtu_link_and_the_warning_concern_the_bond(void **state __rte_unused)
{
	struct rte_eth_link link;

	use_nic("lag");
	give_address("bond4", 0xc0000205);
	open_port(&(struct setup){.mtu = 1800});
	give_address("bond4", 0);
	assert_int_equal(logged("bond4 has an IP address"), 1);
	assert_true(arrives((struct shape){.length = 1814}));
	ask_kernel("sim4", SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
	ok(rte_eth_link_get_nowait(port, &link));
	assert_int_equal(link.link_status, RTE_ETH_LINK_UP);
	ok(rte_eth_dev_set_link_down(port));
	assert_false(state_of("bond4")->up || hears(&added));
	ok(rte_eth_dev_set_link_up(port));
	close_port();
	assert_int_equal(state_of("bond4")->mtu, 1500);
}

/* The card makes one device of a bond only if both members are its own. */
static void
a_port_bonded_with_another_card_keeps_its_interface_and_spares_lacp(void **state __rte_unused)
{
	struct rte_eth_dev_info info;

	use_nic("lag");
	write_sysfs("class/net/bond4/bonding/slaves", "sim4 sim0\n");
	give_address("bond4", 0xc0000205);
	open_port(&(struct setup){0});
	give_address("bond4", 0);
	write_sysfs("class/net/bond4/bonding/slaves", "sim4 sim4p1\n");
	ok(rte_eth_dev_info_get(port, &info));
	assert_int_equal(info.if_index, if_nametoindex("sim4"));
	assert_int_equal(logged("bond4 has an IP address"), 1);
	expect_all_but_lacp(&lacp_group);
}

static void
hyper_v_gets_a_notice_and_its_address_the_warning(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	assert_int_equal(logged("netvsc"), 0);
	close_port();

	use_nic("azure");
	give_address("netvsc6", 0xc0000207);
	ok(probe(NULL));
	assert_int_equal(logged("go to netvsc6, and never reach this port"), 1);
	start_port(&(struct setup){0});
	assert_int_equal(logged("netvsc6 has an IP address"), 1);
	close_port();
	expect_port("dev=netvsc6", "sim6");
}

static void
a_function_whose_interface_is_out_of_sight_says_what_it_misses(void **state __rte_unused)
{
	struct rte_ether_addr own;

	use_nic("guest");
	ask_kernel("sim1", SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
	ask_kernel("sim1", SIOCSIFNAME, (struct ifreq){.ifr_newname = "hidden"});
	ask_kernel("hidden", SIOCSIFFLAGS, (struct ifreq){.ifr_flags = IFF_UP});
	open_port(&(struct setup){0});
	assert_int_equal(logged("guest has no interface in this network namespace"), 1);
	ok(rte_eth_macaddr_get(port, &own));
	assert_true(hears(&own));
}

static void
two_ports_that_would_share_frames_are_warned_of(void **state __rte_unused)
{
	ok(probe(NULL));
	ok(rte_vdev_init("net_verbs1", "dev=sf"));
	assert_int_equal(logged("share its traffic"), 0);
	ok(rte_vdev_init("net_verbs2", "dev=sim0,rings=verbs"));
	assert_int_equal(logged("net_verbs2: net_verbs0 is on port 1 of mlx5_0 too"), 1);
	ok(rte_vdev_uninit("net_verbs1"));
	ok(rte_vdev_uninit("net_verbs2"));
}

static void
each_link_mode_counts_as_its_speed(void **state __rte_unused)
{
	static const struct {
		int mode;
		uint32_t speed;
	} modes[] = {
		{ETHTOOL_LINK_MODE_25000baseCR_Full_BIT, 25000},
		{ETHTOOL_LINK_MODE_100000baseKR_Full_BIT, 100000},
		{ETHTOOL_LINK_MODE_100000baseDR_Full_BIT, 100000},
		{ETHTOOL_LINK_MODE_200000baseKR2_Full_BIT, 200000},
		{ETHTOOL_LINK_MODE_200000baseCR2_Full_BIT, 200000},
		{ETHTOOL_LINK_MODE_400000baseKR4_Full_BIT, 400000},
		{ETHTOOL_LINK_MODE_400000baseCR8_Full_BIT, 400000},
		{ETHTOOL_LINK_MODE_FEC_LLRS_BIT, 0},
		{103, 200000}, /* 200000baseCR, of Linux 6.15 */
		{109, 400000}, /* 400000baseCR2 */
	};

	for (size_t i = 0; i < RTE_DIM(modes); i++) {
		const uint32_t expected =
			rte_eth_speed_bitflag(modes[i].speed, RTE_ETH_LINK_FULL_DUPLEX);
		struct rte_eth_dev_info info;

		kernel.link_mode = modes[i].mode;
		ok(probe(NULL));
		ok(rte_eth_dev_info_get(port, &info));
		assert_int_equal(info.speed_capa, expected | RTE_ETH_LINK_SPEED_10M);
		close_port();
	}
}

/* Otherwise the EAL's net_mlx5 takes the subfunction, whatever --no-pci says. */
static void
hide_auxiliary_bus(void)
{
	write_sysfs("bus/auxiliary/devices/mlx5_core.sf.2", NULL);
}

static uint32_t
speed_capabilities(void)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port, &info));
	return info.speed_capa;
}

static void
a_port_without_a_link_claims_no_speed_for_it(void **state __rte_unused)
{
	struct rte_eth_link link;

	kernel.refused_ioctl = SIOCETHTOOL;
	fault("link-down");
	ok(probe(""));
	assert_int_equal(speed_capabilities(), 0);
	fault("link-up");
	AWAIT(rte_eth_link_get_nowait(port, &link) == 0 && link.link_status == RTE_ETH_LINK_UP);
	assert_int_equal(speed_capabilities(), RTE_ETH_LINK_SPEED_100G);
}

static void
rename_interface(const char *from, const char *to)
{
	struct ifreq request = {0};

	snprintf(request.ifr_newname, sizeof(request.ifr_newname), "%s", to);
	ask_kernel(from, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
	ask_kernel(from, SIOCSIFNAME, request);
	ask_kernel(to, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = IFF_UP});
}

static void
a_renamed_interface_is_followed(void **state __rte_unused)
{
	ok(probe(""));
	rename_interface("sim0", "renamed");
	start_port(&(struct setup){.mtu = 1800});
	assert_int_equal(state_of("renamed")->mtu, 1800);
	ok(rte_eth_dev_set_link_down(port));
	assert_false(state_of("renamed")->up);
	close_port();
	assert_int_equal(state_of("renamed")->mtu, 1500);
	rename_interface("renamed", "sim0");
}

static void
only_p_and_a_number_names_an_uplink(void **state __rte_unused)
{
	static const char *const names[] = {"pf0\n",   "pf0sf1\n", "c1pf0vf0\n", "0\n",
					    "p0vf0\n", "p\n",	   "",		 "pf0vf0\n"};

	use_nic("eswitch");
	EACH(const char *, name, names) {
		write_sysfs("class/net/rep3_0/phys_port_name", *name);
		expect_port("dev=eswitch", "sim3");
		assert_int_equal(rte_vdev_init(PORT_NAME, "dev=rep3_0"), -ENOTSUP);
	}
}

static void
a_lone_port_with_a_switch_id_is_not_in_switchdev_mode(void **state __rte_unused)
{
	write_sysfs("class/net/sim0/phys_port_name", "p0\n");
	write_sysfs("class/net/sim0/phys_switch_id", "0123456789abcdef\n");
	expect_port("dev=sim0,port=1", "sim0");
	write_sysfs("class/net/sim0/phys_port_name", NULL);
	write_sysfs("class/net/sim0/phys_switch_id", NULL);
}

static void
spoof_checking_drops_foreign_sources_unseen(void **state __rte_unused)
{
	struct rte_ether_addr own;

	use_nic("guest");
	set("spoofchk=1");
	open_port(&(struct setup){0});
	ok(rte_eth_macaddr_get(port, &own));
	assert_int_equal(send_frames(0, (struct shape){.from = &added}, 1), 1);
	expect_nothing_sent();
	assert_int_equal(send_frames(0, (struct shape){.from = &own}, 1), 1);
	expect_sent((struct shape){.from = &own}, 1);
	assert_true(stats().opackets == 2 && stats().oerrors == 0);
	set("spoofchk=0");
}

static void
a_virtual_function_under_vmware_is_warned_of_vlans(void **state __rte_unused)
{
	static const struct {
		const char *nic;
		enum rte_hypervisor hypervisor;
		unsigned int warnings;
	} hosts[] = {
		{"guest", RTE_HYPERVISOR_VMWARE, 1},
		{"guest", RTE_HYPERVISOR_KVM, 0},
		{"mlx5_0", RTE_HYPERVISOR_VMWARE, 0},
	};
	const char *advice = "type vlan id";

	for (size_t i = 0; i < RTE_DIM(hosts); i++) {
		use_nic(hosts[i].nic);
		kernel.hypervisor = hosts[i].hypervisor;
		log_clear();
		open_port(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_VLAN_FILTER});
		assert_int_equal(logged(advice), 0);
		ok(rte_eth_dev_vlan_filter(port, 5, 1));
		ok(rte_eth_dev_vlan_filter(port, 6, 1));
		assert_int_equal(logged(advice), hosts[i].warnings);
		close_port();
		open_port(&(struct setup){0});
		rule(0, PATTERN(ITEM(ETH), FIELD(VLAN, vlan, hdr.vlan_tci, htons(5), htons(0xfff))),
		     ACTIONS(QUEUE(0)));
		assert_int_equal(logged(advice), 2 * hosts[i].warnings);
		close_port();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest hosts[] = {
		HOST_TEST(every_function_behind_the_switch_hears_what_it_filters),
		HOST_TEST(an_untrusted_function_hears_the_ipv6_groups_of_its_addresses),
		HOST_TEST(a_physical_function_holds_memberships_while_it_runs),
		HOST_TEST(a_refused_membership_fails_the_call_and_changes_nothing),
		HOST_TEST(a_refused_rule_takes_its_membership_back),
		HOST_TEST(giving_up_an_address_or_a_mode_asks_for_no_membership),
		HOST_TEST(a_refused_mtu_or_link_change_fails_and_changes_nothing),
		HOST_TEST(in_switchdev_mode_every_name_opens_the_uplink),
		HOST_TEST(a_representor_is_refused_with_the_reason),
		HOST_TEST(the_uplink_has_the_counter_and_only_its_own_link_events),
		HOST_TEST(every_name_of_a_bond_opens_it),
		HOST_TEST(netlink_tells_an_uplink_that_is_not_the_last_port),
		HOST_TEST(on_a_bond_lacp_stays_with_the_kernel),
		HOST_TEST(mtu_link_and_the_warning_concern_the_bond),
		HOST_TEST(a_port_bonded_with_another_card_keeps_its_interface_and_spares_lacp),
		HOST_TEST(hyper_v_gets_a_notice_and_its_address_the_warning),
		HOST_TEST(two_ports_that_would_share_frames_are_warned_of),
		HOST_TEST(a_port_without_a_link_claims_no_speed_for_it),
		HOST_TEST(a_renamed_interface_is_followed),
		HOST_TEST(only_p_and_a_number_names_an_uplink),
		HOST_TEST(a_lone_port_with_a_switch_id_is_not_in_switchdev_mode),
		HOST_TEST(spoof_checking_drops_foreign_sources_unseen),
		HOST_TEST(a_virtual_function_under_vmware_is_warned_of_vlans),
		HOST_TEST(each_link_mode_counts_as_its_speed),
		HOST_TEST(a_function_whose_interface_is_out_of_sight_says_what_it_misses),
	};

	hide_auxiliary_bus();
	return RUN_TESTS(hosts);
}
