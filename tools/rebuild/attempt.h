/* One try at building a recipe, as the worker that made it reports it. */
#pragma once

#include "tools/rebuild/recipe.h"
#include "tools/report/json.h"

/* Which options a recorded call is given again. */
struct gjt_variation {
	bool keeps_recorded_overrides;
	int64_t values[GJT_OPTION_COUNT]; /* these beat all others */
};

struct gjt_variation gjt_variation_new(bool keeps_recorded_overrides);
/* Fills `overrides` with what to merge into the program's own options for that call, or for NULL.
 */
void gjt_variation_overrides(const struct gjt_variation *variation, const struct gjt_build *build,
			     int64_t overrides[GJT_OPTION_COUNT]);

/* A result has "engine", "compile_ns", "compiled", "error_log", "left_out" and "kernels", and
 * "error" if it failed. Those of the kernels are taken from the info log. */
json_t *gjt_attempt_new(const char *engine);
void gjt_attempt_fail(json_t *attempt, enum gjt_call_id call, int result);
void gjt_attempt_take_choices(json_t *attempt, const struct gjt_choice choices[GJT_OPTION_COUNT]);
void gjt_attempt_finish(json_t *attempt, int64_t start_us, const char *info_log,
			const char *error_log);

/* Why an attempt or its worker failed, or NULL. */
const char *gjt_attempt_error(const json_t *attempt);
