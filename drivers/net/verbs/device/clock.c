/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>
#include <sys/timex.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <rte_time.h>

#include "device/clock.h"
#include "device/log.h"
#include "device/netdev.h"
#include "device/port.h"
#include "device/sysfs.h"

/* See "Dynamic clocks" in clock_gettime(2). */
static clockid_t
clock_id_of(const struct verbs_port *port)
{
	return (clockid_t)(~(unsigned int)port->clock.fd << 3 | 3);
}

static bool
note_path(const char *path __rte_unused, const char *name, void *argument)
{
	struct verbs_clock *clock = argument;

	snprintf(clock->path, sizeof(clock->path), "/dev/%.16s", name);
	return true;
}

/*
 * Sysfs is for a port without its interface. It does not show a clock that a card's functions
 * share, and has that of a subfunction under the physical function (Linux's lib/clock.c).
 */
static bool
find_path(struct verbs_port *port)
{
	struct ethtool_ts_info info = {.cmd = ETHTOOL_GET_TS_INFO};
	struct verbs_clock *clock = &port->clock;
	struct verbs_physical_ports physical;

	verbs_port_list_physical(port, &physical);
	if (verbs_netdev_ethtool(physical.names[0], &info) != 0)
		return verbs_sysfs_walk(port->shared->location.sysfs, "/device/ptp", note_path,
					clock);
	snprintf(clock->path, sizeof(clock->path), "/dev/ptp%d", info.phc_index);
	return info.phc_index >= 0;
}

const char *
verbs_clock_open(struct verbs_port *port)
{
	struct verbs_clock *clock = &port->clock;

	if (clock->is_open)
		return NULL;
	if (!find_path(port))
		return "the kernel has no PTP device for the card";
	clock->fd = open(clock->path, O_RDWR | O_CLOEXEC);
	/* That is enough for reading the time. */
	if (clock->fd < 0)
		clock->fd = open(clock->path, O_RDONLY | O_CLOEXEC);
	if (clock->fd < 0)
		return "the card's /dev/ptpN, which `ethtool -T` names, is missing or not readable "
		       "by this user";
	clock->is_open = true;
	return NULL;
}

void
verbs_clock_close(struct verbs_port *port)
{
	if (port->clock.is_open)
		close(port->clock.fd);
	port->clock.is_open = false;
}

static int
read_ticks(const struct verbs_port *port, uint64_t *ticks)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
	const int error = ibv_query_rt_values_ex(port->device->context, &values);

	if (error != 0)
		return -error;
	*ticks = rte_timespec_to_ns(&values.raw_clock);
	return 0;
}

int
verbs_clock_read(const struct verbs_port *port, uint64_t *stamp)
{
	struct timespec now;

	/* Reading a failed card's register can spoil its recovery, and a removed one's gives 0. */
	if (verbs_port_removed(port))
		return -EIO;
	if (!port->shared->caps.real_time)
		return read_ticks(port, stamp);
	if (!port->clock.is_open)
		return -ENOTSUP;
	if (clock_gettime(clock_id_of(port), &now) != 0)
		return -errno;
	*stamp = rte_timespec_to_ns(&now);
	return 0;
}

int
verbs_clock_stamp_to_time(const struct verbs_port *port, uint64_t stamp, struct timespec *time)
{
	struct mlx5dv_clock_info kernel_clock;

	if (!port->shared->caps.real_time) {
		const int ret = mlx5dv_get_clock_info(port->device->context, &kernel_clock);

		if (ret != 0)
			return verbs_negative(ret);
		stamp = mlx5dv_ts_to_ns(&kernel_clock, stamp);
	}
	*time = rte_ns_to_timespec(stamp);
	return 0;
}

static int
refuse(const struct verbs_port *port, const char *verb)
{
	const int error = errno;
	const char *remedy = verbs_explain(error);

	if (error == EACCES || error == EPERM)
		remedy = "this user needs to be allowed to write to it";
	else if (error == ERANGE || error == EINVAL)
		remedy = "the value is beyond what the clock takes";
	verbs_error(VERBS_LOG_DEVICE, port->name, "cannot %s the clock %s (%s); %s", verb,
		    port->clock.path, strerror(error), remedy);
	return -error;
}

int
verbs_clock_get_time(const struct verbs_port *port, struct timespec *time)
{
	return clock_gettime(clock_id_of(port), time) == 0 ? 0 : refuse(port, "read");
}

int
verbs_clock_set_time(const struct verbs_port *port, const struct timespec *time)
{
	return clock_settime(clock_id_of(port), time) == 0 ? 0 : refuse(port, "set");
}

int
verbs_clock_step(const struct verbs_port *port, int64_t ns)
{
	const int64_t second = NS_PER_S;
	struct timex step = {
		.modes = ADJ_SETOFFSET | ADJ_NANO,
		.time = {.tv_sec = ns / second, .tv_usec = ns % second},
	};

	/* The kernel takes no negative fraction. */
	if (step.time.tv_usec < 0) {
		step.time.tv_sec--;
		step.time.tv_usec += second;
	}
	return clock_adjtime(clock_id_of(port), &step) >= 0 ? 0 : refuse(port, "step");
}

int
verbs_clock_set_frequency(const struct verbs_port *port, int64_t scaled_ppm)
{
	struct timex change = {.modes = ADJ_FREQUENCY, .freq = scaled_ppm};

	return clock_adjtime(clock_id_of(port), &change) >= 0 ? 0 : refuse(port, "tune");
}
