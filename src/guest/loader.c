#include "src/guest/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "src/common/text.h"
#include "src/guest/guest.h"
#include "src/guest/old-glibc.h"

struct search {
	uintptr_t address;
	struct gjt_object *object;
};

static char *program_path;

GJT_BEFORE_SANITIZERS static gjt_dlsym_fn *libc_dlsym(void)
{
	static gjt_dlsym_fn *_Atomic found;

	if (!found)
		found = (gjt_dlsym_fn *)dlvsym(RTLD_NEXT, "dlsym", GJT_GLIBC_BASE);
	return found;
}

GJT_BEFORE_SANITIZERS gjt_dlsym_fn *gjt_next_dlsym(void)
{
	static gjt_dlsym_fn *_Atomic found;

	/* dlvsym skips a later hook, which has no version. dlsym does not. */
	if (!found)
		found = (gjt_dlsym_fn *)libc_dlsym()(RTLD_NEXT, "dlsym");
	return found;
}

static void *without_error(void *result)
{
	if (!result)
		dlerror();
	return result;
}

void *gjt_find_symbol(void *handle, const char *name)
{
	return without_error(libc_dlsym()(handle, name));
}

void *gjt_loaded_library(const char *name)
{
	return without_error(dlopen(*name ? name : NULL, RTLD_LAZY | RTLD_NOLOAD));
}

static size_t aligned(size_t size, size_t alignment)
{
	return (size + alignment - 1) & ~(alignment - 1);
}

static void find_build_id(const ElfW(Phdr) * segment, struct gjt_object *object)
{
	const unsigned char *notes = (const unsigned char *)(object->base + segment->p_vaddr);
	const size_t alignment = segment->p_align == 8 ? 8 : 4;

	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);
		const size_t content = aligned(at + sizeof *note + note->n_namesz, alignment);

		at = aligned(content + note->n_descsz, alignment);
		if (note->n_type == NT_GNU_BUILD_ID && at <= segment->p_memsz) {
			object->build_id = notes + content;
			object->build_id_bytes = note->n_descsz;
		}
	}
}

static int check_object(struct dl_phdr_info *info, size_t size, void *data)
{
	const struct search *search = data;
	const ElfW(Phdr) *const end = info->dlpi_phdr + info->dlpi_phnum;
	const ElfW(Phdr) *segment = info->dlpi_phdr;

	(void)size;
	while (segment < end &&
	       (segment->p_type != PT_LOAD ||
		search->address - info->dlpi_addr - segment->p_vaddr >= segment->p_memsz))
		segment++;
	if (segment == end)
		return 0;
	*search->object = (struct gjt_object){ .path = info->dlpi_name, .base = info->dlpi_addr };
	for (segment = info->dlpi_phdr; segment < end; segment++)
		if (segment->p_type == PT_NOTE)
			find_build_id(segment, search->object);
	return 1;
}

bool gjt_object_at(const void *address, struct gjt_object *object)
{
	return dl_iterate_phdr(check_object, &(struct search){ (uintptr_t)address, object });
}

static int check_name(struct dl_phdr_info *info, size_t size, void *prefix)
{
	(void)size;
	return gjt_starts_with(basename(info->dlpi_name), *(const char **)prefix);
}

bool gjt_has_object_named(const char *prefix)
{
	return dl_iterate_phdr(check_name, &prefix);
}

static void find_program_path(void)
{
	program_path = realpath("/proc/self/exe", NULL);
}

const char *gjt_object_path(const struct gjt_object *object)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (*object->path)
		return object->path;
	pthread_once(&once, find_program_path);
	return program_path ? program_path : "";
}

bool gjt_is_in_shim(const void *address)
{
	struct gjt_object object;
	struct gjt_object shim;

	return gjt_object_at(address, &object) && gjt_object_at(&program_path, &shim) &&
	       object.base == shim.base;
}

static char *shim_folder(void)
{
	struct gjt_object shim;
	char *path = gjt_object_at(&program_path, &shim) ? realpath(shim.path, NULL) : NULL;

	if (path)
		*strrchr(path, '/') = '\0';
	return path;
}

const void *gjt_load_module(const char *name, const char *symbol, bool complain)
{
	GJT_AS_GUEST;
	GJT_AUTO_FREE char *folder = shim_folder();
	GJT_AUTO_FREE char *path = folder ? gjt_format("%s/gpujittrace/%s.so", folder, name) : NULL;
	void *module = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE) : NULL;

	if (module)
		return gjt_find_symbol(module, symbol);
	const char *reason = dlerror();

	if (complain)
		gjt_say("cannot load the %s module: %s", name,
			reason ? reason : "the shim has moved");
	return NULL;
}
