/* Saves code beside the trace, once for each content, however many processes share the folder. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "src/common/run.h"
#include "src/common/text.h"
#include "src/guest/config.h"
#include "src/jit/input.h"
#include "src/record/budget.h"
#include "src/record/folder.h"
#include "src/record/recorder.h"

static _Atomic uint64_t saved_bytes;

static const char *extension(enum gjt_image_kind kind)
{
	if (kind == GJT_IMAGE_SOURCE)
		return "cu";
	return kind == GJT_IMAGE_UNKNOWN ? "bin" : gjt_constant_name(gjt_image_kind_names, kind);
}

/* Saved code is never folded, so it gets only a quarter of the size limit. */
static int write_within_limit(const char *path, struct gjt_bytes bytes)
{
	if (saved_bytes + bytes.size > (uint64_t)gjt_config()->max_size / 4)
		return -EFBIG;
	int error = gjt_budget_reserve(bytes.size, NULL, NULL);

	if (error)
		return error;
	error = gjt_file_publish(path, bytes.data, bytes.size);
	if (error)
		gjt_budget_refund(bytes.size);
	else
		saved_bytes += bytes.size;
	return error;
}

void gjt_input_save(const struct gjt_call *call, struct gjt_input *input, bool is_wanted)
{
	const int64_t policy = gjt_config()->save;

	if (!call->binding->recorded || input->is_saved || !input->image.bytes.size ||
	    policy == GJT_SAVE_NONE || (policy == GJT_SAVE_JIT && !is_wanted) ||
	    !gjt_recorder_writes_files())
		return;
	input->is_saved = true;
	GJT_AUTO_FREE char *name =
		gjt_format(GJT_IMAGES_FOLDER "/%016" PRIx64 ".%s", gjt_image_digest(&input->image),
			   extension(input->image.kind));
	GJT_AUTO_FREE char *path = name ? gjt_format("%s/%s", gjt_trace_folder(), name) : NULL;
	int error = -ENOMEM;

	if (path)
		error = access(path, F_OK) == 0 ? 0 : write_within_limit(path, input->image.bytes);
	if (error)
		gjt_notice("unsaved", "some code was not saved: %s",
			   error == -EFBIG ? "it would take over a quarter of GPUJITTRACE_MAX_SIZE"
					   : strerror(-error));
	else
		GJT_RECORD(saved, .id = input->id, .path = name);
}
