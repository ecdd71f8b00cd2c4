/* The first stream of a process. It says which process this is, and has a loss event that is kept
 * up to date in place, so that reporting a full disk needs no room on it. */
#pragma once

#include "tracepoints/vocabulary.h"

#define GJT_STATUS_STREAM 0U

/* Returns 0 or -errno. */
int gjt_status_create(const struct gjt_fact_process *process);
/* Counts one event that was not recorded. The first error that is given is reported. */
void gjt_status_count_loss(int error);
/* Call before and after a fold changes files. A reader that sees an odd count, or a new one, knows
 * that its totals may be off. */
void gjt_status_mark_fold(void);
