#include "tools/rebuild/recipe.h"

#include <cuda.h>

struct content {
	char *text;
	struct gjt_image image;
	const char *problem;
};

/* One pass over a run's builds. */
struct gathering {
	struct gjt_cookbook *book;
	const struct gjt_inventory *inventory;
};

static void free_recipe(void *data)
{
	g_array_unref(((struct gjt_recipe *)data)->inputs);
	g_free(data);
}

static void free_content(void *data)
{
	g_free(((struct content *)data)->text);
	g_free(data);
}

struct gjt_cookbook gjt_cookbook_new(void)
{
	return (struct gjt_cookbook){
		.recipes = g_ptr_array_new_with_free_func(free_recipe),
		.by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.contents = g_hash_table_new_full(NULL, NULL, NULL, free_content),
		.mappings = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref),
		.strings = g_string_chunk_new(4096),
	};
}

void gjt_cookbook_clear(struct gjt_cookbook *book)
{
	g_ptr_array_unref(book->recipes);
	g_hash_table_unref(book->by_key);
	g_hash_table_unref(book->contents);
	g_ptr_array_unref(book->mappings);
	g_string_chunk_free(book->strings);
}

void gjt_cookbook_add(struct gjt_cookbook *book, struct gjt_recipe recipe)
{
	g_autoptr(GString) key = g_string_new(NULL);

	g_string_printf(key, "%u", recipe.method);
	gjt_append_build_settings(key, recipe.build);
	for (guint i = 0; i < recipe.inputs->len; i++) {
		g_string_append_printf(key, " %" G_GUINT64_FORMAT,
				       gjt_recipe_input(&recipe, i)->id);
		gjt_append_build_settings(key, gjt_recipe_input(&recipe, i)->step);
	}

	struct gjt_recipe *kept = g_hash_table_lookup(book->by_key, key->str);

	if (kept || !recipe.inputs->len) {
		g_array_unref(recipe.inputs);
	} else {
		kept = g_memdup2(&recipe, sizeof recipe);
		g_hash_table_insert(book->by_key, g_strdup(key->str), kept);
		g_ptr_array_add(book->recipes, kept);
	}
	if (kept)
		kept->copies++;
}

static const struct content *content_of(const struct gathering *gathering,
					const struct gjt_known_image *known)
{
	struct content *content =
		g_hash_table_lookup(gathering->book->contents, GSIZE_TO_POINTER(known->id));
	g_autoptr(GError) error = NULL;

	if (content)
		return content;
	content = g_new0(struct content, 1);
	g_hash_table_insert(gathering->book->contents, GSIZE_TO_POINTER(known->id), content);
	/* An empty header has nothing to save. */
	if (!known->bytes && strcmp(known->kind, "source") == 0) {
		content->image = (struct gjt_image){ GJT_IMAGE_SOURCE, { (const void *)"", 0 } };
	} else if (!(content->text = gjt_inventory_load(gathering->inventory, known,
							&content->image, &error))) {
		content->image = (struct gjt_image){ 0 };
		content->problem =
			g_string_chunk_insert_const(gathering->book->strings, error->message);
	}
	return content;
}

static void add_input(const struct gathering *gathering, struct gjt_recipe *recipe,
		      const struct gjt_known_image *known, const char *name,
		      const struct gjt_build *step)
{
	const struct content *content = content_of(gathering, known);
	const struct gjt_ingredient input = { known->id,
					      content->image,
					      name ? name : "",
					      known->code,
					      step ? step->input_type : CU_JIT_INPUT_FATBINARY,
					      step };

	g_array_append_val(recipe->inputs, input);
	if (content->problem && !recipe->is_lost) {
		recipe->problem = content->problem;
		recipe->is_lost = gjt_inventory_image(gathering->inventory, known)->saved;
	}
}

static struct gjt_recipe recipe_for(enum gjt_method method, const struct gjt_build *build,
				    const struct gjt_known_image *image)
{
	struct gjt_recipe recipe = gjt_recipe_new(method, gjt_image_label(image), image->origin);

	recipe.build = build;
	recipe.has_failed = gjt_build_went_wrong(build);
	return recipe;
}

static void add_load(const struct gathering *gathering, const struct gjt_build *build)
{
	struct gjt_recipe recipe =
		recipe_for(gjt_call_loads_library(build->call) ? GJT_BY_LIBRARY : GJT_BY_MODULE,
			   build, build->image);

	add_input(gathering, &recipe, build->image, build->input_name, build);
	gjt_cookbook_add(gathering->book, recipe);
}

