/* SPDX-License-Identifier: BSD-3-Clause */

/* libpcap reads from a stream, and zlib passes a file that is not packed through unchanged. */

#include <errno.h>
#include <limits.h>
#include <sys/param.h>

#include <zlib.h>

#include "launcher/gzip.h"

static ssize_t
read_unpacked(void *file, char *buffer, size_t size)
{
	int length = gzread(file, buffer, MIN(size, INT_MAX));
	int error = Z_OK;

	/* A file that was cut short ends quietly, unless zlib is asked. */
	if (length <= 0)
		gzerror(file, &error);
	if (error == Z_OK)
		return length;
	if (error != Z_ERRNO)
		errno = EBADMSG;
	return -1;
}

static int
close_packed(void *file)
{
	if (gzclose(file) != Z_OK)
		return EOF;
	return 0;
}

FILE *
gzip_open(const char *path)
{
	const cookie_io_functions_t functions = {.read = read_unpacked, .close = close_packed};
	gzFile file = gzopen(path, "rbe");
	FILE *stream;

	if (file == NULL)
		return NULL;
	stream = fopencookie(file, "r", functions);
	if (stream == NULL)
		gzclose(file);
	return stream;
}
