/* Sorts processes into runs. A run is one command with its children, or all the ranks of one job.
 */
#pragma once

#include "tools/model/process.h"

struct gjt_group {
	const char *name; /* that of its first command */
	const char *job;
	int64_t start;
	GHashTable *commands; /* their names */
	GHashTable *ranks;
};

/* The groups of those processes, oldest first. They borrow the processes' strings. A process with
 * no `process` fact is in none. */
GPtrArray *gjt_group_processes(const GPtrArray *processes);
