/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Measures frames that the peer sends and the device sends back, so that a setting of the device
 * counts in both directions. One thread drives both ports. Whatever goes wrong ends the check.
 */

#ifndef CHECK_ROUND_TRIP_H
#define CHECK_ROUND_TRIP_H

#include <stdbool.h>
#include <stdint.h>

/* Opens the rig with these further arguments, or NULL. A simulated device gets short runs. */
void round_trip_open(const char *arguments, bool simulated);

/* Frames of this length that come back in a second, with several bursts under way. */
double round_trip_rate(uint16_t length);

/* The median time in microseconds that a lone frame takes. */
double round_trip_time(uint16_t length);

/* Sorts the values. */
double median_of(double *values, unsigned int count);

#endif
