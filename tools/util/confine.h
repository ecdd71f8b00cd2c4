/* A stranger's source can #include any file, and a compiler flag can write one. */
#pragma once

#include <stdbool.h>

/* For the rest of this process: no file can be changed, no program or socket started, and only
 * files in or under `readable` exist. Those are real paths, and end with NULL. False if the kernel
 * refuses. */
bool gjt_confine(char *const *readable);
