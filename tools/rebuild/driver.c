#include "tools/rebuild/driver.h"

#include <cuda.h>
#include <dlfcn.h>

#include "src/common/formats.h"
#include "tools/model/incidents.h"
#include "tools/util/terminal.h"

#define FUNCTIONS(DO)                \
	DO(cuInit)                   \
	DO(cuDriverGetVersion)       \
	DO(cuDeviceGetCount)         \
	DO(cuDeviceGet)              \
	DO(cuDeviceGetName)          \
	DO(cuDeviceGetAttribute)     \
	DO(cuDevicePrimaryCtxRetain) \
	DO(cuCtxSetCurrent)          \
	DO(cuModuleLoadDataEx)       \
	DO(cuModuleUnload)           \
	DO(cuModuleGetFunction)      \
	DO(cuFuncGetAttribute)       \
	DO(cuLibraryLoadData)        \
	DO(cuLibraryUnload)          \
	DO(cuLibraryGetKernel)       \
	DO(cuLibraryGetModule)       \
	DO(cuLinkCreate_v2)          \
	DO(cuLinkAddData_v2)         \
	DO(cuLinkComplete)           \
	DO(cuLinkDestroy)

static struct {
#define MEMBER(name) __typeof__(name) *(name);
	FUNCTIONS(MEMBER)
	int version;
	GArray *kinds;
} driver;

/* The options of one call: the program's own, with a variation merged in. */
struct options {
	unsigned keys[GJT_OPTION_COUNT];
	void *values[GJT_OPTION_COUNT];
	struct gjt_plan plan;
};

struct job {
	const struct gjt_recipe *recipe;
	const struct gjt_variation *variation;
	bool is_replay;
	unsigned arch;
	json_t *attempt;
	struct options options;
	CUmodule module;
	CUlibrary library;
};

static void add_kind(int ordinal)
{
	struct gjt_gpu_kind kind = { 0 };
	int major = 0;
	int minor = 0;

	driver.cuDeviceGet(&kind.device, ordinal);
	driver.cuDeviceGetName(kind.name, sizeof kind.name - 1, kind.device);
	driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
				    kind.device);
	driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
				    kind.device);
	kind.arch = (unsigned)(10 * major + minor);
	for (guint i = 0; i < driver.kinds->len; i++)
		if (g_array_index(driver.kinds, struct gjt_gpu_kind, i).arch == kind.arch)
			return;
	g_array_append_val(driver.kinds, kind);
}

static bool start(GError **error)
{
	void *library = dlopen("libcuda.so.1", RTLD_NOW);
	bool has_all = true;
	int count = 0;

	if (!library)
		return gjt_fail(error, "there is no NVIDIA driver here");
#define FIND(name) has_all = has_all && (driver.name = dlsym(library, #name));
	FUNCTIONS(FIND)
	if (!has_all)
		return gjt_fail(error, "this driver is older than CUDA 12");

	const CUresult result = driver.cuInit(0);
	g_autofree char *reason = gjt_describe_result(GJT_CALL_cuInit, (int)result);

	if (result || driver.cuDeviceGetCount(&count) || !count)
		return gjt_fail(error, "the driver finds no GPU: cuInit returned %s", reason);
	driver.cuDriverGetVersion(&driver.version);
	driver.kinds = g_array_new(FALSE, FALSE, sizeof(struct gjt_gpu_kind));
	for (int ordinal = 0; ordinal < count; ordinal++)
		add_kind(ordinal);
	return true;
}

const GArray *gjt_gpu_kinds(GError **error)
{
	return driver.kinds || start(error) ? driver.kinds : NULL;
}

static void plan(struct job *job, struct options *options, const struct gjt_build *build,
		 enum gjt_scope scope)
{
	const struct gjt_build *link = scope == GJT_SCOPE_LINK_INPUT ? job->recipe->build : NULL;
	struct gjt_option_list own = { 0, options->keys, options->values };
	int64_t overrides[GJT_OPTION_COUNT];

