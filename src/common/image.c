#include "src/common/image.h"

#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "src/common/formats.h"

#define ELF_MAGIC 0x464C457FU
#define LTOIR_MAGIC 0x7F4E43EDU
#define BITCODE_MAGIC 0xDEC04342U
#define ARCHIVE_MAGIC 0x72613C21U

#define HASH_WHOLE_BYTES (1U << 20)
#define SAMPLES 32U
#define SAMPLE_BYTES 2048U
#define MOST_LISTED 64U

const struct gjt_constant gjt_image_kind_names[] = {
	{ GJT_IMAGE_UNKNOWN, "unknown" },
	{ GJT_IMAGE_PTX, "ptx" },
	{ GJT_IMAGE_CUBIN, "cubin" },
	{ GJT_IMAGE_FATBIN, "fatbin" },
	{ GJT_IMAGE_LTOIR, "ltoir" },
	{ GJT_IMAGE_SOURCE, "source" },
	{ GJT_IMAGE_OBJECT, "object" },
	{ GJT_IMAGE_LIBRARY, "library" },
	{ 0, NULL },
};

const struct gjt_constant gjt_usable_names[] = {
	{ GJT_USABLE_UNKNOWN, "unknown" },
	{ GJT_USABLE_BINARY, "binary" },
	{ GJT_USABLE_PTX, "ptx" },
	{ GJT_USABLE_NONE, "none" },
	{ 0, NULL },
};

size_t gjt_image_claimed_size(struct gjt_bytes known)
{
	switch (gjt_read_number(known, 0, GJT_IMAGE_MAGIC_BYTES)) {
	case GJT_FATBIN_MAGIC:
		return gjt_fatbin_claimed_size(known);
	case ELF_MAGIC:
		return gjt_elf_claimed_size(known);
	default:
		return 0;
	}
}

struct gjt_image gjt_image_identify(struct gjt_bytes bytes)
{
	const struct gjt_bytes claimed = gjt_slice(bytes, 0, gjt_image_claimed_size(bytes));
	struct gjt_code code;

	switch (gjt_read_number(bytes, 0, GJT_IMAGE_MAGIC_BYTES)) {
	case GJT_FATBIN_MAGIC:
		if (claimed.size)
			return (struct gjt_image){ GJT_IMAGE_FATBIN, claimed };
		break;
	case ELF_MAGIC:
		if (claimed.size)
			return (struct gjt_image){ gjt_cubin_arch(claimed) ? GJT_IMAGE_CUBIN
									   : GJT_IMAGE_OBJECT,
						   claimed };
		break;
	case LTOIR_MAGIC:
	case BITCODE_MAGIC:
		return (struct gjt_image){ GJT_IMAGE_LTOIR, bytes };
	case ARCHIVE_MAGIC:
		return (struct gjt_image){ GJT_IMAGE_LIBRARY, bytes };
	default: {
		const struct gjt_bytes text = {
			bytes.data, bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0
		};

		if (gjt_ptx_read_header(text, &code))
			return (struct gjt_image){ GJT_IMAGE_PTX, text };
	}
	}
	return (struct gjt_image){ GJT_IMAGE_UNKNOWN, bytes };
}

bool gjt_image_next_code(const struct gjt_image *image, size_t *cursor, struct gjt_code *code)
{
	if (image->kind == GJT_IMAGE_FATBIN)
		return gjt_fatbin_next(image->bytes, cursor, code);
	if (*cursor)
		return false;
	*cursor = image->bytes.size;
	if (image->kind == GJT_IMAGE_PTX)
		return gjt_ptx_read_header(image->bytes, code);
	if (image->kind != GJT_IMAGE_CUBIN)
		return false;
	*code = (struct gjt_code){
		.kind = GJT_IMAGE_CUBIN,
		.arch = gjt_cubin_arch(image->bytes),
		.plain_size = image->bytes.size,
		.payload = image->bytes,
	};
	return true;
}

enum gjt_usable gjt_image_usable(const struct gjt_image *image, unsigned gpu)
{
	bool has_ptx = false;
	bool is_odd = false;
	struct gjt_code code;
	size_t cursor = 0;

