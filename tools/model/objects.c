#include "tools/model/objects.h"
#include "tools/model/gpu.h"

/* Beyond this many, destroyed streams share one row, so that memory stays flat. */
#define MOST_OLD_STREAMS 1000U
/* Stands for the context of a thread whose context the trace does not show. */
#define UNKNOWN_CONTEXT 0U

const char *const gjt_object_kind_names[GJT_OBJECT_KINDS] = { "context", "stream", "event",
							      "module",  "kernel", "link",
							      "program" };

_Static_assert(GJT_SHOW_PROGRAM - GJT_SHOW_CONTEXT == GJT_PROGRAM,
	       "the kinds follow enum gjt_show");

void gjt_objects_init(struct gjt_process *process)
{
	for (enum gjt_object_kind kind = 0; kind < GJT_OBJECT_KINDS; kind++)
		process->objects[kind] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	process->event_census = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	process->streams = g_ptr_array_new_with_free_func(g_free);
}

void gjt_objects_clear(struct gjt_process *process)
{
	for (enum gjt_object_kind kind = 0; kind < GJT_OBJECT_KINDS; kind++)
		g_hash_table_unref(process->objects[kind]);
	g_hash_table_unref(process->event_census);
	g_ptr_array_unref(process->streams);
}

struct gjt_object *gjt_object_find(const struct gjt_process *process, enum gjt_object_kind kind,
				   uint64_t handle)
{
	return g_hash_table_lookup(process->objects[kind], GSIZE_TO_POINTER(handle));
}

static struct gjt_object blank(enum gjt_object_kind kind, uint64_t handle)
{
	return (struct gjt_object){ .handle = handle, .kind = kind, .device = -1 };
}

static struct gjt_object *new_object(enum gjt_object_kind kind, uint64_t handle)
{
	struct gjt_object *object = g_new(struct gjt_object, 1);

	*object = blank(kind, handle);
	return object;
}

struct gjt_object *gjt_object_use_slowly(struct gjt_process *process, enum gjt_object_kind kind,
					 uint64_t handle)
{
	struct gjt_object *object = gjt_object_find(process, kind, handle);

	if (!object) {
		object = new_object(kind, handle);
		g_hash_table_insert(process->objects[kind], GSIZE_TO_POINTER(handle), object);
	}
	return *gjt_object_slot(process, handle) = object;
}

static void retire_stream(struct gjt_process *process, const struct gjt_object *stream)
{
	if (process->streams->len < MOST_OLD_STREAMS) {
		g_ptr_array_add(process->streams, g_memdup2(stream, sizeof *stream));
		return;
	}
	if (!process->old_streams) {
		process->old_streams = new_object(GJT_STREAM, 0);
		process->old_streams->is_destroyed = true;
		g_ptr_array_add(process->streams, process->old_streams);
	}
	process->old_streams->stream.members++;
	process->old_streams->stream.launches += stream->stream.launches;
	process->old_streams->stream.waits += stream->stream.waits;
	process->old_streams->stream.blocked_ns += stream->stream.blocked_ns;
}

struct gjt_object *gjt_object_renew(struct gjt_process *process, enum gjt_object_kind kind,
				    uint64_t handle)
{
	const bool is_reused = gjt_object_find(process, kind, handle);
	struct gjt_object *object = gjt_object_use_slowly(process, kind, handle);

	if (is_reused && kind == GJT_STREAM)
		retire_stream(process, object);
	*object = blank(kind, handle);
	return object;
}

struct gjt_object *gjt_default_stream(struct gjt_process *process, struct gjt_object *context,
				      uint64_t handle)
{
	const bool per_thread = handle == GJT_STREAM_PER_THREAD;

	if (!context)
		context = gjt_object_use_slowly(process, GJT_CONTEXT, UNKNOWN_CONTEXT);
	struct gjt_object **stream = &context->owner.default_streams[per_thread];

	if (!*stream) {
		*stream = new_object(GJT_STREAM,
				     per_thread ? GJT_STREAM_PER_THREAD : GJT_STREAM_LEGACY);
		(*stream)->context = context->handle;
		(*stream)->device = context->device;
		g_ptr_array_add(process->streams, *stream);
	}
	return *stream;
}

