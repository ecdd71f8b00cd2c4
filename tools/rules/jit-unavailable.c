#include "tools/rules/toolkit.h"

static void report(struct gjt_inquiry *inquiry, const struct gjt_build *build)
{
	const bool is_disabled = gjt_build_error(build) == CUDA_ERROR_JIT_COMPILATION_DISABLED;
	const char *label = gjt_image_label(build->image);
	struct gjt_finding *finding = gjt_find(inquiry, GJT_ERROR, gjt_origin_of(build),
					       "%s needs the PTX compiler, which is %s", label,
					       is_disabled ? "switched off" : "not installed");

	gjt_cite_build(finding, inquiry, build);
	if (is_disabled)
		gjt_fix(finding, "unset %s",
			gjt_process_variable(build->process, "CUDA_DISABLE_JIT")
				? "CUDA_DISABLE_JIT"
				: "CUDA_DISABLE_PTX_JIT");
	else
		gjt_fix(finding,
			"install the driver's libnvidia-ptxjitcompiler.so.1 beside %s; in a container, set NVIDIA_DRIVER_CAPABILITIES=compute,utility",
			build->process->driver.path ? build->process->driver.path : "libcuda.so.1");
	gjt_advise_rebuild(finding, inquiry, label);
}

GJT_RULE(jit_unavailable)
{
	GJT_EACH(const struct gjt_build, build, inquiry->run->builds)
		if (gjt_build_is_drivers(build) &&
		    (gjt_build_error(build) == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
		     gjt_build_error(build) == CUDA_ERROR_JIT_COMPILATION_DISABLED) &&
		    gjt_claim(inquiry, build))
			report(inquiry, build);
}
