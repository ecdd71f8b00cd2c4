#include "tools/render/listing.h"

#include "tools/model/inventory.h"
#include "tools/render/call-text.h"

/* A call that is still open holds back at most this many later ones. */
#define QUEUE_SIZE 16384U
/* A launch waits this long for the fact that names its kernel. */
#define HELD_LINES 32U
#define WRITE_BYTES (64U << 10)
#define TERMINAL_TEXT_BYTES 60U

struct line {
	struct thread *thread;
	int32_t pid;
	enum gjt_call_id call;
	bool has_entry, has_exit;
	bool is_evicted; /* it has left the queue unfinished, and its thread owns it */
	bool is_shown;   /* as unfinished */
	int64_t start, end;
	const char *kernel_name;
	GString *remarks;    /* what the compiler or the driver said, or NULL */
	GStringChunk *texts; /* holds the text among `inputs`, or NULL */
	union gjt_value inputs[GJT_MOST_INPUTS], outputs[GJT_MOST_OUTPUTS];
};

struct thread {
	int32_t tid;
	unsigned depth;
	struct line *open[GJT_MOST_NESTING];
	struct line *last; /* the call that ended last, while it is in the queue */
};

struct gjt_listed_process {
	GHashTable *threads;
	struct thread *last_thread;
	GHashTable *kernel_names;
};

struct gjt_listing {
	const struct gjt_run *run;
	struct gjt_listing_filter filter;
	struct gjt_terminal terminal;
	GString *out;
	GStringChunk *names;
	GPtrArray *processes;
	uint64_t first, next;
	struct line queue[QUEUE_SIZE];
};

static void free_process(void *data)
{
	struct gjt_listed_process *process = data;

	g_hash_table_unref(process->threads);
	g_hash_table_unref(process->kernel_names);
	g_free(process);
}

struct gjt_listing *gjt_listing_new(const struct gjt_run *run, struct gjt_listing_filter filter,
				    struct gjt_terminal terminal)
{
	struct gjt_listing *listing = g_new0(struct gjt_listing, 1);

	listing->run = run;
	listing->filter = filter;
	listing->terminal = terminal;
	listing->out = g_string_sized_new(2 * (size_t)WRITE_BYTES);
	listing->names = g_string_chunk_new(WRITE_BYTES);
	listing->processes = g_ptr_array_new_with_free_func(free_process);
	return listing;
}

struct gjt_listed_process *gjt_listing_add_process(struct gjt_listing *listing)
{
	struct gjt_listed_process *process = g_new0(struct gjt_listed_process, 1);

	process->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	process->kernel_names = g_hash_table_new(NULL, NULL);
	g_ptr_array_add(listing->processes, process);
	return process;
}

static void write_out(struct gjt_listing *listing)
{
	fwrite(listing->out->str, 1, listing->out->len, listing->terminal.file);
	g_string_truncate(listing->out, 0);
}

static bool has_failed(const struct line *line)
{
	return line->has_exit && gjt_is_error(line->call, line->outputs[0].integer);
}

static void append_ending(struct gjt_listing *listing, const struct line *line,
			  struct gjt_call_style style)
{
	const enum gjt_event_id exit = gjt_exit_of(line->call);
	const bool is_red = listing->terminal.has_colour && has_failed(line);
	GString *out = listing->out;

	gjt_append(out, is_red ? ") = \033[1;31m" : ") = ");
	gjt_append_result(out, line->call, line->outputs[0].integer);
	gjt_append(out, is_red ? "\033[0m" : "");
	if (line->outputs[0].integer == 0 && gjt_event_types[exit].field_count > 1) {
		gjt_append(out, " [");
		gjt_append_fields(out, exit, line->outputs, 1,
				  (struct gjt_call_style){ NULL, style.most_text });
		gjt_append(out, "]");
	}
	if (line->has_entry) {
		gjt_append(out, " <");
		gjt_append_seconds(out, line->end - line->start, 9);
		gjt_append(out, ">");
	}
	gjt_append(out, "\n");
}

