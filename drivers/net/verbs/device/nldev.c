/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/if.h>
#include <stdbool.h>
#include <string.h>

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <rdma/rdma_netlink.h>

#include "device/nldev.h"

struct query {
	const char *device;
	bool found;
	uint32_t index; /* the kernel's number for the device */
	verbs_nldev_visitor *visit;
	void *argument;
};

static const struct nla_policy policy[RDMA_NLDEV_ATTR_MAX] = {
	[RDMA_NLDEV_ATTR_DEV_INDEX] = {.type = NLA_U32},
	[RDMA_NLDEV_ATTR_DEV_NAME] = {.type = NLA_STRING},
	[RDMA_NLDEV_ATTR_PORT_INDEX] = {.type = NLA_U32},
	[RDMA_NLDEV_ATTR_NDEV_NAME] = {.type = NLA_STRING, .maxlen = IF_NAMESIZE},
};

/* Reads a number and a name. False unless the message has both. */
static bool
read_pair(struct nl_msg *message, int number_type, uint32_t *number, int name_type,
	  const char **name)
{
	struct nlattr *attributes[RDMA_NLDEV_ATTR_MAX];

	if (nlmsg_parse(nlmsg_hdr(message), 0, attributes, RDMA_NLDEV_ATTR_MAX - 1, policy) < 0 ||
	    attributes[number_type] == NULL || attributes[name_type] == NULL)
		return false;
	*number = nla_get_u32(attributes[number_type]);
	*name = nla_get_string(attributes[name_type]);
	return true;
}

static int
take_device(struct nl_msg *message, void *argument)
{
	struct query *query = argument;
	const char *name;
	uint32_t index;

	if (read_pair(message, RDMA_NLDEV_ATTR_DEV_INDEX, &index, RDMA_NLDEV_ATTR_DEV_NAME,
		      &name) &&
	    strcmp(name, query->device) == 0) {
		query->index = index;
		query->found = true;
	}
	return NL_OK;
}

static int
take_port(struct nl_msg *message, void *argument)
{
	const struct query *query = argument;
	const char *name;
	uint32_t port;

	if (read_pair(message, RDMA_NLDEV_ATTR_PORT_INDEX, &port, RDMA_NLDEV_ATTR_NDEV_NAME, &name))
		query->visit(port, name, query->argument);
	return NL_OK;
}

/* Asks for a list, which concerns the device once that has been found. */
static void
dump(struct nl_sock *socket, int command, nl_recvmsg_msg_cb_t take, struct query *query)
{
	struct nl_msg *request =
		nlmsg_alloc_simple(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), NLM_F_DUMP);
	int ret = 0;

	if (request == NULL)
		return;
	if (query->found)
		ret = nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, query->index);
	if (ret == 0)
		ret = nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, take, query);
	if (ret == 0 && nl_send_auto(socket, request) >= 0)
		nl_recvmsgs_default(socket);
	nlmsg_free(request);
}

void
verbs_nldev_visit_interfaces(const char *device, verbs_nldev_visitor *visit, void *argument)
{
	struct query query = {.device = device, .visit = visit, .argument = argument};
	struct nl_sock *socket = nl_socket_alloc();

	if (socket == NULL)
		return;
	if (nl_connect(socket, NETLINK_RDMA) == 0)
		dump(socket, RDMA_NLDEV_CMD_GET, take_device, &query);
	if (query.found)
		dump(socket, RDMA_NLDEV_CMD_PORT_GET, take_port, &query);
	nl_socket_free(socket);
}
