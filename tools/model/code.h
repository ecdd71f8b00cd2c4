/* What a process compiled, linked and loaded, and the kernels in it. */
#pragma once

#include <glib.h>

#include "src/common/image.h"
#include "src/common/options.h"

/* A cache with a limit above this keeps any one result. */
#define GJT_ROOMY_CACHE_BYTES (UINT64_C(64) << 20)

enum gjt_outcome {
	GJT_COMPILED,
	GJT_CACHED,
	GJT_BINARY,
	GJT_FAILED,
	GJT_UNKNOWN,
	GJT_OUTCOME_COUNT
};

extern const char *const gjt_outcome_names[GJT_OUTCOME_COUNT];

/* One image as one process saw it. */
struct gjt_known_image {
	uint64_t id, bytes;
	const char *kind, *name, *origin;
	const char *code; /* "sm_80 compute_90" */
	unsigned ptx_version;
	const char *saved;    /* from the trace's root, or NULL */
	GPtrArray *made_from; /* images, or NULL */
	GHashTable *kernels;  /* by name, or NULL */
};

struct gjt_build_option {
	enum gjt_option_id id;
	int64_t requested, effective;
	const char *reason; /* "" if nothing was left out */
};

enum gjt_step {
	GJT_STEP_LOAD,
	GJT_STEP_BEGIN, /* of a link or an NVRTC program */
	GJT_STEP_ADD,
	GJT_STEP_COMPILE,
	GJT_STEP_LINK,
	GJT_STEP_FETCH,
};

/* One call that builds. */
struct gjt_build {
	struct gjt_process *process;
	enum gjt_call_id call;
	enum gjt_step step;
	int32_t tid;
	int64_t start, duration;
	bool is_in_window, is_finished;
	int result;
	int deferred_result; /* the error that a later call got because of this one */
	enum gjt_outcome outcome;
	enum gjt_usable usable;
	uint64_t compile_ns;
	uint64_t launches_before;
	uint64_t handle, context; /* what it created, and where */
	int device;
	unsigned caller;
	unsigned input_type;
	/* For a step of a link or a program that has no image of its own, that of its first input.
	 */
	struct gjt_known_image *image;
	const char *input_name;
	struct gjt_build *unit; /* the step that began its link or program, or NULL */
	GPtrArray *steps;       /* in a unit: the builds that belong to it */
	GPtrArray *parts;       /* of a load: the images that the driver links for it, or NULL */
	GPtrArray *headers;     /* in an NVRTC unit: pairs of a name and an image */
	GPtrArray *expressions; /* in an NVRTC unit: the names that it was asked for */
	const char *symbols;    /* of a load in which a lookup failed: its kernels, a line each */
	GArray *options;        /* of struct gjt_build_option, or NULL */
	GString *error_log, *info_log, *flags; /* or NULL */
};

/* Resources are -1 where they are not known. */
struct gjt_kernel {
	const char *name;
	bool is_nameless;                      /* `name` is its handle */
	struct gjt_known_image *image;         /* or NULL */
	struct gjt_known_image *compiled_from; /* the image whose log has it, or NULL */
	struct gjt_build *build;               /* the load that it came from, or NULL */
	int64_t registers, local_bytes, shared_bytes, max_dynamic_shared_bytes, max_threads;
	int64_t spill_store_bytes, spill_load_bytes, compile_ns;
	uint64_t launches, launch_ns;
	uint64_t gpu_runs, gpu_ns; /* from CUPTI, which also sees the kernels in a graph */
	int64_t last_launch_time;
	uint64_t block_threads, dynamic_shared_bytes; /* of its last launch */
};

/* Whether the build's outcome says what became of its image. */
static inline bool gjt_build_is_load(const struct gjt_build *build)
{
	return build->image && build->is_in_window &&
	       (build->step == GJT_STEP_LOAD || build->step == GJT_STEP_ADD ||
		build->step == GJT_STEP_COMPILE);
}

static inline bool gjt_build_is_drivers(const struct gjt_build *build)
{
	return gjt_call_types[build->call].library == GJT_LIBRARY_DRIVER;
}

/* The step that began its link or program, or else the build itself. */
static inline const struct gjt_build *gjt_build_unit(const struct gjt_build *build)
{
	return build->unit ? build->unit : build;
}

/* A step of a link has the link's. NULL if there are none. */
static inline const GString *gjt_build_flags(const struct gjt_build *build)
{
	return build->flags ? build->flags : gjt_build_unit(build)->flags;
}

static inline bool gjt_build_went_wrong(const struct gjt_build *build)
{
	return build->outcome == GJT_FAILED || !build->is_finished;
}

static inline const char *gjt_log_text(const GString *log)
{
	return log ? log->str : "";
}

/* An error log can hold mere warnings. */
static inline bool gjt_log_has_error(const char *log)
{
	return strstr(log, "error") || strstr(log, "fatal");
}

static inline bool gjt_call_loads_library(enum gjt_call_id call)
{
	return call == GJT_CALL_cuLibraryLoadData || call == GJT_CALL_cuLibraryLoadFromFile;
}

/* The error that the program saw for this build, at once or later. */
static inline int gjt_build_error(const struct gjt_build *build)
{
	return build->result ? build->result : build->deferred_result;
}

const struct gjt_build_option *gjt_build_option(const struct gjt_build *build,
						enum gjt_option_id id);
/* Appends all but the image that decides what code a build gives. `build` may be NULL. */
void gjt_append_build_settings(GString *key, const struct gjt_build *build);
/* What a GPU can do with an image that has this list of code. */
enum gjt_usable gjt_listed_code_usable(const char *code, unsigned gpu);
