#include "tools/rules/launch.h"

struct breach {
	char *what;
	char *fix;
};

static struct breach over(const char *what, uint64_t value, uint64_t limit, const char *whose)
{
	return (struct breach){
		g_strdup_printf("its %s is %s, and %s limit is %s", what, gjt_count(value).text,
				whose, gjt_count(limit).text),
		g_strdup_printf("keep the %s to %s or less", what, gjt_count(limit).text)
	};
}

static struct breach check_shape(const struct gjt_launch *launch)
{
	const struct gjt_fact_device *device = launch->device;
	const struct {
		const char *name;
		uint64_t value, limit;
	} sizes[] = {
		{ "grid's x", launch->grid[0], device->max_grid_x },
		{ "grid's y", launch->grid[1], device->max_grid_y },
		{ "grid's z", launch->grid[2], device->max_grid_z },
		{ "block's x", launch->block[0], device->max_block_x },
		{ "block's y", launch->block[1], device->max_block_y },
		{ "block's z", launch->block[2], device->max_block_z },
		{ "number of threads in a block", launch->threads, device->max_block_threads },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		if (!sizes[i].value)
			return (struct breach){
				g_strdup_printf("its %s is 0, so the launch is empty",
						sizes[i].name),
				g_strdup(
					"skip the launch when there is no work, or round the division up")
			};
		if (sizes[i].value > sizes[i].limit)
			return over(sizes[i].name, sizes[i].value, sizes[i].limit, "the GPU's");
	}
	return (struct breach){ NULL, NULL };
}

static struct breach check(const struct gjt_launch *launch)
{
	const struct gjt_kernel *kernel = launch->kernel;
	const uint64_t fixed =
		kernel && kernel->shared_bytes > 0 ? (uint64_t)kernel->shared_bytes : 0;
	const uint64_t allowed = kernel && kernel->max_dynamic_shared_bytes >= 0
					 ? (uint64_t)kernel->max_dynamic_shared_bytes
					 : launch->device->block_shared_bytes;
	struct breach breach = check_shape(launch);

	if (breach.what)
		return breach;
	if (kernel && kernel->max_threads > 0 && launch->threads > (uint64_t)kernel->max_threads)
		return over("number of threads in a block", launch->threads,
			    (uint64_t)kernel->max_threads, "the kernel's own");
	if (launch->shared_bytes + fixed > launch->device->block_shared_optin_bytes)
		return over("shared memory in bytes", launch->shared_bytes + fixed,
			    launch->device->block_shared_optin_bytes, "the GPU's");
	if (launch->shared_bytes <= allowed)
		return breach;
	breach = over("dynamic shared memory in bytes", launch->shared_bytes, allowed,
		      "the kernel's present");
	g_free(breach.fix);
	breach.fix = g_strdup_printf(
		"first call  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, %" G_GUINT64_FORMAT
		")",
		launch->shared_bytes);
	return breach;
}

GJT_RULE(launch_config)
{
	struct gjt_launch launch;

	GJT_EACH_INCIDENT(inquiry, process, incident) {
		if ((incident->result != CUDA_ERROR_INVALID_VALUE &&
		     incident->result != CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) ||
		    gjt_is_explained(inquiry, incident) ||
		    !gjt_launch_of(process, incident, &launch))
			continue;
		const struct breach breach = check(&launch);
		g_autofree char *name = gjt_launch_name(&launch);

		if (!breach.what)
			continue;
		struct gjt_finding *finding =
			gjt_find(inquiry, GJT_ERROR, gjt_origin_of(incident->build),
				 "%s cannot be launched: %s", name, breach.what);

		gjt_claim(inquiry, incident);
		gjt_evidence(finding, "%s failed, first at %s",
			     gjt_counted(incident->count, "launch").text,
			     gjt_run_moment(inquiry->run, incident->first.time).text);
		gjt_fix(finding, "%s", breach.fix);
		g_free(breach.what);
		g_free(breach.fix);
	}
}
