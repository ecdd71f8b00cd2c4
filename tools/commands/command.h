/* What all commands have in common. */
#pragma once

#include "tools/util/terminal.h"
#include "tracepoints/vocabulary.h"

enum gjt_exit_status { GJT_EXIT_OK, GJT_EXIT_FAILED, GJT_EXIT_BAD_INPUT };

struct gjt_command {
	const char *name;
	const char *arguments;
	const char *summary;
	const char *examples;
	/* `arguments` starts with the command's name and ends with NULL. Returns the exit status.
	 */
	int (*main)(char **arguments);
};

extern const struct gjt_command gjt_run_command, gjt_summary_command, gjt_show_command,
	gjt_explain_command, gjt_diff_command, gjt_export_command, gjt_pack_command,
	gjt_warm_command, gjt_replay_command;

enum gjt_format { GJT_FORMAT_TEXT, GJT_FORMAT_JSON, GJT_FORMAT_CSV };

extern const struct gjt_constant gjt_text_or_json[];

#define GJT_JOBS_ENTRY(text)                                                                       \
	{                                                                                          \
		"jobs", 'j', 0, G_OPTION_ARG_FILENAME, text,                                       \
			"Compile this many at once; by default, as many as CPUs and memory allow", \
			"N"                                                                        \
	}

/* `shared` is a group of options that several commands have, or NULL. */
GOptionContext *gjt_option_context(const struct gjt_command *command, GOptionGroup *shared,
				   const GOptionEntry *entries);
/* Parses the options, and tells the user if that fails. */
bool gjt_parse_options(const struct gjt_command *command, GOptionGroup *shared,
		       const GOptionEntry *entries, char **arguments);
/* These three leave the value alone if `text` is NULL. */
bool gjt_parse_choice(const char *option, const char *text, const struct gjt_constant *words,
		      int64_t *value, GError **error);
bool gjt_parse_families_option(const char *text, int64_t *families, GError **error);
bool gjt_parse_duration_option(const char *option, const char *text, int64_t *ns, GError **error);
/* `text` is that of GJT_JOBS_ENTRY, or NULL for the default. */
bool gjt_parse_jobs(const char *text, unsigned *workers, GError **error);
/* These tell the user, free the error, and return GJT_EXIT_BAD_INPUT and GJT_EXIT_FAILED. */
int gjt_refuse(GError *error);
int gjt_give_up(GError *error);
