/* Gathers the facts around each call that builds, and judges how it came out. */
#pragma once

#include "tools/model/process.h"

void gjt_builds_init(struct gjt_process *process);
void gjt_builds_clear(struct gjt_process *process);
void gjt_build_free(void *data);

struct gjt_build *gjt_build_enter(struct gjt_process *process, struct gjt_thread *thread,
				  const struct gjt_open_call *call);
void gjt_build_leave(struct gjt_thread *thread, struct gjt_build *build, int64_t duration,
		     int result);
void gjt_builds_take_fact(struct gjt_process *process, const struct gjt_event *event);
void gjt_builds_take_expression(const struct gjt_open_call *call);
/* A call on a module or a kernel failed. A library's load succeeds even when its code does not. */
void gjt_builds_take_late_error(const struct gjt_object *object, int result);
