/* Does to the shim what real programs do. Each scenario counts the cuStreamQuery calls that
 * returned, in a file that outlives a kill: guest SCENARIO COUNTER-FILE [NUMBER]. */
#include <cuda.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define MOST_QUERIES 2000000

static _Atomic uint64_t *returned;
static CUcontext context;
static CUstream stream;
static long number;
static char **own_arguments;
static atomic_bool is_stopping;

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	printf("failed: %s\n", what);
	fflush(stdout);
	_exit(1);
}

static void query(long count)
{
	for (long i = 0; i < count; i++) {
		errno = EDOM;
		require(cuStreamQuery(stream) == CUDA_SUCCESS && errno == EDOM,
			"a query, with errno kept");
		++*returned;
	}
}

static void *query_many(void *unused)
{
	query(number);
	return unused;
}

/* The limit keeps a hang from filling the disk. */
static void *query_until_stopped(void *unused)
{
	while (!is_stopping && *returned < MOST_QUERIES)
		query(1);
	return unused;
}

static void in_threads(void *(*work)(void *), void (*meanwhile)(void))
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		require(pthread_create(&threads[i], NULL, work, NULL) == 0, "a thread");
	if (meanwhile)
		meanwhile();
	is_stopping = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void await(pid_t child)
{
	int status;

	require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a child");
}

static void loop(void)
{
	query(number);
}

static void threads(void)
{
	in_threads(query_many, NULL);
}

static void forever(void)
{
	in_threads(query_until_stopped, (void (*)(void))(void *)pause);
}

static void fork_children(void)
{
	for (long i = 0; i < number; i++) {
		const pid_t child = fork();

		if (child == 0) {
			query(10);
			exit(0);
		}
		await(child);
	}
}

static void fork_while_recording(void)
{
	in_threads(query_until_stopped, fork_children);
}

static void start_copies(void)
{
	char *const arguments[] = { own_arguments[0], strdup("loop"), own_arguments[2], strdup("5"),
				    NULL };
	pid_t child = vfork(); /* NOLINT: the point of the test */

	if (child == 0) {
		execv("/proc/self/exe", arguments);
		_exit(1);
	}
	await(child);
	require(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) == 0,
		"posix_spawn");
	await(child);
	query(5);
	execv("/proc/self/exe", arguments);
}

/* The program's next file is descriptor 0, and then 1 and 2. None may get the shim's output. */
static void daemonize(void)
{
	const int folder = open(".", O_PATH);
	int finished[2];

	query(number);
	require(pipe(finished) == 0 && dup2(folder, 100) == 100 && dup2(finished[1], 101) == 101,
		"descriptors");
	if (fork() != 0) {
		close(finished[1]);
		close(101);
		require(read(finished[0], &number, 1) == 0, "the daemon's end");
		return;
	}
	if (setsid() < 0 || chdir("/") != 0)
		_exit(1);
	for (int fd = 0; fd < 100; fd++)
		close(fd);
	for (int fd = 0; fd < 3; fd++)
		if (openat(100, "daemon-data", O_WRONLY | O_CREAT | O_APPEND, 0600) != fd)
			_exit(1);
	query(number);
	exit(0);
}

static void close_everything(void)
{
	for (int round = 0; round < 10; round++) {
		query(number);
		syscall(SYS_close_range, 3, UINT_MAX, 0);
	}
}

static void query_once_more(void *unused)
{
	(void)unused;
	query(1);
}

static void *query_to_the_last(void *key)
{
	query(1);
	pthread_setspecific(*(pthread_key_t *)key, key);
	return NULL;
}

/* The key comes after the shim's own, so its destructor runs when the thread's stream is gone. */
static void short_threads(void)
{
	pthread_attr_t attributes;
	pthread_key_t key;
	pthread_t thread;

	pthread_key_create(&key, query_once_more);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
	for (long i = 0; i < number; i++) {
		require(pthread_create(&thread, &attributes, query_to_the_last, &key) == 0,
			"a thread");
		pthread_join(thread, NULL);
	}
}

static void query_at_exit(void)
{
	query(1);
}

static void callbacks(void)
{
	require(atexit(query_at_exit) == 0 &&
			cuLaunchHostFunc(stream, query_once_more, NULL) == CUDA_SUCCESS,
		"callbacks");
}

static void exit_now(void *unused)
{
	(void)unused;
	_exit(0);
}

static void exit_inside_call(void)
{
	query(number);
	cuLaunchHostFunc(stream, exit_now, NULL);
}

static void with_limit(int resource, rlim_t value)
{
	struct rlimit before;

	query(10);
	getrlimit((__rlimit_resource_t)resource, &before);
	setrlimit((__rlimit_resource_t)resource, &(struct rlimit){ value, before.rlim_max });
	query(number);
	setrlimit((__rlimit_resource_t)resource, &before);
}

static void no_descriptors(void)
{
	with_limit(RLIMIT_NOFILE, 3);
}

static void small_files(void)
{
	with_limit(RLIMIT_FSIZE, 8192);
}

/* Waits for a line, so that a test can do something to the trace in between. */
static void two_parts(void)
{
	query(number);
	puts("waiting");
	fflush(stdout);
	require(getchar() != EOF, "a line");
	query(number);
}

static void *tick(void *unused)
{
	unsigned flags;

	while (!is_stopping) {
		for (int i = 0; i < 10; i++)
			cuStreamGetFlags(stream, &flags);
		usleep(10000);
	}
	return unused;
}

static void sleep_a_while(void *unused)
{
	(void)unused;
	usleep(30000);
}

/* A thread spins while another ticks, with one slow call and one failure half way. */
static void server(void)
{
	pthread_t ticker;

	require(pthread_create(&ticker, NULL, tick, NULL) == 0, "a thread");
	query(number / 2);
	cuLaunchHostFunc(stream, sleep_a_while, NULL);
	cuStreamGetPriority(stream, NULL);
	query(number / 2);
	is_stopping = true;
	pthread_join(ticker, NULL);
}

/* All of this comes before main. */
__attribute__((constructor)) static void start_cuda(void)
{
	require(cuInit(0) == CUDA_SUCCESS &&
			cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS &&
			cuCtxSetCurrent(context) == CUDA_SUCCESS &&
			cuStreamCreate(&stream, 0) == CUDA_SUCCESS,
		"starting CUDA");
}

int main(int count, char **arguments)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "loop", loop },
		{ "threads", threads },
		{ "forever", forever },
		{ "fork", fork_while_recording },
		{ "exec", start_copies },
		{ "daemon", daemonize },
		{ "close", close_everything },
		{ "short-threads", short_threads },
		{ "callbacks", callbacks },
		{ "exit-inside", exit_inside_call },
		{ "no-descriptors", no_descriptors },
		{ "small-files", small_files },
		{ "two-parts", two_parts },
		{ "server", server },
	};

	require(count > 2, "arguments");
	const int fd = open(arguments[2], O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	require(fd >= 0 && ftruncate(fd, sizeof *returned) == 0, "the counter");
	returned = mmap(NULL, sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	own_arguments = arguments;
	number = count > 3 ? strtol(arguments[3], NULL, 10) : 1;
	for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
		if (strcmp(scenarios[i].name, arguments[1]) == 0) {
			scenarios[i].run();
			return 0;
		}
	}
	return 2;
}
