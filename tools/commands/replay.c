#include "src/common/text.h"
#include "src/common/unpack.h"
#include "tools/commands/command.h"
#include "tools/commands/overrides.h"
#include "tools/rebuild/replaying.h"
#include "tools/render/rebuild.h"
#include "tools/render/summary.h"

#define MOST_VARIATIONS 1024U

static bool check_conflicts(const struct gjt_variation *variation, enum gjt_option_id id,
			    GError **error)
{
	for (enum gjt_option_id other = 0; other < GJT_OPTION_COUNT; other++)
		if (variation->values[id] > 0 && variation->values[other] > 0 &&
		    gjt_options_conflict(id, other))
			return gjt_fail(
				error,
				"--jit %s and %s conflict: the driver takes one or the other",
				gjt_options[other].name, gjt_options[id].name);
	return true;
}

/* Makes a copy of each variation for each value. */
static bool multiply(GArray **variations, enum gjt_option_id id, const GString *list,
		     GError **error)
{
	g_autoptr(GArray) before = *variations;
	g_auto(GStrv) texts = g_strsplit(list->str, ",", -1);

	*variations = g_array_new(FALSE, FALSE, sizeof(struct gjt_variation));
	if ((uint64_t)before->len * g_strv_length(texts) > MOST_VARIATIONS)
		return gjt_fail(error, "--jit: that is over %u combinations", MOST_VARIATIONS);
	for (guint i = 0; i < before->len; i++) {
		struct gjt_variation variation = g_array_index(before, struct gjt_variation, i);

		for (char **text = texts; *text; text++) {
			if (!gjt_parse_override(id, *text, &variation.values[id], error) ||
			    !check_conflicts(&variation, id, error))
				return false;
			if (variation.values[id] != GJT_UNSET)
				g_array_append_val(*variations, variation);
		}
	}
	if (!(*variations)->len)
		g_array_append_vals(*variations, before->data, before->len);
	return true;
}

/* An option that is given twice has the values of both. */
static bool parse_variations(char *const *assignments, GArray **variations, GError **error)
{
	const struct gjt_variation first = gjt_variation_new(true);
	enum gjt_option_id id;

	g_array_append_val(*variations, first);
	for (enum gjt_option_id wanted = 0; wanted < GJT_OPTION_COUNT; wanted++) {
		g_autoptr(GString) list = g_string_new(NULL);

		for (char *const *assignment = assignments; assignment && *assignment;
		     assignment++) {
			const char *text = gjt_split_override(*assignment, &id, error);

			if (!text)
				return false;
			if (!gjt_options[id].changes_code)
				return gjt_fail(
					error,
					"--jit %s does not change the code, so there is nothing to compare",
					gjt_options[id].name);
			if (id == wanted)
				g_string_append_printf(list, "%s,", text);
		}
		if (list->len &&
		    !multiply(variations, wanted, g_string_truncate(list, list->len - 1), error))
			return false;
	}
	return true;
}

static bool check_folders(char *const *folders, GError **error)
{
	for (; folders && *folders; folders++)
		if (!g_file_test(*folders, G_FILE_TEST_IS_DIR))
			return gjt_fail(error, "--include %s: no such folder", *folders);
	return true;
}

static bool matches(const struct gjt_recipe *recipe, const char *glob)
{
	for (guint i = 0; i < recipe->inputs->len; i++) {
		const struct gjt_ingredient *input = gjt_recipe_input(recipe, i);

		if (gjt_glob_names(glob, gjt_image_name(input->id).text) ||
		    gjt_glob_names(glob, input->name) || gjt_image_has_kernel(&input->image, glob))
			return true;
	}
	return gjt_glob_names(glob, recipe->origin);
}

/* Loading a ready binary again would show nothing, unless its PTX was saved with it. */
static bool is_worth_replaying(const struct gjt_recipe *recipe)
{
	return recipe->build->outcome != GJT_BINARY ||
	       (!recipe->problem && strstr(gjt_recipe_input(recipe, 0)->code, "compute_"));
}

static bool choose(const struct gjt_cookbook *book, const char *glob, GPtrArray *chosen,
		   GError **error)
{
	GJT_EACH(struct gjt_recipe, recipe, book->recipes)
		if (is_worth_replaying(recipe) && (!glob || matches(recipe, glob)))
			g_ptr_array_add(chosen, recipe);
	if (chosen->len)
		return true;
	if (glob)
		return gjt_fail(
			error,
			"--match %s names nothing that the run compiled; see 'gpujittrace summary --section images,kernels'",
			glob);
	return gjt_fail(
		error,
		"the run compiled nothing; with GPUJITTRACE_SAVE=all a trace keeps the PTX of ready binaries too");
}

static int print(const json_t *report, enum gjt_format format)
{
	bool has_failed = false;
	json_t *build;
	json_t *attempt;
	size_t index;
	size_t inner;

	if (format == GJT_FORMAT_JSON)
		gjt_json_print(stdout, report);
	else
		gjt_print_replay(gjt_terminal_for(stdout), report);
	json_array_foreach(json_object_get(report, "builds"), index, build)
		json_array_foreach(json_object_get(build, "attempts"), inner, attempt)
			has_failed |= gjt_attempt_error(attempt) != NULL;
	return has_failed ? GJT_EXIT_FAILED : GJT_EXIT_OK;
}

static int replay(char **arguments)
{
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	g_autoptr(GArray) variations = g_array_new(FALSE, FALSE, sizeof(struct gjt_variation));
	g_auto(GStrv) assignments = NULL;
	g_auto(GStrv) folders = NULL;
	g_autofree char *format_name = NULL;
	g_autofree char *jobs = NULL;
	g_autofree char *glob = NULL;
	const GOptionEntry entries[] = {
		{ "jit", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &assignments,
		  "Try each of these values; 'gpujittrace run --help' lists the options",
		  "NAME=VALUE,..." },
		{ "match", 0, 0, G_OPTION_ARG_FILENAME, &glob,
		  "Only images with this id, file or kernel", "GLOB" },
		{ "include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &folders,
		  "Let NVRTC read headers in and under this folder", "DIR" },
		GJT_JOBS_ENTRY(&jobs),
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "How to print the results",
		  "text|json" },
		G_OPTION_ENTRY_NULL,
	};
	int64_t format = GJT_FORMAT_TEXT;
	unsigned workers;
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_replay_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;
	if (!gjt_parse_choice("format", format_name, gjt_text_or_json, &format, &error) ||
	    !gjt_parse_jobs(jobs, &workers, &error) ||
	    !parse_variations(assignments, &variations, &error) ||
	    !check_folders(folders, &error) || !gjt_run_load(&run, &selection, &error))
		return gjt_refuse(error);
	gjt_tell_of_other_runs(&run);

	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(&run);
	GJT_AUTO_COOKBOOK struct gjt_cookbook book = gjt_cookbook_new();
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();

	gjt_cookbook_add_run(&book, &inventory, &run);
	if (!choose(&book, glob, chosen, &error))
		return gjt_refuse(error);

	g_autoptr(json_t) report = gjt_replay(
		&(struct gjt_replay){ &inventory, chosen, variations, folders, workers });

	return print(report, (enum gjt_format)format);
}

const struct gjt_command gjt_replay_command = {
	"replay",
	"[TRACE]",
	"Build a trace's code again under other options, without the program",
	"  gpujittrace replay TRACE                    reproduce a recorded failure\n"
	"  gpujittrace replay --jit max-registers=32,48,64 --jit optimization-level=2,4 TRACE\n"
	"  gpujittrace replay --match 'softmax*' --jit max-registers=64 TRACE\n",
	replay,
};
