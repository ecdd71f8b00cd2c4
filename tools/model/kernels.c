#include "tools/model/kernels.h"

#include "tools/model/objects.h"
#include "tools/model/ptxas-log.h"
#include "tools/util/units.h"

#define MOST_LINEAGE_STEPS 64

static struct gjt_kernel *find_in(const struct gjt_known_image *image, const char *name)
{
	return image->kernels ? g_hash_table_lookup(image->kernels, name) : NULL;
}

/* A linked kernel was compiled under the image that went into the link. */
static struct gjt_kernel *find_in_sources(struct gjt_known_image *image, const char *name)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, image);
	for (guint i = 0; i < queue->len && i < MOST_LINEAGE_STEPS; i++) {
		const struct gjt_known_image *ancestor = queue->pdata[i];
		struct gjt_kernel *kernel = find_in(ancestor, name);

		if (kernel && !kernel->build)
			return kernel;
		if (ancestor->made_from)
			g_ptr_array_extend(queue, ancestor->made_from, NULL, NULL);
	}
	return NULL;
}

static void file_under(struct gjt_process *process, struct gjt_kernel *kernel,
		       struct gjt_known_image *image)
{
	struct gjt_known_image *holder = image ? image : &process->imageless;

	if (!holder->kernels)
		holder->kernels = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_insert(holder->kernels, (void *)(uintptr_t)kernel->name, kernel);
	kernel->image = image;
}

static struct gjt_kernel *new_kernel(struct gjt_process *process, const char *name)
{
	struct gjt_kernel *kernel = g_new(struct gjt_kernel, 1);

	*kernel = (struct gjt_kernel){
		.name = gjt_process_keep(process, name),
		.registers = -1,
		.local_bytes = -1,
		.shared_bytes = -1,
		.max_dynamic_shared_bytes = -1,
		.max_threads = -1,
		.spill_store_bytes = -1,
		.spill_load_bytes = -1,
		.compile_ns = -1,
	};
	g_ptr_array_add(process->kernels, kernel);
	return kernel;
}

struct gjt_kernel *gjt_kernel_named(struct gjt_process *process, struct gjt_known_image *image,
				    const char *name)
{
	struct gjt_kernel *kernel = find_in(image ? image : &process->imageless, name);

	if (kernel)
		return kernel;
	kernel = image && image->made_from ? find_in_sources(image, name) : NULL;
	if (!kernel)
		kernel = new_kernel(process, name);
	file_under(process, kernel, image);
	return kernel;
}

static struct gjt_kernel *kernel_of_module(struct gjt_process *process,
					   const struct gjt_object *module, const char *name)
{
	struct gjt_build *build = module ? module->build : NULL;
	struct gjt_kernel *kernel = gjt_kernel_named(process, build ? build->image : NULL, name);

	kernel->build = build;
	return kernel;
}

struct gjt_kernel *gjt_kernel_for_handle(struct gjt_process *process, struct gjt_object *object)
{
	object->kernel = new_kernel(process, gjt_handle(object->handle).text);
	object->kernel->is_nameless = true;
	return object->kernel;
}

void gjt_kernels_take_call(struct gjt_process *process, const struct gjt_open_call *call,
			   const struct gjt_event *exit)
{
	const struct gjt_object *subject = call->objects[0];
	const uint64_t handle = exit->values[1].number;
	struct gjt_kernel *kernel;

	if (!subject)
		return;
	switch (call->call) {
	case GJT_CALL_cuModuleGetFunction:
	case GJT_CALL_cuLibraryGetKernel:
		kernel = kernel_of_module(
			process, subject,
			call->inputs[GJT_FIELD_cuModuleGetFunction_entry_name].text);
		gjt_object_renew(process, GJT_KERNEL, handle)->kernel = kernel;
		break;
	case GJT_CALL_cuKernelGetFunction:
		kernel = subject->kernel;
		if (kernel)
			gjt_object_renew(process, GJT_KERNEL, handle)->kernel = kernel;
		break;
	case GJT_CALL_cuLibraryGetModule: {
		struct gjt_build *build = subject->build;

		gjt_object_renew(process, GJT_MODULE, handle)->build = build;
		break;
	}
	default:
		break;
	}
}

/* The fact follows the first launch of a handle that no lookup gave, so that launch moves over. */
static void name_kernel(struct gjt_process *process, struct gjt_object *object,
			const struct gjt_fact_kernel *fact)
{
	struct gjt_kernel *before = object->kernel;
	struct gjt_kernel *kernel = kernel_of_module(
		process, gjt_object_find(process, GJT_MODULE, fact->module), fact->name);

	object->kernel = kernel;
	if (!before || (!before->is_nameless && before != process->last_kernel) ||
	    !before->launches)
		return;
	const uint64_t moved = before->is_nameless ? before->launches : 1;
	const uint64_t moved_ns = before->launch_ns / before->launches * moved;

	kernel->launches += moved;
	kernel->launch_ns += moved_ns;
	kernel->block_threads = before->block_threads;
	kernel->dynamic_shared_bytes = before->dynamic_shared_bytes;
	before->launches -= moved;
	before->launch_ns -= moved_ns;
	if (process->last_kernel == before)
		process->last_kernel = kernel;
}

void gjt_kernels_take_fact(struct gjt_process *process, const struct gjt_fact_kernel *fact)
{
	struct gjt_object *object = gjt_object_use_slowly(process, GJT_KERNEL, fact->kernel);

	if (*fact->name && (!object->kernel || strcmp(object->kernel->name, fact->name) != 0))
		name_kernel(process, object, fact);
	struct gjt_kernel *kernel =
		object->kernel ? object->kernel : gjt_kernel_for_handle(process, object);

	if (fact->registers < 0)
		return;
	kernel->registers = fact->registers;
	kernel->local_bytes = fact->local_bytes;
	kernel->shared_bytes = fact->shared_bytes;
	kernel->max_dynamic_shared_bytes = fact->max_dynamic_shared_bytes;
	kernel->max_threads = fact->max_threads;
}

static void take_logged_kernel(const struct gjt_logged_kernel *logged, void *data)
{
	struct gjt_build *build = data;
	struct gjt_kernel *kernel = gjt_kernel_named(build->process, build->image, logged->name);

	kernel->compiled_from = build->image;
	kernel->spill_store_bytes = logged->spill_store_bytes;
	kernel->spill_load_bytes = logged->spill_load_bytes;
	if (logged->compile_ns >= 0 && build->is_in_window)
		kernel->compile_ns = MAX(kernel->compile_ns, 0) + logged->compile_ns;
	if (kernel->registers >= 0)
		return;
	kernel->registers = logged->registers;
	kernel->local_bytes = logged->stack_bytes;
	kernel->shared_bytes = logged->shared_bytes;
}

void gjt_kernels_read_log(struct gjt_build *build)
{
	if (build->image && build->info_log)
		gjt_each_logged_kernel(build->info_log->str, take_logged_kernel, build);
}
