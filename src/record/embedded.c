#include "src/record/embedded.h"

#include <errno.h>
#include <pthread.h>

#include "src/record/budget.h"
#include "src/record/folder.h"
#include "src/record/status.h"

#define RETRY_NS UINT64_C(100000000)

GJT_THREAD_LOCAL struct gjt_writer *gjt_thread_writer;
/* With no writer in sight, this means that a signal has interrupted an event. */
static GJT_THREAD_LOCAL bool has_writer;
static pthread_key_t exit_key;
static bool has_exit_key;

static void close_packet(struct gjt_writer *writer)
{
	if (!writer->stream.packet)
		return;
	const size_t size = writer->stream.packet->packet_bits / CHAR_BIT;

	gjt_stream_unmap(&writer->stream);
	gjt_budget_packet_closed(writer, size);
}

/* A later destructor that calls CUDA gets a writer again, and this then runs again. */
static void release_writer(void *unused)
{
	struct gjt_writer *writer = gjt_thread_writer;

	(void)unused;
	if (!writer)
		return;
	GJT_AS_GUEST;

	gjt_thread_writer = NULL;
	close_packet(writer);
	gjt_budget_release_writer(writer);
	has_writer = false;
}

int gjt_embedded_start(const struct gjt_fact_process *process)
{
	if (!has_exit_key)
		has_exit_key = pthread_key_create(&exit_key, release_writer) == 0;
	gjt_clock_probe();
	gjt_budget_start();
	const int error = gjt_folder_create();

	return error ? error : gjt_status_create(process);
}

void gjt_embedded_forget_thread(void)
{
	gjt_thread_writer = NULL;
	has_writer = false;
}

/* Packets double, so that an idle thread costs little and a busy one seldom comes here. */
static int start_packet(struct gjt_writer *writer, size_t need, int32_t tid)
{
	const struct gjt_ctf_packet *last = writer->stream.packet;
	const size_t doubled = last ? 2 * last->packet_bits / CHAR_BIT : 0;
	const size_t largest = gjt_budget_largest_packet();
	const size_t size = gjt_packet_size_for(need, doubled < largest ? doubled : largest);

	struct gjt_spare_packet spare = { 0 };

	close_packet(writer);

	int error = gjt_budget_reserve(size, writer, &spare);

	if (error)
		return error;
	error = gjt_stream_grow(&writer->stream, size, tid, gjt_writer_now(writer), &spare);
	if (error)
		gjt_budget_refund(size);
	return error;
}

static void write_event(struct gjt_writer *writer, enum gjt_event_id id,
			const union gjt_value *values, int32_t tid)
{
	const size_t need = gjt_ctf_most_bytes(id, values) + gjt_room_for_exit(id);

	if (gjt_stream_room(&writer->stream) < need) {
		if (gjt_monotonic_ns() < writer->retry_time) {
			gjt_status_count_loss(0);
			return;
		}
		GJT_AS_GUEST;
		const int error = start_packet(writer, need, tid);

		if (error) {
			writer->retry_time = gjt_monotonic_ns() + RETRY_NS;
			gjt_status_count_loss(error);
			return;
		}
	}
	gjt_stream_append(&writer->stream, id, gjt_writer_now(writer), values);
}

static struct gjt_writer *acquire_writer(void)
{
	GJT_AS_GUEST;

	has_writer = true;
	struct gjt_writer *writer = gjt_budget_acquire_writer();

	has_writer = writer;
	if (writer && has_exit_key)
		pthread_setspecific(exit_key, writer);
	return writer;
}

void gjt_embedded_write(enum gjt_event_id id, const union gjt_value *values, int32_t tid)
{
	struct gjt_writer *writer = has_writer ? gjt_thread_writer : acquire_writer();

	if (!writer) {
		gjt_status_count_loss(has_writer ? -EINTR : -ENOMEM);
		return;
	}
	gjt_thread_writer = NULL;
	atomic_signal_fence(memory_order_seq_cst);
	write_event(writer, id, values, tid);
	atomic_signal_fence(memory_order_seq_cst);
	gjt_thread_writer = writer;
}
