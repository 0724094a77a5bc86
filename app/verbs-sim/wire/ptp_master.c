/* SPDX-License-Identifier: BSD-3-Clause */

/* The messages are those of IEEE 1588-2008, clause 13. */

#include "wire/ptp_master.h"
#include "wire/receive.h"

#define PATH_DELAY_NS 500
#define PTP_VERSION 2
#define FLAG_TWO_STEP 0x02
#define PORT_IDENTITY_SIZE 10

enum message_type {
	SYNC = 0x0,
	DELAY_REQ = 0x1,
	FOLLOW_UP = 0x8,
	DELAY_RESP = 0x9,
};

/* From the start of a message. */
enum {
	VERSION_AT = 1,
	LENGTH_AT = 2,
	DOMAIN_AT = 4,
	FLAGS_AT = 6,
	SOURCE_PORT_AT = 20,
	SEQUENCE_AT = 30,
	CONTROL_AT = 32,
	INTERVAL_AT = 33,
	TIME_AT = 34,
	REQUESTER_AT = 44, /* of a Delay_Resp; the others end here */
	MESSAGE_MAX = REQUESTER_AT + PORT_IDENTITY_SIZE,
};

static const uint8_t ethernet_header[ETH_HLEN] = {0x01, 0x1b, 0x19, 0x00, 0x00, 0x00, 0x02,
						  0x56, 0x53, 0x00, 0x01, 0x00, 0x88, 0xf7};
static const uint8_t master_port[PORT_IDENTITY_SIZE] = {0x02, 0x56, 0x53, 0xff, 0xfe,
							0x00, 0x01, 0x00, 0x00, 0x01};

/* The power of two of seconds that is nearest below the interval. */
static int8_t
log_interval(uint32_t ms)
{
	int8_t log = -10;

	for (uint32_t units = ms * 1024 / 1000; units > 1; units /= 2)
		log++;
	return log;
}

/* `requester` is NULL except for a Delay_Resp. */
static void
send_message(struct nic *nic, enum message_type type, uint16_t sequence, uint64_t time,
	     const uint8_t *requester)
{
	static const uint8_t controls[] = {[SYNC] = 0, [FOLLOW_UP] = 2, [DELAY_RESP] = 3};
	const uint16_t length = requester != NULL ? MESSAGE_MAX : REQUESTER_AT;
	uint8_t frame[ETH_HLEN + MESSAGE_MAX] = {0};
	uint8_t *message = frame + ETH_HLEN;

	memcpy(frame, ethernet_header, ETH_HLEN);
	message[0] = type;
	message[VERSION_AT] = PTP_VERSION;
	store_be16(message + LENGTH_AT, length);
	message[FLAGS_AT] = type == SYNC ? FLAG_TWO_STEP : 0;
	memcpy(message + SOURCE_PORT_AT, master_port, PORT_IDENTITY_SIZE);
	store_be16(message + SEQUENCE_AT, sequence);
	message[CONTROL_AT] = controls[type];
	message[INTERVAL_AT] = (uint8_t)log_interval(nic->settings->ptp_master_ms);
	store_be16(message + TIME_AT, time / NS_PER_S >> 32);
	store_be32(message + TIME_AT + 2, time / NS_PER_S);
	store_be32(message + TIME_AT + 6, time % NS_PER_S);
	if (requester != NULL)
		memcpy(message + REQUESTER_AT, requester, PORT_IDENTITY_SIZE);
	wire_receive(nic, frame, ETH_HLEN + length);
}

unsigned int
ptp_master_run(struct nic *nic)
{
	const uint64_t interval_ns = nic->settings->ptp_master_ms * NS_PER_MS;
	const uint64_t sent = board_host_time(device.board, device.now_ns) - PATH_DELAY_NS;

	if (interval_ns == 0)
		nic->next_sync_ns = 0;
	if (interval_ns == 0 || device.now_ns < nic->next_sync_ns ||
	    nic->card->receiver != device.pid || !nic->link_up)
		return 0;
	nic->next_sync_ns = device.now_ns + interval_ns;
	nic->counters[PTP_SYNCS]++;
	send_message(nic, SYNC, nic->sync_sequence, 0, NULL);
	send_message(nic, FOLLOW_UP, nic->sync_sequence++, sent, NULL);
	return 2;
}

void
ptp_master_hear(struct nic *nic, const uint8_t *frame, uint32_t length)
{
	const uint8_t *message = frame + ETH_HLEN;

	if (nic->settings->ptp_master_ms == 0 || length < ETH_HLEN + REQUESTER_AT ||
	    load_be16(frame + MAC_PAIR_SIZE) != ETH_P_1588)
		return;
	if ((message[0] & 0xf) != DELAY_REQ || (message[VERSION_AT] & 0xf) != PTP_VERSION ||
	    message[DOMAIN_AT] != 0)
		return;
	nic->counters[PTP_DELAY_RESPONSES]++;
	send_message(nic, DELAY_RESP, load_be16(message + SEQUENCE_AT),
		     board_host_time(device.board, device.now_ns) + PATH_DELAY_NS,
		     message + SOURCE_PORT_AT);
}
