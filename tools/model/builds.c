#include "tools/model/builds.h"

#include <cuda.h>

#include "src/common/architecture.h"
#include "tools/model/kernels.h"
#include "tools/model/objects.h"
#include "tools/util/each.h"

const char *const gjt_outcome_names[GJT_OUTCOME_COUNT] = { "compiled", "cached", "binary", "failed",
							   "unknown" };

static void clear_image(struct gjt_known_image *image)
{
	g_clear_pointer(&image->made_from, g_ptr_array_unref);
	g_clear_pointer(&image->kernels, g_hash_table_unref);
}

static void free_image(void *image)
{
	clear_image(image);
	g_free(image);
}

static void free_log(GString *log)
{
	if (log)
		g_string_free(log, TRUE);
}

void gjt_build_free(void *data)
{
	struct gjt_build *build = data;

	if (!build)
		return;
	g_clear_pointer(&build->steps, g_ptr_array_unref);
	g_clear_pointer(&build->parts, g_ptr_array_unref);
	g_clear_pointer(&build->headers, g_ptr_array_unref);
	g_clear_pointer(&build->expressions, g_ptr_array_unref);
	g_clear_pointer(&build->options, g_array_unref);
	free_log(build->error_log);
	free_log(build->info_log);
	free_log(build->flags);
	g_free(build);
}

void gjt_builds_init(struct gjt_process *process)
{
	process->images = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_image);
	process->builds = g_ptr_array_new_with_free_func(gjt_build_free);
	process->kernels = g_ptr_array_new_with_free_func(g_free);
}

void gjt_builds_clear(struct gjt_process *process)
{
	g_hash_table_unref(process->images);
	g_ptr_array_unref(process->builds);
	g_ptr_array_unref(process->kernels);
	clear_image(&process->imageless);
}

const struct gjt_build_option *gjt_build_option(const struct gjt_build *build,
						enum gjt_option_id id)
{
	for (guint i = 0; build->options && i < build->options->len; i++)
		if (g_array_index(build->options, struct gjt_build_option, i).id == id)
			return &g_array_index(build->options, struct gjt_build_option, i);
	return NULL;
}

void gjt_append_build_settings(GString *key, const struct gjt_build *build)
{
	if (!build)
		return;

	const struct gjt_build *unit = gjt_build_unit(build);

	g_string_append_printf(key, " %s %s", gjt_log_text(build->flags),
			       gjt_log_text(unit->flags));
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		const struct gjt_build_option *option =
			gjt_options[id].changes_code ? gjt_build_option(build, id) : NULL;

		if (option)
			g_string_append_printf(key, " %u=%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT,
					       id, option->requested, option->effective);
	}
	for (guint i = 1; unit->headers && i < unit->headers->len; i += 2)
		g_string_append_printf(
			key, " %" G_GUINT64_FORMAT,
			((const struct gjt_known_image *)unit->headers->pdata[i])->id);
	GJT_EACH(const char, expression, unit->expressions)
		g_string_append_printf(key, " %s", expression);
}

enum gjt_usable gjt_listed_code_usable(const char *code, unsigned gpu)
{
	enum gjt_usable usable =
		*code && !strstr(code, "lto_") ? GJT_USABLE_NONE : GJT_USABLE_UNKNOWN;
	int64_t arch;

	for (struct gjt_span list = gjt_span_of(code), entry; gjt_next_item(&list, &entry);) {
		if (!gjt_parse_arch(entry, &arch))
			continue;
		if (entry.start[0] == 's' && gjt_binary_runs_on((unsigned)arch, gpu))
			return GJT_USABLE_BINARY;
		if (entry.start[0] == 'c' && gjt_ptx_compiles_for((unsigned)arch, gpu))
			usable = GJT_USABLE_PTX;
	}
	return usable;
}

