/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_UTIL_H
#define VERBS_UTIL_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

static inline pthread_mutex_t *
verbs_scope_enter(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void
verbs_scope_leave(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the enclosing block is left. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration */
#define VERBS_LOCK(mutex)                                                                          \
	pthread_mutex_t *verbs_held __attribute__((cleanup(verbs_scope_leave), unused)) =          \
		verbs_scope_enter(mutex)
/* NOLINTEND(bugprone-macro-parentheses) */

#define VERBS_DESTROY_TRIES 3

/* EIO comes from a removed device, whose objects the kernel has already destroyed. */
static inline bool
verbs_is_gone(int result)
{
	return result == 0 || result == EIO || result == -EIO;
}

/*
 * Destroys a verbs object, if there is one, and clears the pointer once it is gone.
 * What the kernel keeps refusing goes when the context is closed.
 */
#define VERBS_DESTROY(destroy, object)                                                             \
	do {                                                                                       \
		for (int try = 0; (object) != NULL && try < VERBS_DESTROY_TRIES; try++) {          \
			if (verbs_is_gone(destroy(object)))                                        \
				(object) = NULL;                                                   \
		}                                                                                  \
	} while (0)

#endif
