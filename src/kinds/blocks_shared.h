/* A table of blocks that several threads add to at once. */
#pragma once

#include "kinds/kind.h"

/* Looks each key up, if `found` is not NULL, and then adds it, if `adding`. */
void bg_visit_shared_blocks(const bg_filter *filter, bg_blocks blocks, bg_hashes keys, bool adding,
                            bool *found);
