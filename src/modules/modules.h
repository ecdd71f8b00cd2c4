/* What the shim's modules offer. Each exports one struct, and is loaded only when it is needed, so
 * that its libraries stay out of other processes. */
#pragma once

#include "src/common/image.h"

struct gjt_lttng_module {
	void (*record)(enum gjt_event_id id, int32_t pid, int32_t tid,
		       const union gjt_value *values);
	bool (*wants)(enum gjt_event_id id);
	/* Whether a session wants any event at all. */
	bool (*has_listener)(void);
};

#define GJT_CUPTI_IS_TAKEN "another profiler has it"

/* What the shim lends to the CUPTI module. */
struct gjt_cupti_host {
	void (*record)(enum gjt_event_id id, const union gjt_value *values);
	void *(*find)(void *library, const char *symbol);
	bool (*has_library)(const char *name);
};

struct gjt_cupti_module {
	/* Returns NULL, or why it cannot. */
	const char *(*start)(const struct gjt_cupti_host *host, int driver_version);
	/* Records what CUPTI still holds, and lets go of it. False if it was not running. */
	bool (*stop)(void);
};

struct gjt_match_module {
	/* Whether the name of a kernel in the image, mangled or not, matches the glob. */
	bool (*has_kernel)(const struct gjt_image *image, const char *glob);
};

extern __attribute__((visibility("default"))) const struct gjt_lttng_module gpujittrace_lttng;
extern __attribute__((visibility("default"))) const struct gjt_cupti_module gpujittrace_cupti;
extern __attribute__((visibility("default"))) const struct gjt_match_module gpujittrace_match;

#define GJT_LTTNG_SYMBOL "gpujittrace_lttng"
#define GJT_CUPTI_SYMBOL "gpujittrace_cupti"
#define GJT_MATCH_SYMBOL "gpujittrace_match"
