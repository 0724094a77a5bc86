/* SPDX-License-Identifier: BSD-3-Clause */

/* The simulator's parts on their own, without a launcher. */

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "engine/wqe.h"
#include "launcher/options.h"
#include "packet/checksum.h"
#include "packet/rss.h"
#include "queues/tir.h"
#include "rig.h"
#include "steering/root.h"
#include "steering/route.h"
#include "uverbs/dispatch.h"
#include "uverbs/request.h"
#include "wire/send.h"

static const struct parsers all_parsers = {.enabled = UINT32_MAX};

static uint32_t
next_random(void)
{
	static uint64_t seed = 1;

	seed = seed * UINT64_C(6364136223846793005) + 1;
	return seed >> 33;
}

/* From "Verifying the RSS Hash Calculation" in Microsoft's driver documentation. */
static void
toeplitz_gives_the_published_hashes(void **state)
{
	static const struct {
		const char *source, *destination;
		uint16_t source_port, destination_port;
		uint32_t of_addresses, with_ports;
	} vectors[] = {
		{"66.9.149.187", "161.142.100.80", 2794, 1766, 0x323e8fc2, 0x51ccc178},
		{"199.92.111.2", "65.69.140.83", 14230, 4739, 0xd718262a, 0xc626b0ea},
		{"24.19.198.95", "12.22.207.184", 12898, 38024, 0xd2d0a5de, 0x5c2b394a},
		{"3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1", 2794, 1766, 0x2cc18cd5, 0x40207d3d},
		{"3ffe:501:8::260:97ff:fe40:efab", "ff02::1", 14230, 4739, 0x0f0c461c, 0xdde51bbf},
	};
	struct toeplitz toeplitz;

	(void)state;
	toeplitz_init(&toeplitz, rss_key);
	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++) {
		bool ipv6 = strchr(vectors[i].source, ':') != NULL;
		uint64_t addresses = ipv6 ? HASH_FIELDS_IPV6 : HASH_FIELDS_IPV4;
		struct frame_tuple tuple = {.source_port = vectors[i].source_port,
					    .destination_port = vectors[i].destination_port};
		uint8_t frame[100];
		const struct shape shape = {
			.tuple = &tuple, .network = ipv6 ? IPV6 : IPV4, .length = sizeof(frame)};
		struct packet packet;

		inet_pton(ipv6 ? AF_INET6 : AF_INET, vectors[i].source, tuple.source);
		inet_pton(ipv6 ? AF_INET6 : AF_INET, vectors[i].destination, tuple.destination);
		frame_build(&shape, frame);
		packet_parse(&packet, frame, sizeof(frame), &all_parsers);
		assert_int_equal(rss_hash(&toeplitz, addresses, &packet).hash,
				 vectors[i].of_addresses);
		assert_int_equal(rss_hash(&toeplitz, addresses | HASH_FIELDS_UDP, &packet).hash,
				 vectors[i].with_ports);
	}
}

/* An exact copy on the heap, so that ASan sees a read past its end. */
static uint8_t *
damaged_copy(const uint8_t *bytes, size_t length)
{
	static const uint8_t telling[] = {0,	6,    17,   43,	  44,	47,  0x08,
					  0x45, 0x4f, 0x60, 0x80, 0x81, 0xff};
	uint8_t *copy = malloc(length);

	memcpy(copy, bytes, length);
	for (uint32_t n = next_random() % 4; n > 0; n--)
		copy[next_random() % length] = telling[next_random() % sizeof(telling)];
	return copy;
}

