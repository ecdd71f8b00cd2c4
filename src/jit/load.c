/* Every way to load a module or a library. */
#include <errno.h>
#include <stdlib.h>

#include "src/common/text.h"
#include "src/guest/config.h"
#include "src/interpose/driver.h"
#include "src/jit/build.h"
#include "tracepoints/via.h"

struct load {
	struct gjt_call *call;
	void **handle;
	const void *code; /* an image, or a path */
	bool is_file;
	bool is_library;
	bool takes_options;
	struct gjt_option_list options;
	struct gjt_option_list library_options;

	struct gjt_input input;
	void *forced; /* the image to load instead */
	struct gjt_capture *capture;
	bool is_planned; /* the call carries the options of the capture */
};

static int call_as_asked(const struct load *load, const void *code, struct gjt_option_list options)
{
	const struct gjt_option_list more = load->library_options;

	if (load->is_library)
		return GJT_REAL(load->call, load->handle, code, options.keys, options.values,
				options.count, more.keys, more.values, more.count);
	if (load->takes_options)
		return GJT_REAL(load->call, load->handle, code, options.count, options.keys,
				options.values);
	return GJT_REAL(load->call, load->handle, code);
}

/* Calls that take no options become cuModuleLoadDataEx, which has the same errors and the same
 * cache key. A file's forced PTX has to go in from memory too. */
static int call_with_plan(const struct load *load)
{
	const struct gjt_option_list options = load->capture->plan.merged;
	const struct gjt_option_list more = load->library_options;
	const struct gjt_driver *driver = gjt_driver();

	if (!load->takes_options) {
		const void *code = load->is_file ? load->input.mapping.data : load->code;

		return driver->load_module(load->handle, load->forced ? load->forced : code,
					   options.count, options.keys, options.values);
	}
	if (load->forced && load->is_file)
		return driver->load_library(load->handle, load->forced, options.keys,
					    options.values, options.count, more.keys, more.values,
					    more.count);
	return call_as_asked(load, load->forced ? load->forced : load->code, options);
}

/* Going to another function would pass over a second interposer. */
static bool may_reroute(const struct load *load)
{
	const struct gjt_binding *binding = load->call->binding;

	return binding->real == gjt_driver_symbol(binding, gjt_call_types[binding->row->call].name);
}

static bool can_carry_options(const struct load *load)
{
	return load->takes_options || (load->input.usable == GJT_USABLE_PTX && may_reroute(load));
}

static void make_plan(struct load *load, const char *withheld)
{
	gjt_plan_make(&load->capture->plan, load->options, GJT_SCOPE_LOAD,
		      gjt_driver_overrides(withheld), NULL);
	gjt_capture_prepare(load->capture);
}

static void prepare(struct load *load)
{
	GJT_AS_GUEST;

	load->input = load->is_file ? gjt_input_file(load->call, load->code)
				    : gjt_input_at(load->call, load->code);
	load->capture = gjt_capture_acquire();
	/* cuModuleLoad* refuse the runtime's wrapper, and must go on doing so. */
	const bool is_wrapped = !load->is_file && load->code != load->input.image.bytes.data;

	if (load->capture && (load->is_library || !is_wrapped) &&
	    ((load->takes_options && !load->is_file) ||
	     (gjt_config()->force_ptx && may_reroute(load))))
		load->forced = gjt_force_ptx(&load->input);
	gjt_input_record(load->call, &load->input, "input");
	gjt_input_record_parts(load->call, &load->input);
	/* Saved before the call, so that it is there if the compiler crashes. */
	gjt_input_save(load->call, &load->input,
		       load->input.usable == GJT_USABLE_PTX ||
			       load->input.usable == GJT_USABLE_NONE);
	if (!load->capture)
		return;
	const char *withheld = gjt_why_withheld(&load->input);

	load->is_planned = can_carry_options(load);
	make_plan(load, withheld || load->is_planned ? withheld : GJT_NOT_ACCEPTED);
}

static void finish(struct load *load, int result)
{
	GJT_AS_GUEST;

	if (load->capture)
		gjt_capture_return_outputs(load->capture);
	const bool has_error = gjt_record_build(
		load->call, load->capture ? &load->capture->plan : NULL, load->capture);

	gjt_input_save(load->call, &load->input, has_error || result != 0);
	gjt_capture_release(load->capture);
	gjt_input_close(&load->input);
	/* A library may go on reading its image for as long as it is loaded, so that copy stays. */
	if (!load->is_library || result != 0)
		free(load->forced);
}

static int run(struct load *load)
{
	int result;

	if (!load->call->binding->recorded && !gjt_settings_change_code(gjt_config()))
		return call_as_asked(load, load->code, load->options);
	prepare(load);
	gjt_call_enter(load->call);
	result = load->is_planned ? call_with_plan(load)
				  : call_as_asked(load, load->code, load->options);
	if (result == CUDA_ERROR_INVALID_VALUE && load->is_planned &&
	    load->capture->plan.has_overrides) {
		make_plan(load, GJT_REFUSED);
		result = call_with_plan(load);
	}
	gjt_call_leave(load->call, result);
	finish(load, result);
	return result;
}

int gjt_module_load(struct gjt_call *call, void **module, void *image)
{
	return run(&(struct load){ .call = call, .handle = module, .code = image });
}

int gjt_module_load_file(struct gjt_call *call, void **module, const char *path)
{
	return run(&(struct load){ .call = call, .handle = module, .code = path, .is_file = true });
}

int gjt_module_load_ex(struct gjt_call *call, void **module, void *image, unsigned count,
		       void *keys, void *values)
{
	return run(&(struct load){ .call = call,
				   .handle = module,
				   .code = image,
				   .takes_options = true,
				   .options = { count, keys, values } });
}

static int load_library(struct load load)
{
	load.is_library = load.takes_options = true;
	return run(&load);
}

int gjt_library_load(struct gjt_call *call, void **library, void *image, void *keys, void *values,
		     unsigned count, void *library_keys, void *library_values,
		     unsigned library_count)
{
	return load_library((struct load){
		.call = call,
		.handle = library,
		.code = image,
		.options = { count, keys, values },
		.library_options = { library_count, library_keys, library_values } });
}

int gjt_library_load_file(struct gjt_call *call, void **library, const char *path, void *keys,
			  void *values, unsigned count, void *library_keys, void *library_values,
			  unsigned library_count)
{
	return load_library((struct load){
		.call = call,
		.handle = library,
		.code = path,
		.is_file = true,
		.options = { count, keys, values },
		.library_options = { library_count, library_keys, library_values } });
}
