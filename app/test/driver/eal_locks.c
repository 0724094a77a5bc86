/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The EAL is not instrumented, so TSan cannot see the spinlocks under which its thread starts and
 * ends a callback, and under which the driver withdraws one. This shows TSan a mutex in the same
 * places.
 */

#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <rte_alarm.h>
#include <rte_interrupts.h>

struct callback {
	SLIST_ENTRY(callback) entry;
	void (*function)(void *argument);
	void *argument;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SLIST_HEAD(, callback) callbacks;

static void
pass_lock(void)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

/* The EAL knows a callback by its argument, so a pair keeps its record for good. */
static struct callback *
record_of(void (*function)(void *), void *argument)
{
	struct callback *callback;

	pthread_mutex_lock(&lock);
	SLIST_FOREACH(callback, &callbacks, entry) {
		if (callback->function == function && callback->argument == argument)
			break;
	}
	if (callback == NULL) {
		callback = malloc(sizeof(*callback));
		if (callback == NULL)
			abort();
		*callback = (struct callback){.function = function, .argument = argument};
		SLIST_INSERT_HEAD(&callbacks, callback, entry);
	}
	pthread_mutex_unlock(&lock);
	return callback;
}

static void
run(void *record)
{
	const struct callback *callback = record;

	pass_lock();
	callback->function(callback->argument);
	pass_lock();
}

/* The linker sends the driver's calls here. */
__typeof__(rte_eal_alarm_set) __real_rte_eal_alarm_set, __wrap_rte_eal_alarm_set;
__typeof__(rte_eal_alarm_cancel) __real_rte_eal_alarm_cancel, __wrap_rte_eal_alarm_cancel;
__typeof__(rte_intr_callback_register) __real_rte_intr_callback_register,
	__wrap_rte_intr_callback_register;
__typeof__(rte_intr_callback_unregister_sync) __real_rte_intr_callback_unregister_sync,
	__wrap_rte_intr_callback_unregister_sync;
__typeof__(rte_intr_callback_unregister_pending) __real_rte_intr_callback_unregister_pending,
	__wrap_rte_intr_callback_unregister_pending;

int
__wrap_rte_eal_alarm_set(uint64_t us, rte_eal_alarm_callback cb, void *cb_arg)
{
	return __real_rte_eal_alarm_set(us, run, record_of(cb, cb_arg));
}

int
__wrap_rte_eal_alarm_cancel(rte_eal_alarm_callback cb_fn, void *cb_arg)
{
	const int ret = __real_rte_eal_alarm_cancel(run, record_of(cb_fn, cb_arg));

	pass_lock();
	return ret;
}

int
__wrap_rte_intr_callback_register(const struct rte_intr_handle *intr_handle,
				  rte_intr_callback_fn cb, void *cb_arg)
{
	return __real_rte_intr_callback_register(intr_handle, run, record_of(cb, cb_arg));
}

int
__wrap_rte_intr_callback_unregister_sync(const struct rte_intr_handle *intr_handle,
					 rte_intr_callback_fn cb, void *cb_arg)
{
	const int ret =
		__real_rte_intr_callback_unregister_sync(intr_handle, run, record_of(cb, cb_arg));

	pass_lock();
	return ret;
}

int
__wrap_rte_intr_callback_unregister_pending(const struct rte_intr_handle *intr_handle,
					    rte_intr_callback_fn cb_fn, void *cb_arg,
					    rte_intr_unregister_callback_fn ucb_fn)
{
	return __real_rte_intr_callback_unregister_pending(intr_handle, run,
							   record_of(cb_fn, cb_arg), ucb_fn);
}

/* The EAL's thread watches a descriptor under the same spinlock. This keeps that from TSan. */
int
epoll_ctl(int epfd, int op, int fd, struct epoll_event *event)
{
	return syscall(SYS_epoll_ctl, epfd, op, fd, event);
}
