#include "src/facts/cupti.h"

#include <stdlib.h>

#include "src/guest/config.h"
#include "src/guest/loader.h"
#include "src/interpose/driver.h"
#include "src/record/recorder.h"
#include "tracepoints/via.h"

static const struct gjt_cupti_module *_Atomic module;
static atomic_bool has_other_client;

static void explain(const char *what, const char *why)
{
	gjt_notice("cupti", "%s: %s", what, why);
	gjt_say("%s: %s", what, why);
}

void gjt_start_cupti(void)
{
	static const struct gjt_cupti_host host = { gjt_record_slowly, gjt_find_symbol,
						    gjt_has_object_named };
	/* This is how Nsight and other tools get into a process, with a CUPTI of their own. */
	const char *injected = getenv("CUDA_INJECTION64_PATH");
	const char *problem = GJT_CUPTI_IS_TAKEN;

	if (!gjt_config()->cupti)
		return;
	if (!has_other_client && !(injected && *injected)) {
		module = gjt_load_module("cupti", GJT_CUPTI_SYMBOL, false);
		problem = module ? module->start(&host, gjt_driver_version())
				 : "this gpujittrace was built without it";
	}
	if (problem)
		explain("tracing without CUPTI", problem);
}

static void give_way(void)
{
	GJT_AS_GUEST;

	has_other_client = true;
	if (module && module->stop())
		explain("GPU times end here",
			"the program started a profiler, which now has CUPTI");
}

int gjt_cupti_subscribe(struct gjt_call *call, void *subscriber, void *callback, void *data)
{
	give_way();
	return GJT_REAL(call, subscriber, callback, data);
}

int gjt_cupti_subscribe_v2(struct gjt_call *call, void *subscriber, void *callback, void *data,
			   void *parameters)
{
	give_way();
	return GJT_REAL(call, subscriber, callback, data, parameters);
}

int gjt_cupti_register(struct gjt_call *call, void *requested, void *completed)
{
	give_way();
	return GJT_REAL(call, requested, completed);
}
