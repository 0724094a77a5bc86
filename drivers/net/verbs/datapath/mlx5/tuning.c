/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/tuning.h"
#include "device/log.h"

/* net_mlx5's defaults, from its mlx5_prm.h. With so many queues it expects PCIe to be the limit. */
#define INLINE_FROM_QUEUES 8
#define INLINE_FROM_QUEUES_ON_BLUEFIELD 16
#define EMPW_INLINE_LENGTH 268
#define SEND_INLINE_LENGTH 290

#define FIRST_BLUEFIELD 0xa2d2 /* its PCI device ID */

static int
refuse(const struct verbs_port *port, const char *key, const char *obstacle)
{
	verbs_error(VERBS_LOG_DEVICE, port->name, "%s=1 is not possible, since %s; leave it out",
		    key, obstacle);
	return -ENOTSUP;
}

/* A thread domain is little more than such a register. */
static int
try_blueflame_register(const struct verbs_port *port)
{
	struct ibv_td_init_attr attr = {0};
	struct ibv_td *td = ibv_alloc_td(port->device->context, &attr);

	if (td != NULL) {
		ibv_dealloc_td(td);
		return 0;
	}
	if (errno == EOPNOTSUPP || errno == EPERM)
		return refuse(port, "blueflame", "the host has no write-combining for the device");
	return verbs_cannot(VERBS_LOG_DEVICE, port->name, "allocate a BlueFlame register",
			    verbs_errno());
}

int
verbs_mlx5_settle_tuning(struct verbs_port *port)
{
	const struct verbs_args *args = &port->shared->args;
	struct verbs_caps *caps = &port->shared->caps;
	const bool pads =
		(port->device->attr.device_cap_flags_ex & IBV_DEVICE_PCI_WRITE_END_PADDING) != 0;

	caps->tx_inline = args->tx_inline != VERBS_AUTO ? args->tx_inline : 0;
	caps->blueflame = args->blueflame == 1;
	if (args->end_padding == 1 && !pads)
		return refuse(port, "end_padding", "the device does not pad received frames");
	caps->end_padding = args->end_padding != 0 && verbs_port_has(port, "end padding", pads);
	if (!caps->blueflame)
		return 0;
	if (args->uncached_doorbell == 1)
		return refuse(port, "blueflame", "uncached_doorbell=1 rules out write-combining");
	return try_blueflame_register(port);
}

static bool
runs_on_first_bluefield(const struct verbs_port *port __rte_unused)
{
#ifdef RTE_ARCH_ARM64
	return port->device->attr.orig_attr.vendor_part_id == FIRST_BLUEFIELD;
#else
	return false;
#endif
}

void
verbs_mlx5_choose_inlining(struct verbs_port *port)
{
	const struct verbs_args *args = &port->shared->args;
	struct verbs_caps *caps = &port->shared->caps;
	uint16_t from_queues = INLINE_FROM_QUEUES;

	if (args->tx_inline != VERBS_AUTO)
		return;
	if (runs_on_first_bluefield(port))
		from_queues = INLINE_FROM_QUEUES_ON_BLUEFIELD;
	if (port->dev->data->nb_tx_queues < verbs_given_or(args->inline_from_queues, from_queues))
		caps->tx_inline = 0;
	else if (caps->empw)
		caps->tx_inline = verbs_given_or(args->inline_in_empw, EMPW_INLINE_LENGTH);
	else
		caps->tx_inline = verbs_given_or(args->inline_in_send, SEND_INLINE_LENGTH);
}
