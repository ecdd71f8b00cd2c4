#include "src/record/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "src/common/run.h"
#include "src/common/text.h"
#include "src/guest/config.h"
#include "src/guest/guest.h"
#include "src/guest/lifetime.h"
#include "src/record/clock.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* What recording leaves free on a disk: a twentieth of it, or this much if that is less. */
#define DISK_RESERVE (UINT64_C(256) << 20)
/* Much larger pieces need fresh huge pages, which are slow in a virtual machine. */
#define ZEROS_AT_ONCE (64U << 10)

static char *process_folder;

const char *gjt_trace_folder(void)
{
	return gjt_config()->output ? gjt_config()->output : gjt_run_folder();
}

/* Whichever process makes the images folder is the first in the trace, and speaks for all. */
static void announce(const char *folder)
{
	GJT_AUTO_FREE char *images = gjt_format("%s/" GJT_IMAGES_FOLDER, folder);

	if (images && !gjt_is_compiler() && mkdir(images, 0777) == 0 && !gjt_config()->quiet)
		gjt_say("tracing to %s", folder);
}

static int check_room(int fd, uint64_t bytes)
{
	struct statvfs disk;

	if (!gjt_size_is_allowed(bytes))
		return -EFBIG;
	if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0)
		return 0;
	const uint64_t twentieth = disk.f_blocks * disk.f_frsize / 20;

	if (disk.f_bavail * disk.f_frsize <
	    bytes + (twentieth < DISK_RESERVE ? twentieth : DISK_RESERVE))
		return -ENOSPC;
	return 0;
}

/* Gives a file its content through `fd`. */
typedef int fill_fn(int fd, size_t size, void *data);

/* Babeltrace passes over names that start with a dot, so a file is filled under one. */
static char *hidden_name(const char *path)
{
	const char *name = basename(path);

	return gjt_format("%.*s.%s.%d.%" PRIx64, (int)(name - path), path, name, getpid(),
			  gjt_monotonic_ns());
}

