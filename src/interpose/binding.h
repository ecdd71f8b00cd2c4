/* Ties a wrapper to one real function. Two NVRTC versions, or a second interposer, then each reach
 * their own. */
#pragma once

#include <stdatomic.h>

#include "tracepoints/vocabulary.h"

struct gjt_binding {
	void *_Atomic real; /* set last, so that the rest is valid once this is */
	void *_Atomic claimed;
	const struct gjt_row *row;
	bool per_thread; /* a null stream is the thread's own */
	bool recorded;
	bool intercepted;
};

/* One signature of one call. Each instance is a function that uses the binding of its index. */
struct gjt_row {
	enum gjt_call_id call; /* GJT_CALL_COUNT if it has no events */
	enum gjt_library library;
	bool has_hooks;
	size_t instance_count;
	struct gjt_binding *bindings;
	void *const *instances;
};

struct gjt_symbol {
	const char *name;
	const struct gjt_row *row;
	bool per_thread;
};

/* Sorted by name. */
extern const struct gjt_symbol gjt_symbols[];
extern const size_t gjt_symbol_count;

/* NULL for a name that is not in the table. */
const struct gjt_symbol *gjt_symbol_named(const char *name);
/* The function to hand to the program in place of `real`. */
void *gjt_wrap(const struct gjt_symbol *symbol, void *real);
/* Finds the function behind one of our exports. False if no library has it. */
bool gjt_bind_export(struct gjt_binding *binding, const struct gjt_symbol *symbol,
		     const char *soname);
/* A symbol that interposers leave alone, and that therefore marks the real library. */
const char *gjt_landmark(enum gjt_library library);
/* What an export returns when there is nothing behind it. */
int gjt_absent_result(enum gjt_library library);
/* Another function of the library that `binding` leads to, or NULL. */
void *gjt_sibling(const struct gjt_binding *binding, const char *name);
/* Whether the program has found any function of the driver through us. */
bool gjt_driver_was_bound(void);

static inline bool gjt_is_bound(const struct gjt_binding *binding)
{
	return atomic_load_explicit(&binding->real, memory_order_acquire);
}
