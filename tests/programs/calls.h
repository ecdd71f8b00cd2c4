/* The calls that every route makes. */
#pragma once

#include <cuda.h>
#include <stdio.h>

/* Gets the name of a symbol, and the name that cuGetProcAddress has for it. */
typedef void *find_fn(const char *symbol, const char *name);

static inline void make_calls(find_fn *find)
{
	CUcontext context = NULL;
	CUstream stream = NULL;

#define FOUND(symbol, name) ((__typeof__(&(symbol)))find(#symbol, name))
	printf("%d", FOUND(cuInit, "cuInit")(0));
	printf(" %d", FOUND(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain")(&context, 0));
	printf(" %d", FOUND(cuCtxSetCurrent, "cuCtxSetCurrent")(context));
	printf(" %d", FOUND(cuStreamCreate, "cuStreamCreate")(&stream, CU_STREAM_NON_BLOCKING));
	printf(" %d", FOUND(cuStreamSynchronize, "cuStreamSynchronize")(NULL));
	printf(" %d\n", FOUND(cuStreamDestroy_v2, "cuStreamDestroy")(stream));
#undef FOUND
	fflush(stdout);
}
