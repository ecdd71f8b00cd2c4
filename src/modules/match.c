/* Matches GPUJITTRACE_MATCH against kernel names, which in a fatbin are compressed and mangled. */
#include <pthread.h>

#include "src/common/unpack.h"
#include "src/modules/modules.h"

struct query {
	const struct gjt_image *image;
	const char *glob;
	bool found;
};

static void *search(void *data)
{
	struct query *query = data;

	query->found = gjt_image_has_kernel(query->image, query->glob);
	return NULL;
}

/* Demangling a long name needs more stack than the program's thread may have. */
static bool has_kernel(const struct gjt_image *image, const char *glob)
{
	struct query query = { image, glob, false };
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, GJT_DEMANGLE_STACK_BYTES);
	if (pthread_create(&thread, &attributes, search, &query) == 0)
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	return query.found;
}

const struct gjt_match_module gpujittrace_match = { has_kernel };
