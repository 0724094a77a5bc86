/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdbool.h>
#include <stdlib.h>

#include <rte_common.h>

#include "device/destroy.h"

#define TRIES 3

/* EIO comes from a removed device, whose objects the kernel has already destroyed. */
static bool
is_gone(int result)
{
	return result == 0 || abs(result) == EIO;
}

void
verbs_destroy_ah(struct ibv_ah **ah)
{
	for (int i = 0; i < TRIES && *ah != NULL; i++) {
		if (is_gone(ibv_destroy_ah(*ah)))
			*ah = NULL;
	}
}

void
verbs_destroy_channel(struct ibv_comp_channel **channel)
{
	for (int i = 0; i < TRIES && *channel != NULL; i++) {
		if (is_gone(ibv_destroy_comp_channel(*channel)))
			*channel = NULL;
	}
}

void
verbs_destroy_cq(struct ibv_cq **cq)
{
	for (int i = 0; i < TRIES && *cq != NULL; i++) {
		if (is_gone(ibv_destroy_cq(*cq)))
			*cq = NULL;
	}
}

int
verbs_destroy(verbs_destructor *destroy, void *object)
{
	int result = 0;

	for (int i = 0; i < TRIES && object != NULL; i++) {
		result = destroy(object);
		if (is_gone(result))
			return 0;
	}
	return -abs(result);
}

static int
destroy_flow(void *flow)
{
	return ibv_destroy_flow(flow);
}

int
verbs_destroy_flow(struct ibv_flow **flow)
{
	const int ret = verbs_destroy(destroy_flow, *flow);

	if (ret == 0)
		*flow = NULL;
	return ret;
}

void
verbs_destroy_ind_table(struct ibv_rwq_ind_table **table)
{
	for (int i = 0; i < TRIES && *table != NULL; i++) {
		if (is_gone(ibv_destroy_rwq_ind_table(*table)))
			*table = NULL;
	}
}

void
verbs_destroy_mr(struct ibv_mr **mr)
{
	for (int i = 0; i < TRIES && *mr != NULL; i++) {
		if (is_gone(ibv_dereg_mr(*mr)))
			*mr = NULL;
	}
}

void
verbs_destroy_pd(struct ibv_pd **pd)
{
	for (int i = 0; i < TRIES && *pd != NULL; i++) {
		if (is_gone(ibv_dealloc_pd(*pd)))
			*pd = NULL;
	}
}

void
verbs_destroy_qp(struct ibv_qp **qp)
{
	for (int i = 0; i < TRIES && *qp != NULL; i++) {
		if (is_gone(ibv_destroy_qp(*qp)))
			*qp = NULL;
	}
}

void
verbs_destroy_srq(struct ibv_srq **srq)
{
	for (int i = 0; i < TRIES && *srq != NULL; i++) {
		if (is_gone(ibv_destroy_srq(*srq)))
			*srq = NULL;
	}
}

void
verbs_destroy_wq(struct ibv_wq **wq)
{
	for (int i = 0; i < TRIES && *wq != NULL; i++) {
		if (is_gone(ibv_destroy_wq(*wq)))
			*wq = NULL;
	}
}

int
verbs_detach_from_group(struct ibv_qp *qp, const struct ibv_ah_attr *group)
{
	int result = 0;

	for (int i = 0; i < TRIES; i++) {
		result = ibv_detach_mcast(qp, &group->grh.dgid, group->dlid);
		if (is_gone(result))
			return 0;
	}
	return -abs(result);
}

/*
 * Without this, destroying objects fails once the device has been removed.
 * libibverbs reads it when it is first used, so a probe would be too late.
 */
RTE_INIT(verbs_allow_destroy_after_removal)
{
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
}

/*
 * Where the user or another library turns on libibverbs' protection against fork(), registering
 * hugepages fails without this. It does nothing otherwise.
 */
RTE_INIT(verbs_allow_hugepages_with_fork)
{
	setenv("RDMAV_HUGEPAGES_SAFE", "1", 0);
}
