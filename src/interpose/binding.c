#include "src/interpose/binding.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <sched.h>
#include <stdlib.h>

#include "src/guest/config.h"
#include "src/guest/guest.h"
#include "src/guest/lifetime.h"
#include "src/guest/loader.h"
#include "src/record/recorder.h"

static atomic_bool driver_was_bound;

static int compare_symbol(const void *name, const void *symbol)
{
	return strcmp(name, ((const struct gjt_symbol *)symbol)->name);
}

const struct gjt_symbol *gjt_symbol_named(const char *name)
{
	return bsearch(name, gjt_symbols, gjt_symbol_count, sizeof *gjt_symbols, compare_symbol);
}

static void *library_holding(const void *address)
{
	struct gjt_object object;

	return gjt_object_at(address, &object) ? gjt_loaded_library(object.path) : NULL;
}

/* A binding lasts as long as the process, so its library must too. */
static void keep_loaded(const void *address)
{
	static _Atomic uintptr_t last_base;
	struct gjt_object object;

	if (gjt_object_at(address, &object) && object.base != last_base &&
	    gjt_loaded_library(object.path))
		last_base = object.base;
}

/* Takes no lock: the caller may be a constructor, which holds the loader's. */
static bool claim(struct gjt_binding *binding, const struct gjt_symbol *symbol, void *real)
{
	const struct gjt_row *row = symbol->row;
	const bool active = !gjt_is_second_copy();
	const bool recorded = active && row->call != GJT_CALL_COUNT &&
			      gjt_records_family(gjt_call_types[row->call].family);
	void *owner = NULL;

	if (!atomic_compare_exchange_strong(&binding->claimed, &owner, real)) {
		while (owner == real && !gjt_is_bound(binding))
			sched_yield();
		return owner == real && binding->per_thread == symbol->per_thread;
	}
	binding->row = row;
	binding->per_thread = symbol->per_thread;
	binding->recorded = recorded;
	binding->intercepted = recorded || (active && row->has_hooks);
	atomic_store_explicit(&binding->real, real, memory_order_release);
	if (row->library == GJT_LIBRARY_DRIVER)
		driver_was_bound = true;
	keep_loaded(real);
	return true;
}

void *gjt_wrap(const struct gjt_symbol *symbol, void *real)
{
	GJT_AS_GUEST;
	const struct gjt_row *row = symbol->row;

	for (size_t i = 0; i < row->instance_count; i++)
		if (real == row->instances[i])
			return real;
	for (size_t i = 0; i < row->instance_count; i++)
		if (claim(&row->bindings[i], symbol, real))
			return row->bindings[i].intercepted ? row->instances[i] : real;
	gjt_notice("untraced", "%s has more copies in this process than can be traced",
		   symbol->name);
	return real;
}

const char *gjt_landmark(enum gjt_library library)
{
	static const char *const landmarks[] = {
		[GJT_LIBRARY_DRIVER] = "cuGetErrorName",
		[GJT_LIBRARY_NVRTC] = "nvrtcVersion",
		[GJT_LIBRARY_NVJITLINK] = "__nvJitLinkAPI",
		[GJT_LIBRARY_CUPTI] = "cuptiGetVersion",
	};

	return landmarks[library];
}

static void *find_behind_export(const struct gjt_symbol *symbol, const char *soname)
{
	void *library = gjt_loaded_library(soname);
	/* A plugin's libraries are not in the global scope, which is all that RTLD_NEXT sees. */
	void *own = library ? gjt_find_symbol(library, symbol->name) : NULL;
	void *next = gjt_find_symbol(RTLD_NEXT, symbol->name);

	if (!next || !own || symbol->row->library == GJT_LIBRARY_DRIVER)
		return next ? next : own;
	/* The next one is an interposer, or else a compiler library of any version. */
	void *holder = library_holding(next);
	const char *probe = gjt_landmark(symbol->row->library);

	return holder && library_holding(gjt_find_symbol(holder, probe)) == holder ? own : next;
}

bool gjt_bind_export(struct gjt_binding *binding, const struct gjt_symbol *symbol,
		     const char *soname)
{
	GJT_AS_GUEST;
	void *real = find_behind_export(symbol, soname);

	if (real)
		claim(binding, symbol, real);
	return gjt_is_bound(binding);
}

int gjt_absent_result(enum gjt_library library)
{
	if (library == GJT_LIBRARY_NVRTC)
		return NVRTC_ERROR_INTERNAL_ERROR;
	return library == GJT_LIBRARY_NVJITLINK ? NVJITLINK_ERROR_INTERNAL : CUDA_ERROR_NOT_FOUND;
}

void *gjt_sibling(const struct gjt_binding *binding, const char *name)
{
	void *library = library_holding(binding->real);

	return library ? gjt_find_symbol(library, name) : NULL;
}

bool gjt_driver_was_bound(void)
{
	return driver_was_bound;
}
