#include "tools/read/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tools/util/scratch.h"
#include "tools/util/terminal.h"

#define BLOCK_BYTES (64U << 10)
#define MOST_FILES 1000000U

static bool stays_inside(const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, "/", -1);

	return name[0] != '/' && !g_strv_contains((const char *const *)parts, "..");
}

static bool write_entry(struct archive *archive, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	const int fd = g_mkdir_with_parents(parent, 0700) == 0
			       ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
			       : -1;

	if (fd < 0) {
		archive_set_error(archive, errno, "%s: %s", name, g_strerror(errno));
		return false;
	}

	const int status = archive_read_data_into_fd(archive, fd);

	close(fd);
	return status == ARCHIVE_OK;
}

/* Only plain files are made, so no later name can lead through a link. */
static bool extract(struct archive *archive, const char *path, const char *folder, GError **error)
{
	struct statvfs disk = { 0 };
	uint64_t room = statvfs(folder, &disk) == 0 ? disk.f_bavail * disk.f_frsize / 2 : 0;
	struct archive_entry *entry;
	unsigned files = 0;
	int status;

	while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
	       status == ARCHIVE_WARN) {
		const char *name = archive_entry_pathname(entry);

		if (!name || archive_entry_filetype(entry) != AE_IFREG ||
		    archive_entry_hardlink(entry))
			continue;
		if (!stays_inside(name))
			return gjt_fail(error, "%s has a file that leads outside it: %s", path,
					name);
		if ((uint64_t)archive_entry_size(entry) > room || ++files > MOST_FILES)
			return gjt_fail(
				error,
				"%s would take over half the room in %s, or has over a million files; set TMPDIR",
				path, g_get_tmp_dir());
		room -= (uint64_t)archive_entry_size(entry);
		if (!write_entry(archive, folder, name))
			break;
	}
	return status == ARCHIVE_EOF ||
	       gjt_fail(error, "cannot unpack %s: %s", path,
			archive_error_string(archive) ? archive_error_string(archive)
						      : "it is cut short");
}

const char *gjt_unpack_trace(const char *path, GError **error)
{
	static GHashTable *folders;

	folders = folders ? folders : g_hash_table_new(g_str_hash, g_str_equal);
	if (g_hash_table_contains(folders, path))
		return g_hash_table_lookup(folders, path);

	struct archive *archive = archive_read_new();
	g_autofree char *folder = NULL;

	archive_read_support_format_tar(archive);
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_bzip2(archive);
	if (archive_read_open_filename(archive, path, BLOCK_BYTES) != ARCHIVE_OK)
		gjt_fail(error,
			 "%s is no trace: expected a folder, or an archive from 'gpujittrace pack'",
			 path);
	else if ((folder = gjt_scratch_folder(error)) && extract(archive, path, folder, error))
		g_hash_table_insert(folders, g_strdup(path), g_steal_pointer(&folder));
	archive_read_free(archive);
	return g_hash_table_lookup(folders, path);
}
