/* Fills the driver's cache from recipes, in parallel, and checks that the results stay there. */
#pragma once

#include "tools/rebuild/attempt.h"

/* Returns a report with "gpus", "compiled", "cached", "binary", "no_code", "failed", "failures",
 * "compile_ns", "wall_ns", "interrupted" and "cache_problem". NULL if the driver cannot be used. */
json_t *gjt_warm(const GPtrArray *recipes, unsigned workers, GError **error);
/* For each recipe and architecture, whether it would compile, run as it is, or fail. */
json_t *gjt_predict(const GPtrArray *recipes, const GArray *architectures);
