/* Links the driver in the ordinary way. It is built as a program, and as a plugin. */
#include <dlfcn.h>
#include <string.h>

#include "tests/programs/calls.h"

void call_directly(void);
void call_by_default(void);
void call_by_next(void);

static void *by_linker(const char *symbol, const char *name)
{
	const struct {
		const char *name;
		void *address;
	} functions[] = {
		{ "cuInit", cuInit },
		{ "cuDevicePrimaryCtxRetain", cuDevicePrimaryCtxRetain },
		{ "cuCtxSetCurrent", cuCtxSetCurrent },
		{ "cuStreamCreate", cuStreamCreate },
		{ "cuStreamSynchronize", cuStreamSynchronize },
		{ "cuStreamDestroy", cuStreamDestroy_v2 },
	};
	size_t i = 0;

	(void)symbol;
	while (i + 1 < sizeof functions / sizeof *functions && strcmp(functions[i].name, name) != 0)
		i++;
	return functions[i].address;
}

static void *handle;

static void *by_dlsym(const char *symbol, const char *name)
{
	/* Volatile, since after a tail call the lookup would no longer be this file's. */
	void *volatile found = dlsym(handle, symbol);

	(void)name;
	return found;
}

void call_directly(void)
{
	make_calls(by_linker);
}

void call_by_default(void)
{
	handle = RTLD_DEFAULT;
	make_calls(by_dlsym);
}

void call_by_next(void)
{
	handle = RTLD_NEXT;
	make_calls(by_dlsym);
}

int main(void)
{
	call_directly();
	return 0;
}
