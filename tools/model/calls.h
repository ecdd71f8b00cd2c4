/* Pairs entries with exits, and adds each call to the totals that it belongs to. */
#pragma once

#include "tools/model/process.h"

/* Takes any event of the process. */
void gjt_process_take(struct gjt_process *process, const struct gjt_event *event);
/* The same as taking their entries and exits. */
void gjt_process_take_plain(struct gjt_process *process, const struct gjt_plain_call *calls,
			    size_t count);
void gjt_calls_take_folded(struct gjt_process *process, const struct gjt_event *event);
/* After the last event: calls that are still open are unfinished. */
void gjt_calls_finish(struct gjt_process *process);
void gjt_calls_clear(struct gjt_process *process);

static inline uint64_t gjt_call_count(const struct gjt_call_totals *totals)
{
	return totals ? totals->timing.count + totals->untimed + totals->unfinished : 0;
}
