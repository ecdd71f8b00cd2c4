#include "tools/commands/command.h"

#include "src/common/values.h"
#include "tools/util/units.h"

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

bool gjt_parse_options(const struct gjt_command *command, GOptionGroup *shared,
		       const GOptionEntry *entries, char **arguments)
{
	g_autoptr(GOptionContext) context = gjt_option_context(command, shared, entries);
	g_auto(GStrv) copy = g_strdupv(arguments);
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

int gjt_refuse(GError *error)
{
	gjt_tell("%s", error->message);
	g_error_free(error);
	return GJT_EXIT_BAD_INPUT;
}
