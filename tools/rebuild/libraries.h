/* Builds recipes with NVRTC and nvJitLink, which need no GPU. The first build confines the process,
 * so that it reads only the toolkit and `include_folders`, and writes nothing. */
#pragma once

#include "tools/rebuild/attempt.h"

/* A recipe for the driver goes through nvJitLink, for the GPU of the trace. */
json_t *gjt_libraries_replay(const struct gjt_recipe *recipe, const struct gjt_variation *variation,
			     char *const *include_folders);
