/* All that a trace says of one process. Times are nanoseconds since 1970. */
#pragma once

#include "tools/model/code.h"
#include "tools/model/timing.h"
#include "tools/read/source.h"

#define GJT_MOST_INPUTS 12
#define GJT_MOST_NESTING 6
#define GJT_OBJECT_CACHE_BITS 10
#define GJT_THREAD_CACHE_SIZE 32U

/* In the order of enum gjt_show, from GJT_SHOW_CONTEXT on. */
enum gjt_object_kind {
	GJT_CONTEXT,
	GJT_STREAM,
	GJT_CUDA_EVENT,
	GJT_MODULE,
	GJT_KERNEL,
	GJT_LINK,
	GJT_PROGRAM,
	GJT_OBJECT_KINDS
};

extern const char *const gjt_object_kind_names[GJT_OBJECT_KINDS];

struct gjt_moment {
	int64_t time;
	int32_t tid;
	enum gjt_call_id call;
};

/* What a handle stands for. It stays after it is destroyed, until the handle comes back. */
struct gjt_object {
	uint64_t handle;
	enum gjt_object_kind kind;
	bool is_destroyed;
	bool is_created; /* false if the trace first met it in use */
	int device;      /* -1 if not known */
	unsigned caller;
	uint64_t context;
	struct gjt_moment created, destroyed;
	uint64_t work_before; /* launches and waits, when it was created */
	union {
		struct {
			uint32_t flags;
			int32_t priority;
			uint32_t gpu_id; /* as CUPTI numbers it, or 0 */
			uint64_t launches, waits, blocked_ns;
			uint64_t members; /* more than 0 if this sums up destroyed streams */
		} stream;
		struct {
			int retains;
			bool is_primary;
			struct gjt_object *default_streams[2];
		} owner;
		struct gjt_build *build; /* of a module, a link or a program */
		struct gjt_kernel *kernel;
	};
};

/* How many objects of one kind there have been. */
struct gjt_census {
	uint64_t created, destroyed, peak;
	uint64_t folded_created, folded_destroyed;
};

struct gjt_open_call {
	enum gjt_call_id call;
	bool is_in_window;
	bool is_stale; /* one of its objects had been destroyed */
	int64_t start;
	struct gjt_object *objects[2]; /* of its first handles, or NULL */
	struct gjt_build *build;
	const char *message; /* the first that the driver logged during it, or NULL */
	union gjt_value inputs[GJT_MOST_INPUTS];
};

struct gjt_thread {
	int32_t tid;
	unsigned depth;
	struct gjt_object *context; /* the current one, or NULL */
	GSList *pushed_contexts;
	struct gjt_build *next_build; /* gathers the facts that come before an entry */
	struct gjt_build *last_build; /* gathers those after an exit */
	struct gjt_open_call open[GJT_MOST_NESTING];
};

/* A call that failed, used a destroyed handle or never returned. It stands for all like it. */
struct gjt_incident {
	struct gjt_moment first;
	int64_t last_time;
	uint64_t count;
	int result;
	bool is_stale, is_unfinished;
	bool has_inputs;  /* false if only the exit or a total was recorded */
	uint64_t context; /* the current one */
	int device;
	union gjt_value inputs[GJT_MOST_INPUTS];
	struct gjt_object objects[2]; /* as they were then; a handle of 0 is none */
	struct gjt_build *build;      /* the call itself, or the load that its handle came from */
	struct gjt_kernel *kernel;
	const char *message; /* from the driver's log, or NULL */
	uint64_t launches_before;
};

struct gjt_call_totals {
	uint64_t untimed; /* exits whose entry is missing */
	uint64_t errors, unfinished, not_ready;
	struct gjt_timing timing;
};

struct gjt_window {
	int64_t since, until;
};

#define GJT_ALL_TIME ((struct gjt_window){ INT64_MIN, INT64_MAX })

struct gjt_gpu_time {
	uint64_t id;
	const char *name; /* or NULL */
	int device;
	uint64_t count, ns;
};

struct gjt_gpu {
	GHashTable *kernels, *streams, *driver_work; /* of struct gjt_gpu_time, by id */
	GHashTable *stream_ids; /* by handle, or for a legacy stream by context */
};

struct gjt_process {
	const struct gjt_trace *trace;
	struct gjt_window window;
	GStringChunk *strings;

