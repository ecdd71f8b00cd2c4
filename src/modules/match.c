/* Matches GPUJITTRACE_MATCH against kernel names, which in a fatbin are compressed and mangled. */
#include <fnmatch.h>
#include <pthread.h>

#include "src/common/text.h"
#include "src/common/unpack.h"
#include "src/modules/modules.h"

struct query {
	const struct gjt_image *image;
	const char *glob;
	bool found;
};

static bool demangled_name_matches(const char *glob, const char *name)
{
	GJT_AUTO_FREE char *plain = gjt_demangle(name, false);
	GJT_AUTO_FREE char *typed = gjt_demangle(name, true);

	return (plain && fnmatch(glob, plain, 0) == 0) || (typed && fnmatch(glob, typed, 0) == 0);
}

static bool name_matches(struct gjt_span span, void *data)
{
	const struct query *query = data;
	GJT_AUTO_FREE char *name = strndup(span.start, span.length);

	return name &&
	       (fnmatch(query->glob, name, 0) == 0 || demangled_name_matches(query->glob, name));
}

static void *search(void *data)
{
	struct query *query = data;

	query->found = gjt_image_each_packed_kernel(query->image, name_matches, query);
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
