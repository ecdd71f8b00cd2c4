#include "src/interpose/call.h"

#include "src/record/recorder.h"

GJT_THREAD_LOCAL const struct gjt_binding *gjt_open_call;

void gjt_call_enter(struct gjt_call *call)
{
	const struct gjt_binding *binding = call->binding;

	call->outer = gjt_open_call;
	gjt_open_call = binding;
	if (binding->recorded)
		gjt_record(gjt_entry_of(binding->row->call), call->inputs);
}

static uint64_t read_output(const struct gjt_output *output)
{
	uint64_t wide;
	int32_t narrow;

	if (!output->from)
		return 0;
	if (output->bytes == sizeof wide) {
		memcpy(&wide, output->from, sizeof wide);
		return wide;
	}
	memcpy(&narrow, output->from, sizeof narrow);
	return (uint32_t)narrow;
}

void gjt_call_leave(const struct gjt_call *call, int result)
{
	gjt_open_call = call->outer;
	if (!call->binding->recorded)
		return;
	const enum gjt_event_id id = gjt_exit_of(call->binding->row->call);
	union gjt_value values[GJT_MAX_FIELDS];

	values[0].integer = result;
	/* After a failure the outputs are the program's garbage, or not even memory. */
	for (uint32_t i = 1; i < gjt_event_types[id].field_count; i++)
		values[i].number = result == 0 ? read_output(&call->outputs[i - 1]) : 0;
	gjt_record(id, values);
}
