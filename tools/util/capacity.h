/* How much of the machine this process may use, within its affinity and its control groups. */
#pragma once

unsigned gjt_usable_cpus(void);
/* As many compilers as there are CPUs for, and memory. */
unsigned gjt_usable_compilers(void);
