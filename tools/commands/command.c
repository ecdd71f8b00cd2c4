#include "tools/commands/command.h"

#include "src/common/values.h"
#include "tools/util/capacity.h"
#include "tools/util/units.h"

#define MOST_JOBS 1024

const struct gjt_constant gjt_text_or_json[] = { { GJT_FORMAT_TEXT, "text" },
						 { GJT_FORMAT_JSON, "json" },
						 { 0, NULL } };

GOptionContext *gjt_option_context(const struct gjt_command *command, GOptionGroup *shared,
				   const GOptionEntry *entries)
{
	GOptionContext *context = g_option_context_new(command->arguments);
	g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
	g_autofree char *name = g_strconcat("gpujittrace ", command->name, NULL);

	g_set_prgname(name);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, examples);
	if (shared)
		g_option_context_set_main_group(context, shared);
	g_option_context_add_main_entries(context, entries, NULL);
	return context;
}

/* GLib takes -j 8, and people type -j8. */
static char **split_short_options(char *const *arguments)
{
	GPtrArray *split = g_ptr_array_new();
	bool has_ended = false;

	for (; *arguments; arguments++) {
		const char *text = *arguments;
		const bool is_joined = !has_ended && text[0] == '-' && text[1] &&
				       strchr("jIo", text[1]) && text[2];

		has_ended |= strcmp(text, "--") == 0;
		if (is_joined)
			g_ptr_array_add(split, g_strndup(text, 2));
		g_ptr_array_add(split, g_strdup(is_joined ? text + 2 : text));
	}
	g_ptr_array_add(split, NULL);
	return (char **)g_ptr_array_free(split, FALSE);
}

bool gjt_parse_options(const struct gjt_command *command, GOptionGroup *shared,
		       const GOptionEntry *entries, char **arguments)
{
	g_autoptr(GOptionContext) context = gjt_option_context(command, shared, entries);
	g_auto(GStrv) copy = split_short_options(arguments);
	g_autoptr(GError) error = NULL;

	if (g_option_context_parse_strv(context, &copy, &error))
		return true;
	gjt_tell("%s; see 'gpujittrace %s --help'", error->message, command->name);
	return false;
}

bool gjt_parse_choice(const char *option, const char *text, const struct gjt_constant *words,
		      int64_t *value, GError **error)
{
	if (!text || gjt_parse_word(gjt_span_of(text), words, value))
		return true;
	g_autoptr(GString) names = g_string_new(words->name);

	for (const struct gjt_constant *word = words + 1; word->name; word++)
		g_string_append_printf(names, "%s%s", word[1].name ? ", " : " or ", word->name);
	return gjt_fail(error, "--%s %s: expected %s", option, text, names->str);
}

bool gjt_parse_families_option(const char *text, int64_t *families, GError **error)
{
	return !text || gjt_parse_families(gjt_span_of(text), families) ||
	       gjt_fail(error, "--events %s: expected a list of " GJT_FAMILY_LIST, text);
}

bool gjt_parse_duration_option(const char *option, const char *text, int64_t *ns, GError **error)
{
	return !text || gjt_parse_duration(text, ns) ||
	       gjt_fail(error, "--%s %s: expected a time such as 500us, 1ms or 2s", option, text);
}

bool gjt_parse_jobs(const char *text, unsigned *workers, GError **error)
{
	int64_t count = 0;

	if (text && (!gjt_parse_count(gjt_span_of(text), &count) || count < 1 || count > MOST_JOBS))
		return gjt_fail(error, "--jobs %s: expected a number from 1 to %d", text,
				MOST_JOBS);
	*workers = text ? (unsigned)count : gjt_usable_compilers();
	return true;
}

int gjt_refuse(GError *error)
{
	gjt_tell("%s", error->message);
	g_error_free(error);
	return GJT_EXIT_BAD_INPUT;
}

int gjt_give_up(GError *error)
{
	gjt_refuse(error);
	return GJT_EXIT_FAILED;
}
