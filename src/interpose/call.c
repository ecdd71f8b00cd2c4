#include "src/interpose/call.h"

GJT_THREAD_LOCAL const struct gjt_binding *gjt_open_call;

void gjt_call_enter(struct gjt_call *call)
{
	const enum gjt_call_id id = call->binding->row->call;

	gjt_call_enter_as(call, id, gjt_event_types[gjt_entry_of(id)].widths);
}

void gjt_call_leave(const struct gjt_call *call, int result)
{
	const enum gjt_call_id id = call->binding->row->call;

	gjt_call_leave_as(call, result, id, gjt_event_types[gjt_exit_of(id)].widths);
}
