/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <linux/capability.h>
#include <search.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device/memory.h"
#include "engine/cq.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/sq.h"
#include "uverbs/memlock.h"

/* The inode that Linux gives the first user namespace (PROC_USER_INIT_INO). */
#define FIRST_USER_NAMESPACE 0xeffffffdU

struct tally {
	uint64_t page_size;
	uint64_t pages;
	void *record_pages; /* a search tree */
};

static void
add_span(struct tally *tally, uint64_t start, uint64_t length)
{
	tally->pages += howmany(start % tally->page_size + length, tally->page_size);
}

static int
compare_pages(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

static void
keep_page(void *page)
{
	(void)page;
}

/* Doorbell records share pages, each of which is pinned once. */
static void
add_queue(struct tally *tally, const void *entries, uint64_t length, const void *record)
{
	const void *page = (const char *)record - (uintptr_t)record % tally->page_size;

	add_span(tally, (uintptr_t)entries, length);
	if (tfind(page, &tally->record_pages, compare_pages) == NULL &&
	    tsearch(page, &tally->record_pages, compare_pages) != NULL)
		tally->pages++;
}

static void
add_ring(struct tally *tally, const struct ring *ring)
{
	if (ring->wqes != NULL)
		add_queue(tally, ring->wqes, (uint64_t)ring->count * ring->stride, ring->record);
}

static void
add_cqs(struct tally *tally, const struct context *context, enum object_type type)
{
	const struct object *object;

	LIST_FOREACH(object, &context->objects_of_type[type], type_link) {
		const struct cq *cq = (const struct cq *)object;

		add_queue(tally, cq->entries, (uint64_t)cq->count * cq->entry_size, cq->record);
	}
}

static void
add_context(struct tally *tally, const struct context *context)
{
	const struct object *object;

	LIST_FOREACH(object, &context->objects_of_type[OBJECT_MR], type_link) {
		const struct mr *mr = (const struct mr *)object;

		add_span(tally, mr->memory.start, mr->memory.length);
	}
	add_cqs(tally, context, OBJECT_CQ);
	add_cqs(tally, context, OBJECT_DEVX_CQ);
}

uint64_t
memlock_pinned(const struct nic *limited)
{
	struct tally tally = {.page_size = sysconf(_SC_PAGESIZE)};
	const struct context *context;
	const struct sq *sq;
	const struct rq *rq;

	if (limited->settings->memlock == MEMLOCK_OFF)
		return 0;
	FOR_EACH_NIC(nic) {
		TAILQ_FOREACH(context, &nic->contexts, link)
			add_context(&tally, context);
		TAILQ_FOREACH(sq, &nic->send_queues, link)
			add_ring(&tally, &sq->ring);
		TAILQ_FOREACH(rq, &nic->receive_queues, link)
			add_ring(&tally, &rq->ring);
	}
	tdestroy(tally.record_pages, keep_page);
	return tally.pages;
}

/* A capability that was gained by entering a user namespace does not count. */
static bool
is_exempt(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	struct stat status;

	if (stat("/proc/self/ns/user", &status) == 0 && status.st_ino != FIRST_USER_NAMESPACE)
		return false;
	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[0].effective & 1U << CAP_IPC_LOCK) != 0;
}

static uint64_t
limit_of(const struct settings *settings)
{
	struct rlimit limit;

	if (settings->memlock == MEMLOCK_FIXED)
		return settings->memlock_bytes;
	if (is_exempt() || prlimit(0, RLIMIT_MEMLOCK, NULL, &limit) != 0)
		return UINT64_MAX;
	return limit.rlim_cur;
}

int
memlock_check(const struct context *context, uint64_t pinned_before)
{
	uint64_t pinned = memlock_pinned(context->nic), limit;

	if (pinned <= pinned_before)
		return 0;
	limit = limit_of(context->nic->settings);
	if (pinned <= limit / context->page_size)
		return 0;
	if (limit == 0)
		return -EPERM;
	return -ENOMEM;
}

uint64_t
memlock_lowest_setting(void)
{
	uint64_t lowest = UINT64_MAX;

	FOR_EACH_NIC(nic)
		if (nic->settings->memlock == MEMLOCK_FIXED)
			lowest = MIN(lowest, nic->settings->memlock_bytes);
	return lowest;
}
