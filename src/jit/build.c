#include "src/jit/build.h"

#include "src/common/formats.h"
#include "src/facts/devices.h"
#include "src/guest/config.h"
#include "src/interpose/driver.h"
#include "src/record/recorder.h"

const char *gjt_why_withheld(const struct gjt_input *input)
{
	if (input->usable == GJT_USABLE_BINARY)
		return GJT_READY_BINARY;
	if (input->usable == GJT_USABLE_NONE || input->image.kind == GJT_IMAGE_CUBIN)
		return GJT_NOTHING_TO_COMPILE;
	return !gjt_settings_change_code(gjt_config()) || gjt_input_matches(input)
		       ? NULL
		       : GJT_NOT_MATCHED;
}

static bool driver_knows(unsigned ptx_version)
{
	const struct gjt_release *release = gjt_release_for_ptx(ptx_version);

	return release && release->cuda <= gjt_driver_version();
}

void *gjt_force_ptx(struct gjt_input *input)
{
	struct gjt_code ptx;

	/* A prelinked fatbin's PTX is not whole without its fellows. */
	if (!gjt_config()->force_ptx || input->image.kind != GJT_IMAGE_FATBIN ||
	    input->usable != GJT_USABLE_BINARY || input->prelinked ||
	    !gjt_image_best_ptx(&input->image, gjt_current_arch(), &ptx) ||
	    !driver_knows(ptx.ptx_version) || !gjt_input_matches(input))
		return NULL;
	void *copy = gjt_fatbin_of(&ptx);

	if (copy)
		input->usable = GJT_USABLE_PTX;
	return copy;
}

struct gjt_overrides gjt_driver_overrides(const char *withheld)
{
	return (struct gjt_overrides){ gjt_config()->overrides, withheld, gjt_driver_version() };
}

void gjt_record_choices(const struct gjt_choice choices[GJT_OPTION_COUNT])
{
	for (enum gjt_option_id id = 0; id < GJT_OPTION_COUNT; id++) {
		const struct gjt_choice *choice = &choices[id];

		if (choice->requested != GJT_UNSET || choice->effective != GJT_UNSET ||
		    choice->reason)
			GJT_RECORD(option, .name = gjt_options[id].name,
				   .requested = choice->requested, .effective = choice->effective,
				   .reason = choice->reason);
	}
}

bool gjt_record_build(const struct gjt_call *call, const struct gjt_plan *plan,
		      struct gjt_capture *capture)
{
	if (!call->binding->recorded)
		return false;
	if (plan)
		gjt_record_choices(plan->choices);
	if (capture)
		return gjt_capture_record(capture);
	GJT_RECORD(build, .logged = false);
	return false;
}
