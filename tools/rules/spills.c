#include "tools/rules/finding.h"

/* The override that held down the registers of this kernel, or NULL. */
static const struct gjt_build_option *cap_on(const struct gjt_inquiry *inquiry,
					     const struct gjt_kernel *kernel)
{
	static const enum gjt_option_id caps[] = { GJT_OPTION_MAX_REGISTERS,
						   GJT_OPTION_THREADS_PER_BLOCK,
						   GJT_OPTION_MIN_CTA_PER_SM,
						   GJT_OPTION_MAX_THREADS_PER_BLOCK };
	const struct gjt_known_image *image =
		kernel->compiled_from ? kernel->compiled_from : kernel->image;

	if (image && image->made_from && strcmp(image->kind, "cubin") == 0)
		image = image->made_from->pdata[0];
	const GPtrArray *builds =
		image ? gjt_inventory_image(inquiry->inventory, image)->builds : NULL;

	GJT_EACH(const struct gjt_build, build, builds) {
		for (size_t i = 0; i < G_N_ELEMENTS(caps); i++) {
			const struct gjt_build_option *option = gjt_build_option(build, caps[i]);

			if (option && option->effective != option->requested &&
			    option->effective == build->process->overrides[caps[i]])
				return option;
		}
	}
	return NULL;
}

static void check(struct gjt_inquiry *inquiry, const struct gjt_kernel *kernel)
{
	const struct gjt_build_option *cap = cap_on(inquiry, kernel);
	/* Only a compile's log tells spills from arrays. Without one, a cap that was reached points
	 * to them. */
	const bool is_logged = kernel->spill_store_bytes >= 0;

	if (is_logged ? !kernel->spill_store_bytes
		      : !cap || (cap->id == GJT_OPTION_MAX_REGISTERS &&
				 kernel->registers < cap->effective))
		return;
	g_autofree char *name = gjt_short_name(kernel->name);
	struct gjt_finding *finding =
		is_logged
			? gjt_find(inquiry, GJT_WARNING, gjt_origin_of(kernel->build),
				   "%s spills registers: %s stored and %s loaded in each thread",
				   name, gjt_size((uint64_t)kernel->spill_store_bytes).text,
				   gjt_size((uint64_t)kernel->spill_load_bytes).text)
			: gjt_find(
				  inquiry, GJT_WARNING, gjt_origin_of(kernel->build),
				  "%s probably spills registers: it has %s of local memory in each thread",
				  name, gjt_size((uint64_t)kernel->local_bytes).text);

	gjt_evidence(finding, "it has %s, and was launched %s",
		     gjt_counted((uint64_t)kernel->registers, "register").text,
		     gjt_counted(kernel->launches, "time").text);
	if (cap) {
		gjt_evidence(finding, "the override %s=%" G_GINT64_FORMAT " limits its registers",
			     gjt_options[cap->id].name, cap->effective);
		gjt_fix(finding, "loosen the override, or keep it from this kernel with --match");
	} else {
		gjt_evidence(finding, "no override caused this");
		gjt_fix(finding,
			"raise the kernel's __launch_bounds__ or -maxrregcount if it has them, or keep fewer values live");
	}
}

GJT_RULE(spills)
{
	GJT_EACH(const struct gjt_kernel_use, use, inquiry->inventory->kernels)
		if (use->kernel.launches &&
		    (use->kernel.spill_store_bytes > 0 || use->kernel.local_bytes > 0))
			check(inquiry, &use->kernel);
}
