/* SPDX-License-Identifier: BSD-3-Clause */

/* The thread polls, since a doorbell is a plain store. */

#include <signal.h>
#include <sys/prctl.h>

#include "engine/dma.h"
#include "engine/rq.h"
#include "engine/sq.h"
#include "loop/loop.h"
#include "wire/ptp_master.h"
#include "wire/receive.h"

#define SPIN_NS (20 * NS_PER_US)
#define NAP_MIN_NS (20 * NS_PER_US)
#define NAP_MAX_NS NS_PER_MS
#define LRO_GRACE_NS (20 * NS_PER_MS)

static pthread_t thread;
static bool stopping;

/* The simulator is far slower than a wire, so LRO's timeout runs late while frames keep coming. */
static uint64_t
lro_horizon(bool busy)
{
	if (device.stepped)
		return UINT64_MAX;
	return device.now_ns - (busy ? LRO_GRACE_NS : 0);
}

unsigned int
loop_run_once(unsigned int *wqes)
{
	unsigned int work = 0;
	struct sq *sq;
	struct rq *rq;

	dma_begin();
	FOR_EACH_NIC(nic) {
		TAILQ_FOREACH(rq, &nic->receive_queues, link)
			rq_run(rq);
		TAILQ_FOREACH(sq, &nic->send_queues, link)
			work += sq_run(sq);
	}
	*wqes += work;
	FOR_EACH_NIC(nic) {
		work += wire_take_waiting(nic);
		work += ptp_master_run(nic);
	}
	work += hairpin_run();
	FOR_EACH_NIC(nic) {
		rq_settle(nic, lro_horizon(work != 0));
		rq_count_posted(nic);
	}
	dma_end();
	return work;
}

static void *
play(void *unused)
{
	uint64_t busy_at = 0;
	bool last = false;
	unsigned int wqes = 0;

	pthread_setname_np(pthread_self(), "verbs-sim");
	prctl(PR_SET_TIMERSLACK, 1);
	/* DPDK has by now pinned the thread that we inherit from to a core that it keeps busy. */
	sched_setaffinity(0, sizeof(device.board->cpus), &device.board->cpus);
	while (!last) {
		uint64_t idle;

		device_lock();
		last = stopping;
		if (!device.stepped) {
			device_sync();
			if (loop_run_once(&wqes) != 0)
				busy_at = time_ns(CLOCK_MONOTONIC);
		}
		idle = device.now_ns - MIN(busy_at, device.now_ns);
		device_unlock();
		/* A mutex is not fair: without a pause, this loop would starve whoever waits. */
		if (!last && (idle > SPIN_NS || board_is_wanted(device.board)))
			sleep_ns(MIN(NAP_MIN_NS + idle / 8, NAP_MAX_NS));
	}
	return unused;
}

int
loop_start_thread(void)
{
	sigset_t all, old;
	int ret;

	if (device.has_thread || stopping)
		return 0;
	sigfillset(&all);
	sigdelset(&all, SIGSEGV);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	ret = pthread_create(&thread, NULL, play, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	device.has_thread = ret == 0;
	return -ret;
}

/* The thread's last round sends what the program announced just before it exited. */
static void __attribute__((destructor)) stop_thread(void)
{
	if (!device.has_thread || device_is_calling())
		return;
	device_lock();
	stopping = true;
	device_unlock();
	pthread_join(thread, NULL);
	device.has_thread = false;
}
