/* Runs numbered jobs in worker processes, so that a compiler's crash costs only its own job.
 * Workers are forked when they are first needed, and see the caller's memory as it is then. */
#pragma once

#include "tools/report/json.h"

struct gjt_pool_tasks {
	/* Runs in a worker. If the result has "crowded", the job goes to another worker while there
	 * is one, and this one ends. */
	json_t *(*work)(size_t job, void *data);
	/* Gets the result, which has "crash" if the worker died. Returns false to start no more
	 * jobs. */
	bool (*take)(size_t job, json_t *result, void *data);
	void *data;
	/* Whether a job that is under way must end even if the command is interrupted. */
	bool finishes_jobs;
};

struct gjt_pool *gjt_pool_new(unsigned workers, struct gjt_pool_tasks tasks);
/* `jobs` is of size_t, in the order to start them. Returns false if it was interrupted. */
bool gjt_pool_run(struct gjt_pool *pool, const GArray *jobs, const char *activity);
void gjt_pool_free(struct gjt_pool *pool);
