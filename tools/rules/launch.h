/* What the two rules on launches share. */
#pragma once

#include "tools/rules/finding.h"

struct gjt_launch {
	uint64_t grid[3], block[3], threads, shared_bytes;
	const struct gjt_fact_device *device;
	const struct gjt_kernel *kernel; /* or NULL */
};

/* False if the incident is no kernel launch with its shape and its GPU known. */
static inline bool gjt_launch_of(const struct gjt_process *process,
				 const struct gjt_incident *incident, struct gjt_launch *launch)
{
	const int first = incident->has_inputs
				  ? gjt_field_named(gjt_entry_of(incident->first.call), "grid_x")
				  : -1;

	if (first < 0 ||
	    gjt_field_named(gjt_entry_of(incident->first.call), "shared_bytes") != first + 6)
		return false;
	const union gjt_value *shape = &incident->inputs[first];

	*launch = (struct gjt_launch){
		{ shape[0].number, shape[1].number, shape[2].number },
		{ shape[3].number, shape[4].number, shape[5].number },
		shape[3].number * shape[4].number * shape[5].number,
		shape[6].number,
		gjt_process_device(process, incident->device),
		incident->kernel,
	};
	return launch->device;
}

static inline char *gjt_launch_name(const struct gjt_launch *launch)
{
	return gjt_short_name(launch->kernel ? launch->kernel->name : "a kernel");
}
