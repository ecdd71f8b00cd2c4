/* Builds a run's recipes again under each variation, and sets the results beside the recorded ones.
 */
#pragma once

#include "tools/rebuild/attempt.h"

struct gjt_replay {
	const struct gjt_inventory *inventory;
	const GPtrArray *recipes;
	const GArray *variations; /* of struct gjt_variation */
	char *const *include_folders;
	unsigned workers;
};

/* Returns a report with "builds", each with its "attempts", and "kernels". */
json_t *gjt_replay(const struct gjt_replay *replay);
