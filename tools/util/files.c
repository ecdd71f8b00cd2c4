#include "tools/util/files.h"

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

char *gjt_find_own_file(const char *name)
{
	/* The build tree and the bundle have the first layout, and an installation the second. */
	static const char *const folders[] = { "../lib", GJT_LIBDIR_FROM_BINDIR };
	g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(command ? command : ".");

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(folder, folders[i], name, NULL);

		if (g_file_test(path, G_FILE_TEST_EXISTS))
			return g_canonicalize_filename(path, NULL);
	}
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	remove(path);
	return 0;
}

void gjt_remove_tree(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *gjt_read_file(const char *path, size_t limit, size_t *size)
{
	struct stat status;
	char *content = NULL;

	if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    (size_t)status.st_size <= limit)
		g_file_get_contents(path, &content, size, NULL);
	return content;
}

char *gjt_quote(const char *text)
{
	const bool is_plain =
		*text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_")];

	return is_plain ? g_strdup(text) : g_shell_quote(text);
}

char *gjt_path_within(const char *root, const char *name)
{
	g_autofree char *joined = g_build_filename(root, name, NULL);
	g_autofree char *real_root = realpath(root, NULL);
	g_autofree char *real = realpath(joined, NULL);
	g_autofree char *prefix = real_root ? g_build_filename(real_root, "/", NULL) : NULL;

	return real && prefix && g_str_has_prefix(real, prefix) ? g_steal_pointer(&real) : NULL;
}
