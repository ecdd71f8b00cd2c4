/* Builds recipes with this machine's driver. A process that has used it must not fork workers. */
#pragma once

#include "tools/rebuild/attempt.h"

struct gjt_gpu_kind {
	int device;
	unsigned arch;
	char name[128];
};

/* One GPU of each architecture, in an array that lasts. NULL if there is no driver or no GPU. */
const GArray *gjt_gpu_kinds(GError **error);

/* Puts the recipe through the compiler, and so into the cache. A link is not completed. */
json_t *gjt_driver_compile(const struct gjt_recipe *recipe, const struct gjt_gpu_kind *gpu);
/* Builds it to the end, from its PTX, and asks the driver about each kernel. */
json_t *gjt_driver_replay(const struct gjt_recipe *recipe, const struct gjt_gpu_kind *gpu,
			  const struct gjt_variation *variation);
