#include "src/jit/compilers.h"

#include "src/common/text.h"
#include "src/guest/config.h"
#include "src/jit/build.h"
#include "src/jit/capture.h"
#include "src/jit/input.h"
#include "src/record/recorder.h"
#include "tracepoints/via.h"

/* Early nvJitLink has only the numbered names. */
static int call_sibling(const struct gjt_call *call, const char *stem, const char *suffix,
			void *handle, void *output)
{
	static const char *const forms[][2] = { { "", "" }, { "__", "_12_0" } };

	for (size_t i = 0; i < GJT_COUNT_OF(forms); i++) {
		GJT_AUTO_FREE char *name =
			gjt_format("%s%s%s%s", forms[i][0], stem, suffix, forms[i][1]);
		int (*function)(void *, void *) = name ? gjt_sibling(call->binding, name) : NULL;

		if (function)
			return function(handle, output);
	}
	return -1;
}

size_t gjt_record_compiler_log(const struct gjt_call *call, void *handle, const char *getter,
			       const char *kind, size_t start)
{
	size_t size;

	if (call_sibling(call, getter, "Size", handle, &size) != 0 || size <= start)
		return start;
	GJT_AUTO_FREE char *text = calloc(size + 1, 1);

	if (!text || call_sibling(call, getter, "", handle, text) != 0 || strlen(text) <= start)
		return start;
	gjt_record_log(kind, text + start, strlen(text) - start);
	return strlen(text);
}

int gjt_get_compiler_output(struct gjt_call *call, void *handle, void *image)
{
	const int result = GJT_TRACED(call, handle, image);
	size_t size;

	if (!call->binding->recorded)
		return result;
	GJT_AS_GUEST;

	if (result == 0 &&
	    call_sibling(call, gjt_call_types[call->binding->row->call].name, "Size", handle,
			 &size) == 0 &&
	    size) {
		struct gjt_input output = gjt_input_sized(call, image, size, NULL);

		gjt_input_record(call, &output, "output");
		gjt_input_save(call, &output, false);
	}
	GJT_RECORD(build, .logged = false);
	return result;
}

void gjt_override_flags(const struct gjt_call *call, struct gjt_flags *flags,
			struct gjt_flag_list own, const char *withheld)
{
	GJT_AS_GUEST;

	gjt_flags_clear(flags);
	gjt_flags_make(flags, own, call->binding->row->library,
		       (struct gjt_overrides){ gjt_config()->overrides, withheld, 0 });
}

void gjt_record_flags(const struct gjt_flags *flags)
{
	for (size_t i = 0; flags->owned && i < flags->program.count; i++) {
		GJT_AUTO_FREE char *line = gjt_format("%s\n", flags->program.flags[i]);

		if (line)
			gjt_record_log("flags", line, strlen(line));
	}
	gjt_record_choices(flags->choices);
}
