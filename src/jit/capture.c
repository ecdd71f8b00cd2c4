#include "src/jit/capture.h"

#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/common/text.h"
#include "src/facts/cache.h"
#include "src/guest/config.h"
#include "src/record/recorder.h"

/* A log or a time that still holds this was not written: the driver failed before it got that far.
 */
#define UNTOUCHED_TEXT "\1"
#define UNTOUCHED_TIME UINT32_MAX
#define RESIDENT_LOG_BYTES (64U << 10)

/* Captures are never unmapped: cuda.h does not promise that a library's logs are done with when its
 * load returns. Only the pages that were written take memory. */
static struct gjt_capture *_Atomic free_captures;

static void push_free(struct gjt_capture *first)
{
	struct gjt_capture *last = first;

	while (last->next_free)
		last = last->next_free;
	while (!atomic_compare_exchange_weak(&free_captures, &last->next_free, first))
		;
}

struct gjt_capture *gjt_capture_acquire(void)
{
	/* Taking the whole list is safe without a lock, where taking one entry is not. */
	struct gjt_capture *capture = atomic_exchange(&free_captures, NULL);

	if (capture && capture->next_free)
		push_free(capture->next_free);
	if (capture)
		return capture;
	capture = mmap(NULL, sizeof *capture, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (capture == MAP_FAILED)
		return NULL;
	madvise(capture, sizeof *capture, MADV_NOHUGEPAGE);
	return capture;
}

void gjt_capture_release(struct gjt_capture *capture)
{
	if (!capture)
		return;
	if (strnlen(capture->info_text, RESIDENT_LOG_BYTES) == RESIDENT_LOG_BYTES ||
	    strnlen(capture->error_text, RESIDENT_LOG_BYTES) == RESIDENT_LOG_BYTES)
		madvise(capture, sizeof *capture, MADV_DONTNEED);
	capture->next_free = NULL;
	push_free(capture);
}

static void prepare_log(struct gjt_plan *plan, struct gjt_log *log, unsigned buffer_key,
			enum gjt_option_id size_id)
{
	const int64_t override = gjt_config()->overrides[size_id];
	void **buffer = gjt_option_slot(plan->program, buffer_key);