	for (enum gjt_option_id id = 0; build && id < GJT_OPTION_COUNT; id++) {
		const struct gjt_build_option *option = gjt_build_option(build, id);
		const struct gjt_build_option *inherited = link ? gjt_build_option(link, id) : NULL;

		if (!option || !gjt_options[id].changes_code || option->requested == GJT_UNSET ||
		    (inherited && inherited->requested == option->requested))
			continue;
		own.keys[own.count] = gjt_options[id].key;
		own.values[own.count++] = (void *)(uintptr_t)option->requested;
	}
	gjt_variation_overrides(job->variation, build, overrides);
	gjt_plan_make(&options->plan, own, scope,
		      (struct gjt_overrides){ overrides, NULL, driver.version },
		      scope == GJT_SCOPE_LINK_INPUT ? &job->options.plan : NULL);
	if (scope != GJT_SCOPE_LINK_INPUT)
		gjt_attempt_take_choices(job->attempt, options->plan.choices);
}

/* Returns whether the call worked. */
static bool check(const struct job *job, enum gjt_call_id call, CUresult result)
{
	gjt_attempt_fail(job->attempt, call, (int)result);
	return result == CUDA_SUCCESS;
}

/* A fatbin with only its PTX, so that a binary in it does not keep the options from working. */
static void *ptx_only(const struct job *job, const struct gjt_image *image)
{
	struct gjt_code ptx;

	return job->is_replay && image->kind == GJT_IMAGE_FATBIN &&
			       gjt_image_best_ptx(image, job->arch, &ptx)
		       ? gjt_fatbin_of(&ptx)
		       : NULL;
}

static void load_library(struct job *job, const void *code, bool has_context)
{
	const struct gjt_option_list list = job->options.plan.merged;
	CUkernel kernel;

	if (!check(job, GJT_CALL_cuLibraryLoadData,
		   driver.cuLibraryLoadData(&job->library, code, (void *)list.keys, list.values,
					    list.count, NULL, NULL, 0)))
		return;

	/* The load succeeds whatever became of the code. Only the next call tells. */
	const CUresult result = has_context ? driver.cuLibraryGetModule(&job->module, job->library)
					    : driver.cuLibraryGetKernel(&kernel, job->library, "-");

	check(job, has_context ? GJT_CALL_cuLibraryGetModule : GJT_CALL_cuLibraryGetKernel,
	      result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result);
}

static bool add_to_link(struct job *job, CUlinkState link, const struct gjt_ingredient *input)
{
	g_autofree void *forced = ptx_only(job, &input->image);
	const struct gjt_bytes bytes =
		forced ? (struct gjt_bytes){ forced, gjt_image_claimed_size((struct gjt_bytes){
							     forced, GJT_FATBIN_HEADER_BYTES }) }
		       : input->image.bytes;
	struct options options;

	plan(job, &options, input->step, GJT_SCOPE_LINK_INPUT);
	if (input->image.kind != GJT_IMAGE_PTX && input->image.kind != GJT_IMAGE_FATBIN)
		options.plan.merged.count = 0;
	return check(job, GJT_CALL_cuLinkAddData,
		     driver.cuLinkAddData_v2(
			     link, (CUjitInputType)input->type, (void *)(uintptr_t)bytes.data,
			     bytes.size + (input->image.kind == GJT_IMAGE_PTX), input->name,
			     options.plan.merged.count, (void *)options.plan.merged.keys,
			     options.plan.merged.values));
}

static void link_inputs(struct job *job)
{
	const struct gjt_option_list list = job->options.plan.merged;
	CUlinkState link;
	bool is_sound = true;
	void *cubin;
	size_t size;

	if (!check(job, GJT_CALL_cuLinkCreate,
		   driver.cuLinkCreate_v2(list.count, (void *)list.keys, list.values, &link)))
		return;
	for (guint i = 0; is_sound && i < job->recipe->inputs->len; i++)
		is_sound = add_to_link(job, link, gjt_recipe_input(job->recipe, i));
	if (is_sound && job->is_replay &&
	    check(job, GJT_CALL_cuLinkComplete, driver.cuLinkComplete(link, &cubin, &size)))
		check(job, GJT_CALL_cuModuleLoadDataEx,
		      driver.cuModuleLoadDataEx(&job->module, cubin, 0, NULL, NULL));
	driver.cuLinkDestroy(link);
}

