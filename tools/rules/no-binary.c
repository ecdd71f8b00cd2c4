#include "tools/rules/toolkit.h"

bool gjt_targets_newer_gpu(const struct gjt_build *build)
{
	int64_t target;

	return build->image && gjt_gpu_of(build) && strcmp(build->image->kind, "ptx") == 0 &&
	       gjt_parse_arch(gjt_span_of(build->image->code), &target) &&
	       !gjt_ptx_compiles_for((unsigned)target, gjt_gpu_of(build));
}

/* The target that the program or an override chose, if this GPU cannot run its code. */
static const struct gjt_build_option *wrong_target(const struct gjt_build *build)
{
	const struct gjt_build_option *target = gjt_build_option(build, GJT_OPTION_TARGET);

	return target && target->effective != GJT_UNSET &&
			       !gjt_binary_runs_on((unsigned)target->effective, gjt_gpu_of(build))
		       ? target
		       : NULL;
}

static bool lacks_code(const struct gjt_build *build)
{
	const int error = gjt_build_error(build);

	if (error == CUDA_ERROR_NO_BINARY_FOR_GPU)
		return true;
	if (error == CUDA_ERROR_INVALID_SOURCE)
		return wrong_target(build) || build->usable == GJT_USABLE_NONE;
	if (error == CUDA_ERROR_INVALID_PTX)
		return gjt_targets_newer_gpu(build);
	/* A library with no code for this GPU does no harm until it is used. A link's input does.
	 */
	return !error && build->step == GJT_STEP_ADD && build->usable == GJT_USABLE_NONE;
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_build *build)
{
	const struct gjt_build_option *target = wrong_target(build);
	const struct gjt_word gpu = gjt_arch_name("sm_", gjt_gpu_of(build));
	const char *label = gjt_image_label(build->image);
	g_autofree char *code = gjt_describe_code(build->image);
	struct gjt_finding *finding;

	if (target) {
		finding =
			gjt_find(inquiry, GJT_ERROR, gjt_origin_of(build),
				 "%s was compiled for %s, which this GPU (%s) cannot run", label,
				 gjt_arch_name("sm_", (unsigned)target->effective).text, gpu.text);
		gjt_cite_build(finding, inquiry, build);
		gjt_fix(finding, "run with  --jit target=%s", gpu.text);
		return;
	}
	if (gjt_build_error(build))
		finding = gjt_find(inquiry, GJT_ERROR, gjt_origin_of(build),
				   "%s has no code for this GPU (%s)", label, gpu.text);
	else
		finding = gjt_find(inquiry, GJT_WARNING, gjt_origin_of(build),
				   "%s added nothing to a link: it has no code for this GPU (%s)",
				   label, gpu.text);
	gjt_evidence(finding, "it has %s", code);
	gjt_cite_build(finding, inquiry, build);
	if (build->usable == GJT_USABLE_NONE &&
	    g_strcmp0(gjt_process_variable(build->process, "CUDA_FORCE_PTX_JIT"), "1") == 0)
		gjt_fix(finding,
			"unset CUDA_FORCE_PTX_JIT, which makes the driver pass over all binaries");
	gjt_advise_rebuild(finding, inquiry, label);
}

GJT_RULE(no_binary)
{
	GJT_EACH(const struct gjt_build, build, inquiry->run->builds)
		if (gjt_build_is_drivers(build) && lacks_code(build) && gjt_claim(inquiry, build))
			report(inquiry, build);
}
