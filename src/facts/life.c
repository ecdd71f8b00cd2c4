/* The shim's constructor, and what it records as a process ends. A process that never uses CUDA and
 * is no CUDA compiler gets no further than this file. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/facts/bypass.h"
#include "src/facts/cache.h"
#include "src/guest/config.h"
#include "src/guest/lifetime.h"
#include "src/record/recorder.h"

static bool is_recorded_compiler;

__attribute__((destructor)) static void check_for_unseen_calls(void)
{
	GJT_AS_GUEST;

	if (!gjt_is_second_copy())
		gjt_check_for_bypass();
}

/* This was registered before main, so it runs after the program's own exit handlers. */
static void finish(int status, void *unused)
{
	GJT_AS_GUEST;

	(void)unused;
	if (!gjt_recorder_is_started())
		return;
	if (is_recorded_compiler)
		gjt_record_slowly(GJT_EVENT_compiler_exit, &(union gjt_value){ .integer = status });
	gjt_record_cache_use();
	GJT_RECORD(finish, .status = status);
}

__attribute__((constructor)) static void begin(void)
{
	GJT_AS_GUEST;

	if (gjt_is_second_copy())
		return;
	gjt_recorder_watch_forks();
	on_exit(finish, NULL);
	is_recorded_compiler = gjt_is_compiler() && gjt_records_family(GJT_FAMILY_COMPILE);
	if (is_recorded_compiler)
		gjt_record_slowly(GJT_EVENT_compiler_entry,
				  (union gjt_value[]){ { .text = program_invocation_short_name },
						       { .integer = getppid() } });
}
