#include "src/common/unpack.h"
#include "src/common/text.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

#define MOST_PLAIN_BYTES (1U << 30)
/* The demangler keeps its tables on the stack, at about 70 bytes for each character. */
#define MOST_MANGLED_BYTES 16384U

static bool expand(const struct gjt_code *code, void *plain, size_t *size)
{
	const struct gjt_bytes packed = code->payload;
	int length;

	switch (code->packing) {
	case GJT_PACKING_ZSTD:
		*size = ZSTD_decompress(plain, code->plain_size, packed.data, packed.size);
		return !ZSTD_isError(*size);
	case GJT_PACKING_LZ4:
		length = LZ4_decompress_safe((const char *)packed.data, plain, (int)packed.size,
					     (int)code->plain_size);
		*size = (size_t)length;
		return length >= 0;
	case GJT_PACKING_NONE:
		break;
	}
	*size = packed.size;
	memcpy(plain, packed.data, packed.size);
	return true;
}

void *gjt_code_unpack(const struct gjt_code *code, struct gjt_image *image)
{
	if (code->plain_size > MOST_PLAIN_BYTES || code->payload.size > MOST_PLAIN_BYTES)
		return NULL;
	unsigned char *plain = malloc(code->plain_size + 1);
	size_t size;

	if (!plain || !expand(code, plain, &size)) {
		free(plain);
		return NULL;
	}
	plain[size] = '\0';
	*image = gjt_image_identify((struct gjt_bytes){ plain, size });
	return plain;
}

bool gjt_image_each_packed_kernel(const struct gjt_image *image, gjt_kernel_name_fn *visit,
				  void *data)
{
	struct gjt_code code;
	struct gjt_image inner;
	bool stopped = false;

	if (image->kind != GJT_IMAGE_FATBIN)
		return gjt_image_each_kernel(image, visit, data);
	for (size_t cursor = 0; !stopped && gjt_image_next_code(image, &cursor, &code);) {
		void *plain = gjt_code_unpack(&code, &inner);

		stopped = plain && gjt_image_each_kernel(&inner, visit, data);
		free(plain);
	}
	return stopped;
}

char *gjt_demangle(const char *name, bool with_types)
{
	/* The demangler's own limit would refuse the long names that template libraries have. */
	const int options = DMGL_NO_RECURSE_LIMIT | (with_types ? DMGL_PARAMS | DMGL_ANSI : 0);
	char *plain = strlen(name) <= MOST_MANGLED_BYTES ? cplus_demangle_v3(name, options) : NULL;

	return plain ? plain : strdup(name);
}

static bool name_matches(struct gjt_span span, void *data)
{
	const char *glob = *(const char **)data;
	GJT_AUTO_FREE char *name = strndup(span.start, span.length);
	GJT_AUTO_FREE char *plain = name ? gjt_demangle(name, false) : NULL;
	GJT_AUTO_FREE char *typed = name ? gjt_demangle(name, true) : NULL;

	return plain && typed &&
	       (fnmatch(glob, name, 0) == 0 || fnmatch(glob, plain, 0) == 0 ||
		fnmatch(glob, typed, 0) == 0);
}

bool gjt_image_has_kernel(const struct gjt_image *image, const char *glob)
{
	return gjt_image_each_packed_kernel(image, name_matches, &glob);
}
