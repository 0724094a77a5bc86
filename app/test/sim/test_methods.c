/* SPDX-License-Identifier: BSD-3-Clause */

/* libibverbs takes its production path, and what is not simulated says so. */

#include <arpa/inet.h>
#include <errno.h>
#include <unistd.h>

#include "rig.h"

static struct rig rig;

/* On an imported context libibverbs fails where it would otherwise fall back. */
static void
an_imported_context_makes_queues(void **state)
{
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_wq *wq;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	context = ibv_import_device(dup(rig.context->cmd_fd));
	assert_non_null(context);
	pd = ibv_alloc_pd(context);
	mr = ibv_import_mr(pd, rig.mr->handle);
	assert_non_null(mr);
	assert_int_equal(mr->lkey, rig.mr->lkey);
	assert_int_equal(mr->length, rig.mr->length);
	ibv_unimport_mr(mr);
	cq = ibv_create_cq(context, 5, NULL, NULL, 0);
	assert_non_null(cq);
	assert_int_equal(cq->cqe, 7);
	qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){.send_cq = cq,
							  .recv_cq = cq,
							  .cap = {.max_send_wr = 1},
							  .qp_type = IBV_QPT_RAW_PACKET});
	assert_non_null(qp);
	wq = ibv_create_wq(context, &(struct ibv_wq_init_attr){.max_wr = 4, .pd = pd, .cq = cq});
	assert_non_null(wq);
	assert_int_equal(ibv_destroy_wq(wq), 0);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	assert_int_equal(ibv_destroy_cq(cq), 0);
	assert_int_equal(ibv_dealloc_pd(pd), 0);
	assert_int_equal(ibv_close_device(context), 0);
	rig_close(&rig);
}

static void
the_gid_table_has_the_ports_addresses(void **state)
{
	static const char *const addresses[] = {"fe80::56:53ff:fe00:3", "::ffff:192.0.2.3"};
	struct ibv_gid_entry entries[16];
	char text[INET6_ADDRSTRLEN];

	(void)state;
	rig_open(&rig, (struct rig_options){.nic = "right"});
	assert_int_equal(ibv_query_gid_table(rig.context, entries, COUNT(entries), 0), 4);
	for (uint32_t i = 0; i < 4; i++) {
		assert_string_equal(inet_ntop(AF_INET6, &entries[i].gid, text, sizeof(text)),
				    addresses[i / 2]);
		assert_int_equal(entries[i].gid_type,
				 i % 2 == 0 ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2);
		assert_int_equal(ibv_query_gid_ex(rig.context, 1, i, &entries[4], 0), 0);
		assert_memory_equal(&entries[4], &entries[i], sizeof(entries[0]));
	}
	assert_int_equal(ibv_query_gid_table(rig.context, entries, 3, 0), -EINVAL);
	assert_int_equal(ibv_query_gid_ex(rig.context, 1, 4, entries, 0), ENODATA);
	assert_int_equal(ibv_query_gid_ex(rig.context, 1, 16, entries, 0), EINVAL);
	assert_int_equal(ibv_query_gid_ex(rig.context, 2, 0, entries, 0), EINVAL);
	rig_close(&rig);
}

#define EXPECT_REFUSAL(call, text)                                                                 \
	do {                                                                                       \
		watch_stderr();                                                                    \
		errno = 0;                                                                         \
		assert_null(call);                                                                 \
		assert_int_equal(errno, EOPNOTSUPP);                                               \
		expect_line(text " is not simulated");                                             \
	} while (0)

static void
what_is_not_simulated_is_named(void **state)
{
	struct ibv_qp_init_attr connected = {.cap = {.max_send_wr = 1}, .qp_type = IBV_QPT_RC};
	struct ibv_flow_attr sniffer = {.type = IBV_FLOW_ATTR_SNIFFER, .port = 1};

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	connected.send_cq = rig.tx_cq;
	connected.recv_cq = rig.tx_cq;
	EXPECT_REFUSAL(ibv_create_qp(rig.pd, &connected), "but raw packet and UD");
	EXPECT_REFUSAL(ibv_alloc_mw(rig.pd, IBV_MW_TYPE_1), "a memory window");
	EXPECT_REFUSAL(ibv_reg_dmabuf_mr(rig.pd, 0, 1, 0, 0, 0), "a dma-buf memory region");
	EXPECT_REFUSAL(ibv_create_flow(rig.hash_qp, &sniffer), "sniffer rule");
	EXPECT_REFUSAL(ibv_reg_mr(rig.pd, rig.buffers, 1, IBV_ACCESS_ON_DEMAND),
		       "on-demand paging");
	EXPECT_REFUSAL(mlx5dv_alloc_var(rig.context, 0), "a virtio access region");
	rig_close(&rig);
}

static void
an_unknown_mlx5_method_is_named(void **state)
{
	struct mlx5dv_port port;

	(void)state;
	rig_open(&rig, (struct rig_options){0});
	watch_stderr();
	assert_int_not_equal(mlx5dv_query_port(rig.context, 1, &port), 0);
	expect_line("mlx5 method 0x1000 of object 0x0 is not simulated");
	rig_close(&rig);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_imported_context_makes_queues),
		cmocka_unit_test(the_gid_table_has_the_ports_addresses),
		cmocka_unit_test(what_is_not_simulated_is_named),
		cmocka_unit_test(an_unknown_mlx5_method_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
