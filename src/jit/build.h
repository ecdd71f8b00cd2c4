/* The steps that the driver's loads and links have in common. */
#pragma once

#include "src/jit/capture.h"
#include "src/jit/input.h"

/* Why overrides cannot or must not change this input, or NULL. */
const char *gjt_why_withheld(const struct gjt_input *input);
/* This process's overrides, for a call to the driver. */
struct gjt_overrides gjt_driver_overrides(const char *withheld);
void gjt_record_choices(const struct gjt_choice choices[GJT_OPTION_COUNT]);
/* If GPUJITTRACE_FORCE_PTX applies, a fatbin with only the input's PTX, which the caller frees.
 * The input then counts as PTX. */
void *gjt_force_ptx(struct gjt_input *input);
/* After the exit event: the options, logs and time. `capture` may be NULL. Returns whether the
 * compiler had an error, whatever the call returned. */
bool gjt_record_build(const struct gjt_call *call, const struct gjt_plan *plan,
		      struct gjt_capture *capture);
