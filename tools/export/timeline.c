#include "tools/export/timeline.h"

#include "src/common/unpack.h"
#include "tools/export/slices.h"
#include "tools/model/inventory.h"
#include "tools/model/phases.h"
#include "tools/model/playback.h"

/* Above any id that the kernel gives out, so that tracks of our own making never collide. */
#define ID_RANGE (1U << 22)
#define JIT_TRACKS ID_RANGE
#define GPU_TRACKS (2 * ID_RANGE)
#define DRIVER_TRACKS (3 * ID_RANGE)

struct open_call {
	enum gjt_call_id call;
	int64_t start;
	union gjt_value inputs[GJT_MOST_INPUTS];
};

struct thread {
	struct gjt_track track;
	unsigned depth;
	struct open_call open[GJT_MOST_NESTING];
};

struct process {
	const struct gjt_process *identity;
	uint32_t pid; /* 0 until it has a track */
	GHashTable *threads;
	struct thread *last_thread;
	GHashTable *kernel_names; /* by handle, or by the id of a gpu_name */
	GHashTable *records;      /* the last of each event, as a struct gjt_moment */
	GHashTable *gpu_streams;  /* handles by CUPTI's number */
	uint64_t live[GJT_OBJECT_KINDS];
};

struct timeline {
	const struct gjt_run *run;
	int64_t families;
	struct gjt_slices slices;
	GStringChunk *strings;
	GPtrArray *processes;
	GHashTable *pids; /* by host and pid */
	GHashTable *named_tracks;
	uint64_t flows;
};

static bool is_new_track(struct timeline *timeline, struct gjt_track track)
{
	return g_hash_table_add(timeline->named_tracks,
				GSIZE_TO_POINTER((uint64_t)track.pid << 32 | track.tid));
}

G_GNUC_PRINTF(3, 4)
static void name_track(struct timeline *timeline, struct gjt_track track, const char *format, ...)
{
	va_list arguments;

	if (!is_new_track(timeline, track))
		return;
	va_start(arguments, format);
	g_autofree char *name = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	gjt_slices_name(&timeline->slices, "thread_name", track, name);
}

/* Processes on different hosts can have the same id. */
static uint32_t pid_of(struct timeline *timeline, const struct gjt_process *process)
{
	g_autofree char *key =
		g_strdup_printf("%s %d %s", process->host, process->pid, process->run);
	struct gjt_track track = { GPOINTER_TO_UINT(g_hash_table_lookup(timeline->pids, key)), 0 };

	if (track.pid)
		return track.pid;
	for (track.pid = (uint32_t)MAX(process->pid, 1); !is_new_track(timeline, track);)
		track.pid += ID_RANGE + 1;
	g_hash_table_insert(timeline->pids, g_steal_pointer(&key), GUINT_TO_POINTER(track.pid));

	g_autofree char *name =
		process->rank < 0 ? g_strdup_printf("%s on %s", process->program, process->host)
				  : g_strdup_printf("rank %d: %s on %s", process->rank,
						    process->program, process->host);

	gjt_slices_name(&timeline->slices, "process_name", track, name);
	return track.pid;
}

static bool shows(const struct timeline *timeline, enum gjt_family family, int64_t start,
		  int64_t end)
{
	return (timeline->families >> family & 1) && end >= timeline->run->window.since &&
	       start <= timeline->run->window.until;
}

/* Compiles get a track of their own under the thread, named for what was compiled. */
static void add_compile(struct timeline *timeline, const struct gjt_build *build)
{
	const struct gjt_track track = { pid_of(timeline, build->process),
					 JIT_TRACKS + (uint32_t)build->tid };
	const bool has_failed = build->outcome == GJT_FAILED;
	g_autofree char *name = g_strdup_printf("%s %s", has_failed ? "FAILED" : "compile",
						gjt_image_label(build->image));
	struct gjt_slices *slices = &timeline->slices;

	name_track(timeline, track, "JIT of thread %d", build->tid);
	gjt_slices_begin(slices, "X", "jit", name, track, build->start);
	gjt_slices_duration(slices, gjt_build_end(build) - build->start);
	g_string_append_printf(
		slices->out, ",\"cname\":\"%s\",\"args\":{\"image\":\"%s\",\"origin\":",
		has_failed ? "terrible" : "bad", gjt_image_name(build->image->id).text);
	gjt_slices_text(slices, build->image->origin);
	gjt_append(slices->out, ",\"code\":");
	gjt_slices_text(slices, build->image->code);
	gjt_append(slices->out, ",\"error_log\":");
	gjt_slices_text(slices, gjt_log_text(build->error_log));
	gjt_append(slices->out, "}}");
}

