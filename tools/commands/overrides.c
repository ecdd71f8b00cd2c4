#include "tools/commands/overrides.h"

#include "tools/util/terminal.h"

const char *gjt_split_override(const char *assignment, enum gjt_option_id *id, GError **error)
{
	const size_t name_length = strcspn(assignment, "=");

	*id = gjt_option_named((struct gjt_span){ assignment, name_length });
	if (*id != GJT_OPTION_COUNT && assignment[name_length])
		return assignment + name_length + 1;
	if (*id != GJT_OPTION_COUNT && gjt_options[*id].syntax == GJT_SYNTAX_SWITCH)
		return "1";
	if (*id != GJT_OPTION_COUNT) {
		gjt_fail(error, "--jit %s: expected %s=VALUE, with %s", assignment,
			 gjt_options[*id].name, gjt_option_accepts(*id).text);
		return NULL;
	}
	g_autoptr(GString) names = g_string_new(NULL);

	for (enum gjt_option_id i = 0; i < GJT_OPTION_COUNT; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", gjt_options[i].name);
	gjt_fail(error, "--jit %s: no such JIT option; expected %s", assignment, names->str);
	return NULL;
}

bool gjt_parse_override(enum gjt_option_id id, const char *text, int64_t *value, GError **error)
{
	*value = GJT_UNSET;
	return !gjt_trim(gjt_span_of(text)).length ||
	       gjt_option_parse(id, gjt_span_of(text), value) ||
	       gjt_fail(error, "--jit %s=%s: expected %s", gjt_options[id].name, text,
			gjt_option_accepts(id).text);
}

void gjt_describe_overrides(GOptionContext *context)
{
	g_autoptr(GString) text = g_string_new("JIT options:\n");

	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		g_string_append_printf(text, "  %-28s %s\n  %-28s (%s)\n", gjt_options[id].name,
				       gjt_options[id].help, "", gjt_option_accepts(id).text);
	g_string_append_printf(text, "\n%s", g_option_context_get_description(context));
	g_option_context_set_description(context, text->str);
}
