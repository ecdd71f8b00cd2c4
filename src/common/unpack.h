/* Looks inside compressed code, and at C++ names. This needs zstd, LZ4 and the demangler, so the
 * shim reaches it only through a module. */
#pragma once

#include "src/common/image.h"

/* Enough stack for gjt_demangle. */
#define GJT_DEMANGLE_STACK_BYTES (8U << 20)

/* The code's bytes with a terminator after them, which the caller frees. NULL if they are damaged
 * or would be over 1 GiB. `image` then describes them. */
void *gjt_code_unpack(const struct gjt_code *code, struct gjt_image *image);
/* As gjt_image_each_kernel, but for fatbins too. A name may come once for each architecture. */
bool gjt_image_each_packed_kernel(const struct gjt_image *image, gjt_kernel_name_fn *visit,
				  void *data);
/* Whether the name of a kernel in the image, mangled or not, matches the glob. */
bool gjt_image_has_kernel(const struct gjt_image *image, const char *glob);
/* A C++ name as it was written, with or without its types; any other name as it is. The caller
 * frees it. */
char *gjt_demangle(const char *name, bool with_types);
