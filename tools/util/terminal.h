/* Writing for a person. Text from a trace can hold anything, so it goes through here. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum gjt_style { GJT_PLAIN, GJT_BOLD, GJT_RED, GJT_YELLOW, GJT_BLUE };

struct gjt_terminal {
	FILE *file;
	unsigned width; /* 0 for no limit */
	bool has_colour;
};

struct gjt_terminal gjt_terminal_for(FILE *file);
/* Appends `text` with escapes for whatever a terminal would act on, line breaks included. */
void gjt_append_printable(GString *out, const char *text);
void gjt_print(const struct gjt_terminal *terminal, enum gjt_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* As gjt_print, but it is cut to the terminal's width and ends the line. */
void gjt_print_line(const struct gjt_terminal *terminal, enum gjt_style style, const char *format,
		    ...) G_GNUC_PRINTF(3, 4);
/* Each line of `text`, uncut, after `indent` spaces. */
void gjt_print_block(const struct gjt_terminal *terminal, int indent, const char *text);

/* "gpujittrace: ..." on stderr. */
void gjt_tell(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Sets an error and returns false. */
bool gjt_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Draws a bar on stderr if that is a terminal, and clears it when `fraction` is negative. */
void gjt_show_progress(const char *activity, double fraction);
