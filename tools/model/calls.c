#include "tools/model/calls.h"

#include "tools/model/builds.h"
#include "tools/model/gpu.h"
#include "tools/model/incidents.h"
#include "tools/model/kernels.h"
#include "tools/model/objects.h"

/* What the table says of a call, in the form that the hot path needs. */
static struct role {
	uint8_t handle_count;
	uint8_t handle_fields[2];
	uint8_t handle_kinds[2];
	uint8_t traits;
	/* 0 or 1, to add without a branch. The second handle of a plain call is the one that can be
	 * a stream. */
	uint8_t launches, waits, waits_on_stream, launches_on_stream, launches_kernel;
	int8_t block_field;
	bool has_text;
	bool changes_objects;
	bool finds_kernels;
} roles[GJT_CALL_COUNT];

__attribute__((constructor)) static void work_out_roles(void)
{
	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++) {
		const struct gjt_event_type *entry = &gjt_event_types[gjt_entry_of(call)];
		const struct gjt_call_type *type = &gjt_call_types[call];
		struct role *role = &roles[call];

		g_assert(entry->field_count <= GJT_MOST_INPUTS &&
			 entry[1].field_count <= GJT_MOST_OUTPUTS);
		role->has_text = gjt_field_shown_as(gjt_entry_of(call), GJT_SHOW_TEXT) >= 0;
		role->handle_count = (uint8_t)gjt_handle_fields(call, role->handle_fields);
		for (unsigned i = 0; i < 2 && role->handle_count; i++)
			role->handle_kinds[i] =
				(uint8_t)(entry->fields[role->handle_fields[MIN(
								i, role->handle_count - 1U)]]
						  .show -
					  GJT_SHOW_CONTEXT);
		role->launches = (type->traits & GJT_TRAIT_LAUNCHES) != 0;
		role->waits = (type->traits & GJT_TRAIT_BLOCKS) != 0;
		role->launches_on_stream = role->launches && role->handle_kinds[1] == GJT_STREAM;
		role->waits_on_stream = role->waits && role->handle_kinds[1] == GJT_STREAM;
		role->launches_kernel = role->launches && role->handle_kinds[0] == GJT_KERNEL;
		role->traits = (uint8_t)type->traits;
		role->block_field = (int8_t)gjt_field_named(gjt_entry_of(call), "block_x");
		role->changes_objects =
			(type->traits & GJT_TRAIT_CREATES) || type->family == GJT_FAMILY_CONTEXT;
		role->finds_kernels =
			type->family == GJT_FAMILY_MODULE && !(type->traits & GJT_TRAIT_BUILDS);
	}
}

static inline struct gjt_call_totals *totals_of(struct gjt_process *process, enum gjt_call_id call)
{
	if (G_UNLIKELY(!process->calls[call]))
		process->calls[call] = g_new0(struct gjt_call_totals, 1);
	return process->calls[call];
}

/* Only at the end does an open call say that the program crashed or hangs. */
static void abandon(struct gjt_process *process, const struct gjt_thread *thread,
		    const struct gjt_open_call *call, bool is_at_end)
{
	if (!call->is_in_window)
		return;
	totals_of(process, call->call)->unfinished++;
	if (is_at_end)
		gjt_incident_add_unfinished(process, thread, call);
}

static void drop_outermost(struct gjt_process *process, struct gjt_thread *thread)
{
	abandon(process, thread, &thread->open[0], false);
	memmove(thread->open, thread->open + 1, --thread->depth * sizeof *thread->open);
}

static inline void enter(struct gjt_process *process, struct gjt_thread *thread,
			 const struct gjt_event *event)
{
	const enum gjt_call_id id = gjt_call_of(event->id);
	const struct role *role = &roles[id];

	if (G_UNLIKELY(thread->depth == GJT_MOST_NESTING))
		drop_outermost(process, thread);
	struct gjt_open_call *call = &thread->open[thread->depth++];
	bool is_stale = false;

	call->call = id;
	call->start = event->time;
	call->is_in_window = gjt_window_holds(process->window, event->time);
	call->build = NULL;
	call->message = NULL;
	call->objects[0] = call->objects[1] = NULL;
	if (G_UNLIKELY(role->has_text))
		gjt_keep_values(process, event, call->inputs);
	else
		for (size_t i = 0; i < gjt_event_types[event->id].field_count; i++)
			call->inputs[i] = event->values[i];
	for (size_t i = 0; i < role->handle_count; i++) {
		struct gjt_object *object =
			gjt_object_use(process, thread, role->handle_kinds[i],
				       event->values[role->handle_fields[i]].number);

		call->objects[i] = object;
		is_stale |= object && object->is_destroyed;
	}
	call->is_stale = is_stale;
	process->launches += role->launches;
	process->waits += role->waits;
	if (G_UNLIKELY(role->traits & GJT_TRAIT_BUILDS))
		call->build = gjt_build_enter(process, thread, call);
	else if (G_UNLIKELY(role->traits & GJT_TRAIT_DESTROYS) && call->objects[0])
		gjt_objects_destroy(process, call->objects[0],
				    (struct gjt_moment){ event->time, event->tid, id });
}

