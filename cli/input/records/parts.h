/* Compound keys that a user writes out, as in -e eu,ann. */
#pragma once

#include "input/chunk.h"

/* Reads each of the chunk's keys as a row of cells, and replaces it with their compound key.
 * `parts` is how many there must be, or 0 for any number. */
void split_into_parts(chunk *self, size_t parts, char separator);
