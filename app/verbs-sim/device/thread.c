/* SPDX-License-Identifier: BSD-3-Clause */

/* The thread that plays the hardware. It polls, since a doorbell is a plain store. */

#include <signal.h>
#include <sys/prctl.h>

#include "device/device.h"

#define SPIN_NS (20 * NS_PER_US)
#define NAP_MIN_NS (20 * NS_PER_US)
#define NAP_MAX_NS NS_PER_MS

static pthread_t thread;
static bool running;
static bool stopping;

static void *
play(void *unused)
{
	uint64_t busy_at = 0;
	unsigned int wqes = 0;

	pthread_setname_np(pthread_self(), "verbs-sim");
	prctl(PR_SET_TIMERSLACK, 1);
	/* DPDK has by now pinned the thread that we inherit from to a core that it keeps busy. */
	sched_setaffinity(0, sizeof(device.board->cpus), &device.board->cpus);
	for (bool last = false; !last;) {
		uint64_t idle;

		device_lock();
		last = stopping;
		if (!device.stepped) {
			device_sync();
			if (device_run(&wqes) != 0)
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
device_start_thread(void)
{
	sigset_t all, old;
	int ret;

	if (running || stopping)
		return 0;
	sigfillset(&all);
	sigdelset(&all, SIGSEGV);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	ret = pthread_create(&thread, NULL, play, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	running = ret == 0;
	return -ret;
}

void
device_forget_thread(void)
{
	running = false;
}

/* The thread's last round sends what the program announced just before it exited. */
static void __attribute__((destructor)) stop_thread(void)
{
	if (!running || device_is_calling())
		return;
	device_lock();
	stopping = true;
	device_unlock();
	pthread_join(thread, NULL);
	running = false;
}
