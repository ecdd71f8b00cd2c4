/* One intercepted call, from its entry event to its exit event. This is the hot path. */
#pragma once

#include <cuda.h>

#include "src/guest/guest.h"
#include "src/interpose/binding.h"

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
