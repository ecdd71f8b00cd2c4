#include "tools/util/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_WIDTH 30
#define NARROWEST 40

/* For a function whose last named parameter is `format`. */
#define FORMAT_ARGUMENTS(text)                                       \
	va_list arguments;                                           \
	va_start(arguments, format);                                 \
	g_autofree char *text = g_strdup_vprintf(format, arguments); \
	va_end(arguments)

struct gjt_terminal gjt_terminal_for(FILE *file)
{
	struct gjt_terminal terminal = { .file = file };
	const char *no_colour = g_getenv("NO_COLOR");
	struct winsize size;

	if (!isatty(fileno(file)))
		return terminal;
	if (ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col >= NARROWEST)
		terminal.width = size.ws_col;
	terminal.has_colour =
		!(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
	return terminal;
}

void gjt_append_printable(GString *out, const char *text)
{
	while (*text) {
		const char *plain = text;

		while (*text >= ' ' && *text <= '~')
			text++;
		g_string_append_len(out, plain, text - plain);
		if (!*text)
			return;
		const gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && g_unichar_isprint(character)) {
			g_string_append_unichar(out, character);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
}

static void put(const struct gjt_terminal *terminal, enum gjt_style style, const char *text,
		unsigned width)
{
	static const char *const codes[] = {
		[GJT_BOLD] = "1", [GJT_RED] = "1;31", [GJT_YELLOW] = "1;33", [GJT_BLUE] = "1;36"
	};
	g_autoptr(GString) safe = g_string_new(NULL);

	gjt_append_printable(safe, text);
	if (width && g_utf8_strlen(safe->str, -1) > width) {
		g_string_truncate(
			safe, (gsize)(g_utf8_offset_to_pointer(safe->str, width - 3) - safe->str));
		g_string_append(safe, "...");
	}
	if (terminal->has_colour && style != GJT_PLAIN)
		fprintf(terminal->file, "\033[%sm%s\033[0m", codes[style], safe->str);
	else
		fputs(safe->str, terminal->file);
}

void gjt_print(const struct gjt_terminal *terminal, enum gjt_style style, const char *format, ...)
{
	FORMAT_ARGUMENTS(text);
	put(terminal, style, text, 0);
}

void gjt_print_line(const struct gjt_terminal *terminal, enum gjt_style style, const char *format,
		    ...)
{
	FORMAT_ARGUMENTS(text);
	put(terminal, style, g_strchomp(text), terminal->width);
	fputc('\n', terminal->file);
}

void gjt_print_block(const struct gjt_terminal *terminal, int indent, const char *text)
{
	while (*text) {
		const size_t length = strcspn(text, "\n");
		g_autofree char *line = g_strdelimit(g_strndup(text, length), "\t", ' ');

		gjt_print(terminal, GJT_PLAIN, "%*s%s", length ? indent : 0, "", g_strchomp(line));
		fputc('\n', terminal->file);
		text += length + (text[length] == '\n');
	}
}

void gjt_tell(const char *format, ...)
{
	FORMAT_ARGUMENTS(text);
	g_autoptr(GString) line = g_string_new("gpujittrace: ");

	gjt_append_printable(line, text);
	fprintf(stderr, "%s\n", line->str);
}

bool gjt_fail(GError **error, const char *format, ...)
{
	FORMAT_ARGUMENTS(text);
	g_set_error_literal(error, g_quark_from_static_string("gpujittrace"), 0, text);
	return false;
}

void gjt_show_progress(const char *activity, double fraction)
{
	const int done = (int)(CLAMP(fraction, 0, 1) * BAR_WIDTH);

	if (!isatty(STDERR_FILENO))
		return;
	if (fraction < 0)
		fputs("\r\033[K", stderr);
	else
		fprintf(stderr, "\r%s [%.*s%*s] %3.0f%%", activity, done,
			"##############################", BAR_WIDTH - done, "",
			MIN(fraction, 1) * 100);
}
