#include "tools/rebuild/replaying.h"

#include "tools/model/occupancy.h"
#include "tools/rebuild/driver.h"
#include "tools/rebuild/libraries.h"
#include "tools/util/groups.h"
#include "tools/util/pool.h"

#define RECORDED "recorded"

/* A job is one recipe under one variation. */
struct session {
	const struct gjt_replay *replay;
	json_t **attempts;            /* by job */
	GArray *for_libraries;        /* jobs */
	GHashTable *recorded_kernels; /* groups of uses, by symbol */
};

static const struct gjt_recipe *recipe_of(const struct session *session, size_t job)
{
	return session->replay->recipes->pdata[job / session->replay->variations->len];
}

static const struct gjt_variation *variation_of(const struct session *session, size_t job)
{
	return &g_array_index(session->replay->variations, struct gjt_variation,
			      job % session->replay->variations->len);
}

static const struct gjt_fact_device *device_of(const struct gjt_recipe *recipe)
{
	return gjt_process_device(recipe->build->process, recipe->build->device);
}

static json_t *work_with_driver(size_t job, void *data)
{
	const struct gjt_recipe *recipe = recipe_of(data, job);

	g_setenv("CUDA_CACHE_DISABLE", "1", TRUE);

	const GArray *kinds = gjt_gpu_kinds(NULL);
	guint chosen = 0;

	if (!kinds)
		return json_pack("{s:b}", "no_gpu", true);
	for (guint i = 0; i < kinds->len; i++)
		if (g_array_index(kinds, struct gjt_gpu_kind, i).arch ==
		    gjt_device_arch(device_of(recipe)))
			chosen = i;
	return gjt_driver_replay(recipe, &g_array_index(kinds, struct gjt_gpu_kind, chosen),
				 variation_of(data, job));
}

static json_t *work_with_libraries(size_t job, void *data)
{
	const struct session *session = data;

	return gjt_libraries_replay(recipe_of(session, job), variation_of(session, job),
				    session->replay->include_folders);
}

static bool take(size_t job, json_t *result, void *data)
{
	struct session *session = data;

	if (json_object_get(result, "no_gpu"))
		g_array_append_val(session->for_libraries, job);
	else
		session->attempts[job] = json_incref(result);
	return true;
}

static int compare_work(const void *a, const void *b, void *session)
{
	return GJT_ORDER(gjt_recipe_work(recipe_of(session, *(const size_t *)b)),
			 gjt_recipe_work(recipe_of(session, *(const size_t *)a)));
}

static void run_jobs(struct session *session, GArray *jobs, json_t *(*work)(size_t job, void *data))
{
	struct gjt_pool *pool = gjt_pool_new(session->replay->workers,
					     (struct gjt_pool_tasks){ work, take, session, false });

	g_array_sort_with_data(jobs, compare_work, session);
	gjt_pool_run(pool, jobs, "compiling");
	gjt_pool_free(pool);
}

static json_t *name_of(const struct gjt_variation *variation)
{
	g_autoptr(GString) name = g_string_new(NULL);

	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		if (variation->values[id] != GJT_UNSET)
			g_string_append_printf(name, "%s%s=%s", name->len ? " " : "",
					       gjt_options[id].name,
					       gjt_option_format(id, variation->values[id]).text);
	return json_string(name->len ? name->str : "the same again");
}

static bool comes_from(const struct gjt_known_image *image, const struct gjt_recipe *recipe)
{
	for (guint i = 0; image && i < recipe->inputs->len; i++) {
		if (image->id == gjt_recipe_input(recipe, i)->id)
			return true;
		GJT_EACH(const struct gjt_known_image, parent, image->made_from)
			if (parent->id == gjt_recipe_input(recipe, i)->id)
				return true;
	}
	return image && image == recipe->build->image;
}

static const struct gjt_kernel *recorded_kernel(const struct session *session,
						const struct gjt_recipe *recipe, const char *symbol)
{
	const GPtrArray *namesakes = g_hash_table_lookup(session->recorded_kernels, symbol);

	GJT_EACH(const struct gjt_kernel, kernel, namesakes)
		if (comes_from(kernel->image, recipe) || comes_from(kernel->compiled_from, recipe))
			return kernel;
	return NULL;
}

static json_t *recorded_row(const struct gjt_kernel *kernel)
{
	return GJT_JSON_OBJECT("options", json_string(RECORDED), "symbol",
			       gjt_json_text(kernel->name), "registers",
			       gjt_json_known(kernel->registers), "local_bytes",
			       gjt_json_known(kernel->local_bytes), "shared_bytes",
			       gjt_json_known(kernel->shared_bytes), "spill_store_bytes",
			       gjt_json_known(kernel->spill_store_bytes), "spill_load_bytes",
			       gjt_json_known(kernel->spill_load_bytes), "compile_ns",
			       gjt_json_known(kernel->compile_ns));
}