static void count_in(struct gjt_census *census, int created, int destroyed)
{
	census->created += (uint64_t)created;
	census->destroyed += (uint64_t)destroyed;
	if (census->created > census->destroyed)
		census->peak = MAX(census->peak, census->created - census->destroyed);
}

static void count(struct gjt_process *process, const struct gjt_object *object, int created,
		  int destroyed)
{
	if (!object->is_created)
		return;
	count_in(&process->census[object->kind], created, destroyed);
	if (object->kind != GJT_CUDA_EVENT)
		return;
	struct gjt_census *census =
		g_hash_table_lookup(process->event_census, GSIZE_TO_POINTER(object->context));

	if (!census) {
		census = g_new0(struct gjt_census, 1);
		g_hash_table_insert(process->event_census, GSIZE_TO_POINTER(object->context),
				    census);
	}
	count_in(census, created, destroyed);
}

void gjt_objects_destroy(struct gjt_process *process, struct gjt_object *object,
			 struct gjt_moment moment)
{
	if (object->is_destroyed || object->handle <= GJT_STREAM_PER_THREAD)
		return;
	object->is_destroyed = true;
	object->destroyed = moment;
	count(process, object, 0, 1);
}

void gjt_objects_undo_destroy(struct gjt_process *process, struct gjt_object *object)
{
	if (!object->is_destroyed)
		return;
	object->is_destroyed = false;
	count(process, object, 0, -1);
}

/* Libraries belong to no context, whichever was current when they were loaded. */
static bool goes_with_context(const struct gjt_object *object)
{
	return object->kind != GJT_MODULE || !gjt_call_loads_library(object->created.call);
}

static void empty_context(struct gjt_process *process, const struct gjt_object *context,
			  struct gjt_moment moment)
{
	GHashTableIter iterator;
	struct gjt_object *object;

	for (enum gjt_object_kind kind = GJT_STREAM; kind <= GJT_MODULE; kind++)
		for (g_hash_table_iter_init(&iterator, process->objects[kind]);
		     g_hash_table_iter_next(&iterator, NULL, (void **)&object);)
			if (object->context == context->handle && goes_with_context(object))
				gjt_objects_destroy(process, object, moment);
}

int64_t gjt_input_named(enum gjt_call_id call, const union gjt_value *inputs, const char *name,
			int64_t otherwise)
{
	const int index = gjt_field_named(gjt_entry_of(call), name);

	return index < 0 ? otherwise : inputs[index].integer;
}

static int64_t input_shown_as(const struct gjt_open_call *call, enum gjt_show show,
			      int64_t otherwise)
{
	const int index = gjt_field_shown_as(gjt_entry_of(call->call), show);

	return index < 0 ? otherwise : call->inputs[index].integer;
}

static struct gjt_object *context_of(struct gjt_process *process, uint64_t handle)
{
	return handle ? gjt_object_use_slowly(process, GJT_CONTEXT, handle) : NULL;
}

/* The new handle is the first field after the result. */
static struct gjt_object *create(struct gjt_process *process, const struct gjt_open_call *call,
				 const struct gjt_event *exit)
{
	const enum gjt_object_kind kind = gjt_kind_made_or_ended(call->call);
	struct gjt_object *object = gjt_object_renew(process, kind, exit->values[1].number);

	object->is_created = true;
	object->created = (struct gjt_moment){ exit->time, exit->tid, call->call };
	object->work_before = process->launches + process->waits;
	object->caller = (unsigned)input_shown_as(call, GJT_SHOW_CALLER, 0);
	object->context = (uint64_t)input_shown_as(call, GJT_SHOW_CONTEXT, 0);
	object->device = (int)input_shown_as(call, GJT_SHOW_DEVICE, -1);
	struct gjt_object *context = context_of(process, object->context);

	if (context && object->device < 0)
		object->device = context->device;
	else if (context)
		context->device = object->device;
	if (kind == GJT_STREAM) {
		object->stream.gpu_id = gjt_gpu_stream_id(process, object->handle);
		object->stream.flags =
			(uint32_t)gjt_input_named(call->call, call->inputs, "flags", 0);
		object->stream.priority =
			(int32_t)gjt_input_named(call->call, call->inputs, "priority", 0);
	} else if (call->build) {
		object->build = call->build;
		call->build->handle = object->handle;
		call->build->context = object->context;
	}
	count(process, object, 1, 0);
	return object;
}

