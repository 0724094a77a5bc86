/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>

#include <libmnl/libmnl.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_netlink.h>

#include "common/address.h"
#include "uverbs/nldev.h"
#include "uverbs/query.h"

#define NLDEV(command) RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, (command))
#define LINK_LOCAL_PREFIX UINT64_C(0xfe80000000000000)
#define REPLY_SIZE 512

/* One request, and the reply that is being written. */
struct exchange {
	int fd;
	struct sockaddr_nl client;
	const struct nlmsghdr *request;
	bool dump;
	const struct nlattr *device_index, *port_index, *node_type;
	char reply[REPLY_SIZE] __attribute__((aligned(NLMSG_ALIGNTO)));
};

bool
nldev_is_present(void)
{
	FOR_EACH_NIC(nic)
		if (nic->card->spec.uverbs)
			return true;
	return false;
}

static struct nlmsghdr *
begin_reply(struct exchange *exchange, uint16_t type)
{
	struct nlmsghdr *reply;

	memset(exchange->reply, 0, sizeof(exchange->reply));
	reply = mnl_nlmsg_put_header(exchange->reply);
	reply->nlmsg_type = type;
	reply->nlmsg_flags = exchange->dump && type != NLMSG_ERROR ? NLM_F_MULTI : 0;
	reply->nlmsg_seq = exchange->request->nlmsg_seq;
	reply->nlmsg_pid = exchange->client.nl_pid;
	return reply;
}

/* Like the kernel, this drops what a full socket cannot take. */
static void
send_reply(const struct exchange *exchange, const struct nlmsghdr *reply)
{
	sendto(exchange->fd, reply, reply->nlmsg_len, MSG_DONTWAIT,
	       (const struct sockaddr *)&exchange->client, sizeof(exchange->client));
}

static bool
is_registered(const struct nic *nic)
{
	return nic->card->spec.other_driver[0] == '\0' && !nic->card->faults.unplugged;
}

/* The kernel counts on (core/device.c), so a device that comes back has a new index. */
static uint32_t
device_index(const struct card *card)
{
	return card->index + card->faults.removals * device.nic_count;
}

static const struct nic *
named_nic(const struct exchange *exchange)
{
	uint32_t index;

	if (exchange->device_index == NULL)
		return NULL;
	index = mnl_attr_get_u32(exchange->device_index);
	FOR_EACH_NIC(nic)
		if (is_registered(nic) && device_index(nic->card) == index)
			return nic;
	return NULL;
}

/* For a device as a whole, `port` is the number of its last one. */
static void
put_names(struct nlmsghdr *reply, const struct card *card, uint32_t port)
{
	mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_DEV_INDEX, device_index(card));
	mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_DEV_NAME, card->spec.name);
	mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_PORT_INDEX, port);
}

static void
send_device(struct exchange *exchange, const struct nic *nic)
{
	struct nlmsghdr *reply = begin_reply(exchange, NLDEV(RDMA_NLDEV_CMD_GET));
	const uint16_t *firmware = settings_model(nic->settings)->firmware;
	const struct card *card = nic->card;
	char version[32];

	(void)snprintf(version, sizeof(version), "%u.%u.%04u", firmware[0], firmware[1],
		       firmware[2]);
	put_names(reply, card, card_port_count(card));
	mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_FW_VERSION, version);
	mnl_attr_put_u64(reply, RDMA_NLDEV_ATTR_NODE_GUID, load_be64(card->guid));
	mnl_attr_put_u64(reply, RDMA_NLDEV_ATTR_SYS_IMAGE_GUID, load_be64(card->image_guid));
	mnl_attr_put_u8(reply, RDMA_NLDEV_ATTR_DEV_NODE_TYPE, IBV_NODE_CA);
	if (!card_is_switchdev(card))
		mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_DEV_PROTOCOL,
				  nic->settings->infiniband ? "ib" : "roce");
	send_reply(exchange, reply);
}

static int
get_devices(struct exchange *exchange)
{
	const struct nic *named = named_nic(exchange);

	if (!exchange->dump && named == NULL)
		return -EINVAL;
	FOR_EACH_NIC(nic)
		if (exchange->dump ? is_registered(nic) : nic == named)
			send_device(exchange, nic);
	return 0;
}

static void
send_port(struct exchange *exchange, const struct nic *nic, uint32_t port)
{
	/* The kernel gives a single port the type of a device. */
	struct nlmsghdr *reply = begin_reply(
		exchange, NLDEV(exchange->dump ? RDMA_NLDEV_CMD_PORT_GET : RDMA_NLDEV_CMD_GET));
	const bool up = nic_port_is_up(nic, port);
	char name[IF_NAMESIZE];

	put_names(reply, nic->card, port);
	if (nic->settings->infiniband) {
		mnl_attr_put_u64(reply, RDMA_NLDEV_ATTR_SUBNET_PREFIX, LINK_LOCAL_PREFIX);
		mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_LID, card_lid(nic->card));
		mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_SM_LID, 1);
		mnl_attr_put_u8(reply, RDMA_NLDEV_ATTR_LMC, 0);
	}
	mnl_attr_put_u8(reply, RDMA_NLDEV_ATTR_PORT_STATE, up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN);
	mnl_attr_put_u8(reply, RDMA_NLDEV_ATTR_PORT_PHYS_STATE,
			up ? PHYSICAL_LINK_UP : PHYSICAL_DISABLED);
	/* An interface of another network namespace is left out. */
	if (card_port_interface(nic->card, port, name) && if_nametoindex(name) != 0) {
		mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_NDEV_INDEX, if_nametoindex(name));
		mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_NDEV_NAME, name);
	}
	send_reply(exchange, reply);
}

