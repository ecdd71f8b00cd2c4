/* Which part of the traces a report is about: the options that all reports share. */
#pragma once

#include "tools/model/process.h"

/* As typed; NULL where it was not given. */
struct gjt_selection {
	char **paths;
	char *run, *since, *until, *pids, *ranks;
	char *reader;
	gboolean wall_clock, hides_code;
};

#define GJT_AUTO_SELECTION __attribute__((cleanup(gjt_selection_clear)))

/* For the commands whose output is made to be passed on. */
#define GJT_NO_CODE_ENTRY(selection)                                          \
	{                                                                     \
		"no-code", 0, 0, G_OPTION_ARG_NONE, &(selection)->hides_code, \
			"Leave out all source and PTX, in logs too", NULL     \
	}

GOptionGroup *gjt_selection_options(struct gjt_selection *selection);
void gjt_selection_clear(struct gjt_selection *selection);
/* Finds mistakes before any reading is done. The functions below count on it. */
bool gjt_selection_check(const struct gjt_selection *selection, GError **error);

enum gjt_reader gjt_selection_reader(const struct gjt_selection *selection);
struct gjt_window gjt_selection_window(const struct gjt_selection *selection, int64_t run_start);
/* By --pid and --rank. */
bool gjt_selection_takes(const struct gjt_selection *selection, const struct gjt_process *process);
/* A time since the run began, a time of day on its first day, or a date and a time. */
bool gjt_parse_moment(const char *text, int64_t run_start, int64_t *time);
bool gjt_check_moment(const char *option, const char *text, GError **error);
