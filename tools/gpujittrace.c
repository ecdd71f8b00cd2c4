#include <errno.h>
#include <locale.h>

#include "tools/commands/command.h"
#include "tools/util/spelling.h"

static const struct gjt_command *const commands[] = {
	&gjt_run_command,     &gjt_summary_command, &gjt_show_command,
	&gjt_explain_command, &gjt_diff_command,    &gjt_warm_command,
	&gjt_replay_command,  &gjt_export_command,  &gjt_pack_command,
};

static void print_help(FILE *file)
{
	fputs("Usage: gpujittrace COMMAND [OPTION...]\n\n"
	      "Traces the CUDA calls and the JIT of any program, without rebuilding it.\n\nCommands:\n",
	      file);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(file, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nStart with:  gpujittrace run -- ./app\nMore on one: gpujittrace COMMAND --help\n",
	      file);
}

static const struct gjt_command *nearest_command(const char *name)
{
	const struct gjt_command *nearest = commands[0];

	for (size_t i = 1; i < G_N_ELEMENTS(commands); i++)
		if (gjt_edit_distance(name, commands[i]->name) <
		    gjt_edit_distance(name, nearest->name))
			nearest = commands[i];
	return nearest;
}

static int refuse_command(const char *name)
{
	g_autofree char *program = g_find_program_in_path(name);

	if (gjt_edit_distance(name, nearest_command(name)->name) <= 2 && !program)
		gjt_tell("no command '%s'; did you mean '%s'?", name, nearest_command(name)->name);
	else if (program)
		gjt_tell("no command '%s'; to trace that program, use: gpujittrace run -- %s", name,
			 name);
	else
		gjt_tell("no %s '%s'; see 'gpujittrace --help'",
			 name[0] == '-' ? "option" : "command", name);
	return GJT_EXIT_BAD_INPUT;
}

static int dispatch(char **arguments)
{
	char help_option[] = "--help";
	char *name = arguments[0];

	if (!name) {
		print_help(stderr);
		return GJT_EXIT_BAD_INPUT;
	}
	if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
		puts("gpujittrace " PACKAGE_VERSION);
		return GJT_EXIT_OK;
	}
	const bool wants_help =
		strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;

	if (wants_help && !arguments[1]) {
		print_help(stdout);
		return GJT_EXIT_OK;
	}
	name = arguments[wants_help];
	if (strcmp(name, nearest_command(name)->name) != 0)
		return refuse_command(name);
	return nearest_command(name)->main(wants_help ? (char *[]){ name, help_option, NULL }
						      : arguments);
}

int main(int count, char **arguments)
{
	/* Tables are laid out in UTF-8, and numbers and messages are the same everywhere. */
	setlocale(LC_CTYPE, "C.UTF-8");
	const int status = dispatch(arguments + (count > 0));

	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	if (errno != EPIPE)
		gjt_tell("cannot write the output: %s", g_strerror(errno));
	return GJT_EXIT_FAILED;
}
