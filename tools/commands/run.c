#include "src/common/run.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/common/settings.h"
#include "tools/commands/command.h"
#include "tools/commands/overrides.h"
#include "tools/render/summary.h"
#include "tools/util/child.h"
#include "tools/util/files.h"

#define SHIM_NAME "libgpujittrace.so"

struct options {
	char *output, *match, *families;
	char **overrides;
	gboolean force_ptx, is_cold, uses_cupti, is_quiet;
};

struct launch {
	char **program;
	char **environment;
	struct gjt_settings settings;
	char *run_folder; /* names the run, and is the trace unless the user named another */
	char *trace;      /* NULL if no files are written */
	bool made_trace;
	char *scratch;
};

static void set(struct launch *launch, const char *name, const char *value)
{
	if (value)
		launch->environment = g_environ_setenv(launch->environment, name, value, TRUE);
}

static bool set_override(struct launch *launch, const char *assignment, GError **error)
{
	enum gjt_option_id id;
	const char *text = gjt_split_override(assignment, &id, error);
	int64_t value;

	if (!text || !gjt_parse_override(id, text, &value, error))
		return false;
	g_autofree char *upper = g_strdelimit(g_ascii_strup(gjt_options[id].name, -1), "-", '_');
	g_autofree char *name = g_strconcat(GJT_JIT_PREFIX, upper, NULL);

	/* Of two spellings of one variable the later one counts, so this one goes to the end. */
	launch->environment = g_environ_unsetenv(launch->environment, name);
	set(launch, name, text);
	return true;
}

static void keep_first_complaint(const char *message, void *data)
{
	GError **error = data;

	if (!*error)
		gjt_fail(error, "%s", message);
}

static bool take_settings(struct launch *launch, const struct options *options, GError **error)
{
	const char *backend = g_getenv("GPUJITTRACE_BACKEND");
	int64_t families;

	if (!gjt_parse_families_option(options->families, &families, error))
		return false;
	for (char **assignment = options->overrides; assignment && *assignment; assignment++)
		if (!set_override(launch, *assignment, error))
			return false;
	set(launch, GJT_OUTPUT_VARIABLE, options->output);
	set(launch, "GPUJITTRACE_MATCH", options->match);
	set(launch, "GPUJITTRACE_EVENTS", options->families);
	set(launch, "GPUJITTRACE_FORCE_PTX", options->force_ptx ? "1" : NULL);
	set(launch, "GPUJITTRACE_CUPTI", options->uses_cupti ? "1" : NULL);
	set(launch, "GPUJITTRACE_QUIET", options->is_quiet ? "1" : NULL);
	set(launch, "GPUJITTRACE_BACKEND",
	    backend && gjt_trim(gjt_span_of(backend)).length ? NULL : "ctf");
	gjt_settings_read(&launch->settings, launch->environment, keep_first_complaint, error);
	return !*error;
}

static bool make_trace_folder(struct launch *launch, GError **error)
{
	launch->run_folder = gjt_default_folder(launch->program[0]);
	set(launch, GJT_RUN_VARIABLE, launch->run_folder);
	if (launch->settings.backend == GJT_BACKEND_NONE ||
	    launch->settings.backend == GJT_BACKEND_LTTNG)
		return true;
	launch->trace = gjt_absolute_path(launch->settings.output ? launch->settings.output
								  : launch->run_folder);
	if (launch->settings.output)
		set(launch, GJT_OUTPUT_VARIABLE, launch->trace);
	launch->made_trace = !g_file_test(launch->trace, G_FILE_TEST_EXISTS);
	/* With this folder there, the shim leaves it to us to say where the trace is. */
	g_autofree char *images = g_build_filename(launch->trace, GJT_IMAGES_FOLDER, NULL);
	const int failure = gjt_make_folder(launch->trace);

	if (failure || (mkdir(images, 0777) != 0 && errno != EEXIST) ||
	    access(launch->trace, W_OK) != 0)
		return gjt_fail(error, "cannot write a trace to %s: %s", launch->trace,
				g_strerror(failure ? -failure : errno));
	return true;
}

static char *scratch_path(struct launch *launch, const char *name, GError **error)
{
	if (!launch->scratch)
		launch->scratch = g_dir_make_tmp("gpujittrace-XXXXXX", error);
	return launch->scratch ? g_build_filename(launch->scratch, name, NULL) : NULL;
}

static bool preload_shim(struct launch *launch, GError **error)
{
	g_autofree char *shim = gjt_find_own_file(SHIM_NAME);
	const char *others = g_getenv("LD_PRELOAD");

	if (!shim)
		return gjt_fail(error, "cannot find " SHIM_NAME
				       " in the library folder beside this command");
	/* LD_PRELOAD has no way to quote these. */
	if (strpbrk(shim, " :$")) {
		g_autofree char *target = g_steal_pointer(&shim);

		shim = scratch_path(launch, SHIM_NAME, error);
		if (!shim)
			return false;
		if (symlink(target, shim) != 0)
			return gjt_fail(error, "cannot link %s: %s", shim, g_strerror(errno));
	}
	g_autofree char *preload =
		others && *others ? g_strconcat(others, ":", shim, NULL) : g_strdup(shim);

	set(launch, "LD_PRELOAD", preload);
	return true;
}

static bool prepare(struct launch *launch, const struct options *options, GError **error)
{
	if (!take_settings(launch, options, error) || !preload_shim(launch, error))
		return false;
	g_autofree char *cache = options->is_cold ? scratch_path(launch, "cache", error) : NULL;

	set(launch, "CUDA_CACHE_PATH", cache);
	return !*error && make_trace_folder(launch, error);
}

