/* Reads the headers of what programs hand to the driver and the compilers. Nothing here reads past
 * the size that it is given, and anything odd is unknown. */
#pragma once

#include "src/common/architecture.h"

enum gjt_image_kind {
	GJT_IMAGE_UNKNOWN,
	GJT_IMAGE_PTX,
	GJT_IMAGE_CUBIN,
	GJT_IMAGE_FATBIN,
	GJT_IMAGE_LTOIR,
	GJT_IMAGE_SOURCE,
	GJT_IMAGE_OBJECT,
	GJT_IMAGE_LIBRARY,
};

extern const struct gjt_constant gjt_image_kind_names[];

struct gjt_bytes {
	const unsigned char *data;
	size_t size;
};

/* Borrows its bytes, which for text leave out the terminator. */
struct gjt_image {
	enum gjt_image_kind kind;
	struct gjt_bytes bytes;
};

enum gjt_packing { GJT_PACKING_NONE, GJT_PACKING_LZ4, GJT_PACKING_ZSTD };

/* The code for one architecture: an entry of a fatbin, or the whole of a PTX text or a cubin. */
struct gjt_code {
	enum gjt_image_kind kind;
	unsigned arch;
	unsigned ptx_version; /* 87 for 8.7; 0 if this is no PTX */
	enum gjt_packing packing;
	size_t plain_size;
	struct gjt_bytes payload;
	struct gjt_bytes entry; /* with its header, in a fatbin */
};

/* What the driver can do with an image on some GPU. */
enum gjt_usable { GJT_USABLE_UNKNOWN, GJT_USABLE_BINARY, GJT_USABLE_PTX, GJT_USABLE_NONE };

extern const struct gjt_constant gjt_usable_names[];

/* Enough of an image to tell a binary from text. */
#define GJT_IMAGE_MAGIC_BYTES 4

/* For an image that comes without a size: how many bytes the headers within `known` claim. Ask
 * again with that many, until the answer stops growing. 0 if it is no cubin or fatbin. */
size_t gjt_image_claimed_size(struct gjt_bytes known);
struct gjt_image gjt_image_identify(struct gjt_bytes bytes);
/* Start with `*cursor` at 0. */
bool gjt_image_next_code(const struct gjt_image *image, size_t *cursor, struct gjt_code *code);

/* `gpu` is 90 for sm_90, or 0 if it is not known. */
enum gjt_usable gjt_image_usable(const struct gjt_image *image, unsigned gpu);
/* The same, in a process whose environment may have CUDA_FORCE_PTX_JIT. */
enum gjt_usable gjt_image_usable_here(const struct gjt_image *image, unsigned gpu);
/* The PTX that the driver would take: the newest that fits `gpu`, or any GPU if that is 0. */
bool gjt_image_best_ptx(const struct gjt_image *image, unsigned gpu, struct gjt_code *best);
/* "sm_80 sm_90a compute_90", which the caller frees, or NULL. */
char *gjt_image_list_code(const struct gjt_image *image);

uint64_t gjt_hash(const void *data, size_t size);
/* The same for equal images. One of over 1 MiB that holds machine code is only sampled. */
uint64_t gjt_image_id(const struct gjt_image *image);
/* As the id, but always from every byte. */
uint64_t gjt_image_digest(const struct gjt_image *image);

/* Gets a kernel's name and `data`, and returns true to stop. */
typedef bool gjt_kernel_name_fn(struct gjt_span name, void *data);
/* For PTX, a cubin or CUDA C++ source. Returns true if `visit` stopped it. */
bool gjt_image_each_kernel(const struct gjt_image *image, gjt_kernel_name_fn *visit, void *data);
