/* Splits a run's wall time by what the processes were waiting for. */
#pragma once

#include "tools/model/run.h"

/* Where two overlap, the time goes to the earlier one here. */
enum gjt_phase {
	GJT_PHASE_DRIVER_JIT,
	GJT_PHASE_COMPILER_LIBRARIES,
	GJT_PHASE_COMPILER_PROCESSES,
	GJT_PHASE_LOADING,
	GJT_PHASE_REST,
	GJT_PHASE_COUNT
};

struct gjt_phases {
	int64_t wall_ns;
	int64_t ns[GJT_PHASE_COUNT];
};

struct gjt_phases gjt_phases_of(const struct gjt_run *run);
enum gjt_phase gjt_build_phase(const struct gjt_build *build);
/* A call that never returned lasts until its process was last heard of. */
int64_t gjt_build_end(const struct gjt_build *build);
/* The wall time that those builds cover. They must be in order. */
int64_t gjt_builds_wall_ns(const GPtrArray *builds);

static inline bool gjt_process_is_compiler(const struct gjt_process *process)
{
	return process->calls[GJT_CALL_compiler];
}
