/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/vxlan_ports.h"
#include "device/log.h"
#include "flow/features.h"

static int
create(void *owner, void *object)
{
	const rte_be16_t *port = verbs_cache_key(object);
	uint8_t command[PRM_HEADER_SIZE] = {0};
	struct verbs_devx *devx = owner;
	int ret;

	verbs_prm_set(command, PRM_VXLAN_PORT, rte_be_to_cpu_16(*port));
	ret = verbs_devx_create(devx->port, PRM_ADD_VXLAN_UDP_DPORT, command, sizeof(command),
				object);
	if (ret == 0)
		devx->vxlan_port_count++;
	return ret;
}

static void
destroy(void *owner, void *object)
{
	struct verbs_devx_object *port = object;
	struct verbs_devx *devx = owner;

	verbs_devx_discard(devx, &port->obj);
	devx->vxlan_port_count--;
}

static const struct verbs_cache_kind port_kind = {
	.size = sizeof(struct verbs_devx_object),
	.create = create,
	.destroy = destroy,
};

void
verbs_vxlan_ports_open(struct verbs_devx *devx)
{
	devx->vxlan_ports = (struct verbs_cache){.kind = &port_kind, .owner = devx};
}

static bool
needs_port(const struct verbs_flow_rule *rule)
{
	return (rule->features & VERBS_FEATURE_BIT(VERBS_FEATURE_VXLAN_PORTS)) != 0;
}

/* The kernel has taught it 4789, and takes a capability of 0 for 4 (mlx5/core/lib/vxlan.h). */
bool
verbs_vxlan_port_fits(const struct verbs_devx *devx, const struct verbs_flow_rule *rule)
{
	const uint32_t most = verbs_prm_get(devx->caps.firmware->ethernet, PRM_CAP_VXLAN_PORTS);
	const rte_be16_t *port = &rule->match.outer.value.dst_port;

	return !needs_port(rule) || devx->vxlan_port_count + 1 < (most != 0 ? most : 4) ||
	       verbs_cache_find(&devx->vxlan_ports, port, sizeof(*port)) != NULL;
}

int
verbs_vxlan_port_get(struct verbs_devx *devx, const struct verbs_flow_rule *rule,
		     struct verbs_devx_object **port)
{
	const rte_be16_t *number = &rule->match.outer.value.dst_port;

	*port = NULL;
	if (!needs_port(rule))
		return 0;
	*port = verbs_cache_get(&devx->vxlan_ports, number, sizeof(*number));
	return *port != NULL ? 0 : verbs_errno();
}