static void free_process(void *data)
{
	struct process *process = data;

	g_hash_table_unref(process->threads);
	g_hash_table_unref(process->kernel_names);
	g_hash_table_unref(process->records);
	g_hash_table_unref(process->gpu_streams);
	g_free(process);
}

static void *add_process(void *data, const struct gjt_process *identity)
{
	struct process *process = g_new(struct process, 1);

	*process = (struct process){ .identity = identity,
				     .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
				     .kernel_names = g_hash_table_new(NULL, NULL),
				     .records = g_hash_table_new_full(NULL, NULL, NULL, g_free),
				     .gpu_streams = g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(((struct timeline *)data)->processes, process);
	return process;
}

static struct gjt_track track_of(struct timeline *timeline, struct process *process, uint32_t tid)
{
	if (!process->pid)
		process->pid = pid_of(timeline, process->identity);
	return (struct gjt_track){ process->pid, tid };
}

static struct thread *thread_of(struct timeline *timeline, struct process *process, int32_t tid)
{
	struct thread *thread = process->last_thread;

	if (!thread || thread->track.tid != (uint32_t)tid)
		thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));
	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->track = track_of(timeline, process, (uint32_t)tid);
		g_hash_table_insert(process->threads, GINT_TO_POINTER(tid), thread);
		name_track(timeline, thread->track, "%s",
			   tid == process->identity->pid ? "main thread" : "thread");
	}
	return process->last_thread = thread;
}

/* `exit` is NULL for a call that never returned. */
static void add_call(struct timeline *timeline, const struct process *process,
		     const struct thread *thread, const struct open_call *call,
		     const struct gjt_event *exit)
{
	const struct gjt_call_type *type = &gjt_call_types[call->call];
	const int64_t end = exit ? exit->time : timeline->run->end;
	const bool launches_kernel =
		(type->traits & GJT_TRAIT_LAUNCHES) &&
		gjt_event_types[gjt_entry_of(call->call)].fields[0].show == GJT_SHOW_KERNEL;
	const char *kernel = launches_kernel
				     ? g_hash_table_lookup(process->kernel_names,
							   GSIZE_TO_POINTER(call->inputs[0].number))
				     : NULL;
	struct gjt_slices *slices = &timeline->slices;

	if (!shows(timeline, type->family, call->start, end))
		return;
	gjt_slices_begin(slices, "X", gjt_family_names[type->family].name, type->name,
			 thread->track, call->start);
	gjt_slices_duration(slices, end - call->start);
	gjt_append(slices->out, ",\"args\":{");
	if (kernel) {
		gjt_append(slices->out, "\"kernel_name\":");
		gjt_slices_text(slices, kernel);
		gjt_append(slices->out, ",");
	}
	gjt_slices_fields(slices, gjt_entry_of(call->call), call->inputs, 0);
	if (exit && exit->values[0].integer == 0)
		gjt_slices_fields(slices, exit->id, exit->values, 1);
	gjt_append(slices->out, "\"result\":\"");
	if (exit)
		gjt_append_result(slices->out, call->call, exit->values[0].integer);
	else
		gjt_append(slices->out, "unfinished");
	gjt_append(slices->out, "\"}}");
}

static void add_flow_end(struct timeline *timeline, const char *phase, struct gjt_track track,
			 int64_t time)
{
	gjt_slices_begin(&timeline->slices, phase, "event", "wait", track, time);
	gjt_append(timeline->slices.out, ",\"bp\":\"e\",\"id\":");
	gjt_append_decimal(timeline->slices.out, timeline->flows, 1);
	gjt_append(timeline->slices.out, "}");
}

