/* SPDX-License-Identifier: BSD-3-Clause */

/* What the host adds to a card: the memlock limit, sysfs, the node and the kernel interface. */

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rig.h"

#define PAGE ((size_t)4096)

/* use_nic() makes these those of the NIC under test. */
static uint8_t own[6] = {0x02, 0x56, 0x53};
static char interface[IF_NAMESIZE];

static const uint8_t other[6] = {2, 0, 0, 0, 0, 1}, ipv6_group[6] = {0x33, 0x33, 0xff, 0, 0, 9},
		     stranger[6] = {2, 0, 0, 0, 0, 2}, group[6] = {1, 0, 0x5e, 1, 1, 1},
		     other_group[6] = {1, 0, 0x5e, 1, 1, 2},
		     broadcast[6] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

static void
expect_limit_of_16_pages(void)
{
	static uint8_t memory[32 * PAGE] __attribute__((aligned(PAGE)));
	struct ibv_context *context = open_device("mlx5_0");
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_mr *first = ibv_reg_mr(pd, memory, 15 * PAGE, 0), *second;
	unsigned int objects = verbs_sim_live_objects();

	assert_non_null(first);
	/* Two bytes on two pages, although they are pinned already. */
	assert_null(ibv_reg_mr(pd, memory + PAGE - 1, 2, 0));
	assert_int_equal(errno, ENOMEM);
	assert_null(ibv_create_cq(context, 8, NULL, NULL, 0));
	assert_int_equal(errno, ENOMEM);
	assert_int_equal(verbs_sim_live_objects(), objects);
	second = ibv_reg_mr(pd, memory, PAGE, 0);
	assert_non_null(second);
	ibv_dereg_mr(first);
	first = ibv_reg_mr(pd, memory + PAGE, 15 * PAGE, 0);
	assert_non_null(first);
	ibv_dereg_mr(first);
	ibv_dereg_mr(second);
	ibv_dealloc_pd(pd);
	ibv_close_device(context);
}

static void
a_memlock_setting_binds_everyone(void **state)
{
	struct verbs_sim_nic *nic = verbs_sim_nic("mlx5_0");
	struct rlimit limit;

	(void)state;
	assert_int_equal(verbs_sim_set(nic, "memlock=64"), -EINVAL);
	assert_int_equal(verbs_sim_set(nic, "memlock=64K"), 0);
	assert_int_equal(getrlimit(RLIMIT_MEMLOCK, &limit), 0);
	assert_int_equal(limit.rlim_cur, 16 * PAGE);
	expect_limit_of_16_pages();
	verbs_sim_set(nic, "memlock=off");
}

static void
the_real_memlock_limit_binds_the_unprivileged(void **state)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	struct verbs_sim_nic *nic = verbs_sim_nic("mlx5_0");
	struct rlimit limit;

	(void)state;
	assert_int_equal(syscall(SYS_capget, &header, sets), 0);
	sets[0].effective &= ~(1U << CAP_IPC_LOCK);
	assert_int_equal(syscall(SYS_capset, &header, sets), 0);
	getrlimit(RLIMIT_MEMLOCK, &limit);
	limit.rlim_cur = 16 * PAGE;
	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
	verbs_sim_set(nic, "memlock=kernel");
	expect_limit_of_16_pages();
	verbs_sim_set(nic, "memlock=off");
}

static void
a_node_can_be_missing_or_unreadable(void **state)
{
	struct verbs_sim_nic *nic = verbs_sim_nic("mlx5_0");

	(void)state;
	verbs_sim_set(nic, "node=missing");
	assert_null(try_open_device("mlx5_0"));
	assert_int_equal(errno, ENODEV);
	verbs_sim_set(nic, "node=unreadable");
	assert_null(try_open_device("mlx5_0"));
	assert_int_equal(errno, EACCES);
	assert_int_equal(access("/dev/infiniband/uverbs0", F_OK), 0);
	assert_int_equal(access("/dev/infiniband/uverbs0", R_OK), -1);
	verbs_sim_set(nic, "node=present");
	assert_int_equal(ibv_close_device(open_device("mlx5_0")), 0);
}

static void
expect_out_of_buffer(const struct rig *rig, const char *expected)
{
	char path[512], by_stream[16] = "", by_descriptor[16] = "";
	FILE *stream;
	int fd;

	(void)snprintf(path, sizeof(path), "%s/ports/1/hw_counters/out_of_buffer",
		       rig->context->device->ibdev_path);
	stream = fopen(path, "re");
	assert_non_null(fgets(by_stream, sizeof(by_stream), stream));
	(void)fclose(stream);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_true(read(fd, by_descriptor, sizeof(by_descriptor) - 1) > 0);
	close(fd);
	assert_string_equal(by_stream, expected);
	assert_string_equal(by_descriptor, expected);
}

