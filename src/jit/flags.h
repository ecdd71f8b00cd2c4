/* Overrides for NVRTC and nvJitLink, which take their options as command-line flags. */
#pragma once

#include "src/interpose/binding.h"
#include "src/jit/plan.h"

struct gjt_flag_list {
	size_t count;
	const char *const *flags;
};

struct gjt_flags {
	struct gjt_flag_list program, merged;
	struct gjt_choice choices[GJT_OPTION_COUNT];
	bool has_overrides;
	const char **owned;
	char texts[GJT_OPTION_COUNT][32];
};

/* `withheld` is why no override applies, or NULL. Call gjt_flags_clear afterwards. */
void gjt_flags_make(struct gjt_flags *flags, struct gjt_flag_list program, enum gjt_library library,
		    const char *withheld);
void gjt_flags_clear(struct gjt_flags *flags);
/* The program's flags, and what became of each option. */
void gjt_flags_record(const struct gjt_flags *flags);
