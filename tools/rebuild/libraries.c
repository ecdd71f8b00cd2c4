#include "tools/rebuild/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include "src/common/architecture.h"
#include "src/common/flags.h"
#include "src/common/toolkit.h"
#include "src/common/unpack.h"
#include "tools/util/confine.h"

struct library {
	const char *stem;
	void *handle;
	char *path;
};

static struct library nvrtc = { .stem = "libnvrtc" };
static struct library nvjitlink = { .stem = "libnvJitLink" };
static GPtrArray *readable, *include_flags;

#define NVRTC(name) ((__typeof__(&(name)))dlsym(nvrtc.handle, #name))
#define NVJITLINK(name) ((__typeof__(&(name)))link_function(#name, "__" #name "_12_0"))

/* Early nvJitLink has only the numbered names. */
static void *link_function(const char *name, const char *numbered)
{
	void *function = dlsym(nvjitlink.handle, name);

	return function ? function : dlsym(nvjitlink.handle, numbered);
}

static void allow(const char *folder, const char *below, bool has_headers)
{
	g_autofree char *path = g_build_filename(folder, below, NULL);
	char *real = realpath(path, NULL);

	if (real)
		g_ptr_array_add(readable, real);
	if (real && has_headers)
		g_ptr_array_add(include_flags, g_strconcat("-I", real, NULL));
}

