/* Packed traces: tar files from `pack`, or of a trace's folder. */
#pragma once

#include <glib.h>

/* The temporary folder that the archive's files are in, or NULL. The name lasts, and so does the
 * folder. */
const char *gjt_unpack_trace(const char *path, GError **error);
