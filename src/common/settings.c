#include "src/common/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MIB (INT64_C(1) << 20)
#define MESSAGE_BYTES 1024
/* How much of a bad variable a message repeats. */
#define ECHO_BYTES 120

struct reading {
	struct gjt_settings *settings;
	gjt_complain_fn *complain;
	void *data;
};

static bool parse_backend(struct gjt_span text, int64_t *value)
{
	static const struct gjt_constant words[] = {
		{ GJT_BACKEND_AUTO, "auto" },
		{ GJT_BACKEND_CTF, "ctf" },
		{ GJT_BACKEND_LTTNG, "lttng" },
		{ GJT_BACKEND_NONE, "none" },
		{ 0, NULL },
	};

	return gjt_parse_word(text, words, value);
}

static bool parse_save(struct gjt_span text, int64_t *value)
{
	static const struct gjt_constant words[] = {
		{ GJT_SAVE_JIT, "jit" },
		{ GJT_SAVE_ALL, "all" },
		{ GJT_SAVE_NONE, "none" },
		{ 0, NULL },
	};

	return gjt_parse_word(text, words, value);
}

static bool parse_max_size(struct gjt_span text, int64_t *value)
{
	int64_t bytes;

	if (!gjt_parse_size(text, &bytes) || bytes < MIB)
		return false;
	*value = bytes;
	return true;
}

/* A variable with no parser is text. */
static const struct variable {
	const char *name;
	size_t offset;
	bool (*parse)(struct gjt_span text, int64_t *value);
	const char *accepts;
} variables[] = {
#define AT(member) offsetof(struct gjt_settings, member)
	{ "OUTPUT", AT(output), NULL, NULL },
	{ "BACKEND", AT(backend), parse_backend, "auto, ctf, lttng or none" },
	{ "EVENTS", AT(families), gjt_parse_families, "a list of " GJT_FAMILY_LIST },
	{ "MAX_SIZE", AT(max_size), parse_max_size, "a size of at least 1M, such as 512M" },
	{ "SAVE", AT(save), parse_save, "jit, all or none" },
	{ "MATCH", AT(match), NULL, NULL },
	{ "FORCE_PTX", AT(force_ptx), gjt_parse_switch, "on or off" },
	{ "CUPTI", AT(cupti), gjt_parse_switch, "on or off" },
	{ "QUIET", AT(quiet), gjt_parse_switch, "on or off" },
#undef AT
};

__attribute__((format(printf, 2, 3))) static void append(char *message, const char *format, ...)
{
	const size_t used = strlen(message);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message + used, MESSAGE_BYTES - used, format, arguments);
	va_end(arguments);
}

static void append_option(char *message, const char *before, enum gjt_option_id id)
{
	append(message, "%s", before);
	for (const char *letter = gjt_options[id].name; *letter; letter++)
		append(message, "%c", *letter == '-' ? '_' : *letter - 'a' + 'A');
}

/* Starts a message with the assignment, kept to one harmless line. */
static void echo(char *message, const char *assignment)
{
	const struct gjt_span text = gjt_trim(gjt_span_of(assignment));
	const size_t length = text.length < ECHO_BYTES ? text.length : ECHO_BYTES;

	for (size_t i = 0; i < length; i++)
		append(message, "%c",
		       text.start[i] >= ' ' && text.start[i] <= '~' ? text.start[i] : '?');
	append(message, ": ");
}

static void read_override(struct gjt_settings *settings, struct gjt_span name,
			  struct gjt_span value, char *problem)
{
	const enum gjt_option_id id = gjt_option_named(name);

	if (id == GJT_OPTION_COUNT) {
		append(problem, "no such JIT option; expected ");
		for (enum gjt_option_id i = 0; i < GJT_OPTION_COUNT; i++)
			append_option(problem, i ? ", " : "", i);
	} else if (!gjt_option_parse(id, value, &settings->overrides[id])) {
		append(problem, "expected %s", gjt_option_accepts(id).text);
	}
}

