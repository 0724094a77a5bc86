/* SPDX-License-Identifier: BSD-3-Clause */

/* Joining groups through librdmacm, on RoCE (NIC a) and InfiniBand (NIC ia). */

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rdma/rdma_cma.h>

#include "rig.h"

static struct rdma_event_channel *channel;
static struct rdma_cm_id *id;

static struct sockaddr *
ipv4(const char *text)
{
	static struct sockaddr_in address = {.sin_family = AF_INET};

	assert_int_equal(inet_pton(AF_INET, text, &address.sin_addr), 1);
	return (struct sockaddr *)&address;
}

static void
open_id(const char *address)
{
	channel = rdma_create_event_channel();
	assert_non_null(channel);
	assert_int_equal(rdma_create_id(channel, &id, NULL, RDMA_PS_UDP), 0);
	if (address != NULL)
		assert_int_equal(rdma_bind_addr(id, ipv4(address)), 0);
}

static void
close_id(void)
{
	assert_int_equal(rdma_destroy_id(id), 0);
	assert_false(is_readable(channel->fd));
	rdma_destroy_event_channel(channel);
}

static struct rdma_cm_event
expect_event(enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event, copy;

	assert_true(is_readable(channel->fd));
	assert_int_equal(rdma_get_cm_event(channel, &event), 0);
	copy = *event;
	assert_int_equal(rdma_ack_cm_event(event), 0);
	assert_int_equal(copy.event, type);
	return copy;
}

static void
a_join_describes_the_group(void **state)
{
	static const struct {
		const char *address, *nic, *group;
		uint8_t gid_index;
	} ports[] = {{"192.0.2.1", "a", "::ffff:239.1.1.1", 3},
		     {"192.0.2.2", "ia", "ff12:4001:ffff::f01:101", 0}};
	char text[INET6_ADDRSTRLEN];

	(void)state;
	for (size_t i = 0; i < COUNT(ports); i++) {
		struct rdma_ud_param group;
		unsigned int objects;

		open_id(ports[i].address);
		objects = verbs_sim_live_objects();
		assert_string_equal(ibv_get_device_name(id->verbs->device), ports[i].nic);
		assert_int_equal(rdma_join_multicast(id, ipv4("239.1.1.1"), NULL), 0);
		group = expect_event(RDMA_CM_EVENT_MULTICAST_JOIN).param.ud;
		assert_string_equal(
			inet_ntop(AF_INET6, &group.ah_attr.grh.dgid, text, sizeof(text)),
			ports[i].group);
		assert_int_equal(group.ah_attr.grh.sgid_index, ports[i].gid_index);
		assert_int_equal(group.ah_attr.dlid >= 0xc000, i == 1);
		assert_int_equal(group.qkey, RDMA_UDP_QKEY);
		assert_int_equal(group.qp_num, 0xffffff);
		assert_int_equal(rdma_leave_multicast(id, ipv4("239.1.1.1")), 0);
		close_id();
		/* The ID, and the PD that librdmacm made for it. */
		assert_int_equal(objects - verbs_sim_live_objects(), 2);
	}
}

static void
an_infiniband_port_has_an_interface_with_its_address(void **state)
{
	struct ifreq request = {.ifr_name = "ib1"};
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	(void)state;
	assert_int_equal(ioctl(fd, SIOCGIFADDR, &request), 0);
	assert_memory_equal(&request.ifr_addr, ipv4("192.0.2.2"), sizeof(request.ifr_addr));
	close(fd);
}

static void
unread_events_are_taken_back(void **state)
{
	struct rdma_cm_event *event;

	(void)state;
	open_id("192.0.2.1");
	assert_int_equal(rdma_join_multicast(id, ipv4("239.1.1.1"), NULL), 0);
	assert_int_equal(rdma_leave_multicast(id, ipv4("239.1.1.1")), 0);
	assert_int_equal(fcntl(channel->fd, F_SETFL, O_NONBLOCK), 0);
	assert_int_equal(rdma_get_cm_event(channel, &event), -1);
	assert_int_equal(errno, EAGAIN);
	assert_int_equal(rdma_resolve_addr(id, NULL, ipv4("239.1.1.1"), 1), 0);
	assert_true(is_readable(channel->fd));
	close_id();
}