static void print_line(struct gjt_listing *listing, const struct line *line)
{
	const struct gjt_call_style style = { line->kernel_name, listing->terminal.width
									 ? TERMINAL_TEXT_BYTES
									 : SIZE_MAX };
	const int64_t time = line->is_shown ? line->end : line->start;
	GString *out = listing->out;

	if (listing->run->selection->wall_clock)
		gjt_append(out, gjt_wall_clock(time).text);
	else
		gjt_append_seconds(out, time - listing->run->start, 6);
	gjt_append(out, " [");
	gjt_append_decimal(out, (uint32_t)line->pid, 1);
	if (line->thread->tid != line->pid) {
		gjt_append(out, "/");
		gjt_append_decimal(out, (uint32_t)line->thread->tid, 1);
	}
	gjt_append(out, line->is_shown ? "] <resumed> " : "] ");
	gjt_append(out, gjt_call_types[line->call].name);
	gjt_append(out, line->has_entry ? "(" : "(...");
	if (line->has_entry)
		gjt_append_fields(out, gjt_entry_of(line->call), line->inputs, 0, style);
	if (line->has_exit)
		append_ending(listing, line, style);
	else
		gjt_append(out, ") <unfinished>\n");
	if (line->remarks || out->len >= WRITE_BYTES)
		write_out(listing);
	if (line->remarks)
		gjt_print_block(&listing->terminal, 4, line->remarks->str);
}

/* A load can return success and still have the compiler's errors to show. */
static bool passes(const struct gjt_listing *listing, const struct line *line)
{
	const struct gjt_listing_filter *filter = &listing->filter;
	const struct gjt_window window = listing->run->window;

	if (!(filter->families >> gjt_call_types[line->call].family & 1) ||
	    line->start < window.since || line->start > window.until)
		return false;
	return !line->has_exit || ((!filter->only_failed || has_failed(line) || line->remarks) &&
				   line->end - line->start >= filter->slower_than_ns);
}

static void retire(struct gjt_listing *listing, struct line *line)
{
	if (passes(listing, line) && (line->has_exit || !line->is_shown))
		print_line(listing, line);
	if (line->thread->last == line)
		line->thread->last = NULL;
	if (line->remarks)
		g_string_free(line->remarks, TRUE);
	if (line->texts)
		g_string_chunk_free(line->texts);
	if (line->is_evicted)
		g_free(line);
}

static struct line **place_in_thread(const struct line *line)
{
	for (unsigned i = 0; i < line->thread->depth; i++)
		if (line->thread->open[i] == line)
			return &line->thread->open[i];
	return NULL;
}

static void dequeue(struct gjt_listing *listing)
{
	struct line *line = &listing->queue[listing->first++ % QUEUE_SIZE];
	struct line **place = line->has_exit ? NULL : place_in_thread(line);

	if (!place) {
		retire(listing, line);
		return;
	}
	/* With a filter on how calls end, only the end can tell. */
	if (!listing->filter.only_failed && !listing->filter.slower_than_ns &&
	    passes(listing, line)) {
		print_line(listing, line);
		line->is_shown = true;
	}
	line->is_evicted = true;
	*place = g_memdup2(line, sizeof *line);
}

static struct line *enqueue(struct gjt_listing *listing)
{
	while (listing->next - listing->first == QUEUE_SIZE ||
	       (listing->next - listing->first > HELD_LINES &&
		listing->queue[listing->first % QUEUE_SIZE].has_exit))
		dequeue(listing);
	return &listing->queue[listing->next++ % QUEUE_SIZE];
}

static struct line *new_line(struct gjt_listing *listing, struct thread *thread,
			     const struct gjt_event *event)
{
	struct line *line = enqueue(listing);

	memset(line, 0, offsetof(struct line, inputs));
	line->thread = thread;
	line->pid = event->pid;
	line->call = gjt_call_of(event->id);
	line->start = event->time;
	return line;
}

/* Its exit is not in the trace. If it is still in the queue, it is printed in its turn. */
static void close_innermost(struct gjt_listing *listing, struct thread *thread)
{
	struct line *line = thread->open[--thread->depth];

	if (line->is_evicted)
		retire(listing, line);
}

static void take_entry(struct gjt_listing *listing, struct gjt_listed_process *process,
		       struct thread *thread, const struct gjt_event *event)
{
	const struct gjt_event_type *type = &gjt_event_types[event->id];

	if (thread->depth == GJT_MOST_NESTING)
		close_innermost(listing, thread);
	struct line *line = new_line(listing, thread, event);

	line->has_entry = true;
	for (size_t i = 0; i < type->field_count; i++) {
		line->inputs[i] = event->values[i];
		if (type->fields[i].show == GJT_SHOW_KERNEL)
			line->kernel_name = g_hash_table_lookup(
				process->kernel_names, GSIZE_TO_POINTER(event->values[i].number));
		if (type->fields[i].show != GJT_SHOW_TEXT)
			continue;
		line->texts = line->texts ? line->texts : g_string_chunk_new(64);
		line->inputs[i].text = g_string_chunk_insert(line->texts, event->values[i].text);
	}
	thread->open[thread->depth++] = line;
}

