#include "tools/rules/finding.h"

/* The reasons are the shim's own words. The first that applies to any image leads. */
static const struct {
	const char *reason, *explanation, *fix;
} obstacles[] = {
	{ GJT_REFUSED, "the driver or the compiler refused the value",
	  "try a value that this driver and GPU know" },
	{ GJT_DRIVER_TOO_OLD, "this driver is older than the option", "install a newer driver" },
	{ GJT_NOT_MATCHED, "GPUJITTRACE_MATCH does not name them",
	  "take an id, a file or a kernel from  gpujittrace summary --section images,kernels" },
	{ GJT_NOT_ACCEPTED, "the call that built them does not take this option",
	  "use an option that links and compiler libraries take, such as max-registers" },
	{ GJT_READY_BINARY, "they are ready binaries, so nothing was compiled", NULL },
};

static bool took_effect(const struct gjt_build *build, enum gjt_option_id id)
{
	const struct gjt_build_option *option = gjt_build_option(build, id);

	/* A link that has the option may still get nothing but binaries. */
	return option && !*option->reason && option->effective == build->process->overrides[id] &&
	       !(gjt_build_is_drivers(build) && build->step == GJT_STEP_BEGIN);
}

static void advise_on_binaries(struct gjt_finding *finding, const struct gjt_build *with_ptx)
{
	if (with_ptx)
		gjt_fix(finding, "compile them from their PTX with  --force-ptx --match '%s'",
			basename(with_ptx->image->origin));
	else
		gjt_fix(finding, "they have no PTX, so set the option where they are built");
}

static void report(struct gjt_inquiry *inquiry, enum gjt_option_id id, int64_t value)
{
	struct gjt_finding *finding =
		gjt_find(inquiry, GJT_WARNING, NULL, "the override %s=%s reached no compile",
			 gjt_options[id].name, gjt_option_format(id, value).text);

	for (size_t i = 0; finding && i < G_N_ELEMENTS(obstacles); i++) {
		const struct gjt_build *with_ptx = NULL;
		uint64_t count = 0;

		GJT_EACH(const struct gjt_build, build, inquiry->run->builds) {
			const struct gjt_build_option *option = gjt_build_option(build, id);

			if (!option || strcmp(option->reason, obstacles[i].reason) != 0 ||
			    (gjt_build_is_drivers(build) && build->step == GJT_STEP_BEGIN))
				continue;
			count++;
			if (build->image && strstr(build->image->code, "compute_"))
				with_ptx = build;
		}
		if (count)
			gjt_evidence(finding, "it was left out of %s: %s",
				     gjt_counted(count, "build").text, obstacles[i].explanation);
		if (count && obstacles[i].fix)
			gjt_fix(finding, "%s", obstacles[i].fix);
		else if (count)
			advise_on_binaries(finding, with_ptx);
	}
	if (finding && !finding->fixes->len)
		gjt_fix(finding,
			"the program built no code; trace the part of it that launches kernels");
}

static void check(struct gjt_inquiry *inquiry, enum gjt_option_id id)
{
	int64_t value = GJT_UNSET;

	GJT_EACH(const struct gjt_process, process, inquiry->run->processes)
		value = MAX(value, process->overrides[id]);
	if (value == GJT_UNSET)
		return;
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes)
		GJT_EACH(const struct gjt_build, build, process->builds)
			if (took_effect(build, id))
				return;
	report(inquiry, id, value);
}

GJT_RULE(override_no_effect)
{
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		if (gjt_options[id].changes_code)
			check(inquiry, id);
	GJT_EACH(const struct gjt_process, process, inquiry->run->processes)
		GJT_EACH(const struct gjt_fact_notice, notice, process->notices)
			if (strcmp(notice->kind, "setting") == 0)
				gjt_fix(gjt_find(inquiry, GJT_WARNING, NULL, "the shim %s",
						 notice->message),
					"correct the variable, or unset it");
}
