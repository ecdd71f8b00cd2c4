/* Follows handles from their creation to their destruction, and each thread's current context. */
#pragma once

#include "tools/model/process.h"

void gjt_objects_init(struct gjt_process *process);
void gjt_objects_clear(struct gjt_process *process);

/* NULL if the trace has not met the handle. */
struct gjt_object *gjt_object_find(const struct gjt_process *process, enum gjt_object_kind kind,
				   uint64_t handle);
struct gjt_object *gjt_object_use_slowly(struct gjt_process *process, enum gjt_object_kind kind,
					 uint64_t handle);
/* Starts the handle's life again, as when the driver hands it out. */
struct gjt_object *gjt_object_renew(struct gjt_process *process, enum gjt_object_kind kind,
				    uint64_t handle);
/* `handle` is null, GJT_STREAM_LEGACY or GJT_STREAM_PER_THREAD. `context` may be NULL. */
struct gjt_object *gjt_default_stream(struct gjt_process *process, struct gjt_object *context,
				      uint64_t handle);

/* A handle is free again from some moment within the call, so this is done at the entry. */
void gjt_objects_destroy(struct gjt_process *process, struct gjt_object *object,
			 struct gjt_moment moment);
void gjt_objects_undo_destroy(struct gjt_process *process, struct gjt_object *object);
/* After a successful call that creates an object, or that works on contexts. */
void gjt_objects_take_call(struct gjt_process *process, struct gjt_thread *thread,
			   const struct gjt_open_call *call, const struct gjt_event *exit);

/* For calls that created or destroyed objects, of which only the number is known. */
void gjt_objects_take_folded(struct gjt_process *process, enum gjt_call_id call, uint64_t count);

/* The value of the entry's field of that name, or `otherwise` if the call has none. */
int64_t gjt_input_named(enum gjt_call_id call, const union gjt_value *inputs, const char *name,
			int64_t otherwise);

static inline struct gjt_object **gjt_object_slot(struct gjt_process *process, uint64_t handle)
{
	return &process->object_cache[handle * UINT64_C(0x9E3779B97F4A7C15) >>
				      (64 - GJT_OBJECT_CACHE_BITS)];
}

/* The object behind a handle in a call. One that is new to the trace is taken to be alive. */
static inline struct gjt_object *gjt_object_use(struct gjt_process *process,
						struct gjt_thread *thread,
						enum gjt_object_kind kind, uint64_t handle)
{
	if (handle <= GJT_STREAM_PER_THREAD)
		return kind == GJT_STREAM
			       ? gjt_default_stream(process, thread ? thread->context : NULL,
						    handle)
			       : NULL;
	struct gjt_object *cached = *gjt_object_slot(process, handle);

	return cached && cached->handle == handle && cached->kind == kind
		       ? cached
		       : gjt_object_use_slowly(process, kind, handle);
}
