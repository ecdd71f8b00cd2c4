/* The driver and its GPUs. */
#pragma once

#include "src/interpose/binding.h"

/* After cuInit. */
void gjt_driver_initialized(int result);
/* For a session that missed it. Does nothing before cuInit. */
void gjt_record_driver_again(void);

/* The current context and its device, for a recorded call: NULL and -1 if there is none. */
void *gjt_owner_context(const struct gjt_binding *binding);
int gjt_owner_device(const struct gjt_binding *binding);

/* -1 if no context is current. */
int gjt_current_device(void);
/* 90 for sm_90, of the current GPU or else the first. 0 before the driver is initialized. */
unsigned gjt_current_arch(void);
