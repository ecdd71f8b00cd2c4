/* What is recorded once in each process. */
#pragma once

#include "tracepoints/vocabulary.h"

/* Its strings last until the next call. */
struct gjt_fact_process gjt_describe_process(void);
/* The variables that matter to the JIT, ignored settings, and the GPUs if they are known by now. */
void gjt_record_surroundings(void);
