/* A table of blocks that several threads add to at once, under bg_filter.line_locks. */
#pragma once

#include "kinds/kind.h"

/* Looks each key up, if `found` is not NULL, and then adds it, if `adding`. */
void bg_visit_shared_blocks(bg_blocks blocks, uint8_t *locks, bg_hashes keys, bool adding,
                            bool *found);

extern const bg_direct_loops bg_shared_direct_loops;
