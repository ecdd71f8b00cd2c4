/* Makes a damaged trace readable for Babeltrace, by leaving out what follows each stream's last
 * whole packet. The trace itself is not touched. */
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/common/ctf.h"
#include "tools/read/source.h"
#include "tools/util/scratch.h"

/* After the magic number, a UUID, two ids, two times and the content size. */
#define LTTNG_PACKET_SIZE_OFFSET 56

static off_t whole_packets_size(int fd, off_t file_size, off_t size_offset)
{
	off_t whole = 0;
	uint32_t magic;
	uint64_t bits;

	while (pread(fd, &magic, sizeof magic, whole) == sizeof magic && magic == GJT_CTF_MAGIC &&
	       pread(fd, &bits, sizeof bits, whole + size_offset) == sizeof bits &&
	       bits / CHAR_BIT > (uint64_t)size_offset &&
	       bits / CHAR_BIT <= (uint64_t)(file_size - whole))
		whole += (off_t)(bits / CHAR_BIT);
	return whole;
}

static void copy_start(int from, const char *path, off_t size)
{
	const int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	for (off_t done = 0; to >= 0 && done < size;)
		if (sendfile(to, from, &done, (size_t)(size - done)) <= 0)
			break;
	if (to >= 0)
		close(to);
}

static void salvage_file(const struct gjt_trace *trace, const char *name, const char *folder)
{
	g_autofree char *relative = g_build_filename(trace->path, name, NULL);
	g_autofree char *original = g_canonicalize_filename(relative, NULL);
	g_autofree char *copy = g_build_filename(folder, name, NULL);
	const int fd = open(original, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
		const off_t size_offset =
			trace->is_embedded ? (off_t)offsetof(struct gjt_ctf_packet, packet_bits)
					   : LTTNG_PACKET_SIZE_OFFSET;
		const off_t whole = strcmp(name, GJT_CTF_METADATA) == 0
					    ? status.st_size
					    : whole_packets_size(fd, status.st_size, size_offset);

		if (whole && (whole < status.st_size || symlink(original, copy) != 0))
			copy_start(fd, copy, whole);
	}
	close(fd);
}

char *gjt_salvage(const struct gjt_trace *trace)
{
	g_autoptr(GDir) entries = g_dir_open(trace->path, 0, NULL);
	char *folder = entries ? gjt_scratch_folder(NULL) : NULL;

	for (const char *name; folder && (name = g_dir_read_name(entries));)
		salvage_file(trace, name, folder);
	return folder;
}
