/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_ether.h>

#include "checks.h"
#include "round_trip.h"
#include "selftest.h"
#include "tune.h"

/* If a setting changes nothing, all five of its runs beat five others once in 252 times. */
#define RUNS 5
/* Steady runs can also differ by less than is worth an argument. */
#define LEAST_DIFFERENCE 0.02

struct measure {
	const char *key;
	const char *title;
	double (*take)(uint16_t length);
	uint16_t length; /* with the FCS */
	double unit;
	bool less_is_better;
};

static const struct measure measures[] = {
	{
		.key = "mpps_64",
		.title = "Packet rate with 64-byte frames, in millions a second",
		.take = round_trip_rate,
		.length = 64,
		.unit = 1e6,
	},
	{
		.key = "mpps_256",
		.title = "Packet rate with 256-byte frames, in millions a second",
		.take = round_trip_rate,
		.length = 256,
		.unit = 1e6,
	},
	{
		.key = "round_trip_us",
		.title = "Round-trip time of a lone 64-byte frame, in microseconds",
		.take = round_trip_time,
		.length = 64,
		.unit = 1,
		.less_is_better = true,
	},
};

/* The others are compared with the first, which adds nothing to the command line. */
static const char *const settings[] = {
	"",
	"compress=0",
	"compress=basic",
	"compress=enhanced",
	"mprq=1",
	"empw=0",
	"tx_inline=128",
	"tx_inline=268",
	"end_padding=1",
	"uncached_doorbell=1",
	"blueflame=1",
	"mprq=1,compress=enhanced",
	"blueflame=1,tx_inline=128",
	"uncached_doorbell=1,tx_inline=128",
	"end_padding=1,tx_inline=268",
};

#define SETTINGS RTE_DIM(settings)
#define MEASURES RTE_DIM(measures)

static double figures[SETTINGS][MEASURES][RUNS];

/* What the next check is to measure. */
static struct {
	size_t setting;
	unsigned int run;
	bool simulated;
} next;

static void
measure_next(void)
{
	round_trip_open(next.setting != 0 ? settings[next.setting] : NULL, next.simulated);
	for (size_t i = 0; i < MEASURES; i++) {
		const struct measure *measure = &measures[i];

		figures[next.setting][i][next.run] =
			measure->take(measure->length - RTE_ETHER_CRC_LEN) / measure->unit;
	}
}

static bool
has_result(const json_t *entry, const char *result)
{
	return strcmp(text_of(entry, "result"), result) == 0;
}

/* The settings take turns, each on new ports, so that a drift of the host shows as noise. */
static void
measure_all(json_t *entries)
{
	static const struct check check = {.name = "tune", .run = measure_next};

	for (size_t i = 0; i < SETTINGS; i++)
		json_array_append_new(entries, json_pack("{ss}", "result", "not run"));
	for (next.run = 0; next.run < RUNS; next.run++) {
		fprintf(stderr, "[%u/%d] measuring each setting\n", next.run + 1, RUNS);
		for (next.setting = 0; next.setting < SETTINGS; next.setting++) {
			if (next.run != 0 &&
			    !has_result(json_array_get(entries, next.setting), "passed"))
				continue;
			json_array_set_new(entries, next.setting, selftest_run_check(&check));
			if (!has_result(json_array_get(entries, 0), "passed"))
				return;
		}
	}
}

/* Whether every run of `more` is above every run of `less`, and by enough. Both are sorted. */
static bool
is_clearly_more(const double *more, const double *less)
{
	return more[0] > less[RUNS - 1] && more[RUNS / 2] > less[RUNS / 2] * (1 + LEAST_DIFFERENCE);
}

static bool
beats(size_t one, size_t other, size_t measure)
{
	if (measures[measure].less_is_better)
		return is_clearly_more(figures[other][measure], figures[one][measure]);
	return is_clearly_more(figures[one][measure], figures[other][measure]);
}

static const char *
verdict_on(size_t setting, size_t measure)
{
	if (setting == 0)
		return "baseline";
	if (beats(setting, 0, measure))
		return "better";
	if (beats(0, setting, measure))
		return "worse";
	return "within the noise";
}

/* Gives each setting that was measured its figures, and returns the best. */
static size_t
judge(json_t *entries, size_t measure)
{
	size_t best = 0;

	for (size_t i = 0; i < SETTINGS; i++) {
		json_t *entry = json_array_get(entries, i);
		double *runs = figures[i][measure];
		json_t *list;
		double median;

		if (!has_result(entry, "passed"))
			continue;
		median = median_of(runs, RUNS);
		list = json_array();
		for (unsigned int run = 0; run < RUNS; run++)
			json_array_append_new(list, json_real(runs[run]));
		json_object_set_new(entry, measures[measure].key,
				    json_pack("{sf so ss}", "median", median, "runs", list,
					      "verdict", verdict_on(i, measure)));
		if (beats(i, 0, measure) &&
		    (median < figures[best][measure][RUNS / 2]) == measures[measure].less_is_better)
			best = i;
	}
	return best;
}

static void
name_the_best(json_t *report, json_t *entries)
{
	for (size_t i = 0; i < MEASURES; i++) {
		const char *best = settings[judge(entries, i)];

		json_object_set_new(json_object_get(report, "best"), measures[i].key,
				    json_pack("{ss so}", "measure", measures[i].title, "arguments",
					      text_new("%s%s%s", rig.device,
						       best[0] != '\0' ? "," : "", best)));
	}
}

json_t *
tune_run(const char *device, const char *peer)
{
	json_t *report = json_pack("{sb sn s[] s{}}", "ok", false, "warning", "settings", "best");
	json_t *entries = json_object_get(report, "settings");
	bool none_failed = true;

	if (!selftest_prepare(report, device, peer))
		return report;
	if (!rig.direct || !rig.ethernet) {
		json_object_set_new(report, "problem",
				    json_string("--tune is for rings=direct on link=eth, since no "
						"other port has these settings; leave it out"));
		return report;
	}
	next.simulated = text_of(json_object_get(report, "host"), "simulator")[0] != '\0';
	if (next.simulated)
		json_object_set_new(
			report, "warning",
			json_string("This is the simulator: the figures say nothing of a card."));
	measure_all(entries);
	for (size_t i = 0; i < SETTINGS; i++) {
		json_t *entry = json_array_get(entries, i);

		json_object_del(entry, "name");
		json_object_set_new(entry, "arguments", json_string(settings[i]));
		none_failed = none_failed && !has_result(entry, "failed");
	}
	if (!has_result(json_array_get(entries, 0), "passed"))
		return report;
	name_the_best(report, entries);
	json_object_set_new(report, "ok", json_boolean(none_failed));
	return report;
}
