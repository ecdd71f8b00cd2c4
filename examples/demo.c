/* A small program with a slow start and a bug, for trying gpujittrace. It compiles a kernel with
 * NVRTC, has the driver compile the PTX, runs it, and then launches a block that is too large for
 * it. */
#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>

#define VALUES 96

static const char source[] =
	"template <int N> __global__ void mix(float *data, int rounds) {\n"
	"  float v[N];\n"
	"  for (int i = 0; i < N; i++) v[i] = data[i * blockDim.x + threadIdx.x];\n"
	"  for (int r = 0; r < rounds; r++)\n"
	"    for (int i = 0; i < N; i++) v[i] = v[i] * v[(i + 7) % N] + r;\n"
	"  for (int i = 0; i < N; i++) data[i * blockDim.x + threadIdx.x] = v[i];\n"
	"}\n";

#define CHECK(call)                                                       \
	do {                                                              \
		const int result = (int)(call);                           \
		if (result != 0) {                                        \
			fprintf(stderr, "demo: CUDA error %d\n", result); \
			exit(1);                                          \
		}                                                         \
	} while (0)

static CUfunction build_kernel(void)
{
	const char *const options[] = { "--gpu-architecture=compute_75" };
	static char ptx[1 << 20];
	nvrtcProgram program;
	const char *symbol;
	CUmodule module;
	CUfunction kernel;
	size_t size;

	CHECK(nvrtcCreateProgram(&program, source, "mix.cu", 0, NULL, NULL));
	CHECK(nvrtcAddNameExpression(program, "mix<96>"));
	CHECK(nvrtcCompileProgram(program, 1, options));
	CHECK(nvrtcGetLoweredName(program, "mix<96>", &symbol));
	CHECK(nvrtcGetPTXSize(program, &size) != NVRTC_SUCCESS || size > sizeof ptx);
	CHECK(nvrtcGetPTX(program, ptx));
	CHECK(cuModuleLoadData(&module, ptx));
	CHECK(cuModuleGetFunction(&kernel, module, symbol));
	CHECK(nvrtcDestroyProgram(&program));
	return kernel;
}

int main(void)
{
	CUcontext context;
	CUstream stream;
	CUevent done;
	CUdeviceptr data;
	int rounds = 100;
	void *arguments[] = { &data, &rounds };

	CHECK(cuInit(0));
	CHECK(cuDevicePrimaryCtxRetain(&context, 0));
	CHECK(cuCtxSetCurrent(context));
	CUfunction kernel = build_kernel();

	CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
	CHECK(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING));
	CHECK(cuMemAlloc(&data, sizeof(float) * VALUES * 1024));
	for (int step = 0; step < 200; step++) {
		CHECK(cuLaunchKernel(kernel, 1, 1, 1, 256, 1, 1, 0, stream, arguments, NULL));
		CHECK(cuEventRecord(done, stream));
		CHECK(cuEventSynchronize(done));
	}
	CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1024, 1, 1, 0, stream, arguments, NULL));
	CHECK(cuStreamSynchronize(stream));
	puts("demo: done");
	return 0;
}
