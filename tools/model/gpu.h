/* What CUPTI said of a process: time on the GPU, and the driver's own records. */
#pragma once

#include "tools/model/process.h"

/* Takes gpu_name, gpu_stream, gpu_kernel and driver_work facts. */
void gjt_gpu_take_fact(struct gjt_process *process, const struct gjt_event *event);
void gjt_gpu_take_folded(struct gjt_process *process, const struct gjt_fact_folded *fact);
/* After the last event: gives each kernel its time. */
void gjt_gpu_finish(struct gjt_process *process);
void gjt_gpu_free(struct gjt_gpu *gpu);

/* CUPTI's number for a stream that has just been created, or 0. */
uint32_t gjt_gpu_stream_id(const struct gjt_process *process, uint64_t stream);
/* What ran in a stream, or NULL if the trace does not say. */
const struct gjt_gpu_time *gjt_gpu_stream_time(const struct gjt_process *process,
					       const struct gjt_object *stream);
