/* Decides what the dlsym hook does. It answers names from the table, and one for the compiler
 * libraries. */
#include <dlfcn.h>
#include <link.h>

#include "src/common/text.h"
#include "src/guest/guest.h"
#include "src/guest/lifetime.h"
#include "src/guest/loader.h"
#include "src/interpose/binding.h"
#include "src/jit/cache-evidence.h"

#define MOST_OBJECTS_AFTER 4096

/* Returned in two registers; see dlsym.S. */
struct gjt_route {
	void *answer;
	gjt_dlsym_fn *jump;
};

struct later_objects {
	const char *caller;
	bool passed_caller;
	char **paths;
	size_t count;
};

struct gjt_route gjt_route_lookup(void *handle, const char *name, const void *return_address);

static bool lies_in(const void *address, const char *path)
{
	struct gjt_object object;

	return address && gjt_object_at(address, &object) && strcmp(object.path, path) == 0;
}

/* A symbol in the dependencies of `path`, without keeping that object loaded. */
static void *find_from(const char *path, const char *name)
{
	void *handle = gjt_loaded_library(path);
	void *found = handle ? gjt_find_symbol(handle, name) : NULL;

	if (handle)
		dlclose(handle);
	return found;
}

/* What RTLD_DEFAULT means to `caller`: the global scope, then a plugin's own libraries. */
static void *find_default(const char *caller, const char *name)
{
	void *found = gjt_find_symbol(RTLD_DEFAULT, name);

	return found ? found : find_from(caller, name);
}

static int collect_later(struct dl_phdr_info *info, size_t size, void *data)
{
	struct later_objects *later = data;

	(void)size;
	if (later->passed_caller && (later->paths[later->count] = strdup(info->dlpi_name)))
		later->count++;
	later->passed_caller |= strcmp(info->dlpi_name, later->caller) == 0;
	return later->count == MOST_OBJECTS_AFTER;
}

/* What RTLD_NEXT means to `caller`, if that is surely the real library. Another interposer is left
 * to the C library: its own lookup comes here in turn. */
static void *find_next(const char *caller, const struct gjt_symbol *symbol)
{
	const char *marker = gjt_landmark(symbol->row->library);
	struct later_objects later = { caller, false, calloc(MOST_OBJECTS_AFTER, sizeof(char *)),
				       0 };
	void *found = NULL;
	bool is_real = false;

	if (!later.paths)
		return NULL;
	dl_iterate_phdr(collect_later, &later);
	for (size_t i = 0; i < later.count; i++) {
		void *candidate = found ? NULL : find_from(later.paths[i], symbol->name);

		if (lies_in(candidate, later.paths[i])) {
			found = candidate;
			is_real = lies_in(find_default(caller, marker), later.paths[i]);
		}
		free(later.paths[i]);
	}
	free(later.paths);
	if (found)
		return is_real ? found : NULL;
	/* A plugin's own libraries come after it, however early they were loaded. */
	found = gjt_find_symbol(RTLD_DEFAULT, marker) ? NULL : find_from(caller, symbol->name);
	return lies_in(found, caller) ? NULL : found;
}

/* What NVIDIA's tools and the driver ask of the driver is not the program's doing. */
static bool is_toolkit_internal(const char *path)
{
	const char *name = basename(path);

	return gjt_starts_with(name, "libcupti.so") || gjt_starts_with(name, "libcuda.so");
}

static void *find_traced(void *handle, const struct gjt_symbol *symbol, const void *return_address)
{
	GJT_AS_GUEST;
	struct gjt_object caller = { .path = "" };
	void *real;

	gjt_object_at(return_address, &caller);
	if (gjt_is_second_copy() || is_toolkit_internal(caller.path))
		return NULL;
	if (handle == RTLD_NEXT)
		real = find_next(caller.path, symbol);
	else if (handle == RTLD_DEFAULT && !gjt_find_symbol(RTLD_DEFAULT, symbol->name))
		real = find_from(caller.path, symbol->name);
	else
		real = gjt_next_dlsym()(handle, symbol->name);
	return real ? gjt_wrap(symbol, real) : NULL;
}

GJT_BEFORE_SANITIZERS static bool may_be_traced(const char *name)
{
	if (name && name[0] == '_' && name[1] == '_')
		return name[2] == 'n' && name[3] == 'v';
	return name && ((name[0] == 'c' && name[1] == 'u') || (name[0] == 'n' && name[1] == 'v'));
}

GJT_BEFORE_SANITIZERS struct gjt_route gjt_route_lookup(void *handle, const char *name,
							const void *return_address)
{
	const struct gjt_symbol *symbol = may_be_traced(name) ? gjt_symbol_named(name) : NULL;
	void *answer = symbol ? find_traced(handle, symbol, return_address) : NULL;

	if (!symbol && may_be_traced(name))
		answer = gjt_watch_for_cache(handle, name, return_address);
	/* A failure is left to the real dlsym, so that dlerror has its own words. */
	return (struct gjt_route){ answer, answer ? NULL : gjt_next_dlsym() };
}
