/* Small string helpers for code that has only the C library. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline void gjt_free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

/* Frees a variable's memory at the end of its scope. */
#define GJT_AUTO_FREE __attribute__((cleanup(gjt_free_pointee)))

static inline bool gjt_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* asprintf, but it returns the string, or NULL. */
char *gjt_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Copies `name` with "_" for anything that would be awkward in a file name. */
void gjt_copy_plain_name(char *to, size_t size, const char *name);
/* Whether the glob names that file, by its path or its last part. `path` may be NULL. */
bool gjt_glob_names(const char *glob, const char *path);
