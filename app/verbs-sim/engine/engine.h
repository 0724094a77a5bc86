/* SPDX-License-Identifier: BSD-3-Clause */

/* The rings in the program's memory. They are touched only between dma_begin() and dma_end(). */

#ifndef SIM_ENGINE_H
#define SIM_ENGINE_H

#include "device/memory.h"
#include "packet/datagram.h"

#define CQE_SIZE 64
#define RECORD_SIZE 8 /* of a doorbell record */
#define BLUEFLAME_REGISTER_SIZE 512
#define DOORBELL_SLOTS 4
#define CQ_INDEX_MASK 0xffffffU
#define CQE_SOLICITED (1 << 1) /* in op_own */

/* Another thread may be between its store to a record and its store to the UAR. */
#define UAR_PATIENCE_NS (500 * NS_PER_MS)
#define UAR_RETRY_NS (20 * NS_PER_US)

/* As include/linux/mlx5/device.h lays it out; big-endian. mlx5dv.h leaves the hash unnamed. */
struct cqe {
	uint8_t tunnel_flags;
	uint8_t reserved0[11];
	uint32_t hash;
	uint8_t hash_type;
	uint8_t reserved1[5];
	uint16_t source_lid;
	uint32_t source_qp; /* below the GRH flag, and the service level or kind of RoCE */
	uint8_t verdicts;
	uint8_t header_types;
	uint16_t vlan_tci;
	uint32_t user_index;
	uint32_t immediate;
	uint8_t reserved2[4];
	uint32_t byte_count;
	union {
		uint64_t timestamp;
		struct {
			uint8_t reserved3[6];
			uint8_t vendor_syndrome;
			uint8_t syndrome;
		};
	};
	uint32_t tag_or_queue; /* the flow tag, or a WQE's opcode and queue number */
	uint16_t wqe_counter;
	uint8_t signature;
	uint8_t op_own;
};

struct mini_cqe {
	uint32_t hash;
	uint32_t byte_count;
};

/* A CQ's requests for a completion event. Both words are as in the arm record. */
struct arming {
	TAILQ_ENTRY(cq) link;
	struct channel *channel;
	uint8_t *uar;
	uint32_t seen;	  /* the arm record when it was last acted on */
	uint32_t request; /* in force while `armed` */
	bool armed;
	bool unmapped;
	uint32_t events;    /* whose two low bits the next request must carry */
	uint32_t solicited; /* how many CQEs there were after the last solicited or failed one */
};

struct cq {
	struct object object;
	uint32_t number;
	uint8_t *entries;
	uint32_t count;
	uint32_t entry_size;
	const uint32_t *record;
	uint32_t produced;
	bool ignore_overrun;
	bool compress;
	bool failed;
	struct arming arming;

	/* The compression session that is being gathered. */
	struct cq *next_in_session;
	bool listed; /* through next_in_session */
	uint32_t session_length;
	struct cqe title;
	struct mini_cqe minis[];
};

/* The values of enum ibv_wq_state. */
enum ring_state {
	RING_RESET,
	RING_READY,
	RING_ERROR,
};

struct ring {
	struct nic *nic;
	const char *kind;
	uint32_t number;
	uint32_t user_index;
	struct object *owner; /* the QP or WQ that events name, if any */
	struct ring *twin;    /* the other ring of a UD QP, which fails as a whole */
	const struct object *pd;
	struct cq *cq;
	const uint8_t *wqes;
	uint32_t count;
	uint32_t stride;
	const uint32_t *record;
	uint16_t head; /* the first WQE that the device has not finished with */
	enum ring_state state;
	enum ring_state believed_state; /* by the kernel, which misses hardware errors */
	bool halted; /* by a record or list that makes no sense, until it is reset */
	bool unmapped;
};

struct rq {
	struct ring ring;
	TAILQ_ENTRY(rq) link;
	bool strip_vlan;
	struct rq *shared; /* the SRQ that holds this queue's WQEs; its own ring is then empty */
	bool drained;	   /* the program was told that no more of those will complete */
	/* In an SRQ, which has no CQ, each WQE names the next. */
	bool linked;
	uint16_t next;
	uint32_t limit;		 /* with fewer WQEs left, an SRQ raises an event */
	uint32_t *out_of_buffer; /* in its DevX queue counter, or NULL */
	/* Since when a paced frame has waited, and how the doorbell records stood then. */
	uint64_t stalled_ns;
	uint64_t stalled_records;
};

struct sq {
	struct ring ring;
	TAILQ_ENTRY(sq) link;
	uint8_t *uar;
	uint16_t seen;	    /* the doorbell record when it was last read */
	uint16_t announced; /* how far doorbells have told the device to go */
	bool error_reported;
	bool datagrams; /* it belongs to a UD QP */

