#include "tools/rules/finding.h"

/* Jitify finds a program's headers by compiling it until none is missing. */
static bool compiled_later(const struct gjt_inquiry *inquiry, const struct gjt_build *failed)
{
	const struct gjt_image_use *use =
		failed->image ? gjt_inventory_image(inquiry->inventory, failed->image) : NULL;

	for (guint i = use ? use->builds->len : 0; i--;) {
		const struct gjt_build *build = use->builds->pdata[i];

		if (build->start <= failed->start)
			break;
		if (build->process == failed->process && build->step == failed->step &&
		    !gjt_build_went_wrong(build))
			return true;
	}
	return false;
}

static void cite_flags(struct gjt_finding *finding, const struct gjt_build *build)
{
	const GString *flags = gjt_build_flags(build);
	g_autofree char *line = g_strchomp(g_strdelimit(g_strdup(gjt_log_text(flags)), "\n", ' '));

	if (*line)
		gjt_evidence(finding, "options: %s", line);
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_build *build)
{
	const struct gjt_image_use *use =
		build->image ? gjt_inventory_image(inquiry->inventory, build->image) : NULL;
	const bool is_nvrtc = gjt_call_types[build->call].library == GJT_LIBRARY_NVRTC;
	struct gjt_finding *finding =
		use ? gjt_find(inquiry, GJT_ERROR, gjt_origin_of(build),
			       "%s could not build %s (image %s)", is_nvrtc ? "NVRTC" : "nvJitLink",
			       gjt_image_label(build->image), gjt_image_name(build->image->id).text)
		    : gjt_find(inquiry, GJT_ERROR, NULL, "%s failed",
			       gjt_call_types[build->call].name);

	gjt_cost(finding, build->duration);
	gjt_quote_log(finding, build->error_log);
	cite_flags(finding, build);
	gjt_cite_build(finding, inquiry, build);
	if (gjt_build_logged(build, "open source file"))
		gjt_fix(finding,
			"give NVRTC the header's folder with -I, or pass the header to nvrtcCreateProgram");
	if (gjt_build_logged(build, "failed to open libnvrtc-builtins"))
		gjt_fix(finding,
			"add the folder that has libnvrtc and libnvrtc-builtins to LD_LIBRARY_PATH");
	else if (use && use->saved)
		gjt_fix(finding, "correct the code or the options; the trace has the code as %s",
			use->saved->saved);
	else
		gjt_fix(finding, "correct the code or the options");
}

GJT_RULE(compile_failed)
{
	GJT_EACH(const struct gjt_build, build, inquiry->run->builds) {
		const struct gjt_incident as_incident = { .build = (void *)(uintptr_t)build };

		if (gjt_build_is_drivers(build) || !build->result ||
		    build->step == GJT_STEP_FETCH || gjt_is_explained(inquiry, &as_incident))
			continue;
		gjt_claim(inquiry, build);
		if (!compiled_later(inquiry, build))
			report(inquiry, build);
	}
}
