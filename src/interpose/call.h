/* One intercepted call, from its entry event to its exit event. This is the hot path. */
#pragma once

#include <cuda.h>

#include "src/guest/guest.h"
#include "src/interpose/binding.h"
#include "src/record/recorder.h"

/* Where the real function leaves one field of the exit event. */
struct gjt_output {
	const void *from;
	size_t bytes;
};

struct gjt_call {
	const struct gjt_binding *binding;
	const void *return_address;
	const union gjt_value *inputs;
	const struct gjt_output *outputs;
	const struct gjt_binding *outer;
};

/* The innermost call that this thread is in. */
extern GJT_THREAD_LOCAL const struct gjt_binding *gjt_open_call;

/* Wrappers give these constants, which takes the loops over the fields out of the compiled code. */
GJT_HOT void gjt_call_enter_as(struct gjt_call *call, enum gjt_call_id id, uint64_t widths)
{
	call->outer = gjt_open_call;
	gjt_open_call = call->binding;
	if (call->binding->recorded)
		gjt_record_as(gjt_entry_of(id), widths, call->inputs);
}

GJT_HOT uint64_t gjt_read_output(const struct gjt_output *output)
{
	uint64_t wide = 0;
	uint32_t narrow = 0;

	if (output->from && output->bytes == sizeof wide)
		memcpy(&wide, output->from, sizeof wide);
	else if (output->from)
		memcpy(&narrow, output->from, sizeof narrow);
	return wide | narrow;
}

GJT_HOT void gjt_call_leave_as(const struct gjt_call *call, int result, enum gjt_call_id id,
			       uint64_t widths)
{
	union gjt_value values[GJT_MAX_FIELDS];

	gjt_open_call = call->outer;
	if (!call->binding->recorded)
		return;
	values[0].integer = result;
	/* After a failure the outputs are the program's garbage, or not even memory. */
	for (unsigned i = 1; i < GJT_MOST_OUTPUTS && widths >> 4 * i; i++)
		values[i].number = result == 0 ? gjt_read_output(&call->outputs[i - 1]) : 0;
	gjt_record_as(gjt_exit_of(id), widths, values);
}

void gjt_call_enter(struct gjt_call *call);
void gjt_call_leave(const struct gjt_call *call, int result);

static inline bool gjt_intercepts(const struct gjt_binding *binding)
{
	const struct gjt_binding *open = gjt_open_call;

	/* A second interposer passes the program's call on, and that is still one call. */
	return binding->intercepted &&
	       !(open && open->row->call == binding->row->call && open->real != binding->real);
}

static inline uint64_t gjt_stream_value(const struct gjt_binding *binding, const void *stream)
{
	return !stream && binding->per_thread ? GJT_STREAM_PER_THREAD : (uintptr_t)stream;
}

/* Calls the real function. The arguments must have its parameters' types. */
#define GJT_REAL(call, ...) ((int (*)(GJT_TYPES_OF(__VA_ARGS__)))(call)->binding->real)(__VA_ARGS__)

/* As GJT_REAL, between the entry and exit events. */
#define GJT_TRACED(call, ...) \
	(gjt_call_enter(call), gjt_call_returned(call, GJT_REAL(call, __VA_ARGS__)))

static inline int gjt_call_returned(const struct gjt_call *call, int result)
{
	gjt_call_leave(call, result);
	return result;
}

#define GJT_TYPES_OF(...)                                                                       \
	GJT_NINTH(__VA_ARGS__, GJT_TYPES_8, GJT_TYPES_7, GJT_TYPES_6, GJT_TYPES_5, GJT_TYPES_4, \
		  GJT_TYPES_3, GJT_TYPES_2, GJT_TYPES_1, )                                      \
	(__VA_ARGS__)
#define GJT_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define GJT_TYPES_1(a) __typeof__(a)
#define GJT_TYPES_2(a, ...) __typeof__(a), GJT_TYPES_1(__VA_ARGS__)
#define GJT_TYPES_3(a, ...) __typeof__(a), GJT_TYPES_2(__VA_ARGS__)
#define GJT_TYPES_4(a, ...) __typeof__(a), GJT_TYPES_3(__VA_ARGS__)
#define GJT_TYPES_5(a, ...) __typeof__(a), GJT_TYPES_4(__VA_ARGS__)
#define GJT_TYPES_6(a, ...) __typeof__(a), GJT_TYPES_5(__VA_ARGS__)
#define GJT_TYPES_7(a, ...) __typeof__(a), GJT_TYPES_6(__VA_ARGS__)
#define GJT_TYPES_8(a, ...) __typeof__(a), GJT_TYPES_7(__VA_ARGS__)
