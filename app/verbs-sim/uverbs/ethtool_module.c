/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdio.h>

#include <linux/ethtool.h>

#include "uverbs/ethtool_module.h"

#define EEPROM_SIZE ETH_MODULE_SFF_8636_MAX_LEN
#define TEXT_SIZE 16

/* Places in the memory map of SFF-8636. */
enum {
	AT_IDENTIFIER = 0,
	AT_REVISION = 1,
	AT_BASE_FIELDS = 128, /* which start with the identifier again */
	AT_CONNECTOR = 130,
	AT_COMPLIANCE = 131,
	AT_METRES = 146,
	AT_TECHNOLOGY = 147,
	AT_VENDOR = 148,
	AT_PART = 168,
	AT_BASE_CHECKSUM = 191,
	AT_EXTENDED_FIELDS = 192, /* which start with the extended compliance */
	AT_SERIAL = 196,
	AT_EXTENDED_CHECKSUM = 223,
};

/* Values from SFF-8024 and SFF-8636. */
enum {
	QSFP28 = 0x11,
	REVISION_2_7 = 0x07,
	NO_SEPARABLE_CONNECTOR = 0x23,
	SEE_EXTENDED_COMPLIANCE = 0x80,
	UNEQUALIZED_COPPER = 0xa0,
	BASE_CR4_100G = 0x0b,
};

static void
write_text(uint8_t *field, const char *text)
{
	memset(field, ' ', TEXT_SIZE);
	memcpy(field, text, strnlen(text, TEXT_SIZE));
}

static void
write_checksum(uint8_t *eeprom, unsigned int first, unsigned int at)
{
	for (unsigned int i = first; i < at; i++)
		eeprom[at] += eeprom[i];
}

static void
write_eeprom(const struct ethtool_target *target, uint8_t eeprom[EEPROM_SIZE])
{
	char serial[32];

	(void)snprintf(serial, sizeof(serial), "SIM%03u%u", target->nic->card->index,
		       target->member);
	memset(eeprom, 0, EEPROM_SIZE);
	eeprom[AT_IDENTIFIER] = QSFP28;
	eeprom[AT_REVISION] = REVISION_2_7;
	eeprom[AT_BASE_FIELDS] = QSFP28;
	eeprom[AT_CONNECTOR] = NO_SEPARABLE_CONNECTOR;
	eeprom[AT_COMPLIANCE] = SEE_EXTENDED_COMPLIANCE;
	eeprom[AT_METRES] = 1;
	eeprom[AT_TECHNOLOGY] = UNEQUALIZED_COPPER;
	eeprom[AT_EXTENDED_FIELDS] = BASE_CR4_100G;
	write_text(&eeprom[AT_VENDOR], "verbs-sim");
	write_text(&eeprom[AT_PART], "QSFP28-DAC-1M");
	write_text(&eeprom[AT_SERIAL], serial);
	write_checksum(eeprom, AT_BASE_FIELDS, AT_BASE_CHECKSUM);
	write_checksum(eeprom, AT_EXTENDED_FIELDS, AT_EXTENDED_CHECKSUM);
}

/* The kernel makes EIO of whatever keeps it from reading the first two bytes. */
static bool
can_read(const struct ethtool_target *target)
{
	const struct card *card = target->nic->card;

	return !card->faults.link_cut && !spec_is_behind_switch(&card->spec);
}

int
ethtool_module_get_info(const struct ethtool_target *target, void *data)
{
	struct ethtool_modinfo *info = data;

	if (!can_read(target))
		return -EIO;
	info->type = ETH_MODULE_SFF_8636;
	info->eeprom_len = EEPROM_SIZE;
	return 0;
}

int
ethtool_module_read(const struct ethtool_target *target, void *data)
{
	struct ethtool_eeprom *request = data;
	uint8_t eeprom[EEPROM_SIZE];

	if (!can_read(target))
		return -EIO;
	if (request->len == 0 || (uint64_t)request->offset + request->len > EEPROM_SIZE)
		return -EINVAL;
	write_eeprom(target, eeprom);
	memcpy(request->data, eeprom + request->offset, request->len);
	return 0;
}
