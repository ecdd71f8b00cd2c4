#include <signal.h>

#include "src/common/architecture.h"
#include "tools/commands/command.h"
#include "tools/rebuild/driver.h"
#include "tools/rebuild/programs.h"
#include "tools/rebuild/warming.h"
#include "tools/render/rebuild.h"
#include "tools/render/summary.h"

static bool parse_architectures(const char *text, GArray *architectures, GError **error)
{
	int64_t arch;

	for (struct gjt_span list = gjt_trim(gjt_span_of(text)), item;
	     gjt_next_item(&list, &item);) {
		if (!gjt_parse_arch(item, &arch))
			return gjt_fail(error, "--arch %s: expected %s", text,
					gjt_option_accepts(GJT_OPTION_TARGET).text);
		g_array_append_vals(architectures, &(unsigned){ (unsigned)arch & GJT_ARCH_NUMBER },
				    1);
	}
	return architectures->len ||
	       gjt_fail(error, "--arch: expected %s", gjt_option_accepts(GJT_OPTION_TARGET).text);
}

static bool find_architectures(GArray *architectures, GError **error)
{
	g_autoptr(GError) reason = NULL;
	const GArray *kinds = gjt_gpu_kinds(&reason);

	for (guint i = 0; kinds && i < kinds->len; i++)
		g_array_append_val(architectures,
				   g_array_index(kinds, struct gjt_gpu_kind, i).arch);
	return kinds || gjt_fail(error, "%s; name a GPU with --arch sm_90", reason->message);
}

/* Adds the programs among the paths, and leaves the traces. Returns false on an error. */
static bool take_programs(struct gjt_cookbook *book, char **paths, bool with_libraries,
			  bool *lacks_libraries, GError **error)
{
	for (char **path = paths; path && *path;) {
		if (!gjt_is_code_file(*path)) {
			path++;
			continue;
		}
		if (!gjt_cookbook_add_file(book, *path, with_libraries, lacks_libraries, error))
			return false;
		g_free(*path);
		memmove(path, path + 1, (g_strv_length(path + 1) + 1) * sizeof *path);
	}
	return true;
}

static bool take_trace(struct gjt_cookbook *book, struct gjt_run *run,
		       const struct gjt_selection *selection, GError **error)
{
	uint64_t others = 0;

	if (!gjt_run_load(run, selection, error))
		return false;

	GJT_AUTO_INVENTORY struct gjt_inventory inventory = gjt_inventory_of(run);

	gjt_tell_of_other_runs(run);
	gjt_cookbook_add_compiles(book, &inventory, run);
	GJT_EACH(const struct gjt_build, build, run->builds)
		others += !gjt_build_is_drivers(build) &&
			  (build->step == GJT_STEP_COMPILE || build->step == GJT_STEP_LINK);
	if (others)
		gjt_tell(
			"the program will still do %s with NVRTC or nvJitLink, which warm leaves alone",
			gjt_counted(others, "build").text);
	if (!gjt_run_is_complete(run))
		gjt_tell("the trace is incomplete, so images may be missing: %s",
			 (const char *)run->gaps->pdata[0]);
	return true;
}

static int predict(const struct gjt_cookbook *book, const GArray *architectures,
		   enum gjt_format format)
{
	g_autoptr(json_t) report = json_pack("{s:i,s:o}", "schema", GJT_SCHEMA, "images",
					     gjt_predict(book->recipes, architectures));
	bool would_all_run = true;
	json_t *row;
	size_t index;

	if (format == GJT_FORMAT_JSON)
		gjt_json_print(stdout, report);
	else
		gjt_print_prediction(gjt_terminal_for(stdout), report);
	json_array_foreach(json_object_get(report, "images"), index, row)
		would_all_run &= strcmp(gjt_json_text_at(row, "would"), "run") == 0;
	return would_all_run ? GJT_EXIT_OK : GJT_EXIT_FAILED;
}