static void
damaged_frames_are_parsed_within_their_bounds(void **state)
{
	uint8_t frames[2][200];
	size_t whole = make_vxlan_frame(frames[0], 10);
	unsigned int tunnels = 0;

	(void)state;
	memcpy(frames[1], frames[0], whole);
	memcpy(frames[1] + 12, (uint8_t[]){0x86, 0xdd, 0x60, 0, 0, 0, 0, 60, 0}, 9);
	for (int i = 0; i < 200000; i++) {
		size_t length = i % 4 < 2 ? whole : 1 + next_random() % whole;
		uint8_t *frame = damaged_copy(frames[i % 2], length);
		struct packet packet;
		union match key;

		checksum_fill(frame, length, CHECKSUM_L3 | CHECKSUM_INNER_L3 | CHECKSUM_INNER_L4,
			      &(struct parse_hints){.knows_geneve = true});
		packet_parse(&packet, frame, length, &all_parsers);
		match_from_packet(&key, &packet);
		assert_true(packet.outer.payload <= packet.outer.end && packet.outer.end <= length);
		assert_true(packet.inner.payload <= packet.inner.end && packet.inner.end <= length);
		assert_int_equal(checksum_l3_ok(frame, &packet.inner), packet.inner.whole);
		tunnels += checksum_l4_ok(frame, &packet.inner);
		free(frame);
	}
	assert_true(tunnels > 10000);
}

static void
damaged_wqes_are_decoded_within_their_bounds(void **state)
{
	const struct wqe_limits limits = {
		.empw = true, .tso = true, .checksum = true, .insert_vlan = true};
	unsigned int accepted = 0, refused = 0;
	uint8_t frame[60] = {0};
	struct wqe wqe;

	(void)state;
	wqe_start(&wqe, MLX5_OPCODE_SEND, frame, 18);
	wqe_add_inline(&wqe, frame, 30);
	wqe_add_pointer(&wqe, 1, frame, 60);
	wqe.bytes[7] = wqe.size / 16;
	for (int i = 0; i < 200000; i++) {
		uint8_t *bytes = damaged_copy(wqe.bytes, wqe.size);
		struct send_wqe decoded;
		struct wqe_error error;

		if (wqe_decode(bytes, wqe.size, &limits, &decoded, &error))
			accepted++;
		else
			refused++;
		for (uint32_t n = 0; n < decoded.piece_count; n++)
			assert_true(decoded.pieces[n].bytes == NULL ||
				    decoded.pieces[n].bytes + decoded.pieces[n].length <=
					    bytes + wqe.size);
		free(bytes);
	}
	assert_true(accepted > 10000 && refused > 10000);
}

static void
options_may_come_in_any_order(void **state)
{
	const char *words[] = {
		"verbs-sim", "--cable",	      "b:a",   "--fault=b:tx-error,after=010",
		"--nic",     "a,pci=7F:1f.7", "--nic", "b,model=cx4",
		"true",	     "--nic",	      NULL};
	static struct options options;
	struct message why;

	(void)state;
	assert_int_equal(options_parse(ARRAY_SIZE(words) - 1, (char **)words, &options, &why), 0);
	assert_string_equal(options.nics[0].pci, "0000:7f:1f.7");
	assert_int_equal(options.cables[0], 1);
	assert_int_equal(options.faults[1].pending[FAULT_TX_ERROR].after, 10);
	assert_ptr_equal(options.command, &words[8]);
	assert_int_equal(settings_apply(&options.nics[1].settings, "model=cx5,flush=x", &why),
			 -EINVAL);
	assert_int_equal(options.nics[1].settings.model, MODEL_CX4);
}

static void
the_usage_names_every_fault(void **state)
{
	struct faults faults;
	struct message why;
	char *names, *name;

	(void)state;
	assert_int_equal(faults_arm(&faults, "?", &why), -EINVAL);
	names = strstr(why.text, "rx-error");
	assert_non_null(names);
	while ((name = strsep(&names, ", ")) != NULL)
		if (strstr(options_usage, name) == NULL)
			fail_msg("the usage lacks %s", name);
}

/* For the whole group, since a process attaches only once. */
static int
attach_board(void **state)
{
	struct board *board = board_create(memfd_create("board", 0));
	struct message why;

	(void)state;
	board->card_count = 1;
	board->cards[0].cable = NO_CABLE;
	assert_int_equal(spec_parse("mlx5_0", &board->cards[0].spec, &why), 0);
	assert_true(device_attach_board(board));
	return 0;
}