static void read_setting(struct gjt_settings *settings, struct gjt_span name, struct gjt_span value,
			 char *problem)
{
	for (size_t i = 0; i < GJT_COUNT_OF(variables); i++) {
		void *member = (char *)settings + variables[i].offset;

		if (!gjt_same_word(name, variables[i].name))
			continue;
		if (!variables[i].parse) {
			free(*(char **)member);
			*(char **)member = strndup(value.start, value.length);
		} else if (!variables[i].parse(value, member)) {
			append(problem, "expected %s", variables[i].accepts);
		}
		return;
	}
	if (gjt_option_named(name) != GJT_OPTION_COUNT) {
		append_option(problem, "no such variable; did you mean " GJT_JIT_PREFIX,
			      gjt_option_named(name));
		append(problem, "?");
		return;
	}
	append(problem, "no such variable; expected " GJT_VARIABLE_PREFIX);
	for (size_t i = 0; i < GJT_COUNT_OF(variables); i++)
		append(problem, "%s, ", variables[i].name);
	append(problem, "or JIT_<NAME>");
}

static void read_assignment(const struct reading *reading, const char *assignment)
{
	const char *equals = strchr(assignment, '=');

	if (!equals)
		return;
	struct gjt_span name = { assignment, (size_t)(equals - assignment) };
	const struct gjt_span value = gjt_trim(gjt_span_of(equals + 1));
	char message[MESSAGE_BYTES] = "";

	if (!value.length || gjt_same_word(name, GJT_RUN_VARIABLE) ||
	    gjt_same_word(name, GJT_COMPILER_VARIABLE))
		return;
	echo(message, assignment);
	const size_t echoed = strlen(message);

	if (gjt_strip_prefix(&name, GJT_JIT_PREFIX))
		read_override(reading->settings, name, value, message);
	else if (gjt_strip_prefix(&name, GJT_VARIABLE_PREFIX))
		read_setting(reading->settings, name, value, message);
	if (message[echoed])
		reading->complain(message, reading->data);
}

static bool is_active(const struct gjt_settings *settings, enum gjt_option_id id)
{
	return settings->overrides[id] > 0;
}

/* Neither of two overrides that conflict is used: guessing would hide the mistake. */
static void drop_conflicts(const struct reading *reading)
{
	for (enum gjt_option_id a = 0; a < GJT_OPTION_COUNT; a++) {
		for (enum gjt_option_id b = a + 1; b < GJT_OPTION_COUNT; b++) {
			if (!is_active(reading->settings, a) || !is_active(reading->settings, b) ||
			    !gjt_options_conflict(a, b))
				continue;
			char message[MESSAGE_BYTES] = "";

			append_option(message, GJT_JIT_PREFIX, a);
			append_option(message, " and " GJT_JIT_PREFIX, b);
			append(message, " conflict: the driver takes one or the other");
			reading->complain(message, reading->data);
			reading->settings->overrides[a] = reading->settings->overrides[b] =
				GJT_UNSET;
		}
	}
}

void gjt_settings_read(struct gjt_settings *settings, char *const *environment,
		       gjt_complain_fn *complain, void *data)
{
	const struct reading reading = { settings, complain, data };

	*settings = (struct gjt_settings){ .families = GJT_ALL_FAMILIES, .max_size = 512 * MIB };
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		settings->overrides[id] = GJT_UNSET;
	for (; environment && *environment; environment++)
		if (strncmp(*environment, GJT_VARIABLE_PREFIX, strlen(GJT_VARIABLE_PREFIX)) == 0)
			read_assignment(&reading, *environment);
	drop_conflicts(&reading);
	if (settings->force_ptx && !settings->match) {
		complain("GPUJITTRACE_FORCE_PTX needs GPUJITTRACE_MATCH (--match) to name the "
			 "fatbins; '*' is all of them",
			 data);
		settings->force_ptx = false;
	}
}

void gjt_settings_clear(struct gjt_settings *settings)
{
	free(settings->output);
	free(settings->match);
	settings->output = settings->match = NULL;
}

bool gjt_settings_change_code(const struct gjt_settings *settings)
{
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++)
		if (gjt_options[id].changes_code && settings->overrides[id] != GJT_UNSET)
			return true;
	return settings->force_ptx;
}
