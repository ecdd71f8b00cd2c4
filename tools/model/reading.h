/* Reads traces into processes, several traces at a time. */
#pragma once

#include "tools/model/process.h"

struct gjt_reading {
	const struct gjt_trace *trace;
	enum gjt_reader reader;
	struct gjt_window window;
	bool only_identity; /* stop after the `process` fact */

	GPtrArray *processes;
	uint64_t discarded;
	char *damage;
};

void gjt_reading_free(void *data);
/* Fills each of the readings, in place of what it held. Shows a progress bar if that takes long. */
void gjt_read_all(GPtrArray *readings);
