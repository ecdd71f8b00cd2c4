/* A file that the user named. It is replaced only once the new one is whole. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct gjt_output {
	FILE *file;
	const char *path;
	char *partial; /* NULL for stdout, a pipe or a device */
};

/* "-" is stdout. */
bool gjt_output_open(struct gjt_output *output, const char *path, GError **error);
/* If `is_whole` is false, the file is dropped, and `error` is left alone. */
bool gjt_output_close(struct gjt_output *output, bool is_whole, GError **error);
