/* Gets the logs and the compile time that the program never asked for, and gives the program what
 * it did ask for as the driver would have. These options leave the driver's cache key alone. */
#pragma once

#include "src/common/plan.h"

struct gjt_log {
	char *text;
	size_t recorded_bytes; /* a link's log grows from call to call */
	size_t limit;          /* of what is recorded */
	char *program_text;
	void **program_size;
	uint32_t program_capacity;
};

struct gjt_capture {
	struct gjt_plan plan;
	struct gjt_log info, error;
	bool is_verbose;
	bool hides_verbose; /* the program did not ask for those lines */
	float recorded_ms;
	struct gjt_capture *next_free;
	char info_text[GJT_LOG_LIMIT];
	char error_text[GJT_LOG_LIMIT];
};

/* NULL if memory ran out. */
struct gjt_capture *gjt_capture_acquire(void);
void gjt_capture_release(struct gjt_capture *capture);
/* Adds the logs and the time to the capture's plan, once that is made. */
void gjt_capture_prepare(struct gjt_capture *capture);
/* After each driver call. */
void gjt_capture_return_outputs(const struct gjt_capture *capture);
/* Records what is new since the last time, and then the `build` fact. Returns whether there was a
 * new error message. */
bool gjt_capture_record(struct gjt_capture *capture);

/* In pieces, and cut at GJT_LOG_LIMIT. */
void gjt_record_log(const char *kind, const char *text, size_t length);
