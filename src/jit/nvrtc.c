#include <nvrtc.h>

#include "src/guest/config.h"
#include "src/guest/registry.h"
#include "src/jit/cache-evidence.h"
#include "src/jit/compilers.h"
#include "src/jit/input.h"
#include "src/record/recorder.h"
#include "tracepoints/via.h"

/* The programs that GPUJITTRACE_MATCH does not name. NVRTC does not give a source back later. */
static struct gjt_registry unmatched;

static struct gjt_input take_source(const struct gjt_call *call, const char *text, const char *name,
				    const char *role)
{
	struct gjt_input input = gjt_input_source(call, text, name);

	gjt_input_record(call, &input, role);
	gjt_input_save(call, &input, true);
	return input;
}

int gjt_nvrtc_create(struct gjt_call *call, void **program, const char *source, const char *name,
		     int header_count, const char *const *headers, const char *const *header_names)
{
	bool matches = true;

	if (call->binding->recorded || gjt_config()->match) {
		GJT_AS_GUEST;
		const struct gjt_input input = take_source(call, source, name, "input");

		matches = gjt_input_matches(&input);
		for (int i = 0;
		     call->binding->recorded && headers && header_names && i < header_count; i++)
			take_source(call, headers[i], header_names[i], "header");
	}
	const int result =
		GJT_TRACED(call, program, source, name, header_count, headers, header_names);

	if (result == 0)
		gjt_registry_set(&unmatched, (uintptr_t)*program, !matches);
	if (call->binding->recorded)
		GJT_RECORD(build, .logged = false);
	return result;
}

static int compile(struct gjt_call *call, void *program, const struct gjt_flags *flags)
{
	const int count = (int)flags->merged.count;

	return GJT_REAL(call, program, count, flags->merged.flags);
}

int gjt_nvrtc_compile(struct gjt_call *call, void *program, int count, const char *const *options)
{
	const struct gjt_flag_list own = { (size_t)count, options };
	struct gjt_flags flags = { 0 };

	gjt_override_flags(call, &flags, own,
			   gjt_registry_get(&unmatched, (uintptr_t)program) ? GJT_NOT_MATCHED
									    : NULL);
	gjt_call_enter(call);

	const struct gjt_io io = gjt_thread_io();
	int result = compile(call, program, &flags);

	if (result == NVRTC_ERROR_INVALID_OPTION && flags.has_overrides) {
		gjt_override_flags(call, &flags, own, GJT_REFUSED);
		result = compile(call, program, &flags);
	}

	const char *cache = gjt_cache_evidence(call, io);

	gjt_call_leave(call, result);

	GJT_AS_GUEST;
	if (call->binding->recorded) {
		gjt_record_flags(&flags);
		if (program)
			gjt_record_compiler_log(call, program, "nvrtcGetProgramLog",
						result ? "error" : "info", 0);
		GJT_RECORD(build, .cache = cache);
	}
	gjt_flags_clear(&flags);
	return result;
}
