/* An image on its way to the driver or a compiler: what it is, whose it is, and saving it. */
#pragma once

#include "src/common/image.h"
#include "src/interpose/call.h"

struct gjt_input {
	struct gjt_image image; /* no bytes if they cannot be read */
	uint64_t id;
	const char *name;   /* the program's own name for it, or NULL */
	const char *origin; /* the file that holds it, or else the caller's */
	enum gjt_usable usable;
	const void *const *prelinked; /* further fatbins, to link if it has no binary, or NULL */
	bool is_saved;
	char *file_path;
	struct gjt_bytes mapping;
};

/* For an image that comes without a size, which may be the runtime's wrapper of a fatbin. */
struct gjt_input gjt_input_at(const struct gjt_call *call, const void *code);
struct gjt_input gjt_input_sized(const struct gjt_call *call, const void *data, size_t size,
				 const char *name);
struct gjt_input gjt_input_source(const struct gjt_call *call, const char *text, const char *name);
/* The bytes are followed by a terminator. Call gjt_input_close afterwards. */
struct gjt_input gjt_input_file(const struct gjt_call *call, const char *path);
void gjt_input_close(struct gjt_input *input);

/* `role` is "input", "header", "part" or "output". Does nothing unless the call is recorded. */
void gjt_input_record(const struct gjt_call *call, const struct gjt_input *input, const char *role);
/* Records and saves its prelinked fatbins, if the driver will link them. */
void gjt_input_record_parts(const struct gjt_call *call, const struct gjt_input *input);
/* Saves it beside the trace if GPUJITTRACE_SAVE says so. `is_wanted` is what "jit" would do. */
void gjt_input_save(const struct gjt_call *call, struct gjt_input *input, bool is_wanted);
/* Whether GPUJITTRACE_MATCH is unset, or names it. */
bool gjt_input_matches(const struct gjt_input *input);
