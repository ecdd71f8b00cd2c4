/* The events of one trace, in order of time. Nothing beyond this folder knows of CTF or Babeltrace.
 */
#pragma once

#include <stdatomic.h>

#include "tools/read/trace.h"
#include "tracepoints/vocabulary.h"

struct gjt_event {
	enum gjt_event_id id;
	int32_t pid, tid;
	int64_t time;                  /* nanoseconds since 1970 */
	const union gjt_value *values; /* GJT_MAX_FIELDS of them; text is never NULL */
};

/* An entry and its exit at once, for a call that did not fail, and that makes, ends and finds
 * nothing. Nearly all calls are such, and a summary needs little of them. */
struct gjt_plain_call {
	enum gjt_call_id call;
	int32_t tid;
	int32_t result;
	uint32_t ns;
	int64_t start;
	uint64_t handles[2];             /* those of gjt_handle_fields; a lone one stands twice */
	uint32_t block[3], shared_bytes; /* of a launch that has them */
	const void *raw;
};

struct gjt_source {
	/* NULL at the end. The event lasts until the next call. */
	const struct gjt_event *(*next)(struct gjt_source *source);
	/* Takes the next calls of that process, in the order of their entries, while they are
	 * plain. They last until the next call. NULL if this source cannot. */
	size_t (*next_plain)(struct gjt_source *source, int32_t pid, struct gjt_plain_call *calls,
			     size_t room);
	/* After the end: looks for what has been written since. NULL if this source cannot. */
	void (*refresh)(struct gjt_source *source);
	void (*close)(struct gjt_source *source);

	uint64_t discarded; /* by LTTng */
	char *damage;       /* why some of the trace could not be read, or NULL */
};

enum gjt_reader { GJT_READER_AUTO, GJT_READER_BABELTRACE };

/* By all sources together, roughly. */
extern _Atomic uint64_t gjt_bytes_read;

/* A trace that cannot be opened gives a source with no events, and `damage` set. */
struct gjt_source *gjt_source_open(const struct gjt_trace *trace, enum gjt_reader reader);
void gjt_source_close(struct gjt_source *source);

/* Fills in all the fields of a plain call's entry. */
void gjt_plain_call_inputs(const struct gjt_plain_call *call, union gjt_value *inputs);
/* The first two fields of the entry that are handles to follow. Returns how many there are. */
unsigned gjt_handle_fields(enum gjt_call_id call, uint8_t fields[2]);

/* For the sources themselves. The first damage is the one that is reported. */
void gjt_source_note_damage(struct gjt_source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);
struct gjt_source *gjt_direct_open(const struct gjt_trace *trace);
struct gjt_source *gjt_babeltrace_open(const struct gjt_trace *trace);
/* Takes over `inner`. */
struct gjt_source *gjt_without_code(struct gjt_source *inner);
/* A scratch copy of the trace with each stream cut before its damage, or NULL. */
char *gjt_salvage(const struct gjt_trace *trace);
