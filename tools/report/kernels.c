/* The section on kernels. */
#include "tools/report/report.h"

#define MOST_LINEAGE_STEPS 16

/* The text that a kernel came from: the start of its image's lineage. */
static json_t *source_of(const struct gjt_inventory *inventory, const struct gjt_known_image *image)
{
	for (int steps = 0; image && image->made_from && steps < MOST_LINEAGE_STEPS; steps++)
		image = image->made_from->pdata[0];
	const struct gjt_image_use *use = image ? gjt_inventory_image(inventory, image) : NULL;

	return gjt_json_text(use && use->saved ? use->saved->saved : NULL);
}

static json_t *kernel_row(const struct gjt_inventory *inventory, const struct gjt_kernel_use *use)
{
	const struct gjt_kernel *kernel = &use->kernel;

	return GJT_JSON_OBJECT(
		"name", gjt_json_text(use->name), "symbol", gjt_json_text(kernel->name), "image",
		kernel->image ? json_string(gjt_image_name(kernel->image->id).text) : json_null(),
		"source",
		source_of(inventory, kernel->compiled_from ? kernel->compiled_from : kernel->image),
		"registers", gjt_json_known(kernel->registers), "local_bytes",
		gjt_json_known(kernel->local_bytes), "shared_bytes",
		gjt_json_known(kernel->shared_bytes), "max_threads",
		gjt_json_known(kernel->max_threads), "spill_store_bytes",
		gjt_json_known(kernel->spill_store_bytes), "spill_load_bytes",
		gjt_json_known(kernel->spill_load_bytes), "compile_ns",
		gjt_json_known(kernel->compile_ns), "launches", gjt_json_count(kernel->launches),
		"launch_ns", gjt_json_count(kernel->launch_ns), "gpu_runs",
		kernel->gpu_runs ? gjt_json_count(kernel->gpu_runs) : json_null(), "gpu_ns",
		kernel->gpu_runs ? gjt_json_count(kernel->gpu_ns) : json_null());
}

static json_t *make_kernels(const struct gjt_subject *subject)
{
	json_t *rows = json_array();

	GJT_EACH(const struct gjt_kernel_use, use, subject->inventory->kernels)
		json_array_append_new(rows, json_array_size(rows) < subject->most_rows
						    ? kernel_row(subject->inventory, use)
						    : json_null());
	return rows;
}

const struct gjt_section gjt_kernels_section = {
	"kernels",
	"Kernels",
	make_kernels,
	(const struct gjt_column[]){
		{ "launches", "launches", GJT_AS_COUNT, GJT_ALWAYS },
		{ "launch_ns", "launching", GJT_AS_DURATION, GJT_IF_USED },
		{ "gpu_runs", "GPU runs", GJT_AS_COUNT, GJT_IN_FULL },
		{ "gpu_ns", "on GPU", GJT_AS_DURATION, GJT_IF_USED },
		{ "compile_ns", "compiling", GJT_AS_DURATION, GJT_IF_USED },
		{ "registers", "registers", GJT_AS_NUMBER, GJT_IF_USED },
		{ "local_bytes", "local", GJT_AS_SIZE, GJT_IF_USED },
		{ "spill_store_bytes", "spilled", GJT_AS_SIZE, GJT_IF_USED },
		{ "shared_bytes", "shared", GJT_AS_SIZE, GJT_IF_USED },
		{ "max_threads", "max threads", GJT_AS_NUMBER, GJT_IN_FULL },
		{ "image", "image", GJT_AS_TEXT, GJT_IN_FULL },
		{ "source", "source", GJT_AS_TEXT, GJT_IN_FULL },
		{ "name", "kernel", GJT_AS_TEXT, GJT_ALWAYS },
		{ 0 },
	},
	6,
};
