#include "src/record/status.h"

#include "src/guest/guest.h"
#include "src/guest/lifetime.h"
#include "src/record/clock.h"
#include "src/record/stream.h"

/* The loss event comes first, and its first field brings the others to an 8-byte boundary. */
struct counters {
	_Atomic uint64_t dropped;
	_Atomic uint64_t folds;
};

_Static_assert((sizeof(struct gjt_ctf_packet) + GJT_CTF_HEADER_BYTES + sizeof(uint16_t)) % 8 == 0,
	       "the counters are aligned");

static _Atomic uint16_t *first_error;
static struct counters *counters;

int gjt_status_create(const struct gjt_fact_process *process)
{
	const union gjt_value *values = (const void *)process;
	const union gjt_value nothing_lost[GJT_MAX_FIELDS] = { 0 };
	const size_t need = gjt_ctf_most_bytes(GJT_EVENT_loss, nothing_lost) +
			    gjt_ctf_most_bytes(GJT_EVENT_process, values);
	const uint64_t time = gjt_lifetime_start() + process->age_ns;
	struct gjt_stream stream = { .id = GJT_STATUS_STREAM };
	const int error = gjt_stream_grow(&stream, gjt_packet_size_for(need, 0), 0, time, NULL);

	if (error)
		return error;
	first_error = (void *)gjt_stream_append(&stream, GJT_EVENT_loss, time, nothing_lost);
	counters = (void *)(first_error + 1);
	gjt_stream_append(&stream, GJT_EVENT_process, time, values);
	return 0;
}

void gjt_status_count_loss(int error)
{
	uint16_t none = 0;

	counters->dropped++;
	if (error && atomic_compare_exchange_strong(first_error, &none, (uint16_t)-error) &&
	    !gjt_is_compiler()) {
		GJT_AS_GUEST;

		gjt_say("events are being lost: %s", strerror(-error));
	}
}

void gjt_status_mark_fold(void)
{
	counters->folds++;
}
