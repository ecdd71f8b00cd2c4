/* NVIDIA does not document this container. The tests hold what is read here against cuobjdump. */
#include <stdlib.h>

#include "src/common/formats.h"

enum header_offset { HEADER_VERSION = 4, HEADER_SIZE = 6, HEADER_ENTRIES_SIZE = 8 };

enum entry_offset {
	ENTRY_KIND = 0,
	ENTRY_HEADER_SIZE = 4,
	ENTRY_PAYLOAD_SIZE = 8,
	ENTRY_PACKED_SIZE = 16,
	ENTRY_MINOR = 24,
	ENTRY_MAJOR = 26,
	ENTRY_ARCH = 28,
	ENTRY_FLAGS = 40,
	ENTRY_PLAIN_SIZE = 56,
	ENTRY_LEAST_HEADER = 48,
};

enum entry_flag {
	FLAG_LZ4 = 0x2000,
	FLAG_ZSTD = 0x8000,
	FLAG_SPECIFIC = 0x100000,
	FLAG_FAMILY = 0x200000,
};

size_t gjt_fatbin_claimed_size(struct gjt_bytes known)
{
	if (known.size < GJT_FATBIN_HEADER_BYTES)
		return GJT_FATBIN_HEADER_BYTES;
	const uint64_t header_size = gjt_read_number(known, HEADER_SIZE, 2);

	if (header_size < GJT_FATBIN_HEADER_BYTES)
		return 0;
	return gjt_saturated_sum(header_size, gjt_read_number(known, HEADER_ENTRIES_SIZE, 8));
}

static enum gjt_image_kind entry_kind(uint64_t kind)
{
	switch (kind) {
	case 1:
		return GJT_IMAGE_PTX;
	case 2:
		return GJT_IMAGE_CUBIN;
	case 8:
		return GJT_IMAGE_LTOIR;
	default:
		return GJT_IMAGE_UNKNOWN;
	}
}

bool gjt_fatbin_next(struct gjt_bytes fatbin, size_t *cursor, struct gjt_code *code)
{
	const size_t start = *cursor ? *cursor : gjt_read_number(fatbin, HEADER_SIZE, 2);
	const struct gjt_bytes header =
		gjt_slice(fatbin, start, gjt_read_number(fatbin, start + ENTRY_HEADER_SIZE, 4));
	const uint64_t payload_size = gjt_read_number(header, ENTRY_PAYLOAD_SIZE, 8);
	const struct gjt_bytes entry =
		gjt_slice(fatbin, start, gjt_saturated_sum(header.size, payload_size));

	if (header.size < ENTRY_LEAST_HEADER || !entry.size)
		return false;
	const uint64_t flags = gjt_read_number(header, ENTRY_FLAGS, 8);

	*code = (struct gjt_code){
		.kind = entry_kind(gjt_read_number(header, ENTRY_KIND, 2)),
		.arch = (unsigned)gjt_read_number(header, ENTRY_ARCH, 2) |
			(flags & FLAG_SPECIFIC ? GJT_ARCH_SPECIFIC : 0) |
			(flags & FLAG_FAMILY ? GJT_ARCH_FAMILY : 0),
		.plain_size = payload_size,
		.payload = gjt_slice(entry, header.size, payload_size),
		.entry = entry,
	};
	if (code->kind == GJT_IMAGE_PTX)
		code->ptx_version = (unsigned)(10 * gjt_read_number(header, ENTRY_MAJOR, 2) +
					       gjt_read_number(header, ENTRY_MINOR, 2));
	if (flags & (FLAG_LZ4 | FLAG_ZSTD)) {
		code->packing = flags & FLAG_ZSTD ? GJT_PACKING_ZSTD : GJT_PACKING_LZ4;
		code->plain_size = gjt_read_number(header, ENTRY_PLAIN_SIZE, 8);
		code->payload =
			gjt_slice(code->payload, 0, gjt_read_number(header, ENTRY_PACKED_SIZE, 4));
	}
	*cursor = start + entry.size;
	return true;
}

void *gjt_fatbin_of(const struct gjt_code *code)
{
	const struct {
		uint32_t magic;
		uint16_t version, size;
		uint64_t entries_size;
	} header = { GJT_FATBIN_MAGIC, 1, GJT_FATBIN_HEADER_BYTES, code->entry.size };
	unsigned char *fatbin = malloc(sizeof header + code->entry.size);

	if (fatbin)
		memcpy(mempcpy(fatbin, &header, sizeof header), code->entry.data, code->entry.size);
	return fatbin;
}