/* NVRTC asks the loader for these by name, and the loader may not search this folder. */
static void load_builtins(const char *folder)
{
	int major, minor;

	if (NVRTC(nvrtcVersion)(&major, &minor) != NVRTC_SUCCESS)
		return;
	g_autofree char *path =
		g_strdup_printf("%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);

	dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void open_library(struct library *library, int64_t driver_version)
{
	const int first = driver_version && driver_version < 13000 ? 12 : 13;
	struct link_map *map;

	library->handle = gjt_open_toolkit_library(library->stem, first);
	if (!library->handle)
		library->handle = gjt_open_toolkit_library(library->stem, first == 12 ? 13 : 12);
	if (!library->handle || dlinfo(library->handle, RTLD_DI_LINKMAP, &map) != 0)
		return;
	library->path = realpath(map->l_name, NULL);

	g_autofree char *folder = g_path_get_dirname(library->path);

	allow(folder, ".", false);
	if (library == &nvrtc) {
		load_builtins(folder);
		allow(folder, "../include", true);
		allow(folder, "../include/cccl", true);
	}
}

static bool prepare(int64_t driver_version, char *const *include_folders)
{
	static bool is_confined;

	if (readable)
		return is_confined;
	readable = g_ptr_array_new();
	include_flags = g_ptr_array_new();
	for (; include_folders && *include_folders; include_folders++)
		allow(*include_folders, ".", true);
	open_library(&nvrtc, driver_version);
	open_library(&nvjitlink, driver_version);
	allow("/etc", "ld.so.cache", false);
	g_ptr_array_add(readable, NULL);
	return is_confined = gjt_confine((char **)readable->pdata);
}

/* The flags of a call, as text that the array owns. */
static GPtrArray *merge_flags(json_t *attempt, const struct gjt_build *build,
			      enum gjt_library library, const int64_t *overrides)
{
	g_auto(GStrv) own = g_strsplit(gjt_log_text(build->flags), "\n", -1);
	GPtrArray *merged = g_ptr_array_new_with_free_func(g_free);
	struct gjt_flags flags;

	/* Each flag ends its line, so the last piece is empty. */
	gjt_flags_make(&flags,
		       (struct gjt_flag_list){ *own ? g_strv_length(own) - 1 : 0,
					       (const char *const *)own },
		       library, (struct gjt_overrides){ overrides, NULL, 0 });
	for (size_t i = 0; i < flags.merged.count; i++)
		g_ptr_array_add(merged, g_strdup(flags.merged.flags[i]));
	gjt_attempt_take_choices(attempt, flags.choices);
	gjt_flags_clear(&flags);
	return merged;
}

static void compile(json_t *attempt, const struct gjt_recipe *recipe, const int64_t *overrides)
{
	g_autoptr(GPtrArray) flags =
		merge_flags(attempt, recipe->build, GJT_LIBRARY_NVRTC, overrides);
	g_autofree const char **texts = g_new(const char *, recipe->inputs->len);
	g_autofree const char **names = g_new(const char *, recipe->inputs->len);
	const int64_t start_us = g_get_monotonic_time();
	nvrtcProgram program = NULL;
	size_t size = 0;

	for (guint i = 0; i < recipe->inputs->len; i++) {
		texts[i] = (const char *)gjt_recipe_input(recipe, i)->image.bytes.data;
		names[i] = gjt_recipe_input(recipe, i)->name;
	}
	GJT_EACH(const char, flag, include_flags)
		g_ptr_array_add(flags, g_strdup(flag));
	g_ptr_array_add(flags, g_strdup("--ptxas-options=-v"));
	gjt_attempt_fail(attempt, GJT_CALL_nvrtcCreateProgram,
			 (int)NVRTC(nvrtcCreateProgram)(&program, texts[0], names[0],
							(int)recipe->inputs->len - 1, texts + 1,
							names + 1));
	GJT_EACH(const char, expression, recipe->build->unit->expressions)
		NVRTC(nvrtcAddNameExpression)(program, expression);
	gjt_attempt_fail(attempt, GJT_CALL_nvrtcCompileProgram,
			 (int)NVRTC(nvrtcCompileProgram)(program, (int)flags->len,
							 (const char *const *)flags->pdata));
	NVRTC(nvrtcGetProgramLogSize)(program, &size);

	g_autofree char *log = g_malloc0(size + 1);

	NVRTC(nvrtcGetProgramLog)(program, log);
	NVRTC(nvrtcDestroyProgram)(&program);
	gjt_attempt_finish(attempt, start_us, log, gjt_attempt_error(attempt) ? log : "");
}

/* What nvJitLink has no flag for, and its PTX compiler does. Returns false if there is none. */
static bool add_ptxas_flag(GPtrArray *flags, enum gjt_option_id id, int64_t value)
{
	static const char *const spellings[GJT_OPTION_COUNT] = {
		[GJT_OPTION_THREADS_PER_BLOCK] = "--maxntid",
		[GJT_OPTION_MAX_THREADS_PER_BLOCK] = "--maxntid",
		[GJT_OPTION_MIN_CTA_PER_SM] = "--minnctapersm",
		[GJT_OPTION_CACHE_MODE] = "--def-load-cache",
	};

	if (id == GJT_OPTION_OVERRIDE_DIRECTIVE_VALUES && value)
		g_ptr_array_add(flags, g_strdup("-Xptxas=--override-directive-values"));
	else if (spellings[id] && value)
		g_ptr_array_add(flags, g_strdup_printf("-Xptxas=%s=%s", spellings[id],
						       gjt_option_format(id, value).text));
	return spellings[id] || id == GJT_OPTION_OVERRIDE_DIRECTIVE_VALUES ||
	       id == GJT_OPTION_TARGET;
}

/* Turns the options of a call to the driver into flags. */
static GPtrArray *translate(json_t *attempt, const struct gjt_recipe *recipe, int64_t *values,
			    unsigned *arch)
{
	const struct gjt_build *last = gjt_recipe_input(recipe, recipe->inputs->len - 1)->step;
	g_autoptr(GPtrArray) more = g_ptr_array_new_with_free_func(g_free);

	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		const struct gjt_build_option *option =
			gjt_build_option(last ? last : recipe->build, id);

		if (values[id] == GJT_UNSET && option)
			values[id] = option->effective;
		if (id == GJT_OPTION_TARGET && values[id] != GJT_UNSET)
			*arch = (unsigned)values[id];
		if (values[id] != GJT_UNSET && add_ptxas_flag(more, id, values[id]))
			values[id] = GJT_UNSET;
	}

	GPtrArray *flags = merge_flags(attempt, recipe->build, GJT_LIBRARY_NVJITLINK, values);
	int64_t own;

	/* PTX for sm_90a compiles only for that. */
	for (struct gjt_span list = gjt_span_of(gjt_recipe_input(recipe, 0)->code), item;
	     gjt_next_item(&list, &item);)
		if (item.start[0] == 'c' && gjt_parse_arch(item, &own) &&
		    (own & GJT_ARCH_NUMBER) == *arch)
			*arch = (unsigned)own;
	g_ptr_array_add(flags, g_strconcat("-arch=", gjt_arch_name("sm_", *arch).text, NULL));
	g_ptr_array_extend_and_steal(flags, g_steal_pointer(&more));
	return flags;
}

static int add_input(nvJitLinkHandle link, const struct gjt_ingredient *input, bool is_for_driver,
		     unsigned arch)
{
	static const unsigned types[GJT_IMAGE_LIBRARY + 1] = {
		[GJT_IMAGE_UNKNOWN] = NVJITLINK_INPUT_PTX,
		[GJT_IMAGE_PTX] = NVJITLINK_INPUT_PTX,
		[GJT_IMAGE_CUBIN] = NVJITLINK_INPUT_CUBIN,
		[GJT_IMAGE_FATBIN] = NVJITLINK_INPUT_FATBIN,
		[GJT_IMAGE_LTOIR] = NVJITLINK_INPUT_LTOIR,
		[GJT_IMAGE_OBJECT] = NVJITLINK_INPUT_OBJECT,
		[GJT_IMAGE_LIBRARY] = NVJITLINK_INPUT_LIBRARY,
	};
	struct gjt_image image = input->image;
	struct gjt_code ptx;
	g_autofree void *plain =
		is_for_driver && image.kind == GJT_IMAGE_FATBIN &&
				gjt_image_best_ptx(&input->image, arch & GJT_ARCH_NUMBER, &ptx)
			? gjt_code_unpack(&ptx, &image)
			: NULL;

	return (int)NVJITLINK(nvJitLinkAddData)(
		link, (nvJitLinkInputType)(is_for_driver ? types[image.kind] : input->type),
		image.bytes.data, image.bytes.size + (image.kind == GJT_IMAGE_PTX), input->name);
}

static char *fetch_log(nvJitLinkHandle link, __typeof__(&nvJitLinkGetInfoLogSize) get_size,
		       __typeof__(&nvJitLinkGetInfoLog) get_text)
{
	size_t size = 0;

	if (link)
		get_size(link, &size);

	char *log = g_malloc0(size + 1);

	if (size)
		get_text(link, log);
	return log;
}

static void link_inputs(json_t *attempt, const struct gjt_recipe *recipe, int64_t *overrides)
{
	const bool is_for_driver = recipe->method != GJT_BY_NVJITLINK;
	unsigned arch =
		gjt_device_arch(gjt_process_device(recipe->build->process, recipe->build->device));
	g_autoptr(GPtrArray) flags = is_for_driver ? translate(attempt, recipe, overrides, &arch)
						   : merge_flags(attempt, recipe->build,
								 GJT_LIBRARY_NVJITLINK, overrides);
	const int64_t start_us = g_get_monotonic_time();
	nvJitLinkHandle link = NULL;

	g_ptr_array_add(flags, g_strdup("-Xptxas=-v"));
	gjt_attempt_fail(
		attempt, GJT_CALL_nvJitLinkCreate,
		(int)NVJITLINK(nvJitLinkCreate)(&link, flags->len, (const char **)flags->pdata));
	for (guint i = 0; i < recipe->inputs->len && !gjt_attempt_error(attempt); i++)
		gjt_attempt_fail(attempt, GJT_CALL_nvJitLinkAddData,
				 add_input(link, gjt_recipe_input(recipe, i), is_for_driver, arch));
	if (!gjt_attempt_error(attempt))
		gjt_attempt_fail(attempt, GJT_CALL_nvJitLinkComplete,
				 (int)NVJITLINK(nvJitLinkComplete)(link));

	g_autofree char *info_log =
		fetch_log(link, NVJITLINK(nvJitLinkGetInfoLogSize), NVJITLINK(nvJitLinkGetInfoLog));
	g_autofree char *error_log = fetch_log(link, NVJITLINK(nvJitLinkGetErrorLogSize),
					       NVJITLINK(nvJitLinkGetErrorLog));

	if (link)
		NVJITLINK(nvJitLinkDestroy)(&link);
	gjt_attempt_finish(attempt, start_us, info_log, error_log);
}

json_t *gjt_libraries_replay(const struct gjt_recipe *recipe, const struct gjt_variation *variation,
			     char *const *include_folders)
{
	const bool is_confined = prepare(recipe->build->process->driver.version, include_folders);
	const struct library *library = recipe->method == GJT_BY_NVRTC ? &nvrtc : &nvjitlink;
	json_t *attempt = gjt_attempt_new(library->path);
	int64_t overrides[GJT_OPTION_COUNT];

	gjt_variation_overrides(variation, recipe->build, overrides);
	if (!library->path)
		json_object_set_new(
			attempt, "error",
			json_sprintf(
				"cannot find %s; set CUDA_HOME, or add its folder to LD_LIBRARY_PATH",
				library->stem));
	else if (!is_confined)
		json_object_set_new(
			attempt, "error",
			json_string(
				"this kernel has no seccomp, which keeps a trace's code away from your files"));
	else if (library == &nvrtc)
		compile(attempt, recipe, overrides);
	else
		link_inputs(attempt, recipe, overrides);
	return attempt;
}