static int fill_cache(const struct gjt_cookbook *book, unsigned workers, enum gjt_format format)
{
	GError *error = NULL;
	g_autoptr(json_t) report = gjt_warm(book->recipes, workers, &error);

	if (!report)
		return gjt_give_up(error);
	if (format == GJT_FORMAT_JSON)
		gjt_json_print(stdout, report);
	else
		gjt_print_warming(gjt_terminal_for(stdout), report);
	if (json_is_true(json_object_get(report, "interrupted")))
		return 128 + SIGINT;
	return json_integer_value(json_object_get(report, "failed")) ||
			       gjt_json_text_at(report, "cache_problem")
		       ? GJT_EXIT_FAILED
		       : GJT_EXIT_OK;
}

static int warm(char **arguments)
{
	GJT_AUTO_SELECTION struct gjt_selection selection = { 0 };
	GJT_AUTO_RUN struct gjt_run run = { 0 };
	GJT_AUTO_COOKBOOK struct gjt_cookbook book = gjt_cookbook_new();
	g_autoptr(GArray) architectures = g_array_new(FALSE, FALSE, sizeof(unsigned));
	g_autofree char *format_name = NULL;
	g_autofree char *jobs = NULL;
	g_autofree char *arch = NULL;
	gboolean is_dry = FALSE;
	gboolean with_libraries = TRUE;
	const GOptionEntry entries[] = {
		GJT_JOBS_ENTRY(&jobs),
		{ "dry-run", 'n', 0, G_OPTION_ARG_NONE, &is_dry,
		  "Only say what each image would do; exit with 1 unless all would run as they are",
		  NULL },
		{ "arch", 0, 0, G_OPTION_ARG_FILENAME, &arch,
		  "With --dry-run: these GPUs, and not this machine's", "sm_90,..." },
		{ "no-libraries", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &with_libraries,
		  "Leave out the libraries that the files need", NULL },
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "How to print the result",
		  "text|json" },
		G_OPTION_ENTRY_NULL,
	};
	int64_t format = GJT_FORMAT_TEXT;
	bool lacks_libraries = false;
	unsigned workers;
	GError *error = NULL;

	if (!gjt_parse_options(&gjt_warm_command, gjt_selection_options(&selection), entries,
			       arguments))
		return GJT_EXIT_BAD_INPUT;

	const bool has_paths = selection.paths;

	if (!gjt_parse_choice("format", format_name, gjt_text_or_json, &format, &error) ||
	    !gjt_parse_jobs(jobs, &workers, &error) ||
	    (arch && !is_dry &&
	     !gjt_fail(
		     &error,
		     "--arch needs --dry-run: the driver only compiles for the GPUs that are there")) ||
	    (arch && !parse_architectures(arch, architectures, &error)) ||
	    !take_programs(&book, selection.paths, with_libraries, &lacks_libraries, &error) ||
	    ((!has_paths || *selection.paths) && !take_trace(&book, &run, &selection, &error)) ||
	    (is_dry && !arch && !find_architectures(architectures, &error)))
		return gjt_refuse(error);

	const int status = is_dry ? predict(&book, architectures, (enum gjt_format)format)
				  : fill_cache(&book, workers, (enum gjt_format)format);
	const bool is_partial =
		lacks_libraries || (is_dry && run.gaps && !gjt_run_is_complete(&run));

	return status == GJT_EXIT_OK && is_partial ? GJT_EXIT_FAILED : status;
}

const struct gjt_command gjt_warm_command = {
	"warm",
	"[TRACE|ELF-FILE...]",
	"Fill the driver's cache in parallel, so that the program starts warm",
	"  gpujittrace warm TRACE\n"
	"  gpujittrace warm -j 8 ./app libfoo.so\n"
	"  gpujittrace warm --dry-run --arch sm_90,sm_120 --no-libraries libfoo.so\n",
	warm,
};
