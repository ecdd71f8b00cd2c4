#include "tools/util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tools/util/terminal.h"

bool gjt_output_open(struct gjt_output *output, const char *path, GError **error)
{
	*output = (struct gjt_output){ .path = path };
	if (strcmp(path, "-") == 0) {
		output->file = fdopen(dup(STDOUT_FILENO), "w");
	} else if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
		   (g_file_test(path, G_FILE_TEST_EXISTS) &&
		    !g_file_test(path, G_FILE_TEST_IS_REGULAR))) {
		output->file = fopen(path, "we");
	} else {
		output->partial = g_strconcat(path, ".partial-XXXXXX", NULL);

		/* It can hold source code, as a trace's folder can. */
		const int fd = g_mkstemp_full(output->partial, O_WRONLY | O_CLOEXEC, 0600);

		output->file = fd < 0 ? NULL : fdopen(fd, "w");
	}
	if (output->file)
		return true;
	gjt_fail(error, "cannot write %s: %s", path, g_strerror(errno));
	g_free(output->partial);
	return false;
}

bool gjt_output_close(struct gjt_output *output, bool is_whole, GError **error)
{
	g_autofree char *partial = output->partial;
	const bool has_failed = ferror(output->file);
	const bool is_written = fclose(output->file) == 0 && !has_failed;

	if (is_whole && is_written && (!partial || rename(partial, output->path) == 0))
		return true;
	if (is_whole)
		gjt_fail(error, "cannot write %s: %s", output->path, g_strerror(errno));
	if (partial)
		unlink(partial);
	return false;
}