	uint64_t doorbells[DOORBELL_SLOTS]; /* collected from the UAR */
	uint64_t stray_doorbell;
	int doorbell_register;	 /* -1 until the first one shows it */
	bool overwritten;	 /* by a queue that shares the register ... */
	uint16_t overwritten_at; /* ... when the record stood here */
	bool missed_doorbell;
};

/* What steering found out about a packet. */
struct delivery {
	struct rq *rq;
	struct rss_result rss;
	uint32_t tag;
	bool tunnel_offloads;
	uint32_t self_loopback;		 /* MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_* */
	const struct datagram *datagram; /* for a UD QP */
};

/* Numbers for queues of every kind, never used twice in a row. */
uint32_t ring_next_number(void);
bool ring_number_was_given(uint32_t number);

static inline uint16_t
ring_record(const struct ring *ring)
{
	return (uint16_t)be32toh(__atomic_load_n(ring->record, __ATOMIC_ACQUIRE));
}

static inline const uint8_t *
ring_wqe(const struct ring *ring, uint16_t index)
{
	return ring->wqes + (size_t)(index & (ring->count - 1)) * ring->stride;
}

static inline bool
ring_is_live(const struct ring *ring)
{
	return ring->state != RING_RESET && !ring->halted && !ring->unmapped;
}

/* Strides that are posted and unfinished. */
uint32_t ring_outstanding(const struct ring *ring);

/* Whether the record stays within the ring. If not, that is a violation and the ring halts. */
bool ring_check_record(struct ring *ring, uint16_t record);

void ring_violation(const struct ring *ring, uint16_t index, const char *rule, const char *format,
		    ...) PRINTF_LIKE(4, 5);

/* The memory that a descriptor names, or NULL after a violation. */
uint8_t *ring_translate(const struct ring *ring, uint32_t key, uint64_t address, uint32_t length,
			bool write);

/* A CQE for the WQE at this index. A syndrome is written only with an error opcode. */
struct cqe ring_cqe(struct ring *ring, uint16_t index, uint8_t opcode, uint8_t wqe_opcode,
		    uint8_t syndrome);

/* Fails the ring in a way that no CQE tells of, but an async event. */
void ring_fail(struct ring *ring);

/* As ring_fail(), and reads no more of the ring, not even to flush it. */
void ring_halt(struct ring *ring);

void ring_set_state(struct ring *ring, enum ring_state state);
void ring_forget_memory(struct ring *ring, struct span memory);

void cq_write(struct cq *cq, const struct cqe *cqe);

/* Writes a packet's CQE, or keeps it for a compression session. */
void cq_write_packet(struct cq *cq, const struct cqe *cqe);
void cq_end_sessions(void);

/* Ends the old ring with a CQE that says so. Returns false when either ring is too full. */
bool cq_resize(struct cq *cq, uint8_t *entries, uint32_t count);

/* The consumer index in the doorbell record, and how far the device is ahead of it. */
uint32_t cq_consumed(const struct cq *cq);
uint32_t cq_backlog(const struct cq *cq);

/* Has the CQ send its events to the channel, whenever it is armed. */
void arming_attach(struct cq *cq, struct channel *channel);
void arming_detach(struct cq *cq);

/* Takes note of new requests, and sends the events that are due. */
void arming_run(struct nic *nic);
void arming_forget_memory(struct nic *nic, struct span memory);

/* Returns RX_DELIVERED or the cause of the drop. */
enum counter rq_deliver(const struct delivery *delivery, const struct packet *packet);

/* Whether a frame that can wait for this queue should. */
bool rq_wants_pause(struct rq *rq);
void rq_run(struct rq *rq);
void rq_move(struct rq *rq, enum ring_state state);
bool rq_addresses(const struct rq *rq, struct span memory);

/* Returns the number of WQEs executed. */
unsigned int sq_run(struct sq *sq);

struct send_wqe;

/* Sends the payload of a UD WQE. Returns false after a violation, when its address is no good. */
bool ud_send(struct sq *sq, const struct send_wqe *wqe, const uint8_t *payload);

/* Before a move or a destruction: does what a card would have done by now. */
void sq_catch_up(struct sq *sq);
void sq_move(struct sq *sq, enum ring_state state);
bool sq_addresses(const struct sq *sq, struct span memory);

/* The size in blocks of the WQE at this index, cut to what is posted before `end`. */
uint16_t sq_wqe_blocks(const struct sq *sq, uint16_t index, uint16_t end);

/* Reads the doorbell record, checks the UAR write if stepped, and advances sq->announced. */
void doorbell_watch(struct sq *sq);
void doorbell_forget(struct sq *sq);

#endif
