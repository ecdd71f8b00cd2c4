#include "tools/read/trace.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "src/common/ctf.h"
#include "src/common/run.h"
#include "tools/read/archive.h"
#include "tools/util/files.h"
#include "tools/util/terminal.h"

#define MOST_METADATA_BYTES (64U << 20)
#define ANY_DEPTH 64
#define EMBEDDED_MARK "tracer_name = \"gpujittrace\"; format = "

struct search {
	GPtrArray *traces;
	GHashTable *visited;
	char *own_body;
	unsigned foreign;
	GError *error; /* the first thing that could not be read */
};

static void free_trace(void *data)
{
	struct gjt_trace *trace = data;

	g_free(trace->path);
	g_free(trace->root);
	g_free(trace);
}

static char *own_body(void)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	gjt_ctf_write_body(out);
	fclose(out);
	return text;
}

static void add_trace(struct search *search, const char *path, const char *metadata, size_t size)
{
	if (!memmem(metadata, size, GJT_PROVIDER_PREFIX, strlen(GJT_PROVIDER_PREFIX))) {
		search->foreign++;
		return;
	}
	const char *mark = strstr(metadata, EMBEDDED_MARK);
	const long format = mark ? strtol(mark + strlen(EMBEDDED_MARK), NULL, 10) : 0;

	if (format > GJT_FORMAT_VERSION) {
		if (!search->error)
			gjt_fail(
				&search->error,
				"%s has trace format %ld, and this gpujittrace reads up to %d: upgrade it",
				path, format, GJT_FORMAT_VERSION);
		return;
	}
	struct gjt_trace *trace = g_new0(struct gjt_trace, 1);

	trace->path = g_strdup(path);
	trace->root = g_build_filename(path, "..", NULL);
	trace->is_embedded = mark;
	trace->is_own_layout = g_strcmp0(gjt_ctf_read_head(metadata, &trace->epoch_offset_ns),
					 search->own_body) == 0;
	g_ptr_array_add(search->traces, trace);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The paths of the entries that are not hidden, in order. */
static GPtrArray *list_folder(const char *path, GError **error)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);

	if (!folder && error && !*error)
		gjt_fail(error, "cannot read %s: %s", path, g_strerror(errno));
	for (const char *name; folder && (name = g_dir_read_name(folder));)
		if (name[0] != '.')
			g_ptr_array_add(entries, g_build_filename(path, name, NULL));
	g_ptr_array_sort(entries, compare_names);
	return entries;
}

static bool is_new_folder(struct search *search, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	       g_hash_table_add(search->visited,
				g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
						(uintmax_t)status.st_ino));
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static void search_folder(struct search *search, const char *path, int depth)
{
	if (!is_new_folder(search, path))
		return;
	g_autofree char *metadata_path = g_build_filename(path, GJT_CTF_METADATA, NULL);
	size_t size;
	g_autofree char *metadata = gjt_read_file(metadata_path, MOST_METADATA_BYTES, &size);

	if (metadata) {
		add_trace(search, path, metadata, size);
		return;
	}
	g_autoptr(GPtrArray) entries = depth ? list_folder(path, &search->error) : NULL;

	for (guint i = 0; entries && i < entries->len; i++)
		search_folder(search, entries->pdata[i], depth - 1);
}

static bool search_path(struct search *search, const char *path, GError **error)
{
	const guint before = search->traces->len + g_hash_table_size(search->visited);
	const guint traces_before = search->traces->len;
	struct stat status;

	if (stat(path, &status) != 0)
		return gjt_fail(error, "cannot read %s: %s", path, g_strerror(errno));
	const char *folder = S_ISDIR(status.st_mode) ? path : gjt_unpack_trace(path, error);

	if (!folder)
		return false;
	search_folder(search, folder, ANY_DEPTH);
	if (search->error) {
		g_propagate_error(error, g_steal_pointer(&search->error));
		return false;
	}
	/* A path that was searched already adds nothing, and that is no error. */
	if (search->traces->len > traces_before ||
	    before == search->traces->len + g_hash_table_size(search->visited))
		return true;
	if (search->foreign)
		return gjt_fail(error, "%s holds a trace with no gpujittrace events", path);
	return gjt_fail(error,
			"%s holds no trace: the program made no traced call, or wrote elsewhere",
			path);
}

static bool has_subfolder(const char *path, const char *name)
{
	g_autofree char *joined = g_build_filename(path, name, NULL);

	return g_file_test(joined, G_FILE_TEST_IS_DIR);
}

static int64_t modified_ns(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0
		       ? status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec
		       : 0;
}

/* The ranks of one job each make a folder, so all of ours are taken, and the runs sorted out later.
 * An LTTng trace would have to be read whole for that, so it counts only if it is the newest. */
static bool search_here(struct search *search, GError **error)
{
	g_autoptr(GPtrArray) entries = list_folder(".", NULL);
	const char *newest = NULL;

	g_ptr_array_add(entries, g_strdup("."));
	for (guint i = entries->len; i--;) {
		const char *path = entries->pdata[i];

		if (!has_subfolder(path, GJT_IMAGES_FOLDER) && !has_subfolder(path, "ust") &&
		    !strstr(path, GJT_FOLDER_PREFIX))
			g_ptr_array_remove_index(entries, i);
		else if (!newest || modified_ns(path) > modified_ns(newest))
			newest = path;
	}
	if (newest && has_subfolder(newest, "ust"))
		return search_path(search, newest, error);
	for (guint i = 0; i < entries->len; i++)
		search_folder(search, entries->pdata[i], 1);
	if (search->traces->len)
		return true;
	if (search->error)
		return gjt_fail(error, "%s", search->error->message);
	return gjt_fail(
		error,
		"no trace in the current folder: name one, or record one with 'gpujittrace run'");
}

GPtrArray *gjt_find_traces(char *const *paths, GError **error)
{
	g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(free_trace);
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *body = own_body();
	struct search search = { traces, visited, body, 0, NULL };
	bool found = (paths && *paths) || search_here(&search, error);

	for (; found && paths && *paths; paths++)
		found = search_path(&search, *paths, error);
	g_clear_error(&search.error);
	return found ? g_steal_pointer(&traces) : NULL;
}

uint64_t gjt_trace_bytes(const struct gjt_trace *trace)
{
	g_autoptr(GPtrArray) entries = list_folder(trace->path, NULL);
	struct stat status;
	uint64_t bytes = 0;

	for (guint i = 0; i < entries->len; i++)
		if (stat(entries->pdata[i], &status) == 0)
			bytes += (uint64_t)status.st_size;
	return bytes;
}
