#include "src/facts/cache.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>

#include "src/common/cache.h"
#include "src/guest/lifetime.h"
#include "src/record/recorder.h"

/* A large cache on a slow disk must not hold up the program's exit. */
#define MOST_WALK_NS UINT64_C(100000000)
/* File times are coarse, and may come from another machine's clock. */
#define CLOCK_SLACK_SECONDS 2

static _Atomic uint64_t compiles;
static struct gjt_fact_cache_use use;
static int64_t started_seconds;
static uint64_t deadline;

void gjt_record_cache(void)
{
	const struct gjt_cache cache = gjt_cache_settings();

	if (cache.folder)
		GJT_RECORD(cache, .folder = cache.folder, .limit_bytes = cache.limit_bytes,
			   .disabled = cache.is_disabled, .writable = cache.is_writable);
	free(cache.folder);
}

void gjt_count_compile(void)
{
	compiles++;
}

/* The entries lie in subfolders. At the top there is only the index. */
static int count_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)path;
	if (type == FTW_F && place->level > 1) {
		use.bytes += (uint64_t)status->st_size;
		use.new_files += status->st_mtime >= started_seconds - CLOCK_SLACK_SECONDS;
	}
	return gjt_monotonic_ns() > deadline;
}

void gjt_record_cache_use(void)
{
	if (!compiles)
		return;
	const struct gjt_cache cache = gjt_cache_settings();

	use = (struct gjt_fact_cache_use){ .compiles = compiles };
	started_seconds = ((int64_t)gjt_lifetime_start() + gjt_epoch_offset_ns()) / 1000000000;
	deadline = gjt_monotonic_ns() + MOST_WALK_NS;
	const int status = cache.folder ? nftw(cache.folder, count_file, 4, 0) : 1;

	if (status == 0 || (status < 0 && errno == ENOENT))
		gjt_record_slowly(GJT_EVENT_cache_use, (const void *)&use);
	free(cache.folder);
}
