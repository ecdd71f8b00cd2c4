#include "src/common/flags.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_FLAGS 65536U

static const char *flag_of(enum gjt_option_id id, enum gjt_library library)
{
	return library == GJT_LIBRARY_NVRTC ? gjt_options[id].nvrtc_flag
					    : gjt_options[id].nvjitlink_flag;
}

static bool takes_value(enum gjt_option_id id)
{
	return gjt_options[id].syntax != GJT_SYNTAX_SWITCH;
}

/* What follows `spelling` in `flag`, or NULL. One dash is as good as two, and a space as "=". */
static const char *after_spelling(const char *flag, const char *spelling)
{
	if (!spelling || flag[0] != '-')
		return NULL;
	flag += strspn(flag, "-");
	for (spelling += strspn(spelling, "-"); *spelling; spelling++, flag++) {
		if (*spelling == '=' && !*flag)
			return spelling[1] ? NULL : flag;
		if (*flag != *spelling && !(*spelling == '=' && *flag == ' '))
			return NULL;
	}
	return flag;
}

/* How many of the flags set that option: 0, 1, or 2 if its value stands apart. */
static size_t read_flag(struct gjt_flag_list rest, enum gjt_option_id id, enum gjt_library library,
			int64_t *value)
{
	static const char *const short_forms[GJT_OPTION_COUNT] = {
		[GJT_OPTION_GENERATE_DEBUG_INFO] = "-G",
		[GJT_OPTION_GENERATE_LINE_INFO] = "-lineinfo",
		[GJT_OPTION_OPTIMIZATION_LEVEL] = "-Xptxas=-O",
	};
	const char *text = after_spelling(rest.flags[0], flag_of(id, library));

	if (!text && library == GJT_LIBRARY_NVRTC)
		text = after_spelling(rest.flags[0], short_forms[id]);
	/* nvJitLink's own -O takes only 0 and 3. */
	if (!text && library == GJT_LIBRARY_NVJITLINK && id == GJT_OPTION_OPTIMIZATION_LEVEL)
		text = after_spelling(rest.flags[0], "-O");
	if (!text)
		return 0;
	*value = 1;
	if (!takes_value(id))
		return *text ? 0 : 1;
	if (*text)
		return gjt_parse_count(gjt_span_of(text), value) ? 1 : 0;
	return rest.count > 1 && gjt_parse_count(gjt_span_of(rest.flags[1]), value) ? 2 : 0;
}

static bool is_readable(struct gjt_flag_list list)
{
	if (list.count > MOST_FLAGS || (list.count && !list.flags))
		return false;
	for (size_t i = 0; i < list.count; i++)
		if (!list.flags[i])
			return false;
	return true;
}

static bool is_overridden(const struct gjt_flags *flags, enum gjt_option_id id)
{
	return flags->overrides[id] != GJT_UNSET && gjt_options[id].changes_code &&
	       !flags->choices[id].reason;
}

static size_t take_program_flags(struct gjt_flags *flags, enum gjt_library library)
{
	size_t kept = 0;

	for (size_t i = 0; i < flags->program.count;) {
		const struct gjt_flag_list rest = { flags->program.count - i,
						    flags->program.flags + i };
		size_t replaced = 0;
		int64_t value;

		for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
			const size_t length = read_flag(rest, id, library, &value);

			if (length)
				flags->choices[id].requested = flags->choices[id].effective = value;
			if (length && is_overridden(flags, id))
				replaced = length;
		}
		if (replaced)
			i += replaced;
		else
			flags->owned[kept++] = flags->program.flags[i++];
	}
	return kept;
}

void gjt_flags_make(struct gjt_flags *flags, struct gjt_flag_list program, enum gjt_library library,
		    struct gjt_overrides overrides)
{
	*flags = (struct gjt_flags){ .program = program,
				     .merged = program,
				     .overrides = overrides.values };
	if (is_readable(program))
		flags->owned = calloc(program.count + GJT_OPTION_COUNT, sizeof *flags->owned);
	gjt_choices_clear(flags->choices);
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		if (is_overridden(flags, id))
			flags->choices[id].reason = flags->owned && flag_of(id, library)
							    ? overrides.withheld
							    : GJT_NOT_ACCEPTED;
	if (!flags->owned)
		return;
	size_t count = take_program_flags(flags, library);

	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		const int64_t value = flags->overrides[id];

		if (!is_overridden(flags, id))
			continue;
		snprintf(flags->texts[id], sizeof flags->texts[id], "%s%" PRId64,
			 flag_of(id, library), value);
		if (takes_value(id) || value)
			flags->owned[count++] =
				takes_value(id) ? flags->texts[id] : flag_of(id, library);
		flags->choices[id].effective = value;
		flags->has_overrides = true;
	}
	if (flags->has_overrides)
		flags->merged = (struct gjt_flag_list){ count, flags->owned };
}

void gjt_flags_clear(struct gjt_flags *flags)
{
	free(flags->owned);
	flags->owned = NULL;
}
