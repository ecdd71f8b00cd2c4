/* A map from a handle to a number or a pointer, for any thread. An all-zero registry is empty.
 * It locks, so it is for rare calls. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gjt_registry {
	void *tree;
};

/* 0 if the key is absent. */
uintptr_t gjt_registry_get(struct gjt_registry *registry, uintptr_t key);
/* A value of 0 removes the key. Returns false if memory ran out. */
bool gjt_registry_set(struct gjt_registry *registry, uintptr_t key, uintptr_t value);
