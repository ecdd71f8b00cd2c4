/* Walks the embedded recorder's files itself, which is many times faster than Babeltrace. Files are
 * read in pieces and not mapped, so that memory stays flat and a writer can do no harm. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/ctf.h"
#include "tools/read/source.h"
#include "tools/util/each.h"
#include "tools/util/heap.h"

/* The streams of a trace share this much, which stays in a core's cache. */
#define BUFFER_BYTES (512U << 10)
#define SMALLEST_PIECE (4U << 10)
#define LARGEST_EVENT ((size_t)GJT_MAX_FIELDS * (GJT_TEXT_LIMIT + 1U))
#define STATUS_STREAM 0U

struct cursor {
	const unsigned char *next, *end;
	struct gjt_ctf_event decoded;
	struct gjt_event event;

	uint32_t stream;
	GArray *packets; /* their numbers, in order */
	guint packet;    /* index of the one being read */
	size_t offset;   /* in its file, of `end`; 0 before its header is read */
	uint64_t begin_time;
	unsigned char *buffer;
	bool has_gap;
};

/* All 0 for a call that is not plain. */
static struct layout {
	struct gjt_ctf_pair_layout pair;
	uint8_t handles[2], block;
} layouts[GJT_CALL_COUNT];

struct direct {
	struct gjt_source source;
	const struct gjt_trace *trace;
	GHashTable *cursors;
	GArray *heap;
	bool top_is_used;
	uint64_t folds;
};

__attribute__((constructor)) static void work_out_layouts(void)
{
	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++) {
		const struct gjt_call_type *type = &gjt_call_types[call];
		const enum gjt_event_id entry = gjt_entry_of(call);
		uint8_t fields[2];
		const unsigned count = gjt_handle_fields(call, fields);

		if (count && type->family >= GJT_FAMILY_STREAM &&
		    type->family != GJT_FAMILY_CONTEXT &&
		    !(type->traits & (GJT_TRAIT_CREATES | GJT_TRAIT_DESTROYS)))
			layouts[call] = (struct layout){
				gjt_ctf_pair_layout_of(call),
				{ gjt_ctf_field_offset(entry, fields[0]),
				  gjt_ctf_field_offset(entry, fields[count - 1]) },
				gjt_ctf_field_offset(entry, gjt_field_named(entry, "block_x"))
			};
	}
}

static void free_cursor(void *data)
{
	struct cursor *cursor = data;

	g_array_unref(cursor->packets);
	g_free(cursor->buffer);
	g_free(cursor);
}

static uint32_t packet_number(const struct cursor *cursor, guint index)
{
	return g_array_index(cursor->packets, uint32_t, index);
}