static enum gjt_step step_of(enum gjt_call_id call)
{
	switch (call) {
	case GJT_CALL_cuLinkCreate:
	case GJT_CALL_nvJitLinkCreate:
	case GJT_CALL_nvrtcCreateProgram:
		return GJT_STEP_BEGIN;
	case GJT_CALL_cuLinkAddData:
	case GJT_CALL_cuLinkAddFile:
	case GJT_CALL_nvJitLinkAddData:
	case GJT_CALL_nvJitLinkAddFile:
		return GJT_STEP_ADD;
	case GJT_CALL_nvrtcCompileProgram:
		return GJT_STEP_COMPILE;
	case GJT_CALL_cuLinkComplete:
	case GJT_CALL_nvJitLinkComplete:
		return GJT_STEP_LINK;
	default:
		return gjt_call_types[call].library == GJT_LIBRARY_DRIVER ? GJT_STEP_LOAD
									  : GJT_STEP_FETCH;
	}
}

static struct gjt_build *next_build(struct gjt_thread *thread)
{
	if (!thread->next_build)
		thread->next_build = g_new0(struct gjt_build, 1);
	return thread->next_build;
}

static void add_to(GPtrArray **array, void *item)
{
	if (!*array)
		*array = g_ptr_array_new();
	g_ptr_array_add(*array, item);
}

static void join_unit(struct gjt_build *build, struct gjt_build *unit)
{
	build->unit = unit;
	build->caller = unit->caller;
	build->device = unit->device;
	if (!unit->image)
		unit->image = build->image;
	if (build->step != GJT_STEP_ADD) {
		build->image = unit->image;
		build->input_name = unit->input_name;
	}
	add_to(&unit->steps, build);
}

struct gjt_build *gjt_build_enter(struct gjt_process *process, struct gjt_thread *thread,
				  const struct gjt_open_call *call)
{
	struct gjt_build *build = next_build(thread);

	thread->next_build = thread->last_build = NULL;
	build->process = process;
	build->call = call->call;
	build->step = step_of(call->call);
	build->tid = thread->tid;
	build->start = call->start;
	build->is_in_window = call->is_in_window;
	build->outcome = GJT_UNKNOWN;
	build->launches_before = process->launches;
	build->device = (int)gjt_input_named(call->call, call->inputs, "device", -1);
	build->caller = (unsigned)gjt_input_named(call->call, call->inputs, "caller", 0);
	build->input_type = (unsigned)gjt_input_named(call->call, call->inputs, "type", 0);
	if (call->objects[0] && call->objects[0]->build)
		join_unit(build, call->objects[0]->build);
	g_ptr_array_add(process->builds, build);
	return build;
}

void gjt_build_leave(struct gjt_thread *thread, struct gjt_build *build, int64_t duration,
		     int result)
{
	build->is_finished = true;
	build->duration = duration;
	build->result = result;
	if (result)
		build->outcome = GJT_FAILED;
	thread->last_build = build;
}

static struct gjt_known_image *know_image(struct gjt_process *process,
					  const struct gjt_event *event)
{
	struct gjt_known_image *image =
		g_hash_table_lookup(process->images, &GJT_FACT(image, event)->id);
	struct gjt_fact_image fact;

	if (image)
		return image;
	gjt_keep_values(process, event, &fact);
	image = g_new(struct gjt_known_image, 1);
	*image = (struct gjt_known_image){
		.id = fact.id,
		.bytes = fact.bytes,
		.kind = fact.kind,
		.name = fact.name,
		.origin = fact.origin,
		.code = fact.code,
		.ptx_version = (unsigned)fact.ptx_version,
	};
	g_hash_table_insert(process->images, &image->id, image);
	return image;
}

static void note_lineage(struct gjt_known_image *output, const struct gjt_build *unit)
{
	if (output->made_from || !unit || !unit->steps)
		return;
	for (guint i = 0; i < unit->steps->len; i++) {
		const struct gjt_build *step = unit->steps->pdata[i];

		if ((step->step == GJT_STEP_ADD || step->step == GJT_STEP_COMPILE) && step->image &&
		    step->image != output)
			add_to(&output->made_from, step->image);
	}
}