static inline void add_work(struct gjt_process *process, unsigned traits, struct gjt_object *object,
			    uint64_t count, uint64_t ns)
{
	if (!object)
		return;
	if (object->kind == GJT_STREAM && (traits & GJT_TRAIT_LAUNCHES)) {
		object->stream.launches += count;
	} else if (object->kind == GJT_STREAM) {
		object->stream.waits += count;
		object->stream.blocked_ns += ns;
	} else if (object->kind == GJT_KERNEL) {
		struct gjt_kernel *kernel =
			object->kernel ? object->kernel : gjt_kernel_for_handle(process, object);

		kernel->launches += count;
		kernel->launch_ns += ns;
	}
}

/* The latest entry wins, in whichever order the exits come. */
static inline void note_launch(struct gjt_process *process, struct gjt_kernel *kernel,
			       int64_t start, bool is_real)
{
	const bool is_latest = is_real & (start >= process->last_launch_time);

	process->last_kernel = is_latest ? kernel : process->last_kernel;
	process->last_launch_time = is_latest ? start : process->last_launch_time;
}

static inline void note_shape(struct gjt_kernel *kernel, int64_t start, uint64_t threads,
			      uint64_t shared_bytes)
{
	if (start < kernel->last_launch_time)
		return;
	kernel->last_launch_time = start;
	kernel->block_threads = threads;
	kernel->dynamic_shared_bytes = shared_bytes;
}

static inline void take_work(struct gjt_process *process, const struct role *role,
			     const struct gjt_open_call *call, uint64_t ns)
{
	struct gjt_object *first = call->objects[0];

	if (call->is_in_window) {
		add_work(process, role->traits, first, 1, ns);
		add_work(process, role->traits, call->objects[1], 1, ns);
	}
	if (!role->launches_kernel || !first || !first->kernel)
		return;
	note_launch(process, first->kernel, call->start, true);
	if (role->block_field >= 0) {
		const union gjt_value *shape = &call->inputs[role->block_field];

		note_shape(first->kernel, call->start,
			   shape[0].number * shape[1].number * shape[2].number, shape[3].number);
	}
}

static void take_trouble(struct gjt_process *process, struct gjt_thread *thread,
			 const struct gjt_open_call *call, int result)
{
	const bool is_error = gjt_is_error(call->call, result);

	if (result) {
		process->launches -= roles[call->call].launches;
		process->waits -= roles[call->call].waits;
	}
	if (call->is_in_window) {
		struct gjt_call_totals *totals = totals_of(process, call->call);

		totals->errors += is_error;
		totals->not_ready += result && !is_error;
		if (is_error || call->is_stale)
			gjt_incident_add(process, thread, call, result);
	}
	if (!is_error || call->is_stale || !call->objects[0])
		return;
	if (roles[call->call].traits & GJT_TRAIT_DESTROYS)
		gjt_objects_undo_destroy(process, call->objects[0]);
	else
		gjt_builds_take_late_error(call->objects[0], result);
}

static void take_untimed(struct gjt_process *process, struct gjt_moment moment, int result)
{
	if (!gjt_window_holds(process->window, moment.time))
		return;
	struct gjt_call_totals *totals = totals_of(process, moment.call);

	totals->untimed++;
	if (gjt_is_error(moment.call, result)) {
		totals->errors++;
		gjt_incident_add_bare(process, moment, result, 1);
	}
}

/* Entries and exits can go missing one by one, when LTTng discards events or a session starts. */
static bool unwind_to(struct gjt_process *process, struct gjt_thread *thread, enum gjt_call_id id)
{
	unsigned depth = thread->depth;

	while (depth && thread->open[depth - 1].call != id)
		depth--;
	while (depth && thread->depth > depth)
		abandon(process, thread, &thread->open[--thread->depth], false);
	return depth;
}