	int32_t pid, parent, rank;
	uint64_t instance;
	bool is_described; /* its `process` event is in the trace */
	const char *run, *job, *host, *program;
	int64_t families;
	unsigned format;
	int64_t start, end;
	bool has_exited;
	int exit_status;
	GHashTable *variables;
	int64_t overrides[GJT_OPTION_COUNT];
	struct gjt_fact_driver driver;       /* a version of 0 if there is none */
	struct gjt_fact_cache cache;         /* a null folder if there is none */
	struct gjt_fact_cache_use cache_use; /* all zero if there is none */
	GArray *devices;                     /* of struct gjt_fact_device */
	GHashTable *callers;                 /* frames, by id */
	GPtrArray *notices;                  /* of struct gjt_fact_notice */

	uint64_t dropped;
	int drop_error;
	bool is_folded, has_torn_fold;
	uint64_t folded_calls;
	int64_t folded_first, folded_last;
	bool has_folded_lifetimes; /* some folded calls created or destroyed objects */
	bool has_cut_totals;       /* the window cuts through folded calls */

	struct gjt_call_totals *calls[GJT_CALL_COUNT];
	GHashTable *threads;
	struct gjt_thread *thread_cache[GJT_THREAD_CACHE_SIZE];
	GPtrArray *incidents;
	GHashTable *incident_index;
	GArray *denied_peers;     /* pairs of int: devices for which the query said no */
	uint64_t launches, waits; /* counted from their entries on */
	struct gjt_kernel *last_kernel;
	int64_t last_launch_time;

	GHashTable *objects[GJT_OBJECT_KINDS];
	struct gjt_object *object_cache[1U << GJT_OBJECT_CACHE_BITS];
	struct gjt_census census[GJT_OBJECT_KINDS];
	GHashTable *event_census; /* by context */
	GPtrArray *streams;       /* the default streams, and those whose handle has been reused */
	struct gjt_object *old_streams;

	struct gjt_gpu *gpu; /* NULL without CUPTI */
	GHashTable *images;
	GPtrArray *builds;
	GPtrArray *kernels;
	struct gjt_known_image imageless; /* holds the kernels whose image is not known */
};

struct gjt_process *gjt_process_new(const struct gjt_trace *trace, const struct gjt_event *first,
				    struct gjt_window window);
void gjt_process_free(void *data);
/* Whether the event is the `process` fact of a later process with the same id. */
bool gjt_process_is_replaced(const struct gjt_process *process, const struct gjt_event *event);
void gjt_process_take_fact(struct gjt_process *process, const struct gjt_event *event);
/* Copies the event's values to an array or to its fact's struct, with their text made to last. */
void gjt_keep_values(struct gjt_process *process, const struct gjt_event *event, void *copy);

/* Whether it is on this machine and has not ended. */
bool gjt_process_is_running(const struct gjt_process *process);
/* That device, or the first if it is -1. NULL if the trace has none. */
const struct gjt_fact_device *gjt_process_device(const struct gjt_process *process, int device);
/* The value of a recorded variable, or NULL. */
const char *gjt_process_variable(const struct gjt_process *process, const char *name);
struct gjt_thread *gjt_process_find_thread(struct gjt_process *process, int32_t tid);

static inline struct gjt_thread *gjt_process_thread(struct gjt_process *process, int32_t tid)
{
	struct gjt_thread *last = process->thread_cache[(uint32_t)tid % GJT_THREAD_CACHE_SIZE];

	return last && last->tid == tid ? last : gjt_process_find_thread(process, tid);
}

static inline bool gjt_window_holds(struct gjt_window window, int64_t time)
{
	return time >= window.since && time <= window.until;
}

/* For a call that creates or destroys. */
static inline enum gjt_object_kind gjt_kind_made_or_ended(enum gjt_call_id call)
{
	const bool creates = gjt_call_types[call].traits & GJT_TRAIT_CREATES;
	const struct gjt_field *handle = creates ? &gjt_event_types[gjt_exit_of(call)].fields[1]
						 : &gjt_event_types[gjt_entry_of(call)].fields[0];

	return (enum gjt_object_kind)(handle->show - GJT_SHOW_CONTEXT);
}

/* A copy that lasts as long as the process. */
static inline const char *gjt_process_keep(struct gjt_process *process, const char *text)
{
	return g_string_chunk_insert_const(process->strings, text);
}

static inline unsigned gjt_device_arch(const struct gjt_fact_device *device)
{
	return device ? (unsigned)(10 * device->major + device->minor) : 0;
}

#define GJT_FACT(name, event) ((const struct gjt_fact_##name *)(const void *)(event)->values)
