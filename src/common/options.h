/* The JIT options of options.def: their names, and their values as text. */
#pragma once

#include "src/common/values.h"

/* The most of a log that is kept. */
#define GJT_LOG_LIMIT (16 << 20)
/* The value of an option that is not given. */
#define GJT_UNSET INT64_C(-1)

/* Why an override was left out. docs/overrides.md explains each. */
#define GJT_NOT_MATCHED "not matched"
#define GJT_READY_BINARY "ready binary"
#define GJT_NOTHING_TO_COMPILE "nothing to compile"
#define GJT_NOT_ACCEPTED "not accepted by this call"
#define GJT_DRIVER_TOO_OLD "driver too old"
#define GJT_REFUSED "refused"
#define GJT_CONFLICTS "conflicts with an override"

enum gjt_option_id {
#define OPTION(id, ...) GJT_OPTION_##id,
#include "tracepoints/options.def"
#undef OPTION
	GJT_OPTION_COUNT
};

enum gjt_syntax {
	GJT_SYNTAX_COUNT,
	GJT_SYNTAX_SIZE,
	GJT_SYNTAX_SWITCH,
	GJT_SYNTAX_TARGET,
	GJT_SYNTAX_FALLBACK,
	GJT_SYNTAX_CACHE_MODE,
};

struct gjt_option {
	unsigned key;
	const char *name;
	const char *short_name;
	enum gjt_syntax syntax;
	int64_t least, greatest;
	int first_version;
	bool changes_code;
	bool whole_link; /* cuLinkAddData refuses it */
	bool no_link;    /* every cuLink call refuses it */
	const char *nvrtc_flag;
	const char *nvjitlink_flag;
	const char *help;
};

struct gjt_option_text {
	char text[64];
};

extern const struct gjt_option gjt_options[GJT_OPTION_COUNT];

/* These two return GJT_OPTION_COUNT if there is no such option. */
enum gjt_option_id gjt_option_named(struct gjt_span name);
enum gjt_option_id gjt_option_with_key(unsigned key);

bool gjt_option_parse(enum gjt_option_id id, struct gjt_span text, int64_t *value);
struct gjt_option_text gjt_option_format(enum gjt_option_id id, int64_t value);
/* What the option accepts, to finish "expected ...". */
struct gjt_option_text gjt_option_accepts(enum gjt_option_id id);
/* Whether the driver would refuse or ignore one of the two beside the other. */
bool gjt_options_conflict(enum gjt_option_id a, enum gjt_option_id b);
