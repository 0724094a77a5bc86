/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/capabilities.h"
#include "device/limits.h"
#include "devx/bits.h"
#include "engine/wqe.h"

#define LOG_OBJECTS_MAX 16
#define LOG2(value) __builtin_ctzl(value)

#define REGISTER_READ 1
#define REGISTER_MTUTC 0x9055

enum page {
	PAGE_GENERAL = 0x0,
	PAGE_ETHERNET = 0x1,
	PAGE_ATOMIC = 0x3,
	PAGE_FLOW_TABLE = 0x7,
	PAGE_DEVICE_MEMORY = 0xf,
};

enum {
	INLINE_L2 = 0,
	INLINE_NOT_REQUIRED = 2,
};

static void
put(const struct mailbox *mailbox, uint32_t field, uint64_t value)
{
	bits_set(mailbox->out, WITHIN(0x80) + field, value);
}

/* The comments give the names that the fields have in cmd_hca_cap. */
static void
describe_device(const struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->nic;
	const struct model *model = settings_model(nic->settings);
	bool ethernet = !nic->settings->infiniband;
	bool compresses = nic_has(nic, CAP_COMPRESSION);

	put(mailbox, BITS(0x088, 8), LOG2(RING_ENTRIES_MAX)); /* log_max_qp_sz */
	put(mailbox, BITS(0x09b, 5), LOG_OBJECTS_MAX);	      /* log_max_qp */
	put(mailbox, BITS(0x0c8, 8), LOG2(CQ_ENTRIES_MAX));   /* log_max_cq_sz */
	put(mailbox, BITS(0x0d2, 1), 1);		      /* access_register_user */
	put(mailbox, BITS(0x0db, 5), LOG_OBJECTS_MAX);	      /* log_max_cq */
	put(mailbox, BITS(0x1a6, 1), 1);		      /* nic_flow_table */
	put(mailbox, BITS(0x1b6, 2), ethernet);		      /* port_type */
	put(mailbox, BITS(0x1b8, 8), 1);		      /* num_ports */
	put(mailbox, BITS(0x1fc, 4), 1);		      /* cqe_version */
	put(mailbox, BITS(0x21c, 1), ethernet);		      /* eth_net_offloads */
	put(mailbox, BITS(0x290, 16), WQE_BYTES_MAX);	      /* max_wqe_sz_sq */
	put(mailbox, BITS(0x2b0, 16), RECEIVE_WQE_BYTES_MAX); /* max_wqe_sz_rq */
	put(mailbox, BITS(0x32b, 5), LOG_OBJECTS_MAX);	      /* log_max_pd */
	put(mailbox, BITS(0x393, 5), TABLE_LOG_SIZE_MAX);     /* log_max_rqt_size */
	put(mailbox, BITS(0x3db, 5), LOG2(RING_ENTRIES_MAX)); /* log_max_wq_sz */
	put(mailbox, BITS(0x5bf, 1), compresses);	      /* cqe_compression */
	put(mailbox, BITS(0x5be, 1), compresses && model->compresses_wide_cqes); /* ..._128 */
	if (nic_has(nic, CAP_TIMESTAMP))
		put(mailbox, BITS(0x4e0, 32), model->clock_khz); /* device_frequency_khz */
}

/* As in per_protocol_networking_offload_caps. */
static void
describe_offloads(const struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->nic;
	const struct model *model = settings_model(nic->settings);

	put(mailbox, BITS(0x00, 1), nic_has(nic, CAP_CSUM));	   /* csum_cap */
	put(mailbox, BITS(0x01, 1), nic_has(nic, CAP_VLAN_STRIP)); /* vlan_cap */
	put(mailbox, BITS(0x07, 1), model->inserts_vlan);	   /* wqe_vlan_insert */
	put(mailbox, BITS(0x1a, 1), nic_has(nic, CAP_EMPW));	   /* enhanced_multi_pkt_... */
	put(mailbox, BITS(0x1e, 1), nic_has(nic, CAP_TUNNEL));	   /* tunnel_stateless_gre */
	put(mailbox, BITS(0x1f, 1), nic_has(nic, CAP_TUNNEL));	   /* tunnel_stateless_vxlan */
	/* wqe_inline_mode */
	put(mailbox, BITS(0x12, 2), model->inline_header != 0 ? INLINE_L2 : INLINE_NOT_REQUIRED);
	if (nic_has(nic, CAP_TSO))
		put(mailbox, BITS(0x0b, 5), LOG2(TSO_BYTES_MAX)); /* max_lso_cap */
	if (nic_has(nic, CAP_RSS))
		put(mailbox, BITS(0x14, 4), TABLE_LOG_SIZE_MAX); /* rss_ind_tbl_cap */
}

enum status
firmware_query_capabilities(struct mailbox *mailbox)
{
	/* The lowest bit chooses between the current values and the greatest, which are alike. */
	unsigned int page = bits_take(mailbox->in, COMMAND_MODIFIER) >> 1;
	enum status status = firmware_check_rest(mailbox);

	if (status != STATUS_OK)
		return status;
	switch (page) {
	case PAGE_GENERAL:
		describe_device(mailbox);
		return STATUS_OK;
	case PAGE_ETHERNET:
		describe_offloads(mailbox);
		return STATUS_OK;
	case PAGE_ATOMIC:
	case PAGE_FLOW_TABLE:
	case PAGE_DEVICE_MEMORY:
		/* Empty, but libmlx5 and net_mlx5 ask for them whatever the first page says. */
		return STATUS_OK;
	default:
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "page 0x%x is not simulated",
				       page);
	}
}

/* Zeros say that the clock runs free. Unless told so, net_mlx5 takes a 1 GHz clock for UTC. */
enum status
firmware_access_register(struct mailbox *mailbox)
{
	if (bits_take(mailbox->in, COMMAND_MODIFIER) != REGISTER_READ ||
	    bits_take(mailbox->in, BITS(0x50, 16)) != REGISTER_MTUTC)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "only reading MTUTC is simulated");
	return firmware_check_rest(mailbox);
}
