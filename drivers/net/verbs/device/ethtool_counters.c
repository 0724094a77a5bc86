/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/ethtool.h>

#include "device/ethtool_counters.h"
#include "device/netdev.h"

/*
 * The list changes with the interface's channels, at any time, and many kernels then write the new
 * list whatever room there is. This covers 256 more channels.
 */
#define SPARE_COUNTERS 32768

static void
visit_each(const struct ethtool_gstrings *names, const struct ethtool_stats *values,
	   verbs_counter_visitor *visit, void *argument)
{
	char name[ETH_GSTRING_LEN + 1] = "";

	for (size_t i = 0; i < names->len; i++) {
		memcpy(name, &names->data[i * ETH_GSTRING_LEN], ETH_GSTRING_LEN);
		visit(name, values->data[i], argument);
	}
}

static int
fetch(const char *interface, uint32_t count, struct ethtool_gstrings *names,
      struct ethtool_stats *values)
{
	int ret;

	if (names == NULL || values == NULL)
		return -ENOMEM;
	*names = (struct ethtool_gstrings){
		.cmd = ETHTOOL_GSTRINGS,
		.string_set = ETH_SS_STATS,
		.len = count,
	};
	*values = (struct ethtool_stats){.cmd = ETHTOOL_GSTATS, .n_stats = count};
	ret = verbs_netdev_ethtool(interface, names);
	if (ret != 0)
		return ret;
	ret = verbs_netdev_ethtool(interface, values);
	if (ret != 0)
		return ret;
	return names->len == count && values->n_stats == count ? 0 : -EAGAIN;
}

int
verbs_ethtool_visit_counters(const char *interface, verbs_counter_visitor *visit, void *argument)
{
	struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;
	size_t room;
	int ret;

	ret = verbs_netdev_ethtool(interface, &info);
	if (ret != 0 || info.n_stats == 0)
		return ret;
	room = (size_t)info.n_stats + SPARE_COUNTERS;
	names = malloc(sizeof(*names) + room * ETH_GSTRING_LEN);
	values = malloc(sizeof(*values) + room * sizeof(values->data[0]));
	ret = fetch(interface, info.n_stats, names, values);
	if (ret == 0)
		visit_each(names, values, visit, argument);
	free(names);
	free(values);
	return ret;
}
