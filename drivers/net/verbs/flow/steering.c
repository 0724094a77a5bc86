/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_hypervisor.h>

#include "device/log.h"
#include "flow/choice.h"
#include "flow/filters.h"
#include "flow/flow.h"
#include "flow/indirect.h"
#include "flow/steering.h"
#include "flow/template/template.h"

int
verbs_steering_open(struct verbs_port *port, struct ibv_qp *raw_qp, struct verbs_steering *steering)
{
	const int ret = verbs_steering_choose_engine(port, raw_qp, steering);

	if (ret != 0)
		return ret;
	verbs_ageing_open(&steering->ageing, port);
	TAILQ_INIT(&steering->flows);
	TAILQ_INIT(&steering->filter_rules);
	steering->memberships = -1;
	return 0;
}

void
verbs_steering_close(struct verbs_port *port)
{
	struct verbs_steering *steering = verbs_steering_of(port);

	verbs_template_close(port);
	verbs_ageing_close(&steering->ageing);
	verbs_flow_destroy_all(port);
	verbs_indirect_destroy_all(port);
	steering->engine->close(steering->context);
}

int
verbs_steering_start(struct verbs_port *port)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	int ret;

	ret = verbs_queue_rules_check(port);
	if (ret != 0)
		return ret;

	/* rte_flow's rules first, or the filters would take their frames for a moment. */
	steering->started = true;
	ret = steering->engine->start(steering->context);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_FLOW, port->name, "install a flow rule", ret);
	verbs_ageing_start(&steering->ageing);
	return verbs_filters_apply(port, &steering->filters);
}

int
verbs_steering_stop(struct verbs_port *port)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	int counts_lost;
	int ret;

	steering->started = false;
	verbs_ageing_stop(&steering->ageing);
	verbs_filters_apply(port, &steering->filters);
	counts_lost = steering->engine->stop(steering->context);
	ret = steering->engine->clear(steering->context);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_FLOW, port->name, "remove the port's rules", ret);
	/* A removed device took its counters along. */
	if (counts_lost != 0 && counts_lost != -EIO)
		return verbs_cannot(VERBS_LOG_FLOW, port->name, "keep the counts of a flow rule",
				    counts_lost);
	return 0;
}

int
verbs_steering_redirect(struct verbs_port *port, const struct verbs_queue_obj *old)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	int ret = steering->engine->redirect(steering->context, old);

	if (ret != 0 && ret != -EINPROGRESS)
		return verbs_cannot(VERBS_LOG_FLOW, port->name, "steer to a new queue", ret);
	return ret;
}

int
verbs_steering_set_rss(struct verbs_port *port, const struct verbs_rss_desc *rss)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	const struct verbs_rss_desc old = steering->rss;
	int ret;

	steering->rss = *rss;
	ret = steering->engine->update_rss(steering->context, &steering->rss);
	if (ret != 0) {
		steering->rss = old;
		return verbs_cannot(VERBS_LOG_FLOW, port->name, "change RSS", ret);
	}
	return 0;
}

/* ESXi gives a virtual function only the VLANs that the guest's kernel has asked for. */
void
verbs_steering_note_vlan(const struct verbs_port *port)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	char interface[IF_NAMESIZE];

	if (steering->warned_of_vlans || !port->shared->location.virtual_function)
		return;
	steering->warned_of_vlans = true;
	if (rte_hypervisor_get() == RTE_HYPERVISOR_VMWARE)
		verbs_log(VERBS_LOG_FLOW, RTE_LOG_WARNING, port->name,
			  "under VMware a virtual function gets a VLAN's frames only if the kernel "
			  "has an interface for it; for each ID, run `ip link add link %s type "
			  "vlan id ID` as root",
			  verbs_port_interface(port, interface));
}

void
verbs_steering_note_meta(const struct verbs_port *port)
{
	struct verbs_steering *steering = verbs_steering_of(port);

	if (steering->warned_of_meta || !rte_flow_dynf_metadata_avail())
		return;
	steering->warned_of_meta = true;
	verbs_log(VERBS_LOG_FLOW, RTE_LOG_WARNING, port->name,
		  "meta passes only from one group to the next, and neither to nor from mbufs; to "
		  "tell the application of a frame, use mark");
}
