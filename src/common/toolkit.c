#include "src/common/toolkit.h"

#include <dlfcn.h>

#include "src/common/text.h"
#include "tracepoints/vocabulary.h"

void *gjt_open_toolkit_library(const char *stem, int major)
{
	const char *named = getenv("CUDA_HOME");
	const char *home = named && *named ? named : "/usr/local/cuda";
	const char *const places[][2] = {
		{ "", "" }, { home, "/lib64/" }, { home, "/lib/" }, { home, "/extras/CUPTI/lib64/" }
	};
	void *library = NULL;

	for (size_t i = 0; !library && i < GJT_COUNT_OF(places); i++) {
		GJT_AUTO_FREE char *path =
			gjt_format("%s%s%s.so.%d", places[i][0], places[i][1], stem, major);

		library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
	}
	dlerror();
	return library;
}
