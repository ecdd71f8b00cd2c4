#include "src/common/plan.h"

#include <cuda.h>

void **gjt_option_slot(struct gjt_option_list list, unsigned key)
{
	for (unsigned i = 0; i < list.count; i++)
		if (list.keys[i] == key)
			return &list.values[i];
	return NULL;
}

uint32_t gjt_slot_get(void *const *slot)
{
	uint32_t bits;

	memcpy(&bits, slot, sizeof bits);
	return bits;
}

void gjt_slot_set(void **slot, uint32_t bits)
{
	memcpy(slot, &bits, sizeof bits);
}

void gjt_plan_remove(struct gjt_plan *plan, unsigned key)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < plan->merged.count; i++) {
		plan->keys[kept] = plan->keys[i];
		plan->values[kept] = plan->values[i];
		kept += plan->keys[i] != key;
	}
	plan->merged.count = kept;
}

void **gjt_plan_set(struct gjt_plan *plan, unsigned key, uintptr_t value)
{
	void **slot = gjt_option_slot(plan->merged, key);

	if (!slot) {
		plan->keys[plan->merged.count] = key;
		slot = &plan->values[plan->merged.count++];
	}
	*slot = (void *)value;
	return slot;
}

static bool has_whole_log(struct gjt_option_list list, unsigned buffer_key, unsigned size_key)
{
	void **buffer = gjt_option_slot(list, buffer_key);
	void **size = gjt_option_slot(list, size_key);

	return buffer ? *buffer && size : !size;
}

/* The driver refuses these lists. Mending one by accident would change the program's result. */
static bool is_fit_to_merge(struct gjt_option_list list)
{
	return !list.count ||
	       (list.keys && list.values && list.count <= GJT_MOST_PROGRAM_OPTIONS &&
		has_whole_log(list, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES) &&
		has_whole_log(list, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES));
}

/* These two are switched on by being there. */
static bool has_no_value(enum gjt_option_id id)
{
	return id == GJT_OPTION_TARGET_FROM_CUCONTEXT || id == GJT_OPTION_WALL_TIME;
}

void gjt_choices_clear(struct gjt_choice choices[GJT_OPTION_COUNT])
{
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		choices[id] = (struct gjt_choice){ GJT_UNSET, GJT_UNSET, NULL };
}

static void take_program_options(struct gjt_plan *plan)
{
	plan->merged = (struct gjt_option_list){ plan->program.count, plan->keys, plan->values };
	for (unsigned i = 0; i < plan->program.count; i++) {
		plan->keys[i] = plan->program.keys[i];
		plan->values[i] = plan->program.values[i];
	}
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		void **slot = gjt_option_slot(plan->program, gjt_options[id].key);

		if (slot)
			plan->choices[id].requested = plan->choices[id].effective =
				has_no_value(id) ? 1 : (int64_t)gjt_slot_get(slot);
	}
}

static const char *why_left_out(enum gjt_option_id id, enum gjt_scope scope, int driver_version)
{
	const struct gjt_option *option = &gjt_options[id];

	if ((scope != GJT_SCOPE_LOAD && option->no_link) ||
	    (scope == GJT_SCOPE_LINK_INPUT && option->whole_link))
		return GJT_NOT_ACCEPTED;
	if (driver_version < option->first_version)
		return GJT_DRIVER_TOO_OLD;
	return NULL;
}

static void drop_conflicting(struct gjt_plan *plan, enum gjt_option_id id)
{
	for (enum gjt_option_id other = 0; other < GJT_OPTION_COUNT; other++) {
		if (!gjt_options_conflict(id, other) ||
		    !gjt_option_slot(plan->merged, gjt_options[other].key))
			continue;
		gjt_plan_remove(plan, gjt_options[other].key);
		plan->choices[other].effective = GJT_UNSET;
		plan->choices[other].reason = GJT_CONFLICTS;
	}
}

/* If the link has the override already, it is enough to take away what would beat it. */
static void apply(struct gjt_plan *plan, enum gjt_option_id id, int64_t value, bool is_inherited)
{
	const bool is_off = has_no_value(id) && !value;

	if (is_off || is_inherited)
		gjt_plan_remove(plan, gjt_options[id].key);
	else
		gjt_plan_set(plan, gjt_options[id].key, (uintptr_t)value);
	if (!is_off)
		drop_conflicting(plan, id);
	plan->choices[id].effective = value;
	plan->choices[id].reason = NULL;
	plan->has_overrides = true;
}

void gjt_plan_make(struct gjt_plan *plan, struct gjt_option_list program, enum gjt_scope scope,
		   struct gjt_overrides overrides, const struct gjt_plan *link)
{
	const char *withheld = overrides.withheld;

	plan->program = plan->merged = program;
	plan->has_overrides = false;
	gjt_choices_clear(plan->choices);
	for (enum gjt_option_id id = 0; link && id < GJT_OPTION_COUNT; id++)
		if (gjt_options[id].changes_code)
			plan->choices[id] = link->choices[id];
	if (is_fit_to_merge(program))
		take_program_options(plan);
	else
		withheld = GJT_NOT_ACCEPTED;
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		const int64_t value = overrides.values[id];

		if (value == GJT_UNSET || !gjt_options[id].changes_code)
			continue;
		const bool is_inherited = link && !link->choices[id].reason;

		plan->choices[id].reason =
			withheld || is_inherited
				? withheld
				: why_left_out(id, scope, overrides.driver_version);
		if (!plan->choices[id].reason)
			apply(plan, id, value, is_inherited);
		else if (withheld && is_inherited)
			plan->choices[id].effective = plan->choices[id].requested;
	}
}

void gjt_plan_return_outputs(const struct gjt_plan *plan)
{
	if (!gjt_plan_is_merged(plan))
		return;
	const struct gjt_choice *choice = &plan->choices[GJT_OPTION_THREADS_PER_BLOCK];
	void **theirs = gjt_option_slot(plan->program, CU_JIT_THREADS_PER_BLOCK);
	void **ours = gjt_option_slot(plan->merged, CU_JIT_THREADS_PER_BLOCK);

	if (theirs && ours && choice->effective == choice->requested &&
	    gjt_slot_get(theirs) != gjt_slot_get(ours))
		gjt_slot_set(theirs, gjt_slot_get(ours));
}
