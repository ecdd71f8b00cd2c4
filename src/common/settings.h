/* The GPUJITTRACE_ variables. The shim acts on them, and `gpujittrace run` checks them first. */
#pragma once

#include "src/common/options.h"

#define GJT_VARIABLE_PREFIX "GPUJITTRACE_"
#define GJT_JIT_PREFIX GJT_VARIABLE_PREFIX "JIT_"
#define GJT_OUTPUT_VARIABLE GJT_VARIABLE_PREFIX "OUTPUT"
/* Handed down to child processes: the run's default folder, and that an ancestor is a compiler. */
#define GJT_RUN_VARIABLE GJT_VARIABLE_PREFIX "RUN"
#define GJT_COMPILER_VARIABLE GJT_VARIABLE_PREFIX "IN_COMPILER"

enum gjt_backend { GJT_BACKEND_AUTO, GJT_BACKEND_CTF, GJT_BACKEND_LTTNG, GJT_BACKEND_NONE };
enum gjt_save { GJT_SAVE_JIT, GJT_SAVE_ALL, GJT_SAVE_NONE };

struct gjt_settings {
	int64_t backend; /* enum gjt_backend */
	int64_t families;
	int64_t max_size;
	int64_t save; /* enum gjt_save */
	int64_t force_ptx;
	int64_t cupti;
	int64_t quiet;
	char *output;                        /* NULL if unset */
	char *match;                         /* NULL if unset */
	int64_t overrides[GJT_OPTION_COUNT]; /* GJT_UNSET where there is none */
};

/* Gets one line for each variable that is ignored, and `data`. */
typedef void gjt_complain_fn(const char *message, void *data);

/* Fills all of `settings`; gjt_settings_clear frees the strings in it. */
void gjt_settings_read(struct gjt_settings *settings, char *const *environment,
		       gjt_complain_fn *complain, void *data);
void gjt_settings_clear(struct gjt_settings *settings);
/* Whether an override or a forced compile may give the program other code. */
bool gjt_settings_change_code(const struct gjt_settings *settings);
