/* SPDX-License-Identifier: BSD-3-Clause */

/* The counters, objects and commands that users call by name. */

#ifndef SIM_COMMON_NAMES_H
#define SIM_COMMON_NAMES_H

#define COUNTERS(X)                                                                                \
	X(RX_OFFERED, "rx-offered")                                                                \
	X(RX_DELIVERED, "rx-delivered")                                                            \
	X(RX_DROPPED, "rx-dropped")                                                                \
	X(RX_DROPPED_LINK, "rx-dropped-link")                                                      \
	X(RX_DROPPED_LOSS, "rx-dropped-loss")                                                      \
	X(RX_DROPPED_OVERSIZE, "rx-dropped-oversize")                                              \
	X(RX_DROPPED_FILTER, "rx-dropped-filter")                                                  \
	X(RX_DROPPED_RULE, "rx-dropped-rule")                                                      \
	X(RX_DROPPED_NOT_READY, "rx-dropped-not-ready")                                            \
	X(RX_DROPPED_NO_BUFFER, "rx-dropped-no-buffer")                                            \
	X(RX_DROPPED_ERROR, "rx-dropped-error")                                                    \
	X(RX_COPIES, "rx-copies")                                                                  \
	X(RX_ERRORS, "rx-errors")                                                                  \
	X(RX_FLUSHED, "rx-flushed")                                                                \
	X(RX_POSTED, "rx-posted")                                                                  \
	X(RX_SESSIONS, "rx-sessions")                                                              \
	X(RX_COMPRESSED, "rx-compressed")                                                          \
	X(TX_SENT, "tx-sent")                                                                      \
	X(TX_BYTES, "tx-bytes")                                                                    \
	X(TX_DROPPED, "tx-dropped")                                                                \
	X(TX_LOST, "tx-lost")                                                                      \
	X(TX_LOOPED, "tx-looped")                                                                  \
	X(TX_ERRORS, "tx-errors")                                                                  \
	X(TX_FLUSHED, "tx-flushed")                                                                \
	X(TX_WQES, "tx-wqes")                                                                      \
	X(TX_DOORBELLS, "tx-doorbells")                                                            \
	X(TX_COMPLETIONS, "tx-completions")                                                        \
	X(TX_DESCRIPTOR_BYTES, "tx-descriptor-bytes")                                              \
	X(CQ_EVENTS, "cq-events")                                                                  \
	X(CALLS, "calls")                                                                          \
	X(CALLS_UNKNOWN, "calls-unknown")                                                          \
	X(FAULTS_FIRED, "faults-fired")

#define OBJECT_TYPES(X)                                                                            \
	X(OBJECT_CONTEXT, "context")                                                               \
	X(OBJECT_UAR, "UAR")                                                                       \
	X(OBJECT_PD, "PD")                                                                         \
	X(OBJECT_MR, "MR")                                                                         \
	X(OBJECT_UMEM, "UMEM")                                                                     \
	X(OBJECT_DEVX_CQ, "DevX CQ")                                                               \
	X(OBJECT_RQ, "RQ")                                                                         \
	X(OBJECT_SQ, "SQ")                                                                         \
	X(OBJECT_RQT, "RQT")                                                                       \
	X(OBJECT_TIR, "TIR")                                                                       \
	X(OBJECT_TIS, "TIS")                                                                       \
	X(OBJECT_DOMAIN, "transport domain")                                                       \
	X(OBJECT_QUEUE_COUNTER, "queue counter")                                                   \
	X(OBJECT_DEVX_COUNTER, "DevX flow counter")                                                \
	X(OBJECT_MATCHER, "flow matcher")                                                          \
	X(OBJECT_CHANNEL, "completion channel")                                                    \
	X(OBJECT_COUNTERS, "flow counter")                                                         \
	X(OBJECT_CQ, "CQ")                                                                         \
	X(OBJECT_SRQ, "SRQ")                                                                       \
	X(OBJECT_AH, "address handle")                                                             \
	X(OBJECT_CM_ID, "rdma_cm ID")                                                              \
	X(OBJECT_QP, "QP")                                                                         \
	X(OBJECT_WQ, "WQ")                                                                         \
	X(OBJECT_TABLE, "indirection table")                                                       \
	X(OBJECT_FLOW, "flow")