static void follow_event(struct timeline *timeline, struct process *process,
			 const struct thread *thread, const struct open_call *call)
{
	const bool waits = call->call == GJT_CALL_cuStreamWaitEvent;
	void *event = GSIZE_TO_POINTER(call->inputs[waits ? GJT_FIELD_cuStreamWaitEvent_entry_event
							  : GJT_FIELD_cuEventRecord_entry_event]
					       .number);
	struct gjt_moment *record = g_hash_table_lookup(process->records, event);

	if (call->call == GJT_CALL_cuEventDestroy) {
		g_hash_table_remove(process->records, event);
	} else if (!waits) {
		if (!record)
			g_hash_table_insert(process->records, event,
					    record = g_new(struct gjt_moment, 1));
		*record =
			(struct gjt_moment){ call->start, (int32_t)thread->track.tid, call->call };
	} else if (record && shows(timeline, GJT_FAMILY_EVENT, record->time, record->time) &&
		   shows(timeline, GJT_FAMILY_STREAM, call->start, call->start)) {
		timeline->flows++;
		add_flow_end(timeline, "s",
			     (struct gjt_track){ process->pid, (uint32_t)record->tid },
			     record->time);
		add_flow_end(timeline, "f", thread->track, call->start);
	}
}

static void count_handle(struct timeline *timeline, struct process *process,
			 const struct thread *thread, const struct gjt_event *exit)
{
	const enum gjt_call_id call = gjt_call_of(exit->id);
	const enum gjt_object_kind kind = gjt_kind_made_or_ended(call);

	if (gjt_call_types[call].traits & GJT_TRAIT_CREATES)
		process->live[kind]++;
	else
		process->live[kind] -= process->live[kind] > 0;
	if (!shows(timeline, gjt_call_types[call].family, exit->time, exit->time))
		return;
	gjt_slices_begin(&timeline->slices, "C", "handles", gjt_object_kind_names[kind],
			 thread->track, exit->time);
	gjt_append(timeline->slices.out, ",\"args\":{\"live\":");
	gjt_append_decimal(timeline->slices.out, process->live[kind], 1);
	gjt_append(timeline->slices.out, "}}");
}

static void take_entry(struct timeline *timeline, struct process *process,
		       const struct gjt_event *event)
{
	const struct gjt_event_type *type = &gjt_event_types[event->id];
	struct thread *thread = thread_of(timeline, process, event->tid);

	thread->depth -= thread->depth == GJT_MOST_NESTING;

	struct open_call *call = &thread->open[thread->depth++];

	call->call = gjt_call_of(event->id);
	call->start = event->time;
	for (size_t i = 0; i < type->field_count; i++) {
		call->inputs[i] = event->values[i];
		if (type->fields[i].show == GJT_SHOW_TEXT)
			call->inputs[i].text = g_string_chunk_insert_const(timeline->strings,
									   event->values[i].text);
	}
}

static void take_exit(struct timeline *timeline, struct process *process,
		      const struct gjt_event *event)
{
	struct thread *thread = thread_of(timeline, process, event->tid);
	const enum gjt_call_id id = gjt_call_of(event->id);
	unsigned depth = thread->depth;

	while (depth && thread->open[depth - 1].call != id)
		depth--;
	if (!depth)
		return;
	thread->depth = depth - 1;
	add_call(timeline, process, thread, &thread->open[thread->depth], event);
	if (event->values[0].integer != 0)
		return;
	if (gjt_call_types[id].traits & (GJT_TRAIT_CREATES | GJT_TRAIT_DESTROYS))
		count_handle(timeline, process, thread, event);
	if (id == GJT_CALL_cuEventRecord || id == GJT_CALL_cuEventRecordWithFlags ||
	    id == GJT_CALL_cuStreamWaitEvent || id == GJT_CALL_cuEventDestroy)
		follow_event(timeline, process, thread, &thread->open[thread->depth]);
}

static void add_span(struct timeline *timeline, struct gjt_track track, const char *name,
		     int64_t start, uint64_t ns)
{
	gjt_slices_begin(&timeline->slices, "X", "cupti", name ? name : "kernel", track, start);
	gjt_slices_duration(&timeline->slices, (int64_t)ns);
	gjt_append(timeline->slices.out, "}");
}

