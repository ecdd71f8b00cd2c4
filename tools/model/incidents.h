/* Keeps an example and a count of each way in which calls went wrong. */
#pragma once

#include "tools/model/process.h"

void gjt_incidents_init(struct gjt_process *process);
void gjt_incidents_clear(struct gjt_process *process);
/* For a call that failed or had a destroyed handle. */
void gjt_incident_add(struct gjt_process *process, const struct gjt_thread *thread,
		      const struct gjt_open_call *call, int result);
void gjt_incident_add_unfinished(struct gjt_process *process, const struct gjt_thread *thread,
				 const struct gjt_open_call *call);
/* For failures whose arguments the trace does not have. */
void gjt_incident_add_bare(struct gjt_process *process, struct gjt_moment moment, int result,
			   uint64_t count);

/* "CUDA_ERROR_INVALID_PTX", or NULL for a code that is newer than this build. */
const char *gjt_result_name(enum gjt_call_id call, int64_t result);
/* "CUDA_ERROR_INVALID_PTX (218)", which the caller frees. */
char *gjt_describe_result(enum gjt_call_id call, int result);
/* The text argument of that name, or "". */
const char *gjt_incident_text(const struct gjt_incident *incident, const char *name);
