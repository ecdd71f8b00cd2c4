/* Temporary folders that are gone when the command ends, even by a signal such as a closed pipe. */
#pragma once

#include <glib.h>

/* A new, empty one, whose name the caller frees. Any thread may call this. */
char *gjt_scratch_folder(GError **error);