static void
out_of_buffer_is_live_and_wraps(void **state)
{
	uint8_t frame[60] = {0};
	struct rig rig;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	expect_out_of_buffer(&rig, "0\n");
	rig_post(&rig, 1);
	for (int i = 0; i < 3; i++)
		rig_inject(&rig, frame, sizeof(frame));
	expect_out_of_buffer(&rig, "2\n");
	verbs_sim_set(rig.nic, "out-of-buffer=4294967295");
	verbs_sim_set(rig.nic, "hold=none");
	expect_out_of_buffer(&rig, "4294967295\n");
	rig_inject(&rig, frame, sizeof(frame));
	expect_out_of_buffer(&rig, "0\n");
	rig_close(&rig);
}

static bool
receives(struct rig *rig, const uint8_t *destination, size_t length)
{
	uint8_t frame[BUFFER] = {0};

	memcpy(frame, destination, 6);
	if (rig_inject(rig, frame, length) == 0)
		return false;
	assert_non_null(rig_poll_rx(rig));
	rig_post(rig, 1);
	return true;
}

static void
configure(const char *name, unsigned long command, struct ifreq request)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	(void)snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	assert_int_equal(ioctl(fd, command, &request), 0);
	close(fd);
}

static void
expect_to_follow(const char *nic, const char *name)
{
	struct rig rig;

	rig_open(&rig, (struct rig_options){.nic = nic});
	rig_post(&rig, 1);
	for (int mtu = 1000; mtu < 1200; mtu += 10) {
		configure(name, SIOCSIFMTU, (struct ifreq){.ifr_mtu = mtu + 1});
		assert_true(receives(&rig, stranger, mtu + 19));
		configure(name, SIOCSIFMTU, (struct ifreq){.ifr_mtu = mtu});
		assert_false(receives(&rig, stranger, mtu + 19));
	}
	configure(name, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
	assert_false(receives(&rig, stranger, 60));
	configure(name, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = IFF_UP});
	assert_true(receives(&rig, stranger, 60));
	rig_close(&rig);
}

static void
the_interface_changes_before_the_next_frame(void **state)
{
	(void)state;
	expect_to_follow("pf", "sim1");
}

