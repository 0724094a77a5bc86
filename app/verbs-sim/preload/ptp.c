/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A descriptor is a memfd that holds what it stands for, so it survives dup(), fork() and exec().
 */

#include <sys/mman.h>
#include <unistd.h>

#include <linux/ptp_clock.h>

#include "preload/interpose.h"
#include "preload/ptp.h"
#include "uverbs/ptp.h"

#define MAGIC UINT64_C(0x7673696d2d707470)
/* A dynamic clock's ID is its descriptor, inverted, above these bits
 * (include/linux/posix-timers.h). */
#define CLOCKFD 3
#define CLOCKFD_BITS 3

struct ptp_file {
	uint64_t magic;
	uint32_t nic;
	uint32_t removals; /* of the card, when it was opened */
	uint64_t writable;
};

bool
ptp_is_node(long index)
{
	return index >= PTP_FIRST_INDEX && index < PTP_FIRST_INDEX + (long)device.nic_count;
}

/* Returns the node's permissions, or a negative errno. */
static int
find_node(long index, struct ptp_file *file)
{
	static const int modes[] = {[NODE_PRESENT] = 0666,
				    [NODE_MISSING] = -ENOENT,
				    [NODE_UNREADABLE] = 0,
				    [NODE_READ_ONLY] = 0444};
	const struct card *card = device.nics[index - PTP_FIRST_INDEX].card;
	int mode = -ENOENT;

	device_lock();
	if (card_ptp_index(card) >= 0 && !card->faults.unplugged)
		mode = modes[card->spec.settings.ptp_node];
	*file = (struct ptp_file){
		.magic = MAGIC, .nic = card->index, .removals = card->faults.removals};
	device_unlock();
	return mode;
}

int
ptp_stat(long index, struct stat *status)
{
	struct ptp_file file;
	int mode = find_node(index, &file);

	if (mode < 0)
		return libc_result(mode);
	*status = (struct stat){.st_mode = S_IFCHR | mode, .st_nlink = 1};
	return 0;
}

int
ptp_open(long index, int flags)
{
	struct ptp_file file;
	int mode = find_node(index, &file);
	int fd;

	if (mode < 0)
		return libc_result(mode);
	file.writable = (flags & O_ACCMODE) != O_RDONLY;
	if ((mode & (file.writable ? S_IWUSR : S_IRUSR)) == 0)
		return libc_result(-EACCES);
	fd = memfd_create("verbs-sim-ptp", (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
	if (fd >= 0 && write(fd, &file, sizeof(file)) != sizeof(file)) {
		close(fd);
		return libc_result(-ENOMEM);
	}
	return fd;
}

static bool
read_file(int fd, struct ptp_file *file)
{
	int saved_errno = errno;
	struct stat status;
	bool ours = fstatat(fd, "", &status, AT_EMPTY_PATH) == 0 && S_ISREG(status.st_mode) &&
		    pread(fd, file, sizeof(*file), 0) == sizeof(*file) && file->magic == MAGIC &&
		    device_attach() && file->nic < device.nic_count;

	errno = saved_errno;
	return ours;
}

static UNINSTRUMENTED bool
is_ours(clockid_t id, struct ptp_file *file)
{
	return id < 0 && (id & ((1 << CLOCKFD_BITS) - 1)) == CLOCKFD &&
	       read_file(~(id >> CLOCKFD_BITS), file);
}

/*
 * Takes the lock, also when it fails. Linux 6.1 wants a writable file even to read the frequency.
 */
static int
begin(const struct ptp_file *file, bool changes)
{
	device_lock();
	if (device.nics[file->nic].card->faults.removals != file->removals)
		return -ENODEV;
	return changes && !file->writable ? -EACCES : 0;
}

static int
end(int ret)
{
	device_unlock();
	return libc_result(ret);
}

bool
ptp_ioctl(int fd, unsigned long request, void *argument, int *result)
{
	struct ptp_file file;
	int ret;

	if (((uint32_t)request != PTP_CLOCK_GETCAPS && (uint32_t)request != PTP_CLOCK_GETCAPS2) ||
	    !read_file(fd, &file))
		return false;
	ret = begin(&file, false);
	if (ret == 0)
		*(struct ptp_clock_caps *)argument =
			(struct ptp_clock_caps){.max_adj = PTP_ADJUSTMENT_MAX_PPB};
	*result = end(ret);
	return true;
}

INTERPOSED int
clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	struct ptp_file file;
	int ret;

	if (!is_ours(clock_id, &file))
		return NEXT(clock_gettime)(clock_id, tp);
	ret = begin(&file, false);
	if (ret == 0)
		ret = ptp_get_time(&device.nics[file.nic], tp);
	return end(ret);
}

INTERPOSED int
clock_settime(clockid_t clock_id, const struct timespec *tp)
{
	struct ptp_file file;
	int ret;

	if (!is_ours(clock_id, &file))
		return NEXT(clock_settime)(clock_id, tp);
	ret = begin(&file, true);
	if (ret == 0)
		ret = ptp_set_time(&device.nics[file.nic], tp);
	return end(ret);
}

INTERPOSED int
clock_adjtime(clockid_t clock_id, struct timex *utx)
{
	struct ptp_file file;
	int ret;

	if (!is_ours(clock_id, &file))
		return NEXT(clock_adjtime)(clock_id, utx);
	ret = begin(&file, true);
	if (ret == 0)
		ret = ptp_adjust(&device.nics[file.nic], utx);
	return end(ret);
}
