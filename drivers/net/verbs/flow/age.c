/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_alarm.h>
#include <rte_cycles.h>

#include "device/log.h"
#include "flow/age.h"

#define SWEEP_PERIOD_MS 1000
/* A long sweep holds the port's lock for this long, and then leaves it free for as long. */
#define TURN_MS 10

struct verbs_flow_age {
	TAILQ_ENTRY(verbs_flow_age) entry;
	struct verbs_ageing *ageing;
	const struct verbs_flow_counter *counter;
	void *context;
	uint64_t packets;
	uint64_t last_hit_ms;
	uint64_t sweep; /* the latest that it was a part of */
	uint32_t seconds;
	bool aged;
};

static void take_turn(void *argument);

static uint64_t
now_ms(void)
{
	return rte_get_timer_cycles() / (rte_get_timer_hz() / MS_PER_S);
}

static void
set_alarm(struct verbs_ageing *ageing, uint64_t delay_ms)
{
	if (ageing->alarm_is_set || !ageing->running || TAILQ_EMPTY(&ageing->watched))
		return;
	ageing->alarm_is_set = rte_eal_alarm_set(delay_ms * 1000, take_turn, ageing) == 0;
	if (!ageing->alarm_is_set)
		verbs_error(VERBS_LOG_FLOW, ageing->port->name,
			    "no memory for the timer that ages rules; none ages until another "
			    "with an age action is created");
}

static void
append_to_watched(struct verbs_flow_age *age)
{
	age->sweep = age->ageing->sweep;
	TAILQ_INSERT_TAIL(&age->ageing->watched, age, entry);
}

static void
unlist(struct verbs_flow_age *age)
{
	struct verbs_ageing *ageing = age->ageing;

	if (age->aged) {
		TAILQ_REMOVE(&ageing->aged, age, entry);
		ageing->aged_count--;
	} else {
		TAILQ_REMOVE(&ageing->watched, age, entry);
	}
	age->aged = false;
}

/* A counter that cannot be read may have been hit, and so does not age. */
static bool
has_expired(struct verbs_flow_age *age)
{
	struct verbs_flow_counts counts;

	if (verbs_flow_counter_read(age->counter, age->ageing->sweep, &counts) != 0)
		return false;
	if (counts.packets != age->packets) {
		age->packets = counts.packets;
		age->last_hit_ms = now_ms();
	}
	return now_ms() - age->last_hit_ms >= (uint64_t)age->seconds * MS_PER_S;
}

static void
check(struct verbs_flow_age *age)
{
	struct verbs_ageing *ageing = age->ageing;

	unlist(age);
	if (!has_expired(age)) {
		append_to_watched(age);
		return;
	}
	age->aged = true;
	TAILQ_INSERT_TAIL(&ageing->aged, age, entry);
	ageing->aged_count++;
	if (!ageing->reported)
		verbs_port_raise(ageing->port, RTE_ETH_EVENT_FLOW_AGED);
	ageing->reported = true;
}

static bool
sweep_is_done(const struct verbs_ageing *ageing)
{
	return TAILQ_EMPTY(&ageing->watched) ||
	       TAILQ_FIRST(&ageing->watched)->sweep == ageing->sweep;
}

static void
take_turn(void *argument)
{
	struct verbs_ageing *ageing = argument;
	uint64_t end;

	pthread_mutex_lock(&ageing->port->lock);
	end = now_ms() + TURN_MS;
	ageing->alarm_is_set = false;
	if (sweep_is_done(ageing))
		ageing->sweep++;
	while (ageing->running && !sweep_is_done(ageing) && now_ms() <= end)
		check(TAILQ_FIRST(&ageing->watched));
	set_alarm(ageing, sweep_is_done(ageing) ? SWEEP_PERIOD_MS : TURN_MS);
	pthread_mutex_unlock(&ageing->port->lock);
}

void
verbs_ageing_open(struct verbs_ageing *ageing, struct verbs_port *port)
{
	ageing->port = port;
	TAILQ_INIT(&ageing->watched);
	TAILQ_INIT(&ageing->aged);
}

/* The port has stopped, so a turn that is under way sets no new alarm. This waits for it. */
void
verbs_ageing_close(struct verbs_ageing *ageing)
{
	rte_eal_alarm_cancel(take_turn, ageing);
}

void
verbs_ageing_start(struct verbs_ageing *ageing)
{
	const uint64_t now = now_ms();
	struct verbs_flow_age *age;

	TAILQ_FOREACH(age, &ageing->watched, entry)
		age->last_hit_ms = now;
	ageing->running = true;
	set_alarm(ageing, SWEEP_PERIOD_MS);
}

void
verbs_ageing_stop(struct verbs_ageing *ageing)
{
	ageing->running = false;
}

int
verbs_ageing_list(struct verbs_ageing *ageing, void **contexts, uint32_t room)
{
	const struct verbs_flow_age *age;
	uint32_t count = 0;

	ageing->reported = false;
	if (room == 0)
		return (int)ageing->aged_count;
	TAILQ_FOREACH(age, &ageing->aged, entry) {
		if (count == room)
			break;
		contexts[count++] = age->context;
	}
	return (int)count;
}

int
verbs_age_watch(struct verbs_ageing *ageing, struct verbs_flow_counter *counter, uint32_t seconds,
		void *context)
{
	struct verbs_flow_age *age = calloc(1, sizeof(*age));

	if (age == NULL)
		return -ENOMEM;
	age->ageing = ageing;
	age->counter = counter;
	age->context = context;
	age->seconds = seconds;
	age->last_hit_ms = now_ms();
	append_to_watched(age);
	counter->age = age;
	set_alarm(ageing, SWEEP_PERIOD_MS);
	return 0;
}

void
verbs_age_unwatch(struct verbs_flow_age *age)
{
	unlist(age);
	free(age);
}

void
verbs_age_query(const struct verbs_flow_age *age, struct rte_flow_query_age *result)
{
	result->aged = age->aged;
	result->sec_since_last_hit_valid = !age->aged;
	result->sec_since_last_hit = age->aged ? 0 : (now_ms() - age->last_hit_ms) / MS_PER_S;
}

/* It is watched again in any case; if its time is still up, the next sweep finds that. */
void
verbs_age_update(struct verbs_flow_age *age, const struct rte_flow_update_age *update)
{
	if (update->timeout_valid)
		age->seconds = update->timeout;
	if (update->touch)
		age->last_hit_ms = now_ms();
	unlist(age);
	append_to_watched(age);
	set_alarm(age->ageing, SWEEP_PERIOD_MS);
}
