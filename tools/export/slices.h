/* Writes trace events one by one. There are millions, so they do not go through a JSON tree. */
#pragma once

#include <stdio.h>

#include "tools/render/call-text.h"

struct gjt_slices {
	FILE *file;
	GString *out;
	int64_t origin; /* the time that is 0 */
	bool has_events;
};

struct gjt_track {
	uint32_t pid, tid;
};

struct gjt_slices gjt_slices_open(FILE *file, int64_t origin);
void gjt_slices_close(struct gjt_slices *slices);

/* Starts an event and leaves it open, for further members. `name` is any text. */
void gjt_slices_begin(struct gjt_slices *slices, const char *phase, const char *category,
		      const char *name, struct gjt_track track, int64_t time);
void gjt_slices_duration(struct gjt_slices *slices, int64_t ns);
/* A quoted string. */
void gjt_slices_text(struct gjt_slices *slices, const char *text);
/* `"name":value,` for each of the fields from `first` on. */
void gjt_slices_fields(struct gjt_slices *slices, enum gjt_event_id id,
		       const union gjt_value *values, size_t first);

/* `what` is "process_name" or "thread_name". */
void gjt_slices_name(struct gjt_slices *slices, const char *what, struct gjt_track track,
		     const char *name);