#define EXPECT_ERRNO(call, expected)                                                               \
	do {                                                                                       \
		assert_int_equal(call, -1);                                                        \
		assert_int_equal(errno, expected);                                                 \
	} while (0)

static void
a_join_needs_a_bound_port_and_a_group(void **state)
{
	(void)state;
	open_id(NULL);
	EXPECT_ERRNO(rdma_join_multicast(id, ipv4("239.1.1.1"), NULL), EINVAL);
	EXPECT_ERRNO(rdma_bind_addr(id, ipv4("192.0.2.3")), EADDRNOTAVAIL);
	assert_int_equal(rdma_resolve_addr(id, NULL, ipv4("239.1.1.1"), 1), 0);
	assert_int_equal(expect_event(RDMA_CM_EVENT_ADDR_ERROR).status, -ENETUNREACH);
	assert_int_equal(rdma_bind_addr(id, ipv4("192.0.2.1")), 0);
	EXPECT_ERRNO(rdma_join_multicast(id, ipv4("192.0.2.9"), NULL), EINVAL);
	watch_stderr();
	EXPECT_ERRNO(rdma_listen(id, 1), EOPNOTSUPP);
	expect_line("is not simulated");
	close_id();
}

static void
faults_reach_a_join(void **state)
{
	struct verbs_sim_nic *nic = verbs_sim_nic("ia");

	(void)state;
	open_id("192.0.2.2");
	assert_int_equal(verbs_sim_fault(nic, "call-error,errno=ENOMEM,command=join-group"), 0);
	EXPECT_ERRNO(rdma_join_multicast(id, ipv4("239.1.1.1"), NULL), ENOMEM);
	assert_int_equal(verbs_sim_fault(nic, "link-down"), 0);
	assert_int_equal(rdma_join_multicast(id, ipv4("239.1.1.1"), NULL), 0);
	expect_event(RDMA_CM_EVENT_MULTICAST_ERROR);
	assert_int_equal(rdma_leave_multicast(id, ipv4("239.1.1.1")), 0);
	assert_int_equal(verbs_sim_fault(nic, "link-up"), 0);
	close_id();
	assert_int_equal(verbs_sim_set(nic, "without=rdma-cm"), 0);
	EXPECT_ERRNO(access("/dev/infiniband/rdma_cm", R_OK), ENOENT);
	assert_null(rdma_create_event_channel());
	assert_int_equal(verbs_sim_set(nic, "without=none"), 0);
}

/*
 * Without RDMA netlink, librdmacm goes by a device's GUID, and learns of a new one only if asked.
 */
static void
a_device_that_comes_back_is_a_new_one(void **state)
{
	struct verbs_sim_nic *nic = verbs_sim_nic("a");

	(void)state;
	open_id("192.0.2.1");
	close_id();
	assert_int_equal(verbs_sim_fault(nic, "unplug"), 0);
	assert_int_equal(verbs_sim_fault(nic, "replug"), 0);
	rdma_free_devices(rdma_get_devices(NULL));
	open_id("192.0.2.1");
	assert_int_equal(rdma_join_multicast(id, ipv4("239.1.1.1"), NULL), 0);
	expect_event(RDMA_CM_EVENT_MULTICAST_JOIN);
	assert_int_equal(rdma_leave_multicast(id, ipv4("239.1.1.1")), 0);
	close_id();
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_join_describes_the_group),
		cmocka_unit_test(an_infiniband_port_has_an_interface_with_its_address),
		cmocka_unit_test(unread_events_are_taken_back),
		cmocka_unit_test(a_join_needs_a_bound_port_and_a_group),
		cmocka_unit_test(faults_reach_a_join),
		cmocka_unit_test(a_device_that_comes_back_is_a_new_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
