#include "tests/fuzz/image.h"

#include <stdlib.h>

#include "src/common/formats.h"
#include "src/common/unpack.h"

#define MOST_UNPACKED_BYTES (1U << 20)

static void require_within(struct gjt_bytes part, struct gjt_bytes whole)
{
	if (part.size && (part.data < whole.data || part.size > whole.size ||
			  (size_t)(part.data - whole.data) > whole.size - part.size))
		abort();
}

static bool check_name(struct gjt_span name, void *whole)
{
	require_within((struct gjt_bytes){ (const void *)name.start, name.length },
		       *(struct gjt_bytes *)whole);
	return false;
}

static void check_code(const struct gjt_code *code, struct gjt_bytes whole)
{
	struct gjt_image inner;
	void *plain =
		code->plain_size <= MOST_UNPACKED_BYTES ? gjt_code_unpack(code, &inner) : NULL;

	require_within(code->payload, whole);
	require_within(code->entry, whole);
	if (plain)
		gjt_image_each_kernel(&inner, check_name, &inner.bytes);
	free(plain);
	if (code->entry.size)
		free(gjt_fatbin_of(code));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gjt_bytes bytes = { data, size };
	const struct gjt_image image = gjt_image_identify(bytes);
	struct gjt_code code;

	require_within(image.bytes, bytes);
	gjt_image_id(&image);
	gjt_image_usable(&image, 90);
	free(gjt_image_list_code(&image));
	gjt_image_each_kernel(&image, check_name, &bytes);
	gjt_image_each_kernel(&(struct gjt_image){ GJT_IMAGE_SOURCE, bytes }, check_name, &bytes);
	for (size_t cursor = 0; gjt_image_next_code(&image, &cursor, &code);)
		check_code(&code, bytes);
	return 0;
}
