/* Just enough scanning of PTX and of CUDA C++ to find a header and the names of kernels. */
#include "src/common/formats.h"

static struct gjt_span as_text(struct gjt_bytes bytes)
{
	return (struct gjt_span){ (const char *)bytes.data, bytes.size };
}

static void advance(struct gjt_span *text, size_t count)
{
	text->start += count;
	text->length -= count;
}

/* Moves past the next `marker`, or to the end. */
static bool skip_past(struct gjt_span *text, const char *marker)
{
	const char *found = memmem(text->start, text->length, marker, strlen(marker));

	advance(text, found ? (size_t)(found - text->start) + strlen(marker) : text->length);
	return found;
}

static bool is_word_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_' || c == '$' || c == '.' || c == '%';
}

static bool equals(struct gjt_span token, const char *word)
{
	return token.length == strlen(word) && memcmp(token.start, word, token.length) == 0;
}

/* A word or one other character; empty at the end. */
static struct gjt_span next_token(struct gjt_span *text)
{
	while (text->length) {
		if (gjt_strip_prefix(text, "//"))
			skip_past(text, "\n");
		else if (gjt_strip_prefix(text, "/*"))
			skip_past(text, "*/");
		else if ((unsigned char)text->start[0] <= ' ')
			advance(text, 1);
		else
			break;
	}
	struct gjt_span token = { text->start, 0 };

	while (token.length < text->length && is_word_character(token.start[token.length]))
		token.length++;
	if (!token.length && text->length)
		token.length = 1;
	advance(text, token.length);
	return token;
}

bool gjt_ptx_read_header(struct gjt_bytes bytes, struct gjt_code *code)
{
	static const struct gjt_constant tenths[] = { { 10, "" }, { 0, NULL } };
	struct gjt_span text = as_text(bytes);
	int64_t version;
	int64_t arch;

	if (!equals(next_token(&text), ".version") ||
	    !gjt_parse_quantity(next_token(&text), tenths, &version) || version > UINT16_MAX)
		return false;
	if (!equals(next_token(&text), ".target") || !gjt_parse_arch(next_token(&text), &arch))
		arch = 0;
	*code = (struct gjt_code){
		.kind = GJT_IMAGE_PTX,
		.arch = (unsigned)arch,
		.ptx_version = (unsigned)version,
		.plain_size = bytes.size,
		.payload = bytes,
	};
	return true;
}

bool gjt_ptx_each_kernel(struct gjt_bytes bytes, gjt_kernel_name_fn *visit, void *data)
{
	for (struct gjt_span text = as_text(bytes); skip_past(&text, ".entry");) {
		if (!text.length || is_word_character(text.start[0]))
			continue;
		const struct gjt_span name = next_token(&text);

		if (name.length && is_word_character(name.start[0]) && visit(name, data))
			return true;
	}
	return false;
}

/* The name is the first word before a parenthesis that is not an attribute such as
 * __launch_bounds__. Macros can hide it. */
bool gjt_source_each_kernel(struct gjt_bytes bytes, gjt_kernel_name_fn *visit, void *data)
{
	for (struct gjt_span text = as_text(bytes); skip_past(&text, "__global__");) {
		struct gjt_span name = next_token(&text);
		struct gjt_span token = next_token(&text);

		while (token.length && (!equals(token, "(") ||
					(name.length > 2 && memcmp(name.start, "__", 2) == 0))) {
			name = token;
			token = next_token(&text);
		}
		if (token.length && visit(name, data))
			return true;
	}
	return false;
}
