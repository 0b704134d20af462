/* The fuzz target, which the tests also run on its corpus. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads @data as a trace file into every kind of sink. Aborts on a broken promise. */
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);
