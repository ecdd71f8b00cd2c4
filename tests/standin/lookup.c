/* cuGetProcAddress, which hands out the addresses of exported symbols. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/standin/standin.h"

#define FUTURE_VERSION 14000

/* A variant from a later driver, which no table has. */
STANDIN_EXPORT CUresult cuStreamQuery_v9(CUstream stream, unsigned flags);
CUresult cuStreamQuery_v9(CUstream stream, unsigned flags)
{
	return flags ? CUDA_ERROR_INVALID_VALUE : cuStreamQuery(stream);
}

static void *own_symbol(const char *name, const char *variant, const char *stream_suffix)
{
	static void *self;
	char symbol[128];

	if (!self)
		self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
	snprintf(symbol, sizeof symbol, "%s%s%s", name, variant, stream_suffix);
	void *found = dlsym(self, symbol);

	dlerror();
	return found;
}

static void *find(const char *name, int version, bool per_thread)
{
	static const char *const variants[] = { "_v9", "_v2", "" };
	static const char *const stream_suffixes[] = { "_ptsz", "_ptds", "" };
	const int second_version = strcmp(name, "cuGetProcAddress") == 0 ? 12000 : 3020;
	void *found = NULL;

	for (size_t i = (size_t)(version < FUTURE_VERSION) + (version < second_version);
	     !found && i < GJT_COUNT_OF(variants); i++)
		for (size_t j = per_thread ? 0 : 2; !found && j < GJT_COUNT_OF(stream_suffixes);
		     j++)
			found = own_symbol(name, variants[i], stream_suffixes[j]);
	return found;
}

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
			     CUdriverProcAddressQueryResult *status)
{
	if (!name || !address || version > standin_version())
		return CUDA_ERROR_INVALID_VALUE;
	*address = find(name, version, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
	if (status)
		*status = *address ? CU_GET_PROC_ADDRESS_SUCCESS
				   : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
	return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags)
{
	STANDIN_REQUIRE(cuGetProcAddress_v2(name, address, version, flags, NULL));
	return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* NVRTC and nvJitLink ask for the driver's private tables, and do without its cache if refused. */
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
	(void)id;
	*table = NULL;
	return CUDA_ERROR_NOT_SUPPORTED;
}