static void
a_bonded_port_follows_the_bond_and_not_a_member(void **state)
{
	(void)state;
	configure("sim7", SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
	expect_to_follow("lag", "bond7");
}

/* `index` is the NIC's place on the command line. */
static void
use_nic(struct rig *rig, const char *name, uint8_t index)
{
	own[5] = index + 1;
	(void)snprintf(interface, sizeof(interface), "sim%u", index);
	rig_open(rig, (struct rig_options){.nic = name});
	rig_post(rig, 1);
}

/* The membership lasts until the socket is closed. */
static int
join(unsigned short kind, const uint8_t *address)
{
	struct packet_mreq request = {(int)if_nametoindex(interface), kind, 6, {0}};
	int fd = socket(AF_PACKET, SOCK_RAW, 0);

	memcpy(request.mr_address, address, 6);
	assert_int_equal(
		setsockopt(fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &request, sizeof(request)), 0);
	return fd;
}

static void
expect_heard(struct rig *rig, const char *expected)
{
	const uint8_t *const addresses[] = {own,   broadcast,	other,	   stranger,
					    group, other_group, ipv6_group};
	char heard[COUNT(addresses) + 1] = "";

	for (size_t i = 0; i < COUNT(addresses); i++)
		heard[i] = receives(rig, addresses[i], 60) ? 'y' : '-';
	assert_string_equal(heard, expected);
}

static void
expect_to_hear_what_is_accepted(const char *nic, uint8_t index, uint32_t part)
{
	static const struct {
		unsigned short kind;
		const uint8_t *address;
		const char *heard;
	} cases[] = {
		{PACKET_MR_UNICAST, other, "yyy----"},
		{PACKET_MR_MULTICAST, group, "yy--y--"},
		{PACKET_MR_MULTICAST, ipv6_group, "yy----y"},
		{PACKET_MR_ALLMULTI, own, "yy--yyy"},
		{PACKET_MR_PROMISC, own, "yyyyyyy"},
	};
	struct ibv_device_attr attributes;
	int unicast, promiscuous;
	struct rig rig;

	use_nic(&rig, nic, index);
	ibv_query_device(rig.context, &attributes);
	assert_int_equal(attributes.vendor_part_id, part);
	for (size_t i = 0; i < COUNT(cases); i++) {
		int member = join(cases[i].kind, cases[i].address);

		expect_heard(&rig, cases[i].heard);
		close(member);
		expect_heard(&rig, "yy-----");
	}
	unicast = join(PACKET_MR_UNICAST, other);
	promiscuous = join(PACKET_MR_PROMISC, own);
	expect_heard(&rig, "yyyyyyy");
	verbs_sim_set(rig.nic, "trust=0");
	expect_heard(&rig, "yyy----");
	verbs_sim_set(rig.nic, "trust=1");
	close(promiscuous);
	close(unicast);
	rig_close(&rig);
}

static void
a_function_behind_the_switch_hears_what_its_interface_accepts(void **state)
{
	(void)state;
	expect_to_hear_what_is_accepted("vf", 2, 0x1018);
	expect_to_hear_what_is_accepted("guest", 3, 0x1018);
	expect_to_hear_what_is_accepted("sf", 4, 0x1017);
}

static void
on_hyper_v_group_frames_and_arp_bypass_the_function(void **state)
{
	uint8_t frame[BUFFER];
	int promiscuous;
	struct rig rig;

	(void)state;
	use_nic(&rig, "azure", 5);
	promiscuous = join(PACKET_MR_PROMISC, own);
	expect_heard(&rig, "y-yy---");
	frame_build(&(struct shape){.to = own, .network = ARP}, frame);
	assert_int_equal(rig_inject(&rig, frame, 60), 0);
	close(promiscuous);
	rig_close(&rig);
}

/* Returns the errno of a rule on the port, which moving the QP there must give too. */
static int
try_port(struct ibv_qp *qp, uint8_t port)
{
	struct ibv_qp_attr move = {.qp_state = IBV_QPS_INIT, .port_num = port};
	struct ibv_flow *flow = ibv_create_flow(qp, &(struct ibv_flow_attr){.port = port});
	const int error = flow == NULL ? errno : 0;

	assert_int_equal(ibv_modify_qp(qp, &move, IBV_QP_STATE | IBV_QP_PORT), error);
	if (flow != NULL)
		ibv_destroy_flow(flow);
	return error;
}

static void
in_switchdev_mode_only_the_last_port_is_on_the_wire(void **state)
{
	struct ibv_context *context = open_device("eswitch");
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_cq *cq = ibv_create_cq(context, 8, NULL, NULL, 0);
	struct ibv_qp *qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
						      .send_cq = cq,
						      .recv_cq = cq,
						      .cap = {1, 1, 1, 1, 0},
						      .qp_type = IBV_QPT_RAW_PACKET,
					      });
	struct ibv_port_attr port;

	(void)state;
	assert_int_equal(try_port(qp, 1), EINVAL);
	assert_int_equal(try_port(qp, 2), EOPNOTSUPP);
	assert_int_equal(try_port(qp, 5), EINVAL);
	assert_int_equal(try_port(qp, 4), 0);
	assert_int_equal(ibv_query_port(context, 4, &port), 0);
	assert_true(port.state == IBV_PORT_ACTIVE && port.gid_tbl_len == 0);

	configure("rep6_1", SIOCSIFFLAGS, (struct ifreq){.ifr_flags = 0});
	assert_int_equal(ibv_query_port(context, 3, &port), 0);
	assert_int_equal(port.state, IBV_PORT_DOWN);
	assert_int_equal(expect_async_event(context, IBV_EVENT_PORT_ERR).element.port_num, 3);
	ibv_destroy_qp(qp);
	ibv_destroy_cq(cq);
	ibv_dealloc_pd(pd);
	ibv_close_device(context);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_memlock_setting_binds_everyone),
		cmocka_unit_test(the_real_memlock_limit_binds_the_unprivileged),
		cmocka_unit_test(a_node_can_be_missing_or_unreadable),
		cmocka_unit_test(out_of_buffer_is_live_and_wraps),
		cmocka_unit_test(the_interface_changes_before_the_next_frame),
		cmocka_unit_test(a_bonded_port_follows_the_bond_and_not_a_member),
		cmocka_unit_test(a_function_behind_the_switch_hears_what_its_interface_accepts),
		cmocka_unit_test(on_hyper_v_group_frames_and_arp_bypass_the_function),
		cmocka_unit_test(in_switchdev_mode_only_the_last_port_is_on_the_wire),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