static int
get_ports(struct exchange *exchange)
{
	const struct nic *nic = named_nic(exchange);

	if (nic == NULL)
		return -EINVAL;
	device_sync();
	if (exchange->dump) {
		for (uint32_t port = 1; card_has_port(nic->card, port); port++)
			send_port(exchange, nic, port);
		return 0;
	}
	if (exchange->port_index == NULL ||
	    !card_has_port(nic->card, mnl_attr_get_u32(exchange->port_index)))
		return -EINVAL;
	send_port(exchange, nic, mnl_attr_get_u32(exchange->port_index));
	return 0;
}

/* librdmacm, which is told of no node here, then looks for its own in sysfs. */
static int
get_node(struct exchange *exchange)
{
	const struct nic *nic = named_nic(exchange);
	struct nlmsghdr *reply;
	char name[16];

	if (exchange->dump || exchange->node_type == NULL || exchange->port_index != NULL ||
	    (exchange->device_index != NULL && nic == NULL))
		return -EINVAL;
	if (nic == NULL || !nic->card->spec.uverbs ||
	    strcmp(mnl_attr_get_str(exchange->node_type), "uverbs") != 0)
		return -ENOENT;
	reply = begin_reply(exchange, NLDEV(RDMA_NLDEV_CMD_GET_CHARDEV));
	/* The others have a modalias, by which libibverbs finds their provider without this. */
	if (nic->card->spec.subfunction != 0)
		mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID, RDMA_DRIVER_MLX5);
	(void)snprintf(name, sizeof(name), "uverbs%u", (uint8_t)nic->card->index);
	mnl_attr_put_u64(reply, RDMA_NLDEV_ATTR_CHARDEV,
			 makedev(UVERBS_MAJOR, UVERBS_FIRST_MINOR + nic->card->index));
	mnl_attr_put_u64(reply, RDMA_NLDEV_ATTR_CHARDEV_ABI, MLX5_IB_UVERBS_ABI_VERSION);
	mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_CHARDEV_NAME, name);
	send_reply(exchange, reply);
	return 0;
}

static int
take_attribute(const struct nlattr *attribute, void *argument)
{
	struct exchange *exchange = argument;
	enum mnl_attr_data_type kind = MNL_TYPE_U32;

	switch (mnl_attr_get_type(attribute)) {
	case RDMA_NLDEV_ATTR_DEV_INDEX:
		exchange->device_index = attribute;
		break;
	case RDMA_NLDEV_ATTR_PORT_INDEX:
		exchange->port_index = attribute;
		break;
	case RDMA_NLDEV_ATTR_CHARDEV_TYPE:
		exchange->node_type = attribute;
		kind = MNL_TYPE_NUL_STRING;
		break;
	default:
		return MNL_CB_OK;
	}
	return mnl_attr_validate(attribute, kind) == 0 ? MNL_CB_OK : MNL_CB_ERROR;
}

/* A command that is not simulated fails as on a kernel that does not have it yet. */
static int
execute(struct exchange *exchange)
{
	if (mnl_attr_parse(exchange->request, 0, take_attribute, exchange) == MNL_CB_ERROR)
		return -EINVAL;
	switch (exchange->request->nlmsg_type) {
	case NLDEV(RDMA_NLDEV_CMD_GET):
		return get_devices(exchange);
	case NLDEV(RDMA_NLDEV_CMD_PORT_GET):
		return get_ports(exchange);
	case NLDEV(RDMA_NLDEV_CMD_GET_CHARDEV):
		return get_node(exchange);
	default:
		return -EINVAL;
	}
}

/* A dump ends with its own mark, and gets no acknowledgement. */
static void
conclude(struct exchange *exchange, int error)
{
	struct nlmsghdr *reply;
	struct nlmsgerr *verdict;

	if (error == 0 && exchange->dump) {
		reply = begin_reply(exchange, NLMSG_DONE);
		mnl_nlmsg_put_extra_header(reply, sizeof(error));
		send_reply(exchange, reply);
	} else if (error != 0 || (exchange->request->nlmsg_flags & NLM_F_ACK) != 0) {
		reply = begin_reply(exchange, NLMSG_ERROR);
		verdict = mnl_nlmsg_put_extra_header(reply, sizeof(*verdict));
		*verdict = (struct nlmsgerr){.error = error, .msg = *exchange->request};
		send_reply(exchange, reply);
	}
}

void
nldev_serve(int fd, const void *datagram, size_t length)
{
	struct sockaddr_nl client = {0};
	socklen_t size = sizeof(client);
	int left = (int)length;

	if (getsockname(fd, (struct sockaddr *)&client, &size) != 0)
		return;
	client.nl_groups = 0;
	for (const struct nlmsghdr *request = datagram; mnl_nlmsg_ok(request, left);
	     request = mnl_nlmsg_next(request, &left)) {
		struct exchange exchange = {
			.fd = fd,
			.client = client,
			.request = request,
			.dump = (request->nlmsg_flags & NLM_F_DUMP) != 0,
		};

		if ((request->nlmsg_flags & NLM_F_REQUEST) != 0)
			conclude(&exchange, execute(&exchange));
	}
}
