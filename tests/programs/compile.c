/* Links one version of NVRTC and nvJitLink in the ordinary way. It is built as a plugin, once for
 * each major version, and prints what its own libraries made. */
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void compile_and_link(void);

void compile_and_link(void)
{
	const char *options[] = { "-arch=sm_90" };
	nvrtcProgram program;
	nvJitLinkHandle link;
	size_t size = 0;

	nvrtcCreateProgram(&program, "__global__ void one(int *p) { *p = 1; }", "one.cu", 0, NULL,
			   NULL);
	printf("%d", nvrtcCompileProgram(program, 1, options));
	nvrtcGetPTXSize(program, &size);
	char *ptx = calloc(size + 1, 1);

	nvrtcGetPTX(program, ptx);
	nvrtcDestroyProgram(&program);
	printf(" %.10s", strstr(ptx, "release"));
	printf(" %d", nvJitLinkCreate(&link, 1, options));
	printf(" %d", nvJitLinkAddData(link, NVJITLINK_INPUT_PTX, ptx, size, "one.ptx"));
	printf(" %d\n", nvJitLinkComplete(link));
	nvJitLinkDestroy(&link);
	fflush(stdout);
	free(ptx);
}
