#include "tools/model/inventory.h"

#include "src/common/unpack.h"
#include "tools/util/files.h"
#include "tools/util/terminal.h"

#define MOST_SAVED_BYTES (UINT64_C(4) << 30)

static void free_image_use(void *data)
{
	struct gjt_image_use *use = data;

	g_ptr_array_unref(use->builds);
	g_free(use);
}

static void free_kernel_use(void *data)
{
	struct gjt_kernel_use *use = data;

	g_free(use->name);
	g_free(use);
}

static void add_images(struct gjt_inventory *inventory, const struct gjt_process *process)
{
	g_autoptr(GPtrArray) images = gjt_values_of(process->images);

	GJT_EACH(struct gjt_known_image, image, images) {
		struct gjt_image_use *use =
			g_hash_table_lookup(inventory->images_by_id, &image->id);

		if (!use) {
			use = g_new(struct gjt_image_use, 1);
			*use = (struct gjt_image_use){ .image = image,
						       .builds = g_ptr_array_new() };
			g_hash_table_insert(inventory->images_by_id, &image->id, use);
		}
		if (image->saved && !use->saved) {
			use->saved = image;
			use->saved_in = process->trace;
		}
	}
}

static void add_build(struct gjt_inventory *inventory, struct gjt_build *build)
{
	struct gjt_image_use *use = g_hash_table_lookup(inventory->images_by_id, &build->image->id);

	if (!use->builds->len)
		g_ptr_array_add(inventory->images, use);
	g_ptr_array_add(use->builds, build);
	use->compile_ns += build->compile_ns;
	use->total_ns += (uint64_t)build->duration;
	if (gjt_build_is_load(build)) {
		use->loads++;
		use->outcomes[build->outcome]++;
	}
}

static uint64_t image_id_of(const struct gjt_kernel *kernel)
{
	return kernel->image ? kernel->image->id : 0;
}

static guint hash_kernel(const void *kernel)
{
	return g_str_hash(((const struct gjt_kernel *)kernel)->name) ^ (guint)image_id_of(kernel);
}

static gboolean is_same_kernel(const void *a, const void *b)
{
	return image_id_of(a) == image_id_of(b) &&
	       strcmp(((const struct gjt_kernel *)a)->name, ((const struct gjt_kernel *)b)->name) ==
		       0;
}

static void merge_kernel(struct gjt_kernel *sum, const struct gjt_kernel *kernel)
{
	const struct gjt_kernel before = *sum;

	if (!before.launches && (kernel->launches || before.registers < 0))
		*sum = *kernel;
	sum->launches = before.launches + kernel->launches;
	sum->gpu_runs = before.gpu_runs + kernel->gpu_runs;
	sum->gpu_ns = before.gpu_ns + kernel->gpu_ns;
	sum->launch_ns = before.launch_ns + kernel->launch_ns;
	sum->spill_store_bytes = MAX(before.spill_store_bytes, kernel->spill_store_bytes);
	sum->spill_load_bytes = MAX(before.spill_load_bytes, kernel->spill_load_bytes);
	sum->compile_ns = before.compile_ns < 0 ? kernel->compile_ns
						: before.compile_ns + MAX(kernel->compile_ns, 0);
}

static void add_kernels(struct gjt_inventory *inventory, GHashTable *index,
			const struct gjt_process *process)
{
	GJT_EACH(struct gjt_kernel, kernel, process->kernels) {
		struct gjt_kernel_use *use = g_hash_table_lookup(index, kernel);

		if (use) {
			merge_kernel(&use->kernel, kernel);
		} else if (!kernel->is_nameless || kernel->launches) {
			use = g_new(struct gjt_kernel_use, 1);
			*use = (struct gjt_kernel_use){ *kernel, process,
							gjt_readable_name(kernel->name) };
			g_hash_table_insert(index, kernel, use);
			g_ptr_array_add(inventory->kernels, use);
		}
	}
}

static int compare_images(const void *left, const void *right)
{
	const struct gjt_image_use *a = *(struct gjt_image_use *const *)left;
	const struct gjt_image_use *b = *(struct gjt_image_use *const *)right;

	return a->compile_ns != b->compile_ns ? GJT_ORDER(b->compile_ns, a->compile_ns)
					      : GJT_ORDER(b->total_ns, a->total_ns);
}

static uint64_t cost_of(const struct gjt_kernel *kernel)
{
	return kernel->gpu_ns + kernel->launch_ns + (uint64_t)MAX(kernel->compile_ns, 0);
}

static int compare_kernels(const void *left, const void *right)
{
	return GJT_ORDER(cost_of(&(*(struct gjt_kernel_use *const *)right)->kernel),
			 cost_of(&(*(struct gjt_kernel_use *const *)left)->kernel));
}

struct gjt_inventory gjt_inventory_of(const struct gjt_run *run)
{
	g_autoptr(GHashTable) kernel_index = g_hash_table_new(hash_kernel, is_same_kernel);
	struct gjt_inventory inventory = {
		.images = g_ptr_array_new(),
		.kernels = g_ptr_array_new_with_free_func(free_kernel_use),
		.images_by_id =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_image_use),
	};

	GJT_EACH(const struct gjt_process, process, run->processes) {
		add_images(&inventory, process);
		add_kernels(&inventory, kernel_index, process);
	}
	GJT_EACH(struct gjt_build, build, run->builds)
		if (build->image)
			add_build(&inventory, build);
	g_ptr_array_sort(inventory.images, compare_images);
	g_ptr_array_sort(inventory.kernels, compare_kernels);
	return inventory;
}

void gjt_inventory_clear(struct gjt_inventory *inventory)
{
	g_ptr_array_unref(inventory->images);
	g_ptr_array_unref(inventory->kernels);
	g_hash_table_unref(inventory->images_by_id);
}

const struct gjt_image_use *gjt_inventory_image(const struct gjt_inventory *inventory,
						const struct gjt_known_image *image)
{
	return g_hash_table_lookup(inventory->images_by_id, &image->id);
}

char *gjt_inventory_load(const struct gjt_inventory *inventory, const struct gjt_known_image *known,
			 struct gjt_image *image, GError **error)
{
	const struct gjt_image_use *use = gjt_inventory_image(inventory, known);

	if (!use->saved) {
		gjt_fail(error, "its code was not saved with the trace (see GPUJITTRACE_SAVE)");
		return NULL;
	}
	g_autofree char *path = gjt_path_within(use->saved_in->root, use->saved->saved);
	size_t size;
	g_autofree char *content = gjt_read_file(path, MOST_SAVED_BYTES, &size);

	if (!content) {
		gjt_fail(error, "%s is not in the trace's folder", use->saved->saved);
		return NULL;
	}
	*image = (struct gjt_image){ GJT_IMAGE_SOURCE, { (const void *)content, size } };
	if (strcmp(known->kind, "source") != 0)
		*image = gjt_image_identify(image->bytes);
	/* A file is named after all of its bytes, which an id may only sample. */
	if (size != known->bytes ||
	    !strstr(use->saved->saved, gjt_image_name(gjt_image_digest(image)).text)) {
		gjt_fail(error, "%s has changed since it was saved", use->saved->saved);
		return NULL;
	}
	return g_steal_pointer(&content);
}

const char *gjt_image_label(const struct gjt_known_image *image)
{
	if (!image)
		return "an image";
	if (*image->name)
		return basename(image->name);
	return *image->origin ? basename(image->origin) : "an image in memory";
}

char *gjt_readable_name(const char *name)
{
	return gjt_demangle(name, true);
}