void gjt_objects_take_folded(struct gjt_process *process, enum gjt_call_id call, uint64_t count)
{
	struct gjt_census *census = &process->census[gjt_kind_made_or_ended(call)];

	*(gjt_call_types[call].traits & GJT_TRAIT_CREATES ? &census->folded_created
							  : &census->folded_destroyed) += count;
}

static void push_context(struct gjt_thread *thread, struct gjt_object *context)
{
	thread->pushed_contexts = g_slist_prepend(thread->pushed_contexts, thread->context);
	thread->context = context;
}

static void pop_context(struct gjt_thread *thread)
{
	thread->context = thread->pushed_contexts ? thread->pushed_contexts->data : NULL;
	thread->pushed_contexts =
		g_slist_delete_link(thread->pushed_contexts, thread->pushed_contexts);
}

static void release_primary(struct gjt_process *process, int device, struct gjt_moment moment)
{
	GHashTableIter iterator;
	struct gjt_object *context;

	for (g_hash_table_iter_init(&iterator, process->objects[GJT_CONTEXT]);
	     g_hash_table_iter_next(&iterator, NULL, (void **)&context);)
		if (context->owner.is_primary && context->device == device &&
		    (moment.call == GJT_CALL_cuDevicePrimaryCtxReset ||
		     --context->owner.retains == 0))
			empty_context(process, context, moment);
}

static void adopt_context(struct gjt_object *context, int device, bool is_primary)
{
	if (!context)
		return;
	context->device = device;
	context->is_destroyed = false;
	context->owner.is_primary = is_primary;
	context->owner.retains += is_primary;
}

static void note_denied_peer(struct gjt_process *process, int device, int peer)
{
	const int pair[] = { device, peer };

	for (guint i = 0; i < process->denied_peers->len; i += 2)
		if (memcmp(&g_array_index(process->denied_peers, int, i), pair, sizeof pair) == 0)
			return;
	if (device != peer)
		g_array_append_vals(process->denied_peers, pair, 2);
}

void gjt_objects_take_call(struct gjt_process *process, struct gjt_thread *thread,
			   const struct gjt_open_call *call, const struct gjt_event *exit)
{
	const struct gjt_moment moment = { call->start, thread->tid, call->call };
	struct gjt_object *created = gjt_call_types[call->call].traits & GJT_TRAIT_CREATES
					     ? create(process, call, exit)
					     : NULL;
	struct gjt_object *subject = call->objects[0];

	switch (call->call) {
	case GJT_CALL_cuCtxSetCurrent:
		thread->context = subject;
		break;
	case GJT_CALL_cuCtxCreate:
	case GJT_CALL_cuCtxPushCurrent:
		push_context(thread, created ? created : subject);
		break;
	case GJT_CALL_cuCtxPopCurrent:
		pop_context(thread);
		break;
	case GJT_CALL_cuCtxDestroy:
	case GJT_CALL_cuGreenCtxDestroy:
		if (subject && thread->context == subject)
			pop_context(thread);
		if (subject)
			empty_context(process, subject, moment);
		break;
	case GJT_CALL_cuDevicePrimaryCtxRetain:
		adopt_context(context_of(process, exit->values[1].number),
			      (int)call->inputs[0].integer, true);
		break;
	case GJT_CALL_cuCtxFromGreenCtx:
		adopt_context(context_of(process, exit->values[1].number),
			      subject ? subject->device : -1, false);
		break;
	case GJT_CALL_cuDevicePrimaryCtxRelease:
	case GJT_CALL_cuDevicePrimaryCtxReset:
		release_primary(process, (int)call->inputs[0].integer, moment);
		break;
	case GJT_CALL_cuDeviceCanAccessPeer:
		if (!exit->values[GJT_FIELD_cuDeviceCanAccessPeer_exit_can_access].integer)
			note_denied_peer(
				process,
				(int)call->inputs[GJT_FIELD_cuDeviceCanAccessPeer_entry_device]
					.integer,
				(int)call->inputs[GJT_FIELD_cuDeviceCanAccessPeer_entry_peer_device]
					.integer);
		break;
	default:
		break;
	}
}
