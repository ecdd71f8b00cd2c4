/* Goes through the events of a run in order of time, for outputs that have every call. */
#pragma once

#include "tools/model/run.h"

struct gjt_listener {
	/* Returns what `take` is given with that process's events. */
	void *(*add_process)(void *data, const struct gjt_process *process);
	void (*take)(void *data, void *process, const struct gjt_event *event);
	/* If this is set, the run is followed until its processes end, and this is called in each
	 * pause. */
	void (*wait)(void *data);
	void *data;
};

/* The run must be chosen. Says on stderr what is missing from the trace. */
bool gjt_play(const struct gjt_run *run, const struct gjt_listener *listener, GError **error);
