#include "tools/rebuild/warming.h"

#include "src/common/cache.h"
#include "tools/rebuild/driver.h"
#include "tools/util/pool.h"
#include "tools/util/terminal.h"

struct warming {
	const GPtrArray *recipes;
	json_t *report;
	GArray *compiled; /* jobs, in the order in which they ended */
	bool is_checking;
	GError **error;
};

static enum gjt_usable usable_on(const struct gjt_recipe *recipe, unsigned gpu)
{
	const enum gjt_usable usable = gjt_recipe_usable(recipe, gpu);

	return usable == GJT_USABLE_NONE && recipe->is_linked_at_load ? GJT_USABLE_PTX : usable;
}

json_t *gjt_predict(const GPtrArray *recipes, const GArray *architectures)
{
	static const char *const verdicts[] = { [GJT_USABLE_UNKNOWN] = "unknown",
						[GJT_USABLE_BINARY] = "run",
						[GJT_USABLE_PTX] = "compile",
						[GJT_USABLE_NONE] = "fail" };
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_recipe, recipe, recipes) {
		const struct gjt_ingredient *input = gjt_recipe_input(recipe, 0);

		for (guint i = 0; i < architectures->len; i++) {
			const unsigned arch = g_array_index(architectures, unsigned, i);

			json_array_append_new(
				rows, GJT_JSON_OBJECT(
					      "id", json_string(gjt_image_name(input->id).text),
					      "origin", gjt_json_text(recipe->origin), "bytes",
					      input->image.bytes.size
						      ? gjt_json_count(input->image.bytes.size)
						      : json_null(),
					      "architectures", gjt_json_words(input->code),
					      "copies", json_integer(recipe->copies), "gpu",
					      json_string(gjt_arch_name("sm_", arch).text), "would",
					      json_string(verdicts[usable_on(recipe, arch)])));
		}
	}
	return rows;
}

static json_t *warm_for(const struct gjt_recipe *recipe, const struct gjt_gpu_kind *gpu)
{
	const enum gjt_usable usable = gjt_recipe_usable(recipe, gpu->arch);
	const char *skipped =
		usable == GJT_USABLE_NONE && !recipe->is_linked_at_load ? "no_code" : "binary";
	json_t *attempt;

	if (usable != GJT_USABLE_PTX && (usable != GJT_USABLE_UNKNOWN || !recipe->is_lost))
		attempt = json_pack("{s:s}", "skipped", skipped);
	else if (recipe->problem)
		attempt = GJT_JSON_OBJECT("error", gjt_json_text(recipe->problem));
	else
		attempt = gjt_driver_compile(recipe, gpu);
	json_object_del(attempt, "kernels");
	json_object_set_new(attempt, "gpu", json_sprintf("%s (sm_%u)", gpu->name, gpu->arch));
	return attempt;
}

static json_t *work(size_t job, void *data)
{
	const struct warming *warming = data;
	g_autoptr(GError) error = NULL;
	const GArray *kinds = gjt_gpu_kinds(&error);

	if (!kinds)
		return json_pack("{s:s}", "no_gpu", error->message);

	json_t *attempts = json_array();

	for (guint i = 0; i < kinds->len; i++) {
		json_t *attempt = warm_for(warming->recipes->pdata[job],
					   &g_array_index(kinds, struct gjt_gpu_kind, i));

		if (json_object_get(attempt, "crowded")) {
			json_decref(attempts);
			return attempt;
		}
		json_array_append_new(attempts, attempt);
	}
	return attempts;
}

static void count(struct warming *warming, size_t job, const json_t *attempt)
{
	const struct gjt_recipe *recipe = warming->recipes->pdata[job];
	const char *skipped = gjt_json_text_at(attempt, "skipped");
	const char *gpu = gjt_json_text_at(attempt, "gpu");
	const char *log = gjt_json_text_at(attempt, "error_log");

	if (gpu)
		json_object_set_new(json_object_get(warming->report, "gpus"), gpu, json_true());
	if (gjt_attempt_error(attempt)) {
		gjt_json_add(warming->report, "failed", 1);
		json_array_append_new(
			json_object_get(warming->report, "failures"),
			GJT_JSON_OBJECT(
				"image",
				json_string(gjt_image_name(gjt_recipe_input(recipe, 0)->id).text),
				"name", gjt_json_text(recipe->label), "error",
				json_string(gjt_attempt_error(attempt)), "error_log",
				json_string(log ? log : "")));
	} else if (json_is_true(json_object_get(attempt, "compiled"))) {
		gjt_json_add(warming->report, "compiled", 1);
		gjt_json_add(warming->report, "compile_ns",
			     gjt_json_count_at(attempt, "compile_ns"));
		g_array_append_val(warming->compiled, job);
	} else {
		gjt_json_add(warming->report, skipped ? skipped : "cached", 1);
	}
}

