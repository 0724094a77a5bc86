/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_UTIL_H
#define VERBS_UTIL_H

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static inline void
verbs_unlock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the enclosing block is left. */
#define VERBS_LOCK(mutex)                                                                          \
	typeof(mutex) verbs_held __attribute__((cleanup(verbs_unlock), unused)) =                  \
		(pthread_mutex_lock(mutex), (mutex))

/* For a field that one thread writes while others read it. */
#define VERBS_READ(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define VERBS_WRITE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)

/*
 * Destroys a verbs object, if there is one, and clears the pointer once it is gone. EIO comes from
 * a removed device, whose objects the kernel has already destroyed. What the kernel keeps refusing
 * goes when the context is closed.
 */
#define VERBS_DESTROY(destroy, object, ...)                                                        \
	do {                                                                                       \
		for (int try = 0; (object) != NULL && try < 3; try++) {                            \
			int refusal = abs(destroy(object, ##__VA_ARGS__));                         \
			(object) = refusal == 0 || refusal == EIO ? NULL : (object);               \
		}                                                                                  \
	} while (0)

/* ethdev has an operation for each direction, and for on and off. This defines one as a call. */
#define VERBS_OP(type, name, call, ...)                                                            \
	static type name(struct rte_eth_dev *dev, ##__VA_ARGS__)                                   \
	{                                                                                          \
		return call;                                                                       \
	}

#endif
