#include "tools/read/rewrite.h"

#include <archive.h>
#include <archive_entry.h>
#include <limits.h>

#include "src/common/ctf.h"
#include "src/common/text.h"
#include "tools/util/each.h"
#include "tools/util/terminal.h"

#define PACKET_BYTES (256U << 10)

struct position {
	size_t bytes;
	uint64_t time;
};

struct gjt_rewritten_stream {
	struct gjt_rewriter *rewriter;
	const char *process;
	struct gjt_ctf_packet header;
	uint32_t packet_count;
	GString *packet;
	uint64_t last_time;
	bool is_held;
	struct position held;
};

struct gjt_rewriter {
	struct archive *archive;
	const char *folder;
	GPtrArray *processes, *streams;
	char *metadata;
	size_t metadata_bytes;
	char *problem;
};

static void check(struct gjt_rewriter *rewriter, bool has_worked)
{
	const int number = archive_errno(rewriter->archive);

	if (!has_worked && !rewriter->problem)
		rewriter->problem =
			g_strdup(number > 0 ? g_strerror(number) : "the archive library failed");
}

struct gjt_rewriter *gjt_rewriter_new(FILE *file, const char *file_name, const char *folder)
{
	struct gjt_rewriter *rewriter = g_new(struct gjt_rewriter, 1);

	*rewriter = (struct gjt_rewriter){ archive_write_new(),
					   folder,
					   g_ptr_array_new_with_free_func(g_free),
					   g_ptr_array_new_with_free_func(g_free),
					   NULL,
					   0,
					   NULL };

	FILE *metadata = open_memstream(&rewriter->metadata, &rewriter->metadata_bytes);

	/* Times are since 1970 already. */
	gjt_ctf_write_head(metadata, 0);
	gjt_ctf_write_body(metadata);
	fclose(metadata);
	archive_write_set_format_pax_restricted(rewriter->archive);
	archive_write_set_bytes_in_last_block(rewriter->archive, 1);
	if (g_str_has_suffix(file_name, ".zst"))
		archive_write_add_filter_zstd(rewriter->archive);
	else if (g_str_has_suffix(file_name, ".xz"))
		archive_write_add_filter_xz(rewriter->archive);
	else if (!g_str_has_suffix(file_name, ".tar") &&
		 archive_write_add_filter_gzip(rewriter->archive) == ARCHIVE_OK)
		archive_write_set_options(rewriter->archive, "gzip:compression-level=3");
	check(rewriter, archive_write_open_FILE(rewriter->archive, file) == ARCHIVE_OK);
	return rewriter;
}

void gjt_rewriter_add_file(struct gjt_rewriter *rewriter, const char *name, const void *data,
			   size_t size)
{
	g_autofree char *path = g_build_filename(rewriter->folder, name, NULL);
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, path);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (int64_t)size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	check(rewriter, archive_write_header(rewriter->archive, entry) == ARCHIVE_OK &&
				archive_write_data(rewriter->archive, data, size) == (ssize_t)size);
	archive_entry_free(entry);
}

const char *gjt_rewriter_add_process(struct gjt_rewriter *rewriter, const char *host, int32_t pid)
{
	char plain_host[HOST_NAME_MAX + 1];

	gjt_copy_plain_name(plain_host, sizeof plain_host, g_ascii_isalnum(*host) ? host : "host");

	char *name = g_strdup_printf("%s-%d-%08x", plain_host, pid, rewriter->processes->len);
	g_autofree char *path = g_build_filename(name, GJT_CTF_METADATA, NULL);

	g_ptr_array_add(rewriter->processes, name);
	gjt_rewriter_add_file(rewriter, path, rewriter->metadata, rewriter->metadata_bytes);
	return name;
}

struct gjt_rewritten_stream *gjt_rewriter_add_stream(struct gjt_rewriter *rewriter,
						     const char *process, int32_t pid, int32_t tid)
{
	struct gjt_rewritten_stream *stream = g_new(struct gjt_rewritten_stream, 1);

	*stream = (struct gjt_rewritten_stream){ .rewriter = rewriter,
						 .process = process,
						 .packet = g_string_new(NULL),
						 .header = { .magic = GJT_CTF_MAGIC,
							     .stream = (uint32_t)tid,
							     .pid = pid,
							     .tid = tid } };
	g_ptr_array_add(rewriter->streams, stream);
	return stream;
}

static void flush(struct gjt_rewritten_stream *stream)
{
	if (!stream->packet->len)
		return;

	g_autofree char *name = g_strdup_printf("%s/" GJT_CTF_PACKET_NAME, stream->process,
						stream->header.stream, stream->packet_count++);

	stream->header.content_bits = stream->header.packet_bits = stream->packet->len * CHAR_BIT;
	memcpy(stream->packet->str, &stream->header, sizeof stream->header);
	gjt_rewriter_add_file(stream->rewriter, name, stream->packet->str, stream->packet->len);
	g_string_truncate(stream->packet, 0);
}

void gjt_rewrite(struct gjt_rewritten_stream *stream, const struct gjt_event *event)
{
	const uint64_t time = MAX((uint64_t)event->time, stream->last_time);

	if (stream->packet->len > PACKET_BYTES && !stream->is_held)
		flush(stream);
	if (!stream->packet->len) {
		g_string_set_size(stream->packet, sizeof stream->header);
		stream->header.begin_time = stream->last_time = time;
	}

	const size_t start = stream->packet->len;
	unsigned char *bytes =
		(unsigned char *)g_string_set_size(
			stream->packet, start + gjt_ctf_most_bytes(event->id, event->values))
			->str;
	const unsigned char *end = gjt_ctf_encode(
		gjt_ctf_encode_any_header(bytes + start, event->id, time, stream->last_time),
		event->id, event->values);

	g_string_truncate(stream->packet, (size_t)(end - bytes));
	stream->last_time = time;
}

void gjt_rewrite_hold(struct gjt_rewritten_stream *stream)
{
	if (!stream->is_held)
		stream->held = (struct position){ stream->packet->len, stream->last_time };
	stream->is_held = true;
}

void gjt_rewrite_end_hold(struct gjt_rewritten_stream *stream, bool keeps)
{
	if (stream->is_held && !keeps) {
		g_string_truncate(stream->packet, stream->held.bytes);
		stream->last_time = stream->held.time;
	}
	stream->is_held = false;
}

bool gjt_rewriter_finish(struct gjt_rewriter *rewriter, GError **error)
{
	GJT_EACH(struct gjt_rewritten_stream, stream, rewriter->streams) {
		flush(stream);
		g_string_free(stream->packet, TRUE);
	}
	check(rewriter, archive_write_close(rewriter->archive) == ARCHIVE_OK);

	g_autofree char *problem = rewriter->problem;

	archive_write_free(rewriter->archive);
	g_ptr_array_unref(rewriter->processes);
	g_ptr_array_unref(rewriter->streams);
	free(rewriter->metadata);
	g_free(rewriter);
	return !problem || gjt_fail(error, "cannot write the archive: %s", problem);
}
