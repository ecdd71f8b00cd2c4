#include "src/record/lttng.h"

#include <dirent.h>
#include <stdatomic.h>
#include <unistd.h>

#include "src/common/text.h"
#include "src/guest/config.h"
#include "src/guest/guest.h"
#include "src/guest/lifetime.h"
#include "src/guest/loader.h"

/* Longer than liblttng-ust waits for a daemon. There is a limit because the forking thread may hold
 * the loader's lock, which the load needs. */
#define MOST_WAIT_MS 4000

static atomic_int loading_threads;
static GJT_THREAD_LOCAL bool is_loading;

/* The socket's name ends in a protocol version. */
static bool has_socket(const char *path)
{
	DIR *folder = path ? opendir(path) : NULL;
	const struct dirent *entry;

	if (!folder)
		return false;
	do
		entry = readdir(folder);
	while (entry && !gjt_starts_with(entry->d_name, "lttng-ust-sock-"));
	closedir(folder);
	return entry;
}

static bool daemon_may_listen(void)
{
	const char *home = getenv("LTTNG_HOME") ? getenv("LTTNG_HOME") : getenv("HOME");
	GJT_AUTO_FREE char *own = home ? gjt_format("%s/.lttng", home) : NULL;

	return has_socket("/var/run/lttng") || has_socket(own) ||
	       has_socket(getenv("LTTNG_UST_APP_PATH"));
}

const struct gjt_lttng_module *gjt_lttng_load(void)
{
	const int64_t backend = gjt_config()->backend;

	if (backend != GJT_BACKEND_LTTNG && !(backend == GJT_BACKEND_AUTO && daemon_may_listen()))
		return NULL;
	is_loading = true;
	loading_threads++;
	const struct gjt_lttng_module *module = gjt_load_module(
		"lttng", GJT_LTTNG_SYMBOL, backend == GJT_BACKEND_LTTNG && !gjt_is_compiler());

	loading_threads--;
	is_loading = false;
	return module;
}

void gjt_lttng_wait_for_load(void)
{
	GJT_AS_GUEST;

	for (int waited = 0; loading_threads && !is_loading && waited < MOST_WAIT_MS; waited++)
		usleep(1000);
}
