/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device/events.h"
#include "device/subscription.h"

/* Where an event queue entry (struct mlx5_eqe) has its fields. */
enum {
	EQE_TYPE_AT = 1,
	EQE_FAILED_CQ_AT = 32,
	EQE_CQ_SYNDROME_AT = 43,
	EQE_QUEUE_TYPE_AT = 52,
	EQE_QUEUE_AT = 56,
	EQE_SIZE = 64,
};

#define CQ_SYNDROME_OVERRUN 1
#define QUEUE_TYPE_RQ 1
#define QUEUE_TYPE_SQ 2

struct subscription {
	LIST_ENTRY(subscription) link;
	const struct object *object;
	uint16_t event;
	uint64_t cookie;
	int eventfd;
	uint64_t posted_as; /* the channel's cookies_posted after its last one */
};

/* The list of is_legacy_obj_event_num(). */
bool
devx_event_exists(uint16_t event)
{
	static const uint8_t events[] = {0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x07, 0x10,
					 0x11, 0x12, 0x13, 0x14, 0x18, 0x1c, 0x1d};

	return event <= UINT8_MAX && memchr(events, event, sizeof(events)) != NULL;
}

int
subscription_add(struct channel *channel, struct object *object, uint16_t event, uint64_t cookie,
		 int eventfd)
{
	struct subscription *subscription = malloc(sizeof(*subscription));

	if (subscription == NULL)
		return -ENOMEM;
	*subscription = (struct subscription){
		.object = object, .event = event, .cookie = cookie, .eventfd = -1};
	if (eventfd != -1) {
		subscription->eventfd = fcntl(eventfd, F_DUPFD_CLOEXEC, 0);
		if (subscription->eventfd < 0) {
			free(subscription);
			return -EBADF;
		}
	}
	LIST_INSERT_HEAD(&channel->subscriptions, subscription, link);
	object->subscribed = true;
	return 0;
}

static bool
is_unread(const struct channel *channel, const struct subscription *subscription)
{
	int bytes = 0;

	if (channel_find(channel->object.context, channel->descriptor) == channel)
		ioctl(channel->descriptor, FIONREAD, &bytes);
	return channel->cookies_posted - subscription->posted_as <
	       bytes / sizeof(subscription->cookie);
}

/* Without their data, the events of one subscription merge until the program reads one. */
static bool
post_cookie(struct channel *channel, struct subscription *subscription)
{
	if (is_unread(channel, subscription))
		return true;
	if (!events_post(channel->writer, &subscription->cookie, sizeof(subscription->cookie)))
		return false;
	subscription->posted_as = ++channel->cookies_posted;
	return true;
}

static bool
post_data(const struct channel *channel, const struct subscription *subscription, uint32_t number)
{
	struct {
		uint64_t cookie;
		uint8_t eqe[EQE_SIZE];
	} event = {.cookie = subscription->cookie, .eqe[EQE_TYPE_AT] = subscription->event};

	if (subscription->event == EVENT_CQ_ERROR) {
		store_be32(event.eqe + EQE_FAILED_CQ_AT, number);
		event.eqe[EQE_CQ_SYNDROME_AT] = CQ_SYNDROME_OVERRUN;
	} else {
		store_be32(event.eqe + EQE_QUEUE_AT, number);
	}
	if (subscription->object->type == OBJECT_SQ)
		event.eqe[EQE_QUEUE_TYPE_AT] = QUEUE_TYPE_SQ;
	else if (subscription->object->type != OBJECT_DEVX_CQ)
		event.eqe[EQE_QUEUE_TYPE_AT] = QUEUE_TYPE_RQ;
	return events_post(channel->writer, &event, sizeof(event));
}

static bool
post(struct channel *channel, struct subscription *subscription, uint32_t number)
{
	if (subscription->eventfd >= 0)
		return eventfd_write(subscription->eventfd, 1) == 0;
	if (channel->kind == CHANNEL_DEVX_COOKIES)
		return post_cookie(channel, subscription);
	return post_data(channel, subscription, number);
}

bool
subscriptions_notify(const struct object *object, enum devx_event event, uint32_t number)
{
	struct subscription *subscription;
	struct object *candidate;
	bool posted = true;

	LIST_FOREACH(candidate, &object->context->objects_of_type[OBJECT_CHANNEL], type_link) {
		struct channel *channel = (struct channel *)candidate;

		LIST_FOREACH(subscription, &channel->subscriptions, link)
			if (subscription->object == object && subscription->event == event)
				posted = post(channel, subscription, number) && posted;
	}
	return posted;
}

/* With NULL, those of every object. */
static void
remove_subscriptions(struct channel *channel, const struct object *object)
{
	struct subscription *next;

	for (struct subscription *subscription = LIST_FIRST(&channel->subscriptions);
	     subscription != NULL; subscription = next) {
		next = LIST_NEXT(subscription, link);
		if (object != NULL && subscription->object != object)
			continue;
		LIST_REMOVE(subscription, link);
		if (subscription->eventfd >= 0)
			close(subscription->eventfd);
		free(subscription);
	}
}

void
subscriptions_end(const struct object *object)
{
	struct object *channel;

	LIST_FOREACH(channel, &object->context->objects_of_type[OBJECT_CHANNEL], type_link)
		remove_subscriptions((struct channel *)channel, object);
}

void
subscriptions_close(struct channel *channel)
{
	remove_subscriptions(channel, NULL);
}