/* One name stands for a command in all its forms: plain, extended and native. */
#define CALLS(X)                                                                                   \
	X(CALL_GET_CONTEXT, "get-context")                                                         \
	X(CALL_QUERY_CONTEXT, "query-context")                                                     \
	X(CALL_ALLOC_ASYNC_FD, "alloc-async-fd")                                                   \
	X(CALL_QUERY_DEVICE, "query-device")                                                       \
	X(CALL_QUERY_PORT, "query-port")                                                           \
	X(CALL_QUERY_GID, "query-gid")                                                             \
	X(CALL_ALLOC_UAR, "alloc-uar")                                                             \
	X(CALL_DESTROY_UAR, "destroy-uar")                                                         \
	X(CALL_ALLOC_PD, "alloc-pd")                                                               \
	X(CALL_DEALLOC_PD, "dealloc-pd")                                                           \
	X(CALL_REG_MR, "reg-mr")                                                                   \
	X(CALL_QUERY_MR, "query-mr")                                                               \
	X(CALL_DEREG_MR, "dereg-mr")                                                               \
	X(CALL_CREATE_CHANNEL, "create-comp-channel")                                              \
	X(CALL_CREATE_COUNTERS, "create-counters")                                                 \
	X(CALL_READ_COUNTERS, "read-counters")                                                     \
	X(CALL_DESTROY_COUNTERS, "destroy-counters")                                               \
	X(CALL_CREATE_CQ, "create-cq")                                                             \
	X(CALL_RESIZE_CQ, "resize-cq")                                                             \
	X(CALL_DESTROY_CQ, "destroy-cq")                                                           \
	X(CALL_CREATE_QP, "create-qp")                                                             \
	X(CALL_MODIFY_QP, "modify-qp")                                                             \
	X(CALL_QUERY_QP, "query-qp")                                                               \
	X(CALL_DESTROY_QP, "destroy-qp")                                                           \
	X(CALL_CREATE_SRQ, "create-srq")                                                           \
	X(CALL_MODIFY_SRQ, "modify-srq")                                                           \
	X(CALL_QUERY_SRQ, "query-srq")                                                             \
	X(CALL_DESTROY_SRQ, "destroy-srq")                                                         \
	X(CALL_CREATE_AH, "create-ah")                                                             \
	X(CALL_DESTROY_AH, "destroy-ah")                                                           \
	X(CALL_ATTACH_MCAST, "attach-mcast")                                                       \
	X(CALL_DETACH_MCAST, "detach-mcast")                                                       \
	X(CALL_JOIN_GROUP, "join-group")                                                           \
	X(CALL_CREATE_WQ, "create-wq")                                                             \
	X(CALL_MODIFY_WQ, "modify-wq")                                                             \
	X(CALL_DESTROY_WQ, "destroy-wq")                                                           \
	X(CALL_CREATE_TABLE, "create-rwq-ind-tbl")                                                 \
	X(CALL_DESTROY_TABLE, "destroy-rwq-ind-tbl")                                               \
	X(CALL_DEVX_GENERAL, "devx-general")                                                       \
	X(CALL_DEVX_CREATE, "devx-create")                                                         \
	X(CALL_DEVX_MODIFY, "devx-modify")                                                         \
	X(CALL_DEVX_QUERY, "devx-query")                                                           \
	X(CALL_DEVX_DESTROY, "devx-destroy")                                                       \
	X(CALL_DEVX_EVENTS, "devx-events")                                                         \
	X(CALL_REG_UMEM, "reg-umem")                                                               \
	X(CALL_DEREG_UMEM, "dereg-umem")                                                           \
	X(CALL_CREATE_MATCHER, "create-matcher")                                                   \
	X(CALL_DESTROY_MATCHER, "destroy-matcher")                                                 \
	X(CALL_CREATE_FLOW, "create-flow")                                                         \
	X(CALL_DESTROY_FLOW, "destroy-flow")

#define AS_ENUM(id, name) id,

enum counter {
	COUNTERS(AS_ENUM) COUNTER_COUNT
};
enum object_type {
	OBJECT_TYPES(AS_ENUM) OBJECT_TYPE_COUNT
};
enum call {
	CALLS(AS_ENUM) CALL_COUNT
};

extern const char *const counter_names[COUNTER_COUNT];
extern const char *const object_names[OBJECT_TYPE_COUNT];
extern const char *const call_names[CALL_COUNT];

#endif