static const char *name_kernel(struct gjt_listing *listing, struct gjt_listed_process *process,
			       uint64_t handle, const char *symbol)
{
	g_autofree char *name = gjt_readable_name(symbol);
	g_autoptr(GString) safe = g_string_new(NULL);

	gjt_append_printable(safe, name);
	char *kept = g_string_chunk_insert_const(listing->names, safe->str);

	g_hash_table_insert(process->kernel_names, GSIZE_TO_POINTER(handle), kept);
	return kept;
}

static struct line *line_for_exit(struct gjt_listing *listing, struct thread *thread,
				  const struct gjt_event *event)
{
	unsigned depth = thread->depth;

	while (depth && thread->open[depth - 1]->call != gjt_call_of(event->id))
		depth--;
	if (!depth)
		return new_line(listing, thread, event);
	while (thread->depth > depth)
		close_innermost(listing, thread);
	struct line *line = thread->open[--thread->depth];

	if (!line->is_evicted)
		return line;
	struct line *resumed = memcpy(enqueue(listing), line, sizeof *line);

	resumed->is_evicted = false;
	g_free(line);
	return resumed;
}

static void take_exit(struct gjt_listing *listing, struct gjt_listed_process *process,
		      struct thread *thread, const struct gjt_event *event)
{
	struct line *line = line_for_exit(listing, thread, event);

	line->has_exit = true;
	line->end = event->time;
	memcpy(line->outputs, event->values, sizeof line->outputs);
	thread->last = line;
	if ((line->call == GJT_CALL_cuModuleGetFunction ||
	     line->call == GJT_CALL_cuLibraryGetKernel) &&
	    line->has_entry && !has_failed(line))
		name_kernel(listing, process, line->outputs[1].number,
			    line->inputs[GJT_FIELD_cuModuleGetFunction_entry_name].text);
}

static void add_remark(struct line *line, const char *text, const char *ending)
{
	if (!line)
		return;
	if (!line->remarks)
		line->remarks = g_string_new(NULL);
	g_string_append(g_string_append(line->remarks, text), ending);
}

static void take_fact(struct gjt_listing *listing, struct gjt_listed_process *process,
		      struct thread *thread, const struct gjt_event *event)
{
	if (event->id == GJT_EVENT_log && strcmp(GJT_FACT(log, event)->kind, "error") == 0) {
		add_remark(thread->last, GJT_FACT(log, event)->text, "");
	} else if (event->id == GJT_EVENT_message && thread->depth) {
		add_remark(thread->open[thread->depth - 1], GJT_FACT(message, event)->text,
			   g_str_has_suffix(GJT_FACT(message, event)->text, "\n") ? "" : "\n");
	} else if (event->id == GJT_EVENT_kernel && *GJT_FACT(kernel, event)->name) {
		const char *name = name_kernel(listing, process, GJT_FACT(kernel, event)->kernel,
					       GJT_FACT(kernel, event)->name);

		if (thread->last)
			thread->last->kernel_name = name;
	}
}

static struct thread *thread_of(struct gjt_listed_process *process, int32_t tid)
{
	struct thread *thread = process->last_thread;

	if (!thread || thread->tid != tid)
		thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));
	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->tid = tid;
		g_hash_table_insert(process->threads, GINT_TO_POINTER(tid), thread);
	}
	return process->last_thread = thread;
}

void gjt_listing_take(struct gjt_listing *listing, struct gjt_listed_process *process,
		      const struct gjt_event *event)
{
	struct thread *thread = thread_of(process, event->tid);

	if (gjt_is_fact(event->id))
		take_fact(listing, process, thread, event);
	else if (gjt_is_entry(event->id))
		take_entry(listing, process, thread, event);
	else
		take_exit(listing, process, thread, event);
}

void gjt_listing_flush(struct gjt_listing *listing)
{
	while (listing->first < listing->next)
		dequeue(listing);
	write_out(listing);
	fflush(listing->terminal.file);
}

void gjt_listing_finish(struct gjt_listing *listing)
{
	GJT_EACH(const struct gjt_listed_process, process, listing->processes) {
		g_autoptr(GPtrArray) threads = gjt_values_of(process->threads);

		GJT_EACH(struct thread, thread, threads)
			while (thread->depth)
				close_innermost(listing, thread);
	}
	gjt_listing_flush(listing);
	g_ptr_array_unref(listing->processes);
	g_string_chunk_free(listing->names);
	g_string_free(listing->out, TRUE);
	g_free(listing);
}
