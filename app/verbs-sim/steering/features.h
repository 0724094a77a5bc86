/* SPDX-License-Identifier: BSD-3-Clause */

/* What steering can do on one NIC, by its model, its settings and its kind of function. */

#ifndef SIM_STEERING_FEATURES_H
#define SIM_STEERING_FEATURES_H

#include "device/device.h"
#include "steering/match.h"

/* The PARSE_* that are on. */
uint32_t nic_parsers(const struct nic *nic);

/* Parses a frame as this NIC does. */
void nic_parse(const struct nic *nic, struct packet *packet, const uint8_t *frame, uint32_t length);

/* Refuses a mask with fields that the NIC cannot match. */
int nic_check_mask(const struct nic *nic, const union match *mask, struct message *why);

/* Keeps track of the parsers that rules use, and says once when no card has them together. */
void nic_note_parsers(struct nic *nic, const union match *mask, const union match *value);

/* Whether an entry may lead to a table whose level is not higher. */
bool nic_ignores_flow_level(const struct nic *nic);

#endif
