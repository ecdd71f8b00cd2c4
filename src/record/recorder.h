/* Sends events to the recorders that are in use. The first event starts them. */
#pragma once

#include "src/record/embedded.h"
#include "src/record/lttng.h"

extern const struct gjt_lttng_module *_Atomic gjt_lttng;

void gjt_record_slowly(enum gjt_event_id id, const union gjt_value *values);

/* `widths` is that of the event's type. */
GJT_HOT void gjt_record_as(enum gjt_event_id id, uint64_t widths, const union gjt_value *values)
{
	if (atomic_load_explicit(&gjt_lttng, memory_order_relaxed) ||
	    !gjt_embedded_write_quickly(id, widths, values))
		gjt_record_slowly(id, values);
}

/* GJT_RECORD(driver, .version = 13000, .path = path) */
#define GJT_RECORD(fact, ...)               \
	gjt_record_slowly(GJT_EVENT_##fact, \
			  (const void *)&(const struct gjt_fact_##fact){ __VA_ARGS__ })

/* Records something that the trace lacks, or a setting that was ignored. */
void gjt_notice(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether this process has recorded anything. */
bool gjt_recorder_is_started(void);
/* Whether it writes a trace folder. This starts the recorders. */
bool gjt_recorder_writes_files(void);
/* Changes when facts that were recorded once are needed again: after a fork, or for a new LTTng
 * session. */
unsigned gjt_recorder_epoch(void);
/* Call once, as the process starts. */
void gjt_recorder_watch_forks(void);