	log->limit = override == GJT_UNSET ? GJT_LOG_LIMIT : (size_t) override;
	log->program_size = gjt_option_slot(plan->program, gjt_options[size_id].key);
	if (buffer && log->program_size) {
		log->program_text = *buffer;
		log->program_capacity = gjt_slot_get(log->program_size);
	}
	if (override != GJT_UNSET)
		plan->choices[size_id].effective = override;
	gjt_plan_set(plan, buffer_key, (uintptr_t)log->text);
	/* A small limit for the trace must not cut the program's own log short. */
	gjt_plan_set(plan, gjt_options[size_id].key,
		     log->program_text ? GJT_LOG_LIMIT : log->limit);
}

static bool is_switched_on(struct gjt_plan *plan, enum gjt_option_id id)
{
	const int64_t override = gjt_config()->overrides[id];

	if (override != GJT_UNSET)
		plan->choices[id].effective = override;
	return override != 0;
}

void gjt_capture_prepare(struct gjt_capture *capture)
{
	struct gjt_plan *plan = &capture->plan;

	capture->info = (struct gjt_log){ .text = memcpy(capture->info_text, UNTOUCHED_TEXT, 2) };
	capture->error = (struct gjt_log){ .text = memcpy(capture->error_text, UNTOUCHED_TEXT, 2) };
	capture->recorded_ms = 0;
	capture->is_verbose = false;
	if (!gjt_plan_is_merged(plan))
		return;
	prepare_log(plan, &capture->info, CU_JIT_INFO_LOG_BUFFER,
		    GJT_OPTION_INFO_LOG_BUFFER_SIZE_BYTES);
	prepare_log(plan, &capture->error, CU_JIT_ERROR_LOG_BUFFER,
		    GJT_OPTION_ERROR_LOG_BUFFER_SIZE_BYTES);
	capture->hides_verbose = plan->choices[GJT_OPTION_LOG_VERBOSE].requested <= 0;
	capture->is_verbose = is_switched_on(plan, GJT_OPTION_LOG_VERBOSE);
	gjt_plan_set(plan, CU_JIT_LOG_VERBOSE, capture->is_verbose);
	if (is_switched_on(plan, GJT_OPTION_WALL_TIME) ||
	    gjt_option_slot(plan->program, CU_JIT_WALL_TIME))
		gjt_plan_set(plan, CU_JIT_WALL_TIME, UNTOUCHED_TIME);
}

static bool was_written(const struct gjt_log *log)
{
	return strcmp(log->text, UNTOUCHED_TEXT) != 0;
}

/* Not every "info" line is a verbose one, so these are known by their words. */
static bool is_verbose_line(const char *line, size_t length)
{
	static const char *const starts[] = { "ptxas         .", "info    : " };
	static const char *const phrases[] = {
		" bytes gmem", ": Compiling entry function ", ": Function properties for ",
		": Used ",     ": Compile time = ",           ": Overriding "
	};

	for (size_t i = 0; i < GJT_COUNT_OF(starts); i++)
		if (gjt_starts_with(line, starts[i]))
			return true;
	for (size_t i = 0; gjt_starts_with(line, "ptxas info") && i < GJT_COUNT_OF(phrases); i++)
		if (memmem(line, length, phrases[i], strlen(phrases[i])))
			return true;
	return false;
}

static size_t append_clipped(const struct gjt_log *log, size_t used, const char *text,
			     size_t length)
{
	if (used + 1 < log->program_capacity) {
		const size_t room = log->program_capacity - 1 - used;

		memcpy(log->program_text + used, text, length < room ? length : room);
	}
	return used + length;
}

static void return_log(const struct gjt_log *log, bool hides_verbose)
{
	size_t used = 0;

	if (!log->program_text || !was_written(log))
		return;
	for (const char *line = log->text; *line;) {
		const size_t length = strcspn(line, "\n");

		if (!hides_verbose || !is_verbose_line(line, length)) {
			used = append_clipped(log, used, "\n", used > 0);
			used = append_clipped(log, used, line, length);
		}
		line += length + (line[length] == '\n');
	}
	if (log->program_capacity)
		log->program_text[used < log->program_capacity ? used : log->program_capacity - 1] =
			'\0';
	gjt_slot_set(log->program_size,
		     used < log->program_capacity ? (uint32_t)used : log->program_capacity);
}

static void **written_time(const struct gjt_plan *plan)
{
	void **slot =
		gjt_plan_is_merged(plan) ? gjt_option_slot(plan->merged, CU_JIT_WALL_TIME) : NULL;

	return slot && gjt_slot_get(slot) != UNTOUCHED_TIME ? slot : NULL;
}

void gjt_capture_return_outputs(const struct gjt_capture *capture)
{
	void **ours = written_time(&capture->plan);
	void **theirs = ours ? gjt_option_slot(capture->plan.program, CU_JIT_WALL_TIME) : NULL;

	return_log(&capture->info, capture->hides_verbose);
	return_log(&capture->error, false);
	if (theirs)
		gjt_slot_set(theirs, gjt_slot_get(ours));
	gjt_plan_return_outputs(&capture->plan);
}

void gjt_record_log(const char *kind, const char *text, size_t length)
{
	char piece[GJT_LOG_PIECE + 1];

	for (size_t left = length < GJT_LOG_LIMIT ? length : GJT_LOG_LIMIT; left;) {
		const size_t taken = left < GJT_LOG_PIECE ? left : GJT_LOG_PIECE;

		*(char *)mempcpy(piece, text, taken) = '\0';
		GJT_RECORD(log, .kind = kind, .text = piece);
		text += taken;
		left -= taken;
	}
}

static bool record_news(struct gjt_log *log, const char *kind)
{
	const size_t length = was_written(log) ? strnlen(log->text, log->limit - 1) : 0;
	size_t start = log->recorded_bytes;

	if (length <= start)
		return false;
	start += log->text[start] == '\n';
	gjt_record_log(kind, log->text + start, length - start);
	log->recorded_bytes = length;
	return true;
}

bool gjt_capture_record(struct gjt_capture *capture)
{
	void **time = written_time(&capture->plan);
	const float total_ms = time ? gjt_value_float((union gjt_value){ gjt_slot_get(time) }) : 0;
	const double new_ms = (double)total_ms - (double)capture->recorded_ms;
	const bool has_error = record_news(&capture->error, "error");
	const char *new_info = capture->info.text + capture->info.recorded_bytes;

	if (record_news(&capture->info, "info") && !has_error && strstr(new_info, "ptxas info"))
		gjt_count_compile();
	capture->recorded_ms = total_ms;
	/* Only a verbose log with room to spare shows a cache hit, by its silence. */
	const bool is_telling = capture->is_verbose && was_written(&capture->info) &&
				capture->info.recorded_bytes + 1 < capture->info.limit;

	GJT_RECORD(build, .logged = is_telling, .timed = time != NULL,
		   .compile_ns = new_ms > 0 ? (uint64_t)(new_ms * 1e6) : 0);
	return has_error;
}