static void take_image(struct gjt_process *process, struct gjt_thread *thread,
		       const struct gjt_event *event)
{
	const struct gjt_fact_image *fact = GJT_FACT(image, event);
	struct gjt_known_image *image = know_image(process, event);
	int64_t usable = GJT_USABLE_UNKNOWN;

	if (strcmp(fact->role, "output") == 0) {
		note_lineage(image, thread->last_build ? thread->last_build->unit : NULL);
		return;
	}
	struct gjt_build *build = next_build(thread);

	if (strcmp(fact->role, "header") == 0) {
		add_to(&build->headers, g_string_chunk_insert_const(process->strings, fact->name));
		add_to(&build->headers, image);
		return;
	}
	if (strcmp(fact->role, "part") == 0) {
		add_to(&build->parts, image);
		return;
	}
	gjt_parse_word(gjt_span_of(fact->usable), gjt_usable_names, &usable);
	build->image = image;
	build->input_name = gjt_process_keep(process, fact->name);
	build->usable = (enum gjt_usable)usable;
}

static void take_option(struct gjt_build *build, const struct gjt_fact_option *fact)
{
	const struct gjt_build_option option = { gjt_option_named(gjt_span_of(fact->name)),
						 fact->requested, fact->effective,
						 gjt_process_keep(build->process, fact->reason) };

	if (option.id == GJT_OPTION_COUNT)
		return;
	if (!build->options)
		build->options = g_array_new(FALSE, FALSE, sizeof option);
	g_array_append_val(build->options, option);
}

static void take_log(struct gjt_build *build, const struct gjt_fact_log *fact)
{
	GString **log = &build->info_log;

	if (strcmp(fact->kind, "info") != 0)
		log = strcmp(fact->kind, "error") == 0 ? &build->error_log : &build->flags;
	if (!*log)
		*log = g_string_new(NULL);
	g_string_append(*log, fact->text);
}

static enum gjt_outcome judge_driver(const struct gjt_build *build,
				     const struct gjt_fact_build *fact)
{
	/* A link's clock also runs while it only reads the cache. */
	const bool time_tells = build->step == GJT_STEP_LOAD && fact->timed;
	const struct gjt_process *process = build->process;

	if (strstr(gjt_log_text(build->info_log), "ptxas info") ||
	    (time_tells && fact->compile_ns && build->usable != GJT_USABLE_BINARY))
		return GJT_COMPILED;
	if (build->usable == GJT_USABLE_BINARY)
		return GJT_BINARY;
	if (build->usable == GJT_USABLE_NONE)
		return GJT_FAILED;
	/* With the JIT switched off, a library that needs it is as silent as a hit. */
	if (g_strcmp0(gjt_process_variable(process, "CUDA_DISABLE_PTX_JIT"), "1") == 0 ||
	    g_strcmp0(gjt_process_variable(process, "CUDA_DISABLE_JIT"), "1") == 0)
		return GJT_UNKNOWN;
	return build->usable == GJT_USABLE_PTX && (fact->logged || time_tells) ? GJT_CACHED
									       : GJT_UNKNOWN;
}

static bool has_flag(const struct gjt_build *build, const char *part)
{
	return strstr(gjt_log_text(build->flags), part) ||
	       (build->unit && strstr(gjt_log_text(build->unit->flags), part));
}

/* Reading a header or an input looks like reading an entry, so that counts only if a miss would
 * have been stored. */
static enum gjt_outcome judge_compiler(const struct gjt_build *build,
				       const struct gjt_fact_build *fact)
{
	const struct gjt_fact_cache *cache = &build->process->cache;

	if (!*fact->cache || strcmp(fact->cache, "stored") == 0 || !cache->folder ||
	    cache->disabled || has_flag(build, "-no-cache"))
		return GJT_COMPILED;
	if (!cache->writable || cache->limit_bytes < GJT_ROOMY_CACHE_BYTES ||
	    has_flag(build, "lto") || has_flag(build, "optix"))
		return GJT_UNKNOWN;
	return strcmp(fact->cache, "served") == 0 ? GJT_CACHED : GJT_UNKNOWN;
}

