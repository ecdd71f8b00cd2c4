/* Draws conclusions from a run. Each rule has a file of its own, and a row in rules.c. */
#pragma once

#include "tools/model/incidents.h"
#include "tools/model/inventory.h"

#define GJT_NOT_GIVEN INT64_C(-1)

enum gjt_severity { GJT_NOTE, GJT_WARNING, GJT_ERROR };

extern const struct gjt_constant gjt_severity_names[];

struct gjt_finding {
	const struct gjt_rule *rule;
	enum gjt_severity severity;
	char *message;
	GPtrArray *evidence, *fixes;
	int64_t cost_ns;
	const char *origin; /* the file that it is about, or NULL */
};

/* What a rule works with. */
struct gjt_inquiry {
	const struct gjt_run *run;
	const struct gjt_inventory *inventory;
	int64_t late_from; /* from --after, or GJT_NOT_GIVEN */
	const struct gjt_rule *rule;
	GPtrArray *findings;
	GHashTable *explained; /* builds and incidents that an earlier rule has accounted for */
	GHashTable *by_key;
};

struct gjt_rule {
	const char *name;
	void (*examine)(struct gjt_inquiry *inquiry);
	unsigned families;        /* whose events it needs */
	bool argues_from_absence; /* so that lost events could make it wrong, and not just silent */
};

/* A null name ends it. */
extern const struct gjt_rule gjt_rules[];

/* NULL if there is none. */
const struct gjt_rule *gjt_rule_named(struct gjt_span name);
/* Whether the rule's silence can be trusted. */
bool gjt_rule_has_evidence(const struct gjt_rule *rule, const struct gjt_run *run);
/* Whether it is kept from speaking at all. */
bool gjt_rule_is_withheld(const struct gjt_rule *rule, const struct gjt_run *run);
/* The findings, the most severe and then the costliest first. */
GPtrArray *gjt_examine(const struct gjt_run *run, const struct gjt_inventory *inventory,
		       int64_t late_from);

#define GJT_RULE(name) void gjt_examine_##name(struct gjt_inquiry *inquiry)
GJT_RULE(ptx_jit);
GJT_RULE(cache_unusable);
GJT_RULE(ptx_too_new);
GJT_RULE(ptx_invalid);
GJT_RULE(compile_failed);
GJT_RULE(no_binary);
GJT_RULE(unresolved_symbol);
GJT_RULE(jit_unavailable);
GJT_RULE(symbol_not_found);
GJT_RULE(launch_resources);
GJT_RULE(launch_config);
GJT_RULE(spills);
GJT_RULE(repeated_build);
GJT_RULE(late_load);
GJT_RULE(leak);
GJT_RULE(stale_handle);
GJT_RULE(unfinished_call);
GJT_RULE(peer_access);
GJT_RULE(override_no_effect);
GJT_RULE(call_failed);
GJT_RULE(incomplete_trace);
