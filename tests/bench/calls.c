/* Times cheap driver calls: calls COUNT THREADS [CALL...]. Prints each call's nanoseconds. "mixed"
 * is a blend of all of them with launches and short-lived events, for making large traces. */
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define MOST_THREADS 2048
#define KERNELS 16

struct worker {
	pthread_t thread;
	CUstream stream;
	CUevent event;
	uint32_t random;
	double nanoseconds;
};

static CUcontext context;
static CUfunction kernels[KERNELS];
static long call_count;
static void (*chosen)(struct worker *worker);
static pthread_barrier_t barrier;

static void get_flags(struct worker *worker)
{
	unsigned flags;

	cuStreamGetFlags(worker->stream, &flags);
}

static void query_event(struct worker *worker)
{
	cuEventQuery(worker->event);
}

static void query_stream(struct worker *worker)
{
	cuStreamQuery(worker->stream);
}

static void record_event(struct worker *worker)
{
	cuEventRecord(worker->event, worker->stream);
}

static void launch(struct worker *worker)
{
	cuLaunchKernel(kernels[worker->random / 256 % KERNELS], 4, 1, 1, 128, 1, 1, 0,
		       worker->stream, NULL, NULL);
}

static void synchronize(struct worker *worker)
{
	cuStreamSynchronize(worker->stream);
}

static void renew_event(struct worker *worker)
{
	if (worker->random / 256 % 8) {
		cuStreamWaitEvent(worker->stream, worker->event, 0);
		return;
	}
	cuEventDestroy(worker->event);
	cuEventCreate(&worker->event, CU_EVENT_DISABLE_TIMING);
}

static void mixed(struct worker *worker)
{
	static void (*const blend[])(struct worker *) = { launch,       launch,      launch,
							  get_flags,    query_event, query_stream,
							  record_event, synchronize, renew_event };

	worker->random = worker->random * 1664525 + 1013904223;
	blend[(worker->random >> 16) % (sizeof blend / sizeof *blend)](worker);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *work(void *data)
{
	struct worker *worker = data;

	cuCtxSetCurrent(context);
	cuStreamCreate(&worker->stream, CU_STREAM_NON_BLOCKING);
	cuEventCreate(&worker->event, CU_EVENT_DISABLE_TIMING);
	cuEventRecord(worker->event, worker->stream);
	cuStreamSynchronize(worker->stream);
	pthread_barrier_wait(&barrier);
	const double start = now();

	for (long i = 0; i < call_count; i++)
		chosen(worker);
	worker->nanoseconds = (now() - start) / (double)call_count;
	cuStreamSynchronize(worker->stream);
	return NULL;
}

static void load_kernels(void)
{
	char ptx[2048] = ".version 8.0\n.target sm_75\n.address_size 64\n";
	char name[32];
	CUmodule module;

	for (int i = 0; i < KERNELS; i++)
		snprintf(ptx + strlen(ptx), sizeof ptx - strlen(ptx),
			 ".visible .entry kernel%d() { ret; }\n", i);
	cuModuleLoadData(&module, ptx);
	for (int i = 0; i < KERNELS; i++) {
		snprintf(name, sizeof name, "kernel%d", i);
		cuModuleGetFunction(&kernels[i], module, name);
	}
}

static void measure(const char *name, long thread_count)
{
	static struct worker workers[MOST_THREADS][4];
	double total = 0;

	if ((chosen == launch || chosen == mixed) && !kernels[0])
		load_kernels();
	pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
	/* Only every fourth is used, so that no two threads share a cache line. */
	for (long i = 0; i < thread_count; i++) {
		workers[i]->random = (uint32_t)i;
		pthread_create(&workers[i]->thread, NULL, work, workers[i]);
	}
	for (long i = 0; i < thread_count; i++) {
		pthread_join(workers[i]->thread, NULL);
		total += workers[i]->nanoseconds;
	}
	pthread_barrier_destroy(&barrier);
	printf("%s %.2f\n", name, total / (double)thread_count);
}

int main(int count, char **arguments)
{
	static const struct {
		const char *name;
		void (*make)(struct worker *worker);
	} calls[] = {
		{ "cuStreamGetFlags", get_flags }, { "cuEventQuery", query_event },
		{ "cuStreamQuery", query_stream }, { "cuEventRecord", record_event },
		{ "cuLaunchKernel", launch },      { "mixed", mixed },
	};
	const long thread_count = count > 2 ? strtol(arguments[2], NULL, 10) : 0;

	if (thread_count < 1 || thread_count > MOST_THREADS || cuInit(0) != CUDA_SUCCESS ||
	    cuDevicePrimaryCtxRetain(&context, 0) != CUDA_SUCCESS)
		return 1;
	cuCtxSetCurrent(context);
	call_count = strtol(arguments[1], NULL, 10);
	for (int i = 3; i < count; i++) {
		for (size_t j = 0; j < sizeof calls / sizeof *calls; j++) {
			chosen = calls[j].make;
			if (strcmp(calls[j].name, arguments[i]) == 0)
				measure(arguments[i], thread_count);
		}
	}
	return 0;
}