/* The driver links the parts of a program that was built with -rdc=true as it loads it. */
static void add_parts(const struct gathering *gathering, const struct gjt_build *build, guint first,
		      guint count)
{
	struct gjt_recipe recipe = recipe_for(GJT_BY_LINK, build, build->image);

	for (guint i = first; i < first + count; i++)
		add_input(gathering, &recipe, build->parts->pdata[i], NULL, NULL);
	gjt_cookbook_add(gathering->book, recipe);
}

static void add_link(const struct gathering *gathering, const struct gjt_build *unit)
{
	struct gjt_recipe recipe = recipe_for(
		gjt_build_is_drivers(unit) ? GJT_BY_LINK : GJT_BY_NVJITLINK, unit, unit->image);

	GJT_EACH(const struct gjt_build, step, unit->steps) {
		recipe.has_failed |= gjt_build_went_wrong(step);
		if (step->step == GJT_STEP_ADD && step->image)
			add_input(gathering, &recipe, step->image, step->input_name, step);
	}
	gjt_cookbook_add(gathering->book, recipe);
}

static void add_compile(const struct gathering *gathering, const struct gjt_build *build)
{
	const GPtrArray *headers = build->unit->headers;
	struct gjt_recipe recipe = recipe_for(GJT_BY_NVRTC, build, build->image);

	add_input(gathering, &recipe, build->image, build->input_name, NULL);
	for (guint i = 0; headers && i < headers->len; i += 2)
		add_input(gathering, &recipe, headers->pdata[i + 1], headers->pdata[i], NULL);
	gjt_cookbook_add(gathering->book, recipe);
}

void gjt_cookbook_add_run(struct gjt_cookbook *book, const struct gjt_inventory *inventory,
			  const struct gjt_run *run)
{
	const struct gathering gathering = { book, inventory };

	GJT_EACH(const struct gjt_build, build, run->builds) {
		if (!build->image)
			continue;
		if (build->parts)
			add_parts(&gathering, build, 0, build->parts->len);
		else if (build->step == GJT_STEP_LOAD)
			add_load(&gathering, build);
		else if (build->step == GJT_STEP_COMPILE && build->unit)
			add_compile(&gathering, build);
		else if (build->step == GJT_STEP_BEGIN &&
			 gjt_call_types[build->call].family == GJT_FAMILY_LINK)
			add_link(&gathering, build);
	}
}

void gjt_cookbook_add_compiles(struct gjt_cookbook *book, const struct gjt_inventory *inventory,
			       const struct gjt_run *run)
{
	const struct gathering gathering = { book, inventory };

	GJT_EACH(const struct gjt_build, build, run->builds) {
		if (!build->image || !gjt_build_is_drivers(build))
			continue;
		for (guint i = 0; build->parts && i < build->parts->len; i++)
			add_parts(&gathering, build, i, 1);
		if (build->step == GJT_STEP_LOAD && !build->parts) {
			add_load(&gathering, build);
		} else if (build->step == GJT_STEP_ADD) {
			struct gjt_recipe recipe =
				recipe_for(GJT_BY_LINK, gjt_build_unit(build), build->image);

			add_input(&gathering, &recipe, build->image, build->input_name, build);
			gjt_cookbook_add(book, recipe);
		}
	}
}

enum gjt_usable gjt_recipe_usable(const struct gjt_recipe *recipe, unsigned gpu)
{
	const struct gjt_ingredient *input = gjt_recipe_input(recipe, 0);

	return input->image.kind == GJT_IMAGE_FATBIN ? gjt_image_usable_here(&input->image, gpu)
						     : gjt_listed_code_usable(input->code, gpu);
}

uint64_t gjt_recipe_work(const struct gjt_recipe *recipe)
{
	uint64_t bytes = 0;
	struct gjt_code ptx;

	for (guint i = 0; i < recipe->inputs->len; i++) {
		const struct gjt_image *image = &gjt_recipe_input(recipe, i)->image;

		if (image->kind == GJT_IMAGE_SOURCE)
			bytes += image->bytes.size;
		else if (gjt_image_best_ptx(image, 0, &ptx))
			bytes += ptx.plain_size;
	}
	return bytes;
}
