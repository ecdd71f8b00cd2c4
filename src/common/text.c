#include "src/common/text.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

char *gjt_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	const int length = vasprintf(&text, format, arguments);

	va_end(arguments);
	return length < 0 ? NULL : text;
}

void gjt_copy_plain_name(char *to, size_t size, const char *name)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-_.";

	snprintf(to, size, "%s", name);
	for (to += strspn(to, plain); *to; to += strspn(to, plain))
		*to = '_';
}

bool gjt_glob_names(const char *glob, const char *path)
{
	return path && (fnmatch(glob, path, 0) == 0 || fnmatch(glob, basename(path), 0) == 0);
}
