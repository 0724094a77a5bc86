/* SPDX-License-Identifier: BSD-3-Clause */

/* devtools/verbs_tools/convert.py gives the demo's users the same advice. */

#include <byteswap.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/util.h"
#include "launcher/convert.h"

/* libpcap tells its errors apart only by their text (sf-pcapng.c). */
#define OTHER_LINK_TYPE "an interface has a type "
#define OTHER_SNAP_LENGTH "an interface has a snapshot length "
#define OTHER_BYTE_ORDER "the file has sections with different byte orders"
#define HUGE_BLOCK "pcapng block size "

#define SECTION_HEADER_MIN 28
#define SECTION_HEADER_MAX 0xffff

/* editcap cannot select frames by their link type. */
#define KEEP_ETHERNET                                                                              \
	"import sys, scapy.utils as u; u.wrpcap(sys.argv[1], "                                     \
	"[f for f, m in u.RawPcapNgReader(sys.argv[1]) if m.linktype == 1], linktype=1)"

enum obstacle {
	DAMAGE,
	LINK_TYPES,
	SNAP_LENGTHS,
	BYTE_ORDERS,
};

static const char *const contents[] = {
	[LINK_TYPES] = "interfaces of different link types",
	[SNAP_LENGTHS] = "interfaces with different snap lengths",
	[BYTE_ORDERS] = "sections of different byte orders",
};

static bool
error_is(pcap_t *file, const char *start)
{
	return strncmp(pcap_geterr(file), start, strlen(start)) == 0;
}

/* libpcap reads a section header's length before its byte order, and so takes it for huge. */
static bool
met_swapped_section(pcap_t *file)
{
	uint32_t length;

	if (!error_is(file, HUGE_BLOCK))
		return error_is(file, OTHER_BYTE_ORDER);
	length = bswap_32(strtoul(pcap_geterr(file) + strlen(HUGE_BLOCK), NULL, 10));
	return length >= SECTION_HEADER_MIN && length <= SECTION_HEADER_MAX && length % 4 == 0;
}

static enum obstacle
find_obstacle(pcap_t *file)
{
	enum obstacle obstacle = met_swapped_section(file) ? BYTE_ORDERS : DAMAGE;
	struct pcap_pkthdr *header;
	const uint8_t *data;

	/* A later interface may have another link type, which takes another command. */
	while (error_is(file, OTHER_SNAP_LENGTH)) {
		obstacle = SNAP_LENGTHS;
		if (pcap_next_ex(file, &header, &data) != PCAP_ERROR)
			break;
	}
	return error_is(file, OTHER_LINK_TYPE) ? LINK_TYPES : obstacle;
}

/* As one word for a shell, on one line, which no program takes for an option. */
static void
print_path(const char *path)
{
	bool plain = true, printable = true;

	for (const unsigned char *c = (const unsigned char *)path; *c != '\0'; c++) {
		plain = plain && (isalnum(*c) || strchr("_-./", *c) != NULL);
		printable = printable && !iscntrl(*c);
	}
	if (path[0] == '-')
		(void)fputs("./", stderr);
	if (plain) {
		(void)fputs(path, stderr);
		return;
	}
	(void)fputs(printable ? "'" : "$'", stderr);
	for (const unsigned char *c = (const unsigned char *)path; *c != '\0'; c++) {
		if (printable && *c == '\'')
			(void)fputs("'\\''", stderr);
		else if (!printable && (iscntrl(*c) || *c == '\'' || *c == '\\'))
			(void)fprintf(stderr, "\\%03o", *c);
		else
			(void)fputc(*c, stderr);
	}
	(void)fputc('\'', stderr);
}

/* editcap overwrites without asking. */
static void
choose_free_name(char *name, size_t size)
{
	struct stat status;

	(void)snprintf(name, size, "converted.pcap");
	for (unsigned int number = 2; lstat(name, &status) == 0; number++)
		(void)snprintf(name, size, "converted-%u.pcap", number);
}

/* Not through report(), which would cut a long path and replace its control characters. */
void
convert_advise(pcap_t *file, const char *path, uint64_t frames)
{
	const enum obstacle obstacle = find_obstacle(file);
	char output[32];

	choose_free_name(output, sizeof(output));
	(void)fputs("verbs-sim: ", stderr);
	print_path(path);
	if (obstacle == DAMAGE)
		(void)fprintf(stderr,
			      " is cut short or damaged after %" PRIu64 " frames (%s); copy it "
			      "again, or keep the whole frames",
			      frames, pcap_geterr(file));
	else
		(void)fprintf(stderr,
			      " has %s, which libpcap cannot read; convert its Ethernet frames",
			      contents[obstacle]);

	if (obstacle == LINK_TYPES) {
		(void)fputs(" (with wireshark-common and python3-scapy): editcap ", stderr);
		print_path(path);
		(void)fprintf(stderr, " %s && /usr/bin/python3 -c '" KEEP_ETHERNET "' %s\n", output,
			      output);
	} else {
		(void)fputs(" (with wireshark-common): editcap -F pcap ", stderr);
		print_path(path);
		(void)fprintf(stderr, " %s\n", output);
	}
}
