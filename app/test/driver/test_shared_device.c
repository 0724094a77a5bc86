/* SPDX-License-Identifier: BSD-3-Clause */

/* Two ports on one physical port: what they share, and what stays each one's own. */

#include <sys/mman.h>

#include <rte_bus_vdev.h>
#include <rte_dev.h>

#include "device/port.h"
#include "rig.h"

#define SIBLING_NAME "net_verbs1"
#define PAGE 4096

static uint16_t first;
static uint16_t sibling;

static int
open_both(void **state)
{
	char args[96];

	rig_before(state);
	open_port(&(struct setup){0});
	first = port;

	/* On link=ud it joins a group of its own, so that neither hears the other's notices. */
	snprintf(args, sizeof(args), "dev=mlx5_0,rings=%s,drain_us=50,%s", combination->rings,
		 is_ethernet() ? "link=eth" : "link=ud,group=239.1.1.9");
	ok(rte_vdev_init(SIBLING_NAME, args));
	ok(rte_eth_dev_get_port_by_name(SIBLING_NAME, &sibling));
	port = sibling;
	start_port(&(struct setup){0});
	port = first;
	return 0;
}

static int
close_both(void **state)
{
	rte_vdev_uninit(SIBLING_NAME);
	return rig_after(state);
}

static struct rte_device *
device_of(uint16_t port_id)
{
	struct rte_eth_dev_info info;

	ok(rte_eth_dev_info_get(port_id, &info));
	return info.device;
}

static void
keep_buffer(void *address __rte_unused, void *argument __rte_unused)
{
}

/* Sends one frame out of `buffer`, and returns how many the port has had to copy so far. */
static uint64_t
send_from(uint16_t port_id, void *buffer)
{
	struct rte_mbuf_ext_shared_info info = {.free_cb = keep_buffer, .refcnt = 1};
	struct rte_mbuf *packet = rte_pktmbuf_alloc(pool);

	rte_pktmbuf_attach_extbuf(packet, buffer, RTE_BAD_IOVA, 64, &info);
	frame_build(&(struct shape){0}, (uint8_t *)rte_pktmbuf_append(packet, 64));
	port = port_id;
	send_packet(packet);
	assert_int_equal(clean_up(0), 1);
	return xstat("tx_copied");
}

static void
ud_ports_share_a_context_and_raw_ports_do_not(void **state __rte_unused)
{
	bool shared = verbs_port_by_id(first)->device == verbs_port_by_id(sibling)->device;

	assert_int_equal(shared, !is_ethernet());
}

/* A card loops a frame back only to another context. */
static void
a_broadcast_reaches_the_other_raw_port_and_never_its_sender(void **state __rte_unused)
{
	static const uint8_t everyone[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
	const struct shape broadcast = {.to = everyone};

	assert_int_equal(send_frames(0, broadcast, 4), 4);
	assert_int_equal(discard_frames(0), 0);
	port = sibling;
	expect_frames(0, broadcast, is_ethernet() ? 4 : 0);
}

static void
a_port_outlives_the_one_that_opened_the_device(void **state __rte_unused)
{
	ok(rte_vdev_uninit(PORT_NAME));
	port = sibling;
	assert_true(arrives((struct shape){0}));
	assert_int_equal(send_frames(0, (struct shape){0}, 4), 4);
	assert_int_equal(clean_up(0), 4);
	assert_int_equal(stats().oerrors, 0);
}

static void
a_dma_mapping_belongs_to_one_port(void **state __rte_unused)
{
	void *area = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(area != MAP_FAILED);
	ok(rte_extmem_register(area, PAGE, NULL, 0, PAGE));
	ok(rte_dev_dma_map(device_of(first), area, 0, PAGE));
	assert_int_equal(send_from(first, area), 0);
	assert_int_equal(send_from(sibling, area), 1);

	ok(rte_dev_dma_map(device_of(sibling), area, 0, PAGE));
	ok(rte_dev_dma_unmap(device_of(first), area, 0, PAGE));
	assert_int_equal(send_from(first, area), 1);
	assert_int_equal(send_from(sibling, area), 1);

	ok(rte_dev_dma_unmap(device_of(sibling), area, 0, PAGE));
	ok(rte_extmem_unregister(area, PAGE));
	munmap(area, PAGE);
}

static void
an_unplug_reaches_both(void **state __rte_unused)
{
	fault("unplug");
	await_event(RTE_ETH_EVENT_INTR_RMV, 2);
	ok(rte_eth_dev_stop(first));
	ok(rte_eth_dev_stop(sibling));
	assert_pools_full();
}

#define WITH_BOTH(function) cmocka_unit_test_setup_teardown(function, open_both, close_both)

int
main(int argc, char **argv)
{
	const struct CMUnitTest shared_device[] = {
		WITH_BOTH(ud_ports_share_a_context_and_raw_ports_do_not),
		WITH_BOTH(a_broadcast_reaches_the_other_raw_port_and_never_its_sender),
		WITH_BOTH(a_port_outlives_the_one_that_opened_the_device),
		WITH_BOTH(a_dma_mapping_belongs_to_one_port),
		/* Last: librdmacm keeps its dead context. */
		WITH_BOTH(an_unplug_reaches_both),
	};

	return RUN_TESTS(shared_device);
}