/* Other commands may share a folder that the user named, so only our own is removed. */
static void remove_if_empty(const struct launch *launch)
{
	g_autofree char *images = launch->trace && launch->made_trace && !launch->settings.output
					  ? g_build_filename(launch->trace, GJT_IMAGES_FOLDER, NULL)
					  : NULL;
	g_autoptr(GPtrArray) traces =
		images ? gjt_find_traces((char *[]){ launch->trace, NULL }, NULL) : NULL;

	if (images && !traces && rmdir(images) == 0)
		rmdir(launch->trace);
}

static void report(const struct launch *launch, int status)
{
	g_autofree char *job = gjt_job_name();
	char *paths[] = { launch->trace, NULL };
	const struct gjt_selection selection = { .paths = paths,
						 .run = strrchr(launch->run_folder, '/') +
							strlen("/" GJT_FOLDER_PREFIX) };
	g_autofree char *quoted = gjt_quote(launch->trace);
	GJT_AUTO_RUN struct gjt_run run = { 0 };

	/* Each rank of a job has a `run` of its own, and none knows when the others are done. */
	if (*job && gjt_job_rank() >= 0) {
		if (gjt_job_rank() == 0)
			gjt_tell("when the job has ended, see: gpujittrace summary%s%s",
				 launch->settings.output ? " " : "",
				 launch->settings.output ? quoted : "");
		return;
	}
	if (WIFSIGNALED(status))
		gjt_tell("%s was killed by signal %d (%s)", launch->program[0], WTERMSIG(status),
			 g_strsignal(WTERMSIG(status)));
	if (!gjt_run_load(&run, &selection, NULL)) {
		gjt_tell(
			"no CUDA calls were traced; a statically linked or setuid program cannot be");
		return;
	}
	fputc('\n', stderr);
	gjt_print_summary(gjt_terminal_for(stderr), &run, 0);
	fputc('\n', stderr);
	gjt_tell("the trace is in %s", quoted);
	fflush(stderr);
}

static int launch_and_report(struct launch *launch, const struct options *options, int *failure)
{
	g_autoptr(GError) error = NULL;
	int status = -1;

	if (prepare(launch, options, &error))
		status = gjt_run_child(launch->program, launch->environment, failure);
	else
		gjt_tell("%s", error->message);
	/* The program's status counts even if nobody reads our summary. */
	signal(SIGPIPE, SIG_IGN);
	if (status != -1 && launch->trace && !launch->settings.quiet)
		report(launch, status);
	remove_if_empty(launch);
	if (launch->scratch)
		gjt_remove_tree(launch->scratch);
	return status;
}

static char **parse(char **arguments, struct options *options)
{
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output, "The trace's folder",
		  "DIR" },
		{ "jit", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->overrides,
		  "Override a JIT option", "NAME=VALUE" },
		{ "match", 0, 0, G_OPTION_ARG_FILENAME, &options->match,
		  "Override only images with this id, file or kernel", "GLOB" },
		{ "force-ptx", 0, 0, G_OPTION_ARG_NONE, &options->force_ptx,
		  "Compile the matched fatbins from their PTX", NULL },
		{ "cold", 0, 0, G_OPTION_ARG_NONE, &options->is_cold, "Use an empty driver cache",
		  NULL },
		{ "events", 0, 0, G_OPTION_ARG_FILENAME, &options->families,
		  "Record only these families of calls", "LIST" },
		{ "cupti", 0, 0, G_OPTION_ARG_NONE, &options->uses_cupti,
		  "Time kernels on the GPU too, with CUPTI", NULL },
		{ "quiet", 'q', 0, G_OPTION_ARG_NONE, &options->is_quiet, "Print no summary",
		  NULL },
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(GOptionContext) context = gjt_option_context(&gjt_run_command, NULL, entries);
	g_auto(GStrv) rest = g_strdupv(arguments);
	g_autoptr(GError) error = NULL;

	gjt_describe_overrides(context);
	/* What follows the program's name is the program's. */
	g_option_context_set_strict_posix(context, TRUE);
	if (!g_option_context_parse_strv(context, &rest, &error)) {
		gjt_tell("%s; see 'gpujittrace run --help'", error->message);
		return NULL;
	}
	/* The parser leaves the "--" in place if an option follows it. */
	char **program = rest + 1 + (g_strcmp0(rest[1], "--") == 0);

	if (!*program)
		gjt_tell("run needs a program: gpujittrace run -- ./app");
	return *program ? g_strdupv(program) : NULL;
}

static int run(char **arguments)
{
	struct options options = { 0 };
	struct launch launch = { .program = parse(arguments, &options),
				 .environment = g_get_environ() };
	int failure = GJT_EXIT_OWN_FAILURE;
	const int status = launch.program ? launch_and_report(&launch, &options, &failure) : -1;

	g_free(options.output);
	g_free(options.match);
	g_free(options.families);
	g_strfreev(options.overrides);
	g_strfreev(launch.program);
	g_strfreev(launch.environment);
	gjt_settings_clear(&launch.settings);
	g_free(launch.run_folder);
	g_free(launch.trace);
	g_free(launch.scratch);
	return status == -1 ? failure : gjt_exit_like(status);
}

const struct gjt_command gjt_run_command = {
	"run",
	"[--] PROGRAM [ARGUMENT...]",
	"Trace a program, and print a summary when it ends",
	"  gpujittrace run -- python train.py\n"
	"  gpujittrace run --cold -o first-start -- ./app\n"
	"  gpujittrace run --jit max-registers=32 --match 'libsort*' --force-ptx -- ./app\n",
	run,
};
