/* What the tables describe: the calls, the events and their fields. Both recorders and the reader
 * work from these descriptions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Goes up when a reader of the last release would misread a trace. */
#define GJT_FORMAT_VERSION 1
#define GJT_PROVIDER_PREFIX "gpujittrace:"
#define GJT_MAX_FIELDS 24
/* Of an exit event, with its result. */
#define GJT_MOST_OUTPUTS 4
/* A longer name is cut. Logs come in pieces that fit a small LTTng sub-buffer. */
#define GJT_TEXT_LIMIT 65535
#define GJT_LOG_PIECE 3000

/* The ways to spell the default streams, as in cuda.h. A null stream is the legacy one. */
#define GJT_STREAM_LEGACY 1
#define GJT_STREAM_PER_THREAD 2
#define GJT_RESULT_NOT_READY 600

#define GJT_HOT static inline __attribute__((always_inline))
#define GJT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A list of these ends with a null name. */
struct gjt_constant {
	int64_t value;
	const char *name;
};

#include "tracepoints/events.h"

enum gjt_family {
	GJT_FAMILY_LINK,
	GJT_FAMILY_MODULE,
	GJT_FAMILY_COMPILE,
	GJT_FAMILY_STREAM,
	GJT_FAMILY_EVENT,
	GJT_FAMILY_LAUNCH,
	GJT_FAMILY_CONTEXT,
	GJT_FAMILY_MEMORY,
	GJT_FAMILY_COUNT
};

#define GJT_ALL_FAMILIES ((1U << GJT_FAMILY_COUNT) - 1)

enum gjt_library {
	GJT_LIBRARY_DRIVER,
	GJT_LIBRARY_NVRTC,
	GJT_LIBRARY_NVJITLINK,
	GJT_LIBRARY_CUPTI,
	GJT_LIBRARY_PROCESS,
};

enum gjt_trait {
	GJT_TRAIT_CREATES = 1 << 0,
	GJT_TRAIT_DESTROYS = 1 << 1,
	GJT_TRAIT_LAUNCHES = 1 << 2,
	GJT_TRAIT_BLOCKS = 1 << 3,
	GJT_TRAIT_POLLS = 1 << 4,
	GJT_TRAIT_BUILDS = 1 << 5,
};

enum gjt_show {
	GJT_SHOW_UINT,
	GJT_SHOW_INT,
	GJT_SHOW_HEX,
	GJT_SHOW_FLOAT,
	GJT_SHOW_TEXT,
	GJT_SHOW_ENUM,
	GJT_SHOW_BITS,
	GJT_SHOW_RESULT,
	GJT_SHOW_DEVICE,
	GJT_SHOW_CALLER,
	GJT_SHOW_CONTEXT,
	GJT_SHOW_STREAM,
	GJT_SHOW_EVENT,
	GJT_SHOW_MODULE,
	GJT_SHOW_KERNEL,
	GJT_SHOW_LINK,
	GJT_SHOW_PROGRAM,
};

/* A fact's struct has the layout of an array of these. A float is its 32 bits, in `number`. */
union gjt_value {
	uint64_t number;
	int64_t integer;
	const char *text;
};

struct gjt_field {
	const char *name;
	uint8_t bytes; /* 0 for text */
	enum gjt_show show;
	const struct gjt_constant *constants;
};

struct gjt_event_type {
	const char *name;
	const struct gjt_field *fields;
	uint16_t field_count;
	uint16_t fixed_bytes; /* of all fields but text */
	uint32_t signs;       /* a bit for each signed field */
	/* Each field's bytes in four bits, the first field lowest, so that the hot loops need one
	 * load. 0 if there is text, or if that cannot hold them all. */
	uint64_t widths;
};

struct gjt_call_type {
	const char *name;
	enum gjt_family family;
	enum gjt_library library;
	unsigned traits;
};

extern const struct gjt_call_type gjt_call_types[GJT_CALL_COUNT];
extern const struct gjt_event_type gjt_event_types[GJT_EVENT_COUNT];
extern const struct gjt_constant gjt_family_names[];

/* NULL for a value that the list lacks. */
const char *gjt_constant_name(const struct gjt_constant *constants, int64_t value);
/* The index of the first field that is shown so, or -1. */
int gjt_field_shown_as(enum gjt_event_id event, enum gjt_show show);
/* The index of the field of that name, or -1. */
int gjt_field_named(enum gjt_event_id event, const char *name);

static inline enum gjt_event_id gjt_entry_of(enum gjt_call_id call)
{
	return (enum gjt_event_id)(2 * call);
}

static inline enum gjt_event_id gjt_exit_of(enum gjt_call_id call)
{
	return (enum gjt_event_id)(2 * call + 1);
}

static inline enum gjt_call_id gjt_call_of(enum gjt_event_id event)
{
	return (enum gjt_call_id)(event / 2);
}

static inline bool gjt_is_fact(enum gjt_event_id event)
{
	return event >= 2 * GJT_CALL_COUNT;
}

static inline bool gjt_is_entry(enum gjt_event_id event)
{
	return !gjt_is_fact(event) && event % 2 == 0;
}

static inline bool gjt_is_signed(enum gjt_show show)
{
	return show == GJT_SHOW_INT || show == GJT_SHOW_RESULT || show == GJT_SHOW_DEVICE;
}

static inline bool gjt_is_error(enum gjt_call_id call, int64_t result)
{
	return result != 0 &&
	       !(result == GJT_RESULT_NOT_READY && (gjt_call_types[call].traits & GJT_TRAIT_POLLS));
}

static inline float gjt_value_float(union gjt_value value)
{
	const uint32_t bits = (uint32_t)value.number;
	float number;

	memcpy(&number, &bits, sizeof number);
	return number;
}