static inline void leave(struct gjt_process *process, struct gjt_thread *thread,
			 const struct gjt_event *event)
{
	const enum gjt_call_id id = gjt_call_of(event->id);
	const int result = (int)event->values[0].integer;
	const struct role *role = &roles[id];

	if (G_UNLIKELY(!thread->depth || thread->open[thread->depth - 1].call != id) &&
	    !unwind_to(process, thread, id)) {
		take_untimed(process, (struct gjt_moment){ event->time, event->tid, id }, result);
		return;
	}
	const struct gjt_open_call *call = &thread->open[--thread->depth];
	const uint64_t ns =
		event->time > call->start ? (uint64_t)event->time - (uint64_t)call->start : 0;

	if (call->is_in_window)
		gjt_timing_add(&totals_of(process, id)->timing, ns);
	if (G_UNLIKELY(call->build))
		gjt_build_leave(thread, call->build, (int64_t)ns, result);
	if (result || call->is_stale)
		take_trouble(process, thread, call, result);
	if (result)
		return;
	if (role->traits & (GJT_TRAIT_LAUNCHES | GJT_TRAIT_BLOCKS))
		take_work(process, role, call, ns);
	else if (role->changes_objects)
		gjt_objects_take_call(process, thread, call, event);
	else if (role->finds_kernels)
		gjt_kernels_take_call(process, call, event);
	else if (G_UNLIKELY(id == GJT_CALL_nvrtcAddNameExpression))
		gjt_builds_take_expression(call);
}

void gjt_process_take(struct gjt_process *process, const struct gjt_event *event)
{
	process->end = MAX(process->end, event->time);
	if (G_UNLIKELY(gjt_is_fact(event->id)))
		gjt_process_take_fact(process, event);
	else if (gjt_is_entry(event->id))
		enter(process, gjt_process_thread(process, event->tid), event);
	else
		leave(process, gjt_process_thread(process, event->tid), event);
}

static void take_as_events(struct gjt_process *process, const struct gjt_plain_call *call)
{
	union gjt_value values[GJT_MAX_FIELDS] = { 0 };

	gjt_plain_call_inputs(call, values);
	gjt_process_take(process, &(struct gjt_event){ gjt_entry_of(call->call), process->pid,
						       call->tid, call->start, values });
	values[0].integer = call->result;
	gjt_process_take(process, &(struct gjt_event){ gjt_exit_of(call->call), process->pid,
						       call->tid, call->start + call->ns, values });
}

static inline struct gjt_object *plain_object(struct gjt_process *process,
					      const struct gjt_plain_call *call, size_t index)
{
	const uint64_t handle = call->handles[index];

	return gjt_object_use(
		process,
		handle <= GJT_STREAM_PER_THREAD ? gjt_process_thread(process, call->tid) : NULL,
		roles[call->call].handle_kinds[index], handle);
}

/* A program mixes its calls, so a branch on the kind of call would be mispredicted half the time.
 * What does not apply adds 0, or goes to a kernel that nobody reads. */
void gjt_process_take_plain(struct gjt_process *process, const struct gjt_plain_call *calls,
			    size_t count)
{
	struct gjt_kernel unread;

	unread.launches = unread.launch_ns = 0;
	unread.last_launch_time = INT64_MIN;
	for (const struct gjt_plain_call *call = calls; call < calls + count; call++) {
		const struct role *role = &roles[call->call];
		const struct gjt_object *first = plain_object(process, call, 0);
		struct gjt_object *second = plain_object(process, call, 1);
		struct gjt_kernel *const candidates[] = { &unread, first ? first->kernel : NULL };
		struct gjt_kernel *kernel = candidates[role->launches_kernel];

		if (G_UNLIKELY(!first || !second || !kernel || first->is_destroyed ||
			       second->is_destroyed ||
			       (role->launches_kernel & (role->block_field < 0)) ||
			       !gjt_window_holds(process->window, call->start))) {
			take_as_events(process, call);
			continue;
		}

		struct gjt_call_totals *totals = totals_of(process, call->call);

		gjt_timing_add(&totals->timing, call->ns);
		totals->not_ready += call->result != 0;
		process->end = MAX(process->end, call->start + call->ns);
		process->launches += role->launches;
		process->waits += role->waits;
		second->stream.launches += role->launches_on_stream;
		second->stream.waits += role->waits_on_stream;
		second->stream.blocked_ns += (uint64_t)role->waits_on_stream * call->ns;
		kernel->launches++;
		kernel->launch_ns += call->ns;
		note_launch(process, kernel, call->start, role->launches_kernel);
		note_shape(kernel, call->start,
			   (uint64_t)call->block[0] * call->block[1] * call->block[2],
			   call->shared_bytes);
	}
}

