/* Reaches the driver by the route that its argument names, and makes the same few calls by each. It
 * prints their results, so that a run under the shim can be held against one without. */
#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tests/programs/calls.h"

typedef CUresult get_v1_fn(const char *name, void **address, int version, cuuint64_t flags);
typedef CUresult get_v2_fn(const char *name, void **address, int version, cuuint64_t flags,
			   void *status);

static void *library;
static get_v1_fn *get_v1;
static get_v2_fn *get_v2;
static cuuint64_t stream_flags;

static void *by_dlsym(const char *symbol, const char *name)
{
	(void)name;
	return dlsym(library, symbol);
}

static void *by_proc_address(const char *symbol, const char *name)
{
	void *address = NULL;

	(void)symbol;
	if (get_v2)
		get_v2(name, &address, 12000, stream_flags, NULL);
	else
		get_v1(name, &address, 11030, stream_flags);
	return address;
}

static int run_plugin(const char *path, const char *function, int mode)
{
	void *plugin = mode ? dlopen(path, RTLD_NOW | mode) : dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
	void (*run)(void) = plugin ? dlsym(plugin, function) : NULL;

	if (!run)
		return puts(dlerror()), 1;
	run();
	return 0;
}

static void report_lookup(void *handle, const char *name)
{
	errno = EDOM;
	const void *found = dlsym(handle, name);
	const int error_number = errno;
	const char *error = dlerror();

	printf("%s: %s, errno %s, dlerror %s\n", name, found ? "found" : "absent",
	       found && error_number != EDOM ? "changed" : "kept", error ? error : "clear");
}

static void report_lookups(void *handle)
{
	static const char *const names[] = { "cuInit",
					     "cuStreamQuery_ptsz",
					     "cuStreamEndCaptureToCig",
					     "cuCtxGetDevice",
					     "cudnnCreate",
					     "curl_easy_init",
					     "nvrtcCompileProgram",
					     "puts",
					     "cu",
					     "" };

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		report_lookup(handle, names[i]);
}

static int look_around(void)
{
	report_lookups(RTLD_DEFAULT);
	report_lookups(RTLD_NEXT);
	library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
	report_lookups(library);
	report_lookups(RTLD_DEFAULT);
	report_lookups(RTLD_NEXT);
	dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
	report_lookups(RTLD_DEFAULT);
	report_lookups(RTLD_NEXT);
	return 0;
}

static int use_proc_address(const char *route)
{
	stream_flags = strcmp(route, "per-thread") == 0
			       ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
			       : 0;
	get_v1 = dlsym(library, "cuGetProcAddress");
	if (strcmp(route, "proc-address-v1") != 0)
		get_v2 = dlsym(library, "cuGetProcAddress_v2");
	/* The CUDA runtime does this. */
	if (strcmp(route, "proc-address-itself") == 0)
		get_v2 = by_proc_address(NULL, "cuGetProcAddress");
	make_calls(by_proc_address);
	return 0;
}

int main(int count, char **arguments)
{
	const char *route = count > 1 ? arguments[1] : "";

	if (strcmp(route, "lookups") == 0)
		return look_around();
	if (count > 3)
		return run_plugin(
			arguments[2], arguments[3],
			strcmp(route, "dlmopen") == 0
				? 0
				: RTLD_NOW | (strcmp(route, "deepbind") == 0 ? RTLD_DEEPBIND : 0));
	for (int round = 0; round < (strcmp(route, "reload") == 0 ? 20 : 1); round++) {
		if (library)
			dlclose(library);
		library = dlopen(
			"libcuda.so.1",
			RTLD_NOW | (strcmp(route, "default") == 0 || strcmp(route, "next") == 0
					    ? RTLD_GLOBAL
					    : 0));
		if (strstr(route, "proc-address") || strcmp(route, "per-thread") == 0)
			return use_proc_address(route);
		if (strcmp(route, "default") == 0 || strcmp(route, "next") == 0)
			library = route[0] == 'd' ? RTLD_DEFAULT : RTLD_NEXT;
		make_calls(by_dlsym);
	}
	return 0;
}
