/* SPDX-License-Identifier: BSD-3-Clause */

#include "uverbs/gid.h"
#include "common/address.h"

static bool
describe_gid(const struct nic *nic, uint64_t index, struct ib_uverbs_gid_entry *reply)
{
	struct gid_entry entry;

	if (!card_gid(nic->card, index, &entry))
		return false;
	*reply = (struct ib_uverbs_gid_entry){.gid_index = index,
					      .port_num = PORT_NUMBER,
					      .gid_type = entry.type,
					      .netdev_ifindex = nic->interface.index};
	memcpy(reply->gid, &entry.gid, sizeof(reply->gid));
	return true;
}

int
query_gid_entry(const struct request *request)
{
	uint64_t index = request_number(request, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX);
	struct ib_uverbs_gid_entry reply;

	if (request_number(request, UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS) != 0 ||
	    request_number(request, UVERBS_ATTR_QUERY_GID_ENTRY_PORT) != PORT_NUMBER ||
	    index >= GID_TABLE_SIZE || card_is_switchdev(request->nic->card))
		return -EINVAL;
	if (!describe_gid(request->nic, index, &reply))
		return -ENODATA;
	request_write(request, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, &reply, sizeof(reply));
	return 0;
}

int
query_gid_table(const struct request *request)
{
	static uint8_t table[UINT16_MAX];
	uint64_t entry_size = request_number(request, UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE);
	uint32_t room =
		request_room(request, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, sizeof(table));
	struct ib_uverbs_gid_entry entry;
	uint64_t count = 0;

	if (request_number(request, UVERBS_ATTR_QUERY_GID_TABLE_FLAGS) != 0 || entry_size == 0 ||
	    room % entry_size != 0)
		return -EINVAL;
	memset(table, 0, room);
	for (; describe_gid(request->nic, count, &entry); count++) {
		if (count == room / entry_size)
			return -EINVAL;
		memcpy(table + count * entry_size, &entry, MIN(entry_size, sizeof(entry)));
	}
	request_write(request, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, table, room);
	request_write(request, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, &count, sizeof(count));
	return 0;
}