static struct context *
open_context(void)
{
	struct context *context, *newest = NULL;

	assert_true(context_open(device.nics, true) >= 0);
	TAILQ_FOREACH(context, &device.nics->contexts, link)
		newest = context;
	return newest;
}

static void
the_front_end_refuses_what_it_cannot_read(void **state)
{
	struct context *context = open_context();
	struct ib_uverbs_ioctl_hdr *header = calloc(1, sizeof(*header) + sizeof(header->attrs[0]));

	(void)state;
	header->num_attrs = 1;
	assert_int_equal(uverbs_ioctl(context, header), -EINVAL);
	header->length = sizeof(*header) + sizeof(header->attrs[0]);
	header->attrs[0] = (struct ib_uverbs_attr){
		.attr_id = UVERBS_ATTR_WRITE_CMD, .len = 8, .data = IB_USER_VERBS_CMD_REG_MR};
	assert_int_equal(uverbs_ioctl(context, header), -ENOSPC);
	header->attrs[0].data = IB_USER_VERBS_CMD_ALLOC_MW;
	assert_int_equal(uverbs_ioctl(context, header), -EOPNOTSUPP);
	header->object_id = UVERBS_OBJECT_ASYNC_EVENT + 1;
	assert_int_equal(uverbs_ioctl(context, header), -EPROTONOSUPPORT);
	free(header);
}

static void
bad_pointers_fail_the_command_and_make_nothing(void **state)
{
	struct ib_uverbs_ioctl_hdr *header =
		calloc(1, sizeof(*header) + 3 * sizeof(header->attrs[0]));
	struct context *context = open_context();
	struct ib_uverbs_alloc_pd_resp reply;

	(void)state;
	context->ready = true;
	header->num_attrs = 3;
	header->length = sizeof(*header) + 3 * sizeof(header->attrs[0]);
	header->attrs[0] = (struct ib_uverbs_attr){
		.attr_id = UVERBS_ATTR_WRITE_CMD, .len = 8, .data = IB_USER_VERBS_CMD_ALLOC_PD};
	header->attrs[1] = (struct ib_uverbs_attr){.attr_id = UVERBS_ATTR_CORE_IN, .len = 8};
	header->attrs[2] =
		(struct ib_uverbs_attr){.attr_id = UVERBS_ATTR_CORE_OUT, .len = sizeof(reply)};
	assert_int_equal(uverbs_ioctl(context, header), -EFAULT);
	header->attrs[2].data = (uintptr_t)&reply;
	header->attrs[1].len = 16;
	assert_int_equal(uverbs_ioctl(context, header), -EFAULT);
	assert_true(TAILQ_EMPTY(&context->objects));
	header->attrs[1].len = 8;
	assert_int_equal(uverbs_ioctl(context, header), 0);
	free(header);
}

/* As `ctl set` does it, which reaches only the board. */
static void
kept_frames_go_when_the_board_says_so(void **state)
{
	struct nic *nic = device.nics;
	uint8_t frame[60] = {0};
	struct message why;

	(void)state;
	assert_int_equal(card_apply_settings(nic->card, "keep-sent=1", &why), 0);
	device_sync();
	wire_send(nic, frame, sizeof(frame));
	device_sync();
	assert_non_null(nic->sent.first);
	assert_int_equal(card_apply_settings(nic->card, "keep-sent=0", &why), 0);
	device_sync();
	assert_null(nic->sent.first);
}

static void
every_counter_object_and_command_has_a_name(void **state)
{
	(void)state;
	for (int i = 0; i < COUNTER_COUNT; i++)
		assert_non_null(counter_names[i]);
	for (int i = 0; i < OBJECT_TYPE_COUNT; i++)
		assert_non_null(object_names[i]);
	for (int i = 0; i < CALL_COUNT; i++)
		assert_non_null(call_names[i]);
}

