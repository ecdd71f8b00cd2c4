/* The JIT options of one driver call: the program's own with the overrides merged in. The program's
 * arrays are only read here. */
#pragma once

#include "src/common/options.h"

#define GJT_MOST_PROGRAM_OPTIONS 64U
#define GJT_MOST_OPTIONS (GJT_MOST_PROGRAM_OPTIONS + GJT_OPTION_COUNT + 8U)

struct gjt_option_list {
	unsigned count;
	unsigned *keys;
	void **values;
};

struct gjt_choice {
	int64_t requested; /* by the program */
	int64_t effective;
	const char *reason; /* why an override or the program's value was left out, or NULL */
};

struct gjt_overrides {
	const int64_t *values; /* of each option, or GJT_UNSET */
	const char *withheld;  /* why none that changes code applies to this image, or NULL */
	int driver_version;
};

enum gjt_scope {
	GJT_SCOPE_LOAD,
	GJT_SCOPE_LINK,
	GJT_SCOPE_LINK_INPUT,
};

struct gjt_plan {
	struct gjt_option_list program;
	struct gjt_option_list merged; /* the program's own arrays, if they are not fit to merge */
	struct gjt_choice choices[GJT_OPTION_COUNT];
	bool has_overrides;
	unsigned keys[GJT_MOST_OPTIONS];
	void *values[GJT_MOST_OPTIONS];
};

/* For a link's input, `link` is the link's own plan. */
void gjt_plan_make(struct gjt_plan *plan, struct gjt_option_list program, enum gjt_scope scope,
		   struct gjt_overrides overrides, const struct gjt_plan *link);
/* Sets an option, in place of any value that it had, and returns where its value is. */
void **gjt_plan_set(struct gjt_plan *plan, unsigned key, uintptr_t value);
void gjt_plan_remove(struct gjt_plan *plan, unsigned key);
/* Hands the program the thread count that the driver chose. */
void gjt_plan_return_outputs(const struct gjt_plan *plan);

/* Where the first value of that key is, or NULL. The driver takes the first. */
void **gjt_option_slot(struct gjt_option_list list, unsigned key);
/* The driver reads and writes only the low half of a number's slot. */
uint32_t gjt_slot_get(void *const *slot);
void gjt_slot_set(void **slot, uint32_t bits);

void gjt_choices_clear(struct gjt_choice choices[GJT_OPTION_COUNT]);

static inline bool gjt_plan_is_merged(const struct gjt_plan *plan)
{
	return plan->merged.keys == plan->keys;
}
