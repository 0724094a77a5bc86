/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>
#include <rte_per_lcore.h>

#include "device/log.h"
#include "flow/choice.h"
#include "flow/devx/abilities.h"
#include "flow/devx/engine.h"
#include "flow/root/root.h"
#include "flow/verbs/abilities.h"

struct hint {
	char text[512];
};

static RTE_DEFINE_PER_LCORE(struct hint, hint);

const char *
verbs_steering_hint(const struct verbs_port *port, const char *refusal)
{
	const char *obstacle = verbs_steering_of(port)->devx_obstacle;
	struct hint *hint = &RTE_PER_LCORE(hint);

	if (obstacle == NULL)
		(void)snprintf(hint->text, sizeof(hint->text), "%s; this works with steering=devx",
			       refusal);
	else
		(void)snprintf(hint->text, sizeof(hint->text), "%s; steering=devx has this, but %s",
			       refusal, obstacle);
	return hint->text;
}

/* Why steering=devx cannot be had, or NULL. `known` says whether the capabilities were read. */
static const char *
find_obstacle(const struct verbs_port *port, struct verbs_prm_caps *caps, bool *known)
{
	struct ibv_context *context = port->device->context;

	*known = false;
	if (!mlx5dv_is_supported(context->device))
		return "this device is no ConnectX";
	if (verbs_prm_query_caps(port, caps) != 0)
		return "the device offers no DevX; set UCTX_EN=1 with mlxconfig";
	*known = true;
	if (port->shared->caps.rss_types == 0)
		return "this device receives without RSS";
	/* The kernel adds the port to a verbs rule's match, but not to a matcher's. */
	if (port->shared->location.switchdev)
		return "the card is in switchdev mode, where its rules would take the "
		       "representors' frames too";
	return NULL;
}

/* Those of a card that has everything. */
static void
imagine_abilities(struct verbs_engine_abilities *abilities)
{
	for (size_t direction = 0; direction < VERBS_FLOW_DIRECTIONS; direction++) {
		abilities->elsewhere[direction] = (struct verbs_flow_abilities){
			.last_group = UINT32_MAX,
			.last_priority = UINT16_MAX,
			.max_rewrites = VERBS_MAX_REWRITES,
			.max_encap_header = VERBS_MAX_ENCAP_HEADER,
			.registers = UINT8_MAX,
		};
		abilities->in_group_0[direction] = abilities->elsewhere[direction];
		abilities->in_group_0[direction].last_priority = VERBS_FLOW_PRIORITIES - 1;
	}
	abilities->lifts = true;
}

static int
open_devx(struct verbs_port *port, struct ibv_qp *raw_qp, struct verbs_steering *steering,
	  const struct verbs_prm_caps *caps)
{
	const int ret = verbs_devx_open(port, raw_qp, caps, &steering->context);

	if (ret != 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "cannot set up steering through DevX (%s): %s; or use steering=verbs",
			    strerror(-ret), verbs_explain(ret));
		return ret;
	}
	steering->engine = &verbs_devx_engine;
	steering->abilities = steering->devx_abilities;
	port->shared->args.steering = VERBS_STEERING_DEVX;
	return 0;
}

static int
open_verbs(struct verbs_port *port, struct verbs_steering *steering, bool caps_are_known)
{
	steering->context = verbs_root_open(port, NULL);
	if (steering->context == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "allocate the port", -ENOMEM);
	steering->engine = &verbs_root_engine;
	verbs_ibv_find_abilities(port, caps_are_known ? &steering->devx_abilities : NULL,
				 &steering->abilities);
	port->shared->args.steering = VERBS_STEERING_VERBS;
	return 0;
}

int
verbs_steering_choose_engine(struct verbs_port *port, struct ibv_qp *raw_qp,
			     struct verbs_steering *steering)
{
	const uint32_t wanted = port->shared->args.steering;
	struct verbs_prm_caps caps;
	bool known;

	steering->devx_obstacle = find_obstacle(port, &caps, &known);
	if (known)
		verbs_devx_find_abilities(port, &caps, &steering->devx_abilities);
	else
		imagine_abilities(&steering->devx_abilities);

	if (wanted != VERBS_STEERING_VERBS && steering->devx_obstacle == NULL)
		return open_devx(port, raw_qp, steering, &caps);
	if (wanted == VERBS_STEERING_DEVX) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "steering=devx cannot be had: %s; leave it out, or use steering=verbs",
			    steering->devx_obstacle);
		return -ENOTSUP;
	}
	if (wanted == VERBS_AUTO)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_INFO, port->name,
			  "using steering=verbs, since %s", steering->devx_obstacle);
	return open_verbs(port, steering, known);
}

const char *
verbs_steering_obstacle_to_devx_rx(const struct verbs_port *port)
{
	const struct verbs_steering *steering = verbs_steering_of(port);

	if (steering->devx_obstacle != NULL)
		return steering->devx_obstacle;
	if (steering->engine != &verbs_devx_engine)
		return "it needs DevX queues, which steering=verbs cannot send to";
	if (!verbs_devx_has_tables(steering->context))
		return "it needs a flow table for multicast, and firmware refuses this program any";
	return NULL;
}
