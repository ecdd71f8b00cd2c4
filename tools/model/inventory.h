/* The images and kernels of a whole run, each once, however many processes had it. */
#pragma once

#include "tools/model/run.h"

struct gjt_image_use {
	const struct gjt_known_image *image; /* as the first process saw it */
	const struct gjt_known_image *saved; /* as one that saved it did, or NULL */
	const struct gjt_trace *saved_in;
	GPtrArray *builds;
	uint64_t loads, outcomes[GJT_OUTCOME_COUNT];
	uint64_t compile_ns, total_ns;
};

struct gjt_kernel_use {
	struct gjt_kernel kernel;          /* with the sums of all processes */
	const struct gjt_process *process; /* the first that had it */
	char *name;                        /* demangled */
};

/* Each array has the costliest first. */
struct gjt_inventory {
	GPtrArray *images, *kernels;
	GHashTable *images_by_id;
};

#define GJT_AUTO_INVENTORY __attribute__((cleanup(gjt_inventory_clear)))

struct gjt_inventory gjt_inventory_of(const struct gjt_run *run);
void gjt_inventory_clear(struct gjt_inventory *inventory);
const struct gjt_image_use *gjt_inventory_image(const struct gjt_inventory *inventory,
						const struct gjt_known_image *image);

/* The saved code, with a terminator after it, which the caller frees. It fails if the file is
 * missing, outside the trace, or not what was saved. */
char *gjt_inventory_load(const struct gjt_inventory *inventory, const struct gjt_known_image *known,
			 struct gjt_image *image, GError **error);
/* What a person calls the image: the program's name for it, or else its file's. */
const char *gjt_image_label(const struct gjt_known_image *image);
/* The name of a kernel or a symbol as it was written, which the caller frees. */
char *gjt_readable_name(const char *name);