static enum gjt_call_id call_named(const char *name)
{
	enum gjt_call_id call = 0;

	while (call < GJT_CALL_COUNT && strcmp(gjt_call_types[call].name, name) != 0)
		call++;
	return call;
}

static void take_folded_work(struct gjt_process *process, enum gjt_call_id call,
			     const struct gjt_fact_folded *fact)
{
	const struct role *role = &roles[call];

	for (size_t i = 0; i < role->handle_count; i++) {
		const enum gjt_object_kind kind = role->handle_kinds[i];
		const uint64_t handle = kind == GJT_STREAM ? fact->stream : fact->kernel;

		/* All ones marks totals that no longer tell streams and kernels apart. */
		if ((kind == GJT_STREAM || kind == GJT_KERNEL) && handle != UINT64_MAX)
			add_work(process, role->traits, gjt_object_use(process, NULL, kind, handle),
				 fact->count, fact->total_ns);
	}
}

void gjt_calls_take_folded(struct gjt_process *process, const struct gjt_event *event)
{
	const struct gjt_fact_folded *fact = GJT_FACT(folded, event);
	const enum gjt_call_id call = call_named(fact->call);
	const int64_t first = (int64_t)((uint64_t)event->time + (uint64_t)fact->first_ns);
	const int64_t last = (int64_t)((uint64_t)event->time + (uint64_t)fact->last_ns);
	const int result = (int)fact->result;

	const bool is_gpu = strcmp(fact->call, gjt_event_types[GJT_EVENT_gpu_kernel].name) == 0;

	if (is_gpu && gjt_window_holds(process->window, first) &&
	    gjt_window_holds(process->window, last))
		gjt_gpu_take_folded(process, fact);
	if (call == GJT_CALL_COUNT || !fact->count)
		return;
	process->folded_first = process->folded_calls ? MIN(process->folded_first, first) : first;
	process->folded_last = MAX(process->folded_last, last);
	process->folded_calls += fact->count;
	process->has_folded_lifetimes |=
		!result && (roles[call].traits & (GJT_TRAIT_CREATES | GJT_TRAIT_DESTROYS));
	if (!gjt_window_holds(process->window, first) || !gjt_window_holds(process->window, last)) {
		process->has_cut_totals |=
			first <= process->window.until && last >= process->window.since;
		return;
	}
	struct gjt_call_totals *totals = totals_of(process, call);

	gjt_timing_add_many(&totals->timing, fact->count, fact->total_ns, fact->min_ns,
			    fact->max_ns);
	if (gjt_is_error(call, result)) {
		totals->errors += fact->count;
		gjt_incident_add_bare(process, (struct gjt_moment){ first, 0, call }, result,
				      fact->count);
	} else if (result) {
		totals->not_ready += fact->count;
	} else if (roles[call].traits & (GJT_TRAIT_LAUNCHES | GJT_TRAIT_BLOCKS)) {
		take_folded_work(process, call, fact);
	} else if (roles[call].traits & (GJT_TRAIT_CREATES | GJT_TRAIT_DESTROYS)) {
		gjt_objects_take_folded(process, call, fact->count);
	}
}

void gjt_calls_finish(struct gjt_process *process)
{
	GHashTableIter iterator;
	struct gjt_thread *thread;

	for (g_hash_table_iter_init(&iterator, process->threads);
	     g_hash_table_iter_next(&iterator, NULL, (void **)&thread);)
		for (unsigned i = 0; i < thread->depth; i++)
			abandon(process, thread, &thread->open[i], i + 1 == thread->depth);
	g_hash_table_remove_all(process->threads);
	memset(process->thread_cache, 0, sizeof process->thread_cache);
	gjt_gpu_finish(process);
}

void gjt_calls_clear(struct gjt_process *process)
{
	for (enum gjt_call_id call = 0; call < GJT_CALL_COUNT; call++) {
		if (process->calls[call])
			gjt_timing_clear(&process->calls[call]->timing);
		g_free(process->calls[call]);
	}
}