/* A link can raise what the compiler's log said. */
static void ask_about_kernels(const struct job *job)
{
	static const struct gjt_constant attributes[] = {
		{ CU_FUNC_ATTRIBUTE_NUM_REGS, "registers" },
		{ CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, "local_bytes" },
		{ 0, NULL }
	};
	CUfunction function;
	json_t *kernel;
	size_t index;
	int value;

	json_array_foreach(json_object_get(job->attempt, "kernels"), index, kernel) {
		if (driver.cuModuleGetFunction(&function, job->module,
					       gjt_json_text_at(kernel, "symbol")))
			continue;
		for (const struct gjt_constant *attribute = attributes; attribute->name;
		     attribute++)
			if (driver.cuFuncGetAttribute(&value,
						      (CUfunction_attribute)attribute->value,
						      function) == CUDA_SUCCESS)
				json_object_set_new(kernel, attribute->name, json_integer(value));
	}
}

static void build(struct job *job, bool has_context)
{
	const struct gjt_image *image = &gjt_recipe_input(job->recipe, 0)->image;
	g_autofree void *forced = ptx_only(job, image);
	const void *code = forced ? forced : image->bytes.data;
	g_autofree char *info_log = g_malloc0(GJT_LOG_LIMIT);
	g_autofree char *error_log = g_malloc0(GJT_LOG_LIMIT);
	struct gjt_plan *merged = &job->options.plan;
	const int64_t start_us = g_get_monotonic_time();

	plan(job, &job->options, job->recipe->build,
	     job->recipe->method == GJT_BY_LINK ? GJT_SCOPE_LINK : GJT_SCOPE_LOAD);
	gjt_plan_set(merged, CU_JIT_LOG_VERBOSE, 1);
	gjt_plan_set(merged, CU_JIT_INFO_LOG_BUFFER, (uintptr_t)info_log);
	gjt_plan_set(merged, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, GJT_LOG_LIMIT);
	gjt_plan_set(merged, CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)error_log);
	gjt_plan_set(merged, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, GJT_LOG_LIMIT);
	if (job->recipe->method == GJT_BY_LINK)
		link_inputs(job);
	else if (job->recipe->method == GJT_BY_LIBRARY)
		load_library(job, code, has_context);
	else
		check(job, GJT_CALL_cuModuleLoadDataEx,
		      driver.cuModuleLoadDataEx(&job->module, code, merged->merged.count,
						(void *)merged->keys, merged->values));
	gjt_attempt_finish(job->attempt, start_us, info_log, error_log);
	if (job->is_replay && job->module)
		ask_about_kernels(job);
	if (job->library)
		driver.cuLibraryUnload(job->library);
	else if (job->module)
		driver.cuModuleUnload(job->module);
}

static json_t *run(struct job *job, const struct gjt_gpu_kind *gpu)
{
	g_autofree char *engine =
		g_strdup_printf("the driver, on %s (sm_%u)", gpu->name, gpu->arch);
	/* A context takes time and the GPU's memory, and a library compiles without one. */
	const bool needs_context =
		job->is_replay || job->recipe->method != GJT_BY_LIBRARY || driver.kinds->len > 1;
	CUcontext context = NULL;
	const CUresult result = needs_context
					? driver.cuDevicePrimaryCtxRetain(&context, gpu->device)
					: CUDA_SUCCESS;

	job->arch = gpu->arch;
	job->attempt = gjt_attempt_new(engine);
	if (check(job, GJT_CALL_cuDevicePrimaryCtxRetain, result) &&
	    check(job, GJT_CALL_cuCtxSetCurrent, driver.cuCtxSetCurrent(context)))
		build(job, needs_context);
	/* The GPU is full, or takes one process at a time. */
	if (result)
		json_object_set_new(job->attempt, "crowded", json_true());
	return job->attempt;
}

json_t *gjt_driver_compile(const struct gjt_recipe *recipe, const struct gjt_gpu_kind *gpu)
{
	const struct gjt_variation as_asked = gjt_variation_new(false);

	return run(&(struct job){ .recipe = recipe, .variation = &as_asked }, gpu);
}

json_t *gjt_driver_replay(const struct gjt_recipe *recipe, const struct gjt_gpu_kind *gpu,
			  const struct gjt_variation *variation)
{
	return run(&(struct job){ .recipe = recipe, .variation = variation, .is_replay = true },
		   gpu);
}
