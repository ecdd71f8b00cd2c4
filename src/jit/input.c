#include "src/jit/input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/common/run.h"
#include "src/common/text.h"
#include "src/facts/callers.h"
#include "src/facts/devices.h"
#include "src/guest/loader.h"
#include "src/record/recorder.h"

/* As in the toolkit's fatbinary_section.h. */
#define WRAPPER_MAGIC 0x466243B1U
#define WRAPPER_PRELINKED 2U
#define MOST_IMAGE_BYTES (UINT64_C(16) << 30)

struct wrapper {
	uint32_t magic, version;
	const void *fatbin;
	const void *const *prelinked;
};

/* A bad pointer or a header that claims too much is for the driver to answer. */
static bool is_mapped(const void *start, size_t size)
{
	const size_t into_page = (uintptr_t)start % (size_t)getpagesize();

	/* The raw call, because a sanitizer's msync would object to the rest of the page. */
	return start && size <= MOST_IMAGE_BYTES &&
	       syscall(SYS_msync, (uintptr_t)start - into_page, into_page + size, MS_ASYNC) == 0;
}

/* No magic number has a zero byte, so this never reads past the end of a short text. */
static bool has_magic_bytes(const void *code)
{
	return strnlen(code, GJT_IMAGE_MAGIC_BYTES) == GJT_IMAGE_MAGIC_BYTES;
}

static struct gjt_bytes measure(const void *code)
{
	struct gjt_bytes bytes = { code, GJT_IMAGE_MAGIC_BYTES };

	if (!is_mapped(code, 1))
		return (struct gjt_bytes){ NULL, 0 };
	if (!has_magic_bytes(code) || !gjt_image_claimed_size(bytes))
		return (struct gjt_bytes){ code, strlen(code) };
	for (size_t claimed; (claimed = gjt_image_claimed_size(bytes)) > bytes.size;) {
		if (!is_mapped(code, claimed))
			break;
		bytes.size = claimed;
	}
	return bytes;
}

static struct gjt_input describe(const struct gjt_call *call, struct gjt_image image,
				 const char *name)
{
	struct gjt_input input = { .image = image, .name = name };
	struct gjt_object owner;

	if (image.bytes.size)
		input.id = gjt_image_id(&image);
	/* The compiler libraries must not be the reason that the driver is asked anything. */
	input.usable = call->binding->row->library == GJT_LIBRARY_DRIVER
			       ? gjt_image_usable_here(&image, gjt_current_arch())
			       : GJT_USABLE_UNKNOWN;
	input.origin = gjt_object_at(image.bytes.data, &owner)
			       ? gjt_object_path(&owner)
			       : gjt_caller_file(call->return_address);
	return input;
}

static bool has_next(const void *const *fatbins)
{
	return is_mapped(fatbins, sizeof *fatbins) && *fatbins;
}

static bool has_prelinked_ptx(const void *const *fatbins)
{
	for (; has_next(fatbins); fatbins++) {
		const struct gjt_image image = gjt_image_identify(measure(*fatbins));

		if (gjt_image_usable_here(&image, gjt_current_arch()) == GJT_USABLE_PTX)
			return true;
	}
	return false;
}

struct gjt_input gjt_input_at(const struct gjt_call *call, const void *code)
{
	struct wrapper wrapper = { 0 };

	if (is_mapped(code, sizeof wrapper) && has_magic_bytes(code))
		memcpy(&wrapper.magic, code, sizeof wrapper.magic);
	if (wrapper.magic != WRAPPER_MAGIC)
		return describe(call, gjt_image_identify(measure(code)), NULL);
	memcpy(&wrapper, code, sizeof wrapper);
	struct gjt_input input = describe(call, gjt_image_identify(measure(wrapper.fatbin)), NULL);

	input.prelinked = wrapper.version == WRAPPER_PRELINKED ? wrapper.prelinked : NULL;
	if (input.usable != GJT_USABLE_BINARY && has_prelinked_ptx(input.prelinked))
		input.usable = GJT_USABLE_PTX;
	return input;
}

struct gjt_input gjt_input_sized(const struct gjt_call *call, const void *data, size_t size,
				 const char *name)
{
	const struct gjt_bytes bytes = { data, is_mapped(data, size) ? size : 0 };

	return describe(call, gjt_image_identify(bytes), name);
}

struct gjt_input gjt_input_source(const struct gjt_call *call, const char *text, const char *name)
{
	const struct gjt_bytes bytes = { (const void *)text,
					 is_mapped(text, 1) ? strlen(text) : 0 };

	return describe(call, (struct gjt_image){ GJT_IMAGE_SOURCE, bytes }, name);
}

/* The file lies over a zeroed area that is one byte longer, which ends its text. */
static struct gjt_bytes map_file(const char *path)
{
	struct gjt_bytes bytes = { NULL, 0 };
	struct gjt_file_status status;
	/* O_PATH, because opening a pipe is more than looking at it. */
	const int probe = open(path, O_PATH | O_CLOEXEC);
	const bool is_readable =
		probe >= 0 && gjt_file_status(probe, &status) && status.is_regular && status.size;

	if (probe >= 0)
		close(probe);
	const int fd = is_readable ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return bytes;
	void *area = mmap(NULL, status.size + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area != MAP_FAILED &&
	    mmap(area, status.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == area)
		bytes = (struct gjt_bytes){ area, status.size };
	else if (area != MAP_FAILED)
		munmap(area, status.size + 1);
	close(fd);
	return bytes;
}

struct gjt_input gjt_input_file(const struct gjt_call *call, const char *path)
{
	const struct gjt_bytes mapping = path ? map_file(path) : (struct gjt_bytes){ NULL, 0 };
	struct gjt_input input = describe(call, gjt_image_identify(mapping), path);

	input.mapping = mapping;
	input.file_path = path ? gjt_absolute_path(path) : NULL;
	if (input.file_path)
		input.origin = input.file_path;
	return input;
}

void gjt_input_close(struct gjt_input *input)
{
	GJT_AS_GUEST;

	if (input->mapping.data)
		munmap((void *)(uintptr_t)input->mapping.data, input->mapping.size + 1);
	free(input->file_path);
}

void gjt_input_record(const struct gjt_call *call, const struct gjt_input *input, const char *role)
{
	if (!call->binding->recorded)
		return;
	const struct gjt_image *image = &input->image;
	GJT_AUTO_FREE char *code = gjt_image_list_code(image);
	struct gjt_code ptx = { 0 };

	if (input->usable != GJT_USABLE_PTX || !gjt_image_best_ptx(image, gjt_current_arch(), &ptx))
		gjt_image_best_ptx(image, 0, &ptx);
	GJT_RECORD(image, .role = role, .id = input->id,
		   .kind = gjt_constant_name(gjt_image_kind_names, image->kind),
		   .bytes = image->bytes.size, .name = input->name, .origin = input->origin,
		   .code = code, .ptx_version = ptx.ptx_version,
		   .usable = gjt_constant_name(gjt_usable_names, input->usable));
}

void gjt_input_record_parts(const struct gjt_call *call, const struct gjt_input *input)
{
	for (const void *const *fatbin = input->prelinked;
	     input->usable == GJT_USABLE_PTX && has_next(fatbin); fatbin++) {
		struct gjt_input part = gjt_input_at(call, *fatbin);

		gjt_input_record(call, &part, "part");
		gjt_input_save(call, &part, true);
	}
}