static enum gjt_outcome judge_nvjitlink(const struct gjt_build *build,
					const struct gjt_fact_build *fact)
{
	const char *kind = build->image ? build->image->kind : "";

	if (strcmp(kind, "cubin") == 0)
		return GJT_BINARY;
	return strcmp(kind, "ptx") == 0 || strcmp(kind, "ltoir") == 0 ? judge_compiler(build, fact)
								      : GJT_UNKNOWN;
}

static enum gjt_outcome judge(const struct gjt_build *build, const struct gjt_fact_build *fact)
{
	if (build->result || gjt_log_has_error(gjt_log_text(build->error_log)))
		return GJT_FAILED;
	if (build->step == GJT_STEP_COMPILE)
		return judge_compiler(build, fact);
	if (build->step != GJT_STEP_LOAD && build->step != GJT_STEP_ADD)
		return GJT_UNKNOWN;
	return gjt_build_is_drivers(build) ? judge_driver(build, fact)
					   : judge_nvjitlink(build, fact);
}

static void conclude(struct gjt_build *build, const struct gjt_fact_build *fact)
{
	build->outcome = judge(build, fact);
	if (gjt_build_is_drivers(build) && fact->timed)
		build->compile_ns = build->outcome == GJT_CACHED || build->outcome == GJT_BINARY
					    ? 0
					    : fact->compile_ns;
	else if (build->outcome == GJT_COMPILED ||
		 (!gjt_build_is_drivers(build) && build->step != GJT_STEP_FETCH))
		build->compile_ns = (uint64_t)build->duration;
	gjt_kernels_read_log(build);
}

void gjt_builds_take_fact(struct gjt_process *process, const struct gjt_event *event)
{
	struct gjt_thread *thread = gjt_process_thread(process, event->tid);
	struct gjt_build *build = thread->last_build;

	if (event->id == GJT_EVENT_image) {
		take_image(process, thread, event);
	} else if (event->id == GJT_EVENT_saved) {
		struct gjt_known_image *image =
			g_hash_table_lookup(process->images, &GJT_FACT(saved, event)->id);

		if (image)
			image->saved = gjt_process_keep(process, GJT_FACT(saved, event)->path);
	} else if (event->id == GJT_EVENT_symbols) {
		const struct gjt_object *module =
			gjt_object_find(process, GJT_MODULE, GJT_FACT(symbols, event)->module);

		if (module && module->build)
			module->build->symbols =
				gjt_process_keep(process, GJT_FACT(symbols, event)->names);
	} else if (build && event->id == GJT_EVENT_option) {
		take_option(build, GJT_FACT(option, event));
	} else if (build && event->id == GJT_EVENT_log) {
		take_log(build, GJT_FACT(log, event));
	} else if (build && event->id == GJT_EVENT_build) {
		conclude(build, GJT_FACT(build, event));
		thread->last_build = NULL;
	}
}

void gjt_builds_take_expression(const struct gjt_open_call *call)
{
	if (call->objects[0] && call->objects[0]->build)
		add_to(&call->objects[0]->build->expressions,
		       (void *)(uintptr_t)call
			       ->inputs[GJT_FIELD_nvrtcAddNameExpression_entry_expression]
			       .text);
}

static bool comes_from_loading(int result)
{
	static const int results[] = { CUDA_ERROR_INVALID_IMAGE,
				       CUDA_ERROR_NO_BINARY_FOR_GPU,
				       CUDA_ERROR_INVALID_PTX,
				       CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
				       CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
				       CUDA_ERROR_JIT_COMPILATION_DISABLED,
				       CUDA_ERROR_INVALID_SOURCE };

	for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
		if (results[i] == result)
			return true;
	return false;
}

void gjt_builds_take_late_error(const struct gjt_object *object, int result)
{
	struct gjt_build *build = object->kind == GJT_MODULE ? object->build : NULL;

	if (object->kind == GJT_KERNEL && object->kernel)
		build = object->kernel->build;
	if (!build || build->deferred_result || !comes_from_loading(result))
		return;
	build->deferred_result = result;
	build->outcome = GJT_FAILED;
}