static void add_row(json_t *rows, json_t *row, const struct gjt_recipe *recipe,
		    const struct gjt_kernel *recorded)
{
	g_autofree char *name = gjt_readable_name(gjt_json_text_at(row, "symbol"));
	const uint64_t registers = gjt_json_count_at(row, "registers");
	const uint64_t shared_bytes = gjt_json_count_at(row, "shared_bytes");
	const bool was_launched =
		recorded && recorded->block_threads && device_of(recipe) && registers;

	json_object_set_new(row, "name", gjt_json_text(name));
	json_object_set_new(row, "image",
			    json_string(gjt_image_name(gjt_recipe_input(recipe, 0)->id).text));
	json_object_set_new(row, "block_threads",
			    was_launched ? gjt_json_count(recorded->block_threads) : json_null());
	json_object_set_new(row, "occupancy",
			    was_launched ? json_real(gjt_occupancy(
						   device_of(recipe), registers,
						   shared_bytes + recorded->dynamic_shared_bytes,
						   recorded->block_threads))
					 : json_null());
	json_array_append(rows, row);
}

/* Each kernel's rows stand together, with the recorded one first. */
static void add_kernels(const struct session *session, json_t *rows,
			const struct gjt_recipe *recipe, const json_t *attempts)
{
	GJT_AUTO_GROUPS struct gjt_groups by_symbol = gjt_groups_new();
	json_t *attempt;
	json_t *kernel;
	size_t index;
	size_t inner;

	json_array_foreach(attempts, index, attempt) {
		json_array_foreach(json_object_get(attempt, "kernels"), inner, kernel) {
			json_object_set(kernel, "options", json_object_get(attempt, "options"));
			gjt_groups_add(&by_symbol, g_strdup(gjt_json_text_at(kernel, "symbol")),
				       kernel);
		}
	}
	GJT_EACH(const GPtrArray, group, by_symbol.all) {
		const struct gjt_kernel *recorded = recorded_kernel(
			session, recipe, gjt_json_text_at(group->pdata[0], "symbol"));
		g_autoptr(json_t) first = recorded ? recorded_row(recorded) : NULL;

		if (first)
			add_row(rows, first, recipe, recorded);
		GJT_EACH(json_t, row, group)
			add_row(rows, row, recipe, recorded);
	}
	json_array_foreach(attempts, index, attempt)
		json_object_del(attempt, "kernels");
}

static json_t *recorded_attempt(const struct gjt_recipe *recipe)
{
	const struct gjt_build *build = recipe->build;
	uint64_t ns = build->compile_ns;

	if (build->step == GJT_STEP_BEGIN)
		GJT_EACH(const struct gjt_build, step, build->steps)
			ns += step->compile_ns;
	return GJT_JSON_OBJECT("compile_ns", gjt_json_count(ns), "failed",
			       json_boolean(recipe->has_failed), "cached",
			       json_boolean(build->outcome == GJT_CACHED));
}

static json_t *make_report(const struct session *session)
{
	const struct gjt_replay *replay = session->replay;
	json_t *builds = json_array();
	json_t *kernels = json_array();
	size_t job = 0;

	GJT_EACH(const struct gjt_recipe, recipe, replay->recipes) {
		json_t *attempts = json_array();

		for (guint i = 0; i < replay->variations->len; i++, job++) {
			json_t *attempt = session->attempts[job];

			json_object_set_new(attempt, "error",
					    gjt_json_text(gjt_attempt_error(attempt)));
			json_object_del(attempt, "crash");
			json_object_del(attempt, "crowded");
			json_object_del(attempt, "compiled");
			json_object_set_new(attempt, "options",
					    name_of(variation_of(session, job)));
			json_array_append_new(attempts, attempt);
		}
		add_kernels(session, kernels, recipe, attempts);
		json_array_append_new(
			builds,
			GJT_JSON_OBJECT(
				"image",
				json_string(gjt_image_name(gjt_recipe_input(recipe, 0)->id).text),
				"name", gjt_json_text(recipe->label), "call",
				json_string(gjt_call_types[recipe->build->call].name), RECORDED,
				recorded_attempt(recipe), "attempts", attempts));
	}
	return GJT_JSON_OBJECT("schema", json_integer(GJT_SCHEMA), "builds", builds, "kernels",
			       kernels);
}

json_t *gjt_replay(const struct gjt_replay *replay)
{
	const size_t count = (size_t)replay->recipes->len * replay->variations->len;
	g_autofree json_t **attempts = g_new0(json_t *, count);
	g_autoptr(GArray) for_driver = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GArray) for_libraries = g_array_new(FALSE, FALSE, sizeof(size_t));
	GJT_AUTO_GROUPS struct gjt_groups recorded = gjt_groups_new();
	struct session session = { replay, attempts, for_libraries, recorded.by_key };

	GJT_EACH(struct gjt_kernel_use, use, replay->inventory->kernels)
		gjt_groups_add(&recorded, g_strdup(use->kernel.name), &use->kernel);
	for (size_t job = 0; job < count; job++) {
		const struct gjt_recipe *recipe = recipe_of(&session, job);

		if (recipe->problem)
			attempts[job] = GJT_JSON_OBJECT("error", gjt_json_text(recipe->problem));
		else
			g_array_append_val(
				recipe->method >= GJT_BY_NVRTC ? for_libraries : for_driver, job);
	}
	run_jobs(&session, for_driver, work_with_driver);
	run_jobs(&session, for_libraries, work_with_libraries);
	return make_report(&session);
}
