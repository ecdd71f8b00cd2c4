/* The LTTng-UST tracepoint provider. */
#include "src/modules/modules.h"

#include <dlfcn.h>
#include <lttng/urcu/urcu-ust.h>
#include <pthread.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/provider.h"

typedef void record_fn(int32_t pid, int32_t tid, const union gjt_value *values);

#define DEFINE_RECORDER(name)                                                              \
	static void record_##name(int32_t pid, int32_t tid, const union gjt_value *values) \
	{                                                                                  \
		lttng_ust_tracepoint(gpujittrace, name, pid, tid, values);                 \
	}
GJT_FOR_EACH_EVENT(DEFINE_RECORDER)

#define RECORDER(name) record_##name,
static record_fn *const recorders[GJT_EVENT_COUNT] = { GJT_FOR_EACH_EVENT(RECORDER) };

static void record(enum gjt_event_id id, int32_t pid, int32_t tid, const union gjt_value *values)
{
	recorders[id](pid, tid, values);
}

/* NOLINTNEXTLINE(readability-function-size): one generated case for each event. */
static bool wants(enum gjt_event_id id)
{
#define ENABLED(name)          \
	case GJT_EVENT_##name: \
		return lttng_ust_tracepoint_enabled(gpujittrace, name);
	switch (id) {
		GJT_FOR_EACH_EVENT(ENABLED)
	default:
		return false;
	}
}

static bool has_listener(void)
{
	for (enum gjt_event_id id = 0; id < GJT_EVENT_COUNT; id++)
		if (wants(id))
			return true;
	return false;
}

/* A child that is forked while another thread is in a tracepoint would wait for that thread when it
 * exits. LTTng's own fork wrapper does this too, and twice would deadlock. */
__attribute__((constructor)) static void forget_other_threads_on_fork(void)
{
	if (!dlopen("liblttng-ust-fork.so.1", RTLD_LAZY | RTLD_NOLOAD))
		pthread_atfork(lttng_ust_urcu_before_fork, lttng_ust_urcu_after_fork_parent,
			       lttng_ust_urcu_after_fork_child);
	dlerror();
}

const struct gjt_lttng_module gpujittrace_lttng = { record, wants, has_listener };
