#include "src/common/cache.h"

#include <errno.h>
#include <unistd.h>

#include "src/common/text.h"

#define DEFAULT_BYTES (INT64_C(1) << 30)

/* The driver makes the folder when it first needs it, so the nearest one that exists decides. */
static bool can_write_in(const char *folder)
{
	GJT_AUTO_FREE char *path = gjt_format("%s/.", folder);

	while (path && access(path, F_OK) != 0) {
		char *slash = errno == ENOENT ? memrchr(path, '/', strlen(path) - 2) : NULL;

		if (!slash)
			return errno == ENOENT && access(".", W_OK | X_OK) == 0;
		slash[1] = '.';
		slash[2] = '\0';
	}
	return path && access(path, W_OK | X_OK) == 0;
}

/* The driver reads only the leading digits, so to it "4G" is four bytes. */
static int64_t number_in(const char *variable, int64_t otherwise)
{
	const char *text = getenv(variable);

	return text && *text ? strtoll(text, NULL, 10) : otherwise;
}

struct gjt_cache gjt_cache_settings(void)
{
	const char *path = getenv("CUDA_CACHE_PATH");
	const char *home = getenv("HOME");
	const int64_t limit = number_in("CUDA_CACHE_MAXSIZE", DEFAULT_BYTES);
	struct gjt_cache cache = {
		.folder = path && *path ? strdup(path)
					: gjt_format("%s/.nv/ComputeCache", home ? home : ""),
		.limit_bytes = (uint64_t)(limit >= 0 && limit < GJT_LARGEST_CACHE_BYTES
						  ? limit
						  : GJT_LARGEST_CACHE_BYTES),
		.is_disabled = number_in("CUDA_CACHE_DISABLE", 0) != 0,
	};

	cache.is_writable = cache.folder && can_write_in(cache.folder);
	return cache;
}