static int publish(const char *path, size_t size, fill_fn *fill, void *data)
{
	GJT_AUTO_FREE char *hidden = hidden_name(path);

	if (!hidden)
		return -ENOMEM;
	const int fd = open(hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return -errno;
	int error = check_room(fd, size);

	if (!error)
		error = fill(fd, size, data);
	if (close(fd) != 0 && !error)
		error = -errno;
	if (!error && rename(hidden, path) != 0)
		error = -errno;
	if (error)
		unlink(hidden);
	return error;
}

static int fill_by_writing(int fd, size_t size, void *data)
{
	const char *next = *(const char **)data;

	while (size) {
		const ssize_t written = write(fd, next, size);

		if (written < 0 && errno != EINTR)
			return -errno;
		if (written > 0) {
			next += written;
			size -= (size_t)written;
		}
	}
	return 0;
}

int gjt_file_publish(const char *path, const void *data, size_t size)
{
	return access(path, F_OK) == 0 ? 0 : publish(path, size, fill_by_writing, &data);
}

static int write_metadata(void)
{
	GJT_AUTO_FREE char *path = gjt_format("%s/" GJT_CTF_METADATA, process_folder);
	GJT_AUTO_FREE char *text = NULL;
	size_t size;
	FILE *metadata = path ? open_memstream(&text, &size) : NULL;

	if (!metadata)
		return -ENOMEM;
	gjt_ctf_write_head(metadata, gjt_epoch_offset_ns());
	gjt_ctf_write_body(metadata);
	return fclose(metadata) == 0 ? gjt_file_publish(path, text, size) : -ENOMEM;
}

int gjt_folder_create(void)
{
	char host[HOST_NAME_MAX + 1] = "";
	char plain_host[sizeof host];
	const char *folder = gjt_trace_folder();
	int error = gjt_make_folder(folder);

	if (error)
		return error;
	gethostname(host, sizeof host - 1);
	gjt_copy_plain_name(plain_host, sizeof plain_host, host);
	/* Containers share host names and process ids, and exec keeps both. */
	do {
		free(process_folder);
		process_folder = gjt_format("%s/%s-%d-%08" PRIx32, folder, plain_host, getpid(),
					    (uint32_t)gjt_monotonic_ns());
		if (!process_folder)
			return -ENOMEM;
		error = mkdir(process_folder, 0777) == 0 ? 0 : -errno;
	} while (error == -EEXIST);
	if (!error)
		error = write_metadata();
	if (!error)
		announce(folder);
	return error;
}

static char *packet_path(uint32_t stream, uint32_t number)
{
	return gjt_format("%s/" GJT_CTF_PACKET_NAME, process_folder, stream, number);
}

static int map_packet(int fd, size_t size, struct gjt_ctf_packet **packet)
{
	void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return -errno;
	*packet = mapped;
	return 0;
}

struct new_packet {
	const struct gjt_ctf_packet *header;
	struct gjt_ctf_packet *mapped;
};

static int start_packet(struct gjt_ctf_packet *packet, const struct gjt_ctf_packet *header)
{
	/* This keeps page faults out of the calls that are timed. Old kernels say EINVAL. */
	if (madvise(packet, header->packet_bits / CHAR_BIT, MADV_POPULATE_WRITE) != 0 &&
	    errno == EFAULT)
		return -ENOSPC;
	memcpy(packet, header, sizeof *header);
	return 0;
}

/* Writing gives the file its pages in large pieces, which costs less than faulting each one in. */
static int write_zeros(int fd, size_t size)
{
	static char zeros[ZEROS_AT_ONCE];
	const char *text = zeros;
	int error = 0;

	for (; size >= sizeof zeros && !error; size -= sizeof zeros)
		error = fill_by_writing(fd, sizeof zeros, &text);
	return error;
}

/* With its blocks allocated, a store to the mapping cannot meet a full disk, which is SIGBUS. */
static int fill_packet(int fd, size_t size, void *data)
{
	struct new_packet *packet = data;
	int error;

	do
		error = -posix_fallocate(fd, 0, (off_t)size);
	while (error == -EINTR);
	if (!error)
		error = write_zeros(fd, size);
	if (!error)
		error = map_packet(fd, size, &packet->mapped);
	return packet->mapped ? start_packet(packet->mapped, packet->header) : error;
}

static int reuse_packet(const char *path, const struct gjt_spare_packet *spare,
			const struct gjt_ctf_packet *header)
{
	int error = path ? start_packet(spare->mapped, header) : -ENOMEM;

	if (!error && rename(spare->path, path) != 0)
		error = -errno;
	if (error)
		unlink(spare->path);
	free(spare->path);
	return error;
}

int gjt_packet_create(const struct gjt_ctf_packet *header, uint32_t number,
		      struct gjt_spare_packet *spare, struct gjt_ctf_packet **packet)
{
	GJT_AUTO_FREE char *path = packet_path(header->stream, number);
	const size_t size = header->packet_bits / CHAR_BIT;
	struct new_packet made = { header, spare ? spare->mapped : NULL };
	int error = -ENOMEM;

	if (made.mapped)
		error = reuse_packet(path, spare, header);
	else if (path)
		error = publish(path, size, fill_packet, &made);
	if (!error)
		*packet = made.mapped;
	else if (made.mapped)
		munmap(made.mapped, size);
	return error;
}

int gjt_packet_open(uint32_t stream, uint32_t number, struct gjt_ctf_packet **packet)
{
	GJT_AUTO_FREE char *path = packet_path(stream, number);
	const int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	struct gjt_file_status status;
	struct gjt_ctf_packet header;
	int error = -EIO;

	if (fd < 0)
		return -errno;
	/* Someone may have cut the file short since. */
	if (gjt_file_status(fd, &status) && read(fd, &header, sizeof header) == sizeof header &&
	    header.packet_bits == status.size * CHAR_BIT &&
	    header.content_bits <= header.packet_bits)
		error = map_packet(fd, status.size, packet);
	close(fd);
	return error;
}

void gjt_packet_unmap(struct gjt_ctf_packet *packet)
{
	munmap(packet, packet->packet_bits / CHAR_BIT);
}

void gjt_packet_retire(struct gjt_ctf_packet *packet, uint32_t number,
		       struct gjt_spare_packet *spare)
{
	GJT_AUTO_FREE char *path = packet_path(packet->stream, number);
	char *hidden = path && spare ? hidden_name(path) : NULL;

	if (hidden && rename(path, hidden) == 0) {
		*spare = (struct gjt_spare_packet){ packet, hidden };
		return;
	}
	free(hidden);
	gjt_packet_unmap(packet);
	if (path)
		unlink(path);
}
