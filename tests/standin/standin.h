/*
 * A stand-in for libcuda.so.1, for machines with no GPU. It runs no kernels, but it compiles and
 * links with the toolkit's ptxas and nvlink, and it has the real driver's surprises. `make
 * check-gpu` runs the same tests against the real driver, which keeps this one honest.
 *
 *   STANDIN_DEVICES=N   N GPUs
 *   STANDIN_PEERS=1     they have peer access
 *   STANDIN_VERSION=N   the driver's CUDA version, such as 12020
 *   STANDIN_TOOLKIT=DIR where ptxas and nvlink are
 *   STANDIN_NO_COMPILER=1 as if the PTX compiler were not installed
 *   WITNESS_OPTIONS=F   appends the JIT options of each call to that file
 */
#pragma once

/* This declares every variant under its own name. */
#define __CUDA_API_VERSION_INTERNAL
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "src/common/image.h"

#define STANDIN_ARCH 90U
#define STANDIN_EXPORT __attribute__((visibility("default")))
#define STANDIN_REQUIRE(status)                    \
	do {                                       \
		const CUresult problem = (status); \
		if (problem != CUDA_SUCCESS)       \
			return problem;            \
	} while (0)

struct CUctx_st {
	int device;
	CUresult sticky_error;
};

struct CUfunc_st {
	bool is_kernel; /* a CUkernel, and `function` is its CUfunction */
	struct CUfunc_st *function, *next;
	struct CUmod_st *module;
	char *name;
	int registers, local_bytes;
};

struct CUmod_st {
	CUresult late_error;
	struct CUfunc_st *functions;
};

int standin_version(void);
CUresult standin_check_init(void);
/* Also fails once a kernel has faulted. */
CUresult standin_check_context(void);
CUcontext standin_context(void);
/* Passes a message to the log's listener, and returns `result`. */
CUresult standin_explain(CUresult result, const char *message);
/* As the driver's own exit handler does. */
STANDIN_EXPORT void standin_shut_down(void);
/* The stand-in CUPTI sets this. It hears of new streams, and with a name, of each "spin". */
extern STANDIN_EXPORT void (*standin_observer)(CUcontext context, CUstream stream,
					       const char *kernel, uint64_t ns);
