/* Overrides for NVRTC and nvJitLink, which take their options as command-line flags. */
#pragma once

#include "src/common/plan.h"

struct gjt_flag_list {
	size_t count;
	const char *const *flags;
};

struct gjt_flags {
	struct gjt_flag_list program, merged;
	struct gjt_choice choices[GJT_OPTION_COUNT];
	const int64_t *overrides;
	bool has_overrides;
	const char **owned;
	char texts[GJT_OPTION_COUNT][32];
};

/* Call gjt_flags_clear afterwards. */
void gjt_flags_make(struct gjt_flags *flags, struct gjt_flag_list program, enum gjt_library library,
		    struct gjt_overrides overrides);
void gjt_flags_clear(struct gjt_flags *flags);
