/* A second interposer, of the usual kind. It hooks a driver call and a libc one, and says so. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
	CUresult (*next)(CUstream *, unsigned) = dlsym(RTLD_NEXT, "cuStreamCreate");

	printf(" interposed");
	return next(stream, flags);
}

/* If RTLD_NEXT were taken to be the shim's, this would find itself and never end. */
int fflush(FILE *file)
{
	int (*next)(FILE *) = dlsym(RTLD_NEXT, "fflush");

	return next(file);
}
