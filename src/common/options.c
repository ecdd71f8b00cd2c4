#include "src/common/options.h"

#include <inttypes.h>
#include <stdio.h>

#include "src/common/architecture.h"

enum { CHANGES_CODE = 1, WHOLE_LINK = 2, NO_LINK = 4 };

const struct gjt_option gjt_options[GJT_OPTION_COUNT] = {
#define OPTION(id, key, name, short_name, syntax, least, greatest, version, traits, nvrtc, \
	       nvjitlink, help)                                                            \
	{ key,                                                                             \
	  name,                                                                            \
	  short_name,                                                                      \
	  GJT_SYNTAX_##syntax,                                                             \
	  least,                                                                           \
	  greatest,                                                                        \
	  version,                                                                         \
	  ((traits)&CHANGES_CODE) != 0,                                                    \
	  ((traits)&WHOLE_LINK) != 0,                                                      \
	  ((traits)&NO_LINK) != 0,                                                         \
	  nvrtc,                                                                           \
	  nvjitlink,                                                                       \
	  help },
#include "tracepoints/options.def"
#undef OPTION
};

/* The first name of a value is the one that is printed. */
static const struct gjt_constant fallbacks[] = {
	{ 0, "prefer-ptx" },
	{ 0, "ptx" },
	{ 0, "cu-prefer-ptx" },
	{ 0, "0" },
	{ 1, "prefer-binary" },
	{ 1, "binary" },
	{ 1, "cu-prefer-binary" },
	{ 1, "1" },
	{ 0, NULL },
};

static const struct gjt_constant cache_modes[] = {
	{ 0, "none" }, { 0, "default" },     { 0, "cu-jit-cache-option-none" }, { 0, "0" },
	{ 1, "cg" },   { 1, "l1-disabled" }, { 1, "cu-jit-cache-option-cg" },   { 1, "1" },
	{ 2, "ca" },   { 2, "l1-enabled" },  { 2, "cu-jit-cache-option-ca" },   { 2, "2" },
	{ 0, NULL },
};

enum gjt_option_id gjt_option_named(struct gjt_span name)
{
	enum gjt_option_id id = 0;

	name = gjt_trim(name);
	gjt_strip_prefix(&name, "cu-jit-");
	while (id < GJT_OPTION_COUNT && !gjt_same_word(name, gjt_options[id].name) &&
	       !(gjt_options[id].short_name && gjt_same_word(name, gjt_options[id].short_name)))
		id++;
	return id;
}

enum gjt_option_id gjt_option_with_key(unsigned key)
{
	enum gjt_option_id id = 0;

	while (id < GJT_OPTION_COUNT && gjt_options[id].key != key)
		id++;
	return id;
}

bool gjt_option_parse(enum gjt_option_id id, struct gjt_span text, int64_t *value)
{
	const struct gjt_option *option = &gjt_options[id];
	int64_t number;

	switch (option->syntax) {
	case GJT_SYNTAX_SWITCH:
		return gjt_parse_switch(text, value);
	case GJT_SYNTAX_TARGET:
		return gjt_parse_arch(text, value);
	case GJT_SYNTAX_FALLBACK:
		return gjt_parse_word(text, fallbacks, value);
	case GJT_SYNTAX_CACHE_MODE:
		return gjt_parse_word(text, cache_modes, value);
	case GJT_SYNTAX_COUNT:
	case GJT_SYNTAX_SIZE:
		break;
	}
	text = gjt_trim(text);
	if (id == GJT_OPTION_OPTIMIZATION_LEVEL && !gjt_strip_prefix(&text, "-O"))
		gjt_strip_prefix(&text, "O");
	if (!(option->syntax == GJT_SYNTAX_SIZE ? gjt_parse_size : gjt_parse_count)(text,
										    &number) ||
	    number < option->least || number > option->greatest)
		return false;
	*value = number;
	return true;
}

struct gjt_option_text gjt_option_format(enum gjt_option_id id, int64_t value)
{
	const enum gjt_syntax syntax = gjt_options[id].syntax;
	struct gjt_option_text result;
	const char *word = NULL;

	if (syntax == GJT_SYNTAX_FALLBACK || syntax == GJT_SYNTAX_CACHE_MODE)
		word = gjt_constant_name(syntax == GJT_SYNTAX_FALLBACK ? fallbacks : cache_modes,
					 value);
	if (word)
		snprintf(result.text, sizeof result.text, "%s", word);
	else if (syntax == GJT_SYNTAX_TARGET)
		snprintf(result.text, sizeof result.text, "sm_%u%s",
			 (unsigned)value & GJT_ARCH_NUMBER, gjt_arch_suffix((unsigned)value));
	else
		snprintf(result.text, sizeof result.text, "%" PRId64, value);
	return result;
}

struct gjt_option_text gjt_option_accepts(enum gjt_option_id id)
{
	static const struct gjt_option_text phrases[] = {
		[GJT_SYNTAX_SIZE] = { "a size up to 16M, such as 64K" },
		[GJT_SYNTAX_SWITCH] = { "on or off" },
		[GJT_SYNTAX_TARGET] = { "an architecture such as sm_90, 90a or 9.0" },
		[GJT_SYNTAX_FALLBACK] = { "prefer-ptx or prefer-binary" },
		[GJT_SYNTAX_CACHE_MODE] = { "none, cg (l1-disabled) or ca (l1-enabled)" },
	};
	const struct gjt_option *option = &gjt_options[id];
	struct gjt_option_text result = phrases[option->syntax];

	if (option->syntax == GJT_SYNTAX_COUNT)
		snprintf(result.text, sizeof result.text, "a number from %" PRId64 " to %" PRId64,
			 option->least, option->greatest);
	return result;
}

bool gjt_options_conflict(enum gjt_option_id a, enum gjt_option_id b)
{
	static const enum gjt_option_id pairs[][2] = {
		{ GJT_OPTION_TARGET, GJT_OPTION_THREADS_PER_BLOCK },
		{ GJT_OPTION_TARGET, GJT_OPTION_TARGET_FROM_CUCONTEXT },
		{ GJT_OPTION_MIN_CTA_PER_SM, GJT_OPTION_MAX_REGISTERS },
		{ GJT_OPTION_MIN_CTA_PER_SM, GJT_OPTION_THREADS_PER_BLOCK },
	};

	for (size_t i = 0; i < GJT_COUNT_OF(pairs); i++)
		if ((pairs[i][0] == a && pairs[i][1] == b) ||
		    (pairs[i][0] == b && pairs[i][1] == a))
			return true;
	return false;
}
