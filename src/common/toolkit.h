/* Finds the CUDA Toolkit's libraries at run time. */
#pragma once

/* Opens STEM.so.MAJOR from the loader's path, CUDA_HOME or /usr/local/cuda. NULL if it is in none.
 */
void *gjt_open_toolkit_library(const char *stem, int major);
