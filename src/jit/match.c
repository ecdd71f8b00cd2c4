/* GPUJITTRACE_MATCH: which images get the overrides. */
#include <inttypes.h>
#include <stdio.h>

#include "src/common/text.h"
#include "src/guest/config.h"
#include "src/guest/loader.h"
#include "src/jit/input.h"
#include "src/modules/modules.h"

static bool has_matching_kernel(const struct gjt_image *image)
{
	static const struct gjt_match_module *_Atomic module;
	static atomic_bool has_tried;

	if (!module)
		module = gjt_load_module("match", GJT_MATCH_SYMBOL,
					 !atomic_exchange(&has_tried, true));
	return module && module->has_kernel(image, gjt_config()->match);
}

bool gjt_input_matches(const struct gjt_input *input)
{
	const char *glob = gjt_config()->match;
	char id[17];

	if (!glob)
		return true;
	snprintf(id, sizeof id, "%016" PRIx64, input->id);
	return gjt_glob_names(glob, id) || gjt_glob_names(glob, input->origin) ||
	       gjt_glob_names(glob, input->name) || has_matching_kernel(&input->image);
}
