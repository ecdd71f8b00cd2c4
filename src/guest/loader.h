/* The shim's own use of the dynamic loader. None of it leaves an error for dlerror to find. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void *gjt_dlsym_fn(void *handle, const char *name);

/* The dlsym that the program would have without us. Inside the shim, that name is our hook. */
gjt_dlsym_fn *gjt_next_dlsym(void);
/* The C library's own, past any other hook. NULL if there is no such symbol. */
void *gjt_find_symbol(void *handle, const char *name);
/* A handle that is never closed, or NULL if that library is not loaded. */
void *gjt_loaded_library(const char *name);

struct gjt_object {
	const char *path; /* "" for the program; valid while the object is loaded */
	uintptr_t base;
	const unsigned char *build_id;
	unsigned build_id_bytes;
};

/* The program or library that holds `address`. Unlike dladdr, this searches no symbols. */
bool gjt_object_at(const void *address, struct gjt_object *object);
/* As `path`, but it names the program too. */
const char *gjt_object_path(const struct gjt_object *object);
/* Whether the file name of a loaded library starts so. */
bool gjt_has_object_named(const char *prefix);
bool gjt_is_in_shim(const void *address);

/* Loads one of our modules from beside the shim, and returns its one symbol. On failure, it says
 * so if `complain` is set and returns NULL. */
const void *gjt_load_module(const char *name, const char *symbol, bool complain);
