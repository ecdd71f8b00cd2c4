#include "tools/util/pool.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/util/terminal.h"

#define REDRAW_MS 200

struct worker {
	pid_t pid; /* 0 if this place is empty */
	FILE *channel;
	size_t job;
	bool is_busy;
};

struct gjt_pool {
	struct gjt_pool_tasks tasks;
	unsigned size;
	struct worker *workers;
	GQueue waiting;
	size_t done;
};

static const int stopping_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
	interruption = number;
}

/* A signal that was ignored from the start stays so, as under nohup. */
static void handle_signals(void (*handler)(int))
{
	for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++)
		if (signal(stopping_signals[i], handler) == SIG_IGN)
			signal(stopping_signals[i], SIG_IGN);
}

G_NORETURN static void serve(const struct gjt_pool *pool, int channel)
{
	size_t job;

	for (unsigned i = 0; i < pool->size; i++)
		if (pool->workers[i].pid)
			close(fileno(pool->workers[i].channel));
	handle_signals(SIG_IGN);
	if (!pool->tasks.finishes_jobs)
		prctl(PR_SET_PDEATHSIG, SIGKILL);

	FILE *out = fdopen(channel, "w");

	while (recv(channel, &job, sizeof job, MSG_WAITALL) == sizeof job) {
		g_autoptr(json_t) result = pool->tasks.work(job, pool->tasks.data);

		json_dumpf(result, out, JSON_COMPACT);
		fputc('\n', out);
		fflush(out);
	}
	_exit(0);
}

static bool spawn(struct gjt_pool *pool, struct worker *worker)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;

	const pid_t pid = fork();

	if (pid == 0) {
		close(ends[0]);
		serve(pool, ends[1]);
	}
	close(ends[1]);
	if (pid > 0)
		*worker = (struct worker){ .pid = pid, .channel = fdopen(ends[0], "r") };
	else
		close(ends[0]);
	return pid > 0;
}

/* Returns its wait status. */
static int dismiss(struct worker *worker)
{
	int status = 0;

	fclose(worker->channel);
	waitpid(worker->pid, &status, 0);
	*worker = (struct worker){ 0 };
	return status;
}

static void deliver(struct gjt_pool *pool, size_t job, json_t *result)
{
	pool->done++;
	if (!pool->tasks.take(job, result, pool->tasks.data))
		g_queue_clear(&pool->waiting);
}

/* Returns how many workers are busy. */
static unsigned hand_out(struct gjt_pool *pool)
{
	unsigned busy = 0;

	for (struct worker *worker = pool->workers; worker < pool->workers + pool->size; worker++) {
		if (!worker->is_busy && pool->waiting.length && !interruption &&
		    (worker->pid || spawn(pool, worker))) {
			worker->job = GPOINTER_TO_SIZE(g_queue_pop_head(&pool->waiting));
			worker->is_busy = true;
			send(fileno(worker->channel), &worker->job, sizeof worker->job,
			     MSG_NOSIGNAL);
		}
		busy += worker->is_busy;
	}
	while (!busy && pool->waiting.length && !interruption) {
		g_autoptr(json_t) result =
			json_pack("{s:s+}", "crash", "cannot start a process: ", g_strerror(errno));

		deliver(pool, GPOINTER_TO_SIZE(g_queue_pop_head(&pool->waiting)), result);
	}
	return busy;
}

static void collect(struct gjt_pool *pool, struct worker *worker)
{
	const size_t job = worker->job;
	g_autofree char *line = NULL;
	size_t size;
	g_autoptr(json_t) result =
		getline(&line, &size, worker->channel) > 0 ? json_loads(line, 0, NULL) : NULL;

	worker->is_busy = false;
	if (!result) {
		const int status = dismiss(worker);

		result = json_pack("{s:s+}", "crash", "the compiler crashed: ",
				   WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status))
						       : "it ended its process");
	} else if (json_object_get(result, "crowded") && pool->size > 1) {
		dismiss(worker);
		*worker = pool->workers[--pool->size];
		g_queue_push_head(&pool->waiting, GSIZE_TO_POINTER(job));
		return;
	}
	deliver(pool, job, result);
}

static void await_one(struct gjt_pool *pool)
{
	g_autofree struct pollfd *requests = g_new(struct pollfd, pool->size);

	for (unsigned i = 0; i < pool->size; i++)
		requests[i] = (struct pollfd){
			pool->workers[i].is_busy ? fileno(pool->workers[i].channel) : -1, POLLIN, 0
		};
	if (poll(requests, pool->size, REDRAW_MS) <= 0)
		return;
	/* Backwards, since collecting can move the last worker. */
	for (unsigned i = pool->size; i--;)
		if (requests[i].revents)
			collect(pool, &pool->workers[i]);
}

struct gjt_pool *gjt_pool_new(unsigned workers, struct gjt_pool_tasks tasks)
{
	struct gjt_pool *pool = g_new(struct gjt_pool, 1);

	*pool = (struct gjt_pool){ .tasks = tasks,
				   .size = workers,
				   .workers = g_new0(struct worker, workers) };
	fflush(NULL);
	signal(SIGCHLD, SIG_DFL);
	return pool;
}

bool gjt_pool_run(struct gjt_pool *pool, const GArray *jobs, const char *activity)
{
	bool has_told = false;

	pool->done = 0;
	for (guint i = 0; i < jobs->len; i++)
		g_queue_push_tail(&pool->waiting, GSIZE_TO_POINTER(g_array_index(jobs, size_t, i)));
	if (pool->tasks.finishes_jobs)
		handle_signals(note_interruption);
	while (hand_out(pool)) {
		if (interruption && !has_told) {
			gjt_show_progress("", -1);
			gjt_tell(
				"stopping once the compiles under way are done; interrupt again to leave them running");
			handle_signals(SIG_DFL);
			has_told = true;
		}
		gjt_show_progress(activity, (double)pool->done / jobs->len);
		await_one(pool);
	}
	gjt_show_progress("", -1);
	handle_signals(SIG_DFL);
	g_queue_clear(&pool->waiting);
	return !interruption;
}

void gjt_pool_free(struct gjt_pool *pool)
{
	/* Letting go of a GPU takes a while, so all start on that at once. */
	for (unsigned i = 0; i < pool->size; i++)
		if (pool->workers[i].pid)
			shutdown(fileno(pool->workers[i].channel), SHUT_WR);
	for (unsigned i = 0; i < pool->size; i++)
		if (pool->workers[i].pid)
			dismiss(&pool->workers[i]);
	g_free(pool->workers);
	g_free(pool);
}