static void add_gpu_kernel(struct timeline *timeline, struct process *process,
			   const struct gjt_event *event)
{
	const struct gjt_fact_gpu_kernel *kernel = GJT_FACT(gpu_kernel, event);
	const struct gjt_track track =
		track_of(timeline, process, GPU_TRACKS + (uint32_t)kernel->stream_id);
	const uint64_t stream = GPOINTER_TO_SIZE(
		g_hash_table_lookup(process->gpu_streams, GSIZE_TO_POINTER(kernel->stream_id)));
	const int64_t start = (int64_t)((uint64_t)event->time - kernel->ago_ns);

	if (!shows(timeline, GJT_FAMILY_LAUNCH, start, start))
		return;
	name_track(timeline, track, "GPU %d stream %s", (int)kernel->device,
		   stream ? gjt_handle(stream).text : gjt_count(kernel->stream_id).text);
	add_span(timeline, track,
		 g_hash_table_lookup(process->kernel_names, GSIZE_TO_POINTER(kernel->name)), start,
		 kernel->duration_ns);
}

/* Each kind has its own track, since they overlap without nesting. */
static void add_driver_work(struct timeline *timeline, struct process *process,
			    const struct gjt_event *event)
{
	const struct gjt_fact_driver_work *work = GJT_FACT(driver_work, event);
	const struct gjt_track track =
		track_of(timeline, process, DRIVER_TRACKS + g_str_hash(work->kind) % ID_RANGE);
	const int64_t start = (int64_t)((uint64_t)event->time - work->ago_ns);

	if (!shows(timeline, GJT_FAMILY_MODULE, start, start))
		return;
	name_track(timeline, track, "driver: %s", work->kind);
	add_span(timeline, track, work->kind, start, work->duration_ns);
}

static void name_kernel(struct timeline *timeline, struct process *process, uint64_t key,
			const char *symbol)
{
	g_autofree char *name = gjt_demangle(symbol, false);

	if (*name)
		g_hash_table_insert(process->kernel_names, GSIZE_TO_POINTER(key),
				    g_string_chunk_insert_const(timeline->strings, name));
}

static void take(void *timeline, void *process, const struct gjt_event *event)
{
	if (!gjt_is_fact(event->id))
		(gjt_is_entry(event->id) ? take_entry : take_exit)(timeline, process, event);
	else if (event->id == GJT_EVENT_kernel)
		name_kernel(timeline, process, GJT_FACT(kernel, event)->kernel,
			    GJT_FACT(kernel, event)->name);
	else if (event->id == GJT_EVENT_gpu_name)
		name_kernel(timeline, process, GJT_FACT(gpu_name, event)->id,
			    GJT_FACT(gpu_name, event)->name);
	else if (event->id == GJT_EVENT_gpu_stream)
		g_hash_table_insert(((struct process *)process)->gpu_streams,
				    GSIZE_TO_POINTER(GJT_FACT(gpu_stream, event)->id),
				    GSIZE_TO_POINTER(GJT_FACT(gpu_stream, event)->stream));
	else if (event->id == GJT_EVENT_gpu_kernel)
		add_gpu_kernel(timeline, process, event);
	else if (event->id == GJT_EVENT_driver_work)
		add_driver_work(timeline, process, event);
}

static void add_unfinished(struct timeline *timeline)
{
	GJT_EACH(const struct process, process, timeline->processes) {
		g_autoptr(GPtrArray) threads = gjt_values_of(process->threads);

		GJT_EACH(const struct thread, thread, threads)
			for (unsigned i = 0; i < thread->depth; i++)
				add_call(timeline, process, thread, &thread->open[i], NULL);
	}
}

void gjt_export_timeline(FILE *file, const struct gjt_run *run, int64_t families)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
	g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func(free_process);
	g_autoptr(GHashTable) pids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) named_tracks = g_hash_table_new(NULL, NULL);
	struct timeline timeline = { run,          families,  gjt_slices_open(file, run->start),
				     strings,      processes, pids,
				     named_tracks, 0 };

	GJT_EACH(const struct gjt_build, build, run->builds)
		if (build->image && (build->compile_ns || build->outcome == GJT_FAILED) &&
		    build->step != GJT_STEP_BEGIN &&
		    (families >> gjt_call_types[build->call].family & 1))
			add_compile(&timeline, build);
	gjt_play(run, &(struct gjt_listener){ add_process, take, NULL, &timeline }, NULL);
	add_unfinished(&timeline);
	gjt_slices_close(&timeline.slices);
}
