/* The driver's linker. Its logs and time go to the arrays of cuLinkCreate, until cuLinkDestroy. */
#include <stdlib.h>

#include "src/common/formats.h"
#include "src/guest/config.h"
#include "src/guest/registry.h"
#include "src/jit/build.h"
#include "tracepoints/via.h"

struct addition {
	struct gjt_call *call;
	void *link;
	unsigned type;
	const void *data; /* NULL for a file */
	size_t size;
	const char *name;
	bool is_file;
	struct gjt_option_list options;
};

static struct gjt_registry captures;

static struct gjt_capture *capture_of(const void *link)
{
	return (struct gjt_capture *)gjt_registry_get(&captures, (uintptr_t)link);
}

static bool is_watched(const struct gjt_call *call)
{
	return call->binding->recorded || gjt_settings_change_code(gjt_config());
}

static int create(struct gjt_call *call, struct gjt_capture *capture,
		  struct gjt_option_list program, const char *withheld, void **link)
{
	gjt_plan_make(&capture->plan, program, GJT_SCOPE_LINK, gjt_driver_overrides(withheld),
		      NULL);
	gjt_capture_prepare(capture);
	const struct gjt_option_list merged = capture->plan.merged;

	return GJT_REAL(call, merged.count, merged.keys, merged.values, link);
}

static struct gjt_capture *acquire(void)
{
	GJT_AS_GUEST;

	return gjt_capture_acquire();
}

int gjt_link_create(struct gjt_call *call, unsigned count, void *keys, void *values, void **link)
{
	const struct gjt_option_list program = { count, keys, values };
	struct gjt_capture *capture = is_watched(call) ? acquire() : NULL;

	if (!capture)
		return GJT_TRACED(call, count, keys, values, link);
	gjt_call_enter(call);
	/* With a match, each input gets its own overrides once it is known. */
	int result =
		create(call, capture, program, gjt_config()->match ? GJT_NOT_MATCHED : NULL, link);

	if (result == CUDA_ERROR_INVALID_VALUE && capture->plan.has_overrides)
		result = create(call, capture, program, GJT_REFUSED, link);
	gjt_call_leave(call, result);
	GJT_AS_GUEST;

	gjt_capture_return_outputs(capture);
	gjt_record_build(call, &capture->plan, capture);
	if (result == 0)
		gjt_registry_set(&captures, (uintptr_t)*link, (uintptr_t)capture);
	else
		gjt_capture_release(capture);
	return result;
}

static int add(const struct addition *addition, struct gjt_option_list options)
{
	if (addition->is_file)
		return GJT_REAL(addition->call, addition->link, addition->type, addition->name,
				options.count, options.keys, options.values);
	return GJT_REAL(addition->call, addition->link, addition->type, addition->data,
			addition->size, addition->name, options.count, options.keys,
			options.values);
}

static struct gjt_input inspect(struct addition *addition, void **forced)
{
	struct gjt_input input = addition->is_file
					 ? gjt_input_file(addition->call, addition->name)
					 : gjt_input_sized(addition->call, addition->data,
							   addition->size, addition->name);

	*forced = addition->is_file ? NULL : gjt_force_ptx(&input);
	if (*forced) {
		addition->data = *forced;
		addition->size = gjt_image_claimed_size(
			(struct gjt_bytes){ *forced, GJT_FATBIN_HEADER_BYTES });
	}
	gjt_input_record(addition->call, &input, "input");
	/* A link can only be made again from all of its inputs. */
	gjt_input_save(addition->call, &input, true);
	return input;
}

/* Options of its own are an error for an input that the driver does not compile. */
static const char *why_withheld(const struct gjt_input *input, const struct gjt_capture *capture)
{
	const char *reason = gjt_why_withheld(input);

	if (!reason && input->usable != GJT_USABLE_PTX && !capture->plan.has_overrides)
		return GJT_NOT_ACCEPTED;
	return reason;
}

static int add_input(struct addition *addition)
{
	struct gjt_capture *capture = capture_of(addition->link);
	struct gjt_input input;
	struct gjt_plan plan;
	void *forced;

	if (!capture) {
		gjt_call_enter(addition->call);
		return gjt_call_returned(addition->call, add(addition, addition->options));
	}
	{
		GJT_AS_GUEST;

		input = inspect(addition, &forced);
		gjt_plan_make(&plan, addition->options, GJT_SCOPE_LINK_INPUT,
			      gjt_driver_overrides(why_withheld(&input, capture)), &capture->plan);
	}
	gjt_call_enter(addition->call);
	int result = add(addition, plan.has_overrides ? plan.merged : plan.program);

	if (result == CUDA_ERROR_INVALID_VALUE && plan.has_overrides) {
		gjt_plan_make(&plan, addition->options, GJT_SCOPE_LINK_INPUT,
			      gjt_driver_overrides(GJT_REFUSED), &capture->plan);
		result = add(addition, plan.program);
	}
	gjt_call_leave(addition->call, result);
	GJT_AS_GUEST;

	gjt_capture_return_outputs(capture);
	if (plan.has_overrides)
		gjt_plan_return_outputs(&plan);
	gjt_record_build(addition->call, &plan, capture);
	gjt_input_close(&input);
	free(forced);
	return result;
}

int gjt_link_add_data(struct gjt_call *call, void *link, unsigned type, void *data, size_t size,
		      const char *name, unsigned count, void *keys, void *values)
{
	return add_input(&(struct addition){
		call, link, type, data, size, name, false, { count, keys, values } });
}

int gjt_link_add_file(struct gjt_call *call, void *link, unsigned type, const char *path,
		      unsigned count, void *keys, void *values)
{
	return add_input(&(struct addition){
		call, link, type, NULL, 0, path, true, { count, keys, values } });
}

int gjt_link_complete(struct gjt_call *call, void *link, void **cubin, size_t *size)
{
	const int result = GJT_TRACED(call, link, cubin, size);
	GJT_AS_GUEST;
	struct gjt_capture *capture = capture_of(link);

	if (capture)
		gjt_capture_return_outputs(capture);
	if (result == 0 && cubin && call->binding->recorded) {
		const struct gjt_input output = gjt_input_at(call, *cubin);

		gjt_input_record(call, &output, "output");
	}
	gjt_record_build(call, NULL, capture);
	return result;
}

int gjt_link_destroy(struct gjt_call *call, void *link)
{
	struct gjt_capture *capture = capture_of(link);

	/* Another thread may be given this handle as soon as it is free. */
	gjt_registry_set(&captures, (uintptr_t)link, 0);
	const int result = GJT_TRACED(call, link);
	GJT_AS_GUEST;

	if (result == 0)
		gjt_capture_release(capture);
	return result;
}
