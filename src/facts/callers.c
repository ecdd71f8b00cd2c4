#include "src/facts/callers.h"

#include <execinfo.h>
#include <inttypes.h>

#include "src/common/image.h"
#include "src/common/text.h"
#include "src/guest/loader.h"
#include "src/guest/registry.h"
#include "src/record/recorder.h"

/* A static CUDA runtime takes up several frames before the program's own. */
#define MOST_FRAMES 20
/* Unwinding costs more than creating an event, so after this many calls it is done this seldom. */
#define ALWAYS_UNWOUND 256U

struct stack {
	void *frames[MOST_FRAMES];
	int count;
};

static struct gjt_registry ids;
static atomic_uint last_id;
static GJT_THREAD_LOCAL unsigned creations;

/* backtrace would load the unwinder into a program that does not have it. */
static bool can_unwind(void)
{
	static atomic_bool has_unwinder;

	if (!has_unwinder)
		has_unwinder = gjt_has_object_named("libgcc_s.so.1");
	return has_unwinder;
}

static struct stack unwind(const void *return_address)
{
	struct stack stack;
	const int count = can_unwind() ? backtrace(stack.frames, MOST_FRAMES) : 0;
	int first = 0;

	while (first < count && stack.frames[first] != return_address)
		first++;
	if (first == count)
		return (struct stack){ { (void *)(uintptr_t)return_address }, 1 };
	stack.count = count - first;
	memmove(stack.frames, stack.frames + first, (size_t)stack.count * sizeof(void *));
	return stack;
}

static bool is_programs_own(const void *frame, struct gjt_object *object)
{
	return gjt_object_at(frame, object) &&
	       !gjt_starts_with(basename(object->path), "libcudart");
}

/* A line for each frame: the offset, the file's build id, and the file. */
static void record_frames(unsigned id, const struct stack *stack)
{
	GJT_AUTO_FREE char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	struct gjt_object object;

	if (!out)
		return;
	for (int i = 0; i < stack->count; i++) {
		if (!is_programs_own(stack->frames[i], &object))
			continue;
		fprintf(out, "%" PRIxPTR " ", (uintptr_t)stack->frames[i] - object.base);
		for (unsigned byte = 0; byte < object.build_id_bytes; byte++)
			fprintf(out, "%02x", object.build_id[byte]);
		fprintf(out, " %s\n", gjt_object_path(&object));
	}
	if (fclose(out) == 0)
		GJT_RECORD(caller, .id = id, .frames = text);
}

unsigned gjt_caller_id(const struct gjt_binding *binding, const void *return_address)
{
	if (!binding->recorded)
		return 0;
	if (!(gjt_call_types[binding->row->call].traits & GJT_TRAIT_BUILDS) &&
	    ++creations > ALWAYS_UNWOUND && creations % (ALWAYS_UNWOUND + 1) != 0)
		return 0;
	GJT_AS_GUEST;
	const struct stack stack = unwind(return_address);
	const uintptr_t key =
		gjt_hash(stack.frames, (size_t)stack.count * sizeof(void *)) + gjt_recorder_epoch();
	unsigned id = (unsigned)gjt_registry_get(&ids, key);

	if (!id) {
		id = ++last_id;
		record_frames(id, &stack);
		gjt_registry_set(&ids, key, id);
	}
	return id;
}

const char *gjt_caller_file(const void *return_address)
{
	const struct stack stack = unwind(return_address);
	struct gjt_object object;

	for (int i = 0; i < stack.count; i++)
		if (is_programs_own(stack.frames[i], &object))
			return gjt_object_path(&object);
	return "";
}
