/* SPDX-License-Identifier: BSD-3-Clause */

/* verbs_sim.h. A struct verbs_sim_nic is a struct nic under its public name. */

#include <errno.h>
#include <stdlib.h>

#include "common/fields.h"
#include "common/fifo.h"
#include "device/clock.h"
#include "device/memory.h"
#include "engine/dma.h"
#include "engine/doorbell.h"
#include "engine/rq.h"
#include "engine/sq.h"
#include "loop/loop.h"
#include "wire/receive.h"

#pragma GCC visibility push(default)
#include "include/verbs_sim.h"
#pragma GCC visibility pop

static bool
attached(void)
{
	if (!device_attach())
		report("this program needs the simulator: run it as verbs-sim -- PROGRAM");
	return device.board != NULL;
}

/* For the functions that have no way to fail: a silent zero would pass a test. */
static void
lock_or_exit(void)
{
	if (!attached())
		exit(EXIT_FAILURE);
	device_lock();
}

/* Takes the lock, unless it returns NULL. */
static struct nic *
lock_nic(struct verbs_sim_nic *nic_handle, const void *argument)
{
	if (nic_handle == NULL || argument == NULL) {
		report("a NIC or an argument is NULL: check what verbs_sim_nic() returned");
		return NULL;
	}
	device_lock();
	return (struct nic *)nic_handle;
}

struct verbs_sim_nic *
verbs_sim_nic(const char *name)
{
	struct message why;
	int index;

	if (!attached() || name == NULL)
		return NULL;
	index = board_find(device.board, name, &why);
	if (index < 0)
		return NULL;
	return (struct verbs_sim_nic *)&device.nics[index];
}

void
verbs_sim_set_stepped(bool stepped)
{
	unsigned int wqes = 0;
	struct sq *sq;

	lock_or_exit();
	/* What was posted for the thread is not held to the rules of stepping. */
	if (stepped && !device.stepped) {
		device_sync();
		loop_run_once(&wqes);
		FOR_EACH_NIC(nic)
			TAILQ_FOREACH(sq, &nic->send_queues, link)
				doorbell_forget(sq);
	}
	device.stepped = stepped;
	device_unlock();
}

unsigned int
verbs_sim_step(void)
{
	unsigned int wqes = 0;

	lock_or_exit();
	device_sync();
	loop_run_once(&wqes);
	device_unlock();
	return wqes;
}

int
verbs_sim_inject(struct verbs_sim_nic *nic_handle, const struct verbs_sim_frame *frames,
		 unsigned int count)
{
	struct nic *nic = lock_nic(nic_handle, count != 0 ? (const void *)frames : nic_handle);
	int delivered = 0;

	if (nic == NULL)
		return -EINVAL;
	device_sync();
	dma_begin();
	for (unsigned int i = 0; i < count; i++) {
		delivered +=
			wire_receive(nic, frames[i].data, MIN(frames[i].length, FRAME_MAX + 1));
		hairpin_run();
	}
	for (unsigned int i = 0; i < device.nic_count; i++)
		rq_settle(&device.nics[i], UINT64_MAX);
	dma_end();
	device_unlock();
	return delivered;
}

ssize_t
verbs_sim_take_sent(struct verbs_sim_nic *nic_handle, void *buffer, size_t size)
{
	struct nic *nic = lock_nic(nic_handle, buffer);
	const struct fifo_frame *frame;
	ssize_t ret = 0;

	if (nic == NULL)
		return -EINVAL;
	frame = nic->sent.first;
	if (frame != NULL && frame->length > size) {
		report("a sent frame has %u bytes and the buffer %zu: give a larger one",
		       frame->length, size);
		ret = -EMSGSIZE;
	} else if (frame != NULL) {
		ret = frame->length;
		memcpy(buffer, frame->data, frame->length);
		fifo_drop_first(&nic->sent);
	}
	device_unlock();
	return ret;
}

static int
finish_change(int ret, const struct message *why)
{
	if (ret < 0)
		report("%s", why->text);
	device_sync();
	device_unlock();
	return ret;
}

int
verbs_sim_set(struct verbs_sim_nic *nic_handle, const char *setting)
{
	struct nic *nic = lock_nic(nic_handle, setting);
	struct message why;
	int ret;

	if (nic == NULL)
		return -EINVAL;
	ret = card_apply_settings(nic->card, setting, &why);
	clock_advance(nic);
	return finish_change(ret, &why);
}

int
verbs_sim_fault(struct verbs_sim_nic *nic_handle, const char *fault)
{
	struct nic *nic = lock_nic(nic_handle, fault);
	struct message why;

	if (nic == NULL)
		return -EINVAL;
	return finish_change(faults_arm(&nic->card->faults, fault, &why), &why);
}

int64_t
verbs_sim_counter(struct verbs_sim_nic *nic_handle, const char *name)
{
	struct nic *nic = lock_nic(nic_handle, name);
	struct message why;
	int64_t ret;

	if (nic == NULL)
		return -EINVAL;
	ret = choose("counter", name, counter_names, COUNTER_COUNT, &why);
	if (ret >= 0) {
		dma_begin();
		rq_count_posted(nic);
		dma_end();
		ret = (int64_t)nic->counters[ret];
	} else {
		report("%s", why.text);
	}
	device_unlock();
	return ret;
}

int
verbs_sim_clock_error(struct verbs_sim_nic *nic_handle, int64_t *ns)
{
	struct nic *nic = lock_nic(nic_handle, ns);

	if (nic == NULL)
		return -EINVAL;
	*ns = card_clock_error(device.board, nic->card);
	device_unlock();
	return 0;
}

static bool
nic_addresses(const struct nic *nic, struct span memory)
{
	const struct sq *sq;
	const struct rq *rq;

	TAILQ_FOREACH(sq, &nic->send_queues, link)
		if (sq_addresses(sq, memory))
			return true;
	TAILQ_FOREACH(rq, &nic->receive_queues, link)
		if (rq_addresses(rq, memory))
			return true;
	return false;
}

bool
verbs_sim_addresses(const void *start, size_t length)
{
	const struct span memory = {.start = (uintptr_t)start, .length = length};
	bool found = false;

	lock_or_exit();
	dma_begin();
	FOR_EACH_NIC(nic)
		if (nic_addresses(nic, memory))
			found = true;
	dma_end();
	device_unlock();
	return found;
}

unsigned int
verbs_sim_live_objects(void)
{
	unsigned int count = 0;

	lock_or_exit();
	FOR_EACH_NIC(nic)
		for (int type = 0; type < OBJECT_TYPE_COUNT; type++)
			count += nic->card->undestroyed[type];
	device_unlock();
	return count;
}

unsigned int
verbs_sim_take_violations(void)
{
	unsigned int count;

	lock_or_exit();
	count = device.board->violations;
	device.board->violations = 0;
	device_unlock();
	return count;
}
