/* Finds the GPU code in programs and libraries, without running them. */
#pragma once

#include "tools/rebuild/recipe.h"

/* Whether the file is an ELF file, a fatbin or PTX, and so no trace. */
bool gjt_is_code_file(const char *path);
/* Adds a recipe for each fatbin in the file, and in the libraries that it needs if that is asked
 * for. Sets `*lacks_libraries` if some of those cannot be found, and tells the user. */
bool gjt_cookbook_add_file(struct gjt_cookbook *book, const char *path, bool with_libraries,
			   bool *lacks_libraries, GError **error);
