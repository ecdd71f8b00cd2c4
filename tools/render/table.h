/* Prints rows of JSON objects as aligned columns, or as CSV. */
#pragma once

#include "tools/report/json.h"
#include "tools/util/terminal.h"

enum gjt_cell {
	GJT_AS_TEXT,
	GJT_AS_FILE,  /* a path, of which a brief table has the last part */
	GJT_AS_TALLY, /* an object of counts: "compiled", or "2 cached, 1 failed" */
	/* The rest are aligned to the right. */
	GJT_AS_NUMBER,
	GJT_AS_COUNT,
	GJT_AS_SIZE,
	GJT_AS_DURATION,
	GJT_AS_MOMENT, /* nanoseconds since the start of the run */
	GJT_AS_SHARE,
};

/* When a text table has a column. CSV has them all. */
enum gjt_presence {
	GJT_ALWAYS,
	GJT_IF_USED,  /* some row has more than null, 0 or nothing */
	GJT_IF_KNOWN, /* some row has more than null */
	GJT_IF_VARIED,
	GJT_IN_FULL, /* as GJT_IF_KNOWN, but not in a brief table */
	GJT_CSV_ONLY,
};

/* A list of these ends with a null key. */
struct gjt_column {
	const char *key;
	const char *heading;
	enum gjt_cell cell;
	enum gjt_presence presence;
};

struct gjt_table_style {
	size_t most_rows;  /* SIZE_MAX for a full table */
	int64_t run_start; /* if this is not 0, moments are times of day */
};

void gjt_print_table(const struct gjt_terminal *terminal, const struct gjt_column *columns,
		     const json_t *rows, struct gjt_table_style style);
void gjt_print_csv(FILE *file, const struct gjt_column *columns, const json_t *rows);
/* Whether a value is more than null, 0 or nothing. */
bool gjt_cell_is_used(const json_t *value);
/* A value as plain text, with no units. */
void gjt_append_cell(GString *out, const json_t *value);
/* A cell as a table has it, which the caller frees. `row` may be null. */
char *gjt_cell_text(const struct gjt_column *column, const json_t *row,
		    struct gjt_table_style style);
