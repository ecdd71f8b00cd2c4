/* Puts any bytes through every image parser. libFuzzer and the property tests both call this. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Aborts if a parser hands back anything outside the bytes. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
