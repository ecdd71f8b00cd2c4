#include <nvJitLink.h>

#include "src/common/text.h"
#include "src/facts/callers.h"
#include "src/guest/config.h"
#include "src/guest/registry.h"
#include "src/jit/cache-evidence.h"
#include "src/jit/compilers.h"
#include "src/jit/input.h"
#include "src/record/recorder.h"
#include "tracepoints/via.h"

/* A link's logs grow from call to call. These say how much of each is in the trace. */
static struct gjt_registry recorded_errors, recorded_infos;

static void record_news(const struct gjt_call *call, void *link, struct gjt_registry *recorded,
			const char *getter, const char *kind)
{
	const size_t start = gjt_registry_get(recorded, (uintptr_t)link);

	gjt_registry_set(recorded, (uintptr_t)link,
			 gjt_record_compiler_log(call, link, getter, kind, start));
}

/* `io` is from before a call that may compile, or NULL. */
static int finish(const struct gjt_call *call, void *link, const struct gjt_io *io, int result)
{
	if (!call->binding->recorded)
		return result;
	GJT_AS_GUEST;
	const char *cache = io ? gjt_cache_evidence(call, *io) : "";

	if (link) {
		record_news(call, link, &recorded_errors, "nvJitLinkGetErrorLog", "error");
		record_news(call, link, &recorded_infos, "nvJitLinkGetInfoLog", "info");
	}
	GJT_RECORD(build, .cache = cache);
	return result;
}

/* The flags are fixed before any input is known, so a match can only name the caller. */
static const char *why_withheld(const struct gjt_call *call)
{
	GJT_AS_GUEST;

	return !gjt_config()->match || gjt_glob_names(gjt_config()->match,
						      gjt_caller_file(call->return_address))
		       ? NULL
		       : GJT_NOT_MATCHED;
}

static int create(struct gjt_call *call, void **link, const struct gjt_flags *flags)
{
	const unsigned count = (unsigned)flags->merged.count;

	return GJT_REAL(call, link, count, flags->merged.flags);
}

int gjt_nvjitlink_create(struct gjt_call *call, void **link, unsigned count,
			 const char *const *options)
{
	const struct gjt_flag_list own = { count, options };
	const void *before = link ? *link : NULL;
	struct gjt_flags flags = { 0 };

	gjt_override_flags(call, &flags, own, why_withheld(call));
	gjt_call_enter(call);
	int result = create(call, link, &flags);

	if (result == NVJITLINK_ERROR_UNRECOGNIZED_OPTION && flags.has_overrides) {
		gjt_override_flags(call, &flags, own, GJT_REFUSED);
		result = create(call, link, &flags);
	}
	gjt_call_leave(call, result);
	GJT_AS_GUEST;

	if (call->binding->recorded)
		gjt_record_flags(&flags);
	gjt_flags_clear(&flags);
	/* Some failures leave a handle too, so that its log can be read. */
	void *made = link && (result == 0 || *link != before) ? *link : NULL;

	gjt_registry_set(&recorded_errors, (uintptr_t)made, 0);
	gjt_registry_set(&recorded_infos, (uintptr_t)made, 0);
	return finish(call, made, NULL, result);
}

static void take_input(const struct gjt_call *call, struct gjt_input input)
{
	gjt_input_record(call, &input, "input");
	gjt_input_save(call, &input, true);
	gjt_input_close(&input);
}

int gjt_nvjitlink_add_data(struct gjt_call *call, void *link, unsigned type, void *data,
			   size_t size, const char *name)
{
	if (call->binding->recorded) {
		GJT_AS_GUEST;

		take_input(call, gjt_input_sized(call, data, size, name));
	}

	const struct gjt_io io = gjt_thread_io();

	return finish(call, link, &io, GJT_TRACED(call, link, type, data, size, name));
}

int gjt_nvjitlink_add_file(struct gjt_call *call, void *link, unsigned type, const char *path)
{
	if (call->binding->recorded) {
		GJT_AS_GUEST;

		take_input(call, gjt_input_file(call, path));
	}

	const struct gjt_io io = gjt_thread_io();

	return finish(call, link, &io, GJT_TRACED(call, link, type, path));
}

int gjt_nvjitlink_complete(struct gjt_call *call, void *link)
{
	return finish(call, link, NULL, GJT_TRACED(call, link));
}