	/* The compiler gets bare PTX whatever its target is. */
	if (image->kind == GJT_IMAGE_PTX)
		return GJT_USABLE_PTX;
	if (!gpu)
		return GJT_USABLE_UNKNOWN;
	while (gjt_image_next_code(image, &cursor, &code)) {
		if (code.kind == GJT_IMAGE_CUBIN && gjt_binary_runs_on(code.arch, gpu))
			return GJT_USABLE_BINARY;
		has_ptx |= code.kind == GJT_IMAGE_PTX && gjt_ptx_compiles_for(code.arch, gpu);
		is_odd |= code.kind != GJT_IMAGE_PTX && code.kind != GJT_IMAGE_CUBIN;
	}
	if (has_ptx)
		return GJT_USABLE_PTX;
	if (is_odd || cursor != image->bytes.size ||
	    (image->kind != GJT_IMAGE_FATBIN && image->kind != GJT_IMAGE_CUBIN))
		return GJT_USABLE_UNKNOWN;
	return GJT_USABLE_NONE;
}

enum gjt_usable gjt_image_usable_here(const struct gjt_image *image, unsigned gpu)
{
	const char *forced = getenv("CUDA_FORCE_PTX_JIT");
	const enum gjt_usable usable = gjt_image_usable(image, gpu);
	struct gjt_code ptx;

	if (usable != GJT_USABLE_BINARY || image->kind != GJT_IMAGE_FATBIN || !forced ||
	    *forced != '1')
		return usable;
	return gjt_image_best_ptx(image, gpu, &ptx) ? GJT_USABLE_PTX : GJT_USABLE_NONE;
}

/* sm_90a comes after sm_90, and before sm_100. */
static unsigned newness(unsigned arch)
{
	return (arch & GJT_ARCH_NUMBER) * 2 + (arch > GJT_ARCH_NUMBER);
}

bool gjt_image_best_ptx(const struct gjt_image *image, unsigned gpu, struct gjt_code *best)
{
	struct gjt_code code;
	bool found = false;

	for (size_t cursor = 0; gjt_image_next_code(image, &cursor, &code);) {
		if (code.kind != GJT_IMAGE_PTX || (gpu && !gjt_ptx_compiles_for(code.arch, gpu)))
			continue;
		if (!found || newness(code.arch) > newness(best->arch))
			*best = code;
		found = true;
	}
	return found;
}

char *gjt_image_list_code(const struct gjt_image *image)
{
	static const char *const prefixes[GJT_IMAGE_LIBRARY + 1] = {
		[GJT_IMAGE_PTX] = "compute", [GJT_IMAGE_CUBIN] = "sm", [GJT_IMAGE_LTOIR] = "lto"
	};
	char *list = NULL;
	size_t length;
	FILE *out = open_memstream(&list, &length);
	struct gjt_code code;
	unsigned count = 0;

	if (!out)
		return NULL;
	for (size_t cursor = 0; count < MOST_LISTED && gjt_image_next_code(image, &cursor, &code);)
		if (prefixes[code.kind] && code.arch)
			fprintf(out, "%s%s_%u%s", count++ ? " " : "", prefixes[code.kind],
				code.arch & GJT_ARCH_NUMBER, gjt_arch_suffix(code.arch));
	fclose(out);
	return list;
}

uint64_t gjt_hash(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}

uint64_t gjt_image_digest(const struct gjt_image *image)
{
	return gjt_hash(image->bytes.data, image->bytes.size);
}

static bool has_machine_code(const struct gjt_image *image)
{
	struct gjt_code code;

	for (size_t cursor = 0; gjt_image_next_code(image, &cursor, &code);)
		if (code.kind == GJT_IMAGE_CUBIN)
			return true;
	return false;
}

/* Hashing a library's fatbins whole would pull hundreds of megabytes from the disk. */
uint64_t gjt_image_id(const struct gjt_image *image)
{
	const struct gjt_bytes bytes = image->bytes;
	uint64_t id = bytes.size;

	if (bytes.size <= HASH_WHOLE_BYTES || !has_machine_code(image))
		return gjt_image_digest(image);
	for (size_t i = 0; i < SAMPLES; i++)
		id = XXH3_64bits_withSeed(bytes.data +
						  (bytes.size - SAMPLE_BYTES) * i / (SAMPLES - 1),
					  SAMPLE_BYTES, id);
	return id;
}

bool gjt_image_each_kernel(const struct gjt_image *image, gjt_kernel_name_fn *visit, void *data)
{
	switch (image->kind) {
	case GJT_IMAGE_PTX:
		return gjt_ptx_each_kernel(image->bytes, visit, data);
	case GJT_IMAGE_CUBIN:
		return gjt_cubin_each_kernel(image->bytes, visit, data);
	case GJT_IMAGE_SOURCE:
		return gjt_source_each_kernel(image->bytes, visit, data);
	default:
		return false;
	}
}
