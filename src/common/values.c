/* The C library's parsers follow the traced program's locale, so these do without them. */
#include "src/common/values.h"

#define KIB INT64_C(1024)

static bool is_one_of(char character, const char *set)
{
	return character && strchr(set, character);
}

static struct gjt_span trim_spaces(struct gjt_span text)
{
	while (text.length && is_one_of(text.start[0], " \t\r\n")) {
		text.start++;
		text.length--;
	}
	while (text.length && is_one_of(text.start[text.length - 1], " \t\r\n"))
		text.length--;
	return text;
}

struct gjt_span gjt_trim(struct gjt_span text)
{
	text = trim_spaces(text);
	if (text.length >= 2 && is_one_of(text.start[0], "'\"") &&
	    text.start[text.length - 1] == text.start[0])
		text = trim_spaces((struct gjt_span){ text.start + 1, text.length - 2 });
	return text;
}

static int folded(char character)
{
	if (character == '_' || character == ' ')
		return '-';
	return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool gjt_strip_prefix(struct gjt_span *text, const char *prefix)
{
	size_t length = 0;

	for (; prefix[length]; length++)
		if (length == text->length || folded(text->start[length]) != folded(prefix[length]))
			return false;
	text->start += length;
	text->length -= length;
	return true;
}

bool gjt_same_word(struct gjt_span text, const char *word)
{
	return gjt_strip_prefix(&text, word) && text.length == 0;
}

bool gjt_next_item(struct gjt_span *list, struct gjt_span *item)
{
	static const char separators[] = ",; \t\r\n";
	const char *const end = list->start + list->length;
	const char *next = list->start;

	while (next < end && is_one_of(*next, separators))
		next++;
	item->start = next;
	while (next < end && !is_one_of(*next, separators))
		next++;
	item->length = (size_t)(next - item->start);
	*list = (struct gjt_span){ next, (size_t)(end - next) };
	return item->length > 0;
}

bool gjt_parse_word(struct gjt_span text, const struct gjt_constant *words, int64_t *value)
{
	for (text = gjt_trim(text); words->name; words++) {
		if (gjt_same_word(text, words->name)) {
			*value = words->value;
			return true;
		}
	}
	return false;
}

bool gjt_parse_switch(struct gjt_span text, int64_t *value)
{
	static const struct gjt_constant words[] = {
		{ 1, "1" },       { 1, "on" },       { 1, "true" }, { 1, "yes" },   { 1, "y" },
		{ 1, "enabled" }, { 0, "0" },        { 0, "off" },  { 0, "false" }, { 0, "no" },
		{ 0, "n" },       { 0, "disabled" }, { 0, NULL },
	};

	return gjt_parse_word(text, words, value);
}

/* Appends the leading digits to `number`, and returns how many there were. */
static int take_digits(struct gjt_span *text, double *number)
{
	int count = 0;

	for (; text->length && is_one_of(text->start[0], "0123456789"); count++) {
		*number = *number * 10 + (*text->start++ - '0');
		text->length--;
	}
	return count;
}

bool gjt_parse_quantity(struct gjt_span text, const struct gjt_constant *units, int64_t *value)
{
	double number = 0;
	int decimals = 0;
	int64_t unit;

	text = gjt_trim(text);
	gjt_strip_prefix(&text, "+");
	const int digits = take_digits(&text, &number);

	if (gjt_strip_prefix(&text, "."))
		decimals = take_digits(&text, &number);
	if (digits + decimals == 0 || !gjt_parse_word(text, units, &unit))
		return false;
	number *= (double)unit;
	for (; decimals; decimals--)
		number /= 10;
	if (number >= 0x1p62)
		return false;
	*value = (int64_t)number;
	/* There is no half of the smallest unit. */
	return unit > 1 || (double)*value == number;
}

bool gjt_parse_count(struct gjt_span text, int64_t *value)
{
	static const struct gjt_constant no_unit[] = { { 1, "" }, { 0, NULL } };

	return gjt_parse_quantity(text, no_unit, value);
}

bool gjt_parse_size(struct gjt_span text, int64_t *bytes)
{
#define UNIT(letter, size)                                            \
	{ size, letter }, { size, letter "b" }, { size, letter "i" }, \
	{                                                             \
		size, letter "ib"                                     \
	}
	static const struct gjt_constant units[] = {
		{ 1, "" },
		{ 1, "b" },
		{ 1, "bytes" },
		UNIT("k", KIB),
		UNIT("m", KIB << 10),
		UNIT("g", KIB << 20),
		UNIT("t", KIB << 30),
		{ 0, NULL },
	};
#undef UNIT

	return gjt_parse_quantity(text, units, bytes);
}

bool gjt_parse_families(struct gjt_span list, int64_t *families)
{
	static const struct gjt_constant plurals[] = {
		{ GJT_FAMILY_LINK, "links" },       { GJT_FAMILY_MODULE, "modules" },
		{ GJT_FAMILY_COMPILE, "compiles" }, { GJT_FAMILY_STREAM, "streams" },
		{ GJT_FAMILY_EVENT, "events" },     { GJT_FAMILY_LAUNCH, "launches" },
		{ GJT_FAMILY_CONTEXT, "contexts" }, { 0, NULL },
	};
	struct gjt_span item;
	int64_t chosen = 0;
	int64_t family;

	for (list = gjt_trim(list); gjt_next_item(&list, &item);) {
		if (gjt_same_word(item, "all"))
			chosen = GJT_ALL_FAMILIES;
		else if (gjt_parse_word(item, gjt_family_names, &family) ||
			 gjt_parse_word(item, plurals, &family))
			chosen |= INT64_C(1) << family;
		else
			return false;
	}
	if (chosen)
		*families = chosen;
	return chosen != 0;
}
