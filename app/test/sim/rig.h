/* SPDX-License-Identifier: BSD-3-Clause */

/* A port built from plain libibverbs and mlx5dv calls, on a stepped simulator. */

#ifndef TEST_RIG_H
#define TEST_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <infiniband/mlx5dv.h>
#include <verbs_sim.h>

#include "frames.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RING 32
#define BUFFER 2048
#define TCP_FRAME_HEADERS 54

extern const uint8_t rss_key[40];

struct rig_options {
	const char *nic; /* mlx5_0 unless named */
	unsigned int cqe_size;
	unsigned int cq_size;
	unsigned int segments;
	bool channel; /* for the receive CQ */
	bool compress;
	bool strip_vlan;
	bool end_padding;
	bool tunnel;
	uint32_t qp_flags; /* MLX5DV_QP_CREATE_*, for hash QPs */
	uint64_t hash_fields;
};

struct rig {
	struct verbs_sim_nic *nic;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	uint8_t (*buffers)[BUFFER]; /* RING to receive into, then RING to send from */
	struct ibv_comp_channel *channel;
	struct ibv_cq *rx_cq, *tx_cq;
	struct ibv_wq *wq;
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *hash_qp, *qp;
	struct ibv_flow *flow; /* takes everything, at priority 8 */

	struct mlx5dv_cq rx_entries, tx_entries;
	struct mlx5dv_qp sq;
	uint32_t rx_consumed, tx_consumed, posted;
	uint32_t qp_flags;
	uint16_t produced;
};

/* Gives NULL and errno if the device is not listed, or does not open. */
struct ibv_context *try_open_device(const char *name);
struct ibv_context *open_device(const char *name);

void rig_open(struct rig *rig, struct rig_options options);

/* Also restores the settings, and checks that no rule was broken unnoticed. */
void rig_close(struct rig *rig);

/* Gives the rig a new QP, ready to send. The old one is left to the caller. */
void rig_open_qp(struct rig *rig);

struct ibv_qp *rig_hash_qp(struct rig *rig, struct ibv_rwq_ind_table *table, uint64_t fields,
			   bool tunnel);
struct ibv_flow *rig_rule(struct ibv_qp *qp, uint16_t priority, const void *specs, size_t size);
int rig_move_wq(struct rig *rig, enum ibv_wq_state state);
int rig_move_qp(struct rig *rig, enum ibv_qp_state state);
void rig_restart_qp(struct rig *rig);

/* Asking is also how the kernel learns that the queue has failed. */
enum ibv_qp_state query_state(struct ibv_qp *qp);
void rig_post(struct rig *rig, unsigned int count);
int rig_inject(struct rig *rig, const void *frame, size_t length);

/* The slot at this index, whoever owns it. */
struct mlx5_cqe64 *cq_slot(const struct mlx5dv_cq *cq, uint32_t index);

/* Consumes one CQE; NULL when there is none. */
struct mlx5_cqe64 *rig_poll_rx(struct rig *rig);
struct mlx5_cqe64 *rig_poll_tx(struct rig *rig);
void expect_error(const struct mlx5_cqe64 *cqe, uint8_t opcode, uint8_t syndrome, uint16_t index);

/* A send WQE, built apart from the ring. */
struct wqe {
	uint8_t bytes[1024];
	size_t size;
};

void wqe_start(struct wqe *wqe, uint8_t opcode, const void *header, size_t header_length);
void wqe_add_pointer(struct wqe *wqe, uint32_t key, const void *data, uint32_t length);
void wqe_add_inline(struct wqe *wqe, const void *data, uint32_t length);
struct mlx5_wqe_ctrl_seg *wqe_control(struct wqe *wqe);
struct mlx5_wqe_eth_seg *wqe_ethernet(struct wqe *wqe);

/* Fills in the index, queue and size, copies the WQE to the ring, and writes the record. */
void rig_enqueue(struct rig *rig, struct wqe *wqe);
void rig_ring(struct rig *rig, const struct wqe *wqe);

/* Enqueues and rings. */
void rig_send(struct rig *rig, struct wqe *wqe);
void rig_send_plain(struct rig *rig, uint32_t key);
void expect_sent(struct rig *rig, const void *frame, size_t length);

/* The next async event, which must be there already, and of this type. */
struct ibv_async_event expect_async_event(struct ibv_context *context, enum ibv_event_type type);
bool is_readable(int fd);

/* rig_reports.c. Between these, exactly one violation must be reported, with this text. */
void watch_stderr(void);
void expect_violation(const char *text);

/* Likewise, for a line that reports no violation. */
void expect_line(const char *text);

/* rig_frames.c. TCP from 66.9.149.187:2794 to 161.142.100.80:1766, with this much payload. */
struct shape tcp_shape(size_t payload);
size_t make_tcp_frame(uint8_t *frame, size_t payload);

/* The same frame inside VXLAN. */
size_t make_vxlan_frame(uint8_t *frame, size_t payload);

#endif
