/* The processes that a report is about. */
#pragma once

#include "tools/model/reading.h"
#include "tools/model/selection.h"
#include "tools/util/each.h"
#include "tools/util/units.h"

struct gjt_run {
	const struct gjt_selection *selection;
	char *name;
	GPtrArray *other_names; /* of the runs that were passed over, oldest first */
	GPtrArray *processes;   /* in order of their start */
	GPtrArray *builds;      /* of all of them, in order, within the window */
	int64_t start, end;
	struct gjt_window window;
	uint64_t dropped;
	GPtrArray *gaps; /* sentences on why the totals may be short */

	GHashTable *commands; /* the names that belong to the run, or NULL for any */
	GPtrArray *traces;
	GPtrArray *readings; /* of the traces that hold the processes */
};

#define GJT_AUTO_RUN __attribute__((cleanup(gjt_run_clear)))

/* Chooses the processes, and reads little more than who they are. `run` must be all zero. */
bool gjt_run_choose(struct gjt_run *run, const struct gjt_selection *selection, GError **error);
/* Chooses them and reads them. */
bool gjt_run_load(struct gjt_run *run, const struct gjt_selection *selection, GError **error);
void gjt_run_clear(struct gjt_run *run);
bool gjt_run_takes(const struct gjt_run *run, const struct gjt_process *process);

/* A moment as reports print it: since the start of the run, or as a time of day. */
struct gjt_word gjt_run_moment(const struct gjt_run *run, int64_t time);

static inline bool gjt_run_is_complete(const struct gjt_run *run)
{
	return run->gaps->len == 0;
}
