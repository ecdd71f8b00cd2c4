/* All that it takes to build something again without the program. */
#pragma once

#include "src/common/plan.h"
#include "tools/model/inventory.h"

enum gjt_method { GJT_BY_MODULE, GJT_BY_LIBRARY, GJT_BY_LINK, GJT_BY_NVRTC, GJT_BY_NVJITLINK };

struct gjt_ingredient {
	uint64_t id;
	struct gjt_image
		image; /* no bytes if they are not at hand; text has a terminator after it */
	const char *name;
	const char *code;             /* "sm_80 compute_90" */
	unsigned type;                /* as a link's input */
	const struct gjt_build *step; /* the call that took it, or NULL */
};

struct gjt_recipe {
	enum gjt_method method;
	const char *label, *origin;
	GArray *inputs; /* of struct gjt_ingredient: at least one, and for NVRTC the source and its
			   headers */
	const struct gjt_build
		*build;         /* the call whose options count, or NULL if there is no trace */
	const char *problem;    /* why some input is not at hand, or NULL */
	bool is_lost;           /* that input was saved, and is missing or changed */
	bool is_linked_at_load; /* it stands for the relocatable fatbins beside it */
	unsigned copies;        /* how many equal ones it stands for */
	bool has_failed;        /* in the trace */
};

/* Recipes, each once, and the memory that they point to. */
struct gjt_cookbook {
	GPtrArray *recipes;
	GHashTable *by_key;
	GHashTable *contents; /* by image id */
	GPtrArray *mappings;
	GStringChunk *strings;
};

#define GJT_AUTO_COOKBOOK __attribute__((cleanup(gjt_cookbook_clear)))

struct gjt_cookbook gjt_cookbook_new(void);
void gjt_cookbook_clear(struct gjt_cookbook *book);
/* Takes over the recipe. One that equals an earlier one is only counted. */
void gjt_cookbook_add(struct gjt_cookbook *book, struct gjt_recipe recipe);

/* A recipe for each load, link and compile of the run. The run must outlast the book. */
void gjt_cookbook_add_run(struct gjt_cookbook *book, const struct gjt_inventory *inventory,
			  const struct gjt_run *run);
/* The same for the driver alone, with each input of a link apart, as its cache has them. */
void gjt_cookbook_add_compiles(struct gjt_cookbook *book, const struct gjt_inventory *inventory,
			       const struct gjt_run *run);

/* What the driver can do with the recipe's first input on that GPU. */
enum gjt_usable gjt_recipe_usable(const struct gjt_recipe *recipe, unsigned gpu);

/* The bytes of text that it has to compile, as a measure of how long that will take. */
uint64_t gjt_recipe_work(const struct gjt_recipe *recipe);

static inline const struct gjt_ingredient *gjt_recipe_input(const struct gjt_recipe *recipe,
							    guint index)
{
	return &g_array_index(recipe->inputs, struct gjt_ingredient, index);
}

static inline struct gjt_recipe gjt_recipe_new(enum gjt_method method, const char *label,
					       const char *origin)
{
	return (struct gjt_recipe){ .method = method,
				    .label = label,
				    .origin = origin,
				    .inputs = g_array_new(FALSE, FALSE,
							  sizeof(struct gjt_ingredient)) };
}
