/* Plain lines. */
#pragma once

#include "input/chunk.h"

/* Makes each line of the text a key. */
void chunk_split_lines(chunk *self, bool keep_empty);
