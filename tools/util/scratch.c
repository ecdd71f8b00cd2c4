#include "tools/util/scratch.h"

#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/util/files.h"

static char *root;

static void remove_root(void)
{
	gjt_remove_tree(root);
}

/* Its input ends when this process does, whatever the cause. */
static bool start_janitor(GError **error)
{
	const char *const command[] = { "/bin/sh", "-c",
					"trap '' HUP INT TERM; read -r line; rm -rf -- \"$0\"",
					root, NULL };
	int input;

	return g_spawn_async_with_pipes_and_fds(
		NULL, command, NULL,
		G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES,
		NULL, NULL, -1, -1, -1, NULL, NULL, 0, NULL, &input, NULL, NULL, error);
}

char *gjt_scratch_folder(GError **error)
{
	static GMutex mutex;
	static unsigned count;
	char *folder = NULL;

	g_mutex_lock(&mutex);
	if (root || ((root = g_dir_make_tmp("gpujittrace-XXXXXX", error)) &&
		     atexit(remove_root) == 0 && start_janitor(error))) {
		folder = g_strdup_printf("%s/%u", root, count++);
		mkdir(folder, 0700);
	}
	g_mutex_unlock(&mutex);
	return folder;
}
