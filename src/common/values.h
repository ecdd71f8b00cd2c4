/* Values as people type them: any letter case, "-" or "_", stray spaces, quotes or a CR. */
#pragma once

#include "tracepoints/vocabulary.h"

/* A piece of a longer string. */
struct gjt_span {
	const char *start;
	size_t length;
};

static inline struct gjt_span gjt_span_of(const char *text)
{
	return (struct gjt_span){ text, strlen(text) };
}

/* Without the white space and the pair of quotes around it. */
struct gjt_span gjt_trim(struct gjt_span text);
bool gjt_same_word(struct gjt_span text, const char *word);
/* Removes `prefix` from the start of `text`, if it is there. */
bool gjt_strip_prefix(struct gjt_span *text, const char *prefix);
/* Moves the next item of a list with commas or spaces from `list` to `item`. */
bool gjt_next_item(struct gjt_span *list, struct gjt_span *item);

/* Each returns false for text that it does not accept. */
bool gjt_parse_word(struct gjt_span text, const struct gjt_constant *words, int64_t *value);
bool gjt_parse_switch(struct gjt_span text, int64_t *value);
bool gjt_parse_count(struct gjt_span text, int64_t *value);
/* 4096, 64K, 1.5 GiB: always powers of 1024. */
bool gjt_parse_size(struct gjt_span text, int64_t *bytes);
/* A bit for each enum gjt_family. */
bool gjt_parse_families(struct gjt_span list, int64_t *families);
/* A decimal number times one of `units`, whose names may include "". */
bool gjt_parse_quantity(struct gjt_span text, const struct gjt_constant *units, int64_t *value);

#define GJT_FAMILY_LIST "link, module, compile, stream, event, launch, context, memory"
