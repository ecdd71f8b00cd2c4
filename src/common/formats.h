/* The parsers behind image.h, one for each format. */
#pragma once

#include "src/common/image.h"

#define GJT_FATBIN_MAGIC 0xBA55ED50U
#define GJT_FATBIN_HEADER_BYTES 16U

/* A little-endian number of up to 8 bytes, or 0 if it is not all within `bytes`. */
static inline uint64_t gjt_read_number(struct gjt_bytes bytes, size_t offset, size_t width)
{
	uint64_t number = 0;

	if (offset <= bytes.size && width <= bytes.size - offset)
		memcpy(&number, bytes.data + offset, width);
	return number;
}

/* Empty if the range is not all within `bytes`. */
static inline struct gjt_bytes gjt_slice(struct gjt_bytes bytes, uint64_t offset, uint64_t size)
{
	if (offset > bytes.size || size > bytes.size - offset)
		return (struct gjt_bytes){ bytes.data, 0 };
	return (struct gjt_bytes){ bytes.data + offset, size };
}

static inline size_t gjt_saturated_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? SIZE_MAX : a + b;
}

size_t gjt_fatbin_claimed_size(struct gjt_bytes known);
bool gjt_fatbin_next(struct gjt_bytes fatbin, size_t *cursor, struct gjt_code *code);
/* A new fatbin with one entry of another, which the caller frees, or NULL. */
void *gjt_fatbin_of(const struct gjt_code *code);

size_t gjt_elf_claimed_size(struct gjt_bytes known);
/* 0 if it is no cubin. */
unsigned gjt_cubin_arch(struct gjt_bytes elf);
bool gjt_cubin_each_kernel(struct gjt_bytes elf, gjt_kernel_name_fn *visit, void *data);

/* False if the text does not start as PTX must. */
bool gjt_ptx_read_header(struct gjt_bytes text, struct gjt_code *code);
bool gjt_ptx_each_kernel(struct gjt_bytes text, gjt_kernel_name_fn *visit, void *data);
bool gjt_source_each_kernel(struct gjt_bytes text, gjt_kernel_name_fn *visit, void *data);
