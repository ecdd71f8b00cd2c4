#include "tools/rules/finding.h"

#define CURRENT_MARK "current version is '"

/* The newest PTX that the driver takes: from its own words, or else from its version. */
static unsigned newest_known(const struct gjt_build *build)
{
	const char *said = strstr(gjt_log_text(build->error_log), CURRENT_MARK);
	unsigned version = 0;

	if (said)
		return (unsigned)(g_ascii_strtod(said + strlen(CURRENT_MARK), NULL) * 10 + 0.5) %
		       1000;
	for (const struct gjt_release *release; (release = gjt_release_for_ptx(version + 1)) &&
						release->cuda <= build->process->driver.version;)
		version = release->ptx;
	return version;
}

static void report(struct gjt_inquiry *inquiry, const struct gjt_build *build)
{
	const unsigned has = build->image ? build->image->ptx_version : 0;
	const unsigned takes = newest_known(build);
	const struct gjt_release *needed = gjt_release_for_ptx(has);
	const struct gjt_release *present = gjt_release_for_ptx(takes);
	const char *label = gjt_image_label(build->image);
	struct gjt_finding *finding =
		gjt_find(inquiry, GJT_ERROR, gjt_origin_of(build),
			 "%s has PTX %u.%u, and this driver takes up to %u.%u", label, has / 10,
			 has % 10, takes / 10, takes % 10);

	gjt_quote_log(finding, build->error_log);
	gjt_cite_build(finding, inquiry, build);
	if (needed && has > takes)
		gjt_fix(finding, "install driver %d or later (CUDA %s)", needed->driver,
			gjt_cuda_release(needed->cuda).text);
	else
		gjt_fix(finding,
			"install a driver that is at least as new as the toolkit that built %s",
			label);
	if (present)
		gjt_fix(finding, "build it with CUDA %s or earlier",
			gjt_cuda_release(present->cuda).text);
	if (gjt_gpu_of(build))
		gjt_fix(finding,
			"build it with  -gencode arch=compute_%u,code=sm_%u  so that its PTX is not needed",
			gjt_gpu_of(build), gjt_gpu_of(build));
}

GJT_RULE(ptx_too_new)
{
	GJT_EACH(const struct gjt_build, build, inquiry->run->builds)
		if (gjt_build_is_drivers(build) &&
		    (gjt_build_error(build) == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
		     gjt_build_logged(build, "Unsupported .version")) &&
		    gjt_claim(inquiry, build))
			report(inquiry, build);
}