static void
install(struct context *context, const struct rule *rule)
{
	struct flow *flow = NULL;

	assert_int_equal(root_add_rule(context, rule, &flow), 0);
}

static void
actions_are_executed_in_the_cards_order(void **state)
{
	static struct rq queues[2];
	static const struct tir tirs[] = {{.rq = &queues[0]}, {.rq = &queues[1]}};
	struct context *context = open_context();
	struct rule copying = {.priority = 0};
	struct rule dropping = {.priority = 1};
	struct rule elsewhere = {.direction = DIRECTION_TX};
	struct flow_counter counter = {0};
	const uint8_t frame[60] = {0};
	struct packet packet;
	struct route route;

	(void)state;
	rule_add(&copying.actions, (struct rule_action){.type = RULE_PASS_ON});
	rule_add(&copying.actions, (struct rule_action){.type = RULE_FORWARD, .tir = &tirs[0]});
	rule_add(&copying.actions, (struct rule_action){.type = RULE_TAG, .value = 7});
	rule_add(&copying.actions, (struct rule_action){.type = RULE_FORWARD, .tir = &tirs[1]});
	rule_add(&dropping.actions, (struct rule_action){.type = RULE_DROP});
	rule_add(&dropping.actions, (struct rule_action){.type = RULE_COUNT, .counter = &counter});
	rule_add(&elsewhere.actions, (struct rule_action){.type = RULE_DROP});
	install(context, &copying);
	install(context, &dropping);
	install(context, &dropping);
	install(context, &elsewhere);

	packet_parse(&packet, frame, sizeof(frame), &all_parsers);
	route_steer(&route, device.nics, &packet);
	assert_int_equal(route.delivery_count, 2);
	assert_ptr_equal(route.deliveries[0].rq, &queues[0]);
	assert_int_equal(route.deliveries[0].tag, 7);
	assert_ptr_equal(route.deliveries[1].rq, &queues[1]);
	assert_int_equal(route.deliveries[1].tag, 7);

	/* A packet counts when its route is carried out, and once for both dropping rules. */
	assert_int_equal(counter.packets, 0);
	route.delivery_count = 0;
	assert_int_equal(route_deliver(&route, device.nics, &packet), RX_DROPPED_RULE);
	assert_int_equal(counter.packets, 1);
	assert_int_equal(counter.bytes, sizeof(frame));

	context_destroy_objects(context);
	assert_null(device.nics->steering.roots[DIRECTION_RX]);
	assert_null(device.nics->steering.roots[DIRECTION_TX]);
}

static void
expect_no_users(struct object *object)
{
	assert_int_equal(object->users, 0);
}

static void
an_older_object_may_use_a_newer_one_when_the_context_goes(void **state)
{
	struct context *context = open_context();
	struct object *user = object_create(context, OBJECT_FLOW_ENTRY, sizeof(*user));
	struct object *used = object_create(context, OBJECT_FLOW_TABLE, sizeof(*used));

	(void)state;
	object_use(user, used);
	used->release = expect_no_users;
	context_destroy_objects(context);
	assert_true(TAILQ_EMPTY(&context->objects));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(toeplitz_gives_the_published_hashes),
		cmocka_unit_test(damaged_frames_are_parsed_within_their_bounds),
		cmocka_unit_test(damaged_wqes_are_decoded_within_their_bounds),
		cmocka_unit_test(options_may_come_in_any_order),
		cmocka_unit_test(the_usage_names_every_fault),
		cmocka_unit_test(the_front_end_refuses_what_it_cannot_read),
		cmocka_unit_test(bad_pointers_fail_the_command_and_make_nothing),
		cmocka_unit_test(kept_frames_go_when_the_board_says_so),
		cmocka_unit_test(every_counter_object_and_command_has_a_name),
		cmocka_unit_test(actions_are_executed_in_the_cards_order),
		cmocka_unit_test(an_older_object_may_use_a_newer_one_when_the_context_goes),
	};

	return cmocka_run_group_tests(tests, attach_board, NULL);
}
