/* Dividing --memory between the input's buffers and an exact set. */
#pragma once

#include "input/options.h"

#include <bloomgate.h>

/* For each key of a batch: its digest, and whether it was seen. */
enum { EXACT_SCRATCH = sizeof(bg_hash) + sizeof(bool) };

/* What is left of a cap on the whole process (0 for the default) once this input has its buffers.
 * Under a low cap, the input gets smaller buffers and fewer threads. */
uint64_t memory_after_input(uint64_t cap, input_options *input);
