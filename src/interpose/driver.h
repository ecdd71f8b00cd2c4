/* The driver's functions that the shim calls for itself. None of them initializes CUDA, and none of
 * these calls is traced. */
#pragma once

#include "src/interpose/binding.h"

/* A function that this driver lacks returns CUDA_ERROR_NOT_FOUND. */
struct gjt_driver {
	int (*get_version)(int *version);
	int (*current_context)(void **context);
	int (*context_device)(int *device);
	int (*device_count)(int *count);
	int (*device_get)(int *device, int ordinal);
	int (*device_name)(char *name, int size, int device);
	int (*device_memory)(size_t *bytes, int device);
	int (*device_attribute)(int *value, int attribute, int device);
	int (*function_name)(const char **name, void *function);
	int (*function_module)(void **module, void *function);
	int (*function_attribute)(int *value, int attribute, void *function);
	int (*kernel_name)(const char **name, void *kernel);
	int (*kernel_library)(void **library, void *kernel);
	int (*kernel_attribute)(int *value, int attribute, void *kernel, int device);
	int (*function_count)(unsigned *count, void *module);
	int (*list_functions)(void **functions, unsigned count, void *module);
	int (*kernel_count)(unsigned *count, void *library);
	int (*list_kernels)(void **kernels, unsigned count, void *library);
	int (*listen_to_log)(void (*listener)(void *data, int level, char *message, size_t length),
			     void *data, void **handle);
	int (*load_module)(void **module, const void *image, unsigned count, void *keys,
			   void *values);
	int (*load_library)(void **library, const void *image, void *keys, void *values,
			    unsigned count, void *library_keys, void *library_values,
			    unsigned library_count);
};

const struct gjt_driver *gjt_driver(void);
/* A symbol of the driver proper, even if `binding` leads to a second interposer. */
void *gjt_driver_symbol(const struct gjt_binding *binding, const char *name);
/* 13000 for CUDA 13.0, or 0. */
int gjt_driver_version(void);