static int open_packet(const struct direct *direct, uint32_t stream, uint32_t number)
{
	g_autofree char *path =
		g_strdup_printf("%s/" GJT_CTF_PACKET_NAME, direct->trace->path, stream, number);

	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool give_up_packet(struct direct *direct, struct cursor *cursor, const char *why)
{
	gjt_source_note_damage(&direct->source, "%s/" GJT_CTF_PACKET_NAME " %s",
			       direct->trace->path, cursor->stream,
			       packet_number(cursor, cursor->packet), why);
	cursor->next = cursor->end = NULL;
	cursor->offset = SIZE_MAX;
	return false;
}

/* Reads on from the first event that is not decoded yet. False if the packet has no more. */
static bool read_piece(struct direct *direct, struct cursor *cursor, int fd)
{
	const size_t undecoded = (uintptr_t)cursor->end - (uintptr_t)cursor->next;
	struct gjt_ctf_packet header;

	if (pread(fd, &header, sizeof header, 0) != sizeof header || header.magic != GJT_CTF_MAGIC)
		return give_up_packet(direct, cursor, fd < 0 ? "is gone" : "is not a packet");
	if (!cursor->offset) {
		cursor->begin_time = header.begin_time;
		cursor->offset = sizeof header;
		cursor->decoded.time = header.begin_time;
		cursor->event.pid = header.pid;
		cursor->event.tid = header.tid;
	}
	const size_t content = header.content_bits / CHAR_BIT;
	const size_t start = cursor->offset - undecoded;

	if (content <= cursor->offset || undecoded > LARGEST_EVENT)
		return undecoded ? give_up_packet(direct, cursor, "has a damaged event") : false;
	const size_t piece = MAX(BUFFER_BYTES / MAX(direct->heap->len, 4), SMALLEST_PIECE);
	const size_t wanted =
		MIN(content - start, MAX(cursor->buffer ? piece : SMALLEST_PIECE, 2 * undecoded));

	cursor->buffer = g_realloc(cursor->buffer, wanted);
	const ssize_t got = pread(fd, cursor->buffer, wanted, (off_t)start);

	if (got <= (ssize_t)undecoded)
		return give_up_packet(direct, cursor, "is cut short");
	/* At its size limit the recorder uses the file again, for another packet. */
	if (pread(fd, &header, sizeof header, 0) != sizeof header ||
	    header.begin_time != cursor->begin_time)
		return give_up_packet(direct, cursor, "is gone");
	cursor->next = cursor->buffer;
	cursor->end = cursor->buffer + got;
	cursor->offset = start + (size_t)got;
	gjt_bytes_read += (size_t)got - undecoded;
	return true;
}

static bool refill(struct direct *direct, struct cursor *cursor)
{
	for (;;) {
		const int fd = cursor->offset == SIZE_MAX
				       ? -1
				       : open_packet(direct, cursor->stream,
						     packet_number(cursor, cursor->packet));
		const bool has_more = cursor->offset != SIZE_MAX && read_piece(direct, cursor, fd);

		if (fd >= 0)
			close(fd);
		if (has_more)
			return true;
		if (cursor->packet + 1 == cursor->packets->len) {
			g_clear_pointer(&cursor->buffer, g_free);
			cursor->next = cursor->end = NULL;
			return false;
		}
		cursor->packet++;
		cursor->offset = 0;
		cursor->next = cursor->end = NULL;
	}
}

/* The time of the next event, whose header must be in the buffer. */
static inline int64_t next_time(const struct direct *direct, const struct cursor *cursor)
{
	uint64_t time;
	uint32_t low_bits;
	uint16_t id;

	memcpy(&id, cursor->next, sizeof id);
	if (G_UNLIKELY(id == GJT_CTF_LONG_HEADER_ID)) {
		memcpy(&time, cursor->next + 2 * sizeof id, sizeof time);
	} else {
		memcpy(&low_bits, cursor->next + sizeof id, sizeof low_bits);
		time = gjt_ctf_whole_time(cursor->decoded.time, low_bits);
	}
	return (int64_t)(time + (uint64_t)direct->trace->epoch_offset_ns);
}

static inline bool has_header(const struct cursor *cursor)
{
	const size_t left = (uintptr_t)cursor->end - (uintptr_t)cursor->next;

	return left >= GJT_CTF_LONG_HEADER_BYTES ||
	       (left >= GJT_CTF_HEADER_BYTES && (cursor->next[0] & cursor->next[1]) != UINT8_MAX);
}

static bool reach_header(struct direct *direct, struct cursor *cursor)
{
	while (!has_header(cursor))
		if (!refill(direct, cursor))
			return false;
	return true;
}

/* The top stream's event lasts until this, which may read over it. */
static inline void settle_used(struct direct *direct)
{
	struct gjt_heap_entry *top = gjt_heap_top(direct->heap);

	if (!direct->top_is_used)
		return;
	direct->top_is_used = false;
	if (G_LIKELY(has_header(top->item)) || reach_header(direct, top->item)) {
		top->time = next_time(direct, top->item);
		gjt_heap_settle(direct->heap);
	} else {
		gjt_heap_pop(direct->heap);
	}
}

/* The recorder counts its folds in the loss event, which is the first of the status stream. */
static uint64_t count_folds(const struct direct *direct)
{
	const int fd = open_packet(direct, STATUS_STREAM, 0);
	unsigned char bytes[GJT_CTF_FIXED_EVENT_BYTES];
	const ssize_t got = pread(fd, bytes, sizeof bytes, sizeof(struct gjt_ctf_packet));
	struct gjt_ctf_event event = { 0 };

	if (fd >= 0)
		close(fd);
	if (got <= 0 || !gjt_ctf_decode_slowly(bytes, bytes + got, &event) ||
	    event.id != GJT_EVENT_loss)
		return 0;
	return event.values[offsetof(struct gjt_fact_loss, folds) / sizeof *event.values].number;
}

static const struct gjt_event *next_event(struct gjt_source *source)
{
	struct direct *direct = (struct direct *)source;

	for (settle_used(direct); direct->heap->len; settle_used(direct)) {
		const struct gjt_heap_entry *top = gjt_heap_top(direct->heap);
		struct cursor *cursor = top->item;
		const unsigned char *after =
			gjt_ctf_decode(cursor->next, cursor->end, &cursor->decoded);

		direct->top_is_used = true;
		if (after) {
			cursor->next = after;
			cursor->event.id = cursor->decoded.id;
			cursor->event.time = top->time;
			return &cursor->event;
		}
		refill(direct, cursor);
	}
	if (count_folds(direct) != direct->folds)
		gjt_source_note_damage(source, "%s was folded to its size limit while it was read",
				       direct->trace->path);
	return NULL;
}

static size_t next_plain(struct gjt_source *source, int32_t pid, struct gjt_plain_call *calls,
			 size_t room)
{
	struct direct *direct = (struct direct *)source;
	struct gjt_plain_call *call = calls;
	struct gjt_ctf_pair pair;

	settle_used(direct);
	for (struct gjt_heap_entry *top = gjt_heap_top(direct->heap);
	     direct->heap->len && call < calls + room; call++) {
		struct cursor *cursor = top->item;
		const unsigned char *raw = cursor->next;

		if (cursor->end - raw < GJT_CTF_PAIR_BYTES || cursor->event.pid != pid)
			break;

		const enum gjt_event_id id = (uint16_t)gjt_ctf_word_at(raw);

		if (!gjt_is_entry(id))
			break;

		const struct layout *layout = &layouts[gjt_call_of(id)];

		if (!gjt_ctf_read_pair(raw, layout->pair, cursor->decoded.time, &pair))
			break;
		call->call = gjt_call_of(id);
		call->tid = cursor->event.tid;
		call->result = pair.result;
		call->ns = pair.duration;
		call->start = top->time;
		call->handles[0] = gjt_ctf_word_at(raw + layout->handles[0]);
		call->handles[1] = gjt_ctf_word_at(raw + layout->handles[1]);
		memcpy((char *)call + offsetof(struct gjt_plain_call, block), raw + layout->block,
		       sizeof call->block + sizeof call->shared_bytes);
		call->raw = raw;
		cursor->next += layout->pair.end;
		cursor->decoded.time = pair.time + pair.duration;
		top->time = next_time(direct, cursor);
		gjt_heap_settle(direct->heap);
	}
	return (size_t)(call - calls);
}

void gjt_plain_call_inputs(const struct gjt_plain_call *call, union gjt_value *inputs)
{
	struct gjt_ctf_event event = { 0 };

	gjt_ctf_decode(call->raw, (const unsigned char *)call->raw + GJT_CTF_PAIR_BYTES, &event);
	memcpy(inputs, event.values, gjt_event_types[event.id].field_count * sizeof *inputs);
}

static struct cursor *cursor_for(struct direct *direct, uint32_t stream)
{
	struct cursor *cursor = g_hash_table_lookup(direct->cursors, GUINT_TO_POINTER(stream));

	if (!cursor) {
		cursor = g_new0(struct cursor, 1);
		cursor->stream = stream;
		cursor->packets = g_array_new(FALSE, FALSE, sizeof(uint32_t));
		cursor->event.values = cursor->decoded.values;
		g_hash_table_insert(direct->cursors, GUINT_TO_POINTER(stream), cursor);
	}
	return cursor;
}

/* The stream in the high half and the packet in the low, or false for any other file. */
static bool parse_packet_name(const char *name, uint64_t *key)
{
	char *end;

	if (!g_str_has_prefix(name, "stream-"))
		return false;
	const uint32_t stream = (uint32_t)strtoul(name + strlen("stream-"), &end, 10);
	const uint32_t number = *end ? (uint32_t)strtoul(end + 1, NULL, 10) : 0;
	g_autofree char *expected = g_strdup_printf(GJT_CTF_PACKET_NAME, stream, number);

	*key = (uint64_t)stream << 32 | number;
	return strcmp(name, expected) == 0;
}

static int compare_keys(const void *a, const void *b)
{
	return GJT_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void add_packet(struct direct *direct, uint32_t stream, uint32_t number)
{
	struct cursor *cursor = cursor_for(direct, stream);
	const uint32_t expected =
		cursor->packets->len ? packet_number(cursor, cursor->packets->len - 1) + 1 : 0;

	if (number < expected)
		return;
	/* Folding leaves one gap in a stream. */
	if (number > expected && (cursor->has_gap || !direct->folds))
		gjt_source_note_damage(&direct->source, "%s/" GJT_CTF_PACKET_NAME " is missing",
				       direct->trace->path, stream, expected);
	cursor->has_gap |= number > expected;
	g_array_append_val(cursor->packets, number);
}

static void refresh(struct gjt_source *source)
{
	struct direct *direct = (struct direct *)source;
	g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	GHashTableIter iterator;
	struct cursor *cursor;
	uint64_t key;

	direct->folds = count_folds(direct);
	g_autoptr(GDir) folder = g_dir_open(direct->trace->path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));)
		if (parse_packet_name(name, &key))
			g_array_append_val(keys, key);
	g_array_sort(keys, compare_keys);
	for (guint i = 0; i < keys->len; i++) {
		key = g_array_index(keys, uint64_t, i);
		add_packet(direct, (uint32_t)(key >> 32), (uint32_t)key);
	}
	for (g_hash_table_iter_init(&iterator, direct->cursors);
	     g_hash_table_iter_next(&iterator, NULL, (void **)&cursor);)
		if (reach_header(direct, cursor))
			gjt_heap_push(direct->heap,
				      (struct gjt_heap_entry){ next_time(direct, cursor),
							       cursor->stream, cursor });
}

static void close_direct(struct gjt_source *source)
{
	struct direct *direct = (struct direct *)source;

	g_hash_table_unref(direct->cursors);
	g_array_unref(direct->heap);
	g_free(direct);
}

struct gjt_source *gjt_direct_open(const struct gjt_trace *trace)
{
	struct direct *direct = g_new0(struct direct, 1);

	direct->source = (struct gjt_source){ .next = next_event,
					      .next_plain = next_plain,
					      .refresh = refresh,
					      .close = close_direct };
	direct->trace = trace;
	direct->cursors = g_hash_table_new_full(NULL, NULL, NULL, free_cursor);
	direct->heap = g_array_new(FALSE, FALSE, sizeof(struct gjt_heap_entry));
	refresh(&direct->source);
	return &direct->source;
}
