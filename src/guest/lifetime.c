#include "src/guest/lifetime.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "src/common/run.h"
#include "src/common/settings.h"
#include "src/common/text.h"
#include "src/guest/guest.h"
#include "src/guest/loader.h"
#include "src/record/clock.h"

/* Copies of the shim find each other by this. */
GJT_EXPORT const char gpujittrace_version[] = PACKAGE_VERSION;

static uint64_t start_time;
static const char *run_folder;
static bool is_compiler;
static bool is_second_copy;

/* gcc's AddressSanitizer refuses to start behind any preloaded library unless it is told this. */
GJT_EXPORT const char *__asan_default_options(void);
GJT_BEFORE_SANITIZERS const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/* Shells define their own getenv and setenv, which must not run before their main does. */
static char **find_variable(const char *name)
{
	char **entry = environ;

	while (entry && *entry && !(gjt_starts_with(*entry, name) && (*entry)[strlen(name)] == '='))
		entry++;
	return entry && *entry ? entry : NULL;
}

static const char *get_variable(const char *name)
{
	char **entry = find_variable(name);

	return entry ? *entry + strlen(name) + 1 : "";
}

static void set_variable(const char *name, const char *value)
{
	static char **own_environment;
	char *assignment = value ? gjt_format("%s=%s", name, value) : NULL;
	char **entry = find_variable(name);
	size_t count = 0;

	if (!assignment)
		return;
	if (entry) {
		*entry = assignment;
		return;
	}
	while (environ && environ[count])
		count++;
	char **grown = calloc(count + 2, sizeof *grown);

	if (!grown) {
		free(assignment);
		return;
	}
	for (size_t i = 0; i < count; i++)
		grown[i] = environ[i];
	grown[count] = assignment;
	environ = grown;
	free(own_environment);
	own_environment = grown;
}

static bool has_compiler_name(void)
{
	static const char *const names[] = { "nvcc",     "ptxas",     "nvlink",  "cicc",
					     "cudafe++", "fatbinary", "tileiras" };

	for (size_t i = 0; i < GJT_COUNT_OF(names); i++)
		if (strcmp(program_invocation_short_name, names[i]) == 0)
			return true;
	/* Triton ships a second one as ptxas-blackwell. */
	return gjt_starts_with(program_invocation_short_name, "ptxas-");
}

static void ignore_complaint(const char *message, void *data)
{
	(void)message;
	(void)data;
}

static void hand_down_settings(void)
{
	struct gjt_settings settings;

	gjt_settings_read(&settings, environ, ignore_complaint, NULL);
	/* Any process of the run may change its folder before it records. */
	if (settings.output && settings.output[0] != '/') {
		GJT_AUTO_FREE char *output = gjt_absolute_path(settings.output);

		set_variable(GJT_OUTPUT_VARIABLE, output);
	}
	/* These keep what NVRTC made under a key that knows nothing of overrides. They would hide
	 * an override from this run, or keep it for later runs that did not ask for it. */
	if (gjt_settings_change_code(&settings)) {
		set_variable("CUPY_CACHE_IN_MEMORY", "1");
		set_variable("USE_PYTORCH_KERNEL_CACHE", "0");
	}
	gjt_settings_clear(&settings);
}

static void begin(void)
{
	GJT_AS_GUEST;

	start_time = gjt_monotonic_ns();
	is_second_copy = !gjt_is_in_shim(gjt_find_symbol(RTLD_DEFAULT, "gpujittrace_version"));
	if (is_second_copy)
		return;
	gjt_remember_stderr();
	if (*get_variable(GJT_RUN_VARIABLE)) {
		run_folder = strdup(get_variable(GJT_RUN_VARIABLE));
	} else {
		run_folder = gjt_default_folder(program_invocation_short_name);
		set_variable(GJT_RUN_VARIABLE, run_folder);
	}
	is_compiler = has_compiler_name() && !find_variable(GJT_COMPILER_VARIABLE);
	if (is_compiler)
		set_variable(GJT_COMPILER_VARIABLE, "1");
	hand_down_settings();
}

void gjt_begin_lifetime(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, begin);
}

void gjt_restart_lifetime(void)
{
	start_time = gjt_monotonic_ns();
}

uint64_t gjt_lifetime_start(void)
{
	return start_time;
}

const char *gjt_run_folder(void)
{
	return run_folder ? run_folder : GJT_FOLDER_PREFIX "run";
}

bool gjt_is_compiler(void)
{
	return is_compiler;
}

bool gjt_is_second_copy(void)
{
	gjt_begin_lifetime();
	return is_second_copy;
}