static json_t *describe_loss(void)
{
	const struct gjt_cache cache = gjt_cache_settings();
	g_autofree char *folder = cache.folder;
	g_autofree char *text =
		cache.limit_bytes < GJT_LARGEST_CACHE_BYTES
			? g_strdup_printf(
				  "the results did not stay in the cache, which holds %s; export CUDA_CACHE_MAXSIZE=%" G_GINT64_FORMAT
				  " here and for the program",
				  gjt_size(cache.limit_bytes).text, GJT_LARGEST_CACHE_BYTES)
			: g_strdup_printf(
				  "the results did not stay in %s; set CUDA_CACHE_PATH to an empty folder on a disk with room",
				  folder);

	return gjt_json_text(text);
}

static bool take(size_t job, json_t *result, void *data)
{
	struct warming *warming = data;
	const char *no_gpu = gjt_json_text_at(result, "no_gpu");
	g_autoptr(json_t) attempts =
		json_is_array(result) ? json_incref(result) : json_pack("[O]", result);
	json_t *attempt;
	size_t index;

	if (no_gpu)
		return !*warming->error &&
		       gjt_fail(warming->error,
				"%s; warm needs one, but --dry-run --arch sm_90 does not", no_gpu);
	json_array_foreach(attempts, index, attempt) {
		if (!warming->is_checking) {
			count(warming, job, attempt);
		} else if (json_is_true(json_object_get(attempt, "compiled")) &&
			   !gjt_attempt_error(attempt)) {
			json_object_set_new(warming->report, "cache_problem", describe_loss());
			return false;
		}
	}
	return true;
}

static bool check_cache(GError **error)
{
	const struct gjt_cache cache = gjt_cache_settings();
	g_autofree char *folder = cache.folder;

	if (cache.is_disabled)
		return gjt_fail(error,
				"the driver's cache is switched off; unset CUDA_CACHE_DISABLE");
	return cache.is_writable ||
	       gjt_fail(
		       error,
		       "the driver's cache, %s, is not writable; set CUDA_CACHE_PATH here and for the program",
		       folder);
}

static int compare_sizes(const void *a, const void *b, void *data)
{
	const GPtrArray *recipes = ((const struct warming *)data)->recipes;

	return GJT_ORDER(gjt_recipe_work(recipes->pdata[*(const size_t *)b]),
			 gjt_recipe_work(recipes->pdata[*(const size_t *)a]));
}

json_t *gjt_warm(const GPtrArray *recipes, unsigned workers, GError **error)
{
	const int64_t start_us = g_get_monotonic_time();
	g_autoptr(json_t) report =
		json_pack("{s:i,s:{},s:i,s:i,s:i,s:i,s:i,s:[],s:i,s:n}", "schema", GJT_SCHEMA,
			  "gpus", "compiled", 0, "cached", 0, "binary", 0, "no_code", 0, "failed",
			  0, "failures", "compile_ns", 0, "cache_problem");
	g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GArray) compiled = g_array_new(FALSE, FALSE, sizeof(size_t));
	struct warming warming = { recipes, report, compiled, false, error };
	unsigned with_ptx = 0;

	if (!check_cache(error))
		return NULL;
	for (size_t job = 0; job < recipes->len; job++) {
		g_array_append_val(jobs, job);
		with_ptx += gjt_recipe_work(recipes->pdata[job]) > 0;
	}
	g_array_sort_with_data(jobs, compare_sizes, &warming);

	struct gjt_pool *pool = gjt_pool_new(CLAMP(with_ptx, 1, workers),
					     (struct gjt_pool_tasks){ work, take, &warming, true });
	bool is_done = gjt_pool_run(pool, jobs, "compiling");

	/* The driver says nothing when it drops a result, but then it compiles it again. */
	warming.is_checking = true;
	is_done = is_done && gjt_pool_run(pool, compiled, "checking");
	gjt_pool_free(pool);
	json_object_set_new(report, "gpus", gjt_json_keys(json_object_get(report, "gpus")));
	json_object_set_new(report, "interrupted", json_boolean(!is_done));
	json_object_set_new(report, "wall_ns",
			    json_integer((g_get_monotonic_time() - start_us) * 1000));
	return *error ? NULL : g_steal_pointer(&report);
}
