/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/hairpin.h"
#include "device/limits.h"
#include "devx/objects.h"
#include "devx/queues.h"
#include "devx/transport.h"
#include "queues/wq.h"
#include "wire/send.h"

/* Makes the mailbox's object, and gives the sizes of its buffer. */
static enum status
create(struct mailbox *mailbox, enum object_type type, size_t size, struct hairpin *hairpin)
{
	struct nic *nic = mailbox->nic;
	enum status status;

	*hairpin = (struct hairpin){
		.log_data_size = bits_take(mailbox->in, WQ_LOG_HAIRPIN_DATA),
		.log_packets = bits_take(mailbox->in, WQ_LOG_HAIRPIN_PACKETS),
	};
	if (!nic_has(nic, CAP_HAIRPIN))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device has no hairpin queues");
	if (hairpin->log_data_size < HAIRPIN_LOG_DATA_MIN ||
	    hairpin->log_data_size > HAIRPIN_LOG_DATA_MAX ||
	    hairpin->log_packets + HAIRPIN_LOG_STRIDE > hairpin->log_data_size)
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"a hairpin buffer has 2^%d to 2^%d bytes, and 2^%d or more for each packet",
			HAIRPIN_LOG_DATA_MIN, HAIRPIN_LOG_DATA_MAX, HAIRPIN_LOG_STRIDE);
	if (nic->hairpin_queues == 1U << HAIRPIN_LOG_QUEUES_MAX)
		return firmware_refuse(mailbox, STATUS_NO_RESOURCES, "%u hairpin queues are in use",
				       nic->hairpin_queues);
	status = firmware_create_as(mailbox, type, size, 0);
	if (status == STATUS_OK)
		nic->hairpin_queues++;
	return status;
}

static void
release_rq(struct object *object)
{
	hairpin_unbind(&((struct wq *)object)->rq.hairpin);
	object->context->nic->hairpin_queues--;
	wq_release(object);
}

enum status
hairpin_create_rq(struct mailbox *mailbox, uint32_t counter_set, struct queue_counter *counter)
{
	const struct ring_layout layout = ring_empty_layout();
	struct hairpin hairpin;
	enum status status = create(mailbox, OBJECT_RQ, sizeof(struct wq), &hairpin);
	struct rq *rq;

	if (status != STATUS_OK)
		return status;
	mailbox->object->release = release_rq;
	rq = &((struct wq *)mailbox->object)->rq;
	/* It has no PD, and stands in for one. */
	rq_attach(rq, &layout, mailbox->object, NULL);
	rq->ring.owner = mailbox->object;
	rq_set_counter(rq, counter_set, counter);
	rq->hairpin = hairpin;
	rq->hairpin.ring = &rq->ring;
	return STATUS_OK;
}

static void
release_sq(struct object *object)
{
	hairpin_unbind(&((struct devx_sq *)object)->hairpin);
	object->context->nic->hairpin_queues--;
}

/* net_mlx5 gives it a TIS, and Linux none (core/transobj.c). */
enum status
hairpin_create_sq(struct mailbox *mailbox)
{
	const struct ring_layout layout = ring_empty_layout();
	const uint32_t tis_count = bits_take(mailbox->in, SQ_TIS_COUNT);
	struct object *tis = NULL;
	struct hairpin hairpin;
	struct devx_sq *queue;
	enum status status;

	if (!nic_has(mailbox->nic, CAP_RAW_ACCESS) || tis_count > 1)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "it needs CAP_NET_RAW, and takes one TIS");
	if (tis_count != 0) {
		tis = firmware_find(mailbox, OBJECT_TIS, bits_take(mailbox->in, SQ_TIS));
		if (tis == NULL)
			return STATUS_BAD_RESOURCE;
	}
	status = create(mailbox, OBJECT_SQ, sizeof(*queue), &hairpin);
	if (status != STATUS_OK)
		return status;
	queue = (struct devx_sq *)mailbox->object;
	queue->object.release = release_sq;
	object_use(&queue->object, tis);
	queue->sq.ring = ring_from_layout("SQ", &layout, 0, &queue->object, NULL);
	queue->sq.ops = &wire_sq_ops;
	queue->sq.domain = tis != NULL ? tis_domain(tis) : NULL;
	queue->hairpin = hairpin;
	queue->hairpin.ring = &queue->sq.ring;
	return STATUS_OK;
}

static bool
share_a_card(const struct nic *one, const struct nic *other)
{
	return load_be64(one->card->image_guid) == load_be64(other->card->image_guid);
}

static struct hairpin *
find_end(const struct nic *own, uint16_t vhca_id, enum object_type type, uint32_t number)
{
	const struct context *context;

	FOR_EACH_NIC(nic) {
		if (nic_vhca_id(nic) != vhca_id || !share_a_card(own, nic))
			continue;
		TAILQ_FOREACH(context, &nic->contexts, link) {
			struct object *object = firmware_lookup(context, type, number);

			if (object != NULL && type == OBJECT_SQ)
				return &((struct devx_sq *)object)->hairpin;
			if (object != NULL)
				return &((struct wq *)object)->rq.hairpin;
		}
	}
	return NULL;
}

/* Linux and net_mlx5 both give the two ends one size, and start the SQ first. */
enum status
hairpin_take_peer(const struct mailbox *mailbox, const struct hairpin *hairpin,
		  enum ring_state state, struct hairpin **peer)
{
	const bool sends = mailbox->object->type == OBJECT_SQ;
	uint32_t number, vhca_id;

	if (!hairpin_exists(hairpin))
		return STATUS_OK;
	number = bits_take(mailbox->in, sends ? SQ_PEER_RQ : RQ_PEER_SQ);
	vhca_id = bits_take(mailbox->in, sends ? SQ_PEER_VHCA : RQ_PEER_VHCA);
	if (hairpin->ring->state != RING_RESET || state != RING_READY)
		return STATUS_OK;
	*peer = find_end(mailbox->nic, vhca_id, sends ? OBJECT_RQ : OBJECT_SQ, number);
	if (*peer == NULL || !hairpin_exists(*peer))
		return firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
				       "function %u of this card has no hairpin queue 0x%x",
				       vhca_id, number);
	if ((*peer)->log_data_size != hairpin->log_data_size ||
	    (*peer)->log_packets != hairpin->log_packets)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "its peer has another size");
	if (sends && ((*peer)->peer != NULL || (*peer)->ring->state != RING_RESET))
		return firmware_refuse(mailbox, STATUS_BAD_STATE,
				       "RQ 0x%x is paired already, or not in RESET", number);
	if (!sends && (*peer)->peer != hairpin)
		return firmware_refuse(mailbox, STATUS_BAD_STATE, "SQ 0x%x must name this RQ first",
				       number);
	return STATUS_OK;
}

/* The pair lasts until its SQ is reset, or either end is destroyed. */
void
hairpin_move(struct hairpin *hairpin, enum ring_state state, struct hairpin *peer)
{
	if (peer != NULL) {
		hairpin->peer = peer;
		peer->peer = hairpin;
	} else if (state == RING_RESET && hairpin->ring->pd->type == OBJECT_SQ) {
		hairpin_unbind(hairpin);
	}
	ring_set_state(hairpin->ring, state);
}
