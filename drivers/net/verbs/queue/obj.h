/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue object is what the device has behind one queue: a work queue and its CQ. Only the
 * primary process has them, and an ethdev queue has one only while its port is started. obj/
 * implements the table below.
 */

#ifndef VERBS_QUEUE_OBJ_H
#define VERBS_QUEUE_OBJ_H

#include "device/channel.h"
#include "device/port.h"
#include "queue/queue.h"

/* How many failed objects an Rx queue may leave behind before its port stops. */
#define VERBS_MAX_KEPT_OBJS 64

/* What a new queue object must hold. */
struct verbs_obj_attr {
	enum verbs_direction direction;
	uint32_t wqes;
	uint32_t sges; /* buffers in each WQE */
	uint16_t max_tso_header;
	uint8_t log_strides; /* in each WQE of a multi-packet queue; else 0 */
	uint8_t log_stride_size;
	uint8_t drop_counter; /* see drops.h */
	bool keeps_crc;
	bool end_padding;
	struct verbs_cq_attr cq;
	/* If the CQ is compressed. Only a DevX object has a choice of these two. */
	bool enhanced_cqes;
	enum verbs_mini_format mini_format;
	const struct verbs_channel *channel; /* NULL without Rx interrupts */
	int socket;
	const struct verbs_queue *queue; /* NULL for an object that no burst will use */
};

/* That of a multi-packet queue begins with a link to the next, which a ring leaves unused. */
static inline uint32_t
verbs_obj_rx_wqe_size(const struct verbs_obj_attr *attr)
{
	if (attr->log_strides != 0)
		return sizeof(struct mlx5_wqe_srq_next_seg) + sizeof(struct mlx5_wqe_data_seg);
	return attr->sges * sizeof(struct mlx5_wqe_data_seg);
}

/* One ring of a mapped object. These are plain addresses, however the object was made. */
struct verbs_ring_map {
	void *entries;
	rte_be32_t *dbrec; /* the doorbell record */
	void *uar;	   /* a CQ's UAR page, or a send queue's doorbell in one */
	uint64_t uar_page_offset;
	enum verbs_doorbell_kind doorbell;
	uint32_t count;
	uint32_t stride;
	uint32_t number; /* by which the device knows the ring */
};

struct verbs_obj_map {
	struct verbs_ring_map wq;
	struct verbs_ring_map cq;
};

/* The first member of each kind of queue object, which is allocated with calloc(). */
struct verbs_queue_obj {
	const struct verbs_obj_ops *ops;
	struct verbs_port *port;
	enum verbs_direction direction;
	uint32_t number;	/* by which firmware knows a WQ, an RQ or a hairpin SQ */
	unsigned int cq_events; /* how many have been taken from the completion channel */
	bool failed;		/* it has had a fatal event, or one may be on its way */
	SLIST_ENTRY(verbs_queue_obj) refused_entry;
};

/* Those that return an int return a negative errno. Only create() and map() log it. */
struct verbs_obj_ops {
	/* Whether an error in one frame, such as its length, leaves the queue ready. */
	bool survives_bad_frames;
	/* Whether, on some kernels, destroy() never returns once the object has had an event. */
	bool destroy_may_hang;
	/* Whether it is made through DevX. Then no verbs rule can send to it. */
	bool is_devx;

	/* Makes an object that is in RESET. */
	int (*create)(struct verbs_port *port, const struct verbs_obj_attr *attr,
		      struct verbs_queue_obj **obj);
	/* Does not free `obj`. False if the kernel keeps any of it, and so maybe the buffers. */
	bool (*destroy)(struct verbs_queue_obj *obj);

	/* From RESET to ready, with these of ethdev's offloads. */
	int (*ready)(struct verbs_queue_obj *obj, uint64_t offloads);
	/* From ready to ERR, in which the device gives back what was posted. */
	int (*flush)(struct verbs_queue_obj *obj);
	/* From any state to RESET. `in_error` is what the driver believes the state to be. */
	int (*reset)(struct verbs_queue_obj *obj, bool in_error);
	/* Only where the port offers VLAN stripping: changes it on an object that is ready. */
	int (*set_vlan_strip)(struct verbs_queue_obj *obj, bool strip);
	/* Only where the port offers rate limits: sets one, or 0, on a Tx object that is ready. */
	int (*limit_rate)(struct verbs_queue_obj *obj, uint32_t kbps);

	/* For a path that writes WQEs and reads CQEs itself. */
	int (*map)(struct verbs_queue_obj *obj, struct verbs_obj_map *map);
	/* For a path that does not. Returns what ibv_post_recv() would. */
	int (*post_recv)(struct verbs_queue_obj *obj, struct ibv_recv_wr *requests,
			 struct ibv_recv_wr **refused);

	/* Whether the CQ or queue that an event names is part of this object. */
	bool (*owns)(const struct verbs_queue_obj *obj, const void *device_object);
	/* Optional, on the thread that reads events: that part of it has failed. */
	void (*note_event)(struct verbs_queue_obj *obj, const void *device_object);
};

/*
 * Gives a queue that is in RESET an object that it can trust, unless it has one, and leads its
 * frames there. -EINPROGRESS if that takes further calls. For an Rx queue that is not set up, the
 * object is a placeholder, which drops what RSS sends there. Needs the port's lock.
 */
int verbs_queue_obj_provide(struct verbs_port *port, enum verbs_direction direction,
			    uint16_t index);

/* Destroys a queue's objects and completion channel, if it has any. False if the kernel refuses. */
bool verbs_queue_obj_destroy(struct verbs_port *port, enum verbs_direction direction,
			     uint16_t index);

/* Destroys and frees an object, or NULL. One that the kernel refuses is kept for later. */
void verbs_queue_obj_discard(struct verbs_queue_obj *obj);

/* Destroys those, and the failed ones that were kept. False if the kernel still refuses any. */
bool verbs_queue_obj_destroy_refused(struct verbs_port *port);

#endif
