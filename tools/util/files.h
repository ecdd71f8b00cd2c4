/* Where the command's own files are, and scratch folders. */
#pragma once

#include <glib.h>

/* `name` in the library folder that belongs to this copy of the command, or NULL if it is not
 * there. The caller frees it. */
char *gjt_find_own_file(const char *name);
/* Removes a folder with all that is in it, without following links. */
void gjt_remove_tree(const char *path);
/* The content of a regular file of up to `limit` bytes, with a terminator after it, or NULL. */
char *gjt_read_file(const char *path, size_t limit, size_t *size);
/* `text` as a shell needs it typed. The caller frees it. */
char *gjt_quote(const char *text);
/* A file that a trace names. NULL if the name would lead outside `root`. The caller frees it. */
char *gjt_path_within(const char *root, const char *name);
