/* Plain lines. */
#pragma once

#include "input/chunk.h"

/* Makes each line of the text a key. */
void chunk_split_lines(chunk *self, bool keep_empty);

/* Drops the lines that lack `needle`. */
void chunk_keep_lines_with(chunk *self, bg_key needle);
