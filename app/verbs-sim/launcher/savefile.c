/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <inttypes.h>
#include <net/ethernet.h>
#include <sys/stat.h>

#include <zlib.h>

#include "common/spec.h"
#include "launcher/convert.h"
#include "launcher/gzip.h"
#include "launcher/savefile.h"

/* A pcap file has version 2. */
#define PCAPNG_MAJOR_VERSION 1

struct census {
	uint64_t frames;
	uint64_t snapped;
	uint64_t with_crc;
	uint64_t first_oversize; /* counted from 1 */
	uint32_t oversize_length;
};

pcap_t *
savefile_open(const char *path, struct message *why)
{
	char error[PCAP_ERRBUF_SIZE];
	struct stat status;
	FILE *stream;
	pcap_t *file;

	/* The file is read twice, which a pipe does not allow. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		explain(why, "%s is not a plain file: save the capture to one", path);
		return NULL;
	}
	stream = gzip_open(path);
	if (stream == NULL) {
		explain(why, "cannot read %s: %s; check the path", path, strerror(errno));
		return NULL;
	}
	file = pcap_fopen_offline(stream, error);
	if (file == NULL) {
		(void)fclose(stream);
		explain(why,
			"%s is not a whole capture (%s): give a pcap or pcapng file, plain or "
			"gzipped",
			path, error);
	}
	return file;
}

static bool
is_pcapng(pcap_t *file)
{
	return pcap_major_version(file) == PCAPNG_MAJOR_VERSION;
}

static bool
declares_fcs_length(pcap_t *file)
{
	return LT_FCS_LENGTH_PRESENT(pcap_datalink_ext(file)) != 0;
}

static bool
ends_in_crc(const uint8_t *data, uint32_t length)
{
	uint32_t last;

	if (length < ETHER_HDR_LEN + ETHER_CRC_LEN)
		return false;
	memcpy(&last, data + length - ETHER_CRC_LEN, sizeof(last));
	return le32toh(last) == crc32(0, data, length - ETHER_CRC_LEN);
}

/*
 * A pcap header gives the FCS's length in 16-bit words. libpcap skips what a pcapng file says of
 * it, so there each frame has to show its own. Other bytes pass for an FCS once in 2^32 frames.
 */
static uint32_t
fcs_length(pcap_t *file, const struct saved_frame *frame)
{
	if (declares_fcs_length(file))
		return LT_FCS_LENGTH(pcap_datalink_ext(file)) * sizeof(uint16_t);
	if (is_pcapng(file) && frame->ends_in_crc)
		return ETHER_CRC_LEN;
	return 0;
}

int
savefile_next(pcap_t *file, struct saved_frame *frame)
{
	struct pcap_pkthdr *header;
	int ret = pcap_next_ex(file, &header, &frame->data);
	uint32_t whole;

	if (ret != 1)
		return ret;
	whole = MAX(header->len, header->caplen);
	frame->ends_in_crc = header->caplen == whole && ends_in_crc(frame->data, whole);
	whole -= MIN(whole, fcs_length(file, frame));
	frame->length = MIN(header->caplen, whole);
	frame->snapped = frame->length < whole;
	return ret;
}

/* Returns whether libpcap got to the end. */
static bool
take_census(pcap_t *file, struct census *census)
{
	struct saved_frame frame;
	int ret;

	while ((ret = savefile_next(file, &frame)) == 1) {
		census->frames++;
		census->snapped += frame.snapped;
		census->with_crc += frame.ends_in_crc;
		if (frame.length > FRAME_MAX && census->first_oversize == 0) {
			census->first_oversize = census->frames;
			census->oversize_length = frame.length;
		}
	}
	return ret == PCAP_ERROR_BREAK;
}

static void
warn(pcap_t *file, const char *path, const struct census *census)
{
	const uint64_t whole = census->frames - census->snapped;

	if (census->snapped != 0)
		report("warning: %" PRIu64 " frames of %s were cut by a snap length, and are sent "
		       "as they were saved",
		       census->snapped, path);
	if (census->with_crc == 0 || declares_fcs_length(file))
		return;
	if (is_pcapng(file) && census->with_crc < whole)
		report("warning: %" PRIu64 " frames of %s end in a right FCS, which is removed; "
		       "%" PRIu64 " have a wrong one or none, and are sent as they were saved",
		       census->with_crc, path, whole - census->with_crc);
	else if (!is_pcapng(file) && census->with_crc == whole)
		report("warning: the frames of %s end in an FCS that the file does not declare, "
		       "and are sent with it; editcap -L -C -4 removes it",
		       path);
}

static bool
check(pcap_t *file, const char *path)
{
	struct census census = {0};

	/* The link type is only the first interface's, so it says little of half a file. */
	if (!take_census(file, &census)) {
		convert_advise(file, path, census.frames);
		return false;
	}
	if (pcap_datalink(file) != DLT_EN10MB) {
		report("%s is not an Ethernet capture (its link type is %s): capture on an "
		       "Ethernet interface",
		       path, pcap_datalink_val_to_description_or_dlt(pcap_datalink(file)));
		return false;
	}
	if (census.first_oversize != 0) {
		report("frame %" PRIu64 " of %s has %u bytes and a ConnectX takes %d: capture "
		       "with segmentation offloads off",
		       census.first_oversize, path, census.oversize_length, FRAME_MAX);
		return false;
	}
	warn(file, path, &census);
	return true;
}

bool
savefile_check(const char *path)
{
	struct message why;
	pcap_t *file = savefile_open(path, &why);
	bool usable;

	if (file == NULL) {
		report("%s", why.text);
		return false;
	}
	usable = check(file, path);
	pcap_close(file);
	return usable;
}
