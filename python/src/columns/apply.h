/* Runs a batch over a column, on several threads and without the GIL. */
#pragma once

#include "column.h"
#include "target.h"

/* The chunks are all of one type. */
bool apply_to_column(batch *job, const column *chunks, size_t chunk_count);
