/* Finds the CTF traces that hold our events. The embedded recorder writes one for each process, and
 * LTTng one for each user or process of a session. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct gjt_trace {
	char *path;
	char *root;      /* what the names of saved images start from */
	bool hides_code; /* for the reader to set: its events come with no code in them */
	bool is_embedded;
	bool is_own_layout;      /* its metadata is this build's, so it can be walked directly */
	int64_t epoch_offset_ns; /* if it is */
};

/* The traces in and under `paths`, which ends with NULL. With no paths, those that may be the
 * newest run in the current folder. Fails if there are none. */
GPtrArray *gjt_find_traces(char *const *paths, GError **error);
uint64_t gjt_trace_bytes(const struct gjt_trace *trace);
