#include "src/record/recorder.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/facts/kernels.h"
#include "src/facts/process.h"
#include "src/guest/config.h"
#include "src/guest/lifetime.h"
#include "src/record/folder.h"

const struct gjt_lttng_module *_Atomic gjt_lttng;

static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_started;
static bool writes_files;
static int32_t process_id;
static atomic_bool session_knows_process;
static atomic_uint epoch;

static GJT_THREAD_LOCAL int32_t thread_id;
static GJT_THREAD_LOCAL bool is_starting;

static void start_files(void)
{
	const struct gjt_fact_process process = gjt_describe_process();
	const int error = gjt_embedded_start(&process);

	writes_files = !error;
	if (error && !gjt_is_compiler())
		gjt_say("cannot write a trace to %s: %s", gjt_trace_folder(), strerror(-error));
}

static bool wants_files(const struct gjt_lttng_module *lttng)
{
	const struct gjt_settings *settings = gjt_config();

	if (settings->backend != GJT_BACKEND_AUTO)
		return settings->backend == GJT_BACKEND_CTF;
	return settings->output || !lttng || !lttng->has_listener();
}

static void record_process_for_lttng(const struct gjt_lttng_module *lttng)
{
	const struct gjt_fact_process process = gjt_describe_process();

	lttng->record(GJT_EVENT_process, process_id, process_id, (const void *)&process);
}

static void start(void)
{
	GJT_AS_GUEST;

	is_starting = true;
	const struct gjt_lttng_module *lttng = gjt_lttng ? gjt_lttng : gjt_lttng_load();

	pthread_mutex_lock(&start_mutex);
	const bool is_first = !is_started;

	if (is_first) {
		process_id = getpid();
		if (wants_files(lttng))
			start_files();
		const bool is_heard = lttng && lttng->wants(GJT_EVENT_process);

		if (is_heard)
			record_process_for_lttng(lttng);
		session_knows_process = is_heard;
		gjt_lttng = lttng;
		is_started = true;
	}
	pthread_mutex_unlock(&start_mutex);
	is_starting = false;
	if (is_first)
		gjt_record_surroundings();
}

/* A session may start long after the program did, and then needs to be told who this is. */
static void follow_session(const struct gjt_lttng_module *lttng)
{
	const bool listens = lttng->wants(GJT_EVENT_process);

	if (listens == atomic_load_explicit(&session_knows_process, memory_order_relaxed) ||
	    atomic_exchange(&session_knows_process, listens) == listens || !listens)
		return;
	GJT_AS_GUEST;

	epoch++;
	gjt_kernels_expire();
	record_process_for_lttng(lttng);
	gjt_record_surroundings();
}

void gjt_record_slowly(enum gjt_event_id id, const union gjt_value *values)
{
	if (!is_started) {
		if (is_starting || gjt_config()->backend == GJT_BACKEND_NONE)
			return;
		start();
	}
	if (!thread_id)
		thread_id = (int32_t)syscall(SYS_gettid);
	const struct gjt_lttng_module *lttng = gjt_lttng;

	if (lttng) {
		follow_session(lttng);
		lttng->record(id, process_id, thread_id, values);
	}
	if (writes_files && !gjt_embedded_write_quickly(id, gjt_event_types[id].widths, values))
		gjt_embedded_write(id, values, thread_id);
}

void gjt_notice(const char *kind, const char *format, ...)
{
	GJT_AS_GUEST;
	va_list arguments;
	char *message;

	va_start(arguments, format);
	const int length = vasprintf(&message, format, arguments);

	va_end(arguments);
	if (length < 0)
		return;
	GJT_RECORD(notice, .kind = kind, .message = message);
	free(message);
}

bool gjt_recorder_is_started(void)
{
	return is_started && process_id == getpid();
}

bool gjt_recorder_writes_files(void)
{
	if (!is_started && !is_starting && gjt_config()->backend != GJT_BACKEND_NONE)
		start();
	return is_started && writes_files;
}

unsigned gjt_recorder_epoch(void)
{
	return epoch;
}

/* The child starts again from nothing, so it does not matter what other threads were doing. */
static void forget_parent(void)
{
	pthread_mutex_init(&start_mutex, NULL);
	is_started = false;
	writes_files = false;
	thread_id = 0;
	epoch++;
	gjt_kernels_expire();
	gjt_embedded_forget_thread();
	gjt_restart_lifetime();
}

void gjt_recorder_watch_forks(void)
{
	pthread_atfork(gjt_lttng_wait_for_load, NULL, forget_parent);
}
